import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from support.cohorts import analyse, between_squares, brute_force, log_rank, plain_sweep, simulate
from support.shared_data import shared_path, shared_table
from xtile_widget import InputError, XTile
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.limits import limits_for


def test_every_reference_case():
    cases = json.loads(shared_path("reference/best_divisions.json").read_text())
    assert cases
    for case in cases:
        table = shared_table(case["file"].removesuffix(".csv.gz"))
        analysis = XTile(table, case["marker"], case["time"], case["event"], event_value=1)
        assert (analysis.n, analysis.events) == (case["n"], case["events"])
        for cuts, expected in ((1, case["one_cut"]), (2, case["two_cuts"])):
            best = analysis.best(cuts)
            assert list(best.sizes) == expected["sizes"], case
            assert best.statistic == pytest.approx(expected["statistic"], rel=1e-9), case
            assert best.hazard_ratios == pytest.approx(expected["hazard_ratios"], rel=1e-4), case


@st.composite
def awkward_cohorts(draw):
    """Tied markers, tied times, heavy censoring, and stretches of the marker with no events."""
    rng, n = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(6, 45))
    x = rng.integers(0, draw(st.sampled_from([3, 6, 18])), n)
    event = rng.uniform(size=n) < draw(st.sampled_from([0.15, 0.6, 1.0]))
    event &= x >= draw(st.sampled_from([0, 0, 2]))
    columns = {"x": x, "time": rng.integers(0, draw(st.sampled_from([2, 5, 1000])), n), "event": event.astype(int)}
    return pd.DataFrame(
        columns | {"y": rng.normal(size=n).round(1), "site": rng.integers(0, draw(st.integers(1, 3)), n)}
    )


def check_against(expected, best):
    most = max(expected.values())
    assert best.sizes == next(sizes for sizes, value in expected.items() if value >= most - 1e-9 * max(most, 1))


@given(awkward_cohorts(), st.sampled_from([1, 2]), st.sampled_from([0, 0.1, 0.25]), st.sampled_from([0, 0, 2]))
def test_the_search_equals_brute_force(table, cuts, min_group, min_events):
    time, event, site = (table[name].to_numpy() for name in ("time", "event", "site"))
    expected = brute_force(table, cuts, lambda groups: log_rank(time, event, groups, site), min_group, min_events)
    try:
        best = analyse(table, event_value=1, strata="site", min_group=min_group, min_events=min_events).best(cuts)
    except InputError:
        assert max(expected.values(), default=0) < 1e-9
    else:
        assert best.statistic == pytest.approx(max(expected.values()), rel=1e-9, abs=1e-9)
        assume(best.statistic > 1e-9)
        check_against(expected, best)


@given(awkward_cohorts(), st.sampled_from([1, 2]))
def test_the_anova_search_equals_brute_force(table, cuts):
    expected = brute_force(table, cuts, lambda groups: between_squares(table["y"], groups, table["site"].to_numpy()))
    assume(len(table) > 8 and max(expected.values(), default=0) > 1e-9)
    check_against(expected, analyse(table, outcome="y", strata="site").best(cuts))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "effect", [lambda x: 0 * x, lambda x: 3 * x, lambda x: 6 * (x - 0.5) ** 2, lambda x: 1.0 * (x > 0.3)]
)
def test_pruning_loses_nothing_in_larger_cohorts(seed, effect):
    table = simulate(seed, 500 + 300 * seed, effect)
    table = table.round({"x": 2, "time": 1}) if seed == 1 else table
    for cuts in (1, 2):
        statistic, sizes = plain_sweep(table, cuts)
        best = analyse(table).best(cuts)
        assert best.sizes == sizes
        assert best.statistic == pytest.approx(statistic, rel=1e-9)


