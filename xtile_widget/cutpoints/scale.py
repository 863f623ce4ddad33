"""The scale of a marker, as users read and type its values, and the rule that turns cut-points into groups."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.data.columns import Numbers, as_spelled, get_column, read_numbers, staining_label
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.rows import name_rows
from xtile_widget.data.text import fold_value, spelling_of
from xtile_widget.data.values.cells import unit_key
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.data.values.parsing import ParsedColumn
from xtile_widget.data.values.restating import restate

Cut = float | str
"""A number or, for an ordinal marker, a label."""

GROUP_NAMES = {
    1: ("low", "high"),
    2: ("low", "middle", "high"),
    3: ("low", "mid-low", "mid-high", "high"),
    4: ("low", "mid-low", "middle", "mid-high", "high"),
}
GROUP_COUNT_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}
_HIGHEST_STAINING_SCORE = 4


def group_of(values: Floats, cuts: tuple[float, ...]) -> Ints:
    """0 for x <= c1, 1 for c1 < x <= c2, and so on."""
    groups = np.zeros(values.shape, np.int32)
    for cut in cuts:
        groups += values > cut
    return groups


def named_groups(values: Floats, cuts: tuple[float, ...]) -> pd.Categorical:
    """Each value's group as an ordered category. A missing value has none."""
    codes = np.where(np.isnan(values), -1, group_of(values, cuts))
    return pd.Categorical.from_codes(codes, GROUP_NAMES[len(cuts)], ordered=True)


def check_saved_cuts(cuts: tuple[float, ...]) -> None:
    if len(cuts) not in GROUP_NAMES or sorted(set(cuts)) != list(cuts):
        raise ValueError("it needs one to four cut-points in ascending order.")


def round_cut(top: float, next_value: float) -> float:
    """`top` rounded up to the fewest significant digits, four at least, that stay below `next_value`."""
    for digits in range(4, 17):
        rounded = float(Context(prec=digits, rounding=ROUND_CEILING).create_decimal(repr(float(top))))
        if rounded < next_value:
            return rounded
    return float(top)


