"""Two classes, read from a column or made from follow-up."""

from collections.abc import Hashable
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.options import listed
from xtile_widget.data.columns import get_column, trim_text
from xtile_widget.data.events import TimeColumns, fold_value, read_events, read_follow_up, read_times
from xtile_widget.signatures.leaks import remember_sources


class Classes(NamedTuple):
    """1 for the positive class, 0 for the other and NaN for a blank, with the names of both."""

    values: Floats
    positive: str
    negative: str


def read_classes(labels: pd.Series, positive: object) -> Classes:
    cells = trim_text(labels if labels.name is not None else labels.rename("labels"))
    counts = cells.value_counts()
    held = list_some((f"{quote(cell)} ({count_of(n, 'sample')})" for cell, n in counts.items()), len(counts), 8)
    if len({fold_value(cell) for cell in counts.index}) != 2:
        raise InputError(
            f"{quote(cells.name)} must hold two classes, but holds {held or 'no value'}. "
            "Merge classes, or empty the cells of samples that are to be left out."
        )
    try:
        values = read_events(cells, positive, "positive").values
    except InputError as error:
        raise InputError(
            f"Which class of {quote(cells.name)} should high scores predict? It holds {held}. "
            "Name one of them with positive=.",
            asks="positive",
        ) from error
    if not (values == 0).any() or not (values == 1).any():
        raise InputError(f"positive must be one of the two classes: {held}.", asks="positive")
    names = (min(cell if isinstance(cell, str) else quote(cell) for cell in cells[values == side]) for side in (1, 0))
    return Classes(values, *names)


def prognosis_labels(
    table: pd.DataFrame,
    time: TimeColumns,
    event: Hashable,
    *,
    poor_before: float,
    good_after: float,
    event_free: TimeColumns | None = None,
    event_value: object = None,
) -> pd.Series:
    """Labels for discovery: "poor" for an event before one time, "good" for none until past a later one.

    Everyone else is missing, and so left out. Both times are in the unit of `time`; the ADA paper uses 5 and
    10 years. `event_free` names another column for the time without any event, such as disease-free survival.
    """
    if check_time("good_after", good_after) < check_time("poor_before", poor_before):
        raise InputError(f"good_after ({good_after:g}) must not be earlier than poor_before ({poor_before:g}).")
    times, events, _ = read_follow_up(table, time, event, event_value)
    poor = (events == 1) & (times < poor_before)
    good = (times if event_free is None else read_times(table, event_free)) > good_after
    if (both := table.index[poor & good]).size:
        raise InputError(
            f"{quote(event_free)} is above {good_after:g} for {count_of(both.size, 'patient')} with an event before "
            f"{poor_before:g}: {list_some(map(quote, both), both.size)}. Check that both columns have one unit."
        )
    return _label(table, times, {"poor": poor, "good": good}, [*listed(time), event, *listed(event_free)])


def horizon_labels(
    table: pd.DataFrame, time: TimeColumns, event: Hashable, *, horizon: float, event_value: object = None
) -> pd.Series:
    """Labels for validation: "poor" for an event by `horizon`, "good" for follow-up past it.

    Patients who were censored earlier are missing, and so left out.
    """
    check_time("horizon", horizon)
    times, events, _ = read_follow_up(table, time, event, event_value)
    return _label(
        table, times, {"poor": (events == 1) & (times <= horizon), "good": times > horizon}, [*listed(time), event]
    )


def check_time(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a positive time, in the unit of the time column, not {quote(value)}.")
    return float(value)


def _label(table: pd.DataFrame, times: Floats, members: dict[str, np.ndarray], sources: list[Hashable]) -> pd.Series:
    labels = np.full(len(table), None, dtype=object)
    for name, rows in members.items():
        if not rows.any():
            known = pd.Series(times)
            raise InputError(
                f"No patient counts as {name}. Follow-up runs from {known.min():g} to {known.max():g}: "
                "give the limits in that unit, and within that range."
            )
        labels[rows] = name
    made = pd.Series(labels, table.index, name="prognosis")
    columns = [times, *(get_column(table, name, "outcome").to_numpy() for name in sources)]
    remember_sources(made, pd.DataFrame(dict(enumerate(columns))))
    return made
