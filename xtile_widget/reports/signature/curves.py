"""A discovery's third panel: ROC curves for two classes, and survival curves for times."""

from functools import cached_property
from typing import Final, NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats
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


class RocCurves:
    x_title, y_title, x_end = "False positive rate", "True positive rate", 1.0
    legend_at: Final = "lower right"
    caption = "ROC curves, averaged over the folds."

    def __init__(self, found: Findings) -> None:
        self._found = found

    def lines(self, cell: Cell) -> list[PlottedCurve]:
        grid = self._found.grid
        return [
            PlottedCurve(np.array([[0.0, 1], [0, 1]]), _CHANCE_COLOUR),
            self._nested,
            PlottedCurve(grid.roc(cell).to_numpy().T, CHOSEN_COLOUR, f"this cell {grid.accuracy[cell]:.2f} (tuning)"),
        ]

    @cached_property
    def _nested(self) -> PlottedCurve:
        return PlottedCurve(self._found.roc().to_numpy().T, _NESTED_COLOUR, f"nested {self._found.nested:.2f}")


class SurvivalCurves:
    legend_at: Final = "lower left"
    caption = (
        "Kaplan-Meier curves of the samples below and above the median out-of-fold score. They allow for no "
        "covariate, and support no test."
    )

    def __init__(self, found: Findings, follow_up: Floats) -> None:
        self._found, self._follow_up = found, follow_up
        self.x_title = found.study.time_title
        self.y_title = "Cause-specific survival" if found.study.has_competing else "Free of the event"
        self.x_end = float(follow_up.max()) or 1.0

    def lines(self, cell: Cell) -> list[PlottedCurve]:
        scores = self._found.scores_at(cell).to_numpy()
        is_high = scores > np.median(scores)
        halves = zip((~is_high, is_high), CLASS_COLOURS, ("lower scores", "higher scores"), strict=True)
        return [PlottedCurve(self._steps(members), colour, label) for members, colour, label in halves if members.any()]

    def _steps(self, members: np.ndarray) -> Floats:
        time, event = self._follow_up[members], self._found.study.is_case[members]
        order = time.argsort()
        curve = Curve.fit(time[order], event[order].astype(np.int32), spacing=self.x_end / _MOST_STEPS)
        return np.stack([curve.time.repeat(2)[1:], curve.estimate.repeat(2)[:-1]])


def curves_of(found: Findings) -> RocCurves | SurvivalCurves:
    follow_up = found.study.target.follow_up
    return RocCurves(found) if follow_up is None else SurvivalCurves(found, follow_up)
