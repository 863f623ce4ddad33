"""Two classes, read from a column or made from follow-up."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.data.columns import get_column, trim_text
from xtile_widget.data.follow_up.options import FollowUpOptions, TimeColumns
from xtile_widget.data.follow_up.reading import FollowUp, read_follow_up
from xtile_widget.data.follow_up.status import Status, suggest_event_values
from xtile_widget.data.follow_up.times import read_times
from xtile_widget.data.samples.copies import as_levels
from xtile_widget.data.samples.ids import private_ids
from xtile_widget.data.samples.spellings import id_texts
from xtile_widget.data.text import fold_value
from xtile_widget.signatures.attachments import attach, attached


class Classes(NamedTuple):
    """1 for the positive class, 0 for the other and NaN for a blank, with the names of both."""

    values: Floats
    positive: str
    negative: str


class LabelSources(NamedTuple):
    """The columns that labels were made from, as numbers by sample id. A discovery must not take them for genes."""

    columns: pd.DataFrame


def read_classes(labels: pd.Series, positive: object) -> Classes:
    cells = trim_text(labels if labels.name is not None else labels.rename("labels"))
    counts = cells.value_counts()
    held = list_some((f"{quote(cell)} ({count_of(n, 'sample')})" for cell, n in counts.items()), len(counts), 8)
    if len({fold_value(cell) for cell in counts.index}) != 2:
        raise InputError(
            f"{quote(cells.name)} must hold two classes, but holds {held or 'no value'}. "
            "Merge classes, or empty the cells of samples that are to be excluded."
        )
    chosen = listed(suggest_event_values(cells) if positive is None else positive)
    if not chosen or not {*map(fold_value, chosen)} <= {*map(fold_value, counts.index)}:
        raise InputError(
            f"Which class of {quote(cells.name)} should high scores predict? It holds {held}. Name one of them with ",
            Option("positive"),
            ".",
        )
    values = np.where(cells.isna(), np.nan, _rows_of(cells, chosen, "positive"))
    if not (values == 0).any() or not (values == 1).any():
        raise InputError(Option("positive"), f" must be one of the two classes: {held}.")
    names = (min(cell if isinstance(cell, str) else quote(cell) for cell in cells[values == side]) for side in (1, 0))
    return Classes(values, *names)


def column_labels(table: pd.DataFrame, name: Hashable, positive: object, negative: object) -> pd.Series:
    """A column of classes. With `negative`, any third class is left blank."""
    column = get_column(table, name, "labels")
    if negative is None:
        return column
    if positive is None:
        raise InputError("Name the class that high scores predict with ", Option("positive"), ".")
    return column.where(_rows_of(column, positive, "positive") | _rows_of(column, negative, "negative"))


def _rows_of(column: pd.Series, classes: object, option: str) -> Flags:
    status = Status.of(column)
    status.refuse_absent(listed(classes), option)
    return status.rows_with([fold_value(each) for each in listed(classes)])


def describe_classes(labels: pd.Series, classes: Classes) -> str:
    """What is predicted: the column and its classes or, for labels that were made from follow-up, how."""
    definition = labels.attrs.get("definitions", {}).get(labels.name)
    if definition and {classes.positive, classes.negative} == {"poor", "good"}:
        return definition if classes.positive == "poor" else f"good, of {definition}"
    return f"{labels.name} = {classes.positive} against {classes.negative}"


def reading_notes(labels: pd.Series) -> tuple[str, ...]:
    """What was decided in reading the follow-up, for labels that were made from it."""
    return tuple(labels.attrs.get("reading_notes", {}).get(labels.name, ()))


def source_columns(labels: pd.Series) -> Floats:
    """The columns that the labels were made from, shape (columns, samples). There are none if that is not known."""
    if (sources := attached(labels, LabelSources)) is None:
        return np.empty((0, len(labels)))
    columns = sources.columns
    if not columns.index.equals(labels.index):
        ids = id_texts(columns.index)
        columns = columns.set_axis(ids)[~ids.duplicated(keep=False)].reindex(id_texts(labels.index))
    return columns.to_numpy().T


def prognosis_labels(
    table: pd.DataFrame,
    time: TimeColumns,
    event: Hashable,
    *,
    poor_before: float,
    good_after: float,
    event_free: TimeColumns | None = None,
    **reading: Any,
) -> pd.Series:
    """Make labels for discovery: "poor" for an event before one time, "good" for none until past a later one.

    Parameters
    ----------
    table : DataFrame
        The clinical table.
    time, event : column
        The survival outcome.
    poor_before, good_after : float
        In the unit of `time`. The ADA paper uses 5 and 10 years.
    event_free : column, optional
        Another column for the time without any event, such as disease-free survival.
    **reading
        The options in `help(XTile)` for statuses and dates, such as `event_value` and `start`.

    Returns
    -------
    Series
        Missing for everyone else, who is then excluded.

    References
    ----------
    Cheng J et al. BMC Syst Biol 2013;7(Suppl 4):S2.

    Examples
    --------
    >>> labels = xt.signatures.prognosis_labels(clinical, "years", "relapse", poor_before=5, good_after=10)
    """
    if check_time("good_after", good_after) < check_time("poor_before", poor_before):
        raise InputError(
            Option("good_after"),
            f" ({good_after:g}) must not be earlier than ",
            Option("poor_before"),
            f" ({poor_before:g}).",
        )
    options = follow_up_options(time, event, **reading)
    follow_up = read_follow_up(table, options)
    times, free_times = follow_up.time, follow_up.time
    if event_free is not None:
        free_times = read_times(table, replace(options, time=tuple(listed(event_free))))
    poor = (follow_up.event == 1) & (times < poor_before)
    good = follow_up.is_known & (free_times > good_after)
    if (both := table.index[poor & good]).size:
        raise InputError(
            f"{_named(event_free)} is above {good_after:g} for {count_of(both.size, 'patient')} with an event before "
            f"{poor_before:g}",
            private_ids(both),
            ". Check that both columns have one unit.",
        )
    definition = (
        f"poor ({follow_up.reading} with {_named(time)} below {poor_before:g}) against good "
        f"({_named(time if event_free is None else event_free)} above {good_after:g})"
    )
    return _label(
        table, follow_up, {"poor": poor, "good": good}, [*listed(time), event, *listed(event_free)], definition
    )


def horizon_labels(
    table: pd.DataFrame, time: TimeColumns, event: Hashable, *, horizon: float, **reading: Any
) -> pd.Series:
    """Make labels for validation: "poor" for an event by `horizon`, "good" for follow-up past it.

    Parameters
    ----------
    table : DataFrame
        The clinical table.
    time, event : column
        The survival outcome.
    horizon : float
        In the unit of `time`.
    **reading
        The options in `help(XTile)` for statuses and dates, such as `event_value` and `start`.

    Returns
    -------
    Series
        Missing for patients who were censored or had a competing event by then.

    Examples
    --------
    >>> labels = xt.signatures.horizon_labels(clinical, "years", "relapse", horizon=5)
    """
    check_time("horizon", horizon)
    follow_up = read_follow_up(table, follow_up_options(time, event, **reading))
    times = follow_up.time
    members = {"poor": (follow_up.event == 1) & (times <= horizon), "good": follow_up.is_known & (times > horizon)}
    definition = f"poor ({follow_up.reading} with {_named(time)} up to {horizon:g}) against good (followed for longer)"
    return _label(table, follow_up, members, [*listed(time), event], definition)


def follow_up_options(time: TimeColumns, event: Hashable, **reading: Any) -> FollowUpOptions:
    return FollowUpOptions(time=tuple(listed(time)), event=event, **reading)


def check_time(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(Option(name), f" must be a positive time, in the unit of the time column, not {quote(value)}.")
    return float(value)


def _named(time: object) -> str:
    return " or else ".join(map(str, listed(time)))


def _label(
    table: pd.DataFrame,
    follow_up: FollowUp,
    members: dict[str, Flags],
    sources: list[Hashable],
    definition: str,
) -> pd.Series:
    labels = np.full(len(table), None, dtype=object)
    for name, rows in members.items():
        if not rows.any():
            times = pd.Series(follow_up.time)
            raise InputError(
                f"No patient counts as {name}. Follow-up runs from {times.min():g} to {times.max():g}: "
                "give the limits in that unit, and within that range."
            )
        labels[rows] = name
    made = pd.Series(labels, table.index, name="prognosis")
    made.attrs["definitions"] = {made.name: definition}
    made.attrs["reading_notes"] = {made.name: (*follow_up.notes, *_in_neither_class(follow_up, pd.isna(labels)))}
    columns = [follow_up.time, *(as_levels(get_column(table, name, "outcome")) for name in sources)]
    attach(made, LabelSources(pd.DataFrame(np.column_stack(columns), table.index)))
    return made


def _in_neither_class(follow_up: FollowUp, has_no_label: Flags) -> list[str]:
    rows = has_no_label & follow_up.is_known & ~np.isnan(follow_up.time)
    reasons = {
        CENSORED: "censored too early",
        COMPETING: f"with a competing event ({follow_up.competing_reading}) too early",
        EVENT: "with the event between the two limits",
    }
    counts = {reason: int(np.sum(rows & (follow_up.status == status))) for status, reason in reasons.items()}
    parts = [f"{count_of(count, 'patient')} {reason}" for reason, count in counts.items() if count]
    return [f"In neither class: {'; '.join(parts)}."] if parts else []
