"""The score test of proportional hazards (Grambsch and Therneau 1994), for any model with a partial likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, list_all
from xtile_widget.core.regression import Fit, Regression, independent
from xtile_widget.core.results import format_p
from xtile_widget.core.statuses import EVENT
from xtile_widget.survival.curves import Curve


class HazardFit(Fit, ABC):
    @abstractmethod
    def weighted_derivatives(self, clock: Floats) -> tuple[list[int], Floats, Floats]:
        """The places of the terms that were fitted, with their score and information for each power k of 0, 1 and 2.

        Each event time's part in them is multiplied by (g - the events' mean of g)^k, where g is the `clock`.
        """

    def proportional_hazards_p(self, clock: Floats, blocks: Sequence[Sequence[int]] | None = None) -> Floats:
        """For each term x, or each block of terms, the score test of adding x g(t).

        `clock` is g at each patient's time. This is R's cox.zph. lifelines has only its older approximation.
        """
        from scipy.special import chdtrc

        fitted, scores, (constant, mixed, varying) = self.weighted_derivatives(clock)
        covariance = varying - mixed @ np.linalg.solve(constant, mixed)
        blocks = [[term] for term in range(self.coefficients.size)] if blocks is None else blocks
        p = np.full(len(blocks), np.nan)
        for row, block in enumerate(blocks):
            if not set(block) <= set(fitted) or np.isnan(self.coefficients[list(block)]).any():
                continue
            places = [fitted.index(term) for term in block]
            scale = np.sqrt(np.diag(constant)[places])
            score, variance = scores[1, places] / scale, covariance[np.ix_(places, places)] / scale / scale[:, None]
            if np.linalg.eigvalsh(variance)[0] > 1e-10:
                p[row] = chdtrc(len(places), score @ np.linalg.solve(variance, score))
        return p


def curve_clock(time: Floats, status: Ints, is_incidence: bool = False) -> Floats:
    """As in R's cox.zph, a change in a hazard ratio is sought along the curve of all the patients."""
    order = np.argsort(time, kind="stable")
    status = status[order] if is_incidence else (status[order] == EVENT).astype(np.int32)
    curve = Curve.fit(time[order], status, is_incidence)
    return curve.estimate[np.searchsorted(curve.time[1:], time)]


def non_proportional_sentences(
    covariates: Mapping[Hashable, pd.DataFrame], regression: Regression, clock: Floats
) -> list[str]:
    """A caution that names each covariate, given with its terms, whose effect changes with time."""
    every_term = pd.concat(covariates.values(), axis=1)
    owners = np.repeat(np.arange(len(covariates)), [each.shape[1] for each in covariates.values()])
    terms = independent(every_term.set_axis(range(owners.size), axis=1), regression.stratum)
    if not terms.shape[1]:
        return []
    try:
        fitted = regression.fit(terms)
    except InputError:  # The analysis itself then fails, and says why.
        return []
    assert isinstance(fitted, HazardFit)
    owners = np.where(np.isnan(fitted.coefficients), -1, owners[terms.columns])
    blocks = {name: np.flatnonzero(owners == at).tolist() for at, name in enumerate(covariates) if at in owners}
    tests = zip(blocks, fitted.proportional_hazards_p(clock, list(blocks.values())) if blocks else (), strict=True)
    if not (failing := [f"{name} (P = {format_p(p)})" for name, p in tests if p < 0.05]):
        return []
    return [
        f"Hazards may not be proportional for {list_all(failing)}. The adjustment is then incomplete, so a correlated "
        "marker can seem to add information when it does not."
    ]
