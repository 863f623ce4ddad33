"""Smooth curves of a marker, as terms of a regression."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats

_FEWEST_BEYOND_A_KNOT = 2


def spline_terms(x: Floats, knots: Floats) -> Floats:
    """A basis of the restricted cubic splines, without the constant: cubic between the knots, straight beyond.

    It is made of B-splines, because truncated cubes of a very skewed marker are collinear to rounding error.
    """
    from scipy.interpolate import BSpline

    padded, mix = np.pad(knots, 3, "edge"), np.eye(knots.size + 2)
    left, right = BSpline(padded, mix, 3)(knots[[0, -1]], 2)
    # The second B-spline from each end is shared among its neighbours so as to cancel their curvature there.
    mix[1], mix[-2] = -left / left[1], -right / right[-2]
    # The rest sum to 1, so one goes: without the last but one, a single term grows in the long right tail.
    spline = BSpline(padded, np.delete(mix, [1, -2], axis=1)[:, np.arange(knots.size) != knots.size - 2], 3)
    inside = np.clip(x, knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (x - inside)[:, None]


def rank_spline(marker: Floats, quantiles: Sequence[float]) -> pd.DataFrame:
    """A spline of the marker's normal scores, so that its scale does not matter. Few values get a term each."""
    from scipy.special import ndtri

    _, ranks, counts = np.unique(marker, return_inverse=True, return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / marker.size)[ranks]
    edge = _FEWEST_BEYOND_A_KNOT / marker.size
    knots = np.unique(np.quantile(scores, np.clip(quantiles, edge, 1 - edge), method="nearest"))
    if counts.size <= 3:
        terms = (ranks[:, None] == np.arange(1, counts.size)).astype(float)
    else:
        terms = spline_terms(scores, knots) if knots.size >= 3 else scores[:, None]
    return pd.DataFrame(terms, columns=[f"the marker's spline term {term}" for term in range(terms.shape[1])])
