"""Logistic regression."""

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Fit, whiten
from xtile_widget.survival.newton import maximiser


def _derivatives(sample: tuple[Floats, Flags], coefficients: Floats, score: Floats, information: Floats) -> None:
    from scipy.special import expit

    design, is_case = sample
    probability = expit(design @ coefficients)
    score[:], information[:] = (is_case - probability) @ design, (design.T * probability * (1 - probability)) @ design


_maximise = maximiser(_derivatives, lambda sample, step: float(np.abs(sample[0] @ step).max()))


def fit_logistic(is_case: Flags, terms: pd.DataFrame) -> tuple[Fit, Floats]:
    """Fit by maximum likelihood. The result is the fit without its intercept, and each patient's log odds."""
    whitened, basis = whiten(terms, np.zeros(len(terms), np.int64))
    design = np.column_stack([np.ones(len(terms)), whitened])
    has_converged, coefficients, covariance = _maximise((design, is_case), design.shape[1])
    if not has_converged:
        raise InputError(
            "The logistic model has no finite estimate: a category has one class only, or the terms separate the "
            "classes. Merge rare categories or use fewer clinical columns."
        )
    slopes, share = basis @ coefficients[1:], is_case.mean()
    # The predictor is computed from the original terms, so that patients with equal covariates stay exactly tied.
    centred = (terms - terms.mean()).to_numpy(float)
    predictor = coefficients[0] + (centred * slopes).sum(axis=1)
    gain = -np.logaddexp(0, np.where(is_case, -predictor, predictor)).sum()
    gain -= is_case.size * (share * np.log(share) + (1 - share) * np.log1p(-share))
    return Fit(slopes, basis @ covariance[1:, 1:] @ basis.T, float(2 * gain)), predictor
