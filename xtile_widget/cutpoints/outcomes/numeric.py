"""A numeric outcome, such as a second marker: analysis of variance, box plots and least squares."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.regression import Effect, Fit, WaldEstimates, centre_within_strata, each_term, whiten
from xtile_widget.core.results import format_estimate, format_number
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.log_rank import Anova
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import LinearTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.groups import Group, GroupedPatients, as_fields, interval_fields
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import Box, LogRatios, Outcome, Reading, Words
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.columns import get_column, read_ordered


@dataclass(frozen=True)
class Numeric(Outcome):
    kind = "numeric"
    words = Words(
        "higher",
        "lower",
        ("High group has the lower mean", "higher"),
        "Difference",
        "linear",
        "outcome",
        "the mean",
        "a numeric outcome",
    )
    usual_threshold = 8.0
    effect_format = ".4g"

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        if options.outcome is None:
            return None
        values = read_ordered(get_column(table, options.outcome, "outcome"), "outcome").values
        return Numeric(options, str(options.outcome)).reading_of(values)

    def reading_of(self, values: Floats) -> Reading:
        return Reading(self, values, np.zeros(values.size, np.int32), {"outcome": np.isnan(values)})

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        return Anova(patients) if self.is_model_free else LinearTest(patients, marker, self.null_model)

    def null_model(self, patients: Patients, marker: Floats | None) -> NullModel:
        return fits.linear_model(patients, self.terms_of(patients))

    def refuse_uninformative(self, criterion: Criterion) -> None:
        name = quote(self.options.outcome)
        if not criterion.is_informative:
            within = " within strata" if self.options.strata else ""
            raise InputError(f"The outcome {name} does not vary{within}, so no cut-point can explain it.")
        is_too_large = not math.isfinite(np.abs(criterion.residual).max().item() * 1e200)
        if criterion.residual_degrees < 3 or is_too_large:
            raise InputError(f"The outcome {name} has too few patients or too large values.")

    @property
    def test_name(self) -> str:
        return "ANOVA F"

    @property
    def has_f_test(self) -> bool:
        return True

    def count(self, patients: Patients) -> str:
        return f"outcome {self.reading}"

    def methods(self) -> list[str]:
        adjusted = f"The test and the differences were adjusted for {self.covariates} in a linear model."
        return [
            "Each group's mean has a confidence interval from the t distribution.",
            *self.adjustment_methods(adjusted),
        ]

    def summarise(self, grouping: GroupedPatients, log_ratios: LogRatios) -> list[dict[str, Any]]:
        summaries = [self.summary_of(values) if values.size else {} for values, _ in grouping.members]
        if self.covariates:
            patients, groups = grouping.patients, grouping.terms()
            # A group that is empty, or that follows from the covariates, leaves no differences.
            with suppress(InputError):
                table = self.effect_table(patients, groups.join(self.terms_of(patients)), each_term(groups))
                for summary, figures in zip(summaries[1:], table.to_numpy().tolist(), strict=True):
                    summary |= as_fields("difference", figures[:3])
        return summaries

    def summary_of(self, values: Floats) -> dict[str, float]:
        """`values` are sorted."""
        from scipy.special import stdtrit

        n, mean = values.size, float(values.mean())
        sd = float(values.std(ddof=1)) if n > 1 else math.nan
        margin = float(stdtrit(n - 1, 0.975)) * sd / math.sqrt(n)
        median = float(values[(n - 1) // 2] + values[n // 2]) / 2
        return {"mean": mean, "mean_lower": mean - margin, "mean_upper": mean + margin, "sd": sd, "median": median}

    @classmethod
    def cells(cls, group: Group, intervals: bool) -> dict[str, str]:
        mean = format_estimate(*group.interval("mean"), cls.effect_format)
        return {"Mean (95% CI)": mean, "SD": format_number(group.sd), "Median": format_number(group.median)}

    @classmethod
    def figures(cls, groups: pd.DataFrame) -> pd.DataFrame:
        differences = groups[list(interval_fields("difference"))].dropna(axis=1, how="all")
        return groups[["median", *interval_fields("mean"), "sd"]].join(differences)

    def fit(self, patients: Patients, terms: pd.DataFrame) -> Fit:
        design, basis = whiten(terms, patients.stratum)
        response = centre_within_strata(patients.response[:, None], patients.stratum)[:, 0]
        n, degrees = response.size, _residual_degrees(patients, design.shape[1])
        coefficients = design.T @ response / n
        unexplained = float(np.sum((response - design @ coefficients) ** 2))
        if degrees < 1 or unexplained <= 1e-14 * (response @ response):
            raise InputError(
                "These terms fit the outcome exactly, which leaves no residuals from which to estimate a standard "
                "error."
            )
        covariance = basis @ basis.T * unexplained / degrees / n
        return Fit(basis @ coefficients, covariance, n * float(np.log(response @ response / unexplained)))

    def effect_table(self, patients: Patients, terms: pd.DataFrame, effects: Sequence[Effect]) -> pd.DataFrame:
        from scipy.special import fdtrc, stdtrit

        value, error, chi_square, tested = WaldEstimates.of(self.fit(patients, terms), terms.columns, effects)
        degrees = _residual_degrees(patients, terms.shape[1])
        margin, p = stdtrit(degrees, 0.975) * error, fdtrc(tested, degrees, chi_square / tested)
        columns = {"difference": value, "lower": value - margin, "upper": value + margin, "p_uncorrected": p}
        return pd.DataFrame(columns, [effect.title for effect in effects])

    def boxes(self, grouping: GroupedPatients) -> list[Box]:
        return [Box(*_percentiles(values)) for values, _ in grouping.members]

    def box_title(self, intervals: bool) -> str:
        if self.whiskers_are_intervals:
            return super().box_title(intervals)
        return "Median, quartiles, 5th and 95th percentiles"

    @property
    def axis_title(self) -> str:
        return self.reading


def _residual_degrees(patients: Patients, terms: int) -> int:
    return patients.row.size - (patients.stratum_starts().size - 1) - terms


def _percentiles(ordered: Floats) -> list[float]:
    """The values are sorted already, which makes this faster than `np.quantile` at each move of the cursor."""
    if not ordered.size:
        return [math.nan] * 5
    places = np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * (ordered.size - 1)
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    return (below + (above - below) * (places % 1)).tolist()
