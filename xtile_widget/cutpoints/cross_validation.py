"""Two-fold cross-validation of the search (Faraggi and Simon 1996), with its P from permutations."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, kernel
from xtile_widget.core.errors import check_seed
from xtile_widget.core.parallel import Report, run_chunks
from xtile_widget.core.results import Result, format_number, permutation_p_text
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.limits import checked_limits
from xtile_widget.cutpoints.null import Null
from xtile_widget.cutpoints.permutation import (
    check_permutations,
    count_reaching,
    draw_spans,
    sorted_within_strata,
)
from xtile_widget.cutpoints.scale import Cut, group_of
from xtile_widget.cutpoints.scores import Scores
from xtile_widget.cutpoints.search import Question, ladder_for, prepare, run_search
from xtile_widget.cutpoints.shuffling import shuffle_within, stream
from xtile_widget.cutpoints.splitting import deal
from xtile_widget.cutpoints.statistic import group_statistic
from xtile_widget.cutpoints.tiles import label_groups


@dataclass(frozen=True, repr=False)
class CrossValidation(Result):
    p: float
    statistic: float
    statistic_name: str
    cuts: tuple[tuple[Cut, ...], ...]  # Those found on each half.
    permutations: int
    seed: int
    notes: tuple[str, ...]

    def sentences(self) -> list[str]:
        first, second = (" and ".join(map(str, cuts)) for cuts in self.cuts)
        return [
            f"Cross-validated {permutation_p_text(self.p, self.permutations)}",
            f"One half gave {first}, the other {second}. With each half grouped by the other's cuts and the test "
            f"stratified by half, {self.statistic_name} = {format_number(self.statistic, 4)}. The P comes from "
            f"{self.permutations:,} permutations of that whole procedure (seed {self.seed}).",
            *self.notes,
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            [{name: getattr(self, name) for name in ("p", "statistic", "cuts", "permutations", "seed")}]
        )


class Halves(NamedTuple):
    """Both halves' ranks count the whole cohort's values. `together` is the first half, then the second."""

    first: Null
    second: Null
    together: Scores


@kernel()
def _shuffled_statistics(halves: Halves, start: int, stop: int) -> Floats:
    one, two, shuffled = halves.first, halves.second, stop > start
    search_one = prepare(one.scores, ladder_for(one.scores, shuffled), one.ranks, one.values, one.limits, shuffled)
    search_two = prepare(two.scores, ladder_for(two.scores, shuffled), two.ranks, two.values, two.limits, shuffled)
    ranks_one, ranks_two = np.zeros(one.ranks.size, np.int32), np.zeros(two.ranks.size, np.int32)
    groups, statistics = np.zeros(halves.together.event.size, np.int32), np.zeros(stop - start)
    for draw in range(start, stop):
        state = shuffle_within(one.scores.strata, one.ranks, stream(one.seed, draw), ranks_one)
        shuffle_within(two.scores.strata, two.ranks, state, ranks_two)
        best_one = run_search(search_one, ranks_one, Question(0.0, 0.0))
        best_two = run_search(search_two, ranks_two, Question(0.0, 0.0))
        if best_one.statistic >= 0 and best_two.statistic >= 0:
            label_groups(ranks_one, best_two, groups[: ranks_one.size])
            label_groups(ranks_two, best_one, groups[ranks_one.size :])
            statistics[draw - start] = group_statistic(halves.together, groups)[0]
    return statistics


def cross_validate(cohort: Cohort, cuts: int, permutations: int, seed: int, report: Report) -> CrossValidation:
    permutations, seed = check_permutations(permutations), check_seed(seed)
    in_first = deal(cohort)
    nulls, found = [], []
    for chosen in (in_first, ~in_first):
        half = cohort.subset(chosen)
        limits = checked_limits(half, cuts, " in half of the cohort")
        tops = half.values[np.unique(Grouping.best(half, limits).cell) - 1]
        found.append(tuple(cohort.cut_value(cohort.cut_index(top)) for top in tops))
        among_all = np.searchsorted(cohort.values, half.values).astype(np.int32)
        ranks = among_all[sorted_within_strata(half.ranks, half.scores.strata)]
        nulls.append(Null(half.scores, ranks, cohort.values.size, limits, seed))

    order = np.argsort(~in_first, kind="stable")
    patients = cohort.patients.take(order)
    stratum = patients.stratum + ~in_first[order] * (patients.stratum.max() + 1)
    together = replace(cohort, patients=patients._replace(stratum=stratum), ranks=cohort.ranks[order])
    groups = np.where(in_first, group_of(cohort.marker, found[1]), group_of(cohort.marker, found[0]))[order]
    observed, degrees = group_statistic(together.scores, groups)

    halves = Halves(nulls[0], nulls[1], together.scores)
    chunks = [(halves, *span) for span in draw_spans(0, permutations, cohort.n, cost=8)]
    statistics = np.concatenate(run_chunks(_shuffled_statistics, chunks, len(chunks), report))
    return CrossValidation(
        p=(1 + count_reaching(statistics, observed)) / (permutations + 1),
        statistic=float(together.shown(observed, degrees)),
        statistic_name=cohort.endpoint.statistic_name,
        cuts=tuple(tuple(map(cohort.scale.to_cut, half_cuts)) for half_cuts in found),
        permutations=permutations,
        seed=seed,
        notes=cohort.describe(),
    )
