"""A list of like controls that grows as the user fills it in."""

from collections.abc import Callable, Hashable, Sequence
from itertools import zip_longest
from typing import Any, Generic, TypeVar

import ipywidgets as ipw
import pandas as pd

from xtile_widget.widgets.common.parts import set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice

Line = TypeVar("Line", bound=ipw.DOMWidget)


class Repeated(ipw.Box, Generic[Line]):
    """One empty line always follows the last that is used. Lines are made as needed, and are never removed.

    `make` is told whether its line is the first. `is_used` says whether the user has filled a line in.
    """

    def __init__(self, changes: Changes, make: Callable[[bool], Line], is_used: Callable[[Line], bool]) -> None:
        self._changes, self._make, self._is_used = changes, make, is_used
        self.lines: list[Line] = []
        super().__init__()
        styled(self, "xt-row")
        changes.listeners.insert(0, self.arrange)
        self.arrange()

    @property
    def used(self) -> list[Line]:
        return [line for line in self.lines if self._is_used(line)]

    def paired_with(self, items: Sequence[Any]) -> list[tuple[Line, Any]]:
        """A line for each item, and then each further line with None."""
        while len(self.lines) <= len(items):
            with self._changes.muted():  # An empty line changes no request.
                self.lines.append(self._make(not self.lines))
            self.children = self.lines
        return list(zip_longest(self.lines, items))

    def arrange(self) -> None:
        used = max((place + 1 for place, line in enumerate(self.lines) if self._is_used(line)), default=0)
        for place, (line, _) in enumerate(self.paired_with(range(used))):
            set_visible(line, place <= used)


class Several(Repeated[Choice]):
    """Any number of a table's columns."""

    def __init__(self, label: str, blank: str, changes: Changes) -> None:
        self._table = pd.DataFrame()

        def make(is_first: bool) -> Choice:
            menu = Choice(label, blank) if is_first else Choice("and", "(no more)")
            menu.offer_columns(self._table)
            changes.watch(menu)
            return menu

        super().__init__(changes, make, lambda menu: menu.chosen is not None)

    @property
    def chosen(self) -> list[Hashable]:
        return list(dict.fromkeys(menu.chosen for menu in self.used))

    @chosen.setter
    def chosen(self, names: Sequence[Hashable]) -> None:
        self.offer_columns(self._table, names)

    def offer_columns(self, table: pd.DataFrame, chosen: Sequence[Hashable] = ()) -> None:
        self._table = table
        with self._changes.together():
            for menu, name in self.paired_with(chosen):
                menu.offer_columns(table, name)
