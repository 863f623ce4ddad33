"""Questions about a second table, and suggestions for matching its columns."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, list_all, list_some, quote
from xtile_widget.core.messages import Answer, Hint, Message, Option
from xtile_widget.core.settings import is_same_name, values_for
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, as_spelled, is_real_dtype, uniquely_named
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.suggestions import suggest_follow_up_like
from xtile_widget.data.matching.options import PREFIX, MatchingOptions, SecondTableOptions
from xtile_widget.data.matching.translating import Matching
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.text import fold_label
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.values.formulas import as_operand_text
from xtile_widget.data.values.restating import position_in_recoding

_NUMBER = r"(\d+(?:\.\d+)?)"


def suggest_matches(names: Iterable[Hashable], table: pd.DataFrame, first: object = None) -> dict[Hashable, Any]:
    """A column of `table` for those of the `names` that have an evident one.

    That is a column with the same letters and digits in its name or label or, if the `first` options have follow-up,
    the time and the event of the same endpoint.
    """
    labels, columns = table.attrs.get("labels", {}), uniquely_named(table)[:MAX_COLUMNS_SEARCHED].tolist()
    found: dict[Hashable, Any] = {}
    if isinstance(first, FollowUpOptions) and first.time:
        time, event, start = suggest_follow_up_like(table, first.time[0], first.event)
        # A date that is both the event and a time gives way to a status. A single time may need several.
        ours = [name for name in first.time if name != first.event or event in time]
        found = {**dict(zip(ours, time, strict=False)), first.event: event, first.start: start}
        found |= {ours[0]: list(time)} if len(ours) == 1 < len(time) else {}
    for name in names:
        alike = [each for each in columns if fold_label(name) in (fold_label(each), fold_label(labels.get(each, each)))]
        found |= {name: alike[0]} if len(alike) == 1 else {}
    return {name: found[name] for name in names if found.get(name) is not None}


def refuse_lacking(names: Sequence[Hashable], table: pd.DataFrame, first: object = None) -> None:
    if not names:
        return
    suggested = suggest_matches(names, table, first)
    pairs = [f"{' or '.join(map(str, listed(theirs)))} for {ours}" for ours, theirs in suggested.items()]
    in_code = Message(
        "with ", Option("second_columns", {names[0]: "its name"}), ", or derive it with ", Option("second_derive")
    )
    raise InputError(
        f"There is no column {list_all(map(quote, names), 'or')}. Say which column stands for "
        f"{'each' if names[1:] else 'it'} ",
        Hint(in_code, in_code, "in the menu beside its name"),
        f". The columns are {list_some(map(quote, table.columns), table.shape[1], most=20)}.",
        asks="second_columns",
        answers=[Answer(f"Use {list_all(pairs)}", {"second_columns": suggested})] if suggested else [],
    )


def refuse_unknown_keys(stated: MatchingOptions, names: Iterable[Hashable]) -> None:
    """Refuse a match for a column that is not among the first table's `names`."""
    known = {str(name).casefold() for name in names} if stated.second_columns else set()
    for ours in (each.column for each in stated.second_columns if str(each.column).casefold() not in known):
        raise InputError(
            Option("second_columns"),
            f" names {quote(ours)}, which the first table does not use. The first table's name comes first.",
        )


def refuse_doubtful_recoding(steps: Preparation, matching: Matching, restated: pd.DataFrame) -> None:
    """Ask whether numbers that were recoded in the first table are recoded in the column that stands for it."""
    for ours, pairs in steps.recode:
        theirs, stated = as_spelled(restated, matching.of(ours)), matching.options.second_recode
        own = dict(values_for(stated, theirs) or values_for(stated, ours))
        if theirs not in uniquely_named(restated) or any(read_cell(old).kind == "number" for old in own):
            continue
        # The first table's recoding reaches a column of the same name, but not the numbers that its words are given.
        is_carried = is_same_name(ours, theirs) and not matching.is_derived(theirs)
        numbers = {old: new for old, new in pairs if read_cell(old).kind == "number"}
        cells = list(own.values() if is_carried else restated[theirs].dropna().unique())
        places = position_in_recoding(cells, list(numbers))
        if present := {old: new for at, (old, new) in enumerate(numbers.items()) if at in places}:
            described = list_all(f"{old} as {'missing' if new is None else new}" for old, new in present.items())
            alike = {word: present.get(number, number) for word, number in own.items()} | present
            raise InputError(
                f"In the first table, {quote(ours)} was recoded: {described}. Does {quote(theirs)} need that too?",
                answers=[
                    Answer("Recode it in the same way", {"second_recode": {theirs: alike}}),
                    Answer("Use it as it is", {"second_recode": {theirs: own | {old: old for old in present}}}),
                ],
            )


def refuse_unclassified(ours: Hashable, levels: Sequence[str], column: pd.Series) -> None:
    """Ask to divide a measurement into the first table's classes, if those are such as <=20, 20-50 and >50."""
    if len(levels) < 2 or not is_real_dtype(column.dtype):
        return
    patterns = [rf"(?:<=|≤) ?{_NUMBER}\D*", *[rf"\D*[\d.]+\D+{_NUMBER}\D*"] * (len(levels) - 2), rf"> ?{_NUMBER}\D*"]
    *limits, last = [match and match[1] for match in map(re.fullmatch, patterns, levels)]
    if None in limits or last != limits[-1]:
        return
    terms = ", ".join([as_operand_text(column.name), *map(str, limits), *(f'"{level}"' for level in levels)])
    name = f"{column.name} class"
    divide = {"second_derive": f"{name} = cut({terms})", "second_columns": {ours: name}}
    raise InputError(
        f"{quote(column.name)} holds numbers, but in the first table {quote(ours)} has the classes "
        f"{list_all(map(quote, levels))}.",
        answers=[Answer(f"Divide {column.name} at {list_all(limits)}", divide)],
    )


@contextmanager
def about_second_table(
    first: object = None, options: type[MatchingOptions] = SecondTableOptions, opening: str = "In the second table: "
) -> Iterator[None]:
    """Make an error say which table it is about, and name the `options` of that table in place of the `first`."""
    try:
        yield
    except InputError as error:
        names = {name.removeprefix(PREFIX): name for name in options.declarations()}
        names |= {"time": "second_columns", "event": "second_columns", "levels": "second_recode"}
        answers = [each._replace(options=_for_second(dict(each.options), first, names)) for each in error.answers]
        raise InputError(
            opening,
            error.question.with_options_renamed(names),
            asks=names.get(error.asks or "", error.asks),
            answers=[each for each in answers if each.options.keys() <= options.declarations().keys()],
        ) from None


def _for_second(given: dict[str, Any], first: object, names: dict[str, str]) -> dict[str, Any]:
    """Another time or event column is a match for that of the first table."""
    if "levels" in given:
        return given
    matches: dict[Hashable, Any] = {}
    if isinstance(first, FollowUpOptions):
        if "time" in given:
            matches |= dict.fromkeys(first.time[1:]) | {first.time[0]: given.pop("time")}
        if "event" in given:
            matches[first.event] = given.pop("event")
    return {names.get(name, name): value for name, value in given.items()} | (
        {"second_columns": matches} if matches else {}
    )
