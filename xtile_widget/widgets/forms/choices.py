"""Controls whose options come from the user's table."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.levels import Levels
from xtile_widget.widgets.common.parts import note

_MOST_COLUMNS = 1000
MOST_VALUES = 40


def some_columns(table: pd.DataFrame) -> list[Hashable]:
    """All of them or, in a table of genes, those at the two ends, where the clinical ones stand."""
    names = table.columns.tolist()
    return names if len(names) <= _MOST_COLUMNS else names[: _MOST_COLUMNS // 2] + names[-_MOST_COLUMNS // 2 :]


def first_named(table: pd.DataFrame, name: Hashable | None) -> pd.Series | None:
    """A column to list values from, if the table has it. A name that repeats is refused later, by the analysis."""
    return None if name is None or name not in table.columns else table.iloc[:, table.columns.tolist().index(name)]


def levels_of(column: pd.Series | None) -> Levels:
    return Levels.of(pd.Series([], dtype=object) if column is None else column)


def too_many_values(count: int) -> str:
    return note(f"This column has {count:,} different values, too many to list.")


def as_text(value: object) -> str:
    return value if isinstance(value, str) else quote(value)


def entries_in(box: ipw.Text) -> list[str]:
    return split_entries(box.value)


def split_entries(text: str) -> list[str]:
    """The entries of a box, which semicolons separate."""
    return [entry.strip() for entry in text.replace("；", ";").split(";") if entry.strip()]


def with_point(text: str) -> str:
    """A comma may stand for the decimal point, unless it could mark thousands."""
    text = text.strip()
    return text.replace(",", ".") if re.fullmatch(r"[+-]?(\d*,(\d{1,2}|\d{4,})|0,\d+)", text) else text


def number_in(box: ipw.Text, entry: str | None = None) -> float | None:
    """None for an empty box."""
    text = with_point(box.value if entry is None else entry)
    try:
        number = float(text) if text else None
    except ValueError:
        name = f"“{box.description}”" if box.description else "The value"
        raise InputError(f"{name} must be a number such as 12.5, not {quote(text)}.") from None
    return int(number) if number is not None and number.is_integer() else number


def numbers_in(box: ipw.Text) -> list[float]:
    """A list of times, in which 36,60 could as well be two as one."""
    pair = re.fullmatch(r"([1-9]\d*),([1-9]\d?)", box.value.strip())
    if pair and int(pair[1]) < int(pair[2]):
        raise InputError(
            f"Under “{box.description}”, write {pair[1]}; {pair[2]} for two numbers, or {pair[1]}.{pair[2]} for one."
        )
    return [number for entry in entries_in(box) if (number := number_in(box, entry)) is not None]


def required(choice: "Choice") -> Any:
    if choice.chosen is None:
        raise InputError(f"Choose a column under “{choice.description}”.")
    return choice.chosen


class Choice(ipw.Dropdown):
    """One of some items, or None, which is shown as `blank`."""

    has_columns = False
    others: tuple[str, ...] = ()  # What is offered after a table's columns.

    def __init__(self, label: str, blank: str = "choose…", on_choose: Callable[[], object] | None = None) -> None:
        super().__init__(description=label, options=[(blank, 0)])
        self.label_text, self.blank, self._is_offering = label, blank, False
        self._items: list[Any] = [None]
        if on_choose is not None:
            self.on_choose(on_choose)

    def on_choose(self, action: Callable[[], object]) -> None:
        """`action` is called when the user chooses, and not when other items are offered."""
        self.observe(lambda _: self._is_offering or action(), "index")

    @property
    def chosen(self) -> Any:
        return self._items[self.index or 0]

    @chosen.setter
    def chosen(self, item: object) -> None:
        self.index = self._items.index(item)

    def offer(self, items: Iterable[Any], chosen: object = None, describe: Callable[[Any], str] = as_text) -> None:
        self._is_offering = True
        try:
            self.index, self._items = 0, [None, *items]
            labels = [self.blank, *map(describe, self._items[1:])]
            self.options = list(zip(labels, range(len(labels)), strict=True))
            self.chosen = chosen if chosen in self._items else None
        finally:
            self._is_offering = False

    def offer_values(self, column: pd.Series | None, chosen: object = None) -> None:
        """The `chosen` value may be spelled otherwise than in the column."""
        levels = levels_of(column)
        code = None if chosen is None else levels.code_of(chosen)
        self.offer(levels.cells[:MOST_VALUES], levels.cells[code] if code is not None else None)

    def offer_columns(self, table: pd.DataFrame, chosen: object = None, every: bool = False) -> None:
        self.has_columns = True
        labels, chosen = table.attrs.get("labels", {}), as_spelled(table, chosen)

        def describe(name: Hashable) -> str:
            return f"{name} ({labels[name][:50]})" if labels.get(name, name) != name else str(name)

        names = table.columns.tolist() if every else some_columns(table)
        is_hidden = chosen is not None and chosen not in names and chosen in table.columns
        self.offer([*names, *[chosen] * is_hidden, *self.others], chosen, describe)
