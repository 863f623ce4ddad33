"""A page whose result is the X-tile explorer. Its form and its explorer show the same limits and cut-points."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd
from traitlets import TraitError

from xtile_widget.core.execution.parallel import OnProgress, run_step
from xtile_widget.core.options import Options
from xtile_widget.widgets.common.parts import on_change
from xtile_widget.widgets.common.recipe_page import RecipePage
from xtile_widget.widgets.cut.explorer import CutExplorer
from xtile_widget.widgets.cut.slot import CutSlot, prepare_explorer
from xtile_widget.widgets.forms.cut_points import PRESPECIFIED, SELECTED, CutPointRule
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.guidance import terms
from xtile_widget.work.base import Request
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.marker import Cuts
from xtile_widget.work.log import Call, Log
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.saving import SavedWork

_SEARCHES: dict[int | str, str] = {2: "the best two", 1: "the best one", 3: "the best three", 4: "the best four"}
_TYPED_METHODS = {PRESPECIFIED: "prespecified", SELECTED: "at"}
_LIMITS = ("min_group", "min_events")


class CutPointPage(RecipePage):
    """The cut-points are part of the request. Pinning others in the explorer changes the form to match."""

    form_terms = terms.CUT_FORM
    recipe_type = CutRecipe

    def __init__(self, lock: threading.RLock, *beside: ipw.Widget) -> None:
        """The controls `beside` follow the question in the form."""
        super().__init__(lock)
        self.cut_points = CutPointRule(self.changes, _SEARCHES)
        self.form = OutcomeForm(self.changes, *beside, last=self.cut_points)
        self.slot = CutSlot(self.form.limits, self._follow_explorer)
        self.slot.remove_class("xt-slot")  # The page's result is the slot that comes and goes.
        self.form.limits.on_choose(self._follow_limits)
        on_change(self.form.question, self.forget_selected_cuts)

    @property
    def explorer(self) -> CutExplorer | None:
        return self.slot.explorer

    def analyse(self, request: Request, log: Log, report: OnProgress) -> Analysis:
        raise NotImplementedError

    def arguments(self) -> dict[str, Any]:
        rule = self.cut_points.rule.value
        if self.cut_points.is_typed:
            return {"cuts": Call.of(_TYPED_METHODS[rule], *self.cut_points.typed_cuts())}
        return {"cuts": Call.of("best", cuts=rule)}

    def load(self, table: pd.DataFrame, recipe: Any = None) -> None:
        rule, text = self.cut_points.rule.value, self.cut_points.cuts.value
        super().load(table, recipe)
        self.cut_points.fill()
        if recipe is not None:
            self.cut_points.rule.value, self.cut_points.cuts.value = rule, text
            self.forget_selected_cuts()

    def keep_for(self, table: pd.DataFrame) -> list[str]:
        self.forget_selected_cuts()
        return super().keep_for(table)

    def load_answered(self, table: pd.DataFrame, recipe: Options) -> None:
        rule, text = self.cut_points.rule.value, self.cut_points.cuts.value
        super().load_answered(table, recipe)
        self.cut_points.rule.value, self.cut_points.cuts.value = rule, text

    def load_saved(self, table: pd.DataFrame, saved: SavedWork) -> None:
        super().load_saved(table, saved)
        if saved.selected_cuts:
            self.cut_points.fill(SELECTED, saved.selected_cuts)
        elif saved.pin is not None:
            with suppress(TraitError):  # An edited file may ask for a search that the menu lacks. Repeating refuses it.
                self._fill_cut_points(saved.pin.cut_points)

    def compute(self, request: Request, log: Log, report: OnProgress) -> Analysis:
        analysis, call = self.analyse(request, log, report), request.arguments["cuts"]
        if (saved := request.tables.get("cut-points")) is not None:
            cuts: Cuts = analysis.prespecified(saved)
        elif call.method == "best":
            cuts = min(call.option("cuts"), analysis.search.most_cuts)
        else:
            cuts = analysis.evaluate(call)
        analysis.pin = run_step(prepare_explorer, analysis, cuts, report=report)
        return analysis

    def show(self, result: Analysis, is_reopened: bool) -> ipw.Widget:
        self.slot.show(result, result.pin and result.pin.cuts)
        if self.explorer is not None:
            self.explorer.tabs.adjust.task.alert.answer_with(self.recipe_type.declarations(), self.take_answer)
        return self.slot

    def shown_request(self, request: Request, is_reopened: bool) -> Request:
        """Saved work brings its own cut-points."""
        if not is_reopened or self.explorer is None:
            return request
        self._fill_cut_points(self.explorer.cut_points)
        return self.checked_request()

    def forget_selected_cuts(self) -> None:
        """For another table, marker or question, to which neither selected cut-points nor a long search apply."""
        if self.cut_points.rule.value in (SELECTED, 3, 4):
            self.cut_points.fill()

    def _fill_cut_points(self, call: Call) -> None:
        typed = {method: rule for rule, method in _TYPED_METHODS.items()}
        self.cut_points.fill(typed.get(call.method, call.option("cuts")), call.values)

    def _is_shown_but_for_limits(self) -> bool:
        request, shown = self.request, self._shown
        return request is not None and shown is not None and _with_limits(request, shown.recipe) == shown

    def _follow_limits(self) -> None:
        """The explorer follows at once if the limits are all that has changed."""
        with self._lock:
            if self.explorer is not None and self._is_shown_but_for_limits():
                self.explorer.set_limits(**self.form.limits.options())
            self.refresh()

    def _follow_explorer(self, has_other_cuts: bool) -> None:
        if self._shown is None or self.explorer is None:
            return
        if not self._is_shown_but_for_limits():
            self._shown = None  # Only Python can change an explorer that is not on show.
            return
        with self.changes.together():
            if has_other_cuts:
                self._fill_cut_points(self.explorer.cut_points)
            self._shown = _with_limits(self.checked_request(), self.explorer.analysis.recipe)


def _with_limits(request: Request, source: Options) -> Request:
    limits = {name: getattr(source, name) for name in _LIMITS}
    return replace(request, recipe=replace(request.recipe, **limits))
