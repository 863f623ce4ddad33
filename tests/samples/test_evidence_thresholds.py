"""Each threshold for inferring duplicate patients from the data, with one case on each side of it."""

import numpy as np
import pandas as pd
import pytest

from xtile_widget.data.samples import evidence
from xtile_widget.data.samples.evidence import Factorized, patients_by_column, patients_by_rows


def factorized(cells):
    return Factorized(*pd.factorize(pd.Series(cells).to_numpy()))


def with_duplicates(patients, duplicated):
    """The patient of each row: all patients once, and then the first `duplicated` again."""
    return np.r_[np.arange(patients), np.arange(duplicated)]


def labels(ids):
    return [f"patient{number}" for number in ids]


def unrelated_times(ids):
    return np.random.default_rng(0).permutation(ids.max() + 1)[ids].astype(float)


def changed_at_end(cells, rows):
    """The same cells, except that each of the last `rows` has a new value."""
    return np.r_[cells[: len(cells) - rows], 10_000 + np.arange(rows)]


def reversed_start(size, length):
    """Ranks whose Spearman correlation with 0, 1, 2, ... is 1 - 2 (length³ - length) / (size³ - size)."""
    return np.r_[np.arange(length)[::-1], np.arange(length, size)]


def find(column, times, *others):
    return patients_by_column(factorized(column), factorized(times), [factorized(other) for other in others])


def is_found(column, times, *others):
    return find(column, times, *others) is not None


@pytest.mark.parametrize(("patients", "expected"), [(8, True), (7, False)])
def test_an_id_needs_eight_patients(patients, expected):
    ids = with_duplicates(patients, patients)
    assert is_found(labels(ids), ids) == expected


@pytest.mark.parametrize(("rows", "expected"), [(400, True), (401, False)])
def test_an_id_has_at_most_fifty_rows_for_each_patient(rows, expected):
    ids = np.arange(rows) % 8
    assert is_found(labels(ids), ids) == expected


@pytest.mark.parametrize(("disagreeing", "expected"), [(19, True), (20, False)])
def test_fewer_than_a_fifth_of_the_duplicates_may_disagree(disagreeing, expected):
    ids = with_duplicates(1000, 100)
    assert is_found(labels(ids), changed_at_end(ids, disagreeing)) == expected


@pytest.mark.parametrize(("sizes", "expected"), [((27, 19, 18, 18, 18), True), ((28, 18, 18, 18, 18), False)])
def test_an_outcome_is_coarse_if_over_a_fifth_of_all_pairs_match(sizes, expected):
    ids = np.arange(500) % 100
    assert is_found(labels(ids), np.repeat(np.arange(5), sizes)[ids]) == expected


@pytest.mark.parametrize(("rows", "expected"), [(400, True), (401, False)])
def test_with_a_coarse_outcome_an_id_has_at_most_four_rows_for_each_patient(rows, expected):
    ids = np.arange(rows) % 100
    assert is_found(labels(ids), ids % 2) == expected


@pytest.mark.parametrize(("patients", "expected"), [(15, True), (14, False)])
def test_labels_need_p_below_1_in_100(patients, expected):
    ids = with_duplicates(patients, 1)  # P is 1/106 for 15 patients, and 1/92 for 14.
    assert is_found(labels(ids), ids) == expected


@pytest.mark.parametrize(("duplicated", "expected"), [(14, True), (13, False)])
def test_with_a_coarse_outcome_labels_need_p_below_1_in_10_000(duplicated, expected):
    ids = with_duplicates(100, duplicated)  # P is 0.495 to the power of `duplicated`.
    assert is_found(labels(ids), ids % 2) == expected


@pytest.mark.parametrize(("patients", "expected"), [(1415, True), (1414, False)])
def test_numbers_need_p_below_1_in_a_million(patients, expected):
    ids = with_duplicates(patients, 1)  # P is 1/1,000,406 for 1,415 patients, and 1/998,992 for 1,414.
    assert is_found(ids, unrelated_times(ids)) == expected


@pytest.mark.parametrize(("disagreeing", "patients"), [(5, 1000), (6, 1006)])
def test_integers_identify_patients_by_themselves_if_at_most_5_per_cent_disagree(disagreeing, patients):
    ids = with_duplicates(1000, 100)
    assert np.unique(find(ids, changed_at_end(unrelated_times(ids), disagreeing))).size == patients


@pytest.mark.parametrize(("differing", "expected"), [(10, True), (11, False)])
def test_another_column_agrees_if_it_matches_in_90_per_cent_of_the_duplicates(differing, expected):
    ids = with_duplicates(1000, 100)
    assert is_found(ids + 0.5, unrelated_times(ids), changed_at_end(ids, differing)) == expected


@pytest.mark.parametrize(("agreeing", "expected"), [(12, True), (11, False)])
def test_a_measurement_needs_60_per_cent_of_the_other_columns_to_agree(agreeing, expected):
    ids = with_duplicates(1000, 100)
    others = [ids] * agreeing + [changed_at_end(ids, 50)] * (20 - agreeing)
    assert is_found(ids + 0.5, unrelated_times(ids), *others) == expected


