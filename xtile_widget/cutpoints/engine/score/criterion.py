"""The score test as a criterion."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self, cast

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.batch import Panel, read_marker
from xtile_widget.cutpoints.engine.criterion import (
    NO_DIVISION,
    OWN_NULL,
    SEARCHED,
    TOO_FEW_VALUES,
    UNINFORMATIVE,
    Criterion,
    EarlyStop,
    Found,
    NullDraws,
    Precision,
    SumOfSquares,
)
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.resampling import resampled_rows
from xtile_widget.cutpoints.engine.score import draws
from xtile_widget.cutpoints.engine.score.batch import describe
from xtile_widget.cutpoints.engine.score.boxes import search_boxes, workspace
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.fixed_groups import ReassignedTimes, RedrawnOutcomes
from xtile_widget.cutpoints.engine.score.model import Information, NullModel
from xtile_widget.cutpoints.engine.score.paths import Path, trace
from xtile_widget.cutpoints.engine.tiles import TIE
from xtile_widget.cutpoints.patients import Patients

_MOST_FEATURES = 200_000_000
_SHARED_SCORES = 2_000_000
_FITS_KEPT = 8
_NO_FEATURES = np.zeros((0, 0))

Fitter = Callable[[Patients, Floats | None], NullModel]
"""From patients, and their marker if it is known, to their null model."""


@dataclass(frozen=True, eq=False)
class MultiplierNull:
    method = "multipliers"

    information: Information
    path: Path
    source: draws.Multipliers
    cuts: int

    @property
    def cost(self) -> int:
        return 10 ** max(self.cuts - 2, 0)

    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        if self.cuts == 1:
            return draws.single_cut_maxima(self.path, self.source, start, stop, early)
        slots = (0,) * self.cuts
        return draws.several_cut_maxima(self.information, self.path, self.source, slots, start, stop, precision, early)


class ScoreTest(Criterion):
    """`fit` depends on the marker only if `uses_marker`; a screen can otherwise fit once for all its markers."""

    def __init__(self, patients: Patients, marker: Floats | None, fit: Fitter, uses_marker: bool = False) -> None:
        self.patients, self.event = patients, (patients.status == EVENT).astype(np.int32)
        self._marker, self._fit, self._uses_marker = marker, fit, uses_marker
        self.model = fit(patients, marker)
        self.residual, self.weight = self.model.residual, self.model.information.diagonal
        self._shared: dict[int, draws.Multipliers] = {}

    def __getstate__(self) -> dict[str, object]:
        """A cluster's worker makes the shared draws and the fits sooner than it could receive them."""
        return {name: value for name, value in vars(self).items() if name != "_refitted"} | {"_shared": {}}

    def on(self, rows: Ints, marker: Floats | None) -> Self:
        """The same test, fitted again to some of the patients."""
        return type(self)(self.patients.take(rows), marker, self._fit, self._uses_marker)

    @property
    def is_informative(self) -> bool:
        return bool(self.weight.any() and np.abs(self.residual).max() > 1e-12 * np.abs(self.model.jump).max())

    def statistic(self, groups: Ints) -> tuple[float, int]:
        count = int(groups.max()) + 1
        covariance = group_covariance(self.model.information, groups, count)
        return quadratic_form(np.bincount(groups, self.residual).astype(float), covariance, self._least)

    def surface(self, groups: Ints, count: int, held: tuple[int, ...]) -> Floats:
        covariance = np.pad(group_covariance(self.model.information, groups, count).cumsum(0).cumsum(1), (1, 0))
        sums, base = np.append(0, np.bincount(groups, self.residual, count).cumsum()), 0.0
        for cut in held:
            if covariance[cut, cut] > self._least:
                share = covariance[cut] / covariance[cut, cut]
                base += sums[cut] ** 2 / covariance[cut, cut]
                sums, covariance = sums - share * sums[cut], covariance - np.outer(share, covariance[cut])
        variance = np.diag(covariance)
        precision = np.divide(1, variance, out=np.zeros(count + 1), where=variance > self._least)
        slope = covariance * precision  # Of the second cut's score, in rows, on the first's.
        rest = variance[:, None] - slope * covariance
        added = np.divide((sums[:, None] - slope * sums) ** 2, rest, out=np.zeros(rest.shape), where=rest > self._least)
        return np.tril(base + sums**2 * precision + added)

    def best(self, ranks: Ints, values: int, limits: Limits) -> tuple[int, ...]:
        return self.best_on(self.path(ranks, values, limits), limits.cuts)

    def best_on(self, path: Path, cuts: int) -> tuple[int, ...]:
        sums = np.append(0, np.bincount(path.ranks, self.residual, path.below.size - 1).cumsum())
        if cuts == 1:
            statistics = np.where(path.precision < 0, -1, sums**2 * path.precision)
            return (int(np.argmax(statistics >= statistics.max() * (1 - TIE))),) if statistics.max() >= 0 else ()
        space = workspace(path, cuts, False)
        is_found = search_boxes(self.model.information, path, sums, space, (0,) * cuts, Precision()) >= 0
        return tuple(space.best.tolist()) if is_found else ()

    def path(self, ranks: Ints, values: int, limits: Limits) -> Path:
        if limits.cuts > 1 and self.n * self.model.information.strata.size > _MOST_FEATURES:
            raise InputError(f"With so many strata and {self.n:,} patients, only a single cut can be searched for.")
        features = self.model.features if limits.cuts > 1 else _NO_FEATURES
        return trace(self.model.information, features, self.event, ranks, values, limits)

    def weaker_step(self, groups: Ints) -> float:
        steps = []
        for left_out in (2, 0):
            rows = np.flatnonzero(groups != left_out)
            try:
                pair = self.on(rows, None if self._marker is None else self._marker[rows])
            except InputError:
                return 0.0
            statistic, degrees = pair.statistic((groups[rows] == 1).astype(np.int32))
            steps.append(float(pair.shown(statistic, degrees)) if statistic else 0.0)
        return min(steps)

    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> MultiplierNull:
        return self.null_on(self.path(ranks, values, limits), limits.cuts, seed)

    def null_on(self, path: Path, cuts: int, seed: int, is_shared: bool = False) -> MultiplierNull:
        drift = self.drift(path)
        if is_shared and drift is None:
            if seed not in self._shared:
                self._shared[seed] = self._multipliers(None, seed, min(_SHARED_SCORES // self.n // draws.LANES, 64))
            return MultiplierNull(self.model.information, path, self._shared[seed], cuts)
        return MultiplierNull(self.model.information, path, self._multipliers(drift, seed, 0), cuts)

    def fixed_null(self, groups: Ints, seed: int) -> NullDraws:
        return ReassignedTimes.of(self.model, self.event > 0, groups, self._least, seed)

    def drift(self, path: Path) -> Floats | None:
        """What each patient's score is expected to be under no effect, if that is not 0."""
        return None

    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        optima, strata = np.zeros((stop - start, limits.cuts), np.int64), self.patients.stratum_starts()
        for draw in range(start, stop):
            rows = resampled_rows(strata, seed, draw)
            try:
                resample = self.on(rows, None if self._marker is None else self._marker[rows])
            except InputError:  # It has no events, or no finite fit, and is counted as failed.
                continue
            used, own = np.unique(ranks[rows], return_inverse=True)
            if resample.is_informative and (cuts := resample.best(own.astype(np.int32), used.size, limits)):
                optima[draw - start] = used[np.array(cuts) - 1] + 1
        return optima

    def search_markers(self, block: Floats, limits_for: Callable[[int], Limits]) -> Found:
        found = Found.empty(len(block))
        for row, column in enumerate(block):
            found.state[row] = self._search_marker(column, limits_for, found, row)
        return found

    def marker_null(self, column: Floats, limits_for: Callable[[int], Limits], seed: int) -> MultiplierNull:
        marker = read_marker(self._panel, column, column.argsort(), 1)
        test, limits = self._for_marker(column, marker.values[marker.ranks]), limits_for(marker.ranks.size)
        return test.null_on(test.path(marker.ranks, marker.values.size, limits), limits.cuts, seed, test is self)

    def _search_marker(self, column: Floats, limits_for: Callable[[int], Limits], found: Found, row: int) -> int:
        marker = read_marker(self._panel, column, column.argsort(), 1)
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
            return NO_DIVISION
        describe(test.model.information, test.residual, test._least, marker.ranks, marker.values, cuts, found, row)
        found.fitted[row] = test.n - test.residual_degrees
        # Two significant steps in opposite directions need a large statistic, and each is a fit of its own.
        if limits.cuts == 2 and test.shown(found.statistic[row], 1) > 12:
            steps = np.diff(found.residuals[row] / np.maximum(found.weights[row], test._least))
            found.weaker_step[row] = np.nan if steps[0] * steps[1] < 0 else 0.0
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
        """A marker's draws come in several jobs, and neighbouring markers often lack the same patients."""

        @lru_cache(_FITS_KEPT)
        def refit(is_missing: bytes, marker: bytes | None) -> "ScoreTest":
            rows = np.flatnonzero(~np.frombuffer(is_missing, bool))
            values = None if marker is None else np.frombuffer(marker)
            if self.for_incomplete is None or rows.size == self.n:
                return self.on(rows, values)
            return cast(ScoreTest, self.for_incomplete(self.patients.take(rows), values))

        return refit

    def _multipliers(self, drift: Floats | None, seed: int, batches: int) -> draws.Multipliers:
        increments = self.model.increments(np.zeros(self.n) if drift is None else drift)
        source = draws.Multipliers(increments, draws.normal_quantiles(), seed, np.zeros((batches, self.n, draws.LANES)))
        for batch in range(batches):
            draws.draw_batch(source, batch, source.ready[batch])
        return source

    @cached_property
    def _least(self) -> float:
        return SINGULAR * float(self.weight.sum())

    @cached_property
    def _panel(self) -> Panel:
        return Panel.of(self.patients, is_timed=False)


class RisingScoreTest(ScoreTest):
    """For a response of which more is not worse: a mean, or a chance."""

    def fixed_null(self, groups: Ints, seed: int) -> NullDraws:
        return RedrawnOutcomes.of(self.model, self.patients.response, groups, self._least, seed)

    def prognosis(self, residual: np.ndarray, weight: np.ndarray) -> Floats:
        return -super().prognosis(residual, weight)


class LinearTest(SumOfSquares, RisingScoreTest):
    """The F test of adding the groups to a linear model."""
