"""Choosing the patients and the outcome: the options of `XTile` and `screen` as a form."""

from collections.abc import Hashable, Iterable
from typing import Any

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.data.arms import suggest_treated
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import row, set_visible
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import first_named, required
from xtile_widget.widgets.forms.declared import DeclaredFields
from xtile_widget.widgets.forms.form import Form
from xtile_widget.widgets.forms.ticks import StraightLines, Ticks

_QUESTIONS = {
    "survival": "Does it predict survival?",
    "adjusted": "Does it add to other variables?",
    "benefit": "Does it say whom to treat?",
    "outcome": "Does it predict another column?",
}


class CohortForm(Form):
    """The fields that a study has too. The owner watches `limits` itself, since an explorer may follow them at once."""

    def __init__(self, changes: Changes, recipe: type[CutOptions], *names: str) -> None:
        super().__init__(changes)
        self.limits = LimitFields(recipe)
        self.fields = DeclaredFields(recipe, changes, "max_time", "fitted_on", "hazard", *names)
        self.linear = StraightLines(changes, lambda: (self.table, self._covariates()))
        self._survival = row(self.follow_up.more, self.fields["max_time"])

    @property
    def _has_competing(self) -> bool:
        return "competing" in self.follow_up.values.meanings.values()

    def _covariates(self) -> list[Hashable]:
        raise NotImplementedError

    def _load(self, recipe: CutOptions | None) -> None:
        self.fields.load(self.table, recipe)
        if recipe is not None:
            self.limits.fill(recipe)

    def _offer_columns(self) -> None:
        self.fields.offer_columns(self.table)

    def _forget_times(self) -> None:
        super()._forget_times()
        self.fields["max_time"].value = ""

    def _cohort_options(self, is_timed: bool) -> dict[str, Any]:
        options = self._table_options() | self.limits.options() | self.fields.options("fitted_on")
        if is_timed:
            options |= self.follow_up.options() | self.fields.options("max_time")
            options |= self.fields.options("hazard") if self._has_competing else {}
        return options | {"linear": self.linear.chosen}


class OutcomeForm(CohortForm):
    """`question` decides which controls are shown. The controls `beside` follow it, and `last` ends the form."""

    def __init__(
        self, changes: Changes, *beside: ipw.Widget, last: ipw.Widget | None = None, shows_limits: bool = True
    ) -> None:
        self.question = ipw.Dropdown(
            options=[(text, name) for name, text in _QUESTIONS.items()], description="Question"
        )
        super().__init__(changes, CutOptions, "outcome", "treatment", "adjust_for", "strata")
        fields, rows = self.fields, self.rows
        self._counted: tuple[Any, ...] = ()  # Only saved work says which value of a yes/no outcome is counted.
        self.treated = Ticks(LABELS["treated_value"], changes)
        self._arms = row(fields["treatment"], self.treated)
        min_group, min_events = ([control] if shows_limits else [] for control in self.limits.controls)
        others = row(fields["strata"], *rows.fields, fields["fitted_on"])
        self.more.add(row(self._survival, *min_events), others, self.linear)
        self.children = [
            row(self.question, *beside, self.follow_up.row),
            row(fields["outcome"], self._arms, fields["adjust_for"], fields["hazard"]),
            row(rows.rules, *min_group, *filter(None, [last])),
            self.more,
        ]
        fields["outcome"].on_choose(lambda: setattr(self, "_counted", ()))
        fields["treatment"].on_choose(self._offer_arms)
        changes.watch(self.question)
        changes.listeners.insert(0, self._arrange)

    @property
    def is_timed(self) -> bool:
        return self.question.value != "outcome"

    def ask_as(self, recipe: CutOptions) -> None:
        """Choose a recipe's question, but none of its columns."""
        asked = {"outcome": recipe.outcome is not None, "benefit": recipe.treatment is not None}
        asked["adjusted"] = bool(recipe.adjust_for)
        self.question.value = next((name for name, is_asked in asked.items() if is_asked), "survival")
        self.fields["hazard"].chosen = None if recipe.hazard == CutOptions.hazard else recipe.hazard

    def options(self) -> dict[str, Any]:
        question, fields = self.question.value, self.fields
        options = self._cohort_options(self.is_timed) | fields.options("strata") | {"adjust_for": self._covariates()}
        if question == "adjusted" and not options["adjust_for"]:
            raise InputError(f"Choose the other variables under “{LABELS['adjust_for']}”.")
        if question == "outcome":
            options |= {"outcome": required(fields["outcome"]), "event_value": self._counted, "min_events": 0}
        if question == "benefit":
            options |= {"treatment": required(fields["treatment"]), "treated_value": self.treated.chosen}
            options |= {"hazard": "cause-specific"} if self._has_competing else {}  # Benefit has no other test.
        return options

    def _covariates(self) -> list[Hashable]:
        return [] if self.question.value == "survival" else self.fields["adjust_for"].chosen

    def _load(self, recipe: CutOptions | None) -> None:
        super()._load(recipe)
        self._offer_arms(recipe.treated_value if recipe else ())
        self._counted = recipe.event_value if recipe and recipe.outcome is not None else ()
        if recipe is not None:
            self.ask_as(recipe)
        self.linear.tick(recipe.linear if recipe else ())

    def _offer_columns(self) -> None:
        super()._offer_columns()
        self._offer_arms(self.treated.chosen)

    def _offer_arms(self, treated: Iterable[object] = ()) -> None:
        column = first_named(self.table, self.fields["treatment"].chosen)
        self.treated.offer(column, [] if column is None else treated or suggest_treated(column))

    def _arrange(self) -> None:
        question = self.question.value
        for control in (self.follow_up.row, self._survival, self.limits.min_events):
            set_visible(control, self.is_timed)
        set_visible(self.fields["outcome"], question == "outcome")
        set_visible(self._arms, question == "benefit")
        set_visible(self.fields["adjust_for"], question != "survival")
        set_visible(self.fields["hazard"], self._has_competing and question in ("survival", "adjusted"))
