"""Suggesting which columns hold the follow-up time and status.

A wrong suggestion is worse than none, so a column is suggested only if its whole name is recognised or if it is named
like its partner, as `x_years` is like `x_event`.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, is_real_dtype, uniquely_named
from xtile_widget.data.follow_up.dates import classify_cells, holds_dates
from xtile_widget.data.follow_up.status import DEATHS, Status, values_meaning
from xtile_widget.data.follow_up.times import holds_years, is_time_of_event
from xtile_widget.data.follow_up.words import Name, read_name
from xtile_widget.data.vocabulary.follow_up import DAYS_IN, ENDPOINTS

_MAX_ROWS = 5000
_MAX_STATUS_VALUES = 6
_MIN_DISTINCT_TIMES = 6
_TIME_CONCEPTS = ("time", "last", *DAYS_IN)
_EVENT_CONCEPTS = ("event", "censor", "death", "alive", *ENDPOINTS)


class Suggestion(NamedTuple):
    time: tuple[Hashable, ...] = ()  # The later columns fill the blanks.
    event: Hashable | None = None
    start: Hashable | None = None


class _NamedColumn(NamedTuple):
    cells: pd.Series
    name: Name


class _StatusColumn(NamedTuple):
    cells: pd.Series
    name: Name
    endpoint: str | None
    is_certain: bool  # Whether its name or values identify it, even without a time column that is named alike.
    events_and_censored: tuple[Flags, Flags] | None  # None if the coding is ambiguous.


class _Candidate(NamedTuple):
    times: tuple[_NamedColumn, ...]
    event: _StatusColumn


def suggest_follow_up(table: pd.DataFrame) -> Suggestion:
    """Suggest the time, status and start columns, preferring overall survival, and durations to dates."""
    columns = list(_columns(table))
    for pairs in _candidates(columns):
        if pairs:
            best = _best(pairs)
            return best._replace(start=suggest_start(table)) if holds_dates(pairs[0].times[0].cells) else best
    times = [column.cells.name for column in columns if not column.name.rest and _is_duration(column)]
    certain = [event.cells.name for column in columns if (event := _as_event(column)) and event.is_certain]
    if times and certain:
        return Suggestion()  # The time and the status refer to different endpoints.
    return Suggestion(tuple(times) if len(times) == 1 else (), certain[0] if len(certain) == 1 else None)


def suggest_event_for(table: pd.DataFrame, time: Hashable) -> Hashable | None:
    """The status column that is named for the same endpoint as a time column, if there is exactly one."""
    return _best_named(table, lambda pair: pair.times[0].cells.name == time).event


def suggest_time_for(table: pd.DataFrame, event: Hashable) -> tuple[Hashable, ...]:
    return _best_named(table, lambda pair: pair.event.cells.name == event).time


def suggest_follow_up_like(table: pd.DataFrame, time: Hashable, event: Hashable) -> Suggestion:
    """The follow-up of a second table, unless its names are those of another endpoint than the first table's."""
    ours = read_name(time).endpoint or read_name(event).endpoint
    found = _best_named(table, lambda pair: pair.times[0].name.endpoint == ours)
    found = found if found.time else suggest_follow_up(table)
    names = [read_name(name) for name in (*found.time[:1], found.event)]
    return found if all(_may_share_endpoint(ours, name.endpoint) for name in names) else Suggestion()


def have_one_endpoint(times: Sequence[Hashable], event: Hashable) -> bool:
    """False only if all the words of the names are known, and they name different endpoints."""
    status, names = read_name(event), [read_name(time) for time in times]
    return bool(status.rest) or any(name.rest or _may_share_endpoint(name.endpoint, status.endpoint) for name in names)


def _best_named(table: pd.DataFrame, is_wanted: Callable[[_Candidate], bool]) -> Suggestion:
    for pairs in _candidates(list(_columns(table))):
        wanted = [
            pair for pair in pairs if is_wanted(pair) and (pair.times[0].name.endpoint or pair.times[0].name.rest)
        ]
        if named := [pair for pair in wanted if pair.event.endpoint == pair.times[0].name.endpoint]:
            return _best(named)
    return Suggestion()


