"""Parsing one column: missing values, units, limits, ranges and codes. Each distinct value is parsed once."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import count_of, list_some, quote
from xtile_widget.core.settings import is_same_name, values_for
from xtile_widget.data.columns import is_real_dtype, staining_scores
from xtile_widget.data.levels import position_among
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.text import fold_cell
from xtile_widget.data.values.cells import is_known_unit, read_cell, unit_key
from xtile_widget.data.values.codes import is_outlying, suspected_codes
from xtile_widget.data.values.questions import (
    ask_about_codes,
    ask_about_levels,
    ask_about_per_cent,
    ask_about_text,
    ask_about_units,
)
from xtile_widget.data.values.rules import COMPARISONS, Rule
from xtile_widget.data.vocabulary.values import NINES

_MARKERS = ("marker", "outcome")
_CATEGORIES = "category"
_LIMITS = ("<", ">", "≥")


class Bound(NamedTuple):
    """A comparison with a number, such as "<" and 80."""

    operator: str
    value: float

    def splits_top_category(self, limit: float) -> bool:
        return limit < self.value or (limit == self.value and self.operator in ("<=", ">"))


class ParsedColumn:
    """A column parsed according to the preparation steps and its `role`, such as "marker" or "time".

    Ambiguous cells raise an error only in `check`, because a cell in an excluded row does not matter. `column` is valid
    for the rows that `check` accepts. A column with the role "category" is never converted to numbers. If a `bound` is
    given, the values are valid only for that comparison.
    """

    def __init__(
        self, column: pd.Series, role: str, steps: Preparation, may_hold_codes: bool = True, bound: Bound | None = None
    ) -> None:
        self.raw, self.role, self._steps = column, role, steps
        self.notes: list[str] = []
        self.unit = ""
        self.top_category = math.inf  # The limit of a top-coded column, such as 85 for 85+, if `bounds` was not given.
        self._row_codes, distinct = pd.factorize(column)
        self._cells = np.asarray(distinct, object)
        self._counts = np.bincount(self._row_codes + 1, minlength=len(distinct) + 1)[1:]
        if is_real_dtype(column.dtype):
            self._values = np.array(distinct, float)
            self._kinds, self._units = np.full(len(distinct), "number", "U7"), np.full(len(distinct), "", object)
        else:
            read = [read_cell(cell) for cell in self._cells]
            self._values = np.array([cell.value for cell in read], float)
            self._kinds = np.array([cell.kind for cell in read], "U7")
            self._units = np.array([cell.unit for cell in read], object)
        self._is_na, self._has_other_unit, self._may_be_fraction, self._is_suspected_code = np.zeros(
            (4, len(distinct)), bool
        )
        self._is_converted = False
        self._set_missing(self._declared_missing())
        self.is_numeric = self._holds_numbers()
        if self.is_numeric or role in (*_MARKERS, "time"):
            self._set_missing(self._kinds == "unknown")
        if self.is_numeric:
            self._read_unit()
            if bound is not None and steps.bounds != "missing":
                self._resolve_limits_against(bound.value)
            self._read_limits_and_ranges(bound)
            if may_hold_codes:
                self._find_codes()
        elif role in (*_MARKERS, "subgroup") and may_hold_codes and self._holds_staining_scores():
            self._is_suspected_code = ~self._is_na & (self._values == NINES[0]) & (not self._has_real_values)
        self._levels, self._is_unlisted = values_for(steps.levels, column.name), np.zeros(len(distinct), bool)
        if self._levels:
            self._is_unlisted = ~self._is_na & (np.array(position_among(self._cells, self._levels)) < 0)

    @property
    def is_missing(self) -> Flags:
        return np.append(self._is_na, True)[self._row_codes]

    @property
    def column(self) -> pd.Series:
        """The parsed values, or the user's own column if no step changes it."""
        if self.is_numeric and (self._is_converted or (self._is_na | self._is_unparsed).any()):
            values = np.where(self._is_na | self._is_unparsed, np.nan, self._values)
            return self._to_series(np.append(values, np.nan)[self._row_codes])
        return self.labels

    @property
    def labels(self) -> pd.Series:
        """The cells as they were written, with the missing values masked."""
        if not self._is_na.any():
            return self.raw
        if isinstance(self.raw.dtype, pd.CategoricalDtype):
            return self.raw.cat.remove_categories(self._cells[self._is_na])
        return self.raw.mask(self.is_missing)

    def check(self, rows: Any = slice(None), codes: bool = True) -> None:
        """Raise `InputError` if these rows hold text, a second unit or a possible fraction.

        With `codes`, it is also raised for a suspected code, and for a level that has no place in the stated order.
        """
        unparsed = self._is_unparsed & self.is_numeric
        if not (unparsed | self._may_be_fraction | self._is_suspected_code | self._is_unlisted).any():
            return
        column, places = self.raw.iloc[rows], self._row_codes[rows]
        present = np.bincount(places + 1, minlength=self._cells.size + 1)[1:] > 0

        def rows_with(cells: Flags) -> Flags:
            return np.append(cells, False)[places]

        if (unparsed := unparsed & ~self._has_other_unit & present).any():
            kinds, words = set(self._kinds[unparsed]), self._cells[unparsed & (self._kinds == "text")].tolist()
            raise ask_about_text(column, self.role, rows_with(unparsed), kinds, sorted(map(str, words)))
        if (self._has_other_unit & present).any():
            raise ask_about_units(column, self.role, rows_with(self._has_other_unit), self.unit)
        if (self._may_be_fraction & present).any():
            raise ask_about_per_cent(column, self.role, rows_with(self._may_be_fraction))
        if codes and (self._is_unlisted & present).any():
            raise ask_about_levels(column, rows_with(self._is_unlisted), self._levels)
        if codes and (self._is_suspected_code & present).any():
            others = self._values[~(np.isnan(self._values) | self._is_na | self._is_suspected_code)]
            raise ask_about_codes(
                column, self.role, rows_with(self._is_suspected_code), self._values[self._is_suspected_code], others
            )

    @property
    def _is_number(self) -> Flags:
        return (self._kinds == "number") & ~self._is_na & ~self._has_other_unit

    @property
    def _is_filled(self) -> Flags:
        return ~self._is_na & ~np.isin(self._kinds, ("blank", "unknown"))

    @property
    def _is_unparsed(self) -> Flags:
        return ~self._is_number & ~self._is_na & (self._kinds != "blank")

    def _to_series(self, values: Floats) -> pd.Series:
        column = pd.Series(values, self.raw.index, name=self.raw.name)
        column.attrs = self.raw.attrs
        return column

    def _note(self, cells: Flags, what: str) -> None:
        if cells.any():
            shown = list_some(sorted(map(quote, self._cells[cells])), cells.sum())
            verb = "was" if cells.sum() == 1 else "were"
            self.notes.append(
                f"In {self.raw.name}, {shown} ({count_of(self._counts[cells].sum(), 'row')}) {verb} {what}."
            )

    def _set_missing(self, cells: Flags) -> None:
        self._note(cells & ~self._is_na, "treated as missing")
        self._is_na |= cells

    def _equal_to(self, value: object) -> Flags:
        cell = read_cell(value)
        if cell.kind == "number" and not cell.unit:
            return (self._kinds == "number") & (round_to_decimals(self._values) == cell.value)
        if is_real_dtype(self.raw.dtype):
            return np.zeros(self._cells.size, bool)
        return np.array([fold_cell(str(each)) == fold_cell(str(value)) for each in self._cells], bool)

    def _declared_missing(self) -> Flags:
        """Flag the distinct values that the option `missing` makes missing in this column."""
        named, anywhere = np.zeros((2, self._cells.size), bool)
        for entry in self._steps.missing:
            if not isinstance(entry, Rule):
                anywhere |= self._equal_to(entry)
            elif is_same_name(entry.column, self.raw.name):
                if entry.operator in COMPARISONS:
                    named |= COMPARISONS[entry.operator](round_to_decimals(self._values), float(entry.values[0]))
                else:
                    named |= np.any([self._equal_to(value) for value in entry.values], axis=0)
        numbers = anywhere & ~named & (self._kinds == "number")
        if self.role not in _MARKERS and numbers.any():
            # A code that names no column may be real here: 999 days is a plausible time, and 99 years a plausible age.
            others = self._values[(self._kinds == "number") & ~anywhere & ~named]
            is_code = np.isin(self._values, self._suspected(self._kinds == "number"))
            is_code[numbers] |= [is_outlying(value, others) for value in self._values[numbers]]
            real = numbers & (~is_code | self._has_real_values)
            self._note(real, "kept as real, being consistent with the other values")
            anywhere &= ~real
        return named | anywhere

    def _holds_numbers(self) -> bool:
        dtype = self.raw.dtype
        if self.role == _CATEGORIES or dtype.kind in "mMcb" or getattr(dtype, "ordered", False):
            return False
        if is_real_dtype(dtype) or values_for(self._steps.types, self.raw.name) == ("number",):
            return True
        if self._holds_staining_scores():
            return False
        filled = self._is_filled
        if self.role == "covariate":
            # Age bands and stages such as 1a are categories.
            has_unit = np.array([not unit or is_known_unit(unit_key(unit)) for unit in self._units], bool)
            exact = filled & (self._kinds == "number") & has_unit
            return not isinstance(dtype, pd.CategoricalDtype) and exact.sum() > max(filled.sum() / 2, 2)
        share = 0.5 if self.role in ("time", "outcome") else 0  # A time may hold dates, and an outcome yes and no.
        return bool((filled & (self._kinds != "text")).sum() > share * filled.sum())

    def _holds_staining_scores(self) -> bool:
        return bool(staining_scores(self._cells[self._is_filled]))

    def _read_unit(self) -> None:
        if is_real_dtype(self.raw.dtype):
            return
        measured = ~self._is_na & ~np.isnan(self._values)
        self._is_converted = any(not str(cell).isascii() for cell in self._cells[measured])
        keys = np.array([unit and unit_key(unit) for unit in self._units], object)
        has_unit, is_unitless = measured & (keys != ""), measured & (keys == "")
        if not has_unit.any():
            return
        commonest = Counter(keys[has_unit]).most_common(1)[0][0]
        if not is_known_unit(commonest) and (keys[measured] != commonest).any():
            self._kinds[has_unit] = "text"
            return
        self._has_other_unit, self._is_converted = has_unit & (keys != commonest), True
        self.unit = (
            commonest if commonest in ("%", "years", "months", "weeks", "days") else self._units[keys == commonest][0]
        )
        unitless_rows = self._counts[is_unitless].sum()
        without = f", including {count_of(unitless_rows, 'row')} with no unit" if is_unitless.any() else ""
        self.notes.append(f"{self.raw.name} was read as numbers in {self.unit}{without}.")
        if commonest == "%":
            self._read_fractions(is_unitless)

    def _read_fractions(self, is_unitless: Flags) -> None:
        """Interpret the numbers without a per cent sign in a column of percentages.

        39 means 39%, but 0.39 may mean 39% or 0.39%. The value 1 is ambiguous too, unless a larger number also lacks
        the sign.
        """
        values = self._values
        small = is_unitless & (values > 0) & ((values < 1) if (values[is_unitless] > 1).any() else (values <= 1))
        if self._steps.plain_numbers is None:
            self._may_be_fraction = small
        elif self._steps.plain_numbers == "fractions":
            values[small] = round_to_decimals(values[small] * 100)
            self._note(small, "multiplied by 100")
        else:
            self._note(small, "read as per cent")

    def _resolve_limits_against(self, bound: float) -> None:
        """Place the limits that lie wholly on one side of `bound`, whatever `bounds` says: <10 is always below 10."""
        kinds, values, usable = self._kinds, self._values, ~self._is_na & ~self._has_other_unit
        below = usable & (kinds == "<") & (values <= bound)
        above = usable & (((kinds == ">") & (values >= bound)) | ((kinds == "≥") & (values > bound)))
        step = abs(bound) / 1e6 or 1e-6
        values[below], values[above] = bound - step, bound + step
        self._accept_as_number(below, f"counted as below {quote(bound)}")
        self._accept_as_number(above, f"counted as above {quote(bound)}")

    def _read_limits_and_ranges(self, bound: Bound | None) -> None:
        kinds, values, steps = self._kinds, self._values, self._steps
        usable = ~self._is_na & ~self._has_other_unit
        limits, ranges = usable & np.isin(kinds, _LIMITS), usable & (kinds == "range")
        if steps.bounds is None:
            # A top category such as 85+ has the same rank whichever number replaces it. In a time column, however, +
            # may mean censored.
            top = limits & (kinds == "≥")
            if self.role != "time" and np.unique(values[top]).size == 1:
                limit = float(values[top][0])
                is_highest = (values[usable & ~top & ~np.isnan(values)] < limit).all()
                if is_highest and not (bound and bound.splits_top_category(limit)):
                    self._accept_as_number(top, "taken at the limit")
                    self.top_category = limit
        elif steps.bounds == "missing":
            self._set_missing(limits)
        else:
            halved = limits & (kinds == "<") & (steps.bounds == "half")
            values[halved] /= 2
            self._accept_as_number(halved, "taken at half the limit")
            self._accept_as_number(limits & ~halved, "taken at the limit")
        if steps.ranges == "missing":
            self._set_missing(ranges)
        elif steps.ranges == "middle":
            self._accept_as_number(ranges, "taken at the middle of the range")

    def _accept_as_number(self, cells: Flags, how: str) -> None:
        self._note(cells, how)
        self._kinds[cells] = "number"
        self._is_converted |= bool(cells.any())

    @property
    def _has_real_values(self) -> bool:
        return any(is_same_name(name, self.raw.name) for name in self._steps.real_values)

    def _suspected(self, among: Flags) -> Floats:
        among = among & np.isfinite(self._values)
        values, places = np.unique(round_to_decimals(self._values[among]), return_inverse=True)
        return suspected_codes(values, np.bincount(places, self._counts[among]).astype(np.int64))

    def _find_codes(self) -> None:
        codes = self._is_number & np.isin(round_to_decimals(self._values), self._suspected(self._is_number))
        if self.role == "time" and self._counts[codes].sum() == 1:
            # A single negative time is more likely a typing error, which is reported elsewhere.
            codes &= self._values > 0
        if self._has_real_values:
            self._note(codes, "confirmed as real")
        else:
            self._is_suspected_code = codes
