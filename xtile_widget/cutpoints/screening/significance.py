"""Corrected P values for many markers, from as few permutations as the false discovery rate allows.

Markers with one pattern of ties and missing values share a null. Each marker stops once `enough` permutations
have reached its statistic, with P = enough / drawn (Besag and Clifford 1991).
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.parallel import OnProgress, part, run_chunks
from xtile_widget.cutpoints.engine.criterion import OWN_NULL, Criterion, EarlyStop, Precision
from xtile_widget.cutpoints.engine.tiles import TIE
from xtile_widget.cutpoints.inference.permutation import MOST_PERMUTATIONS, draw_spans
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.screening.markers import Markers

FDR = 0.05
_MANY_PATTERNS = 100
_PATIENT_DRAWS_PER_CHUNK = 2_000_000


class Significance(NamedTuple):
    p: Floats
    reached: Ints
    drawn: Ints


class _Job(NamedTuple):
    """Some permutations of one pattern. Only maxima from `lowest` up matter."""

    start: int
    stop: int
    lowest: float
    early: EarlyStop


@dataclass
class _Pattern:
    """The markers that are still open, by rising statistic, and a heap of the largest maxima so far."""

    markers: Ints
    statistics: Floats
    enough: int
    least: int
    is_one_of_many: bool  # Then the others keep the workers busy, and it runs to its early stop in one job.
    drawn: int = 0
    largest: list[float] = field(default_factory=list)

    @property
    def next_stop(self) -> int:
        return max(2 * max(self.drawn, self.enough), self.least if self.is_one_of_many else 0)

    def jobs(self, stop: int, patients: int) -> list[_Job]:
        highest = float(self.statistics[-1])
        early = EarlyStop(highest, self.enough - sum(value >= highest * (1 - TIE) for value in self.largest))
        spans = (
            [(self.drawn, stop)]
            if self.is_one_of_many and stop <= self.least
            else draw_spans(self.drawn, stop, patients)
        )
        return [_Job(*span, float(self.statistics[0]), early) for span in spans]

    def take(self, stop: int, draws: Ints, maxima: Floats, tally: Significance) -> None:
        bars, levels, largest = self.statistics * (1 - TIE), [], self.largest
        for value in maxima.tolist():
            (heapq.heappushpop if len(largest) == self.enough else heapq.heappush)(largest, value)
            levels.append(largest[0] if len(largest) == self.enough else -1.0)
        closing = np.searchsorted(levels, bars)
        is_open = closing == len(levels)
        closed, drawn = self.markers[~is_open], draws[closing[~is_open]] + 1
        tally.p[closed], tally.reached[closed], tally.drawn[closed] = self.enough / drawn, self.enough, drawn
        self.markers, self.statistics, self.drawn = self.markers[is_open], self.statistics[is_open], stop
        if self.markers.size:
            reached = len(largest) - np.searchsorted(sorted(largest), bars[is_open])
            tally.p[self.markers] = (reached + 1) / (stop + 1)
            tally.reached[self.markers], tally.drawn[self.markers] = reached, stop
        else:
            largest.clear()


def q_values(p: Floats) -> Floats:
    """Benjamini-Hochberg, over the markers that have a P."""
    from scipy.stats import false_discovery_control

    q, tested = np.full(p.size, np.nan), ~np.isnan(p)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])
    return q


def _run_jobs(
    criterion: Criterion, block: Floats, jobs: list[_Job], cuts: int, options: CutOptions, seed: int
) -> list[tuple[Ints, Floats]]:
    """For each job, with a marker of its pattern in `block`: the draws that matter, and their maxima."""
    results: list[tuple[Ints, Floats]] = []
    for column, job in zip(block, jobs, strict=True):
        null = criterion.marker_null(column, partial(limits_for, cuts=cuts, options=options), seed)
        precision = Precision(job.lowest, math.inf if job.lowest == job.early.statistic else job.lowest)
        maxima = null.maxima(job.start, job.stop, precision, job.early)
        reaching = np.flatnonzero(maxima >= job.lowest * (1 - TIE))
        results.append((job.start + reaching, maxima[reaching]))
    return results


def _group(markers: Ints, statistics: Floats, keys: Ints, permutations: int | None) -> list[_Pattern]:
    """The more nulls there are to draw, the sooner each stops."""
    markers = markers[np.lexsort((statistics[markers], keys[markers]))]
    is_new = (keys[markers[1:]] != keys[markers[:-1]]) | (keys[markers[1:]] == OWN_NULL)
    groups = np.split(markers, np.flatnonzero(is_new) + 1) if markers.size else []
    patterns = []
    for members in groups:
        enough = min(max(50_000 // len(groups), members.size, 50), 2000)
        patterns.append(
            _Pattern(
                members,
                statistics[members],
                enough,
                permutations or min(20 * enough, 10_000) - 1,
                len(groups) > _MANY_PATTERNS,
            )
        )
    return patterns


def _next_stops(patterns: list[_Pattern], tally: Significance) -> list[tuple[_Pattern, int]]:
    """Each pattern doubles its draws up to its least, and beyond that while one of its markers might pass the FDR."""
    from scipy.special import gammaincinv

    if any(pattern.drawn < pattern.least for pattern in patterns):
        goals = [pattern.least for pattern in patterns]
    else:
        hopeful = tally.p.copy()
        for pattern in patterns:
            hopeful[pattern.markers] = gammaincinv(tally.reached[pattern.markers] + 1e-9, 0.025) / pattern.drawn
        passes = q_values(hopeful) <= FDR
        tested, found = np.count_nonzero(~np.isnan(hopeful)), max(int(passes.sum()), 1)
        # The smallest P must lie below the FDR's bar, and with many discoveries well below it.
        needed = min(math.ceil(1.25 * min(found, 10) * tested / (FDR * found)), MOST_PERMUTATIONS)
        goals = [needed * passes[pattern.markers[-1]] for pattern in patterns]
    pairs = zip(patterns, goals, strict=True)
    return [(each, int(min(each.next_stop, goal))) for each, goal in pairs if each.drawn < goal]


def _draw_round(
    source: Markers, stops: list[tuple[_Pattern, int]], cuts: int, seed: int, tally: Significance, report: OnProgress
) -> None:
    patients = source.criterion.n
    jobs = [pattern.jobs(stop, patients) for pattern, stop in stops]
    queue = [(pattern.markers[0], job) for (pattern, _), own in zip(stops, jobs, strict=True) for job in own]
    # Most first jobs stop early, and reading the markers of many small chunks would cost more than their draws.
    lengths = [job.stop - job.start if job.start else min(job.stop, job.early.times) for _, job in queue]
    work = np.cumsum(lengths) * patients // _PATIENT_DRAWS_PER_CHUNK
    ends = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(queue)]

    def chunks() -> Iterator[tuple[object, ...]]:
        for start, stop in pairwise(ends):
            markers, some = zip(*queue[start:stop], strict=True)
            yield source.criterion, source.read(np.array(markers)), list(some), cuts, source.options, seed

    results = (result for chunk in run_chunks(_run_jobs, chunks(), len(ends) - 1, report) for result in chunk)
    for (pattern, stop), own in zip(stops, jobs, strict=True):
        draws, maxima = map(np.concatenate, zip(*(next(results) for _ in own), strict=True))
        pattern.take(stop, draws, maxima, tally)


def find_significance(
    source: Markers, statistics: Floats, keys: Ints, cuts: int, permutations: int | None, seed: int, report: OnProgress
) -> Significance:
    """`statistics` is NaN for a marker that was skipped, and `keys` names each marker's pattern."""
    tally = Significance(np.where(np.isnan(statistics), np.nan, 1.0), *np.zeros((2, statistics.size), np.int64))
    patterns, done = _group(np.flatnonzero(statistics > 0), statistics, keys, permutations), 0.0
    while stops := _next_stops(patterns, tally):
        # The number of rounds is not known, so each takes a share of what is left of the bar.
        _draw_round(source, stops, cuts, seed, tally, part(report, done, done := done + (1 - done) / 5))
        patterns = [pattern for pattern in patterns if pattern.markers.size]
    return tally
