"""Columns as the terms of a regression."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_all, quote
from xtile_widget.core.regression import Effect
from xtile_widget.core.results import format_number
from xtile_widget.core.splines import Spline
from xtile_widget.data.columns import is_real_dtype, read_numbers, trim_text
from xtile_widget.data.levels import Levels

_MOST_CATEGORIES = 30
_SPLINE_TERM = ": spline term "

SPLINE_ROWS = (
    "A spline's row compares the two values that it names, which are the quartiles where those differ. Its P value "
    "tests the whole spline."
)


@dataclass(frozen=True, eq=False)
class Covariate:
    """`values` are numbers, or the places of the `levels`. They are NaN where missing."""

    name: Hashable
    values: Floats
    levels: tuple[str, ...] = ()
    unit: str = ""
    spline: Spline | None = None

    @classmethod
    def read(cls, column: pd.Series) -> Self:
        if is_amount(column):
            return cls(column.name, read_numbers(column, "covariate"), unit=column.attrs.get("unit", ""))
        if isinstance(column.dtype, pd.CategoricalDtype):
            used = column.cat.remove_unused_categories().cat
            codes, cells = used.codes.to_numpy(), list(used.categories)
        else:
            levels = Levels.of(column).checked()
            codes, cells = levels.codes, list(levels.names)
        checked_count(column.name, len(cells))
        return cls(column.name, np.where(codes < 0, np.nan, codes), tuple(map(str, cells)))

    @property
    def is_categorical(self) -> bool:
        """Two numbers, such as 0 and 1, are categories too."""
        return bool(self.levels or ((self.values == self.values.min()) | (self.values == self.values.max())).all())

    def take(self, rows: Ints | Flags) -> Self:
        return replace(self, values=self.values[rows])

    def recoded(self, codes: Ints) -> Self:
        """The same categories in another order, given by each patient's new code."""
        cells = self.values[np.unique(codes, return_index=True)[1]].tolist()
        levels = tuple(self.levels[int(cell)] if self.levels else quote(cell) for cell in cells)
        return replace(self, values=codes.astype(float), levels=levels)

    def matrix(self) -> Floats:
        """A number as it is or as its spline; categories as an indicator for each but the first. None is missing."""
        if self.spline is not None:
            return self.spline.terms(self.values)
        return (
            (self.values[:, None] == np.arange(1, len(self.levels))).astype(float)
            if self.levels
            else self.values[:, None]
        )

    def terms(self) -> pd.DataFrame:
        matrix, unit = self.matrix(), self.unit.removesuffix("s") or "unit"
        if self.spline is not None:
            return pd.DataFrame(matrix).add_prefix(f"{self.name}{_SPLINE_TERM}")
        if self.levels:
            return pd.DataFrame(
                matrix, columns=[f"{self.name}: {each} against {self.levels[0]}" for each in self.levels[1:]]
            )
        is_yes_or_no = np.isin(self.values, (0, 1)).all()
        return pd.DataFrame(matrix, columns=[f"{self.name}{': 1 against 0' if is_yes_or_no else f' (per {unit})'}"])

    def effects(self) -> list[Effect]:
        """Its rows in the table of a model."""
        terms = self.terms()
        if self.spline is not None:
            title = f"{self.name}: {spline_comparison(self.spline)}"
            return [Effect(title, tuple(terms.columns), self.spline.contrast)]
        if self.is_categorical:
            reference = int(np.count_nonzero(self.values == (0 if self.levels else self.values.min())))
            sizes = np.count_nonzero(terms, axis=0) if self.levels else [self.values.size - reference]
            return [
                Effect(name, (name,), patients=min(size, reference)) for name, size in zip(terms, sizes, strict=True)
            ]
        return [Effect(name, (name,)) for name in terms]


def count_terms(names: Iterable[str]) -> int:
    """The number of terms, where a spline counts as one because the data had to support its further terms."""
    return len({name.partition(_SPLINE_TERM)[0] for name in names})


def spline_comparison(spline: Spline) -> str:
    lower, upper = (format_number(value, 4) for value in spline.compared)
    return f"{upper} against {lower} (spline)"


def are_complete(columns: Iterable[Floats]) -> Flags:
    return np.asarray(~np.isnan(list(columns)).any(axis=0))


def joined_terms(covariates: Iterable[Covariate], rows: int) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(index=pd.RangeIndex(rows)), *(each.terms() for each in covariates)], axis=1)


def describe_terms(covariates: Sequence[Covariate], linear: Collection[Hashable]) -> list[str]:
    """How the numeric covariates entered the model, for Methods."""
    numeric = [each for each in covariates if not each.is_categorical]
    splines = [each.name for each in numeric if each.spline is not None]
    lines = [each.name for each in numeric if each.spline is None and each.name not in linear]
    forced = [each.name for each in numeric if each.name in linear]
    sentences = []
    if splines or lines:
        forms = [f"{form} for {list_all(names)}" for form, names in (("a spline", splines), ("a line", lines)) if names]
        sentences.append(
            f"For {'each other' if forced else 'each'} numeric covariate, a straight line was compared by AIC with a "
            "restricted cubic spline of its normal scores (up to four knots), in the model of the covariates alone. "
            f"This gave {', and '.join(forms)}."
        )
    if forced:
        sentences.insert(0, f"A straight line was specified for {list_all(forced)}.")
    return sentences


def is_amount(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return is_real_dtype(column.dtype) or column.dtype.kind in "mM" or _is_mostly_numbers(column)


def checked_count(name: object, categories: int) -> None:
    if not 2 <= categories <= _MOST_CATEGORIES:
        raise InputError(
            f"The covariate {quote(name)} has {count_of(categories, 'category', 'categories')}; it needs "
            f"2 to {_MOST_CATEGORIES}."
        )


def _is_mostly_numbers(column: pd.Series) -> bool:
    distinct = pd.Series(trim_text(column).dropna().unique(), dtype=object)
    return bool(pd.to_numeric(distinct, errors="coerce").notna().sum() > max(len(distinct) / 2, 2))
