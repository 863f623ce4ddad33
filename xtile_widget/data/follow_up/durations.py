"""Questions about a time column that may not be the length of follow-up, or may be that of another endpoint."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Answer, Option
from xtile_widget.data.columns import MAX_COLUMNS_SEARCHED, as_floats, is_real_dtype
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.suggestions import have_one_endpoint, suggest_event_for, suggest_time_for
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.values.formulas import as_operand_text

_TEN_YEARS = 3_650
_MIN_VALUES = 10
_AS_GIVEN = Answer("It is the length of follow-up", {"confirm": "durations"}, was_assumed=True)


def refuse_other_time_scale(table: pd.DataFrame, options: FollowUpOptions, times: Floats) -> None:
    """Ask about times that may be counted from birth or from a calendar's origin, and not from entry."""
    if options.start is not None or "durations" in options.confirm:
        return
    name, known = options.time[0], times[~np.isnan(times)]
    if known.size < _MIN_VALUES:
        return
    if (entry := _entry_column(table, name, times)) is not None or read_name(name).mentions("age"):
        since_entry = f"time since entry = {as_operand_text(name)} - {as_operand_text(entry)}"
        use_it = Answer("Use the time since entry", {"derive": since_entry, "time": "time since entry"})
        raise InputError(
            f"{quote(name)} seems to be counted from before the patients entered the study. Delayed entry (left "
            "truncation) is not supported, and ignoring it biases every estimate. Derive the time since entry, and "
            "adjust for the age or the time at entry.",
            asks="time",
            answers=[*([] if entry is None else [use_it]), _AS_GIVEN],
        )
    # Any cohort has short follow-up times, whereas day numbers all lie far from their origin.
    if known.min() > max(_TEN_YEARS, known.max() / 4):
        raise InputError(
            f"The time column {quote(name)} runs from {known.min():,.0f} to {known.max():,.0f}, so it may hold day "
            "numbers and not the length of follow-up. If so, give the column on which follow-up starts as ",
            Option("start"),
            ", or derive the difference of the two.",
            answers=[_AS_GIVEN],
        )


def _entry_column(table: pd.DataFrame, time: Hashable, times: Floats) -> Hashable | None:
    """A column named like an entry time, or like an age if the time is one, that lies between 0 and every time."""
    concepts = ("entry", "age") if read_name(time).mentions("age") else ("entry",)
    for place, name in enumerate(table.columns[:MAX_COLUMNS_SEARCHED].tolist()):
        named = read_name(name)
        is_named = name != time and not named.rest and named.mentions(*concepts)
        if is_named and named.mentions("age") == ("age" in concepts) and is_real_dtype(table.dtypes.iloc[place]):
            entries = as_floats(table.iloc[:, place])
            if not (entries > times).any() and np.unique(entries[entries > 0]).size >= _MIN_VALUES:
                return name
    return None


def refuse_other_endpoint(table: pd.DataFrame, options: FollowUpOptions) -> None:
    """Ask if the time and the event are named for different endpoints, and the table has the partner of either."""
    time, event = options.time[0], options.event
    if "endpoint" in options.confirm or have_one_endpoint(options.time, event):
        return
    own_event, own_times = suggest_event_for(table, time), suggest_time_for(table, event)
    unstated = {f"{meaning}_value": () for meaning, values in options.coding.items() if values}
    answers = [Answer(f"Use {time} with {own_event}", {"event": own_event, **unstated})] * (own_event is not None)
    if own_times:
        answers.append(Answer(f"Use {own_times[0]} with {event}", {"time": list(own_times)}))
    if answers:
        raise InputError(
            f"The time {quote(time)} and the event {quote(event)} seem to belong to different endpoints.",
            answers=[*answers, Answer("They belong together", {"confirm": "endpoint"}, was_assumed=True)],
        )
