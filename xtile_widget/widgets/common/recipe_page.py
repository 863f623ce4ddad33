"""A page of the app: files and a form, and the result of the request that they make."""

import threading
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.messages import Message, Option
from xtile_widget.core.options import Options
from xtile_widget.data.columns import as_spelled, get_column
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.second_cohort import refuse_reversed_coding, without_coding
from xtile_widget.data.follow_up.status import Status
from xtile_widget.widgets.common.parts import button, notice, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.form import Form
from xtile_widget.widgets.guidance.steps import Steps
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.work.base import Request, Work, are_same_tables
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.log import Log
from xtile_widget.work.saving import SavedWork, repeating_saved_work

EXAMPLES = EXAMPLE, SIMULATED_GENES, SIMULATED_PATIENTS = (
    "GBSG2 breast cancer trial",
    "Simulated genes",
    "Simulated patients",
)
_CHECK_AND_REPEAT = "Add the original file, or check the form and repeat the work on this one."
_STATE_AND_REPEAT = "Add the original file, or say in the form what each status means and repeat the work on this one."
_SECOND_FILE = Message(" For the second file, use ", Option("second_event_value"), " under “More options”.")


class RecipePage(ipw.VBox):
    """The result, the progress bar and any error are on show only while the files and the form make their request.

    Every control reports to `changes`, and every file picker to `follow_files`. Both end in `refresh`, which is the
    only place that decides what is on show. A subclass says how to read its request, and how to show a result.

    Attributes
    ----------
    action, purpose : str
        The label of the page's button, and the sentence that introduces the page.
    form_terms : dict
        The explanation of each term in the form.
    work_type : type
        What runs a request, unless the subclass has its own `compute`.
    """

    action: ClassVar[str]
    purpose: ClassVar[str]
    form_terms: ClassVar[dict[str, str]]
    work_type: ClassVar[type[Work]]

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._shown: Request | None = None
        self._opening: SavedWork | None = None  # Saved work that is waiting for its files or its result.
        self._log: tuple[Tables, Log] = ({}, Log())
        self._table: pd.DataFrame | None = None  # The table that the form was last fitted to.
        self.changes, self.task = Changes(), Task(lock, on_cancel=self.refresh)
        self.task.alert.listeners.append(self.reveal)
        self.run_button = button(self.action, self.run, primary=True)
        self.steps = Steps(self.form_terms, self.run_button)
        self.notice, self.result = ipw.HTML(), styled(ipw.VBox(), "xt-slot", "xt-away")
        self.repeat_button = button("Repeat the work on this table", self._repeat)
        set_visible(self.repeat_button, False)
        super().__init__()

    def lay_out(self, files: Sequence[ipw.Widget], form: Form, pickers: Sequence[FilePicker]) -> None:
        """The previews of the `pickers` go where the result will be."""
        self._form, self._pickers = form, pickers
        messages = [self.task, form.rows.values.answers, self.notice, ipw.HBox([self.repeat_button])]
        previews = [picker.hand_over_preview() for picker in pickers]
        self.steps.fill(files, form, [*messages, *previews, self.result])
        self.children = [self.steps.columns]
        styled(self, "xt-page")
        self.changes.listeners.append(self.refresh)
        self._point_the_way()

    # What a subclass provides.

    @property
    def table(self) -> pd.DataFrame | None:
        """The table whose columns the form offers."""
        raise NotImplementedError

    def tables(self) -> Tables:
        """Raises `InputError` while a file is missing or unread."""
        raise NotImplementedError

    def recipe(self) -> Options:
        """Raises `InputError` while the form is incomplete."""
        raise NotImplementedError

    def arguments(self) -> dict[str, Any]:
        """The choices that are not part of the recipe."""
        return {}

    def load(self, table: pd.DataFrame, recipe: Any = None) -> None:
        """Offer a table's columns in the form, with a `recipe` filled in or else with suggestions."""
        self._form.load(table, recipe)

    def load_saved(self, table: pd.DataFrame, saved: SavedWork) -> None:
        """Fill in the form with the choices of saved work that is not being reopened yet."""
        self.load(table, saved.recipe)

    def compute(self, request: Request, log: Log, report: OnProgress) -> Any:
        """Run a request, in the background."""
        return self.work_type.run(request.recipe, request.tables, report, log)

    def show(self, result: Any, is_reopened: bool) -> ipw.Widget:
        """Put a result into the widget that shows it, and return that widget."""
        raise NotImplementedError

    def reveal(self, error: Exception | None) -> None:
        """Bring up the controls that would settle the error on show, if there is one."""
        self._form.reveal(error)
        if error is not None and self._opening is not None:
            self._show_notice(self.is_current)

    # The request.

    def checked_request(self) -> Request:
        tables = self.tables()
        return Request(self.recipe(), tables, self.arguments())

    @property
    def request(self) -> Request | None:
        """None while a file or a choice is missing."""
        try:
            return self.checked_request()
        except InputError:
            return None

    @property
    def is_current(self) -> bool:
        return self._shown is not None and self._shown == self.request

    def refresh(self) -> None:
        with self._lock:
            request = self.request
            self.task.follow(request)
            is_current = request is not None and request == self._shown
            (self.result.remove_class if is_current else self.result.add_class)("xt-away")
            self._point_the_way()
            self._show_notice(is_current)

    def _show_notice(self, is_current: bool) -> None:
        saved, tables = None if self.task.is_running else self._opening, self._tables_to_reopen()
        can_repeat = saved is not None and tables is not None and saved.has_its_columns(tables)
        set_visible(self.repeat_button, can_repeat)
        text = ""
        if saved is not None:
            names = (quote(each.name) if each.name else f"its {role}" for role, each in saved.tables.items())
            otherwise = ", or repeat it on this table" if can_repeat else ""
            text = f"To reopen the saved work, add {list_all(names)}{otherwise}. “{self.action}” starts new work."
        elif self._shown is not None and not is_current and not self.task.is_running:
            text = f"The file or the choices have changed. Press “{self.action}” for their result."
        self.notice.value = text and notice(text)

    def follow_files(self) -> None:
        with self._lock:
            table = self.table
            self.steps.show_form(table is not None)
            with self.changes.together():
                if table is not None and table is not self._table:
                    kept, self._table = self._recipe_to_keep(table), table
                    self.load(table, kept)
            self._open()

    def run(self) -> None:
        with self._lock:
            self._opening = None
            self.refresh()
            with self.task.alert.catching():
                request = self.checked_request()
                if request != self._shown:
                    self._start(request, partial(self.compute, request, self._log_of(request.tables)))

    def reopen(self, saved: SavedWork) -> None:
        """Reopen saved work as soon as its files are here."""
        with self._lock:
            self._opening = saved
            self.refresh()
            self._open()

    def _recipe_to_keep(self, table: pd.DataFrame) -> Options | None:
        """The form's recipe, if `table` seems to be the last one corrected: it has the same columns and statuses."""
        before = self._table
        if before is None or not table.columns.equals(before.columns):
            return None
        try:
            recipe = self.recipe()
            statuses = [name for role in ("event", "labels") if (name := getattr(recipe, role, None)) is not None]
            if any(_values_in(table, name) != _values_in(before, name) for name in statuses):
                return None
        except InputError:
            return None
        if isinstance(recipe, FollowUpOptions) and recipe.event is not None:
            try:
                refuse_reversed_coding(before, recipe, table, recipe, "event_value")
            except InputError:
                return without_coding(recipe)
        return recipe

    def _log_of(self, tables: Tables) -> Log:
        """A log belongs to the patients and their genes. A second cohort may come and go."""
        patients = {role: tables.get(role) for role in ("table", "expression")}
        if not are_same_tables(patients, self._log[0]):
            self._log = patients, Log()
        return self._log[1]

    def _tables_to_reopen(self) -> Tables | None:
        """None unless saved work is waiting, and there is a table for each of its roles."""
        with suppress(InputError):
            tables = self.tables()
            if self._opening is not None and all(tables.get(role) is not None for role in self._opening.tables):
                return tables
        return None

    def _open(self) -> None:
        """If a table has changed, the form shows the saved choices, and the user decides whether to repeat the work."""
        saved, tables = self._opening, self._tables_to_reopen()
        if saved is None or tables is None:
            return
        with self.task.alert.catching(), repeating_saved_work():
            differences = saved.differences(tables)
            if not differences:
                self._reopen(saved, tables)
            elif saved.has_its_columns(tables):
                signs = saved.signs_of_recoding(tables)
                is_unclear = self._load_saved_choices(tables["table"], saved, signs)
                remedy = _STATE_AND_REPEAT if is_unclear else _CHECK_AND_REPEAT
                raise InputError(differences, *signs.values(), remedy, _SECOND_FILE if "validation" in signs else "")
            elif not self._is_example:  # The user did not offer the example, and the notice names the file to add.
                saved.check(tables)

    def _load_saved_choices(self, table: pd.DataFrame, saved: SavedWork, recoded_roles: Collection[str]) -> bool:
        """Statuses that seem recoded, or whose menus the user has set otherwise, are left open. True if any are."""
        event, menus, roles = self._form.follow_up.event, self._form.follow_up.values, set(recoded_roles)
        column, stated = event.chosen, menus.meanings if menus.is_edited else {}
        with self.changes.together():
            self.load_saved(table, saved)
            if event.chosen == column and not stated.items() <= menus.meanings.items():
                roles.add("table")
            self._form.clear_statuses(roles)
        return bool(roles)

    def _repeat(self) -> None:
        """The saved choices are used, except that each status means what the form says."""
        with self._lock, self.task.alert.catching(), repeating_saved_work():
            saved, tables = self._opening, self._tables_to_reopen()
            if saved is None or tables is None or self.task.is_running:
                return
            if isinstance(recipe := saved.recipe, FollowUpOptions) and recipe.event is not None:
                if self._form.follow_up.event.chosen != as_spelled(tables["table"], recipe.event):
                    raise InputError(
                        f"To repeat the saved work, choose {quote(recipe.event)} under ", Option("event"), "."
                    )
                statuses = self._form.statuses(are_doubtful=bool(saved.signs_of_recoding(tables)))
                saved = saved.with_recipe(replace(recipe, **statuses))
            self._reopen(saved, tables)

    def _reopen(self, saved: SavedWork, tables: Tables) -> None:
        # The table's values may settle options that work in an earlier format did not have.
        saved = saved.on_tables(tables) if saved.splits is None else saved
        with self.changes.together():
            self.load(tables["table"], saved.recipe)
        # The form spells out what Python may leave to a default, so its recipe is the one that is kept.
        request = self.checked_request()
        reopen = partial(self.work_type.reopened, saved.with_recipe(request.recipe), request.tables, ())
        self._start(request, reopen, is_reopened=True)

    def _start(self, request: Request, compute: Callable[[OnProgress], Any], is_reopened: bool = False) -> None:
        def deliver(result: Any) -> None:
            if is_reopened:
                self._log_of(request.tables)
                self._log, self._opening = (self._log[0], result.log), None
            self._shown = None  # If showing fails, the widgets describe no request.
            self.result.children = [self.show(result, is_reopened)]
            self._shown = self.shown_request(request, is_reopened)
            self._form.follow_up.hint.value = ""
            for picker in self._pickers:
                picker.show_details.value = False
            self.refresh()

        self.task.follow(request)
        self.task.run(f"{self.action}: working", compute, deliver)
        self.refresh()

    def shown_request(self, request: Request, is_reopened: bool) -> Request:
        return request

    def _point_the_way(self) -> None:
        has_started = self.task.is_running or self._shown is not None or self._opening is not None
        self.steps.point_the_way(self.purpose, has_started, self._is_example)

    @property
    def _is_example(self) -> bool:
        return any(picker.name in EXAMPLES for picker in self._pickers)


def _values_in(table: pd.DataFrame, name: Hashable) -> set[str]:
    return set(Status.of(get_column(table, name, "event")).cells)
