"""Each threshold for inferring duplicate patients from the data, with one case on each side of it."""

import numpy as np
import pandas as pd
import pytest

from xtile_widget.data.samples.evidence import (
    behaves_like_id,
    measures_time,
    patients_in_identical_rows,
    patients_in_multiples,
)
from xtile_widget.data.samples.repeats import find_repeats


def with_duplicates(patients, duplicated):
    """The patient of each row: all patients once, and then the first `duplicated` again."""
    return np.r_[np.arange(patients), np.arange(duplicated)]


def is_found(outcome, **columns):
    return find_repeats(pd.DataFrame(columns), np.arange(len(outcome)), None, np.asarray(outcome, float)) is not None


@pytest.mark.parametrize(("rows", "expected"), [(200, True), (201, False)])
def test_an_id_has_at_most_ten_rows_for_each_patient(rows, expected):
    ids = np.arange(rows) % 20
    assert behaves_like_id(ids, ids) == expected


@pytest.mark.parametrize(("disagreeing", "expected"), [(10, True), (11, False)])
def test_90_per_cent_of_the_repeated_values_must_have_one_outcome(disagreeing, expected):
    ids = with_duplicates(1000, 100)
    assert behaves_like_id(ids, np.r_[ids[:-disagreeing], 1000 + np.arange(disagreeing)]) == expected


@pytest.mark.parametrize(("duplicated", "expected"), [(14, True), (13, False)])
def test_the_agreement_needs_p_below_1_in_10_000(duplicated, expected):
    ids = with_duplicates(100, duplicated)  # P is 0.496 to the power of `duplicated`.
    assert behaves_like_id(ids, ids % 2) == expected


@pytest.mark.parametrize("pattern", [None, "{} days"])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("length", "expected"), [(669, True), (670, False)])
def test_a_measure_of_time_has_a_correlation_above_0_4_with_the_outcome(length, expected, direction, pattern):
    values = pd.Series(range(1000))
    outcome = direction * np.r_[np.arange(length)[::-1], length:1000.0]  # The correlations are 0.401 and 0.398.
    assert measures_time(values if pattern is None else values.map(pattern.format), outcome) == expected


@pytest.mark.parametrize(("pattern", "expected"), [("{}.03.2019", True), ("K{}", False)])
def test_dates_measure_time_and_labels_do_not(pattern, expected):
    days = pd.Series(with_duplicates(20, 20) + 1)
    assert measures_time(days.map(pattern.format), days.to_numpy(float) % 2) == expected


@pytest.mark.parametrize(("patients", "expected"), [(12, True), (11, False)])
def test_a_table_that_is_wholly_duplicated_needs_twelve_distinct_rows(patients, expected):
    assert (patients_in_multiples([with_duplicates(patients, patients)]) is not None) == expected


@pytest.mark.parametrize(("duplicated", "expected"), [(2, True), (1, False)])
def test_identical_rows_need_p_below_1_in_10_000(duplicated, expected):
    ids = with_duplicates(100, duplicated)  # P is 2 in 10,000 for one duplicate.
    assert (patients_in_identical_rows([ids, ids]) is not None) == expected


@pytest.mark.parametrize(("values", "expected"), [(13, True), (12, False)])
def test_identical_rows_must_be_five_times_as_many_as_expected(values, expected):
    # Of the 15 pairs among each six rows with one first value, 6 are identical. Chance gives about 15 / `values`.
    rows = np.arange(3120)
    assert (patients_in_identical_rows([rows // 6, rows // 3 % values]) is not None) == expected


@pytest.mark.parametrize(("values", "expected"), [(8, True), (7, False)])
def test_identical_rows_need_a_column_with_eight_values(values, expected):
    ids = with_duplicates(200, 20)
    assert is_found(ids, score=(ids * 3 % values)) == expected


@pytest.mark.parametrize(
    ("names", "rows", "expected"), [(74, 100, True), (75, 100, False), (8, 20, True), (7, 20, False)]
)
def test_over_a_quarter_of_the_rows_must_repeat_one_of_at_least_eight_names(names, rows, expected):
    assert is_found(range(rows), name=[f"p{row % names}" for row in range(rows)]) == expected


@pytest.mark.parametrize(("rows", "expected"), [(19_998, True), (20_000, False)])
def test_the_patient_ids_of_20_000_rows_are_believed(rows, expected):
    assert is_found(with_duplicates(rows // 2, rows // 2), patient_id=np.arange(rows) * 7) == expected
