"""The results that rest on a Cox model, on data that make a plain Newton iteration diverge.

Expected values are from R's coxph with eps = 1e-11, where y is Surv(time, event).
"""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from xtile_widget import InputError, XTile
from xtile_widget.signatures import added_value

OUTCOME = {"time": "time", "event": "event"}


def cohort():
    """A skewed covariate and a rare, strong category: on each, an undamped Newton step overshoots."""
    rng = np.random.RandomState(0)
    x, ca199, is_late = rng.normal(size=300), np.exp(rng.normal(4, 2, 300)), np.arange(300) < 15
    failure = rng.exponential(np.exp(-0.8 * (x > 0) - 0.5 * np.log(ca199 / 55) - 3 * is_late))
    censoring = rng.exponential(2, 300)
    columns = {"x": x, "ca199": ca199, "stage": np.where(is_late, "M1", "M0"), "event": failure <= censoring}
    table = pd.DataFrame(columns | {"time": np.minimum(failure, censoring).argsort().argsort() + 1})
    has_no_events = ~table["event"] & (table.index % 10 == 9)
    return table.assign(load=np.exp(5 * x), site=np.where(has_no_events, "b", "a")).rename("p{}".format)


@pytest.mark.parametrize(
    ("covariate", "ratios"),
    [("ca199", [1.96491774, 1.00022079]), ("stage", [1.93883506, 9.48098124]), ("site", [2.01909421, np.nan])],
)
def test_adjusted_ratios(covariate, ratios):
    """coxph(y ~ I(x > 0) + covariate)"""
    analysis = XTile(cohort(), "x", **OUTCOME)
    adjusted = analysis.adjust(covariate, analysis.at(0), linear=covariate)
    assert_allclose(adjusted.to_frame()["hazard_ratio"], ratios, rtol=1e-7)
    assert ("No finite hazard ratio exists for site: b against a" in repr(adjusted)) == (covariate == "site")
    assert "nan" not in repr(adjusted).lower()


@pytest.mark.parametrize(
    ("marker", "gains"), [("ca199", [15.7621354, 114.2129731]), ("load", [4.95255418, 21.87832197])]
)
def test_line_and_spline_of_a_skewed_marker(marker, gains):
    """coxph(y ~ marker), and with splines::ns at the 5th, 35th, 65th and 95th centiles."""
    models = XTile(cohort(), marker, **OUTCOME).continuous(1).models
    assert_allclose(models.loc[["linear", "spline"], "likelihood_ratio"], gains, rtol=1e-7)


def test_a_marker_that_orders_the_events_has_no_line():
    table = cohort().eval("copy = time")
    with pytest.raises(InputError, match="perfect order"):
        XTile(table, "copy", **OUTCOME).continuous(1)


@pytest.mark.parametrize(
    ("category", "expected"),
    [("stage", [16.904429424, 0.751261632, 0.667541787]), ("site", [20.909467931, 0.717277792, 0.648493335])],
)
def test_added_value(category, expected):
    """coxph(y ~ ca199 + category), without and with x."""
    table = cohort()
    added = added_value(table["x"], table, clinical=["ca199", category], linear="ca199", **OUTCOME)
    assert_allclose([added.statistic, added.concordance_without, added.concordance_with], expected, rtol=1e-7)
    assert ("is infinite" in repr(added)) == (category == "site")


def test_added_value_needs_someone_to_outlive_an_event():
    table = cohort().assign(time=5, event=True)
    with pytest.raises(InputError, match="still at risk"):
        added_value(table["x"], table, clinical="ca199", **OUTCOME)
