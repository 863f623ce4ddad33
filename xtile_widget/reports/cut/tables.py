"""The tables about a grouping that the explorer and the report share."""

import math

import numpy as np

from xtile_widget.core.results import format_estimate, format_time
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.inference.corrected import ratio_texts
from xtile_widget.data.follow_up.times import years_in
from xtile_widget.reports.common.shapes import round_ticks, tick_text
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.summary import GroupingSummary


def horizon_of(analysis: Analysis) -> float:
    """The user's time, or five years if the unit is known and follow-up allows it, or else a round, late time."""
    if analysis.horizon is not None:
        return analysis.horizon
    late = float(np.quantile(analysis.cohort.patients.response, 0.85))
    five_years = years_in(analysis.recipe.time_unit, 5)
    return five_years if five_years <= late else float(round_ticks(0, late, 4)[-1])


def group_rows(summary: GroupingSummary, horizon: float, intervals: bool = True) -> list[dict[str, str]]:
    """Each group's size, events, median, survival at the horizon, and uncorrected and corrected hazard ratios.

    Without `intervals` the table is narrow enough for the screen.
    """
    grouping, division = summary.grouping, summary.division
    outcome, rows = grouping.cohort.outcome, division.readable_rows(intervals)
    if not grouping.curves:
        return rows
    has_one_curve_each = len(grouping.curves) == len(rows)
    has_intervals = not division.is_descriptive and (intervals or has_one_curve_each)
    title = f"{outcome.estimate_name} at {tick_text(horizon)} {outcome.options.time_unit or ''}".strip()
    title += " (95% CI)" if has_intervals and has_one_curve_each else ""
    ratios = [row.popitem() for row in rows]
    for group, curve, name, *_ in grouping.curves:
        estimate, lower, upper = curve.at(horizon)
        cell = format_estimate(estimate, lower if has_intervals else math.nan, upper, ".0%")
        rows[group][f"{title}, {name}" if name else title] = cell
    for row, ratio in zip(rows, ratios, strict=True):
        row.update([ratio])
    if corrected := summary.corrected_ratios:
        title = (
            f"Corrected {outcome.effect_name} (95% CI)" if intervals or outcome.is_model_free else "Corrected (95% CI)"
        )
        for row, text in zip(rows, ratio_texts(corrected), strict=True):
            row[title] = text
    return rows


def follow_up_sentence(cohort: Cohort) -> str | None:
    median, unit = cohort.outcome.median_follow_up(cohort.patients), cohort.options.time_unit
    if median is None:
        return None
    units = f" {unit}" if unit and not math.isnan(median) else ""
    return f"Median follow-up (reverse Kaplan-Meier): {format_time(median)}{units}."
