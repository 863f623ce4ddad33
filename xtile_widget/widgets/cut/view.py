"""The three linked panels and their summary, for whichever division is under the cursor or pinned."""

import threading
from collections.abc import Callable

import ipywidgets as ipw
import numpy as np

from xtile_widget.core.arrays import Ints
from xtile_widget.core.results import format_number
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.reports.common.tiles import signed_scale, triangle_colours
from xtile_widget.reports.cut.scene import Look, Scene
from xtile_widget.reports.cut.tables import usual_horizon
from xtile_widget.widgets.common.grid import GridAxis, GridCanvas, Legend
from xtile_widget.widgets.common.parts import checkbox, on_change, set_visible, styled
from xtile_widget.widgets.common.trailing import Trailing
from xtile_widget.widgets.cut.plots import CutPlots
from xtile_widget.widgets.cut.summary import summary_html
from xtile_widget.work.analysis import Analysis


class CutView(ipw.VBox):
    """`on_pin` hears the cuts of a cell that the user pins on the canvas."""

    scene: Scene

    def __init__(self, lock: threading.RLock, on_pin: Callable[[tuple[float, ...]], object]) -> None:
        self._lock, self._on_pin = lock, on_pin
        self._pinned: Grouping | None = None
        self._shown: Grouping | None = None
        self._tables = Trailing(lock, self._show_tables)
        self._cloud: Ints | None = None
        self._shows_resamples = True
        self.canvas, self.plots, self.summary = styled(GridCanvas(), "xt-left"), CutPlots(), ipw.HTML()
        self.bands, self.colour_blind = checkbox("95% bands"), checkbox("Colour-blind palette")
        self.horizon = ipw.BoundedFloatText(max=1e300, step=None, description="Survival at")
        super().__init__([styled(ipw.HBox([self.canvas, self.plots]), "xt-panels"), self.summary])
        self.canvas.observe(lambda _: self._follow_canvas(), ["pinned", "hover"])
        on_change(self.colour_blind, self.repaint)
        on_change(self.bands, self.redraw)
        on_change(self.horizon, self._follow_horizon)

    @property
    def look(self) -> Look:
        palette = "colour-blind" if self.colour_blind.value else "classic"
        return Look(palette, self.bands.value, self.horizon.value, self._cloud is not None, len(self.scene.held.below))

    @property
    def shows_resamples(self) -> bool:
        return self._shows_resamples

    @shows_resamples.setter
    def shows_resamples(self, is_wanted: bool) -> None:
        self._shows_resamples = is_wanted
        self._follow_resamples()

    def fit_controls(self, analysis: Analysis) -> None:
        outcome, self._pinned = analysis.cohort.outcome, None
        set_visible(self.horizon, isinstance(outcome, Survival))
        set_visible(self.bands, isinstance(outcome, Survival) and not analysis.descriptive)
        if isinstance(outcome, Survival):
            self.horizon.description = f"{outcome.estimate_name} at"
            self.horizon.value = analysis.horizon or usual_horizon(analysis.cohort)

    def load(self, scene: Scene) -> None:
        with self._lock, self.canvas.hold_sync():
            is_new = not hasattr(self, "scene") or scene.triangle is not self.scene.triangle
            self.scene, self._pinned, self._shown, self._cloud = scene, None, None, None
            if is_new:
                triangle, symbol = scene.triangle, scene.searched.outcome.symbol
                x, y = (GridAxis(title, scene.cut_labels, triangle.cuts.tolist()) for title in scene.axis_titles)
                symbol, strip = (f"with the held cuts, {symbol}", "merged") if any(scene.held) else (symbol, "1 cut")
                self.canvas.set_grid("triangle", x, y, triangle.statistic, symbol, triangle.patients, strip)
                self.plots.load(scene.plotted)
            self.repaint()

    def pin(self, grouping: Grouping) -> None:
        with self._lock:
            self._pinned = grouping
            self._show()
            self.canvas.pinned = self.scene.cell_of(grouping.cuts)
            self._follow_resamples()

    def _follow_horizon(self) -> None:
        if self._pinned is not None:
            self.scene.analysis.horizon = self.horizon.value
            self.redraw()

    def _follow_resamples(self) -> None:
        with self._lock:
            cloud = self.scene.resampled_cuts(self._pinned) if self._pinned and self._shows_resamples else None
            if not np.array_equal(cloud, self._cloud):  # type: ignore[arg-type]
                self._cloud = cloud
                self.repaint()

    def repaint(self) -> None:
        with self._lock:
            scene, paint = self.scene, self.scene.paint()
            top, inset = format_number(paint.top), scene.paint_inset(paint.top)
            below = [top, f"{scene.searched.outcome.statistic_name} = 0", top]
            self.canvas.set_paint(
                paint.codes,
                triangle_colours(self.look.palette),
                Legend(signed_scale(self.look.palette), scene.searched.outcome.words.colour_ends, below),
                contour=paint.contour,
                strip_contour=paint.strip_contour,
                cloud=None if self._cloud is None else scene.triangle.place(self._cloud) + 0.5,
                inset=inset.codes if inset else None,
            )

    def redraw(self) -> None:
        with self._lock:
            self._shown = None
            self._show()

    def _follow_canvas(self) -> None:
        with self._lock, self._tables.held_back():
            if not self._pinned:
                return
            if self.canvas.pinned != self.scene.cell_of(self._pinned.cuts) and (
                cuts := self.scene.cuts_of(self.canvas.pinned)
            ):
                self._on_pin(cuts)
            self._show()

    def _show(self) -> None:
        if self._pinned is None:
            return
        cuts = self.scene.cuts_of(self.canvas.hover) or self._pinned.cuts
        if self._shown is self._pinned if cuts == self._pinned.cuts else self._shown and self._shown.cuts == cuts:
            return
        grouping = self._shown = self._pinned if cuts == self._pinned.cuts else self.scene.preview(cuts)
        self.plots.show(grouping, self.bands.value, intervals=not self.scene.analysis.descriptive)
        self._tables.request()

    def _show_tables(self) -> None:
        if self._shown is not None:
            if self._shown.curves:
                self.plots.show_at_risk(self._shown)
            self.summary.value = summary_html(self.scene, self._shown, self.horizon.value)
