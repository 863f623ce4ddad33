"""The restated, derived and parsed columns of a table. Each column is parsed when it is first needed."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.data.columns import Numbers, as_floats, as_spelled, get_column, is_real_dtype, read_ordered
from xtile_widget.data.follow_up.dates import holds_dates, read_dates
from xtile_widget.data.follow_up.status import without_unknown
from xtile_widget.data.hashing import cell_hashes
from xtile_widget.data.levels import Levels
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.text import spelling_of
from xtile_widget.data.values.cells import read_cell, unit_key
from xtile_widget.data.values.codes import has_code
from xtile_widget.data.values.deriving import Term, derive
from xtile_widget.data.values.formulas import Formula
from xtile_widget.data.values.inclusion import RuleResult, apply_date_rule, apply_rule, is_about_dates
from xtile_widget.data.values.parsing import Bound, ParsedColumn
from xtile_widget.data.values.restating import restate, unknown_dates
from xtile_widget.data.values.rules import COMPARISONS, Rule

FROM_MATRIX = "column_from_matrix"
"""The key in `attrs` that names a gene or score added to a clinical table. That column has no missing-value codes."""
_FEW_COLUMNS = 8  # Any more columns are faster to check as one array.


class ParsedTable:
    """The user's table as the steps read it.

    Attributes
    ----------
    table : DataFrame
        The columns as they were restated, followed by the derived columns.
    derived : dict
        The operands of each derived column.
    problems : dict
        If the table `is_draft`, the error of each column whose steps cannot be applied. Otherwise they are raised.
    """

    def __init__(self, table: pd.DataFrame, steps: Preparation, is_draft: bool = False) -> None:
        stated = [as_spelled(table, each.column) for each in (*steps.recode, *steps.types, *steps.levels)]
        self.table, self.steps = table.copy(deep=False) if steps.derive or stated else table, steps
        self.derived: dict[Hashable, list[ParsedColumn]] = {}
        self.units: dict[Hashable, str] = {}  # The units of each derived column's operands, if all have one.
        self.problems: dict[Hashable, InputError] = {}
        self.unstated: dict[Hashable, pd.Series] = {}  # Each derived column as its formula gave it.
        self._notes: dict[Hashable, list[str]] = {}
        self._parsed: dict[tuple[Hashable, str, Bound | None], ParsedColumn] = {}
        self._given = table
        own = [name for name in dict.fromkeys(stated) if name in table.columns]
        derived = [as_spelled(table, formula.name) for formula in steps.derive]
        for step in (*(name for name in own if name not in derived), *steps.derive):
            try:
                self._derive(step) if isinstance(step, Formula) else self._restate(step)
            except InputError as error:
                if not is_draft:
                    raise
                name = step.name if isinstance(step, Formula) else step
                self.problems[name] = error
                if name not in self.table.columns:
                    self.table[name] = np.nan

    @property
    def with_derived(self) -> pd.DataFrame:
        """The user's own cells, followed by the derived columns."""
        extended = self._given.copy(deep=False) if self.derived else self._given
        for name in self.derived:
            extended[name] = self.unstated[name].array
        return extended

    def notes_on(self, names: Iterable[Hashable]) -> list[str]:
        """How these columns were restated or derived, in the order in which that was done."""
        wanted = {as_spelled(self.table, name) for name in names if isinstance(name, Hashable)} if self._notes else ()
        return [note for name, notes in self._notes.items() if name in wanted for note in notes]

    def measure(self, name: Hashable, role: str, bound: Bound | None = None) -> ParsedColumn:
        column = get_column(self.table, name, role)
        if (key := (column.name, role, bound)) not in self._parsed:
            self._parsed[key] = ParsedColumn(column, role, *self.steps_for(column.name), bound)
        return self._parsed[key]

    def for_rule(self, rule: Rule) -> ParsedColumn:
        column = get_column(self.table, rule.column, "subgroup")
        if rule.operator not in COMPARISONS or is_about_dates(column, rule, self.steps):
            return self.measure(rule.column, "category")
        cells = map(read_cell, rule.values)
        bounds = [Bound(rule.operator, cell.value) for cell in cells if cell.kind in ("number", "≥")]
        return self.measure(rule.column, "subgroup", bounds[0] if bounds else None)

    def apply(self, rule: Rule) -> RuleResult:
        parsed = self.for_rule(rule)
        if is_about_dates(parsed.raw, rule, self.steps):
            return apply_date_rule(parsed, rule, self.steps.date_order)
        return apply_rule(parsed, rule)

    def steps_for(self, name: Hashable) -> tuple[Preparation, bool]:
        """Return the steps that apply to a column, and whether the column may hold missing-value codes.

        A derived column cannot: a ratio that happens to be 99 is a real value.
        """
        if name in self.derived:
            own = tuple(each for each in self.steps.missing if isinstance(each, Rule))
            return Preparation(missing=own, levels=self.steps.levels), False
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
        return list({each.raw.name: each for each in found}.values())

    def check(self, measure: ParsedColumn, rows: Any = slice(None), codes: bool = True) -> None:
        """Raise `InputError` if these rows have an ambiguous cell in the column or in any of its operands."""
        for source in self.derived.get(measure.raw.name, ()):
            self.check(source, rows, codes)
        measure.check(rows, codes)

    def _restate(self, name: Hashable) -> None:
        column, notes = restate(get_column(self.table, name, "stated values"), self.steps)
        self.table[name], self._notes[name] = column.array, [*self._notes.get(name, []), *notes]

    def _derive(self, formula: Formula) -> None:
        operands, name = _Operands(self, formula), as_spelled(self.table, formula.name)
        cells, note = derive(formula, operands, len(self.table))
        column = pd.Series(cells, self.table.index, name=name)
        # A table that was exported with its derived columns may be analysed again.
        if name in self.table.columns and (name in self.derived or not _are_equal(self.table[name], column)):
            raise InputError(
                f"There is already a column {quote(name)}. Give the derived one another name.", asks="derive"
            )
        sources = list(dict.fromkeys(operands.sources))
        self.table[name], self.unstated[name], self.derived[name] = cells, column, sources
        units = [self.units.get(source.raw.name, source.unit) for source in sources]
        self.units[name] = " and ".join(map(unit_key, units)) if all(units) else ""
        self._notes[name] = [*(each for source in sources for each in source.notes), *operands.notes, note]
        self._restate(name)


