"""Time to an event that another kind of event can forestall, by its cause-specific hazard."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.errors import count_of
from xtile_widget.core.statuses import COMPETING
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import Reading
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.follow_up.reading import read_follow_up

CAUSE_SPECIFIC = (
    "The test, ratios and curves are cause-specific: competing events count as censored, so one minus a curve "
    "overstates the chance of the event."
)


@dataclass(frozen=True)
class Competing(Survival):
    kind = "competing"
    has_medians = False
    counts_competing = True

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        # No value is taken for a competing event until the user has said what some value means.
        if options.outcome is not None or not any(options.coding.values()):
            return None
        follow_up = read_follow_up(table, options)
        outcome = Survival(options, follow_up.reading, reading_notes=follow_up.notes)
        if follow_up.competing_reading is not None:
            outcome = cls(
                options, follow_up.reading, competing_reading=follow_up.competing_reading, reading_notes=follow_up.notes
            )
        return Reading(outcome, follow_up.time, follow_up.status, follow_up.missing)

    def count(self, patients: Patients) -> str:
        censored, events, competing = np.bincount(patients.status, minlength=COMPETING + 1)
        return (
            f"{count_of(events, 'event')} ({self.reading}), {competing:,} competing ({self.competing_reading}), "
            f"{censored:,} censored"
        )

    @property
    def cause_note(self) -> str:
        return CAUSE_SPECIFIC

    def notes(self) -> list[str]:
        return [*super().notes(), self.cause_note]

    def methods(self) -> list[str]:
        return [
            f"Competing events ({self.competing_reading}) were censored, so all is cause-specific.",
            *super().methods(),
            "The competing event's own hazard ratios come from the same model with the causes exchanged.",
        ]

    @property
    def axis_title(self) -> str:
        return "Cause-specific survival"
