"""Hashes of cells and rows that are the same on every computer.

Saved files and seeded splits depend on these values, so they must never change.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_array

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.text import spelling_of

Hashes = NDArray[np.uint64]

_CELLS_AT_ONCE = 250_000


def hash_together(*columns: np.ndarray | np.integer | int) -> Hashes:
    """Hash each row of some integer columns. The order of the columns matters, and scalars are broadcast."""
    hashes = np.ones(1, np.uint64)
    for column in columns:
        hashes = hash_array(hashes + np.asarray(column).astype(np.uint64), categorize=False)
    return hashes


def cell_hashes(column: pd.Series) -> Hashes:
    """Hash each cell. 1, 1.0 and "1" have the same hash, so the result does not depend on the file format."""
    if is_real_dtype(column.dtype):
        values = column.to_numpy(float, na_value=np.nan)
        return hash_array(np.where(np.isnan(values), np.inf, round_to_decimals(values) + 0.0), categorize=False)
    try:
        codes, cells = pd.factorize(column)
    except TypeError:  # Cells such as lists are not hashable.
        codes, cells = pd.factorize(column.astype(str))
    texts = pd.Series([*map(spelling_of, cells), ""], dtype=object)
    numbers = pd.to_numeric(texts, errors="coerce")
    is_text = numbers.isna() & (texts != "")
    return np.where(is_text, hash_array(texts.to_numpy()), cell_hashes(numbers.astype(float)))[codes]


def sums_by_level(hashes: Hashes, codes: np.ndarray) -> Hashes:
    """Sum the hashes within each level, which gives a hash of the level that does not depend on the row order."""
    sums = np.zeros(int(codes.max()) + 1, np.uint64)
    np.add.at(sums, codes, hashes)
    return sums


def row_hashes(matrix: Floats, of_columns: Hashes | int = 0) -> Hashes:
    """Hash each row's values, ignoring their order unless `of_columns` gives a hash for each column."""
    hashes, height = np.zeros(len(matrix), np.uint64), 1 + _CELLS_AT_ONCE // max(matrix.shape[1], 1)
    for start in range(0, len(matrix), height):
        # Rounding to float32 hides the differences in the last digits that the order of a summation causes.
        block = np.nan_to_num(matrix[start : start + height].astype(np.float32) + 0, nan=np.inf, posinf=np.inf)
        cells = block.view(np.uint32).astype(np.uint64) + np.asarray(of_columns, np.uint64)
        hashes[start : start + height] = hash_together(cells.ravel()).reshape(cells.shape).sum(axis=1)
    return hashes


def sample_hashes(samples: Floats) -> Hashes:
    """Hash each row of a samples x genes matrix, independently of the order of the genes and of the samples."""
    return row_hashes(samples, of_columns=row_hashes(samples.T))


def byte_ranks(samples: Floats) -> Ints:
    """Rank the rows by their bytes, which is how saved work of format 1 ordered its samples."""
    as_bytes = np.ascontiguousarray(samples).view(f"V{samples[0].nbytes}").ravel()
    return np.searchsorted(as_bytes, as_bytes, sorter=as_bytes.argsort())