class _Operands:
    """Gives one formula its columns, and remembers how each was parsed."""

    def __init__(self, measured: ParsedTable, formula: Formula) -> None:
        self._measured, self._formula = measured, formula
        self.sources: list[ParsedColumn] = []
        self.notes: list[str] = []

    def term(self, name: str) -> Term:
        column = self._column(name)
        is_date = not is_real_dtype(column.dtype) and holds_dates(column)
        parsed = self._measured.measure(column.name, "category" if is_date else "marker")
        self.sources.append(parsed)
        if is_date:
            days = read_dates([parsed.labels], self._measured.steps.date_order)[0]
            return Term(days, "date", name=name, is_unknown=unknown_dates(parsed))
        try:
            return Term(round_to_decimals(as_operand(parsed.column).values), unit=parsed.unit, name=name)
        except InputError:
            if parsed.is_numeric:
                raise
        levels = Levels.of(parsed.labels)
        return Term(
            np.where(levels.codes < 0, np.nan, levels.codes), "text", tuple(map(spelling_of, levels.cells)), name=name
        )

    def meets(self, rule: Rule) -> Floats:
        column = self._column(str(rule.column))
        rule, cells = rule._replace(column=column.name), [read_cell(value) for value in rule.values]
        is_of_numbers = is_real_dtype(column.dtype) and not is_about_dates(column, rule, self._measured.steps)
        if is_of_numbers and rule.operator not in COMPARISONS and all(cell.kind in ("number", "≥") for cell in cells):
            # Unlike a word, a number that no patient has is no typing error.
            values = self.term(str(rule.column)).values
            is_equal = np.isin(values, round_to_decimals(np.array([cell.value for cell in cells])))
            return np.where(np.isnan(values), np.nan, is_equal == (rule.operator == "="))
        self.sources.append(self._measured.for_rule(rule))
        result = self._measured.apply(rule)
        # As a status, "Unknown" is neither "Dead" nor anything else.
        is_unknown = without_unknown(column, rule.values).isna().to_numpy() & ~result.is_blank
        if is_unknown.any():
            rows = count_of(is_unknown.sum(), "row")
            self.notes.append(f"In {column.name}, a word for an unknown value ({rows}) was treated as missing.")
        return np.where(result.is_blank | is_unknown, np.nan, result.members)

    def _column(self, name: str) -> pd.Series:
        table = self._measured.table
        spelled = name if name in table.columns else next((each for each in table.columns if str(each) == name), name)
        try:
            return get_column(table, spelled, f"derived column {quote(self._formula.name)}")
        except InputError as error:
            raise InputError(error.message, " A word that is a value needs quotation marks.", asks="derive") from None


def _are_equal(present: pd.Series | pd.DataFrame, derived: pd.Series) -> bool:
    if isinstance(present, pd.DataFrame) or not is_real_dtype(derived.dtype):
        return isinstance(present, pd.Series) and np.array_equal(cell_hashes(present), cell_hashes(derived))
    return np.allclose(
        pd.to_numeric(present, errors="coerce").to_numpy(float, na_value=np.nan), derived, equal_nan=True
    )


def _needs_no_parsing(column: pd.Series | pd.DataFrame) -> bool:
    return isinstance(column, pd.Series) and is_real_dtype(column.dtype) and not has_code(as_floats(column))


def as_operand(column: pd.Series) -> Numbers:
    """Read a column for arithmetic. A score such as 2+ is its number, but the codes of a categorical are not used."""
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return read_ordered(column.astype(object) if is_category else column, "marker")
