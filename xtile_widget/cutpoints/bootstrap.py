"""How far the cuts move when the search is repeated on resamples, and hazard ratios corrected for the search."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints, inner, kernel
from xtile_widget.core.errors import InputError, check_count, check_seed, count_of
from xtile_widget.core.parallel import Report, run_chunks
from xtile_widget.core.regression import ratio_interval
from xtile_widget.core.results import Result, format_estimate
from xtile_widget.cutpoints.cox import fit_groups
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.layout import Limits
from xtile_widget.cutpoints.permutation import draw_spans
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.cutpoints.scores import Outcomes, score
from xtile_widget.cutpoints.search import best_division
from xtile_widget.cutpoints.shuffling import draw_below, stream
from xtile_widget.cutpoints.tiles import label_groups


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """Intervals are 95%. The corrected ratios are each higher group against the lowest."""

    division: Division
    intervals: tuple[tuple[Cut, Cut], ...]
    percentile_intervals: tuple[tuple[float, float], ...]  # The same, as the percentage of patients below.
    hazard_ratios: tuple[float, ...]
    hazard_ratio_intervals: tuple[tuple[float, float], ...]
    resamples: int
    failed: int  # Resamples with no allowed division.
    not_estimable: int  # Resamples with a hazard ratio of 0 or infinity.
    seed: int
    optima: Ints  # Each resample's two cuts, as counts of the distinct values below them.

    def sentences(self) -> list[str]:
        division = self.division
        cuts = [f"{cut} ({low} to {high})" for cut, (low, high) in zip(division.cuts, self.intervals, strict=True)]
        spans = " and ".join(f"{low:.0f} to {high:.0f}" for low, high in self.percentile_intervals)
        sentences = [
            f"Best {'cut' if len(cuts) == 1 else 'cuts'} of {division.marker} with 95% interval: {' and '.join(cuts)}",
            f"In percentiles of the marker that is {spans}. The search was repeated on {self.resamples:,} resamples "
            f"(seed {self.seed}), of which {self.failed:,} had no allowed division.",
        ]
        if self.not_estimable:
            sentences.append(
                f"In {count_of(self.not_estimable, 'resample')} a hazard ratio was not estimable; the corrected "
                "intervals leave those out and may be too narrow."
            )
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

    def ratio_texts(self) -> list[str]:
        pairs = zip(self.hazard_ratios, self.hazard_ratio_intervals, strict=True)
        return ["reference", *(format_estimate(ratio, *interval) for ratio, interval in pairs)]

    def readable_frame(self) -> pd.DataFrame | None:
        if not self.hazard_ratios:
            return None
        frame = self.division.readable_frame()[["Definition", "Plain hazard ratio (95% CI)"]]
        return frame.assign(**{"Corrected hazard ratio (95% CI)": self.ratio_texts()})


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
def _search_resamples(source: Source, start: int, stop: int) -> Floats:
    """A row for each resample: its two cuts, 0 if it has none, and its two log hazard ratios."""
    rows, groups = np.zeros((stop - start, 4)), np.zeros(source.ranks.size, np.int32)
    for row in range(stop - start):
        outcomes, ranks = _resample(source, start + row)
        best = best_division(score(outcomes), ranks, source.values, source.limits)
        if best.statistic > 0:
            rows[row, 0], rows[row, 1] = best.a, best.b
            if outcomes.is_survival:
                label_groups(ranks, best, groups)
                rows[row, 2], rows[row, 3], _, _ = fit_groups(outcomes, groups)
    return rows


def corrected_ratio(log_ratio: float, error: float, resampled: Floats) -> tuple[float, float, float]:
    """Shrink by 1 - se^2 / beta^2, with the spread of the resamples that repeat the search for an interval."""
    finite = resampled[np.isfinite(resampled)]
    if math.isnan(log_ratio) or finite.size < 2:
        return math.nan, math.nan, math.nan
    shrunk = log_ratio - error**2 / log_ratio if abs(log_ratio) > error else 0.0
    return ratio_interval(shrunk, float(finite.std(ddof=1)))


def bootstrap(best: Grouping, limits: Limits, resamples: int, seed: int, report: Report) -> Bootstrap:
    resamples, seed, cohort = check_count("resamples", resamples, 40, 1_000_000), check_seed(seed), best.cohort
    source = Source(cohort.outcomes, cohort.ranks, cohort.values.size, limits, seed)
    chunks = [(source, *span) for span in draw_spans(0, resamples, cohort.n, cost=20)]
    rows = np.concatenate(run_chunks(_search_resamples, chunks, len(chunks), report))
    rows = rows[rows[:, 0] > 0]
    if len(rows) < resamples / 2:
        raise InputError(
            f"Only {len(rows):,} of {resamples:,} resamples had an allowed division. Lower min_group or min_events."
        )
    optima, log_ratios = rows[:, :2].astype(np.int64), rows[:, 2 : 2 + limits.cuts]
    lowest = np.quantile(optima, 0.025, axis=0, method="lower")
    highest = np.quantile(optima, 0.975, axis=0, method="higher")
    ends = list(zip(lowest.tolist(), highest.tolist(), strict=True))[: limits.cuts]
    fits = best.log_ratios if cohort.endpoint.is_survival else []
    corrected = [corrected_ratio(*fit, log_ratios[:, index]) for index, fit in enumerate(fits)]
    percent = 100 * cohort.patients_below / cohort.n
    to_cut = cohort.scale.to_cut
    optima.flags.writeable = False
    return Bootstrap(
        division=best.division,
        intervals=tuple((to_cut(cohort.cut_value(low)), to_cut(cohort.cut_value(high))) for low, high in ends),
        percentile_intervals=tuple((float(percent[low]), float(percent[high])) for low, high in ends),
        hazard_ratios=tuple(ratio for ratio, _, _ in corrected),
        hazard_ratio_intervals=tuple((low, high) for _, low, high in corrected),
        resamples=resamples,
        failed=resamples - len(rows),
        not_estimable=int(np.isnan(log_ratios).any(axis=1).sum()),
        seed=seed,
        optima=optima,
    )
