"""Checking the status and the follow-up against the table's own dates, or times, of death."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Answer
from xtile_widget.core.settings import is_same_name
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, as_floats, as_spelled, get_column, is_real_dtype
from xtile_widget.data.follow_up.dates import classify_cells, holds_dates
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.status import Status
from xtile_widget.data.follow_up.times import is_time_of_event, read_time_columns
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.rows import name_rows
from xtile_widget.data.vocabulary.follow_up import DAYS_IN


class Deaths(NamedTuple):
    """A column that gives the date or the time of death, and the rows in which it is filled in."""

    cells: pd.Series
    is_filled: Flags


def find_deaths(table: pd.DataFrame, has_event: Flags, is_censored: Flags) -> Iterator[Deaths]:
    """Yield each column that is named as a time of death, and is filled in mainly for patients with the event."""
    for place, name in enumerate(table.columns[:MAX_COLUMNS_SEARCHED].tolist()):
        if not (named := read_name(name)).mentions("death") or named.rest:
            continue
        if holds_dates(cells := table.iloc[:, place]):
            is_filled = classify_cells(cells)[0]
        elif is_real_dtype(cells.dtype) and named.mentions("time", *DAYS_IN):
            is_filled = as_floats(cells) > 0
        else:
            continue
        if is_time_of_event(is_filled, has_event, is_censored):
            yield Deaths(cells, is_filled)


def are_alive(status: Status, censored: list[str]) -> Flags:
    """Flag the patients whom the status calls alive. One who is censored for relapse, say, may well have died."""
    is_vital_status = read_name(status.name).endpoint == "overall"
    words = {value: read_name(value) for value in censored}
    return status.rows_with(
        [
            value
            for value, name in words.items()
            if not name.mentions("death") and (name.mentions("alive") or (is_vital_status and status.kinds[value]))
        ]
    )


def ask_about_living(table: pd.DataFrame, options: FollowUpOptions, deaths: pd.Series, rows: Flags) -> InputError:
    name, is_a_time = deaths.name, _is_a_time(table, options, deaths)
    dead: dict[str, object] = {"alive_with_death": "dead"} | ({} if is_a_time else {"time": [name, *options.time]})
    can_time_deaths = is_a_time or times_in(table, options, deaths) is not None
    answers = [
        *([Answer(f"They died, as {name} says", dead)] if can_time_deaths else []),
        Answer("They were alive at last contact", {"alive_with_death": "alive"}, was_assumed=not is_a_time),
        Answer("Exclude them", {"alive_with_death": "missing"}),
    ]
    return InputError(
        f"{quote(options.event)} says that a patient is alive, but {quote(name)} is filled in, in ",
        name_rows(deaths, rows),
        ". Which is right?",
        answers=[*answers, Answer("", {"alive_with_death": "censored"}, was_assumed=True)] if is_a_time else answers,
    )


def refuse_ignored_dates(
    table: pd.DataFrame, options: FollowUpOptions, times: Floats, has_event: Flags, deaths: list[Deaths]
) -> None:
    """Ask if events are timed at the last contact, although another column says when they happened."""
    is_derived = any(is_same_name(each.name, options.time[0]) for each in getattr(options, "derive", ()))
    if "event_times" in options.confirm or is_derived:
        return
    event, names = get_column(table, options.event, "event"), [read_name(name) for name in options.time]
    is_last_contact = all(name.mentions("last") and not name.mentions("death") for name in names)
    is_death = options.start is not None and read_name(event.name).endpoint in ("overall", "specific", None)
    dated = [each.cells for each in deaths if is_last_contact or is_death]
    for cells in [event] if holds_dates(event) else dated:
        if _is_a_time(table, options, cells) or (own := times_in(table, options, cells)) is None:
            continue
        is_later, is_earlier = has_event & (own > times + 1e-6), (own < times - 1e-6) & (cells is event)
        if count := int(np.count_nonzero(is_later | is_earlier)):
            raise InputError(
                f"{quote(cells.name)} is {'later' if is_later.any() else 'earlier'} than {quote(options.time[0])} for "
                f"{count_of(count, 'patient')} with the event. When did their follow-up end?",
                answers=[
                    Answer(f"At {cells.name}", {"time": [cells.name, *options.time]}),
                    Answer(f"At {options.time[0]}", {"confirm": "event_times"}, was_assumed=True),
                ],
            )


def _is_a_time(table: pd.DataFrame, options: FollowUpOptions, cells: pd.Series) -> bool:
    return cells.name in [as_spelled(table, name) for name in options.time]


def times_in(table: pd.DataFrame, options: FollowUpOptions, cells: pd.Series) -> Floats | None:
    """The column's times on the scale of the follow-up, or None if it cannot be put on that scale."""
    if options.start is None and read_name(cells.name).unit != read_name(options.time[0]).unit:
        return None
    # As the event, the column may hold words such as "alive" beside its dates.
    alone = FollowUpOptions.from_mapping(vars(options) | {"time": (cells.name,), "event": cells.name})
    try:
        return read_time_columns(table, replace(alone, confirm=("durations", "late_date")))[0].times
    except InputError:
        return None
