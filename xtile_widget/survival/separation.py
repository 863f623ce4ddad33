"""Monotone likelihood: the limit of a Cox model whose partial likelihood has no finite maximum.

The likelihood increases without end along a direction in which each patient with an event has the highest linear
predictor of their risk set. In the limit, the risk set keeps only the patients with the same value in that direction.
That is again a Cox model, with finer strata.
"""

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.survival.likelihood import CoxSample

_ROUNDING = 1e-9
_CONSTRAINTS_PER_ROUND = 200


def preceding_events(sample: CoxSample) -> Ints:
    """For each patient, return the nearest earlier row of the stratum that has an event, or -1 if there is none."""
    latest = np.maximum.accumulate(np.where(sample.event, np.arange(sample.event.size), -1))
    preceding = np.append(-1, latest[:-1])
    return np.where(sample.stratum[preceding] == sample.stratum, preceding, -1)


def contrasts(sample: CoxSample) -> Floats:
    """Return the covariates of the preceding event minus each patient's own, shape (n_patients, n_terms).

    Every comparison between two patients in the partial likelihood is a sum of these differences.
    """
    preceding = preceding_events(sample)
    return sample.terms[np.where(preceding < 0, np.arange(preceding.size), preceding)] - sample.terms


def identifiable_terms(sample: CoxSample) -> tuple[list[int], Flags]:
    """Return a maximal set of linearly independent terms, and a mask of the terms that are identifiable.

    A term is identifiable if, within the risk sets, it is not a linear combination of the others.
    """
    r_factor = np.linalg.qr(contrasts(sample), mode="r")
    norms = np.linalg.norm(r_factor, axis=0)
    r_factor = r_factor / np.where(norms > 0, norms, 1)

    def rank(terms: list[int]) -> int:
        return int(np.linalg.matrix_rank(r_factor[:, terms], tol=_ROUNDING)) if terms else 0

    all_terms = list(range(norms.size))
    independent: list[int] = []
    for term in all_terms:
        if rank([*independent, term]) > len(independent):
            independent.append(term)
    return independent, np.array(
        [rank(all_terms[:term] + all_terms[term + 1 :]) < len(independent) for term in all_terms], bool
    )


def split_strata(sample: CoxSample) -> tuple[Ints, Flags] | None:
    """Return the strata of the limiting model, and a mask of the patients who remain in some risk set.

    The strata are numbered in decreasing order of risk. The result is None if the likelihood is not monotone.
    """
    preceding, differences = preceding_events(sample), contrasts(sample)
    is_tied = sample.event & (preceding >= 0) & (sample.time[preceding] == sample.time)
    # Patients with tied events are each in the other's risk set, so their constraint holds in both directions.
    is_below = _strictly_positive_rows(np.vstack([differences, -differences[is_tied]]))[: preceding.size]
    if not is_below.any():
        return None
    is_separated = is_below | (preceding < 0)
    return np.cumsum(sample.event & is_separated), sample.event | ~is_separated


def _strictly_positive_rows(differences: Floats) -> Flags:
    """Find a direction d with `differences @ d >= 0` by linear programming, and mark the rows where it is positive.

    Few constraints are active, so each is added to the programme only once a solution has violated it.
    """
    from scipy.optimize import linprog

    sizes = np.abs(differences).max(axis=1, keepdims=True)
    differences = differences / np.where(sizes > 0, sizes, 1)
    is_included = np.zeros(len(differences), bool)
    while True:
        rows = differences[is_included]
        options = {"primal_feasibility_tolerance": _ROUNDING / 10}
        solved = linprog(-differences.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1), options=options)
        if not solved.success:
            break
        direction = np.where(np.abs(solved.x) > _ROUNDING / 1000, solved.x, 0)
        margin = differences @ direction
        rounding = _ROUNDING * (np.abs(differences) @ np.abs(direction))
        is_violated = margin < -rounding
        if not is_violated.any():
            return margin > rounding
        added = np.flatnonzero(is_violated & ~is_included)
        if not added.size:
            break
        is_included[added[np.argsort(margin[added])[:_CONSTRAINTS_PER_ROUND]]] = True
    return np.zeros(len(differences), bool)
