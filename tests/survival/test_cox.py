"""Against R's coxph, whose call is in coxph.R, and against limits that can be worked out by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.survival.cohorts import COHORTS, RECORD, awkward, small
from xtile_widget import InputError
from xtile_widget.survival import newton
from xtile_widget.survival.cox import _log_likelihood, fit_cox
from xtile_widget.survival.groups import fit_groups


def errors(fit):
    return np.sqrt(np.diag(fit.covariance))


def log_likelihood(fit):
    return _log_likelihood(fit._sample, fit._solution)


def proportional_p(fit, time):
    return fit.proportional_hazards_p(time, [[term] for term in range(fit.coefficients.size)])


def simple_cohort(n=200):
    rng = np.random.default_rng(0)
    terms = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "b"])
    return rng.exponential(np.exp(-terms["a"])), rng.uniform(size=n) < 0.7, terms


def test_equals_coxph_on_a_thousand_awkward_cohorts():
    recorded, with_infinite = np.array(json.loads(RECORD.read_text()), float), 0
    assert len(recorded) == COHORTS
    for seed, row in enumerate(recorded):
        cohort, (coefficients, spread, likelihoods) = awkward(seed), np.split(row, [5, 10])
        fit, label = fit_cox(**cohort), f"cohort {seed}"
        # coxph prints its last iterate for an infinite coefficient, with a vast error, or gives none.
        typical = np.array([np.median(np.abs(x[x != 0])) for x in cohort["terms"].to_numpy().T])
        finite = (spread * typical < 1000) & ~np.isnan(coefficients)
        assert_allclose(np.isfinite(fit.coefficients), finite, err_msg=label)
        assert_allclose((fit.coefficients - coefficients)[finite] / spread[finite], 0, atol=1e-6, err_msg=label)
        assert_allclose(errors(fit)[finite], spread[finite], rtol=1e-6, err_msg=label)
        fitted = log_likelihood(fit)
        assert_allclose([fitted - fit.likelihood_ratio / 2, fitted], likelihoods, 1e-7, 1e-6, err_msg=label)
        with_infinite += not finite.all()
    assert 100 < with_infinite < 500


def test_the_group_fit_equals_the_general_fit():
    kinds = set()
    for seed in range(250):
        time, event, stratum, groups, count = small(seed)
        ratios = fit_groups(time, event, np.searchsorted(stratum, np.arange(stratum[-1] + 2)), groups, count)[1:]
        try:
            fit = fit_cox(time, event, pd.DataFrame(np.eye(count)[groups, 1:]), stratum=stratum)
        except InputError as error:
            assert "follows from" in str(error)
            assert np.isnan(ratios).any()
            continue
        assert_allclose(ratios, np.column_stack([fit.coefficients, errors(fit)]), 1e-6, 1e-9, err_msg=f"cohort {seed}")
        kinds.add((count, int(np.isfinite(fit.coefficients).sum())))
    assert kinds == {(count, finite) for count in range(2, 6) for finite in range(count)}


def test_a_category_with_no_events_drops_out():
    time, event, terms = simple_cohort()
    rare = ~event & (np.arange(200) % 5 == 0)
    fit, rest = fit_cox(time, event, terms.assign(rare=rare)), fit_cox(time[~rare], event[~rare], terms[~rare])
    assert_allclose(fit.coefficients, [*rest.coefficients, np.nan])
    assert_allclose(errors(fit), [*errors(rest), np.nan])
    assert log_likelihood(fit) == pytest.approx(log_likelihood(rest))
    assert_allclose(proportional_p(fit, time), [*proportional_p(rest, time[~rare]), np.nan])
    assert fit.risk_ranks()[rare].max() < fit.risk_ranks()[event].min()


def test_terms_that_separate_only_together_become_strata():
    time, event, terms = simple_cohort()
    early = time < np.median(time)
    fit, limit = fit_cox(time, event, terms.assign(c=terms["b"] + early)), fit_cox(time, event, terms, stratum=early)
    assert_allclose(fit.coefficients, [limit.coefficients[0], np.nan, np.nan])
    assert log_likelihood(fit) == pytest.approx(log_likelihood(limit))


def test_a_term_that_orders_every_event_leaves_nothing_to_estimate():
    time, event, terms = simple_cohort()
    fit = fit_cox(time, event, terms.assign(c=time))
    assert np.isnan(fit.coefficients).all()
    assert log_likelihood(fit) == pytest.approx(0, abs=1e-9)
    assert np.isnan(proportional_p(fit, time)).all()


@pytest.mark.parametrize("outlier", [1e3, 1e6, 1e8])
def test_an_outlier_whose_risk_would_overflow(outlier):
    """The first to fail has all the risk at that time, and so adds nothing to the likelihood."""
    time, event, terms = simple_cohort()
    first = np.arange(200) == time.argmin()
    fit = fit_cox(time, event | first, terms.assign(a=terms["a"].mask(first, outlier)))
    rest = fit_cox(time[~first], event[~first], terms[~first])
    assert_allclose([fit.coefficients, errors(fit)], [rest.coefficients, errors(rest)], rtol=1e-6)


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_units_of_terms_make_no_difference(factor):
    time, event, terms = simple_cohort()
    fit = fit_cox(time, event, (terms + 1000) * factor)
    assert_allclose(fit.coefficients * factor, fit_cox(time, event, terms).coefficients, rtol=1e-8)


def test_a_fit_that_stops_short_is_never_returned(monkeypatch):
    fit_cox(*simple_cohort())  # Compiled before the limit changes.
    monkeypatch.setattr(newton, "_MOST_STEPS", 2)
    with pytest.raises(InputError, match="did not converge"):
        fit_cox(*simple_cohort())


def test_bad_input_is_named():
    time, event, terms = simple_cohort()
    with pytest.raises(InputError, match="'c' is constant or follows"):
        fit_cox(time, event, terms.assign(c=terms["a"] - terms["b"]))
    with pytest.raises(InputError, match="no events"):
        fit_cox(time, event & False, terms)
    with pytest.raises(InputError, match="finite times"):
        fit_cox(np.where(event, time, np.inf), event, terms)
