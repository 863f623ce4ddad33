"""Time to an event that another kind of event can forestall."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xtile_widget.core.errors import count_of
from xtile_widget.core.statuses import COMPETING
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import GroupCurve, Reading
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.survival.curves import Curve

if TYPE_CHECKING:
    from xtile_widget.cutpoints.grouping import Grouping


@dataclass(frozen=True)
class Competing(Survival):
    kind = "competing"
    estimate_name = "Incidence"
    has_medians = False

    competing_reading: str

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        # No value is taken for a competing event until the user has said what some value means.
        if options.outcome is not None or not any(options.coding.values()):
            return None
        follow_up = read_follow_up(table, options)
        if follow_up.competing_reading is None:
            return None
        outcome = cls(options, follow_up.reading, follow_up.competing_reading, reading_notes=follow_up.notes)
        return Reading(outcome, follow_up.time, follow_up.status, follow_up.missing)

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
