"""Survival curves with their key and their numbers at risk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common import shapes
from xtile_widget.reports.common.layout import (
    LINE,
    FigurePage,
    Frame,
    PanelLayout,
    are_apart,
    text_height,
    widest,
    wrap,
)
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.common.time_axis import TimeAxis, crowded
from xtile_widget.survival.curves import Curve

_SWATCH, _GAP, _COUNT_SIZE, _DASHES = 0.2, 0.12, 6.5, (3, 1.5)
_GREY = "#555555"


class NamedCurve(NamedTuple):
    curve: Curve
    name: str  # Heads its row of numbers at risk. Without one it has no row.
    colour: str
    is_dashed: bool = False


class KeyRow(NamedTuple):
    """Without a colour it is a heading."""

    name: str
    colour: str = ""
    is_dashed: bool = False
    cells: Sequence[str] = ()


@dataclass(frozen=True)
class Key:
    """A legend that may have columns of figures, and a note such as the P value below it."""

    rows: Sequence[KeyRow]
    note: str = ""

    def fitted(self, width: float) -> "Key":
        """Wrapped, the titles of its columns first."""
        rows = list(self.rows)
        if self.width > width:
            rows = [
                row._replace(cells=[wrap(cell, 0.6) for cell in row.cells]) if not row.colour else row for row in rows
            ]
        room = max(width - _SWATCH - sum(Key(rows)._columns), 0.3)
        return Key([row._replace(name=wrap(row.name, room)) for row in rows], wrap(self.note, width))

    @property
    def _columns(self) -> list[float]:
        return [_GAP + widest(cells) for cells in zip(*(row.cells for row in self.rows if row.cells), strict=True)]

    @property
    def _table_width(self) -> float:
        return _SWATCH + widest([row.name for row in self.rows]) + sum(self._columns)

    @property
    def width(self) -> float:
        return max(self._table_width, widest([self.note]))

    @property
    def height(self) -> float:
        return sum(map(_row_height, self.rows)) + (text_height(self.note) + 0.04 if self.note else 0)

    def draw(self, page: FigurePage, left: float, top: float) -> None:
        rights = left + self._table_width - sum(self._columns) + np.cumsum(self._columns)
        for row in self.rows:
            ink = "black" if row.colour else _GREY
            if row.colour:
                _swatch(page, left, top, row.colour, row.is_dashed)
            page.write(left + (_SWATCH if row.colour else 0), top, row.name, color=ink)
            for right, cell in zip(rights, row.cells, strict=False):
                page.write(right, top, cell, ha="right", color=ink)
            top += _row_height(row)
        page.write(left, top + 0.04, self.note)


class _Placing(NamedTuple):
    """The key, the heading of the numbers at risk, and the rest of the key, which goes below them."""

    key: Key
    corner: tuple[float, float] | None = None
    heading: str = "At risk"
    rest: Key = Key([])


def _row_height(row: KeyRow) -> float:
    return max(map(text_height, [row.name, *row.cells]))


def _swatch(page: FigurePage, left: float, top: float, colour: str, is_dashed: bool) -> None:
    ends = [(left + x, top + 0.48 * LINE) for x in (0, _SWATCH - 0.05)]
    page.line(ends, color=colour, lw=1.4, dashes=(2, 1) if is_dashed else (), solid_capstyle="butt")


@dataclass(frozen=True)
class SurvivalPlot:
    """`overhang` is the room that the names of the numbers at risk may take to the left of the column."""

    curves: Sequence[NamedCurve]
    key: Key
    axis: TimeAxis
    y_title: str
    bands: bool = False
    overhang: float = 0.0

    @classmethod
    def of(
        cls, grouping: Grouping, rows: Sequence[KeyRow], style: FigureStyle, bands: bool, note: str = ""
    ) -> "SurvivalPlot":
        """`rows` has one for each group, perhaps after a heading. The numbers at risk take their names."""
        outcome, groups = grouping.cohort.outcome, [row for row in rows if row.colour]
        curves, kinds = [], {}
        for group, curve, kind, is_dashed, has_risk_row in grouping.curves:
            name = ", ".join(filter(None, [groups[group].name, kind])) if has_risk_row else ""
            curves.append(NamedCurve(curve, name, groups[group].colour, is_dashed))
            if kind:
                kinds[kind] = KeyRow(kind if has_risk_row else f"{kind} event", _GREY, is_dashed)
        axis = TimeAxis.of(outcome, float(grouping.cohort.patients.response.max()), style)
        return cls(curves, Key([*rows, *kinds.values()], note), axis, outcome.panel_title(style.endpoint), bands)

    def plan(self, width: float, height: float) -> PanelLayout:
        counted, levels = [each for each in self.curves if each.name], self._levels()
        half_count = widest([f"{each.curve.at_risk[0]:,.0f}" for each in counted], _COUNT_SIZE) / 2
        indent = _SWATCH + widest([each.name for each in counted]) + 0.13 + half_count
        # Long names get a line of their own, above their counts.
        is_stacked = indent > 0.36 * width + self.overhang
        titles, least_left = (self.axis.title, self.y_title), 0 if is_stacked else indent - self.overhang
        frame = Frame.of(width, height, titles, list(levels.values()), least_left, max(half_count, 0.14))
        indent = frame.left if is_stacked else max(indent, 0.5)
        scale, room = frame.width / self.axis.end, indent + frame.width
        ticks, counts = self._ticks([each.curve for each in counted], scale)
        names = [wrap(each.name, room - _SWATCH) for each in counted]
        key, corner, heading, rest = self._placed_key(width, frame, max(levels))
        heading, rest = wrap(heading, room / 1.08), rest.fitted(room)
        heights = [text_height(name) + is_stacked * (LINE + 0.02) for name in names]
        above = 0 if corner else key.height + _GAP * bool(key.rows)

        def draw(page: FigurePage, left: float, top: float) -> None:
            axes, origin = frame.draw(page, left, top), left + frame.left
            self._draw_curves(axes)
            axes.set_xticks(list(ticks), list(ticks.values()))
            axes.set_yticks(list(levels), list(levels.values()))
            axes.set(xlim=(0, self.axis.end), ylim=(0, max(levels) * 1.02))
            x, y = corner or (min(0, width - frame.left - key.width), -above)
            key.draw(page, origin + x, top + y)
            top += height + frame.below
            page.write(origin - indent, top, heading, weight="bold")
            top += text_height(heading) + 0.02
            for each, name, row, row_height in zip(counted, names, counts, heights, strict=True):
                _swatch(page, origin - indent, top, each.colour, each.is_dashed)
                page.write(origin - indent + _SWATCH, top, name)
                for tick, count in row.items():
                    line = top + is_stacked * text_height(name)
                    page.write(origin + tick * scale, line, count, ha="center", size=_COUNT_SIZE)
                top += row_height
            rest.draw(page, origin - indent, top)

        return PanelLayout(above, frame.below + text_height(heading) + 0.02 + sum(heights) + rest.height, draw)

    def _placed_key(self, width: float, frame: Frame, highest: float) -> _Placing:
        """In a free corner, or else above the plot. The numbers at risk stand in for one that has only names."""
        key = self.key.fitted(width - frame.left)
        if corner := self._free_corner(key, frame, highest):
            return _Placing(key, corner)
        if key.note or any(row.cells for row in key.rows):
            return _Placing(self.key.fitted(width))
        heading = ", by ".join(["At risk", *(row.name for row in self.key.rows if not row.colour)])
        is_told = all(each.name for each in self.curves)
        rest = [row for row in self.key.rows if row.is_dashed and not is_told]
        return _Placing(Key([]), None, heading, Key(rest))

    def _ticks(self, curves: list[Curve], scale: float) -> tuple[dict[float, str], list[dict[float, str]]]:
        for most in range(min(max(int(scale * self.axis.end / 0.3), 3), 9), 0, -1):
            times = self.axis.ticks(most)
            ticks = {time: shapes.tick_text(time) for time in times.tolist()}
            # Converting the unit must not move a tick past a patient whose time is exactly there.
            at_risk = [curve.at_risk_at(times * self.axis.per_unit * (1 - 1e-12)) for curve in curves]
            counts = [{time: f"{count:,}" for time, count in zip(ticks, row, strict=True)} for row in at_risk]
            if are_apart(ticks, scale) and all(are_apart(row, scale, _COUNT_SIZE) for row in counts):
                break
            if self.axis.step:
                raise crowded(self.axis)
        return ticks, counts

    def _span(self, each: NamedCurve, start: float, stop: float) -> tuple[float, float]:
        """The lowest and highest that a curve or its band gets between two times of the axis."""
        curve, times = each.curve, np.array([start, stop]) * self.axis.per_unit
        if times[0] > curve.time[-1]:
            return math.inf, -math.inf
        first, last = np.searchsorted(curve.time, times, side="right")
        steps = slice(max(first - 1, 0), last)
        heights = np.concatenate([curve.estimate[steps], *(curve.band(steps) if self.bands and each.name else ())])
        return float(np.nanmin(heights)), float(np.nanmax(heights))

    def _levels(self) -> dict[float, str]:
        """Survival runs to 100%. Incidences may all be low."""
        highest = max(self._span(each, 0, self.axis.end)[1] for each in self.curves)
        step = shapes.round_step(min(max(1.1 * highest, 0.05), 1), 5)
        levels = shapes.multiples(step, 0, math.ceil(min(max(1.1 * highest, 0.05), 1) / step - 1e-9))
        return {level: f"{level:.0%}" for level in levels.tolist()}

    def _free_corner(self, key: Key, frame: Frame, highest: float) -> tuple[float, float] | None:
        """Where in the plot the key would touch no curve, from the plot's top left."""
        pad = 0.07
        right, bottom = frame.width - key.width, frame.height - key.height - pad
        for x, y in [(pad, bottom), (right, 0.0), (pad, 0.0), (right, bottom)] if min(right, bottom) >= pad else []:
            start, stop = (max(edge, 0) / frame.width * self.axis.end for edge in (x - pad, x + key.width + pad))
            high, low = ((1 - edge / frame.height) * highest * 1.02 for edge in (y - pad, y + key.height + pad))
            if all(top < low or foot > high for foot, top in (self._span(each, start, stop) for each in self.curves)):
                return x, y
        return None

    def _draw_curves(self, axes: Axes) -> None:
        unit, mark = np.array([[self.axis.per_unit], [1.0]]), 0.011 * max(self._levels())
        for curve, name, colour, is_dashed in self.curves:
            end = min(float(curve.time[-1]), self.axis.end * self.axis.per_unit) or 1.0
            steps = shapes.drawn_steps(curve, end, 2000)
            path, dashes = shapes.step_path(curve, steps) / unit, _DASHES if is_dashed else ()
            axes.plot(*path, drawstyle="steps-post", color=colour, dashes=dashes, linewidth=1.1 if name else 0.7)
            if name:
                axes.plot(*shapes.censor_path(curve, end, 150, mark) / unit, color=colour, linewidth=0.4)
            if name and self.bands:
                axes.fill(*shapes.band_path(curve, steps) / unit, color=colour, alpha=0.15, linewidth=0)
