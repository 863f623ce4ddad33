"""Choosing the time and event columns, and saying how to read them."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.options import MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import Coding, Status, values_meaning
from xtile_widget.data.follow_up.suggestions import (
    have_one_endpoint,
    suggest_event_for,
    suggest_follow_up,
    suggest_start,
    suggest_time_for,
    suggest_unit,
)
from xtile_widget.data.follow_up.times import read_time_columns
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import prepare
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import paragraph, row, set_visible
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, first_named, required
from xtile_widget.widgets.forms.meanings import MeaningMenus
from xtile_widget.widgets.forms.repeated import Several
from xtile_widget.widgets.variables.sheet import VariableSheet

_SUGGESTED = "Suggested: please check."
_UNIT_OF_DATES = "months"


class FollowUpFields:
    """`row` has the controls that this table needs, and `more` the others. Guesses are marked as such."""

    def __init__(self, changes: Changes, sheet: VariableSheet) -> None:
        self._changes, self._sheet = changes, sheet
        self._times: Floats | None = None
        self.time = Choice(LABELS["time"], on_choose=self._follow_time)
        self.fill = Several("Fill blank times from", "(none)", changes)
        self.start = Choice(LABELS["start"], "(none)", self._follow_dates)
        self.unit = ipw.Text(description=LABELS["time_unit"])
        self.event = Choice(LABELS["event"], on_choose=self._follow_event)
        self.values, self.hint = MeaningMenus(changes), ipw.HTML()
        self.row, self.more = row(), row()
        self._suggested_fill: list[Any] = []
        self._suggested_unit = self._advice = ""
        changes.watch(self.time, self.start, self.event, self.unit)
        changes.listeners.append(self._show_hint)

    @property
    def _table(self) -> pd.DataFrame:
        return self._sheet.table

    def load(self, options: FollowUpOptions | None = None) -> None:
        """`options` is a recipe to fill in from. Without one the columns are suggested."""
        times, event, start = (
            (options.time, options.event, options.start) if options else suggest_follow_up(self._table)
        )
        self._offer(times, event, start)
        self._suggested_fill = [] if options else self.fill.chosen
        self._suggested_unit = self._usual_unit()
        self.unit.value = (options.time_unit or "") if options else self._suggested_unit
        self._read_times()
        self._offer_statuses()
        if options:
            self.values.fill(options.coding, self._times)
            if not self.values.is_complete and isinstance(options, Preparation):
                self._fill_as_prepared(options, options.coding)
        self.advise(_SUGGESTED if not options and (times or event is not None) else "")

    def follow_table(self) -> None:
        """Keep the choices whose columns the table has. If it has neither the time nor the event, suggest both."""
        time, event = self.time.chosen, self.event.chosen
        self._offer([time, *self.fill.chosen], event, self.start.chosen)
        if self.time.chosen is None and self.event.chosen is None:
            self.load()
            return
        if self.time.chosen is None and time is not None:
            self.unit.value = self._suggested_unit = ""
        self._read_times()
        if not self.values.keep_for(first_named(self._table, self.event.chosen), self._times):
            self._offer_statuses()

    def advise(self, advice: str) -> None:
        self._advice = advice
        self._show_hint()

    def _offer(self, times: Sequence[Hashable], event: Hashable | None, start: Hashable | None) -> None:
        self.time.offer_columns(self._table, times[0] if times else None)
        self.fill.offer_columns(self._table, times[1:])
        self.start.offer_columns(self._table, start)
        self.event.offer_columns(self._table, event)

    def _show_hint(self) -> None:
        is_open = self.event.chosen is not None and not self.values.is_complete
        advice = "" if is_open and self._advice == _SUGGESTED else self._advice
        text = f"{advice} Each value needs a meaning: check the menus.".strip() if is_open else advice
        self.hint.value = text and paragraph(text, "xt-check")

    def options(self) -> dict[str, Any]:
        required(self.time)
        return self._time_options() | {"event": required(self.event)} | self.statuses()

    def statuses(self) -> dict[str, Any]:
        return self.values.options(self._times)

    def _time_options(self) -> dict[str, Any]:
        return {
            "time": [self.time.chosen, *self.fill.chosen],
            "start": self.start.chosen,
            "time_unit": self.unit.value.strip() or None,
        }

    def reveal(self, error: Exception | None) -> None:
        """Bring up the control that would settle the error."""
        if isinstance(error, InputError) and error.asks in ("time", "start", "time_unit", "second_time_unit"):
            self._arrange(error.asks.removeprefix("second_"))

    def _fill_as_prepared(self, steps: Preparation, coding: Coding) -> None:
        """A recipe need not explain the values that its steps exclude, so those are shown as unknown."""
        with suppress(InputError):  # The analysis will say what is wrong.
            prepared = prepare(self._sheet.given, steps)
            status = Status.of(get_column(prepared.table, self.event.chosen, "event"))
            settled = status.settled(coding, None if self._times is None else self._times[prepared.rows])
            meanings = dict.fromkeys(self.values.menus, "unknown") | self.values.meanings | settled
            self.values.fill({each: values_meaning(meanings, each) for each in MEANINGS}, self._times)

    def _has_dates(self) -> bool:
        column = first_named(self._table, self.time.chosen)
        return column is not None and holds_dates(column)

    def _usual_unit(self) -> str:
        return _UNIT_OF_DATES if self._has_dates() else suggest_unit(self._table, self.time.chosen)

    def _follow_time(self) -> None:
        """A time brings along the event that is named for the same endpoint."""
        with self._changes.together():
            # What was suggested for one time does not suit another.
            if self._suggested_fill and self.fill.chosen == self._suggested_fill:
                self.fill.chosen = self._suggested_fill = []
            time, event = self.time.chosen, self.event.chosen
            self._take_time()
            if time is None:
                return
            is_paired = event is not None and have_one_endpoint([time], event) and not self._has_own_time(event)
            if not is_paired and (own := suggest_event_for(self._table, time)) not in (None, event):
                self.event.offer_columns(self._table, own)
                self._offer_statuses()
                self.advise(f"The event is now {own}, to go with {time}: please check.")
            if not self.fill.chosen and (times := suggest_time_for(self._table, self.event.chosen))[:1] == (time,):
                self.fill.chosen = self._suggested_fill = list(times[1:])
                self._follow_dates()

    def _has_own_time(self, event: Hashable) -> bool:
        own = suggest_time_for(self._table, event)
        return bool(own) and self.time.chosen not in own

    def _follow_event(self) -> None:
        """An event brings along its own time, if the present one is named for another endpoint."""
        with self._changes.together():
            time, event = self.time.chosen, self.event.chosen
            self.withdraw_answers()
            self._offer_statuses()
            if event is None or (time is not None and have_one_endpoint([time], event)):
                return
            if own := suggest_time_for(self._table, event):
                self._offer(own, event, self.start.chosen)
                self._suggested_fill = self.fill.chosen
                self._take_time()
                self.advise(f"The time is now {own[0]}, to go with {event}: please check.")

    def _take_time(self) -> None:
        if not self._has_dates():
            self.start.offer_columns(self._table)
        elif self.start.chosen is None:
            self.start.offer_columns(self._table, suggest_start(self._table))
        is_typed = self.unit.value.strip() not in ("", self._suggested_unit)
        if not is_typed or suggest_unit(self._table, self.time.chosen):
            self.unit.value = self._suggested_unit = self._usual_unit()
        self.withdraw_answers()
        self._follow_dates()

    def withdraw_answers(self) -> None:
        """What was confirmed about one endpoint does not hold for another."""
        if (stated := self._sheet.stated).confirm or stated.alive_with_death:
            self._sheet.load(self._sheet.given, replace(stated, confirm=(), alive_with_death=None))

    def _follow_dates(self) -> None:
        self._read_times()
        if not self.values.is_edited:
            self.values.fill({}, self._times)
        else:
            self.values.mind_blanks(self._times)

    def _offer_statuses(self) -> None:
        self.values.offer(first_named(self._table, self.event.chosen))
        self.values.fill({}, self._times)
        self.advise("" if self.event.chosen is None else _SUGGESTED)

    def _read_times(self) -> None:
        """They are evidence of what a flag means. What is wrong with them is said when the analysis runs."""
        self._times, asked = None, None
        try:
            if self.time.chosen is not None:
                options = self._sheet.options() | self._time_options() | {"event": self.event.chosen}
                columns = read_time_columns(self._table, FollowUpOptions.from_mapping(options))
                self._times = np.fmax.reduce([column.times for column in columns])
        except InputError as error:
            asked = error.asks
        self._arrange(asked)

    def _arrange(self, asked: str | None) -> None:
        has_dates = self.start.chosen is not None or self._has_dates()
        is_needed = {
            self.fill: has_dates or asked == "time" or bool(self.fill.chosen),
            self.start: has_dates,
            self.unit: has_dates or asked == "time_unit",
        }
        needed = [control for control in is_needed if is_needed[control]]
        self.row.children = [self.time, *needed, self.event, self.values, self.hint]
        self.more.children = [control for control in (self.fill, self.start, self.unit) if control not in needed]
        set_visible(self.more, bool(self.more.children))
