"""Which columns hold the follow-up. A suggestion is right or absent, so a name must be understood in full."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, is_real_dtype, uniquely_named
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.status import DEATHS, Status, values_meaning
from xtile_widget.data.follow_up.times import holds_years, times_the_event
from xtile_widget.data.follow_up.words import Name, read_name
from xtile_widget.data.vocabulary.follow_up import DAYS_IN, ENDPOINTS

_MOST_ROWS = 5000
_MOST_STATUS_VALUES = 6
_LEAST_TIMES = 6
_OF_TIME = ("time", "last", *DAYS_IN)
_OF_EVENTS = ("event", "censor", "death", "alive", *ENDPOINTS)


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
    is_certain: bool  # By its name or its values alone, without a time that is named alike.
    sides: tuple[Flags, Flags] | None  # The rows with and without the event, where the coding says.


class _Candidate(NamedTuple):
    times: tuple[_NamedColumn, ...]
    event: _StatusColumn


def suggest_follow_up(table: pd.DataFrame) -> Suggestion:
    """Overall survival comes first, and lengths of time before dates."""
    columns = list(_columns(table))
    events = [event for column in columns if (event := _as_event(column))]
    durations = [column for column in columns if _is_duration(column)]
    pairs = [_Candidate(times, event) for event in events for times in _times_for(event, durations)]
    if pairs:
        return _best(pairs)
    dates = [column for column in columns if _is_date(column)]
    ends = [column for column in dates if not column.name.says("start")]
    pairs = [_Candidate(times, event) for event in events for times in _times_for(event, ends)]
    if pairs:
        return _best(pairs)._replace(start=suggest_start(table))
    times = [column.cells.name for column in durations if not column.name.rest]
    certain = [event.cells.name for event in events if event.is_certain]
    if times and certain:
        return Suggestion()  # They are about different things.
    return Suggestion(tuple(times) if len(times) == 1 else (), certain[0] if len(certain) == 1 else None)


def suggest_start(table: pd.DataFrame) -> Hashable | None:
    starts = [column.cells.name for column in _columns(table) if column.name.says("start") and _is_date(column)]
    return starts[0] if len(starts) == 1 else None


def suggest_unit(table: pd.DataFrame, time: Hashable | None) -> str:
    if time is None:
        return ""
    return read_name(time).unit or read_name(table.attrs.get("labels", {}).get(time, "")).unit or ""


def _columns(table: pd.DataFrame) -> Iterator[_NamedColumn]:
    """Those that have a name of their own, with a known word in it or in their description."""
    labels, sample = table.attrs.get("labels", {}), table.head(_MOST_ROWS)
    names = uniquely_named(table).tolist()
    if len(names) > MAX_COLUMNS_SEARCHED:
        names = names[: MAX_COLUMNS_SEARCHED // 2] + names[-MAX_COLUMNS_SEARCHED // 2 :]
    for name in names:
        read, described = read_name(name), read_name(labels.get(name, ""))
        is_better = described.ideas and not described.rest and (read.rest or not read.ideas)
        yield _NamedColumn(sample[name], described if is_better else read)


def _as_event(column: _NamedColumn) -> _StatusColumn | None:
    cells, name = column
    if not 0 < cells.nunique() <= _MOST_STATUS_VALUES:
        return None
    status = Status.of(cells)
    kinds = set(status.kinds.values()) - {"unknown"}
    tells_of_death = "no event" in kinds and not kinds.isdisjoint(DEATHS)
    is_coded = bool(kinds - {None}) or all(value.isdecimal() and len(value) == 1 for value in status.cells)
    is_named = name.says("status", "survival", *_OF_EVENTS) and not name.says("date", "start", "time", *DAYS_IN)
    if not tells_of_death and not (is_coded and is_named):
        return None
    endpoint = name.endpoint
    if tells_of_death and endpoint in (None, "overall"):
        endpoint = "overall" if "death" in kinds or "other death" in kinds else "specific"
    meanings = status.evident()
    events, censored = (status.rows_with(values_meaning(meanings, each)) for each in ("event", "censored"))
    return _StatusColumn(
        cells, name, endpoint, tells_of_death or not name.rest, (events, censored) if events.any() else None
    )


def _is_duration(column: _NamedColumn) -> bool:
    cells, name = column
    if not name.says("survival", *_OF_TIME, *ENDPOINTS) or name.says("date") or cells.dtype.kind in "Mmb":
        return False
    if name.says("start") and not name.says("since"):
        return False
    numbers = _amounts(cells)
    if numbers.count() < 0.8 * cells.count() or numbers.nunique() < min(_LEAST_TIMES, max(len(cells) // 4, 3)):
        return False
    return numbers.median() > 0 and not holds_years(numbers.to_numpy()) and not holds_dates(cells)


def _amounts(cells: pd.Series) -> pd.Series:
    """Numbers, also from cells such as "14 months"."""
    if not is_real_dtype(cells.dtype):
        cells = cells.astype(str).str.extract(r"^\s*([0-9]+(?:\.[0-9]+)?)\D*$")[0]
    return cells.astype(float)


def _is_date(column: _NamedColumn) -> bool:
    is_named = column.name.says("start", "last", "death", *ENDPOINTS) and not column.name.rest
    return is_named and holds_dates(column.cells)


def _times_for(event: _StatusColumn, columns: list[_NamedColumn]) -> list[tuple[_NamedColumn, ...]]:
    """Each way to time an event: one column, or the event's own time with the last follow-up."""
    fitting = [column for column in columns if _fits(column.name, event)]
    own = [column for column in fitting if _is_for_events_only(column, event)]
    last = [column for column in fitting if column.name.says("last") and not _is_for_events_only(column, event)]
    joined = [(first, second) for first in own for second in last if _share_a_unit(first, second)]
    used = {column.cells.name for pair in joined for column in pair}
    return [*joined, *((column,) for column in fitting if column.cells.name not in used)]


