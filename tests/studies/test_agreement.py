"""A study's numbers are those of survival, cmprsk and riskRegression."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.studies.cohorts import RECORDED, SEEDS, recorded_study
from xtile_widget.core.regression import Z_95
from xtile_widget.survival.accuracy import auc_at, concordance


@pytest.mark.parametrize("seed", SEEDS)
def test_the_numbers_are_those_of_r(seed):
    study, expected = recorded_study(seed), json.loads(RECORDED.read_text())[seed]
    models = study.models()
    terms = models.multivariable[~models.multivariable["is_reference"]]
    assert_allclose(terms["hazard_ratio"], expected["ratios"], rtol=1e-6)
    assert_allclose(np.log(terms["upper"] / terms["lower"]) / (2 * Z_95), expected["errors"], rtol=1e-6)
    assert_allclose(models.univariable.loc[("smoker", "1"), "hazard_ratio"], expected["smoker"], rtol=1e-6)
    if seed < 2:
        assert_allclose(study.test.validation.statistic, expected["chi_square"], rtol=1e-9)
    assert_allclose(study.calibration().to_frame()["predicted"], expected["predicted"], rtol=1e-6)
    accuracy = study.accuracy().to_frame()
    for name in ("estimate", "difference_estimate"):
        assert_allclose(accuracy[name], expected[name], rtol=1e-8)
    for name in ("error", "difference_error"):
        assert_allclose(accuracy[name], expected[name], rtol=1e-6)


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(0, 2), st.integers(0, 3)), min_size=2, max_size=25))
def test_concordance_and_an_uncensored_auc_count_pairs(rows):
    time, status, score = np.array(rows).T
    wins = (score[:, None] > score) + (score[:, None] == score) / 2
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & (status != 1)) | (status == 2)
    pairs = (status == 1)[:, None] & outlasts
    assert_allclose(concordance(time * 1.0, status, score).value, wins[pairs].mean() if pairs.any() else np.nan)
    status = np.maximum(status, 1)
    is_case = (time <= 3) & (status == 1)
    if is_case.any() and (time > 3).any():
        assert_allclose(auc_at(time * 1.0, status, score, 3).value, wins[is_case][:, ~is_case].mean(), atol=1e-12)
