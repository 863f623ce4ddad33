"""Every cell is R's score test, and every best division is that of brute force."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xtile_widget as xt
from support.cohorts import between_squares, brute_force, log_rank
from tests.questions.cohorts import QUESTIONS, RECORDED, SEEDS, ask, cohort
from xtile_widget.core.regression import Z_95
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.score import multipliers
from xtile_widget.cutpoints.engine.score.exact import group_covariance
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.triangle import Held, build_triangle
from xtile_widget.data.modelling.covariates import Covariate
from xtile_widget.data.modelling.spline_choice import SplineChoice

R = json.loads(RECORDED.read_text())


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_cell_is_the_score_test_of_r(question, seed):
    analysis = ask(question, seed)
    further = [analysis.at(1, 3, 6).statistic, analysis.at(0, 2, 4, 6).statistic]
    np.testing.assert_allclose([*analysis.to_frame()["statistic"], *further], R[seed][question], rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_estimates_are_those_of_r(seed):
    assert ask("adjusted", seed).at(2, 5).hazard_ratios == pytest.approx(R[seed]["adjusted_ratios"], rel=1e-6)
    assert ask("competing", seed).at(2, 5).other_tests[0].statistic == pytest.approx(R[seed]["gray"], rel=1e-7)
    fine_gray = ask("competing, adjusted", seed, strata=None).search.grouping_at((2, 5)).log_ratios
    np.testing.assert_allclose(fine_gray, R[seed]["crr"], rtol=1e-6)
    ours, theirs = np.array([ask("benefit", seed).at(2, 5).treatment_ratios, R[seed]["treatment_ratios"]])
    is_finite = np.abs(np.log(theirs)) < 10
    np.testing.assert_allclose(ours[is_finite], theirs[is_finite], rtol=1e-6)
    assert np.isnan(ours[~is_finite]).all()
    if is_finite.all():
        assert ask("benefit", seed).at(2, 5).hazard_ratios == pytest.approx(R[seed]["interactions"], rel=1e-6)


@pytest.mark.parametrize("question", [each for each in QUESTIONS if each != "competing"])
def test_a_spline_is_chosen_where_r_gives_it_the_lower_aic(question):
    chosen = [ask(question, seed).cohort.outcome.splines == ("z",) for seed in SEEDS]
    assert chosen == [R[seed]["is_spline"][question] for seed in SEEDS]
    assert any(chosen)
    assert not all(chosen)


@pytest.mark.parametrize("question", ["adjusted", "competing, adjusted"])
@given(st.integers(0, 10_000), st.sampled_from([60, 150, 400]))
def test_stopping_the_fits_early_never_changes_the_choice_of_splines(question, seed, n):
    table = cohort(seed, n, 0)
    patients, outcome = (plain := ask(question, seed, table, adjust_for=()).cohort).patients, plain.outcome
    covariates = [Covariate.read(table[name]).take(patients.row) for name in ("z", "x", "y", "stage")]
    choice, model = SplineChoice(covariates, (), patients.stratum), outcome.covariate_model(patients)
    assert choice.choose(model) == choice.choose(model._replace(likelihood=None))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_table_of_an_adjustment_is_that_of_r(seed):
    analysis, expected = ask("adjusted", seed, adjust_for=()), R[seed]["table"]
    terms = analysis.adjust("z", analysis.at(2, 5)).terms
    errors = np.log(terms["upper"] / terms["lower"]) / (2 * Z_95)
    ours = [terms["hazard_ratio"], errors, terms["p_uncorrected"], terms["p_proportional"]]
    np.testing.assert_allclose(ours, [expected[name] for name in ("ratio", "error", "p", "proportional")], rtol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_causes_and_the_check_of_a_fine_gray_model_are_those_of_r(seed):
    groups = ask("competing", seed).at(2, 5).groups[1:]
    ours = [[group.cause_specific_ratio for group in groups], [group.competing_ratio for group in groups]]
    np.testing.assert_allclose(ours, R[seed]["cause_specific"], rtol=1e-6)
    analysis = ask("competing", seed, strata=None)
    terms = analysis.adjust("z", analysis.at(2, 5)).terms
    np.testing.assert_allclose(terms["p_proportional"], R[seed]["crr_proportional"], rtol=1e-6)


def all_divisions(analysis, cuts, residual):
    """Each allowed division's statistic for some scores, from the whole covariance matrix."""
    cohort_, limits = analysis.cohort, limits_for(analysis.n, cuts, analysis.recipe)
    criterion, count = getattr(cohort_.criterion, "general", cohort_.criterion), cohort_.values.size
    covariance = group_covariance(criterion.model.information, cohort_.ranks, count).cumsum(0).cumsum(1)
    places = np.array(list(combinations(range(1, count), cuts)))
    ends = np.pad(places, ((0, 0), (1, 1)), constant_values=(0, count))
    sizes, events = np.diff(cohort_.patients_below[ends]), np.diff(cohort_.events_below[ends])
    places = places[(sizes.min(axis=1) >= limits.patients) & (events.min(axis=1) >= limits.events)]
    inverse = np.linalg.pinv(covariance[places[:, :, None] - 1, places[:, None, :] - 1], rtol=1e-9, hermitian=True)
    sums = np.array([np.bincount(cohort_.ranks, each).cumsum() for each in np.atleast_2d(residual)])[:, places - 1]
    return np.einsum("dij,ijk,dik->di", sums, inverse, sums, optimize=True)


