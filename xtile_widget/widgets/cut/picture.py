"""Putting the X-tile triangle on a grid canvas."""

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import shortened
from xtile_widget.core.results import format_number
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common.tiles import signed_scale, triangle_colours
from xtile_widget.reports.cut.triangle import axis_titles, inset_paint_of, paint_of
from xtile_widget.widgets.common.grid import GridAxis, GridCanvas, Legend
from xtile_widget.work.cut.triangle import TriangleData


def set_triangle(canvas: GridCanvas, data: TriangleData) -> None:
    triangle, symbol = data.triangle, data.cohort.outcome.symbol
    x, y = (GridAxis(shortened(title, 45), data.cut_labels, triangle.cuts.tolist()) for title in axis_titles(data))
    symbol, strip = (f"with the held cut-points, {symbol}", "merged") if any(data.held) else (symbol, "single")
    canvas.set_grid("triangle", x, y, triangle.statistic, symbol, triangle.patients, strip)


def set_picture(canvas: GridCanvas, data: TriangleData, palette: str, resampled_cuts: Ints | None) -> None:
    outcome, paint = data.cohort.outcome, paint_of(data)
    top, inset = format_number(paint.top), inset_paint_of(data, paint.top)
    canvas.set_paint(
        paint.codes,
        triangle_colours(palette),
        Legend(signed_scale(palette), outcome.words.colour_ends, [top, f"{outcome.statistic_name} = 0", top]),
        contour=paint.contour,
        strip_contour=paint.strip_contour,
        cloud=None if resampled_cuts is None else data.triangle.place(resampled_cuts) + 0.5,
        inset=inset.codes if inset else None,
    )


def set_reading(canvas: GridCanvas, data: TriangleData, chosen: Grouping) -> None:
    """The read-out of the pinned cut-points themselves, which may lie between those of the triangle."""
    division, free = chosen.division, slice(len(data.held.below), -len(data.held.above) or None)
    cuts = [str(cut) for cut in division.cuts[free]]
    canvas.set_reading(data.cell_of(chosen.cuts), cuts, division.sizes[free], division.statistic)
