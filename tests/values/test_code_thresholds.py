"""Each threshold for missing-value codes, with one case on each side of it."""

import numpy as np
import pytest

from xtile_widget.data.values.codes import has_code, is_outlying, suspected_codes


def is_suspected(code, rows, others):
    """`others` lists the column's other cells, and `code` occurs in `rows` rows."""
    return code in suspected_codes(*np.unique(np.r_[others, [code] * rows].astype(float), return_counts=True))


def up_to(top, step=1, values=20):
    return top - step * np.arange(values)


@pytest.mark.parametrize(("value", "expected"), [(9, True), (8, False), (-1, True), (0, False)])
def test_the_quick_check_reaches_the_codes_nearest_to_zero(value, expected):
    assert has_code(np.array([1.0, value])) == expected


@pytest.mark.parametrize("code", [999, -9])
@pytest.mark.parametrize(("others", "expected"), [([1, 2], True), ([1], False)])
def test_a_code_needs_two_other_values(code, others, expected):
    assert is_suspected(code, 3, others) == expected


@pytest.mark.parametrize(("code", "top", "expected"), [(99, 49.4, True), (99, 49.5, False), (98, 30, False)])
def test_a_code_in_one_row_must_be_at_least_99_and_twice_the_next_value(code, top, expected):
    assert is_suspected(code, 1, up_to(top)) == expected


@pytest.mark.parametrize(("code", "rows", "expected"), [(88, 2, True), (88, 1, False), (9, 3, True), (9, 2, False)])
def test_a_code_after_a_gap_needs_two_rows_and_9_needs_three(code, rows, expected):
    assert is_suspected(code, rows, up_to(code // 2 + 1, values=4)) == expected


@pytest.mark.parametrize(("top", "rows", "expected"), [(76.5, 2, True), (76.6, 2, False), (76.6, 3, True)])
def test_a_code_within_15_per_cent_of_the_next_value_needs_three_rows(top, rows, expected):
    assert is_suspected(88, rows, up_to(top)) == expected


def test_values_below_the_gap_are_real_and_all_above_it_are_codes():
    values = np.r_[up_to(87)[::-1], 88, 991, 999].astype(float)
    assert suspected_codes(values, np.ones(values.size, int)).tolist() == [991, 999]


@pytest.mark.parametrize(("top", "expected"), [(92.75, True), (93, False)])
def test_a_gap_must_be_three_times_the_spacing_below_it(top, expected):
    assert is_suspected(99, 3, up_to(top, step=2)) == expected


@pytest.mark.parametrize(("close_values", "expected"), [(10, True), (9, False)])
def test_the_spacing_is_that_of_the_ten_highest_values(close_values, expected):
    assert is_suspected(99, 3, [1, *up_to(80, values=close_values)]) == expected


@pytest.mark.parametrize(("rows", "expected"), [(41, True), (40, False)])
def test_a_code_among_real_values_must_be_four_times_as_frequent_as_they_are(rows, expected):
    assert is_suspected(999, rows, np.repeat(up_to(1020), 10)) == expected


@pytest.mark.parametrize(("frequent_value", "expected"), [(1010, True), (1009, False)])
def test_the_frequency_is_compared_with_the_ten_nearest_values(frequent_value, expected):
    assert is_suspected(999, 5, [*range(1000, 1020), *[frequent_value] * 5]) == expected


@pytest.mark.parametrize(("code", "expected"), [(99, True), (95, False), (9, False)])
def test_a_frequent_maximum_is_a_code_only_if_it_has_several_nines(code, expected):
    assert is_suspected(code, 20, up_to(code - 1)) == expected


@pytest.mark.parametrize(("code", "expected"), [(999, True), (99.99, False)])
def test_frequent_nines_below_the_maximum_are_a_code_only_above_100(code, expected):
    assert is_suspected(code, 20, up_to(code + 30)) == expected


@pytest.mark.parametrize(("code", "expected"), [(-77, True), (-9, False)])
def test_among_negative_values_a_code_must_be_below_minus_9(code, expected):
    assert is_suspected(code, 3, [-0.5, 1, 2]) == expected


@pytest.mark.parametrize(("lowest", "expected"), [(-32.9, True), (-33, False)])
def test_among_negative_values_a_code_must_be_three_times_the_minimum(lowest, expected):
    assert is_suspected(-99, 3, [lowest, 1, 2]) == expected


@pytest.mark.parametrize(("lowest", "expected"), [(0, True), (-0.01, False)])
def test_minus_9_is_a_code_if_no_other_value_is_negative(lowest, expected):
    assert is_suspected(-9, 3, [lowest, 1, 2]) == expected


@pytest.mark.parametrize(("code", "values", "expected"), [(-1, 6, True), (-1, 5, False), (-7, 5, True)])
def test_minus_1_is_real_on_a_scale_of_up_to_five_other_values(code, values, expected):
    assert is_suspected(code, 3, np.arange(values)) == expected


@pytest.mark.parametrize(("lowest", "expected"), [(-49.4, True), (-49.5, False)])
def test_a_declared_negative_code_must_be_twice_the_minimum(lowest, expected):
    assert is_outlying(-99, np.array([lowest, 10])) == expected


@pytest.mark.parametrize(("highest", "expected"), [(65.9, True), (66, False)])
def test_a_declared_code_must_exceed_the_maximum_by_half_the_range(highest, expected):
    assert is_outlying(99, np.array([0, highest])) == expected


@pytest.mark.parametrize(("code", "expected"), [(6, True), (5, False)])
def test_a_declared_code_up_to_5_may_be_a_grade(code, expected):
    assert is_outlying(code, np.array([0, 1])) == expected


@pytest.mark.parametrize(("code", "expected"), [(-0.5, True), (0, False)])
def test_a_declared_code_below_positive_values_must_be_negative(code, expected):
    assert is_outlying(code, np.array([5, 10])) == expected
