"""The options of `study` as a form."""

import threading
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from typing import Any

import ipywidgets as ipw

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.cutpoints.limits import MOST_CUTS
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.matching.options import SecondTableOptions
from xtile_widget.widgets.common.parts import row, set_visible
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.cut_points import PRESPECIFIED, SELECTED
from xtile_widget.widgets.forms.outcome import CohortForm
from xtile_widget.widgets.forms.repeated import Repeated
from xtile_widget.widgets.study.lines import MarkerLine, ReferenceLine
from xtile_widget.widgets.study.split import SplitFields
from xtile_widget.work.recipes import StudyRecipe

_OF_THE_MODEL = ("covariates", "compare_with", "times", "permutations")


class StudyForm(CohortForm):
    """`on_file` is called when the second file comes or goes."""

    def __init__(self, lock: threading.RLock, changes: Changes, on_file: Callable[[], object]) -> None:
        super().__init__(changes, StudyRecipe, *_OF_THE_MODEL)
        fields, rows = self.fields, self.rows
        self._offered: tuple[list[Hashable], list[Hashable]] = [], []
        self.markers = Repeated(changes, self._marker_line, lambda line: line.column.chosen is not None)
        self.references = Repeated(changes, self._reference_line, lambda line: line.column.chosen is not None)
        self.references.option_names = ("reference",)
        self.split = SplitFields(lock, changes, on_file)
        groups = [(str(cuts + 1), cuts) for cuts in range(1, MOST_CUTS + 1)]
        self.risk_cuts = ipw.Dropdown(options=groups, value=StudyRecipe.risk_cuts, description="Risk groups")
        self.risk_cuts.option_names = ("risk_cuts",)
        self.more.add(
            self.references,
            self.linear,
            row(self.risk_cuts, fields["times"], *self.limits.controls, fields["permutations"]),
            row(self._survival, *rows.fields, fields["fitted_on"]),
        )
        self.children = [
            row(self.follow_up.row, fields["hazard"]),
            self.markers,
            row(fields["covariates"], fields["compare_with"]),
            self.split,
            rows.rules,
            self.more,
        ]
        changes.watch(self.risk_cuts, *self.limits.controls)
        changes.listeners.insert(0, self._follow_choices)

    def options(self) -> dict[str, Any]:
        return self._first_options() | self.split.options()

    def _first_options(self) -> dict[str, Any]:
        if not self.markers.used:
            raise InputError("Choose at least one column under “Marker”.")
        rules: dict[str, dict[Hashable, Any]] = {"cuts": {}, PRESPECIFIED: {}, SELECTED: {}}
        for line in self.markers.used:
            rule = line.cut_points.rule.value
            if line.cut_points.is_typed:
                rules[rule][line.column.chosen] = line.cut_points.typed_cuts()
            elif rule != 1:
                rules["cuts"][line.column.chosen] = rule
        if lacking := [line.column.chosen for line in self.references.used if line.level.chosen is None]:
            raise InputError(f"Choose the reference level of {quote(lacking[0])}, under “More options”.")
        return {
            **self._cohort_options(is_timed=True),
            **self.fields.options(*_OF_THE_MODEL),
            **rules,
            "markers": self._variables[0],
            "reference": {line.column.chosen: line.level.chosen for line in self.references.used},
            "risk_cuts": self.risk_cuts.value,
        }

    def statuses(self, are_doubtful: bool) -> dict[str, Any]:
        first, second = super().statuses(are_doubtful), self.split.second_statuses()
        if are_doubtful and second and not second["second_event_value"]:
            raise InputError(
                "Which value means the event in the second file? Say so with ", Option("second_event_value"), "."
            )
        return first | second

    def clear_statuses(self, roles: Collection[str]) -> None:
        super().clear_statuses(roles)
        if "validation" in roles:
            self.split.matching.statuses.clear()

    @property
    def _variables(self) -> tuple[list[Hashable], list[Hashable]]:
        return [line.column.chosen for line in self.markers.used], self.fields["covariates"].chosen

    def _covariates(self) -> list[Hashable]:
        return [*self.fields["covariates"].chosen, self.fields["compare_with"].chosen]

    def _load(self, recipe: Any) -> None:
        super()._load(recipe)
        self.split.load(self.table, recipe)
        for line, name in self.markers.paired_with(recipe.markers if recipe else ()):
            line.load(self.table, name, recipe)
        self.linear.tick(recipe.linear if recipe else ())
        references = recipe.reference if recipe else ()
        self._offer_references([(as_spelled(self.table, name), levels[0]) for name, levels in references])
        if recipe is not None:
            self.risk_cuts.value = recipe.risk_cuts
        self._match_second(recipe)

    def _marker_line(self, is_first: bool) -> MarkerLine:
        line = MarkerLine(self._changes, is_first)
        line.column.offer_columns(self.table, every=True)
        return line

    def _reference_line(self, is_first: bool) -> ReferenceLine:
        line = ReferenceLine(self._changes, is_first)
        line.offer(self.table, *self._offered, None, None)
        return line

    def _offer_references(self, references: Sequence[tuple[Hashable, object]]) -> None:
        self._offered = self._variables
        with self._changes.together():
            for line, reference in self.references.paired_with(references):
                line.offer(self.table, *self._offered, *(reference or (None, None)))

    def _follow_choices(self) -> None:
        set_visible(self.fields["hazard"], self._has_competing)
        if self._variables != self._offered:
            self._offer_references([(line.column.chosen, line.level.chosen) for line in self.references.used])
        self._match_second()

    def _match_second(self, recipe: StudyRecipe | None = None) -> None:
        """The second file is matched to the columns that the form has chosen, as soon as it has chosen enough."""
        options, table = None, self.split.second.table if self.split.way.value == "file" else None
        if table is not None:
            with suppress(InputError):
                options = StudyRecipe(**self._first_options())
        self.split.matching.follow(options, self.sheet.given, table)
        if recipe is not None and table is not None:
            self.split.matching.fill(table, SecondTableOptions.from_mapping(vars(recipe)))

    def _offer_columns(self) -> None:
        super()._offer_columns()
        self.split.offer_columns(self.table)
        for line in self.markers.lines:
            line.offer(self.table)
        self._offer_references([(line.column.chosen, line.level.chosen) for line in self.references.used])

    def _forget_times(self) -> None:
        super()._forget_times()
        self.fields["times"].value = ""
