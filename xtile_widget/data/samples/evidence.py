"""Evidence in a table's values that some rows are of one patient. Columns are given as codes, with -1 for a blank."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.follow_up.dates import holds_dates

_MAX_ROWS_PER_PATIENT = 10
_NEARLY_ALL = 0.9
_MAX_CORRELATION = 0.4
_ALPHA = 1e-4
_MIN_OBSERVED_TO_EXPECTED = 5
_MIN_COMBINATIONS = 12
_HASH_MULTIPLIER = 6364136223846793005  # That of Knuth's 64-bit linear congruential generator.


def combine(*columns: Ints) -> Ints:
    """Return one code for each distinct combination of codes, by a 64-bit hash."""
    return pd.factorize(reduce(lambda rows, column: rows * _HASH_MULTIPLIER + column, columns))[0]


def behaves_like_id(column: Ints, outcome: Ints) -> bool:
    """Return whether nearly every repeated value of a column has one outcome, and a binomial test rules out chance."""
    if not column.size / _MAX_ROWS_PER_PATIENT <= column.max() + 1 < column.size:
        return False
    is_known = (column >= 0) & (outcome >= 0)
    column, outcome = column[is_known], outcome[is_known]
    repeated = np.count_nonzero(np.bincount(column) > 1)
    if not repeated:
        return False
    one_outcome = np.zeros(column.max() + 1, np.int64)
    one_outcome[column] = outcome
    agreeing = repeated - np.count_nonzero(np.bincount(column[outcome != one_outcome[column]]))
    if agreeing < _NEARLY_ALL * repeated:
        return False

    from scipy.special import bdtrc

    return bool(bdtrc(agreeing - 1, repeated, _match_probability(outcome)) < _ALPHA)


def measures_time(column: pd.Series, outcome: Floats) -> bool:
    """Return whether a column holds dates, or numbers that are correlated with the outcome.

    A date of diagnosis or a second time column determines the follow-up in unrelated patients too.
    """
    if not is_real_dtype(column.dtype):
        if holds_dates(column):
            return True
        column = column.astype(str).str.extract(r"^\W*(\d+\.?\d*)", expand=False).astype(float)
    pairs = pd.DataFrame({"value": column.to_numpy(float, na_value=np.nan), "outcome": outcome})
    return bool(abs(pairs.corr("spearman").to_numpy()[0, 1]) > _MAX_CORRELATION)


def patients_in_multiples(columns: Sequence[Ints]) -> Ints | None:
    """Return each row's patient if every combination of values occurs a multiple of k > 1 times, and otherwise None."""
    rows = combine(*columns)
    counts = np.bincount(rows)
    if counts.size < _MIN_COMBINATIONS or (each := np.gcd.reduce(counts)) == 1:
        return None
    # A combination that occurs 2k times stands for two patients with identical values.
    return combine(rows, pd.Series(rows).groupby(rows).cumcount().to_numpy() // each)


def patients_in_identical_rows(columns: Sequence[Ints]) -> Ints | None:
    """Return each row's patient if identical rows are far more frequent than chance explains, and otherwise None.

    Among the pairs of rows that are equal in all other columns, chance makes a column equal with its match probability.
    That understates chance for a column that the others predict, so every column that is varied enough must show the
    excess.
    """
    rows = combine(*columns)
    if not (observed := _equal_pairs(rows)):
        return None

    from scipy.special import pdtrc

    found = None
    for at, column in enumerate(columns):
        if (chance := _match_probability(column)) * _MIN_OBSERVED_TO_EXPECTED < 1:
            expected = chance * _equal_pairs(combine(np.zeros_like(column), *columns[:at], *columns[at + 1 :]))
            if observed < _MIN_OBSERVED_TO_EXPECTED * expected or pdtrc(observed - 1, expected) >= _ALPHA:
                return None
            found = rows
    return found


def _equal_pairs(codes: Ints) -> float:
    counts = np.bincount(codes + 1)
    return float(counts @ (counts - 1)) / 2


def _match_probability(codes: Ints) -> float:
    return _equal_pairs(codes) / (codes.size * (codes.size - 1) / 2)
