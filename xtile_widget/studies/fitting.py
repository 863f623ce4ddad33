"""The models that are fitted in the training set and then applied to other patients."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.limits import checked_limits, most_cuts
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.cutpoints.ranges import TrainingRange
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.columns import Numbers
from xtile_widget.data.follow_up.dates import holds_dates
from xtile_widget.data.follow_up.times import years_in
from xtile_widget.data.modelling.covariates import describe_terms
from xtile_widget.data.modelling.spline_choice import choose_splines
from xtile_widget.data.text import spelling_of
from xtile_widget.data.values.measured import as_operand
from xtile_widget.studies.models import Variables, fit_finite, terms_of
from xtile_widget.studies.options import StudyOptions
from xtile_widget.studies.performance import Comparator
from xtile_widget.studies.score import SCALE, RiskScore, add_up, as_printed
from xtile_widget.studies.sets import PatientSet, Sets
from xtile_widget.studies.variables import Variable
from xtile_widget.survival.baseline import baseline_hazard

_STILL_FOLLOWED, _FEWEST_FOLLOWED = 0.1, 10


def with_splines(
    patients: Patients, variables: Variables, values: Mapping[Hashable, Floats], outcome: Outcome
) -> Variables:
    """The variables, each numeric one with a spline if that has a lower AIC than a linear term."""
    covariates = [variable.as_covariate(name, values[name]) for name, variable in variables.items()]
    chosen = choose_splines(covariates, outcome.options.linear, outcome.covariate_model(patients))
    return {each.name: replace(variables[each.name], spline=each.spline) for each in chosen}


def fit_score(
    sets: Sets, variables: Variables, options: StudyOptions, as_marker: CutOptions
) -> tuple[RiskScore, Grouping]:
    """Fit the score and find the training set's risk groups. There are fewer groups if tied scores leave no room."""
    training = sets.training
    ends = np.cumsum([len(each.term_names) for each in variables.values()])
    parts = zip(variables.items(), np.split(fit_finite(training, variables).coefficients, ends[:-1]), strict=True)
    scored = {name: variable.for_score(training.values(name), own) for (name, variable), own in parts}
    variables = {name: replace(variable, sources=_sources(training, name)) for name, (variable, _) in scored.items()}
    points = as_printed(np.concatenate([own for _, own in scored.values()]))
    scores = add_up(terms_of(training, variables).to_numpy(), np.array(points))
    cohort = training.cohort(SCALE, scores, as_marker)
    checked_limits(cohort, 1, " in the training set")
    found = Grouping.best(cohort, checked_limits(cohort, min(options.risk_cuts, most_cuts(cohort))))
    patients, outcome, times = training.patients, training.outcome, _prediction_times(sets, options)
    hazards = baseline_hazard(patients.response, patients.status, scores, np.array(times), outcome.tests_incidence)
    fitted = tuple(variables.values()), points, found.cuts
    baseline = tuple(zip(times, hazards.tolist(), strict=True))
    return RiskScore(*fitted, baseline, outcome.subject, options.time_unit, outcome.predicted_quantity), found


def _sources(training: PatientSet, name: Hashable) -> tuple[Variable, ...]:
    """The columns from which a variable is derived, each with its training range or its levels. Dates have neither."""
    sources, measured, steps = [], training.prepared.measured, training.outcome.options
    for column in (each.raw for each in measured.originals(name) if not holds_dates(each.raw)):
        measure = measured.measure(column.name, "marker")
        try:
            numbers = as_operand(measure.column)
        except InputError:
            cells = measure.labels.astype("category").cat.categories
            levels = {float(code): label for code, label in enumerate(dict.fromkeys(map(spelling_of, cells)))}
            sources.append(
                Variable(replace(Scale.of(column.name, Numbers(np.empty(0), levels), "", steps), is_categorical=True))
            )
            continue
        if column.dtype.kind == "b":  # As levels, True and False are known again when a file makes text of them.
            numbers = numbers._replace(labels={0.0: "0", 1.0: "1"})
        scale = Scale.of(column.name, numbers, measure.unit, steps)
        sources.append(Variable(scale, span=TrainingRange.of(numbers.values[training.rows])))
    return tuple(sources)


@dataclass(frozen=True, eq=False)
class ComparatorModel:
    """The model of an established predictor, not categorised, fitted to the training patients who have a value."""

    name: Hashable
    variable: Variable
    coefficients: Floats

    @classmethod
    def fit(cls, training: PatientSet, name: Hashable) -> Self:
        known = ~np.isnan(training.values(name))
        values = training.values(name)[known]
        variable = training.columns[name].variable(values, ())
        if np.unique(values).size < max(len(variable.levels), 2):
            raise InputError(
                f"A level of {quote(name)} has no training patient, so it cannot serve under ",
                Option("compare_with"),
                ". Merge its rare levels.",
            )
        patients = training.patients.take(known)
        variable = with_splines(patients, {name: variable}, {name: values}, training.outcome)[name]
        terms = variable.terms(values)
        spread = terms.std(axis=0)
        return cls(name, variable, training.outcome.ranking_coefficients(patients, terms / spread) / spread)

    def on(self, patients: PatientSet) -> Comparator:
        values = patients.values(self.name)
        if np.isnan(values).all():
            raise InputError(f"No validation patient has a value of {quote(self.name)}.", asks="compare_with")
        scores = add_up(self.variable.terms(np.nan_to_num(values)), self.coefficients)
        return Comparator(self.variable.name, np.where(np.isnan(values), np.nan, scores))


def describe_model_terms(training: PatientSet, covariates: Variables, comparator: ComparatorModel | None) -> list[str]:
    """How the numeric covariates, and a numeric comparator, entered their models."""
    uncut = [each.as_covariate(name, training.values(name)) for name, each in covariates.items()]
    sentences = describe_terms(uncut, training.outcome.options.linear)
    if any(each.spline is not None for each in uncut):
        sentences.append("In the score, a spline is tabulated at up to 13 values and interpolated linearly.")
    if comparator is not None and comparator.variable.spline is not None:
        sentences.append(
            f"As the comparator, {comparator.name} entered as a restricted cubic spline of its normal scores, "
            "which had a lower AIC than a linear term."
        )
    return sentences


def _prediction_times(sets: Sets, options: StudyOptions) -> list[float]:
    """The times that were asked for, or else 1, 3 and 5 years where follow-up allows, or else the median event time.

    A default time needs an earlier event, and a tenth of each set still under follow-up.
    """
    sides = [each.patients for each in sets.named.values()]
    for time in options.times:
        if (followed := min(int((patients.response > time).sum()) for patients in sides)) < _FEWEST_FOLLOWED:
            raise InputError(
                Option("times"),
                f" has {time:g}, but a set has only {count_of(followed, 'patient')} followed beyond that, and needs "
                f"{_FEWEST_FOLLOWED}. Choose an earlier time.",
            )
    first = max(float(patients.response[patients.status == EVENT].min()) for patients in sides)
    last = min(float(np.quantile(patients.response, 1 - _STILL_FOLLOWED)) for patients in sides)
    usual = [years_in(options.time_unit, years) for years in (1, 3, 5)]
    middle = float(f"{np.median(sides[0].response[sides[0].status == EVENT]):.2g}")
    return sorted(set(map(float, options.times))) or [time for time in usual if first <= time < last] or [middle]
