"""Choosing who is included."""

import re
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.data.columns import as_spelled
from xtile_widget.data.preparation import Preparation, Rule
from xtile_widget.data.values.cells import read_cell
from xtile_widget.widgets.common.parts import checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, Ticks, entries_in, first_named, number_in, plain
from xtile_widget.widgets.forms.values import ValueFields

_MOST_TICKED_NUMBERS = 12
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_WORDS = {"=": "is", "!=": "is not", ">=": "is at least", "<=": "is at most", ">": "is above", "<": "is below"}


def _is_measured(column: pd.Series) -> bool:
    """Many numbers, perhaps with a unit; or no cell yet, as in a derived column."""
    cells = column.dropna().unique()[: 4 * _MOST_TICKED_NUMBERS]
    return not len(cells) or sum(read_cell(cell).kind == "number" for cell in cells) > _MOST_TICKED_NUMBERS


class RuleFields(ipw.HBox):
    def __init__(self, label: str, blank: str, changes: Changes) -> None:
        self._table = pd.DataFrame()
        self.column = Choice(label, blank, self._follow_column)
        self.operator = styled(ipw.Dropdown(options=[(word, sign) for sign, word in _WORDS.items()]), "xt-short")
        self.values, self.number = Ticks("", changes), styled(ipw.Text(placeholder="value"), "xt-short")
        super().__init__([self.column, self.operator, self.values, self.number])
        styled(self, "xt-row")
        on_change(self.operator, self._arrange)
        changes.watch(self.column, self.operator, self.number)

    def load(self, table: pd.DataFrame, rule: Rule | None = None) -> None:
        self._table = table
        self.column.offer_columns(table, rule and as_spelled(table, rule.column))
        self._follow_column()
        if rule is not None:
            self.operator.value, self.number.value = rule.operator, "; ".join(map(plain, rule.values))
            self.values.tick(rule.values)

    def offer(self, table: pd.DataFrame) -> None:
        """The same table with other derived columns. A rule on one that has gone stays, for the analysis to refuse."""
        if self.column.chosen is None or self.column.chosen in table.columns:
            self._table = table
            self.column.offer_columns(table, self.column.chosen)

    def rule(self) -> Rule | None:
        if self.column.chosen is None:
            return None
        if self._is_ticked:
            return Rule(self.column.chosen, self.operator.value, tuple(self.values.chosen))
        typed = entries_in(self.number)
        is_comparison = self.operator.value not in ("=", "!=") and len(typed) == 1 and _NUMBER.fullmatch(typed[0])
        return Rule(
            self.column.chosen, self.operator.value, (number_in(self.number),) if is_comparison else tuple(typed)
        )

    @property
    def _is_ticked(self) -> bool:
        return self.operator.value in ("=", "!=") and self.values.is_listed

    def _follow_column(self) -> None:
        column = first_named(self._table, self.column.chosen)
        is_measured = column is not None and _is_measured(column)
        self.values.offer(None if is_measured else column)
        self.operator.value, self.number.value = ">=" if is_measured else "=", ""
        self._arrange()

    def _arrange(self) -> None:
        is_used = self.column.chosen is not None
        set_visible(self.operator, is_used)
        set_visible(self.values, is_used and self._is_ticked)
        set_visible(self.number, is_used and not self._is_ticked)


class RowFields:
    """A subgroup by any number of rules, and what to do about patients who have several rows."""

    def __init__(self, changes: Changes) -> None:
        self._table, self._changes = pd.DataFrame(), changes
        self.rules: list[RuleFields] = []
        self.patient, self.one_row_each = Choice(LABELS["patient"], "automatic"), checkbox(LABELS["one_row_each"])
        self.row, self.values = row(), ValueFields(changes)
        self.values.listeners.append(self._follow_derived)
        changes.watch(self.patient, self.one_row_each)

    def load(self, table: pd.DataFrame, steps: Preparation | None = None) -> None:
        steps = steps or Preparation()
        self.values.load(table, steps)
        self._table = table = self.values.table
        self.patient.offer_columns(table, as_spelled(table, steps.patient))
        self.one_row_each.value = steps.one_row_each
        while len(self.rules) < len(steps.where):
            self._add_rule()
        for place, fields in enumerate(self.rules):
            fields.load(table, steps.where[place] if place < len(steps.where) else None)
        self._arrange()

    def options(self) -> dict[str, Any]:
        where = [rule for fields in self.rules if (rule := fields.rule())]
        rows = {"where": where, "patient": self.patient.chosen, "one_row_each": self.one_row_each.value}
        return rows | self.values.options()

    def _follow_derived(self) -> None:
        self._table = self.values.table
        for fields in self.rules:
            fields.offer(self._table)

    def _add_rule(self) -> None:
        label, blank = ("and", "(no other rule)") if self.rules else (LABELS["where"], "everyone")
        fields = RuleFields(label, blank, self._changes)
        fields.load(self._table)
        on_change(fields.column, self._arrange)
        self.rules.append(fields)
        self.row.children = self.rules

    def _arrange(self) -> None:
        """One empty rule always follows the last that is used."""
        used = max(
            (place + 1 for place, fields in enumerate(self.rules) if fields.column.chosen is not None), default=0
        )
        if used == len(self.rules):
            self._add_rule()
        for place, fields in enumerate(self.rules):
            set_visible(fields, place <= used)
