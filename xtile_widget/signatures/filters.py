"""The two statistics of every gene, and their thresholds, for many training sets at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints, kernel
from xtile_widget.core.parallel import spans
from xtile_widget.signatures.settings import Settings

# A threshold is the statistic of the gene at one of these ranks, in the training rows.
SIZE_RANKS = np.array([10, 20, 35, 60, 100, 200, 350, 600, 1000, 2000])
SEPARATION_RANKS = np.array([1, 2, 3, 5, 7, 10, 14, 20, 28, 40, 55, 75, 100, 140, 200, 280, 400, 550, 750, 1000])
GRID_SHAPE = (SIZE_RANKS.size, SEPARATION_RANKS.size)

SMALLEST_SD = 0.1
"""The floor of a gene's pooled standard deviation, as a share of its mean difference."""

_LANES = 32
_CELLS_PER_BLOCK = 2**17


@dataclass(frozen=True, eq=False)
class SortedGenes:
    """Genes x samples, with each gene's samples in rising order and its missing values last."""

    values: Floats
    order: Ints
    incomplete: Flags


class Filters(NamedTuple):
    """One row per training set. Statistics are float32, so that rounding in a sum never splits a tie."""

    size: Floats
    separation: Floats
    size_thresholds: Floats
    separation_thresholds: Floats

    def of_fit(self, fit: int) -> "Filters":
        return Filters(*(rows[fit].copy() for rows in self))

    def passing(self, cell: tuple[int, int]) -> Ints:
        """The genes of one fit that pass both thresholds of a cell, the best separated first."""
        genes = np.flatnonzero(
            (self.size >= self.size_thresholds[cell[0]]) & (self.separation >= self.separation_thresholds[cell[1]])
        )
        return genes[np.lexsort((-self.size[genes], -self.separation[genes]))]


