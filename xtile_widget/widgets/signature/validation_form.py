"""The options of a validation as a form."""

from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.results import html_text
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.covariates import covariates_in
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.widgets.common.parts import beside, checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import (
    Choice,
    Several,
    first_named,
    number_in,
    numbers_in,
    plain,
    required,
    whole_if_possible,
)
from xtile_widget.widgets.forms.follow_up import FollowUpFields
from xtile_widget.widgets.forms.rows import RowFields
from xtile_widget.widgets.forms.straight_lines import StraightLines
from xtile_widget.widgets.guidance.fold import Fold

_NUMBERS = ("min_coverage", "random_sets", "seed")
_UNDER_MORE = ("log", "where", "patient", "one_row_each", "adjust_genes", *_NUMBERS)
_RULES = [("its weights", None), ("the paper's ten up minus ten down", "paper")]


class ValidationForm(ipw.VBox):
    """`counts` is the files' control."""

    def __init__(self, changes: Changes, counts: ipw.Dropdown) -> None:
        self._changes, self._counts, self._table = changes, counts, pd.DataFrame()
        self._signature: Signature | None = None
        self.source = ipw.Dropdown(options=["a survival time", "two classes"], description="Outcome is")
        self.follow_up, self.rows = FollowUpFields(changes), RowFields(changes)
        self.labels = Choice(LABELS["labels"], on_choose=self._offer_classes)
        self.positive, self.negative = Choice(LABELS["positive"]), Choice(LABELS["negative"], "the other")
        self.horizons = ipw.Text(description=LABELS["horizons"], placeholder="(none)")
        self.clinical = Several(LABELS["clinical"], "(nothing)", changes)
        self.linear = StraightLines(changes)
        self.adjust_genes = ipw.Textarea(
            description=LABELS["adjust_genes"], placeholder="Paste symbols, such as AURKA, PCNA, TOP2A", rows=3
        )
        self.rule, self.take_logs = ipw.Dropdown(options=_RULES, description=LABELS["rule"]), checkbox(LABELS["log"])
        self.numbers = {
            name: styled(
                ipw.Text(description=LABELS[name], placeholder=plain(getattr(ValidationRecipe, name))), "xt-short"
            )
            for name in _NUMBERS
        }
        self._by_column = row(self.labels, self.positive, self.negative)
        self._unit = ipw.HTML()
        self._by_time = row(self.follow_up.row, beside(self.horizons, self._unit))
        self.more = Fold(
            "More options",
            _UNDER_MORE,
            row(self.adjust_genes, *self.numbers.values()),
            row(self.rule, self.take_logs),
            row(self.rows.row, self.rows.patient, self.rows.one_row_each),
            self.linear,
            self.follow_up.more,
            self.rows.values.box,
        )
        self.show_more = self.more.switch
        super().__init__([row(self.source, self._by_column, self._by_time), self.clinical, self.more])
        changes.listeners.append(self._show_unit)
        changes.listeners.insert(0, lambda: self.linear.offer(self._table, self.clinical.chosen))
        changes.watch(self.source, self.labels, self.positive, self.negative, self.horizons, self.adjust_genes)
        changes.watch(self.rule, self.take_logs, *self.numbers.values())
        on_change(self.source, self._arrange)
        self._arrange()

    def load(self, table: pd.DataFrame) -> None:
        """Another cohort has its own columns, unit of time and scale."""
        with self._changes.together():
            self._table = table
            self.follow_up.load(table)
            self.rows.load(table)
            self.labels.offer_columns(table)
            self.clinical.offer_columns(table, covariates_in(table, self._signature))
            self._offer_classes()
            self.horizons.value, self.take_logs.value = "", False
            self.source.index = int(self.follow_up.time.chosen is None)

    def follow(self, signature: Signature | None) -> None:
        """Its covariates fill “Added value over”, unless the user has chosen others."""
        if self.clinical.chosen in ([], covariates_in(self._table, self._signature)):
            with self._changes.together():
                self.clinical.chosen = covariates_in(self._table, signature)
        self._signature = signature

    def options(self) -> dict[str, Any]:
        numbers = {name: number for name, box in self.numbers.items() if (number := number_in(box)) is not None}
        options: dict[str, Any] = {name: whole_if_possible(number) for name, number in numbers.items()}
        options |= {"clinical": self.clinical.chosen, "adjust_genes": self.adjust_genes.value, "rule": self.rule.value}
        options |= {"linear": self.linear.chosen}
        options |= {"log": self.take_logs.value, "counts": self._counts.value} | self.rows.options()
        if self.source.index:
            classes = {"positive": self.positive.chosen, "negative": self.negative.chosen}
            return options | {"labels": required(self.labels)} | classes
        return (
            options
            | self.follow_up.options()
            | {"horizons": [whole_if_possible(at) for at in numbers_in(self.horizons)]}
        )

    def reveal(self, error: Exception) -> None:
        """Open the options where one of them would settle the error."""
        self.follow_up.reveal(error)
        self.more.reveal(error)
        self.more.open_if(self.rows.values.reveal(error))

    def _show_unit(self) -> None:
        unit, time = self.follow_up.unit.value.strip(), self.follow_up.time.chosen
        self._unit.value = html_text(unit or ("" if time is None else f"as in {time}"))

    def _offer_classes(self) -> None:
        for choice in (self.positive, self.negative):
            choice.offer_values(first_named(self._table, self.labels.chosen))
        set_visible(self.negative, len(self.negative.options) > 3)

    def _arrange(self) -> None:
        set_visible(self._by_column, bool(self.source.index))
        set_visible(self._by_time, not self.source.index)
