"""Time to an event with a competing event, analysed by the cause-specific hazard."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from xtile_widget.core.errors import count_of
from xtile_widget.core.statuses import COMPETING
from xtile_widget.cutpoints.groups import Group
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.patients import Patients

CAUSE_SPECIFIC = (
    "The test, the hazard ratios and the curves are cause-specific: competing events are censored, so one minus the "
    "Kaplan-Meier estimate overstates the probability of the event."
)


@dataclass(frozen=True)
class Competing(Survival):
    kind = "competing"
    has_survival_curves = False
    predicted_quantity = "cause-specific survival"
    cause_note: ClassVar[str] = CAUSE_SPECIFIC

    @classmethod
    def cells(cls, group: Group, intervals: bool) -> dict[str, str]:
        return {"Events": f"{group.events:,}", "Competing events": f"{group.competing_events:,}"}

    def count(self, patients: Patients) -> str:
        censored, events, competing = np.bincount(patients.status, minlength=COMPETING + 1)
        return (
            f"{count_of(events, 'event')} ({self.reading}), {competing:,} competing ({self.competing_reading}), "
            f"{censored:,} censored"
        )

    def notes(self) -> list[str]:
        return [*super().notes(), self.cause_note]

    def methods(self) -> list[str]:
        return [
            f"Competing events ({self.competing_reading}) were censored, so all estimates are cause-specific.",
            *super().methods(),
            "The hazard ratios for the competing event come from the same model with the causes exchanged.",
        ]

    @property
    def axis_title(self) -> str:
        return "Cause-specific survival"
