import joblib
import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import multivariate_logrank_test

from support.cohorts import analyse, gbsg2, log_rank, plain_sweep, simulate
from xtile_widget import InputError
from xtile_widget.core.execution.stopping import Cancelled
from xtile_widget.cutpoints.inference.splitting import assign_to_training


def within_simulation_error(share, level, trials):
    return abs(share - level) < 3 * np.sqrt(level * (1 - level) / trials)


@pytest.mark.parametrize("cuts", [1, 2])
@pytest.mark.parametrize("options", [{}, {"strata": "site"}, {"outcome": "y"}], ids=["plain", "strata", "anova"])
def test_on_noise_the_corrected_p_holds_its_level(cuts, options):
    tests = [analyse(simulate(seed, 80, ties=seed % 2), **options).test(cuts, 39, seed) for seed in range(500)]
    assert within_simulation_error(np.mean([test.p <= 0.05 for test in tests]), 0.05, 500)
    assert np.mean([test.division.p_uncorrected < 0.05 for test in tests]) > 0.2


def test_on_noise_the_cross_validated_p_holds_its_level():
    p = [analyse(simulate(seed, 80), event_value=1).cross_validate(2, 39, seed).p for seed in range(400)]
    assert within_simulation_error(np.mean(np.array(p) <= 0.05), 0.05, 400)


@pytest.mark.parametrize("cuts", [1, 2])
def test_p_and_threshold_agree_with_shuffling_a_plain_sweep(cuts):
    table, rng = simulate(2, 100, lambda x: 0.7 * x), np.random.default_rng(0)
    maxima = np.array([plain_sweep(table.assign(x=rng.permutation(table["x"])), cuts)[0] for _ in range(1000)])
    test = analyse(table).test(cuts)
    assert within_simulation_error(np.mean(maxima >= test.statistic), test.p, 900)
    assert within_simulation_error(np.mean(maxima > test.threshold), 0.05, 900)


def test_strata_keep_a_confounder_out_of_the_p():
    table = simulate(0, 300, lambda x: 3 * np.floor(2 * x))
    table["site"] = np.floor(2 * table["x"])
    assert analyse(table).test(1, 999).p == 0.001
    assert analyse(table, strata="site").test(1, 999).p > 0.05


def test_the_number_of_workers_changes_nothing():
    def results(jobs):
        with joblib.parallel_config(n_jobs=jobs):
            analysis = gbsg2("age")
            return analysis.test(), analysis.cross_validate(), repr(analysis.bootstrap(resamples=300))

    assert results(1) == results(2) == results(5)
    assert gbsg2("age").test(seed=1).threshold != gbsg2("age").test(seed=0).threshold


def test_progress_rises_and_can_stop_the_work():
    heard = []
    gbsg2().test(progress=heard.append)
    assert heard == sorted(heard)
    assert heard[-1] == 1

    def stop(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        gbsg2().test(permutations=10**7, progress=stop)


@pytest.mark.parametrize("ratio", [1 / 2, 2 / 3])
def test_the_split_is_balanced_and_the_cuts_are_tested_once_on_the_rest(ratio):
    analysis = gbsg2()
    result, cohort = analysis.validate(ratio=ratio), analysis.cohort
    training = assign_to_training(cohort.patients, ratio)
    table = analysis.table.iloc[cohort.patients.row]
    assert abs(training.sum() - 686 * ratio) <= 1
    assert abs(table["status"][training].sum() - 299 * ratio) <= 1
    assert result.cuts == analyse(table[training], "pgr", time="rfstime", event="status").best().cuts
    rest = table[~training]
    expected = multivariate_logrank_test(rest["rfstime"], result.training.assign(rest).cat.codes, rest["status"])
    assert result.p == pytest.approx(expected.p_value, rel=1e-8)


def test_the_marker_does_not_decide_the_split_of_tied_times():
    table = pd.DataFrame({"x": range(400), "time": np.arange(400) % 2, "event": 1})
    cohort = analyse(table).cohort
    in_marker_order = assign_to_training(cohort.patients)[np.argsort(cohort.ranks)][::2]
    assert 0.35 < np.mean(in_marker_order[1:] != in_marker_order[:-1]) < 0.65


def test_a_split_by_column_equals_a_second_cohort():
    table = simulate(1, 300, lambda x: 2 * x).assign(half=["Training", "test"] * 150)
    by_column = analyse(table).validate(split="half")
    separate = analyse(table[::2]).validate(table[1::2])
    assert (by_column.p, by_column.cuts) == (separate.p, separate.cuts)
    with pytest.raises(InputError, match="shares patients with the training cohort"):
        analyse(table).validate(table[1::2])
    with pytest.raises(InputError, match="another unit"):
        analyse(table[::2]).validate(table[1::2].assign(x=table["x"] + 5))


def test_cross_validation_labels_each_half_by_the_others_cuts():
    analysis = analyse(simulate(4, 120, lambda x: 2 * x))
    result, first = analysis.cross_validate(permutations=99), assign_to_training(analysis.cohort.patients)
    table = analysis.table.iloc[analysis.cohort.patients.row]
    halves = [analyse(table[side]).best() for side in (first, ~first)]
    for half, side, cuts in zip(halves, (first, ~first), result.cuts, strict=True):
        assert tuple(np.bincount(np.searchsorted(cuts, table["x"][side]))) == half.sizes
    groups = np.where(first, *(np.searchsorted(cuts, table["x"]) for cuts in result.cuts[::-1]))
    assert result.statistic == pytest.approx(
        log_rank(table["time"].to_numpy(), table["event"].to_numpy(), groups, first)
    )


@pytest.mark.thorough
def test_the_bootstrap_finds_a_planted_threshold_and_tempers_noise():
    planted = [analyse(simulate(seed, 500, lambda x: np.log(3) * (x > 0.4))).bootstrap(1, 200) for seed in range(40)]
    assert np.mean([low <= 0.4 <= high for ((low, high),) in (each.intervals for each in planted)]) >= 0.9
    assert np.mean([np.ptp(each.percentile_intervals) for each in planted]) < 15
    noise = [analyse(simulate(seed, 200)).bootstrap(1, 200) for seed in range(100)]
    assert np.mean([low <= 1 <= high for ((low, high),) in (each.hazard_ratio_intervals for each in noise)]) >= 0.9
    assert all(abs(np.log(each.hazard_ratios[0])) < abs(np.log(each.division.hazard_ratios[0])) for each in noise)


def test_resamples_with_no_division_are_counted():
    table = simulate(0, 100).assign(x=[0] * 88 + [1] * 12)
    assert 100 < analyse(table).bootstrap(1).failed < 400


def test_a_named_cut_beside_the_best():
    comparison = gbsg2().compare("median")
    assert comparison.named.sizes == (343, 343)
    assert comparison.moved == 343 - comparison.best.sizes[0]


def test_the_smooth_fits_carry_the_verdict_of_shape():
    analysis = analyse(simulate(0, 1000, lambda x: 1.5 * (x > 0.5)))
    assert analysis.shape().verdict in repr(analysis.continuous(1))
    assert "was evidence of a threshold effect" in analysis.shape().verdict
