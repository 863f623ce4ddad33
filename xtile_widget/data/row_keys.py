"""A key for each row of a table that does not depend on the order of its rows or columns, or on the column names."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.data.columns import as_floats, is_real_dtype
from xtile_widget.data.hashing import Hashes, cell_hashes, hash_together
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.samples.repeats import patient_id_columns, patient_ids
from xtile_widget.data.samples.spellings import has_ids

_ROWS_CHECKED_FIRST = 1000
_MAX_MISSING_IDS = 0.1


def row_keys(table: pd.DataFrame, steps: Preparation) -> Hashes:
    """Return a hash of each row's patient id or, if the row has no id, a hash of all its cells."""
    ids = _ids(table, steps)
    if ids is None:
        return _whole_row_keys(table)
    keys, is_blank = cell_hashes(ids), ids.isna().to_numpy()
    if is_blank.any():
        keys[is_blank] = _whole_row_keys(table[is_blank])
    return keys


def assign_at_random(keys: Hashes, share: float, seed: int) -> Flags:
    """Randomly select a `share` of the patients. Adding or removing one patient reassigns at most one other."""
    random_keys = hash_together(seed, keys)
    distinct = np.unique(random_keys)
    return random_keys <= distinct[max(int(share * distinct.size + 0.5), 1) - 1]


def _ids(table: pd.DataFrame, steps: Preparation) -> pd.Series | None:
    """Return a column that identifies the patients, or None. Any such column will do, whatever its name."""
    named: Hashable | None = steps.sample_id if steps.patient is None else steps.patient
    if (named is not None or steps.one_row_each) and (columns := patient_id_columns(table, named)):
        return min((pd.Series(patient_ids(column)) for column in columns), key=pd.Series.nunique)
    if has_ids(table.index) and table.index.is_unique:
        return pd.Series(table.index.to_flat_index())
    candidates = [column for _, column in table.items() if _is_id(column[:_ROWS_CHECKED_FIRST]) and _is_id(column)]
    return min(candidates, key=_id_preference, default=None)


def _is_id(column: pd.Series) -> bool:
    known = column.dropna()
    if is_real_dtype(column.dtype) and (as_floats(known) % 1).any():
        return False
    is_filled = len(known) >= (1 - _MAX_MISSING_IDS) * len(column)
    return is_filled and column.dtype.kind not in "mM" and pd.Index(cell_hashes(known)).is_unique


def _id_preference(column: pd.Series) -> tuple[int, float, int]:
    """Return a sort key that prefers complete columns, and then short values such as consecutive numbers."""
    lengths = column.dropna().astype(str).str.removesuffix(".0").str.len()
    return int(column.isna().sum()), float(lengths.mean()), int(cell_hashes(column).sum())


def _whole_row_keys(table: pd.DataFrame) -> Hashes:
    """Hash all cells of each row. Identical rows are numbered, so that each has its own key."""
    unordered, by_column = np.zeros((2, len(table)), np.uint64)
    for _, column in table.items():
        cells = hash_together(cell_hashes(column))
        unordered += cells
        by_column += hash_together(cells.sum(), cells)
    order = np.lexsort((by_column, unordered))
    repeat = np.empty(len(table), np.int64)
    repeat[order] = np.arange(len(table)) - np.searchsorted(unordered[order], unordered[order])
    return hash_together(unordered, repeat)
