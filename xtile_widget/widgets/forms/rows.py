"""Choosing who is included."""

import re
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.data.preparation import Preparation, Rule
from xtile_widget.data.values.cells import read_cell
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import on_change, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, as_text, entries_in, first_named, number_in
from xtile_widget.widgets.forms.declared import DeclaredFields
from xtile_widget.widgets.forms.repeated import Repeated
from xtile_widget.widgets.forms.ticks import Ticks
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
        self.column.offer_columns(table, rule and rule.column)
        self._follow_column()
        if rule is not None:
            self.operator.value, self.number.value = rule.operator, "; ".join(map(as_text, rule.values))
            self.values.tick(rule.values)

    def offer(self, table: pd.DataFrame) -> None:
        """The same table with other derived columns. A rule on one that has gone stays, for the analysis to refuse."""
        if self.column.chosen is None or self.column.chosen in table.columns:
            self._table = table
            self.column.offer_columns(table, self.column.chosen)

    def rule(self) -> Rule:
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
    """A subgroup by any number of `rules`, and `fields` for patients who have several rows."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self.values = changes, ValueFields(changes)
        self.rules = Repeated(changes, self._make_rule, lambda fields: fields.column.chosen is not None)
        self.rules.option_names = ("where",)
        self.fields = DeclaredFields(Preparation, changes, "patient", "one_row_each", "keep_row", "order_by")
        self.values.listeners.append(self._follow_derived)

    def load(self, table: pd.DataFrame, steps: Preparation | None = None) -> None:
        steps = steps or Preparation()
        with self._changes.together():
            self.values.load(table, steps)
            self.fields.load(self.values.table, steps)
            for fields, rule in self.rules.paired_with(steps.where):
                fields.load(self.values.table, rule)

    def options(self) -> dict[str, Any]:
        return {"where": [fields.rule() for fields in self.rules.used]} | self.fields.options() | self.values.options()

    def _follow_derived(self) -> None:
        for fields in self.rules.lines:
            fields.offer(self.values.table)

    def _make_rule(self, is_first: bool) -> RuleFields:
        label, blank = (LABELS["where"], "everyone") if is_first else ("and", "(no other rule)")
        fields = RuleFields(label, blank, self._changes)
        fields.load(self.values.table)
        return fields
