"""Time to an event that another kind of event can forestall."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import GroupCurve, Reading
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.columns import get_column
from xtile_widget.data.events import read_events
from xtile_widget.data.levels import fold_value
from xtile_widget.survival.curves import COMPETING, Curve

if TYPE_CHECKING:
    from xtile_widget.cutpoints.grouping import Grouping

_NAMES_A_DEATH = re.compile(r"(?<!not )\b(died|dead|death|deceased)\b")


@dataclass(frozen=True)
class Competing(Survival):
    kind = "competing"
    estimate_name = "Incidence"
    has_medians = False

    competing_reading: str

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        values = options.competing_value or _other_deaths(table, options)
        plain = Survival.read(table, options) if values else None
        if plain is None:
            return None
        competing, reading = read_events(get_column(table, options.event, "event"), values, "competing_value")
        if plain.status[competing == 1].any():
            raise InputError(f"A value of {quote(options.event)} cannot be both the event and a competing one.")
        plain.status[competing == 1] = COMPETING
        return plain._replace(outcome=cls(options, plain.outcome.reading, reading))

    def count(self, patients: Patients) -> str:
        censored, events, competing = np.bincount(patients.status, minlength=COMPETING + 1)
        return (
            f"{count_of(events, 'event')} ({self.reading}), {competing:,} competing ({self.competing_reading}), "
            f"{censored:,} censored"
        )

    def notes(self) -> list[str]:
        return [
            *super().notes(),
            "The test and hazard ratios are cause-specific: competing events count as censored. "
            "The curves are cumulative incidences.",
        ]

    def methods(self) -> list[str]:
        return [
            f"Competing events ({self.competing_reading}) were censored in the test and in Cox models (Efron's ties), "
            "which are therefore cause-specific; curves are Aalen-Johansen cumulative incidences."
        ]

    def curves(self, grouping: "Grouping", spacing: float = 0.0) -> list[GroupCurve]:
        return [GroupCurve(group, Curve.fit(*members, True, spacing)) for group, members in enumerate(grouping.members)]

    @property
    def axis_title(self) -> str:
        return "Cumulative incidence"


def _other_deaths(table: pd.DataFrame, options: CutOptions) -> list[object]:
    if options.event is None or not options.event_value:
        return []
    events = set(map(fold_value, options.event_value))
    others = [
        cell for cell in get_column(table, options.event, "event").dropna().unique() if fold_value(cell) not in events
    ]
    deaths = [cell for cell in others if _NAMES_A_DEATH.search(fold_value(cell))]
    return deaths if len(deaths) < len(others) else []
