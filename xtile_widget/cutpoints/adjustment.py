"""The groups' effect after allowing for other variables."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.columns import as_spelled, get_column
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.regression import covariate_terms, ratio_interval
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.cutpoints.cohort import refuse_marker_as_outcome, refuse_uninformative
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.regression import fit_terms, group_terms, proportional_hazards_p
from xtile_widget.survival.cox import CoxFit


@dataclass(frozen=True, repr=False, eq=False)
class Adjustment(Result):
    division: Division
    covariates: tuple[str, ...]
    n: int
    terms: pd.DataFrame

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        """Each higher group against the lowest."""
        return tuple(self.terms["hazard_ratio"].iloc[: len(self.division.cuts)]) if self._is_cox else ()

    @property
    def _is_cox(self) -> bool:
        return "hazard_ratio" in self.terms

    def sentences(self) -> list[str]:
        division = self.division
        lacking = sum(division.sizes) - self.n
        sentences = [
            f"{division.marker} at {division.cuts_text}, adjusted for {', '.join(self.covariates)}",
            f"{'Cox' if self._is_cox else 'Linear'} model on {count_of(self.n, 'patient')}"
            + (f"; {lacking:,} more lack a covariate." if lacking else ".")
            + " The groups' estimates and P values are not corrected for choosing the cuts.",
        ]
        if self._is_cox:
            sentences += self._cox_checks()
        return [*sentences, *division.notes]

    def _cox_checks(self) -> list[str]:
        terms, sentences = self.terms, []
        if len(infinite := terms.index[terms["hazard_ratio"].isna()]):
            sentences.append(
                f"No finite hazard ratio exists for {'; '.join(infinite)}, as when a category has no events. "
                "Any other ratio still holds. Merging rare categories may help."
            )
        if len(failing := terms.index[terms["p_proportional"] < 0.05]):
            sentences.append(
                f"Hazards may not be proportional for {'; '.join(failing)}: such a ratio is an average over time."
            )
        elif terms["p_proportional"].notna().any():
            sentences.append("No term shows evidence against proportional hazards.")
        return sentences

    def to_frame(self) -> pd.DataFrame:
        return self.terms.copy()

    def readable_frame(self) -> pd.DataFrame:
        title, pattern = ("Hazard ratio", "#.3g") if self._is_cox else ("Difference", ".4g")
        estimates = [format_estimate(mid, low, high, pattern) for mid, low, high in self.terms.iloc[:, :3].to_numpy()]
        frame = pd.DataFrame({f"{title} (95% CI)": estimates}, self.terms.index.rename("Term"))
        frame["Uncorrected P"] = [format_p(p) for p in self.terms["p_uncorrected"]]
        if self._is_cox:
            frame["Proportional hazards P"] = [format_p(p) for p in self.terms["p_proportional"]]
        return frame


def adjust(grouping: Grouping, table: pd.DataFrame, covariates: list[Hashable]) -> Adjustment:
    from scipy.special import ndtr, stdtr, stdtrit

    if not covariates:
        raise InputError("Name at least one covariate.")
    cohort, covariates = grouping.cohort, [as_spelled(table, name) for name in covariates]
    for name in covariates:
        refuse_marker_as_outcome(name, cohort.endpoint.settings, "a covariate")
    columns = [get_column(table, name, "covariate").iloc[cohort.patients.row] for name in covariates]
    terms = pd.concat([group_terms(grouping), *map(covariate_terms, columns)], axis=1)
    complete = terms.notna().all(axis=1).to_numpy()
    if not complete.any():
        raise InputError("No patient has all of these covariates.")
    cohort = cohort.subset(complete)
    refuse_uninformative(cohort.outcomes, cohort.scores, cohort.endpoint)
    fit = fit_terms(cohort, terms[complete])
    estimate, error = fit.coefficients, np.sqrt(np.diag(fit.covariance))
    if isinstance(fit, CoxFit):
        ratio, lower, upper = np.transpose([ratio_interval(*term) for term in zip(estimate, error, strict=True)])
        p = 2 * ndtr(-np.abs(estimate / error))
        figures = {"hazard_ratio": ratio, "lower": lower, "upper": upper, "p_uncorrected": p}
        figures["p_proportional"] = proportional_hazards_p(cohort, fit)
    else:
        degrees = cohort.residual_degrees(len(estimate))
        margin, p = stdtrit(degrees, 0.975) * error, 2 * stdtr(degrees, -np.abs(estimate / error))
        figures = {"difference": estimate, "lower": estimate - margin, "upper": estimate + margin, "p_uncorrected": p}
    frame = pd.DataFrame(figures, terms.columns.rename("term"))
    return Adjustment(grouping.division, tuple(map(str, covariates)), cohort.n, frame)
