"""Cross-validating every cell of the grid, and choosing one."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.signatures.fitting.dlda import auc_of_cells, score_cells
from xtile_widget.signatures.fitting.filters import GRID_SHAPE, Filters, SortedGenes, compute_filters
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.splits import draw_folds

Cell = tuple[int, int]

FITS_PER_BATCH = 160

# The best of many cells with one to three genes owes more of its CV AUC to luck than a larger cell does.
FEW_GENES, HANDICAP = 3, 0.02


class Labelling(NamedTuple):
    """Labels to tune on. `folds` has shape (repeats, samples), and is -1 for samples that are held out."""

    is_case: Flags
    folds: Ints


class Tuning(NamedTuple):
    """`filters` and `sizes` come from all the training rows. `scores` has shape (repeats, samples, *grid)."""

    labelling: Labelling
    auc: Floats
    sizes: Ints
    filters: Filters
    scores: Floats | None


def plan_labelling(
    is_case: Flags, patients: Ints, training: Flags, settings: SearchOptions, rng: np.random.Generator
) -> Labelling:
    folds = np.full((settings.repeats, is_case.size), -1)
    folds[:, training] = draw_folds(is_case[training], patients[training], settings.folds, settings.repeats, rng)
    return Labelling(is_case, folds)


def tune(
    genes: SortedGenes, labellings: Sequence[Labelling], settings: SearchOptions, keep_scores: bool = False
) -> list[Tuning]:
    """Each cell's mean AUC over the folds of each labelling. The fits of all the labellings are run together."""
    totals = np.zeros((len(labellings), *GRID_SHAPE))
    kept = [np.zeros((*labelling.folds.shape, *GRID_SHAPE)) if keep_scores else None for labelling in labellings]
    tunings = []
    for fit, filters in _filtered_fits(genes, labellings, settings):
        labelling, out_of_fold = labellings[fit.labelling], kept[fit.labelling]
        scores, sizes = score_cells(genes.values, filters, fit.cases, fit.controls, fit.test)
        if fit.test.size:
            totals[fit.labelling] += auc_of_cells(scores, labelling.is_case[fit.test])
            if out_of_fold is not None:
                out_of_fold[fit.repeat, fit.test] = scores
        else:
            auc = np.round(totals[fit.labelling] / (settings.folds * settings.repeats), 12)
            tunings.append(Tuning(labelling, auc, sizes, filters, out_of_fold))
    return tunings


def allowed_cells(sizes: Ints, settings: SearchOptions) -> Flags:
    return (sizes > 0) & (sizes <= (settings.max_genes or np.inf))


def best_auc(tuning: Tuning, settings: SearchOptions) -> float:
    """The statistic of the permutation test: the highest CV AUC of an allowed cell, or 0 if there is none."""
    return float(tuning.auc.max(where=allowed_cells(tuning.sizes, settings), initial=0.0))


def choose_cell(tuning: Tuning, settings: SearchOptions) -> Cell | None:
    """The allowed cell with the fewest genes among those within `tolerance` of the best; then the higher AUC."""
    allowed = allowed_cells(tuning.sizes, settings)
    if not allowed.any():
        return None
    merit = tuning.auc - HANDICAP * (tuning.sizes <= FEW_GENES)
    rows, columns = np.nonzero(allowed & (merit >= merit[allowed].max() - settings.tolerance - 1e-11))
    first = np.lexsort((-tuning.auc[rows, columns], tuning.sizes[rows, columns]))[0]
    return int(rows[first]), int(columns[first])


def one_blas_thread() -> AbstractContextManager[Any]:
    """Our own threads fill the cores, and BLAS threads on top of them would only spin."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _Fit(NamedTuple):
    labelling: int
    repeat: int
    cases: Flags
    controls: Flags
    test: Ints


def _filtered_fits(
    genes: SortedGenes, labellings: Sequence[Labelling], settings: SearchOptions
) -> Iterator[tuple[_Fit, Filters]]:
    """Each labelling's folds, followed by its fit to all of its training rows, which has no test rows."""
    fits = []
    for number, (is_case, folds) in enumerate(labellings):
        cases, controls = is_case & (folds[0] >= 0), ~is_case & (folds[0] >= 0)
        for repeat, assigned in enumerate(folds):
            for test in assigned == np.arange(settings.folds)[:, None]:
                fits.append(_Fit(number, repeat, cases & ~test, controls & ~test, test.nonzero()[0]))
        fits.append(_Fit(number, 0, cases, controls, np.empty(0, np.intp)))
    for first in range(0, len(fits), FITS_PER_BATCH):
        batch = fits[first : first + FITS_PER_BATCH]
        filters = compute_filters(
            genes, np.array([fit.cases for fit in batch]), np.array([fit.controls for fit in batch]), settings
        )
        for place, fit in enumerate(batch):
            yield fit, filters.of_fit(place)
