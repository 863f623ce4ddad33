"""Fine and Gray's score test. Its weights assume that follow-up does not depend on the marker; its null does not."""

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.statuses import CENSORED, COMPETING
from xtile_widget.cutpoints.engine.follow_up import follow_up_differs
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.engine.score.paths import Path
from xtile_widget.cutpoints.engine.scores import Responses

_CLASSES = 8


class SubdistributionTest(ScoreTest):
    def drift(self, path: Path) -> Floats | None:
        """The scores as they are, less those with a censoring curve for each eighth of the marker's values."""
        patients, model = self.patients, self.model
        is_censored, is_competing = patients.status == CENSORED, patients.status == COMPETING
        ended = Responses(patients.response, (~is_censored).astype(np.int32), model.information.strata, True)
        if not follow_up_differs(ended, path.ranks, path.below.size - 1):
            return None
        classes = path.below[path.ranks] * _CLASSES // self.n
        members = [classes == code for code in np.unique(classes)]
        sets = [model.sets.with_competing(is_competing, is_censored, True, among) for among in members]
        total = np.sum([each.at_risk(model.risk * among) for each, among in zip(sets, members, strict=True)], axis=0)
        hazard = model.mass / np.maximum(total, 1e-300)
        exposure = np.sum([each.exposure(hazard) * among for each, among in zip(sets, members, strict=True)], axis=0)
        return self.residual - model.without_terms(self.event - model.risk * exposure)
