"""Treatment benefit: the interaction between the marker's groups and a treatment."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.regression import centre_within_strata, drop_collinear, ratio_interval, whiten
from xtile_widget.core.results import format_estimate
from xtile_widget.core.splines import rank_spline
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.groups import Group, GroupedPatients, as_fields, interval_fields
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import GroupCurve, LogRatios, Reading, Words, fewest_expected
from xtile_widget.cutpoints.outcomes.competing import CAUSE_SPECIFIC
from xtile_widget.cutpoints.outcomes.survival import Survival, fit_cause, ratios_of
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.arms import read_arms
from xtile_widget.data.columns import get_column
from xtile_widget.survival.curves import Curve
from xtile_widget.survival.proportionality import HazardFit

_KNOTS = (0.05, 0.35, 0.65, 0.95)


@dataclass(frozen=True)
class Benefit(Survival):
    """A group's `hazard_ratio` is the interaction: the treatment's hazard ratio there, relative to the lowest group.

    Each arm has its own baseline hazard. If the treatment's effect is delayed, patients at high risk have their events
    before it begins, and with a common baseline a purely prognostic marker would seem to be predictive.
    """

    kind = "benefit"
    words = Words(
        "gains more",
        "gains less",
        ("Low group gains more", "high"),
        "Ratio of treatment effects",
        "Cox",
        "follow-up",
        "the treatment's benefit",
        "a treatment's benefit on survival",
    )
    precedence = 1
    has_survival_curves = False
    higher_is_better = tests_interaction = True

    treated: str
    control: str

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        timed = None if options.treatment is None else Survival.read(table, options)
        if timed is None:
            return None
        competing = timed.outcome.competing_reading
        if competing and options.hazard != "cause-specific":
            raise InputError(
                "Treatment benefit has no valid test on the subdistribution hazard here. With ",
                Option("hazard", "cause-specific"),
                f", the competing event ({competing}) counts as censored.",
            )
        column = get_column(table, options.treatment, "treatment")
        arms = read_arms(column, options.treated_value)
        reading, notes = timed.outcome.reading, timed.outcome.reading_notes
        outcome = cls(options, reading, arms.treated, arms.control, competing_reading=competing, reading_notes=notes)
        return timed._replace(outcome=outcome, terms=pd.DataFrame({f"{column.name}: {arms.treated}": arms.values}))

    @property
    def is_model_free(self) -> bool:
        return False

    def stratified(self, patients: Patients) -> Patients:
        return patients._replace(stratum=2 * patients.stratum + _is_treated(patients))

    def fewest_expected_events(self, patients: Patients, groups: Ints) -> float:
        return fewest_expected(patients.status == EVENT, patients.stratum, 2 * groups + _is_treated(patients))

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        return ScoreTest(patients, marker, self.null_model, uses_marker=True)

    def null_model(self, patients: Patients, marker: Floats | None) -> NullModel:
        """The multiplier is the treatment less its linear fit on the other terms."""
        terms, stratum = self._prognostic_terms(patients, marker), _without_arms(patients).stratum
        arm = centre_within_strata(patients.terms[:, :1], stratum)[:, 0]
        others = whiten(drop_collinear(terms, stratum), stratum)[0]
        multiplier = arm - others @ (arm @ others) / arm.size
        if np.abs(multiplier).max() < 1e-6:
            raise InputError(
                f"The treatment {quote(self.options.treatment)} is constant, or follows from the marker, the "
                "covariates and the strata, so no benefit can be estimated."
            )
        return fits.cox_model(patients, drop_collinear(terms, patients.stratum), multiplier)

    def _prognostic_terms(self, patients: Patients, marker: Floats | None) -> pd.DataFrame:
        """The covariates and a spline of the marker."""
        terms = pd.DataFrame(patients.terms[:, 1:], columns=self.term_names[1:])
        return terms if marker is None else pd.concat([terms, rank_spline(marker, _KNOTS)], axis=1)

    def marker_terms(self, patients: Patients, terms: pd.DataFrame) -> pd.DataFrame:
        return terms.join(terms.mul(patients.terms[:, 0], axis=0).add_suffix(" × treatment"))

    @property
    def test_name(self) -> str:
        return "interaction score χ²"

    @property
    def question(self) -> str:
        return self.words.endpoint

    @property
    def subject(self) -> str:
        return f"the benefit of {self.options.treatment} = {self.treated} on {super().subject}"

    @property
    def axis_title(self) -> str:
        return "Cause-specific survival" if self.competing_reading else super().axis_title

    def count(self, patients: Patients) -> str:
        treated = patients.terms[:, 0].sum()
        return f"{super().count(patients)}; {treated:,.0f} treated"

    def notes(self) -> list[str]:
        competing = [f"Competing events: {self.competing_reading}. {CAUSE_SPECIFIC}"] if self.competing_reading else []
        return [
            *super().notes(),
            *competing,
            f"Treated (solid curves) is {self.options.treatment} = {self.treated}; control (dashed) is {self.control}.",
            "The test and the ratio of treatment effects give each arm its own baseline hazard, so that ratio need not "
            "be the quotient of the groups' own hazard ratios.",
            "A causal interpretation requires randomised treatment.",
        ]

    def methods(self) -> list[str]:
        competing = [f"Competing events ({self.competing_reading}) were censored."] if self.competing_reading else []
        return [
            "The statistic is the Cox score test, with Breslow's method for ties, of the interaction between group "
            "and treatment, in a model that is stratified by arm and has a spline of the marker's normal scores. The "
            "ratio of treatment effects is that interaction, in the same model with the groups added. The treatment's "
            "hazard ratio was estimated within each group by a Cox model [Cox 1972] with Efron's method for ties "
            "[Efron 1977], and survival by the Kaplan-Meier method [Kaplan 1958].",
            *competing,
            *self.hazard_adjustment_methods(),
        ]

    def curves(self, grouping: GroupedPatients, spacing: float = 0.0) -> list[GroupCurve]:
        order = grouping.cohort.by_response
        patients, cells = grouping.patients.take(order), 2 * grouping.groups[order]
        cells, status = cells + (patients.terms[:, 0] == 0), (patients.status == EVENT).astype(np.int32)
        return [
            GroupCurve(
                cell // 2,
                Curve.fit(patients.response[cells == cell], status[cells == cell], False, spacing),
                "control" if cell % 2 else "treated",
                is_dashed=bool(cell % 2),
            )
            for cell in range(2 * grouping.count)
        ]

    def cause_specific_ratios(self, grouping: GroupedPatients, cause: int) -> LogRatios:
        patients, groups = grouping.patients, grouping.terms()
        interactions = groups.mul(patients.terms[:, 0], axis=0).add_suffix(" × treatment")
        terms = pd.concat([self._prognostic_terms(patients, grouping.cohort.marker), groups, interactions], axis=1)
        terms = drop_collinear(terms, patients.stratum)
        # Without both arms in the lowest group, the other groups would be compared with one of their own number.
        if np.unique(patients.terms[grouping.groups == 0, 0]).size < 2:
            return [(math.nan, math.nan)] * groups.shape[1]
        return ratios_of(partial(fit_cause, patients, cause=cause), terms, interactions)

    def _treatment_effect(self, patients: Patients) -> tuple[float, float]:
        """The treatment's log hazard ratio among some patients, and its standard error."""
        # The treatment goes last, so that it is the one to be dropped if it follows from the covariates.
        patients, terms = _without_arms(patients), pd.DataFrame(patients.terms, columns=self.term_names).iloc[:, ::-1]
        if not patients.row.size:
            return math.nan, math.nan
        fit = partial(fit_cause, patients, cause=EVENT)
        return ratios_of(fit, drop_collinear(terms, patients.stratum), terms.iloc[:, -1:])[0]

    def summarise(self, grouping: GroupedPatients, log_ratios: LogRatios) -> list[dict[str, Any]]:
        summaries = super().summarise(grouping, log_ratios)
        for group, summary in enumerate(summaries):
            patients = grouping.patients.take(grouping.groups == group)
            summary["treated"] = int(_is_treated(patients).sum())
            summary |= as_fields("treatment_ratio", ratio_interval(*self._treatment_effect(patients)))
        return summaries

    @classmethod
    def cells(cls, group: Group, intervals: bool) -> dict[str, str]:
        return {
            "Treated": f"{group.treated:,}",
            "Events": f"{group.events:,}",
            "Treatment's hazard ratio (95% CI)": format_estimate(*group.interval("treatment_ratio")),
        }

    @classmethod
    def figures(cls, groups: pd.DataFrame) -> pd.DataFrame:
        figures = super().figures(groups)
        return groups[["treated", "events", *interval_fields("treatment_ratio"), *figures.columns[1:]]]

    def fit(self, patients: Patients, terms: pd.DataFrame) -> HazardFit:
        raise InputError(
            "A model of the groups alone would ignore the treatment. To allow for covariates, give them under ",
            Option("adjust_for"),
            ".",
        )


def _is_treated(patients: Patients) -> Ints:
    return patients.terms[:, 0].astype(np.int64)


def _without_arms(patients: Patients) -> Patients:
    """With only the strata that the user asked for. They are then no longer sorted."""
    return patients._replace(stratum=patients.stratum // 2)
