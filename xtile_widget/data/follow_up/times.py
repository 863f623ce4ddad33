"""Follow-up times: from one column or several, of durations or of dates."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.decimals import as_typed
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Message, Option, Remedy
from xtile_widget.data.columns import get_column, read_numbers
from xtile_widget.data.follow_up.dates import holds_dates, read_dates
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.rows import name_rows
from xtile_widget.data.vocabulary.follow_up import DAYS_IN

_CALENDAR_YEARS = (1950, 2050)
_LEAST_VALUES = 10
_PLACEHOLDER_GAP = 20 * DAYS_IN["years"]


class TimeColumn(NamedTuple):
    cells: pd.Series
    times: Floats
    placeholders: int = 0  # Dates that stand for none, and were taken as blank.


def holds_years(values: Floats) -> bool:
    """Years, perhaps with their months as in 2016.04 and 201604, or with a day too as in 160427."""
    first, last = _CALENDAR_YEARS
    if not (values >= first).any():
        return False
    known = values[~np.isnan(values)]
    if known.size < _LEAST_VALUES:
        return False
    if any(first * scale <= known.min() and known.max() < (last + 1) * scale for scale in (1, 100)):
        return True
    month, day = known // 100 % 100, known % 100
    is_date = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (known == np.floor(known))
    return bool(is_date.all() and 10_000 < known.max() < 1_000_000)


def read_time_columns(table: pd.DataFrame, options: FollowUpOptions) -> list[TimeColumn]:
    if not options.time:
        raise InputError("Name the column that holds the follow-up time.", asks="time")
    columns = [get_column(table, name, "time") for name in options.time]
    if options.start is None:
        _refuse_mixed_units(columns)
        return [TimeColumn(column, _read_durations(column)) for column in columns]
    start = get_column(table, options.start, "start date")
    if any(column.name == start.name for column in columns):
        raise InputError(f"{quote(start.name)} cannot be both the start and the end of follow-up.", asks="start")
    unit = read_name(options.time_unit).unit
    if unit is None:
        raise InputError(
            "With dates, ", Option("time_unit"), f" is days, weeks, months or years, not {quote(options.time_unit)}."
        )
    first, *ends = read_dates([start, *columns], options.date_order)
    never = _placeholder(np.concatenate([first, *ends]))
    return [
        TimeColumn(column, (np.where(end == never, np.nan, end) - first) / DAYS_IN[unit], int((end == never).sum()))
        for column, end in zip(columns, ends, strict=True)
    ]


def _placeholder(days: Floats) -> float:
    """A date such as 2099-12-31, decades after all the others, which databases write for "not yet". Else NaN."""
    distinct = np.unique(days[~np.isnan(days)])
    is_apart = distinct.size > _LEAST_VALUES and distinct[-1] - distinct[-2] > _PLACEHOLDER_GAP
    return float(distinct[-1]) if is_apart else np.nan


def _refuse_mixed_units(columns: list[pd.Series]) -> None:
    by_unit = {unit: column.name for column in columns if (unit := read_name(column.name).unit)}
    if len(by_unit) > 1:
        each = " and ".join(f"{quote(name)} is in {unit}" for unit, name in by_unit.items())
        raise InputError(f"By their names, {each}, so one cannot fill the other. Give both one unit.", asks="time")


def _read_durations(column: pd.Series) -> Floats:
    if holds_dates(column):
        raise InputError(
            f"The time column {quote(column.name)} holds dates, and a date is no follow-up time. ",
            "Give the column of dates on which follow-up starts",
            Remedy(python=" with ", command=" with ", app=" under "),
            Option("start"),
            ".",
        )
    values = read_numbers(column, "time")
    if holds_years(values):
        raise InputError(
            f"The time column {quote(column.name)} holds calendar years or dates. Choose the length of "
            "follow-up instead, or write whole dates such as 2019-03-27.",
            asks="time",
        )
    return values


def fill_in(columns: list[TimeColumn], start: Hashable | None = None) -> Floats:
    """Each column fills the blanks of those before it."""
    times = np.full(len(columns[0].times), np.nan)
    for cells, values, _ in columns:
        times = np.where(np.isnan(times), values, times)
        if (negative := times < 0).any():
            fault = "is negative" if start is None else f"is earlier than {quote(start)}"
            raise InputError(
                f"The time column {quote(cells.name)} {fault} in ",
                name_rows(cells, negative),
                ". Correct these cells, or empty them to leave the rows out.",
            )
    return as_typed(times)


def read_times(table: pd.DataFrame, options: FollowUpOptions) -> Floats:
    """The times alone, with their columns in the order given."""
    return fill_in(read_time_columns(table, options), options.start)


def times_the_event(is_filled: Flags, has_event: Flags, is_censored: Flags) -> bool:
    """Whether a column is filled in for events rather than for the censored, as the time of death is."""
    if not has_event.any() or not is_censored.any():
        return False
    among_events, among_censored = is_filled[has_event].mean(), is_filled[is_censored].mean()
    return bool(among_censored < 0.5 and among_events > 2 * among_censored)


def event_times_first(columns: list[TimeColumn], has_event: Flags, is_censored: Flags) -> list[TimeColumn]:
    """The time of an event outranks the last visit before it, in whichever order their columns were named."""
    if len(columns) == 1:
        return columns

    def without_placeholders(column: TimeColumn) -> TimeColumn:
        is_placeholder = is_censored.sum() > 1 and (column.times[is_censored] == 0).all()
        return column._replace(times=np.where(is_censored, np.nan, column.times)) if is_placeholder else column

    def rank(column: TimeColumn) -> tuple[bool, bool]:
        is_filled = ~np.isnan(column.times)
        if has_event.any() and is_censored.any():
            return not times_the_event(is_filled, has_event, is_censored), False
        # With one outcome only, the data cannot tell.
        return False, not read_name(column.cells.name).says("death")

    return sorted(map(without_placeholders, columns), key=rank)


def describe_times(columns: list[TimeColumn], times: Floats, options: FollowUpOptions) -> list[str]:
    """What a reader could not tell from the names of the columns."""
    sentences = []
    if options.start is not None:
        sentences.append(f"Follow-up is in {options.time_unit} counted from {options.start}.")
    sentences += [
        f"In {cells.name}, a date decades after all others ({count_of(placeholders, 'row')}) was treated as missing."
        for cells, _, placeholders in columns
        if placeholders
    ]
    differences = [np.abs(as_typed(column.times) - times) > 0 for column in columns[1:]]
    if differences and (differs := np.any(differences, axis=0)).any():
        order = " or else in ".join(str(column.cells.name) for column in columns)
        sentences.append(
            f"In the {count_of(int(differs.sum()), 'row')} where the times differ, that in {order} was used."
        )
    return sentences


def refuse_one_sided_blanks(options: FollowUpOptions, blank: Flags, blank_in_others: Flags, side: str) -> None:
    """Dropping blanks that follow from the outcome would bias every curve."""
    if not blank.any() or not blank_in_others.size:
        return
    wholly = blank.all() and not blank_in_others.all()
    mostly = blank.sum() >= 5 and blank.mean() - blank_in_others.mean() > 0.5
    if wholly or mostly:
        raise InputError(
            f"The time in {' and '.join(map(quote, options.time))} is blank for {blank.sum():,} of the "
            f"{count_of(blank.size, 'patient')} {side} the event, so leaving those rows out would bias the result. "
            "Give a second column that fills the blanks",
            how_to_fill("days_to_death", "days_to_last_follow_up"),
            ".",
            asks="time",
        )


def how_to_fill(*names: Hashable) -> Remedy:
    flags = [part for name in names for part in (" ", Option("time", name))]
    return Remedy(
        python=Message(", as in ", Option("time", list(names))),
        command=Message(", as in", *flags),
        app=" under “Fill blank times from”",
    )


def years_in(unit: str | None, years: float) -> float:
    """So many years as a whole number of days, weeks, months or years; infinity for any other unit."""
    days = DAYS_IN.get(f"{str(unit).casefold().removesuffix('s')}s")
    return float(round(years * DAYS_IN["years"] / days)) if days else np.inf
