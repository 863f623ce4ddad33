"""How far the cuts move when the search is repeated on resamples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints, inner, kernel
from xtile_widget.core.errors import InputError, check_count, check_seed
from xtile_widget.core.parallel import Report, run_chunks
from xtile_widget.core.results import Result
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.corrected import ratio_texts
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.layout import Limits
from xtile_widget.cutpoints.permutation import PermutationTest, draw_spans
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.cutpoints.scores import Outcomes, score
from xtile_widget.cutpoints.search import best_division
from xtile_widget.cutpoints.shuffling import draw_below, stream


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """Intervals are 95%. The corrected ratios are each higher group against the lowest, as `test` has them."""

    division: Division
    intervals: tuple[tuple[Cut, Cut], ...]
    percentile_intervals: tuple[tuple[float, float], ...]  # The same, as the percentage of patients below.
    test: PermutationTest | None
    resamples: int
    failed: int  # Resamples with no allowed division.
    seed: int
    optima: Ints  # Each resample's two cuts, as counts of the distinct values below them.

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        return self.test.hazard_ratios if self.test else ()

    @property
    def hazard_ratio_intervals(self) -> tuple[tuple[float, float], ...]:
        return self.test.hazard_ratio_intervals if self.test else ()

    def sentences(self) -> list[str]:
        division = self.division
        cuts = [f"{cut} ({low} to {high})" for cut, (low, high) in zip(division.cuts, self.intervals, strict=True)]
        spans = " and ".join(f"{low:.0f} to {high:.0f}" for low, high in self.percentile_intervals)
        sentences = [
            f"Best {'cut' if len(cuts) == 1 else 'cuts'} of {division.marker} with 95% interval: {' and '.join(cuts)}",
            f"In percentiles of the marker that is {spans}. The search was repeated on {self.resamples:,} resamples "
            f"(seed {self.seed}), of which {self.failed:,} had no allowed division.",
        ]
        return [*sentences, *division.notes]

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
        frame = self.division.readable_frame()[["Definition", "Plain hazard ratio (95% CI)"]]
        return frame.assign(**{"Corrected hazard ratio (95% CI)": ratio_texts(self.test.ratios)})


class Source(NamedTuple):
    outcomes: Outcomes
    ranks: Ints
    values: int
    limits: Limits
    seed: int


@inner()
def _resample(source: Source, draw: int) -> tuple[Outcomes, Ints]:
    """Draw with replacement within each stratum, keeping the patients' order."""
    original, n = source.outcomes, source.ranks.size
    copies, state = np.zeros(n, np.int32), stream(source.seed, draw)
    for stratum in range(original.strata.size - 1):
        start, size = original.strata[stratum], original.strata[stratum + 1] - original.strata[stratum]
        for _ in range(size):
            state, offset = draw_below(state, size)
            copies[start + np.int64(offset)] += 1
    response, event, ranks = np.zeros(n), np.zeros(n, np.int32), np.zeros(n, np.int32)
    place = 0
    for patient in range(n):
        for _ in range(copies[patient]):
            response[place], event[place] = original.response[patient], original.event[patient]
            ranks[place] = source.ranks[patient]
            place += 1
    return Outcomes(response, event, original.strata, original.is_survival), ranks


@kernel()
def _search_resamples(source: Source, start: int, stop: int) -> Ints:
    """A row for each resample: its two cuts, or 0 if it has none."""
    rows = np.zeros((stop - start, 2), np.int64)
    for row in range(stop - start):
        if is_stopped():
            break
        outcomes, ranks = _resample(source, start + row)
        best = best_division(score(outcomes), ranks, source.values, source.limits)
        if best.statistic > 0:
            rows[row, 0], rows[row, 1] = best.a, best.b
    return rows


def bootstrap(
    best: Grouping, test: PermutationTest | None, limits: Limits, resamples: int, seed: int, report: Report
) -> Bootstrap:
    resamples, seed, cohort = check_count("resamples", resamples, 40, 1_000_000), check_seed(seed), best.cohort
    source = Source(cohort.outcomes, cohort.ranks, cohort.values.size, limits, seed)
    chunks = [(source, *span) for span in draw_spans(0, resamples, cohort.n, cost=20)]
    rows = np.concatenate(run_chunks(_search_resamples, chunks, len(chunks), report))
    optima = rows[rows[:, 0] > 0]
    if len(optima) < resamples / 2:
        raise InputError(
            f"Only {len(optima):,} of {resamples:,} resamples had an allowed division. Lower min_group or min_events."
        )
    lowest = np.quantile(optima, 0.025, axis=0, method="lower")
    highest = np.quantile(optima, 0.975, axis=0, method="higher")
    ends = list(zip(lowest.tolist(), highest.tolist(), strict=True))[: limits.cuts]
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
