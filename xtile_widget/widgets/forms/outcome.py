"""Choosing the outcome: the options of `XTile` and `screen` as a form."""

from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.data.columns import as_spelled
from xtile_widget.widgets.common.parts import checkbox, on_change, row, set_visible
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, Several, number_in, plain, required
from xtile_widget.widgets.forms.follow_up import FollowUpFields
from xtile_widget.widgets.forms.rows import RowFields

_UNDER_MORE = ("patient", "one_row_each", "max_time", "strata")


class OutcomeForm(ipw.VBox):
    """The controls `before` open its first line, and those `after` end its last. The owner watches `limits` itself."""

    def __init__(self, changes: Changes, before: list[ipw.Widget], after: list[ipw.Widget]) -> None:
        self._changes = changes
        self._counted: tuple[Any, ...] = ()
        self.follow_up, self.rows, self.limits = FollowUpFields(changes), RowFields(changes), LimitFields()
        self.against = ipw.Dropdown(options=["survival", "another column"], description="Against")
        self.outcome = Choice(LABELS["outcome"], on_choose=lambda: setattr(self, "_counted", ()))
        self.max_time = ipw.Text(description=LABELS["max_time"], placeholder="(never)")
        self.strata = Several(LABELS["strata"], "(none)", changes)
        self.show_more = checkbox("More options")
        follow_up = self.follow_up
        self._survival = row(follow_up.more, self.max_time)
        self._more = ipw.VBox(
            [row(self.against, self._survival), row(self.strata, self.rows.patient, self.rows.one_row_each)]
        )
        self.add_options(self.rows.values.box)
        self.rows.values.listeners.append(
            lambda: self.outcome.offer_columns(self.rows.values.table, self.outcome.chosen)
        )
        first = row(*before, follow_up.row, self.outcome)
        super().__init__([first, self._more, row(self.rows.row, self.limits, self.show_more, *after)])
        self.children += (self.rows.values.answers,)
        for control in (self.against, self.show_more):
            on_change(control, self._arrange)
        changes.watch(self.against, self.outcome, self.max_time)
        self._arrange()

    def load(self, table: pd.DataFrame, options: CutOptions | None = None) -> None:
        """Offer a table's columns, with `options` filled in, or else with suggestions and the limits as they are."""
        with self._changes.together():
            is_timed = options is None or options.outcome is None
            self.follow_up.load(table, options if is_timed else None)
            self.rows.load(table, options)
            table = self.rows.values.table
            self.outcome.offer_columns(table, options and as_spelled(table, options.outcome))
            self.strata.offer_columns(table, options.strata if options else ())
            self.max_time.value = plain(options.max_time) if options and options.max_time else ""
            self.against.index = 0 if is_timed else 1
            self._counted = options.event_value if options and not is_timed else ()
            if options is not None:
                self.limits.fill(options)
                self.show_more.value = not is_timed or any(getattr(options, name) for name in _UNDER_MORE)
                self.show_more.value |= self.rows.values.is_used

    def options(self) -> dict[str, Any]:
        shared = {"strata": self.strata.chosen} | self.rows.options() | self.limits.options()
        if self.against.index:
            return shared | {"outcome": required(self.outcome), "event_value": self._counted, "min_events": 0}
        return shared | self.follow_up.options() | {"max_time": number_in(self.max_time)}

    def add_options(self, line: ipw.Widget) -> None:
        """A line of the owner's, under “More options”."""
        self._more.children += (line,)

    def reveal(self, error: Exception) -> None:
        """Open the options where one of them would settle the error."""
        self.follow_up.reveal(error)
        if self.rows.values.reveal(error) or (isinstance(error, InputError) and error.asks in _UNDER_MORE):
            self.show_more.value = True

    def _arrange(self) -> None:
        is_timed = self.against.index == 0
        set_visible(self._more, self.show_more.value)
        for control in (self.follow_up.row, self._survival, self.limits.min_events):
            set_visible(control, is_timed)
        set_visible(self.outcome, not is_timed)
