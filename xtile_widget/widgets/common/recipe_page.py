"""A page of the app: files and a form, and the result of the request that they make."""

import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.messages import Answer, Message, Option
from xtile_widget.core.options import Options
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.widgets.common.parts import button, dropped_notice, notice, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.form import Form
from xtile_widget.widgets.forms.kept import Choices, choices_in, chosen_columns, lost_choices
from xtile_widget.widgets.guidance.steps import Steps
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.widgets.variables.panel import VariablesPanel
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
_SECOND_FILE = Message(" For the second file, use ", Option("second_event_value"), ".")
_MOST_CELLS_SHOWN_UNASKED = 200_000  # For a larger table, the Variables sheet would delay the form.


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
    recipe_type : type
        The options that the form can set, and that an answer to a question may therefore change.
    """

    action: ClassVar[str]
    purpose: ClassVar[str]
    form_terms: ClassVar[dict[str, str]]
    work_type: ClassVar[type[Work]]
    recipe_type: ClassVar[type[Options]]

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._shown: Request | None = None
        self._opening: SavedWork | None = None  # Saved work that is waiting for its files or its result.
        self._log: tuple[Tables, Log] = ({}, Log())
        self._table: pd.DataFrame | None = None  # The table that the form was last fitted to.
        self._was_example = False
        self.changes, self.task = Changes(), Task(lock, on_cancel=self.refresh)
        self.task.alert.listeners.append(self.reveal)
        self.task.alert.answer_with(self.recipe_type.declarations(), self.take_answer)
        self.dropped, self._dropped_before = ipw.HTML(), ""
        self.run_button = button(self.action, self.run, primary=True)
        self.steps = Steps(self.form_terms, self.run_button)
        self.notice, self.result = ipw.HTML(), styled(ipw.VBox(), "xt-slot", "xt-away")
        self.repeat_button = button("Repeat the work on this table", self._repeat)
        set_visible(self.repeat_button, False)
        super().__init__()

    def lay_out(
        self, files: Sequence[ipw.Widget], form: Form, pickers: Sequence[FilePicker], *wide: ipw.Widget
    ) -> None:
        """The Variables sheet, the previews of the `pickers` and any `wide` controls go where the result will be."""
        self._form, self._pickers, self.variables = form, pickers, VariablesPanel(form.sheet)
        messages = [self.task, self.dropped, self.notice, ipw.HBox([self.repeat_button])]
        previews = [picker.hand_over_preview() for picker in pickers]
        self.steps.fill(
            files, [self.variables.switch, form], [*messages, *wide, self.variables, *previews, self.result]
        )
        self.children = [self.steps.columns]
        styled(self, "xt-page")
        self._before_edit: Choices = {}
        form.sheet.listeners.insert(0, lambda: setattr(self, "_before_edit", choices_in(form)))
        self.changes.listeners += [self._name_lost_choices, self.refresh]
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

    def keep_for(self, table: pd.DataFrame) -> list[str]:
        """Offer another table in the form, and keep each choice that fits. Returns any dropped that are no menu's."""
        return self._form.keep_for(table)

    def load_answered(self, table: pd.DataFrame, recipe: Options) -> None:
        """Fill in the form with its own recipe, as an answer has changed it."""
        self.load(table, recipe)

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
        self.variables.reveal(error)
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
            set_visible(self.dropped, table is not None)
            with self.changes.together():
                if table is not None and table is not self._table:
                    self._take_table(table)
            self._open()

    def _take_table(self, table: pd.DataFrame) -> None:
        """The choices for an example are not the user's, and a table with none of the chosen columns starts afresh."""
        is_first, self._table = self._table is None or self._was_example or self._is_example, table
        before = {} if is_first else choices_in(self._form)
        if any(as_spelled(table, name) in table.columns for name in chosen_columns(before)):
            dropped = self.keep_for(table)
        else:
            dropped = [] if is_first else self._form.sheet.keep_for(table)
            self.load(table)
        self._was_example, self._before_edit = self._is_example, {}
        self.dropped.value = dropped_notice([*lost_choices(before, choices_in(self._form)), *dropped])
        self.variables.show(not self._is_example and table.size <= _MOST_CELLS_SHOWN_UNASKED)

    def _name_lost_choices(self) -> None:
        """An edit on the Variables sheet may rename a level, or remove a column, that the form had chosen."""
        if before := self._before_edit:
            self._before_edit = {}
            self.dropped.value = dropped_notice(lost_choices(before, choices_in(self._form))) or self.dropped.value

    def take_answer(self, answer: Answer) -> None:
        """Put an answer to the question on show into the form, and run again."""
        with self._lock:
            if (request := self.request) is not None and self.table is not None:
                with self.changes.together():
                    self.load_answered(self.table, request.recipe.with_answer(answer))
                self.run()

    def run(self) -> None:
        with self._lock:
            # The dropped choices are named beside the first result without them.
            is_new = self.dropped.value != self._dropped_before
            self.dropped.value = self._dropped_before = self.dropped.value if is_new else ""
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
        saved = (
            saved.on_tables(tables)
            if not saved.is_migrated and (saved.splits is None or not saved.changed_roles(tables))
            else saved
        )
        with self.changes.together():
            self.load(tables["table"], saved.recipe)
            self.dropped.value = ""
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
            self._form.follow_up.advise("")
            self.variables.show(False)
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
