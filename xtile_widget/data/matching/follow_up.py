"""The times of a second cohort, which may be dates where the first has durations, or be in another unit."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Answer, Option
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


def needed_times(first: FollowUpOptions, matching: Matching, restated: pd.DataFrame) -> list[Hashable]:
    """The first cohort's columns of times and dates that the second must match. One column may stand for them all."""
    stated = [name for name in first.time if matching.is_stated(name) and matching.all_of(name)]
    times = [name for name in first.time if matching.all_of(name) and (not stated or matching.has(matching.of(name)))]
    theirs = matching.of(times[0]) if times else None
    has_durations = stated and theirs in restated.columns and not holds_dates(restated[theirs])
    needs_start = first.start is not None and not has_durations and "start" not in matching.options.stated
    return [*(times or first.time[:1]), *[first.start] * needs_start]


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
    if ours is None and (theirs or (start is not None and first.start is None)):
        raise InputError("The first cohort's unit of time is not known. State it with ", Option("time_unit"), ".")
    if start is not None:
        return replace(translated, **changes, time_unit=first.time_unit or ours)
    named = suggest_unit(restated, times[0]) if matching.is_stated(first.time[0]) else ""
    if theirs is None and ours and named and named != ours:
        raise InputError(
            f"The first cohort's follow-up is in {ours}, but {quote(times[0])} seems to be in {named}.",
            answers=unit_answers([named, ours]),
        )
    if ours and theirs and theirs != ours:
        ratio = DAYS_IN[theirs] / DAYS_IN[ours]
        factor = f"* {ratio:.10g}" if ratio > 1 else f"/ {1 / ratio:.10g}"
        converted = [Formula(f"{name} in {ours}", f"{as_operand_text(name)} {factor}") for name in times]
        changes |= {"time": [each.name for each in converted], "derive": (*translated.derive, *converted)}
    return replace(translated, **changes, time_unit=first.time_unit or (ours if theirs else None))
