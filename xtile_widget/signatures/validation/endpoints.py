"""The outcome of a validation cohort: two classes, or the time to an event."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.regression import Fit, Regression
from xtile_widget.core.results import format_number
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.data.follow_up.suggestions import suggest_unit
from xtile_widget.data.modelling.covariates import Covariate
from xtile_widget.signatures.labels import check_time, read_classes
from xtile_widget.signatures.validation import permutation
from xtile_widget.signatures.validation.logistic import fit_logistic
from xtile_widget.signatures.validation.metrics import Auc, CIndex, Metric, WeightedAuc, estimate_auc
from xtile_widget.signatures.wording import exclusion_notes
from xtile_widget.survival.accuracy import concordance
from xtile_widget.survival.cox import cox_regression, fit_cox
from xtile_widget.survival.proportionality import kaplan_meier_transform, non_proportional_sentences

CAUSE_SPECIFIC = "In these Cox models competing events are censored, so the hazard is cause-specific."


@dataclass(frozen=True, eq=False)
class Endpoint(ABC):
    """The outcome of each row of a cohort, with the measures and the regression model that suit it.

    Only the rows for which `is_known` is True are analysed. Of two classes, the cases have the status of an event.
    """

    model: ClassVar[str]
    event_noun: ClassVar[str]

    is_known: Flags
    status: Ints
    time: Floats | None
    aucs: tuple[Auc, ...]
    description: str
    notes: tuple[str, ...]

    @property
    def metrics(self) -> tuple[Metric, ...]:
        """Every measure of discrimination, the primary one first."""
        return self.aucs

    @abstractmethod
    def regression(self, rows: Ints) -> Regression:
        """The model of these rows' outcomes, for the choice between linear terms and splines."""

    @abstractmethod
    def fit(self, terms: pd.DataFrame, rows: Ints) -> tuple[Fit, float]:
        """Fit that model, and give its AUC or C-index."""

    def model_notes(self, covariates: list[Covariate], rows: Ints) -> list[str]:
        """Cautions on the assumptions of that model."""
        return []


@dataclass(frozen=True, eq=False)
class BinaryEndpoint(Endpoint):
    model, event_noun = "logistic", "case"

    @classmethod
    def read(cls, labels: pd.Series, positive: object, has_score: Flags) -> Self:
        classes = read_classes(labels.where(has_score), positive)
        is_case, is_control, nobody = classes.values == 1, classes.values == 0, np.zeros(len(labels), bool)
        is_known = is_case | is_control
        counts = f"{is_case.sum():,} {quote(classes.positive)} and {is_control.sum():,} {quote(classes.negative)}"
        return cls(
            is_known,
            np.where(is_case, EVENT, CENSORED),
            None,
            (Auc("AUC", is_known, np.nan, is_case, is_control, nobody, nobody),),
            f"{labels.name} = {classes.positive} against {classes.negative}",
            (f"{count_of(is_known.sum(), 'patient')}: {counts}.", *exclusion_notes(has_score & ~is_known, "class")),
        )

    def regression(self, rows: Ints) -> Regression:
        is_case = self.status[rows] == EVENT
        return Regression(lambda terms: fit_logistic(is_case, terms)[0], np.zeros(rows.size, np.int64))

    def fit(self, terms: pd.DataFrame, rows: Ints) -> tuple[Fit, float]:
        is_case = self.status[rows] == EVENT
        fit, log_odds = fit_logistic(is_case, terms)
        return fit, estimate_auc(log_odds, is_case).value


