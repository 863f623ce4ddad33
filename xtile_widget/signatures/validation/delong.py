"""The AUC with DeLong's variance (DeLong, DeLong and Clarke-Pearson 1988), and the figures reported of any measure."""

from typing import NamedTuple, Self

import numpy as np

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.signatures.validation.chance import p_against_chance
from xtile_widget.survival.accuracy import Estimate


class Figures(NamedTuple):
    """A value with its 95% interval and two-sided P, each NaN where the data cannot give it."""

    value: float
    lower: float
    upper: float
    p: float

    @classmethod
    def against_chance(cls, estimate: Estimate, scores: Floats) -> Self:
        return cls(estimate.value, *estimate.interval(), p_against_chance(scores, estimate.leads))

    @classmethod
    def of_difference(cls, first: Estimate, second: Estimate) -> Self:
        difference = first.minus(second)
        return cls(difference.value, *difference.difference_interval(), difference.p)


def estimate_auc(scores: Floats, is_case: Flags) -> Estimate:
    """The chance that a case outscores a control, a tie counting half."""
    cases, controls = scores[is_case], scores[~is_case]
    if not cases.size or not controls.size:
        return Estimate.unknown(scores.size)
    wins = np.empty(scores.size)
    wins[is_case], wins[~is_case] = _share_below(cases, np.sort(controls)), 1 - _share_below(controls, np.sort(cases))
    value, alike = float(wins[is_case].mean()), np.where(is_case, cases.size, controls.size)
    influence = (wins - value) / np.sqrt(alike * np.maximum(alike - 1, 1))
    return Estimate(value, influence, np.where(is_case, 1, -1) / alike, min(cases.size, controls.size))


def _share_below(scores: Floats, rising: Floats) -> Floats:
    return (rising.searchsorted(scores) + rising.searchsorted(scores, "right")) / (2 * rising.size)
