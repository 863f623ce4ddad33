"""Controls whose options come from the user's table."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd

from xtile_widget.core.errors import quote
from xtile_widget.core.levels import Levels
from xtile_widget.core.results import html_text
from xtile_widget.widgets.parts import note, set_visible, styled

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

        self.offer(table.columns.tolist() if every else some_columns(table), chosen, describe)


class Ticks(ipw.HBox):
    """A tick box for each value of a column, with its count. Boxes are made as needed and used again."""

    def __init__(self, label: str) -> None:
        self._label, self._title = label, ipw.HTML()
        self._boxes: list[ipw.Checkbox] = []
        self._cells: list[object] = []
        super().__init__([self._title])
        styled(self, "xt-row")
        self.offer(None)

    @property
    def chosen(self) -> list[object]:
        return [cell for cell, box in zip(self._cells, self._boxes, strict=False) if box.value]

    def offer(self, column: pd.Series | None, ticked: Iterable[object] = ()) -> None:
        set_visible(self, column is not None)
        levels = Levels.of(pd.Series([], dtype=object) if column is None else column)
        codes, cells = levels.codes, levels.cells
        self._title.value = html_text(self._label)
        if len(cells) > _MOST_VALUES:
            self._title.value, cells = note(f"This column has {len(cells):,} different values, too many to list."), []
        counts, ticked_codes = np.bincount(codes + 1, minlength=len(cells) + 1)[1:], set(map(levels.code_of, ticked))
        self._cells = cells
        self._boxes += [ipw.Checkbox(indent=False, description_allow_html=True) for _ in cells[len(self._boxes) :]]
        for place, box in enumerate(self._boxes):
            set_visible(box, place < len(cells))
            box.description = html_text(f"{plain(cells[place])} ({counts[place]:,})") if place < len(cells) else ""
            box.value = place < len(cells) and place in ticked_codes
        self.children = [self._title, *self._boxes]
