"""The tables about a division that the explorer and the report share."""

import math

import pandas as pd

from xtile_widget.core.results import format_estimate, format_number, format_p
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.corrected import corrected_ratios, ratio_texts
from xtile_widget.cutpoints.division import time_text
from xtile_widget.cutpoints.grouping import Grouping, median_follow_up
from xtile_widget.reports.scene import Scene
from xtile_widget.reports.shapes import round_ticks, tick_text

_FIVE_YEARS = {"day": 1826.0, "week": 261.0, "month": 60.0, "year": 5.0}


def usual_horizon(cohort: Cohort) -> float:
    """Five years where the unit is known and follow-up allows it, else a round time near the middle."""
    late = float(pd.Series(cohort.patients.response).quantile(0.85))
    five_years = _FIVE_YEARS.get(str(cohort.endpoint.settings.time_unit).lower().removesuffix("s"), math.inf)
    return five_years if five_years <= late else float(round_ticks(0, late, 4)[-1])


def group_rows(scene: Scene, grouping: Grouping, horizon: float, intervals: bool = True) -> list[dict[str, str]]:
    """Each group's size, events, median, survival at the horizon, and plain and corrected hazard ratios."""
    reason, endpoint = scene.analysis.descriptive, grouping.cohort.endpoint
    division = grouping.division.without_inference(reason) if reason else grouping.division
    rows = division.readable_rows(intervals)
    if not endpoint.is_survival:
        return rows
    what = "Incidence" if endpoint.competing_reading else "Survival"
    title = f"{what} at {tick_text(horizon)} {endpoint.settings.time_unit or ''}".strip() + (
        "" if reason else " (95% CI)"
    )
    for row, curve in zip(rows, grouping.curves, strict=True):
        estimate, lower, upper = curve.at(horizon)
        ratio = row.popitem()
        row[title] = format_estimate(estimate, math.nan if reason else lower, upper, ".0%")
        row.update([ratio])
    test = scene.test_for(grouping)
    if test is not None:
        for row, text in zip(rows, ratio_texts(corrected_ratios(grouping, test.threshold)), strict=True):
            row["Corrected hazard ratio (95% CI)"] = text
    return rows


def pairwise_table(grouping: Grouping) -> pd.DataFrame:
    pairs = grouping.pairwise().rename_axis("Pair")
    statistics = pairs["statistic"].map(lambda value: format_number(value, 4))
    return pd.DataFrame(
        {grouping.division.statistic_name: statistics, "Uncorrected P": pairs["p_uncorrected"].map(format_p)}
    )


def follow_up_sentence(cohort: Cohort) -> str | None:
    if not cohort.endpoint.is_survival:
        return None
    median, unit = median_follow_up(cohort), cohort.endpoint.settings.time_unit
    units = f" {unit}" if unit and not math.isnan(median) else ""
    return f"Median follow-up (reverse Kaplan-Meier): {time_text(median)}{units}."
