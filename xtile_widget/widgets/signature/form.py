"""Choosing the outcome and the search: the options of `discover` as a form."""

from collections.abc import Hashable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.levels import Levels
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.widgets.common.parts import checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import (
    Choice,
    Several,
    first_named,
    number_in,
    plain,
    required,
    whole_if_possible,
)
from xtile_widget.widgets.forms.follow_up import FollowUpFields
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.forms.straight_lines import StraightLines
from xtile_widget.widgets.guidance.fold import Fold
from xtile_widget.work.recipes import SignatureRecipe

_NUMBERS = [name for name in SearchOptions.declarations() if name != "separation"]
_UNDER_MORE = ("groups", "patient", "one_row_each", "separation", "log", "linear", *_NUMBERS)
_SOURCES = [("a survival time", "times"), ("two classes", "column"), ("early event or none", "limits")]


class SignatureForm(ipw.VBox):
    """`numbers` has a box for each number of the search; an empty one means the default."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._table = changes, pd.DataFrame()
        self.source = ipw.Dropdown(options=_SOURCES, description="Outcome is")
        self.labels = Choice(LABELS["labels"], on_choose=self._offer_classes)
        self.positive, self.negative = Choice(LABELS["positive"]), Choice(LABELS["negative"], "the other")
        self.follow_up, self.rows = FollowUpFields(changes), RowFields(changes)
        self.poor_before, self.good_after = (ipw.Text(description=LABELS[end]) for end in ("poor_before", "good_after"))
        self.event_free = Several(LABELS["event_free"], "the same", changes)
        self.covariates = Several(LABELS["adjust_for"], "(nothing)", changes)
        self.linear, self._is_format_1 = StraightLines(changes), False  # Only saved work is.
        self.groups, self.take_logs = Choice(LABELS["groups"], "one sample each"), checkbox(LABELS["log"])
        self.separation = ipw.Dropdown(options=[("Mann-Whitney U", "u"), ("t", "t")], description=LABELS["separation"])
        self.numbers = {name: _number_box(name) for name in _NUMBERS}
        self._by_column = row(self.labels, self.positive, self.negative)
        self._limits = row(self.poor_before, self.good_after, self.event_free)
        self._by_survival, self._times = (
            row(self.follow_up.row, self._limits, self.covariates),
            row(self.follow_up.more),
        )
        most_genes, *others = self.numbers.values()
        self.more = Fold(
            "More options",
            _UNDER_MORE,
            row(most_genes, self.take_logs, self._times),
            row(self.groups, self.rows.patient, self.rows.one_row_each),
            row(self.separation, *others),
            self.linear,
            self.rows.values.box,
        )
        self.show_more = self.more.switch
        super().__init__([row(self.source, self._by_column, self._by_survival), self.rows.row, self.more])
        changes.watch(self.source, self.labels, self.positive, self.negative, self.poor_before, self.good_after)
        changes.watch(self.groups, self.take_logs, self.separation, *self.numbers.values())
        changes.listeners.insert(0, lambda: self.linear.offer(self._table, self._adjusted_for))
        on_change(self.source, self._arrange)
        self._arrange()

    def load(self, table: pd.DataFrame, recipe: SignatureRecipe | None = None) -> None:
        """Offer a table's columns, with `recipe` filled in, or else with suggestions and the numbers as they are."""
        with self._changes.together():
            self._table = table
            self.follow_up.load(table, recipe if recipe and recipe.time else None)
            self.rows.load(table, recipe)
            self.labels.offer_columns(table, recipe and as_spelled(table, recipe.labels))
            self.groups.offer_columns(table, recipe and as_spelled(table, recipe.groups))
            self.event_free.offer_columns(table, recipe.event_free if recipe else ())
            self.covariates.offer_columns(table, recipe.adjust_for if recipe else ())
            self._offer_classes(*((recipe.positive, recipe.negative) if recipe else ()))
            if recipe is not None:
                self._fill(recipe)
            elif self.source.value == "times" and self.follow_up.event.chosen is None:
                self.source.value = "column"
            self.linear.offer(table, self._adjusted_for, recipe.linear if recipe else ())
            self._is_format_1 = recipe is not None and recipe.format_1

    @property
    def _adjusted_for(self) -> list[Hashable]:
        return self.covariates.chosen if self.source.value == "times" else []

    def options(self) -> dict[str, Any]:
        numbers = {name: number for name, box in self.numbers.items() if (number := number_in(box)) is not None}
        options: dict[str, Any] = {name: whole_if_possible(each) for name, each in numbers.items()}
        options |= {"groups": self.groups.chosen, "log": self.take_logs.value, "separation": self.separation.value}
        options |= self.rows.options() | {"format_1": self._is_format_1}
        if self.source.value == "times":
            return options | self.follow_up.options() | {"adjust_for": self._adjusted_for, "linear": self.linear.chosen}
        if self.source.value == "column":
            classes = {"positive": self.positive.chosen, "negative": self.negative.chosen}
            return options | {"labels": required(self.labels)} | classes
        limits = {"poor_before": number_in(self.poor_before), "good_after": number_in(self.good_after)}
        if None in limits.values():
            raise InputError("Give both times, in the unit of the time column. The ADA paper uses 5 and 10 years.")
        return options | self.follow_up.options() | limits | {"event_free": self.event_free.chosen}

    def reveal(self, error: Exception) -> None:
        """Open the options where one of them would settle the error."""
        self.follow_up.reveal(error)
        self.more.reveal(error)
        self.more.open_if(self.rows.values.reveal(error))

    def _fill(self, recipe: SignatureRecipe) -> None:
        given = recipe.arguments()
        self.source.value = "times" if recipe.has_times else "limits" if recipe.labels is None else "column"
        self.take_logs.value, self.separation.value = recipe.log, recipe.separation
        for name, box in (self.numbers | {"poor_before": self.poor_before, "good_after": self.good_after}).items():
            box.value = plain(given[name]) if name in given else ""
        self.show_more.value = any(name in given for name in _UNDER_MORE) or self.rows.values.is_used

    def _offer_classes(self, positive: object = None, negative: object = None) -> None:
        column = first_named(self._table, self.labels.chosen)
        for choice, value in ((self.positive, positive), (self.negative, negative)):
            choice.offer_values(column)
            if column is not None and value is not None:
                levels = Levels.of(column)
                choice.chosen = levels.cells[levels.codes[levels.members([value])[0].argmax()]]
        set_visible(self.negative, len(self.negative.options) > 3)

    def _arrange(self) -> None:
        set_visible(self._by_column, self.source.value == "column")
        set_visible(self._by_survival, self.source.value != "column")
        set_visible(self._limits, self.source.value == "limits")
        set_visible(self.covariates, self.source.value == "times")
        set_visible(self._times, self.source.value != "column")


def _number_box(name: str) -> ipw.Text:
    default = getattr(SearchOptions, name)
    return styled(
        ipw.Text(description=LABELS[name], placeholder="(any)" if default is None else plain(default)), "xt-short"
    )
