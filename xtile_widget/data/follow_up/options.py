"""The options for reading follow-up, which cut-point analyses, screens and signatures share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from xtile_widget.core.options import Options, choice_option, column_option, option

TimeColumns = Hashable | Sequence[Hashable]

MEANINGS = ("event", "censored", "competing", "unknown")
DATE_ORDERS = {"dmy": "day first", "mdy": "month first"}


@dataclass(frozen=True, kw_only=True)
class FollowUpOptions(Options):
    time: tuple[Hashable, ...] = column_option(
        "Time", "follow-up time or end date; repeat for a column that fills its blanks", True
    )
    event: Hashable | None = column_option("Event", "whether the event happened")
    event_value: tuple[Any, ...] = option(
        (), "Event value", "means the event; repeat for several", "VALUE", several=True
    )
    competing_value: tuple[Any, ...] = option((), "Competing value", "means a competing event", "VALUE", several=True)
    censored_value: tuple[Any, ...] = option(
        (), "Censored value", "means censored and not a competing event", "VALUE", several=True
    )
    unknown_value: tuple[Any, ...] = option(
        (), "Unknown value", "means that the status is not known; its rows are excluded", "VALUE", several=True
    )
    start: Hashable | None = column_option("Start date", "the date on which follow-up starts, if --time has dates")
    date_order: str | None = choice_option(
        None, "Dates are", "dmy or mdy, where the dates do not show which", DATE_ORDERS
    )
    time_unit: str | None = option(
        None, "Time unit", "for labels; dates are turned into days, weeks, months or years", "WORD"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start is not None and self.time_unit is None:
            object.__setattr__(self, "time_unit", "days")

    @property
    def coding(self) -> dict[str, tuple[Any, ...]]:
        """The status values that the user assigned to each of the `MEANINGS`."""
        return {meaning: getattr(self, f"{meaning}_value") for meaning in MEANINGS}
