"""What the data say about repeated patients, whatever the columns are called. Cells are given as codes, -1 if blank."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints

_LEAST_PATIENTS = 8
_LEAST_ROWS_IN_MULTIPLES = 12
_MOST_ROWS_EACH = 50
_MOST_DISAGREEING = 0.2
_COARSE = 0.2  # A chance of equal values above which agreeing says little.
_RARE_FOR_LABELS, _RARE_FOR_ROWS, _RARE_FOR_NUMBERS = 1e-2, 1e-4, 1e-6
_ROWS_PROBED = 2_000
_MOST_COLUMNS_WEIGHED = 12
_DATE_OR_AMOUNT = re.compile(r"[<>~]?[-+]?\d+(?:[-/.,: ]\d+)*\W*[^\W\d]*\W*|\d{1,4}\D{1,5}\d{1,4}(?:\D.*)?")
_WORD_AND_YEAR = re.compile(r"([^\W\d]{3,})\.?[-/ ](?:\d\d?,? )?\d\d(?:\d\d)?")


class Factorized(NamedTuple):
    """`distinct[codes]` are the cells."""

    codes: Ints
    distinct: np.ndarray | pd.api.extensions.ExtensionArray


def combine(first: Ints, second: Ints) -> Ints:
    return pd.factorize((first + 1) * (second.max() + 2) + second + 1)[0]


def patients_by_column(column: Factorized, follow_up: Factorized, others: Sequence[Factorized]) -> Ints | None:
    """Each row's patient, if the column has many values and the rows that share one also share their follow-up."""
    size, rows = len(column.distinct), column.codes.size
    if not max(_LEAST_PATIENTS, rows / _MOST_ROWS_EACH) <= size < rows:
        return None
    known = np.flatnonzero((column.codes >= 0) & (follow_up.codes >= 0))
    codes, times = column.codes[known], follow_up.codes[known]
    partner = np.zeros(size, np.int64)
    partner[codes] = known
    is_repeated = np.bincount(codes, minlength=size) > 1
    disagrees = np.bincount(codes, times != follow_up.codes[partner[codes]], size) > 0
    repeated, disagreeing = np.count_nonzero(is_repeated), np.count_nonzero(disagrees)
    if not repeated or disagreeing > _MOST_DISAGREEING * repeated:
        return None

    from scipy.special import bdtrc

    one_each = partner[np.unique(codes)]
    chance = _chance_of_equal(follow_up.codes[one_each])
    if disagreeing > _MOST_DISAGREEING * repeated * (1 - chance) or (chance > _COARSE and size < rows / 4):
        return None
    by_chance = bdtrc(repeated - disagreeing - 1, repeated, chance)
    if _are_labels(column):
        return column.codes if by_chance < _RARE_FOR_LABELS * (1 if chance < _COARSE else 1e-2) else None
    further = known[(partner[codes] != known) & ~disagrees[codes]]
    partners = partner[column.codes[further]]
    is_id = disagreeing <= 0.05 * repeated and bool((_as_numbers(column) % 1 == 0).all())
    alike = [other for other in others if np.mean(other.codes[further] == other.codes[partners]) >= 0.9]
    # An index such as the NPI fixes its own parts, but not the rest of the row.
    varied = sum(len(other.distinct) < rows for other in others)
    if (chance > _COARSE or not is_id) and len(alike) < 0.6 * varied:
        return None
    # Sharing a yes or no says so little that only an id which often repeats is believed.
    if chance > _COARSE and not (is_id and repeated >= max(_LEAST_PATIENTS, size / 10)):
        return None
    # Another time, or the date of diagnosis, goes with the follow-up in patients who have nothing else in common.
    if chance > _COARSE or _goes_with(column, follow_up, one_each) or _goes_with(column, follow_up, further, 0.9):
        by_chance = 1.0
    if by_chance * _chance_of_witness(further, partners, one_each, follow_up, alike) >= _RARE_FOR_NUMBERS:
        return None
    return column.codes if is_id else np.where(column.codes < 0, -1, combine(column.codes, follow_up.codes))


