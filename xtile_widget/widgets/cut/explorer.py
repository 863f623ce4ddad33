"""The X-tile screen: controls for the pinned division, the linked panels, and the tabs."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as ipw
import pandas as pd
import traitlets

from xtile_widget.core.compiling import try_without_compiling
from xtile_widget.core.errors import InputError
from xtile_widget.core.parallel import run_step
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.inference.validation import Validation
from xtile_widget.cutpoints.limits import MOST_CUTS
from xtile_widget.reports.cut.scene import Scene
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import Alert, button, checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.cut.opening import Opening, search
from xtile_widget.widgets.cut.panes import Shown
from xtile_widget.widgets.cut.tabs import CutTabs
from xtile_widget.widgets.cut.view import CutView
from xtile_widget.widgets.forms.choices import with_point
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.fold import fold_switch
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.marker import Cuts, Selection

_USUAL_CUTS = 2
_MOST_PATIENTS_FOR_LIVE_SLIDER = 20_000
_SECONDS_OF_A_LOOK = 2.0  # A limit that stays this long was tried. One that goes sooner was only passed over.


class _PinnedCuts(traitlets.Tuple):
    def get(self, explorer: Any, owner: Any = None) -> Any:
        explorer.wait_until_open()
        return super().get(explorer, owner)


class CutExplorer(Page):
    """`cuts` is the pinned division's cuts: read it, set it or observe it. `division` is that division.

    Everything on the screen, and every download, follows from `analysis` and `selection`. A page that has its own
    `limits` passes them in, and itself calls `set_limits`.
    """

    cuts: Any = _PinnedCuts()
    analysis: Analysis
    _selection: Selection
    _opening: Opening | None = None

    def __init__(self, analysis: Analysis, cuts: Cuts | None = None, limits: LimitFields | None = None) -> None:
        super().__init__()
        self._is_filling_in = False
        self._limits_set_at: float | None = None
        self.heading, self.alert, self.limits = ipw.HTML(), Alert(), limits or LimitFields()
        self.view = CutView(self.lock, self._pin_values)
        self.cut_boxes = [ipw.Text(description="Cut at", continuous_update=False)]
        self.cut_boxes += [
            ipw.Text(description="and", placeholder="(no more)", continuous_update=False) for _ in range(MOST_CUTS - 1)
        ]
        self.free_cuts = ipw.Dropdown(description="The triangle moves cuts")
        self.is_fixed = checkbox("Fixed in advance")
        titles = {1: "Best single cut", 2: "Best two cuts", 3: "Best three cuts", 4: "Best four cuts"}
        self.best_buttons = {cuts: button(title, partial(self._pin_best, cuts)) for cuts, title in titles.items()}
        self.search = Task(self.lock)
        self.inference = Task(self.lock, on_cancel=lambda: set_visible(self._resume, True))
        self._resume = button("Compute the corrected P", self._infer)
        self._whole_cohort = button("Back to the whole cohort", lambda: self.show_validation(None), primary=True)
        self.tabs = CutTabs(self.lock, lambda: self.view.look, self.show_validation, self._show_resamples)
        self.more_cuts = fold_switch("More cuts")
        one, two, three, four = self.best_buttons.values()
        self._further = row(three, four, self.free_cuts)
        controls = row(*self.cut_boxes, self.is_fixed, one, two, self.more_cuts, self._further)
        view = self.view
        top = result_top(self.heading, terms.CUT_RESULT, self.tabs.export, self.tabs)
        own_limits = () if limits else self.limits.controls
        status = row(view.options, *own_limits, self._whole_cohort)
        answer = styled(ipw.HBox([view.answer, self._resume, self.inference]), "xt-answer-row")
        self.lay_out(top, answer, controls, self.alert, self.search, view, status, view.alert, self.tabs)
        self.offstage += self.tabs.panes
        styled(self, "xt-cut-explorer")
        for box in self.cut_boxes:
            on_change(box, self._pin_typed)
        on_change(self.free_cuts, self._follow_free_cuts)
        on_change(self.more_cuts, self._offer_cuts)
        on_change(self.is_fixed, self._follow_fixed)
        if limits is None:
            self.limits.on_choose(lambda: self.set_limits(**self.limits.options()))
        self.load(analysis, cuts)

    @property
    def selection(self) -> Selection:
        self.wait_until_open()
        return self._selection

    @property
    def division(self) -> Division:
        return self.analysis.described(self.selection.grouping)

    @division.setter
    def division(self, division: Division) -> None:
        self._select(self.analysis.asked(division))

    def load(self, analysis: Analysis, cuts: Cuts | None = None) -> None:
        """Show another analysis in the same widgets. While its search is being compiled, the triangle stands alone."""
        wanted, _ = analysis.default_cuts if cuts is None else cuts, analysis.triangle
        is_ready = try_without_compiling(lambda: search(analysis, wanted))
        with self.lock:
            self._note_limits()
            self.analysis = analysis
            if is_ready:
                self._open(analysis.asked(wanted))
                return
            self.search.cancel()
            self.inference.cancel()
            self.tabs.cancel()
            if self._opening is None:
                self._opening = Opening(self.lock)
                self.offstage.append(self._opening)
            if self._opening not in self.children:
                self.children = [*self.children, self._opening]
            self.add_class("xt-opening")
            self._opening.start(analysis, wanted, self.view.palette, lambda: self._open(analysis.asked(wanted)))

    def wait_until_open(self) -> None:
        if self._opening is not None and self._opening.task.is_running:
            self._opening.task.wait()

    def _open(self, selection: Selection) -> None:
        with self.lock:
            analysis = self.analysis
            if self._opening is not None:
                self._opening.task.cancel()
                self.children = [part for part in self.children if part is not self._opening]
            self.limits.fill(analysis.recipe)
            self.limits.min_group.is_live = analysis.n <= _MOST_PATIENTS_FOR_LIVE_SLIDER
            set_visible(self.limits.min_events, bool(analysis.recipe.time))
            set_visible(self.is_fixed, not analysis.descriptive)
            self.view.fit_controls(analysis)
            self.tabs.load(analysis)
            self._select(selection)
            self.remove_class("xt-opening")

    def set_limits(self, min_group: float | None = None, min_events: int | None = None) -> None:
        """Search again under other limits. A pinned best division moves to the new best."""
        with self.lock, self.alert.catching():
            try:
                analysis = self.analysis.with_limits(min_group, min_events)
                self._note_limits()
                pinned, cuts = self.selection.grouping, min(len(self.cuts), analysis.most_cuts)
                self.analysis, self._limits_set_at = analysis, time.monotonic()
                self.tabs.cancel()
                if pinned.origin in ("search", "training"):
                    self._select(analysis.select(cuts))
                else:
                    self._select(Selection(replace(pinned, cohort=analysis.cohort)))
            finally:
                self.limits.fill(self.analysis.recipe)

    def validate_on(self, table: pd.DataFrame) -> None:
        """Test the cuts on a second cohort, and show it."""
        self.wait_until_open()
        self.tabs.validation.run(table)

    def show_validation(self, validation: Validation | None) -> None:
        with self.lock:
            before = self.selection.validation
            if validation is None and before is not None and before.found.origin != "search":
                self._select(self.analysis.select(before.found.division))
            else:
                self._select(self.analysis.asked(validation or min(len(self.cuts), self.analysis.most_cuts)))

    @traitlets.validate("cuts")
    def _check_cuts(self, proposal: Any) -> tuple[float | str, ...]:
        self.wait_until_open()
        grouping = self.analysis.grouping_at(proposal["value"])
        return tuple(map(grouping.cohort.scale.to_cut, grouping.cuts))

    @traitlets.observe("cuts")
    def _follow_cuts(self, _: Any) -> None:
        with self.lock:
            grouping = self.analysis.grouping_at(self.cuts)
            if grouping.cuts != self.selection.grouping.cuts:
                self._select(Selection(grouping))

    def _select(self, selection: Selection, first_free: int | None = None) -> None:
        """The one way in which the screen changes. `first_free` chooses which two cuts the triangle moves."""
        self.wait_until_open()
        with self.lock:
            analysis, (grouping, validation) = self.analysis, selection
            self._selection = analysis.pin = selection
            scene = getattr(self.view, "scene", None)
            self.search.cancel()
            is_same = scene is not None and scene.analysis is analysis and scene.validation is validation
            if not is_same or first_free is not None or not scene.held.free(grouping.cuts):  # type: ignore[union-attr]
                self.inference.cancel()
                self.view.load(Scene.of(analysis, selection, first_free or 0))
                self._show_heading()
            self.alert.clear()
            self.view.pin(grouping)
            self.tabs.show(Shown(analysis, selection))
            self.cuts = tuple(map(analysis.cohort.scale.to_cut, grouping.cuts))
            self._fill_in()
            if not self.inference.is_running:
                self._infer()

    def _show_heading(self) -> None:
        scene, sentences = self.view.scene, self.analysis.sentences()[1:]
        set_visible(self._whole_cohort, scene.validation is not None)
        if scene.validation:
            sentences.append(
                f"The triangle is the training set ({scene.searched.n:,} patients); all else is the validation set "
                f"({scene.plotted.n:,}; {scene.validation.method}). Pinning other cuts returns to the whole cohort."
            )
        self.heading.value = heading_html(self.analysis.subject, sentences)

    def _show_resamples(self, is_wanted: bool) -> None:
        self.view.shows_resamples = is_wanted

    def _fill_in(self) -> None:
        """Make the controls say what is so, without acting on that change."""
        self._is_filling_in = True
        try:
            for place, box in enumerate(self.cut_boxes):
                box.value = str(self.cuts[place]) if place < len(self.cuts) else ""
            self.more_cuts.value |= len(self.cuts) > _USUAL_CUTS
            self._offer_cuts()
            pairs = [f"{first} and {first + 1}" for first in range(1, len(self.cuts))]
            if tuple(pairs) != self.free_cuts.options:
                self.free_cuts.options = pairs
            self.free_cuts.index = min(len(self.view.scene.held.below), len(pairs) - 1) if pairs else None
            set_visible(self.free_cuts, len(self.cuts) > 2)
            self.is_fixed.value = self.selection.grouping.origin == "prior"
        finally:
            self._is_filling_in = False

    def _offer_cuts(self) -> None:
        """An empty box follows the last cut. A third is offered only to those who ask for more."""
        most = MOST_CUTS if self.more_cuts.value else _USUAL_CUTS
        for place, box in enumerate(self.cut_boxes):
            set_visible(box, place < len(self.cuts) or place == len(self.cuts) < most)
        set_visible(self._further, self.more_cuts.value)

    def _note_limits(self) -> None:
        set_at, self._limits_set_at = self._limits_set_at, None
        is_looked_at = set_at is not None and time.monotonic() - set_at > _SECONDS_OF_A_LOOK
        if is_looked_at and self.selection.grouping.origin == "search":
            self.analysis.best(len(self.cuts))

    def _pin_values(self, values: tuple[float, ...]) -> None:
        self.cuts = tuple(map(self.analysis.cohort.scale.to_cut, values))

    def _pin_typed(self) -> None:
        if not self._is_filling_in:
            with self.lock, self.alert.catching():
                self.cuts = tuple(with_point(box.value) for box in self.cut_boxes if box.value.strip())
                self._fill_in()

    def _follow_free_cuts(self) -> None:
        if not self._is_filling_in:
            self._select(self.selection, self.free_cuts.index)

    def _follow_fixed(self) -> None:
        if not self._is_filling_in:
            with self.lock, self.alert.catching():
                if self.is_fixed.value and self.selection.grouping.origin in ("search", "training"):
                    self._fill_in()
                    raise InputError(
                        "The search found these cuts, so they were not fixed in advance. Type your own first."
                    )
                make = self.analysis.prespecified if self.is_fixed.value else self.analysis.at
                self._select(self.analysis.select(make(*self.cuts)))

    def _pin_best(self, cuts: int) -> None:
        with self.lock, self.alert.catching():
            analysis = self.analysis
            if analysis.known_best(cuts):
                self._select(analysis.asked(cuts))
            else:
                self.search.run(
                    "Searching",
                    lambda report: run_step(analysis.best_grouping, cuts, report=report),
                    lambda _: self._select(analysis.asked(cuts)),
                )

    def _infer(self) -> None:
        """Work out the tests that the summary and the outline still lack, one at a time, and then the shape."""
        set_visible(self._resume, False)
        if lacking := self.view.scene.lacking_tests(self.selection.grouping):
            self.inference.run("Corrected P", partial(self.analysis.ensure_test, lacking[0]), self._take_test)
        elif self.view.scene.wants_shape(self.selection.grouping) and self.analysis.known_shape() is None:
            self.inference.run("How many groups", self.analysis.ensure_shape, self._take_test)

    def _take_test(self, _: object) -> None:
        self.view.repaint()
        self.view.redraw()
        self._infer()
