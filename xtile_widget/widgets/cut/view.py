"""The three linked panels and their summary, for the cut-points that are under the pointer or pinned."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as ipw
import numpy as np

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.results import Result, html_text
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.reports.cut.style import CutStyle
from xtile_widget.reports.cut.tables import horizon_of
from xtile_widget.widgets.common.grid import GridCanvas
from xtile_widget.widgets.common.parts import Alert, beside, checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.cut.picture import set_picture, set_reading, set_triangle
from xtile_widget.widgets.cut.plots import CutPlots
from xtile_widget.widgets.cut.summary import answer_html, summary_html
from xtile_widget.widgets.forms.choices import as_text, number_in
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.contents import resampled_cuts
from xtile_widget.work.cut.marker import Selection
from xtile_widget.work.cut.summary import GroupingSummary
from xtile_widget.work.cut.triangle import TriangleData


class CutView(ipw.VBox):
    """`on_pin` is given the cut-points that the user pins. The owner places `answer`, `options` and `alert`."""

    triangle: TriangleData

    def __init__(self, lock: threading.RLock, on_pin: Callable[[tuple[float, ...]], object]) -> None:
        self._lock, self._on_pin = lock, on_pin
        self._analysis: Any = None
        self._validation: CutPointValidation | None = None
        self._pinned: Grouping | None = None
        self._shown: Grouping | None = None
        self._resampled_cuts: Ints | None = None
        self._are_tables_behind, self._horizon = False, 0.0
        self.canvas, self.plots, self.summary = styled(GridCanvas(), "xt-left"), CutPlots(), ipw.HTML()
        self.bands, self.colour_blind = checkbox("95% bands"), checkbox("Colour-blind palette")
        self.answer = styled(ipw.HTML(), "xt-answer")
        self.horizon, self._unit = ipw.Text(description="Survival at", continuous_update=False), ipw.HTML()
        self._horizon_field, self.alert = beside(self.horizon, self._unit), Alert()
        self.options = row(self.bands, self.colour_blind, self._horizon_field)
        super().__init__([styled(ipw.HBox([self.canvas, self.plots]), "xt-panels"), self.summary])
        self.canvas.observe(lambda _: self._follow_canvas(), ["pinned", "hover", "is_moving"])
        on_change(self.colour_blind, self.repaint)
        on_change(self.bands, self.redraw)
        on_change(self.horizon, self._follow_horizon)

    @property
    def style(self) -> CutStyle:
        return CutStyle("colour-blind" if self.colour_blind.value else "classic", self.bands.value)

    @property
    def first_free(self) -> int:
        """The place of the first of the two cut-points that the triangle moves."""
        return len(self.triangle.held.below)

    def fit_controls(self, analysis: Analysis) -> None:
        outcome, self._pinned = analysis.cohort.outcome, None
        set_visible(self._horizon_field, outcome.has_curves)
        set_visible(self.bands, outcome.has_curves and not analysis.descriptive)
        self.alert.clear()
        if outcome.has_curves:
            self.horizon.description, self._horizon = f"{outcome.estimate_name} at", horizon_of(analysis)
            self.horizon.value, self._unit.value = as_text(self._horizon), html_text(outcome.time_unit or "")

    def can_pin(self, analysis: Analysis, selection: Selection) -> bool:
        """Whether the selection lies in the triangle on show."""
        has_same_patients = analysis is self._analysis and selection.validation is self._validation
        return has_same_patients and self.triangle.held.free(selection.grouping.cuts) is not None

    def load(self, analysis: Analysis, validation: CutPointValidation | None, triangle: TriangleData) -> None:
        with self._lock, self.canvas.hold_sync():
            before = self.triangle if self._analysis else None
            self._analysis, self._validation, self.triangle = analysis, validation, triangle
            self._pinned = self._shown = self._resampled_cuts = None
            if before is None or triangle.triangle is not before.triangle:
                set_triangle(self.canvas, triangle)
            if before is None or triangle.plotted.ranks is not before.plotted.ranks:
                self.plots.load(triangle.plotted)
            self.repaint()

    def pin(self, grouping: Grouping) -> None:
        with self._lock:
            self._pinned = grouping
            self._show()
            self.canvas.pinned = self.triangle.cell_of(grouping.cuts)

    def show_resamples(self, results: Sequence[Result]) -> None:
        with self._lock:
            cuts = resampled_cuts(self.triangle, results)
            if not np.array_equal(cuts, self._resampled_cuts):  # type: ignore[arg-type]
                self._resampled_cuts = cuts
                self.repaint()

    def repaint(self) -> None:
        with self._lock:
            set_picture(self.canvas, self.triangle, self.style.palette, self._resampled_cuts)

    def redraw(self) -> None:
        with self._lock:
            self._shown = None
            self._show()

    def _follow_horizon(self) -> None:
        if self._pinned is None:
            return
        with self.alert.catching():
            horizon = number_in(self.horizon)
            if horizon is None or not 0 <= horizon < np.inf:
                raise InputError(f"“{self.horizon.description}” takes a time, such as 5 or 60.")
            self._horizon = self._analysis.horizon = horizon
            self.redraw()

    def _follow_canvas(self) -> None:
        with self._lock:
            if not self._pinned:
                return
            has_moved = self.canvas.pinned != self.triangle.cell_of(self._pinned.cuts)
            if has_moved and (cuts := self.triangle.cuts_of(self.canvas.pinned)):
                self._on_pin(cuts)
            self._show()

    def _show(self) -> None:
        if self._pinned is None:
            return
        cuts = self.triangle.cuts_of(self.canvas.hover) or self._pinned.cuts
        if cuts == self._pinned.cuts:
            grouping = self._pinned
        else:
            grouping = self._shown if self._shown and self._shown.cuts == cuts else self.triangle.preview(cuts)
        if grouping is not self._shown:
            self._shown, self._are_tables_behind = grouping, True
            self.plots.show(grouping, self.bands.value, intervals=not self._analysis.descriptive)
        # The tables wait while the pointer moves, so that the plots reach the screen first.
        if not self.canvas.is_moving:
            set_reading(self.canvas, self.triangle, Selection(self._pinned, self._validation).chosen)
            self._show_tables(grouping)

    def _show_tables(self, grouping: Grouping) -> None:
        if self._are_tables_behind:
            self._are_tables_behind = False
            if grouping.curves:
                self.plots.show_at_risk(grouping)
            summary = GroupingSummary.of(self._analysis, Selection(grouping, self._validation))
            self.answer.value, self.summary.value = answer_html(summary), summary_html(summary, self._horizon)
