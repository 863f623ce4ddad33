"""How a column enters the model: as a marker's groups, as categories, as a linear term or as a spline."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.regression import FEWEST_PATIENTS
from xtile_widget.core.saving import checked_types
from xtile_widget.core.settings import values_for
from xtile_widget.core.splines import Spline
from xtile_widget.cutpoints.ranges import TrainingRange
from xtile_widget.cutpoints.scale import GROUP_NAMES, Scale, group_of
from xtile_widget.data.columns import get_column, read_numbers
from xtile_widget.data.levels import Levels
from xtile_widget.data.modelling.covariates import Covariate, check_level_count, is_numeric_covariate
from xtile_widget.data.ordering import natural_order
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.text import fold_value, spelling_of

# The normal scores at which a spline is tabulated, besides the ends of the range.
_TABULATED_AT = np.linspace(-2.5, 2.5, 11)


@dataclass(frozen=True)
class Variable:
    """A variable of the model. A numeric one has neither `cuts` nor levels, and its linear term is centred at `centre`.

    In a model it may instead have a `spline`. A score stores the spline as points at the values of a `grid`, between
    which they are interpolated. The points are 0 at the grid's `reference`.
    """

    scale: Scale
    cuts: tuple[float, ...] = ()
    reference: int = 0
    centre: float = 0.0
    spline: Spline | None = None
    grid: tuple[float, ...] = ()
    span: TrainingRange | None = None
    sizes: tuple[int, ...] = ()  # The training patients at each level.
    sources: tuple["Variable", ...] = ()  # The columns from which it is derived, each with its training range.

    @property
    def name(self) -> str:
        return self.scale.name

    @property
    def levels(self) -> tuple[str, ...]:
        """Empty for a number."""
        if self.cuts:
            cuts = [self.scale.to_cut(cut) for cut in self.cuts]
            return (f"≤ {cuts[0]}", *(f"> {low} to {high}" for low, high in pairwise(cuts)), f"> {cuts[-1]}")
        return tuple(label for _, label in self.scale.levels)

    @property
    def steps(self) -> tuple[str, ...]:
        """Its levels, or the values of its grid."""
        return self.levels or tuple(f"at {value:.12g}" for value in self.grid)

    @property
    def term_names(self) -> list[str]:
        if self.spline is not None:
            return [f"spline term {term}" for term in range(len(self.spline.contrast))]
        # A derived variable's scale has the units of its sources, which are not its own.
        unit = ("" if self.scale.steps.derive else self.scale.unit.removesuffix("s")) or "unit"
        return [step for code, step in enumerate(self.steps) if code != self.reference] or [f"per {unit}"]

    def codes(self, values: Floats) -> Ints:
        return group_of(values, self.cuts) if self.cuts else values.astype(np.int32)

    def terms(self, values: Floats) -> Floats:
        """The design matrix, of shape (n_patients, n_terms), for values that are all known."""
        if self.spline is not None:
            return self.spline.terms(values)
        if self.grid:
            corners = np.delete(np.eye(len(self.grid)), self.reference, axis=0)
            return np.column_stack([np.interp(values, self.grid, corner) for corner in corners])
        if not self.levels:
            return (values - self.centre)[:, None]
        others = np.delete(np.arange(len(self.levels)), self.reference)
        return (self.codes(values)[:, None] == others).astype(float)

    def as_covariate(self, name: Hashable, values: Floats) -> Covariate:
        """The variable without its cut-points. Only a categorical one keeps its levels."""
        return Covariate(name, values, () if self.cuts else self.levels, spline=self.spline)

    def for_score(self, training: Floats, coefficients: Floats) -> tuple[Self, Floats]:
        """The variable with its training range and group sizes, and the points of each of its terms."""
        from scipy.special import ndtr

        span = None if self.scale.levels else TrainingRange.of(training)
        sizes = np.bincount(self.codes(training), minlength=len(self.levels)).tolist() if self.levels else ()
        variable = replace(self, span=span, sizes=tuple(sizes))
        if self.spline is None:
            return variable, coefficients
        grid, shares = self.spline.values, [0, *ndtr(_TABULATED_AT), 1]
        if grid.size > len(shares):
            grid = np.unique(np.quantile(training, shares, method="inverted_cdf"))
        reference = int(np.searchsorted(grid, np.quantile(training, 0.5, method="inverted_cdf")))
        points = self.spline.terms(grid) @ coefficients
        variable = replace(variable, spline=None, grid=tuple(grid.tolist()), reference=reference)
        return variable, np.delete(points - points[reference], reference)

    def is_far_outside(self, values: Floats) -> Flags:
        if self.span is None:
            return np.zeros(values.size, bool)
        return self.span.is_far_outside(values, is_extrapolated=not (self.cuts or self.grid))

    def with_reference(self, level: object) -> Self:
        """A marker's level may be given by its group's name, such as "high"."""
        for names in (self.levels, GROUP_NAMES[len(self.cuts)] if self.cuts else ()):
            for read in (spelling_of, fold_value):
                if read(level) in (spelled := [read(name) for name in names]):
                    return replace(self, reference=spelled.index(read(level)))
        known = GROUP_NAMES[len(self.cuts)] if self.cuts else self.levels
        raise InputError(
            f"{quote(level)} is not a level of {quote(self.name)}, which has "
            f"{list_some(map(quote, known), len(known))}.",
            asks="reference",
        )

    def to_dict(self) -> dict[str, Any]:
        fitted = {"cuts": self.cuts, "reference": self.reference, "centre": self.centre, "grid": self.grid}
        checks = {"range": self.span, "sizes": self.sizes, "sources": [each.to_dict() for each in self.sources]}
        return self.scale.to_dict() | fitted | checks

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        lists: dict[str, Any] = {name: tuple(saved[name]) for name in ("cuts", "grid", "sizes")}
        lists["sources"] = tuple(map(cls.from_dict, saved.get("sources", ())))
        span = None if saved["range"] is None else TrainingRange(*saved["range"])
        scale = Scale.from_dict(saved)
        # A marker has cut-points, and the source of a derived variable has a range.
        scale = replace(scale, is_categorical=bool(scale.levels) and not lists["cuts"] and span is None)
        variable = checked_types(
            cls(scale, reference=int(saved["reference"]), centre=saved["centre"], span=span, **lists)
        )
        is_rising = all(low < high for each in (variable.cuts, variable.grid) for low, high in pairwise(each))
        has_its_levels = len(variable.sizes) in (0, len(variable.levels))
        is_range = span is None or list(span) == sorted(span)
        if not (is_rising and has_its_levels and is_range and variable.reference in range(len(variable.steps) or 1)):
            raise ValueError(f"the cut-points, the range or the reference level of {quote(scale.name)} are impossible.")
        return variable


@dataclass(frozen=True, eq=False)
class StudyColumn:
    """A column's scale, and its values in every row of a prepared table."""

    scale: Scale
    values: Floats
    is_ordered: bool = True

    def variable(self, training: Floats, reference: tuple[Any, ...]) -> Variable:
        """The variable without cut-points.

        The default reference is the first of the stated levels, or the lowest of other ordered levels unless that is
        rare, and otherwise the commonest level.
        """
        if not self.scale.levels:
            return Variable(self.scale, centre=float(np.median(training)))
        sizes, is_stated = np.bincount(training.astype(int)), bool(values_for(self.scale.steps.levels, self.scale.name))
        is_lowest = self.is_ordered and (is_stated or sizes[0] >= min(FEWEST_PATIENTS, sizes.max()))
        variable = Variable(self.scale, reference=0 if is_lowest else int(sizes.argmax()))
        return variable.with_reference(reference[0]) if reference else variable


