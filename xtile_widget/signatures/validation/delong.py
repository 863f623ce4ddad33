"""The AUC with DeLong's variance (DeLong, DeLong and Clarke-Pearson 1988), in the direction given."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.regression import Z_95


class Estimate(NamedTuple):
    """A value with its 95% interval and two-sided P. The last three are NaN where the variance is 0 or unknown."""

    value: float
    lower: float
    upper: float
    p: float

    def clipped(self) -> "Estimate":
        """With the interval of a share."""
        return self._replace(lower=float(np.clip(self.lower, 0, 1)), upper=float(np.clip(self.upper, 0, 1)))


def with_interval(value: float, error: float, null: float) -> Estimate:
    from scipy.special import ndtr

    # Perfect separation gives a variance of 0, which is no evidence of certainty.
    if not error > 1e-12:
        return Estimate(value, np.nan, np.nan, np.nan)
    return Estimate(value, value - Z_95 * error, value + Z_95 * error, float(2 * ndtr(-abs(value - null) / error)))


def estimate_auc(scores: Floats, is_case: Flags) -> Estimate:
    """The chance that a case outscores a control, a tie counting half. P is against 0.5."""
    return _estimate(*_placements(scores, is_case), null=0.5).clipped()


def compare_aucs(first: Floats, second: Floats, is_case: Flags) -> Estimate:
    """The first score's AUC minus the second's, on the same patients."""
    cases, controls = (a - b for a, b in zip(_placements(first, is_case), _placements(second, is_case), strict=True))
    return _estimate(cases, controls, null=0.0)


def _placements(scores: Floats, is_case: Flags) -> tuple[Floats, Floats]:
    """For each case the share of controls below it, and for each control the share of cases above it."""
    cases, controls = scores[is_case], scores[~is_case]
    if not cases.size or not controls.size:
        return np.empty(0), np.empty(0)
    return _share_below(cases, np.sort(controls)), 1 - _share_below(controls, np.sort(cases))


def _share_below(scores: Floats, rising: Floats) -> Floats:
    return (rising.searchsorted(scores) + rising.searchsorted(scores, "right")) / (2 * rising.size)


def _estimate(cases: Floats, controls: Floats, null: float) -> Estimate:
    value = float(cases.mean()) if cases.size else np.nan
    if min(cases.size, controls.size) < 2:
        return with_interval(value, np.nan, null)
    error = float(np.sqrt(cases.var(ddof=1) / cases.size + controls.var(ddof=1) / controls.size))
    return with_interval(value, error, null)
