"""A page of the app: files and a form, and a result that is on show only while it is what they ask for."""

import threading
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.options import Options
from xtile_widget.core.parallel import OnProgress
from xtile_widget.core.results import html_text
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.status import Status
from xtile_widget.widgets.common.parts import button, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.file_picker import FilePicker
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.guidance.steps import Steps
from xtile_widget.work.log import Log
from xtile_widget.work.saving import SavedWork, repeating_saved_work

Tables = dict[str, pd.DataFrame | None]
"""By role: "table", and perhaps "expression"."""

EXAMPLES = EXAMPLE, SIMULATED_GENES, SIMULATED_PATIENTS = (
    "GBSG2 breast cancer trial",
    "Simulated genes",
    "Simulated patients",
)


class Form(Protocol):
    rows: RowFields


class Request(NamedTuple):
    tables: Tables
    recipe: Options

    def is_same(self, other: "Request | None") -> bool:
        return other is not None and self.recipe == other.recipe and _are_same(self.tables, other.tables)


def _are_same(tables: Tables, others: Tables) -> bool:
    return tables.keys() == others.keys() and all(table is others[role] for role, table in tables.items())


def _values_in(table: pd.DataFrame, name: Hashable) -> set[str]:
    return set(Status.of(get_column(table, name, "event")).cells)