@dataclass(frozen=True, eq=False)
class SurvivalEndpoint(Endpoint):
    model, event_noun = "Cox", "event"

    time: Floats

    @classmethod
    def read(
        cls,
        cohort: pd.DataFrame,
        options: FollowUpOptions,
        has_score: Flags,
        horizons: Iterable[float] = (),
        censoring: str = "weighted",
    ) -> Self:
        """Read the follow-up, with an AUC at each of the `horizons`. `censoring` is as in `validate_scores`."""
        follow_up = read_follow_up(cohort, options)
        time, status = follow_up.time, follow_up.status
        is_known = has_score & follow_up.is_known & ~np.isnan(time)
        _require_comparable_pairs(time[is_known], status[is_known])
        events, competing = (int(np.sum(is_known & (status == each))) for each in (EVENT, COMPETING))
        notes = [f"{count_of(is_known.sum(), 'patient')}, {count_of(events, 'event')} ({follow_up.reading})."]
        if competing:
            notes.append(f"{count_of(competing, 'patient')} had a competing event ({follow_up.competing_reading}).")
        notes += [*exclusion_notes(has_score & ~is_known, "time or status"), *follow_up.notes]
        unit = options.time_unit or suggest_unit(cohort, as_spelled(cohort, options.time[0]))
        aucs = tuple(_auc_at(horizon, unit, time, status, is_known, censoring) for horizon in horizons)
        return cls(is_known, status, time, aucs, follow_up.reading, tuple(notes))

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return *self.aucs, CIndex("C-index", self.is_known, self.time, self.status)

    def regression(self, rows: Ints) -> Regression:
        return cox_regression(self.time[rows], self.status[rows] == EVENT)

    def fit(self, terms: pd.DataFrame, rows: Ints) -> tuple[Fit, float]:
        time, status = self.time[rows], np.where(self.status[rows] == EVENT, EVENT, CENSORED)
        _require_comparable_pairs(time, status)
        fit = fit_cox(time, (status == EVENT).astype(float), terms)
        return fit, concordance(time, status, fit.risk_ranks().astype(float)).value

    def model_notes(self, covariates: list[Covariate], rows: Ints) -> list[str]:
        terms = {each.name: each.terms() for each in covariates}
        transformed_time = kaplan_meier_transform(self.time[rows], self.status[rows])
        competing = [CAUSE_SPECIFIC] if (self.status[rows] == COMPETING).any() else []
        return [*non_proportional_sentences(terms, self.regression(rows), transformed_time), *competing]


def metric_methods(metrics: Iterable[Metric]) -> list[str]:
    """The Methods sentences on these measures and on their P values."""
    return [*dict.fromkeys(metric.method() for metric in metrics), permutation.METHOD]


def _require_comparable_pairs(time: Floats, status: Ints) -> None:
    is_event = status == EVENT
    first = time[is_event].min(initial=np.inf)
    outlasts = (time > first) | ((time == first) & ~is_event) | (status == COMPETING)
    if not is_event.any() or not outlasts.any():
        lack = "is still at risk after an event" if is_event.any() else "has the event"
        raise InputError(f"No patient of the validation cohort {lack}, so the score has nothing to predict.")


def _auc_at(horizon: float, unit: str, time: Floats, status: Ints, is_known: Flags, censoring: str) -> Auc:
    """A case has the event by the horizon, and a control is followed past it."""
    has_ended = is_known & (time <= check_time("horizons", horizon))
    is_case, is_censored, is_competing = (has_ended & (status == each) for each in (EVENT, CENSORED, COMPETING))
    is_followed = is_known & ~has_ended
    if not is_case.any() or not is_followed.any():
        raise InputError(
            Option("horizons"),
            f" must lie between the first event, at {time[is_known & (status == EVENT)].min():g}, and the end of "
            f"follow-up, at {time[is_known].max():g}, in the unit of the time column; {horizon:g} does not.",
            asks="horizons",
        )
    name = f"AUC at {format_number(horizon, 6)} {unit}".rstrip()
    if censoring == "paper":
        return Auc(name, is_case | is_followed, horizon, is_case, is_followed, is_censored, is_competing)
    # A patient with a competing event will never have the event, and so is a control.
    is_control = is_followed | is_competing
    return WeightedAuc(name, is_known, horizon, is_case, is_control, is_censored, is_competing, time, status)
