"""The tuned grid of threshold pairs, and what each cell holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, check_count
from xtile_widget.signatures.fitting.filters import GRID_SHAPE
from xtile_widget.signatures.fitting.tuning import Cell, Tuning
from xtile_widget.signatures.scoring.origin import mark_out_of_fold
from xtile_widget.signatures.signature import Signature, fit_signature
from xtile_widget.signatures.training_data import TrainingData


@dataclass(frozen=True, eq=False, repr=False)
class Grid:
    """A cell is (row, column): rows are thresholds of size, columns of separation, and both loosen from 0.

    The AUC or C-index of a cell is optimistic if the cell is chosen by it.
    """

    study: TrainingData
    tuning: Tuning
    best: Cell | None
    """The cell that tuning prefers, whether or not there is a signal."""
    frequency: Floats
    """For each gene, the share of the outer folds that chose it."""

    @property
    def accuracy(self) -> Floats:
        """Each cell's cross-validated AUC or, with survival times, its C-index."""
        return self.tuning.accuracy

    @property
    def auc(self) -> Floats:
        """For two classes, each cell's cross-validated AUC."""
        self.study.require_measure("AUC", "accuracy")
        return self.accuracy

    @property
    def sizes(self) -> Ints:
        """The number of genes in each cell, filtered on all the samples."""
        return self.tuning.sizes

    @property
    def size_thresholds(self) -> Floats:
        """The least absolute mean difference of each row."""
        return self.tuning.filters.size_thresholds

    @property
    def separation_thresholds(self) -> Floats:
        """The least separation of each column: U as an AUC from 0.5 to 1, or |t|; with times, a correlation."""
        return self.tuning.filters.separation_thresholds

    def statistics(self) -> pd.DataFrame:
        """Every gene's two statistics, in the order of the expression table."""
        filters = self.tuning.filters
        columns = {"size": filters.size, "separation": filters.separation, "frequency": self.frequency}
        return pd.DataFrame(columns, self.study.features.rename("gene"))

    def positions(self, cell: Cell) -> Ints:
        """The rows of `statistics()` that pass both of the cell's thresholds, the best separated first."""
        return self.tuning.filters.passing(self.check_cell(cell))

    def genes(self, cell: Cell) -> pd.DataFrame:
        """The genes that pass both of the cell's thresholds, with their statistics."""
        genes = self.positions(cell)
        return describe_genes(self.study, self.tuning, genes).assign(frequency=self.frequency[genes])

    def signature(self, cell: Cell) -> Signature:
        """The cell's signature, marked as selected by the analyst."""
        genes = self.positions(cell)
        if not genes.size:
            raise InputError(f"No gene passes both thresholds of cell {tuple(cell)}. Choose a looser one.")
        return fit_signature(self.study, genes, pinned=True)

    def scores(self, cell: Cell) -> pd.Series:
        """Each sample's out-of-fold score in the cell, averaged over the repeats."""
        return mark_out_of_fold(pd.Series(self._scores(cell).mean(axis=0), self.study.samples, name="score"))

    def roc(self, cell: Cell) -> pd.DataFrame:
        """The mean of the folds' ROC curves. The area under it is the cell's AUC."""
        self.study.require_measure("AUC", "scores(cell)")
        repeats = zip(self._scores(cell), self.tuning.design.folds, strict=True)
        tests = [(scores, folds == fold) for scores, folds in repeats for fold in range(folds.max() + 1)]
        return mean_roc([(scores[test], self.study.is_case[test]) for scores, test in tests])

    @staticmethod
    def check_cell(cell: Cell) -> Cell:
        if not isinstance(cell, tuple | list) or len(cell) != 2:
            raise InputError(f"A cell is a pair (row, column), not {cell!r}.")
        return check_count("row", cell[0], 0, GRID_SHAPE[0] - 1), check_count("column", cell[1], 0, GRID_SHAPE[1] - 1)

    def _scores(self, cell: Cell) -> Floats:
        assert self.tuning.scores is not None
        return self.tuning.scores[:, :, *self.check_cell(cell)]

    def __repr__(self) -> str:
        return f"A grid of {GRID_SHAPE[0]} size thresholds by {GRID_SHAPE[1]} separation thresholds."


def describe_genes(study: TrainingData, tuning: Tuning, genes: Ints) -> pd.DataFrame:
    model = study.target.fit_all_rows(study.values, genes)
    columns = {
        "direction": np.where(model.difference > 0, "up", "down"),
        "difference": model.difference,
        "separation": tuning.filters.separation[genes].astype(float),
        "weight": model.weights,
    }
    symbols = {} if study.symbols is None else {"symbol": study.symbols[genes]}
    return pd.DataFrame(symbols | columns, study.features[genes].rename("gene"))


def roc_curve(scores: Floats, is_case: Flags, weights: Floats | float = 1.0) -> pd.DataFrame:
    """The ROC curve of optionally weighted cases and controls, with a point for each distinct score."""
    ranks = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(ranks, weights * side).cumsum()) for side in (~is_case, is_case))
    return pd.DataFrame({"false_positive_rate": false / false[-1], "true_positive_rate": true / true[-1]})


def mean_roc(folds: Sequence[tuple[Floats, np.ndarray]]) -> pd.DataFrame:
    """The vertical average of several ROC curves, just before and just after each corner of any of them."""
    curves = [roc_curve(scores, is_case).to_numpy().T for scores, is_case in folds]
    corners = np.unique(np.concatenate([false for false, _ in curves]))
    beside = np.add.outer(corners, [-1e-12, 1e-12]).ravel()
    heights = np.mean([np.interp(beside, false, true) for false, true in curves], axis=0)
    return pd.DataFrame({"false_positive_rate": corners.repeat(2), "true_positive_rate": heights.round(9)})
