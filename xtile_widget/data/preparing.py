"""From the user's table to the rows that are analysed. Each step is also put in words."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.decimals import as_typed, typed_number
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.data.columns import check_table, get_column, read_numbers
from xtile_widget.data.levels import Levels
from xtile_widget.data.preparation import OPERATORS, Preparation, Rule
from xtile_widget.data.samples.ids import id_texts
from xtile_widget.data.samples.merging import one_row_each

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True, eq=False)
class Prepared:
    """`table` is ready to analyse, and `rows` are its rows' positions in the user's table, `whole`."""

    whole: pd.DataFrame
    table: pd.DataFrame
    rows: Ints
    ids: pd.Index  # Of all the rows of `whole`.
    notes: tuple[str, ...] = ()
    subgroup: str | None = None  # Such as "er = 1".
    exclusions: tuple[tuple[str, Ints], ...] = ()  # For each step, why it left rows out, and their positions.

    @property
    def excluded_ids(self) -> pd.Index:
        """The ids of the rows that a step left out."""
        return self.ids.delete(self.rows)

    def keeping(self, kept: Flags, reason: str, note: str) -> "Prepared":
        exclusions = (*self.exclusions, (reason, self.rows[~kept]))
        return replace(
            self, table=self.table[kept], rows=self.rows[kept], notes=(*self.notes, note), exclusions=exclusions
        )


def prepare(table: pd.DataFrame, steps: Preparation) -> Prepared:
    check_table(table)
    whole = table.copy(deep=False)
    prepared = Prepared(whole, whole, np.arange(len(whole)), whole.index)
    if steps.sample_id is not None:
        prepared = _index_by(prepared, steps.sample_id)
    for rule in steps.where:
        prepared = _include(prepared, rule)
    return one_row_each(prepared, steps) if steps.one_row_each else prepared


def _index_by(prepared: Prepared, name: Hashable) -> Prepared:
    column = get_column(prepared.table, name, "sample id")
    ids = pd.Index(id_texts(pd.Index(column)).where(column.notna().to_numpy()).tolist(), name=column.name)
    return replace(
        prepared, table=prepared.table.set_axis(ids), ids=ids, notes=(f"Samples are matched by {column.name}.",)
    )


def _include(prepared: Prepared, rule: Rule) -> Prepared:
    column = get_column(prepared.whole, rule.column, "subgroup")
    members, values = _matching(column, rule)
    members, reading = members[prepared.rows], f"{column.name} {OPERATORS[rule.operator]} {values}"
    if not members.any():
        raise InputError(f"No row has {', '.join(filter(None, [prepared.subgroup, reading]))}.", asks="where")
    note = f"The analysis is restricted to {reading} ({members.sum():,} of {count_of(members.size, 'row')})."
    subgroup = ", ".join(filter(None, [prepared.subgroup, reading]))
    return replace(prepared.keeping(members, f"outside the subgroup {reading}", note), subgroup=subgroup)


def _matching(column: pd.Series, rule: Rule) -> tuple[Flags, str]:
    """The rows that meet a rule, which a blank cell never does, and its values in words."""
    if not rule.values:
        raise InputError(f"Choose the values of {quote(column.name)} that make the subgroup.", asks="where")
    if rule.operator not in _COMPARISONS:
        levels = Levels.of(column)
        members, values = levels.members(rule.values)
        return members if rule.operator == "=" else ~members & (levels.codes >= 0), values
    try:
        (bound,) = map(float, rule.values)
    except (TypeError, ValueError):
        shown = ", ".join(map(quote, rule.values))
        raise InputError(f"{quote(column.name)} can be compared with one number, not {shown}.", asks="where") from None
    return _COMPARISONS[rule.operator](as_typed(read_numbers(column, "subgroup")), typed_number(bound)), quote(bound)
