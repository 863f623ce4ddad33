"""Diagonal linear discriminant analysis, for one gene set or for every cell of the grid at once."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints, kernel
from xtile_widget.signatures.fitting.filters import SMALLEST_SD, Filters

_MOST_PAIRS_COMPARED = 50_000


class Model(NamedTuple):
    """One value per gene. `mean` stands in for a missing value, and `sd` is pooled within the classes."""

    mean: Floats
    case_mean: Floats
    control_mean: Floats
    sd: Floats

    @property
    def weights(self) -> Floats:
        difference = self.case_mean - self.control_mean
        return np.divide(difference, self.sd**2, out=np.zeros_like(difference), where=self.sd > 0)

    def score(self, values: Floats) -> Floats:
        """The log odds of being a case, with equal priors, for each row of samples x genes."""
        filled = np.where(np.isnan(values), self.mean, values)
        terms = (filled - (self.case_mean + self.control_mean) / 2) * self.weights
        return np.ascontiguousarray(terms).sum(axis=1)


def fit_model(values: Floats, genes: Ints, cases: Flags, controls: Flags) -> Model:
    """DLDA on some rows of a genes x samples matrix."""
    return Model(*_fit_genes(values, np.ascontiguousarray(genes), cases, controls))


def score_cells(values: Floats, filters: Filters, cases: Flags, controls: Flags, test: Ints) -> tuple[Floats, Ints]:
    """One fit's scores, shape (test samples, *grid), and the number of genes in each cell."""
    genes, rows, columns = _first_cells(filters)
    return _sum_cells(values, genes, (rows, columns), _fit_genes(values, genes, cases, controls), test, filters)


def auc_of_cells(scores: Floats, is_case: Flags) -> Floats:
    """The AUC of each cell, from scores of shape (samples, *grid)."""
    flat = scores.reshape(len(scores), -1)
    cases, controls = flat[is_case], flat[~is_case]
    pairs = len(cases) * len(controls)
    if pairs <= _MOST_PAIRS_COMPARED:
        twice_u = _count_pairs(cases, controls)
    else:
        columns = zip(np.sort(cases.T), np.sort(controls.T), strict=True)
        twice_u = np.array([(low.searchsorted(high) + low.searchsorted(high, "right")).sum() for high, low in columns])
    return (twice_u / (2 * pairs)).reshape(scores.shape[1:])


@kernel(fastmath={"reassoc"})
def _fit_genes(values: Floats, genes: Ints, cases: Flags, controls: Flags) -> Floats:
    """The fields of `Model` as rows. The pooled variance has n - 2 degrees of freedom, and a floor."""
    n_cases = n_controls = 0
    for sample in range(cases.size):
        n_cases += cases[sample]
        n_controls += controls[sample]
    fitted = np.empty((4, genes.size))
    for place in range(genes.size):
        row = values[genes[place]]
        case_sum = control_sum = seen_cases = seen_controls = 0.0
        for sample in range(row.size):
            value = row[sample]
            case, control = cases[sample] & (value == value), controls[sample] & (value == value)
            case_sum += value if case else 0.0
            control_sum += value if control else 0.0
            seen_cases += 1.0 if case else 0.0
            seen_controls += 1.0 if control else 0.0
        mean = (case_sum + control_sum) / (seen_cases + seen_controls)
        case_mean = (case_sum + (n_cases - seen_cases) * mean) / n_cases
        control_mean = (control_sum + (n_controls - seen_controls) * mean) / n_controls
        squares = 0.0
        for sample in range(row.size):
            value = row[sample]
            residual = (value if value == value else mean) - (case_mean if cases[sample] else control_mean)
            squares += residual * residual if cases[sample] | controls[sample] else 0.0
        sd = np.sqrt(squares / max(n_cases + n_controls - 2, 1))
        fitted[0, place], fitted[1, place], fitted[2, place] = mean, case_mean, control_mean
        fitted[3, place] = max(sd, SMALLEST_SD * abs(case_mean - control_mean))
    return fitted


@kernel()
def _first_cells(filters: Filters) -> tuple[Ints, Ints, Ints]:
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
def _sum_cells(
    values: Floats, genes: Ints, first_cells: tuple[Ints, Ints], fitted: Floats, test: Ints, filters: Filters
) -> tuple[Floats, Ints]:
    """score = the sum over genes of (x - midpoint) * difference / variance.

    Cells are nested, so each gene is added to its first cell, and running sums along both axes give the rest.
    Scores are rounded to 1e-9, so that the order of a sum never splits a tie.
    """
    rows, columns = filters.size_thresholds.size, filters.separation_thresholds.size
    # The last slot of each cell counts its genes.
    sums = np.zeros((rows + 1, columns + 1, test.size + 1))
    for place in range(genes.size):
        mean, case_mean, control_mean, sd = fitted[0, place], fitted[1, place], fitted[2, place], fitted[3, place]
        weight, midpoint = (case_mean - control_mean) / (sd * sd), (case_mean + control_mean) / 2
        row, column = first_cells[0][place] + 1, first_cells[1][place] + 1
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


@kernel()
def _count_pairs(cases: Floats, controls: Floats) -> Ints:
    """2U for each column: 2 for each pair in which the case scores higher, and 1 for each tie."""
    twice_u = np.zeros(cases.shape[1], np.int64)
    for case in range(len(cases)):
        for control in range(len(controls)):
            for cell in range(twice_u.size):
                gap = cases[case, cell] - controls[control, cell]
                twice_u[cell] += (gap > 0) + (gap >= 0)
    return twice_u
