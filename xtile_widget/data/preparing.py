"""From the user's table to the rows that are analysed. Each step is also put in words."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.data.columns import as_spelled, check_table, get_column
from xtile_widget.data.preparation import COMPARISONS, OPERATORS, Preparation, Rule
from xtile_widget.data.samples.merging import are_normal_tissue, describe_no_repeats, find_raw_repeats, merge_rows
from xtile_widget.data.samples.spellings import id_texts
from xtile_widget.data.snapshots import check_unchanged, positions_of, snapshot
from xtile_widget.data.values.including import describe_others, matching
from xtile_widget.data.values.measured import Measured
from xtile_widget.data.values.measuring import ParsedColumn

_MOST_FEATURES_NOTED = 10


def lack_of(part: str) -> str:
    """In words. "No event" would read as a patient to whom nothing happened."""
    return "no status" if part == "event" else f"no {part}"


class Loss(NamedTuple):
    """One step in the flow of patients."""

    reason: str
    lost: int
    left: int


@dataclass(frozen=True, eq=False)
class Prepared:
    """`table` is ready to analyse, and `rows` are its rows' positions in `whole`, a snapshot of the user's table."""

    whole: pd.DataFrame
    table: pd.DataFrame
    rows: Ints
    ids: pd.Index  # Of all the rows of `whole`.
    measured: Measured
    notes: tuple[str, ...] = ()
    subgroup: str | None = None  # Such as "er = 1".
    exclusions: tuple[tuple[str, Ints], ...] = ()  # For each step, why it left rows out, and their positions.
    units: Mapping[Hashable, str] = field(default_factory=dict)  # Of the columns whose cells named one.
    top_categories: Mapping[Hashable, float] = field(default_factory=dict)  # Such as 85, for a column with 85+.
    doubts: Mapping[Hashable, str] = field(default_factory=dict)  # Why a feature of a screen cannot be read.

    @property
    def excluded_ids(self) -> pd.Index:
        """The ids of the rows that a step left out."""
        return self.ids.delete(self.rows)

    def flow(self, lacking: Mapping[str, Ints]) -> list[Loss]:
        """The rows that each step lost, and then those that lacked each part."""
        losses, left = [], len(self.whole)
        for reason, rows in (*self.exclusions, *((lack_of(part), rows) for part, rows in lacking.items())):
            left -= rows.size
            losses.append(Loss(reason, rows.size, left))
        return losses

    def column(self, name: Hashable, role: str, rows: Ints) -> pd.Series:
        """Some rows of a further column, under the same steps. `attrs["notes"]` says what those did."""
        column = get_column(self.table, name, role)
        check_unchanged(self.whole, positions_of(self.whole, [column.name]))
        measure = ParsedColumn(
            column, role if role == "covariate" else "category", *self.measured.steps_for(column.name)
        )
        measure.check(rows)
        part = measure.column.iloc[rows]
        part.attrs = part.attrs | {"notes": measure.notes, "unit": measure.unit}
        return part

    def top_category_among(self, name: Hashable, values: Floats) -> float:
        """The limit of a column's top category, or infinity if none of these of its values is in one."""
        limit = self.top_categories.get(name, math.inf)
        return limit if values.max() == limit else math.inf

    def noting(self, notes: Iterable[str]) -> "Prepared":
        notes = tuple(dict.fromkeys([*self.notes, *notes]))
        return self if notes == self.notes else replace(self, notes=notes)

    def keeping(self, kept: Flags, reason: str, note: str) -> "Prepared":
        exclusions = (*self.exclusions, (reason, self.rows[~kept]))
        return replace(
            self, table=self.table[kept], rows=self.rows[kept], notes=(*self.notes, note), exclusions=exclusions
        )


def prepare(table: pd.DataFrame, steps: Preparation) -> Prepared:
    check_table(table)
    analysed = (as_spelled(table, name) for name in steps.columns if isinstance(name, Hashable))
    whole = snapshot(table, analysed, holds_matrix=bool(getattr(steps, "features", ())))
    measured = Measured(whole, steps)
    prepared = Prepared(whole, measured.table, np.arange(len(whole)), whole.index, measured)
    if steps.sample_id is not None:
        prepared = _index_by(prepared, steps.sample_id)
    prepared = prepared.noting(measured.notes)
    for rule in steps.where:
        prepared = _include(prepared, rule)
    # Only now, since a rule may have left the doubtful rows out.
    compared = [measured.for_rule(rule) for rule in steps.where if rule.operator in COMPARISONS]
    for measure in (*compared, *(source for sources in measured.derived.values() for source in sources)):
        measured.check(measure, prepared.rows)
    prepared = _read_values(prepared, steps)
    return _keep_one_row_each(prepared, steps) if steps.one_row_each else prepared


