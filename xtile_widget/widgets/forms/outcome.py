"""Choosing the outcome: the options of `XTile` and `screen` as a form."""

from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.widgets.common.parts import checkbox, on_change, row, set_visible
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Several, number_in, plain
from xtile_widget.widgets.forms.follow_up import FollowUpFields
from xtile_widget.widgets.forms.question import QuestionFields
from xtile_widget.widgets.forms.rows import RowFields

_UNDER_MORE = ("patient", "one_row_each", "max_time", "strata", "fitted_on")
_FITTED_ON = [("(it is no score)", None), ("these patients", "these"), ("others", "others")]


class OutcomeForm(ipw.VBox):
    """The controls `before` open its first line, and those `after` end its last. The owner watches `limits` itself."""

    def __init__(self, changes: Changes, before: list[ipw.Widget], after: list[ipw.Widget]) -> None:
        self._changes = changes
        self.follow_up, self.rows, self.limits = FollowUpFields(changes), RowFields(changes), LimitFields()
        self.question = QuestionFields(changes)
        self.max_time = ipw.Text(description=LABELS["max_time"], placeholder="(never)")
        self.strata = Several(LABELS["strata"], "(none)", changes)
        self.fitted_on = ipw.Dropdown(options=_FITTED_ON, description=LABELS["fitted_on"])
        self.show_more = checkbox("More options")
        follow_up = self.follow_up
        self._survival = row(follow_up.more, self.max_time)
        self._more = ipw.VBox(
            [self._survival, row(self.strata, self.rows.patient, self.rows.one_row_each, self.fitted_on)]
        )
        self.add_options(self.rows.values.box)
        self.rows.values.listeners.append(lambda: self.question.offer_columns(self.rows.values.table))
        lines = [row(self.question.menu, *before, follow_up.row), self.question.row, self._more]
        super().__init__([*lines, row(self.rows.row, self.limits, self.show_more, *after), self.rows.values.answers])
        for control in (self.question.menu, self.show_more):
            on_change(control, self._arrange)
        changes.watch(self.max_time, self.fitted_on)
        changes.listeners.insert(0, lambda: self.question.offer_hazard(self._has_competing))
        self._arrange()

    @property
    def _has_competing(self) -> bool:
        return "competing" in self.follow_up.values.meanings.values()

    def load(self, table: pd.DataFrame, options: CutOptions | None = None) -> None:
        """Offer a table's columns, with `options` filled in, or else with suggestions and the limits as they are."""
        with self._changes.together():
            is_timed = options is None or options.outcome is None
            self.follow_up.load(table, options if is_timed else None)
            self.rows.load(table, options)
            table = self.rows.values.table
            self.question.load(table, options)
            self.strata.offer_columns(table, options.strata if options else ())
            self.max_time.value = plain(options.max_time) if options and options.max_time else ""
            self.fitted_on.value = options and options.fitted_on
            if options is not None:
                self.limits.fill(options)
                self.show_more.value = any(getattr(options, name) for name in _UNDER_MORE)
                self.show_more.value |= self.rows.values.is_used

    def options(self) -> dict[str, Any]:
        shared = {"strata": self.strata.chosen, "fitted_on": self.fitted_on.value}
        shared |= self.rows.options() | self.limits.options()
        if self.question.is_timed:
            shared |= self.follow_up.options() | {"max_time": number_in(self.max_time)}
        return shared | self.question.options(self._has_competing)

    def add_options(self, line: ipw.Widget) -> None:
        """A line of the owner's, under “More options”."""
        self._more.children += (line,)

    def reveal(self, error: Exception) -> None:
        """Open the options where one of them would settle the error."""
        self.follow_up.reveal(error)
        if self.rows.values.reveal(error) or (isinstance(error, InputError) and error.asks in _UNDER_MORE):
            self.show_more.value = True

    def _arrange(self) -> None:
        set_visible(self._more, self.show_more.value)
        for control in (self.follow_up.row, self._survival, self.limits.min_events):
            set_visible(control, self.question.is_timed)
