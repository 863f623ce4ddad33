"""The direction in which groups differ, and the significance thresholds by which a U-shape is judged."""

import math
from collections.abc import Sequence
from functools import cache

from xtile_widget.cutpoints.outcomes.base import Words

FIXED_CUT_THRESHOLD = 3.841458820694124  # The chi-square that has P = 0.05.


def miller_siegmund(chi_square: float, lowest: float, highest: float) -> float:
    """Approximate P value of the maximally selected χ² between the quantiles `lowest` and `highest`.

    See Miller and Siegmund, Biometrics 1982;38:1011-1016.
    """
    z = math.sqrt(chi_square)
    if z < 1:
        return 1.0
    density = math.exp(-chi_square / 2) / math.sqrt(2 * math.pi)
    width = math.log(highest * (1 - lowest) / (lowest * (1 - highest)))
    return min(density * (z - 1 / z) * width + 4 * density / z, 1.0)


@cache
def searched_cut_threshold(least_share: float) -> float:
    """The χ² at which the best cut-point has a Miller-Siegmund P value of 0.05."""
    from scipy.optimize import brentq

    edge = min(least_share, 0.45)
    return float(brentq(lambda chi_square: miller_siegmund(chi_square, edge, 1 - edge) - 0.05, 1.0, 100.0))


def is_u_shaped(prognoses: Sequence[float]) -> bool:
    return (prognoses[1] > prognoses[0]) != (prognoses[2] > prognoses[1])


def direction(words: Words, prognoses: Sequence[float], has_two_steps: bool) -> str:
    """`has_two_steps` says that both differences between adjacent groups are significant, as a U-shape requires."""
    better, worse = words.better, words.worse
    if has_two_steps and is_u_shaped(prognoses):
        return f"U-shape, middle {better if prognoses[1] > prognoses[0] else worse}"
    return f"high {better if prognoses[-1] > prognoses[0] else worse}"
