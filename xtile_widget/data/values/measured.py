"""The parsed and derived columns of a table. Each column is parsed when it is first needed."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.data.columns import Numbers, as_floats, as_spelled, get_column, is_real_dtype, read_ordered
from xtile_widget.data.preparation import COMPARISONS, Preparation, Rule
from xtile_widget.data.values.cells import read_cell, unit_key
from xtile_widget.data.values.codes import has_code
from xtile_widget.data.values.deriving import derive
from xtile_widget.data.values.formulas import Formula
from xtile_widget.data.values.parsing import Bound, ParsedColumn

FROM_MATRIX = "column_from_matrix"
"""The key in `attrs` that names a gene or score added to a clinical table. That column has no missing-value codes."""
_FEW_COLUMNS = 8  # Any more columns are faster to check as one array.


class ParsedTable:
    """A cache of the parsed columns of a table. `table` is the user's table followed by the derived columns."""

    def __init__(self, table: pd.DataFrame, steps: Preparation) -> None:
        self.table, self.steps = table.copy(deep=False) if steps.derive else table, steps
        self.derived: dict[Hashable, list[ParsedColumn]] = {}  # The operands of each derived column.
        self.units: dict[Hashable, str] = {}  # The units of each derived column's operands, if all have one.
        self.notes: list[str] = []
        self._parsed: dict[tuple[Hashable, str, Bound | None], ParsedColumn] = {}
        for formula in steps.derive:
            self._derive(formula)
        for name in (*(entry.column for entry in steps.missing if isinstance(entry, Rule)), *steps.real_values):
            get_column(self.table, name, "missing values")

    def measure(self, name: Hashable, role: str, bound: Bound | None = None) -> ParsedColumn:
        column = get_column(self.table, name, role)
        if (key := (column.name, role, bound)) not in self._parsed:
            self._parsed[key] = ParsedColumn(column, role, *self.steps_for(column.name), bound)
        return self._parsed[key]

    def for_rule(self, rule: Rule) -> ParsedColumn:
        if rule.operator not in COMPARISONS:
            return self.measure(rule.column, "category")
        cells = map(read_cell, rule.values)
        bounds = [Bound(rule.operator, cell.value) for cell in cells if cell.kind in ("number", "≥")]
        return self.measure(rule.column, "subgroup", bounds[0] if bounds else None)

    def steps_for(self, name: Hashable) -> tuple[Preparation, bool]:
        """Return the steps that apply to a column, and whether the column may hold missing-value codes.

        A derived column cannot: a ratio that happens to be 99 is a real value.
        """
        if name in self.derived:
            return Preparation(missing=tuple(each for each in self.steps.missing if isinstance(each, Rule))), False
        return self.steps, name != self.table.attrs.get(FROM_MATRIX)

    def needing_parsing(self, names: Iterable[Hashable]) -> list[Hashable]:
        """Return the columns among `names` that a step might change or question. Most numeric columns are omitted."""
        table = self.table
        names = [name for name in (as_spelled(table, name) for name in names) if name in table.columns]
        if (
            len(names) <= _FEW_COLUMNS
            and not self.steps.missing
            and all(_needs_no_parsing(table[name]) for name in names)
        ):
            return []
        wanted = table.columns.isin(names) & ~table.columns.duplicated(keep=False)
        if not self.steps.missing:
            is_numeric = wanted & np.array([is_real_dtype(dtype) for dtype in table.dtypes], bool)
            wanted[is_numeric] = has_code(table.loc[:, is_numeric].to_numpy(float, na_value=np.nan))
        return table.columns[wanted].tolist()

    def originals(self, name: Hashable) -> list[ParsedColumn]:
        """Return the columns of the user's table from which a column is derived, directly or indirectly."""
        sources = self.derived.get(name, [])
        found = (each for source in sources for each in self.originals(source.raw.name) or [source])
        return list(dict.fromkeys(found))

    def check(self, measure: ParsedColumn, rows: Any = slice(None), codes: bool = True) -> None:
        """Raise `InputError` if these rows have an ambiguous cell in the column or in any of its operands."""
        for source in self.derived.get(measure.raw.name, ()):
            self.check(source, rows, codes)
        measure.check(rows, codes)

    def _derive(self, formula: Formula) -> None:
        names = [get_column(self.table, name, f"derived column {quote(formula.name)}").name for name in formula.columns]
        sources = [self.measure(name, "marker") for name in names]
        operands = [as_operand(source.column).values for source in sources]
        values, note = derive(formula._replace(columns=tuple(names)), operands, [source.unit for source in sources])
        name = as_spelled(self.table, formula.name)
        if name in self.table.columns:
            present = pd.to_numeric(get_column(self.table, name, "derived column"), errors="coerce")
            if name in self.derived or not np.allclose(
                present.to_numpy(float, na_value=np.nan), values, equal_nan=True
            ):
                raise InputError(
                    f"There is already a column {quote(name)}. Give the derived one another name.", asks="derive"
                )
        self.table[name], self.derived[name] = values, sources
        units = [self.units.get(source.raw.name, source.unit) for source in sources]
        self.units[name] = " and ".join(map(unit_key, units)) if all(units) else ""
        self.notes += [*(each for source in sources for each in source.notes), note]


def _needs_no_parsing(column: pd.Series | pd.DataFrame) -> bool:
    return isinstance(column, pd.Series) and is_real_dtype(column.dtype) and not has_code(as_floats(column))


def as_operand(column: pd.Series) -> Numbers:
    """Read a column for arithmetic. A score such as 2+ is its number, but the codes of a categorical are not used."""
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return read_ordered(column.astype(object) if is_category else column, "marker")
