"""Corrected P values for many markers, from as few permutations as the false discovery rate allows.

Markers with one pattern of ties and missing values share a null distribution. Each marker stops once `enough`
permutations have reached its statistic, with P = enough / permutations (Besag and Clifford 1991).

Where there are many patterns, a marker with a pattern of its own first gets a pilot run: the same rule with a fifth of
`enough`, for as long as that would give a P value of 0.1 or more. The result remains valid. A P value below 0.1 comes
from the full rule, and a P value at or below any higher level requires the pilot's to be so too.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.parallel import OnProgress, part, run_chunks
from xtile_widget.cutpoints.engine.criterion import OWN_NULL, Criterion, EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE
from xtile_widget.cutpoints.inference.permutation import MOST_PERMUTATIONS, chunk_work, replicate_spans
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.screening.markers import Markers

FDR = 0.05
_MANY_PATTERNS = 100
_LEAST_CHUNK_WORK = 4_000_000  # In patients × replicates. With less, reading the markers would take most of the time.
_PILOT_REPLICATES_PER_HIT = 10
_PILOT_STARTS = range(0, 256, 16)


class Significance(NamedTuple):
    p: Floats
    reached: Ints
    replicates: Ints

    def record(self, markers: int | Ints, p: float | Floats, reached: int | Ints, replicates: int) -> None:
        self.p[markers], self.reached[markers], self.replicates[markers] = p, reached, replicates


class _PermutationRange(NamedTuple):
    """Some permutations of one pattern. Only maxima of at least `lowest` matter."""

    start: int
    stop: int
    lowest: float
    early: EarlyStop
    likely_replicates: int


@dataclass
class _Pattern:
    """The markers that have not yet stopped, by ascending statistic, and a heap of the largest maxima so far."""

    markers: Ints
    statistics: Floats
    enough: int
    least: int
    is_one_of_many: bool  # Then the others keep the workers busy, and it runs to its early stop in one job.
    replicates: int = 0
    largest: list[float] = field(default_factory=list)

    @property
    def next_stop(self) -> int:
        return max(2 * max(self.replicates, self.enough), self.least if self.is_one_of_many else 0)

    def pilot(self) -> _PermutationRange:
        """Markers start at different permutations, or chance in the first few would shift all their P values."""
        statistic, hits = float(self.statistics[0]), self.enough // 5
        start = _PILOT_STARTS[int(1000 * statistic) % len(_PILOT_STARTS)]
        return _PermutationRange(
            start, start + _PILOT_REPLICATES_PER_HIT * hits, statistic, EarlyStop(statistic, hits), 3 * hits
        )

    def jobs(self, stop: int, patients: int) -> list[_PermutationRange]:
        highest = float(self.statistics[-1])
        early = EarlyStop(highest, self.enough - sum(value >= highest * (1 - TIE_TOLERANCE) for value in self.largest))
        lowest = float(self.statistics[0])
        if self.is_one_of_many and stop <= self.least:
            return [_PermutationRange(self.replicates, stop, lowest, early, (stop - self.replicates) // 2)]
        return [
            _PermutationRange(first, end, lowest, early, end - first)
            for first, end in replicate_spans(self.replicates, stop, patients)
        ]

    def take(self, stop: int, indices: Ints, maxima: Floats, tally: Significance) -> None:
        enough, largest = self.enough, self.largest
        limits, closed = (self.statistics * (1 - TIE_TOLERANCE)).tolist(), 0
        for index, value in zip(indices.tolist(), maxima.tolist(), strict=True):
            (heapq.heappushpop if len(largest) == enough else heapq.heappush)(largest, value)
            while closed < len(limits) and len(largest) == enough and largest[0] >= limits[closed]:
                tally.record(self.markers[closed], enough / (index + 1), enough, index + 1)
                closed += 1
        self.markers, self.statistics, self.replicates = self.markers[closed:], self.statistics[closed:], stop
        if self.markers.size:
            reached = len(largest) - np.searchsorted(sorted(largest), limits[closed:])
            tally.record(self.markers, (reached + 1) / (stop + 1), reached, stop)
        else:
            largest.clear()


def q_values(p: Floats) -> Floats:
    """Benjamini-Hochberg q values, among the markers that have a P value."""
    from scipy.stats import false_discovery_control

    q, tested = np.full(p.size, np.nan), ~np.isnan(p)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])
    return q


def _run_jobs(
    criterion: Criterion, block: Floats, jobs: list[_PermutationRange], cuts: int, options: CutOptions, seed: int
) -> list[tuple[Ints, Floats]]:
    """For each job, with a marker of its pattern in `block`, the indices and maxima of the replicates that matter."""
    results: list[tuple[Ints, Floats]] = []
    for column, job in zip(block, jobs, strict=True):
        null = criterion.marker_null(column, partial(limits_for, cuts=cuts, options=options), seed)
        precision = SearchPrecision(job.lowest, math.inf if job.lowest == job.early.statistic else job.lowest)
        maxima = null.maxima(job.start, job.stop, precision, job.early)
        reaching = np.flatnonzero(maxima >= job.lowest * (1 - TIE_TOLERANCE))
        results.append((job.start + reaching, maxima[reaching]))
    return results


def _group(markers: Ints, statistics: Floats, keys: Ints, permutations: int | None) -> list[_Pattern]:
    """Group the markers by pattern. The more null distributions there are to sample, the sooner each stops."""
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
    """Each pattern doubles its replicates up to its minimum, and further while a marker might pass the FDR."""
    from scipy.special import gammaincinv

    if any(pattern.replicates < pattern.least for pattern in patterns):
        goals = [pattern.least for pattern in patterns]
    else:
        optimistic = tally.p.copy()
        for pattern in patterns:
            optimistic[pattern.markers] = gammaincinv(tally.reached[pattern.markers] + 1e-9, 0.025) / pattern.replicates
        passes = q_values(optimistic) <= FDR
        tested, found = np.count_nonzero(~np.isnan(optimistic)), max(int(passes.sum()), 1)
        # The smallest P must lie below the Benjamini-Hochberg threshold, and with many discoveries well below it.
        needed = min(math.ceil(1.25 * min(found, 10) * tested / (FDR * found)), MOST_PERMUTATIONS)
        goals = [needed * passes[pattern.markers[-1]] for pattern in patterns]
    pairs = zip(patterns, goals, strict=True)
    return [(each, int(min(each.next_stop, goal))) for each, goal in pairs if each.replicates < goal]


def _run_queue(
    source: Markers, queue: list[tuple[int, _PermutationRange]], cuts: int, seed: int, report: OnProgress
) -> Iterator[tuple[Ints, Floats]]:
    """The result of each job, which comes with a marker of its pattern."""
    work = np.cumsum([job.likely_replicates for _, job in queue]) * source.criterion.n
    chunk_numbers = work // max(chunk_work(work[-1]), _LEAST_CHUNK_WORK)
    ends = [0, *(np.flatnonzero(np.diff(chunk_numbers)) + 1).tolist(), len(queue)]

    def chunks() -> Iterator[tuple[object, ...]]:
        for start, stop in pairwise(ends):
            markers, jobs = zip(*queue[start:stop], strict=True)
            yield source.criterion, source.read(np.array(markers)), list(jobs), cuts, source.options, seed

    return chain.from_iterable(run_chunks(_run_jobs, chunks(), len(ends) - 1, report))


def _run_pilots(
    source: Markers, patterns: list[_Pattern], cuts: int, seed: int, tally: Significance, report: OnProgress
) -> list[_Pattern]:
    """The patterns that remain, once the pilot runs have settled the markers whose P value is clearly large."""
    lone = [pattern for pattern in patterns if pattern.is_one_of_many and pattern.markers.size == 1]
    queue = [(int(pattern.markers[0]), pattern.pilot()) for pattern in lone]
    if queue:
        for (marker, job), (indices, _) in zip(queue, _run_queue(source, queue, cuts, seed, report), strict=True):
            if indices.size >= (hits := job.early.times):
                replicates = int(indices[hits - 1]) + 1 - job.start
                tally.record(marker, hits / replicates, hits, replicates)
    return [pattern for pattern in patterns if not tally.replicates[pattern.markers[0]]]


def _run_round(
    source: Markers, stops: list[tuple[_Pattern, int]], cuts: int, seed: int, tally: Significance, report: OnProgress
) -> None:
    jobs = [pattern.jobs(stop, source.criterion.n) for pattern, stop in stops]
    queue = [(int(pattern.markers[0]), job) for (pattern, _), own in zip(stops, jobs, strict=True) for job in own]
    results = _run_queue(source, queue, cuts, seed, report)
    for (pattern, stop), own in zip(stops, jobs, strict=True):
        indices, maxima = map(np.concatenate, zip(*(next(results) for _ in own), strict=True))
        pattern.take(stop, indices, maxima, tally)


def find_significance(
    source: Markers, statistics: Floats, keys: Ints, cuts: int, permutations: int | None, seed: int, report: OnProgress
) -> Significance:
    """`statistics` is NaN for a marker that was skipped, and `keys` names each marker's pattern."""
    tally = Significance(np.where(np.isnan(statistics), np.nan, 1.0), *np.zeros((2, statistics.size), np.int64))
    patterns, done = _group(np.flatnonzero(statistics > 0), statistics, keys, permutations), 0.3
    patterns = _run_pilots(source, patterns, cuts, seed, tally, part(report, 0, done))
    while stops := _next_stops(patterns, tally):
        # The number of rounds is not known, so each takes a share of the rest of the progress bar.
        _run_round(source, stops, cuts, seed, tally, part(report, done, done := done + (1 - done) / 5))
        patterns = [pattern for pattern in patterns if pattern.markers.size]
    return tally
