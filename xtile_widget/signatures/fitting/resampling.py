"""Nested cross-validation and the permutation test, each of which repeats the whole tuning."""

from typing import Any, NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.parallel import OnProgress, run_chunks, spans
from xtile_widget.signatures.fitting.dlda import Model
from xtile_widget.signatures.fitting.filters import SortedGenes
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.splits import draw_folds
from xtile_widget.signatures.fitting.tuning import (
    FITS_PER_BATCH,
    Tuning,
    best_accuracy,
    choose_cell,
    plan_labelling,
    tune,
)
from xtile_widget.signatures.targets.base import Target

# Each use of random numbers has its own stream, so none depends on how the work is shared out.
_TUNING, _OUTER, _INNER, _PERMUTATION = range(4)


class Problem(NamedTuple):
    """The outcomes and options that go with a matrix. `patients` numbers the patient of each sample."""

    target: Target[Any]
    patients: Ints
    settings: SearchOptions

    def rng(self, stream: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, stream, number])


class OuterFold(NamedTuple):
    """What one outer training set learnt, and its scores for the `test` rows in SDs of its training scores."""

    test: Ints
    inner_accuracy: Floats
    genes: Ints
    model: Model
    scores: Floats
    accuracy: float


def tune_all_rows(genes: SortedGenes, problem: Problem) -> Tuning:
    target, patients, settings = problem
    labelling = plan_labelling(target, patients, np.ones(patients.size, bool), settings, problem.rng(_TUNING))
    return tune(genes, [labelling], settings, keep_scores=True)[0]


def nested_folds(genes: SortedGenes, problem: Problem, report: OnProgress) -> list[OuterFold]:
    target, patients, settings = problem
    folds = draw_folds(target.is_case, patients, settings.folds, settings.repeats, problem.rng(_OUTER))
    tests = np.array([assigned == fold for assigned in folds for fold in range(settings.folds)])
    batches = _batches(len(tests), settings)
    chunks = ((genes, problem, tests[start:stop], start) for start, stop in batches)
    return [fold for batch in run_chunks(run_outer_folds, chunks, len(batches), report) for fold in batch]


def run_outer_folds(genes: SortedGenes, problem: Problem, tests: Flags, first: int) -> list[OuterFold]:
    """Tune and fit without each row of `tests`, then score it."""
    target, patients, settings = problem
    labellings = [
        plan_labelling(target, patients, ~test, settings, problem.rng(_INNER, number))
        for number, test in enumerate(tests, first)
    ]
    folds = []
    for test, tuning in zip(tests, tune(genes, labellings, settings), strict=True):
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
    """Nadeau and Bengio (2003): the variance of the mean is (1 / J + n_test / n_train) s^2 over J folds."""
    return float(np.sqrt((1 / accuracies.size + 1 / (folds - 1)) * accuracies.var(ddof=1)))


def permutation_p(genes: SortedGenes, problem: Problem, tuning: Tuning, report: OnProgress) -> float:
    """The share of labellings, the true one included, whose best cell is at least as good as the true one's."""
    batches = _batches(problem.settings.permutations, problem.settings)
    chunks = ((genes, problem, start, stop) for start, stop in batches)
    null = np.concatenate(run_chunks(_permuted_best_accuracies, chunks, len(batches), report))
    return float((1 + np.sum(null >= best_accuracy(tuning, problem.settings) - 1e-11)) / (1 + null.size))


def _permuted_best_accuracies(genes: SortedGenes, problem: Problem, start: int, stop: int) -> list[float]:
    target, patients, settings = problem
    labellings = []
    for number in range(start, stop):
        rng = problem.rng(_PERMUTATION, number)
        shuffled = target.permuted(patients, rng)
        labellings.append(plan_labelling(shuffled, patients, np.ones(patients.size, bool), settings, rng))
    return [best_accuracy(tuning, settings) for tuning in tune(genes, labellings, settings)]


def _batches(tunings: int, settings: SearchOptions) -> list[tuple[int, int]]:
    return spans(tunings, max(1, FITS_PER_BATCH // (settings.folds * settings.repeats + 1)))
