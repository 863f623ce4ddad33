"""A bqplot figure made for quick updates: fixed scales, and marks that are created once."""

from collections.abc import Sequence
from typing import Any

import bqplot
import ipywidgets as ipw
import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.widgets.common.parts import styled

# The numbers at risk in style.css line up with these.
_MARGINS = {"top": 8, "right": 18, "bottom": 40, "left": 70}


class Plot:
    def __init__(self, name: str, height: int) -> None:
        self._scales = {axis: bqplot.LinearScale(min=0, max=1, allow_padding=False) for axis in "xy"}
        self._axes = {
            "x": bqplot.Axis(scale=self._scales["x"], grid_lines="none", label_offset="33px"),
            "y": bqplot.Axis(scale=self._scales["y"], grid_lines="none", label_offset="50px", side="left"),
        }
        self.figure = bqplot.Figure(
            axes=list(self._axes.values()),
            fig_margin=_MARGINS,
            padding_y=0,
            display_toolbar=False,
            layout=ipw.Layout(height=f"{height}px", width="auto"),
        )
        styled(self.figure, f"xt-{name}")

    def set_axis(self, axis: str, title: str, low: float, high: float, ticks: dict[float, str]) -> None:
        scale, view = self._scales[axis], self._axes[axis]
        # bqplot writes the ticks a frame after they change, with the labels that it had then. So the labels go first,
        # in a message of their own, and the ticks always change. It looks a label up by the number as JavaScript text.
        with view.hold_sync():
            view.label, view.tick_values = title, None
        view.tick_labels = {np.format_float_positional(tick, trim="-"): text for tick, text in ticks.items()}
        with scale.hold_sync():
            scale.min, scale.max = float(low), float(high)
        view.tick_values = np.array(list(ticks), float)

    def add_lines(self, **style: Any) -> bqplot.Lines:
        mark = bqplot.Lines(scales=self._scales, preserve_domain={"x": True, "y": True}, **style)
        self.figure.marks = [*self.figure.marks, mark]
        return mark


def draw(mark: bqplot.Lines, paths: Sequence[Floats], colours: Sequence[str]) -> None:
    """Show 2 x n paths in one message. Shorter ones start with a gap; empty ones are omitted."""
    shown = [(path, colour) for path, colour in zip(paths, colours, strict=True) if np.isfinite(path[1]).any()]
    points = np.empty((2, len(shown), max((path.shape[1] for path, _ in shown), default=0)), np.float32)
    for line, (path, _) in enumerate(shown):
        points[0, line], points[1, line] = 0, np.nan
        points[:, line, -path.shape[1] :] = path
    with mark.hold_sync():
        mark.x, mark.y = points if shown else ([], [])
        mark.colors = [colour for _, colour in shown] or mark.colors
