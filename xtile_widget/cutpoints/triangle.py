"""The X-tile plot: the exact statistic for every pair on a grid of cut-points."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.engine.layout import Limits

MOST_SHOWN = 511


@dataclass(frozen=True, eq=False)
class Triangle:
    """Matrices indexed [b, a] by position on the grid of cut-points. Only a <= b is used; a == b is one cut-point."""

    cuts: Ints  # The index of each cut-point of the grid.
    patients: Ints  # The number of patients at or below each cut-point, and then the total.
    events: Ints
    statistic: Floats
    held: int  # The number of other cut-points, which are held constant. Counts then cover only the groups that vary.
    is_direct: Flags  # The high group fares better than the low one, or has the higher mean.

    def allowed(self, limits: Limits) -> Flags:
        allowed = np.tri(self.cuts.size, dtype=bool)
        single = np.eye(self.cuts.size, dtype=bool)
        for counts, least in ((self.patients, limits.patients), (self.events, limits.events)):
            below, above = counts[:-1], counts[-1] - counts[:-1]
            allowed &= (below >= least) & (above[:, None] >= least) & (single | (below[:, None] - below >= least))
        return allowed

    def significant(self, limits: Limits, thresholds: dict[int, float]) -> Flags:
        """The admissible cells whose statistic exceeds the corrected critical value for their number of cut-points."""
        single = np.eye(self.cuts.size, dtype=bool)
        threshold = np.where(single, thresholds.get(self.held + 1, np.inf), thresholds.get(self.held + 2, np.inf))
        return self.allowed(limits) & (self.statistic > threshold * (1 + 1e-10))

    def place(self, cuts: Ints) -> Floats:
        """The positions on the grid of cut-points that are given by their indices."""
        return np.interp(cuts, self.cuts, np.arange(self.cuts.size))


class Held(NamedTuple):
    """The cut-points that are held constant below and above the two that the plot varies."""

    below: tuple[float, ...] = ()
    above: tuple[float, ...] = ()

    @classmethod
    def around(cls, cuts: tuple[float, ...], first: int = 0) -> "Held":
        first = max(min(first, len(cuts) - 2), 0)
        return cls(cuts[:first], cuts[first + 2 :])

    def free(self, cuts: tuple[float, ...]) -> tuple[float, ...] | None:
        """The one or two `cuts` that are not held constant; None if they do not lie in this plot."""
        middle = cuts[len(self.below) : len(cuts) - len(self.above)]
        return middle if len(middle) in (1, 2) and self.complete(middle) == cuts else None

    def complete(self, free: tuple[float, ...]) -> tuple[float, ...]:
        return (*self.below, *free, *self.above)


NONE_HELD = Held()


def build_triangle(cohort: Cohort, held: Held = NONE_HELD, boundaries: Floats | None = None) -> Triangle:
    """Compute the plot. Two cohorts can be compared if they are given the same grid of marker values, `boundaries`."""
    start = cohort.cut_index(held.below[-1]) if held.below else 0
    stop = cohort.cut_index(held.above[0]) if held.above else cohort.values.size
    if boundaries is None:
        shown = np.linspace(start + 1, stop - 1, min(stop - start - 1, MOST_SHOWN)).round().astype(np.int64)
        boundaries = cohort.values[shown - 1]
    cuts = np.searchsorted(cohort.values, boundaries, side="right")
    criterion, first = cohort.criterion, len(held.below) + 1
    every = np.concatenate([held.below, boundaries, held.above])
    groups = np.searchsorted(every, cohort.values).astype(np.int32)[cohort.ranks]
    fixed = (*range(1, first), *range(first + cuts.size, every.size + 1))
    surface = criterion.surface(groups, every.size + 1, fixed)[first : first + cuts.size, first : first + cuts.size]
    ends = np.append(cuts, stop)
    patients, events = (below[ends] - below[start] for below in (cohort.patients_below, cohort.events_below))
    sums = [cohort.sum_below(each) for each in (criterion.residual, criterion.weight)]
    lowest = np.full(cuts.size, cohort.cut_index(held.below[0])) if held.below else cuts
    highest = np.full(cuts.size, cohort.cut_index(held.above[-1])) if held.above else cuts
    low = criterion.prognosis(*(each[lowest] for each in sums))
    high = criterion.prognosis(*(each[-1] - each[highest] for each in sums))
    statistic = criterion.shown(surface, len(fixed) + 2 - np.eye(cuts.size, dtype=int))
    return Triangle(cuts, patients, events, statistic, len(fixed), high[:, None] > low)
