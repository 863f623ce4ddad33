"""Applying the preparation steps to the user's table, with a note that describes each step."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.settings import is_same_name, values_for
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, as_spelled, check_table, get_column
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.status import UNDATED
from xtile_widget.data.preparation import Preparation, column_of
from xtile_widget.data.rows import count_rows
from xtile_widget.data.samples.merging import (
    are_normal_tissue,
    describe_no_repeats,
    find_raw_repeats,
    merge_rows,
    refuse_unsettled,
)
from xtile_widget.data.samples.repeats import is_patient_id
from xtile_widget.data.samples.spellings import id_texts
from xtile_widget.data.snapshots import check_unchanged, positions_of, snapshot
from xtile_widget.data.values.inclusion import describe_others
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.data.values.parsing import ParsedColumn
from xtile_widget.data.values.restating import unknown_dates
from xtile_widget.data.values.rules import COMPARISONS, OPERATORS, Rule
from xtile_widget.data.vocabulary.values import SURVEY_WEIGHTS

COMPARED_ONLY = "column"
"""The role of a column that only helps to recognise patients whom two cohorts share."""
_MAX_FEATURES_NOTED = 10
_SURVEY_WEIGHTS = re.compile(rf"^(?:{SURVEY_WEIGHTS})$", re.IGNORECASE | re.MULTILINE)


def missing_reason(part: str) -> str:
    """Return the reason for excluding rows that lack `part`. "No event" would be misread as a censored patient."""
    return "no status" if part == "event" else f"no {part}"


class FlowStep(NamedTuple):
    """One step of the patient flow: the reason for exclusion, and the numbers of rows excluded and remaining."""

    reason: str
    lost: int
    left: int


@dataclass(frozen=True, eq=False)
class Prepared:
    """A table that is ready for analysis, with a record of how it was prepared.

    `whole` is a snapshot of the user's table, and `rows` holds the position in `whole` of each row of `table`.
    """

    whole: pd.DataFrame
    table: pd.DataFrame
    rows: Ints
    ids: pd.Index  # The id of every row of `whole`.
    measured: ParsedTable
    notes: tuple[str, ...] = ()
    subgroup: str | None = None  # Such as "er = 1".
    exclusions: tuple[tuple[str, Ints], ...] = ()  # The reason and the row positions of each exclusion.
    units: Mapping[Hashable, str] = field(default_factory=dict)  # For columns with a unit in their cells.
    top_categories: Mapping[Hashable, float] = field(default_factory=dict)  # Such as 85, for a column with 85+.
    # For each feature of a screen that cannot be read, the error message.
    feature_errors: Mapping[Hashable, str] = field(default_factory=dict)
    # A second table's name for each column of the first.
    matched: Mapping[Hashable, Hashable] = field(default_factory=dict)

    @property
    def excluded_ids(self) -> pd.Index:
        """The ids of the rows that a step excluded."""
        return self.ids.delete(self.rows)

    @property
    def _skipped(self) -> Mapping[str, int]:
        """The rows that the file's reader excluded, by reason. They are not counted if the user has dropped others."""
        attrs = self.whole.attrs
        return attrs["skipped"] if "skipped" in attrs and count_rows(attrs["rows"]) == len(self.whole) else {}

    @property
    def rows_given(self) -> int:
        return len(self.whole) + sum(self._skipped.values())

    def own_name(self, name: Hashable) -> Hashable:
        """This table's name for a column of the first cohort."""
        return as_spelled(
            self.table, next((own for each, own in self.matched.items() if is_same_name(each, name)), name)
        )

    def label_of(self, name: Hashable) -> str:
        """What the user or else the file calls a column. It is empty if neither has a label."""
        (label,) = values_for(self.measured.steps.given_labels, name) or [self.whole.attrs.get("labels", {}).get(name)]
        return "" if label in (None, name) else str(label)

    def flow(self, lacking: Mapping[str, Ints]) -> list[FlowStep]:
        """Return the patient flow: the exclusions of each step, followed by those for each part in `lacking`."""
        steps, left = [], self.rows_given
        for reason, count in self._skipped.items():
            left -= count
            steps.append(FlowStep(reason, count, left))
        for reason, rows in (*self.exclusions, *((missing_reason(part), rows) for part, rows in lacking.items())):
            left -= rows.size
            steps.append(FlowStep(reason, rows.size, left))
        return steps

    def column(self, name: Hashable, role: str, rows: Ints) -> pd.Series:
        """Read some rows of an additional column with the same steps. Its `attrs` hold the notes and the unit."""
        column = get_column(self.table, self.own_name(name), role)
        check_unchanged(self.whole, positions_of(self.whole, [column.name]))
        is_analysed = role != COMPARED_ONLY
        if is_analysed:
            refuse_unsettled(self.table, column.name, self.measured.steps)
        measure = ParsedColumn(
            column, role if role == "covariate" else "category", *self.measured.steps_for(column.name)
        )
        measure.check(rows, codes=is_analysed)
        part = measure.column.iloc[rows]
        notes = [*self.measured.notes_on([column.name]), *measure.notes]
        part.attrs = part.attrs | {"notes": notes, "unit": measure.unit}
        return part

    def top_category_among(self, name: Hashable, values: Floats) -> float:
        """Return the limit at which a column is top-coded if `values` reach that limit, and otherwise infinity."""
        limit = self.top_categories.get(self.own_name(name), math.inf)
        return limit if values.max() == limit else math.inf

    def with_notes(self, notes: Iterable[str]) -> "Prepared":
        """Return a copy with these notes added, omitting duplicates."""
        notes = tuple(dict.fromkeys([*self.notes, *notes]))
        return self if notes == self.notes else replace(self, notes=notes)

    def subset(self, kept: Flags, reason: str, note: str) -> "Prepared":
        """Return a copy with only the `kept` rows, and record the others as excluded for `reason`."""
        exclusions = (*self.exclusions, (reason, self.rows[~kept]))
        return replace(
            self, table=self.table[kept], rows=self.rows[kept], notes=(*self.notes, note), exclusions=exclusions
        )


