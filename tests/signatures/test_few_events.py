import numpy as np
import pytest
from scipy.stats import fisher_exact, mannwhitneyu

from xtile_widget.signatures.validation.metrics import Inference, estimate_auc
from xtile_widget.survival.accuracy import auc_at, concordance


def p_of(scores, is_case):
    return Inference.against_chance(estimate_auc(scores, is_case), scores).p


@pytest.mark.parametrize(("cases", "method", "tolerance"), [(3, "exact", 0.2), (40, "asymptotic", 1e-9)])
def test_two_classes_get_mann_and_whitneys_p(cases, method, tolerance):
    is_case = np.arange(100) < cases
    scores = np.random.default_rng(0).normal(size=100) + is_case
    expected = mannwhitneyu(scores[is_case], scores[~is_case], method=method, use_continuity=False).pvalue
    assert p_of(scores, is_case) == pytest.approx(expected, rel=tolerance)
    assert p_of(scores[::-1], is_case[::-1]) == pytest.approx(p_of(scores, is_case))


def test_a_rare_binary_score_gets_fishers_p():
    scores = np.isin(np.arange(200), [0, 1, 198, 199]).astype(float)
    assert p_of(scores, np.arange(200) < 20) == pytest.approx(fisher_exact([[2, 18], [2, 178]]).pvalue, rel=0.15)


def test_three_events_on_top_are_as_rare_as_counting_says():
    time, status, scores = np.arange(1.0, 13), (np.arange(12) < 3).astype(np.int32), -np.arange(12.0)
    # Three of twelve can be chosen in 220 ways and put in order in 1,320. Two of each are this extreme.
    for estimate, ways in ((auc_at(time, status, scores, 3.5), 220), (concordance(time, status, scores), 1320)):
        assert Inference.against_chance(estimate, scores).p == pytest.approx(2 / ways, abs=3 * (2 / ways / 9999) ** 0.5)


@pytest.mark.parametrize("events", [9, 10, 51])
def test_intervals_and_paired_tests_need_ten_of_each_kind(events):
    time, status = np.arange(1.0, 61), (np.arange(60) < events).astype(np.int32)
    first, second = (auc_at(time, status, each, events + 0.5) for each in np.random.default_rng(0).normal(size=(2, 60)))
    figures = [*first.interval(), *Inference.of_difference(first, second)[1:]]
    assert np.isfinite(figures).tolist() == [events == 10] * 5
