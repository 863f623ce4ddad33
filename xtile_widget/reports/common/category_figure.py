"""The curves of a column's groups, with their test, hazard ratios and, where needed, restricted means."""

from dataclasses import replace
from numbers import Real

from xtile_widget.core.errors import count_of
from xtile_widget.core.results import format_number, format_p
from xtile_widget.cutpoints.inference.restricted import means_if_non_proportional, restricted_means
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.group_curves import curves_figure, key_rows
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.common.survival_panel import Key, KeyRow, SurvivalPlot
from xtile_widget.reports.common.time_axis import TimeAxis
from xtile_widget.studies.categories import Categories

_COLOURS = (
    "#2f7ee6",
    "#1b9e77",
    "#e07b00",
    "#d6309b",
    "#6a3d9a",
    "#222222",
    "#56c4e9",
    "#a6761d",
    "#8b8f98",
    "#b2182b",
)
_FEW_COLOURS = {2: (0, 3), 3: (0, 2, 3)}  # From blue to magenta, like the groups of a marker.


def category_figure(
    groups: Categories, style: FigureStyle, bands: bool, heading: str | None, restricted_time: float | None
) -> JournalFigure:
    cohort, outcome, names = groups.cohort, groups.cohort.outcome, style.named(groups.names)
    heading = cohort.scale.title if heading is None else str(heading)
    colours = [_COLOURS[place] for place in _FEW_COLOURS.get(groups.count, range(groups.count))]
    rows = key_rows(groups, heading, names, colours, groups.against_reference())
    test, p = groups.test()
    notes = [f"{test[0].upper()}{test[1:]}: {p.text}"]
    if outcome.covariates:
        notes.append(f"Adjusted for {outcome.covariates}")

    axis = TimeAxis.of(outcome, float(cohort.patients.response.max()), style)
    if restricted_time is None:
        means = means_if_non_proportional(groups, names, groups.reference)
    else:
        time = restricted_time * axis.per_unit if isinstance(restricted_time, Real) else restricted_time
        means = restricted_means(groups, time, names, groups.reference)
    if means is not None:
        texts, end = means.texts(axis.per_unit), f"{format_number(means.time / axis.per_unit)} {axis.unit}".strip()
        title = f"Restricted mean to {end}{', unadjusted' if means.is_unadjusted else ''}"
        rows.append(KeyRow(title, cells=list(texts.columns)))
        rows += [KeyRow(name, colours[code], cells=list(texts.iloc[code])) for code, name in enumerate(names)]
        if means.is_non_proportional:
            notes.append(f"Hazards may not be proportional (P = {format_p(means.p_proportional)})")
    if lacking := sum(cohort.left_out.values()):
        notes.append(f"{count_of(lacking, 'row')} excluded for a missing value")
    if competing := outcome.competing_reading:
        notes.append(f"{'Competing event' if outcome.tests_incidence else 'Censored'}: {competing}")
    plot, note = SurvivalPlot.of(groups, rows, style, bands), "\n".join(notes)
    # The competing event's own curves would double the lines.
    return curves_figure(replace(plot, curves=plot.curves[: groups.count], key=Key(rows, note)), style)
