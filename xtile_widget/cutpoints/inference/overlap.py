"""Whether a second cohort holds patients of the first, which would make its test no validation."""

import math

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.scale import group_of
from xtile_widget.data.samples.repeats import patient_id_columns, patient_ids
from xtile_widget.data.samples.spellings import are_running_numbers, as_r_names

_REMEDY = "Remove them, or split one cohort in place of giving a second."
_RARE = 1e-3
_MOST_COLUMNS = 30
_RANK_SHIFTS = range(1, 6)
_FEWEST_EARLY = 10

_Pair = tuple[np.ndarray, np.ndarray]
"""An array for each cohort."""


def refuse_shared_patients(*cohorts: Cohort) -> None:
    markers = _shared_codes(*(cohort.marker for cohort in cohorts))
    responses = _shared_codes(*(cohort.patients.response for cohort in cohorts))
    first_ids, second_ids = map(_ids, cohorts)
    for first in first_ids:
        for second in second_ids:
            _refuse_shared_ids(first, second, markers, responses)
    if _is_copy(markers, (cohorts[0].patients.response, cohorts[1].patients.response), _other_columns(*cohorts)):
        raise InputError(
            "Patients of the validation table also helped to find the cuts: far more of its rows have the values "
            f"of a training row than chance would give. {_REMEDY}"
        )


def was_chosen_on(division: Division, cohort: Cohort) -> bool:
    """Whether a division, perhaps a saved one, shows that its cut-points were chosen on many of these patients."""
    if division.origin == "training" and not division.sketches:
        return True  # It was saved with no record of its training set.
    groups = group_of(cohort.marker, tuple(map(cohort.scale.to_value, division.cuts)))
    has_same_sizes = division.sizes == tuple(np.bincount(groups, minlength=len(division.sizes)).tolist())
    return (has_same_sizes and not division.is_fixed) or cohort.overlaps(division.sketches or ())


def _is_copy(markers: _Pair, times: _Pair, other_columns: list[_Pair]) -> bool:
    """A copy may have its follow-up in another unit, or cut short. The order of the times, or other columns, remain."""
    ranks = np.unique(times[0], return_inverse=True)[1], np.unique(times[1], return_inverse=True)[1]
    if any(np.array_equal(*_row_counts(markers, each)) for each in (ranks, *other_columns)):
        return True
    early_markers, early_times = _before_either_ends(markers, times)
    by_rank = _before_either_ends(markers, ranks)
    return (
        _are_copied(early_markers, _shared_codes(*early_times))
        or (_are_copied(*by_rank) and _agree_by_rank(*by_rank))
        or any(_are_copied(markers, each) for each in other_columns)
    )


def _before_either_ends(markers: _Pair, times: _Pair) -> tuple[_Pair, _Pair]:
    """Patients who are censored together at the end of follow-up resemble each other without being copies."""
    end = min(map(np.max, times))
    first, second = (each < end for each in times)
    if min(first.sum(), second.sum()) < _FEWEST_EARLY:
        return markers, times
    return (markers[0][first], markers[1][second]), (times[0][first], times[1][second])


def _shared_codes(first: np.ndarray, second: np.ndarray) -> _Pair:
    codes = pd.factorize(np.concatenate([first, second]))[0]
    return codes[: first.size], codes[first.size :]


def _other_columns(first: Cohort, second: Cohort) -> list[_Pair]:
    """The columns that both tables have and the analysis does not use, as one code for each patient."""
    tables = [cohort.prepared.table for cohort in (first, second)]
    unique = [set(table.columns[~table.columns.duplicated(keep=False)]) for table in tables]
    names = [name for name in tables[0].columns if name in unique[0] & unique[1] - set(first.options.columns)]
    codes = np.zeros(first.n + second.n, np.int64)
    for name in names[:_MOST_COLUMNS]:
        cells = pd.concat([cohort.column(name, "column") for cohort in (first, second)], ignore_index=True)
        own = pd.factorize(cells)[0] + 1
        codes = pd.factorize(codes * (own.max() + 1) + own)[0]
    return [(codes[: first.n], codes[first.n :])] if codes.any() else []


