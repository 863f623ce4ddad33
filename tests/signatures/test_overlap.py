"""Each rule of the check for shared patients, on both sides of its threshold."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.data.fingerprints import CohortFingerprint
from xtile_widget.data.overlap.check import find_overlap
from xtile_widget.data.overlap.duplicates import match_profiles
from xtile_widget.data.overlap.fingerprints import Fingerprints
from xtile_widget.data.overlap.records import PatientRecords, read_patient_ids
from xtile_widget.data.overlap.ties import _before_end_of_follow_up, exceeds_chance, share_follow_up


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def expression(values):
    return PatientRecords(pd.RangeIndex(len(values)), expression=pd.DataFrame(values))


def clinical(marker, follow_up, ids=None):
    patient_ids = () if ids is None else (pd.Index(map(str, ids), dtype=object),)
    return PatientRecords(pd.RangeIndex(len(marker)), patient_ids, np.array(follow_up, float), np.array(marker, float))


def named(ids):
    return PatientRecords(pd.Index(ids, dtype=object))


def duplicates(training, validation):
    return np.count_nonzero(find_overlap(expression(training), expression(validation)).duplicate_of >= 0)


@pytest.mark.parametrize(("levels", "columns"), [(2, 0), (3, 1)])
def test_a_column_needs_three_values_to_hold_ids(levels, columns):
    assert len(read_patient_ids(pd.DataFrame({"patient": np.arange(30) % levels}), None)) == columns


@pytest.mark.parametrize(("agreeing", "is_found"), [(1, False), (2, True)])
def test_running_numbers_match_only_if_the_data_agree(agreeing, is_found):
    markers = normal(0, 2, 100)
    markers[1, :agreeing] = markers[0, :agreeing]
    cohorts = (clinical(each, normal(seed, 100), range(100)) for seed, each in enumerate(markers, 1))
    assert find_overlap(*cohorts).by_id.any() == is_found


def test_any_other_id_matches_by_itself_in_any_spelling():
    first = clinical(*normal(0, 2, 3), ["AB-7", "CD-8", "EF-9"])
    second = clinical(*normal(1, 2, 3), ["GH-1", "CD.8", "IJ-2"])
    assert find_overlap(first, second).is_shared.tolist() == [False, True, False]


@pytest.mark.parametrize(("count", "is_found"), [(6, False), (7, True)])
def test_the_poisson_test_of_ties(count, is_found):
    assert exceeds_chance(count, expected=1) == is_found


@pytest.mark.parametrize(("shared", "is_found"), [(16, False), (17, True)])
def test_seventeen_equal_times_are_beyond_chance(shared, is_found):
    first, second = normal(0, 2, 300)
    second[:shared] = first[:shared]
    assert share_follow_up(first, second) == is_found


@pytest.mark.parametrize("steps_in_a_year", [1, 12, 365])
def test_rounded_times_and_the_end_of_a_trial_are_not_copies(steps_in_a_year):
    first, second = np.ceil(np.random.default_rng(0).exponential(5, (2, 300)).clip(max=6) * steps_in_a_year)
    assert not share_follow_up(first, second)


@pytest.mark.parametrize(("step", "is_found"), [(1, False), (2, True)])
def test_consecutive_integers_are_codes_and_not_times(step, is_found):
    assert share_follow_up(step * np.arange(50.0), step * np.arange(50.0)) == is_found


@pytest.mark.parametrize(("levels", "is_found"), [(10, False), (11, True)])
def test_a_rescaled_copy_needs_more_than_ten_marker_values(levels, is_found):
    marker, times = np.arange(100) % levels, normal(0, 100)
    assert find_overlap(clinical(marker, times), clinical(marker + 0.5, 12 * times)).is_found == is_found


@pytest.mark.parametrize(("grades", "is_found"), [(500, False), (5000, True)])
def test_one_equal_row_counts_only_where_none_is_expected(grades, is_found):
    markers, times = np.random.default_rng(0).integers(grades, size=(2, 2, 100))
    markers[1, 0], times[1, 0] = markers[0, 0], times[0, 0] = grades, -1
    assert find_overlap(*map(clinical, markers, times)).is_found == is_found


@pytest.mark.parametrize(("shared", "is_found"), [(12, False), (13, True)])
def test_thirteen_equal_rows_of_a_coarse_marker_are_beyond_chance(shared, is_found):
    markers, times = np.arange(400).reshape(2, 200) % 40, normal(0, 2, 200)
    times[:, -1], times[1, :shared] = 9, times[0, :shared]
    assert find_overlap(*map(clinical, markers, times)).is_found == is_found


@pytest.mark.parametrize(("early", "compared"), [(9, 300), (10, 10)])
def test_the_end_of_follow_up_is_ignored_only_if_ten_patients_are_before_it(early, compared):
    times = np.where(np.arange(300) < early, np.arange(300), 60)
    markers, _ = _before_end_of_follow_up((times, times), (times, times))
    assert markers[0].size == compared


@pytest.mark.parametrize(("features", "error", "found"), [(9, 0, 3), (9, 0.09, 0), (10, 0.09, 3), (10, 0.11, 0)])
def test_equal_values_may_differ_by_a_tenth_of_an_sd_in_ten_features(features, error, found):
    training = normal(0, 100, features)
    assert (
        duplicates(training, np.vstack([training[:3] + error * training.std(axis=0), normal(1, 40, features)])) == found
    )


@pytest.mark.parametrize(("features", "found"), [(1, 0), (2, 100)])
def test_one_feature_identifies_no_sample(features, found):
    assert duplicates(normal(0, 100, features), normal(0, 100, features)) == found


@pytest.mark.parametrize(
    ("repeats", "copies", "found"), [(2, 3, 3), (3, 3, 0), (3, 19, 0), (3, 20, 20), (10, 20, 20), (11, 20, 0)]
)
def test_where_training_samples_repeat_only_many_matches_count(repeats, copies, found):
    training = normal(0, 100, 10)
    training[-repeats:] = training[-2 * repeats : -repeats]
    assert duplicates(training, np.vstack([training[:copies], normal(1, 40 - copies, 10)])) == found


@pytest.mark.parametrize(("others", "is_found"), [(0, True), (5000, False)])
def test_many_matches_in_coarse_features_count_only_beyond_chance(others, is_found):
    training = np.column_stack([np.arange(20), np.arange(20) * 7 % 20])
    validation = np.vstack([training, np.random.default_rng(0).integers(20, size=(others, 2))])
    assert (duplicates(training, validation) > 0) == is_found


@pytest.mark.parametrize(("distinct", "found"), [(10, 0), (11, 110)])
def test_a_whole_copy_of_coarse_values_needs_more_than_ten_distinct_rows(distinct, found):
    training = normal(0, distinct, 4).repeat(10, axis=0)
    assert duplicates(training, training[::-1]) == found


@pytest.mark.parametrize(("features", "found"), [(20, 0), (26, 1)])
def test_one_match_in_binary_features_counts_only_where_none_is_expected(features, found):
    training, validation = np.sign(normal(0, 2, 100, features))
    validation[0] = training[0]
    assert duplicates(training, validation) == found


def measured_again(training, others, noises):
    rows = [training[row] + noise * normal(row + 10, training.shape[1]) for row, noise in enumerate(noises)]
    return np.vstack([*rows, others])


@pytest.mark.parametrize(("features", "samples", "found"), [(49, 60, 0), (50, 60, 2), (300, 9, 0), (300, 10, 2)])
def test_profiles_need_fifty_features_and_ten_samples(features, samples, found):
    training = normal(0, 60, features)
    assert match_profiles(training, measured_again(training, normal(1, samples - 2, features), [0, 0])).sum() == found


@pytest.mark.parametrize(("noise", "found"), [(0.55, 1), (0.8, 0)])
def test_a_profile_needs_a_correlation_of_four_fifths(noise, found):
    training = normal(0, 60, 1000)
    assert match_profiles(training, measured_again(training, normal(1, 60, 1000), [noise])).sum() == found


@pytest.mark.parametrize(("clear", "noise", "found"), [(4, 2.3, 4), (5, 2.3, 6), (5, 3.3, 5)])
def test_five_clear_duplicates_let_a_noisy_one_count(clear, noise, found):
    training = normal(0, 60, 4000)
    validation = measured_again(training, normal(1, 60, 4000), [*[0.1] * clear, noise])
    assert match_profiles(training, validation).sum() == found


@pytest.mark.parametrize(("features", "noise", "found"), [(199, 0.45, 1), (199, 0.85, 0), (200, 0.85, 1)])
def test_among_few_features_a_profile_must_be_nearer(features, noise, found):
    training, others = normal(0, 2, 100, 200) + np.tile(normal(1, 10, 200), (10, 1))
    validation = measured_again(training, others, [noise])
    assert match_profiles(training[:, :features], validation[:, :features]).sum() == found


@pytest.mark.parametrize("normals", [3, 40])
def test_normal_tissues_are_not_duplicates(normals):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 300, 80)) + 6 * rng.normal(size=(300, 1)) * (np.arange(80) < normals)
    assert not match_profiles(first.T, second.T).any()


@pytest.mark.parametrize(
    ("training", "shared", "others", "is_refused"),
    [(99, 5, 20, False), (99, 5, 19, True), (99, 30, 30, False), (99, 31, 30, True), (31, 31, 30, False)],
)
def test_shared_samples_are_excluded_only_if_enough_others_remain(training, shared, others, is_refused):
    known = [f"a{number}x" for number in range(training)]
    overlap = find_overlap(named(known), named([*known[:shared], *(f"b{number}x" for number in range(others))]))
    if is_refused:
        with pytest.raises(xt.InputError, match=f"shares {shared} of its {shared + others} samples"):
            overlap.independent_samples()
    else:
        assert overlap.independent_samples().sum() == others


def test_samples_are_never_excluded_by_running_numbers_alone():
    overlap = find_overlap(named([f"S{number}" for number in range(5)]), named([f"S{number}" for number in range(50)]))
    with pytest.raises(xt.InputError, match="give them ids of their own"):
        overlap.independent_samples()


@pytest.mark.parametrize(("rows", "is_found"), [(5, False), (6, True)])
def test_a_fingerprint_needs_more_than_five_standard_errors(rows, is_found):
    training = expression(normal(0, 10, 20))
    fingerprints = Fingerprints.of(training, np.arange(3))
    assert find_overlap(None, training.take(np.arange(rows)), fingerprints).is_found == is_found


@pytest.mark.parametrize(("untied", "is_kept"), [(50, False), (51, True)])
def test_mostly_tied_values_get_no_fingerprint(untied, is_kept):
    values = normal(0, 100, 20)
    values[untied:, 0] = 0
    assert ("patients" in Fingerprints.of(expression(values), np.arange(1)).fingerprints) == is_kept


@pytest.mark.parametrize("change", [np.exp, lambda values: 3 * values - 7, lambda values: values.round(2)])
def test_a_fingerprint_survives_a_change_of_unit_in_a_subset(change):
    training = normal(0, 200, 100)
    fingerprints = Fingerprints.of(expression(training), np.arange(3))
    assert find_overlap(None, expression(change(training[::5])), fingerprints).is_found
    assert not find_overlap(None, expression(change(normal(1, 200, 100))), fingerprints).is_found


def test_the_saved_fingerprints_never_change():
    values = np.arange(60.0).reshape(5, 12) ** 2 % 17 + np.arange(12) / 64
    records = PatientRecords(pd.Index(list("abcde")), follow_up=values[:, 1] / 7, expression=pd.DataFrame(values))
    fingerprints = Fingerprints.of(records, np.arange(2)).fingerprints
    assert fingerprints["patients"] == CohortFingerprint.of(*values[:, :2].round(4).T)
    buckets = {name: np.flatnonzero(np.frombuffer(each.sums, "<i4")).tolist() for name, each in fingerprints.items()}
    assert buckets == {
        "patients": [107, 288, 477, 478, 510],
        "gene_ranks": [172, 254, 279, 288, 381],
        "follow_up": [167, 195, 203, 231, 342],
        "sample_ids": [199, 203, 360, 437, 498],
    }
