"""Adding the covariates' terms to an analysis, for all its patients or for some of them."""

from dataclasses import dataclass, replace

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.covariates import Covariate, describe_terms, joined_terms


@dataclass(frozen=True, eq=False)
class Covariates:
    """The covariates of the `rows` of a table, in their canonical order, and the outcome as it is without them."""

    outcome: Outcome
    rows: Ints
    columns: list[Covariate]

    @property
    def may_be_splines(self) -> bool:
        return any(each.name not in self.outcome.options.linear and not each.is_categorical for each in self.columns)

    def added_to(self, patients: Patients) -> tuple[Outcome, Patients]:
        """For any of those rows. Each number enters as a line or as a spline, as fits these patients better."""
        return self._with(patients, self._chosen(patients))

    def added_and_checked(self, patients: Patients) -> tuple[Outcome, Patients, list[str]]:
        chosen = self._chosen(patients)
        order = _model_order(patients, chosen)
        terms = {each.name: each.take(order).terms() for each in self._as_listed(chosen)}
        return *self._with(patients, chosen), self.outcome.check_covariates(patients.take(order), terms)

    def _chosen(self, patients: Patients) -> list[Covariate]:
        covariates = [each.take(np.searchsorted(self.rows, patients.row)) for each in self.columns]
        order, linear = _model_order(patients, covariates), self.outcome.options.linear
        chosen = self.outcome.with_splines(patients.take(order), [each.take(order) for each in covariates], linear)
        return [replace(each, spline=found.spline) for each, found in zip(covariates, chosen, strict=True)]

    def _as_listed(self, chosen: list[Covariate]) -> list[Covariate]:
        return sorted(chosen, key=lambda each: self.outcome.options.adjust_for.index(each.name))

    def _with(self, patients: Patients, chosen: list[Covariate]) -> tuple[Outcome, Patients]:
        terms, as_listed = joined_terms(chosen, patients.row.size), self._as_listed(chosen)
        outcome = replace(
            self.outcome,
            term_names=(*self.outcome.term_names, *terms),
            splines=tuple(each.name for each in as_listed if each.spline is not None),
            term_methods=tuple(describe_terms(as_listed, self.outcome.options.linear)),
        )
        own_terms = patients.terms[:, : len(self.outcome.term_names)]
        return outcome, patients._replace(terms=np.column_stack([own_terms, terms.to_numpy(float)]))

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        outcome, patients = self.added_to(patients)
        return outcome.criterion(patients, marker)


def _model_order(patients: Patients, covariates: list[Covariate]) -> Ints:
    return np.lexsort((*(each.values for each in covariates), patients.status, patients.response, patients.stratum))
