"""Which way the groups differ, in words. A U-shape is named only on evidence."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.cutpoints.approximation import miller_siegmund

FIXED_CUT_THRESHOLD = 3.841458820694124  # The chi-square that has P = 0.05.


def fortune(is_survival: bool, residual: np.ndarray, patients: np.ndarray, events: np.ndarray) -> Floats:
    """A figure that is higher for the group that fares better: minus observed / expected, or the mean."""
    if not is_survival:
        return residual / np.maximum(patients, 1)
    expected = events - residual
    return -np.divide(events, expected, out=np.ones(np.shape(expected)), where=expected > 1e-9)


@cache
def searched_cut_threshold(least_share: float) -> float:
    """The chi-square at which the best single cut has a corrected P of 0.05, by Miller and Siegmund's formula."""
    from scipy.optimize import brentq

    edge = min(least_share, 0.45)
    return float(brentq(lambda chi_square: miller_siegmund(chi_square, edge, 1 - edge) - 0.05, 1.0, 100.0))


def direction(is_survival: bool, fortunes: Sequence[float], has_two_steps: bool) -> str:
    """`has_two_steps` says that each step between neighbouring groups is significant by itself."""
    better, worse = ("better", "worse") if is_survival else ("higher", "lower")
    if has_two_steps and (fortunes[1] > fortunes[0]) != (fortunes[2] > fortunes[1]):
        return f"U-shape, middle {better if fortunes[1] > fortunes[0] else worse}"
    return f"high {better if fortunes[-1] > fortunes[0] else worse}"
