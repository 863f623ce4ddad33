"""The X-tile tab: the pinned signature's score, cut against an outcome."""

import threading
from dataclasses import dataclass, replace
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.options import option
from xtile_widget.core.parallel import OnProgress
from xtile_widget.widgets.common.parts import checkbox, on_change, row, set_visible
from xtile_widget.widgets.common.recipe_page import RecipePage, Request, Tables
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.cut.slot import CutSlot, searched
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.forms.two_files import TwoFiles
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.signature.tabs import Pinned
from xtile_widget.widgets.signature.validation_page import ValidationPage
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.discovery import LoggedFindings
from xtile_widget.work.log import Log
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.score_cuts import Carrying, lacking_columns

_TRAINING, _SEPARATE, _ELSEWHERE = "the training patients", "a separate cohort", "a cohort on another platform"


@dataclass(frozen=True, kw_only=True)
class _CarriedRecipe(CutRecipe):
    """With what `transfer` is told of the values, so that a change of either puts the result away."""

    log: bool = option(False, LABELS["log"], "", "", bool)
    counts: str = option("auto", LABELS["counts"], "", "")


class ScorePage(RecipePage):
    action = "Send to X-tile"
    purpose = "Cut the pinned signature's score against survival. Only other patients can test it."
    form_terms = terms.CUT_FORM
    pinned: Pinned

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(lock)
        self._training: pd.DataFrame | None = None
        self._found: LoggedFindings | None = None
        self._taken: list[pd.DataFrame | None] = []
        self._offered: tuple[pd.DataFrame | None, CutRecipe | None] = None, None
        self.patients = ipw.Dropdown(options=(_TRAINING, _SEPARATE, _ELSEWHERE), description="Score")
        self.form = OutcomeForm(self.changes)
        self.files = TwoFiles(lock, self._follow_patients, self.changes, on_symbols=self.follow_form)
        self.take_logs, self.slot = checkbox(LABELS["log"]), CutSlot(self.form.limits)
        self.changes.watch(self.take_logs)
        self.slot.remove_class("xt-slot")  # The page's result is the slot that comes and goes.
        self.result.children = [self.slot]
        self.files.more.add(self.take_logs)
        self.lay_out([row(self.patients), self.files], self.form, self.files.pickers)
        on_change(self.patients, self._follow_patients)
        self.form.limits.on_choose(self._follow_limits)

    def load(self, training: pd.DataFrame | None) -> None:
        """`training` is the clinical table of the discovery, if there is one."""
        self._training, self._found = training, None
        offered = (_SEPARATE, _ELSEWHERE) if training is None else (_TRAINING, _SEPARATE, _ELSEWHERE)
        if self.patients.options != offered:
            self.patients.options = offered
            self.patients.value = offered[0]
        self._follow_patients()

    def pin(self, pinned: Pinned) -> None:
        """Another score, so whatever was cut or is being cut goes."""
        self.pinned, self._shown, self._running = pinned, None, None
        self.task.cancel()
        self._found = pinned.found
        self._follow_patients()

    def take_cohort(self, validation: ValidationPage) -> None:
        """Start from the cohort that the signature was validated in, unless the user has given another here."""
        given, offered = validation.request, [picker.table for picker in validation.files.pickers]
        own = [picker.table for picker in self.files.pickers]
        is_free = all(table is None for table in own) or _are_same(own, self._taken)
        if given is None or not is_free or _are_same(offered, self._taken):
            return
        with self._lock, self.changes.together():
            self._taken, self.patients.value = offered, _ELSEWHERE
            self.files.copy(validation.files)
            self.take_logs.value = validation.form.take_logs.value
            self.files.more.open_if(self.take_logs.value)
            if (options := vars(given.recipe))["time"]:
                self.form.load(given.tables["table"], CutRecipe.from_mapping(options))

    def tables(self) -> Tables:
        if self.patients.value == _TRAINING:
            return {"table": self._training, "expression": None}
        if self.patients.value == _SEPARATE:
            return self.files.tables()
        if not self.files.symbols.is_settled:
            raise InputError("The file of gene symbols gives none for these features. Replace it, or remove it.")
        return self.files.tables() | {"symbols": self.files.symbols.symbols}

    def recipe(self) -> CutRecipe:
        is_joined = self.patients.value != _TRAINING and self.files.expression.table is not None
        options: dict[str, Any] = {"sample_id": self.files.id.chosen if is_joined else None} | self.form.options()
        if self.patients.value == _ELSEWHERE:
            return _CarriedRecipe(log=self.take_logs.value, counts=self.files.counts.value, **options)
        return CutRecipe(**options)

    def compute(self, request: Request, log: Log, report: OnProgress) -> Analysis:
        (found, cell), tables, carrying = self.pinned, request.tables, None
        recipe = CutRecipe.from_mapping(vars(request.recipe))
        if isinstance(request.recipe, _CarriedRecipe):
            given = request.recipe.arguments()
            carrying = Carrying(tables["symbols"], {name: given[name] for name in ("log", "counts") if name in given})
        return searched(found.analysis(Analysis, recipe, tables["table"], tables["expression"], cell, carrying))

    def show(self, result: Analysis, saved: SavedWork | None) -> ipw.Widget:
        self.files.hide_previews()
        self.slot.show(result)
        return self.slot

    def reveal(self, error: Exception) -> None:
        self.files.more.reveal(error)
        self.form.reveal(error)

    def shown_recipe(self) -> CutRecipe | None:
        """The limits are live, so they are the explorer's."""
        if self._shown is None or self.slot.explorer is None:
            return None
        assert isinstance(self._shown.recipe, CutRecipe)
        shown = self.slot.explorer.analysis.recipe
        return replace(self._shown.recipe, min_group=shown.min_group, min_events=shown.min_events)

    def _follow_limits(self) -> None:
        with self._lock:
            request, shown, explorer = self.request, self.shown_recipe(), self.slot.explorer
            if request and shown and explorer and self._shown:
                limits = {name: getattr(request.recipe, name) for name in ("min_group", "min_events")}
                if request.is_same(Request(self._shown.tables, replace(shown, **limits))):
                    explorer.set_limits(**limits)
            self.follow_form()

    def _follow_patients(self) -> None:
        is_training = self.patients.value == _TRAINING
        table = self._training if is_training else self.files.clinical.table
        set_visible(self.files, not is_training)
        set_visible(self.files.more, self.patients.value == _ELSEWHERE and self.files.expression.table is not None)
        self.steps.show_form(table is not None)
        if table is not None and self._found is not None:
            endpoint = _endpoint(self._found, table)
            if table is not self._offered[0] or endpoint != self._offered[1]:
                self._offered = table, endpoint
                self.form.load(table, endpoint)
        self.follow_form()


def _are_same(tables: list[pd.DataFrame | None], others: list[pd.DataFrame | None]) -> bool:
    return list(map(id, tables)) == list(map(id, others))


def _endpoint(found: LoggedFindings, table: pd.DataFrame) -> CutRecipe | None:
    """The discovery's, if the table has its columns. The form then suggests none of its own."""
    if not (options := found.endpoint(table)):
        return None
    adjusted = CutRecipe(**options)
    recipes = adjusted, replace(adjusted, adjust_for=(), linear=())
    return next((recipe for recipe in recipes if not lacking_columns(table, recipe)), None)
