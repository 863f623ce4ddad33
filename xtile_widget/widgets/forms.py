"""Choosing the outcome and the rows of a table."""

from collections.abc import Callable, Hashable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.columns import is_real_dtype
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.events import suggest_event_values
from xtile_widget.core.subsets import Subset
from xtile_widget.core.suggestions import suggest_follow_up, suggest_unit
from xtile_widget.widgets.choices import Choice, Ticks, first_named
from xtile_widget.widgets.parts import checkbox, note, on_change, row, set_visible

_MOST_TICKED_NUMBERS = 12


def number_in(box: ipw.Text) -> float | None:
    """None for an empty box."""
    try:
        return float(box.value) if box.value.strip() else None
    except ValueError:
        raise InputError(f"“{box.description}” must be a number such as 12.5, not {quote(box.value)}.") from None


def required(choice: Choice) -> Any:
    if choice.chosen is None:
        raise InputError(f"Choose a column under “{choice.description}”.")
    return choice.chosen


class FollowUpFields:
    """The time and event columns, and the values that mean the event. Guesses are filled in and marked as such."""

    def __init__(self) -> None:
        self._table = pd.DataFrame()
        self.time = Choice("Time", on_choose=self._follow_time)
        self.fill = Choice("Fill blank times from", "(none)")
        self.event = Choice("Event", on_choose=self._follow_event)
        self.values, self.hint = Ticks("The event is"), ipw.HTML()
        self.unit = ipw.Text(description="Time unit")
        self.row = row(self.time, self.event, self.values, self.hint)

    def load(self, table: pd.DataFrame) -> None:
        self._table = table
        time, event = suggest_follow_up(table)
        self.time.offer_columns(table, time)
        self.event.offer_columns(table, event)
        self.fill.offer_columns(table)
        self._follow_time()
        self._follow_event()
        if self.values.chosen or event is None:
            self.hint.value = note("Suggested: please check.") if time is not None or event is not None else ""

    def options(self) -> dict[str, Any]:
        time, event = required(self.time), required(self.event)
        if not self.values.chosen:
            raise InputError(f"Tick the value or values of {quote(event)} that mean that the event happened.")
        times = time if self.fill.chosen is None else [time, self.fill.chosen]
        return {"time": times, "event": event, "event_value": self.values.chosen}

    def _follow_time(self) -> None:
        self.unit.value = suggest_unit(self._table, self.time.chosen)

    def _follow_event(self) -> None:
        column = first_named(self._table, self.event.chosen)
        suggested = [] if column is None else suggest_event_values(column) or []
        self.values.offer(column, suggested)
        hint = "Suggested: please check." if suggested else "The coding does not say which: please tick."
        self.hint.value = "" if column is None else note(hint)


class RowFields:
    """A subgroup, and what to do about patients who have several rows."""

    def __init__(self) -> None:
        self._table = pd.DataFrame()
        self.column = Choice("Subgroup", "everyone", self._follow_column)
        self.values = Ticks("is")
        self.ends = [ipw.Text(description="from"), ipw.Text(description="to")]
        self.one_row_each = checkbox("Keep each patient's first row")
        self.row = row(self.column, self.values, *self.ends)

    def load(self, table: pd.DataFrame) -> None:
        self._table, self.one_row_each.value = table, False
        self.column.offer_columns(table)
        self._follow_column()

    def chooser(self, needed: list[Hashable], patient: Hashable | None = None) -> Callable[[pd.DataFrame], Subset]:
        """What the controls say now, to be applied in the background."""
        name, values, once = self.column.chosen, self.values.chosen, self.one_row_each.value
        ends = [number_in(box) for box in self.ends] if self._is_range else None

        def choose(table: pd.DataFrame) -> Subset:
            subset = Subset(table)
            if ends is not None:
                lowest, highest = ends
                known = table[name]
                subset = subset.within(
                    name, known.min() if lowest is None else lowest, known.max() if highest is None else highest
                )
            elif name is not None:
                subset = subset.with_values(name, values)
            return subset.one_row_each(needed, patient) if once else subset

        return choose

    def _follow_column(self) -> None:
        column = first_named(self._table, self.column.chosen)
        self._is_range = column is not None and is_real_dtype(column.dtype) and column.nunique() > _MOST_TICKED_NUMBERS
        self.values.offer(None if self._is_range else column)
        for box in self.ends:
            box.value = ""
            set_visible(box, self._is_range)


class OutcomeForm(ipw.VBox):
    """The options of `XTile`, between the controls `before` and `after` on its first line."""

    def __init__(self, before: list[ipw.Widget], after: list[ipw.Widget]) -> None:
        self.follow_up, self.rows = FollowUpFields(), RowFields()
        self.against = ipw.Dropdown(options=["survival", "another column"], description="Against")
        self.outcome = Choice("Outcome")
        self.max_time = ipw.Text(description="Censor at", placeholder="(never)")
        self.competing = Choice("Competing event", "other deaths, if any")
        self.strata, self.patient = Choice("Stratify by", "(none)"), Choice("Patient id", "automatic")
        self.min_group = ipw.Text("0.1", description="Smallest group's share")
        self.show_more = checkbox("More options")
        self._survival = row(self.follow_up.fill, self.follow_up.unit, self.max_time, self.competing)
        self._more = ipw.VBox(
            [row(self.against, self._survival), row(self.strata, self.min_group, self.patient, self.rows.one_row_each)]
        )
        first = row(*before, self.follow_up.row, self.outcome)
        super().__init__([first, self._more, row(self.rows.row, self.show_more, *after)])
        for control in (self.against, self.show_more):
            on_change(control, self._arrange)
        on_change(self.follow_up.event, self._offer_competing)
        self.load(pd.DataFrame())

    def load(self, table: pd.DataFrame) -> None:
        self._table = table
        self.follow_up.load(table)
        self.rows.load(table)
        for choice in (self.outcome, self.strata, self.patient):
            choice.offer_columns(table)
        self.max_time.value, self.min_group.value, self.against.index = "", "0.1", 0
        self._offer_competing()
        self._arrange()

    def options(self) -> dict[str, Any]:
        shared = {"strata": self.strata.chosen, "patient": self.patient.chosen, "min_group": number_in(self.min_group)}
        if self.against.index:
            return {"outcome": required(self.outcome), **shared}
        survival = {"max_time": number_in(self.max_time), "time_unit": self.follow_up.unit.value.strip() or None}
        return self.follow_up.options() | survival | {"competing_value": self.competing.chosen} | shared

    def reveal(self, error: Exception) -> None:
        """Open the options where one of them would settle the error."""
        if getattr(error, "asks", None) in ("time", "patient", "min_group", "competing_value"):
            self.show_more.value = True

    def _offer_competing(self) -> None:
        self.competing.offer_values(first_named(self._table, self.follow_up.event.chosen))

    def _arrange(self) -> None:
        is_survival = self.against.index == 0
        set_visible(self._more, self.show_more.value)
        set_visible(self.follow_up.row, is_survival)
        set_visible(self._survival, is_survival)
        set_visible(self.outcome, not is_survival)
