"""Reading each patient's time and status, with notes on how the columns were interpreted."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import count_of
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.composite import refuse_censoring_at_relapse, refuse_later_event
from xtile_widget.data.follow_up.deaths import are_alive, ask_about_living, find_deaths, refuse_ignored_dates
from xtile_widget.data.follow_up.durations import refuse_other_endpoint, refuse_other_time_scale
from xtile_widget.data.follow_up.options import MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import Meanings, Status, values_meaning
from xtile_widget.data.follow_up.times import (
    describe_times,
    event_times_first,
    fill_in,
    read_time_columns,
    refuse_one_sided_blanks,
)
from xtile_widget.data.follow_up.words import read_name

_OF_THE_LIVING = {
    "dead": "counted as dead",
    "alive": "censored at last contact",
    "missing": "excluded",
    "censored": "censored at that time",
}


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
    refuse_other_endpoint(table, options)
    deaths, settled = list(find_deaths(table, has_event, is_censored)), []
    for cells, is_filled in deaths:
        if not (rows := is_filled & is_censored & are_alive(status, values_meaning(meanings, "censored"))).any():
            continue
        if (answer := options.alive_with_death) is None:
            raise ask_about_living(table, options, cells, rows)
        has_event = has_event | (rows & (answer == "dead"))
        is_censored = is_censored & ~(rows & (answer in ("dead", "missing")))
        if answer == "alive":
            columns = [each.without(rows) if each.cells.name == cells.name else each for each in columns]
        settled.append(
            f"Patients who were recorded as alive but have a value in {cells.name} ({count_of(rows.sum(), 'row')}) "
            f"were {_OF_THE_LIVING[answer]}."
        )
    columns = event_times_first(columns, status.name, has_event, is_censored)
    times = fill_in(columns, options.start)
    refuse_later_event(table, options, columns, times, has_event, is_censored)
    endpoint = read_name(status.name).endpoint
    if endpoint in ("overall", "specific") or (deaths and endpoint is None):
        refuse_censoring_at_relapse(options, columns, times, is_censored)
    refuse_other_time_scale(table, options, times)
    blank, has_no_event = np.isnan(times), is_censored | is_competing
    if blank.any():
        refuse_one_sided_blanks(options, blank[has_no_event], blank[has_event], "without")
        refuse_one_sided_blanks(options, blank[has_event], blank[has_no_event], "with")
    refuse_ignored_dates(table, options, times, has_event, deaths)
    codes = np.full(times.size, CENSORED, np.int32)
    codes[has_event], codes[is_competing] = EVENT, COMPETING
    events = status.spelled(values_meaning(meanings, "event")) or " or ".join(map(str, options.event_value))
    notes = (*_describe_status(status, meanings), *settled, *describe_times(columns, times, options, has_event))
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
