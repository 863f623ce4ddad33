"""The times of a second cohort, which may be dates where the first has durations, or be in another unit."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Answer, Option
from xtile_widget.core.settings import is_same_name
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.endpoints import named_unit
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.suggestions import suggest_unit
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.matching.translating import Matching
from xtile_widget.data.values.formulas import Formula, as_operand_text
from xtile_widget.data.vocabulary.follow_up import DAYS_IN


def unit_of(options: FollowUpOptions) -> str | None:
    """Days, weeks, months or years, if the options or the names of their time columns say which."""
    return read_name(options.time_unit).unit if options.time_unit else named_unit(options)


def unit_answers(units: list[str] | None = None) -> list[Answer]:
    return [Answer(f"The second cohort is in {unit}", {"second_time_unit": unit}) for unit in units or DAYS_IN]


def is_by_formula(first: Any, matching: Matching) -> bool:
    """Whether the second cohort's time is computed by the first cohort's formula."""
    return any(is_same_name(each.name, first.time[0]) and matching.uses_formula(each, first) for each in first.derive)


def needed_times(first: FollowUpOptions, matching: Matching, restated: pd.DataFrame) -> list[Hashable]:
    """The first cohort's columns of times and dates that the second must match. One column may stand for them all."""

    def has_no_dates(name: Hashable) -> bool:
        return (theirs := matching.of(name)) in restated.columns and not holds_dates(restated[theirs])

    # A date that is both the event and a time may be matched to a status, which is no time.
    own = [name for name in first.time if not (name == first.event and has_no_dates(name))] or list(first.time)
    stated = [name for name in own if matching.is_stated(name) and matching.all_of(name)]
    times = [name for name in own if matching.all_of(name) and (not stated or matching.has(matching.of(name)))]
    has_durations = stated and times and has_no_dates(times[0])
    needs_start = first.start is not None and not has_durations and "start" not in matching.options.stated
    return [*(times or own[:1]), *[first.start] * needs_start]


def time_options(first: FollowUpOptions, translated: Any, matching: Matching, restated: pd.DataFrame) -> Any:
    """The `translated` options, with the times that the second cohort has, in the first cohort's unit."""
    stated, needed = matching.options.stated, needed_times(first, matching, restated)
    times = list(dict.fromkeys(each for name in first.time if name in needed for each in matching.all_of(name)))
    start = stated.get("start", matching.of(first.start) if first.start in needed else None)
    changes = {"time": times, "start": start, "confirm": (*first.confirm, *stated.get("confirm", ()))}
    changes["alive_with_death"] = stated.get("alive_with_death", first.alive_with_death)
    ours, theirs = unit_of(first), read_name(stated.get("time_unit", "")).unit
    if "time_unit" in stated and theirs is None:
        raise InputError(
            Option("second_time_unit"), f" is days, weeks, months or years, not {quote(stated['time_unit'])}."
        )
    if theirs and is_by_formula(first, matching):
        raise InputError(
            f"{quote(first.time[0])} is computed by the first table's formula, so it has no unit of its own here. "
            "Convert the columns of that formula with ",
            Option("second_derive"),
            f", or match a column to {quote(first.time[0])} itself.",
        )
    if ours is None and (theirs or (start is not None and first.start is None)):
        raise InputError("The first cohort's unit of time is not known. State it with ", Option("time_unit"), ".")
    if start is not None:
        if first.start is None and (rules := [rule for rule in translated.where if rule.column in times]):
            raise InputError(
                f"The first table has a rule on its time, but {quote(rules[0].column)} holds dates. Derive the time as "
                "a difference of dates with ",
                Option("second_derive"),
                f", and match that column to {quote(first.time[0])}.",
            )
        return replace(translated, **changes, time_unit=first.time_unit or ours)
    named = suggest_unit(restated, times[0]) if any(map(matching.is_stated, needed)) else ""
    if theirs is None and ours and named and named != ours:
        raise InputError(
            f"The first cohort's follow-up is in {ours}, but {quote(times[0])} seems to be in {named}.",
            answers=unit_answers([named, ours]),
        )
    if ours and theirs and theirs != ours:
        ratio = DAYS_IN[theirs] / DAYS_IN[ours]
        factor = f"* {ratio:.10g}" if ratio > 1 else f"/ {1 / ratio:.10g}"
        converted = [Formula(f"{name} in {ours}", f"{as_operand_text(name)} {factor}") for name in times]
        new_names = {str(name): each.name for name, each in zip(times, converted, strict=True)}
        # The first table's rules and formulas are in its own unit too.
        own, inherited = translated.derive[: len(matching.formulas)], translated.derive[len(matching.formulas) :]
        changes["derive"] = (*own, *converted, *(each.renamed(lambda at: new_names.get(at, at)) for each in inherited))
        changes["where"] = [
            each._replace(column=new_names.get(str(each.column), each.column)) for each in translated.where
        ]
        changes["time"] = list(new_names.values())
    return replace(translated, **changes, time_unit=first.time_unit or (ours if theirs else None))
