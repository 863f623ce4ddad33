"""The colours and the axis titles of the X-tile triangle, which the explorer and the figure share."""

from xtile_widget.reports.common.tiles import Paint, paint_triangle
from xtile_widget.work.cut.triangle import TriangleData

CUT_POINT_TITLES = "Lower cut-point", "Upper cut-point"


def axis_titles(data: TriangleData) -> tuple[str, str]:
    first, name = len(data.held.below) + 1, data.cohort.scale.title
    lower, upper = (f"Cut-point {first}", f"Cut-point {first + 1}") if any(data.held) else CUT_POINT_TITLES
    return f"{lower} ({name})", f"{upper} ({name})"


def paint_of(data: TriangleData) -> Paint:
    """Until the critical values are known, the outcome's usual one sets the brightness, so that noise looks dim."""
    triangle, limits, thresholds = data.triangle, data.limits_in(data.cohort), data.thresholds
    highest = float(triangle.statistic[triangle.allowed(limits)].max(initial=0))
    highest = max((float(data.cohort.criterion.shown(*each.statistic)) for each in data.best.values()), default=highest)
    if len(thresholds) < len(data.best):
        highest = max(highest, data.cohort.outcome.usual_threshold)
    return paint_triangle(triangle, limits, highest, thresholds)


def inset_paint_of(data: TriangleData, top: float) -> Paint | None:
    """The validation set's triangle, on the training set's cut-points and colour scale."""
    return None if data.inset is None else paint_triangle(data.inset, data.limits_in(data.plotted), top, {})
