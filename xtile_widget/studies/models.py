"""The univariable and multivariable models of one set of patients."""

import math
from collections.abc import Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.regression import Effect, Fit, drop_collinear
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.core.statuses import COMPETING, EVENT
from xtile_widget.cutpoints.causes import cause_columns, table_sentences
from xtile_widget.cutpoints.inference.adjustment import non_proportional_sentence, too_few_sentence
from xtile_widget.data.modelling.collinearity import collinearity_sentences
from xtile_widget.data.modelling.covariates import SPLINE_ROWS, spline_comparison
from xtile_widget.studies.sets import PatientSet
from xtile_widget.studies.variables import Variable

Variables = Mapping[Hashable, Variable]

OPTIMISTIC = (
    "The markers' hazard ratios and P values are optimistic, because their cut-points were chosen on these patients."
)

_FIGURES = ["hazard_ratio", "lower", "upper", "p_uncorrected", "p_proportional"]
_EVENTS_FOR_A_TERM = 10


@dataclass(frozen=True, repr=False, eq=False)
class Models(Result):
    """Each table has a row for each level. A reference level has a hazard ratio of 1 and no confidence interval."""

    section = "Models"

    univariable: pd.DataFrame
    multivariable: pd.DataFrame
    set: str
    model: str
    effect: str
    n: int
    events: int
    searched: tuple[str, ...]  # The markers whose cut-points were chosen on these patients.
    too_small: tuple[str, ...]  # The levels that have, or whose reference level has, very few patients.
    cautions: tuple[str, ...]
    titles: Mapping[str, str]  # What a readable table or a figure calls each variable.

    @property
    def is_optimistic(self) -> bool:
        return bool(self.searched)

    def sentences(self) -> list[str]:
        table = self.multivariable[~self.multivariable["is_reference"]]
        sentences = [
            f"{self.model} models in the {self.set} set: {self.n:,} patients, {count_of(self.events, 'event')}"
        ]
        if self.is_optimistic:
            sentences.append(OPTIMISTIC)
        elif self.set == "validation":
            sentences.append(
                "The models are refitted at the training set's cut-points. The score keeps its coefficients from "
                "training."
            )
        if self.events < _EVENTS_FOR_A_TERM * len(table):
            sentences.append(
                f"There are only {self.events / len(table):.1f} events for each term, so the model may be overfitted."
            )
        if failing := [" ".join(term) for term in table.index[table["p_proportional"] < 0.05]]:
            sentences.append(non_proportional_sentence(failing))
        if self.too_small:
            sentences.append(too_few_sentence(self.too_small))
        is_searched = [variable in self.searched for variable, _ in table.index]
        return [*sentences, *table_sentences(table, list(map(" ".join, table.index)), is_searched), *self.cautions]

    def to_frame(self) -> pd.DataFrame:
        return pd.concat({"univariable": self.univariable, "multivariable": self.multivariable}, names=["model"])

    def readable_frame(self) -> pd.DataFrame:
        frame = self._counts("patients", "events")
        for title, table in (("Univariable", self.univariable), ("Multivariable", self.multivariable)):
            frame[f"{title} {self.effect} (95% CI)"], frame[f"{title} P"] = effect_cells(table)
        return frame

    def readable_frames(self) -> list[pd.DataFrame]:
        if "competing_events" not in self.univariable:
            return [self.readable_frame()]
        causes, is_reference = self._counts("events", "competing_events"), self.multivariable["is_reference"]
        for title, cells in cause_columns(self.multivariable).items():
            causes[f"Multivariable {title[0].lower()}{title[1:]}"] = np.where(is_reference, "reference", cells)
        return [self.readable_frame(), causes]

    def _counts(self, *columns: str) -> pd.DataFrame:
        """The first columns of a readable table: each row's variable, its level and these counts."""
        names = self.univariable.index.get_level_values("variable").map(self.titles)
        frame = self.univariable[list(columns)].map("{:,}".format).reset_index().drop(columns="variable")
        frame = frame.rename(columns=lambda name: name.capitalize().replace("_", " "))
        return frame.set_index(pd.Index(names.where(~names.duplicated(), ""), name="Variable"))


