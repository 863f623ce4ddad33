"""Which way the groups differ, in words. A U-shape is named only on evidence."""

import math
from collections.abc import Sequence
from functools import cache

from xtile_widget.cutpoints.outcomes.base import Words

FIXED_CUT_THRESHOLD = 3.841458820694124  # The chi-square that has P = 0.05.


def miller_siegmund(chi_square: float, lowest: float, highest: float) -> float:
    """P for the best single cut between the quantiles `lowest` and `highest`."""
    z = math.sqrt(chi_square)
    if z < 1:
        return 1.0
    density = math.exp(-chi_square / 2) / math.sqrt(2 * math.pi)
    width = math.log(highest * (1 - lowest) / (lowest * (1 - highest)))
    return min(density * (z - 1 / z) * width + 4 * density / z, 1.0)


@cache
def searched_cut_threshold(least_share: float) -> float:
    """The chi-square at which the best single cut has a corrected P of 0.05, by Miller and Siegmund's formula."""
    from scipy.optimize import brentq

    edge = min(least_share, 0.45)
    return float(brentq(lambda chi_square: miller_siegmund(chi_square, edge, 1 - edge) - 0.05, 1.0, 100.0))


def direction(words: Words, prognoses: Sequence[float], has_two_steps: bool) -> str:
    """`has_two_steps` says that each step between neighbouring groups is significant by itself."""
    better, worse = words.better, words.worse
    if has_two_steps and (prognoses[1] > prognoses[0]) != (prognoses[2] > prognoses[1]):
        return f"U-shape, middle {better if prognoses[1] > prognoses[0] else worse}"
    return f"high {better if prognoses[-1] > prognoses[0] else worse}"
