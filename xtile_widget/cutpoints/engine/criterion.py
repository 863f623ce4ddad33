"""The interface of a statistic that a search maximises.

Permutation tests, the bootstrap, cross-validation and screens use only this interface. A marker is given as dense
`ranks`, all below `values`, the number of distinct values. A cut-point is given as the number of distinct values below
it. Groups are labelled from 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.patients import Patients

SEARCHED, TOO_FEW_VALUES, UNINFORMATIVE, NO_ALLOWED_GROUPING = range(4)


class SearchPrecision(NamedTuple):
    """How precisely a search must determine its maximum. The default asks for the exact maximum.

    Attributes
    ----------
    target : float
        The result reaches this value exactly when the maximum does.
    exact_from : float
        The result is exact if the maximum reaches both this value and `target`.
    """

    target: float = 0.0
    exact_from: float = 0.0


class EarlyStop(NamedTuple):
    """A sequential stopping rule: stop once `times` replicates have reached `statistic`."""

    statistic: float = np.inf
    times: int = 1


class NullDistribution(NamedTuple):
    """Monte Carlo replicates of a statistic under the null hypothesis.

    Attributes
    ----------
    maxima : callable
        `maxima(start, stop, precision, early)` returns the maximally selected statistic of replicates `start` to
        `stop`, or of fewer if `early` stops them. For prespecified groups it returns their own statistic.
    method : str
        How replicates are generated: "permutations", "multipliers" or, for prespecified groups, "resampled events".
    cost : int
        The approximate time of one replicate, in units of one permutation and its search.
    """

    maxima: Callable[[int, int, SearchPrecision, EarlyStop], Floats]
    method: str = "permutations"
    cost: int = 1


OWN_NULL = 0


class MarkerOptima(NamedTuple):
    """The optimal cut-points of many markers. The first axis of each array runs over the markers.

    Attributes
    ----------
    state : ndarray
        SEARCHED, or the reason why the marker was skipped.
    n, distinct : ndarray
        The numbers of patients with a value, and of distinct values.
    fitted : ndarray
        The number of parameters of the model without the marker.
    pattern : ndarray
        Markers with the same pattern have the same null distribution, unless the pattern is OWN_NULL.
    degrees, statistic : ndarray
        The degrees of freedom, and the maximally selected statistic.
    total_squares : ndarray
        The sum of the squared residuals of the model without the marker.
    effect : ndarray
        The log ratio or the difference in means of the high group against the low group.
    smaller_adjacent_statistic : ndarray
        With two cut-points, the result of `Criterion.smaller_adjacent_statistic`. It is 0 where it cannot be
        significant, and NaN where it is left to the caller because it needs further model fits.
    edges : ndarray, shape (n_markers, 2, 2)
        For each cut-point, the marker's values on its two sides.
    patients, weights, residuals : ndarray, shape (n_markers, 3)
        Each group's size and its sums of `Criterion.weight` and `Criterion.residual`. One cut-point uses two columns.
    """

    state: Ints
    n: Ints
    distinct: Ints
    fitted: Ints
    pattern: Ints
    degrees: Ints
    statistic: Floats
    total_squares: Floats
    effect: Floats
    smaller_adjacent_statistic: Floats
    edges: Floats
    patients: Floats
    weights: Floats
    residuals: Floats

    @classmethod
    def empty(cls, markers: int) -> Self:
        shapes = [(), (), (), (), (2, 2), (3,), (3,), (3,)]
        return cls(*np.zeros((6, markers), np.int64), *(np.zeros((markers, *shape)) for shape in shapes))


class Half(NamedTuple):
    """One half of a two-fold cross-validation."""

    criterion: "Criterion"
    ranks: Ints
    limits: Limits


class Criterion(ABC):
    """A test statistic for comparing groups of the given patients, with its search and its null distributions.

    Attributes
    ----------
    patients : Patients
        Sorted by stratum and then by response.
    event : ndarray, shape (n_patients,)
        The indicator of the event of interest.
    residual : ndarray, shape (n_patients,)
        Each patient's observed minus expected outcome under the null hypothesis.
    weight : ndarray, shape (n_patients,)
        A group's summed residual divided by its summed weight approximates its effect.
    """

    patients: Patients
    event: Ints
    residual: Floats
    weight: Floats
    higher_is_worse: ClassVar[bool] = True  # An excess of events is a worse outcome, unlike a higher mean.
    for_incomplete: Callable[[Patients, Floats | None], "Criterion"] | None = None
    """Builds the criterion for a screened marker whose missing values could change the covariates' terms."""

    @property
    def n(self) -> int:
        return self.event.size

    @property
    def residual_degrees(self) -> int:
        """The residual degrees of freedom of the model without the marker."""
        return self.n - (self.patients.stratum_starts().size - 1)

    @property
    @abstractmethod
    def is_informative(self) -> bool:
        """Whether any grouping could have a positive statistic."""

    @abstractmethod
    def statistic(self, groups: Ints) -> tuple[float, int]:
        """Return the statistic of one grouping, on the scale that the search maximises, and its degrees of freedom."""

    @abstractmethod
    def surface(self, groups: Ints, count: int, held: tuple[int, ...]) -> Floats:
        """Compute the statistic of every pair of cut-points between `count` ordered groups.

        The result has shape (count + 1, count + 1). Entry [b, a], for a <= b, has its cut-points after a groups and
        after b groups, and also after each number of groups in `held`.
        """

    @abstractmethod
    def best(self, ranks: Ints, values: int, limits: Limits) -> tuple[int, ...]:
        """Return the allowed cut-points with the largest statistic. Of tied ones, the lowest win."""

    @abstractmethod
    def smaller_adjacent_statistic(self, groups: Ints) -> float:
        """Return the smaller statistic of the two tests between adjacent groups, among three groups."""

    @abstractmethod
    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> NullDistribution:
        """Return the null distribution of the maximally selected statistic."""

    @abstractmethod
    def fixed_null(self, groups: Ints, seed: int) -> NullDistribution:
        """Return the null distribution for prespecified, non-empty groups and a survival or binary outcome."""

    @abstractmethod
    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        """Return the optimal cut-points of bootstrap resamples `start` to `stop`.

        The result has a row for each resample, which is 0 if the resample has no optimum.
        """

    def cross_validation_null(self, halves: Sequence[Half], values: int, seed: int) -> NullDistribution:
        """Return the null distribution of the cross-validated statistic.

        This criterion must have the patients of the first half, followed by those of the second.
        """
        raise InputError(
            "Cross-validation has a valid P value only for one or two cut-points in an unadjusted analysis, because "
            "permuting the marker would break its association with covariates, treatment and competing events. Use the "
            "corrected P value or a split into training and validation sets."
        )

    @abstractmethod
    def search_markers(self, block: Floats, limits_for: Callable[[int], Limits]) -> MarkerOptima:
        """Find the optimal cut-points of each marker.

        `block` has shape (n_markers, n_patients), with NaN for missing values. `limits_for` maps a marker's number of
        patients to its limits.
        """

    @abstractmethod
    def marker_null(self, column: Floats, limits_for: Callable[[int], Limits], seed: int) -> NullDistribution:
        """Return the null distribution of every marker that has the same `MarkerOptima.pattern` as this one."""

    def shown(self, statistic: float | Floats, degrees: int | Ints) -> Floats:
        """Convert a statistic from the scale of the search to the scale that is reported."""
        return np.asarray(statistic)

    def asymptotic_p(self, shown: float, degrees: int) -> float:
        """Return the uncorrected P value of a reported statistic, which is valid only for prespecified groups."""
        from scipy.special import chdtrc

        return float(chdtrc(degrees, shown)) if degrees else 1.0

    def marker_tests(self, found: MarkerOptima) -> tuple[Floats, Floats]:
        """Return the reported statistic and the uncorrected P value of each marker."""
        from scipy.special import chdtrc

        return found.statistic, chdtrc(np.maximum(found.degrees, 1), found.statistic)

    def prognosis(self, residual: np.ndarray, weight: np.ndarray) -> Floats:
        """Return, from a group's summed residual and weight, a value that is higher for a better outcome."""
        effect = np.divide(residual, weight, out=np.zeros(np.shape(weight)), where=weight > 1e-9)
        return -effect if self.higher_is_worse else effect


class SumOfSquares(Criterion):
    """A criterion that maximises the explained sum of squares, and reports the F statistic, which increases with it."""

    def shown(self, statistic: float | Floats, degrees: int | Ints) -> Floats:
        return _f_ratio(statistic, degrees, self.residual @ self.residual, self.residual_degrees)

    def asymptotic_p(self, shown: float, degrees: int) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(degrees, self.residual_degrees - degrees, shown)) if degrees else 1.0

    def marker_tests(self, found: MarkerOptima) -> tuple[Floats, Floats]:
        from scipy.special import fdtrc

        degrees = np.maximum(found.degrees, 1)
        # A skipped marker has a total sum of squares of 0.
        with np.errstate(divide="ignore", invalid="ignore"):
            shown = _f_ratio(found.statistic, found.degrees, found.total_squares, found.n - found.fitted)
        return shown, fdtrc(degrees, np.maximum(found.n - found.fitted - degrees, 1), shown)


def _f_ratio(between: float | Floats, degrees: int | Ints, total: Floats, total_degrees: int | Ints) -> Floats:
    # Below this the residual sum of squares is rounding error, and F would be noise.
    within = np.maximum(total - between, total * 1e-14)
    return between / np.maximum(degrees, 1) / within * (total_degrees - degrees)
