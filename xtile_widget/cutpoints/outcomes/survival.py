"""Time to one kind of event: the log-rank test, Kaplan-Meier curves and hazard ratios from Cox models."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.decimals import round_to_decimal
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.regression import Effect, Fit, Regression, WaldEstimates
from xtile_widget.core.results import format_time
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.log_rank import LogRank
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.groups import Group, GroupedPatients, interval_fields
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import (
    GroupCurve,
    LogRatios,
    Outcome,
    Reading,
    Words,
    fewest_expected,
    ratio_fields,
)
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.follow_up.endpoints import endpoint_title, named_unit, time_title
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.survival import cox
from xtile_widget.survival.cox import fit_cox
from xtile_widget.survival.curves import Curve
from xtile_widget.survival.groups import fit_groups
from xtile_widget.survival.proportionality import HazardFit, kaplan_meier_transform, non_proportional_sentences

_NEUTRAL_TITLE = "Survival probability"


_MEDIAN, _RATIO = interval_fields("median"), interval_fields("hazard_ratio")
CAUSE_FIGURES = ["competing_events", *interval_fields("cause_specific_ratio"), *interval_fields("competing_ratio")]


@dataclass(frozen=True)
class Survival(Outcome):
    kind = "survival"
    words = Words(
        "better", "worse", ("High group fares worse", "better"), "Hazard ratio", "Cox", "follow-up", "risk", "survival"
    )
    usual_threshold = 14.0
    estimate_name = "Survival"
    effect_is_ratio = has_curves = has_survival_curves = is_share = True
    higher_is_better = False
    predicted_quantity: ClassVar[str] = "survival"  # What a model of this outcome predicts.

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        """A subclass for competing events gives way to this class if the table has none."""
        if options.outcome is not None:
            return None
        follow_up = read_follow_up(table, options)
        # No value is taken for a competing event until the user has stated the meaning of some value.
        competing = follow_up.competing_reading if any(options.coding.values()) else None
        kind = Survival if competing is None else cls
        outcome = kind(options, follow_up.reading, competing_reading=competing, reading_notes=follow_up.notes)
        return Reading(outcome, follow_up.time, follow_up.status, follow_up.missing)

    def finish(self, patients: Patients, marker: Floats | None) -> Patients:
        if self.options.max_time is None:
            return patients
        cap = round_to_decimal(self.options.max_time)
        status = np.where(patients.response > cap, CENSORED, patients.status).astype(np.int32)
        uncapped = patients.response, patients.status
        return patients._replace(response=np.minimum(patients.response, cap), status=status, uncapped=uncapped)

    def fewest_expected_events(self, patients: Patients, groups: Ints) -> float:
        return fewest_expected(patients.status == EVENT, patients.stratum, groups)

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        return LogRank(patients) if self.is_model_free else ScoreTest(patients, marker, self.null_model)

    def null_model(self, patients: Patients, marker: Floats | None) -> NullModel:
        return fits.cox_model(patients, self.terms_of(patients))

    def refuse_uninformative(self, criterion: Criterion) -> None:
        options = self.options
        if not criterion.event.any():
            by = "" if options.max_time is None else f" by time {quote(options.max_time)}"
            raise InputError(
                f"None of the {count_of(criterion.n, 'patient')} has an event in {quote(options.event)}{by}, so there "
                "is nothing to compare. Check the column and ",
                Option("event_value"),
                ".",
            )
        if not criterion.is_informative:
            raise InputError("No patient is still at risk after any event, so the test has nothing to compare.")

    @property
    def test_name(self) -> str:
        return "log-rank χ²" if self.is_model_free else "Cox score χ²"

    @property
    def subject(self) -> str:
        return f"{' / '.join(map(str, self.options.time))} (event: {self.reading})"

    def count(self, patients: Patients) -> str:
        events = int(np.count_nonzero(patients.status == EVENT))
        return f"{count_of(events, 'event')} ({self.reading}), {patients.row.size - events:,} censored"

    def notes(self) -> list[str]:
        options = self.options
        if options.max_time is None:
            return super().notes()
        cap = f"{quote(options.max_time)} {options.time_unit or ''}".strip()
        return [f"Follow-up is censored at {cap}.", *super().notes()]

    def methods(self) -> list[str]:
        return [
            "Survival was estimated by the Kaplan-Meier method [Kaplan 1958], with confidence intervals on the "
            "log-log scale, and hazard ratios by Cox models [Cox 1972] with Efron's method for ties [Efron 1977].",
            *self.hazard_adjustment_methods(),
        ]

    def hazard_adjustment_methods(self) -> list[str]:
        return self.adjustment_methods(
            "The score test, with Breslow's method for ties, and the hazard ratios were adjusted for "
            f"{self.covariates}; the curves were not."
        )

    def curves(self, grouping: GroupedPatients, spacing: float = 0.0) -> list[GroupCurve]:
        return [
            GroupCurve(group, Curve.fit(time, (status == EVENT).astype(np.int32), False, spacing))
            for group, (time, status) in enumerate(grouping.members)
        ]

    def log_ratios(self, grouping: GroupedPatients) -> LogRatios:
        return self.cause_specific_ratios(grouping, EVENT)

    def cause_specific_ratios(self, grouping: GroupedPatients, cause: int) -> LogRatios:
        cohort, patients = grouping.cohort, grouping.patients
        if self.term_names:
            return self.fitted_ratios(grouping, partial(fit_cause, cause=cause))
        event = (patients.status == cause).astype(np.int32)
        ratios = fit_groups(patients.response, event, cohort.stratum_starts, grouping.groups, grouping.count)
        return [(log_ratio, error) for log_ratio, error in ratios[1:].tolist()]

    def fitted_ratios(self, grouping: GroupedPatients, fit: Callable[[Patients, pd.DataFrame], Fit]) -> LogRatios:
        patients, groups = grouping.patients, grouping.terms()
        return ratios_of(partial(fit, patients), self.terms_of(patients).join(groups.loc[:, groups.any()]), groups)

    def summarise(self, grouping: GroupedPatients, log_ratios: LogRatios) -> list[dict[str, Any]]:
        counted, ratios = {"events": EVENT}, {"hazard_ratio": log_ratios}
        if self.competing_reading is not None:
            counted["competing_events"] = COMPETING
            own = self.cause_specific_ratios(grouping, EVENT) if self.tests_incidence else log_ratios
            ratios |= {"cause_specific_ratio": own, "competing_ratio": self.cause_specific_ratios(grouping, COMPETING)}
        summaries: list[dict[str, Any]] = [
            {name: int(np.count_nonzero(status == cause)) for name, cause in counted.items()}
            for _, status in grouping.members
        ]
        for name, logs in ratios.items():
            for summary, fields in zip(summaries, ratio_fields(name, logs), strict=True):
                summary |= fields
        return summaries

    @classmethod
    def cells(cls, group: Group, intervals: bool) -> dict[str, str]:
        median = format_time(group.median) if group.size else ""
        if intervals and not math.isnan(group.median_lower):
            median += f" ({format_time(group.median_lower)} to {format_time(group.median_upper)})"
        return {"Events": f"{group.events:,}", "Median (95% CI)" if intervals else "Median": median}

    @classmethod
    def figures(cls, groups: pd.DataFrame) -> pd.DataFrame:
        causes = CAUSE_FIGURES if groups["competing_events"].any() else []
        return groups[["events", *(_MEDIAN if cls.has_survival_curves else ()), *_RATIO, *causes]]

    def fit(self, patients: Patients, terms: pd.DataFrame) -> HazardFit:
        return fit_cause(patients, terms, EVENT)

    def ranking_coefficients(self, patients: Patients, terms: Floats) -> Floats:
        """Coefficients that only have to rank the patients, so an infinite one is returned as a large number."""
        return cox.ranking_coefficients(patients.response, patients.status == EVENT, terms)

    def effect_table(self, patients: Patients, terms: pd.DataFrame, effects: Sequence[Effect]) -> pd.DataFrame:
        from scipy.special import chdtrc

        fit = self.fit(patients, terms)
        estimates = WaldEstimates.of(fit, terms.columns, effects)
        blocks = [terms.columns.get_indexer_for(effect.terms).tolist() for effect in effects]
        proportional = fit.proportional_hazards_p(self._transformed_time(patients), blocks)
        table = estimates.ratios() | {"p_uncorrected": chdtrc(estimates.degrees, estimates.chi_square)}
        table["p_proportional"] = np.where(np.isnan(estimates.value), np.nan, proportional)
        causes = {"cause_specific_": EVENT} if self.tests_incidence else {}
        for prefix, cause in (causes | {"competing_": COMPETING}).items() if self.competing_reading else ():
            try:
                by_cause: Fit = fit_cause(patients, terms, cause)
            except InputError:  # Such as no competing event among these patients.
                by_cause = Fit(np.full(terms.shape[1], np.nan), fit.covariance, math.nan)
            table |= WaldEstimates.of(by_cause, terms.columns, effects).ratios(prefix)
        return pd.DataFrame(table, [effect.title for effect in effects])

    def check_covariates(self, patients: Patients, covariates: Mapping[Hashable, pd.DataFrame]) -> list[str]:
        cautions = non_proportional_sentences(
            covariates, self.covariate_model(patients), self._transformed_time(patients)
        )
        return [f"{each} To check, also stratify by such a covariate, in groups if it is numeric." for each in cautions]

    def covariate_model(self, patients: Patients) -> Regression:
        return cox.cox_regression(patients.response, patients.status == EVENT, patients.stratum)

    def _transformed_time(self, patients: Patients) -> Floats:
        return kaplan_meier_transform(patients.response, patients.status, self.tests_incidence)

    @property
    def axis_title(self) -> str:
        return endpoint_title(self.options, self.reading.removeprefix(f"{self.options.event} = ")) or _NEUTRAL_TITLE

    @property
    def time_unit(self) -> str | None:
        """The unit that was given, or else the one that the name of the column implies."""
        return self.options.time_unit or named_unit(self.options)

    @property
    def time_title(self) -> str:
        return time_title(self.options)

    def median_follow_up(self, patients: Patients) -> float:
        """The reverse Kaplan-Meier estimate, in which censoring is the event. It ignores any `max_time`."""
        time, status = patients.uncapped or (patients.response, patients.status)
        order = np.argsort(time, kind="stable")
        return Curve.fit(time[order], (status[order] == CENSORED).astype(np.int32)).median()[0]


def fit_cause(patients: Patients, terms: pd.DataFrame, cause: int) -> HazardFit:
    return fit_cox(patients.response, patients.status == cause, terms, stratum=patients.stratum)


def ratios_of(fit: Callable[[pd.DataFrame], Fit], terms: pd.DataFrame, wanted: pd.DataFrame) -> LogRatios:
    """The log hazard ratios of the `wanted` terms in a model of `terms`; NaN if absent or not estimable."""
    ratios = dict.fromkeys(wanted.columns, (math.nan, math.nan))
    # A group that is empty, or that follows from the covariates, has no hazard ratio.
    with suppress(InputError):
        fitted = fit(terms)
        figures = zip(terms.columns, fitted.coefficients.tolist(), np.diag(fitted.covariance).tolist(), strict=True)
        ratios |= {name: (value, math.sqrt(variance)) for name, value, variance in figures if name in ratios}
    return list(ratios.values())