def _share_a_unit(first: _NamedColumn, second: _NamedColumn) -> bool:
    return first.name.unit == second.name.unit or holds_dates(first.cells)


def _is_for_events_only(column: _NamedColumn, event: _StatusColumn) -> bool:
    is_filled = column.cells.notna().to_numpy()
    if event.sides is None:
        return column.name.endpoint is not None and not column.name.says("last") and is_filled.mean() < 0.9
    return times_the_event(is_filled, *event.sides)


def _fits(time: Name, event: _StatusColumn) -> bool:
    if time.rest or not event.is_certain:
        # `x_years` goes with `x_event`, but `smoking_years` and `smoking_status` are no follow-up.
        return time.rest == event.name.rest and event.name.says("event", "censor") and time.endpoint == event.endpoint
    # A death of the disease ends overall survival too.
    is_death = (time.endpoint, event.endpoint) == ("overall", "specific")
    return time.endpoint == event.endpoint or None in (time.endpoint, event.endpoint) or is_death


def _merit(pair: _Candidate) -> tuple[bool, ...]:
    time, event = pair.times[0], pair.event
    is_whole = len(pair.times) > 1 or not _is_for_events_only(time, event)
    is_understood = not time.name.rest
    is_same = time.name.endpoint == event.endpoint
    shares_a_word = any(read_name(word).endpoint for word in time.name.words & event.name.words)
    is_overall = event.endpoint == "overall"
    return is_whole, is_understood, is_overall, is_same, shares_a_word, len(pair.times) == 1, event.sides is not None


def _best(pairs: list[_Candidate]) -> Suggestion:
    """Of equally good pairs, only what they agree on, unless each is whole for an endpoint of its own."""
    first = max(pairs, key=_merit)
    rivals = [pair for pair in pairs if _merit(pair) == _merit(first)]
    if first.event.endpoint == first.times[0].name.endpoint:
        about = first.event.endpoint, first.times[0].name.rest
        rivals = [pair for pair in rivals if (pair.event.endpoint, pair.times[0].name.rest) == about]
    has_time = all(_are_alike(pair.times[0].cells, first.times[0].cells) for pair in rivals)
    has_event = all(_tell_the_same(pair.event, first.event) for pair in rivals)
    times = tuple(column.cells.name for column in first.times)
    return Suggestion(times if has_time else (), first.event.cells.name if has_event else None)


def _are_alike(first: pd.Series, second: pd.Series) -> bool:
    """The same times, perhaps in another unit."""
    if first.name == second.name:
        return True
    both = pd.DataFrame({0: _amounts(first).to_numpy(), 1: _amounts(second).to_numpy()})
    return bool(both.corr().iloc[0, 1] > 0.999)


def _tell_the_same(first: _StatusColumn, second: _StatusColumn) -> bool:
    if first.sides is None or second.sides is None:
        return first.cells.name == second.cells.name
    return np.array_equal(first.sides, second.sides)