def read_covariate(
    prepared: Prepared, name: Hashable, steps: Preparation, as_categories: bool, rows: Ints
) -> StudyColumn:
    """Its levels are those that `rows` have. Two numbers, such as 0 and 1, are categories."""
    column = get_column(prepared.table, name, "covariate")
    scale = Scale(
        str(column.name),
        (),
        prepared.units.get(column.name, ""),
        steps.for_columns(column.name),
        label=prepared.label_of(column.name),
    )
    if is_numeric_covariate(column):
        values = round_to_decimals(read_numbers(column, "covariate"))
        distinct = np.unique(values[rows][~np.isnan(values[rows])])
        if distinct.size > 2 and not as_categories:
            return StudyColumn(scale, values)
        names, codes = [spelling_of(value) for value in distinct.tolist()], pd.Index(distinct).get_indexer(values)
        order: list[int] | None = list(range(len(names)))
    else:
        levels = Levels.of(column).checked()
        used = np.setdiff1d(levels.codes[rows], [-1])
        names, codes = [spelling_of(levels.cells[code]) for code in used], pd.Index(used).get_indexer(levels.codes)
        order = natural_order(names)
        if getattr(column.dtype, "ordered", False):
            order = np.argsort(column.cat.categories.get_indexer([levels.cells[code] for code in used])).tolist()
    check_level_count(column.name, len(names))
    places = order or range(len(names))
    values = np.append(np.argsort(places), np.nan)[codes]
    labels = tuple((float(code), names[place]) for code, place in enumerate(places))
    return StudyColumn(replace(scale, levels=labels, unit="", is_categorical=True), values, order is not None)
