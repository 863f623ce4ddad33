"""Tests of whether two cohorts have more equal values than separate patients would have by chance.

They show that the cohorts overlap, but not which patients are shared.
"""

import math
from typing import TypeAlias

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.data.overlap.records import PatientRecords

Paired: TypeAlias = tuple[np.ndarray, np.ndarray]
"""One array for the training cohort and one for the validation cohort."""

NEGLIGIBLE_MATCHES = 1e-3
"""Where fewer equal rows than this are expected by chance, a single one is evidence of a shared patient."""

_POISSON_ALPHA, _FOLLOW_UP_ALPHA, _CRITICAL_Z = 1e-4, 1e-5, 3.5
_MOST_GRADES = 10
_RANK_SHIFTS = range(1, 6)
_FEWEST_BEFORE_END = 10


def shared_codes(first: np.ndarray, second: np.ndarray) -> Paired:
    """Number the distinct values of both cohorts from 0."""
    codes = pd.factorize(np.concatenate([first, second]), use_na_sentinel=False)[0]
    return codes[: first.size], codes[first.size :]


def tie_probability_within(first: Ints, second: Ints) -> float:
    """The probability that two patients of the same cohort have the same code. It is never estimated as 0."""
    tied_pairs = sum(int((counts * (counts - 1)).sum()) for counts in map(np.bincount, (first, second)))
    return (tied_pairs + 1) / (first.size**2 + second.size**2)


def tie_probability_between(first: Ints, second: Ints) -> float:
    """The probability that a patient of one cohort has the same code as a patient of the other."""
    size = max(first.max(), second.max()) + 1
    return float(np.bincount(first, minlength=size) @ np.bincount(second, minlength=size)) / first.size / second.size


def exceeds_chance(count: int, expected: float) -> bool:
    """A one-sided Poisson test of a number of ties."""
    from scipy.special import pdtrc

    return count > 0 and pdtrc(count - 1, expected) < _POISSON_ALPHA


def informative_times(times: Floats | None) -> Floats:
    """The known times, rounded to survive being saved as text. Consecutive integers, such as codes, give none."""
    times = np.empty(0) if times is None else times[np.isfinite(times)].round(6)
    are_whole = np.array_equal(times, times.round())
    return times[:0] if are_whole and np.all(np.diff(np.unique(times)) == 1) else times


def share_follow_up(first: Floats | None, second: Floats | None) -> bool:
    """A binomial test on the times that occur exactly twice.

    Two patients who are tied by chance may be in the same cohort, whereas a shared patient is once in each.
    """
    from scipy.special import bdtrc

    first, second = informative_times(first), informative_times(second)
    if not first.size or not second.size:
        return False
    codes, total = shared_codes(first, second), first.size + second.size
    is_pair = np.bincount(np.concatenate(codes)) == 2
    split = np.count_nonzero(is_pair & (np.bincount(codes[0], minlength=is_pair.size) == 1))
    chance = 2 * first.size * second.size / (total * (total - 1))
    return bool(split and bdtrc(split - 1, int(is_pair.sum()), chance) < _FOLLOW_UP_ALPHA)


def share_rows(first: PatientRecords, second: PatientRecords) -> bool:
    """Whether equal marker values coincide too often with equal follow-up, or with equal other columns.

    A copy may have its follow-up in another unit or censored earlier, so the ranks of the times are compared too.
    """
    if first.marker is None or second.marker is None or first.follow_up is None or second.follow_up is None:
        return False
    markers, times = shared_codes(first.marker, second.marker), (first.follow_up, second.follow_up)
    time_ranks, other_columns = _ranks(*times), _code_other_columns(first, second)
    if len(first) == len(second):
        candidates = [(markers, each) for each in (time_ranks, *other_columns)]
        marker_ranks = _ranks(first.marker, second.marker)
        if marker_ranks[0].max() >= _MOST_GRADES:
            candidates.append((marker_ranks, time_ranks))
        if any(np.array_equal(*_row_counts(*each)) for each in candidates):
            return True
    early_markers, early_times = _before_end_of_follow_up(markers, times)
    by_rank = _before_end_of_follow_up(markers, time_ranks)
    return (
        _have_excess_ties(early_markers, shared_codes(*early_times))
        or (_have_excess_ties(*by_rank) and _agree_by_rank(*by_rank))
        or any(_have_excess_ties(markers, each) for each in other_columns)
    )


