"""A discovery's third panel: ROC curves for two classes, and survival curves for times."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.reports.common.shapes import GROUP_COLOURS
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.survival.curves import Curve

CHOSEN_COLOUR = "#e07b00"
CLASS_COLOURS = (GROUP_COLOURS["low"], GROUP_COLOURS["high"])
_CHANCE_COLOUR, _NESTED_COLOUR = "#9a9ea866", "#1b9e77"
_MOST_STEPS = 400


class PlottedCurve(NamedTuple):
    path: Floats
    colour: str
    label: str = ""


class CurvePanel(NamedTuple):
    """The axes and the caption of the panel. `lines` gives the curves of a cell of the grid."""

    lines: Callable[[Cell], list[PlottedCurve]]
    x_title: str
    y_title: str
    x_end: float
    legend_at: Literal["lower left", "lower right"]
    caption: str


def roc_panel(found: Findings) -> CurvePanel:
    grid = found.grid
    chance = PlottedCurve(np.array([[0.0, 1], [0, 1]]), _CHANCE_COLOUR)
    nested = PlottedCurve(found.roc().to_numpy().T, _NESTED_COLOUR, f"nested {found.nested:.2f}")

    def lines(cell: Cell) -> list[PlottedCurve]:
        label = f"this cell {grid.accuracy[cell]:.2f} (tuning)"
        return [chance, nested, PlottedCurve(grid.roc(cell).to_numpy().T, CHOSEN_COLOUR, label)]

    caption = "ROC curves, averaged over the folds."
    return CurvePanel(lines, "False positive rate", "True positive rate", 1.0, "lower right", caption)


def survival_panel(found: Findings, time: Floats) -> CurvePanel:
    study, order, end = found.study, time.argsort(), float(time.max()) or 1.0

    def kaplan_meier(members: Flags) -> Floats:
        rows = order[members[order]]
        curve = Curve.fit(time[rows], study.is_case[rows].astype(np.int32), spacing=end / _MOST_STEPS)
        return np.stack([curve.time.repeat(2)[1:], curve.estimate.repeat(2)[:-1]])

    def lines(cell: Cell) -> list[PlottedCurve]:
        scores = found.scores_at(cell).to_numpy()
        is_high = scores > np.median(scores)
        halves = zip((~is_high, is_high), CLASS_COLOURS, ("lower scores", "higher scores"), strict=True)
        return [PlottedCurve(kaplan_meier(half), colour, label) for half, colour, label in halves if half.any()]

    y_title = "Cause-specific survival" if study.has_competing else "Free of the event"
    caption = (
        "Kaplan-Meier curves of the samples below and above the median out-of-fold score. They are not adjusted for "
        "covariates, and a test between them would not be valid."
    )
    return CurvePanel(lines, study.time_title, y_title, end, "lower left", caption)
