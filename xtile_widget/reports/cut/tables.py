"""The tables about a division that the explorer and the report share."""

import math

import pandas as pd

from xtile_widget.core.results import format_estimate, format_number, format_p, format_time
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.corrected import corrected_ratios, ratio_texts
from xtile_widget.cutpoints.inference.restricted import RestrictedMeans, means_if_called_for, proportional_p
from xtile_widget.cutpoints.outcomes.competing import Competing
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.data.follow_up.times import years_in
from xtile_widget.reports.common.shapes import round_ticks, tick_text
from xtile_widget.reports.cut.scene import Scene
from xtile_widget.work.analysis import Analysis


def usual_horizon(cohort: Cohort) -> float:
    """Five years where the unit is known and follow-up allows it, else a round time near the middle."""
    late = float(pd.Series(cohort.patients.response).quantile(0.85))
    five_years = years_in(cohort.options.time_unit, 5)
    return five_years if five_years <= late else float(round_ticks(0, late, 4)[-1])


def group_rows(scene: Scene, grouping: Grouping, horizon: float | None, intervals: bool = True) -> list[dict[str, str]]:
    """Each group's size, events, median, survival at the horizon, and plain and corrected hazard ratios."""
    is_descriptive, outcome = scene.analysis.described(grouping).is_descriptive, grouping.cohort.outcome
    rows = scene.analysis.described(grouping).readable_rows(intervals)
    if not isinstance(outcome, Survival):
        return rows
    horizon = scene.analysis.horizon if horizon is None else horizon
    horizon = usual_horizon(scene.analysis.cohort) if horizon is None else horizon
    title = f"{outcome.estimate_name} at {tick_text(horizon)} {outcome.options.time_unit or ''}".strip()
    title += "" if is_descriptive or len(grouping.curves) > len(rows) else " (95% CI)"
    ratios = [row.popitem() for row in rows]
    for group, curve, name, *_ in grouping.curves:
        estimate, lower, upper = curve.at(horizon)
        cell = format_estimate(
            estimate, lower if title.endswith("CI)") or (intervals and not is_descriptive) else math.nan, upper, ".0%"
        )
        rows[group][f"{title}, {name}" if name else title] = cell
    for row, ratio in zip(rows, ratios, strict=True):
        row.update([ratio])
    test = scene.test_for(grouping)
    if test is not None:
        for row, text in zip(rows, ratio_texts(corrected_ratios(grouping, test.threshold)), strict=True):
            row[
                f"Corrected {outcome.effect_name} (95% CI)" if intervals or outcome.is_plain else "Corrected (95% CI)"
            ] = text
    return rows


def needed_means(analysis: Analysis, grouping: Grouping) -> RestrictedMeans | None:
    """Restricted means, where hazards seem not to be proportional."""
    return None if analysis.descriptive else means_if_called_for(grouping)


def proportionality_sentence(analysis: Analysis, grouping: Grouping) -> str | None:
    """With a competing event there are no restricted means to carry the check, so it is given by itself."""
    outcome = grouping.cohort.outcome
    if analysis.descriptive or not isinstance(outcome, Competing) or math.isnan(p := proportional_p(grouping)):
        return None
    hazards = f"the groups' {'subdistribution' if outcome.tests_incidence else 'cause-specific'} hazards"
    if p < 0.05:
        return (
            f"There is evidence that {hazards} are not proportional (P = {format_p(p)}), so each hazard ratio is an "
            "average over the follow-up."
        )
    return f"There is no evidence against proportionality of {hazards} (P = {format_p(p)})."


def pairwise_table(grouping: Grouping) -> pd.DataFrame:
    pairs = grouping.pairwise().rename_axis("Pair")
    statistics = pairs["statistic"].map(lambda value: format_number(value, 4))
    return pd.DataFrame(
        {grouping.division.statistic_name: statistics, "Uncorrected P": pairs["p_uncorrected"].map(format_p)}
    )


def follow_up_sentence(cohort: Cohort) -> str | None:
    if not isinstance(cohort.outcome, Survival):
        return None
    median, unit = cohort.outcome.median_follow_up(cohort.patients), cohort.options.time_unit
    units = f" {unit}" if unit and not math.isnan(median) else ""
    return f"Median follow-up (reverse Kaplan-Meier): {format_time(median)}{units}."
