"""Choosing the validation patients."""

import threading
from collections.abc import Callable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.data.follow_up.second_cohort import STATUS_OPTIONS
from xtile_widget.data.matching.options import PREFIX, SecondTableOptions
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import on_change, paragraph, row, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, first_named, number_in, required
from xtile_widget.widgets.forms.ticks import Ticks
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.widgets.variables.second_cohort import SecondCohortFields
from xtile_widget.work.recipes import StudyRecipe

_WAYS = {
    "patients chosen at random": "random",
    "patients marked in a column": "column",
    "a second file": "file",
    "nobody": "none",
}
_USUAL_RATIO = 0.7
_LEAST_PERCENT, _MOST_PERCENT = 10, 90
_WITHOUT = "The P value then comes from permutations of the whole study, and every other figure is optimistic."


class SplitFields(ipw.VBox):
    """`matching` is for the second file's columns. It is wide, so the page shows it above the result."""

    def __init__(self, lock: threading.RLock, changes: Changes, on_file: Callable[[], object]) -> None:
        self._table, self._ratio = pd.DataFrame(), _USUAL_RATIO
        self.way = ipw.Dropdown(options=list(_WAYS.items()), description="Validate on")
        self.percent = ipw.Text(_as_percent(_USUAL_RATIO), description="Training (%)")
        self.seed = ipw.BoundedIntText(StudyRecipe.seed, max=2**53, description=LABELS["seed"])
        self.column = Choice(LABELS["split"], on_choose=self._offer_training)
        self.training = Ticks(LABELS["training"], changes)
        self.second = FilePicker(lock, "Second file", on_file)
        self.matching = SecondCohortFields(changes)
        self._by_column, self._without = row(self.column, self.training), ipw.HTML(paragraph(_WITHOUT, "xt-check"))
        controls = self.way, styled(self.percent, "xt-short"), self._by_column, self.seed, self._without
        super().__init__([row(*controls), self.second])
        on_change(self.way, self._arrange)
        changes.watch(self.way, self.percent, self.seed, self.column)
        self._arrange()

    def expect_second(self, is_expected: bool) -> None:
        """Saved work says which files it needs before its recipe can be filled in."""
        if is_expected != (self.way.value == "file"):
            self.way.value = "file" if is_expected else "random"

    def load(self, table: pd.DataFrame, recipe: StudyRecipe | None) -> None:
        self._table = table
        self.column.offer_columns(table, recipe and recipe.split)
        self._offer_training()
        if recipe is None:
            return
        self._ratio, self.seed.value = recipe.ratio or _USUAL_RATIO, recipe.seed
        self.percent.value = _as_percent(self._ratio)
        if recipe.ratio is not None or recipe.split is not None:
            self.way.value = "column" if recipe.ratio is None else "random"
        elif self.way.value != "file":
            self.way.value = "none"
        self.training.tick(recipe.training)

    def offer_columns(self, table: pd.DataFrame) -> None:
        self._table = table
        self.column.offer_columns(table, self.column.chosen)
        self.training.offer(first_named(table, self.column.chosen), self.training.chosen)

    def second_table(self) -> pd.DataFrame | None:
        return self.second.checked_table("the second file") if self.way.value == "file" else None

    def options(self) -> dict[str, Any]:
        options = {"seed": self.seed.value}
        if self.way.value == "random":
            return options | {"ratio": self._typed_ratio()}
        if self.way.value == "column":
            return options | {"split": required(self.column), "training": self.training.chosen}
        return options | (self.matching.options() if self.way.value == "file" else {})

    def second_statuses(self) -> dict[str, Any]:
        if self.way.value != "file":
            return {}
        stated = SecondTableOptions(**self.matching.options())
        return {PREFIX + name: getattr(stated, PREFIX + name) for name in STATUS_OPTIONS}

    def _typed_ratio(self) -> float:
        if self.percent.value == _as_percent(self._ratio):
            return self._ratio
        percent = number_in(self.percent)
        if percent is None or not _LEAST_PERCENT <= percent <= _MOST_PERCENT:
            raise InputError(f"“{self.percent.description}” must be from {_LEAST_PERCENT} to {_MOST_PERCENT}.")
        return round(percent / 100, 10)

    def _offer_training(self) -> None:
        self.training.offer(first_named(self._table, self.column.chosen))

    def _arrange(self) -> None:
        parts = {"random": [self.percent], "column": [self._by_column], "file": [self.second]}
        for way, controls in (parts | {"none": [self._without]}).items():
            for control in controls:
                set_visible(control, way == self.way.value)


def _as_percent(ratio: float) -> str:
    return f"{100 * ratio:.4g}"