def _ids(cohort: Cohort) -> list[pd.Index]:
    sources = patient_id_columns(cohort.prepared.table, cohort.options.patient)
    analysed = (source.iloc[cohort.patients.row] for source in sources)
    return [patient_ids(ids) for ids in analysed if ids.nunique() > 2]


def _refuse_shared_ids(first: pd.Index, second: pd.Index, *values: _Pair) -> None:
    """Two studies may both number their patients from 1. Such an id is the same patient only if the data agree."""
    known = np.flatnonzero(first.notna() & ~as_r_names(first).duplicated())
    partner = as_r_names(first[known]).get_indexer(as_r_names(second))
    here = np.flatnonzero(partner >= 0)
    there = known[partner[here]]
    if not here.size:
        return
    if are_running_numbers(first) and are_running_numbers(second):
        agree = [one[there] == other[here] for one, other in values]
        chances = [_chance_of_equal(*each) for each in values]
        checks = zip([*agree, np.all(agree, axis=0)], [*chances, math.prod(chances)], strict=True)
        if not any(_is_beyond_chance(int(same.sum()), here.size * chance) for same, chance in checks):
            return
    raise InputError(
        f"{count_of(here.size, 'patient')} of the validation table also helped to find the cuts, by their ids "
        f"({list_some(map(quote, second[here].sort_values()), here.size, most=3)}). {_REMEDY}"
    )


def _chance_of_equal(first: Ints, second: Ints) -> float:
    """That two different patients have the same value, judged within each cohort. It is never quite 0."""
    equal_pairs = sum(int((counts * (counts - 1)).sum()) for counts in map(np.bincount, (first, second)))
    return (equal_pairs + 1) / (first.size**2 + second.size**2)


def _chance_across(first: Ints, second: Ints) -> float:
    size = max(first.max(), second.max()) + 1
    return float(np.bincount(first, minlength=size) @ np.bincount(second, minlength=size)) / first.size / second.size


def _is_beyond_chance(count: int, expected: float) -> bool:
    from scipy.special import pdtrc

    return count > 0 and pdtrc(count - 1, expected) < _RARE / 10


def _row_counts(markers: _Pair, responses: _Pair) -> _Pair:
    """For each cohort, how many patients have each pair of a marker and a response."""
    width = max(map(np.max, responses)) + 1
    rows = _shared_codes(*(marker * width + response for marker, response in zip(markers, responses, strict=True)))
    size = max(map(np.max, rows)) + 1
    return np.bincount(rows[0], minlength=size), np.bincount(rows[1], minlength=size)


def _agree_by_rank(markers: _Pair, ranks: _Pair) -> bool:
    """Whether the markers agree more often at the same rank of time than at neighbouring ranks.

    A prognostic marker agrees more often than an unrelated one would, even in two separate cohorts.
    """
    a, b = _row_counts(markers, ranks)
    shifted = [(ranks[0] + up, ranks[1] + down) for step in _RANK_SHIFTS for up, down in ((step, 0), (0, step))]
    expected = np.median([np.dot(*_row_counts(markers, each)) for each in shifted])
    return _is_beyond_chance(int(a @ b), float(expected))


def _are_copied(markers: _Pair, responses: _Pair) -> bool:
    """Equal rows that are two patients fall in either cohort. Copies fall once in each."""
    a, b = _row_counts(markers, responses)
    pairs, matches = float(a.sum()) * b.sum(), float(a @ b)
    # Ranks, or running numbers, take each value once in each cohort without being copies.
    expected = pairs * _chance_across(*markers) * _chance_across(*responses)
    if matches <= expected + 2 * math.sqrt(expected):
        return False
    if expected < _RARE and pairs * _chance_of_equal(*markers) * _chance_of_equal(*responses) < _RARE:
        return True
    share, repeated = a.sum() / (a.sum() + b.sum()), a + b > 1
    a, b, size = a[repeated], b[repeated], (a + b)[repeated]
    # Summed over the pairs of equal rows, the product of their centred memberships has mean 0 without copies.
    together = a * (a - 1) * (1 - share) ** 2 + b * (b - 1) * share**2 - 2 * a * b * share * (1 - share)
    variance = 2 * (share * (1 - share)) ** 2 * np.sum(size / (size - 1))
    return bool(np.sum(together / (size - 1)) < -3.5 * math.sqrt(variance))
