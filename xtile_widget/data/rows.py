"""Referring to rows in messages: by index label in Python, and by spreadsheet row number in the app and commands."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import to_builtin
from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import count_of, list_some, quote
from xtile_widget.core.messages import Message, MessageFormatter

_MAX_ROWS_LISTED = 5


def as_runs(numbers: Ints) -> str:
    """Encode increasing row numbers as ranges, such as "3-120,122-400".

    pandas copies `attrs` in every operation, and a string costs nothing to copy.
    """
    breaks = np.flatnonzero(np.diff(numbers) != 1)
    firsts, lasts = numbers[np.r_[0, breaks + 1]].tolist(), numbers[np.r_[breaks, -1]].tolist()
    return ",".join(f"{first}-{last}" for first, last in zip(firsts, lasts, strict=True))


def count_rows(runs: str) -> int:
    return SheetRows(runs).numbers().size


class SheetRows(str):
    """The ranges of row numbers together with the table as it was read, so that rows can be traced after filtering.

    pandas shares this object between copies of `attrs`, and it is pickled as an ordinary string.
    """

    _table: pd.DataFrame

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        rows = cls(table.attrs["rows"])
        rows._table = table.copy(deep=False)
        rows._table.attrs = {}
        return rows

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> Any:
        return str, (str(self),)

    def numbers(self) -> Ints:
        firsts, lasts = np.array([run.split("-") for run in self.split(",")], np.int64).T
        lengths = lasts - firsts + 1
        return np.repeat(firsts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())

    def locate(self, cells: pd.Series) -> list[int] | None:
        """Return the row number of each cell in the file, or None if any cell is not found.

        Cells are matched by index label and, because labels can repeat, by value.
        """
        table, key = self._table, cells.index.name
        columns = table.columns.tolist()
        if columns.count(cells.name) != 1 or (key != table.index.name and columns.count(key) != 1):
            return None
        codes, labels = pd.factorize(table.index if key == table.index.name else table[key], use_na_sentinel=False)
        texts, column = np.array([_as_text(label) for label in labels.tolist()], object), table[cells.name]
        found: list[int] = []
        for label, cell in cells.items():
            labelled = np.flatnonzero((texts == _as_text(label))[codes])
            matches = (at for at in labelled if at not in found and _as_text(column.iloc[at]) == _as_text(cell))
            if (position := next(matches, None)) is None:
                return None
            found.append(int(position))
        return self.numbers()[found].tolist()


def sheet_rows(table: pd.DataFrame | pd.Series) -> SheetRows | None:
    """Return the row numbers in the file, which are known only if the user's code cannot have changed the table."""
    rows = table.attrs.get("rows")
    return rows if isinstance(rows, SheetRows) else None


@dataclass(frozen=True, eq=False)
class _Rows:
    first_cells: pd.Series
    count: int

    def render(self, formatter: MessageFormatter) -> str:
        cells, counted = self.first_cells, count_of(self.count, "row")
        if formatter.interface == "report":
            return counted
        in_file = None if formatter.interface == "python" else sheet_rows(cells)
        numbers = None if in_file is None else in_file.locate(cells)
        names = map(str, numbers) if numbers else map(_as_label, cells.index)
        listed = list_some((f"{name} ({quote(cell)})" for name, cell in zip(names, cells, strict=True)), self.count)
        if numbers:
            return f"{counted}: {listed}"
        if cells.index.name is not None:
            return f"{counted}: {listed}, identified by {quote(cells.index.name)}"
        return f"{counted}: {listed}" + (", identified by index label" if formatter.interface == "python" else "")


def name_rows(column: pd.Series, where: Flags) -> Message:
    """List the selected rows with their cells, such as "2 rows: 17 ('<0.5'), 40 ('n.d.')"."""
    positions = np.flatnonzero(where)
    return Message(_Rows(column.iloc[positions[:_MAX_ROWS_LISTED]], positions.size))


def _as_text(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    return value.strip() if isinstance(value, str) else quote(value)


def _as_label(label: object) -> str:
    """Format an index label in full, so that it can be pasted into `.loc`."""
    if isinstance(label, tuple):
        return f"({', '.join(map(_as_label, label))})"
    return repr(str(label)) if isinstance(label, str | pd.Timestamp) else str(to_builtin(label))
