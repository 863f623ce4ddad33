"""The log-rank test and ANOVA. Each follows from two scores for each patient, so they share every kernel.

Those kernels make one or two cuts, and shuffle the marker. For more cuts, or where shuffling is not valid, the same
statistic is handed to the general score test.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.batch import Panel, read_marker, search_markers
from xtile_widget.cutpoints.engine.criterion import Criterion, CrossedDraws, Found, Half, NullDraws, SumOfSquares
from xtile_widget.cutpoints.engine.follow_up import follow_up_differs
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.null import Halves, Null
from xtile_widget.cutpoints.engine.resampling import Resampling, search_resamples
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import LinearTest, ScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.engine.scores import Responses, score
from xtile_widget.cutpoints.engine.search import best_division
from xtile_widget.cutpoints.engine.shortcuts.shared import SharedNull, Shuffles
from xtile_widget.cutpoints.engine.statistic import all_statistics, group_statistic, weaker_step
from xtile_widget.cutpoints.patients import Patients


class LogRank(Criterion):
    is_timed: ClassVar[bool] = True

    def __init__(self, patients: Patients) -> None:
        self.patients, self.event = patients, (patients.status == EVENT).astype(np.int32)
        self.responses = Responses(patients.response, self.event, patients.stratum_starts(), self.is_timed)
        self.scores = score(self.responses)
        self.residual = self.scores.residual
        self.weight = self.event - self.residual if self.is_timed else np.ones(self.n)
        self._shuffles: dict[int, Shuffles] = {}

    @cached_property
    def general(self) -> ScoreTest:
        return ScoreTest(self.patients, None, _log_rank_model)

    @property
    def is_informative(self) -> bool:
        return bool(self.scores.weight.any())

    def statistic(self, groups: Ints) -> tuple[float, int]:
        return group_statistic(self.scores, groups) if groups.max() <= 2 else self.general.statistic(groups)

    def surface(self, groups: Ints, count: int, held: tuple[int, ...]) -> Floats:
        return self.general.surface(groups, count, held) if held else all_statistics(self.scores, groups, count)

    def best(self, ranks: Ints, values: int, limits: Limits) -> tuple[int, ...]:
        if limits.cuts > 2:
            return self.general.best(ranks, values, limits)
        _, a, b = best_division(self.scores, ranks, values, limits)
        return tuple(sorted({a, b}))

    def weaker_step(self, groups: Ints) -> float:
        return weaker_step(self.responses, groups)

    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> NullDraws:
        if limits.cuts > 2 or (self.is_timed and follow_up_differs(self.responses, ranks, values)):
            return self.general.null(ranks, values, limits, seed)
        return Null.of(self.scores, ranks, values, limits, seed)

    def fixed_null(self, groups: Ints, seed: int) -> NullDraws:
        count = int(groups.max()) + 1
        if count > 3 or (self.is_timed and follow_up_differs(self.responses, groups, count)):
            return self.general.fixed_null(groups, seed)
        # As a marker the groups have just one division, so its permutation test is theirs.
        return Null.of(self.scores, groups, count, Limits(count - 1, 1, 0), seed)

    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        if limits.cuts > 2:
            return self.general.resampled_cuts(ranks, values, limits, seed, start, stop)
        return search_resamples(Resampling(self.responses, ranks, values, limits, seed), start, stop)[:, : limits.cuts]

    def crossed_null(self, halves: Sequence[Half], values: int, seed: int) -> CrossedDraws:
        nulls = [
            Null.of(each.scores, ranks, values, limits, seed)
            for each, ranks, limits in halves
            if isinstance(each, LogRank)
        ]
        return (
            Halves(nulls[0], nulls[1], self.scores)
            if halves[0].limits.cuts <= 2
            else super().crossed_null(halves, values, seed)
        )

    def search_markers(self, block: Floats, limits_for: Callable[[int], Limits]) -> Found:
        counts, which = np.unique(block.shape[1] - np.isnan(block).sum(axis=1), return_inverse=True)
        limits = [limits_for(n) for n in counts.tolist()]
        least, found = np.array([each.patients for each in limits])[which], Found.empty(len(block))
        search_markers(self._panel, block, block.argsort(axis=1), limits[0], least, found)
        return found

    def marker_null(self, column: Floats, limits_for: Callable[[int], Limits], seed: int) -> NullDraws:
        marker = read_marker(self._panel, column, column.argsort(), limits_for(self.n).cuts)
        if self.is_timed and follow_up_differs(marker.responses, marker.ranks, marker.values.size):
            return self.general.marker_null(column, limits_for, seed)
        n, limits = marker.ranks.size, limits_for(marker.ranks.size)
        scores = self.scores if n == self.n else score(marker.responses)
        if marker.is_untied:
            return Null(scores, np.arange(n, dtype=np.int32), n, limits, seed)
        null = Null.of(scores, marker.ranks, marker.values.size, limits, seed)
        if n == self.n and limits.cuts == 1 and not limits.events:
            return SharedNull(null, self._shuffles.setdefault(seed, Shuffles(scores, seed)))
        return null

    @cached_property
    def _panel(self) -> Panel:
        return Panel.of(self.patients, self.is_timed)


class Anova(SumOfSquares, LogRank):
    is_timed = False

    @cached_property
    def general(self) -> ScoreTest:
        return LinearTest(self.patients, None, _anova_model)

    @property
    def is_informative(self) -> bool:
        return bool(self.residual.any())

    def prognosis(self, residual: np.ndarray, weight: np.ndarray) -> Floats:
        return -super().prognosis(residual, weight)


def _log_rank_model(patients: Patients, _: Floats | None) -> NullModel:
    return fits.log_rank_model(patients)


def _anova_model(patients: Patients, _: Floats | None) -> NullModel:
    return fits.linear_model(patients, pd.DataFrame(index=patients.row))
