"""Rows of tick boxes: for the values of a column, and for the covariates that must enter as straight lines."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd

from xtile_widget.core.results import html_text
from xtile_widget.data.columns import as_spelled
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import MOST_VALUES, as_text, first_named, levels_of, too_many_values


class TickBoxes(ipw.HBox):
    """A box for each of some items. Boxes are made as needed and used again."""

    def __init__(self, label: str, changes: Changes) -> None:
        self._changes, self.label_text, self._title = changes, label, ipw.HTML(html_text(label))
        self._items: list[Any] = []
        self.boxes: list[ipw.Checkbox] = []
        super().__init__([self._title])
        set_visible(styled(self, "xt-row"), False)

    @property
    def chosen(self) -> list[Any]:
        return [item for item, box in zip(self._items, self.boxes, strict=False) if box.value]

    def _show(self, items: list[Any], labels: Sequence[object], ticked: Collection[int]) -> None:
        self._items = items
        with self._changes.together():
            for _ in items[len(self.boxes) :]:
                self.boxes.append(ipw.Checkbox(indent=False, description_allow_html=True))
                self._changes.watch(self.boxes[-1])
            for place, box in enumerate(self.boxes):
                box.description, box.value = html_text(labels[place]) if place < len(items) else "", place in ticked
                set_visible(box, place < len(items))
            self.children = [self._title, *self.boxes]


class Ticks(TickBoxes):
    """The values of a column, each with its count."""

    _column: pd.Series | None = None

    @property
    def is_listed(self) -> bool:
        return bool(self._items)

    def tick(self, values: Iterable[object]) -> None:
        self.offer(self._column, values)

    def offer(self, column: pd.Series | None, ticked: Iterable[object] = ()) -> None:
        self._column, levels = column, levels_of(column)
        cells, self._title.value = levels.cells, html_text(self.label_text)
        if len(cells) > MOST_VALUES:
            self._title.value, cells = too_many_values(len(cells)), []
        counts = np.bincount(levels.codes + 1, minlength=len(cells) + 1)[1:]
        labels = [f"{as_text(cell)} ({count:,})" for cell, count in zip(cells, counts, strict=False)]
        set_visible(self, column is not None)
        self._show(cells, labels, [code for code in map(levels.code_of, ticked) if code is not None])


class StraightLines(TickBoxes):
    """The covariates that could enter as splines. `covariates` gives the table and its chosen columns."""

    option_names = ("linear",)

    def __init__(self, changes: Changes, covariates: Callable[[], tuple[pd.DataFrame, Iterable[Hashable]]]) -> None:
        super().__init__(LABELS["linear"], changes)
        self._covariates, self._offered = covariates, (0, list[Hashable]())
        changes.listeners.insert(0, self._follow_covariates)

    def tick(self, names: Iterable[Hashable]) -> None:
        table, covariates = self._covariates()
        self._offered = id(table), list(covariates)
        numeric = [name for name in dict.fromkeys(self._offered[1]) if _may_be_numeric(first_named(table, name))]
        ticked = [as_spelled(table, name) for name in names]
        set_visible(self, bool(numeric))
        self._show(numeric, numeric, [place for place, name in enumerate(numeric) if name in ticked])

    def _follow_covariates(self) -> None:
        table, covariates = self._covariates()
        if (id(table), list(covariates)) != self._offered:
            self.tick(self.chosen)


def _may_be_numeric(column: pd.Series | None) -> bool:
    """Cells such as "46 years" are read as numbers too."""
    cells = pd.Series([] if column is None else column.dropna().astype(str).unique(), dtype=object)
    return len(cells) > 2 and bool(cells.str.match(r"\W*\d").sum() > 2)
