"""The X-tile picture: the exact statistic of each division on a set of cuts."""

from dataclasses import dataclass

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.engine.layout import Limits

MOST_CUTS = 511


@dataclass(frozen=True, eq=False)
class Triangle:
    """Matrices indexed [b, a] by place among the shown cuts. Only a <= b is used; a == b is a single cut."""

    cuts: Ints  # The cohort's distinct values below each shown cut.
    patients: Ints  # Patients below each, then all of them.
    events: Ints
    statistic: Floats
    is_direct: Flags  # The high group fares better than the low one, or has the higher mean.

    def allowed(self, limits: Limits) -> Flags:
        allowed = np.tri(self.cuts.size, dtype=bool)
        single = np.eye(self.cuts.size, dtype=bool)
        for counts, least in ((self.patients, limits.patients), (self.events, limits.events)):
            below, above = counts[:-1], counts[-1] - counts[:-1]
            allowed &= (below >= least) & (above[:, None] >= least) & (single | (below[:, None] - below >= least))
        return allowed

    def significant(self, limits: Limits, thresholds: dict[int, float]) -> Flags:
        """The allowed divisions above the corrected threshold for their number of cuts."""
        single = np.eye(self.cuts.size, dtype=bool)
        threshold = np.where(single, thresholds.get(1, np.inf), thresholds.get(2, np.inf))
        return self.allowed(limits) & (self.statistic > threshold * (1 + 1e-10))

    def place(self, cuts: Ints) -> Floats:
        """Where cuts of the cohort fall among the shown ones."""
        return np.interp(cuts, self.cuts, np.arange(self.cuts.size))


def shown_cuts(cohort: Cohort, most: int = MOST_CUTS) -> Ints:
    count = cohort.values.size - 1
    return np.linspace(1, count, min(count, most)).round().astype(np.int64)


def build_triangle(cohort: Cohort, boundaries: Floats | None = None) -> Triangle:
    """`boundaries` are the cuts as marker values; two halves drawn on the same ones can be compared."""
    if boundaries is None:
        boundaries = cohort.values[shown_cuts(cohort) - 1]
    cuts = np.searchsorted(cohort.values, boundaries, side="right")
    groups = np.searchsorted(boundaries, cohort.values).astype(np.int32)[cohort.ranks]
    criterion = cohort.criterion
    surface = criterion.surface(groups, cuts.size + 1)[1:-1, 1:-1]
    ends = np.append(cuts, cohort.values.size)
    patients, events = cohort.patients_below[ends], cohort.events_below[ends]
    residuals = cohort.sum_below(criterion.residual)[ends]
    sums = np.stack([residuals, patients, events])
    low = criterion.prognosis(*sums[:, :-1])
    high = criterion.prognosis(*(sums[:, -1:] - sums[:, :-1]))
    statistic = criterion.shown(surface, 2 - np.eye(cuts.size, dtype=int))
    return Triangle(cuts, patients, events, statistic, high[:, None] > low)
