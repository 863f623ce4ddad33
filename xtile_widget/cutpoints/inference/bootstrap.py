"""How far the cuts move when the search is repeated on resamples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, check_count, check_seed, list_all
from xtile_widget.core.messages import Option
from xtile_widget.core.parallel import OnProgress, run_chunks
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.causes import cause_sentences
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.corrected import ratio_texts
from xtile_widget.cutpoints.inference.permutation import PermutationTest, draw_spans
from xtile_widget.cutpoints.scale import Cut


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """Intervals are 95%. The corrected ratios are each higher group against the lowest, as `test` has them."""

    section = "Stability of the best cuts"

    division: Division
    intervals: tuple[tuple[Cut, Cut], ...]
    percentile_intervals: tuple[tuple[float, float], ...]  # The same, as the percentage of patients below.
    test: PermutationTest | None
    resamples: int
    failed: int  # Resamples with no allowed division.
    seed: int
    optima: Ints  # Each resample's cuts, as counts of the distinct values below them.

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
            f"Best {'cut' if len(cuts) == 1 else 'cuts'} of {division.marker} with 95% interval: {list_all(cuts)}",
            f"In percentiles of the marker that is {spans}. The search was repeated on {self.resamples:,} resamples "
            f"(seed {self.seed}), of which {self.failed:,} had no allowed division.",
        ]
        return [*sentences, *cause_sentences(division), *division.notes]

    def methods(self) -> list[str]:
        return [
            f"Percentile intervals for the best cuts come from repeating the search on {self.resamples:,} "
            f"bootstrap resamples (seed {self.seed}).",
            *(self.test.methods() if self.test else ()),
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
        (*shared, *span) for span in draw_spans(0, resamples, cohort.n, cost=20 * 5 ** max(len(best.cuts) - 2, 0))
    ]
    rows = np.concatenate(run_chunks(_search_chunk, chunks, len(chunks), report))
    optima = rows[rows[:, 0] > 0]
    if len(optima) < resamples / 2:
        raise InputError(
            f"Only {len(optima):,} of {resamples:,} resamples had an allowed division. Lower ",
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
