"""The three linked panels and their summary, for whichever division is under the cursor or pinned."""

import threading
from collections.abc import Callable

import ipywidgets as ipw
import numpy as np

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.results import html_text
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.reports.cut.scene import Look, Scene
from xtile_widget.reports.cut.tables import usual_horizon
from xtile_widget.widgets.common.grid import GridCanvas
from xtile_widget.widgets.common.parts import Alert, beside, checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.cut.picture import set_picture, set_reading, set_triangle
from xtile_widget.widgets.cut.plots import CutPlots
from xtile_widget.widgets.cut.summary import answer_html, summary_html
from xtile_widget.widgets.forms.choices import number_in, plain
from xtile_widget.work.analysis import Analysis


class CutView(ipw.VBox):
    """`on_pin` hears the cuts of a cell that the user pins. The owner places `answer`, `options` and `alert`."""

    scene: Scene

    def __init__(self, lock: threading.RLock, on_pin: Callable[[tuple[float, ...]], object]) -> None:
        self._lock, self._on_pin = lock, on_pin
        self._pinned: Grouping | None = None
        self._shown: Grouping | None = None
        self._are_tables_behind = False
        self._cloud: Ints | None = None
        self._shows_resamples = True
        self.canvas, self.plots, self.summary = styled(GridCanvas(), "xt-left"), CutPlots(), ipw.HTML()
        self.bands, self.colour_blind = checkbox("95% bands"), checkbox("Colour-blind palette")
        self.answer = styled(ipw.HTML(), "xt-answer")
        self._horizon = 0.0
        self.horizon, self._unit = ipw.Text(description="Survival at", continuous_update=False), ipw.HTML()
        self._horizon_field, self.alert = beside(self.horizon, self._unit), Alert()
        self.options = row(self.bands, self.colour_blind, self._horizon_field)
        super().__init__([styled(ipw.HBox([self.canvas, self.plots]), "xt-panels"), self.summary])
        self.canvas.observe(lambda _: self._follow_canvas(), ["pinned", "hover", "is_moving"])
        on_change(self.colour_blind, self.repaint)
        on_change(self.bands, self.redraw)
        on_change(self.horizon, self._follow_horizon)

    @property
    def palette(self) -> str:
        return "colour-blind" if self.colour_blind.value else "classic"

    @property
    def look(self) -> Look:
        return Look(self.palette, self.bands.value, self._horizon, self._cloud is not None, len(self.scene.held.below))

    @property
    def shows_resamples(self) -> bool:
        return self._shows_resamples

    @shows_resamples.setter
    def shows_resamples(self, is_wanted: bool) -> None:
        self._shows_resamples = is_wanted
        self._follow_resamples()

    def fit_controls(self, analysis: Analysis) -> None:
        outcome, self._pinned = analysis.cohort.outcome, None
        set_visible(self._horizon_field, isinstance(outcome, Survival))
        set_visible(self.bands, isinstance(outcome, Survival) and not analysis.descriptive)
        if isinstance(outcome, Survival):
            self.horizon.description = f"{outcome.estimate_name} at"
            self._horizon = analysis.horizon or usual_horizon(analysis.cohort)
            self.horizon.value, self._unit.value = plain(self._horizon), html_text(outcome.time_unit or "")
            self.alert.clear()

    def load(self, scene: Scene) -> None:
        with self._lock, self.canvas.hold_sync():
            is_new = not hasattr(self, "scene") or scene.triangle is not self.scene.triangle
            self.scene, self._pinned, self._shown, self._cloud = scene, None, None, None
            if is_new:
                set_triangle(self.canvas, scene)
                self.plots.load(scene.plotted)
            self.repaint()

    def pin(self, grouping: Grouping) -> None:
        with self._lock:
            self._pinned = grouping
            self._show()
            self.canvas.pinned = self.scene.cell_of(grouping.cuts)
            self._follow_resamples()

    def _follow_horizon(self) -> None:
        if self._pinned is None:
            return
        with self.alert.catching():
            horizon = number_in(self.horizon)
            if horizon is None or not 0 <= horizon < np.inf:
                raise InputError(f"“{self.horizon.description}” takes a time, such as 5 or 60.")
            self._horizon = self.scene.analysis.horizon = horizon
            self.redraw()

    def _follow_resamples(self) -> None:
        with self._lock:
            cloud = self.scene.resampled_cuts(self._pinned) if self._pinned and self._shows_resamples else None
            if not np.array_equal(cloud, self._cloud):  # type: ignore[arg-type]
                self._cloud = cloud
                self.repaint()

    def repaint(self) -> None:
        with self._lock:
            set_picture(self.canvas, self.scene, self.scene.paint(), self.palette, self._cloud)

    def redraw(self) -> None:
        with self._lock:
            self._shown = None
            self._show()

    def _follow_canvas(self) -> None:
        with self._lock:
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
        if cuts == self._pinned.cuts:
            grouping = self._pinned
        else:
            grouping = self._shown if self._shown and self._shown.cuts == cuts else self.scene.preview(cuts)
        if grouping is not self._shown:
            self._shown, self._are_tables_behind = grouping, True
            self.plots.show(grouping, self.bands.value, intervals=not self.scene.analysis.descriptive)
        # The tables step back while the pointer moves, so that the plots reach the screen first.
        if not self.canvas.is_moving:
            set_reading(self.canvas, self.scene, self._pinned)
            self._show_tables()

    def _show_tables(self) -> None:
        if self._shown is not None and self._are_tables_behind:
            self._are_tables_behind = False
            if self._shown.curves:
                self.plots.show_at_risk(self._shown)
            self.answer.value = answer_html(self.scene, self._shown)
            self.summary.value = summary_html(self.scene, self._shown, self._horizon)
