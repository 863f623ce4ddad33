"""A menu for each value of the event column, which says what it means."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.results import html_text
from xtile_widget.data.follow_up.options import MEANINGS
from xtile_widget.data.follow_up.status import Coding, Meanings, Status, values_meaning
from xtile_widget.widgets.common.parts import set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import MOST_VALUES, Choice, too_many_values

_MANY_OPEN = 3


class MeaningMenus(ipw.HBox):
    """Menus are made as needed and used again. `rest` sets all that are still open."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._is_setting = changes, False
        self._status = self._offered = Status.of(pd.Series([], dtype=object))
        self._menus: list[Choice] = []
        self._too_many = ipw.HTML()
        self._times: Floats | None = None
        self.is_edited = False
        self.rest = Choice("All the others", on_choose=self._follow_rest)
        super().__init__()
        styled(self, "xt-row")

    @property
    def offstage(self) -> list[ipw.Widget]:
        return [*self._menus, self.rest, self._too_many]

    @property
    def menus(self) -> dict[str, Choice]:
        """By folded value."""
        return dict(zip(self._status.cells, self._menus, strict=False)) if self._is_listed else {}

    @property
    def meanings(self) -> Meanings:
        return {value: menu.chosen for value, menu in self.menus.items() if menu.chosen}

    @property
    def is_complete(self) -> bool:
        return len(self.meanings) == len(self._status.cells)

    @property
    def _is_listed(self) -> bool:
        return len(self._status.cells) <= MOST_VALUES

    def offer(self, column: pd.Series | None) -> None:
        self._offered = Status.of(pd.Series([], dtype=object) if column is None else column)
        self._list(self._offered)
        self.is_edited = False

    def _list(self, status: Status) -> None:
        self._status = status
        while self._is_listed and len(self._menus) < len(status.cells):
            menu = Choice("", on_choose=self._follow_menu)
            menu.description_allow_html = True
            menu.offer(MEANINGS)
            self._changes.watch(menu)
            self._menus.append(menu)
        counts = status.counts
        for value, menu in self.menus.items():
            menu.description = html_text(f"{status.spelled([value])} ({counts[value]:,})")
        self._too_many.value = too_many_values(len(status.cells))
        self.children = [*self.menus.values(), self.rest] if self._is_listed else [self._too_many]

    def fill(self, coding: Coding, times: Floats | None) -> None:
        """With what was stated and what follows from it or, if nothing was, with what is evident."""
        self._times = times
        self._list(self._offered.with_blank_level(coding, times))
        self._set(self._status.known(coding, times))
        self.is_edited = any(coding.values())

    def keep_for(self, column: pd.Series | None, times: Floats | None) -> bool:
        """Keep the user's meanings for a changed column, unless it seems to be coded otherwise. True if they are kept.

        It must still have an event and a censored value, and its events must not newly have the longer follow-up.
        """
        if column is None or not self.is_edited:
            return False
        offered, before = Status.of(column), self.meanings
        status = offered.with_blank_level({each: values_meaning(before, each) for each in MEANINGS}, times)
        kept = {value: meaning for value, meaning in before.items() if value in status.cells}
        is_atypical = self._is_atypical(status, kept, times)
        if not {"event", "censored"} & {*before.values()} <= {*kept.values()} or is_atypical > self._was_atypical:
            return False
        self._offered, self._times = offered, times
        self._list(status)
        self._set({value: "unknown" for value, kind in status.kinds.items() if kind == "unknown"} | kept)
        return True

    @property
    def _was_atypical(self) -> bool:
        return self._is_atypical(self._status, self.meanings, self._times)

    @staticmethod
    def _is_atypical(status: Status, meanings: Meanings, times: Floats | None) -> bool:
        events, censored = (values_meaning(meanings, each) for each in ("event", "censored"))
        return status.may_be_reversed and bool(status.longer_follow_up_warning(events, censored, times))

    def clear(self) -> None:
        self._set({})
        self.is_edited = True

    def mind_blanks(self, times: Floats | None) -> None:
        """Other times may make a blank worth asking about. The answers so far stay."""
        self._times, meanings, status = times, self.meanings, self._status.with_blank_level({}, times)
        if status is not self._status:
            self._list(status)
            self._set(meanings)

    def options(self, times: Floats | None = None) -> dict[str, list[Any]]:
        """The event alone where that says it all, and else every meaning."""
        status, meanings = self._status, self.meanings
        if not self._is_listed:
            raise InputError(f"{quote(status.name)} has too many different values to be the event. Choose another.")
        if not self.is_complete or "event" not in meanings.values():
            raise status.question(meanings, times)
        coding = {each: [status.cells[value] for value in values_meaning(meanings, each)] for each in MEANINGS}
        is_plain = len(meanings) <= 2 and status.known({"event": coding["event"]}) == meanings
        return {f"{each}_value": cells if each == "event" or not is_plain else [] for each, cells in coding.items()}

    def _set(self, meanings: Meanings) -> None:
        with self._setting():
            for value, menu in self.menus.items():
                menu.chosen = meanings.get(value)
            self.rest.offer(MEANINGS)
        set_visible(self.rest, len(self.menus) - len(meanings) >= _MANY_OPEN)

    @contextmanager
    def _setting(self) -> Iterator[None]:
        with self._changes.together():
            self._is_setting = True
            try:
                yield
            finally:
                self._is_setting = False

    def _follow_menu(self) -> None:
        """One answer is enough where the other values follow from it."""
        if self._is_setting:
            return
        self.is_edited, meanings = True, self.meanings
        if len(self.menus) == 2 or "event" in meanings.values():
            known = self._status.known({each: values_meaning(meanings, each) for each in MEANINGS})
            # Of several codes, none is taken to be censored just because another is the event.
            is_guess = len(self.menus) - len(meanings) > 1
            self._set(meanings | {value: each for value, each in known.items() if not is_guess or each != "censored"})

    def _follow_rest(self) -> None:
        self.is_edited = True
        self._set(dict.fromkeys(self.menus, self.rest.chosen) | self.meanings)
