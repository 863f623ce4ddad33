"""The restricted mean survival time (RMST)."""

import math

import numpy as np

from xtile_widget.survival.curves import Curve


def restricted_mean(curve: Curve, time: float) -> tuple[float, float]:
    """Return the area under a Kaplan-Meier curve up to `time`, and its standard error, as R's `survival` does.

    The variance is the sum over event times t_j of A_j^2 d_j / (n_j (n_j - d_j)). Here d_j is the number of events, n_j
    the number at risk, and A_j the area from t_j to `time`.
    """
    count = int(np.searchsorted(curve.time, time, side="right"))
    survival, at_risk = curve.estimate[:count], curve.at_risk[1:count]
    areas = np.cumsum((survival * np.diff(curve.time[:count], append=time))[::-1])[::-1]
    # d / (n - d) is the drop of the curve divided by its new height. Where that height is 0, so is the remaining area.
    conditional_odds = np.divide(-np.diff(survival), survival[1:], out=np.zeros(count - 1), where=survival[1:] > 0)
    return float(areas[0]), math.sqrt(np.sum(areas[1:] ** 2 * conditional_odds / at_risk))
