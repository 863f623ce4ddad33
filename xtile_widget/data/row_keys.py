"""A key for each row of a table that does not depend on the order of its rows or columns, or on the columns' names."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.data.columns import as_floats, is_real_dtype
from xtile_widget.data.hashing import Hashes, cell_hashes, hash_together
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.samples.repeats import patient_id_columns, patient_ids
from xtile_widget.data.samples.spellings import has_ids

_ROWS_FOR_A_FIRST_LOOK = 1000
_MOST_BLANK_IDS = 0.1


def row_keys(table: pd.DataFrame, steps: Preparation) -> Hashes:
    """A hash of the patient's id, which all their rows share, or else one of the whole row."""
    ids = _ids(table, steps)
    if ids is None:
        return _whole_row_keys(table)
    keys, is_blank = cell_hashes(ids), ids.isna().to_numpy()
    if is_blank.any():
        keys[is_blank] = _whole_row_keys(table[is_blank])
    return keys


def assign_at_random(keys: Hashes, share: float, seed: int) -> Flags:
    """Choose that share of the patients. Adding or removing a patient moves at most one other."""
    tickets = hash_together(seed, keys)
    distinct = np.unique(tickets)
    return tickets <= distinct[max(int(share * distinct.size + 0.5), 1) - 1]


def _ids(table: pd.DataFrame, steps: Preparation) -> pd.Series | None:
    """Any column that tells the patients apart will serve, so ids are known by their values and not by their name."""
    named: Hashable | None = steps.sample_id if steps.patient is None else steps.patient
    if (named is not None or steps.one_row_each) and (columns := patient_id_columns(table, named)):
        return min((pd.Series(patient_ids(column)) for column in columns), key=pd.Series.nunique)
    if has_ids(table.index) and table.index.is_unique:
        return pd.Series(table.index.to_flat_index())
    candidates = [column for _, column in table.items() if _is_id(column[:_ROWS_FOR_A_FIRST_LOOK]) and _is_id(column)]
    return min(candidates, key=_unlikeness_to_an_id, default=None)


def _is_id(column: pd.Series) -> bool:
    known = column.dropna()
    if is_real_dtype(column.dtype) and (as_floats(known) % 1).any():
        return False
    is_filled = len(known) >= (1 - _MOST_BLANK_IDS) * len(column)
    return is_filled and column.dtype.kind not in "mM" and pd.Index(cell_hashes(known)).is_unique


def _unlikeness_to_an_id(column: pd.Series) -> tuple[int, float, int]:
    """Complete columns come first, and of those the one that is written most briefly, as running numbers are."""
    lengths = column.dropna().astype(str).str.removesuffix(".0").str.len()
    return int(column.isna().sum()), float(lengths.mean()), int(cell_hashes(column).sum())


def _whole_row_keys(table: pd.DataFrame) -> Hashes:
    """Rows that hold the same cells are numbered, so that each is a patient of their own."""
    unordered, by_column = np.zeros((2, len(table)), np.uint64)
    for _, column in table.items():
        cells = hash_together(cell_hashes(column))
        unordered += cells
        by_column += hash_together(cells.sum(), cells)
    order = np.lexsort((by_column, unordered))
    repeat = np.empty(len(table), np.int64)
    repeat[order] = np.arange(len(table)) - np.searchsorted(unordered[order], unordered[order])
    return hash_together(unordered, repeat)
