"""Fingerprints of the tables that some work was done on. They detect a change, and no row can be read from them."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from pandas.util import hash_array

from xtile_widget import examples
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.options import Options
from xtile_widget.data.columns import as_spelled, check_table, is_real_dtype
from xtile_widget.data.hashing import cell_hashes
from xtile_widget.data.matching.options import MatchingOptions
from xtile_widget.data.snapshots import check_unchanged, positions_of
from xtile_widget.data.values.formulas import fitted_to

Table: TypeAlias = pd.DataFrame | pd.Series
"""A table of patients, an expression matrix, or the gene symbol of each probe."""
Tables = Mapping[str, Any]
"""The tables of an analysis by role, such as "table" and "expression". One that is absent may be None."""

_LARGEST_FILE_TO_CHECK = 200_000_000


def source_of(table: Table) -> dict[str, Any]:
    """What the reader recorded, if anything: `name`, `reader`, `options`, and `path` unless the file was uploaded."""
    return dict(table.attrs.get("source", {}))


def table_name(table: Table) -> str | None:
    return source_of(table).get("name")


def file_names(*tables: pd.DataFrame | None) -> str:
    names = (table_name(table) for table in tables if isinstance(table, pd.DataFrame))
    return " and ".join(dict.fromkeys(filter(None, names)))


def subject_of(what: str, subgroup: str | None, *tables: pd.DataFrame | None) -> str:
    """What was analysed, in which subgroup and files."""
    files = file_names(*tables)
    return ", ".join(filter(None, [what, subgroup and f"where {subgroup}", files and f"in {files}"]))


@dataclass(frozen=True)
class TableFingerprint:
    """The fingerprint of a table. Two are equal if the data are, whatever the file's name and the order of its rows.

    `columns` pairs each column that was used with its digest.
    """

    name: str | None = field(compare=False)
    reading_code: str | None = field(compare=False)  # The Python that gives the table, where that is known.
    rows: int
    columns: tuple[tuple[Hashable, str], ...]
    digest: str
    file_version: Hashable = field(default=None, compare=False)  # As the reader recorded it, if it did.

    @classmethod
    def of(cls, table: pd.DataFrame, columns: Iterable[Hashable]) -> Self:
        names = [name for name in dict.fromkeys(as_spelled(table, name) for name in columns) if name in table.columns]
        digests, by_row = _digests(table, names)
        is_as_read = _is_as_read(table, lambda again: _digests(again, names)[1] == by_row)
        code = _reading_code(source_of(table)) if is_as_read else None
        by_column, version = tuple(zip(names, digests, strict=True)), source_of(table).get("version")
        return cls(table_name(table), code, len(table), by_column, by_row, version)

    @classmethod
    def of_second(cls, table: pd.DataFrame, first: Options, stated: MatchingOptions) -> Self:
        """Of a second cohort, with the columns that stand for those of the `first` recipe."""
        matched = [name for each in stated.second_columns for name in each.values]
        sources = [name for formula in fitted_to(table.columns, stated.second_derive) for name in formula.columns]
        own = [stated.stated.get(role) for role in ("start", "patient", "order_by")]
        return cls.of(table, [*first.columns, *matched, *sources, *own])

    @classmethod
    def of_matrix(cls, matrix: pd.DataFrame) -> Self:
        digest = _matrix_digest(matrix)
        is_as_read = _is_as_read(matrix, lambda again: _matrix_digest(again) == digest)
        return cls(
            table_name(matrix), _reading_code(source_of(matrix)) if is_as_read else None, len(matrix), (), digest
        )

    @classmethod
    def of_whole(cls, table: pd.DataFrame, columns: Iterable[Hashable]) -> Self:
        """Of a table that holds genes as well as these columns. Its digest is that of the columns and of the genes."""
        own, genes = cls.of(table, columns), cls.of_matrix(table)
        return replace(own, reading_code=genes.reading_code and own.reading_code, digest=own.digest + genes.digest)

    @classmethod
    def of_symbols(cls, symbols: pd.Series) -> Self:
        """Of a table from probe to gene symbol."""
        digest, source = _symbols_digest(symbols), source_of(symbols)
        is_as_read = source.get("reader") == "read_symbols" and (
            not source.get("path") or _is_as_read(symbols, lambda again: _symbols_digest(again) == digest)
        )
        return cls(source.get("name"), _reading_code(source) if is_as_read else None, len(symbols), (), digest)

    @classmethod
    def in_role(cls, role: str, table: Any, columns: Iterable[Hashable]) -> Self:
        if isinstance(table, pd.Series):
            return cls.of_symbols(table)
        return cls.of_matrix(table) if role == "expression" else cls.of(table, columns)

    def changes(self, table: Table) -> str | None:
        """How a table differs from the one that gave this fingerprint, in a phrase. None if it does not."""
        if isinstance(table, pd.Series):
            return None if _symbols_digest(table) == self.digest else "its values differ"
        check_table(table)
        names = [as_spelled(table, name) for name, _ in self.columns]
        if absent := [name for name in names if name not in table.columns]:
            return f"it lacks {list_some(map(quote, absent), len(absent))}"
        if len(table) != self.rows:
            return f"it has {count_of(len(table), 'row')} in place of {self.rows:,}"
        digests, by_row = _digests(table, names)
        if changed := [name for (name, old), new in zip(self.columns, digests, strict=True) if old != new]:
            return f"the values of {list_some(map(quote, changed), len(changed))} differ"
        if names and not self.digest.startswith(by_row):
            return "its columns no longer line up, as when one is sorted alone or two of its codes are exchanged"
        has_genes = not names or self.digest != by_row
        return "its values differ" if has_genes and not self.digest.endswith(_matrix_digest(table)) else None

    def has_file_of(self, other: "TableFingerprint") -> bool:
        """Whether both are known to be of one file, although perhaps of different columns."""
        return self == other or (self.file_version is not None and self.file_version == other.file_version)

    def script_line(self, variable: str) -> str:
        if self.reading_code is not None:
            return f"{variable} = {self.reading_code}"
        return f"# `{variable}` is the DataFrame that was analysed ({count_of(self.rows, 'row')})."

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "file_version"}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """The reading code is not taken over: what a script runs must never come from a file."""
        columns = tuple((name, str(digest)) for name, digest in saved["columns"])
        return cls(saved["name"], None, int(saved["rows"]), columns, str(saved["digest"]))


def _digests(table: pd.DataFrame, names: list[Hashable]) -> tuple[list[str], str]:
    check_unchanged(table, positions_of(table, names))
    digests, by_row = [], np.zeros(len(table), np.uint64)
    for name in names:
        hashes = cell_hashes(table.iloc[:, table.columns.get_indexer_for([name])[0]])
        digests.append(f"{hashes.sum():016x}")
        by_row = hash_array(by_row + hashes, categorize=False)
    return digests, f"{by_row.sum():016x}"


def _symbols_digest(symbols: pd.Series) -> str:
    pairs = pd.DataFrame({"probe": symbols.index.astype(str), "symbol": symbols.to_numpy(object)})
    return f"{pd.util.hash_pandas_object(pairs.astype(str), index=False).to_numpy().sum():016x}"


def _matrix_digest(matrix: pd.DataFrame) -> str:
    """A sum of each value's bits times its sample's and its feature's hash, some columns at a time."""
    check_unchanged(matrix)
    numbers = np.flatnonzero([is_real_dtype(dtype) for dtype in matrix.dtypes])
    rows, columns = (hash_array(np.array([str(name) for name in axis], object)) | np.uint64(1) for axis in matrix.axes)
    sums = np.zeros(matrix.shape[1], np.uint64)
    for chunk in np.array_split(numbers, 1 + matrix.size // 1_000_000):
        values = np.nan_to_num(matrix.iloc[:, chunk].to_numpy(np.float32, na_value=np.nan), nan=np.inf, posinf=np.inf)
        sums[chunk] = rows @ values.view(np.uint32).astype(np.uint64)
    return f"{sums @ columns:016x}"


def _reading_code(source: dict[str, Any]) -> str:
    file = [repr(source["name"])] if source["reader"].startswith("read_") else []
    arguments = [*file, *(f"{name}={value!r}" for name, value in source["options"].items())]
    return f"xt.{source['reader']}({', '.join(arguments)}){source.get('suffix', '')}"


def _is_as_read(table: Table, is_same: Callable[[Any], bool]) -> bool:
    """A DataFrame keeps the record of its source through any change, so the file is read again and compared."""
    source = source_of(table)
    if source.get("is_untouched"):
        return True
    if not source:
        return False
    read = getattr(examples if "example" in source["reader"] else import_module("xtile_widget.files"), source["reader"])
    try:
        if not source["reader"].startswith("read_"):
            made = read(**source["options"])
            return is_same(made[int(source["suffix"][1:-1])] if source.get("suffix") else made)
        path = source.get("path") or ""
        return (
            bool(path)
            and Path(path).stat().st_size < _LARGEST_FILE_TO_CHECK
            and is_same(read(path, **source["options"]))
        )
    except (OSError, InputError, IndexError):
        return False
