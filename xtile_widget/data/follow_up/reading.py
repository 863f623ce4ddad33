"""Reading each patient's time and status, with notes on how the columns were interpreted."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, get_column, uniquely_named
from xtile_widget.data.follow_up.options import MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import Meanings, Status, values_meaning
from xtile_widget.data.follow_up.times import (
    describe_times,
    event_times_first,
    fill_in,
    how_to_fill,
    is_time_of_event,
    read_time_columns,
    refuse_one_sided_blanks,
)
from xtile_widget.data.follow_up.words import read_name


class FollowUp(NamedTuple):
    """The follow-up of every row of a table. `status` is meaningful only where `is_known` is true."""

    time: Floats  # NaN where blank.
    status: Ints  # CENSORED, EVENT or COMPETING.
    is_known: Flags
    reading: str  # Such as "status = 1".
    competing_reading: str | None  # None without competing events.
    notes: tuple[str, ...]  # Any other decisions that the user should know about.

    @property
    def event(self) -> Floats:
        """The event indicator: 1 for the event, 0 for any other known status, and NaN for an unknown status."""
        return np.where(self.is_known, self.status == EVENT, np.nan)

    @property
    def missing(self) -> dict[str, Flags]:
        return {"time": np.isnan(self.time), "event": ~self.is_known}


def read_follow_up(table: pd.DataFrame, options: FollowUpOptions) -> FollowUp:
    """Read the time and status columns, and raise `InputError` if their meaning is ambiguous."""
    columns = read_time_columns(table, options)
    coding, longest = options.coding, reduce(np.fmax, (column.times for column in columns))
    status = Status.of(get_column(table, options.event, "event")).with_blank_level(coding, longest)
    meanings = status.settled(coding, longest)
    has_event, is_censored, is_competing = (status.rows_with(values_meaning(meanings, each)) for each in MEANINGS[:3])
    columns = event_times_first(columns, has_event, is_censored)
    times = fill_in(columns, options.start)
    blank, has_no_event = np.isnan(times), is_censored | is_competing
    if blank.any():
        refuse_one_sided_blanks(options, blank[has_no_event], blank[has_event], "without")
        refuse_one_sided_blanks(options, blank[has_event], blank[has_no_event], "with")
    _refuse_visit_before_death(table, options, times, has_event, is_censored)
    codes = np.full(times.size, CENSORED, np.int32)
    codes[has_event], codes[is_competing] = EVENT, COMPETING
    events = status.spelled(values_meaning(meanings, "event")) or " or ".join(map(str, options.event_value))
    notes = (*_describe_status(status, meanings), *describe_times(columns, times, options))
    competing = values_meaning(meanings, "competing")
    competing_reading = f"{status.name} = {status.spelled(competing)}" if competing else None
    return FollowUp(times, codes, has_event | has_no_event, f"{status.name} = {events}", competing_reading, notes)


def _describe_status(status: Status, meanings: Meanings) -> list[str]:
    censored, unknown = values_meaning(meanings, "censored"), values_meaning(meanings, "unknown")
    sentences = []
    if len(censored) > 1:
        sentences.append(f"Censored: {status.name} = {status.spelled(censored)}.")
    if unknown:
        sentences.append(f"Excluded because the status is unknown: {status.name} = {status.spelled(unknown)}.")
    return sentences


def _refuse_visit_before_death(
    table: pd.DataFrame, options: FollowUpOptions, times: Floats, has_event: Flags, is_censored: Flags
) -> None:
    """Raise an error if only the last follow-up was given although another column has later times of death."""
    last = read_name(options.time[0])
    if len(options.time) > 1 or not last.mentions("last") or last.mentions("death"):
        return
    for name in uniquely_named(table)[:MAX_COLUMNS_SEARCHED]:
        named = read_name(name)
        is_same_unit = options.start is not None or (
            named.unit == last.unit and named.mentions("time", last.unit or "time")
        )
        if not named.mentions("death") or named.rest or not is_same_unit:
            continue
        is_filled = table[name].notna().to_numpy()
        if is_filled[is_censored].any() or not is_time_of_event(is_filled, has_event, is_censored):
            continue
        other = FollowUpOptions(
            time=(name,), start=options.start, date_order=options.date_order, time_unit=options.time_unit
        )
        try:
            (deaths,) = read_time_columns(table, other)
        except InputError:
            continue  # The column does not hold times. It may be the cause of death, for example.
        if later := int(np.count_nonzero(deaths.times > times + 1e-6)):
            raise InputError(
                f"{quote(name)} is later than {quote(options.time[0])} for {count_of(later, 'patient')} with the "
                "event, who would be counted as dying too early. Give both columns as the time",
                how_to_fill(name, options.time[0]),
                ".",
                asks="time",
            )
