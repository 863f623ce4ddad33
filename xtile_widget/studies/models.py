"""The univariable and multivariable models of one set of patients."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, count_of, list_some
from xtile_widget.core.regression import Fit, independent
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.core.statuses import EVENT
from xtile_widget.studies.sets import PatientSet
from xtile_widget.studies.variables import Variable

Variables = Mapping[Hashable, Variable]

_FIGURES = ["hazard_ratio", "lower", "upper", "p_uncorrected", "p_proportional"]
_EVENTS_FOR_A_TERM = 10


@dataclass(frozen=True, repr=False, eq=False)
class Models(Result):
    """Each table has a row for each level. A reference level has a ratio of 1 and no interval."""

    section = "Models"

    univariable: pd.DataFrame
    multivariable: pd.DataFrame
    set: str
    model: str
    effect: str
    n: int
    events: int
    is_optimistic: bool  # Some cuts were chosen on these patients.

    def sentences(self) -> list[str]:
        table = self.multivariable[~self.multivariable["is_reference"]]
        sentences = [
            f"{self.model} models in the {self.set} set: {self.n:,} patients, {count_of(self.events, 'event')}"
        ]
        if self.is_optimistic:
            sentences.append("The cut markers' ratios and P values are optimistic: their cuts were chosen here.")
        elif self.set == "validation":
            sentences.append("They are fitted afresh, at the training set's cuts. The score keeps the training fit.")
        if self.events < _EVENTS_FOR_A_TERM * len(table):
            sentences.append(f"There are only {self.events / len(table):.1f} events for each term, so it may overfit.")
        if failing := [" ".join(term) for term in table.index[table["p_proportional"] < 0.05]]:
            sentences.append(f"Hazards may not be proportional for {'; '.join(failing)}: those ratios are averages.")
        return sentences

    def to_frame(self) -> pd.DataFrame:
        return pd.concat({"univariable": self.univariable, "multivariable": self.multivariable}, names=["model"])

    def readable_frame(self) -> pd.DataFrame:
        names = self.univariable.index.get_level_values("variable")
        frame = self.univariable.reset_index()[["level", "patients", "events"]].rename(columns=str.capitalize)
        frame[["Patients", "Events"]] = frame[["Patients", "Events"]].map("{:,}".format)
        for title, table in (("Univariable", self.univariable), ("Multivariable", self.multivariable)):
            rows = list(table.itertuples())
            frame[f"{title} {self.effect} (95% CI)"] = [
                "reference" if row.is_reference else format_estimate(row.hazard_ratio, row.lower, row.upper, "#.3g")
                for row in rows
            ]
            frame[f"{title} P"] = ["" if math.isnan(row.p_uncorrected) else format_p(row.p_uncorrected) for row in rows]
        return frame.set_index(pd.Index(names.where(~names.duplicated(), ""), name="Variable"))


def terms_of(patients: PatientSet, variables: Variables) -> pd.DataFrame:
    titles = [f"{variable.name}: {term}" for variable in variables.values() for term in variable.term_names]
    return pd.DataFrame(
        np.hstack([each.terms(patients.values(name)) for name, each in variables.items()]), columns=titles
    )


def fit_finite(patients: PatientSet, variables: Variables) -> Fit:
    """A model from which a score can be made, or an error that names the term at fault."""
    events = patients.roster.patients.status == EVENT
    for name, variable in variables.items():
        codes = variable.codes(patients.values(name)) if variable.levels else np.zeros(0, int)
        for code, level in enumerate(variable.levels):
            if not events[codes == code].any():
                raise InputError(
                    f"In training, {variable.name} {level} has {count_of(int((codes == code).sum()), 'patient')} "
                    "and no event, so it has no finite hazard ratio and no score can be made. Merge that level with "
                    "another, leave its patients out with a subgroup, or leave the variable out."
                )
    terms = terms_of(patients, variables)
    fit = patients.outcome.fit(patients.base, terms)
    if len(infinite := terms.columns[np.isnan(fit.coefficients)]):
        raise InputError(
            f"No score can be made: {list_some(infinite, len(infinite))} has no finite hazard ratio beside the other "
            "variables in the training set. Use fewer variables or larger groups."
        )
    return fit


def fit_models(patients: PatientSet, variables: Variables, name: str, is_optimistic: bool) -> Models:
    outcome, cohort = patients.outcome, patients.base
    univariable = pd.concat([_table(patients, {key: each}) for key, each in variables.items()])
    figures = outcome.words.model, outcome.words.effect.lower(), cohort.n, cohort.events
    return Models(univariable, _table(patients, variables), name, *figures, is_optimistic)


def _table(patients: PatientSet, variables: Variables) -> pd.DataFrame:
    events, rows = patients.roster.patients.status == EVENT, {}
    for name, variable in variables.items():
        codes = variable.codes(patients.values(name)) if variable.levels else np.zeros(patients.n, int)
        for code, level in enumerate(variable.levels or variable.term_names):
            is_reference = bool(variable.levels) and code == variable.reference
            rows[variable.name, level] = int((codes == code).sum()), int(events[codes == code].sum()), is_reference
    index = pd.MultiIndex.from_tuples(rows, names=["variable", "level"])
    table = pd.DataFrame(list(rows.values()), index, ["patients", "events", "is_reference"])
    figures = _figures(patients, terms_of(patients, variables)).set_axis(index[~table["is_reference"]])
    table = table.join(figures)
    # Without its reference level, a variable's other levels would be set against one of themselves.
    lacking = index[table["is_reference"] & (table["patients"] == 0)].get_level_values("variable")
    table.loc[index.get_level_values("variable").isin(lacking), _FIGURES] = math.nan
    table.loc[table["is_reference"], "hazard_ratio"] = 1.0
    return table


def _figures(patients: PatientSet, terms: pd.DataFrame) -> pd.DataFrame:
    """A validation set may lack a level, or have too few events for a fit. Such terms are not estimable."""
    outcome, cohort = patients.outcome, patients.base
    used = independent(terms, cohort.patients.stratum)
    try:
        figures = outcome.term_table(cohort, outcome.fit(cohort, used)) if used.shape[1] else {}
    except InputError:
        figures = {}
    return pd.DataFrame(figures, used.columns, _FIGURES, dtype=float).reindex(terms.columns)
