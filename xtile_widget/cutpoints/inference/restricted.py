"""Restricted mean survival time, and the test of proportional hazards that decides when it is reported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.regression import Z_95
from xtile_widget.core.results import Result, format_estimate, format_number, format_p
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.survival.restricted import restricted_mean

MEAN, DIFFERENCE = ["mean", "lower", "upper"], ["difference", "difference_lower", "difference_upper"]

PROPORTIONALITY_METHOD = (
    "Proportional hazards were checked by score tests for a change over time in each group's hazard ratio "
    "[Grambsch 1994], with Bonferroni's correction."
)


@dataclass(frozen=True, repr=False, eq=False)
class RestrictedMeans(Result):
    """Each group's restricted mean survival time. `p_proportional` tests the proportionality of their hazards."""

    section = "Restricted mean survival"

    table: pd.DataFrame
    time: float
    unit: str
    reference: int
    p_proportional: float
    is_chosen: bool  # The cut-points were chosen on these patients.
    is_unadjusted: bool  # The test is adjusted or stratified, but the means are not.

    @property
    def is_non_proportional(self) -> bool:
        return self.p_proportional < 0.05

    def sentences(self) -> list[str]:
        sentences = [
            f"Restricted mean survival up to {format_number(self.time)} {self.unit}".strip(),
            "The restricted mean is the average event-free time up to then. It does not assume proportional hazards.",
        ]
        if self.is_non_proportional:
            sentences.append(
                f"The groups' hazards may not be proportional (P = {format_p(self.p_proportional)}), so their hazard "
                "ratios are averages over the follow-up."
            )
        if self.is_chosen:
            sentences.append("The cut-points were chosen on these patients, so the differences are optimistic.")
        if self.is_unadjusted:
            sentences.append("The means are not adjusted for covariates or strata.")
        return sentences

    def methods(self) -> list[str]:
        return [
            PROPORTIONALITY_METHOD,
            "Restricted mean survival is the area under the Kaplan-Meier curve (Royston and Parmar, BMC Med Res "
            "Methodol 2013;13:152).",
        ]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        return self.texts(1.0)

    def texts(self, per_unit: float) -> pd.DataFrame:
        """The table as text, in a unit that is `per_unit` of the data's. The decimals give `time` three digits."""
        pattern = f",.{max(2 - math.floor(math.log10(self.time / per_unit)), 0)}f"
        means, differences = (
            [format_estimate(middle, low, high, pattern) for middle, low, high in self.table[names].values / per_unit]
            for names in (MEAN, DIFFERENCE)
        )
        differences[self.reference] = "reference"
        columns = {"Mean (95% CI)": means, "Difference (95% CI)": differences}
        return pd.DataFrame(columns, self.table.index.rename("Group"))


def restricted_means(
    grouping: Grouping, time: float | None = None, names: Sequence[str] = (), reference: int = 0
) -> RestrictedMeans:
    """The area under each group's Kaplan-Meier curve up to `time`, and its difference from the reference group.

    The default `time` is a round number to which every group, and a tenth of the patients, was followed.
    """
    outcome, curves = grouping.cohort.outcome, [each.curve for each in grouping.curves]
    if not outcome.has_survival_curves:
        raise InputError("Restricted means need time and event columns, with no competing event and no treatment.")
    ends = [float(curve.time[-1]) for curve in curves if curve.at_risk[0] and not curve.has_ended]
    longest, unit = min(ends, default=float(grouping.cohort.patients.response.max())), outcome.time_unit or ""
    if not longest:
        raise InputError("A group has no follow-up, so there is no restricted mean.")
    if time is None:
        late = float(np.quantile(grouping.cohort.patients.response, 0.9)) or longest
        time = _round_down(min(longest, late), unit)
    if not (isinstance(time, Real) and 0 < time <= longest):
        raise InputError(
            f"The time of a restricted mean must be above 0 and at most {f'{longest:g} {unit}'.strip()}, to which "
            f"every group was followed, not {quote(time)}."
        )
    mean, error = np.transpose(
        [restricted_mean(curve, time) if curve.at_risk[0] else (math.nan, math.nan) for curve in curves]
    )
    difference, spread = mean - mean[reference], Z_95 * np.hypot(error, error[reference])
    spread[reference] = math.nan
    margin = np.where(error > 0, Z_95 * error, math.nan)  # A group with no event has no interval.
    spread[np.isnan(margin + margin[reference])] = math.nan
    figures = mean, mean - margin, mean + margin, difference, difference - spread, difference + spread
    index = pd.Index(names or grouping.names, name="group")
    return RestrictedMeans(
        pd.DataFrame(np.transpose(figures), index, MEAN + DIFFERENCE).assign(error=error),
        float(time),
        unit,
        reference,
        proportional_p(grouping),
        is_chosen=not grouping.is_fixed,
        is_unadjusted=bool(outcome.covariates or outcome.options.strata),
    )


def means_if_non_proportional(
    grouping: Grouping, names: Sequence[str] = (), reference: int = 0
) -> RestrictedMeans | None:
    """None unless the groups' hazards seem not to be proportional."""
    if not grouping.cohort.outcome.has_survival_curves:
        return None
    if not all(each.curve.time[-1] > 0 for each in grouping.curves if each.curve.at_risk[0]):
        return None
    means = restricted_means(grouping, None, names, reference)
    return means if means.is_non_proportional else None


def _round_down(time: float, unit: str) -> float:
    step = 12.0 if unit == "months" and time >= 24 else 10.0 ** (math.floor(math.log10(time)) - 1)
    return min(float(f"{time // step * step:.12g}"), time)


def proportionality_sentence(grouping: Grouping) -> str | None:
    """The check of proportional hazards with a competing event, where there are no restricted means to report it."""
    outcome = grouping.cohort.outcome
    if outcome.competing_reading is None or math.isnan(p := proportional_p(grouping)):
        return None
    hazards = f"the groups' {'subdistribution' if outcome.tests_incidence else 'cause-specific'} hazards"
    if p < 0.05:
        return (
            f"There is evidence that {hazards} are not proportional (P = {format_p(p)}), so each hazard ratio is an "
            "average over the follow-up."
        )
    return f"There is no evidence against proportionality of {hazards} (P = {format_p(p)})."


def proportional_p(grouping: Grouping) -> float:
    """The smallest Grambsch-Therneau P value of the groups' terms, with Bonferroni's correction; NaN without a fit."""
    if (table := grouping.effect_table()) is None:
        return math.nan
    p = table["p_proportional"].dropna()
    return min(float(p.min()) * p.size, 1.0) if p.size else math.nan
