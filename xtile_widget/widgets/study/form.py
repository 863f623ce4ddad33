"""The options of `study` as a form."""

import threading
from collections.abc import Callable, Hashable, Sequence
from itertools import zip_longest
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.data.columns import as_spelled
from xtile_widget.widgets.common.parts import row, set_visible, styled
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, Several, numbers_in
from xtile_widget.widgets.forms.outcome import CohortForm
from xtile_widget.widgets.forms.question import hazard_menu
from xtile_widget.widgets.forms.straight_lines import StraightLines
from xtile_widget.widgets.study.lines import Lines, MarkerLine, ReferenceLine
from xtile_widget.widgets.study.split import SplitFields
from xtile_widget.work.recipes import StudyRecipe

_UNDER_MORE = (
    *("reference", "risk_cuts", "times", "permutations", "min_group", "min_events"),
    *("second_event_value", "second_competing_value"),
)


class StudyForm(CohortForm):
    """`on_file` hears when the second file comes or goes."""

    def __init__(self, lock: threading.RLock, changes: Changes, on_file: Callable[[], object]) -> None:
        super().__init__(changes, _UNDER_MORE)
        rows = self.rows
        self._offered: tuple[list[Hashable], list[Hashable]] = [], []
        self.markers, self.references = Lines(self._marker_line), Lines(self._reference_line)
        self.covariates = Several(LABELS["covariates"], "(none)", changes)
        self.compare_with, self.hazard = Choice(LABELS["compare_with"], "(nothing)"), hazard_menu()
        self.linear = StraightLines(changes)
        self.split = SplitFields(lock, changes, on_file)
        groups = [(str(cuts + 1), cuts) for cuts in range(1, 5)]
        self.risk_cuts = ipw.Dropdown(options=groups, value=StudyRecipe.risk_cuts, description="Risk groups")
        self.times = ipw.Text(description=LABELS["times"], placeholder="automatic, or such as 36; 60")
        self.permutations = ipw.BoundedIntText(StudyRecipe.permutations, max=10**9, description=LABELS["permutations"])
        self.limits.min_events.value = StudyRecipe.min_events
        self.more.add(
            rows.values.box,
            self.references,
            self.linear,
            row(self.risk_cuts, styled(self.times, "xt-wide"), *self.limits.controls, self.permutations),
            row(self._survival, rows.patient, rows.one_row_each, self.fitted_on),
            self.split.coding,
        )
        self.children = [
            row(self.follow_up.row, self.hazard),
            self.markers,
            row(self.covariates, self.compare_with),
            self.split,
            rows.row,
            self.more,
        ]
        rows.values.listeners.append(self._follow_derived)
        changes.watch(self.compare_with, self.hazard, self.risk_cuts, self.times, self.permutations)
        changes.listeners.insert(0, self._follow_choices)
        self.limits.on_choose(changes.announce)

    def load(self, table: pd.DataFrame, recipe: StudyRecipe | None = None) -> None:
        """Offer a table's columns, with `recipe` filled in, or else with suggestions."""
        with self._changes.together():
            self._load_cohort(table, recipe)
            self.split.load(table, recipe, self.follow_up.event.chosen)
            table, markers = self.rows.values.table, recipe.markers if recipe else ()
            for line, name in zip_longest(self.markers.at_least(len(markers) + 1), markers):
                line.load(table, name, recipe)
            self.covariates.offer_columns(table, recipe.covariates if recipe else ())
            self.compare_with.offer_columns(table, recipe and as_spelled(table, recipe.compare_with))
            self.linear.offer(table, self._uncut, recipe.linear if recipe else ())
            references = recipe.reference if recipe else ()
            self._offer_references([(as_spelled(table, name), levels[0]) for name, levels in references])
            self.times.value = "; ".join(str(time).removesuffix(".0") for time in recipe.times) if recipe else ""
            if recipe is not None:
                self.hazard.value, self.risk_cuts.value = recipe.hazard, recipe.risk_cuts
                self.permutations.value = recipe.permutations
                self.more.open_if(any(name in recipe.arguments() for name in _UNDER_MORE))

    def options(self) -> dict[str, Any]:
        if not self.markers.used:
            raise InputError("Choose at least one column under “Marker”.")
        cutting: dict[str, dict[Hashable, Any]] = {"cuts": {}, "fixed": {}, "chosen": {}}
        for line in self.markers.used:
            option, values = line.setting()
            if (option, values) != ("cuts", (1,)):
                cutting[option][line.column.chosen] = values[0] if option == "cuts" else values
        if lacking := [line.column.chosen for line in self.references.used if line.level.chosen is None]:
            raise InputError(f"Choose the reference level of {quote(lacking[0])}, under “More options”.")
        return {
            **self._cohort_options(),
            **self.split.options(),
            **cutting,
            **({"hazard": self.hazard.value} if self._has_competing else {}),
            "markers": self._variables[0],
            "covariates": self.covariates.chosen,
            "compare_with": self.compare_with.chosen,
            "linear": self.linear.chosen,
            "reference": {line.column.chosen: line.level.chosen for line in self.references.used},
            "risk_cuts": self.risk_cuts.value,
            "times": numbers_in(self.times),
            "permutations": self.permutations.value,
        }

    @property
    def _variables(self) -> tuple[list[Hashable], list[Hashable]]:
        return [line.column.chosen for line in self.markers.used], self.covariates.chosen

    @property
    def _uncut(self) -> list[Hashable]:
        return [*self.covariates.chosen, self.compare_with.chosen]

    def _marker_line(self, is_first: bool) -> MarkerLine:
        line = MarkerLine(self._changes, is_first)
        line.load(self.rows.values.table, None, None)
        return line

    def _reference_line(self, is_first: bool) -> ReferenceLine:
        line = ReferenceLine(self._changes, is_first)
        line.offer(self.rows.values.table, *self._offered, None, None)
        return line

    def _offer_references(self, references: Sequence[tuple[Hashable, object]]) -> None:
        self._offered = self._variables
        with self._changes.together():
            for line, reference in zip_longest(self.references.at_least(len(references) + 1), references):
                line.offer(self.rows.values.table, *self._offered, *(reference or (None, None)))

    def _follow_choices(self) -> None:
        set_visible(self.hazard, self._has_competing)
        self.linear.offer(self.rows.values.table, self._uncut)
        self.split.follow_event(self.follow_up.event.chosen)
        if self._variables != self._offered:
            self._offer_references([(line.column.chosen, line.level.chosen) for line in self.references.used])

    def _follow_derived(self) -> None:
        table = self.rows.values.table
        for menu in (self.compare_with, *(line.column for line in self.markers.lines)):
            menu.offer_columns(table, menu.chosen, every=menu is not self.compare_with)
        self.covariates.offer_columns(table, self.covariates.chosen)
