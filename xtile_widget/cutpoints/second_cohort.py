"""Reading a second cohort as the first was read, and checking that it can validate the first.

Validation of cut-points, studies and the replication of a screen all take the same three steps: `second_options`,
`read_variable` and `compare_cohorts`.
"""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Message, Option
from xtile_widget.core.results import format_time
from xtile_widget.cutpoints.cohort import Cohort, cohort_from_marker
from xtile_widget.cutpoints.inference.overlap import refuse_shared_patients
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.ranges import TrainingRange
from xtile_widget.cutpoints.reading import PatientTable, spelled_as_in
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.columns import check_table, get_column
from xtile_widget.data.follow_up.second_cohort import STATUS_OPTIONS, refuse_reversed_coding, second_coding
from xtile_widget.data.follow_up.times import read_times
from xtile_widget.data.preparing import Prepared, prepare

# These options describe a column, and so do not apply to another column that replaces it.
_OPTIONS_ABOUT = {
    "time": ["start", "date_order", "time_unit"],
    "event": STATUS_OPTIONS,
    "outcome": STATUS_OPTIONS,
    "treatment": ["treated_value"],
    "adjust_for": ["linear"],
}
_MOST_STATUS_CODES = 10
_DAYS_IN_A_WEEK = 7


def read_second_cohort(
    first: Cohort, table: pd.DataFrame, event_value: object = None, competing_value: object = None
) -> Cohort:
    """Read the marker and the outcome of `first` in another table, and refuse a table that cannot validate it."""
    options = second_options(first, table, {}, event_value, competing_value)
    with about_second_table():
        prepared = prepare(table, options)
    options = spelled_as_in(prepared.table, options)
    name = options.marker  # type: ignore[attr-defined]
    marker = read_variable(prepared, name, first.scale, first.marker)
    second = cohort_from_marker(prepared, options, name, first.scale, marker)
    compare_cohorts(first, second)
    return second


def second_options(
    first: PatientTable,
    table: pd.DataFrame,
    changes: Mapping[str, Any],
    event_value: object = None,
    competing_value: object = None,
    asks: str = "second_event_value",
) -> CutOptions:
    """The options by which a second table is read: those of the first cohort, with the user's `changes`.

    If `changes` gives the meaning of any status code, it replaces the whole coding. Otherwise the first cohort's coding
    is transferred, as amended by `event_value` and `competing_value`. If that is impossible, the error names the option
    `asks`.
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
    if any(getattr(changed, name) for name in STATUS_OPTIONS if name in changes):
        reset |= dict.fromkeys(STATUS_OPTIONS, ())
        return replace(options, **reset | dict(changes))
    changed = replace(options, **reset | dict(changes))
    return replace(changed, **_transferred_coding(first, table, changed, event_value, competing_value, asks))


def _transferred_coding(
    first: PatientTable,
    table: pd.DataFrame,
    changed: CutOptions,
    event_value: object,
    competing_value: object,
    asks: str,
) -> dict[str, Any]:
    options, is_binary = first.options, first.outcome.is_binary
    ours, theirs = (options.outcome, changed.outcome) if is_binary else (options.event, changed.event)
    # The value of a binary outcome that is counted sets the direction of every effect, so it is transferred even to
    # another column.
    if ours is None or theirs is None or (ours != theirs and not is_binary):
        return {}
    column = get_column(table, theirs, "event")
    if is_binary and event_value is None and not changed.event_value and column.nunique() > _MOST_STATUS_CODES:
        return {}  # The outcome is numeric, which `refuse_other_design` reports.
    first_table = first.prepared.measured.table
    first_column = get_column(first_table, ours, "event")
    coding: dict[str, Any] = second_coding(first_column, options, column, event_value, competing_value, asks)
    if not is_binary:
        if event_value is None:
            refuse_reversed_coding(first_table, options, table, replace(changed, **coding), asks)
        return coding
    transferred = options.event_value if coding["event_value"] else ()
    return {"event_value": transferred if event_value is None else event_value}


@contextmanager
def about_second_table() -> Iterator[None]:
    """Make an error say which table it is about."""
    try:
        yield
    except InputError as error:
        raise InputError("In the second table: ", error.message, asks=error.asks) from None


def read_variable(prepared: Prepared, name: Hashable, scale: Scale, first_values: Floats) -> Floats:
    """A variable in every row of a second table, on the first cohort's scale.

    It is refused if it has other levels, names another unit, or lies so far from `first_values` that its unit must
    differ. A top category, such as 85+, is checked once the cut-points are known, by `Grouping.applied_to`.
    """
    with about_second_table():
        column = get_column(prepared.table, name, "variable")
        values = scale.values_of(column, prepared.units.get(column.name, ""))
        hint = Message(" Spell them as the first table does, or list them under ", Option("missing"), ".")
        scale.refuse_unknown_levels(column, values, hint)
        known = values[~np.isnan(values)]
        if not scale.levels and (span := TrainingRange.of(first_values)).suggests_other_unit(known):
            raise InputError(
                f"{quote(name)} seems to be in another unit. {span.compared_with(known)} Give both tables the same "
                "unit."
            )
    return values


def compare_cohorts(first: Cohort, second: Cohort, predicts: bool = False) -> None:
    """Refuse a second cohort that shares patients with the first, or whose outcome is not comparable."""
    refuse_shared_patients(first, second)
    refuse_other_design(first, second, predicts)


def refuse_other_design(first: PatientTable, second: PatientTable, predicts: bool = False) -> None:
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
    if predicts:
        _refuse_other_time_unit(first, second, "the times of the predictions")
    elif limit is not None and limit == second.options.max_time:
        _refuse_other_time_unit(first, second, Option("max_time", limit))


def _refuse_other_time_unit(first: PatientTable, second: PatientTable, timed: str | Option) -> None:
    """Refuse two cohorts whose follow-up seems to be in different units. `timed` is what depends on the unit."""
    lengths = [float(np.nanquantile(read_times(each.prepared.table, each.options), 0.9)) for each in (first, second)]
    if max(lengths) > _DAYS_IN_A_WEEK * min(lengths):
        raise InputError(
            f"Follow-up runs to about {format_time(lengths[0])} in the first cohort and {format_time(lengths[1])} in "
            "the second, so they seem to have different units, and ",
            timed,
            " cannot apply to both. Give both the same unit.",
        )
