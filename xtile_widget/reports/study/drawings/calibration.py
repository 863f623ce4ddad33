"""The calibration plot: observed against predicted probabilities, with a panel for each time."""

import math
from functools import partial

import pandas as pd

from xtile_widget.core.results import format_number
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.layout import FigureColumn, FigurePage, Frame, PanelLayout, compose, thinned
from xtile_widget.reports.common.shapes import GROUP_COLOURS, multiples, round_step
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.common.survival_panel import Key, KeyRow
from xtile_widget.reports.common.time_axis import TimeAxis
from xtile_widget.reports.study.drawings.groups import risk_names
from xtile_widget.work.study import StudyWork

_WIDTH, _MOST_ACROSS = 2.35, 3


def calibration_figure(study: StudyWork, style: FigureStyle) -> JournalFigure:
    result, training = study.calibration(), study.sets.training
    is_validated = result.set == "validation"
    table = result.table if is_validated else result.table.assign(lower=math.nan, upper=math.nan)
    axis = TimeAxis.of(training.outcome, float(training.patients.response.max()), style)
    groups = zip(risk_names(study, style), study.test.found.names, strict=True)
    key = Key([KeyRow(name, GROUP_COLOURS[group]) for name, group in groups])
    quantity = style.endpoint or result.quantity
    columns: list[FigureColumn] = []
    for time, rows in table.groupby(level="time"):
        # So that 365 days is 1 year.
        shown = float(time) / axis.per_unit
        number = format_number(round(shown) if math.isclose(shown, round(shown), rel_tol=0.003) else shown)
        at = f"At {number} {axis.unit.removesuffix('s') if number == '1' else axis.unit}".strip()
        title = f"{at}, {'validation set' if is_validated else 'training set (optimistic)'}"
        columns.append(FigureColumn(title, partial(_plan, rows, quantity, Key([]) if columns else key)))
    across = min(len(columns), max(int(style.width(_MOST_ACROSS * _WIDTH) / _WIDTH + 0.3), 1))
    grid = [columns[start : start + across] for start in range(0, len(columns), across)]
    return compose(grid, style, across * _WIDTH, 1.7, lettered=len(columns) > 1)


def _plan(table: pd.DataFrame, quantity: str, key: Key, width: float, height: float) -> PanelLayout:
    figures = table[["predicted", "observed", "lower", "upper"]]
    low, high = max(figures.min().min() - 0.01, 0), min(figures.max().max() + 0.01, 1)
    step = max(round_step(high - low, 4), 0.01)
    ticks = {at: f"{at:.0%}" for at in multiples(step, math.floor(low / step), math.ceil(high / step - 1e-9)).tolist()}
    ends = min(ticks), max(ticks)
    frame = Frame.of(width, height, (f"Predicted {quantity}", f"Observed {quantity}"), list(ticks.values()), right=0.2)
    key = key.fitted(frame.width)

    def draw(page: FigurePage, left: float, top: float) -> None:
        axes, shown = frame.draw(page, left, top), thinned(ticks, frame.width / (ends[1] - ends[0]))
        axes.plot(ends, ends, color="#b0b0b0", linewidth=0.6, dashes=(4, 3))
        for row in table.itertuples():
            colour = GROUP_COLOURS[row.Index[0]]
            axes.plot([row.predicted] * 2, [row.lower, row.upper], color=colour)
            axes.plot(row.predicted, row.observed, "o", color=colour, ms=4, clip_on=False)
        axes.set_xticks(list(shown), list(shown.values()))
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.set(xlim=ends, ylim=ends)
        key.draw(page, left + frame.left, top + height + frame.below + 0.05)

    return PanelLayout(0.04, frame.below + 0.05 + key.height, draw)
