"""The status codes of a second cohort: as the user states them, as in the first cohort, or as their words imply."""

from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.options import MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import BLANK, Coding, Meanings, Status, values_meaning
from xtile_widget.data.follow_up.times import read_times
from xtile_widget.data.text import fold_value
from xtile_widget.data.vocabulary.status import UNKNOWN_CODES

STATUS_OPTIONS = [f"{meaning}_value" for meaning in MEANINGS]

AnyOptions = TypeVar("AnyOptions", bound=FollowUpOptions)


def second_coding(
    first: pd.Series,
    options: FollowUpOptions,
    second: pd.Series,
    event_value: object = None,
    competing_value: object = None,
    asks: str = "second_event_value",
) -> dict[str, list[Any]]:
    """The options that give the meaning of each status code in `second`.

    `event_value` and `competing_value` are the user's statements about `second`. If they are needed and missing, the
    error names the option `asks`.
    """
    ours, theirs = (Status.of(column).with_blank_level(options.coding) for column in (first, second))
    known = ours.known(options.coding)
    if event_value is not None:
        meanings = _stated_meanings(theirs, known, {"event": listed(event_value), "competing": listed(competing_value)})
    elif _is_coded_alike(ours, known, theirs):
        meanings = {value: "unknown" for value, kind in theirs.kinds.items() if kind == "unknown"} | known
        meanings |= theirs.stated({"competing": listed(competing_value)})
    elif _is_self_explanatory(ours, known, theirs):
        # The codes are left to be recognised, so that an event indicator is still checked against the times.
        return {name: [] for name in STATUS_OPTIONS} | {"competing_value": listed(competing_value)}
    else:
        raise InputError(
            f"{quote(second.name)} is coded differently in the second cohort: it holds {theirs.counted()}, and the "
            f"first {ours.counted()}. Which value means the event there? Say so with ",
            Option(asks),
            ".",
        )
    return {
        f"{meaning}_value": [
            theirs.cells[value] for value in values_meaning(meanings, meaning) if value in theirs.cells
        ]
        for meaning in MEANINGS
    }


def refuse_reversed_coding(
    first: pd.DataFrame, options: FollowUpOptions, second: pd.DataFrame, transferred: FollowUpOptions, asks: str
) -> None:
    """Ask about the `transferred` coding if the second table's follow-up contradicts it, and the first's does not."""
    doubt = evidence_of_reversal(second, transferred, transferred.coding)
    if doubt and not evidence_of_reversal(first, options, transferred.coding):
        raise InputError(
            f"{quote(transferred.event)} may be coded the other way round in the second cohort. {doubt}",
            "Which value means the event there? Say so with ",
            Option(asks),
            ".",
            asks=asks,
        )


def evidence_of_reversal(table: pd.DataFrame, options: FollowUpOptions, coding: Coding) -> str:
    """A sentence if the table's follow-up suggests that `coding` takes its censored patients for events."""
    try:
        status = Status.of(get_column(table, options.event, "event"))
        if not status.may_be_reversed:
            return ""
        times, meanings = read_times(table, options), status.known(coding)
    except InputError:
        return ""  # Reading the cohort reports the cause.
    events, censored = values_meaning(meanings, "event"), values_meaning(meanings, "censored")
    return status.longer_follow_up_warning(events, censored, times)


def words_in_common(options: FollowUpOptions, second: pd.Series) -> dict[str, list[Any]]:
    """The coding for a column under another heading, where only a word such as "dead" must keep its meaning."""
    kinds = Status.of(second).kinds
    words = {value for value, kind in kinds.items() if kind not in ("yes", "no") and any(map(str.isalpha, value))}
    coding = {name: [each for each in getattr(options, name) if fold_value(each) in words] for name in STATUS_OPTIONS}
    return coding if coding["event_value"] else {name: [] for name in STATUS_OPTIONS}


def without_coding(options: AnyOptions) -> AnyOptions:
    """The options with no meaning stated for any status, so that each is recognised afresh or asked about."""
    unstated: dict[str, Any] = dict.fromkeys(STATUS_OPTIONS, ())
    return replace(options, **unstated)


def _stated_meanings(theirs: Status, known: Meanings, coding: dict[str, list[Any]]) -> Meanings:
    for meaning, values in coding.items():
        theirs.refuse_absent(values, f"second_{meaning}_value")
    stated = theirs.stated(coding)
    # A word keeps its meaning from one cohort to the next. A number need not.
    transferred = {value: known[value] for value in theirs.cells if known.get(value, "event") != "event"}
    transferred = {
        value: meaning for value, meaning in transferred.items() if value == BLANK or any(map(str.isalpha, value))
    }
    meanings = {value: "unknown" for value in theirs.cells if value in UNKNOWN_CODES}
    meanings |= theirs.implied(transferred | stated)
    if unfamiliar := [value for value in theirs.cells if value not in meanings]:
        raise InputError(
            f"In the second cohort's {quote(theirs.name)}, what is meant by {theirs.counted(unfamiliar)}? ",
            "Give each to ",
            Option("second_event_value"),
            *(part for meaning in MEANINGS[1:] for part in (" or ", Option(f"second_{meaning}_value"))),
            ".",
        )
    return meanings


def _is_coded_alike(ours: Status, known: Meanings, theirs: Status) -> bool:
    held = {value for value, kind in theirs.kinds.items() if kind != "unknown"}
    all_ours = {value for value, kind in ours.kinds.items() if kind != "unknown"}
    if not held <= all_ours:
        return False
    # 1/2 fits within 0/1/2, but is another coding.
    return len(held) == 1 or held == all_ours or any(known.get(value, "censored") == "censored" for value in held)


def _is_self_explanatory(ours: Status, known: Meanings, theirs: Status) -> bool:
    is_read_by_default = set(values_meaning(known, "event")) == set(
        values_meaning(ours.unambiguous_meanings(), "event")
    )
    return is_read_by_default and len(theirs.unambiguous_meanings()) == len(theirs.cells)