def prepare(table: pd.DataFrame, steps: Preparation) -> Prepared:
    """Restate and derive columns, apply the inclusion criteria, parse the values and merge duplicate patients."""
    check_table(table)
    steps = steps.with_formulas_for(table.columns)
    analysed = (as_spelled(table, name) for name in steps.columns if isinstance(name, Hashable))
    whole = snapshot(table, analysed, holds_matrix=bool(getattr(steps, "features", ())))
    measured = ParsedTable(whole, steps)
    for option, entries in steps.statements_about(lambda _: True).items():
        for name in filter(lambda name: name is not None, (column_of(entry, option) for entry in entries)):
            get_column(measured.table, name, f"option {option}")
    prepared = Prepared(whole, measured.table, np.arange(len(whole)), whole.index, measured)
    if steps.sample_id is not None:
        prepared = _index_by(prepared, steps.sample_id)
    used = [*steps.columns, *measured.derived, *getattr(steps, "features", ())]
    prepared = prepared.with_notes([*measured.notes_on(used), *_survey_notes(table)])
    for rule in steps.where:
        prepared = _include(prepared, rule)
    # These checks follow the inclusion criteria, because an ambiguous cell in an excluded row does not matter.
    compared = [measured.for_rule(rule) for rule in steps.where if rule.operator in COMPARISONS]
    for measure in (*compared, *(source for sources in measured.derived.values() for source in sources)):
        measured.check(measure, prepared.rows)
    prepared = _read_values(prepared, steps)
    return _keep_one_row_each(prepared, steps) if steps.one_row_each else prepared


def _survey_notes(table: pd.DataFrame) -> list[str]:
    weights = _SURVEY_WEIGHTS.search("\n".join(map(str, table.columns[:MAX_COLUMNS_SEARCHED].tolist())))
    if weights is None:
        return []
    return [
        f"The analysis is unweighted, although {weights[0]} seems to hold sampling weights. Weights and survey designs "
        "are not supported, so the estimates describe this sample and not the population from which it was drawn."
    ]


def _index_by(prepared: Prepared, name: Hashable) -> Prepared:
    column = get_column(prepared.table, name, "sample id")
    ids = pd.Index(id_texts(pd.Index(column)).where(column.notna().to_numpy()).tolist(), name=column.name)
    return replace(
        prepared, table=prepared.table.set_axis(ids), ids=ids, notes=(f"Samples are matched by {column.name}.",)
    )


