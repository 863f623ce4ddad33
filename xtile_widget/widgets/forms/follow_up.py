"""Choosing the time and event columns, and saying how to read them."""

from contextlib import suppress
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.options import DATE_ORDERS, MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import Coding, Status, values_meaning
from xtile_widget.data.follow_up.suggestions import suggest_follow_up, suggest_start, suggest_unit
from xtile_widget.data.follow_up.times import read_time_columns
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import prepare
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import paragraph, row, set_visible
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, first_named, required
from xtile_widget.widgets.forms.meanings import MeaningMenus
from xtile_widget.widgets.forms.repeated import Several

_SUGGESTED = "Suggested: please check."
_UNIT_OF_DATES = "months"


class FollowUpFields:
    """`row` has the controls that this table needs, and `more` the others. Guesses are marked as such."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._table = changes, pd.DataFrame()
        self._times: Floats | None = None
        self.time = Choice(LABELS["time"], on_choose=self._follow_time)
        self.fill = Several("Fill blank times from", "(none)", changes)
        self.start = Choice(LABELS["start"], "(none)", self._follow_dates)
        self.date_order = Choice(LABELS["date_order"], on_choose=self._follow_dates)
        self.unit = ipw.Text(description=LABELS["time_unit"])
        self.event = Choice(LABELS["event"], on_choose=self._follow_event)
        self.values, self.hint = MeaningMenus(changes), ipw.HTML()
        self.row, self.more = row(), row()
        self._suggested_fill: list[Any] = []
        self._suggested_unit = ""
        changes.watch(self.time, self.start, self.date_order, self.event, self.unit)

    def load(self, table: pd.DataFrame, options: FollowUpOptions | None = None) -> None:
        """`options` is a recipe to fill in from. Without one the columns are suggested."""
        self._table = table
        times, event, start = (options.time, options.event, options.start) if options else suggest_follow_up(table)
        self.time.offer_columns(table, times[0] if times else None)
        self.fill.offer_columns(table, times[1:])
        self.start.offer_columns(table, start)
        self.date_order.offer(DATE_ORDERS, options and options.date_order, DATE_ORDERS.__getitem__)
        self.event.offer_columns(table, event)
        self._suggested_fill = [] if options else self.fill.chosen
        self._suggested_unit = self._usual_unit()
        self.unit.value = (options.time_unit or "") if options else self._suggested_unit
        self._read_times()
        self._follow_event()
        if options:
            self.values.fill(options.coding, self._times)
            if not self.values.is_complete and isinstance(options, Preparation):
                self._fill_as_prepared(options, options.coding)
            self.hint.value = ""
        elif event is None and times:
            self.hint.value = paragraph(_SUGGESTED, "xt-check")

    def options(self) -> dict[str, Any]:
        required(self.time)
        return self._time_options() | {"event": required(self.event)} | self.statuses()

    def statuses(self) -> dict[str, Any]:
        return self.values.options(self._times)

    def _time_options(self) -> dict[str, Any]:
        return {
            "time": [self.time.chosen, *self.fill.chosen],
            "start": self.start.chosen,
            "date_order": self.date_order.chosen,
            "time_unit": self.unit.value.strip() or None,
        }

    def reveal(self, error: Exception | None) -> None:
        """Bring up the control that would settle the error."""
        if isinstance(error, InputError) and error.asks in ("time", "start", "date_order", "time_unit"):
            self._arrange(error.asks)

    def _fill_as_prepared(self, steps: Preparation, coding: Coding) -> None:
        """A recipe need not explain the values that its steps exclude, so those are shown as unknown."""
        with suppress(InputError):  # The analysis will say what is wrong.
            prepared = prepare(self._table, steps)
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
        with self._changes.together():
            # What was suggested for one time does not suit another.
            if self._suggested_fill and self.fill.chosen == self._suggested_fill:
                self.fill.chosen = self._suggested_fill = []
            if not self._has_dates():
                self.start.offer_columns(self._table)
                self.date_order.offer(DATE_ORDERS, None, DATE_ORDERS.__getitem__)
            elif self.start.chosen is None:
                self.start.offer_columns(self._table, suggest_start(self._table))
            is_typed = self.unit.value.strip() not in ("", self._suggested_unit)
            if not is_typed or suggest_unit(self._table, self.time.chosen):
                self.unit.value = self._suggested_unit = self._usual_unit()
            self._follow_dates()

    def _follow_dates(self) -> None:
        self._read_times()
        if not self.values.is_edited:
            self._suggest_meanings()
        else:
            self.values.mind_blanks(self._times)

    def _follow_event(self) -> None:
        self.values.offer(first_named(self._table, self.event.chosen))
        self._suggest_meanings()

    def _suggest_meanings(self) -> None:
        self.values.fill({}, self._times)
        hint = _SUGGESTED if self.values.is_complete else "Each value needs a meaning: check the menus."
        self.hint.value = "" if self.event.chosen is None else paragraph(hint, "xt-check")

    def _read_times(self) -> None:
        """They are evidence of what a flag means. What is wrong with them is said when the analysis runs."""
        self._times, asked = None, None
        try:
            if self.time.chosen is not None:
                columns = read_time_columns(self._table, FollowUpOptions(**self._time_options()))
                self._times = np.fmax.reduce([column.times for column in columns])
        except InputError as error:
            asked = error.asks
        self._arrange(asked)

    def _arrange(self, asked: str | None) -> None:
        has_dates = self.start.chosen is not None or self._has_dates()
        is_needed = {
            self.fill: has_dates or asked == "time" or bool(self.fill.chosen),
            self.start: has_dates,
            self.date_order: asked == "date_order" or self.date_order.chosen is not None,
            self.unit: has_dates,
        }
        needed = [control for control in is_needed if is_needed[control]]
        self.row.children = [self.time, *needed, self.event, self.values, self.hint]
        self.more.children = [control for control in (self.fill, self.start, self.unit) if control not in needed]
        set_visible(self.more, bool(self.more.children))
