"""Every gene's mean difference, and its U or t, between two classes in many training sets at once."""

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.execution.stopping import is_stopped, raise_if_stopped
from xtile_widget.signatures.fitting.dlda import SMALLEST_SD
from xtile_widget.signatures.fitting.filters import SortedGenes, as_lanes, gene_blocks


def class_statistics(genes: SortedGenes, cases: Flags, controls: Flags, kind: str) -> tuple[Floats, Floats]:
    """`cases` and `controls`, shape (fits, samples), mark the training rows of each fit."""
    size = np.empty((len(cases), len(genes.values)), np.float32)
    separation = np.empty_like(size)
    case_weights, control_weights = cases.astype(float), controls.astype(float)
    n_cases, n_controls = case_weights.sum(axis=1, keepdims=True), control_weights.sum(axis=1, keepdims=True)
    # Whole-number weights keep the sums exact for counts and scores.
    contrast = case_weights * n_controls - control_weights * n_cases
    for block in gene_blocks(genes.values):
        raise_if_stopped()
        values = genes.values[block]
        if kind == "t" or genes.incomplete[block].any():
            difference, t = _imputed_statistics(values, case_weights, control_weights, kind == "t")
            size[:, block] = np.abs(difference, out=difference)
            if t is not None:
                separation[:, block] = t
        else:
            _scale_rows(contrast @ values.T, 1 / (n_cases * n_controls).ravel(), size, block.start)
    if kind == "u":
        counter = np.int16 if 2 * (n_cases * n_controls).max() < 2**15 else np.int32
        _mann_whitney(genes.values, genes.order, as_lanes(cases, counter), as_lanes(controls, counter), separation)
    return size, separation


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

    2U = the sum over cases of 2 (controls below it) + (controls tied with it). A pair with a missing value
    is not ranked, and counts as a tie. Each fit is a lane of the inner loops, which compile to vector code.
    """
    samples, lanes = cases.shape
    # Numba widens every sum to 64 bits, which would quarter the lanes in a register.
    narrow = cases.dtype.type
    below, twice_u, unseen = np.zeros(lanes, cases.dtype), np.zeros(lanes, cases.dtype), np.zeros(lanes, cases.dtype)
    tied_cases, tied_controls = np.zeros(lanes, cases.dtype), np.zeros(lanes, cases.dtype)
    n_cases, pairs = np.zeros(lanes), np.zeros(lanes)
    for lane in range(lanes):
        for sample in range(samples):
            n_cases[lane] += cases[sample, lane]
            pairs[lane] += controls[sample, lane]
        pairs[lane] *= n_cases[lane]
    for gene in range(len(values)):
        if is_stopped():
            return
        for lane in range(lanes):
            below[lane] = twice_u[lane] = unseen[lane] = 0
        place, in_tie = 0, False
        while place < samples:
            a = order[gene, place]
            # Most values are untied. Taking four at once keeps the counters in registers.
            if place + 4 < samples and not in_tie:
                b, c, d, e = (
                    order[gene, place + 1],
                    order[gene, place + 2],
                    order[gene, place + 3],
                    order[gene, place + 4],
                )
                if values[gene, a] < values[gene, b] < values[gene, c] < values[gene, d] < values[gene, e]:
                    for lane in range(lanes):
                        under_a = below[lane]
                        under_b = narrow(under_a + controls[a, lane])
                        under_c = narrow(under_b + controls[b, lane])
                        under_d = narrow(under_c + controls[c, lane])
                        wins = narrow(cases[a, lane] * under_a) + narrow(cases[b, lane] * under_b)
                        wins += narrow(cases[c, lane] * under_c) + narrow(cases[d, lane] * under_d)
                        twice_u[lane] += 2 * wins
                        below[lane] = under_d + controls[d, lane]
                    place += 4
                    continue
            place += 1
            in_tie = place < samples and values[gene, order[gene, place]] == values[gene, a]
            if np.isnan(values[gene, a]):
                for lane in range(lanes):
                    unseen[lane] += cases[a, lane]
            elif in_tie:
                for lane in range(lanes):
                    tied_cases[lane] += cases[a, lane]
                    tied_controls[lane] += controls[a, lane]
            else:
                for lane in range(lanes):
                    level = narrow(tied_controls[lane] + controls[a, lane])
                    twice_u[lane] += narrow(tied_cases[lane] + cases[a, lane]) * narrow(2 * below[lane] + level)
                    below[lane] += level
                    tied_cases[lane] = tied_controls[lane] = 0
        for fit in range(len(out)):
            ranked_pairs = (n_cases[fit] - unseen[fit]) * below[fit]
            out[fit, gene] = 0.5 + abs(twice_u[fit] - ranked_pairs) / (2 * pairs[fit])
