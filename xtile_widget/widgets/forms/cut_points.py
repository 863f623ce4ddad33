"""Choosing how a marker's cut-points are found: by a search, or as the user types them."""

from collections.abc import Mapping
from typing import Any

import ipywidgets as ipw

from xtile_widget.core.arguments import as_typed
from xtile_widget.core.errors import InputError
from xtile_widget.widgets.common.parts import set_visible, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import entries_in, with_point

PRESPECIFIED, SELECTED = "fixed", "chosen"  # As the options of a study are named.
_TYPED = {PRESPECIFIED: "prespecified", SELECTED: "selected after inspecting the data"}


class CutPointRule(ipw.HBox):
    """`searches` has the label of each search that is offered. The first is the default."""

    def __init__(self, changes: Changes, searches: Mapping[int | str, str]) -> None:
        self._changes, self._default = changes, next(iter(searches))
        self._given: tuple[Any, ...] = ()
        options = [(label, rule) for rule, label in (*searches.items(), *_TYPED.items())]
        self.rule = ipw.Dropdown(options=options, description="Cut-points")
        self.cuts = styled(ipw.Text(description="at", placeholder="such as 50, or 20; 50"), "xt-wide")
        super().__init__([self.rule, self.cuts])
        styled(self, "xt-row")
        self.rule.observe(self._follow_rule, "value")
        changes.watch(self.rule, self.cuts)
        set_visible(self.cuts, False)

    @property
    def is_typed(self) -> bool:
        return self.rule.value in _TYPED

    def fill(self, rule: int | str | None = None, cuts: tuple[Any, ...] = ()) -> None:
        with self._changes.together():
            self.rule.value = self._default if rule is None else rule
            self._given, self.cuts.value = cuts, _text_of(cuts)

    def shows(self, rule: str, cuts: tuple[Any, ...]) -> bool:
        return (self.rule.value, self.cuts.value) == (rule, _text_of(cuts))

    def typed_cuts(self) -> tuple[Any, ...]:
        if self._given and self.cuts.value == _text_of(self._given):  # A label may itself hold a semicolon.
            return self._given
        if not (entries := entries_in(self.cuts)):
            raise InputError("Type the cut-points, or choose a search under “Cut-points”.")
        return tuple(map(as_cut_point, entries))

    def _follow_rule(self, change: Any) -> None:
        """Cut-points that were selected after inspecting the data do not become prespecified through the menu."""
        set_visible(self.cuts, self.is_typed)
        if change.old == SELECTED:
            self._given, self.cuts.value = (), ""


def _text_of(cuts: tuple[Any, ...]) -> str:
    return "; ".join(map(str, cuts))


def as_cut_point(text: str) -> float | str:
    return as_typed(with_point(text))
