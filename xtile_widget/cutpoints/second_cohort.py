"""Reading a second cohort as the first was read, and checking that it can validate the first.

Validation of cut-points, studies and the replication of a screen all take the same three steps: `second_options`,
`read_variable` and `compare_cohorts`.
"""

from collections.abc import Hashable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Answer, Hint, Message, Option
from xtile_widget.core.results import format_time
from xtile_widget.core.settings import is_same_name, values_for
from xtile_widget.cutpoints.cohort import Cohort, cohort_from_marker
from xtile_widget.cutpoints.inference.overlap import refuse_shared_patients
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.ranges import TrainingRange
from xtile_widget.cutpoints.reading import PatientTable, spelled_as_in
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.columns import check_table, get_column
from xtile_widget.data.follow_up.second_cohort import (
    STATUS_OPTIONS,
    refuse_reversed_coding,
    second_coding,
    words_in_common,
)
from xtile_widget.data.follow_up.times import read_times
from xtile_widget.data.matching.follow_up import needed_times, time_options, unit_answers, unit_of
from xtile_widget.data.matching.options import PREFIX, SecondTableOptions
from xtile_widget.data.matching.questions import (
    about_second_table,
    refuse_doubtful_recoding,
    refuse_lacking,
    refuse_unclassified,
    refuse_unknown_keys,
)
from xtile_widget.data.matching.translating import OPTIONAL_ROLES, Matching
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import Prepared, prepare
from xtile_widget.data.values.measured import ParsedTable

# These options describe a column, and so do not apply to another column that replaces it.
_OPTIONS_ABOUT = {
    "time": ["start", "date_order", "time_unit"],
    "event": STATUS_OPTIONS,
    "outcome": STATUS_OPTIONS,
    "treatment": ["treated_value"],
    "adjust_for": ["linear"],
}
_OF_THE_MODEL = ("strata", "adjust_for")
_MOST_STATUS_CODES = 10
_DAYS_IN_A_WEEK = 7


def read_second_cohort(first: Cohort, table: pd.DataFrame, stated: SecondTableOptions) -> Cohort:
    """Read the marker and the outcome of `first` in another table, and refuse a table that cannot validate it."""
    ours = first.options.marker  # type: ignore[attr-defined]
    prepared, options = prepare_second(first, table, stated, {ours: first.scale})
    with about_second_table(first.options):
        marker = read_variable(prepared, ours, first.scale, first.marker)
        second = cohort_from_marker(prepared, options, prepared.own_name(ours), first.scale, marker)
    compare_cohorts(first, second, stated)
    return second


def prepare_second(
    first: PatientTable, table: pd.DataFrame, stated: SecondTableOptions, scales: Mapping[Hashable, Scale]
) -> tuple[Prepared, CutOptions]:
    """The second table and its options, in its own names. `scales` has the variables that must agree with the first."""
    refuse_unknown_keys(stated, first.prepared.measured.table.columns)
    options, matching = second_options(first, table, {}, stated), Matching(table, stated)
    with about_second_table(first.options):
        for name, scale in scales.items():
            if (theirs := matching.of(name)) in table.columns and not values_for(options.recode, theirs):
                refuse_unclassified(name, [label for _, label in scale.levels], get_column(table, theirs, "variable"))
        prepared = prepare(table, options)
    ours = [*first.options.columns, *(each.column for each in stated.second_columns)]
    matched = {name: matching.of(name) for name in ours if not is_same_name(matching.of(name), name)}
    notes = [f"In this cohort, {list_all(matching.all_of(name))} stood for {name}." for name in matched]
    notes += [
        f"The rule {rule} was not applied to it." for rule in first.options.where if not matching.all_of(rule.column)
    ]
    return replace(prepared, matched=matched).with_notes(notes), spelled_as_in(prepared.table, options)


def needed_columns(options: CutOptions, matching: Matching, restated: pd.DataFrame) -> list[Hashable]:
    """The columns of the first cohort that a second must have, without those from which they are derived."""
    optional = (*OPTIONAL_ROLES, "time", "start", "linear")
    roles = [name for name, each in options.declarations().items() if each.names_columns and name not in optional]
    times = needed_times(options, matching, restated) if options.time else []
    is_replication = hasattr(options, "features")
    rules = [rule.column for rule in options.where if matching.all_of(rule.column)]
    named = [(name, role) for role in roles for name in listed(getattr(options, role))]
    # A replication may do without a stratum or a covariate, but no other analysis can.
    kept = [name for name, role in named if matching.all_of(name) or not (is_replication and role in _OF_THE_MODEL)]
    return list(dict.fromkeys([*times, *kept, *rules]))


