"""Questions about a follow-up that involves several kinds of event, such as a relapse and a death."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of, list_all, quote
from xtile_widget.core.messages import Answer
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.deaths import times_in
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.times import TimeColumn, is_time_of_event
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.values.formulas import as_operand_text

_TOLERANCE = 1e-6


def refuse_later_event(
    table: pd.DataFrame,
    options: FollowUpOptions,
    columns: list[TimeColumn],
    times: Floats,
    has_event: Flags,
    is_censored: Flags,
) -> None:
    """Ask if follow-up does not end at the first event. The events are those in `time`, or in the event's formula."""
    if "event_times" in options.confirm:
        return
    sources = _dated_sources(table, options)
    candidates = sources or ([] if columns[0].cells.name == options.event else columns)
    timed = [each for each in candidates if is_time_of_event(~np.isnan(each.times), has_event, is_censored)]
    if len(timed) < 2:
        return
    differs = np.abs(np.fmin.reduce([each.times for each in timed]) - times) > _TOLERANCE
    if count := int(np.count_nonzero(has_event & differs)):
        names = [each.cells.name for each in timed]
        others = [each.cells.name for each in columns if each.cells.name not in names]
        earliest = f"first event = min({', '.join(map(as_operand_text, names))})"
        raise InputError(
            f"For {count_of(count, 'patient')} with the event, the time in {quote(columns[0].cells.name)}, or in the "
            f"column that fills its blanks, is not the first of {list_all(map(quote, names))}. When did their "
            "follow-up end?",
            answers=[
                Answer("At the first of these events", {"derive": earliest, "time": ["first event", *others]}),
                Answer("At the time as given", {"confirm": "event_times"}, was_assumed=True),
            ],
        )


def _dated_sources(table: pd.DataFrame, options: FollowUpOptions) -> list[TimeColumn]:
    """The columns of dates from which the event is derived, as times since the start."""
    if options.start is None or not isinstance(options, Preparation):
        return []
    names: list[Hashable] = [name for each in options.for_columns(options.event).derive for name in each.columns]
    dated = filter(holds_dates, (get_column(table, name, "event") for name in dict.fromkeys(names)))
    return [TimeColumn(cells, own) for cells in dated if (own := times_in(table, options, cells)) is not None]


def refuse_censoring_at_relapse(
    options: FollowUpOptions, columns: list[TimeColumn], times: Floats, is_censored: Flags
) -> None:
    """Where the event is death, ask if survivors are censored at another event although they were seen later."""
    if "event_times" in options.confirm:
        return
    is_cut_short = is_censored & (np.fmax.reduce([each.times for each in columns]) > times + _TOLERANCE)
    for cells, own, _ in columns[:-1]:
        named = read_name(cells.name)
        is_other_event = named.endpoint not in (None, "overall", "specific") and not named.mentions("last")
        if is_other_event and (count := int(np.count_nonzero(is_cut_short & (np.abs(own - times) < _TOLERANCE)))):
            others = [each.cells.name for each in columns if each.cells.name != cells.name]
            raise InputError(
                f"{count_of(count, 'patient')} without the event would be censored at {quote(cells.name)}, although "
                "another time column is later. When did their follow-up end?",
                answers=[
                    Answer(f"At {others[-1]}", {"time": others}),
                    Answer(f"At {cells.name}", {"confirm": "event_times"}, was_assumed=True),
                ],
            )
