"""One choice of question, which shows only its own controls."""

from collections.abc import Hashable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.data.arms import suggest_treated
from xtile_widget.data.columns import as_spelled
from xtile_widget.widgets.common.parts import on_change, row, set_visible
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, Several, Ticks, first_named, required
from xtile_widget.widgets.forms.straight_lines import StraightLines

_QUESTIONS = {
    "survival": "Does it predict survival?",
    "adjusted": "Does it add to other variables?",
    "benefit": "Does it say whom to treat?",
    "outcome": "Does it predict another column?",
}
_HAZARDS = {"subdistribution": "the cumulative incidence", "cause-specific": "the cause-specific hazard"}


def hazard_menu() -> ipw.Dropdown:
    return ipw.Dropdown(options=[(text, name) for name, text in _HAZARDS.items()], description=LABELS["hazard"])


class QuestionFields:
    """`menu` chooses the question, and `row` has what that question needs."""

    def __init__(self, changes: Changes) -> None:
        self._table = pd.DataFrame()
        self._counted: tuple[Any, ...] = ()  # Only saved work says which value of a yes/no outcome is counted.
        self.menu = ipw.Dropdown(options=[(text, name) for name, text in _QUESTIONS.items()], description="Question")
        self.outcome = Choice(LABELS["outcome"], on_choose=lambda: setattr(self, "_counted", ()))
        self.treatment = Choice(LABELS["treatment"], on_choose=self._offer_arms)
        self.treated = Ticks(LABELS["treated_value"], changes)
        self.covariates = Several(LABELS["adjust_for"], "(none)", changes)
        self.linear, self.hazard = StraightLines(changes), hazard_menu()
        self._arms = row(self.treatment, self.treated)
        self.row = row(self.outcome, self._arms, self.covariates, self.hazard)
        changes.listeners.insert(0, lambda: self.linear.offer(self._table, self._adjusted_for))
        changes.watch(self.menu, self.outcome, self.treatment, self.hazard)
        on_change(self.menu, self._arrange)
        self.offer_hazard(False)
        self._arrange()

    @property
    def is_timed(self) -> bool:
        return self.menu.value != "outcome"

    @property
    def _adjusted_for(self) -> list[Hashable]:
        return [] if self.menu.value == "survival" else self.covariates.chosen

    def load(self, table: pd.DataFrame, options: CutOptions | None) -> None:
        self._table = table
        self.outcome.offer_columns(table, options and as_spelled(table, options.outcome))
        self.treatment.offer_columns(table, options and as_spelled(table, options.treatment))
        self.covariates.offer_columns(table, options.adjust_for if options else ())
        self._offer_arms()
        self._counted = options.event_value if options and options.outcome is not None else ()
        if options is not None:
            self.treated.tick(options.treated_value or self.treated.chosen)
            self.ask_as(options)
        self.linear.offer(table, self._adjusted_for, options.linear if options else ())

    def ask_as(self, options: CutOptions) -> None:
        """Choose their question, but none of their columns."""
        self.hazard.value = options.hazard
        asked = {
            "outcome": options.outcome is not None,
            "benefit": options.treatment is not None,
            "adjusted": options.adjust_for,
        }
        self.menu.value = next((name for name, is_asked in asked.items() if is_asked), "survival")

    def offer_columns(self, table: pd.DataFrame) -> None:
        """The table has gained or lost a derived column."""
        self._table = table
        self.outcome.offer_columns(table, self.outcome.chosen)
        self.covariates.offer_columns(table, self.covariates.chosen)

    def offer_hazard(self, has_competing: bool) -> None:
        set_visible(self.hazard, has_competing and self.menu.value in ("survival", "adjusted"))

    def options(self, has_competing: bool) -> dict[str, Any]:
        question = self.menu.value
        if question == "adjusted" and not self.covariates.chosen:
            raise InputError(f"Choose the other variables under “{LABELS['adjust_for']}”.")
        options: dict[str, Any] = {"adjust_for": self._adjusted_for, "linear": self.linear.chosen}
        if question == "outcome":
            return options | {"outcome": required(self.outcome), "event_value": self._counted, "min_events": 0}
        if question == "benefit":
            options |= {"treatment": required(self.treatment), "treated_value": self.treated.chosen}
        hazard = "cause-specific" if question == "benefit" else self.hazard.value  # Benefit has no other test.
        return options | {"hazard": hazard} if has_competing else options

    def _offer_arms(self) -> None:
        column = first_named(self._table, self.treatment.chosen)
        self.treated.offer(column, [] if column is None else suggest_treated(column))

    def _arrange(self) -> None:
        set_visible(self.outcome, self.menu.value == "outcome")
        set_visible(self._arms, self.menu.value == "benefit")
        set_visible(self.covariates, self.menu.value != "survival")
