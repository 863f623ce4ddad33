"""The X-tile screen: controls for the pinned division, the linked panels, and the tabs."""

from typing import Any

import ipywidgets as ipw
import pandas as pd
import traitlets

from xtile_widget.core.results import html_text
from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.limits import checked_limits
from xtile_widget.cutpoints.permutation import PermutationTest
from xtile_widget.cutpoints.validation import Validation
from xtile_widget.reports.cut_tables import usual_horizon
from xtile_widget.reports.scene import Scene
from xtile_widget.widgets.cut_tabs import CutTabs
from xtile_widget.widgets.cut_view import CutView
from xtile_widget.widgets.page import Page
from xtile_widget.widgets.parts import Alert, button, note, on_change, row, set_visible, styled
from xtile_widget.widgets.share import ShareSlider
from xtile_widget.widgets.tasks import Task

_MOST_PATIENTS_FOR_LIVE_SLIDER = 20_000


class CutExplorer(Page):
    """`cuts` is the pinned division's cuts: read it, set it or observe it. `division` is that division."""

    cuts = traitlets.Tuple()
    analysis: Analysis

    def __init__(self, analysis: Analysis, cuts: int | Division | None = None) -> None:
        super().__init__()
        self._is_filling_in = False
        self.heading, self.alert = ipw.HTML(), Alert()
        self.view = CutView(self.lock, self._pin_values)
        self.cut_boxes = [
            ipw.Text(description="Cut at", continuous_update=False),
            ipw.Text(description="and", placeholder="(one cut)", continuous_update=False),
        ]
        self.best_buttons = {
            1: button("Best single cut", lambda: self._pin_best(1)),
            2: button("Best two cuts", lambda: self._pin_best(2)),
        }
        self.min_group = ShareSlider(label="Smallest group", most=0.5)
        self.inference = Task(self.lock, on_cancel=lambda: set_visible(self._resume, True))
        self._resume = button("Compute the corrected P", self._infer)
        self._whole_cohort = button("Back to the whole cohort", lambda: self.show_validation(None), primary=True)
        self.tabs = CutTabs(self)
        controls = row(*self.cut_boxes, *self.best_buttons.values(), self.min_group)
        view = self.view
        status = row(view.bands, view.colour_blind, view.horizon, self._whole_cohort, self._resume, self.inference)
        self.lay_out(self.heading, controls, self.alert, self.view, status, self.tabs)
        self.offstage += self.tabs.panes
        styled(self, "xt-cut-explorer")
        for box in self.cut_boxes:
            on_change(box, self._pin_typed)
        on_change(self.min_group, lambda: self.set_limits(min_group=self.min_group.value))
        self.load(analysis, cuts)

    @property
    def grouping(self) -> Grouping:
        """The whole cohort under the pinned cuts."""
        return self.analysis.grouping_at(self.cuts)

    @property
    def division(self) -> Division:
        return self.analysis.at(*self.cuts)

    @division.setter
    def division(self, division: Division) -> None:
        self.cuts = division.cuts

    def load(self, analysis: Analysis, cuts: int | Division | None = None) -> None:
        """Show another analysis in the same widgets."""
        scene = Scene(analysis)
        start = analysis.grouping(analysis.most_cuts if cuts is None else cuts)
        cohort = analysis.cohort
        with self.lock:
            self.analysis = analysis
            self.min_group.is_live = cohort.n <= _MOST_PATIENTS_FOR_LIVE_SLIDER
            self.view.horizon.description = "Incidence at" if cohort.endpoint.competing_reading else "Survival at"
            set_visible(self.view.horizon, cohort.endpoint.is_survival)
            set_visible(self.view.bands, cohort.endpoint.is_survival and not analysis.descriptive)
            self._show_scene(scene, start.cuts, usual_horizon(cohort) if cohort.endpoint.is_survival else None)
            self.tabs.load()
            self._infer()

    def set_limits(self, min_group: float | None = None, min_events: int | None = None) -> None:
        """Search again under other limits. A pinned best division moves to the new best."""
        if self._is_filling_in:
            return
        with self.lock, self.alert.catching():
            try:
                analysis = self.analysis.with_limits(min_group, min_events)
            finally:
                self._fill_in()
            pinned = self.grouping
            scene = Scene(analysis)
            cuts = scene.best[min(len(pinned.cuts), analysis.most_cuts)].cuts if pinned.is_best else pinned.cuts
            self.analysis = analysis
            self._show_scene(scene, cuts)
            self.tabs.clear()
            self._infer()

    def validate_on(self, table: pd.DataFrame) -> None:
        """Test the best cuts on a second cohort, and show it."""
        self.tabs.validation.run(table)

    def show_validation(self, validation: Validation | None) -> None:
        with self.lock:
            scene = Scene(self.analysis, validation)
            start = validation.found if validation else scene.best[min(len(self.cuts), self.analysis.most_cuts)]
            self._show_scene(scene, start.cuts)

    @traitlets.validate("cuts")
    def _check_cuts(self, proposal: Any) -> tuple[float | str, ...]:
        grouping = self.analysis.grouping_at(proposal["value"])
        return tuple(map(grouping.cohort.scale.to_cut, grouping.cuts))

    @traitlets.observe("cuts")
    def _show_cuts(self, _: Any) -> None:
        with self.lock:
            self.view.pin(self.grouping.cuts)
            self._fill_in()
            self.alert.clear()
            self.tabs.follow_pin()

    def _show_scene(self, scene: Scene, cuts: tuple[float, ...], horizon: float | None = None) -> None:
        self.view.load(scene, cuts, horizon)
        self._pin_values(cuts)
        self._fill_in()
        set_visible(self._whole_cohort, scene.validation is not None)
        analysis = self.analysis
        sentences = analysis.sentences()[1:]
        if scene.validation:
            sentences.append(
                f"The triangle is the training set ({scene.searched.n:,} patients); the inset, curves and summary "
                f"are the validation set ({scene.plotted.n:,})."
            )
        self.heading.value = f"<h2>{html_text(analysis.marker)}</h2>{note(' '.join(sentences))}"

    def _fill_in(self) -> None:
        """Make the controls say what is so, without acting on that change."""
        self._is_filling_in = True
        try:
            for box, cut in zip(self.cut_boxes, (*self.cuts, ""), strict=False):
                box.value = str(cut)
            self.min_group.value = self.analysis.settings.min_group
        finally:
            self._is_filling_in = False

    def _pin_values(self, values: tuple[float, ...]) -> None:
        self.cuts = tuple(map(self.analysis.cohort.scale.to_cut, values))

    def _pin_typed(self) -> None:
        if not self._is_filling_in:
            with self.lock, self.alert.catching():
                self.cuts = tuple(box.value.strip() for box in self.cut_boxes if box.value.strip())
                self._fill_in()

    def _pin_best(self, cuts: int) -> None:
        with self.lock, self.alert.catching():
            checked_limits(self.view.scene.searched, cuts)
            self._pin_values(self.view.scene.best[cuts].cuts)
            self._fill_in()

    def _infer(self) -> None:
        """Work out what the summary still lacks, one result at a time, for the pinned number of cuts first."""
        set_visible(self._resume, False)
        analysis = self.analysis
        counts = sorted(range(1, analysis.most_cuts + 1), key=lambda cuts: cuts != len(self.cuts))
        lacking = [cuts for cuts in counts if not analysis.history.get(PermutationTest, cuts)]
        if analysis.descriptive or not lacking:
            self.inference.cancel()
            return
        self.inference.run(
            "Corrected P", lambda report: analysis.test(lacking[0], progress=report), lambda _: self._take_inference()
        )

    def _take_inference(self) -> None:
        self.view.repaint()
        self.view.redraw()
        self._infer()
