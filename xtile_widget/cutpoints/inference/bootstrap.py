"""Bootstrap confidence intervals for the best cut-points."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, check_count, check_seed, list_all
from xtile_widget.core.execution.parallel import OnProgress, run_chunks
from xtile_widget.core.messages import Option
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.causes import cause_sentences
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.corrected import ratio_texts
from xtile_widget.cutpoints.inference.permutation import PermutationTest, replicate_spans
from xtile_widget.cutpoints.scale import Cut


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """95% percentile intervals for the cut-points, with the corrected hazard ratios of `test`."""

    section = "Stability of the best cut-points"

    division: Division
    intervals: tuple[tuple[Cut, Cut], ...]
    percentile_intervals: tuple[tuple[float, float], ...]  # The same, as the percentage of patients below.
    test: PermutationTest | None
    resamples: int
    failed: int  # The resamples in which no grouping met the limits.
    seed: int
    optima: Ints  # The indices of each resample's cut-points, of shape (n_resamples, n_cuts).

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        return self.test.hazard_ratios if self.test else ()

    @property
    def hazard_ratio_intervals(self) -> tuple[tuple[float, float], ...]:
        return self.test.hazard_ratio_intervals if self.test else ()

    def sentences(self) -> list[str]:
        division = self.division
        cuts = [f"{cut} ({low} to {high})" for cut, (low, high) in zip(division.cuts, self.intervals, strict=True)]
        spans = list_all(f"{low:.0f} to {high:.0f}" for low, high in self.percentile_intervals)
        sentences = [
            f"Best {division.cuts_noun} of {division.marker} with 95% CI: {list_all(cuts)}",
            f"In percentiles of the marker, the limits are {spans}. The search was repeated on {self.resamples:,} "
            f"resamples (seed {self.seed}), in {self.failed:,} of which no grouping met the limits on group size.",
        ]
        return [*sentences, *cause_sentences(division), *division.notes]

    def methods(self) -> list[str]:
        return [
            f"Percentile intervals for the best cut-points come from repeating the search on {self.resamples:,} "
            f"bootstrap resamples (seed {self.seed}).",
            *(self.test.ratio_methods() if self.test else ()),
        ]

    def concerns(self, selected: Division) -> bool:
        return len(selected.cuts) == len(self.division.cuts)

    def to_frame(self) -> pd.DataFrame:
        rows = {
            f"cut {number}": (cut, *interval)
            for number, (cut, interval) in enumerate(zip(self.division.cuts, self.intervals, strict=True), start=1)
        }
        for group, ratio, interval in zip(
            self.division.groups[1:], self.hazard_ratios, self.hazard_ratio_intervals, strict=False
        ):
            rows[f"corrected hazard ratio, {group.name}"] = (ratio, *interval)
        return pd.DataFrame.from_dict(rows, "index", columns=["estimate", "lower", "upper"])

    def readable_frame(self) -> pd.DataFrame | None:
        if self.test is None:
            return None
        frame = self.division.readable_frame()
        corrected = {f"Corrected {self.division.effect_name} (95% CI)": ratio_texts(self.test.ratios)}
        return frame.iloc[:, [0, -1]].assign(**corrected)


def _search_chunk(criterion: Criterion, ranks: Ints, values: int, limits: Limits, seed: int, *span: int) -> Ints:
    return criterion.resampled_cuts(ranks, values, limits, seed, *span)


def bootstrap(best: Grouping, test: PermutationTest | None, resamples: int, seed: int, report: OnProgress) -> Bootstrap:
    resamples, seed = check_count("resamples", resamples, 40, 1_000_000), check_seed(seed)
    cohort = best.cohort
    shared = (cohort.criterion, cohort.ranks, cohort.values.size, best.limits, seed)
    chunks = [
        (*shared, *span) for span in replicate_spans(0, resamples, cohort.n, cost=20 * 5 ** max(len(best.cuts) - 2, 0))
    ]
    rows = np.concatenate(run_chunks(_search_chunk, chunks, len(chunks), report))
    optima = rows[rows[:, 0] > 0]
    if len(optima) < resamples / 2:
        raise InputError(
            f"Only {len(optima):,} of {resamples:,} resamples had a grouping that met the limits. Lower ",
            Option("min_group"),
            " or ",
            Option("min_events"),
            ".",
        )
    lowest = np.quantile(optima, 0.025, axis=0, method="lower")
    highest = np.quantile(optima, 0.975, axis=0, method="higher")
    ends = list(zip(lowest.tolist(), highest.tolist(), strict=True))
    percent = 100 * cohort.patients_below / cohort.n
    to_cut = cohort.scale.to_cut
    optima.flags.writeable = False
    return Bootstrap(
        division=best.division,
        intervals=tuple((to_cut(cohort.cut_value(low)), to_cut(cohort.cut_value(high))) for low, high in ends),
        percentile_intervals=tuple((float(percent[low]), float(percent[high])) for low, high in ends),
        test=test,
        resamples=resamples,
        failed=resamples - len(optima),
        seed=seed,
        optima=optima,
    )
