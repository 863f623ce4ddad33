"""Hazard ratios that are corrected for the search, with confidence intervals that agree with the corrected P value."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from xtile_widget.core.regression import FEWEST_PATIENTS, ratio_from_log
from xtile_widget.core.results import format_estimate
from xtile_widget.cutpoints.grouping import Grouping


class CorrectedRatio(NamedTuple):
    estimate: float = math.nan
    lower: float = math.nan
    upper: float = math.nan


def corrected_ratios(grouping: Grouping, threshold: float) -> tuple[CorrectedRatio, ...]:
    """Shrunken hazard ratios of each higher group against the lowest, with simultaneous confidence intervals.

    The log hazard ratio β is multiplied by max(0, 1 − SE²/β²) (Holländer et al. 2004). The interval β ± √threshold × SE
    holds simultaneously for all admissible cut-points. Where the standard error and the χ² statistic disagree, the
    limit nearer to 1 follows the χ², so the interval excludes 1 only if the corrected P value is at most 0.05.
    """
    if not grouping.cohort.outcome.effect_is_ratio:
        return ()
    statistic, sizes, ratios = grouping.statistic[0], grouping.division.sizes, []
    for (log_ratio, error), size in zip(grouping.log_ratios, sizes[1:], strict=True):
        if math.isnan(log_ratio) or min(size, sizes[0]) < FEWEST_PATIENTS:
            ratios.append(CorrectedRatio())
            continue
        effect, margin = abs(log_ratio), math.sqrt(threshold) * error
        by_test = effect * math.sqrt(threshold / statistic) * (1 + 1e-10) if statistic > 0 else margin
        is_significant_cut = len(grouping.cuts) == 1 and statistic > threshold
        near = effect - (by_test if is_significant_cut and margin >= effect else max(margin, by_test))
        shrunk = max(effect - error**2 / effect, near) if effect > error else 0.0
        ends = sorted(math.copysign(1, log_ratio) * end for end in (near, effect + margin))
        logs = (math.copysign(shrunk, log_ratio), *ends)
        ratios.append(CorrectedRatio(*map(ratio_from_log, logs)))
    return tuple(ratios)


def ratio_texts(ratios: Sequence[CorrectedRatio]) -> list[str]:
    return ["reference", *(format_estimate(*ratio) for ratio in ratios)]
