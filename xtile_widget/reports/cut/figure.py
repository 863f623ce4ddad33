"""The three panels of X-tile, together or alone, and the plot of the continuous fits."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.ticker import NullFormatter

from xtile_widget.core.errors import InputError, quote
from xtile_widget.cutpoints.inference.continuous import ContinuousFits
from xtile_widget.reports.common import group_curves
from xtile_widget.reports.common.drawing import JournalFigure, journal_figure
from xtile_widget.reports.common.layout import FigureColumn, compose, widest
from xtile_widget.reports.common.shapes import GROUP_COLOURS
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.common.survival_panel import KeyRow, SurvivalPlot
from xtile_widget.reports.cut.panels import TrianglePlot, plan_boxes, plan_histogram
from xtile_widget.reports.cut.style import CutStyle
from xtile_widget.studies.variables import Variable
from xtile_widget.work.cut.contents import FigureContents
from xtile_widget.work.cut.summary import GroupingSummary

_WIDTH, _PLOT_HEIGHT = 7.2, 1.8  # Inches; the width of two journal columns.
_ALONE = {"triangle": (3.35, 2.6), "histogram": (3.35, 2.2), "curves": (group_curves.WIDTH, group_curves.PLOT_HEIGHT)}
_LONGEST_RULE = 0.95


def cut_figure(contents: FigureContents, style: CutStyle, panel: str | None = None) -> JournalFigure:
    """The triangle, the histogram, and the curves or the outcome's distribution; or one `panel` of those."""
    if panel not in (None, *_ALONE):
        raise InputError(f"The panels are 'triangle', 'histogram' and 'curves', not {quote(panel)}.")
    summary, grouping = contents.summary, contents.summary.grouping
    triangle = TrianglePlot(contents.triangle, grouping, style.palette, contents.resampled_cuts)
    columns = {
        "triangle": FigureColumn("Training set" if summary.validation else "All cut-points", triangle.plan, 2.45),
        "histogram": FigureColumn(grouping.division.cuts_title, partial(plan_histogram, grouping), 1.95),
    }
    if panel in (None, "curves"):
        columns["curves"] = _outcome_column(summary, style.figure, style.bands, is_alone=panel is not None)
    if panel is not None:
        return compose([[columns[panel]]], style.figure, *_ALONE[panel])
    return compose([list(columns.values())], style.figure, _WIDTH, _PLOT_HEIGHT, lettered=True)


def _outcome_column(summary: GroupingSummary, style: FigureStyle, bands: bool, is_alone: bool) -> FigureColumn:
    grouping, scale, intervals = summary.grouping, summary.grouping.cohort.scale, not summary.is_descriptive
    title = summary.headline.partition(" (P")[0]
    if not grouping.curves:
        axis_title = grouping.cohort.outcome.panel_title(style.endpoint)
        return FigureColumn(
            title, partial(plan_boxes, grouping, style.named(grouping.names), axis_title, intervals), 2.7
        )
    names, heading = scale.rules(grouping.cuts), []
    if widest(names) > _LONGEST_RULE and not style.names:
        # A long marker is named once, above its ranges.
        names, heading = Variable(scale, grouping.cuts).levels, [KeyRow(scale.title)]
    rows = [KeyRow(name, GROUP_COLOURS[group]) for name, group in zip(style.named(names), grouping.names, strict=True)]
    plot = SurvivalPlot.of(grouping, [*heading, *rows], style, bands and intervals)
    # There is room under the histogram, unless its own labels are long.
    has_room = not is_alone and not scale.levels and widest([scale.title]) < 0.2 * style.width(_WIDTH)
    return FigureColumn(title, replace(plot, overhang=0.22 * style.width(_WIDTH) if has_room else 0).plan, 2.7)


def continuous_figure(fits: ContinuousFits) -> JournalFigure:
    curves, is_ratio = fits.curves, fits.division.outcome.effect_is_ratio
    curves = np.exp(curves.clip(-20, 20)) if is_ratio else curves
    with journal_figure(figsize=(4.2, 2.4), layout="constrained") as figure:
        axes = figure.add_subplot()
        axes.axhline(int(is_ratio), color="#c8c8c8", linewidth=0.5)
        if "spline" in curves:
            axes.fill_between(curves.index, curves["spline_lower"], curves["spline_upper"], color="#2f7ee622", lw=0)
            axes.plot(curves["spline"], color="#2f7ee6", label="spline, 95% band")
        axes.plot(curves["linear"], color="#555555", dashes=(4, 2), label="linear")
        if "groups" in curves:
            axes.plot(curves["groups"], color="#d6309b", drawstyle="steps-mid", label="groups")
        if is_ratio:
            axes.set_yscale("log", base=2)
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())
        if levels := fits.division.scale.levels:
            axes.set_xticks(*zip(*levels, strict=True))
        effect = fits.division.outcome.words.effect
        axes.set(xlabel=fits.division.scale.title, ylabel=f"{effect} against the median")
        axes.legend()
    return figure
