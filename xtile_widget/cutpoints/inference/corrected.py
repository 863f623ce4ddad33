"""Hazard ratios that allow for the search, with intervals that agree with the corrected P."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from xtile_widget.core.regression import FEWEST_PATIENTS, ratio_from_log
from xtile_widget.core.results import format_estimate
from xtile_widget.cutpoints.grouping import Grouping


class Ratio(NamedTuple):
    estimate: float = math.nan
    lower: float = math.nan
    upper: float = math.nan


def corrected_ratios(grouping: Grouping, threshold: float) -> tuple[Ratio, ...]:
    """Each higher group against the lowest. The intervals hold at once for every division that the search allows.

    They are log ratio ± sqrt(threshold) SE. The end that faces 1 goes by the division's own chi-square wherever
    that and the standard error disagree, so an interval never excludes 1 unless the corrected P is at most 0.05.
    """
    if not grouping.cohort.outcome.effect_is_ratio:
        return ()
    statistic, sizes, ratios = grouping.statistic[0], grouping.division.sizes, []
    for (log_ratio, error), size in zip(grouping.log_ratios, sizes[1:], strict=True):
        if math.isnan(log_ratio) or min(size, sizes[0]) < FEWEST_PATIENTS:
            ratios.append(Ratio())
            continue
        effect, margin = abs(log_ratio), math.sqrt(threshold) * error
        by_test = effect * math.sqrt(threshold / statistic) * (1 + 1e-10) if statistic > 0 else margin
        is_significant_cut = len(grouping.cuts) == 1 and statistic > threshold
        near = effect - (by_test if is_significant_cut and margin >= effect else max(margin, by_test))
        shrunk = max(effect - error**2 / effect, near) if effect > error else 0.0
        ends = sorted(math.copysign(1, log_ratio) * end for end in (near, effect + margin))
        logs = (math.copysign(shrunk, log_ratio), *ends)
        ratios.append(Ratio(*map(ratio_from_log, logs)))
    return tuple(ratios)


def ratio_texts(ratios: Sequence[Ratio]) -> list[str]:
    return ["reference", *(format_estimate(*ratio) for ratio in ratios)]
