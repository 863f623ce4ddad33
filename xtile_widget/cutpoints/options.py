"""The outcome, the model and the limits on the groups: the options that all cut-point analyses share."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from xtile_widget.core.errors import InputError, check_count, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import choice_option, column_option, option
from xtile_widget.core.settings import Setting
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.preparation import Preparation, labels_option

NOT_ASKED = "not asked"
"""The `fitted_on` of work that was saved before one of its columns would have raised that question."""

MOST_PATIENTS = 5_000_000


@dataclass(frozen=True, kw_only=True)
class CutOptions(FollowUpOptions, Preparation):
    labels: tuple[Setting, ...] = labels_option()
    max_time: float | None = option(None, "Censor at", "censor follow-up at this time", "TIME", float, blank="(never)")
    outcome: Hashable | None = column_option("Outcome", "a numeric or binary outcome, in place of survival")
    strata: tuple[Hashable, ...] = column_option("Stratify by", "a column whose values define the strata", True)
    adjust_for: tuple[Hashable, ...] = column_option(
        "Adjust for", "a covariate for which the search is adjusted; repeat for several", True
    )
    linear: tuple[Hashable, ...] = column_option(
        "As linear terms", "a numeric covariate that may not enter as a spline; repeat for several", True
    )
    treatment: Hashable | None = column_option(
        "Treatment", "search for the cut-point that best predicts benefit from this treatment"
    )
    treated_value: tuple[Any, ...] = option(
        (), "Treated arm", "the value that marks the treated patients", "VALUE", several=True
    )
    hazard: str = choice_option(
        "subdistribution",
        "With a competing event, test",
        "the hazard that is tested if there is a competing event",
        {"subdistribution": "the cumulative incidence", "cause-specific": "the cause-specific hazard"},
    )
    fitted_on: str | None = choice_option(
        None,
        "A score was fitted on",
        "these, if the marker was fitted to these patients' outcomes",
        {"these": "these patients", "others": "others", NOT_ASKED: ""},
        blank="(it is not a score)",
    )
    min_group: float = option(
        0.10, "Smallest group", "the minimum proportion of the patients in each group", "SHARE", float
    )
    min_events: int = option(0, "Fewest events", "the minimum number of events in each group", "N", int)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.outcome is None and (not self.time or self.event is None):
            raise InputError(
                "Name the time and event columns or, for a numeric or binary outcome, the outcome column.", asks="time"
            )
        if self.outcome is not None:
            coding = ("competing_value", "censored_value", "unknown_value")
            for name in ("time", "event", "start", "max_time", *coding, "min_events"):
                if getattr(self, name):
                    raise InputError(
                        Option(name),
                        " belongs to a survival analysis and cannot be combined with ",
                        Option("outcome"),
                        ".",
                    )
        if self.treatment is not None and self.outcome is not None:
            raise InputError(
                Option("treatment"), " needs time and event columns: treatment benefit is tested in a Cox model."
            )
        if self.treated_value and self.treatment is None:
            raise InputError(
                Option("treated_value"), " needs the column under ", Option("treatment"), ".", asks="treatment"
            )
        if not isinstance(self.min_group, Real) or not 0 <= self.min_group <= 0.5:
            raise InputError(
                Option("min_group"),
                f" is a proportion of the patients from 0 to 0.5 (0.10 for 10%), not {quote(self.min_group)}.",
            )
        check_count("min_events", self.min_events, 0, MOST_PATIENTS)
        if self.max_time is not None and not (isinstance(self.max_time, Real) and 0 < self.max_time < math.inf):
            raise InputError(Option("max_time"), f" must be a time above 0, not {quote(self.max_time)}.")

    @property
    def model_columns(self) -> list[Hashable]:
        """Every column of the outcome and of the null model."""
        names = [*(name for names in self.roles.values() for name in names), self.treatment, *self.adjust_for]
        return [name for name in names if name is not None]

    @property
    def roles(self) -> dict[str, tuple[Hashable, ...]]:
        """The columns that describe the outcome, and so can be neither a marker nor a covariate."""
        follow_up = {"time": self.time, "start date": (self.start,), "event": (self.event,)}
        return follow_up | {"outcome": (self.outcome,), "strata": self.strata}
