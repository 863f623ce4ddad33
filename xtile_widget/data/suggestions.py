"""Guesses at which column is which. They are shown for the user to accept, and never acted on alone."""

import re
from collections.abc import Hashable
from itertools import product

import pandas as pd

from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.events import suggest_event_values
from xtile_widget.data.samples.ids import has_ids, id_texts

_TIME = re.compile(r"time|months?|days?|years?|surv|follow|futime|^t[._]|^_?(os|dfs|pfs|rfs|dss)$")
_NOT_A_TIME = re.compile(r"\bage|birth|diagnos|year[ _]of|smok")
_EVENT = re.compile(r"event|status|dea(d|th)|died|cens|relapse|recur|_ind$|^e[._]|^_?(os|dfs|pfs|rfs|dss)$")
_OVERALL = re.compile(r"(?<![a-z])os(?![a-z])|overall|surviv|vital|death")
_FILLER = re.compile(r"^[te][._]|time|months?|days?|years?|status|event|_ind$|[\W_]")
_MOST_COLUMNS = 500


def _candidates(table: pd.DataFrame) -> dict[Hashable, str]:
    """Each column that has a name of its own, with that name and its description in lower case."""
    labels = table.attrs.get("labels", {})
    names = table.columns[~table.columns.duplicated(keep=False)][:_MOST_COLUMNS]
    return {name: f"{name} {labels.get(name, '')}".strip().casefold() for name in names}


def suggest_follow_up(table: pd.DataFrame) -> tuple[Hashable | None, Hashable | None]:
    """A time and an event column. A pair named alike comes first, and then overall survival."""
    texts, sample = _candidates(table), table.head(5000)
    times = [
        name
        for name, text in texts.items()
        if _TIME.search(text) and not _NOT_A_TIME.search(str(name).casefold()) and is_real_dtype(sample[name].dtype)
        if sample[name].nunique() > 5
    ]
    events = [name for name, text in texts.items() if _EVENT.search(text) and 0 < sample[name].nunique() <= 4]
    is_clear = {name: suggest_event_values(sample[name]) is not None for name in events}

    def merit(pair: tuple[Hashable | None, Hashable | None]) -> tuple[bool, ...]:
        time, event = (_FILLER.sub("", str(name).casefold()) for name in pair)
        is_overall = [bool(_OVERALL.search(texts.get(name, ""))) for name in pair]
        return time == event and bool(time), is_overall[0], is_clear.get(pair[1], False), not event, is_overall[1]

    return max(product(times or [None], events or [None]), key=merit)


def suggest_unit(table: pd.DataFrame, time: Hashable | None) -> str:
    unit = re.search(r"day|week|month|year", _candidates(table).get(time, ""))
    return f"{unit[0]}s" if unit else ""


def suggest_id(table: pd.DataFrame, expression: pd.DataFrame) -> Hashable | None:
    """The column that holds most of the ids on either axis of the expression table; None for the index."""
    ids = id_texts(expression.index).append(id_texts(expression.columns)).unique()

    def matches(name: Hashable | None) -> int:
        if name is None:
            return int(id_texts(table.index).isin(ids).sum()) if has_ids(table.index) else 0
        return int(id_texts(pd.Index(table[name].head(20_000).dropna().unique())).isin(ids).sum())

    return max([None, *_candidates(table)], key=matches)
