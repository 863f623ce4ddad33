"""The two plots that follow the cursor: the marker's histogram, and the groups' curves or outcomes."""

from typing import Any

import ipywidgets as ipw
import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import shortened
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.reports.common import shapes
from xtile_widget.reports.common.shapes import GROUP_COLOURS, Histogram, round_ticks, tick_text
from xtile_widget.reports.common.time_axis import TimeAxis
from xtile_widget.widgets.common.parts import styled
from xtile_widget.widgets.common.plots import Plot, draw

_STEPS_DRAWN = 220
_CENSOR_MARKS_DRAWN = 45
_CURVES_IN_FULL = 4  # More curves share the points of so many, or a drag would lag.
_CUT_LINE_COLOUR = "#7a7f8a"


class CutPlots(ipw.VBox):
    """Every axis runs from 0 to 1 with its own labels, so that no marker or time is too large or small for float32."""

    def __init__(self) -> None:
        self._histogram_plot, self._outcome_plot = Plot("histogram", 122), Plot("outcome", 250)
        self.bars = self._histogram_plot.add_lines(fill="inside", stroke_width=0.7)
        self.fills = self._outcome_plot.add_lines(fill="inside", stroke_width=0, fill_opacities=[0.2] * 10)
        self.lines = self._outcome_plot.add_lines(stroke_width=1.6, fill_opacities=[0.2] * 10)
        self.dashed = self._outcome_plot.add_lines(stroke_width=1.3, line_style="dashed", interpolation="step-after")
        self._names: tuple[str, ...] = ()
        self.at_risk = ipw.HTML(layout=ipw.Layout(margin="0", min_height="68px"))
        super().__init__([self._histogram_plot.figure, self._outcome_plot.figure, self.at_risk])
        styled(self, "xt-right")

    def load(self, plotted: Cohort) -> None:
        histogram = self._histogram = Histogram.of(plotted)
        counts = shapes.count_ticks(histogram.tallest)
        self._histogram_plot.set_axis(
            "x", shortened(plotted.scale.title, 55), 0, histogram.edges.size - 1, histogram.ticks
        )
        self._histogram_plot.set_axis("y", "Patients", 0, histogram.tallest, {tick: tick_text(tick) for tick in counts})

        outcome, plot = plotted.outcome, self._outcome_plot
        low, high = self._range = outcome.axis_range(plotted.patients)
        ticks = {
            round((tick - low) / (high - low), 4): f"{tick:.0%}" if outcome.is_share else tick_text(tick)
            for tick in round_ticks(low, high, 5)
        }
        plot.set_axis("y", outcome.panel_title(), -0.005, 1.02, ticks)
        self.lines.interpolation, self.lines.fill = (
            ("step-after", "none") if outcome.has_curves else ("linear", "inside")
        )
        self.at_risk.value, self._names = "", ()
        for mark in (self.dashed, self.fills):
            draw(mark, [], [])
        if outcome.has_curves:
            self._end = float(plotted.patients.response.max()) or 1.0
            self._times = TimeAxis.of(outcome, self._end).ticks()
            ticks = {round(time / self._end, 4): tick_text(time) for time in self._times}
            plot.set_axis("x", outcome.time_title, 0, 1, ticks)

    def show(self, grouping: Grouping, bands: bool, intervals: bool) -> None:
        colours = [GROUP_COLOURS[name] for name in grouping.names]
        histogram = self._histogram
        cut_lines = [[(histogram.position(cut), y) for y in (np.nan, 0, histogram.tallest)] for cut in grouping.cuts]
        # Sent back to back, the plots are painted in one frame.
        with self.bars.hold_sync(), self.fills.hold_sync(), self.lines.hold_sync(), self.dashed.hold_sync():
            draw(self.bars, [*histogram.bars(grouping.cuts), np.concatenate(cut_lines).T], [*colours, _CUT_LINE_COLOUR])
            outcome = grouping.cohort.outcome
            if outcome.has_curves:
                self._show_curves(grouping, outcome, colours, bands and intervals)
            else:
                self._show_boxes(grouping, outcome, colours, intervals)

    def _show_curves(self, grouping: Grouping, outcome: Outcome, colours: list[str], bands: bool) -> None:
        scale, is_large = np.array([[self._end], [1.0]]), grouping.cohort.n > 10 * _STEPS_DRAWN
        shapes_of: dict[Any, tuple[list[Floats], list[str]]] = {
            mark: ([], []) for mark in (self.lines, self.dashed, self.fills)
        }
        curves = outcome.curves(grouping, self._end / _STEPS_DRAWN / 4) if is_large else grouping.curves
        share = _CURVES_IN_FULL / max(len(curves), _CURVES_IN_FULL)
        for each in curves:
            steps = shapes.drawn_steps(each.curve, self._end, round(share * _STEPS_DRAWN))
            marks = (
                [shapes.censor_path(each.curve, self._end, round(share * _CENSOR_MARKS_DRAWN))]
                if each.has_risk_row
                else []
            )
            drawn = {
                self.dashed if each.is_dashed else self.lines: np.hstack([shapes.step_path(each.curve, steps), *marks])
            }
            if bands and each.has_risk_row:
                drawn[self.fills] = shapes.band_path(each.curve, steps)
            for mark, path in drawn.items():
                shapes_of[mark][0].append(path / scale)
                shapes_of[mark][1].append(colours[each.group])
        for mark, (paths, own_colours) in shapes_of.items():
            if paths or len(mark.x):
                draw(mark, paths, own_colours)

    def show_at_risk(self, grouping: Grouping) -> None:
        rows = ['<div class="xt-risk xt-note"><b>At risk</b></div>']
        for group, curve, kind, is_dashed, has_risk_row in grouping.curves:
            if has_risk_row:
                name = grouping.names[group]
                cells = "".join(
                    f'<span style="left:{time / self._end:.2%}">{count:,}</span>'
                    for time, count in zip(self._times.tolist(), curve.at_risk_at(self._times).tolist(), strict=True)
                )
                label = f"{name} {'┄' if is_dashed else '—'}" if kind else name
                rows.append(f'<div class="xt-risk"><b style="color:{GROUP_COLOURS[name]}">{label}</b>{cells}</div>')
        self.at_risk.value = "".join(rows)

    def _show_boxes(self, grouping: Grouping, outcome: Outcome, colours: list[str], intervals: bool) -> None:
        if self._names != grouping.names:
            self._names = grouping.names
            title = outcome.box_title(intervals)
            self._outcome_plot.set_axis("x", title, -0.6, len(colours) - 0.4, dict(enumerate(grouping.names)))
        low, high = self._range
        boxes, lines = (
            [(path - [[0], [low]]) / np.array([[1], [high - low]]) for path in paths]
            for paths in shapes.box_paths(outcome.boxes(grouping))
        )
        gap = np.array([[0], [np.nan]])
        outlines = [np.hstack([box, gap, line]) for box, line in zip(boxes, lines, strict=True)]
        draw(self.lines, boxes if outcome.whiskers_are_intervals and not intervals else outlines, colours)