def _index_by(prepared: Prepared, name: Hashable) -> Prepared:
    column = get_column(prepared.table, name, "sample id")
    ids = pd.Index(id_texts(pd.Index(column)).where(column.notna().to_numpy()).tolist(), name=column.name)
    return replace(
        prepared, table=prepared.table.set_axis(ids), ids=ids, notes=(f"Samples are matched by {column.name}.",)
    )


def _include(prepared: Prepared, rule: Rule) -> Prepared:
    measured, rows = prepared.measured, prepared.rows
    measure = measured.for_rule(rule)
    measured.check(measure, rows, codes=False)
    match = matching(measure, rule)
    members, reading = match.members[rows], f"{measure.raw.name} {OPERATORS[rule.operator]} {match.values}"
    subgroup = ", ".join(filter(None, [prepared.subgroup, reading]))
    if not members.any():
        raise InputError(f"No row has {subgroup}.", asks="where")
    lost, blank = members.size - members.sum(), match.is_blank[rows].sum()
    counts = f"{members.sum():,} of {count_of(members.size, 'row')}; {lost:,} left out"
    note = f"The analysis is restricted to {reading} ({counts}{f', {blank:,} for lack of a value' if blank else ''})."
    note += describe_others(measure, rule, match, rows)
    return replace(
        prepared.noting(measure.notes).keeping(members, f"outside the subgroup {reading}", note), subgroup=subgroup
    )


def _read_values(prepared: Prepared, steps: Preparation) -> Prepared:
    """Put the columns that are analysed into the table as the steps read them."""
    measured, table = prepared.measured, prepared.table
    roles = {as_spelled(table, name): role for name, role in reversed(steps.read_as) if isinstance(name, Hashable)}
    used = measured.needing_care(name for name, role in roles.items() if role != "category" or steps.missing)
    measures = [measured.measure(name, roles[name]) for name in used]
    for measure in measures:
        measure.check(prepared.rows)
    _refuse_mixed_times([measure for measure in measures if measure.role == "time" and measure.unit])
    features, doubts = [], {}
    for name in measured.needing_care(name for name in getattr(steps, "features", ()) if name not in roles):
        feature = measured.measure(name, "marker")
        try:
            feature.check(prepared.rows)
            features.append(feature)
        except InputError as error:
            doubts[name] = error.message
    if changed := [column for each in (*measures, *features) if (column := each.column) is not each.raw]:
        table = table.copy(deep=False)
    for column in changed:
        table[column.name] = column.array.take(prepared.rows)
    noted = [feature for feature in features if feature.notes]
    notes = [note for measure in (*measures, *noted[:_MOST_FEATURES_NOTED]) for note in measure.notes]
    if len(noted) > _MOST_FEATURES_NOTED:
        notes.append(f"The same steps changed {count_of(len(noted) - _MOST_FEATURES_NOTED, 'more column')}.")
    units = {measure.raw.name: measure.unit for measure in measures} | measured.units
    limits = {measure.raw.name: measure.top_category for measure in measures}
    return replace(prepared.noting(notes), table=table, units=units, top_categories=limits, doubts=doubts)


def _keep_one_row_each(prepared: Prepared, steps: Preparation) -> Prepared:
    rows_before = len(prepared.table)
    if (is_normal := are_normal_tissue(prepared.table)).any():
        note = f"Left out {count_of(is_normal.sum(), 'TCGA sample')} of normal tissue."
        prepared = prepared.keeping(~is_normal, "a sample of normal tissue", note)
    while (repeats := find_raw_repeats(prepared.table, steps)) is not None:
        merged = merge_rows(prepared.table, repeats, steps.columns)
        prepared = replace(prepared, table=merged.table).keeping(
            merged.is_kept, "a further row of one patient", merged.note
        )
        if repeats.is_inferred:
            break
    if len(prepared.table) < rows_before:
        return prepared
    return prepared.noting([describe_no_repeats(prepared.table, steps.patient)])


def _refuse_mixed_times(times: list[ParsedColumn]) -> None:
    if len({time.unit for time in times}) > 1:
        each = " and ".join(f"{quote(time.raw.name)} is in {time.unit}" for time in times)
        raise InputError(f"The time column {each}. Write them in one unit.")
