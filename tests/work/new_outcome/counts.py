"""A count of relapses, compared by the score test of a Poisson regression."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2

from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Fit, WaldEstimates
from xtile_widget.core.results import format_estimate
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.groups import as_fields, interval_fields
from xtile_widget.cutpoints.outcomes.base import Box, Outcome, Reading, Words, ratio_fields
from xtile_widget.survival.risk_sets import RiskSets


@dataclass(frozen=True)
class Counts(Outcome):
    kind = "counts"
    words = Words(
        better="relapses less",
        worse="relapses more",
        colour_ends=("High group relapses more", "less"),
        effect="Rate ratio",
        model="Poisson",
        response="count",
        quantity="the relapse rate",
        endpoint="a count",
    )
    usual_threshold = 14.0
    precedence = 1
    estimate_name = "Relapse rate"
    effect_is_ratio = whiskers_are_intervals = True
    higher_is_better = False
    test_name = "Poisson score χ²"
    axis_title = "Relapses per patient"
    is_plain = False

    @classmethod
    def read(cls, table, options):
        if options.outcome != "relapse_count":
            return None
        counts = table[options.outcome].to_numpy(float)
        status = np.zeros(counts.size, np.int32)
        return Reading(cls(options, "relapse count"), counts, status, {"outcome": np.isnan(counts)})

    def criterion(self, patients, marker):
        return ScoreTest(patients, marker, self.null_model)

    def null_model(self, patients, marker):
        terms = self.terms_of(patients).to_numpy(float)
        mean, _, _ = _poisson_regression(patients, terms)
        strata, residual = RiskSets.of(np.zeros(mean.size), patients.stratum), patients.response - mean
        return NullModel(strata, strata.sum_by_time(mean), mean, terms, np.ones(mean.size), residual, residual)

    def refuse_uninformative(self, criterion):
        if not criterion.is_informative:
            raise InputError("Every patient has the same number of relapses.")

    def count(self, patients):
        return f"{patients.response.sum():,.0f} relapses"

    def methods(self):
        return ["Relapse counts were compared by the score test of a Poisson regression."]

    def log_ratios(self, grouping):
        fit = self.fit_marker(grouping.patients, grouping.terms())
        return list(zip(fit.coefficients.tolist(), np.sqrt(np.diag(fit.covariance)).tolist(), strict=True))

    def summarise(self, grouping, log_ratios):
        groups = zip(grouping.members, ratio_fields("hazard_ratio", log_ratios), strict=True)
        return [as_fields("mean", _rate(counts)) | ratio for (counts, _), ratio in groups]

    @classmethod
    def cells(cls, group, intervals):
        return {"Relapse rate (95% CI)": format_estimate(*group.interval("mean"))}

    @classmethod
    def figures(cls, groups):
        figures = groups[[*interval_fields("mean"), *interval_fields("hazard_ratio")]]
        return figures.rename(columns=lambda name: name.replace("mean", "rate").replace("hazard", "rate"))

    def boxes(self, grouping):
        rates = (_rate(counts) for counts, _ in grouping.members)
        return [Box(lower, 0.0, rate, rate, upper) for rate, lower, upper in rates]

    def fit(self, patients, terms):
        size = terms.shape[1]
        mean, coefficients, covariance = _poisson_regression(patients, terms.to_numpy(float))
        null_mean, _, _ = _poisson_regression(patients, np.zeros((mean.size, 0)))
        likelihood_ratio = 2 * float(patients.response @ np.log(mean / null_mean))
        return Fit(coefficients[:size], covariance[:size, :size], likelihood_ratio)

    def effect_table(self, patients, terms, effects):
        estimates = WaldEstimates.of(self.fit(patients, terms), terms.columns, effects)
        columns = estimates.ratios() | {"p_uncorrected": chi2.sf(estimates.chi_square, estimates.degrees)}
        return pd.DataFrame(columns, [effect.title for effect in effects])


def _rate(counts):
    """The mean count, with Garwood's exact confidence limits."""
    total = counts.sum()
    lower = chi2.ppf(0.025, 2 * total) / 2 if total else 0.0
    limits = (total, lower, chi2.ppf(0.975, 2 * total + 2) / 2)
    return tuple(float(each / counts.size) if counts.size else math.nan for each in limits)


def _poisson_regression(patients, terms):
    """The fitted means, and the coefficients of the terms and of each stratum, with their covariance."""
    design = np.column_stack([terms, patients.stratum[:, None] == np.unique(patients.stratum)])
    coefficients = np.zeros(design.shape[1])
    for _ in range(25):
        mean = np.exp(design @ coefficients)
        covariance = np.linalg.pinv((design.T * mean) @ design)
        coefficients += covariance @ design.T @ (patients.response - mean)
    return mean, coefficients, covariance
