"""What a search maximises. Permutations, the bootstrap, cross-validation and screens know only this interface.

A marker enters as ranks below `values`. A cut is the number of distinct values below it. Groups are labelled from 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.patients import Patients

SEARCHED, TOO_FEW_VALUES, UNINFORMATIVE, NO_DIVISION = range(4)


class Precision(NamedTuple):
    """How much to find out: the exact maximum if it reaches `exact_from`, else only whether it reaches `target`."""

    target: float = 0.0
    exact_from: float = 0.0


class EarlyStop(NamedTuple):
    """Stop once draws have reached `statistic` so many times."""

    statistic: float = np.inf
    times: int = 1


class NullDraws(Protocol):
    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        """The best statistic of draws `start` to `stop` under no effect, each with the whole search repeated."""


class CrossedDraws(Protocol):
    def statistics(self, start: int, stop: int) -> Floats:
        """The cross-validated statistic of draws `start` to `stop` under no effect."""


class Found(NamedTuple):
    """The best division of many markers, a row for each. Figures by group have three columns; one cut uses two."""

    state: Ints
    n: Ints
    distinct: Ints
    strata: Ints
    pattern: Ints  # Markers with the same pattern have the same null.
    degrees: Ints
    statistic: Floats
    total_squares: Floats
    log_ratio: Floats  # The high group against the low.
    weaker_step: Floats  # With two cuts, where the division is strong enough for both steps to matter.
    edges: Floats  # For each cut, the values on its two sides.
    patients: Floats
    events: Floats
    residuals: Floats

    @classmethod
    def empty(cls, markers: int) -> Self:
        shapes = [(), (), (), (), (2, 2), (3,), (3,), (3,)]
        return cls(*np.zeros((6, markers), np.int64), *(np.zeros((markers, *shape)) for shape in shapes))


class Criterion(ABC):
    """For sorted `patients`. `residual` has each one's share of observed minus expected."""

    patients: Patients
    event: Ints
    residual: Floats

    @property
    def n(self) -> int:
        return self.event.size

    @property
    @abstractmethod
    def is_informative(self) -> bool:
        """Whether any division could have a statistic above 0."""

    @abstractmethod
    def statistic(self, groups: Ints) -> tuple[float, int]:
        """One grouping's statistic as the search compares it, and its degrees of freedom."""

    @abstractmethod
    def surface(self, groups: Ints, count: int) -> Floats:
        """Every division of `count` ordered groups: [b, a] has its cuts after a and after b groups, a <= b."""

    @abstractmethod
    def best(self, ranks: Ints, values: int, limits: Limits) -> tuple[int, ...]:
        """The cuts of the allowed division with the largest statistic; of tied ones, the lowest."""

    @abstractmethod
    def weaker_step(self, groups: Ints) -> float:
        """Of the two tests between neighbours among three groups, the smaller statistic."""

    @abstractmethod
    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> NullDraws: ...

    @abstractmethod
    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        """The best cuts of bootstrap resamples `start` to `stop`, a row for each; 0 where there are none."""

    @abstractmethod
    def crossed_null(self, first: NullDraws, second: NullDraws) -> CrossedDraws:
        """From the nulls of two halves. This criterion has the first half's patients and then the second's."""

    @abstractmethod
    def search_markers(self, block: Floats, limits_for: Callable[[int], Limits]) -> Found:
        """`block` is markers x patients, NaN where missing. `limits_for` takes a marker's number of patients."""

    @abstractmethod
    def marker_null(self, column: Floats, limits_for: Callable[[int], Limits], seed: int) -> NullDraws:
        """The null of every marker that has this one's pattern."""

    def shown(self, statistic: float | Floats, degrees: int | Ints) -> Floats:
        """The statistic as users see it."""
        return np.asarray(statistic)

    def shown_of(self, found: Found) -> Floats:
        return found.statistic

    def table_p(self, shown: float, degrees: int) -> float:
        """P from the statistic's own distribution, which is right only for groups fixed in advance."""
        from scipy.special import chdtrc

        return float(chdtrc(degrees, shown)) if degrees else 1.0

    def prognosis(self, residual: np.ndarray, patients: np.ndarray, events: np.ndarray) -> Floats:
        """From a group's sums, a figure that is higher if it fares better: minus observed over expected."""
        expected = events - residual
        return -np.divide(events, expected, out=np.ones(np.shape(expected)), where=expected > 1e-9)
