"""Controls whose options come from the user's table."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import zip_longest
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.results import html_text
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.levels import Levels
from xtile_widget.widgets.common.parts import note, on_change, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes

_MOST_COLUMNS = 1000
_MOST_VALUES = 40


def some_columns(table: pd.DataFrame) -> list[Hashable]:
    """All of them or, in a table of genes, those at the two ends, where the clinical ones stand."""
    names = table.columns.tolist()
    return names if len(names) <= _MOST_COLUMNS else names[: _MOST_COLUMNS // 2] + names[-_MOST_COLUMNS // 2 :]


def first_named(table: pd.DataFrame, name: Hashable | None) -> pd.Series | None:
    """A column to list values from. A name that repeats is refused later, by the analysis."""
    return None if name is None else table.iloc[:, table.columns.tolist().index(name)]


def plain(value: object) -> str:
    return value if isinstance(value, str) else quote(value)


def entries_in(box: ipw.Text) -> list[str]:
    """What stands between its semicolons."""
    return [entry.strip() for entry in box.value.replace("；", ";").split(";") if entry.strip()]


def with_point(text: str) -> str:
    """A comma may stand for the decimal point, unless it could mark thousands."""
    text = text.strip()
    return text.replace(",", ".") if re.fullmatch(r"[+-]?(\d*,(\d{1,2}|\d{4,})|0,\d+)", text) else text


def number_in(box: ipw.Text, entry: str | None = None) -> float | None:
    """None for an empty box."""
    text = with_point(box.value if entry is None else entry)
    try:
        return float(text) if text else None
    except ValueError:
        name = f"“{box.description}”" if box.description else "The value"
        raise InputError(f"{name} must be a number such as 12.5, not {quote(text)}.") from None


def whole_if_possible(number: float) -> float:
    return int(number) if number.is_integer() else number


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
    """One of some items, or None, which is shown as `blank`. `on_choose` hears the user alone."""

    def __init__(self, label: str, blank: str = "choose…", on_choose: Callable[[], object] | None = None) -> None:
        super().__init__(description=label, options=[blank])
        self._blank, self._is_offering = blank, False
        self._items: list[Any] = [None]
        if on_choose is not None:
            self.observe(lambda _: self._is_offering or on_choose(), "index")

    @property
    def chosen(self) -> Any:
        return self._items[self.index or 0]

    @chosen.setter
    def chosen(self, item: object) -> None:
        self.index = self._items.index(item)

    def offer(self, items: Iterable[Any], chosen: object = None, describe: Callable[[Any], str] = plain) -> None:
        self._is_offering = True
        try:
            self.index, self._items = 0, [None, *items]
            labels = [self._blank, *map(describe, self._items[1:])]
            self.options = list(zip(labels, range(len(labels)), strict=True))
            self.chosen = chosen if chosen in self._items else None
        finally:
            self._is_offering = False

    def offer_values(self, column: pd.Series | None) -> None:
        self.offer([] if column is None else Levels.of(column).cells[:_MOST_VALUES])

    def offer_columns(self, table: pd.DataFrame, chosen: object = None, every: bool = False) -> None:
        labels = table.attrs.get("labels", {})

        def describe(name: Hashable) -> str:
            return f"{name} ({labels[name][:50]})" if labels.get(name, name) != name else str(name)

        names = table.columns.tolist() if every else some_columns(table)
        is_hidden = chosen is not None and chosen not in names and chosen in table.columns
        self.offer([*names, chosen] if is_hidden else names, chosen, describe)


class Several(ipw.HBox):
    """Any number of columns. An empty menu always follows the last that is used."""

    def __init__(self, label: str, blank: str, changes: Changes) -> None:
        self._label, self._blank, self._changes, self._table = label, blank, changes, pd.DataFrame()
        self.menus: list[Choice] = []
        super().__init__()
        styled(self, "xt-row")
        self._arrange()

    @property
    def chosen(self) -> list[Hashable]:
        return list(dict.fromkeys(menu.chosen for menu in self.menus if menu.chosen is not None))

    @chosen.setter
    def chosen(self, names: Sequence[Hashable]) -> None:
        self.offer_columns(self._table, names)

    def offer_columns(self, table: pd.DataFrame, chosen: Sequence[Hashable] = ()) -> None:
        self._table = table
        while len(self.menus) < len(chosen):
            self._add_menu()
        for menu, name in zip_longest(self.menus[:], chosen):
            menu.offer_columns(table, as_spelled(table, name))
        self._arrange()

    def _add_menu(self) -> None:
        menu = Choice("and", "(no more)") if self.menus else Choice(self._label, self._blank)
        menu.offer_columns(self._table)
        on_change(menu, self._arrange)
        self._changes.watch(menu)
        self.menus.append(menu)
        self.children = self.menus

    def _arrange(self) -> None:
        used = max((place + 1 for place, menu in enumerate(self.menus) if menu.chosen is not None), default=0)
        if used == len(self.menus):
            self._add_menu()
        for place, menu in enumerate(self.menus):
            set_visible(menu, place <= used)


class Ticks(ipw.HBox):
    """A tick box for each value of a column, with its count. Boxes are made as needed and used again."""

    def __init__(self, label: str, changes: Changes | None = None) -> None:
        self._label, self._title, self._changes = label, ipw.HTML(), changes or Changes()
        self._boxes: list[ipw.Checkbox] = []
        self._cells: list[object] = []
        super().__init__([self._title])
        styled(self, "xt-row")
        self._offer(None)

    @property
    def is_listed(self) -> bool:
        return bool(self._cells)

    @property
    def chosen(self) -> list[object]:
        return [cell for cell, box in zip(self._cells, self._boxes, strict=False) if box.value]

    def tick(self, values: Iterable[object]) -> None:
        codes = set(map(self._levels.code_of, values))
        with self._changes.together():
            for place, box in enumerate(self._boxes):
                box.value = place in codes

    def offer(self, column: pd.Series | None, ticked: Iterable[object] = ()) -> None:
        self._offer(column)
        self.tick(ticked)

    def _offer(self, column: pd.Series | None) -> None:
        set_visible(self, column is not None)
        self._levels = levels = Levels.of(pd.Series([], dtype=object) if column is None else column)
        cells, self._title.value = levels.cells, html_text(self._label)
        if len(cells) > _MOST_VALUES:
            self._title.value, cells = note(f"This column has {len(cells):,} different values, too many to list."), []
        counts, self._cells = np.bincount(levels.codes + 1, minlength=len(cells) + 1)[1:], cells
        for _ in cells[len(self._boxes) :]:
            self._boxes.append(ipw.Checkbox(indent=False, description_allow_html=True))
            self._changes.watch(self._boxes[-1])
        for place, box in enumerate(self._boxes):
            set_visible(box, place < len(cells))
            box.description = html_text(f"{plain(cells[place])} ({counts[place]:,})") if place < len(cells) else ""
        self.children = [self._title, *self._boxes]
