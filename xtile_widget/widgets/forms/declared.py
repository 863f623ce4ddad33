"""Controls that are made from the declarations of a recipe's options."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.options import Options
from xtile_widget.widgets.common.parts import checkbox, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice, as_text, number_in, numbers_in
from xtile_widget.widgets.forms.repeated import Several


class DeclaredFields:
    """A control for each of the `names`, by name. The declaration gives its kind, its label and its empty state."""

    def __init__(self, recipe: type[Options], changes: Changes, *names: str) -> None:
        self._recipe, self._changes = recipe, changes
        self._controls = {name: self._make(name) for name in names}
        for name, control in self._controls.items():
            if recipe.declarations()[name].choices:
                self._fill(name, pd.DataFrame(), getattr(recipe, name))
            if not isinstance(control, Several):
                changes.watch(control)

    def __getitem__(self, name: str) -> Any:
        return self._controls[name]

    def __iter__(self) -> Iterator[ipw.Widget]:
        return iter(self._controls.values())

    def load(self, table: pd.DataFrame, recipe: Options | None = None) -> None:
        """Offer a table's columns, with the values of `recipe` or else the defaults."""
        with self._changes.together():
            for name in self._controls:
                self._fill(name, table, getattr(recipe or self._recipe, name))

    def offer_columns(self, table: pd.DataFrame) -> None:
        """Keep the choices, as far as another table has their columns."""
        for name, control in self._controls.items():
            if self._recipe.declarations()[name].names_columns:
                control.offer_columns(table, control.chosen)

    def options(self, *names: str) -> dict[str, Any]:
        """The values of `names`, or else all. An option at its default is omitted."""
        values = {name: self._read(name) for name in names or self._controls}
        return {name: value for name, value in values.items() if value not in (None, [], "")}

    def _make(self, name: str) -> ipw.Widget:
        declared, default = self._recipe.declarations()[name], getattr(self._recipe, name)
        label, blank = declared.label, declared.blank or ("" if default in (None, ()) else as_text(default))
        if declared.names_columns and declared.several:
            control: ipw.Widget = Several(label, blank or "(none)", self._changes)
        elif declared.names_columns or declared.choices:
            control = Choice(label, declared.choices.get(default) or declared.blank or "choose…")
        elif declared.parse is bool:
            control = checkbox(label)
        elif declared.parse is str:
            control = ipw.Textarea(description=label, placeholder=blank, rows=3)
        else:
            control = ipw.Text(description=label, placeholder=blank)
            styled(control, "xt-wide" if declared.several else "xt-short")
        control.option_names = (name,)
        return control

    def _fill(self, name: str, table: pd.DataFrame, value: Any) -> None:
        declared, default, control = self._recipe.declarations()[name], getattr(self._recipe, name), self[name]
        if declared.names_columns:
            control.offer_columns(table, value)
        elif declared.choices:
            offered = [each for each, label in declared.choices.items() if each != default and (label or each == value)]
            control.offer(offered, value, lambda each: declared.choices[each] or f"({each})")
        elif declared.parse is bool:
            control.value = value
        else:
            control.value = "" if value == default else "; ".join(map(as_text, listed(value)))

    def _read(self, name: str) -> Any:
        declared, control = self._recipe.declarations()[name], self[name]
        if declared.names_columns or declared.choices:
            return control.chosen
        if declared.parse in (bool, str):
            return control.value
        return numbers_in(control) if declared.several else number_in(control)
