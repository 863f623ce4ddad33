"""The score test of the proportional hazards assumption, for any model with a partial likelihood.

References
----------
Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. Biometrika
1994;81:515-526.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, list_all
from xtile_widget.core.regression import Fit, Regression, drop_collinear
from xtile_widget.core.results import format_p
from xtile_widget.core.statuses import EVENT
from xtile_widget.survival.curves import Curve


class HazardFit(Fit, ABC):
    """A fitted proportional hazards model."""

    @abstractmethod
    def weighted_derivatives(self, transformed_time: Floats) -> tuple[list[int], Floats, Floats]:
        """Compute the score and information with each event time weighted by (g(t) - mean g)^k, for k = 0, 1 and 2.

        Parameters
        ----------
        transformed_time : ndarray, shape (n_patients,)
            g(t) at each patient's time. Its mean is taken over the events.

        Returns
        -------
        fitted : list of int
            The indices of the terms that were fitted.
        scores : ndarray, shape (3, n_fitted)
        information : ndarray, shape (3, n_fitted, n_fitted)
        """

    def proportional_hazards_p(self, transformed_time: Floats, blocks: Sequence[Sequence[int]]) -> Floats:
        """Return the P value of the score test of adding z g(t), for each block of terms z.

        `transformed_time` holds the transformed time g(t) of each patient. The test is that of R's `cox.zph`;
        lifelines has only its older approximation. A block with a term that has no finite estimate gets NaN.
        """
        from scipy.special import chdtrc

        fitted, scores, (constant, mixed, varying) = self.weighted_derivatives(transformed_time)
        covariance = varying - mixed @ np.linalg.solve(constant, mixed)
        p = np.full(len(blocks), np.nan)
        for row, block in enumerate(blocks):
            if not set(block) <= set(fitted) or np.isnan(self.coefficients[list(block)]).any():
                continue
            columns = [fitted.index(term) for term in block]
            scale = np.sqrt(np.diag(constant)[columns])
            score = scores[1, columns] / scale
            variance = covariance[np.ix_(columns, columns)] / scale / scale[:, None]
            if np.linalg.eigvalsh(variance)[0] > 1e-10:
                p[row] = chdtrc(len(columns), score @ np.linalg.solve(variance, score))
        return p


def kaplan_meier_transform(time: Floats, status: Ints, is_incidence: bool = False) -> Floats:
    """Return the Kaplan-Meier transform of each patient's time, which is the default of R's `cox.zph`.

    It is the pooled survival estimate just before that time or, with `is_incidence`, the cumulative incidence.
    """
    order = np.argsort(time, kind="stable")
    status = status[order] if is_incidence else (status[order] == EVENT).astype(np.int32)
    curve = Curve.fit(time[order], status, is_incidence)
    return curve.estimate[np.searchsorted(curve.time[1:], time)]


def non_proportional_sentences(
    covariates: Mapping[Hashable, pd.DataFrame], regression: Regression, transformed_time: Floats
) -> list[str]:
    """Return a warning that names the covariates with evidence of non-proportional hazards, if there are any.

    `covariates` maps each name to its terms, which are tested jointly at the 5% level.
    """
    all_terms = pd.concat(covariates.values(), axis=1)
    covariate_of_term = np.repeat(np.arange(len(covariates)), [each.shape[1] for each in covariates.values()])
    terms = drop_collinear(all_terms.set_axis(range(covariate_of_term.size), axis=1), regression.stratum)
    if not terms.shape[1]:
        return []
    try:
        fitted = regression.fit(terms)
    except InputError:  # The analysis itself fails for the same reason, and reports it.
        return []
    assert isinstance(fitted, HazardFit)
    covariate_of_term = np.where(np.isnan(fitted.coefficients), -1, covariate_of_term[terms.columns])
    blocks = {
        name: np.flatnonzero(covariate_of_term == at).tolist()
        for at, name in enumerate(covariates)
        if at in covariate_of_term
    }
    tests = zip(
        blocks, fitted.proportional_hazards_p(transformed_time, list(blocks.values())) if blocks else (), strict=True
    )
    if not (failing := [f"{name} (P = {format_p(p)})" for name, p in tests if p < 0.05]):
        return []
    return [
        f"Hazards may not be proportional for {list_all(failing)}. The adjustment is then incomplete, so a correlated "
        "marker can seem to add information when it does not."
    ]