@dataclass(frozen=True)
class Scale:
    """A variable's name and unit and, if it is ordinal or categorical, each level as (value, label).

    `steps` are those that prepared it from a table. A marker can take a staining score that is not among its levels,
    because the score has a place in their order. A covariate that `is_categorical` cannot.
    """

    name: str
    levels: tuple[tuple[float, str], ...] = ()
    unit: str = ""
    steps: Preparation = field(default_factory=Preparation)
    is_categorical: bool = False
    label: str = ""

    @classmethod
    def of(
        cls, name: object, numbers: Numbers, unit: str = "", steps: Preparation | None = None, label: str = ""
    ) -> "Scale":
        levels = tuple((numbers.labels or {}).items())
        return cls(str(name), levels, unit, (steps or Preparation()).for_columns(name), label=label)

    @property
    def title(self) -> str:
        """What an axis or a heading calls the variable."""
        return self.label or self.name

    def to_dict(self) -> dict[str, Any]:
        """The unit, the label and the steps are omitted where there are none."""
        # As pairs, the values of a recoding keep their types, which the keys of a JSON object would not.
        steps = {name: getattr(self.steps, name) for name in self.steps.arguments()}
        optional = {"unit": self.unit, "label": self.label, "steps": steps}
        return {"marker": self.name, "levels": self.levels, **{key: each for key, each in optional.items() if each}}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Scale":
        levels, steps = tuple(map(tuple, saved["levels"])), Preparation(**saved.get("steps", {}))
        return cls(saved["marker"], levels, saved.get("unit", ""), steps, label=saved.get("label", ""))

    def column_in(self, table: pd.DataFrame, name: Hashable | None = None, asks_about_codes: bool = True) -> pd.Series:
        """The marker's column in another table. A derived marker is computed, unless the table has it already."""
        if name is not None or as_spelled(table, self.name) in table.columns or not self.steps.derive:
            return get_column(table, self.name if name is None else name, "marker")
        measured = ParsedTable(table, self.steps)
        marker = measured.measure(self.name, "marker")
        measured.check(marker, codes=asks_about_codes)
        if not self.levels:
            self._refuse_other_unit(marker.column.to_numpy(), measured.units[marker.raw.name])
        return marker.column

    def to_cut(self, value: float) -> Cut:
        """A value in the form that users get: its label, or a number that prints in full."""
        if self.levels:
            return [label for level, label in self.levels if level <= value][-1]
        return int(value) if float(value).is_integer() and abs(value) < 1e15 else float(value)

    def to_value(self, cut: object) -> float:
        if self.levels:
            value = self._level_of(cut)
            if not math.isfinite(value):
                raise InputError(f"{quote(cut)} is not a level of {quote(self.name)}, which has {self._labels()}.")
            return value
        try:
            # Saved work may name the cut-point of a count like a staining score, as "3+".
            value = float(cut.removesuffix("+") if isinstance(cut, str) else cut)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"A cut-point of {quote(self.name)} must be a number such as 12.5, not {quote(cut)}.")
        return value

    def measure(self, column: pd.Series) -> ParsedColumn:
        """A raw column of another table under the steps that prepared this variable."""
        steps = Preparation() if self.steps.derive else self.steps
        role = "category" if self.levels else "marker"
        return ParsedColumn(
            restate(column.rename(self.name), steps)[0], role, steps, may_hold_codes=not self.steps.derive
        )

    def values_of(self, column: pd.Series, unit: str) -> Floats:
        """A prepared column on this scale: NaN for a blank cell, and infinity for an unknown level.

        Levels are matched by label, never by their position in a categorical. Numbers in another `unit` are refused.
        """
        if self.levels:
            codes, cells = pd.factorize(column)
            return np.array([*map(self._level_of, cells), math.nan])[codes]
        values = round_to_decimals(read_numbers(column, "marker"))
        self._refuse_other_unit(values, unit)
        return values

    def read_prepared(self, column: pd.Series, unit: str) -> Floats:
        """As `values_of`, but an unknown level is refused."""
        values = self.values_of(column, unit)
        self.refuse_unknown_levels(column, values)
        return values

    def refuse_unknown_levels(self, column: pd.Series, values: Floats, hint: str = "") -> None:
        if (is_unknown := np.isinf(values)).any():
            rows = name_rows(column, is_unknown)
            raise InputError(
                f"The levels of {quote(self.name)} are {self._labels()}, but other values occur in ",
                rows,
                ".",
                hint,
                asks="recode",
            )

    def refuse_cuts_in_top_category(self, cuts: Sequence[float], limit: float) -> None:
        if cuts and max(cuts) >= limit:
            raise InputError(
                f"{quote(self.name)} has the top category {limit:g}+ in these patients, who may lie on "
                f"either side of the cut-point {self.to_cut(max(cuts))}. Give their exact values, or use cut-points "
                f"below {limit:g}."
            )

    def rules(self, cuts: tuple[float, ...]) -> tuple[str, ...]:
        """Each group as an inequality."""
        shown = [self.to_cut(cut) for cut in cuts]
        middle = [f"{lower} < {self.name} ≤ {upper}" for lower, upper in pairwise(shown)]
        return (f"{self.name} ≤ {shown[0]}", *middle, f"{self.name} > {shown[-1]}")

    def _refuse_other_unit(self, values: Floats, unit: str) -> None:
        is_small = values <= 1 if self.steps.plain_numbers == "fractions" else values < 1
        are_fractions = ((values > 0) & is_small).any() and not (values > 1).any()
        found = unit or ("fractions" if self.unit == "%" and are_fractions else "")
        if self.unit and found and unit_key(found) != unit_key(self.unit):
            raise InputError(
                f"The cut-points of {quote(self.name)} are in {self.unit}, but these patients' values are in {found}. "
                f"Write them in {self.unit}."
            )

    def _labels(self) -> str:
        return list_some((quote(label) for _, label in self.levels), len(self.levels), most=10)

    def _level_of(self, cell: object) -> float:
        """Letter case matters only where it distinguishes two levels."""
        if not spelling_of(cell):
            return math.nan
        if self.levels[-1][0] and all(label == staining_label(value) for value, label in self.levels):
            score = re.fullmatch(r"(\d) ?\+?", spelling_of(cell))
            highest = int(max(self.levels[-1][0], _HIGHEST_STAINING_SCORE))
            allowed = dict(self.levels) if self.is_categorical else range(highest + 1)
            return float(score[1]) if score and int(score[1]) in allowed else math.inf
        for read in (spelling_of, fold_value):
            found = [value for value, label in self.levels if read(label) == read(cell)]
            if len(found) == 1:
                return found[0]
        # A study reads True and False as 1 and 0, and a float32 as its shortest decimal.
        as_number = {"false": "0", "true": "1"}.get(fold_value(cell))
        if isinstance(cell, float | np.floating) and abs(float(cell)) < 1e30:
            as_number = str(np.float32(cell))
        return math.inf if as_number is None else self._level_of(as_number)
