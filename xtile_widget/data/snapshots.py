"""Keeping a result independent of later edits to the DataFrame that it came from.

A shallow copy is not enough: pandas 2 writes an edit into the shared arrays, and in any version the user can write to
the NumPy array or the file behind a table. A table is therefore copied. A large matrix, which may be memory-mapped, is
shared instead, and a checksum of each column is compared before the column is read again.
"""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import InputError, list_some, quote

MOST_CELLS_COPIED = 2_000_000
_MAX_CLINICAL_COLUMNS = 200  # A table with more columns is taken to hold an expression matrix.
_CELLS_PER_BLOCK = 500_000


class _SharedTable(pd.DataFrame):
    """A table whose matrix shares memory with the user's. Its copies, slices and pickles are ordinary DataFrames."""

    _internal_names = [*pd.DataFrame._internal_names, "is_shared", "checksums"]  # noqa: RUF012
    _internal_names_set = set(_internal_names)  # noqa: RUF012
    is_shared: Flags
    checksums: np.ndarray

    def __reduce__(self) -> Any:
        return self.copy(deep=False).__reduce__()


def snapshot(table: pd.DataFrame, analysed: Iterable[Hashable] = (), holds_matrix: bool = False) -> pd.DataFrame:
    """Return a table that later edits cannot change unnoticed. The `analysed` columns are always copied."""
    # The app or a command read the table, so the user's code has no reference to it.
    if table.attrs.get("source", {}).get("is_untouched"):
        return table.copy(deep=False)
    if isinstance(table, _SharedTable):
        check_unchanged(table, positions_of(table, analysed))
        return table
    if table.size <= MOST_CELLS_COPIED or not (holds_matrix or table.shape[1] > _MAX_CLINICAL_COLUMNS):
        return table.copy()
    is_shared = _in_matrix(table)
    is_shared[positions_of(table, analysed)] = False
    copied = np.flatnonzero(~is_shared)
    if copied.size > _MAX_CLINICAL_COLUMNS:
        return table.copy()
    shared = _SharedTable(table.copy(deep=False))
    for position in copied.tolist():
        shared.isetitem(position, table.iloc[:, position].copy())
    shared.attrs, shared.is_shared, shared.checksums = dict(table.attrs), is_shared, np.zeros(is_shared.size, np.uint64)
    shared.checksums[is_shared] = _checksums(shared, np.flatnonzero(is_shared))
    return shared


def check_unchanged(table: pd.DataFrame, positions: Ints | None = None) -> None:
    """Raise `InputError` if the user has edited the shared columns at these positions (by default, any column)."""
    if not isinstance(table, _SharedTable):
        return
    positions = np.arange(table.is_shared.size) if positions is None else positions
    positions = positions[positions < table.is_shared.size]  # Derived columns follow the table's own.
    positions = positions[table.is_shared[positions]]
    if (changed := positions[_checksums(table, positions) != table.checksums[positions]]).size:
        raise InputError(
            f"The values of {list_some(map(quote, table.columns[changed]), changed.size)} have been edited since the "
            "analysis was run, and the table was too large to keep a copy of. Run the analysis again, or give it "
            "table.copy() if you want to edit the table afterwards."
        )


def positions_of(table: pd.DataFrame, names: Iterable[Hashable]) -> Ints:
    return np.flatnonzero(table.columns.to_flat_index().isin(list(names)))


def _in_matrix(table: pd.DataFrame) -> Flags:
    """Flag the columns that have the table's most frequent numeric NumPy dtype."""
    kinds, dtypes = pd.factorize(table.dtypes.to_numpy())
    is_number = np.array([isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes])
    return np.asarray((kinds == np.argmax(np.bincount(kinds) * is_number)) & is_number[kinds])


def _checksums(table: pd.DataFrame, positions: Ints) -> np.ndarray:
    """Return, for each column, the sum modulo 2**64 of each value's bits times an odd weight for its row."""
    weights = hash_array(np.arange(len(table)), categorize=False) | np.uint64(1)
    sums, step = np.empty(positions.size, np.uint64), max(1, _CELLS_PER_BLOCK // len(table))
    for start in range(0, positions.size, step):
        block = positions[start : start + step]
        is_run = (np.diff(block) == 1).all()
        bits = table.iloc[:, slice(block[0], block[-1] + 1) if is_run else block].to_numpy(float).view(np.uint64)
        # Without the fold, an even number of changes of sign, which is the top bit, would cancel.
        folded = bits >> np.uint64(32)
        folded ^= bits
        sums[start : start + step] = np.einsum("i,ij->j", weights, folded)
    return sums
