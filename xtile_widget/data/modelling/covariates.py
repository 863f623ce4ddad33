"""Covariates and their terms in a regression model."""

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

_MAX_CATEGORIES = 30
_SPLINE_TERM = ": spline term "

SPLINE_ROWS = (
    "The row for a spline compares the two values that it names, which are the lower and upper quartiles unless "
    "those are equal. Its P value tests all terms of the spline together."
)


@dataclass(frozen=True, eq=False)
class Covariate:
    """A numeric or categorical covariate. `values` holds numbers or positions in `levels`, and NaN where missing."""

    name: Hashable
    values: Floats
    levels: tuple[str, ...] = ()
    unit: str = ""
    spline: Spline | None = None

    @classmethod
    def read(cls, column: pd.Series) -> Self:
        if is_numeric_covariate(column):
            return cls(column.name, read_numbers(column, "covariate"), unit=column.attrs.get("unit", ""))
        if isinstance(column.dtype, pd.CategoricalDtype):
            used = column.cat.remove_unused_categories().cat
            codes, cells = used.codes.to_numpy(), list(used.categories)
        else:
            levels = Levels.of(column).checked()
            codes, cells = levels.codes, list(levels.names)
        check_level_count(column.name, len(cells))
        return cls(column.name, np.where(codes < 0, np.nan, codes), tuple(map(str, cells)))

    @property
    def is_categorical(self) -> bool:
        """Whether the covariate has levels, or is numeric with only two values such as 0 and 1."""
        return bool(self.levels or ((self.values == self.values.min()) | (self.values == self.values.max())).all())

    def take(self, rows: Ints | Flags) -> Self:
        return replace(self, values=self.values[rows])

    def recoded(self, codes: Ints) -> Self:
        """Return the covariate with its levels reordered according to each patient's new code."""
        cells = self.values[np.unique(codes, return_index=True)[1]].tolist()
        levels = tuple(self.levels[int(cell)] if self.levels else quote(cell) for cell in cells)
        return replace(self, values=codes.astype(float), levels=levels)

    def matrix(self) -> Floats:
        """Return the columns of the design matrix, for a covariate without missing values.

        These are the value itself, its spline basis, or an indicator for each level other than the reference.
        """
        if self.spline is not None:
            return self.spline.terms(self.values)
        return (
            (self.values[:, None] == np.arange(1, len(self.levels))).astype(float)
            if self.levels
            else self.values[:, None]
        )

    def terms(self) -> pd.DataFrame:
        """Return `matrix` with a name for each column."""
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
        """Return the effects that a model's table of coefficients reports for this covariate."""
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
    """Count the terms of a model. A spline counts once, because its extra terms are kept only if they lower the AIC."""
    return len({name.partition(_SPLINE_TERM)[0] for name in names})


def spline_comparison(spline: Spline) -> str:
    lower, upper = (format_number(value, 4) for value in spline.compared)
    return f"{upper} against {lower} (spline)"


def are_complete(columns: Iterable[Floats]) -> Flags:
    return np.asarray(~np.isnan(list(columns)).any(axis=0))


def joined_terms(covariates: Iterable[Covariate], rows: int) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(index=pd.RangeIndex(rows)), *(each.terms() for each in covariates)], axis=1)


def describe_terms(covariates: Sequence[Covariate], linear: Collection[Hashable]) -> list[str]:
    """Return the Methods sentences that say how the numeric covariates were modelled."""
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


def is_numeric_covariate(column: pd.Series) -> bool:
    """Return whether a covariate is to be read as numeric and not as categorical."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return is_real_dtype(column.dtype) or column.dtype.kind in "mM" or _is_mostly_numbers(column)


def check_level_count(name: object, categories: int) -> None:
    if not 2 <= categories <= _MAX_CATEGORIES:
        raise InputError(
            f"The covariate {quote(name)} has {count_of(categories, 'category', 'categories')}, but a covariate needs "
            f"2 to {_MAX_CATEGORIES}."
        )


def _is_mostly_numbers(column: pd.Series) -> bool:
    distinct = pd.Series(trim_text(column).dropna().unique(), dtype=object)
    return bool(pd.to_numeric(distinct, errors="coerce").notna().sum() > max(len(distinct) / 2, 2))