def _candidates(columns: list[_NamedColumn]) -> Iterator[list[_Candidate]]:
    """Yield the possible pairs of a time and an event: first with durations, then with dates, then with dates alone."""
    events = [event for column in columns if (event := _as_event(column))]
    durations = [column for column in columns if _is_duration(column)]
    yield [_Candidate(times, event) for event in events for times in _times_for(event, durations)]
    ends = [column for column in columns if _is_date(column) and not column.name.mentions("start")]
    yield [_Candidate(times, event) for event in events for times in _times_for(event, ends)]
    dated = [_as_dated_event(column) for column in ends if column.name.endpoint and not column.name.mentions("last")]
    yield [_Candidate(times, event) for event in dated for times in _times_for(event, ends) if len(times) > 1]


def suggest_start(table: pd.DataFrame) -> Hashable | None:
    starts = [column.cells.name for column in _columns(table) if column.name.mentions("start") and _is_date(column)]
    return starts[0] if len(starts) == 1 else None


def suggest_unit(table: pd.DataFrame, time: Hashable | None) -> str:
    if time is None:
        return ""
    return read_name(time).unit or read_name(table.attrs.get("labels", {}).get(time, "")).unit or ""


def _columns(table: pd.DataFrame) -> Iterator[_NamedColumn]:
    """Yield each uniquely named column with its parsed name, or with its parsed description if that is clearer."""
    labels, sample = table.attrs.get("labels", {}), table.head(_MAX_ROWS)
    names = uniquely_named(table).tolist()
    if len(names) > MAX_COLUMNS_SEARCHED:
        names = names[: MAX_COLUMNS_SEARCHED // 2] + names[-MAX_COLUMNS_SEARCHED // 2 :]
    for name in names:
        read, described = read_name(name), read_name(labels.get(name, ""))
        is_better = described.concepts and not described.rest and (read.rest or not read.concepts)
        yield _NamedColumn(sample[name], described if is_better else read)


def _as_event(column: _NamedColumn) -> _StatusColumn | None:
    cells, name = column
    if not 0 < cells.nunique() <= _MAX_STATUS_VALUES or holds_dates(cells):
        return None
    status = Status.of(cells)
    kinds = set(status.kinds.values()) - {"unknown"}
    is_vital_status = "no event" in kinds and not kinds.isdisjoint(DEATHS)
    is_coded = bool(kinds - {None}) or all(value.isdecimal() and len(value) == 1 for value in status.cells)
    is_named = name.mentions("status", "survival", *_EVENT_CONCEPTS) and not name.mentions(
        "date", "start", "time", *DAYS_IN
    )
    if not is_vital_status and not (is_coded and is_named):
        return None
    endpoint = name.endpoint
    if is_vital_status and endpoint in (None, "overall"):
        endpoint = "overall" if "death" in kinds or "other death" in kinds else "specific"
    meanings = status.unambiguous_meanings()
    events, censored = (status.rows_with(values_meaning(meanings, each)) for each in ("event", "censored"))
    return _StatusColumn(
        cells, name, endpoint, is_vital_status or not name.rest, (events, censored) if events.any() else None
    )


def _as_dated_event(column: _NamedColumn) -> _StatusColumn:
    has_date = classify_cells(column.cells)[0]
    return _StatusColumn(*column, column.name.endpoint, True, (has_date, ~has_date))


def _is_duration(column: _NamedColumn) -> bool:
    cells, name = column
    if not name.mentions("survival", *_TIME_CONCEPTS, *ENDPOINTS) or name.mentions("date") or cells.dtype.kind in "Mmb":
        return False
    if name.mentions("age") or (name.mentions("start", "entry") and not name.mentions("since")):
        return False
    numbers = _to_numbers(cells)
    if numbers.count() < 0.8 * cells.count() or numbers.nunique() < min(_MIN_DISTINCT_TIMES, max(len(cells) // 4, 3)):
        return False
    return numbers.median() > 0 and not holds_years(numbers.to_numpy()) and not holds_dates(cells)


def _to_numbers(cells: pd.Series) -> pd.Series:
    """Convert cells to floats, including cells such as "14 months"."""
    if not is_real_dtype(cells.dtype):
        cells = cells.astype(str).str.extract(r"^\s*([0-9]+(?:\.[0-9]+)?)\D*$")[0]
    return cells.astype(float)


def _is_date(column: _NamedColumn) -> bool:
    is_named = column.name.mentions("start", "last", "death", *ENDPOINTS) and not column.name.rest
    return is_named and holds_dates(column.cells)


def _times_for(event: _StatusColumn, columns: list[_NamedColumn]) -> list[tuple[_NamedColumn, ...]]:
    """List the possible time columns for a status: one column, or the time of the event and the last follow-up."""
    fitting = [column for column in columns if _fits(column.name, event)]
    own = [column for column in fitting if _is_for_events_only(column, event)]
    last = [column for column in fitting if column.name.mentions("last") and not _is_for_events_only(column, event)]
    joined = [(first, second) for first in own for second in last if _share_a_unit(first, second)]
    used = {column.cells.name for pair in joined for column in pair}
    return [*joined, *((column,) for column in fitting if column.cells.name not in used)]


def _share_a_unit(first: _NamedColumn, second: _NamedColumn) -> bool:
    return first.name.unit == second.name.unit or holds_dates(first.cells)


def _is_for_events_only(column: _NamedColumn, event: _StatusColumn) -> bool:
    has_value = classify_cells(column.cells)[0] if holds_dates(column.cells) else column.cells.notna().to_numpy()
    if event.events_and_censored is None:
        return column.name.endpoint is not None and not column.name.mentions("last") and has_value.mean() < 0.9
    return is_time_of_event(has_value, *event.events_and_censored)


def _fits(time: Name, event: _StatusColumn) -> bool:
    if time.rest or not event.is_certain:
        # `x_years` belongs with `x_event`, but `smoking_years` and `smoking_status` are not follow-up.
        return (
            time.rest == event.name.rest and event.name.mentions("event", "censor") and time.endpoint == event.endpoint
        )
    return _may_share_endpoint(time.endpoint, event.endpoint)


def _may_share_endpoint(time: str | None, event: str | None) -> bool:
    """A death from the disease also ends overall survival."""
    return time == event or None in (time, event) or {time, event} == {"overall", "specific"}


def _preference(pair: _Candidate) -> tuple[bool, ...]:
    time, event = pair.times[0], pair.event
    covers_all_patients = len(pair.times) > 1 or not _is_for_events_only(time, event)
    is_understood = not time.name.rest
    is_same = time.name.endpoint == event.endpoint
    shares_a_word = any(read_name(word).endpoint for word in time.name.words & event.name.words)
    is_overall = event.endpoint == "overall"
    return (
        covers_all_patients,
        is_understood,
        is_overall,
        is_same,
        shares_a_word,
        len(pair.times) == 1,
        event.events_and_censored is not None,
    )


def _best(pairs: list[_Candidate]) -> Suggestion:
    """Suggest the preferred candidate, but omit a time or status on which tied candidates disagree.

    Tied candidates for other endpoints are ignored if the time and status of the first one name the same endpoint.
    """
    first = max(pairs, key=_preference)
    tied = [pair for pair in pairs if _preference(pair) == _preference(first)]
    if first.event.endpoint == first.times[0].name.endpoint:
        endpoint_and_prefix = first.event.endpoint, first.times[0].name.rest
        tied = [pair for pair in tied if (pair.event.endpoint, pair.times[0].name.rest) == endpoint_and_prefix]
    has_time = all(_have_same_times(pair.times[0].cells, first.times[0].cells) for pair in tied)
    has_event = all(_have_same_events(pair.event, first.event) for pair in tied)
    times = tuple(column.cells.name for column in first.times)
    return Suggestion(times if has_time else (), first.event.cells.name if has_event else None)


def _have_same_times(first: pd.Series, second: pd.Series) -> bool:
    """Return whether two columns hold the same times, possibly in different units."""
    if first.name == second.name:
        return True
    both = pd.DataFrame({0: _to_numbers(first).to_numpy(), 1: _to_numbers(second).to_numpy()})
    return bool(both.corr().iloc[0, 1] > 0.999)


def _have_same_events(first: _StatusColumn, second: _StatusColumn) -> bool:
    if first.events_and_censored is None or second.events_and_censored is None:
        return first.cells.name == second.cells.name
    return np.array_equal(first.events_and_censored, second.events_and_censored)
