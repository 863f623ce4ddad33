"""The models that are fitted in the training set and then carried to other patients."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.limits import checked_limits, most_cuts
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.cutpoints.ranges import TrainingRange
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.covariates import describe_terms
from xtile_widget.data.spline_choice import choose_splines
from xtile_widget.data.values.measured import as_operand
from xtile_widget.studies.horizons import checked_times
from xtile_widget.studies.models import Variables, fit_finite, terms_of
from xtile_widget.studies.options import StudyOptions
from xtile_widget.studies.performance import Rival
from xtile_widget.studies.score import SCALE, RiskScore, add_up, as_printed
from xtile_widget.studies.sets import PatientSet, Sets
from xtile_widget.studies.variables import Variable
from xtile_widget.survival.baseline import baseline_hazard


def with_splines(
    patients: Patients, variables: Variables, values: Mapping[Hashable, Floats], outcome: Outcome
) -> Variables:
    """The uncut `variables`, each number with a spline if that fits these patients better than a straight line."""
    covariates = [variable.as_covariate(name, values[name]) for name, variable in variables.items()]
    chosen = choose_splines(covariates, outcome.options.linear, outcome.covariate_model(patients))
    return {each.name: replace(variables[each.name], spline=each.spline) for each in chosen}


def fit_score(
    sets: Sets, variables: Variables, options: StudyOptions, as_marker: CutOptions
) -> tuple[RiskScore, Grouping]:
    """The score, and the training set's risk groups: fewer than were asked for, if its ties leave no room."""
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
    patients, outcome, times = training.patients, training.outcome, checked_times(sets, options)
    hazards = baseline_hazard(patients.response, patients.status, scores, np.array(times), outcome.tests_incidence)
    fitted = tuple(variables.values()), points, found.cuts
    baseline = tuple(zip(times, hazards.tolist(), strict=True))
    return RiskScore(*fitted, baseline, outcome.subject, options.time_unit, outcome.predicted_quantity), found


def _sources(training: PatientSet, name: Hashable) -> tuple[Variable, ...]:
    sources = []
    for measure in training.prepared.measured.originals(name):
        numbers = as_operand(measure.column)
        if measure.raw.dtype.kind == "b":  # As levels, True and False are known again when a file makes text of them.
            numbers = numbers._replace(labels={0.0: "0", 1.0: "1"})
        scale = Scale.of(measure.raw.name, numbers, measure.unit, training.outcome.options)
        sources.append(Variable(scale, span=TrainingRange.of(numbers.values[training.rows])))
    return tuple(sources)


@dataclass(frozen=True, eq=False)
class RivalModel:
    """An established predictor, uncut, fitted to the training patients who have it."""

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
        return cls(name, variable, training.outcome.ordering_fit(patients, terms / spread) / spread)

    def on(self, patients: PatientSet) -> Rival:
        values = patients.values(self.name)
        if np.isnan(values).all():
            raise InputError(f"No validation patient has a value of {quote(self.name)}.", asks="compare_with")
        scores = add_up(self.variable.terms(np.nan_to_num(values)), self.coefficients)
        return Rival(self.variable.name, np.where(np.isnan(values), np.nan, scores))


def describe_model_terms(training: PatientSet, covariates: Variables, rival: RivalModel | None) -> list[str]:
    """How the numeric covariates, and a numeric comparator, entered their models."""
    uncut = [each.as_covariate(name, training.values(name)) for name, each in covariates.items()]
    sentences = describe_terms(uncut, training.outcome.options.linear)
    if any(each.spline is not None for each in uncut):
        sentences.append("In the score, a spline is tabulated at up to 13 values and interpolated linearly.")
    if rival is not None and rival.variable.spline is not None:
        sentences.append(
            f"As the comparator, {rival.name} entered as a restricted cubic spline of its normal scores, "
            "which had a lower AIC than a straight line."
        )
    return sentences
