"""Time to an event with a competing event, analysed by the subdistribution hazard. This is the default."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.regression import Regression
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.engine.score.subdistribution import SubdistributionTest
from xtile_widget.cutpoints.groups import GroupedPatients
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import GroupCurve, LogRatios, OtherTest, Reading
from xtile_widget.cutpoints.outcomes.competing import Competing
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.survival import fine_gray
from xtile_widget.survival.curves import Curve
from xtile_widget.survival.fine_gray import FineGrayFit, fit_fine_gray
from xtile_widget.survival.gray import gray_test

_CAUSES_SWAPPED = np.array([CENSORED, COMPETING, EVENT], np.int32)


@dataclass(frozen=True)
class Subdistribution(Competing):
    kind = "subdistribution"
    words = Survival.words._replace(effect="Subdistribution hazard ratio", model="Fine-Gray")
    estimate_name = "Incidence"
    tests_incidence = True
    predicted_quantity = "cumulative incidence"
    cause_note = "The test and the hazard ratios compare cumulative incidences. Dashed curves show the competing event."

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        return None if options.hazard == "cause-specific" else super().read(table, options)

    @property
    def is_model_free(self) -> bool:
        return False

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        return SubdistributionTest(patients, marker, self.null_model)

    def null_model(self, patients: Patients, marker: Floats | None) -> NullModel:
        return fits.subdistribution_model(patients, self.terms_of(patients))

    @property
    def test_name(self) -> str:
        return "Fine-Gray score χ²"

    def methods(self) -> list[str]:
        return [
            f"Competing events ({self.competing_reading}) were handled by the subdistribution hazard of Fine and Gray "
            "[Fine 1999], with Breslow's method for ties and robust standard errors. Curves are Aalen-Johansen "
            "cumulative incidences [Aalen 1978].",
            "The cumulative incidences were also compared by Gray's test [Gray 1988].",
            "The cause-specific hazard ratios of both causes come from Cox models [Cox 1972] with Efron's method for "
            "ties [Efron 1977].",
            *self.hazard_adjustment_methods(),
        ]

    def curves(self, grouping: GroupedPatients, spacing: float = 0.0) -> list[GroupCurve]:
        members = list(enumerate(grouping.members))
        own = [GroupCurve(group, Curve.fit(time, status, True, spacing)) for group, (time, status) in members]
        competing = [Curve.fit(time, _CAUSES_SWAPPED[status], True, spacing) for _, (time, status) in members]
        return [*own, *(GroupCurve(group, curve, "competing", True, False) for group, curve in enumerate(competing))]

    def other_tests(self, grouping: GroupedPatients) -> tuple[OtherTest, ...]:
        from scipy.special import chdtrc

        patients = grouping.patients
        statistic, degrees = gray_test(patients.response, patients.status, grouping.groups, patients.stratum)
        name = "Gray's test, unadjusted" if self.covariates else "Gray's test"
        return (OtherTest(name, statistic, degrees, float(chdtrc(degrees, statistic)) if degrees else 1.0),)

    def log_ratios(self, grouping: GroupedPatients) -> LogRatios:
        return self.fitted_ratios(grouping, self.fit)

    def fit(self, patients: Patients, terms: pd.DataFrame) -> FineGrayFit:
        return fit_fine_gray(patients.response, patients.status, terms, patients.stratum)

    def covariate_model(self, patients: Patients) -> Regression:
        return fine_gray.fine_gray_regression(patients.response, patients.status, patients.stratum)

    def ranking_coefficients(self, patients: Patients, terms: Floats) -> Floats:
        return fine_gray.ranking_coefficients(patients.response, patients.status, terms)

    @property
    def axis_title(self) -> str:
        return "Cumulative incidence"
