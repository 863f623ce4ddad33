"""Restricted cubic splines of a marker or a covariate, as terms of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints

_FEWEST_BEYOND_A_KNOT = 2


def spline_terms(x: Floats, knots: Floats) -> Floats:
    """Evaluate a basis of the restricted cubic splines, without the constant, shape (n_values, n_knots - 1).

    The splines are cubic between the knots and linear beyond them. The basis is made of B-splines, because the
    truncated power basis of a very skewed marker is collinear to within rounding error.
    """
    from scipy.interpolate import BSpline

    padded, mix = np.pad(knots, 3, "edge"), np.eye(knots.size + 2)
    left, right = BSpline(padded, mix, 3)(knots[[0, -1]], 2)
    # The second B-spline from each end is shared among its neighbours so as to cancel their curvature there.
    mix[1], mix[-2] = -left / left[1], -right / right[-2]
    # The remaining functions sum to 1, so one is dropped. With the last but one dropped, only a single term grows in a
    # long right tail.
    spline = BSpline(padded, np.delete(mix, [1, -2], axis=1)[:, np.arange(knots.size) != knots.size - 2], 3)
    inside = np.clip(x, knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (x - inside)[:, None]


def normal_scores(x: Floats) -> Floats:
    """Return the rank-based inverse normal transformation: the normal quantile of (mid-rank - 1/2) / n."""
    _, ranks, counts = np.unique(x, return_inverse=True, return_counts=True)
    return _distinct_normal_scores(counts)[ranks]


def _distinct_normal_scores(counts: Ints) -> Floats:
    """Return the normal scores of the distinct values, in increasing order, from their frequencies."""
    from scipy.special import ndtri

    return ndtri((counts.cumsum() - counts / 2) / counts.sum())


@dataclass(frozen=True, eq=False)
class Spline:
    """A restricted cubic spline of a covariate's normal scores, whose fit does not depend on the skewness.

    Attributes
    ----------
    values : ndarray, shape (n_distinct,)
        The covariate's distinct values, in increasing order.
    basis : ndarray, shape (n_distinct, n_terms)
        The spline's terms at each of those values.
    compared : tuple of float
        The two values whose contrast a table reports: the quartiles or, where ties make those equal, the outer knots.
    """

    values: Floats
    basis: Floats
    compared: tuple[float, float]

    @classmethod
    def of(cls, x: Floats) -> Self:
        """Place the knots for a covariate `x` that has at least three distinct values.

        The outer knots are at the 5th and 95th percentiles. The inner two divide the patients between those into
        thirds, which without ties gives the usual 35th and 65th percentiles, and with ties keeps the knots apart.
        """
        values, counts = np.unique(x, return_counts=True)
        ranks = np.repeat(np.arange(values.size), counts)
        first, last = _exact_quantiles(ranks, (1, 19), 20)
        if last - first < 2:
            first, last = 0, values.size - 1
        inner = _exact_quantiles(ranks[(first < ranks) & (ranks < last)], (1, 2), 3)
        scores = _distinct_normal_scores(counts)
        lower, upper = np.quantile(x, [0.25, 0.75])
        compared = (lower, upper) if lower < upper else (values[first], values[last])
        basis = spline_terms(scores, scores[np.unique([first, *inner, last])])
        return cls(values, basis, (float(compared[0]), float(compared[1])))

    def terms(self, x: Floats) -> Floats:
        """Evaluate the terms at `x`, by linear interpolation. Beyond the range of `values` they are constant."""
        distinct, ranks = np.unique(x, return_inverse=True)
        positions = np.interp(distinct, self.values, np.arange(self.values.size))
        below = np.minimum(positions.astype(np.int64), self.values.size - 2)
        fraction = (positions - below)[:, None]
        return (self.basis[below] * (1 - fraction) + self.basis[below + 1] * fraction)[ranks]

    @cached_property
    def contrast(self) -> tuple[float, ...]:
        """The weights of the coefficients that compare the upper of the `compared` values with the lower."""
        lower, upper = self.terms(np.array(self.compared))
        return tuple((upper - lower).tolist())


def _exact_quantiles(sorted_values: Ints, numerators: tuple[int, int], denominator: int) -> list[int]:
    """Return quantiles by the inverse of the empirical distribution function, in integer arithmetic."""
    return [int(sorted_values[-(-sorted_values.size * each // denominator) - 1]) for each in numerators]


def rank_spline(marker: Floats, quantiles: Sequence[float]) -> pd.DataFrame:
    """Return the terms of a spline of the marker's normal scores, with knots at the given `quantiles`.

    The terms do not depend on the marker's scale. A marker with at most three distinct values gets indicator terms.
    """
    _, ranks, counts = np.unique(marker, return_inverse=True, return_counts=True)
    scores = _distinct_normal_scores(counts)[ranks]
    edge = _FEWEST_BEYOND_A_KNOT / marker.size
    knots = np.unique(np.quantile(scores, np.clip(quantiles, edge, 1 - edge), method="nearest"))
    if counts.size <= 3:
        terms = (ranks[:, None] == np.arange(1, counts.size)).astype(float)
    else:
        terms = spline_terms(scores, knots) if knots.size >= 3 else scores[:, None]
    return pd.DataFrame(terms, columns=[f"the marker's spline term {term}" for term in range(terms.shape[1])])
