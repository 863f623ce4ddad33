"""Diagonal linear discriminant analysis, for one gene set or for every cell of the grid at once."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.signatures.fitting.filters import Filters

SMALLEST_SD = 0.1
"""The floor of a gene's pooled standard deviation, as a share of its mean difference."""


class Model(NamedTuple):
    """One value per gene. `mean` stands in for a missing value. With classes, `sd` is pooled within them."""

    mean: Floats
    case_mean: Floats
    control_mean: Floats
    sd: Floats

    @property
    def difference(self) -> Floats:
        return self.case_mean - self.control_mean

    @property
    def weights(self) -> Floats:
        return np.divide(self.difference, self.sd**2, out=np.zeros_like(self.sd), where=self.sd > 0)

    def score(self, values: Floats) -> Floats:
        """For each row of samples x genes. With classes it is the log odds of being a case, with equal priors."""
        filled = np.where(np.isnan(values), self.mean, values)
        terms = (filled - (self.case_mean + self.control_mean) / 2) * self.weights
        return np.ascontiguousarray(terms).sum(axis=1)


@kernel()
def first_cells(filters: Filters) -> tuple[Ints, Ints, Ints]:
    """The genes of the loosest cell, with the row and column of the strictest cell that each one passes."""
    size, separation, size_thresholds, separation_thresholds = filters
    least_size, least_separation = size_thresholds[-1], separation_thresholds[-1]
    genes, count = np.empty(size.size, np.int64), 0
    for gene in range(size.size):
        genes[count] = gene
        count += (size[gene] >= least_size) & (separation[gene] >= least_separation)
    rows, columns = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for place in range(count):
        for threshold in size_thresholds:
            rows[place] += size[genes[place]] < threshold
        for threshold in separation_thresholds:
            columns[place] += separation[genes[place]] < threshold
    return genes[:count], rows, columns


@kernel()
def sum_cells(
    values: Floats, genes: Ints, cells: tuple[Ints, Ints], fitted: Floats, test: Ints, filters: Filters
) -> tuple[Floats, Ints]:
    """The scores of the `test` rows, shape (samples, *grid), and the number of genes in each cell.

    score = the sum over genes of (x - midpoint) * difference / variance. Cells are nested, so each gene is added to
    its first cell, and running sums along both axes give the rest.
    Scores are rounded to 1e-9, so that the order of a sum never splits a tie.
    """
    rows, columns = filters.size_thresholds.size, filters.separation_thresholds.size
    # The last slot of each cell counts its genes.
    sums = np.zeros((rows + 1, columns + 1, test.size + 1))
    for place in range(genes.size):
        mean, case_mean, control_mean, sd = fitted[0, place], fitted[1, place], fitted[2, place], fitted[3, place]
        weight, midpoint = (case_mean - control_mean) / (sd * sd), (case_mean + control_mean) / 2
        row, column = cells[0][place] + 1, cells[1][place] + 1
        for slot in range(test.size):
            value = values[genes[place], test[slot]]
            sums[row, column, slot] += weight * ((mean if np.isnan(value) else value) - midpoint)
        sums[row, column, test.size] += 1
    scores, sizes = np.empty((test.size, rows, columns)), np.empty((rows, columns), np.int64)
    for row in range(1, rows + 1):
        for column in range(1, columns + 1):
            for slot in range(test.size + 1):
                sums[row, column, slot] += sums[row, column - 1, slot]
        for column in range(1, columns + 1):
            for slot in range(test.size + 1):
                sums[row, column, slot] += sums[row - 1, column, slot]
            for slot in range(test.size):
                scores[slot, row - 1, column - 1] = np.rint(sums[row, column, slot] * 1e9) * 1e-9
            sizes[row - 1, column - 1] = sums[row, column, test.size]
    return scores, sizes
