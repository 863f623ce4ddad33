"""The grid's thresholds on the two statistics of every gene, for many training sets at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.parallel import spans
from xtile_widget.core.execution.stopping import raise_if_stopped

# A threshold is the statistic of the gene at one of these ranks, in the training rows.
SIZE_RANKS = np.array([10, 20, 35, 60, 100, 200, 350, 600, 1000, 2000])
SEPARATION_RANKS = np.array([1, 2, 3, 5, 7, 10, 14, 20, 28, 40, 55, 75, 100, 140, 200, 280, 400, 550, 750, 1000])
GRID_SHAPE = (SIZE_RANKS.size, SEPARATION_RANKS.size)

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


def gene_blocks(values: Floats) -> list[slice]:
    """Runs of rows of a genes x samples matrix that fit in the processor's cache."""
    return [slice(*span) for span in spans(len(values), max(256, _CELLS_PER_BLOCK // values.shape[1]))]


def sort_genes(values: Floats) -> SortedGenes:
    order = np.empty(values.shape, np.uint16)
    for block in gene_blocks(values):
        raise_if_stopped()
        order[block] = values[block].argsort(axis=1)
    return SortedGenes(values, order, np.isnan(values[np.arange(len(values)), order[:, -1]]))


def with_thresholds(size: Floats, separation: Floats, least_size: float, no_separation: float) -> Filters:
    """Add the grid's thresholds to the statistics. A gene at or below `no_separation` passes none of them."""
    barely = np.nextafter(np.float32(no_separation), np.float32(1))
    return Filters(
        size,
        separation,
        np.maximum(_at_ranks(size, SIZE_RANKS), np.float32(least_size)),
        np.maximum(_at_ranks(separation, SEPARATION_RANKS), barely),
    )


def _at_ranks(statistic: Floats, ranks: Ints) -> Floats:
    """Each row's k-th largest value for each k, or its smallest where the row is shorter."""
    ranks = np.minimum(ranks, statistic.shape[1])
    return np.array([np.sort(np.partition(row, -ranks[-1])[-ranks[-1] :])[-ranks] for row in statistic])


def as_lanes(fits: np.ndarray, dtype: type) -> np.ndarray:
    """Fits x samples as samples x fits, padded to whole vector registers."""
    padded: np.ndarray = np.zeros((fits.shape[1], -(-len(fits) // _LANES) * _LANES), dtype)
    padded[:, : len(fits)] = fits.T
    return padded
