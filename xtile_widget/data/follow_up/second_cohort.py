"""Reading a second cohort's events as the first's were, or by their own words."""

from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Message, Option, Remedy
from xtile_widget.core.options import listed
from xtile_widget.data.follow_up.options import MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import BLANK, Meanings, Status, values_meaning
from xtile_widget.data.vocabulary.status import UNKNOWN_CODES


def second_coding(
    first: pd.Series, options: FollowUpOptions, second: pd.Series, event_value: object, competing_value: object
) -> dict[str, list[Any]]:
    """The options that say what the values of `second` mean. The last two are what the user said of them."""
    ours, theirs = (Status.of(column).minding_blanks(options.coding) for column in (first, second))
    known = ours.known(options.coding)
    if event_value is not None:
        meanings = _as_told(theirs, known, {"event": listed(event_value), "competing": listed(competing_value)})
    elif _is_coded_alike(ours, known, theirs):
        meanings = {value: "unknown" for value, kind in theirs.kinds.items() if kind == "unknown"} | known
        meanings |= theirs.stated({"competing": listed(competing_value)})
    elif _speaks_for_itself(ours, known, theirs):
        # Left to be recognised, so that a flag is still checked against the times.
        return {f"{meaning}_value": [] for meaning in MEANINGS} | {"competing_value": listed(competing_value)}
    else:
        raise InputError(
            f"{quote(second.name)} is coded differently in the second cohort: it holds {theirs.counted()}, and the "
            f"first {ours.counted()}. Which value means the event there? Say so with ",
            Option("second_event_value"),
            ".",
        )
    return {
        f"{meaning}_value": [
            theirs.cells[value] for value in values_meaning(meanings, meaning) if value in theirs.cells
        ]
        for meaning in MEANINGS
    }


def _as_told(theirs: Status, known: Meanings, coding: dict[str, list[Any]]) -> Meanings:
    for meaning, values in coding.items():
        theirs.refuse_absent(values, f"second_{meaning}_value")
    stated = theirs.stated(coding)
    # A word keeps its meaning from one cohort to the next. A number need not.
    carried = {value: known[value] for value in theirs.cells if known.get(value, "event") != "event"}
    carried = {value: meaning for value, meaning in carried.items() if value == BLANK or any(map(str.isalpha, value))}
    meanings = {value: "unknown" for value in theirs.cells if value in UNKNOWN_CODES}
    meanings |= theirs.implied(carried | stated)
    if unfamiliar := [value for value in theirs.cells if value not in meanings]:
        raise InputError(
            f"In the second cohort's {quote(theirs.name)}, what is meant by {theirs.counted(unfamiliar)}? ",
            "Give each to ",
            Option("second_event_value"),
            Remedy(python=Message(" or ", Option("second_competing_value"))),
            ", or write it in that table as a censored value is written, or empty it to leave its rows out.",
        )
    return meanings


def _is_coded_alike(ours: Status, known: Meanings, theirs: Status) -> bool:
    held = {value for value, kind in theirs.kinds.items() if kind != "unknown"}
    all_ours = {value for value, kind in ours.kinds.items() if kind != "unknown"}
    if not held <= all_ours:
        return False
    # 1/2 fits within 0/1/2, but is another coding.
    return len(held) == 1 or held == all_ours or any(known.get(value, "censored") == "censored" for value in held)


def _speaks_for_itself(ours: Status, known: Meanings, theirs: Status) -> bool:
    is_read_plainly = set(values_meaning(known, "event")) == set(values_meaning(ours.evident(), "event"))
    return is_read_plainly and len(theirs.evident()) == len(theirs.cells)