@pytest.mark.parametrize("ties", [False, True])
def test_row_order_never_matters(ties):
    table = simulate(3, 150, lambda x: x, ties)

    def all_results(rows):
        analysis = analyse(rows, strata="site")
        resampled = analysis.bootstrap(resamples=50)
        tests = analysis.test(permutations=199), analysis.cross_validate(permutations=99), analysis.validate()
        return analysis.best().to_json(), tests[0].threshold, [test.p for test in tests], repr(resampled)

    assert all_results(table) == all_results(table.sample(frac=1, random_state=1)) == all_results(table[::-1])


@pytest.mark.parametrize("options", [{}, {"strata": "site", "min_events": 5}, {"outcome": "y"}, {"min_group": 0}])
@pytest.mark.parametrize("cuts", [1, 2])
def test_a_permutation_that_stops_early_answers_as_the_whole_search_does(options, cuts):
    for seed, n in enumerate((30, 90, 400, 400)):
        analysis = analyse(simulate(seed, n, ties=seed == 3), **options)
        cohort = analysis.cohort
        null = cohort.criterion.null(cohort.ranks, cohort.values.size, limits_for(n, cuts, analysis.recipe), seed)
        exact = null.maxima(0, 400, SearchPrecision(), EarlyStop())
        for target, exact_from in np.maximum(np.quantile(exact, [[0.1, 0.9], [0.5, 1], [0.8, 0.8]]), 1e-3):
            quick = null.maxima(0, 400, SearchPrecision(target, exact_from), EarlyStop())
            assert ((quick >= target * (1 - 1e-10)) == (exact >= target * (1 - 1e-10))).all()
            np.testing.assert_allclose(quick[exact >= exact_from], exact[exact >= exact_from], rtol=1e-9)


def test_each_cell_of_the_picture_is_exact_where_it_shows_a_subset():
    table = simulate(0, 900, lambda x: x)
    analysis = analyse(table)
    cells = analysis.to_frame()
    assert cells["low_cut"].nunique() == 511
    for low, high, statistic, _ in cells.sample(8, random_state=0).itertuples(index=False):
        groups = np.searchsorted(np.unique([low, high]), table["x"])
        expected = log_rank(table["time"].to_numpy(), table["event"].to_numpy(), groups, np.zeros(900))
        assert statistic == pytest.approx(expected, rel=1e-7)
    assert cells.query("allowed")["statistic"].max() <= analysis.best().statistic * (1 + 1e-9)


def test_the_smallest_group_is_not_raised_by_floating_point():
    table = pd.DataFrame({"x": range(100), "time": [1] * 3 + list(range(5, 102))[::-1], "event": [1] * 7 + [0] * 93})
    assert analyse(table, min_group=0.07).best(1).sizes == (7, 93)


def test_the_printed_cutpoint_is_the_one_applied():
    table = shared_table("dlbcl_maxstat")
    best = XTile(table, "MGE", "time", "cens", event_value=1).best(1)
    assert (table.dropna(subset="time")["MGE"] <= float(str(best.cuts[0]))).sum() == best.sizes[0]


def test_the_papers_patterns_on_real_cohorts():
    seer, metabric = shared_table("seer_breast_4024"), shared_table("metabric_clinical")

    def bright_cells(analysis):
        triangle = analysis.search.triangle
        lit = analysis.to_frame()["allowed"] & (analysis.to_frame()["statistic"] > analysis.best().statistic / 2)
        return triangle.is_direct[np.tril_indices(triangle.cuts.size)][lit], analysis.to_frame()["allowed"].sum()

    green, allowed = bright_cells(XTile(seer, "tumor_size_mm", "survival_months", "status"))
    assert not green.any()
    assert green.size > allowed / 2
    age = XTile(
        metabric,
        "age",
        "os_months",
        "vital_status",
        event_value="Died of Disease",
        min_group=0.05,
        hazard="cause-specific",
    )
    green, _ = bright_cells(age)
    assert green.any()
    assert not green.all()
    assert age.best().cuts == pytest.approx((40, 77), abs=2)
    assert XTile(metabric, "grade", "os_months", "os_event", min_group=0.05).search.triangle.statistic.shape == (2, 2)
