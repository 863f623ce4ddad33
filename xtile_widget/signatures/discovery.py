"""Signature discovery: the ADA method of Cheng et al., from its published description."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.execution.parallel import OnProgress, Progress, part, reporting, run_step
from xtile_widget.core.messages import Message, Option, joined
from xtile_widget.core.results import Result, permutation_p_text
from xtile_widget.data.samples.symbols import symbols_of
from xtile_widget.signatures.fitting.filters import sort_genes
from xtile_widget.signatures.fitting.grid import Grid, mean_roc
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.resampling import (
    OuterFold,
    TuningTask,
    corrected_se,
    nested_folds,
    permutation_p,
    tune_all_rows,
)
from xtile_widget.signatures.fitting.rounds import GeneList, find_gene_list
from xtile_widget.signatures.fitting.tuning import Cell, choose_cell, one_blas_thread
from xtile_widget.signatures.methods import describe_samples, search_methods
from xtile_widget.signatures.reading.study import check_values
from xtile_widget.signatures.scoring.origin import mark_out_of_fold
from xtile_widget.signatures.signature import Signature, fit_signature
from xtile_widget.signatures.training_data import TrainingData


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Result):
    """The statistics behind `Discovery`."""

    nested: float
    """The nested cross-validated AUC or, with survival times, the C-index."""
    nested_se: float
    p: float
    signature: Signature | None
    grid: Grid
    outer_folds: tuple[OuterFold, ...]
    settings: SearchOptions
    notes: tuple[str, ...]
    subgroup: str | None = None

    @property
    def study(self) -> TrainingData:
        """The samples, genes and outcomes that were searched."""
        return self.grid.study

    @property
    def measure(self) -> str:
        """What `nested` is: "AUC", "C" or, with covariates, "adjusted C"."""
        return ("adjusted " if self.study.covariates else "") + self.study.target.measure

    @property
    def nested_auc(self) -> float:
        """For two classes, the AUC to report: the mean over outer folds that took no part in choosing the genes."""
        self.study.require_measure("AUC", "nested_c")
        return self.nested

    @property
    def nested_c(self) -> float:
        """For survival times, the C-index to report. With covariates, 0.5 means that the genes add nothing."""
        self.study.require_measure("C", "nested_auc")
        return self.nested

    @property
    def samples(self) -> pd.Index:
        """The ids of the training samples."""
        return self.study.samples

    @property
    def labels(self) -> pd.Series:
        """The class of each training sample."""
        study = self.study
        return pd.Series(np.where(study.is_case, study.positive, study.negative), study.samples, name="label")

    @property
    def cell(self) -> Cell | None:
        """The cell of the grid that gave the signature."""
        return None if self.signature is None else self.grid.best

    @property
    def nested_scores(self) -> pd.Series:
        """Each training sample's mean score from the outer folds that held it out, in SDs of the training scores.

        Each score depends on the other samples' outcomes, so the scores describe the cohort and no test of them is
        valid.
        """
        tested, scores = zip(*((fold.test, fold.scores) for fold in self.outer_folds), strict=True)
        totals = np.bincount(np.concatenate(tested), np.concatenate(scores))
        return mark_out_of_fold(pd.Series(totals / self.settings.repeats, self.samples, name="score"))

    @property
    def frequency(self) -> pd.Series:
        """The share of the outer folds that chose each gene, highest first, for the genes that any chose."""
        shares = self.grid.statistics()["frequency"]
        return shares[shares > 0].sort_values(ascending=False, kind="stable")

    def signature_at(self, cell: Cell | None) -> Signature:
        """The tuned signature, or another cell's marked as selected by the analyst."""
        if self.signature is None:
            raise InputError("The discovery found no signal, so there is no signature.")
        return self.signature if cell is None or tuple(cell) == self.cell else self.grid.signature(cell)

    def scores_at(self, cell: Cell | None) -> pd.Series:
        """Out-of-fold scores: of the nested loop for the tuned cell, and of the cell's own folds for any other."""
        return self.nested_scores if cell is None or tuple(cell) == self.grid.best else self.grid.scores(cell)

    def roc(self) -> pd.DataFrame:
        """The mean of the outer folds' ROC curves. The area under it is the nested AUC."""
        self.study.require_measure("AUC", "nested_scores")
        return mean_roc([(fold.scores, self.study.is_case[fold.test]) for fold in self.outer_folds])

    def with_symbols(self, symbols: pd.Series | Mapping[object, object] | None) -> Self:
        """The same discovery, showing each probe's gene symbol. No number changes."""
        study = replace(self.study, symbols=None if symbols is None else symbols_of(self.study.features, symbols))
        grid = replace(self.grid, study=study)
        return replace(self, grid=grid, signature=self.cell and fit_signature(study, grid.positions(self.cell)))

    def within(self, members: pd.Series, name: str = "a subgroup", *, progress: Progress = True) -> Self:
        """Discover again, with the same settings, in the samples for which `members` is True."""
        if not isinstance(members, pd.Series) or not pd.api.types.is_bool_dtype(members.dtype):
            raise InputError("Give the subgroup as True and False by sample id, such as table['er'] == 1.")
        kept = self.study.look_up(members.to_frame(), "subgroup").iloc[:, 0].isin([True]).to_numpy()
        with reporting(progress, "Discovering") as report:
            return self.rerun_in(kept, name, report)

    def important_genes(self, max_rounds: int = 20, *, progress: Progress = True) -> GeneList:
        """Remove the signature's genes and search again, until there is no signal or `max_rounds` is reached."""
        with reporting(progress, "Rounds") as report, one_blas_thread():
            return find_gene_list(self.grid, self.p, self.settings, max_rounds, report)

    @property
    def verdict(self) -> str:
        """Whether there is a signature, with the permutation P, in words."""
        permutations = self.settings.permutations
        test = f"{permutation_p_text(self.p, permutations)} from {permutations:,} permutations"
        if self.signature is not None:
            return f"The signature has {count_of(len(self.signature.genes), 'gene')} ({test})."
        if self.grid.best is None:
            limits = Message(Option("max_genes"), " and ", Option("min_difference"))
            return Message("No cell of the grid has genes within ", limits, ", so there is no signature.")
        return f"No signal was found ({test}), so there is no signature."

    def sentences(self) -> list[str]:
        accuracy = f"Nested cross-validated {self.measure} {self.nested:.2f} (SE {self.nested_se:.2f})."
        headline = joined([accuracy, self.verdict] if self.signature else [self.verdict, accuracy])
        return [headline, *describe_samples(self.study, self.settings, self.subgroup), *self.notes]

    def methods(self) -> list[str]:
        return search_methods(self.study, self.settings, self.subgroup)

    def to_frame(self) -> pd.DataFrame:
        """The signature's genes, with how often the outer folds chose each. Empty if there is no signal."""
        genes = self.grid.genes(self.cell or (0, 0))
        return genes if self.cell else genes.iloc[:0]

    def readable_frame(self) -> pd.DataFrame | None:
        return self.to_frame().head(30) if self.cell else None

    def rerun_in(self, kept: np.ndarray, name: str, report: OnProgress) -> Self:
        found = run_discovery(self.study.with_samples(kept), self.settings, report)
        subgroup = name if self.subgroup is None else f"{self.subgroup}, {name}"
        return replace(self, **vars(replace(found, subgroup=subgroup)))


def run_discovery(study: TrainingData, settings: SearchOptions, report: OnProgress) -> Findings:
    study.check_outcomes(settings.folds, nested=True)
    notes = (*study.notes, *check_values(study))
    task = TuningTask(study.target, study.patients, settings)
    outer_fits = settings.folds * settings.repeats
    nested_share = outer_fits / (outer_fits + settings.permutations)
    with one_blas_thread():
        genes = run_step(sort_genes, study.values, report=part(report, 0, 0))
        tuning = run_step(tune_all_rows, genes, task, report=part(report, 0, 0))
        outer = nested_folds(genes, task, part(report, 0, nested_share))
        p = permutation_p(genes, task, tuning, part(report, nested_share, 1))
    report(1.0)
    selections = np.bincount(np.concatenate([fold.genes for fold in outer]), minlength=len(study.features))
    grid = Grid(study, tuning, choose_cell(tuning, settings), selections / len(outer))
    signature = fit_signature(study, grid.positions(grid.best)) if grid.best and p <= settings.alpha else None
    accuracies = np.array([fold.accuracy for fold in outer])
    nested, error = float(accuracies.mean()), corrected_se(accuracies, settings.folds)
    return Findings(nested, error, p, signature, grid, tuple(outer), settings, notes)
