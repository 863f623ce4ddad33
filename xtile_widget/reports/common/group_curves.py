"""The curves of groups that were defined independently of these patients' outcomes, with their hazard ratios."""

from collections.abc import Sequence

from xtile_widget.core.regression import ratio_interval
from xtile_widget.core.results import format_estimate
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.layout import FigureColumn, compose
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.common.survival_panel import KeyRow, SurvivalPlot

WIDTH, PLOT_HEIGHT = 4.7, 2.5


def key_rows(
    grouping: Grouping,
    heading: str,
    names: Sequence[str],
    colours: Sequence[str],
    log_ratios: Sequence[tuple[float, float] | None] = (),
) -> list[KeyRow]:
    """The legend, with each group's events and any hazard ratio. `log_ratios` has None for the reference group."""
    outcome = grouping.cohort.outcome
    effect = outcome.effect_name.capitalize().replace("ubdistribution hazard ratio", "ubdistribution HR")
    rows = [KeyRow(heading, cells=["Events / patients", *([f"{effect} (95% CI)"] if log_ratios else [])])]
    for group, (_, status) in enumerate(grouping.members):
        cells = [f"{(status == EVENT).sum():,} / {status.size:,}"]
        if log_ratios:
            ratio = log_ratios[group]
            cells.append("reference" if ratio is None else format_estimate(*ratio_interval(*ratio)))
        rows.append(KeyRow(names[group], colours[group], cells=cells))
    return rows


def curves_figure(plot: SurvivalPlot, style: FigureStyle, title: str = "") -> JournalFigure:
    return compose([[FigureColumn(title, plot.plan)]], style, WIDTH, PLOT_HEIGHT)
