"""A new kind of outcome is one new file, here `new_outcome/counts.py`."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chisquare
from sklearn.linear_model import PoissonRegressor

import xtile_widget as xt
from xtile_widget.cutpoints import outcomes
from xtile_widget.cutpoints.inference.splitting import Split
from xtile_widget.cutpoints.inference.validation import validate
from xtile_widget.cutpoints.second_cohort import read_second_cohort
from xtile_widget.data.matching.options import SecondTableOptions

OUTCOME = {"outcome": "relapse_count"}


def simulate(seed, n=200):
    random = np.random.default_rng(seed)
    marker, smoker = random.integers(0, 30, n), random.integers(0, 2, n)
    counts = random.poisson(np.exp(0.6 * (marker > 17) + 0.3 * smoker))
    return pd.DataFrame({"x": marker, "noise": random.normal(size=n), "smoker": smoker, "relapse_count": counts})


TABLE = simulate(0)


@pytest.fixture(scope="module")
def analysis():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outcomes, "__path__", [*outcomes.__path__, str(Path(__file__).with_name("new_outcome"))])
        exec(Path(outcomes.__file__).read_text("utf-8"), vars(outcomes))
    return xt.XTile(TABLE, "x", **OUTCOME)


def by_group(table, cuts):
    return table["relapse_count"].groupby(np.searchsorted(cuts, table["x"]))


def pearson(table, cuts):
    """Without covariates, the Poisson score statistic is Pearson's χ² of the groups' totals."""
    groups = by_group(table, cuts)
    return chisquare(groups.sum(), groups.size() * table["relapse_count"].mean()).statistic


@pytest.mark.parametrize("count", [1, 2])
def test_the_search_agrees_with_brute_force(analysis, count):
    allowed = [cuts for cuts in combinations(range(29), count) if by_group(TABLE, cuts).size().min() >= 20]
    expected = max(allowed, key=lambda cuts: pearson(TABLE, cuts))
    best, rates = analysis.best(count), by_group(TABLE, expected).mean().to_numpy()
    assert best.cuts == expected
    assert best.statistic == pytest.approx(pearson(TABLE, expected), rel=1e-9)
    assert best.to_frame()["rate"].tolist() == pytest.approx(rates, rel=1e-9)
    assert best.hazard_ratios == pytest.approx(rates[1:] / rates[0], rel=1e-9)


def test_the_adjusted_statistic_is_the_score_test_of_a_poisson_regression(analysis):
    counts, is_high = TABLE["relapse_count"].to_numpy(), (TABLE["x"] > 17).to_numpy(float)
    mean = (
        PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12)
        .fit(TABLE[["smoker"]], counts)
        .predict(TABLE[["smoker"]])
    )
    design = np.column_stack([np.ones(len(TABLE)), TABLE["smoker"], is_high])
    score = design.T @ (counts - mean)
    expected = score @ np.linalg.solve((design.T * mean) @ design, score)
    assert xt.XTile(TABLE, "x", **OUTCOME, adjust_for="smoker").at(17).statistic == pytest.approx(expected, rel=1e-6)


def test_the_critical_value_agrees_with_a_wild_bootstrap(analysis):
    counts = TABLE["relapse_count"].to_numpy()
    is_low = np.array([TABLE["x"] <= cut for cut in range(29)], float)
    is_low = is_low[(is_low.sum(axis=1) >= 20) & (is_low.sum(axis=1) <= 180)]
    share = is_low.mean(axis=1)
    residuals = (counts - counts.mean()) * np.random.default_rng(1).normal(size=(40_000, counts.size))
    statistics = (residuals @ (is_low.T - share)) ** 2 / (counts.sum() * share * (1 - share))
    test = analysis.test(1, 39_999)
    assert test.threshold == pytest.approx(np.quantile(statistics.max(axis=1), 0.95), rel=0.03)
    assert test.p < 0.01
    assert test.p_miller_siegmund is None


def test_validation_in_a_split(analysis):
    validation = analysis.validate(cuts=1)
    held_out = TABLE[validation.membership == "validation"]
    assert validation.p == pytest.approx(chi2.sf(pearson(held_out, validation.cuts), 1), rel=1e-9)


def test_validation_in_a_second_cohort(analysis):
    second = simulate(1)
    validation = validate(
        Split.separate(analysis.cohort, read_second_cohort(analysis.cohort, second, SecondTableOptions()), None), 1
    )
    assert validation.p == pytest.approx(chi2.sf(pearson(second, validation.cuts), 1), rel=1e-9)
    assert "high relapses more" in repr(validation)
    assert f"200 patients in the validation set: {second['relapse_count'].sum()} relapses." in repr(validation)


def test_a_screen(analysis):
    hits = xt.screen(TABLE, features=["noise", "x"], **OUTCOME, permutations=199)
    assert hits.index.tolist() == ["x", "noise"]
    assert hits.at["x", "cuts"] == analysis.best(1).cuts
    assert hits.at["x", "direction"] == "high relapses more"


def test_results_use_its_words(analysis):
    assert "Uncorrected rate ratio" in repr(analysis.best(1))
    assert "The relapse rate increased with increasing x" in analysis.shape(99).verdict
    assert "A Poisson model" in repr(analysis.adjust("smoker", 1))


def test_saved_files_open(analysis, tmp_path):
    best = analysis.best(1)
    assert xt.Division.load(best.save(tmp_path / "cuts.json")) == best
    assert xt.reopen(analysis.save(tmp_path / "work.json"), TABLE).best(1) == best


def test_the_report(analysis, tmp_path):
    report = analysis.report(tmp_path / "report.html", 1).read_text("utf-8")
    assert "score test of a Poisson regression" in report
    assert "Relapse rate (95% CI)" in report


def test_the_explorer(analysis):
    explorer = analysis.widget(1)
    explorer.wait()
    assert "relapse count" in explorer.heading.value
    assert "Corrected P" in explorer.view.answer.value
    explorer.close()
