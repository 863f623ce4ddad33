"""Choosing the time and event columns."""

from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.events import suggest_event_values
from xtile_widget.data.suggestions import suggest_follow_up, suggest_unit
from xtile_widget.widgets.common.parts import note, row
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, Several, Ticks, first_named, required


class FollowUpFields:
    """`row` has the main controls; the owner places the others. Guesses are filled in and marked as such."""

    def __init__(self, changes: Changes) -> None:
        self._table = pd.DataFrame()
        self.time = Choice(LABELS["time"], on_choose=self._follow_time)
        self.fill = Several("Fill blank times from", "(none)", changes)
        self.event = Choice(LABELS["event"], on_choose=self._follow_event)
        self.values, self.hint = Ticks(LABELS["event_value"], changes), ipw.HTML()
        self.competing = Ticks(LABELS["competing_value"], changes)
        self.unit = ipw.Text(description=LABELS["time_unit"])
        self.row = row(self.time, self.event, self.values, self.hint)
        changes.watch(self.time, self.event, self.unit)

    def load(self, table: pd.DataFrame, options: Any = None) -> None:
        """`options` is a recipe to fill in from. Without one the columns are suggested."""
        self._table = table
        time, event = (options.time[0], options.event) if options else suggest_follow_up(table)
        self.time.offer_columns(table, as_spelled(table, time))
        self.event.offer_columns(table, as_spelled(table, event))
        self.fill.offer_columns(table, options.time[1:] if options else ())
        self._follow_time()
        self._follow_event()
        if options:
            self.values.tick(options.event_value or self.values.chosen)
            self.competing.tick(getattr(options, "competing_value", ()))
            self.unit.value, self.hint.value = getattr(options, "time_unit", None) or "", ""
        elif self.values.chosen or event is None:
            self.hint.value = note("Suggested: please check.") if time is not None or event is not None else ""

    def options(self) -> dict[str, Any]:
        time, event = required(self.time), required(self.event)
        if not self.values.chosen:
            raise InputError(f"Tick the value or values of {quote(event)} that mean that the event happened.")
        return {"time": [time, *self.fill.chosen], "event": event, "event_value": self.values.chosen}

    def further_options(self) -> dict[str, Any]:
        return {"time_unit": self.unit.value.strip() or None, "competing_value": self.competing.chosen}

    def _follow_time(self) -> None:
        self.unit.value = suggest_unit(self._table, self.time.chosen)

    def _follow_event(self) -> None:
        column = first_named(self._table, self.event.chosen)
        suggested = [] if column is None else suggest_event_values(column) or []
        self.values.offer(column, suggested)
        self.competing.offer(column if column is not None and column.nunique() > 2 else None)
        hint = "Suggested: please check." if suggested else "The coding does not say which: please tick."
        self.hint.value = "" if column is None else note(hint)
