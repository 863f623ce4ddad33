"""Detecting collinear variables, whose separate effects a regression model cannot estimate reliably."""

from collections.abc import Sequence

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import list_all
from xtile_widget.core.splines import normal_scores
from xtile_widget.data.modelling.covariates import Covariate

NEARLY_COLLINEAR = 0.9  # A multiple correlation of 0.9 multiplies the variance of a coefficient by more than five.


def collinearity_sentences(variables: Sequence[Covariate]) -> list[str]:
    """Return a warning that names the nearly collinear variables, or an empty list if there are none.

    A variable is nearly collinear if its largest canonical correlation with the other variables is at least
    `NEARLY_COLLINEAR`. Numeric variables enter as normal scores, so a marker is assessed by its values and not by its
    cut-points.
    """
    blocks = [_columns(each) for each in variables]
    centred = np.column_stack(blocks) - np.concatenate([block.mean(axis=0) for block in blocks])
    products = centred.T @ centred
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    correlations = [_largest_correlation(products, owner == place) for place in range(len(blocks))]
    names = [each.name for each, value in zip(variables, correlations, strict=True) if value >= NEARLY_COLLINEAR]
    if not names:
        return []
    subject = (
        f"{list_all(names)} are nearly collinear" if names[1:] else f"{names[0]} is nearly collinear with the others"
    )
    return [
        f"{subject} (multiple correlation up to {max(correlations):.2f}). Their separate estimates in the "
        "multivariable model may therefore be unstable, or even reversed. Consider keeping only one of them."
    ]


def _columns(variable: Covariate) -> Floats:
    return variable.matrix() if variable.levels else normal_scores(variable.values)[:, None]


def _largest_correlation(products: Floats, is_own: np.ndarray) -> float:
    if is_own.all() or not is_own.any():
        return 0.0
    own, others, cross = (products[np.ix_(a, b)] for a, b in ((is_own, is_own), (~is_own, ~is_own), (is_own, ~is_own)))
    explained = np.linalg.pinv(own, rtol=1e-10) @ cross @ np.linalg.pinv(others, rtol=1e-10) @ cross.T
    return float(np.sqrt(np.clip(np.linalg.eigvals(explained).real.max(), 0, 1)))
