"""The options for reading follow-up, which cut-point analyses, screens and signatures share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from xtile_widget.core.arguments import as_tuple
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, choice_option, column_option, declared_as_in, entries_option, option
from xtile_widget.data.preparation import Preparation

TimeColumns = Hashable | Sequence[Hashable]

MEANINGS = ("event", "censored", "competing", "unknown")
CONFIRMATIONS = {
    "durations": "The time is the length of follow-up since entry",
    "endpoint": "The time and the event belong together",
    "event_times": "Events are timed as given, whatever another column says",
    "unit": "The follow-up is in the same unit as that of the first cohort",
    "late_date": "The last date is real",
}


@dataclass(frozen=True, kw_only=True)
class FollowUpOptions(Options):
    time: tuple[Hashable, ...] = column_option(
        "Time", "follow-up time or end date; repeat for a column that fills its blanks", True
    )
    event: Hashable | None = column_option("Event", "whether the event happened, or the date on which it did")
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
    date_order: str | None = declared_as_in(Preparation, "date_order")
    time_unit: str | None = option(
        None, "Time unit", "for labels; dates are turned into days, weeks, months or years", "WORD"
    )

    alive_with_death: str | None = choice_option(
        None,
        "A living patient with a date of death",
        "what holds where the status is alive but there is a time of death",
        {"dead": "died on that date", "alive": "was alive at last contact", "missing": "is excluded", "censored": ""},
    )
    confirm: tuple[str, ...] = entries_option(
        "Confirmed", f"what is right although it was asked about: {', '.join(CONFIRMATIONS)}", "WORD", as_tuple
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := [each for each in self.confirm if each not in CONFIRMATIONS]:
            known = list_all(map(quote, CONFIRMATIONS), "or")
            raise InputError(Option("confirm"), f" takes {known}, not {quote(unknown[0])}.")
        if self.start is not None and self.time_unit is None:
            object.__setattr__(self, "time_unit", "days")

    @property
    def coding(self) -> dict[str, tuple[Any, ...]]:
        """The status values that the user assigned to each of the `MEANINGS`."""
        return {meaning: getattr(self, f"{meaning}_value") for meaning in MEANINGS}
