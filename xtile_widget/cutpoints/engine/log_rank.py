"""The log-rank test and ANOVA. Each follows from two scores for each patient, so they share every kernel."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.batch import Panel, read_marker, search_markers
from xtile_widget.cutpoints.engine.criterion import Criterion, CrossedDraws, Found, NullDraws
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.null import Halves, Null
from xtile_widget.cutpoints.engine.resampling import Resampling, search_resamples
from xtile_widget.cutpoints.engine.scores import Responses, score
from xtile_widget.cutpoints.engine.search import best_division
from xtile_widget.cutpoints.engine.statistic import all_statistics, group_statistic, weaker_step
from xtile_widget.cutpoints.patients import Patients


class LogRank(Criterion):
    is_timed: ClassVar[bool] = True

    def __init__(self, patients: Patients) -> None:
        self.patients, self.event = patients, (patients.status == EVENT).astype(np.int32)
        self.responses = Responses(patients.response, self.event, patients.stratum_starts(), self.is_timed)
        self.scores = score(self.responses)
        self.residual = self.scores.residual

    @property
    def is_informative(self) -> bool:
        return bool(self.scores.weight.any())

    def statistic(self, groups: Ints) -> tuple[float, int]:
        return group_statistic(self.scores, groups)

    def surface(self, groups: Ints, count: int) -> Floats:
        return all_statistics(self.scores, groups, count)

    def best(self, ranks: Ints, values: int, limits: Limits) -> tuple[int, ...]:
        _, a, b = best_division(self.scores, ranks, values, limits)
        return tuple(sorted({a, b}))

    def weaker_step(self, groups: Ints) -> float:
        return weaker_step(self.responses, groups)

    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> Null:
        return Null.of(self.scores, ranks, values, limits, seed)

    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        return search_resamples(Resampling(self.responses, ranks, values, limits, seed), start, stop)[:, : limits.cuts]

    def crossed_null(self, first: NullDraws, second: NullDraws) -> CrossedDraws:
        assert isinstance(first, Null) and isinstance(second, Null)
        return Halves(first, second, self.scores)

    def search_markers(self, block: Floats, limits_for: Callable[[int], Limits]) -> Found:
        counts, which = np.unique(block.shape[1] - np.isnan(block).sum(axis=1), return_inverse=True)
        limits = [limits_for(n) for n in counts.tolist()]
        least, found = np.array([each.patients for each in limits])[which], Found.empty(len(block))
        search_markers(self._panel, block, block.argsort(axis=1), limits[0], least, found)
        return found

    def marker_null(self, column: Floats, limits_for: Callable[[int], Limits], seed: int) -> Null:
        marker = read_marker(self._panel, column, column.argsort(), limits_for(self.n).cuts)
        n, scores = marker.ranks.size, score(marker.responses)
        if marker.is_untied:
            return Null(scores, np.arange(n, dtype=np.int32), n, limits_for(n), seed)
        return Null.of(scores, marker.ranks, marker.values.size, limits_for(n), seed)

    @cached_property
    def _panel(self) -> Panel:
        keys = self.patients.sort_key()
        return Panel(self.responses, self.patients.stratum, np.searchsorted(keys, keys))


class Anova(LogRank):
    """The search maximises the between-group sum of squares, which rises with the F that is shown."""

    is_timed = False

    @property
    def is_informative(self) -> bool:
        return bool(self.residual.any())

    @property
    def total_degrees(self) -> int:
        return self.n - (self.responses.strata.size - 1)

    def shown(self, statistic: float | Floats, degrees: int | Ints) -> Floats:
        return _f_ratio(statistic, degrees, self.residual @ self.residual, self.total_degrees)

    def shown_of(self, found: Found) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):  # A skipped marker has no squares.
            return _f_ratio(found.statistic, found.degrees, found.total_squares, found.n - found.strata)

    def table_p(self, shown: float, degrees: int) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(degrees, self.total_degrees - degrees, shown)) if degrees else 1.0

    def prognosis(self, residual: np.ndarray, patients: np.ndarray, events: np.ndarray) -> Floats:
        return residual / np.maximum(patients, 1)


def _f_ratio(between: float | Floats, degrees: int | Ints, total: Floats, total_degrees: int | Ints) -> Floats:
    # Below this the residual sum of squares is rounding error, and F would be noise.
    within = np.maximum(total - between, total * 1e-14)
    return between / np.maximum(degrees, 1) / within * (total_degrees - degrees)
