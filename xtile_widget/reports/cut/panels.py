"""The triangle, the histogram and the box plots, each fitted into a column of a figure."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from xtile_widget.core.arrays import Ints
from xtile_widget.core.results import format_number
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common import shapes
from xtile_widget.reports.common.layout import (
    LINE,
    FigurePage,
    Frame,
    PanelLayout,
    are_apart,
    text_height,
    thinned,
    widest,
    wrap,
)
from xtile_widget.reports.common.shapes import GROUP_COLOURS, Histogram
from xtile_widget.reports.common.tiles import Paint, signed_scale, triangle_colours
from xtile_widget.reports.cut.triangle import CUT_POINT_TITLES, axis_titles, inset_paint_of, paint_of
from xtile_widget.work.cut.triangle import TriangleData

_LONGEST_LEVEL, _STRIP, _COLOUR_BAR = 0.8, 0.15, 0.28


@dataclass(frozen=True)
class _Ticks:
    """Numbers that would collide are thinned out; levels are turned on end."""

    labels: dict[float, str]
    are_turned: bool

    @classmethod
    def fitted(cls, labels: dict[float, str], frame: Frame, span: float, are_levels: bool) -> tuple["_Ticks", Frame]:
        # The last label may reach past the plot's right edge.
        spill = widest([labels[max(labels)]]) / 2 - (span - max(labels)) * frame.width / span - 0.14
        narrower = replace(frame, width=frame.width - max(spill, 0))
        if not are_levels:
            return cls(thinned(labels, narrower.width / span), False), narrower
        if spill < 0.2 and are_apart(labels, narrower.width / span):
            return cls(labels, False), narrower
        length, room = _LONGEST_LEVEL, max(frame.width / len(labels) - 0.03, LINE)
        while any(text_height(wrap(text, length)) > room for text in labels.values()):
            if length > widest(list(labels.values())):
                break
            length += 0.1
        labels = {at: wrap(text, length) for at, text in labels.items()}
        return cls(labels, True), replace(frame, x_labels=widest(list(labels.values())) + 0.03)

    def set_on(self, axes: Axes) -> None:
        axes.set_xticks(list(self.labels), list(self.labels.values()), rotation=90 if self.are_turned else 0)


@dataclass(frozen=True)
class TrianglePlot:
    data: TriangleData
    grouping: Grouping
    palette: str = "classic"
    resampled_cuts: Ints | None = None
    is_small: bool = False  # Its heading names the marker.

    def plan(self, width: float, height: float) -> PanelLayout:
        data, count = self.data, self.data.triangle.cuts.size
        low, high = CUT_POINT_TITLES if self.is_small else axis_titles(data)
        low = low if any(data.held) else low.replace("Lower", "Lower or only", 1)
        places = np.unique(np.linspace(0, count - 1, count if count <= 6 else 5).round().astype(int))
        labels = {place + 0.5: data.cut_labels[place] for place in places.tolist()}
        y_labels = [wrap(label, _LONGEST_LEVEL) for label in labels.values()]
        frame = Frame.of(width, height, (low, high), y_labels)
        ticks, frame = _Ticks.fitted(labels, frame, count, bool(data.cohort.scale.levels))

        def draw(page: FigurePage, left: float, top: float) -> None:
            axes, paint = frame.draw(page, left, top, _STRIP), paint_of(data)
            strip = page.axes(left + frame.left, top + height + 0.05, frame.width, _STRIP - 0.05)
            self._draw_cells(axes, strip, paint)
            axes.set_yticks(list(labels), y_labels)
            ticks.set_on(strip)
            self._draw_scale(page, left + frame.left, top + height + _STRIP + frame.below + 0.06, frame.width, paint)

        return PanelLayout(0, _STRIP + frame.below + _COLOUR_BAR + text_height(self._ends(frame.width)[0]), draw)

    def _draw_cells(self, axes: Axes, strip: Axes, paint: Paint) -> None:
        data, palette = self.data, self.palette
        _show_cells(axes, paint.codes, palette)
        image = triangle_colours(palette)[np.diag(paint.codes)][None]
        strip.imshow(image, extent=(0, len(paint.codes), 0, 1), interpolation="none", aspect="auto")
        strip.set_yticks([])
        strip.spines[:].set_visible(False)
        for target, edges in ((axes, paint.contour), (strip, paint.strip_contour)):
            target.add_collection(LineCollection(list(edges.reshape(-1, 2, 2)), colors="white", linewidths=0.4), False)
        if self.resampled_cuts is not None:
            axes.plot(*(data.triangle.place(self.resampled_cuts).T + 0.5), ".", color="white", ms=1.2, mew=0, alpha=0.6)
        a, b = data.triangle.place(np.array(data.cell_of(self.grouping.cuts))) + 0.5
        for colour, width in (("black", 2.0), ("white", 0.9)):
            axes.plot(a, b, "o", mfc="none", mec=colour, mew=width, ms=5.5, clip_on=False)
        if inset := inset_paint_of(data, paint.top):
            small = axes.inset_axes((0.6, 0.04, 0.38, 0.38))
            _show_cells(small, inset.codes, palette)
            small.set(yticks=[], facecolor="none")
            small.set_title("Validation", size=6, pad=2)

    def _ends(self, width: float) -> tuple[str, str]:
        first, second = self.data.cohort.outcome.words.colour_ends
        return wrap(first, width - widest([second], 6) - 0.05, 6), second

    def _draw_scale(self, page: FigurePage, left: float, top: float, width: float, paint: Paint) -> None:
        outcome, right = self.data.cohort.outcome, left + width
        first, second = self._ends(width)
        page.write(left, top, first, size=6)
        top += text_height(first)
        page.write(right, top - LINE, second, size=6, ha="right")
        bar = page.axes(left, top, width, 0.07)
        bar.imshow(signed_scale(self.palette)[None], aspect="auto")
        bar.set_axis_off()
        end, middle = format_number(paint.top), f"0 ({outcome.statistic_name})"
        if widest([middle], 6) + 2 * widest([end], 6) + 0.1 > width:
            middle = f"0 ({outcome.symbol})"
        for x, text, side in ((left, end, "left"), (left + width / 2, middle, "center"), (right, end, "right")):
            page.write(x, top + 0.09, text, size=6, ha=side)


def _show_cells(axes: Axes, codes: Ints, palette: str) -> None:
    count = len(codes)
    alpha = 255 * np.tri(count, dtype=np.uint8)
    image = np.dstack([triangle_colours(palette)[codes], alpha])
    axes.imshow(image, origin="lower", extent=(0, count, 0, count), interpolation="none", aspect="auto")
    axes.spines[:].set_visible(False)
    axes.set_xticks([])


def plan_histogram(grouping: Grouping, width: float, height: float) -> PanelLayout:
    histogram, scale = Histogram.of(grouping.cohort), grouping.cohort.scale
    counts = {tick: shapes.tick_text(tick) for tick in shapes.round_ticks(0, histogram.tallest, 5) if tick % 1 == 0}
    frame, span = Frame.of(width, height, (scale.title, "Patients"), list(counts.values())), histogram.edges.size - 1
    ticks, frame = _Ticks.fitted(histogram.ticks, frame, span, bool(scale.levels))

    def draw(page: FigurePage, left: float, top: float) -> None:
        axes = frame.draw(page, left, top)
        for name, path in zip(grouping.names, histogram.bars(grouping.cuts), strict=True):
            bars = [path[:, start : start + 4].T for start in range(0, path.shape[1], 5)]
            axes.add_collection(PolyCollection(bars, facecolors=GROUP_COLOURS[name], linewidths=0), False)
        for cut in grouping.cuts:
            axes.axvline(histogram.position(cut), color="black", linewidth=0.5, dashes=(4, 3))
        ticks.set_on(axes)
        axes.set_yticks(list(counts), list(counts.values()))
        axes.set(xlim=(0, span), ylim=(0, histogram.tallest * 1.04))

    return PanelLayout(0, frame.below, draw)


def plan_boxes(
    grouping: Grouping, names: list[str], title: str, intervals: bool, width: float, height: float
) -> PanelLayout:
    outcome, count = grouping.cohort.outcome, grouping.count
    boxes = outcome.boxes(grouping)
    low, high = (0.0, 1.0) if outcome.is_share else (float(np.nanmin(boxes)), float(np.nanmax(boxes)))
    levels = {at: f"{at:.0%}" if outcome.is_share else shapes.tick_text(at) for at in shapes.round_ticks(low, high)}
    frame = Frame.of(width, height, (outcome.box_title(intervals), title), list(levels.values()))
    sizes = grouping.division.sizes
    labels = [
        wrap(f"{name}\nn = {size:,}", frame.width / count - 0.04) for name, size in zip(names, sizes, strict=True)
    ]
    frame = replace(frame, x_labels=max(map(text_height, labels)) + 0.02)

    def draw(page: FigurePage, left: float, top: float) -> None:
        axes = frame.draw(page, left, top)
        for name, box, lines in zip(grouping.names, *shapes.box_paths(boxes), strict=True):
            axes.fill(*box, facecolor=GROUP_COLOURS[name] + "55", edgecolor=GROUP_COLOURS[name])
            if intervals or not outcome.whiskers_are_intervals:
                axes.plot(*lines, color=GROUP_COLOURS[name])
        axes.set_xticks(range(count), labels)
        axes.set_yticks(list(levels), list(levels.values()))
        axes.set(xlim=(-0.5, count - 0.5), ylim=(0, 1) if outcome.is_share else axes.get_ylim())

    return PanelLayout(0, frame.below, draw)
