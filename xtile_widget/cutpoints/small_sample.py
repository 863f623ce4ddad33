"""The P value of prespecified or validated groups, by Monte Carlo where the asymptotic one would be too liberal."""

import math
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Ints
from xtile_widget.core.execution.parallel import spans
from xtile_widget.core.results import permutation_p_text
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE

FEW_EVENTS = 20
REPLICATES = 9999

_WORK_BETWEEN_STOPS = 10_000_000  # In patients times replicates.
METHODS = {
    "permutations": "permutations of the groups",
    "resampled events": "Monte Carlo replicates in which the outcomes were sampled from the null model",
}


class FixedP(NamedTuple):
    """`replicates` is 0, and `method` empty, for a P value from the χ² or F distribution."""

    p: float
    replicates: int = 0
    method: str = ""

    @property
    def text(self) -> str:
        return permutation_p_text(self.p, self.replicates)

    def sentences(self) -> list[str]:
        if not self.replicates:
            return []
        return [
            f"Because a group had fewer than {FEW_EVENTS} expected events, the P value is from {self.replicates:,} "
            f"{METHODS[self.method]}."
        ]


def asymptotic_p(cohort: Cohort, statistic: float, degrees: int) -> FixedP:
    criterion = cohort.criterion
    return FixedP(criterion.asymptotic_p(float(criterion.shown(statistic, degrees)) if statistic else 0.0, degrees))


def fixed_groups_p(cohort: Cohort, groups: Ints, statistic: float, degrees: int, tests: int = 1) -> FixedP:
    """The asymptotic P value or, if a group has few expected events, a sequential Monte Carlo P value.

    Sampling stops once enough replicates have reached the statistic (Besag and Clifford 1991). Among many `tests`, a
    large P value may be less precise, and a small one must be precise enough for a q value of 0.05.
    """
    most, enough = max(REPLICATES, 40 * tests), min(max(50_000 // tests, 50), 500)
    if not degrees or not statistic or cohort.outcome.fewest_expected_events(cohort.patients, groups) >= FEW_EVENTS:
        return asymptotic_p(cohort, statistic, degrees)
    null = cohort.criterion.fixed_null(np.unique(groups, return_inverse=True)[1].astype(np.int32), seed=0)
    reached = replicates = 0
    for start, stop in spans(most, 1 + _WORK_BETWEEN_STOPS // (cohort.n * null.cost)):
        statistics = null.maxima(
            start, stop, SearchPrecision(statistic, math.inf), EarlyStop(statistic, enough - reached)
        )
        reached += int(np.count_nonzero(statistics >= statistic * (1 - TIE_TOLERANCE)))
        replicates = start + statistics.size
        if reached == enough:
            return FixedP(enough / replicates, replicates, null.method)
    return FixedP((1 + reached) / (1 + replicates), replicates, null.method)
