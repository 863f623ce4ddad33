"""Restricted mean survival: the area under a Kaplan-Meier curve up to a time."""

import math

import numpy as np

from xtile_widget.survival.curves import Curve


def restricted_mean(curve: Curve, time: float) -> tuple[float, float]:
    """The mean and its standard error, as R's `survival` gives them.

    The variance is the sum over event times j of A_j^2 d_j / (n_j (n_j - d_j)), with A_j the area from j to `time`.
    """
    count = int(np.searchsorted(curve.time, time, side="right"))
    survival, at_risk = curve.estimate[:count], curve.at_risk[1:count]
    areas = np.cumsum((survival * np.diff(curve.time[:count], append=time))[::-1])[::-1]
    # d / (n - d) is the curve's fall over what is left of it. Where nothing is left, nor is any area.
    odds = np.divide(-np.diff(survival), survival[1:], out=np.zeros(count - 1), where=survival[1:] > 0)
    return float(areas[0]), math.sqrt(np.sum(areas[1:] ** 2 * odds / at_risk))