@pytest.mark.parametrize(
    ("patients", "duplicated", "expected"), [(200, 20, True), (200, 19, False), (50, 8, True), (50, 7, False)]
)
def test_with_a_coarse_outcome_a_tenth_of_the_integers_and_at_least_eight_must_repeat(patients, duplicated, expected):
    ids = with_duplicates(patients, duplicated)
    assert is_found(ids, ids % 2, labels(ids)) == expected


@pytest.mark.parametrize(("length", "expected"), [(670, True), (669, False)])
def test_numbers_must_have_a_correlation_of_at_most_0_4_with_the_follow_up(length, expected):
    ids = with_duplicates(1000, 1000)  # The correlations are 0.398 and 0.401.
    assert is_found(ids, reversed_start(1000, length)[ids]) == expected


@pytest.mark.parametrize(("length", "expected"), [(37, True), (36, False)])
def test_the_duplicated_numbers_must_have_a_correlation_of_at_most_0_9_with_the_follow_up(length, expected):
    ids = with_duplicates(1000, 100)  # The correlations are 0.899 and 0.907.
    times = np.r_[reversed_start(100, length), 100 + unrelated_times(np.arange(900))]
    assert is_found(ids, times[ids]) == expected


@pytest.mark.parametrize(("missing", "expected"), [(10, True), (11, False)])
def test_a_column_confirms_correlated_numbers_if_90_per_cent_of_the_duplicates_have_the_same_value(missing, expected):
    ids = with_duplicates(1000, 100)
    assert is_found(ids, ids, np.where(ids < missing, None, labels(ids))) == expected


@pytest.mark.parametrize(("sizes", "expected"), [((27, 19, 18, 18, 18), True), ((28, 18, 18, 18, 18), False)])
def test_a_coarse_column_does_not_confirm_correlated_numbers(sizes, expected):
    ids = with_duplicates(100, 50)
    assert is_found(ids, ids, labels(np.repeat(np.arange(5), sizes)[ids])) == expected


@pytest.mark.parametrize(("patients", "expected"), [(12, True), (11, False)])
def test_a_table_that_is_wholly_duplicated_needs_twelve_distinct_rows(patients, expected):
    found = patients_by_rows(factorized(with_duplicates(patients, patients)), [], only_multiples=True)
    assert (found is not None) == expected


@pytest.mark.parametrize(("values", "expected"), [(8, True), (7, False)])
def test_identical_rows_need_a_column_with_eight_values(values, expected):
    cells = np.random.default_rng(0).integers(0, values, (10, 60))[:, with_duplicates(60, 10)]
    times, *others = map(factorized, cells)
    assert (patients_by_rows(times, others) is not None) == expected


@pytest.mark.parametrize(
    ("duplicated", "by_chance", "expected"), [(20, 4, True), (19, 4, False), (1, 0.99e-4, True), (1, 1.01e-4, False)]
)
def test_identical_rows_must_be_five_times_as_many_as_expected_with_p_below_1_in_10_000(
    duplicated, by_chance, expected, monkeypatch
):
    monkeypatch.setattr(evidence, "_equal_pairs_expected", lambda *_: [by_chance])
    assert (patients_by_rows(factorized(with_duplicates(100, duplicated)), []) is not None) == expected


def count_estimates(columns):
    return len(list(evidence._equal_pairs_expected(columns, np.arange(100))))


@pytest.mark.parametrize(("columns", "estimates"), [(11, 12), (12, 13), (13, 13)])
def test_at_most_twelve_columns_each_add_an_estimate_of_chance_matches(columns, estimates):
    assert count_estimates([np.arange(100)] * columns) == estimates


@pytest.mark.parametrize(("zeros", "estimates"), [(72, 2), (73, 1)])
def test_a_column_adds_no_estimate_if_60_per_cent_of_all_pairs_match(zeros, estimates):
    assert count_estimates([(np.arange(100) >= zeros).astype(int)]) == estimates


@pytest.mark.parametrize(("size", "expected"), [(1999, False), (2000, True)])
def test_from_2_000_rows_the_correlation_is_that_of_a_sample(size, expected):
    rows = np.arange(size)
    times = np.where(rows % 2 == 0, rows, size - rows)  # Every second row alone has a correlation of 1.
    assert evidence._is_correlated(factorized(rows), factorized(times), rows) == expected


@pytest.mark.parametrize(("texts", "expected"), [(50, False), (51, True)])
def test_a_column_that_is_over_half_text_is_assumed_to_be_correlated(texts, expected):
    rows = np.arange(100)
    cells = [f"{row} days" if row < texts else row for row in rows]
    assert evidence._is_correlated(factorized(cells), factorized(unrelated_times(rows)), rows) == expected


@pytest.mark.parametrize(("texts", "expected"), [(11, True), (10, False)])
def test_labels_are_over_a_quarter_of_the_values(texts, expected):
    assert evidence._are_labels(factorized([*labels(range(texts)), *range(40 - texts)])) == expected


@pytest.mark.parametrize(("numbers", "expected"), [(37, True), (38, False)])
def test_labels_are_counted_among_the_first_fifty_values(numbers, expected):
    assert evidence._are_labels(factorized([*range(numbers), *labels(range(100))])) == expected


@pytest.mark.parametrize(("words", "expected"), [(3, True), (4, False)])
def test_four_different_words_before_a_year_are_months(words, expected):
    assert evidence._are_labels(factorized(["Jan-12", "Feb-12", "Mar-12", "Apr-12"][:words])) == expected
