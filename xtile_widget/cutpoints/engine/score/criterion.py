"""The score test of adding groups to a null model, as a criterion."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple, Self, cast

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.batch import SortedOutcomes, read_marker
from xtile_widget.cutpoints.engine.criterion import (
    NO_ALLOWED_GROUPING,
    OWN_NULL,
    SEARCHED,
    TOO_FEW_VALUES,
    UNINFORMATIVE,
    Criterion,
    EarlyStop,
    MarkerOptima,
    NullDistribution,
    SearchPrecision,
    SumOfSquares,
)
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.resampling import resampled_rows
from xtile_widget.cutpoints.engine.score import multipliers
from xtile_widget.cutpoints.engine.score.batch import record_optimum
from xtile_widget.cutpoints.engine.score.boxes import search_boxes, workspace
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.fixed_groups import BernoulliNull, ReassignedTimes
from xtile_widget.cutpoints.engine.score.model import InformationMatrix, NullModel
from xtile_widget.cutpoints.engine.score.paths import ScoreProcess, build_process
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE
from xtile_widget.cutpoints.patients import Patients

_MOST_FACTOR_ENTRIES = 200_000_000
_SHARED_SCORES = 2_000_000
_FITS_KEPT = 8
_NO_FACTORS = np.zeros((0, 0))

Fitter = Callable[[Patients, Floats | None], NullModel]
"""Fits the null model to some patients, given their marker values if those are known."""


class MultiplierNull(NamedTuple):
    """The multiplier distribution of the maximally selected score statistic."""

    information: InformationMatrix
    process: ScoreProcess
    source: multipliers.Multipliers
    cuts: int

    def maxima(self, start: int, stop: int, precision: SearchPrecision, early: EarlyStop) -> Floats:
        if self.cuts == 1:
            return multipliers.single_cutpoint_maxima(self.process, self.source, start, stop, early)
        dimensions = (0,) * self.cuts
        return multipliers.several_cutpoint_maxima(
            self.information, self.process, self.source, dimensions, start, stop, precision, early
        )


class ScoreTest(Criterion):
    """The score test of adding group indicators to a model that is fitted once, without them.

    Parameters
    ----------
    patients : Patients
    marker : ndarray, shape (n_patients,), or None
    fit : callable
        Fits the null model.
    uses_marker : bool
        Whether the null model depends on the marker. If it does not, a screen fits it once for all markers.
    """

    def __init__(self, patients: Patients, marker: Floats | None, fit: Fitter, uses_marker: bool = False) -> None:
        self.patients, self.event = patients, (patients.status == EVENT).astype(np.int32)
        self._marker, self._fit, self._uses_marker = marker, fit, uses_marker
        self.model = fit(patients, marker)
        self.residual, self.weight = self.model.residual, self.model.information.diagonal
        self._shared: dict[int, multipliers.Multipliers] = {}

    def __getstate__(self) -> dict[str, object]:
        """Omit the shared replicates and the cached fits, which a worker computes faster than it could receive them."""
        return {name: value for name, value in vars(self).items() if name != "_refitted"} | {"_shared": {}}

    def refit_to(self, rows: Ints, marker: Floats | None) -> Self:
        """Return the same test, with its null model fitted to the given rows."""
        return type(self)(self.patients.take(rows), marker, self._fit, self._uses_marker)

    @property
    def is_informative(self) -> bool:
        return bool(self.weight.any() and np.abs(self.residual).max() > 1e-12 * np.abs(self.model.increment).max())

    def statistic(self, groups: Ints) -> tuple[float, int]:
        count = int(groups.max()) + 1
        covariance = group_covariance(self.model.information, groups, count)
        return quadratic_form(np.bincount(groups, self.residual).astype(float), covariance, self._min_variance)

    def surface(self, groups: Ints, count: int, held: tuple[int, ...]) -> Floats:
        covariance = np.pad(group_covariance(self.model.information, groups, count).cumsum(0).cumsum(1), (1, 0))
        sums, base = np.append(0, np.bincount(groups, self.residual, count).cumsum()), 0.0
        for cutpoint in held:
            if covariance[cutpoint, cutpoint] > self._min_variance:
                regression = covariance[cutpoint] / covariance[cutpoint, cutpoint]
                base += sums[cutpoint] ** 2 / covariance[cutpoint, cutpoint]
                sums = sums - regression * sums[cutpoint]
                covariance = covariance - np.outer(regression, covariance[cutpoint])
        variance = np.diag(covariance)
        precision = np.divide(1, variance, out=np.zeros(count + 1), where=variance > self._min_variance)
        # This is the regression of the second cut-point's score, in rows, on that of the first.
        slope = covariance * precision
        conditional_variance = variance[:, None] - slope * covariance
        added = np.divide(
            (sums[:, None] - slope * sums) ** 2,
            conditional_variance,
            out=np.zeros(conditional_variance.shape),
            where=conditional_variance > self._min_variance,
        )
        return np.tril(base + sums**2 * precision + added)

    def best(self, ranks: Ints, values: int, limits: Limits) -> tuple[int, ...]:
        return self.best_on(self.path(ranks, values, limits), limits.cuts)

    def best_on(self, path: ScoreProcess, cuts: int) -> tuple[int, ...]:
        """Return the optimal cut-points along a score process, or () if the limits allow none."""
        sums = np.append(0, np.bincount(path.ranks, self.residual, path.below.size - 1).cumsum())
        if cuts == 1:
            statistics = np.where(path.precision < 0, -1, sums**2 * path.precision)
            return (
                (int(np.argmax(statistics >= statistics.max() * (1 - TIE_TOLERANCE))),) if statistics.max() >= 0 else ()
            )
        space = workspace(path, cuts, False)
        is_found = search_boxes(self.model.information, path, sums, space, (0,) * cuts, SearchPrecision()) >= 0
        return tuple(space.best.tolist()) if is_found else ()

    def path(self, ranks: Ints, values: int, limits: Limits) -> ScoreProcess:
        """Compute the covariance of the cumulative score along a marker."""
        if limits.cuts > 1 and self.n * self.model.information.strata.size > _MOST_FACTOR_ENTRIES:
            raise InputError(f"With {self.n:,} patients in this many strata, only one cut-point can be searched for.")
        factors = self.model.factors if limits.cuts > 1 else _NO_FACTORS
        return build_process(self.model.information, factors, self.event, ranks, values, limits)

    def smaller_adjacent_statistic(self, groups: Ints) -> float:
        statistics = []
        for excluded in (2, 0):
            rows = np.flatnonzero(groups != excluded)
            try:
                pair = self.refit_to(rows, None if self._marker is None else self._marker[rows])
            except InputError:
                return 0.0
            statistic, degrees = pair.statistic((groups[rows] == 1).astype(np.int32))
            statistics.append(float(pair.shown(statistic, degrees)) if statistic else 0.0)
        return min(statistics)

    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> NullDistribution:
        return self.null_on(self.path(ranks, values, limits), limits.cuts, seed)

    def null_on(self, path: ScoreProcess, cuts: int, seed: int, is_shared: bool = False) -> NullDistribution:
        """Return the multiplier distribution along a score process.

        With `is_shared`, the first replicates of each patient's score are kept for other markers.
        """
        bias = self.score_bias(path)
        if is_shared and bias is None:
            if seed not in self._shared:
                batches = min(_SHARED_SCORES // self.n // multipliers.LANES, 64)
                self._shared[seed] = self._multipliers(None, seed, batches)
            source = self._shared[seed]
        else:
            source = self._multipliers(bias, seed, 0)
        null = MultiplierNull(self.model.information, path, source, cuts)
        return NullDistribution(null.maxima, "multipliers", cost=10 ** max(cuts - 2, 0))

    def fixed_null(self, groups: Ints, seed: int) -> NullDistribution:
        null = ReassignedTimes.of(self.model, self.event > 0, groups, self._min_variance, seed)
        return NullDistribution(null.maxima, "resampled events", cost=10)

    def score_bias(self, process: ScoreProcess) -> Floats | None:
        """Return the bias of each patient's score that is due to this marker, or None if there is none."""
        return None

    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        optima = np.zeros((stop - start, limits.cuts), np.int64)
        strata = self.patients.stratum_starts()
        for replicate in range(start, stop):
            rows = resampled_rows(strata, seed, replicate)
            try:
                resample = self.refit_to(rows, None if self._marker is None else self._marker[rows])
            except InputError:  # The resample has no events or no finite fit, and counts as failed.
                continue
            used, dense_ranks = np.unique(ranks[rows], return_inverse=True)
            if resample.is_informative and (cuts := resample.best(dense_ranks.astype(np.int32), used.size, limits)):
                optima[replicate - start] = used[np.array(cuts) - 1] + 1
        return optima

    def search_markers(self, block: Floats, limits_for: Callable[[int], Limits]) -> MarkerOptima:
        found = MarkerOptima.empty(len(block))
        for row, column in enumerate(block):
            found.state[row] = self._search_marker(column, limits_for, found, row)
        return found

    def marker_null(self, column: Floats, limits_for: Callable[[int], Limits], seed: int) -> NullDistribution:
        marker = read_marker(self._outcomes, column, column.argsort(), 1)
        test = self._for_marker(column, marker.values[marker.ranks])
        limits = limits_for(marker.ranks.size)
        return test.null_on(test.path(marker.ranks, marker.values.size, limits), limits.cuts, seed, test is self)

    def _search_marker(self, column: Floats, limits_for: Callable[[int], Limits], found: MarkerOptima, row: int) -> int:
        marker = read_marker(self._outcomes, column, column.argsort(), 1)
        limits = limits_for(marker.ranks.size)
        found.n[row], found.distinct[row], found.pattern[row] = marker.ranks.size, marker.values.size, OWN_NULL
        if marker.values.size <= limits.cuts:
            return TOO_FEW_VALUES
        try:
            test = self._for_marker(column, marker.values[marker.ranks])
        except InputError:
            return UNINFORMATIVE
        if test is not self and not test.is_informative:
            return UNINFORMATIVE
        cuts = np.array(test.best(marker.ranks, marker.values.size, limits))
        if not cuts.size:
            return NO_ALLOWED_GROUPING
        record_optimum(
            test.model.information, test.residual, test._min_variance, marker.ranks, marker.values, cuts, found, row
        )
        found.fitted[row] = test.n - test.residual_degrees
        # A significant U shape needs a large statistic. Testing it takes two more fits, which are left to the caller.
        if limits.cuts == 2 and test.shown(found.statistic[row], 1) > 12:
            steps = np.diff(found.residuals[row] / np.maximum(found.weights[row], test._min_variance))
            found.smaller_adjacent_statistic[row] = np.nan if steps[0] * steps[1] < 0 else 0.0
        return SEARCHED

    @property
    def residual_degrees(self) -> int:
        return self.n - (self.model.information.strata.size - 1) - self.model.information.projection.shape[1]

    def _for_marker(self, column: Floats, marker: Floats) -> "ScoreTest":
        if marker.size == self.n and not self._uses_marker:
            return self
        return self._refitted(np.isnan(column).tobytes(), marker.tobytes() if self._uses_marker else None)

    @cached_property
    def _refitted(self) -> Callable[[bytes, bytes | None], "ScoreTest"]:
        """A cache of refitted tests, keyed by the pattern of missing values.

        A marker's replicates are computed in several jobs, and neighbouring markers often lack the same patients.
        """

        @lru_cache(_FITS_KEPT)
        def refit(is_missing: bytes, marker: bytes | None) -> "ScoreTest":
            rows = np.flatnonzero(~np.frombuffer(is_missing, bool))
            values = None if marker is None else np.frombuffer(marker)
            if self.for_incomplete is None or rows.size == self.n:
                return self.refit_to(rows, values)
            return cast(ScoreTest, self.for_incomplete(self.patients.take(rows), values))

        return refit

    def _multipliers(self, bias: Floats | None, seed: int, batches: int) -> multipliers.Multipliers:
        increments = self.model.increments(np.zeros(self.n) if bias is None else bias)
        source = multipliers.Multipliers(
            increments, multipliers.normal_quantiles(), seed, np.zeros((batches, self.n, multipliers.LANES))
        )
        for batch in range(batches):
            multipliers.simulate_batch(source, batch, source.precomputed[batch])
        return source

    @cached_property
    def _min_variance(self) -> float:
        return SINGULAR * float(self.weight.sum())

    @cached_property
    def _outcomes(self) -> SortedOutcomes:
        return SortedOutcomes.of(self.patients, is_survival=False)


class ResponseScoreTest(ScoreTest):
    """The score test for a numeric or binary outcome, in which a higher mean ranks as a better outcome."""

    higher_is_worse = False

    def fixed_null(self, groups: Ints, seed: int) -> NullDistribution:
        null = BernoulliNull.of(self.model, self.patients.response, groups, self._min_variance, seed)
        return NullDistribution(null.maxima, "resampled events")


class LinearTest(SumOfSquares, ResponseScoreTest):
    """The F test of adding the groups to a linear model."""
