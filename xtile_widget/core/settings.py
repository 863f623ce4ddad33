"""Options that take values for each of several columns, such as the order of each column's levels."""

import re
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from xtile_widget.core.arguments import as_tuple, listed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option

# A heading such as "status (1=dead)" has a sign of its own.
_NAME_AND_VALUES = re.compile(r"((?:\([^()]*\)|[^=])*+)=(.*)", re.DOTALL)


class Setting(NamedTuple):
    """An option's values for one column or, with no `column`, for all."""

    column: Hashable | None
    values: tuple[Any, ...]

    def __str__(self) -> str:
        values = "; ".join(" → ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in self.values)
        return values if self.column is None else f"{self.column} = {values}"


def is_same_name(first: Hashable, second: Hashable) -> bool:
    return str(first).casefold() == str(second).casefold()


def read_settings(given: Any, separator: str | None = ";") -> tuple[Setting, ...]:
    """From a mapping, from pairs, or from the command line's "age=50;70". A mapping of values becomes pairs."""
    settings = []
    for entry in given.items() if isinstance(given, Mapping) else [given] if isinstance(given, Real) else listed(given):
        if isinstance(entry, str) and (match := _NAME_AND_VALUES.fullmatch(entry)):
            entry = (
                match[1].strip(),
                [each.strip() for each in (match[2].split(separator) if separator else [match[2]])],
            )
        column, values = entry if isinstance(entry, list | tuple) and len(entry) == 2 else (None, entry)
        settings.append(Setting(column, as_tuple(values.items() if isinstance(values, Mapping) else values)))
    return tuple(settings)


def column_settings(given: Any, option: str, example: str, separator: str | None = ";") -> tuple[Setting, ...]:
    """As `read_settings`, for an option in which every entry must name its column."""
    settings = read_settings(given, separator)
    for setting in settings:
        if setting.column is None:
            raise InputError(Option(option), f" takes entries such as {example}, not {quote(str(setting))}.")
    return settings


def latest(settings: Iterable[Setting]) -> tuple[Setting, ...]:
    """The last setting of each column."""
    return tuple({setting.column: setting for setting in settings}.values())


def values_for(settings: Iterable[Setting], column: Hashable) -> tuple[Any, ...]:
    """The last values given for a column. Letter case is ignored unless there is an exact match."""
    found = [setting for setting in settings if is_same_name(setting.column, column)]
    return ([setting for setting in found if setting.column == column] or found)[-1].values if found else ()


def as_mapping(settings: Iterable[Setting]) -> dict[Hashable, Any]:
    """The settings as a user would pass them."""
    return {column: values[0] if len(values) == 1 else list(values) or None for column, values in settings}
