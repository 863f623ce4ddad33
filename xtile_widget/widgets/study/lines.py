"""The lines of the study form that repeat: a marker with its rule, and a variable with its reference level."""

from collections.abc import Hashable

import ipywidgets as ipw
import pandas as pd

from xtile_widget.cutpoints.scale import GROUP_NAMES
from xtile_widget.widgets.common.parts import on_change, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import MOST_VALUES, Choice, first_named, levels_of
from xtile_widget.widgets.forms.cut_points import PRESPECIFIED, SELECTED, CutPointRule
from xtile_widget.work.recipes import StudyRecipe

_SEARCHES: dict[int | str, str] = {1: "the best one", 2: "the best two", "auto": "as many as the data support"}


class MarkerLine(ipw.HBox):
    def __init__(self, changes: Changes, is_first: bool) -> None:
        self.cut_points = CutPointRule(changes, _SEARCHES)
        self.column = Choice("Marker", "choose…" if is_first else "(no more)", self._forget_cuts)
        super().__init__([self.column, self.cut_points])
        styled(self, "xt-row", "xt-line")
        on_change(self.column, lambda: set_visible(self.cut_points, self.column.chosen is not None))
        changes.watch(self.column)
        set_visible(self.cut_points, False)

    def load(self, table: pd.DataFrame, name: Hashable | None = None, recipe: StudyRecipe | None = None) -> None:
        self.column.offer_columns(table, name, every=True)
        self.cut_points.fill()
        if recipe is not None and name is not None:
            self.cut_points.fill(*recipe.setting("cuts", name))
            for rule in (PRESPECIFIED, SELECTED):  # The last takes precedence in a study.
                if cuts := recipe.setting(rule, name):
                    self.cut_points.fill(rule, cuts)

    def offer(self, table: pd.DataFrame) -> None:
        """Keep the marker if the table has it. Its cut-points go with it."""
        self.column.offer_columns(table, self.column.chosen, every=True)
        if self.column.chosen is None:
            self.cut_points.fill()

    def _forget_cuts(self) -> None:
        self.cut_points.fill(self.cut_points.rule.value)


class ReferenceLine(ipw.HBox):
    def __init__(self, changes: Changes, is_first: bool) -> None:
        self._table = pd.DataFrame()
        self._markers: list[Hashable] = []
        self.column = Choice("Reference level of" if is_first else "and of", "(the defaults)", self._offer_levels)
        self.level = Choice("is")
        super().__init__([self.column, self.level])
        styled(self, "xt-row", "xt-line")
        changes.watch(self.column, self.level)

    def offer(
        self, table: pd.DataFrame, markers: list[Hashable], covariates: list[Hashable], name: object, level: object
    ) -> None:
        self._table, self._markers = table, markers
        self.column.offer(dict.fromkeys([*markers, *covariates]), name)
        self._offer_levels(level)

    def _offer_levels(self, level: object = None) -> None:
        column = first_named(self._table, self.column.chosen)
        is_marker = self.column.chosen in self._markers
        levels = [*(GROUP_NAMES[2] if is_marker else levels_of(column).cells[:MOST_VALUES]), level]
        self.level.offer(dict.fromkeys(each for each in levels if column is not None and each is not None), level)
        set_visible(self.level, column is not None)
