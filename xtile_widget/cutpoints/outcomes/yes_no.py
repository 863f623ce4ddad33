"""A binary outcome, summarised by proportions."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.regression import Fit, Regression
from xtile_widget.core.results import format_estimate
from xtile_widget.cutpoints.engine.criterion import Criterion, MarkerOptima
from xtile_widget.cutpoints.engine.log_rank import Anova
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import ResponseScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.groups import Group, GroupedPatients, as_fields
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import Box, Reading, fewest_expected
from xtile_widget.cutpoints.outcomes.numeric import Numeric
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.status import suggest_event_values, without_unknown
from xtile_widget.data.hashing import hash_together, sums_by_level
from xtile_widget.data.levels import Levels
from xtile_widget.data.modelling.canonical import dense_ranks


@dataclass(frozen=True)
class YesNo(Numeric):
    kind = "binary"
    words = Numeric.words._replace(quantity="the proportion", endpoint="a binary outcome")
    estimate_name = "Proportion"
    effect_format = ".1%"
    is_binary = is_share = whiskers_are_intervals = True

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        if options.outcome is None:
            return None
        column = without_unknown(get_column(table, options.outcome, "outcome"), options.event_value)
        # The first hundred values settle it, and a numeric column may have millions.
        first_cells = Levels.of(pd.Series(column.dropna().unique()[:100])).cells
        if not options.event_value and len(first_cells) != 2:
            return None
        # Which of two values is counted changes no statistic, and every proportion names it.
        levels = Levels.of(column)
        members, counted = levels.members(options.event_value or suggest_event_values(column) or first_cells[-1:])
        return cls(options, f"{column.name} = {counted}").reading_of(np.where(levels.codes < 0, np.nan, members))

    def finish(self, patients: Patients, marker: Floats | None) -> Patients:
        """The rarer value is sorted last, so that no Monte Carlo result depends on which of the two is counted."""
        codes = patients.response.astype(np.int64)
        if codes.min() == codes.max():
            return patients
        profiles = np.zeros(codes.size, np.uint64) if marker is None else hash_together(dense_ranks(marker))
        no, yes = zip(np.bincount(codes).tolist(), sums_by_level(profiles, codes).tolist(), strict=True)
        return patients._replace(is_falling=yes > no)

    def covariate_model(self, patients: Patients) -> Regression:
        return Regression(partial(self._logistic_fit, patients), patients.stratum)

    def _logistic_fit(self, patients: Patients, terms: pd.DataFrame) -> Fit:
        """Only the likelihood ratio against a constant probability is computed, since the AIC needs nothing else."""
        from scipy.special import xlogy

        response, size = patients.response, terms.shape[1]
        probabilities = response - fits.logistic_model(patients, terms).residual, response.mean()
        fitted, constant = (np.sum(xlogy(response, each) + xlogy(1 - response, 1 - each)) for each in probabilities)
        return Fit(np.zeros(size), np.zeros((size, size)), 2 * float(fitted - constant))

    def fewest_expected_events(self, patients: Patients, groups: Ints) -> float:
        return min(fewest_expected(patients.response == value, patients.stratum, groups) for value in (0, 1))

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        return Anova(patients) if self.is_model_free else ResponseScoreTest(patients, marker, self.null_model)

    def null_model(self, patients: Patients, marker: Floats | None) -> NullModel:
        return fits.logistic_model(patients, self.terms_of(patients))

    @property
    def test_name(self) -> str:
        return "ANOVA F" if self.is_model_free else "logistic score χ²"

    @property
    def has_f_test(self) -> bool:
        return self.is_model_free

    def marker_effects(self, found: MarkerOptima) -> tuple[str, Floats]:
        return ("difference", found.effect) if self.is_model_free else ("one_step_ratio", np.exp(found.effect))

    def count(self, patients: Patients) -> str:
        return f"{patients.response.sum():,.0f} with {self.reading}"

    def methods(self) -> list[str]:
        adjusted = (
            f"The test was adjusted for {self.covariates} in a logistic model, and the differences in a linear model."
        )
        return [
            "Each group's proportion has a Clopper-Pearson interval [Clopper 1934].",
            *self.adjustment_methods(adjusted),
        ]

    def summary_of(self, values: Floats) -> dict[str, float]:
        return as_fields("mean", _clopper_pearson(values))

    @classmethod
    def cells(cls, group: Group, intervals: bool) -> dict[str, str]:
        return {"Proportion (95% CI)": format_estimate(*group.interval("mean"), cls.effect_format)}

    @classmethod
    def figures(cls, groups: pd.DataFrame) -> pd.DataFrame:
        figures = super().figures(groups).drop(columns=["median", "sd"])
        return figures.rename(columns=lambda name: name.replace("mean", "proportion"))

    def boxes(self, grouping: GroupedPatients) -> list[Box]:
        intervals = (_clopper_pearson(values) for values, _ in grouping.members)
        return [Box(lower, 0.0, proportion, proportion, upper) for proportion, lower, upper in intervals]

    @property
    def axis_title(self) -> str:
        return f"Proportion with {self.reading}"


def _clopper_pearson(values: Floats) -> tuple[float, float, float]:
    from scipy.special import betaincinv

    n, yes = values.size, values.sum()
    if not n:
        return math.nan, math.nan, math.nan
    lower = betaincinv(yes, n - yes + 1, 0.025) if yes else 0.0
    upper = betaincinv(yes + 1, n - yes, 0.975) if yes < n else 1.0
    return float(yes / n), float(lower), float(upper)
