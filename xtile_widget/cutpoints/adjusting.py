"""Adding the covariates' terms to an analysis, for all its patients or for some of them."""

from dataclasses import dataclass, replace

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.covariates import Covariate, describe_terms
from xtile_widget.data.spline_choice import choose_splines


@dataclass(frozen=True, eq=False)
class Covariates:
    """The covariates of the `rows` of a table, in their canonical order, and the outcome as it is without them."""

    outcome: Outcome
    rows: Ints
    columns: list[Covariate]

    @property
    def may_be_splines(self) -> bool:
        return any(each.name not in self.outcome.options.linear and not each.is_categorical for each in self.columns)

    def added_to(self, patients: Patients, is_checked: bool = False) -> tuple[Outcome, Patients, list[str]]:
        """For any of those rows. Each number enters as a line or as a spline, as fits these patients better.

        If the model `is_checked`, the sentences name any assumption that it does not meet.
        """
        options, order = self.outcome.options, np.lexsort((patients.status, patients.response, patients.stratum))
        in_order = patients.take(order)
        places = np.searchsorted(self.rows, patients.row)[order]
        covariates = [each.take(places) for each in self.columns]
        chosen = choose_splines(covariates, options.linear, self.outcome.covariate_model(in_order))
        terms = {each.name: each.terms() for each in chosen}
        as_listed = sorted(chosen, key=lambda each: options.adjust_for.index(each.name))
        outcome = replace(
            self.outcome,
            term_names=(*self.outcome.term_names, *(name for each in terms.values() for name in each)),
            splines=tuple(each.name for each in as_listed if each.spline is not None),
            term_methods=tuple(describe_terms(as_listed, options.linear)),
        )
        added = np.empty((order.size, len(outcome.term_names) - len(self.outcome.term_names)))
        added[order] = np.hstack([each.to_numpy(float) for each in terms.values()])
        patients = patients._replace(terms=np.hstack([patients.terms[:, : len(self.outcome.term_names)], added]))
        by_name = {each.name: terms[each.name] for each in as_listed}
        return outcome, patients, self.outcome.check_covariates(in_order, by_name) if is_checked else []

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        outcome, patients, _ = self.added_to(patients)
        return outcome.criterion(patients, marker)
