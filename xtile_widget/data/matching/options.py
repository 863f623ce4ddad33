"""What the user states about a second table. Only the standard library is imported."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from xtile_widget.core.errors import InputError, list_all
from xtile_widget.core.options import Options, entries_option
from xtile_widget.core.settings import Setting, as_mapping, column_settings, latest
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.preparation import Preparation

PREFIX = "second_"


def _read_columns(given: Any) -> tuple[Setting, ...]:
    settings = column_settings(given, "second_columns", "{'ours': 'theirs'} or 'ours=theirs'")
    return latest(Setting(ours, tuple(name for name in theirs if name != "")) for ours, theirs in settings)


def _as_in(options: type[Options], name: str, help: str = "") -> Any:
    """An option of the first table, for the second. Any columns that it names are not the first table's."""
    declared = options.declarations()[name]
    help = help or f"as --{name.replace('_', '-')}, for the second table"
    declared = replace(declared, label=f"{declared.label} (second table)", help=help, names_columns=False)
    return field(default=getattr(options, name), metadata={"declaration": declared})


@dataclass(frozen=True, kw_only=True)
class MatchingOptions(Options):
    """The columns of a second table. Each option but the first adds to the first table's option of that name."""

    second_columns: tuple[Setting, ...] = entries_option(
        "Matched columns",
        "the second table's name for a column, such as rtime=rfstime; repeat",
        "OURS=THEIRS",
        _read_columns,
        as_mapping,
    )
    second_derive: tuple[Any, ...] = _as_in(Preparation, "derive")
    second_recode: tuple[Setting, ...] = _as_in(Preparation, "recode")
    second_types: tuple[Setting, ...] = _as_in(Preparation, "types")
    second_missing: tuple[Any, ...] = _as_in(Preparation, "missing")
    second_real_values: tuple[Hashable, ...] = _as_in(Preparation, "real_values")
    second_bounds: str | None = _as_in(Preparation, "bounds")
    second_ranges: str | None = _as_in(Preparation, "ranges")
    second_plain_numbers: str | None = _as_in(Preparation, "plain_numbers")
    second_date_order: str | None = _as_in(Preparation, "date_order")

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """From keyword arguments. None is the default."""
        if unknown := [name for name in given if name not in cls.declarations()]:
            raise InputError(f"There is no option {unknown[0]}. A second table takes {list_all(cls.declarations())}.")
        return cls.from_mapping(given)

    @property
    def stated(self) -> dict[str, Any]:
        """The options about the second table that are not at their defaults, by their names for a first table."""
        given = (each for each in fields(self) if each.name.startswith(PREFIX) and each.name != "second_columns")
        values = {each.name: value for each in given if (value := getattr(self, each.name)) != each.default}
        return {name.removeprefix(PREFIX): value for name, value in values.items()}


@dataclass(frozen=True, kw_only=True)
class SecondTableOptions(MatchingOptions):
    """A second cohort, which has follow-up too."""

    second_event_value: tuple[Any, ...] = _as_in(FollowUpOptions, "event_value")
    second_censored_value: tuple[Any, ...] = _as_in(FollowUpOptions, "censored_value")
    second_competing_value: tuple[Any, ...] = _as_in(FollowUpOptions, "competing_value")
    second_unknown_value: tuple[Any, ...] = _as_in(FollowUpOptions, "unknown_value")
    second_start: Hashable | None = _as_in(FollowUpOptions, "start")
    second_time_unit: str | None = _as_in(
        FollowUpOptions, "time_unit", "days, weeks, months or years; its times are converted to the first table's unit"
    )
    second_alive_with_death: str | None = _as_in(FollowUpOptions, "alive_with_death")
    second_confirm: tuple[str, ...] = _as_in(FollowUpOptions, "confirm")
    second_patient: Hashable | None = _as_in(Preparation, "patient")
    second_one_row_each: bool = _as_in(Preparation, "one_row_each")
    second_keep_row: str | None = _as_in(Preparation, "keep_row")
    second_order_by: Hashable | None = _as_in(Preparation, "order_by")
