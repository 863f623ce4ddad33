"""The method written the slow, obvious way. It shares only the grid's ranks with the product."""

import numpy as np
from scipy import stats

from xtile_widget.signatures.fitting.filters import SEPARATION_RANKS, SIZE_RANKS


def auc(cases, controls):
    return stats.mannwhitneyu(cases, controls, method="asymptotic").statistic / (len(cases) * len(controls))


class PlainFit:
    """The filter and DLDA on one training set of samples x genes."""

    def __init__(self, x, y, separation="u", min_difference=0):
        seen = ~np.isnan(x)
        self.fill = np.where(seen, x, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        filled = np.where(seen, x, self.fill)
        cases, controls = filled[y], filled[~y]
        self.means = cases.mean(axis=0), controls.mean(axis=0)
        difference = self.means[0] - self.means[1]
        pooled = (len(cases) * cases.var(axis=0) + len(controls) * controls.var(axis=0)) / (len(x) - 2)
        self.variance = np.maximum(pooled, (difference / 10) ** 2)
        varies = np.ptp(filled, axis=0) > 1e-9
        if separation == "u":
            excess = np.zeros(x.shape[1])
            whole = seen.all(axis=0)
            excess[whole] = auc(x[y][:, whole], x[~y][:, whole]) - 0.5
            for gene in np.flatnonzero(~whole):
                a, b = x[y & seen[:, gene], gene], x[~y & seen[:, gene], gene]
                if len(a) and len(b):
                    excess[gene] = (auc(a, b) - 0.5) * len(a) * len(b) / (len(cases) * len(controls))
            second, separates = 0.5 + abs(excess), abs(excess) > 1e-9
        else:
            second = np.zeros(x.shape[1])
            second[varies] = abs(difference[varies]) / np.sqrt(
                self.variance[varies] * (1 / len(cases) + 1 / len(controls))
            )
            separates = second > 1e-9
        size, second = np.float32(abs(difference).round(12)), np.float32(second)
        by_size = [(size >= at_rank(size, rank)) & (size >= np.float32(min_difference)) for rank in SIZE_RANKS]
        by_second = [(second >= at_rank(second, rank)) & separates for rank in SEPARATION_RANKS]
        self.genes = {
            (row, column): np.flatnonzero(first & other)
            for row, first in enumerate(by_size)
            for column, other in enumerate(by_second)
        }

    def score(self, x, cell):
        """Half the squared distance to the controls' centroid, less that to the cases'."""
        genes = self.genes[cell]
        x = np.where(np.isnan(x), self.fill, x)[:, genes]
        to_cases, to_controls = (((x - mean[genes]) ** 2 / self.variance[genes]).sum(axis=1) for mean in self.means)
        return ((to_controls - to_cases) / 2).round(9)


def at_rank(statistic, rank):
    return np.sort(statistic)[::-1][:rank][-1]


def plain_grid(x, y, folds, **options):
    """Each cell's mean AUC over the given folds. Rows in fold -1 are unused."""
    aucs = []
    for assigned in folds:
        for fold in range(assigned.max() + 1):
            test, train = assigned == fold, (assigned != fold) & (assigned >= 0)
            fit = PlainFit(x[train], y[train], **options)
            scores = np.column_stack([fit.score(x[test], cell) for cell in fit.genes])
            aucs.append(auc(scores[y[test]], scores[~y[test]]))
    return np.mean(aucs, axis=0).reshape(len(SIZE_RANKS), len(SEPARATION_RANKS))
