"""The forest plot of the multivariable model."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.layout import (
    LINE,
    MARGIN,
    FigureColumn,
    FigurePage,
    PanelLayout,
    checked_room,
    compose,
    text_height,
    widest,
    wrap,
)
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.studies.models import OPTIMISTIC, effect_cells
from xtile_widget.work.study import StudyWork

_GAP, _INDENT, _SPACING, _WIDEST_RATIO = 0.14, 0.1, 1.25, 64


def forest_figure(study: StudyWork, style: FigureStyle) -> JournalFigure:
    models = study.models()
    table, width = models.multivariable, style.width(6.0) - 2 * MARGIN
    effect = models.effect.capitalize()
    ratios, p_values = effect_cells(table)
    columns = {
        "Patients": [f"{count:,}" for count in table["patients"]],
        "Events": [f"{count:,}" for count in table["events"]],
        wrap(f"{effect} (95% CI)", 1.1): ratios,
        "P": p_values,
    }
    widths = [widest([title, *cells]) + _GAP for title, cells in columns.items()]
    room = max(min(0.28 * width, width - sum(widths) - 1.3), 0.6)
    # A variable's name has a row of its own, with no figures.
    labels, places = [], []
    for variable, levels in table.groupby(level="variable", sort=False):
        labels.append(wrap(models.titles[str(variable)], room))
        for level in levels.index.get_level_values("level"):
            places.append(len(labels))
            labels.append(wrap(level, room))
    heights = np.array([text_height(label) or LINE for label in labels])
    names = widest(labels) * 1.08 + _INDENT
    plot_width = checked_room(width - names - sum(widths) - 2 * _GAP, "wider")
    rights = names + np.cumsum(widths) + np.array([0, 0, 1, 1]) * (plot_width + 2 * _GAP)
    heading = max(map(text_height, columns)) + 0.06
    note = wrap(OPTIMISTIC, width) if models.is_optimistic else ""

    def plan(_: float, height: float) -> PanelLayout:
        # Rows share what room there is, but never overlap.
        spare = max(height - heights.sum(), 0) / len(labels)
        tops = np.cumsum(heights + spare) - heights - spare / 2

        def draw(page: FigurePage, left: float, top: float) -> None:
            checked_room(height, "taller", heights.sum())
            for row, label in enumerate(labels):
                is_level = row in places
                page.write(left + _INDENT * is_level, top + tops[row], label, weight="normal" if is_level else "bold")
            for right, (title, cells) in zip(rights, columns.items(), strict=True):
                page.write(left + right, top - heading, title, ha="right")
                for place, cell in zip(places, cells, strict=True):
                    page.write(left + right, top + tops[place], cell, ha="right")
            page.line([(left, top - 0.02), (left + width, top - 0.02)])
            start = left + rights[1] + 1.5 * _GAP
            axes = page.axes(start, top, plot_width, height)
            _draw_intervals(axes, table, tops[places] + LINE / 2, plot_width)
            axes.set_ylim(height, 0)
            page.write(start + plot_width / 2, top + height + 0.22, effect, ha="center")
            page.write(left, top + height + 0.4, note, color="#555555")

        return PanelLayout(heading, 0.4 + text_height(note), draw)

    title = f"Multivariable {models.model} model, training set{f': {style.endpoint}' if style.endpoint else ''}"
    return compose([[FigureColumn(title, plan)]], style, style.width(6.0), _SPACING * heights.sum())


def _draw_intervals(axes: Axes, table: pd.DataFrame, middles: np.ndarray, width: float) -> None:
    """On a log scale. An interval that runs off it ends in an arrow."""
    with np.errstate(divide="ignore"):
        logs = np.log2(table[["hazard_ratio", "lower", "upper"]].to_numpy(float))
    furthest = math.log2(_WIDEST_RATIO)
    shown = logs.clip(-furthest, furthest)
    low, high = min(math.floor(np.nanmin(shown)), -1), max(math.ceil(np.nanmax(shown)), 1)
    axes.axvline(0, color="#909090", linewidth=0.5)
    for y, true, (ratio, *ends), is_reference in zip(middles, logs, shown, table["is_reference"], strict=True):
        axes.plot(ends, [y, y], color="#1f4e8c", linewidth=0.9)
        axes.plot(ratio, y, "s", ms=3.5, color="#1f4e8c", mfc="white" if is_reference else "#1f4e8c", mew=0.6)
        for end, drawn, arrow in zip(true[1:], ends, "<>", strict=True):
            if abs(end) > furthest:
                axes.plot(drawn, y, arrow, ms=3, color="#1f4e8c", clip_on=False)
    scale = width / (high - low)
    labels = {float(power): f"{2.0**power:.3g}" for power in range(low, high + 1)}
    every = math.ceil((widest(list(labels.values())) + 0.05) / scale)
    ticks = {power: text for power, text in labels.items() if power % every == 0}
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(low, high), yticks=[])
    axes.spines["left"].set_visible(False)