def matched_options(options: CutOptions, table: pd.DataFrame, stated: SecondTableOptions) -> CutOptions:
    """The first cohort's options in the names of a second table. The statuses are left to `second_options`."""
    matching = Matching(table, stated)
    restated = restated_table(options, matching)
    refuse_lacking(matching.lacking(needed_columns(options, matching, restated), options), table, options)
    refuse_doubtful_recoding(options, matching, restated)
    translated = matching.translate(options)
    return time_options(options, translated, matching, restated) if options.time else translated


def restated_table(options: Preparation, matching: Matching) -> pd.DataFrame:
    """The second table under the first cohort's steps and its own, as far as they can be applied."""
    return ParsedTable(matching.table, matching.translate(Preparation.from_mapping(vars(options))), is_draft=True).table


def second_options(
    first: PatientTable,
    table: pd.DataFrame,
    changes: Mapping[str, Any],
    stated: SecondTableOptions,
    asks: str = "second_event_value",
) -> CutOptions:
    """The options by which a second table is read: those of the first cohort, as `stated` and with any `changes`.

    `changes` replace options of the first cohort, and if they give the meaning of any status code, its whole coding.
    Otherwise that coding is transferred. If that is impossible, the error names the option `asks`.
    """
    check_table(table)
    options, changed = first.options, replace(first.options, **changes)
    if options.max_time is not None and "max_time" not in changes and changed.time != options.time:
        raise InputError(
            f"Follow-up in the first cohort is censored at {quote(options.max_time)}. Give that time in the second "
            "cohort's unit with ",
            Option("max_time"),
            ".",
        )
    replaced = [role for role in _OPTIONS_ABOUT if getattr(changed, role) != getattr(options, role)]
    reset = {name: getattr(CutOptions, name) for role in replaced for name in _OPTIONS_ABOUT[role]}
    has_coding = any(getattr(changed, name) for name in STATUS_OPTIONS if name in changes)
    reset |= dict.fromkeys(STATUS_OPTIONS if has_coding else (), ())
    changed = replace(options, **reset | dict(changes)).with_formulas_for(table.columns if "derive" in changes else ())
    with about_second_table(options) if asks.startswith(PREFIX) else nullcontext():
        changed = matched_options(changed, table, stated)
        restated = ParsedTable(table, changed).table
    if has_coding or (options.outcome is not None and not first.outcome.is_binary):
        return changed
    return replace(
        changed, **transferred_coding(options, first.prepared.measured.table, changed, restated, stated, asks)
    )


def transferred_coding(
    options: CutOptions,
    first_table: pd.DataFrame,
    changed: CutOptions,
    table: pd.DataFrame,
    stated: SecondTableOptions,
    asks: str = "second_event_value",
) -> dict[str, Any]:
    """The meaning of each status, or of a binary outcome, in the second `table`. Both tables have been restated."""
    is_binary = options.outcome is not None
    ours, theirs = (options.outcome, changed.outcome) if is_binary else (options.event, changed.event)
    if ours is None or theirs is None:
        return {}
    column, own = get_column(table, theirs, "event"), {name: stated.stated.get(name, ()) for name in STATUS_OPTIONS}
    events = own["event_value"] or None
    # The value of a binary outcome that is counted sets the direction of every effect, so it is transferred even to
    # another column.
    if not is_binary and (not is_same_name(ours, theirs) or own["censored_value"] or own["unknown_value"]):
        return own if any(own.values()) else words_in_common(changed, column)
    if is_binary and events is None and not changed.event_value and column.nunique() > _MOST_STATUS_CODES:
        return {}  # The outcome is numeric, which `refuse_other_design` reports.
    first_column = get_column(first_table, ours, "event")
    coding: dict[str, Any] = second_coding(first_column, options, column, events, own["competing_value"], asks)
    if not is_binary:
        if events is None:
            refuse_reversed_coding(first_table, options, table, replace(changed, **coding), asks)
        return coding
    return {"event_value": events or (options.event_value if coding["event_value"] else ())}


