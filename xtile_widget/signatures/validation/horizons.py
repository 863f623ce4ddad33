"""Who is a case and who a control, from two classes or from follow-up, and the AUC that goes with each."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.data.follow_up.reading import FollowUp
from xtile_widget.signatures.validation.delong import Figures, estimate_auc
from xtile_widget.survival.accuracy import Estimate, auc_at


class Counts(NamedTuple):
    """`censored` and `competing` are those whose follow-up ended so by the horizon."""

    cases: int
    controls: int
    censored: int
    competing: int


@dataclass(frozen=True, eq=False)
class TwoClasses:
    """Flags for every patient. Those who are neither a case nor a control take no part in the AUC."""

    is_case: Flags
    is_control: Flags
    is_censored: Flags
    is_competing: Flags

    @classmethod
    def of_labels(cls, values: Floats) -> Self:
        return cls(values == 1, values == 0, *np.zeros((2, values.size), bool))

    @staticmethod
    def at(follow_up: FollowUp, horizon: float) -> "TwoClasses":
        """The ADA paper's rule: a case has the event by the horizon, and a control is followed past it."""
        has_ended = follow_up.is_known & (follow_up.time <= horizon)
        event, censored, competing = (has_ended & (follow_up.status == each) for each in (EVENT, CENSORED, COMPETING))
        return TwoClasses(event, follow_up.is_known & (follow_up.time > horizon), censored, competing)

    @property
    def is_known(self) -> Flags:
        return self.is_case | self.is_control | self.is_censored | self.is_competing

    def count(self, rows: Flags) -> Counts:
        kinds = (self.is_case, self.is_control, self.is_censored, self.is_competing)
        return Counts(*(int(np.count_nonzero(kind & rows)) for kind in kinds))

    def auc(self, scores: Floats, rows: Flags) -> Figures:
        rows = rows & self._takes_part
        return Figures.against_chance(self._estimate(scores, rows), scores[rows])

    def difference(self, first: Floats, second: Floats, rows: Flags) -> Figures:
        rows = rows & self._takes_part
        return Figures.of_difference(self._estimate(first, rows), self._estimate(second, rows))

    @property
    def _takes_part(self) -> Flags:
        return self.is_case | self.is_control

    def _estimate(self, scores: Floats, rows: Flags) -> Estimate:
        return estimate_auc(scores[rows], self.is_case[rows])


@dataclass(frozen=True, eq=False)
class WeightedClasses(TwoClasses):
    """Cases and controls stand for the censored too, by the censoring among the very rows that are measured.

    One with a competing event will never have the event, and so is a control.
    """

    follow_up: FollowUp
    horizon: float

    @staticmethod
    def at(follow_up: FollowUp, horizon: float) -> "WeightedClasses":
        plain = TwoClasses.at(follow_up, horizon)
        controls = plain.is_control | plain.is_competing
        return WeightedClasses(plain.is_case, controls, plain.is_censored, plain.is_competing, follow_up, horizon)

    @property
    def _takes_part(self) -> Flags:
        return self.is_known

    def _estimate(self, scores: Floats, rows: Flags) -> Estimate:
        return auc_at(self.follow_up.time[rows], self.follow_up.status[rows], scores[rows], self.horizon)
