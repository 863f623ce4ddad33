"""The options of `discover` and of a signature's validation, as forms."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.core.results import html_text
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.covariates import covariates_in
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import beside, row, set_visible
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, first_named, required
from xtile_widget.widgets.forms.declared import DeclaredFields
from xtile_widget.widgets.forms.form import Form
from xtile_widget.widgets.forms.ticks import StraightLines
from xtile_widget.work.recipes import SignatureRecipe

_SOURCES = {"times": "a survival time", "column": "two classes", "limits": "early event or none"}


class _SignatureOutcomeForm(Form):
    """The outcome is a survival time or a column of classes. `settings` of the method outlast a change of file."""

    labels_name = SignatureRecipe.labels_name
    _TIMES: ClassVar[tuple[str, ...]]  # The options that are in the unit of the follow-up.

    def __init__(
        self, changes: Changes, fields: DeclaredFields, settings: DeclaredFields, sources: Sequence[str]
    ) -> None:
        super().__init__(changes)
        self.fields, self.settings = fields, settings
        self.source = ipw.Dropdown(options=[(_SOURCES[name], name) for name in sources], description="Outcome is")
        self.positive, self.negative = Choice(LABELS["positive"]), Choice(LABELS["negative"], "the other")
        self.linear = StraightLines(changes, lambda: (self.table, self._covariates()))
        self._by_column, self._by_time = row(fields["labels"], self.positive, self.negative), row(self.follow_up.row)
        self._outcome = row(self.source, self._by_column, self._by_time)
        self._further_times = row(self.follow_up.more)
        fields["labels"].on_choose(self._offer_classes)
        changes.watch(self.source, self.positive, self.negative)
        changes.listeners.insert(0, self._arrange)

    def _covariates(self) -> list[Hashable]:
        raise NotImplementedError

    def _load(self, recipe: Any) -> None:
        self.fields.load(self.table, recipe)
        self._offer_classes(*((recipe.positive, recipe.negative) if recipe else ()))
        if recipe is not None:
            self.settings.load(self.table, recipe)
            has_limits = getattr(recipe, "poor_before", None) is not None
            self.source.value = "limits" if has_limits else "times" if recipe.labels is None else "column"
        elif self.follow_up.time.chosen is None:
            self.source.value = "column"
        self.linear.tick(recipe.linear if recipe else ())

    def _offer_columns(self) -> None:
        self.fields.offer_columns(self.table)
        self._offer_classes(self.positive.chosen, self.negative.chosen)

    def _forget_times(self) -> None:
        super()._forget_times()
        for name in self._TIMES:
            self.fields[name].value = ""

    def _shared_options(self) -> dict[str, Any]:
        options = self.settings.options() | self._table_options() | {"linear": self.linear.chosen}
        if self.source.value != "column":
            return options | self.follow_up.options()
        classes = {"positive": self.positive.chosen, "negative": self.negative.chosen}
        return options | classes | {"labels": required(self.fields["labels"])}

    def _offer_classes(self, positive: object = None, negative: object = None) -> None:
        column = first_named(self.table, self.fields["labels"].chosen)
        self.positive.offer_values(column, positive)
        self.negative.offer_values(column, negative)
        set_visible(self.negative, len(self.negative.options) > 3)

    def _arrange(self) -> None:
        set_visible(self._by_column, self.source.value == "column")
        for control in (self._by_time, self._further_times):
            set_visible(control, self.source.value != "column")


class SignatureForm(_SignatureOutcomeForm):
    _TIMES = ("poor_before", "good_after")
    _LIMITS = (*_TIMES, "event_free")

    def __init__(self, changes: Changes) -> None:
        fields = DeclaredFields(SignatureRecipe, changes, "labels", *self._LIMITS, "adjust_for", "groups", "log")
        settings = DeclaredFields(SignatureRecipe, changes, *SearchOptions.declarations())
        super().__init__(changes, fields, settings, list(_SOURCES))
        self._is_format_1 = False  # Only saved work is.
        self._limits = row(*(fields[name] for name in self._LIMITS))
        self._by_time.children += (self._limits, fields["adjust_for"])
        patients = row(fields["groups"], *self.rows.fields)
        self.more.add(row(fields["log"], self._further_times), patients, row(*settings), self.linear)
        self.children = [self._outcome, self.rows.rules, self.more]

    def options(self) -> dict[str, Any]:
        options = self._shared_options() | self.fields.options("groups", "log")
        if self.source.value == "limits":
            options |= self.fields.options(*self._LIMITS)
            if not {"poor_before", "good_after"} <= options.keys():
                raise InputError("Give both times, in the unit of the time column. The ADA paper uses 5 and 10 years.")
        return options | {"adjust_for": self._covariates(), "format_1": self._is_format_1}

    def _covariates(self) -> list[Hashable]:
        return self.fields["adjust_for"].chosen if self.source.value == "times" else []

    def _load(self, recipe: SignatureRecipe | None) -> None:
        super()._load(recipe)
        self._is_format_1 = recipe is not None and recipe.format_1

    def _arrange(self) -> None:
        super()._arrange()
        set_visible(self._limits, self.source.value == "limits")
        set_visible(self.fields["adjust_for"], self.source.value == "times")


class ValidationForm(_SignatureOutcomeForm):
    _TIMES = ("horizons",)

    def __init__(self, changes: Changes) -> None:
        fields = DeclaredFields(ValidationRecipe, changes, "labels", "horizons", "clinical", "log")
        settings = DeclaredFields(
            ValidationRecipe, changes, "adjust_genes", "min_coverage", "random_sets", "seed", "rule"
        )
        super().__init__(changes, fields, settings, ["times", "column"])
        self._signature: Signature | None = None
        self._unit = ipw.HTML()
        self._by_time.children += (beside(fields["horizons"], self._unit),)
        patients = row(self.rows.rules, *self.rows.fields)
        self.more.add(row(*settings), row(fields["log"]), patients, self.linear, self._further_times)
        self.children = [self._outcome, fields["clinical"], self.more]

    def options(self) -> dict[str, Any]:
        horizons = self.fields.options("horizons") if self.source.value == "times" else {}
        return self._shared_options() | self.fields.options("clinical", "log") | horizons

    def follow(self, signature: Signature | None) -> None:
        """The signature's covariates fill in “Added value over”, unless the user has chosen others."""
        before, self._signature = self._signature, signature
        if self._covariates() in ([], covariates_in(self.table, before)):
            self.fields["clinical"].chosen = covariates_in(self.table, signature)

    def _covariates(self) -> list[Hashable]:
        return self.fields["clinical"].chosen

    def _load(self, recipe: ValidationRecipe | None) -> None:
        super()._load(recipe)
        if recipe is None:
            self.source.value = "column" if self.follow_up.time.chosen is None else "times"
            self.follow(self._signature)

    def _arrange(self) -> None:
        super()._arrange()
        unit, time = self.follow_up.unit.value.strip(), self.follow_up.time.chosen
        self._unit.value = html_text(unit or ("" if time is None else f"as in {time}"))
