"""What a search maximises. Permutations, the bootstrap, cross-validation and screens know only this interface.

A marker enters as ranks below `values`. A cut is the number of distinct values below it. Groups are labelled from 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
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
    @property
    def method(self) -> str:
        """It is "permutations", "multipliers" or, for fixed groups, "resampled events"."""

    @property
    def cost(self) -> int:
        """About how many times longer a draw takes than one shuffle and search."""

    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        """The best statistic of draws `start` to `stop` under no effect, each with the whole search repeated."""


class CrossedDraws(Protocol):
    def statistics(self, start: int, stop: int) -> Floats:
        """The cross-validated statistic of draws `start` to `stop` under no effect."""


OWN_NULL = 0


class Found(NamedTuple):
    """The best division of many markers, a row for each. Figures by group have three columns; one cut uses two."""

    state: Ints
    n: Ints
    distinct: Ints
    fitted: Ints  # The parameters of the model without the marker.
    pattern: Ints  # Markers with the same pattern have the same null, apart from those with OWN_NULL.
    degrees: Ints
    statistic: Floats
    total_squares: Floats
    effect: Floats  # The high group against the low: a log ratio, or a difference.
    weaker_step: Floats  # With two cuts, where both steps may matter; NaN if it is too slow to find for every marker.
    edges: Floats  # For each cut, the values on its two sides.
    patients: Floats
    weights: Floats
    residuals: Floats

    @classmethod
    def empty(cls, markers: int) -> Self:
        shapes = [(), (), (), (), (2, 2), (3,), (3,), (3,)]
        return cls(*np.zeros((6, markers), np.int64), *(np.zeros((markers, *shape)) for shape in shapes))


class Half(NamedTuple):
    criterion: "Criterion"
    ranks: Ints
    limits: Limits


class Criterion(ABC):
    """For sorted `patients`. `residual` has each one's share of observed minus expected.

    A group's summed residual over its summed `weight` says which way it leans.
    """

    patients: Patients
    event: Ints
    residual: Floats
    weight: Floats
    for_incomplete: Callable[[Patients, Floats | None], "Criterion"] | None = None
    """Makes the test of a screened marker with missing values, where those could change the covariates' terms."""

    @property
    def n(self) -> int:
        return self.event.size

    @property
    def residual_degrees(self) -> int:
        """The patients, less the parameters of the model without the marker."""
        return self.n - (self.patients.stratum_starts().size - 1)

    @property
    @abstractmethod
    def is_informative(self) -> bool:
        """Whether any division could have a statistic above 0."""

    @abstractmethod
    def statistic(self, groups: Ints) -> tuple[float, int]:
        """One grouping's statistic as the search compares it, and its degrees of freedom."""

    @abstractmethod
    def surface(self, groups: Ints, count: int, held: tuple[int, ...]) -> Floats:
        """Every division of `count` ordered groups: [b, a] has its cuts after a and after b groups, a <= b.

        Each division also has a cut after each number of groups in `held`.
        """

    @abstractmethod
    def best(self, ranks: Ints, values: int, limits: Limits) -> tuple[int, ...]:
        """The cuts of the allowed division with the largest statistic; of tied ones, the lowest."""

    @abstractmethod
    def weaker_step(self, groups: Ints) -> float:
        """Of the two tests between neighbours among three groups, the smaller statistic."""

    @abstractmethod
    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> NullDraws: ...

    @abstractmethod
    def fixed_null(self, groups: Ints, seed: int) -> NullDraws:
        """The null of one grouping, in which no group is empty. The outcome is an event time, or yes/no."""

    @abstractmethod
    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        """The best cuts of bootstrap resamples `start` to `stop`, a row for each; 0 where there are none."""

    def crossed_null(self, halves: Sequence[Half], values: int, seed: int) -> CrossedDraws:
        """This criterion has the first half's patients and then the second's."""
        raise InputError(
            "Cross-validation has a valid P only for one or two cuts of a plain analysis, because shuffling the marker "
            "would break its tie to covariates, treatment and competing events. The corrected P and a split are valid."
        )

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

    def table_p_of(self, found: Found) -> Floats:
        from scipy.special import chdtrc

        return chdtrc(np.maximum(found.degrees, 1), found.statistic)

    def prognosis(self, residual: np.ndarray, weight: np.ndarray) -> Floats:
        """From a group's sums, a figure that is higher if it fares better."""
        return -np.divide(residual, weight, out=np.zeros(np.shape(weight)), where=weight > 1e-9)


class SumOfSquares(Criterion):
    """The search maximises the sum of squares that the groups explain, which rises with the F that is shown."""

    def shown(self, statistic: float | Floats, degrees: int | Ints) -> Floats:
        return _f_ratio(statistic, degrees, self.residual @ self.residual, self.residual_degrees)

    def shown_of(self, found: Found) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):  # A skipped marker has no squares.
            return _f_ratio(found.statistic, found.degrees, found.total_squares, found.n - found.fitted)

    def table_p(self, shown: float, degrees: int) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(degrees, self.residual_degrees - degrees, shown)) if degrees else 1.0

    def table_p_of(self, found: Found) -> Floats:
        from scipy.special import fdtrc

        degrees = np.maximum(found.degrees, 1)
        return fdtrc(degrees, np.maximum(found.n - found.fitted - degrees, 1), self.shown_of(found))


def _f_ratio(between: float | Floats, degrees: int | Ints, total: Floats, total_degrees: int | Ints) -> Floats:
    # Below this the residual sum of squares is rounding error, and F would be noise.
    within = np.maximum(total - between, total * 1e-14)
    return between / np.maximum(degrees, 1) / within * (total_degrees - degrees)
