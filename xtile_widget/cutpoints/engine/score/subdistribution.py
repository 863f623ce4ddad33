"""The score test of the Fine-Gray model."""

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.statuses import CENSORED, COMPETING
from xtile_widget.cutpoints.engine.follow_up import censoring_depends_on_marker
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.engine.score.paths import ScoreProcess
from xtile_widget.cutpoints.engine.scores import Responses

_QUANTILE_GROUPS = 8


class SubdistributionTest(ScoreTest):
    """The score test for the subdistribution hazard.

    The weights of the statistic assume that censoring is independent of the marker. Where it is not, the null
    distribution is centred on the resulting bias.
    """

    def score_bias(self, process: ScoreProcess) -> Floats | None:
        """Return the scores minus those with a separate censoring distribution for each eighth of the patients.

        The result is None if there is no evidence that censoring depends on the marker.
        """
        patients, model = self.patients, self.model
        is_censored = patients.status == CENSORED
        is_competing = patients.status == COMPETING
        ended = Responses(patients.response, (~is_censored).astype(np.int32), model.information.strata, True)
        if not censoring_depends_on_marker(ended, process.ranks, process.below.size - 1):
            return None
        quantile_groups = process.below[process.ranks] * _QUANTILE_GROUPS // self.n
        members = [quantile_groups == code for code in np.unique(quantile_groups)]
        sets = [model.sets.with_competing(is_competing, is_censored, True, among) for among in members]
        total = np.sum([each.at_risk(model.risk * among) for each, among in zip(sets, members, strict=True)], axis=0)
        hazard = model.event_count / np.maximum(total, 1e-300)
        exposure = np.sum(
            [each.sum_while_at_risk(hazard) * among for each, among in zip(sets, members, strict=True)], axis=0
        )
        return self.residual - model.adjust_scores(self.event - model.risk * exposure)
