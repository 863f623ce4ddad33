"""The score test of proportional hazards (Grambsch and Therneau 1994), for any model with a partial likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.regression import Fit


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

        fitted, scores, (plain, mixed, varying) = self.weighted_derivatives(clock)
        covariance = varying - mixed @ np.linalg.solve(plain, mixed)
        blocks = [[term] for term in range(self.coefficients.size)] if blocks is None else blocks
        p = np.full(len(blocks), np.nan)
        for row, block in enumerate(blocks):
            if not set(block) <= set(fitted) or np.isnan(self.coefficients[list(block)]).any():
                continue
            places = [fitted.index(term) for term in block]
            scale = np.sqrt(np.diag(plain)[places])
            score, variance = scores[1, places] / scale, covariance[np.ix_(places, places)] / scale / scale[:, None]
            if np.linalg.eigvalsh(variance)[0] > 1e-10:
                p[row] = chdtrc(len(places), score @ np.linalg.solve(variance, score))
        return p
