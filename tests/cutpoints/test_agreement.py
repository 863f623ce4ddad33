"""Against R's survival, maxstat, cmprsk and lm. agreement.R has the calls."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from support.shared_data import shared_table
from xtile_widget import XTile, example
from xtile_widget.cutpoints.patterns import miller_siegmund

R = json.loads((Path(__file__).parent / "agreement.json").read_text())
RATIOS = ["hazard_ratio", "hazard_ratio_lower", "hazard_ratio_upper"]


def gbsg2(marker="pgr", **options):
    table = example().rename(columns={"menopause": "meno", "hormone_therapy": "hormon"})
    return XTile(table, marker, **({} if "outcome" in options else {"time": "rfstime", "event": "status"}), **options)


def test_kaplan_meier_curves_bands_and_medians():
    analysis = gbsg2()
    assert_allclose(analysis.curves(2, R["times"]), np.array(R["curves"], float), rtol=1e-9)
    medians = analysis.best().to_frame()[["median", "median_lower", "median_upper"]]
    assert_allclose(medians, np.array(R["medians"], float))
    assert analysis.median_follow_up == R["follow_up"]


def test_hazard_ratios_and_pairwise_tests():
    analysis = gbsg2()
    assert_allclose(analysis.best().to_frame()[RATIOS][1:], R["ratios"], rtol=1e-7)
    assert_allclose(analysis.pairwise()["statistic"], R["pairwise"], rtol=1e-9)


def test_strata():
    division = gbsg2(strata=["meno", "hormon"]).at(21, 107)
    assert division.statistic == pytest.approx(R["stratified"], rel=1e-9)
    assert_allclose(division.to_frame()[RATIOS][1:], R["stratified_ratios"], rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "covariates", "strata"),
    [("adjusted", ["age", "nodes", "grade"], None), ("stratified_adjusted", ["age", "size"], "meno")],
)
def test_adjusted_cox_models_and_their_check(name, covariates, strata):
    analysis = gbsg2(strata=strata)
    terms = analysis.adjust(covariates, analysis.at(21, 107), linear=covariates).to_frame()
    assert_allclose(terms[["hazard_ratio", "lower", "upper"]], R[name]["ratios"], rtol=1e-6)
    assert_allclose(norm.isf(terms["p_uncorrected"] / 2), norm.isf(np.array(R[name]["p"]) / 2), rtol=1e-5)
    assert_allclose(terms["p_proportional"], R[name]["proportional"], rtol=1e-5)


def test_linear_spline_and_group_fits():
    assert_allclose(gbsg2("age").continuous().to_frame()["likelihood_ratio"], R["fits"], rtol=1e-6)


def test_anova():
    for name, strata in (("anova", None), ("stratified_anova", "meno")):
        division = gbsg2(outcome="er", strata=strata).at(21, 107)
        assert_allclose([division.statistic, division.p_uncorrected], R[name], rtol=1e-9)
    analysis = gbsg2(outcome="er")
    assert_allclose(analysis.adjust("age", analysis.at(21, 107), linear="age").to_frame(), R["linear"], rtol=1e-8)


def test_a_yes_no_outcome():
    division = gbsg2(outcome="hormon").at(21, 107)
    assert division.statistic == pytest.approx(R["binary_anova"], rel=1e-9)
    assert_allclose(division.to_frame()[["proportion_lower", "proportion_upper"]], R["proportions"], rtol=1e-9)


def test_miller_siegmund():
    for z, edge, p in R["lau92"]:
        assert miller_siegmund(z * z, edge, 1 - edge) == pytest.approx(p, rel=1e-9)
    test = gbsg2("age").test(1, permutations=19)
    assert test.p_miller_siegmund == miller_siegmund(test.statistic, 0.1, 0.9)
    assert miller_siegmund(0.9, 0.1, 0.9) == 1


def test_competing_causes():
    columns = shared_table("metabric_clinical"), "age", "os_months", "vital_status"
    specific = XTile(*columns, event_value="Died of Disease", hazard="cause-specific").at(60)
    assert specific.statistic == pytest.approx(R["cause_specific"], rel=1e-9)
    assert "cause-specific" in repr(specific)
    analysis = XTile(*columns, event_value="Died of Disease")
    division = analysis.at(60)
    assert_allclose(analysis.curves(division, [60, 120, 240])["estimate"], R["incidence"], rtol=1e-9)
    curves = [each.curve for each in analysis.select(division).grouping.curves if not each.is_dashed]
    variances = [curve.variance[np.searchsorted(curve.time, [60, 120, 240], "right") - 1] for curve in curves]
    # cmprsk has Gray's variance and we the delta method's, which agree only to first order.
    assert_allclose(np.sqrt(np.concatenate(variances)), R["incidence_errors"], rtol=0.01)
