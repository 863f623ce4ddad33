"""The log-rank test and one-way ANOVA as criteria.

Both follow from the residuals and weights of `scores`, so they share their kernels. Those kernels search for one or two
cut-points, and permute the marker. For more cut-points, or where permutation is not valid, the same statistic is
computed as a score test.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.batch import SortedOutcomes, read_marker, search_markers
from xtile_widget.cutpoints.engine.criterion import Criterion, Half, MarkerOptima, NullDistribution, SumOfSquares
from xtile_widget.cutpoints.engine.follow_up import censoring_depends_on_marker
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.null import CrossValidationNull, PermutationNull
from xtile_widget.cutpoints.engine.resampling import search_resamples
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import LinearTest, ScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.engine.scores import Responses, patient_scores
from xtile_widget.cutpoints.engine.search import best_cutpoints
from xtile_widget.cutpoints.engine.shortcuts.shared import SharedNull, SharedPermutations
from xtile_widget.cutpoints.engine.statistic import all_statistics, group_statistic, smaller_adjacent_statistic
from xtile_widget.cutpoints.patients import Patients


class LogRank(Criterion):
    """The stratified log-rank chi-square, as R's `survdiff` computes it."""

    is_survival: ClassVar[bool] = True

    def __init__(self, patients: Patients) -> None:
        self.patients, self.event = patients, (patients.status == EVENT).astype(np.int32)
        self.responses = Responses(patients.response, self.event, patients.stratum_starts(), self.is_survival)
        self.scores = patient_scores(self.responses)
        self.residual = self.scores.residual
        self.weight = self.event - self.residual if self.is_survival else np.ones(self.n)
        self._shared_permutations: dict[int, SharedPermutations] = {}

    @cached_property
    def general(self) -> ScoreTest:
        """The same statistic as a `ScoreTest`."""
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
        _, a, b = best_cutpoints(self.scores, ranks, values, limits)
        return tuple(sorted({a, b}))

    def smaller_adjacent_statistic(self, groups: Ints) -> float:
        return smaller_adjacent_statistic(self.responses, groups)

    def null(self, ranks: Ints, values: int, limits: Limits, seed: int) -> NullDistribution:
        if limits.cuts > 2 or (self.is_survival and censoring_depends_on_marker(self.responses, ranks, values)):
            return self.general.null(ranks, values, limits, seed)
        return NullDistribution(PermutationNull.of(self.scores, ranks, values, limits, seed).maxima)

    def fixed_null(self, groups: Ints, seed: int) -> NullDistribution:
        count = int(groups.max()) + 1
        if count > 3 or (self.is_survival and censoring_depends_on_marker(self.responses, groups, count)):
            return self.general.fixed_null(groups, seed)
        # Treated as a marker, the labels allow just one grouping, so the maximum is the statistic of these groups.
        return NullDistribution(PermutationNull.of(self.scores, groups, count, Limits(count - 1, 1, 0), seed).maxima)

    def resampled_cuts(self, ranks: Ints, values: int, limits: Limits, seed: int, start: int, stop: int) -> Ints:
        if limits.cuts > 2:
            return self.general.resampled_cuts(ranks, values, limits, seed, start, stop)
        return search_resamples(self.responses, ranks, values, limits, seed, start, stop)[:, : limits.cuts]

    def cross_validation_null(self, halves: Sequence[Half], values: int, seed: int) -> NullDistribution:
        if halves[0].limits.cuts > 2:
            return super().cross_validation_null(halves, values, seed)
        first, second = (
            PermutationNull.of(type(self)(half.criterion.patients).scores, half.ranks, values, half.limits, seed)
            for half in halves
        )
        return NullDistribution(CrossValidationNull(first, second, self.scores).maxima, cost=8)

    def search_markers(self, block: Floats, limits_for: Callable[[int], Limits]) -> MarkerOptima:
        counts, which = np.unique(block.shape[1] - np.isnan(block).sum(axis=1), return_inverse=True)
        limits = [limits_for(n) for n in counts.tolist()]
        min_patients = np.array([each.patients for each in limits])[which]
        found = MarkerOptima.empty(len(block))
        search_markers(self._outcomes, block, block.argsort(axis=1), limits[0], min_patients, found)
        return found

    def marker_null(self, column: Floats, limits_for: Callable[[int], Limits], seed: int) -> NullDistribution:
        marker = read_marker(self._outcomes, column, column.argsort(), limits_for(self.n).cuts)
        if self.is_survival and censoring_depends_on_marker(marker.responses, marker.ranks, marker.values.size):
            return self.general.marker_null(column, limits_for, seed)
        n, limits = marker.ranks.size, limits_for(marker.ranks.size)
        scores = self.scores if n == self.n else patient_scores(marker.responses)
        if marker.is_untied:
            return NullDistribution(PermutationNull(scores, np.arange(n, dtype=np.int32), n, limits, seed).maxima)
        null = PermutationNull.of(scores, marker.ranks, marker.values.size, limits, seed)
        if n == self.n and limits.cuts == 1 and not limits.events:
            shared = self._shared_permutations.setdefault(seed, SharedPermutations(scores, seed))
            return NullDistribution(SharedNull(null, shared).maxima)
        return NullDistribution(null.maxima)

    @cached_property
    def _outcomes(self) -> SortedOutcomes:
        return SortedOutcomes.of(self.patients, self.is_survival)


class Anova(SumOfSquares, LogRank):
    """The F test of one-way ANOVA, with a separate mean for each stratum."""

    is_survival = higher_is_worse = False

    @cached_property
    def general(self) -> ScoreTest:
        return LinearTest(self.patients, None, _anova_model)

    @property
    def is_informative(self) -> bool:
        return bool(self.residual.any())


def _log_rank_model(patients: Patients, _: Floats | None) -> NullModel:
    return fits.log_rank_model(patients)


def _anova_model(patients: Patients, _: Floats | None) -> NullModel:
    return fits.linear_model(patients, pd.DataFrame(index=patients.row))