def _include(prepared: Prepared, rule: Rule) -> Prepared:
    measured, rows = prepared.measured, prepared.rows
    measure = measured.for_rule(rule)
    # A level that has no place in the stated order cannot be compared, whereas a code may lie outside the subgroup.
    measured.check(
        measure, rows, codes=rule.operator in COMPARISONS and isinstance(measure.raw.dtype, pd.CategoricalDtype)
    )
    result = measured.apply(rule)
    members, reading = result.members[rows], f"{measure.raw.name} {OPERATORS[rule.operator]} {result.values}"
    subgroup = ", ".join(filter(None, [prepared.subgroup, reading]))
    if not members.any():
        raise InputError(f"No row has {subgroup}.", asks="where")
    lost, blank = members.size - members.sum(), result.is_blank[rows].sum()
    counts = f"{members.sum():,} of {count_of(members.size, 'row')}; {lost:,} excluded"
    note = f"The analysis is restricted to {reading} ({counts}{f', {blank:,} for a missing value' if blank else ''})."
    note += describe_others(measure, rule, result, rows)
    return replace(
        prepared.with_notes(measure.notes).subset(members, f"outside the subgroup {reading}", note), subgroup=subgroup
    )


def _read_values(prepared: Prepared, steps: Preparation) -> Prepared:
    """Replace the analysed columns of the table with their parsed values."""
    measured, table = prepared.measured, prepared.table
    roles = {as_spelled(table, name): role for name, role in reversed(steps.read_as) if isinstance(name, Hashable)}
    if steps.missing:  # A placeholder among the ids would make one patient of several.
        named = (as_spelled(table, each.column) for each in steps.missing if isinstance(each, Rule))
        roles = dict.fromkeys((name for name in named if is_patient_id(name, steps.patient)), "category") | roles
    has_steps = steps.missing or steps.levels
    used = measured.needing_parsing(name for name, role in roles.items() if role != "category" or has_steps)
    parsed_columns = [measured.measure(name, roles[name]) for name in used]
    for measure in parsed_columns:
        measure.check(prepared.rows)
    _refuse_mixed_times([measure for measure in parsed_columns if measure.role == "time" and measure.unit])
    features, errors = [], {}
    for name in measured.needing_parsing(name for name in getattr(steps, "features", ()) if name not in roles):
        feature = measured.measure(name, "marker")
        try:
            feature.check(prepared.rows)
            features.append(feature)
        except InputError as error:
            errors[name] = error.message
    if changed := [column for each in (*parsed_columns, *features) if (column := each.column) is not each.raw]:
        table = table.copy(deep=False)
    for column in changed:
        table[column.name] = column.array.take(prepared.rows)
    for event in (each for each in parsed_columns if is_same_name(each.raw.name, getattr(steps, "event", None))):
        if holds_dates(event.raw) and (is_unknown := unknown_dates(event)[prepared.rows]).any():
            table[event.raw.name] = table[event.raw.name].astype(object).mask(is_unknown, UNDATED)
    features_with_notes = [feature for feature in features if feature.notes]
    notes = [
        note for measure in (*parsed_columns, *features_with_notes[:_MAX_FEATURES_NOTED]) for note in measure.notes
    ]
    if len(features_with_notes) > _MAX_FEATURES_NOTED:
        notes.append(
            f"The same steps changed {count_of(len(features_with_notes) - _MAX_FEATURES_NOTED, 'more column')}."
        )
    units = {measure.raw.name: measure.unit for measure in parsed_columns} | measured.units
    limits = {measure.raw.name: measure.top_category for measure in parsed_columns}
    return replace(prepared.with_notes(notes), table=table, units=units, top_categories=limits, feature_errors=errors)


def _keep_one_row_each(prepared: Prepared, steps: Preparation) -> Prepared:
    rows_before = len(prepared.table)
    if (is_normal := are_normal_tissue(prepared.table)).any():
        note = f"Excluded {count_of(is_normal.sum(), 'TCGA sample')} of normal tissue."
        prepared = prepared.subset(~is_normal, "a sample of normal tissue", note)
    while (repeats := find_raw_repeats(prepared.table, steps)) is not None:
        merged = merge_rows(prepared.table, repeats, steps)
        prepared = replace(prepared, table=merged.table).subset(
            merged.is_kept, "a further row of one patient", merged.note
        )
        if repeats.is_inferred:
            break
    if len(prepared.table) < rows_before:
        return prepared
    return prepared.with_notes([describe_no_repeats(prepared.table, steps.patient)])


def _refuse_mixed_times(times: list[ParsedColumn]) -> None:
    if len({time.unit for time in times}) > 1:
        each = " and ".join(f"{quote(time.raw.name)} is in {time.unit}" for time in times)
        raise InputError(f"The time column {each}. Convert both to the same unit.")
