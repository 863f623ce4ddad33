"""Saying what cells mean, and deriving columns.

`box` stands under “More options”, and the page puts `answers` beside the error.
"""

from collections.abc import Callable
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd

from xtile_widget.data.preparation import Preparation, Rule
from xtile_widget.data.values.formulas import OPERATIONS, SIGNS, Formula
from xtile_widget.data.values.questions import CodeQuestion
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import button, row, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, as_text, entries_in
from xtile_widget.widgets.forms.declared import DeclaredFields
from xtile_widget.widgets.forms.repeated import Several


def _with_names(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The table with an empty column for each name, for menus to offer."""
    if not (names := [name for name in dict.fromkeys(names) if name not in table.columns]):
        return table
    extended = table.copy(deep=False)
    extended[names] = np.nan
    return extended


class FormulaFields(ipw.HBox):
    def __init__(self, on_edit: Callable[[], object]) -> None:
        self._edits = Changes(on_edit)
        self.operation = Choice(LABELS["derive"], "(none)")
        self.operation.offer(OPERATIONS, describe=lambda name: "natural log" if name == "log" else name)
        self.columns = Several("of", "choose…", self._edits)
        self.name = ipw.Text(description="Named", placeholder="(its formula)", continuous_update=False)
        styled(self.name, "xt-wide")
        super().__init__([self.operation, self.columns, self.name])
        styled(self, "xt-row")
        self._edits.watch(self.operation, self.name)

    def load(self, table: pd.DataFrame, formula: Formula | None) -> None:
        self.operation.chosen, self.name.value = formula and formula.operation, formula.name if formula else ""
        self.columns.offer_columns(table, formula.columns if formula else ())

    def formula(self) -> Formula | None:
        """As far as it is filled in. The recipe says what it lacks."""
        operation, columns = self.operation.chosen, tuple(self.columns.chosen)
        if operation is None:
            return None
        formula = Formula(self.name.value.strip(), operation, columns)
        return formula._replace(name=formula.name or (formula.expression if columns else operation))

    @property
    def is_complete(self) -> bool:
        return self.operation.chosen is not None and len(self.columns.chosen) > (self.operation.chosen in SIGNS)

    def arrange(self) -> None:
        for control in (self.columns, self.name):
            set_visible(control, self.operation.chosen is not None)


class ValueFields:
    """`table` has the derived columns' names too. Each of `listeners` is called when those change."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._given, self._is_busy = changes, pd.DataFrame(), False
        self._entries: dict[str, Any] = {}  # What saved work brought, by its text in the box.
        self._names: list[str] = []
        self._question: CodeQuestion | None = None
        self.table = self._given
        self.listeners: list[Callable[[], object]] = []
        self.formulas: list[FormulaFields] = []
        self.missing = styled(ipw.Text(description=LABELS["missing"], placeholder="such as 999; not done"), "xt-wide")
        self.fields = DeclaredFields(Preparation, changes, "real_values", "bounds", "ranges", "plain_numbers")
        self.are_codes = button("These are codes: exclude them", lambda: self._answer(are_codes=True))
        self.are_real = button("These are real values", lambda: self._answer(are_codes=False))
        self._derived, self.answers = ipw.VBox(), row(self.are_codes, self.are_real)
        self.box = ipw.VBox([self._derived, row(self.missing, *self.fields)])
        self.box.option_names = ("derive", "missing")
        changes.watch(self.missing)
        self.load(self._given, Preparation())

    def load(self, table: pd.DataFrame, steps: Preparation) -> None:
        self._given, self._names, self._is_busy = table, [formula.name for formula in steps.derive], True
        self.table = _with_names(table, self._names)
        try:
            while len(self.formulas) <= len(steps.derive):
                self._add_formula()
            for place, fields in enumerate(self.formulas):
                fields.load(self._before(place), steps.derive[place] if place < len(steps.derive) else None)
        finally:
            self._is_busy = False
        self._entries, self.missing.value = {}, ""
        for entry in steps.missing:
            self._add_missing(entry)
        self.fields.load(self.table, steps)
        set_visible(self.answers, False)
        self._arrange()

    def options(self) -> dict[str, Any]:
        return self.fields.options() | {
            "missing": [self._entries.get(text, text) for text in entries_in(self.missing)],
            "derive": [formula for fields in self.formulas if (formula := fields.formula())],
        }

    @property
    def is_used(self) -> bool:
        return any(self.options().values())

    def reveal(self, error: Exception | None) -> None:
        """Offer the answers to a question about codes, for as long as it is on show."""
        self._question = error if isinstance(error, CodeQuestion) else None
        set_visible(self.answers, self._question is not None)

    def _answer(self, are_codes: bool) -> None:
        if self._question is None:
            return
        rule, self._question = self._question.rule, None
        set_visible(self.answers, False)
        if are_codes:
            self._add_missing(rule)
        else:
            self.fields["real_values"].chosen = [*self.fields["real_values"].chosen, rule.column]

    def _add_missing(self, entry: Any) -> None:
        is_rule = isinstance(entry, Rule)
        for each in [entry._replace(values=(value,)) for value in entry.values] if is_rule else [entry]:
            text = f"{each.column}{each.operator}{as_text(each.values[0])}" if is_rule else as_text(each)
            text = text.replace(";", ",").replace("；", ",").strip()
            self._entries[text] = each
            self.missing.value = "; ".join(filter(None, [self.missing.value.strip("; "), text]))

    def _before(self, place: int) -> pd.DataFrame:
        return _with_names(self._given, self._names[:place])

    def _add_formula(self) -> None:
        fields = FormulaFields(self._follow_formulas)
        self.formulas.append(fields)
        fields.columns.offer_columns(self.table)
        self._derived.children = self.formulas

    def _follow_formulas(self) -> None:
        if self._is_busy:
            return
        self._is_busy = True
        try:
            with self._changes.together():
                made = [fields.formula() if fields.is_complete else None for fields in self.formulas]
                if (names := [formula.name for formula in made if formula]) != self._names:
                    self._names, self.table = names, _with_names(self._given, names)
                    for place, fields in enumerate(self.formulas):
                        fields.columns.offer_columns(self._before(sum(map(bool, made[:place]))), fields.columns.chosen)
                    for listener in self.listeners:
                        listener()
                if made[-1] is not None:
                    self._add_formula()
                self._arrange()
        finally:
            self._is_busy = False

    def _arrange(self) -> None:
        """One empty line follows the last that is complete."""
        for place, fields in enumerate(self.formulas):
            fields.arrange()
            set_visible(
                fields, not place or fields.operation.chosen is not None or self.formulas[place - 1].is_complete
            )