def read_variable(prepared: Prepared, name: Hashable, scale: Scale, first_values: Floats) -> Floats:
    """A variable in every row of a second table, on the first cohort's scale.

    It is refused if it has other levels, names another unit, or lies so far from `first_values` that its unit must
    differ. A top category, such as 85+, is checked once the cut-points are known, by `Grouping.applied_to`.
    """
    column = get_column(prepared.table, prepared.own_name(name), "variable")
    values = scale.values_of(column, prepared.units.get(column.name, ""))
    in_code = Message(
        " Give each the first table's name with ", Option("recode"), ", or list it under ", Option("missing"), "."
    )
    hint = Hint(in_code, in_code, " Under “Values”, give each the first table's name or mark it as missing.")
    scale.refuse_unknown_levels(column, values, Message(hint))
    known = values[~np.isnan(values)]
    if not scale.levels and (span := TrainingRange.of(first_values)).suggests_other_unit(known):
        raise InputError(
            f"{quote(column.name)} seems to be in another unit. {span.compared_with(known)} Convert it with a formula, "
            f"such as {quote(f'{column.name} = {column.name} * 10')}.",
            asks="derive",
        )
    return values


def compare_cohorts(first: Cohort, second: Cohort, stated: SecondTableOptions, predicts: bool = False) -> None:
    """Refuse a second cohort that shares patients with the first, or whose outcome is not comparable."""
    refuse_shared_patients(first, second)
    refuse_other_design(first, second, predicts, stated.second_time_unit is not None)


def refuse_other_design(
    first: PatientTable, second: PatientTable, predicts: bool = False, has_stated_unit: bool = False
) -> None:
    """Refuse a second cohort that answers another question, or has another unit of time where the unit matters.

    A test of groups holds in any unit of time, and with or without competing events. A model that `predicts` absolute
    risk at given times needs both to agree.
    """
    ours, theirs = first.outcome, second.outcome
    if ours.question != theirs.question:
        raise InputError(
            f"The first cohort was analysed for {ours.question}, and the second for {theirs.question}. Ask the same "
            "question of both."
        )
    if predicts and bool(ours.competing_reading) != bool(theirs.competing_reading):
        raise InputError(
            f"Only one of the two tables has a competing event in {quote(first.options.event)}. Code the status in "
            "the same way in both."
        )
    limit = first.options.max_time
    if not first.options.time or has_stated_unit or "unit" in second.options.confirm:
        return
    if predicts:
        _refuse_other_time_unit(first, second, "the times of the predictions")
    elif limit is not None and limit == second.options.max_time:
        _refuse_other_time_unit(first, second, Option("max_time", limit))
    elif rules := [rule for rule in first.options.where if rule.column in first.options.time]:
        _refuse_other_time_unit(first, second, f"the rule {rules[0]}")
    elif second.options.start is None and unit_of(first.options) == unit_of(second.options) is not None:
        _refuse_other_time_unit(first, second, f"the unit {unit_of(first.options)}")


def _refuse_other_time_unit(first: PatientTable, second: PatientTable, timed: str | Option) -> None:
    """Refuse two cohorts whose follow-up seems to be in different units. `timed` is what depends on the unit."""
    lengths = [float(np.nanquantile(read_times(each.prepared.table, each.options), 0.9)) for each in (first, second)]
    if max(lengths) > _DAYS_IN_A_WEEK * min(lengths):
        is_derived = second.options.time[0] in second.prepared.measured.derived
        by_formula = Message("Convert the columns of its formula with ", Option("second_derive"), ".")
        units = [] if unit_of(first.options) is None or is_derived else unit_answers()
        same = Answer("" if units else "They have the same unit", {"second_confirm": "unit"}, was_assumed=True)
        raise InputError(
            f"Follow-up runs to about {format_time(lengths[0])} in the first cohort and {format_time(lengths[1])} in "
            "the second, so they seem to have different units, and ",
            timed,
            " cannot apply to both. ",
            by_formula if is_derived else "State the unit of each.",
            asks="second_derive" if is_derived else None if units else "time_unit",
            answers=[*units, same],
        )
