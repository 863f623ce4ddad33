"""Reading follow-up times from one or several columns of durations or dates."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import InputError, count_of, list_all, quote
from xtile_widget.core.messages import Answer, Hint, Message, Option
from xtile_widget.data.columns import as_spelled, get_column, is_real_dtype, read_numbers
from xtile_widget.data.follow_up.dates import classify_cells, holds_dates, read_dates
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.rows import name_rows
from xtile_widget.data.vocabulary.follow_up import DAYS_IN

_CALENDAR_YEARS = (1950, 2050)
_MIN_VALUES = 10
_PLACEHOLDER_GAP = 20 * DAYS_IN["years"]


class TimeColumn(NamedTuple):
    cells: pd.Series
    times: Floats
    placeholders: int = 0  # The number of placeholder dates, such as 2099-12-31, that were treated as missing.

    def without(self, rows: Flags) -> "TimeColumn":
        return self._replace(times=np.where(rows, np.nan, self.times))


def holds_years(values: Floats) -> bool:
    """Return whether the numbers are calendar years, or dates written as 2016.04, 201604 or 160427."""
    first, last = _CALENDAR_YEARS
    if not (values >= first).any():
        return False
    known = values[~np.isnan(values)]
    if known.size < _MIN_VALUES:
        return False
    if any(first * scale <= known.min() and known.max() < (last + 1) * scale for scale in (1, 100)):
        return True
    month, day = known // 100 % 100, known % 100
    is_date = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (known == np.floor(known))
    return bool(is_date.all() and 10_000 < known.max() < 1_000_000)


def read_time_columns(table: pd.DataFrame, options: FollowUpOptions) -> list[TimeColumn]:
    """Read each time column as durations. If there is a start date, the columns hold end dates."""
    if not options.time:
        raise InputError("Name the column that holds the follow-up time.", asks="time")
    columns = [get_column(table, name, "time") for name in options.time]
    if options.start is None:
        _refuse_mixed_units(columns)
        return [TimeColumn(column, _read_durations(column, "durations" in options.confirm)) for column in columns]
    start = get_column(table, options.start, "start date")
    if any(column.name == start.name for column in columns):
        raise InputError(f"{quote(start.name)} cannot be both the start and the end of follow-up.", asks="start")
    unit = read_name(options.time_unit).unit
    if unit is None:
        raise InputError(
            "With dates, ", Option("time_unit"), f" is days, weeks, months or years, not {quote(options.time_unit)}."
        )
    kinds = [classify_cells(column) for column in columns]
    # Words among the dates of the event, such as "alive", are statuses.
    event = as_spelled(table, options.event)
    dates = [
        each.mask(is_other) if each.name == event else each for each, (*_, is_other) in zip(columns, kinds, strict=True)
    ]
    first, *ends = read_dates([start, *dates], options.date_order)
    if "late_date" not in options.confirm:
        _refuse_isolated_date(columns, first, ends)
    return [
        TimeColumn(column, (end - first) / DAYS_IN[unit], int(is_placeholder.sum()))
        for column, end, (_, is_placeholder, _) in zip(columns, ends, kinds, strict=True)
    ]


def _refuse_isolated_date(columns: list[pd.Series], first: Floats, ends: list[Floats]) -> None:
    """Ask about the last date if it is decades after all others."""
    days = np.concatenate([first, *ends])
    distinct = np.unique(days[~np.isnan(days)])
    if distinct.size <= _MIN_VALUES or distinct[-1] - distinct[-2] <= _PLACEHOLDER_GAP:
        return
    for column, end in zip(columns, ends, strict=True):
        if (rows := end == distinct[-1]).any():
            cell = str(column.array[rows.argmax()])
            raise InputError(
                f"{quote(column.name)} has a date decades after all others in ",
                name_rows(column, rows),
                ". Is it a placeholder?",
                answers=[
                    Answer("Treat it as missing", {"missing": {column.name: cell}}, was_assumed=True),
                    Answer("It is real", {"confirm": "late_date"}),
                ],
            )


def _refuse_mixed_units(columns: list[pd.Series]) -> None:
    by_unit = {unit: column.name for column in columns if (unit := read_name(column.name).unit)}
    if len(by_unit) > 1:
        each = " and ".join(f"{quote(name)} is in {unit}" for unit, name in by_unit.items())
        raise InputError(
            f"According to their names, {each}, so one column cannot fill the blanks of the other. Convert both to "
            "the same unit.",
            asks="time",
        )


def _read_durations(column: pd.Series, is_confirmed: bool) -> Floats:
    if is_confirmed and is_real_dtype(column.dtype):
        return read_numbers(column, "time")
    if holds_dates(column):
        raise InputError(
            f"The time column {quote(column.name)} holds dates and not follow-up times. ",
            "Give the column of dates on which follow-up starts",
            Hint(python=" with ", command=" with ", app=" under "),
            Option("start"),
            ".",
        )
    values = read_numbers(column, "time")
    if holds_years(values):
        raise InputError(
            f"The time column {quote(column.name)} holds calendar years or dates. Choose the length of follow-up "
            "instead, or write complete dates such as 2019-03-27.",
            asks="time",
        )
    return values


def fill_in(columns: list[TimeColumn], start: Hashable | None = None) -> Floats:
    """Combine the time columns, so that each one fills the missing values of the columns before it."""
    times = np.full(len(columns[0].times), np.nan)
    for cells, values, _ in columns:
        times = np.where(np.isnan(times), values, times)
        if (negative := times < 0).any():
            fault = "is negative" if start is None else f"is earlier than {quote(start)}"
            raise InputError(
                f"The time column {quote(cells.name)} {fault} in ",
                name_rows(cells, negative),
                ". Correct these cells, or empty them to exclude their rows.",
            )
    return round_to_decimals(times)


def read_times(table: pd.DataFrame, options: FollowUpOptions) -> Floats:
    """Return the follow-up times without reading the status, combining the columns in the order given."""
    return fill_in(read_time_columns(table, options), options.start)


def is_time_of_event(is_filled: Flags, has_event: Flags, is_censored: Flags) -> bool:
    """Return whether a column is filled in mainly for patients with the event, as a time of death is."""
    if not has_event.any() or not is_censored.any():
        return False
    among_events, among_censored = is_filled[has_event].mean(), is_filled[is_censored].mean()
    return bool(among_censored < 0.5 and among_events > 2 * among_censored)


def event_times_first(
    columns: list[TimeColumn], event: Hashable, has_event: Flags, is_censored: Flags
) -> list[TimeColumn]:
    """Order the columns so that the time of an event takes precedence over the last visit before it."""
    if len(columns) == 1:
        return columns

    def without_placeholders(column: TimeColumn) -> TimeColumn:
        is_placeholder = is_censored.sum() > 1 and (column.times[is_censored] == 0).all()
        return column.without(is_censored) if is_placeholder else column

    def rank(column: TimeColumn) -> tuple[bool, ...]:
        is_filled, is_other = ~np.isnan(column.times), column.cells.name != event
        if has_event.any() and is_censored.any():
            # Where most of the censored patients have died of other causes, only the name shows a time of death.
            is_named = read_name(column.cells.name).mentions("death") and not is_filled[is_censored].all()
            return is_other, not is_time_of_event(is_filled, has_event, is_censored), not is_named
        # If all patients have the same status, only the names can identify the time of the event.
        return is_other, not read_name(column.cells.name).mentions("death")

    return sorted(map(without_placeholders, columns), key=rank)


def describe_times(columns: list[TimeColumn], times: Floats, options: FollowUpOptions, has_event: Flags) -> list[str]:
    """Return notes on the start date, on placeholder dates, and on which column was used where they differ."""
    sentences = []
    if options.start is not None:
        sentences.append(f"Follow-up is in {options.time_unit} counted from {options.start}.")
    sentences += [
        f"In {cells.name}, a placeholder such as 2099-12-31 ({count_of(placeholders, 'row')}) was treated as missing."
        for cells, _, placeholders in columns
        if placeholders
    ]
    differences = [np.abs(round_to_decimals(column.times) - times) > 0 for column in columns[1:]]
    if differences and (differs := np.any(differences, axis=0)).any():
        order = " or, if that was missing, at ".join(str(column.cells.name) for column in columns)
        sentences.append(
            f"The time columns differ in {count_of(int(differs.sum()), 'row')}. Follow-up ended at {order}."
        )
    if columns[1:] and (undated := np.count_nonzero(has_event & np.isnan(columns[0].times) & ~np.isnan(times))):
        sentences.append(
            f"For {count_of(int(undated), 'patient')} with the event, {columns[0].cells.name} gave no time, so "
            f"{list_all((column.cells.name for column in columns[1:]), 'or')} was used."
        )
    return sentences


def refuse_one_sided_blanks(options: FollowUpOptions, blank: Flags, blank_in_others: Flags, side: str) -> None:
    """Raise an error if times are missing mainly on one `side`, "with" or "without" the event.

    Excluding those rows would bias every survival estimate.
    """
    if not blank.any() or not blank_in_others.size:
        return
    wholly = blank.all() and not blank_in_others.all()
    mostly = blank.sum() >= 5 and blank.mean() - blank_in_others.mean() > 0.5
    if wholly or mostly:
        example = Message(", as in ", Option("time", ["days_to_death", "days_to_last_follow_up"]))
        raise InputError(
            f"The time in {' and '.join(map(quote, options.time))} is blank for {blank.sum():,} of the "
            f"{count_of(blank.size, 'patient')} {side} the event, so excluding those rows would bias the result. Give "
            "a second column that fills the blanks",
            Hint(python=example, command=example, app=" under “Fill blank times from”"),
            ".",
            asks="time",
        )


def years_in(unit: str | None, years: float) -> float:
    """Convert years to a whole number of days, weeks, months or years. Any other unit gives infinity."""
    days = DAYS_IN.get(f"{str(unit).casefold().removesuffix('s')}s")
    return float(round(years * DAYS_IN["years"] / days)) if days else np.inf