def _ranks(first: Floats, second: Floats) -> Paired:
    return np.unique(first, return_inverse=True)[1], np.unique(second, return_inverse=True)[1]


def _before_end_of_follow_up(markers: Paired, times: Paired) -> tuple[Paired, Paired]:
    """Patients who are censored together at the end of a study are tied without being duplicates."""
    end = min(map(np.max, times))
    first, second = (each < end for each in times)
    if min(first.sum(), second.sum()) < _FEWEST_BEFORE_END:
        return markers, times
    return (markers[0][first], markers[1][second]), (times[0][first], times[1][second])


def _code_other_columns(first: PatientRecords, second: PatientRecords) -> list[Paired]:
    """One code for each patient's combination of the other columns that both cohorts have, if those vary."""
    if first.other_columns is None or second.other_columns is None:
        return []
    codes = np.zeros(len(first) + len(second), np.int64)
    for name in first.other_columns.columns.intersection(second.other_columns.columns, sort=False):
        own = pd.factorize(pd.concat([first.other_columns[name], second.other_columns[name]]))[0] + 1
        codes = pd.factorize(codes * (own.max() + 1) + own)[0]
    return [(codes[: len(first)], codes[len(first) :])] if codes.any() else []


def _row_counts(markers: Paired, others: Paired) -> Paired:
    """For each cohort, the number of patients with each combination of the two codes."""
    width = max(map(np.max, others)) + 1
    rows = shared_codes(*(marker * width + other for marker, other in zip(markers, others, strict=True)))
    size = max(map(np.max, rows)) + 1
    return np.bincount(rows[0], minlength=size), np.bincount(rows[1], minlength=size)


def _agree_by_rank(markers: Paired, ranks: Paired) -> bool:
    """Whether the markers agree more often at the same rank of time than at neighbouring ranks.

    A prognostic marker agrees more often than an unrelated one would, even in two separate cohorts.
    """
    first, second = _row_counts(markers, ranks)
    shifted = [(ranks[0] + up, ranks[1] + down) for step in _RANK_SHIFTS for up, down in ((step, 0), (0, step))]
    expected = np.median([np.dot(*_row_counts(markers, each)) for each in shifted])
    return exceeds_chance(int(first @ second), float(expected))


def _have_excess_ties(markers: Paired, others: Paired) -> bool:
    """Whether rows that are equal in both codes lie in different cohorts more often than in the same cohort."""
    a, b = _row_counts(markers, others)
    pairs, matches = float(a.sum()) * b.sum(), float(a @ b)
    # Ranks and running numbers take each value once in each cohort without being duplicates.
    expected = pairs * tie_probability_between(*markers) * tie_probability_between(*others)
    if matches <= expected + 2 * math.sqrt(expected):
        return False
    if max(expected, pairs * tie_probability_within(*markers) * tie_probability_within(*others)) < NEGLIGIBLE_MATCHES:
        return True
    share, repeated = a.sum() / (a.sum() + b.sum()), a + b > 1
    a, b, size = a[repeated], b[repeated], (a + b)[repeated]
    # Summed over the pairs of equal rows, the product of their centred cohort indicators has mean 0 without duplicates.
    together = a * (a - 1) * (1 - share) ** 2 + b * (b - 1) * share**2 - 2 * a * b * share * (1 - share)
    variance = 2 * (share * (1 - share)) ** 2 * np.sum(size / (size - 1))
    return bool(np.sum(together / (size - 1)) < -_CRITICAL_Z * math.sqrt(variance))