class RecipePage(ipw.VBox):
    """Subclasses give the tables, the recipe, the work and its display. `action` is the label of `run_button`.

    `purpose` says what the page is for, until it has a result, and `form_terms` explains the words of its form.
    """

    action: ClassVar[str]
    purpose: ClassVar[str]
    form_terms: ClassVar[dict[str, str]]

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._shown: Request | None = None
        self._running: Request | None = None
        self._opening: SavedWork | None = None
        self._log: tuple[Tables, Log] = ({}, Log())
        self.changes, self.task = Changes(self.follow_form), Task(lock)
        self.run_button = button(self.action, self.run, primary=True)
        self.steps = Steps(self.form_terms, self.run_button)
        self._pickers: Sequence[FilePicker] = ()
        self.notice, self.result = ipw.HTML(), styled(ipw.VBox(), "xt-slot", "xt-away")
        self.repeat_button = button("Repeat the work on this table", lambda: self._open(allow_changes=True))
        set_visible(self.repeat_button, False)
        super().__init__()

    def lay_out(self, files: Sequence[ipw.Widget], form: Form, pickers: Sequence[FilePicker]) -> None:
        """The previews of the `pickers` go where the result will be."""
        messages = [self.task, form.rows.values.answers, self.notice, ipw.HBox([self.repeat_button])]
        previews = [picker.hand_over_preview() for picker in pickers]
        self._pickers = pickers
        self.steps.fill(files, form, [*messages, *previews, self.result])
        self.children = [self.steps.columns]
        styled(self, "xt-page")
        self._point_the_way()

    def tables(self) -> Tables:
        """Raises `InputError` while a file is lacking or unread."""
        raise NotImplementedError

    def recipe(self) -> Options:
        """Raises `InputError` while the form is incomplete."""
        raise NotImplementedError

    def fill(self, recipe: Options) -> None:
        raise NotImplementedError

    def compute(self, request: Request, log: Log, report: OnProgress) -> Any:
        """In the background."""
        raise NotImplementedError

    def recompute(self, saved: SavedWork, tables: Tables, report: OnProgress) -> Any:
        """The same from saved work. The result has its `log`."""
        raise NotImplementedError

    def show(self, result: Any, saved: SavedWork | None) -> ipw.Widget:
        """Put a result into this page's explorer, and return that."""
        raise NotImplementedError

    def reveal(self, error: Exception) -> None:
        """Bring up the control that would settle an error."""

    def shown_recipe(self) -> Options | None:
        return self._shown and self._shown.recipe

    @property
    def request(self) -> Request | None:
        """None while something is lacking."""
        try:
            return Request(self.tables(), self.recipe())
        except InputError:
            return None

    def choices_to_keep(self, before: pd.DataFrame | None, table: pd.DataFrame) -> Options | None:
        """The form's recipe, if `table` looks like `before` corrected: the same columns, and the same statuses."""
        if before is None or not table.columns.equals(before.columns):
            return None
        try:
            recipe = self.recipe()
            statuses = [name for role in ("event", "labels") if (name := getattr(recipe, role, None)) is not None]
            return recipe if all(_values_in(table, name) == _values_in(before, name) for name in statuses) else None
        except InputError:
            return None

    @property
    def is_current(self) -> bool:
        request, recipe = self.request, self.shown_recipe()
        return bool(request and self._shown and recipe and request.is_same(Request(self._shown.tables, recipe)))

    def run(self) -> None:
        with self._lock, self.task.alert.catching():
            self._opening = None
            request = Request(self.tables(), self.recipe())
            # A second cohort may come and go: what was asked of the first one still counts.
            if not _are_same(request.tables | {"validation": None}, self._log[0] | {"validation": None}):
                self._log = request.tables, Log()
            log = self._log[1]
            self._start(request, lambda report: self.compute(request, log, report), None)

    def reopen(self, saved: SavedWork) -> None:
        """Reopen saved work as soon as its files are here."""
        with self._lock:
            self._opening = saved
            self._open()

    def follow_files(self) -> None:
        with self._lock:
            self.follow_form()
            self._open()

    def follow_form(self) -> None:
        with self._lock:
            request = self.request
            if self._running is not None and not self._running.is_same(request):
                self._running = None
                self.task.cancel()
            is_current = self.is_current
            (self.result.remove_class if is_current else self.result.add_class)("xt-away")
            self._point_the_way()
            if self._opening is None:
                is_stale = self._shown is not None and not is_current and self._running is None
                self._say(
                    f"The file or the choices have changed. Press “{self.action}” for their result." if is_stale else ""
                )

    def _point_the_way(self) -> None:
        has_started = any(each is not None for each in (self._shown, self._running, self._opening))
        is_example = any(picker.name in EXAMPLES for picker in self._pickers)
        self.steps.point_the_way(self.purpose, has_started, is_example)

    def _say(self, text: str) -> None:
        self.notice.value = f'<p class="xt-stale" role="status">{html_text(text)}</p>' if text else ""
        set_visible(self.repeat_button, False)

    def _open(self, allow_changes: bool = False) -> None:
        saved = self._opening
        if saved is None:
            return
        names = " and ".join(quote(stamp.name) if stamp.name else f"its {role}" for role, stamp in saved.tables.items())
        self._say(f"To reopen the saved work, add {names}.")
        try:
            tables = self.tables()
        except InputError:
            return
        if any(tables.get(role) is None for role in saved.tables):
            return
        try:
            with repeating_saved_work():
                saved.check(allow_changes, **tables)
                with self.changes.together():
                    self.fill(saved.recipe)
                # The form spells out what Python may leave to a default, so its recipe is the one that is kept.
                saved = saved.with_recipe(self.recipe())
        except InputError as error:
            self.task.alert.show(error)
            set_visible(self.repeat_button, error.asks == "changed")
            return
        self._opening, work = None, saved

        def repeat(report: OnProgress) -> Any:
            with repeating_saved_work():
                return self.recompute(work.with_splits(tables["table"], tables.get("expression")), tables, report)

        self._start(Request(tables, saved.recipe), repeat, saved)

    def _start(self, request: Request, work: Any, saved: SavedWork | None) -> None:
        def deliver(result: Any) -> None:
            self._running, self._log = None, (request.tables, result.log)
            self.result.children = [self.show(result, saved)]
            self._shown = request
            self.follow_form()

        def fail(error: Exception) -> None:
            self._running = None
            self.reveal(error)

        self._running = request
        self.task.run(f"{self.action}: working", work, deliver, fail)
        self.follow_form()
