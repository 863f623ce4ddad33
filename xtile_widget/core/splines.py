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


def normal_scores(x: Floats) -> Floats:
    """Each value's quantile of the standard normal distribution, by its mid-rank."""
    _, ranks, counts = np.unique(x, return_inverse=True, return_counts=True)
    return _distinct_scores(counts)[ranks]


def _distinct_scores(counts: Ints) -> Floats:
    """The normal scores of the distinct values in rising order, from the number of patients who have each."""
    from scipy.special import ndtri

    return ndtri((counts.cumsum() - counts / 2) / counts.sum())


@dataclass(frozen=True, eq=False)
class Spline:
    """A covariate's spline on its normal scores, which fits as well however skewed the covariate is.

    `basis` has the terms at each of the distinct `values`. `compared` are the two values that a table sets against
    each other: the quartiles or, where ties make those equal, the outer knots.
    """

    values: Floats
    basis: Floats
    compared: tuple[float, float]

    @classmethod
    def of(cls, x: Floats) -> Self:
        """`x` has three distinct values or more.

        The outer knots are at the 5th and 95th percentiles. The inner two divide the patients between those into
        thirds, which without ties gives the usual 35th and 65th percentiles, and with ties keeps the knots apart.
        """
        values, counts = np.unique(x, return_counts=True)
        ranks = np.repeat(np.arange(values.size), counts)
        first, last = _at_shares(ranks, (1, 19), 20)
        if last - first < 2:
            first, last = 0, values.size - 1
        inner = _at_shares(ranks[(first < ranks) & (ranks < last)], (1, 2), 3)
        scores = _distinct_scores(counts)
        lower, upper = np.quantile(x, [0.25, 0.75])
        compared = (lower, upper) if lower < upper else (values[first], values[last])
        basis = spline_terms(scores, scores[np.unique([first, *inner, last])])
        return cls(values, basis, (float(compared[0]), float(compared[1])))

    def terms(self, x: Floats) -> Floats:
        """Other patients' values are interpolated, and those beyond the range take the terms of its end."""
        distinct, ranks = np.unique(x, return_inverse=True)
        places = np.interp(distinct, self.values, np.arange(self.values.size))
        below = np.minimum(places.astype(np.int64), self.values.size - 2)
        share = (places - below)[:, None]
        return (self.basis[below] * (1 - share) + self.basis[below + 1] * share)[ranks]

    @cached_property
    def contrast(self) -> tuple[float, ...]:
        """The weights of the coefficients that give the upper of the `compared` values against the lower."""
        lower, upper = self.terms(np.array(self.compared))
        return tuple((upper - lower).tolist())


def _at_shares(rising: Ints, numerators: tuple[int, int], denominator: int) -> list[int]:
    """Quantiles by the inverse of the empirical distribution function, free of rounding error."""
    return [int(rising[-(-rising.size * each // denominator) - 1]) for each in numerators]


def rank_spline(marker: Floats, quantiles: Sequence[float]) -> pd.DataFrame:
    """A spline of the marker's normal scores, so that its scale does not matter. Few values get a term each."""
    _, ranks, counts = np.unique(marker, return_inverse=True, return_counts=True)
    scores = _distinct_scores(counts)[ranks]
    edge = _FEWEST_BEYOND_A_KNOT / marker.size
    knots = np.unique(np.quantile(scores, np.clip(quantiles, edge, 1 - edge), method="nearest"))
    if counts.size <= 3:
        terms = (ranks[:, None] == np.arange(1, counts.size)).astype(float)
    else:
        terms = spline_terms(scores, knots) if knots.size >= 3 else scores[:, None]
    return pd.DataFrame(terms, columns=[f"the marker's spline term {term}" for term in range(terms.shape[1])])
