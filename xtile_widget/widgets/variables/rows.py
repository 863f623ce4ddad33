"""A column as the sheet shows it. js/src/variables/state.ts has the fields.

The values of a column that may identify patients are never listed, because widget state is saved with a notebook.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.results import format_number
from xtile_widget.core.settings import values_for
from xtile_widget.data.columns import as_floats, is_real_dtype, read_numbers
from xtile_widget.data.follow_up.dates import holds_dates, read_dates, years_of
from xtile_widget.data.levels import Levels, position_among
from xtile_widget.data.preparation import TYPES, Preparation
from xtile_widget.data.text import spelling_of
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.data.values.parsing import ParsedColumn
from xtile_widget.data.values.restating import order_of
from xtile_widget.widgets.forms.choices import MOST_VALUES, first_named
from xtile_widget.widgets.variables.statements import Statements

Json = dict[str, Any]

_BARS = 20
_FEW_NUMBERS = 8


def summary(text: str = "", bars: Sequence[int] = (), levels: Sequence[tuple[str, int]] = ()) -> Json:
    return {"text": text, "bars": list(bars), "levels": list(levels)}


class ColumnView:
    """One column of a table under some steps. `question` is what an analysis of it would ask."""

    def __init__(self, given: pd.DataFrame, measured: ParsedTable, name: Hashable) -> None:
        self.name, self._steps = name, measured.steps
        self._own = measured.unstated.get(name, first_named(given, name))
        self.question: InputError | None = measured.problems.get(name)
        column = first_named(measured.table, name)
        assert column is not None
        is_number = values_for(self._steps.types, name) == ("number",)
        is_date = holds_dates(column) and not is_real_dtype(column.dtype) and not is_number
        self._parsed = ParsedColumn(column, "category" if is_date else "covariate", *measured.steps_for(name))
        self.kind = "date" if is_date else "number" if self._parsed.is_numeric else "categories"
        self.order: list[str] = []
        self.summary, self._is_missing = summary(), self._parsed.is_missing
        try:
            self.summary = self._summarise()
            self._parsed.check()
        except InputError as error:
            self.question = self.question or error

    def fields(self, own: Preparation, missing_text: str) -> Json:
        """`own` has the statements that this sheet can withdraw."""
        unit = self._parsed.unit
        return {
            "name": str(self.name),
            "type": next(iter(values_for(own.types, self.name)), ""),
            "readAs": TYPES[self.kind] + (f" in {unit}" if unit else ""),
            "missing": int(self._is_missing.sum()),
            "summary": self.summary,
            "values": self._values(own),
            "alsoMissing": missing_text,
            "order": self.order,
            "isOrdered": bool(values_for(self._steps.levels, self.name)),
        }

    def _summarise(self) -> Json:
        if self.kind == "date":
            days = read_dates([self._parsed.labels], self._steps.date_order)[0]
            self._is_missing, known = np.isnan(days), days[~np.isnan(days)]
            years = years_of(np.sort(known)[[0, -1]]) if known.size else ()
            return summary(" to ".join(f"{year:.0f}" for year in dict.fromkeys(years)), _histogram(known))
        if self.kind == "number":
            numbers = _summarise_numbers(self._parsed.column)
            if unread := int(np.count_nonzero(self._parsed.column.isna() & ~self._is_missing)):
                numbers["text"] = "; ".join(filter(None, [numbers["text"], f"text in {count_of(unread, 'row')}"]))
            return numbers
        column = self._parsed.labels
        if not _may_be_listed(count := column.nunique(), column.count()):
            return summary(count_of(count, "different value"))
        levels = Levels.of(column)
        names, rows = list(map(spelling_of, levels.cells)), np.bincount(levels.codes + 1, minlength=count + 1)[1:]
        declared = position_among(names, getattr(column.dtype, "categories", ()))
        places = (
            np.argsort(declared).tolist() if min(declared, default=0) >= 0 else order_of(names) or range(len(names))
        )
        self.order = [names[place] for place in places]
        return summary(levels=[(names[place], int(rows[place])) for place in places])

    def _values(self, own: Preparation) -> list[Json]:
        """The column's own values, each with how it is read. `isFixed` says that its mark cannot be taken off here."""
        if self._own is None:
            return []
        codes, cells = pd.factorize(self._own)
        counts, missing = (np.bincount(codes + 1, weights)[1:] for weights in (None, self._is_missing))
        new_values = dict(values_for(self._steps.recode, self.name))
        marked = [rule.values[0] for rule in own.missing if Statements.marks(rule, self.name)]
        listed = self._listed(cells, counts, [*marked, *new_values])
        texts = [spelling_of(cells[place]) for place in listed]
        readings = [[*new_values.values(), ""][place] for place in position_among(texts, list(new_values))]
        marks, values = position_among(texts, marked), {}
        for at in order_of(texts) or np.argsort(texts).tolist():
            new, is_missing = readings[at], bool(missing[listed[at]])
            values[texts[at]] = {
                "text": texts[at],
                "rows": int(counts[listed[at]]),
                "reading": "" if new is None else spelling_of(new),
                "isMissing": is_missing,
                "isFixed": is_missing and marks[at] < 0 and new is not None,
            }
        return [value for text, value in values.items() if text]

    def _listed(self, cells: pd.Index, counts: Ints, restated: list[Any]) -> Ints:
        """The positions of all of a few values, or else of the words, the suspected codes and the `restated` values."""
        is_measured = self.kind == "date" or (self.kind == "number" and len(cells) > 2 * _FEW_NUMBERS)
        if _may_be_listed(len(cells), counts.sum()) and not is_measured:
            return np.arange(len(cells))
        answers = self.question.answers if self.question else ()
        named = [*restated, *(code for each in answers for code in each.options.get("missing", {}).get(self.name, ()))]
        if is_real_dtype(cells.dtype):
            is_listed = np.isin(as_floats(pd.Series(cells)), [read_cell(each).value for each in named])
        else:
            is_listed = np.array(position_among(cells, named), int) >= 0
            if self.kind == "number":
                is_listed |= [read_cell(cell).kind != "number" for cell in cells]
        return np.flatnonzero(is_listed)[:MOST_VALUES]


def _may_be_listed(distinct: int, filled: int) -> bool:
    """Values that most rows do not share may be names or ids."""
    return (
        distinct <= MOST_VALUES
        and 2 * distinct <= max(filled, 2 * _FEW_NUMBERS)
        and (distinct < filled or distinct <= 1)
    )


def _summarise_numbers(column: pd.Series) -> Json:
    values = as_floats(column) if is_real_dtype(column.dtype) else read_numbers(column, "variable")
    known = values[np.isfinite(values)]
    distinct, rows = np.unique(known, return_counts=True)
    if distinct.size <= min(_FEW_NUMBERS, max(known.size - 1, 0)):
        return summary(levels=[(spelling_of(value), int(count)) for value, count in zip(distinct, rows, strict=True)])
    low, middle, high = (format_number(value, 4).replace(",", "") for value in np.quantile(known, [0, 0.5, 1]))
    return summary(f"{low} to {high}; median {middle}", _histogram(known))


def _histogram(values: Floats) -> list[int]:
    if not values.size or values.min() == values.max():
        return [values.size]
    places = (values / 2 - values.min() / 2) / (values.max() / 2 - values.min() / 2) * _BARS
    return np.bincount(np.minimum(places.astype(int), _BARS - 1), minlength=_BARS).tolist()