def _gene_blocks(values: Floats) -> list[slice]:
    return [slice(*span) for span in spans(len(values), max(256, _CELLS_PER_BLOCK // values.shape[1]))]


def sort_genes(values: Floats) -> SortedGenes:
    order = np.empty(values.shape, np.uint16)
    for block in _gene_blocks(values):
        order[block] = values[block].argsort(axis=1)
    return SortedGenes(values, order, np.isnan(values[np.arange(len(values)), order[:, -1]]))


def compute_filters(genes: SortedGenes, cases: Flags, controls: Flags, settings: Settings) -> Filters:
    """`cases` and `controls`, shape (fits, samples), mark the training rows of each fit."""
    size = np.empty((len(cases), len(genes.values)), np.float32)
    separation = np.empty_like(size)
    case_weights, control_weights = cases.astype(float), controls.astype(float)
    n_cases, n_controls = case_weights.sum(axis=1, keepdims=True), control_weights.sum(axis=1, keepdims=True)
    # Whole-number weights keep the sums exact for counts and scores.
    contrast = case_weights * n_controls - control_weights * n_cases
    for block in _gene_blocks(genes.values):
        values = genes.values[block]
        if settings.separation == "t" or genes.incomplete[block].any():
            difference, t = _imputed_statistics(values, case_weights, control_weights, settings.separation == "t")
            size[:, block] = np.abs(difference, out=difference)
            if t is not None:
                separation[:, block] = t
        else:
            _scale_rows(contrast @ values.T, 1 / (n_cases * n_controls).ravel(), size, block.start)
    if settings.separation == "u":
        counter = np.int16 if 2 * (n_cases * n_controls).max() < 2**15 else np.int32
        _mann_whitney(genes.values, genes.order, _lanes(cases, counter), _lanes(controls, counter), separation)
    # A gene that does not separate at all, such as a constant one, passes no threshold.
    barely = np.nextafter(np.float32(0.5 if settings.separation == "u" else 0), np.float32(1))
    return Filters(
        size,
        separation,
        np.maximum(_at_ranks(size, SIZE_RANKS), np.float32(settings.min_difference)),
        np.maximum(_at_ranks(separation, SEPARATION_RANKS), barely),
    )


def _imputed_statistics(values: Floats, cases: Floats, controls: Floats, with_t: bool) -> tuple[Floats, Floats | None]:
    """The mean difference and |t|, had each missing value been replaced by the gene's training mean."""
    present = ~np.isnan(values.T)
    filled = np.where(present, values.T, 0.0)
    n_cases, n_controls = cases.sum(axis=1, keepdims=True), controls.sum(axis=1, keepdims=True)
    seen_cases, seen_controls = (n_cases, n_controls) if present.all() else (cases @ present, controls @ present)
    case_sum, control_sum = cases @ filled, controls @ filled
    seen = np.maximum(seen_cases + seen_controls, 1)
    spread = 1 / n_cases + 1 / n_controls
    difference = (case_sum * seen_controls - control_sum * seen_cases) * (spread / seen)
    if not with_t:
        return difference, None
    squares = (cases + controls) @ filled**2
    total = squares - (case_sum + control_sum) ** 2 / seen
    variance = (total - difference**2 / spread) / np.maximum(n_cases + n_controls - 2, 1)
    error = np.sqrt(np.maximum(variance, (SMALLEST_SD * difference) ** 2) * spread)
    varies = total > 1e-13 * squares
    return difference, np.divide(np.abs(difference), error, out=np.zeros_like(error), where=varies)


def _at_ranks(statistic: Floats, ranks: Ints) -> Floats:
    """Each row's k-th largest value for each k, or its smallest where the row is shorter."""
    ranks = np.minimum(ranks, statistic.shape[1])
    return np.array([np.sort(np.partition(row, -ranks[-1])[-ranks[-1] :])[-ranks] for row in statistic])


def _lanes(marks: Flags, counter: type) -> Ints:
    """Samples x fits, padded to whole vector registers."""
    padded: Ints = np.zeros((marks.shape[1], -(-len(marks) // _LANES) * _LANES), counter)
    padded[:, : len(marks)] = marks.T
    return padded


@kernel()
def _scale_rows(sums: Floats, factors: Floats, out: Floats, first: int) -> None:
    """out[fit, first + gene] = |sums[fit, gene]| * factors[fit]"""
    for fit in range(len(sums)):
        row, factor = out[fit, first:], factors[fit]
        for gene in range(sums.shape[1]):
            row[gene] = abs(sums[fit, gene]) * factor


@kernel()
def _mann_whitney(values: Floats, order: Ints, cases: Ints, controls: Ints, out: Floats) -> None:
    """out[fit, gene] = 1/2 + |U / (n1 n0) - 1/2|, in one pass up each gene's order for all fits.

    2U = the sum over cases of (controls below it) + (controls at or below it). A pair with a missing value
    is not ranked, and counts as a tie.
    """
    samples, lanes = cases.shape
    n_cases, n_controls = np.zeros(lanes, cases.dtype), np.zeros(lanes, cases.dtype)
    for sample in range(samples):
        _count(n_cases, cases, sample)
        _count(n_controls, controls, sample)
    below, twice_u, unseen = np.empty_like(n_cases), np.empty_like(n_cases), np.empty_like(n_cases)
    for gene in range(len(values)):
        for lane in range(lanes):
            below[lane] = twice_u[lane] = unseen[lane] = 0
        start = 0
        while start < samples:
            sample = order[gene, start]
            value, stop = values[gene, sample], start + 1
            while stop < samples and values[gene, order[gene, stop]] == value:
                stop += 1
            if np.isnan(value):
                _count(unseen, cases, sample)
            elif stop == start + 1:
                for lane in range(lanes):
                    twice_u[lane] += 2 * cases[sample, lane] * below[lane]
                    below[lane] += controls[sample, lane]
            else:
                for place in range(start, stop):
                    _credit(twice_u, cases, order[gene, place], below)
                for place in range(start, stop):
                    _count(below, controls, order[gene, place])
                for place in range(start, stop):
                    _credit(twice_u, cases, order[gene, place], below)
            start = stop
        for fit in range(len(out)):
            excess = twice_u[fit] - (n_cases[fit] - unseen[fit]) * below[fit]
            out[fit, gene] = 0.5 + abs(excess) / (2 * n_cases[fit] * n_controls[fit])


@kernel()
def _count(total: Ints, marks: Ints, sample: int) -> None:
    for lane in range(total.size):
        total[lane] += marks[sample, lane]


@kernel()
def _credit(total: Ints, marks: Ints, sample: int, amount: Ints) -> None:
    for lane in range(total.size):
        total[lane] += marks[sample, lane] * amount[lane]
