"""Choosing the patients and the outcome: the options of `XTile` and `screen` as a form."""

from collections.abc import Collection
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.cutpoints.options import NOT_ASKED, CutOptions
from xtile_widget.widgets.common.parts import on_change, row, set_visible
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Several, number_in, plain
from xtile_widget.widgets.forms.follow_up import FollowUpFields
from xtile_widget.widgets.forms.question import QuestionFields
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.guidance.fold import Fold

_UNDER_MORE = ("patient", "one_row_each", "max_time", "strata", "fitted_on", "min_events", "linear")
_FITTED_ON = [("(it is no score)", ""), ("these patients", "these"), ("others", "others")]


class CohortForm(ipw.VBox):
    """Follow-up, who is included, and the limits. Subclasses lay them out, and the owner watches `limits` itself."""

    def __init__(self, changes: Changes, under_more: Collection[str] = ()) -> None:
        self._changes = changes
        self.follow_up, self.rows, self.limits = FollowUpFields(changes), RowFields(changes), LimitFields()
        self.max_time = ipw.Text(description=LABELS["max_time"], placeholder="(never)")
        self.fitted_on = ipw.Dropdown(options=_FITTED_ON, description=LABELS["fitted_on"])
        self.more = Fold("More options", (*_UNDER_MORE, *under_more))
        self.show_more, self._survival = self.more.switch, row(self.follow_up.more, self.max_time)
        super().__init__()
        changes.watch(self.max_time, self.fitted_on)

    @property
    def _has_competing(self) -> bool:
        return "competing" in self.follow_up.values.meanings.values()

    def reveal(self, error: Exception) -> None:
        """Open the options where one of them would settle the error."""
        self.follow_up.reveal(error)
        self.more.reveal(error)
        self.more.open_if(self.rows.values.reveal(error))

    def _load_cohort(self, table: pd.DataFrame, options: CutOptions | None) -> None:
        is_timed = options is None or options.outcome is None
        self.follow_up.load(table, options if is_timed else None)
        self.rows.load(table, options)
        self.max_time.value = plain(options.max_time) if options and options.max_time else ""
        fitted_on = (options and options.fitted_on) or ""
        self.fitted_on.options = [*_FITTED_ON, *[("(not asked)", NOT_ASKED)] * (fitted_on == NOT_ASKED)]
        self.fitted_on.value = fitted_on
        if options is not None:
            self.limits.fill(options)
            given = options.arguments()
            self.show_more.value = any(name in given for name in _UNDER_MORE) or self.rows.values.is_used

    def _cohort_options(self, is_timed: bool = True) -> dict[str, Any]:
        shared = self.rows.options() | self.limits.options() | {"fitted_on": self.fitted_on.value or None}
        return shared | self.follow_up.options() | {"max_time": number_in(self.max_time)} if is_timed else shared


class OutcomeForm(CohortForm):
    """The controls `beside` follow the question. Where nothing is searched there are no limits to show."""

    def __init__(self, changes: Changes, *beside: ipw.Widget, shows_limits: bool = True) -> None:
        super().__init__(changes)
        rows, self.question = self.rows, QuestionFields(changes)
        self.strata = Several(LABELS["strata"], "(none)", changes)
        others = row(self.strata, rows.patient, rows.one_row_each, self.fitted_on)
        min_group, min_events = ([control] if shows_limits else [] for control in self.limits.controls)
        self.more.add(row(self._survival, *min_events), others, self.question.linear, rows.values.box)
        rows.values.listeners.append(lambda: self.question.offer_columns(rows.values.table))
        first = row(self.question.menu, *beside, self.follow_up.row)
        self.children = [first, self.question.row, row(rows.row, *min_group), self.more]
        on_change(self.question.menu, self._arrange)
        changes.listeners.insert(0, lambda: self.question.offer_hazard(self._has_competing))
        self._arrange()

    def load(self, table: pd.DataFrame, options: CutOptions | None = None) -> None:
        """Offer a table's columns, with `options` filled in, or else with suggestions and the limits as they are."""
        with self._changes.together():
            self._load_cohort(table, options)
            table = self.rows.values.table
            self.question.load(table, options)
            self.strata.offer_columns(table, options.strata if options else ())

    def options(self) -> dict[str, Any]:
        shared = {"strata": self.strata.chosen} | self._cohort_options(self.question.is_timed)
        return shared | self.question.options(self._has_competing)

    def _arrange(self) -> None:
        for control in (self.follow_up.row, self._survival, self.limits.min_events):
            set_visible(control, self.question.is_timed)
