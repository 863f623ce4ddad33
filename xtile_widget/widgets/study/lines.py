"""The study form's lines that repeat: a marker with its rule, and a variable with its reference level."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.cutpoints.scale import GROUP_NAMES
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.levels import Levels
from xtile_widget.widgets.common.parts import on_change, set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, entries_in, first_named, plain, with_point
from xtile_widget.work.recipes import StudyRecipe

_RULES = {
    "once, where it is best": 1,
    "twice, where it is best": 2,
    "as the data support": "auto",
    "as fixed in advance": "fixed",
    "as chosen by eye": "chosen",
}
_TYPED = ("chosen", "fixed")  # In the order in which a study heeds them.
_MOST_LEVELS = 40


class Line(ipw.HBox):
    def __init__(self, column: Choice, *others: ipw.Widget) -> None:
        self.column = column
        super().__init__([column, *others])
        styled(self, "xt-row")


class MarkerLine(Line):
    def __init__(self, changes: Changes, is_first: bool) -> None:
        self._given: tuple[Any, ...] = ()
        self.rule = ipw.Dropdown(options=list(_RULES.items()), description="Cut")
        self.cuts = styled(ipw.Text(description="at", placeholder="such as 50, or 20; 50"), "xt-wide")
        column = Choice("Marker", "choose…" if is_first else "(no more)", lambda: self._show_cuts(()))
        super().__init__(column, self.rule, self.cuts)
        self.rule.observe(self._forget_chosen, "value")
        for control in (column, self.rule):
            on_change(control, self._arrange)
        changes.watch(column, self.rule, self.cuts)
        self._arrange()

    def load(self, table: pd.DataFrame, name: Hashable | None, recipe: StudyRecipe | None) -> None:
        self.column.offer_columns(table, as_spelled(table, name), every=True)
        rule, cuts = 1, ()
        if recipe is not None and name is not None:
            typed = [(option, cuts) for option in _TYPED if (cuts := recipe.setting(option, name))]
            rule, cuts = typed[0] if typed else ((recipe.setting("cuts", name) or (1,))[0], ())  # type: ignore[assignment]
        self.rule.value = rule
        self._show_cuts(cuts)

    def setting(self) -> tuple[str, tuple[Any, ...]]:
        """The option that cuts this marker, and its values."""
        if self.rule.value not in _TYPED:
            return "cuts", (self.rule.value,)
        if self._given and self.cuts.value == _text_of(self._given):  # A label may itself hold a semicolon.
            return self.rule.value, self._given
        if not (cuts := entries_in(self.cuts)):
            raise InputError(f"Type where to cut {quote(self.column.chosen)}, or let the search find the place.")
        return self.rule.value, tuple(_as_cut(with_point(cut)) for cut in cuts)

    def _forget_chosen(self, change: Any) -> None:
        """Cut-points that were selected after inspecting the data do not become prespecified through the menu."""
        if change.old == "chosen":
            self._show_cuts(())

    def _show_cuts(self, cuts: tuple[Any, ...]) -> None:
        self._given, self.cuts.value = cuts, _text_of(cuts)

    def _arrange(self) -> None:
        is_used = self.column.chosen is not None
        set_visible(self.rule, is_used)
        set_visible(self.cuts, is_used and self.rule.value in _TYPED)


def _text_of(cuts: tuple[Any, ...]) -> str:
    return "; ".join(map(str, cuts))


def _as_cut(text: str) -> float | str:
    """A number where it reads back as typed, so that the report and the script show no quotes."""
    for read in (int, float):
        try:
            if str(number := read(text)) == text and abs(number) < float("inf"):
                return number
        except ValueError:
            continue
    return text


class ReferenceLine(Line):
    def __init__(self, changes: Changes, is_first: bool) -> None:
        self._table = pd.DataFrame()
        self._markers: list[Hashable] = []
        self.level = Choice("is")
        column = Choice("Reference level of" if is_first else "and of", "(as usual)", self._offer_levels)
        super().__init__(column, self.level)
        changes.watch(column, self.level)

    def offer(
        self, table: pd.DataFrame, markers: list[Hashable], covariates: list[Hashable], name: object, level: object
    ) -> None:
        self._table, self._markers = table, markers
        self.column.offer(dict.fromkeys([*markers, *covariates]), name)
        self._offer_levels(level)

    def _offer_levels(self, level: object = None) -> None:
        column = first_named(self._table, self.column.chosen)
        levels: list[Any] = []
        if column is not None:
            is_marker = self.column.chosen in self._markers
            levels = list(GROUP_NAMES[2] if is_marker else Levels.of(column).cells[:_MOST_LEVELS])
            levels += [level] if level is not None and level not in levels else []
        self.level.offer(levels, level, plain)
        set_visible(self.level, column is not None)


AnyLine = TypeVar("AnyLine", bound=Line)


class Lines(ipw.VBox, Generic[AnyLine]):
    """An empty line always follows the last that is used. `make` is told whether its line is the first."""

    def __init__(self, make: Callable[[bool], AnyLine]) -> None:
        self._make = make
        self.lines: list[AnyLine] = []
        super().__init__()
        self._arrange()

    @property
    def used(self) -> list[AnyLine]:
        return [line for line in self.lines if line.column.chosen is not None]

    def at_least(self, count: int) -> list[AnyLine]:
        while len(self.lines) < count:
            line = self._make(not self.lines)
            on_change(line.column, self._arrange)
            set_visible(line, False)
            self.lines.append(line)
            self.children = self.lines
        return self.lines[:]

    def _arrange(self) -> None:
        used = max((place + 1 for place, line in enumerate(self.lines) if line.column.chosen is not None), default=0)
        for place, line in enumerate(self.at_least(used + 1)):
            set_visible(line, line.column.chosen is not None or place == used)
