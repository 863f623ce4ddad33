"""Nested cross-validation and the permutation test, each of which repeats the whole tuning."""

from typing import Any, NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.parallel import OnProgress, run_chunks, spans
from xtile_widget.signatures.fitting.dlda import Model
from xtile_widget.signatures.fitting.filters import SortedGenes
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.splits import stratified_folds
from xtile_widget.signatures.fitting.tuning import (
    FITS_PER_BATCH,
    Tuning,
    assign_folds,
    best_accuracy,
    choose_cell,
    tune,
)
from xtile_widget.signatures.targets.base import Target

# Each use of random numbers has its own stream, so none depends on how the work is shared out.
_TUNING, _OUTER, _INNER, _PERMUTATION = range(4)


class TuningTask(NamedTuple):
    """The outcomes and the options of a search. `patients` numbers the patient of each sample."""

    target: Target[Any]
    patients: Ints
    settings: SearchOptions

    def rng(self, stream: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, stream, number])


class OuterFold(NamedTuple):
    """The model of one outer training set, and its scores for the `test` rows in SDs of its training scores."""

    test: Ints
    inner_accuracy: Floats
    genes: Ints
    model: Model
    scores: Floats
    accuracy: float


def tune_all_rows(genes: SortedGenes, task: TuningTask) -> Tuning:
    """Cross-validate every cell of the grid in the whole cohort."""
    target, patients, settings = task
    design = assign_folds(target, patients, np.ones(patients.size, bool), settings, task.rng(_TUNING))
    return tune(genes, [design], settings, keep_scores=True)[0]


def nested_folds(genes: SortedGenes, task: TuningTask, report: OnProgress) -> list[OuterFold]:
    """Run the outer cross-validation, with the whole tuning repeated in each training set."""
    target, patients, settings = task
    folds = stratified_folds(target.is_case, patients, settings.folds, settings.repeats, task.rng(_OUTER))
    tests = np.array([assigned == fold for assigned in folds for fold in range(settings.folds)])
    batches = _batches(len(tests), settings)
    chunks = ((genes, task, tests[start:stop], start) for start, stop in batches)
    return [fold for batch in run_chunks(run_outer_folds, chunks, len(batches), report) for fold in batch]


def run_outer_folds(genes: SortedGenes, task: TuningTask, tests: Flags, first: int) -> list[OuterFold]:
    """For each row of `tests`, shape (folds, samples), tune and fit without those samples and then score them."""
    target, patients, settings = task
    designs = [
        assign_folds(target, patients, ~test, settings, task.rng(_INNER, number))
        for number, test in enumerate(tests, first)
    ]
    folds = []
    for test, tuning in zip(tests, tune(genes, designs, settings), strict=True):
        cell = choose_cell(tuning, settings)
        chosen = np.empty(0, np.intp) if cell is None else tuning.filters.passing(cell)
        training, rows = target.training_set(~test), np.flatnonzero(test)
        model = Model(*target.fit(genes.values, chosen, training))
        scores = model.score(genes.values[chosen].T)
        # Signatures of 3 and of 300 genes score on different scales, and a sample's scores get averaged.
        scores = np.round(scores[test] / (scores[~test].std() or 1.0), 9)
        accuracy = float(target.accuracy(scores[:, None], training, rows)[0])
        folds.append(OuterFold(rows, tuning.accuracy, chosen, model, scores, accuracy))
    return folds


def corrected_se(accuracies: Floats, folds: int) -> float:
    """The standard error of the mean accuracy over J overlapping folds, sqrt((1 / J + n_test / n_train) s^2).

    References
    ----------
    Nadeau C, Bengio Y. Mach Learn 2003;52:239-281.
    """
    return float(np.sqrt((1 / accuracies.size + 1 / (folds - 1)) * accuracies.var(ddof=1)))


def permutation_p(genes: SortedGenes, task: TuningTask, tuning: Tuning, report: OnProgress) -> float:
    """The permutation P value of the best cell's cross-validated accuracy, with each permutation tuned again."""
    batches = _batches(task.settings.permutations, task.settings)
    chunks = ((genes, task, start, stop) for start, stop in batches)
    null = np.concatenate(run_chunks(_permuted_best_accuracies, chunks, len(batches), report))
    return float((1 + np.sum(null >= best_accuracy(tuning, task.settings) - 1e-11)) / (1 + null.size))


def _permuted_best_accuracies(genes: SortedGenes, task: TuningTask, start: int, stop: int) -> list[float]:
    target, patients, settings = task
    designs = []
    for number in range(start, stop):
        rng = task.rng(_PERMUTATION, number)
        permuted = target.permuted(patients, rng)
        designs.append(assign_folds(permuted, patients, np.ones(patients.size, bool), settings, rng))
    return [best_accuracy(tuning, settings) for tuning in tune(genes, designs, settings)]


def _batches(tunings: int, settings: SearchOptions) -> list[tuple[int, int]]:
    return spans(tunings, max(1, FITS_PER_BATCH // (settings.folds * settings.repeats + 1)))
