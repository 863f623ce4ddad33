"""Setting panels on a page so that no text is clipped: it is measured first, and wrapped or given room.

Lengths are in inches, from the top left corner.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from xtile_widget.core.errors import InputError
from xtile_widget.reports.common.drawing import JournalFigure, journal_figure
from xtile_widget.reports.common.fonts import drawable, fonts_for
from xtile_widget.reports.common.style import MM_IN_AN_INCH, FigureStyle

LINE = 0.125  # The height of a line of text.
MARGIN = 0.07
TICKS = 0.1  # From an axis to its tick labels.
_TITLE_LINE, _LETTER_WIDTH, _LEAST_PLOT = 0.145, 0.2, 0.6


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = 7) -> float:
    text = drawable(text)
    font = FontProperties(family=fonts_for(text).families, size=size)
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n") if line]
    return 1.03 * max(widths, default=0) / 72  # Hinting and bold type widen it a little.


def widest(texts: Sequence[str], size: float = 7) -> float:
    return max((text_width(text, size) for text in texts), default=0.0)


def wrap(text: str, width: float, size: float = 7) -> str:
    """Broken after spaces and underscores, or anywhere in a word that is too long, as Chinese is."""
    text = drawable(text)
    if text_width(text, size) <= width:
        return text
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in re.split("(?<=[ _])", paragraph):
            for piece in [word] if text_width(word.strip(), size) <= width else word:
                if lines[-1] and text_width((lines[-1] + piece).strip(), size) > width:
                    lines.append("")
                lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def text_height(text: str) -> float:
    return LINE * (drawable(text).count("\n") + 1) if text else 0.0


def are_apart(ticks: Mapping[float, str], scale: float, size: float = 7) -> bool:
    """Whether labels leave a gap on an axis with `scale` inches to the unit."""
    return all(
        (right - left) * scale >= (text_width(ticks[left], size) + text_width(ticks[right], size)) / 2 + 0.04
        for left, right in pairwise(sorted(ticks))
    )


def thinned(ticks: Mapping[float, str], scale: float) -> dict[float, str]:
    """Every second or third tick, until the labels are apart. That of an overflow bar, such as ">100", always stays."""
    ends = {place: text for place, text in ticks.items() if text.startswith(("≤", ">"))}
    free = [tick for tick in ticks.items() if tick[0] not in ends and are_apart(dict([tick]) | ends, scale)]
    choices = (dict(free[::every]) | ends for every in range(1, len(free) + 1))
    return next((choice for choice in choices if are_apart(choice, scale)), ends)


def checked_room(inches: float, side: str, least: float = _LEAST_PLOT) -> float:
    if inches < least:
        raise InputError(
            f"The figure's labels leave no room for its plot. Make it at least "
            f"{(least - inches) * MM_IN_AN_INCH + 1:.0f} mm {side}, or shorten the names."
        )
    return inches


@dataclass(frozen=True)
class FigurePage:
    figure: JournalFigure

    def _at(self, x: float, y: float) -> tuple[float, float]:
        return x / self.figure.get_figwidth(), 1 - y / self.figure.get_figheight()

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        (x0, y0), (x1, y1) = self._at(left, top + height), self._at(left + width, top)
        return self.figure.add_axes((x0, y0, x1 - x0, y1 - y0))

    def write(self, x: float, top: float, text: str, **style: Any) -> None:
        """Lines are set one by one, so that they are equally far apart in every script."""
        step = _TITLE_LINE if style.get("size", 7) > 7 else LINE
        for place, line in enumerate(drawable(text).split("\n") if text else []):
            self.figure.text(*self._at(x, top + step * (place + 0.75)), line, **style)

    def write_upwards(self, left: float, middle: float, text: str) -> None:
        for place, line in enumerate(text.split("\n")):
            at = self._at(left + LINE * (place + 0.75), middle)
            self.figure.text(*at, line, rotation=90, rotation_mode="anchor", ha="center")

    def line(self, points: Sequence[tuple[float, float]], color: str = "black", lw: float = 0.6, **style: Any) -> None:
        x, y = zip(*(self._at(*point) for point in points), strict=True)
        self.figure.add_artist(Line2D(x, y, color=color, lw=lw, **style))


class PanelLayout(NamedTuple):
    """The room that a plot needs above and below it. `draw` gets its column's left edge and the plot's top."""

    above: float
    below: float
    draw: Callable[[FigurePage, float, float], None]


class FigureColumn(NamedTuple):
    """`plan` gets the column's width and the plot's height."""

    title: str
    plan: Callable[[float, float], PanelLayout]
    share: float = 1.0


def compose(
    rows: Sequence[Sequence[FigureColumn]], style: FigureStyle, width: float, plot_height: float, lettered: bool = False
) -> JournalFigure:
    """Plots of one height, level in each row. `width` and `plot_height` serve where the style has no size."""
    usual, width = width, style.width(width)
    unit = (width - 2 * MARGIN) / max(sum(column.share for column in row) for row in rows)
    indent = _LETTER_WIDTH if lettered else 0.0
    titles = [[wrap(column.title, unit * column.share - indent - MARGIN, 8) for column in row] for row in rows]
    headings = [max(map(text_height, row)) * _TITLE_LINE / LINE + 0.06 for row in titles]
    plot_height = style.height or plot_height * width / usual
    while True:  # A lower plot may need more room for its labels.
        panels = [[column.plan(unit * column.share, plot_height) for column in row] for row in rows]
        aboves = [heading + max(panel.above for panel in row) for heading, row in zip(headings, panels, strict=True)]
        belows = [max(panel.below for panel in row) + MARGIN for row in panels]
        around = MARGIN + sum(aboves) + sum(belows)
        if style.height is None or (room := (style.height - around) / len(rows)) >= plot_height:
            break
        plot_height = checked_room(room, "taller" if len(rows) == 1 else "taller for each row")
    with journal_figure(figsize=(width, style.height or around + plot_height * len(rows))) as figure:
        page = FigurePage(figure)
        top, letter = MARGIN, ord("A")
        for number, row in enumerate(rows):
            left = MARGIN
            for column, title, panel in zip(row, titles[number], panels[number], strict=True):
                page.write(left, top, chr(letter) if lettered else "", weight="bold", size=10)
                page.write(left + indent, top, title, size=8)
                panel.draw(page, left, top + aboves[number])
                left, letter = left + unit * column.share, letter + 1
            top += aboves[number] + plot_height + belows[number]
    return figure


@dataclass(frozen=True)
class Frame:
    """A plot's axes with their labels, fitted into a column. `left` is from the column's edge."""

    left: float
    width: float
    height: float
    x_title: str
    y_title: str
    y_labels: float  # The room for the labels of the ticks.
    x_labels: float = LINE

    @classmethod
    def of(
        cls,
        column: float,
        height: float,
        titles: tuple[str, str],
        y_labels: Sequence[str],
        left: float = 0.0,
        right: float = 0.14,
    ) -> "Frame":
        """`left` and `right` are the least margins."""
        y_title, labels = wrap(titles[1], height + 0.1), widest(y_labels) + TICKS + 0.05
        left = max(left, text_height(y_title) + labels)
        width = checked_room(column - left - right, "wider for each panel")
        return cls(left, width, height, wrap(titles[0], width + right), y_title, labels)

    @property
    def below(self) -> float:
        return TICKS + self.x_labels + text_height(self.x_title)

    def draw(self, page: FigurePage, left: float, top: float, drop: float = 0.0) -> Axes:
        """The x title goes lower by `drop`."""
        left += self.left
        page.write_upwards(left - self.y_labels - text_height(self.y_title), top + self.height / 2, self.y_title)
        page.write(left + self.width / 2, top + self.height + drop + TICKS + self.x_labels, self.x_title, ha="center")
        return page.axes(left, top, self.width, self.height)