def patients_by_rows(follow_up: Factorized, others: Sequence[Factorized], only_multiples: bool = False) -> Ints | None:
    """Each row's patient, if rows are equal far more often than the rows of different patients would be."""
    rows = follow_up.codes
    for column in sorted(others, key=lambda column: -len(column.distinct)):
        rows = combine(rows, column.codes)
        if rows.max() + 1 == rows.size:
            return None
    rows = pd.factorize(rows)[0]
    counts = np.bincount(rows)
    if counts.size >= _LEAST_ROWS_IN_MULTIPLES and (each := np.gcd.reduce(counts)) > 1:
        # Two patients who are alike in everything stay two.
        return combine(rows, pd.Series(rows).groupby(rows).cumcount().to_numpy() // each)
    if only_multiples or max(len(column.distinct) for column in (follow_up, *others)) < _LEAST_PATIENTS:
        return None

    from scipy.special import pdtrc

    one_each = np.zeros(counts.size, np.int64)
    one_each[rows] = np.arange(rows.size)
    # One common row, such as a marker of 0 in a survivor at five years, counts only once.
    repeated = np.count_nonzero(counts > 1)
    apart = [other for other in others if _are_labels(other) or not _goes_with(other, follow_up, np.arange(rows.size))]
    for expected in _equal_pairs_expected([column.codes for column in (follow_up, *apart)], one_each):
        if repeated < 5 * expected or pdtrc(repeated - 1, expected) >= _RARE_FOR_ROWS:
            return None
    return rows


def _equal_pairs_expected(whole_columns: list[Ints], one_each: Ints) -> Iterator[float]:
    """Estimates for the distinct rows. Columns depend on one another, so the largest is the one to trust."""
    columns, rows = [codes[one_each] for codes in whole_columns], one_each.size
    chances = [_chance_of_equal(codes) for codes in whole_columns]
    finest = np.argsort(chances)[:_MOST_COLUMNS_WEIGHED].tolist()
    # Each column counts only for what it adds to the one that foretells it best.
    probed = [columns[at][:: rows // _ROWS_PROBED + 1] for at in finest]
    expected = rows * (rows - 1) / 2
    for place, at in enumerate(finest):
        given = (
            (_equal_pairs(combine(earlier, probed[place])) + chances[at]) / (_equal_pairs(earlier) + 1)
            for earlier in probed[:place]
        )
        expected *= max([chances[at], *given])
    yield expected
    # Where rows are equal by chance, many more differ in just one column.
    hashes = [pd.util.hash_array(codes * len(columns) + at) for at, codes in enumerate(columns)]
    whole = np.sum(hashes, axis=0)
    for at in finest:
        if chances[at] < 0.6:
            yield _equal_pairs(pd.factorize(whole - hashes[at])[0]) * chances[at] / (1 - chances[at])


def _equal_pairs(codes: Ints) -> float:
    counts = np.bincount(codes + 1)
    return float(counts @ (counts - 1)) / 2


def _chance_of_equal(codes: Ints) -> float:
    """It is never quite 0."""
    return (_equal_pairs(codes) + 1) / (codes.size * (codes.size - 1) / 2 + 1)


def _chance_of_witness(
    rows: Ints, partners: Ints, one_each: Ints, follow_up: Factorized, others: Sequence[Factorized]
) -> float:
    """That the pairs would agree as well as they do in some column that has nothing to do with the follow-up."""
    from scipy.special import bdtrc

    least = 1.0
    for other in others:
        agreeing = np.count_nonzero((other.codes[rows] == other.codes[partners]) & (other.codes[rows] >= 0))
        if agreeing < 0.9 * rows.size or (chance := _chance_of_equal(other.codes[one_each])) > _COARSE:
            continue
        if _are_labels(other) or not _goes_with(other, follow_up, one_each):
            least = min(least, bdtrc(agreeing - 1, rows.size, chance))
    return least


def _are_labels(column: Factorized) -> bool:
    """Text, other than dates and amounts such as "14 months"."""
    cells = list(itertools.islice(column.distinct, 50))
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    # "Jan-12" beside "Feb-12" is a month in any language. "Pat-12" beside "Pat-13" is not.
    words = {match[1] for text in texts if (match := _WORD_AND_YEAR.fullmatch(text))}
    return len(words) < 4 and sum(not _DATE_OR_AMOUNT.fullmatch(text) for text in texts) > len(cells) / 4


def _as_numbers(column: Factorized) -> Floats:
    cells = pd.Series(column.distinct)
    if cells.dtype.kind in "mM":
        return np.full(len(cells), np.nan)
    return pd.to_numeric(cells.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)


def _goes_with(column: Factorized, follow_up: Factorized, rows: Ints, least: float = 0.4) -> bool:
    """By rank correlation. Dates and amounts with a unit are taken to."""
    numbers = _as_numbers(column)
    if np.isnan(numbers).mean() > 0.5:
        return True
    rows = rows[column.codes[rows] >= 0][:: rows.size // _ROWS_PROBED + 1]
    pairs = pd.DataFrame({0: numbers[column.codes[rows]], 1: np.asarray(follow_up.distinct)[follow_up.codes[rows]]})
    return bool(abs(pairs.corr("spearman").to_numpy()[0, 1]) > least)
