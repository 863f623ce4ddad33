"""Reading everything about the patients that does not depend on the marker."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.columns import as_spelled, get_column, listed, read_ordered
from xtile_widget.core.decimals import typed_number
from xtile_widget.core.errors import InputError, check_count, quote
from xtile_widget.core.events import TimeColumns, read_events, read_follow_up, suggest_event_values
from xtile_widget.core.levels import Levels, fold_value

MOST_PATIENTS = 5_000_000
MOST_STRATA = 2_000
CENSORED, EVENT, COMPETING = 0, 1, 2

_NAMES_A_DEATH = re.compile(r"(?<!not )\b(died|dead|death|deceased)\b")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options that `XTile` and `screen` share."""

    time: TimeColumns | None = None
    event: Hashable | None = None
    outcome: Hashable | None = None
    event_value: object = None
    competing_value: object = None
    max_time: float | None = None
    strata: Hashable | Sequence[Hashable] | None = None
    min_group: float = 0.10
    min_events: int = 0
    time_unit: str | None = None
    patient: Hashable | None = None

    def __post_init__(self) -> None:
        if self.outcome is None and (self.time is None or self.event is None):
            raise InputError("Name the time and event columns or, to cut against a second marker, the outcome column.")
        if self.outcome is not None:
            for name in ("time", "event", "max_time", "competing_value", "min_events"):
                if getattr(self, name):
                    raise InputError(f"{name} belongs to a survival analysis and cannot be combined with outcome.")
        if not isinstance(self.min_group, Real) or not 0 <= self.min_group <= 0.5:
            raise InputError(
                f"min_group is a share of the patients from 0 to 0.5 (0.10 for 10%), not {quote(self.min_group)}."
            )
        check_count("min_events", self.min_events, 0, MOST_PATIENTS)
        if self.max_time is not None and not (isinstance(self.max_time, Real) and 0 < self.max_time < math.inf):
            raise InputError(f"max_time must be a time above 0, not {quote(self.max_time)}.")

    def spelled_as_in(self, table: pd.DataFrame) -> "Settings":
        """With the table's own names for the columns, so that names can be compared."""

        def spell(names: Any) -> Any:
            is_several = isinstance(names, Iterable) and not isinstance(names, str)
            return [as_spelled(table, name) for name in names] if is_several else as_spelled(table, names)

        several = {role: spell(getattr(self, role)) for role in ("time", "strata")}
        return replace(self, event=as_spelled(table, self.event), outcome=as_spelled(table, self.outcome), **several)

    @property
    def strata_columns(self) -> list[Hashable]:
        return listed(self.strata)

    @property
    def columns(self) -> list[Hashable]:
        """Every column that these settings name."""
        return [name for names in (self.time, self.event, self.outcome, self.strata) for name in listed(names)]


class Patients(NamedTuple):
    """Aligned arrays. `row` is the position in the user's table."""

    row: Ints
    response: Floats
    status: Ints
    stratum: Ints

    def take(self, chosen: Ints | Flags) -> "Patients":
        return Patients(self.row[chosen], self.response[chosen], self.status[chosen], self.stratum[chosen])


@dataclass(frozen=True)
class Endpoint:
    """What the marker is cut against, and how its columns were read."""

    kind: Literal["survival", "numeric", "binary"]
    settings: Settings
    reading: str
    competing_reading: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_survival(self) -> bool:
        return self.kind == "survival"

    @property
    def statistic_name(self) -> str:
        name = "log-rank χ²" if self.is_survival else "ANOVA F"
        return f"stratified {name}" if self.settings.strata_columns else name

    @property
    def time_label(self) -> str:
        unit = self.settings.time_unit
        return f"Time ({unit})" if unit else f"Time ({' / '.join(map(str, listed(self.settings.time)))})"


class Reading(NamedTuple):
    """Every row of a table, with the rows that lack each part."""

    endpoint: Endpoint
    patients: Patients
    missing: dict[str, Flags]


def read_endpoint(table: pd.DataFrame, settings: Settings) -> Reading:
    if isinstance(table, pd.DataFrame) and len(table) > MOST_PATIENTS:
        raise InputError(f"The table has {len(table):,} rows; the limit is {MOST_PATIENTS:,}.")
    settings = settings.spelled_as_in(table)
    if settings.outcome is None:
        endpoint, response, status, missing = _read_survival(table, settings)
    else:
        endpoint, response = _read_outcome(get_column(table, settings.outcome, "outcome"), settings)
        status, missing = np.zeros(len(table), np.int32), {"outcome": np.isnan(response)}
    strata = [Levels.of(get_column(table, name, "strata")).checked() for name in settings.strata_columns]
    stratum = _cross(strata, len(table))
    endpoint = replace(endpoint, notes=tuple(note for levels in strata for note in levels.notes))
    patients = Patients(np.arange(len(table)), response, status, stratum)
    return Reading(endpoint, patients, missing | {"stratum": stratum < 0})


def _read_survival(table: pd.DataFrame, settings: Settings) -> tuple[Endpoint, Floats, Ints, dict[str, Flags]]:
    assert settings.time is not None
    time, event, reading = read_follow_up(table, settings.time, settings.event, settings.event_value)
    status = (event == 1).astype(np.int32)
    column, competing_value, competing_reading = table[settings.event], settings.competing_value, None
    if competing_value is None and settings.event_value is not None:
        others = column[event == 0].unique()
        deaths = [cell for cell in others if _NAMES_A_DEATH.search(fold_value(cell))]
        competing_value = deaths if 0 < len(deaths) < len(others) else None
    if listed(competing_value):
        competing, competing_reading = read_events(column, competing_value, "competing_value")
        if (event[competing == 1] == 1).any():
            raise InputError(f"A value of {quote(column.name)} cannot be both the event and a competing one.")
        status[competing == 1] = COMPETING
    if settings.max_time is not None:
        cap = typed_number(settings.max_time)
        status[time > cap] = CENSORED
        time = np.minimum(time, cap)
    missing = {"time": np.isnan(time), "event": np.isnan(event)}
    return Endpoint("survival", settings, reading, competing_reading), time, status, missing


def _read_outcome(column: pd.Series, settings: Settings) -> tuple[Endpoint, Floats]:
    # The first hundred values settle it, and a numeric column may have millions.
    first_cells = Levels.of(pd.Series(column.dropna().unique()[:100])).cells
    if settings.event_value is None and len(first_cells) != 2:
        return Endpoint("numeric", settings, str(column.name)), read_ordered(column, "outcome").values
    # Which of two values is counted changes no statistic, and every proportion names it.
    levels = Levels.of(column)
    members, counted = levels.members(listed(settings.event_value) or suggest_event_values(column) or first_cells[-1:])
    return Endpoint("binary", settings, f"{column.name} = {counted}"), np.where(levels.codes < 0, np.nan, members)


def _cross(strata: list[Levels], rows: int) -> Ints:
    stratum = np.zeros(rows, np.int64)
    for levels in strata:
        name, codes, cells = levels.name, levels.codes, levels.cells
        known = (stratum >= 0) & (codes >= 0)
        distinct, stratum[known] = np.unique(stratum[known] * len(cells) + codes[known], return_inverse=True)
        stratum[~known] = -1
        if len(distinct) > min(MOST_STRATA, max(known.sum() // 2, 1)):
            raise InputError(
                f"Stratifying by {quote(name)} makes {len(distinct):,} strata for {known.sum():,} patients. Strata "
                f"need two patients on average and may number {MOST_STRATA:,} at most. Group the values first."
            )
    return stratum
