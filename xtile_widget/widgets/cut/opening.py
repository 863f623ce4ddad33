"""What stands in for the X-tile screen on a computer's first run: the triangle, which needs few kernels."""

import threading
from collections.abc import Callable

import ipywidgets as ipw

from xtile_widget.reports.cut.scene import Scene
from xtile_widget.widgets.common.grid import GridCanvas
from xtile_widget.widgets.common.parts import set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.cut.picture import set_picture, set_triangle
from xtile_widget.widgets.guidance.heading import heading_html
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.marker import Cuts

_COMING = (
    "The triangle shows the ways to cut the marker: the brighter, the more the groups differ. "
    "The best cuts, their plots and the corrected P will follow in a few seconds."
)


def search(analysis: Analysis, cuts: Cuts | None = None) -> None:
    """Work out all that the screen shows when it opens."""
    pinned = [] if cuts is None else [analysis.select(cuts).grouping]
    for grouping in [*pinned, *Scene(analysis).best.values()]:
        _ = grouping.division


class Opening(ipw.VBox):
    def __init__(self, lock: threading.RLock) -> None:
        self._heading, self._canvas, self.task = ipw.HTML(), styled(GridCanvas(), "xt-left"), Task(lock)
        set_visible(self.task.cancel_button, False)  # It would leave nothing to go on with.
        beside = styled(ipw.VBox([ipw.HTML(f"<p>{_COMING}</p>"), self.task]), "xt-right")
        super().__init__([self._heading, styled(ipw.HBox([self._canvas, beside]), "xt-panels")])
        styled(self, "xt-stand-in")

    def start(self, analysis: Analysis, cuts: Cuts, palette: str, then: Callable[[], object]) -> None:
        scene = Scene(analysis)
        self._heading.value = heading_html(analysis.subject, analysis.sentences()[1:])
        with self._canvas.hold_sync():
            set_triangle(self._canvas, scene)
            set_picture(self._canvas, scene, scene.paint_unsearched(), palette)
        self.task.run("Finding the best cuts", lambda _: search(analysis, cuts), lambda _: then())
