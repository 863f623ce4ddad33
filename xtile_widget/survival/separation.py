"""Where Cox's likelihood has no finite maximum, the model that it tends to.

The likelihood rises for ever along a direction that puts nobody above a patient whose event they are at risk for.
In the limit an event's risk set keeps only the patients level with it, which is a model with finer strata.
"""

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.survival.likelihood import Sample

_ROUNDING = 1e-9
_CONSTRAINTS_PER_ROUND = 200


def leaders(sample: Sample) -> Ints:
    """For each patient, the nearest earlier row of the stratum that is an event; -1 if there is none."""
    latest = np.maximum.accumulate(np.where(sample.event, np.arange(sample.event.size), -1))
    leader = np.append(-1, latest[:-1])
    return np.where(sample.stratum[leader] == sample.stratum, leader, -1)


def contrasts(sample: Sample) -> Floats:
    """Each leader's terms less the follower's. Every comparison that the likelihood makes is a sum of these."""
    leader = leaders(sample)
    return sample.terms[np.where(leader < 0, np.arange(leader.size), leader)] - sample.terms


def identify(sample: Sample) -> tuple[list[int], Flags]:
    """Terms that are enough to fit the model, and which of all terms the others cannot stand in for."""
    triangle = np.linalg.qr(contrasts(sample), mode="r")
    norms = np.linalg.norm(triangle, axis=0)
    triangle = triangle / np.where(norms > 0, norms, 1)

    def rank(terms: list[int]) -> int:
        return int(np.linalg.matrix_rank(triangle[:, terms], tol=_ROUNDING)) if terms else 0

    every = list(range(norms.size))
    enough: list[int] = []
    for term in every:
        if rank([*enough, term]) > len(enough):
            enough.append(term)
    return enough, np.array([rank(every[:term] + every[term + 1 :]) < len(enough) for term in every], bool)


def split_strata(sample: Sample) -> tuple[Ints, Flags] | None:
    """The limit's strata, in falling order of risk, and who is still in a risk set. None if nothing separates."""
    leader, gaps = leaders(sample), contrasts(sample)
    is_tied = sample.event & (leader >= 0) & (sample.time[leader] == sample.time)
    # Tied events are each at risk for the other.
    is_below = _strict_rows(np.vstack([gaps, -gaps[is_tied]]))[: leader.size]
    if not is_below.any():
        return None
    is_apart = is_below | (leader < 0)
    return np.cumsum(sample.event & is_apart), sample.event | ~is_apart


def _strict_rows(gaps: Floats) -> Flags:
    """Find a direction d with gaps d >= 0 by linear programming, and return the rows where it is above 0.

    Few rows bind, so they join the programme only once they are broken.
    """
    from scipy.optimize import linprog

    sizes = np.abs(gaps).max(axis=1, keepdims=True)
    gaps = gaps / np.where(sizes > 0, sizes, 1)
    is_included = np.zeros(len(gaps), bool)
    while True:
        rows = gaps[is_included]
        options = {"primal_feasibility_tolerance": _ROUNDING / 10}
        solved = linprog(-gaps.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1), options=options)
        if not solved.success:
            break
        direction = np.where(np.abs(solved.x) > _ROUNDING / 1000, solved.x, 0)
        margin, rounding = gaps @ direction, _ROUNDING * (np.abs(gaps) @ np.abs(direction))
        is_broken = margin < -rounding
        if not is_broken.any():
            return margin > rounding
        added = np.flatnonzero(is_broken & ~is_included)
        if not added.size:
            break
        is_included[added[np.argsort(margin[added])[:_CONSTRAINTS_PER_ROUND]]] = True
    return np.zeros(len(gaps), bool)
