"""Every gene's mean difference and its correlation with the residuals, in many training sets at once."""

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.execution.stopping import is_stopped, raise_if_stopped
from xtile_widget.signatures.fitting.filters import SortedGenes, as_lanes, gene_blocks


def time_statistics(genes: SortedGenes, rows: Flags, residuals: Floats, kind: str) -> tuple[Floats, Floats]:
    """`rows` and `residuals` have shape (fits, samples). "u" correlates the gene's ranks, and "t" its values."""
    size = np.empty((len(rows), len(genes.values)), np.float32)
    separation = np.empty_like(size)
    lengths = np.linalg.norm(residuals, axis=1, keepdims=True)
    directions = np.divide(residuals, lengths, out=np.zeros_like(residuals), where=lengths > 0)
    for block in gene_blocks(genes.values):
        raise_if_stopped()
        values = genes.values[block].T
        if kind == "t" or genes.incomplete[block].any():
            difference, spread = _imputed_statistics(values, rows.astype(float), residuals)
            if kind == "t":
                scale = spread * lengths
                separation[:, block] = np.divide(abs(difference), scale, out=np.zeros_like(scale), where=scale > 0)
        else:
            difference = residuals @ values
        size[:, block] = np.abs(difference, out=difference)
    if kind == "u":
        counts = rows.sum(axis=1, keepdims=True).astype(float)
        weights = directions / np.sqrt(counts * (counts**2 - 1) / 12)
        lanes = as_lanes(rows, np.float32), as_lanes(weights, np.float32)
        _weighted_ranks(genes.values, genes.order, *lanes, separation)
    return size, separation


def _imputed_statistics(values: Floats, rows: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """The mean difference and the root sum of squares, had each missing value been replaced by the training mean."""
    present = ~np.isnan(values)
    filled = np.where(present, values, 0.0)
    sums, squares = rows @ filled, rows @ filled**2
    mean = sums / np.maximum(rows @ present, 1)
    total = squares - sums * mean
    varies = total > 1e-13 * squares
    return residuals @ filled - mean * (residuals @ present), np.sqrt(np.where(varies, total, 0.0))


@kernel()
def _weighted_ranks(values: Floats, order: Ints, rows: Floats, weights: Floats, out: Floats) -> None:
    """out[fit, gene] = |the sum of weight * (rank - mean rank)|, in one pass up each gene's order for all fits.

    Ranks are within the fit's rows, ties share theirs, and a missing value has the mean rank. A fit's weights sum
    to 0. Each fit is a lane of the inner loops, which compile to vector code.
    """
    samples, lanes = rows.shape
    half = np.float32(0.5)
    below, sums, unseen = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    tied_rows, tied_weights = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    for gene in range(len(values)):
        if is_stopped():
            return
        for lane in range(lanes):
            below[lane] = sums[lane] = unseen[lane] = 0
        in_tie = False
        for place in range(samples):
            sample = order[gene, place]
            ends_tie = in_tie
            in_tie = place + 1 < samples and values[gene, order[gene, place + 1]] == values[gene, sample]
            if np.isnan(values[gene, sample]):
                for lane in range(lanes):
                    unseen[lane] += weights[sample, lane]
            elif in_tie:
                for lane in range(lanes):
                    tied_rows[lane] += rows[sample, lane]
                    tied_weights[lane] += weights[sample, lane]
            elif ends_tie:
                for lane in range(lanes):
                    level = tied_rows[lane] + rows[sample, lane]
                    sums[lane] += (tied_weights[lane] + weights[sample, lane]) * (below[lane] + half * level)
                    below[lane] += level
                    tied_rows[lane] = tied_weights[lane] = 0
            else:
                for lane in range(lanes):
                    sums[lane] += weights[sample, lane] * (below[lane] + half)
                    below[lane] += rows[sample, lane]
        for fit in range(len(out)):
            out[fit, gene] = abs(sums[fit] + unseen[fit] * half * below[fit])