def check_against_brute_force(analysis, cuts, seed):
    criterion, best = analysis.cohort.criterion, analysis.search.best_grouping(cuts)
    assert best.is_allowed
    assert best.statistic[0] == pytest.approx(all_divisions(analysis, cuts, criterion.residual).max(), rel=1e-7)
    null = criterion.null(analysis.cohort.ranks, analysis.cohort.values.size, best.limits, seed)
    scores = np.zeros((analysis.n, multipliers.LANES))
    multipliers.simulate_batch(null.maxima.__self__.source, 0, scores)
    exact = all_divisions(analysis, cuts, scores.T).max(axis=1)
    np.testing.assert_allclose(null.maxima(0, 16, SearchPrecision(), EarlyStop()), exact, rtol=1e-7)
    target = np.median(exact)
    assert ((null.maxima(0, 16, SearchPrecision(target, np.inf), EarlyStop()) >= target) == (exact >= target)).all()


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(("cuts", "n", "levels"), [(1, 200, 0), (2, 150, 0), (3, 120, 40), (4, 120, 24)])
def test_the_search_and_its_null_equal_brute_force(question, cuts, n, levels):
    for seed in range(4):
        limits = (
            {"min_group": 0.02}
            if seed == 1
            else {"min_events": 3}
            if seed == 2 and "time" in QUESTIONS[question]
            else {}
        )
        check_against_brute_force(ask(question, seed, cohort(seed, n, levels), **limits), cuts, seed)


@pytest.mark.parametrize("question", ["adjusted", "competing, adjusted", "benefit"])
@pytest.mark.parametrize(("cuts", "n"), [(2, 120), (3, 36)])
def test_cuts_with_little_or_no_information_equal_brute_force(question, cuts, n):
    table = cohort(0, n, 0)
    check_against_brute_force(ask(question, 0, table, min_group=0), cuts, 0)
    check_against_brute_force(ask(question, 2, table.assign(x=table["x"] + 10 * table["site"])), cuts, 0)
    check_against_brute_force(ask(question, 0, table.assign(z=table["x"] > 0)), cuts, 0)


@pytest.mark.parametrize("cuts", [3, 4])
@pytest.mark.parametrize("seed", range(4))
def test_three_and_four_plain_cuts_equal_the_textbook_statistic_of_every_division(cuts, seed):
    table, strata = cohort(seed, 70, 10), "site" if seed & 2 else None
    time, event, y, sites = (table[name].to_numpy() for name in ("time", "event", "y", "site"))
    sites = sites * bool(strata)
    for options, statistic in (
        ({"time": "time", "event": "event"}, lambda groups: log_rank(time, event, groups, sites)),
        ({"outcome": "y"}, lambda groups: between_squares(y, groups, sites)),
    ):
        found = brute_force(table, cuts, statistic)
        best = xt.XTile(table, "x", strata=strata, **options).search.best_grouping(cuts)
        assert best.division.sizes == max(found, key=found.get)
        assert best.statistic[0] == pytest.approx(max(found.values()))


@pytest.mark.parametrize("question", ["adjusted", "competing, adjusted"])
def test_with_one_possible_cut_the_draws_are_chi_square(question):
    test = ask(
        question, 0, cohort(0, 3000, 0).assign(x=lambda table: table["x"].sample(frac=1, random_state=0).to_numpy() > 0)
    ).test(1)
    assert test.method == "multipliers"
    assert test.threshold == pytest.approx(3.84, rel=0.08)


def test_the_triangle_of_four_cuts_holds_the_other_two():
    analysis = ask("adjusted", 2, cohort(2, 150, 20))
    triangle = build_triangle(analysis.cohort, Held((2.0,), (16.0,)))
    for a, b in ((0, 5), (3, 3), (4, 12)):
        free = sorted({float(triangle.cuts[a] - 1), float(triangle.cuts[b] - 1)})
        assert triangle.statistic[b, a] == pytest.approx(Grouping(analysis.cohort, (2, *free, 16)).division.statistic)


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_order_of_the_rows_and_a_screen_change_nothing(question):
    table = cohort(3, 150, 30)
    analysis = ask(question, 3, table)
    assert ask(question, 3, table[::-1]).test(2, 199) == analysis.test(2, 199)
    table["holed"] = table["x"].mask(table.index % 7 == 0)
    for cuts in (1, 2):
        hits = xt.screen(table, features=["x", "holed"], cuts=cuts, strata="site", **QUESTIONS[question])
        for marker, hit in hits.iterrows():
            test = hits.analysis(marker).test(cuts, 999)
            assert (hit["cuts"], hit["statistic"]) == (test.division.cuts, pytest.approx(test.statistic))
            assert hit["p"] == pytest.approx(test.p, abs=0.06)


def test_a_category_with_no_events_drops_out_of_the_null_model():
    table = cohort(0, 200, 20)
    rare = table["cause"].eq(0) & (table.index % 5 == 0)
    for question in ("adjusted", "competing, adjusted", "yes/no"):
        options = QUESTIONS[question] | {"adjust_for": ["z", "rare"]}
        with_them = xt.XTile(table.assign(rare=pd.Series(np.where(rare, "yes", "no"))), "x", **options).at(5, 12)
        without = xt.XTile(table[~rare], "x", **options | {"adjust_for": "z"}).at(5, 12)
        # Those patients still inform the censoring curve.
        assert with_them.statistic == pytest.approx(without.statistic, rel=0.2 if "competing" in question else 1e-7)
