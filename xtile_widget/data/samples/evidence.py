"""Detecting duplicate patients from the values in a table, without using the column names.

Rows are taken to belong to one patient if they agree far more often than independent patients would. Every column is
given as integer codes, with -1 for a missing value.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints

_MIN_PATIENTS = 8
_MIN_ROWS_IN_MULTIPLES = 12
# An outcome or column is coarse if two random patients match with a higher probability than this.
_COARSE = 0.2
_MAX_ROWS_PER_PATIENT, _MAX_ROWS_PER_PATIENT_IF_COARSE = 50, 4
# The share of the duplicated values whose rows may differ in follow-up.
_MAX_DISAGREEING, _MAX_DISAGREEING_FOR_ID = 0.2, 0.05
# Another column agrees if it matches in this share of the duplicate rows, and this share of the columns must agree.
_MIN_MATCHING_ROWS, _MIN_AGREEING_COLUMNS = 0.9, 0.6
_MAX_CORRELATION, _MAX_CORRELATION_OF_DUPLICATES = 0.4, 0.9
# Significance levels.
_ALPHA_FOR_LABELS, _ALPHA_FOR_LABELS_IF_COARSE, _ALPHA_FOR_NUMBERS, _ALPHA_FOR_ROWS = 1e-2, 1e-4, 1e-6, 1e-4
_MIN_OBSERVED_TO_EXPECTED = 5
_ROWS_SAMPLED = 2_000
_MAX_COLUMNS_COMPARED = 12
_DATE_OR_AMOUNT = re.compile(r"[<>~]?[-+]?\d+(?:[-/.,: ]\d+)*\W*[^\W\d]*\W*|\d{1,4}\D{1,5}\d{1,4}(?:\D.*)?")
_WORD_AND_YEAR = re.compile(r"([^\W\d]{3,})\.?[-/ ](?:\d\d?,? )?\d\d(?:\d\d)?")


class Factorized(NamedTuple):
    """A column as `pd.factorize` returns it: `distinct[codes]` gives the cells."""

    codes: Ints
    distinct: np.ndarray | pd.api.extensions.ExtensionArray


def combine(first: Ints, second: Ints) -> Ints:
    """Return one code for each distinct pair of codes."""
    return pd.factorize((first + 1) * (second.max() + 2) + second + 1)[0]


def patients_by_column(column: Factorized, follow_up: Factorized, others: Sequence[Factorized]) -> Ints | None:
    """Return each row's patient if `column` behaves like a patient id with duplicates, and otherwise None.

    The column must have many values, and rows with the same value must have the same follow-up more often than chance
    explains, by a binomial test. A column of numbers or dates needs stronger evidence than one of labels, and agreement
    in the `others` columns adds to that evidence.
    """
    size, rows = len(column.distinct), column.codes.size
    if not max(_MIN_PATIENTS, rows / _MAX_ROWS_PER_PATIENT) <= size < rows:
        return None
    known = np.flatnonzero((column.codes >= 0) & (follow_up.codes >= 0))
    codes, times = column.codes[known], follow_up.codes[known]
    representative = np.zeros(size, np.int64)
    representative[codes] = known
    is_repeated = np.bincount(codes, minlength=size) > 1
    disagrees = np.bincount(codes, times != follow_up.codes[representative[codes]], size) > 0
    repeated, disagreeing = np.count_nonzero(is_repeated), np.count_nonzero(disagrees)
    if not repeated or disagreeing > _MAX_DISAGREEING * repeated:
        return None

    from scipy.special import bdtrc

    one_per_patient = representative[np.unique(codes)]
    match_probability = _match_probability(follow_up.codes[one_per_patient])
    is_coarse = match_probability > _COARSE
    if disagreeing > _MAX_DISAGREEING * repeated * (1 - match_probability):
        return None
    if is_coarse and size < rows / _MAX_ROWS_PER_PATIENT_IF_COARSE:
        return None
    p_value = bdtrc(repeated - disagreeing - 1, repeated, match_probability)
    if _are_labels(column):
        alpha = _ALPHA_FOR_LABELS if match_probability < _COARSE else _ALPHA_FOR_LABELS_IF_COARSE
        return column.codes if p_value < alpha else None

    duplicates = known[(representative[codes] != known) & ~disagrees[codes]]
    representatives = representative[column.codes[duplicates]]
    is_id = disagreeing <= _MAX_DISAGREEING_FOR_ID * repeated and bool((_as_numbers(column) % 1 == 0).all())
    agreeing_columns = [
        other
        for other in others
        if np.mean(other.codes[duplicates] == other.codes[representatives]) >= _MIN_MATCHING_ROWS
    ]
    # A score such as the Nottingham Prognostic Index determines its own components, but not the rest of the row.
    varied = sum(len(other.distinct) < rows for other in others)
    if (is_coarse or not is_id) and len(agreeing_columns) < _MIN_AGREEING_COLUMNS * varied:
        return None
    # Agreement in a binary outcome is weak evidence, so only an id with many duplicates is accepted.
    if is_coarse and not (is_id and repeated >= max(_MIN_PATIENTS, size / 10)):
        return None
    # A second time column or the date of diagnosis predicts the follow-up even in unrelated patients.
    if (
        is_coarse
        or _is_correlated(column, follow_up, one_per_patient)
        or _is_correlated(column, follow_up, duplicates, _MAX_CORRELATION_OF_DUPLICATES)
    ):
        p_value = 1.0
    p_value *= _p_of_other_agreement(duplicates, representatives, one_per_patient, follow_up, agreeing_columns)
    if p_value >= _ALPHA_FOR_NUMBERS:
        return None
    return column.codes if is_id else np.where(column.codes < 0, -1, combine(column.codes, follow_up.codes))


def patients_by_rows(follow_up: Factorized, others: Sequence[Factorized], only_multiples: bool = False) -> Ints | None:
    """Return each row's patient if identical rows are far more frequent than chance explains, and otherwise None.

    That is so if every distinct row occurs a multiple of k > 1 times. Unless `only_multiples` is set, it is also so if
    a Poisson test finds more duplicated rows than expected.
    """
    rows = follow_up.codes
    for column in sorted(others, key=lambda column: -len(column.distinct)):
        rows = combine(rows, column.codes)
        if rows.max() + 1 == rows.size:
            return None
    rows = pd.factorize(rows)[0]
    counts = np.bincount(rows)
    if counts.size >= _MIN_ROWS_IN_MULTIPLES and (each := np.gcd.reduce(counts)) > 1:
        # A row that occurs 2k times stands for two patients with identical values.
        return combine(rows, pd.Series(rows).groupby(rows).cumcount().to_numpy() // each)
    if only_multiples or max(len(column.distinct) for column in (follow_up, *others)) < _MIN_PATIENTS:
        return None

    from scipy.special import pdtrc

    one_per_patient = np.zeros(counts.size, np.int64)
    one_per_patient[rows] = np.arange(rows.size)
    # A frequent row, such as a marker of 0 in a five-year survivor, counts only once.
    repeated = np.count_nonzero(counts > 1)
    uncorrelated = [
        other for other in others if _are_labels(other) or not _is_correlated(other, follow_up, np.arange(rows.size))
    ]
    for expected in _equal_pairs_expected([column.codes for column in (follow_up, *uncorrelated)], one_per_patient):
        if repeated < _MIN_OBSERVED_TO_EXPECTED * expected or pdtrc(repeated - 1, expected) >= _ALPHA_FOR_ROWS:
            return None
    return rows


def _equal_pairs_expected(whole_columns: list[Ints], one_per_patient: Ints) -> Iterator[float]:
    """Yield estimates of the number of pairs of different patients whose rows are identical by chance.

    The columns are not independent, so the caller should rely on the largest estimate.
    """
    columns, rows = [codes[one_per_patient] for codes in whole_columns], one_per_patient.size
    match_probabilities = [_match_probability(codes) for codes in whole_columns]
    most_distinctive = np.argsort(match_probabilities)[:_MAX_COLUMNS_COMPARED].tolist()
    # Each column's match probability is conditional on the earlier column that predicts it best.
    sampled = [columns[at][:: rows // _ROWS_SAMPLED + 1] for at in most_distinctive]
    expected = rows * (rows - 1) / 2
    for place, at in enumerate(most_distinctive):
        given = (
            (_equal_pairs(combine(earlier, sampled[place])) + match_probabilities[at]) / (_equal_pairs(earlier) + 1)
            for earlier in sampled[:place]
        )
        expected *= max([match_probabilities[at], *given])
    yield expected
    # If rows are identical by chance, many more pairs of rows differ in exactly one column.
    hashes = [pd.util.hash_array(codes * len(columns) + at) for at, codes in enumerate(columns)]
    whole = np.sum(hashes, axis=0)
    for at in most_distinctive:
        if match_probabilities[at] < 0.6:
            yield (
                _equal_pairs(pd.factorize(whole - hashes[at])[0])
                * match_probabilities[at]
                / (1 - match_probabilities[at])
            )


def _equal_pairs(codes: Ints) -> float:
    counts = np.bincount(codes + 1)
    return float(counts @ (counts - 1)) / 2


def _match_probability(codes: Ints) -> float:
    """Estimate the probability that two random rows have the same code. One pair is added, so it is never 0."""
    return (_equal_pairs(codes) + 1) / (codes.size * (codes.size - 1) / 2 + 1)


def _p_of_other_agreement(
    rows: Ints, representatives: Ints, one_per_patient: Ints, follow_up: Factorized, others: Sequence[Factorized]
) -> float:
    """Return the smallest binomial P value for agreement between `rows` and their `representatives` in another column.

    Only distinctive columns that are not correlated with the follow-up are considered. If there is none, the result is
    1.
    """
    from scipy.special import bdtrc

    smallest_p = 1.0
    for other in others:
        agreeing = np.count_nonzero((other.codes[rows] == other.codes[representatives]) & (other.codes[rows] >= 0))
        if (
            agreeing < _MIN_MATCHING_ROWS * rows.size
            or (match_probability := _match_probability(other.codes[one_per_patient])) > _COARSE
        ):
            continue
        if _are_labels(other) or not _is_correlated(other, follow_up, one_per_patient):
            smallest_p = min(smallest_p, bdtrc(agreeing - 1, rows.size, match_probability))
    return smallest_p


def _are_labels(column: Factorized) -> bool:
    """Return whether a column holds text other than dates and quantities such as "14 months"."""
    cells = list(itertools.islice(column.distinct, 50))
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    # Several different words before a number, as in "Jan-12" and "Feb-12", are months. "Pat-12" and "Pat-13" are ids.
    words = {match[1] for text in texts if (match := _WORD_AND_YEAR.fullmatch(text))}
    return len(words) < 4 and sum(not _DATE_OR_AMOUNT.fullmatch(text) for text in texts) > len(cells) / 4


def _as_numbers(column: Factorized) -> Floats:
    cells = pd.Series(column.distinct)
    if cells.dtype.kind in "mM":
        return np.full(len(cells), np.nan)
    return pd.to_numeric(cells.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)


def _is_correlated(column: Factorized, follow_up: Factorized, rows: Ints, threshold: float = _MAX_CORRELATION) -> bool:
    """Return whether the absolute Spearman correlation of a column with the follow-up exceeds `threshold`.

    A column that is mostly not numeric, such as dates or quantities with a unit, is assumed to be correlated.
    """
    numbers = _as_numbers(column)
    if np.isnan(numbers).mean() > 0.5:
        return True
    rows = rows[column.codes[rows] >= 0][:: rows.size // _ROWS_SAMPLED + 1]
    pairs = pd.DataFrame({0: numbers[column.codes[rows]], 1: np.asarray(follow_up.distinct)[follow_up.codes[rows]]})
    return bool(abs(pairs.corr("spearman").to_numpy()[0, 1]) > threshold)
