"""Reading follow-up times and event columns. A coding that could mean two things is never guessed."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.decimals import as_typed
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Message, Option, Remedy
from xtile_widget.core.options import listed
from xtile_widget.data.columns import get_column, read_numbers
from xtile_widget.data.levels import fold_value
from xtile_widget.data.rows import name_rows

_FLAGS = {
    "1": True,
    "0": False,
    "true": True,
    "false": False,
    "yes": True,
    "no": False,
    "y": True,
    "n": False,
}
_WORDS = {
    **dict.fromkeys(["dead", "deceased", "died", "death", "event"], True),
    **dict.fromkeys(["alive", "living", "censored", "no event"], False),
}
_CBIOPORTAL_CODE = re.compile(r"([01])\s*:.*")
# In a column with such a name, 1 or "yes" is as likely to mean that nothing happened.
_NAMES_THE_OPPOSITE = re.compile(r"(?<!li)cens|cnsr|alive|living|survived|survivor|event.?free")
_MAY_NAME_THE_OPPOSITE = re.compile(r"surviv|free")
_NAMES_THE_EVENT = re.compile(r"event|status|death|dead")

TimeColumns = Hashable | Sequence[Hashable]


class Events(NamedTuple):
    """1 for the event, 0 for none and NaN for a blank, with the reading in words ("status = 1")."""

    values: Floats
    reading: str


class FollowUp(NamedTuple):
    time: Floats
    event: Floats
    reading: str


def suggest_event_values(column: pd.Series) -> list[object] | None:
    """The cells that mean the event, or None where the coding does not say."""
    return _recognise(column.name, [cell for cell in column.dropna().unique() if fold_value(cell)])


def _recognise(name: object, distinct: list[object]) -> list[object] | None:
    folded = [fold_value(cell) for cell in distinct]
    lowered = str(name).casefold()
    flags_are_ambiguous = _NAMES_THE_OPPOSITE.search(lowered) or (
        _MAY_NAME_THE_OPPOSITE.search(lowered) and not _NAMES_THE_EVENT.search(lowered)
    )
    meanings = _WORDS if flags_are_ambiguous else _WORDS | _FLAGS
    meanings = meanings | {text: code[1] == "1" for text in folded if (code := _CBIOPORTAL_CODE.fullmatch(text))}
    if len(set(folded)) > 2 or any(text not in meanings for text in folded):
        return None
    return [cell for cell, text in zip(distinct, folded, strict=True) if meanings[text]]


def _count_values(column: pd.Series) -> str:
    counts = column.value_counts()
    counts = counts[counts > 0]
    return list_some((f"{quote(cell)} ({count_of(n, 'row')})" for cell, n in counts.items()), len(counts), 8)


def read_events(column: pd.Series, event_value: object = None, option: str = "event_value") -> Events:
    """Read an event column. `event_value` is one value or several; `option` is its name in messages."""
    codes, cells = pd.factorize(column.to_numpy())
    folded = [fold_value(cell) for cell in cells]
    if event_value is None:
        chosen = _recognise(column.name, [cell for cell, text in zip(cells, folded, strict=True) if text])
        if chosen is None:
            raise InputError(
                f"Which value of {quote(column.name)} means that the event happened? It holds "
                f"{_count_values(column)}. Say so with ",
                Option(option),
                Remedy(python=", which takes one value or several", command=", once for each value"),
                ".",
            )
    else:
        chosen = listed(event_value)
    wanted = {fold_value(value) for value in chosen}
    absent = [value for value in chosen if fold_value(value) not in folded]
    if absent:
        named = Message(Option(option), " ")
        raise InputError(
            Remedy(python=named, command=named, app="The value "),
            f"{quote(absent[0])} is not in {quote(column.name)}, which holds {_count_values(column)}.",
            asks=option,
        )
    by_code = np.array([*(float(text in wanted) if text else np.nan for text in folded), np.nan])
    spellings: dict[str, str] = {}
    for text, cell in sorted(zip(folded, cells, strict=True), key=lambda pair: str(pair[1])):
        if text in wanted:
            spellings.setdefault(text, cell.strip() if isinstance(cell, str) else quote(cell))
    return Events(by_code[codes], f"{column.name} = {' or '.join(spellings.values())}")


def carry_event_values(first: pd.Series, chosen: object, second: pd.Series) -> bool:
    """Whether a second cohort's events are coded as the first's. If not, its coding must speak for itself."""
    known, held = ({fold_value(cell) for cell in column.dropna().unique()} - {""} for column in (first, second))
    usual = suggest_event_values(first) or []
    events = {fold_value(value) for value in listed(chosen) or usual}
    if held <= known and (len(held) == 1 or held == known or min(known - events, default="") in held):
        return True
    if suggest_event_values(second) is not None and events == set(map(fold_value, usual)):
        return False
    raise InputError(
        f"{quote(second.name)} is coded differently in the second cohort: it holds {_count_values(second)}, and the "
        f"first {_count_values(first)}. Which value means the event there? Say so with ",
        Option("second_event_value"),
        ".",
    )


def read_times(table: pd.DataFrame, time: TimeColumns) -> Floats:
    """Follow-up times from one column, or from several of which each fills the blanks of those before it."""
    names = listed(time)
    if not names:
        raise InputError("Name the column that holds the follow-up time.", asks="time")
    times = None
    for name in names:
        column = get_column(table, name, "time")
        values = read_numbers(column, "time")
        times = values if times is None else np.where(np.isnan(times), values, times)
        negative = times < 0
        if negative.any():
            raise InputError(
                f"The time column {quote(name)} is negative in ",
                name_rows(column, negative),
                ". Correct these cells, or empty them to leave the rows out.",
            )
    assert times is not None
    return as_typed(times)


def read_follow_up(table: pd.DataFrame, time: TimeColumns, event: Hashable, event_value: object = None) -> FollowUp:
    """Times and events for every row, NaN where blank."""
    times = read_times(table, time)
    events, reading = read_events(get_column(table, event, "event"), event_value)
    blank = np.isnan(times)
    if blank.any():
        names = " and ".join(map(quote, listed(time)))
        _refuse_one_sided_blanks(names, blank[events == 0], blank[events == 1], "without")
        _refuse_one_sided_blanks(names, blank[events == 1], blank[events == 0], "with")
    return FollowUp(times, events, reading)


def _refuse_one_sided_blanks(names: str, blank: Flags, blank_in_others: Flags, side: str) -> None:
    """Dropping blanks that follow from the outcome would bias every curve."""
    if not blank.any() or not blank_in_others.size:
        return
    wholly = blank.all() and not blank_in_others.all()
    mostly = blank.sum() >= 5 and blank.mean() - blank_in_others.mean() > 0.5
    if wholly or mostly:
        raise InputError(
            f"The time in {names} is blank for {blank.sum():,} of the {count_of(blank.size, 'patient')} {side} "
            "the event, so leaving those rows out would bias the result. Give a second column that fills the blanks",
            Remedy(
                python=Message(", as in ", Option("time", ["days_to_death", "days_to_last_follow_up"])),
                command=Message(
                    ", as in ", Option("time", "days_to_death"), " ", Option("time", "days_to_last_follow_up")
                ),
                app=", such as the days to the last follow-up, under “Fill blank times from”",
            ),
            ".",
            asks="time",
        )
