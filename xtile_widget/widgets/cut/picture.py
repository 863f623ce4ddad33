"""Putting a scene's triangle on a grid canvas."""

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import shortened
from xtile_widget.core.results import format_number
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common.tiles import Paint, signed_scale, triangle_colours
from xtile_widget.reports.cut.scene import Scene
from xtile_widget.widgets.common.grid import GridAxis, GridCanvas, Legend


def set_triangle(canvas: GridCanvas, scene: Scene) -> None:
    triangle, symbol = scene.triangle, scene.searched.outcome.symbol
    x, y = (GridAxis(shortened(title, 45), scene.cut_labels, triangle.cuts.tolist()) for title in scene.axis_titles)
    symbol, strip = (f"with the held cuts, {symbol}", "merged") if any(scene.held) else (symbol, "1 cut")
    canvas.set_grid("triangle", x, y, triangle.statistic, symbol, triangle.patients, strip)


def set_picture(canvas: GridCanvas, scene: Scene, paint: Paint, palette: str, cloud: Ints | None = None) -> None:
    outcome, top, inset = scene.searched.outcome, format_number(paint.top), scene.paint_inset(paint.top)
    canvas.set_paint(
        paint.codes,
        triangle_colours(palette),
        Legend(signed_scale(palette), outcome.words.colour_ends, [top, f"{outcome.statistic_name} = 0", top]),
        contour=paint.contour,
        strip_contour=paint.strip_contour,
        cloud=None if cloud is None else scene.triangle.place(cloud) + 0.5,
        inset=inset.codes if inset else None,
    )


def set_reading(canvas: GridCanvas, scene: Scene, pinned: Grouping) -> None:
    """The read-out of the pinned cuts themselves, which may lie between those of the triangle."""
    division = (scene.validation.found if scene.validation else pinned).division
    free = slice(len(scene.held.below), -len(scene.held.above) or None)
    cuts = [str(cut) for cut in division.cuts[free]]
    canvas.set_reading(scene.cell_of(pinned.cuts), cuts, division.sizes[free], division.statistic)
