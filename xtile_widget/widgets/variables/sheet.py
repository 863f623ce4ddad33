"""The sheet with a row for each column. The kernel holds what has been stated, and the browser sends each edit."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import anywidget
import pandas as pd
import traitlets

from xtile_widget.core.arguments import as_typed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.settings import is_same_name, values_for
from xtile_widget.data.columns import as_spelled, uniquely_named
from xtile_widget.data.preparation import TYPES, Preparation
from xtile_widget.data.text import spelling_of
from xtile_widget.data.values.formulas import Formula
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.data.values.parsing import ParsedColumn
from xtile_widget.data.values.rules import Rule
from xtile_widget.widgets.common.labels import APP
from xtile_widget.widgets.common.parts import bundle
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import split_entries
from xtile_widget.widgets.variables.rows import ColumnView, Json
from xtile_widget.widgets.variables.statements import ON_THE_SHEET, Statements

_MOST_ROWS = 100


class VariableSheet(anywidget.AnyWidget):
    """`table` is the user's table as it has been restated, with its derived columns. `listeners` hear it change.

    The rows are worked out only while the sheet `is_open`.
    """

    _esm = bundle("variables")
    sheet = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    is_open = traitlets.Bool()

    def __init__(self, changes: Changes) -> None:
        self._changes, self.stated, self._search, self._error = changes, Statements(), "", ""
        self.given = self.table = pd.DataFrame()
        self.listeners: list[Callable[[], object]] = []
        self._measured = ParsedTable(self.given, self.stated)
        self._views: dict[Hashable, ColumnView] = {}
        super().__init__()
        self.on_msg(lambda _, edit, __: self.edit(**edit))
        self.observe(lambda _: self.draw(), "is_open")

    def load(self, table: pd.DataFrame, stated: Statements) -> None:
        """The listeners are not told, since their owner fills them in next."""
        self._search = self._search if table is self.given else ""
        self.given, self.stated, self._error = table, stated.with_formulas_for(table.columns), ""
        self._measured, self._views = ParsedTable(table, self.steps(), is_draft=True), {}
        self.table = self._offered()
        self.draw()

    def keep_for(self, table: pd.DataFrame) -> list[str]:
        """Take another table, and keep each statement whose columns it has. Returns the others, in words."""
        derive, dropped = list[Formula](), []

        def has(name: Hashable) -> bool:
            return as_spelled(table, name) in table.columns or any(is_same_name(name, each.name) for each in derive)

        for formula in self.stated.derive:
            if all(map(has, formula.columns)):
                derive.append(formula)
            else:
                dropped.append(f"the formula of {formula.name}")
        gone = [name for name in self.stated.described_columns if not has(name)]
        self.load(table, replace(self.stated.without_columns(gone), derive=tuple(derive)))
        return [*dropped, *(f"what was stated about {name}" for name in gone)]

    def options(self, labels_name: str = Preparation.labels_name) -> dict[str, Any]:
        return {labels_name if name == "labels" else name: getattr(self.stated, name) for name in ON_THE_SHEET}

    def steps(self) -> Preparation:
        """Everything that applies to the table."""
        return self.stated

    def state(self, stated: Statements) -> None:
        with self._changes.together():
            self.load(self.given, stated)
            for listener in self.listeners:
                listener()

    def edit(self, action: str, column: str | None = None, value: Any = "", cell: str = "") -> None:
        """Carry out one of the browser's edits. `column` is a name as text."""
        name = next((each for each in self.table.columns if str(each) == column), column)
        try:
            if action == "search":
                self._search = value
                self.draw()
            else:
                self.state(self._edited(action, name, value, cell))
        except InputError as error:
            self._error = APP.format(error.message)
            self.draw()

    def _edited(self, action: str, name: Hashable, value: Any, cell: str) -> Statements:
        stated = self.stated
        match action:
            case "label":
                return stated.with_setting("labels", name, [value] if value else ())
            case "type":
                return stated.with_type(name, value)
            case "levels":
                return stated.with_setting("levels", name, list(map(as_typed, value)))
            case "recode":
                return self._with_reading(name, cell, value)
            case "mark":
                return self._with_reading(name, cell, "").with_mark(name, cell, value)
            case "missing":
                return stated.with_missing(name, split_entries(value))
            case "formula":
                return stated.with_formula(name, self._checked(Formula.of(value), name) if value else None)
            case "answer" if (question := self.view_of(name).question) and question.answers[value:]:
                return stated.with_answer(question.answers[value])
            case "withdraw" if withdrawn := list(stated.answers().values())[value:]:
                return withdrawn[0]
        return stated

    def _checked(self, formula: Formula, earlier_name: Hashable) -> Formula:
        if not is_same_name(formula.name, earlier_name) and as_spelled(self.table, formula.name) in self.table.columns:
            raise InputError(f"There is already a column {quote(formula.name)}. Give the derived one another name.")
        return formula

    def _with_reading(self, name: Hashable, cell: str, reading: str) -> Statements:
        """In a stated order, a new level follows the one that it comes from. The file's own levels stay."""
        stated = self.stated.with_reading(name, cell, reading)
        if not (levels := list(map(spelling_of, values_for(stated.levels, name)))):
            return stated
        earlier = {spelling_of(old): spelling_of(new) for old, new in values_for(self.stated.recode, name)}
        if (source := earlier.get(cell, cell)) in levels and (reading or cell) not in levels:
            levels.insert(levels.index(source) + 1, reading or cell)
        used = {spelling_of(new) for _, new in values_for(stated.recode, name)}
        used |= set(map(spelling_of, self._measured.unstated.get(name, self.given.get(name)).dropna().unique()))
        return stated.with_setting("levels", name, [as_typed(level) for level in levels if level in used])

    def _offered(self) -> pd.DataFrame:
        """The table as the menus of a form should list it: with its labels, and without its missing values."""
        table, steps = self._measured.table, self._measured.steps
        marked = {as_spelled(table, each.column) for each in steps.missing if isinstance(each, Rule)}
        if not marked and not self.stated.labels:
            return table
        table = table.copy(deep=False)
        for name in marked.intersection(uniquely_named(table)):
            table[name] = ParsedColumn(table[name], "category", *self._measured.steps_for(name)).labels.array
        labels = {as_spelled(table, name): label for name, (label,) in self.stated.labels}
        table.attrs = table.attrs | {"labels": table.attrs.get("labels", {}) | labels}
        return table

    def view_of(self, name: Hashable) -> ColumnView:
        if name not in self._views:
            self._views[name] = ColumnView(self.given, self._measured, name)
        return self._views[name]

    def draw(self) -> None:
        self.sheet = self._fields() if self.is_open else None

    def _fields(self) -> Json:
        derived = [as_spelled(self.table, formula.name) for formula in self.stated.derive]
        names = [name for name in uniquely_named(self.table).tolist() if name not in derived]
        found = [name for name in names if self._search.casefold() in str(name).casefold()][:_MOST_ROWS]
        return self._common_fields([*found, *derived]) | {"hidden": len(names) - len(found), "hasLabels": True}

    def _common_fields(self, names: list[Hashable]) -> Json:
        return {
            "columns": list(map(self._column_fields, names)),
            "matches": [],
            "names": [],
            "types": list(TYPES.items()),
            "hidden": 0,
            "search": self._search,
            "missing": self.stated.missing_text(None),
            "answers": list(self.stated.answers()),
            "error": self._error,
            "hasLabels": False,
            "isEditable": True,
        }

    def _column_fields(self, name: Hashable) -> Json:
        view, stated = self.view_of(name), self.stated
        return view.fields(stated, stated.missing_text(name)) | {
            "label": next(iter(values_for(stated.labels, name)), ""),
            "fileLabel": str(self.given.attrs.get("labels", {}).get(name, "")),
            "formula": next((str(each) for each in stated.derive if is_same_name(each.name, name)), ""),
            "question": "" if view.question is None else APP.format(view.question.message),
            "answers": [] if view.question is None else [each.label for each in view.question.answers],
        }
