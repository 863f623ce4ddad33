"""The markers' triangles, the score's, and the risk groups' curves."""

import math
from functools import partial

from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.group_curves import curves_figure, key_rows
from xtile_widget.reports.common.layout import FigureColumn, compose
from xtile_widget.reports.common.shapes import GROUP_COLOURS
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.common.survival_panel import SurvivalPlot
from xtile_widget.reports.cut.panels import TrianglePlot, plan_histogram
from xtile_widget.work.study import StudyWork

_SMALL_WIDTH, _MOST_ACROSS, _LETTERS = 2.1, 3, 26


def risk_names(study: StudyWork, style: FigureStyle) -> list[str]:
    return style.named([f"{name.capitalize()} risk" for name in study.test.found.names])


def triangles_figure(study: StudyWork, style: FigureStyle) -> JournalFigure:
    columns, texts = [], study.cutting.readable_frame()
    for (name, cut), (marker, row) in zip(study.cutting.markers.items(), texts.iterrows(), strict=True):
        lines = [
            f"{marker}: {cut.grouping.division.cuts_noun} {row['Cut-points']}",
            _equation("P" if cut.rule == "prior" else "Corrected P", row["Corrected P"]),
            *([_equation("Holm-adjusted P", row["Holm-adjusted P"])] if len(texts) > 1 else []),
        ]
        plot = TrianglePlot(study.marker_triangle(name), cut.grouping, is_small=True)
        columns.append(FigureColumn("\n".join(lines), plot.plan))
    most = max(int(style.width(_MOST_ACROSS * _SMALL_WIDTH) / _SMALL_WIDTH + 0.3), 1)
    across = math.ceil(len(columns) / math.ceil(len(columns) / most))
    rows = [columns[start : start + across] for start in range(0, len(columns), across)]
    return compose(rows, style, across * _SMALL_WIDTH, 1.4, lettered=1 < len(columns) <= _LETTERS)


def _equation(name: str, value: str) -> str:
    return f"{name} = {value}" if value[0].isdigit() else f"{name}{':' if value[0].isalpha() else ''} {value}"


def score_figure(study: StudyWork, style: FigureStyle) -> JournalFigure:
    found = study.test.found
    triangle = TrianglePlot(study.score_triangle, found)
    columns = [
        FigureColumn("Training set (optimistic)", triangle.plan),
        FigureColumn(found.division.cuts_title, partial(plan_histogram, found)),
    ]
    return compose([columns], style, 5.2, 1.85, lettered=True)


def risk_curves_figure(study: StudyWork, style: FigureStyle, set: str) -> JournalFigure:
    grouping, is_tested = study.risk_grouping(set), set == "validation"
    colours = [GROUP_COLOURS[name] for name in grouping.names]
    ratios = [None, *grouping.log_ratios] if is_tested else []
    rows = key_rows(grouping, "", risk_names(study, style), colours, ratios)
    plot = SurvivalPlot.of(grouping, rows, style, False, study.test.headline if is_tested else "")
    return curves_figure(plot, style, "Validation set" if is_tested else "Training set (optimistic)")
