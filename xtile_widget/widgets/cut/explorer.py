"""The X-tile explorer: controls for the pinned cut-points, the linked panels, and the tabs."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as ipw
import pandas as pd
import traitlets

from xtile_widget.core.errors import InputError, list_all
from xtile_widget.core.execution.parallel import run_step
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.cutpoints.limits import MOST_CUTS
from xtile_widget.data.snapshots import snapshot
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import Alert, button, checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.cut.panes import Shown
from xtile_widget.widgets.cut.tabs import CutTabs
from xtile_widget.widgets.cut.view import CutView
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import with_point
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.fold import fold_switch
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.contents import missing_tests
from xtile_widget.work.cut.marker import Cuts, Selection
from xtile_widget.work.cut.summary import best_cuts_title, needs_shape
from xtile_widget.work.cut.triangle import TriangleData
from xtile_widget.work.fingerprints import table_name
from xtile_widget.work.log import Call

_USUAL_CUTS = 2
_MOST_PATIENTS_FOR_LIVE_SLIDER = 20_000
_SECONDS_OF_A_LOOK = 2.0  # A limit that stays this long counts as tried. One that goes sooner was only passed over.


class CutExplorer(Page):
    """`cuts` has the pinned cut-points: read it, set it or observe it. `division` has their groups.

    Everything on the screen, and every download, follows from `analysis` and `selection`.

    Parameters
    ----------
    limits : LimitFields, optional
        The controls of a page that has its own. That page calls `set_limits`.
    on_select : callable
        It is called after each change of the selection or the limits, with whether `cut_points` has changed.

    Attributes
    ----------
    cut_points : Call
        How the cut-points of the whole cohort are chosen. It is kept while a validation is on show.
    """

    cuts = traitlets.Tuple()
    analysis: Analysis
    selection: Selection
    cut_points: Call
    _stated_cuts: set[float]  # The values that were typed, set from Python or prespecified, as opposed to found.

    def __init__(
        self,
        analysis: Analysis,
        cuts: Cuts | None = None,
        limits: LimitFields | None = None,
        on_select: Callable[[bool], object] = lambda _: None,
    ) -> None:
        super().__init__()
        self._on_select, self._changes = on_select, Changes()
        self._limits_set_at: float | None = None
        self.heading, self.alert, self.limits = ipw.HTML(), Alert(), limits or LimitFields()
        self.view = CutView(self.lock, self._pin_values)
        self.cut_boxes = [ipw.Text(description="Cut at", continuous_update=False)]
        self.cut_boxes += [
            ipw.Text(description="and", placeholder="(no more)", continuous_update=False) for _ in range(MOST_CUTS - 1)
        ]
        self.free_cuts = ipw.Dropdown(description="The triangle moves cut-points")
        self.is_fixed = checkbox("Prespecified")
        self.best_buttons = {
            cuts: button(best_cuts_title(cuts), partial(self._pin_best, cuts)) for cuts in range(1, MOST_CUTS + 1)
        }
        self.search = Task(self.lock)
        self.inference = Task(self.lock, on_cancel=lambda: set_visible(self._resume, True))
        self._resume = button("Compute the corrected P", self._infer)
        self._whole_cohort = button("Back to the whole cohort", lambda: self.show_validation(None), primary=True)
        self.tabs = CutTabs(self.lock, self.view, self.show_validation)

        self.more_cuts = fold_switch("More cut-points")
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
            on_change(box, self._changes.unless_muted(partial(self._pin_typed, box)))
        on_change(self.free_cuts, self._changes.unless_muted(self._follow_free_cuts))
        on_change(self.more_cuts, self._offer_cuts)
        on_change(self.is_fixed, self._changes.unless_muted(self._follow_fixed))
        if limits is None:
            self.limits.on_choose(lambda: self.set_limits(**self.limits.options()))
        self.load(analysis, cuts)

    @property
    def division(self) -> Division:
        return self.analysis.described(self.selection.grouping)

    @division.setter
    def division(self, division: Division) -> None:
        self._select(self.analysis.select_and_record(division))

    def load(self, analysis: Analysis, cuts: Cuts | None = None) -> None:
        """Show another analysis in the same widgets."""
        selection = analysis.select_and_record(cuts)
        with self.lock:
            self._record_limits()
            before, self.analysis = getattr(self, "analysis", None), analysis
            if analysis.horizon is None and before is not None and before.recipe.has_time_of(analysis.recipe):
                analysis.horizon = before.horizon
            self.limits.fill(analysis.recipe)
            self.limits.min_group.is_live = analysis.n <= _MOST_PATIENTS_FOR_LIVE_SLIDER
            set_visible(self.limits.min_events, bool(analysis.recipe.time))
            set_visible(self.is_fixed, not analysis.descriptive)
            self.view.fit_controls(analysis)
            self.tabs.load(analysis, selection)
            self.cut_points, self._stated_cuts = analysis.call_for(selection).cut_points, set()
            if analysis.selected_cuts and selection.validation and selection.validation is analysis.reopened_at:
                self.cut_points = Call.of("at", *analysis.selected_cuts)
            self._show(selection)

    def set_limits(self, min_group: float | None = None, min_events: int | None = None) -> None:
        """Search again under other limits. If the best cut-points are pinned, the pin moves to the new best."""
        with self.lock, self.alert.catching():
            try:
                analysis, call = self.analysis.with_limits(min_group, min_events), self.cut_points
                self._record_limits()
                self.analysis, self._limits_set_at = analysis, time.monotonic()
                if call.method == "best":
                    self._select(analysis.select(min(call.option("cuts"), analysis.search.most_cuts)))
                else:
                    chosen = self.selection.chosen
                    if chosen.origin == "search":  # A split searched for its own, in place of the user's cut-points.
                        chosen = analysis.search.grouping_at(call.values)
                    self._select(Selection(replace(chosen, cohort=analysis.cohort)))
            finally:
                self.limits.fill(self.analysis.recipe)

    def validate_on(self, table: pd.DataFrame) -> None:
        """Test the cut-points in a second cohort, and show that cohort."""
        self.tabs.validation.picker.use(table_name(table) or "Second cohort", snapshot(table))

    def show_validation(self, validation: CutPointValidation | None) -> None:
        """With None, return to the cut-points that were pinned in the whole cohort."""
        with self.lock:
            selection = self.analysis.select_and_record(validation or self.analysis.evaluate(self.cut_points))
            is_of_pinned = validation is None or self.tabs.validation.has_result(validation)
            self._select(selection, keeps_cut_points=is_of_pinned)

    @traitlets.validate("cuts")
    def _check_cuts(self, proposal: Any) -> tuple[float | str, ...]:
        grouping = self.analysis.search.grouping_at(proposal["value"])
        return tuple(map(grouping.cohort.scale.to_cut, grouping.cuts))

    @traitlets.observe("cuts")
    def _follow_cuts(self, _: Any) -> None:
        with self.lock:
            grouping = self.analysis.search.grouping_at(self.cuts)
            if grouping.cuts != self.selection.grouping.cuts:
                self._stated_cuts |= set(grouping.cuts) - set(self.selection.grouping.cuts)
                self._select(Selection(grouping))

    def _select(self, selection: Selection, keeps_cut_points: bool = False) -> None:
        """The one way in which the user changes what is on show."""
        with self.lock:
            before = self.cut_points
            self.cut_points = before if keeps_cut_points else self.analysis.call_for(selection).cut_points
            self._show(selection)
            self._on_select(self.cut_points != before)

    def _show(self, selection: Selection, first_free: int | None = None) -> None:
        """`first_free` chooses which two of several cut-points the triangle moves."""
        analysis, grouping = self.analysis, selection.grouping
        self.selection = analysis.pin = selection
        is_set_aside = selection.chosen.origin == "search" and self.cut_points.method == "at"
        analysis.selected_cuts = self.cut_points.values if is_set_aside else ()
        if selection.chosen.origin == "prior":
            self._stated_cuts |= set(grouping.cuts)
        self.search.cancel()
        if first_free is not None or not self.view.can_pin(analysis, selection):
            self.inference.cancel()
            self.view.load(analysis, selection.validation, TriangleData.around(analysis, selection, first_free or 0))
            self._show_heading()
        self.alert.clear()
        self.view.pin(grouping)
        self.tabs.show(Shown(analysis, selection, self.cut_points))
        self.cuts = tuple(map(analysis.cohort.scale.to_cut, grouping.cuts))
        self._fill_in()
        if not self.inference.is_running:
            self._infer()

    def _show_heading(self) -> None:
        validation, sentences = self.selection.validation, self.analysis.sentences()[1:]
        set_visible(self._whole_cohort, validation is not None)
        if validation is not None:
            sentences.append(
                f"The triangle and “Stability” describe the training set ({validation.found.cohort.n:,} patients). All "
                f"else describes the validation set ({validation.tested.cohort.n:,} patients; {validation.method}). "
                "Pinning other cut-points returns to the whole cohort."
            )
        self.heading.value = heading_html(self.analysis.subject, sentences)

    def _fill_in(self) -> None:
        """Make the controls show the selection, without acting on that change."""
        with self._changes.muted():
            for place, box in enumerate(self.cut_boxes):
                box.value = str(self.cuts[place]) if place < len(self.cuts) else ""
            self.more_cuts.value |= len(self.cuts) > _USUAL_CUTS
            self._offer_cuts()
            pairs = [f"{first} and {first + 1}" for first in range(1, len(self.cuts))]
            if tuple(pairs) != self.free_cuts.options:
                self.free_cuts.options = pairs
            self.free_cuts.index = min(self.view.first_free, len(pairs) - 1) if pairs else None
            set_visible(self.free_cuts, len(self.cuts) > 2)
            self.is_fixed.value = self.selection.chosen.origin == "prior"

    def _offer_cuts(self) -> None:
        """An empty box follows the last cut-point. A third is offered only to those who ask for more."""
        most = MOST_CUTS if self.more_cuts.value else _USUAL_CUTS
        for place, box in enumerate(self.cut_boxes):
            set_visible(box, place < len(self.cuts) or place == len(self.cuts) < most)
        set_visible(self._further, self.more_cuts.value)

    def _record_limits(self) -> None:
        set_at, self._limits_set_at = self._limits_set_at, None
        is_looked_at = set_at is not None and time.monotonic() - set_at > _SECONDS_OF_A_LOOK
        if is_looked_at and self.selection.grouping.origin == "search":
            self.analysis.best(len(self.cuts))

    def _pin_values(self, values: tuple[float, ...]) -> None:
        stated = set(self._stated_cuts)
        self.cuts = tuple(map(self.analysis.cohort.scale.to_cut, values))
        self._stated_cuts = stated

    def _entries(self) -> dict[ipw.Text, str]:
        return {box: with_point(box.value) for box in self.cut_boxes if box.value.strip()}

    def _pin_typed(self, edited: ipw.Text) -> None:
        with self.lock, self.alert.catching():
            typed = self._entries()
            self.cuts = tuple(typed.values())
            if edited in typed:  # Its value may be the one that was pinned already.
                self._stated_cuts |= set(self.analysis.search.grouping_at([typed[edited]]).cuts)
            self._fill_in()

    def _follow_free_cuts(self) -> None:
        with self.lock:
            self._show(self.selection, self.free_cuts.index)

    def _follow_fixed(self) -> None:
        with self.lock, self.alert.catching():
            try:
                self._refuse_unstated_cuts()
            except InputError:
                with self._changes.muted():
                    self.is_fixed.value = not self.is_fixed.value
                raise
            make = self.analysis.prespecified if self.is_fixed.value else self.analysis.at
            self._select(self.analysis.select(make(*self.cuts)))

    def _refuse_unstated_cuts(self) -> None:
        self.analysis.search.grouping_at(list(self._entries().values()))  # A box may still hold a refused entry.
        values = zip(self.cuts, self.selection.grouping.cuts, strict=True)
        if self.is_fixed.value and (found := [cut for cut, value in values if value not in self._stated_cuts]):
            raise InputError(
                "A cut-point that the search found, or that was selected after inspecting the data, is not "
                f"prespecified. Type your own in place of {list_all(found)}. If you did prespecify such a value, type "
                "another first, and then that one."
            )

    def _pin_best(self, cuts: int) -> None:
        with self.lock, self.alert.catching():
            analysis = self.analysis
            if analysis.search.known_best(cuts):
                self._select(analysis.select_and_record(cuts))
            else:
                self.search.run(
                    "Searching",
                    lambda report: run_step(analysis.search.best_grouping, cuts, report=report),
                    lambda _: self._select(analysis.select_and_record(cuts)),
                )

    def _infer(self) -> None:
        """Compute the tests that the summary and the outline still lack, one at a time, and then the shape."""
        analysis, search = self.analysis, self.analysis.search
        set_visible(self._resume, False)
        if missing := missing_tests(analysis, self.selection, self.view.triangle):
            self.inference.run("Corrected P", partial(search.ensure_test, missing[0]), self._take_test)
        elif needs_shape(analysis, self.selection) and search.known_shape is None:
            self.inference.run("Number of groups", search.ensure_shape, self._take_test)

    def _take_test(self, _: object) -> None:
        self.view.repaint()
        self.view.redraw()
        self._infer()
