"""Cross-validating every cell of the grid, and choosing one."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.signatures.fitting.dlda import first_cells, sum_cells
from xtile_widget.signatures.fitting.filters import GRID_SHAPE, Filters, SortedGenes, with_thresholds
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.splits import stratified_folds
from xtile_widget.signatures.targets.base import Target

Cell = tuple[int, int]

FITS_PER_BATCH = 160

# The best of many cells with one to three genes owes more of its accuracy to chance than a larger cell does.
FEW_GENES, PENALTY = 3, 0.02


class FoldDesign(NamedTuple):
    """Outcomes with their cross-validation folds, shape (repeats, samples). A held-out sample's fold is -1."""

    target: Target[Any]
    folds: Ints


class Tuning(NamedTuple):
    """Each cell's cross-validated accuracy and number of genes.

    `filters` and `sizes` come from all the training rows. `scores` has shape (repeats, samples, *grid).
    """

    design: FoldDesign
    accuracy: Floats
    sizes: Ints
    filters: Filters
    scores: Floats | None


def assign_folds(
    target: Target[Any], patients: Ints, training: Flags, settings: SearchOptions, rng: np.random.Generator
) -> FoldDesign:
    folds, is_case = np.full((settings.repeats, training.size), -1), target.is_case[training]
    folds[:, training] = stratified_folds(is_case, patients[training], settings.folds, settings.repeats, rng)
    return FoldDesign(target, folds)


def tune(
    genes: SortedGenes, designs: Sequence[FoldDesign], settings: SearchOptions, keep_scores: bool = False
) -> list[Tuning]:
    """Each cell's mean accuracy over the folds of each design. The fits of all the designs are run together."""
    totals = np.zeros((len(designs), *GRID_SHAPE))
    kept = [np.zeros((*design.folds.shape, *GRID_SHAPE)) if keep_scores else None for design in designs]
    tunings = []
    for fit, filters in _filtered_fits(genes, designs, settings):
        design, out_of_fold = designs[fit.design], kept[fit.design]
        passing, rows, columns = first_cells(filters)
        fitted = design.target.fit(genes.values, passing, fit.training)
        scores, sizes = sum_cells(genes.values, passing, (rows, columns), fitted, fit.test, filters)
        if fit.test.size:
            accuracy = design.target.accuracy(scores.reshape(len(scores), -1), fit.training, fit.test)
            totals[fit.design] += accuracy.reshape(GRID_SHAPE)
            if out_of_fold is not None:
                out_of_fold[fit.repeat, fit.test] = scores
        else:
            accuracy = np.round(totals[fit.design] / (settings.folds * settings.repeats), 12)
            tunings.append(Tuning(design, accuracy, sizes, filters, out_of_fold))
    return tunings


def allowed_cells(sizes: Ints, settings: SearchOptions) -> Flags:
    return (sizes > 0) & (sizes <= (settings.max_genes or np.inf))


def best_accuracy(tuning: Tuning, settings: SearchOptions) -> float:
    """The statistic of the permutation test: the highest accuracy of an allowed cell, or 0 if there is none."""
    return float(tuning.accuracy.max(where=allowed_cells(tuning.sizes, settings), initial=0.0))


def choose_cell(tuning: Tuning, settings: SearchOptions) -> Cell | None:
    """The allowed cell with the fewest genes among those within `tolerance` of the best. Accuracy breaks ties."""
    allowed = allowed_cells(tuning.sizes, settings)
    if not allowed.any():
        return None
    penalised = tuning.accuracy - PENALTY * (tuning.sizes <= FEW_GENES)
    rows, columns = np.nonzero(allowed & (penalised >= penalised[allowed].max() - settings.tolerance - 1e-11))
    first = np.lexsort((-tuning.accuracy[rows, columns], tuning.sizes[rows, columns]))[0]
    return int(rows[first]), int(columns[first])


def one_blas_thread() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread, because the threads that run the fits already occupy every core."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _Fit(NamedTuple):
    design: int
    repeat: int
    training: Any
    test: Ints


def _filtered_fits(
    genes: SortedGenes, designs: Sequence[FoldDesign], settings: SearchOptions
) -> Iterator[tuple[_Fit, Filters]]:
    """Each design's folds, followed by its fit to all of its training rows, which has no test rows."""
    fits = []
    for number, (target, folds) in enumerate(designs):
        rows = folds[0] >= 0
        for repeat, assigned in enumerate(folds):
            for test in assigned == np.arange(settings.folds)[:, None]:
                fits.append(_Fit(number, repeat, target.training_set(rows & ~test), test.nonzero()[0]))
        fits.append(_Fit(number, 0, target.training_set(rows), np.empty(0, np.intp)))
    target, kind = designs[0].target, settings.separation
    for first in range(0, len(fits), FITS_PER_BATCH):
        batch = fits[first : first + FITS_PER_BATCH]
        size, separation = target.statistics(genes, [fit.training for fit in batch], kind)
        filters = with_thresholds(size, separation, settings.min_difference, target.least_separation(kind))
        for place, fit in enumerate(batch):
            yield fit, filters.of_fit(place)
