"""Choosing who is included."""

import re
from collections.abc import Callable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.data.columns import as_spelled
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.values.rules import Rule
from xtile_widget.data.vocabulary.ids import EACH_ROW
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import on_change, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, as_text, entries_in, first_named, number_in
from xtile_widget.widgets.forms.declared import DeclaredFields
from xtile_widget.widgets.forms.repeated import Repeated
from xtile_widget.widgets.forms.ticks import Ticks

_MOST_TICKED_NUMBERS = 12
_WHICH_ROW = ("keep_row", "order_by")
_NUMBER = re.compile(r"[-+]?(?:[\d,]+|[\d,]*\.\d*)")
_WORDS = {"=": "is", "!=": "is not", ">=": "is at least", "<=": "is at most", ">": "is above", "<": "is below"}


def _is_measured(column: pd.Series) -> bool:
    """Dates, or many numbers, perhaps with a unit."""
    cells = column.dropna().unique()[: 4 * _MOST_TICKED_NUMBERS]
    return holds_dates(column) or sum(read_cell(cell).kind == "number" for cell in cells) > _MOST_TICKED_NUMBERS


class RuleFields(ipw.HBox):
    def __init__(self, label: str, blank: str, changes: Changes) -> None:
        self._table = pd.DataFrame()
        self.column = Choice(label, blank, self._follow_column)
        self.operator = styled(ipw.Dropdown(options=[(word, sign) for sign, word in _WORDS.items()]), "xt-short")
        self.values, self.number = Ticks("", changes), styled(ipw.Text(), "xt-wide")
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
        """Keep the rule in a changed table. One on a derived column that has gone stays, for the analysis to refuse."""
        if self.column.chosen is None or as_spelled(table, self.column.chosen) in table.columns:
            self._table, ticked = table, self.values.chosen
            self.column.offer_columns(table, self.column.chosen)
            column = first_named(table, self.column.chosen)
            self.values.offer(None if column is None or (_is_measured(column) and not ticked) else column, ticked)
            self._arrange()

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
        self.number.placeholder = "2015 or 2015-01-31" if column is not None and holds_dates(column) else "value"
        self._arrange()

    def _arrange(self) -> None:
        is_used = self.column.chosen is not None
        set_visible(self.operator, is_used)
        set_visible(self.values, is_used and self._is_ticked)
        set_visible(self.number, is_used and not self._is_ticked)


class RowFields:
    """A subgroup by any number of `rules`, and `fields` for patients who have several rows."""

    def __init__(self, changes: Changes, table: Callable[[], pd.DataFrame]) -> None:
        self._changes, self._table = changes, table
        self.rules = Repeated(changes, self._make_rule, lambda fields: fields.column.chosen is not None)
        self.rules.option_names = ("where",)
        self.fields = DeclaredFields(Preparation, changes, "patient", "one_row_each", *_WHICH_ROW)
        self.fields["patient"].others = (EACH_ROW,)
        changes.listeners.insert(0, self._arrange)

    def load(self, steps: Preparation | None = None) -> None:
        steps = steps or Preparation()
        with self._changes.together():
            self.fields.load(self._table(), steps)
            for fields, rule in self.rules.paired_with(steps.where):
                fields.load(self._table(), rule)

    def options(self) -> dict[str, Any]:
        names = ["patient", "one_row_each", *(_WHICH_ROW if self.fields["one_row_each"].value else ())]
        return {"where": [fields.rule() for fields in self.rules.used]} | self.fields.options(*names)

    def follow_table(self) -> None:
        self.fields.offer_columns(self._table())
        for fields in self.rules.lines:
            fields.offer(self._table())

    def drop_lacking(self) -> None:
        for fields in self.rules.used:
            if as_spelled(self._table(), fields.column.chosen) not in self._table().columns:
                fields.load(self._table())

    def _arrange(self) -> None:
        for name in _WHICH_ROW:
            set_visible(self.fields[name], self.fields["one_row_each"].value)

    def _make_rule(self, is_first: bool) -> RuleFields:
        label, blank = (LABELS["where"], "everyone") if is_first else ("and", "(no other rule)")
        fields = RuleFields(label, blank, self._changes)
        fields.load(self._table())
        return fields