def effect_cells(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The hazard ratios with their confidence intervals, and the P values, of a model's table as text."""
    ratios = [
        "reference" if row.is_reference else format_estimate(row.hazard_ratio, row.lower, row.upper, "#.3g")
        for row in table.itertuples()
    ]
    return ratios, [p_cell(p) for p in table["p_uncorrected"]]


def p_cell(p: float) -> str:
    return "" if math.isnan(p) else format_p(p)


def terms_of(patients: PatientSet, variables: Variables) -> pd.DataFrame:
    titles = [f"{variable.name}: {term}" for variable in variables.values() for term in variable.term_names]
    return pd.DataFrame(
        np.hstack([each.terms(patients.values(name)) for name, each in variables.items()]), columns=titles
    )


def fit_finite(patients: PatientSet, variables: Variables) -> Fit:
    """A model from which a score can be made, or an error that names the term at fault."""
    events = patients.patients.status == EVENT
    for name, variable in variables.items():
        codes = variable.codes(patients.values(name)) if variable.levels else np.zeros(0, int)
        for code, level in enumerate(variable.levels):
            if not events[codes == code].any():
                raise InputError(
                    f"In training, {variable.name} {level} has {count_of(int((codes == code).sum()), 'patient')} "
                    "and no event, so it has no finite hazard ratio and no score can be made. Merge that level with "
                    "another, exclude its patients with a subgroup, or remove the variable."
                )
    terms = terms_of(patients, variables)
    if len(repeated := terms.columns.difference(drop_collinear(terms, patients.patients.stratum).columns)):
        uncut = [each.as_covariate(name, patients.values(name)) for name, each in variables.items()]
        raise InputError(
            f"No score can be made: in the training set, {quote(repeated[0])} is constant or follows from the other "
            f"variables. {' '.join(collinearity_sentences(uncut)) or 'Remove it from the study.'}"
        )
    fit = patients.outcome.fit(patients.patients, terms)
    if len(infinite := terms.columns[np.isnan(fit.coefficients)]):
        raise InputError(
            f"No score can be made: {list_some(infinite, len(infinite))} has no finite hazard ratio when adjusted for "
            "the other variables in the training set. Use fewer variables or larger groups."
        )
    return fit


def fit_models(patients: PatientSet, variables: Variables, name: str, searched: Collection[Hashable]) -> Models:
    outcome, cohort = patients.outcome, patients.base
    effects = [effect for key, each in variables.items() for effect in _effects(each, patients.values(key))]
    uncut = [each.as_covariate(key, patients.values(key)) for key, each in variables.items()]
    return Models(
        univariable=pd.concat([_table(patients, {key: each}) for key, each in variables.items()]),
        multivariable=_table(patients, variables),
        set=name,
        model=outcome.words.model,
        effect=outcome.words.effect.lower(),
        n=cohort.n,
        events=cohort.events,
        searched=tuple(variables[key].name for key in searched),
        too_small=tuple(" ".join(effect.title) for effect in effects if effect.has_too_few),  # type: ignore[arg-type]
        cautions=(*collinearity_sentences(uncut), *[SPLINE_ROWS] * any(each.spline for each in uncut)),
        titles={each.name: each.scale.title for each in variables.values()},
    )


def _effects(variable: Variable, values: Floats) -> list[Effect]:
    """The rows of a model's table for one variable, each titled by the variable and a level."""
    terms = tuple(f"{variable.name}: {term}" for term in variable.term_names)
    if variable.spline is not None:
        return [Effect((variable.name, spline_comparison(variable.spline)), terms, variable.spline.contrast)]
    if not variable.levels:
        return [Effect((variable.name, variable.term_names[0]), terms)]
    sizes = np.bincount(variable.codes(values), minlength=len(variable.levels))
    smaller = np.minimum(np.delete(sizes, variable.reference), sizes[variable.reference])
    rows = zip(variable.term_names, terms, smaller.tolist(), strict=True)
    return [Effect((variable.name, level), (term,), patients=size) for level, term, size in rows]


def _table(patients: PatientSet, variables: Variables) -> pd.DataFrame:
    status, rows, effects = patients.patients.status, {}, []
    for name, variable in variables.items():
        effects += _effects(variable, patients.values(name))
        codes = variable.codes(patients.values(name)) if variable.levels else np.zeros(patients.n, int)
        for code, title in enumerate([(variable.name, level) for level in variable.levels] or [effects[-1].title]):
            own = status[codes == code]
            rows[title] = {"patients": own.size, "events": int((own == EVENT).sum())}
            rows[title] |= (
                {"competing_events": int((own == COMPETING).sum())} if patients.outcome.competing_reading else {}
            )
            rows[title]["is_reference"] = bool(variable.levels) and code == variable.reference
    table = pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["variable", "level"]))
    figures = _figures(patients, terms_of(patients, variables), effects)
    table = table.join(figures.set_axis(table.index[~table["is_reference"]]))
    table.loc[table["is_reference"], table.columns.str.endswith("hazard_ratio")] = 1.0
    return table


def _figures(patients: PatientSet, terms: pd.DataFrame, effects: list[Effect]) -> pd.DataFrame:
    """A validation set may lack a level, or have too few events for a fit. Such terms are not estimable."""
    used = drop_collinear(terms, patients.patients.stratum)
    if used.shape[1]:
        with suppress(InputError):
            return patients.outcome.effect_table(patients.patients, used, effects)
    return pd.DataFrame(math.nan, range(len(effects)), _FIGURES)
