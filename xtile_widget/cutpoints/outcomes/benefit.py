"""Whom to treat: the interaction of the marker's groups with a treatment."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.regression import Fit, independent, ratio_interval, whiten, within_strata
from xtile_widget.core.results import format_estimate
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import GroupCurve, Reading, Words
from xtile_widget.cutpoints.outcomes.competing import CAUSE_SPECIFIC, Competing
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.cutpoints.splines import rank_spline
from xtile_widget.data.arms import read_arms
from xtile_widget.data.columns import get_column
from xtile_widget.survival.cox import fit_cox
from xtile_widget.survival.curves import Curve

if TYPE_CHECKING:
    from xtile_widget.cutpoints.cohort import Cohort
    from xtile_widget.cutpoints.division import Group
    from xtile_widget.cutpoints.grouping import Grouping

_EFFECT = ("treatment_ratio", "treatment_ratio_lower", "treatment_ratio_upper")
_RATIO = ("hazard_ratio", "hazard_ratio_lower", "hazard_ratio_upper")


@dataclass(frozen=True)
class Benefit(Survival):
    """A group's "hazard ratio" is its treatment's ratio over that of the lowest group."""

    kind = "benefit"
    words = Words(
        "gains more",
        "gains less",
        ("Low group gains more", "high"),
        "Ratio of treatment effects",
        "Cox",
        "follow-up",
        "the treatment's benefit",
    )
    precedence = 1

    treated: str
    control: str
    competing_reading: str | None

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        timed = (
            Competing.read(table, options) or Survival.read(table, options) if options.treatment is not None else None
        )
        if timed is None:
            return None
        competing = getattr(timed.outcome, "competing_reading", None)
        if competing and options.hazard != "cause-specific":
            raise InputError(
                "Treatment benefit has no valid test on the subdistribution hazard here. With ",
                Option("hazard", "cause-specific"),
                f", the competing event ({competing}) counts as censored.",
            )
        column = get_column(table, options.treatment, "treatment")
        arms = read_arms(column, options.treated_value)
        reading, notes = timed.outcome.reading, timed.outcome.reading_notes
        outcome = cls(options, reading, arms.treated, arms.control, competing, reading_notes=notes)
        return timed._replace(outcome=outcome, terms=pd.DataFrame({f"{column.name}: {arms.treated}": arms.values}))

    @property
    def is_plain(self) -> bool:
        return False

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        return ScoreTest(patients, marker, self.null_model, uses_marker=True)

    def null_model(self, patients: Patients, marker: Floats | None) -> NullModel:
        """The treatment, the covariates and a spline of the marker. The multiplier is the treatment less its fit."""
        terms = pd.DataFrame(patients.terms, columns=self.term_names)
        if marker is not None:
            terms = pd.concat([terms, rank_spline(marker, (0.05, 0.35, 0.65, 0.95))], axis=1)
        arm = within_strata(patients.terms[:, :1], patients.stratum)[:, 0]
        others = whiten(independent(terms.iloc[:, 1:], patients.stratum), patients.stratum)[0]
        multiplier = arm - others @ (arm @ others) / arm.size
        if np.abs(multiplier).max() < 1e-6:
            raise InputError(
                f"The treatment {quote(self.options.treatment)} is constant, or follows from the marker, the "
                "covariates and the strata, so no benefit can be estimated."
            )
        return fits.cox_model(patients, independent(terms, patients.stratum), multiplier)

    def marker_terms(self, patients: Patients, terms: pd.DataFrame) -> pd.DataFrame:
        return terms.join(terms.mul(patients.terms[:, 0], axis=0).add_suffix(" × treatment"))

    @property
    def test_name(self) -> str:
        return "interaction score χ²"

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
            "A causal reading needs randomised treatment.",
        ]

    def methods(self) -> list[str]:
        competing = [f"Competing events ({self.competing_reading}) were censored."] if self.competing_reading else []
        return [
            "The statistic is the Cox score test (Breslow's ties) of the interaction between group and treatment, in a "
            "model with the treatment and a spline of the marker's normal scores. The treatment's hazard ratio was "
            "estimated within each group by a Cox model [Cox 1972] with Efron's ties [Efron 1977], and survival by "
            "the Kaplan-Meier method [Kaplan 1958].",
            *competing,
            *self.adjustment_methods(),
        ]

    def curves(self, grouping: "Grouping", spacing: float = 0.0) -> list[GroupCurve]:
        order = grouping.cohort.by_response
        patients, cells = grouping.cohort.patients.take(order), 2 * grouping.groups[order]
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

    def log_ratios(self, grouping: "Grouping") -> list[tuple[float, float]]:
        (lowest, lowest_error), *others = self._effects(grouping)
        return [(effect - lowest, math.hypot(error, lowest_error)) for effect, error in others]

    def _effects(self, grouping: "Grouping") -> list[tuple[float, float]]:
        """The treatment's log hazard ratio within each group, and its standard error."""
        if "effects" not in grouping.workings:
            groups = (grouping.cohort.patients.take(grouping.groups == group) for group in range(grouping.count))
            grouping.workings["effects"] = [self._effect(patients) for patients in groups]
        return grouping.workings["effects"]

    def _effect(self, patients: Patients) -> tuple[float, float]:
        # The treatment goes last, so that it is the one to be dropped if it follows from the covariates.
        terms = pd.DataFrame(patients.terms, columns=self.term_names).iloc[:, ::-1]
        terms = independent(terms, patients.stratum) if patients.row.size else terms.iloc[:, :0]
        if self.term_names[0] not in terms:
            return math.nan, math.nan
        try:
            fit = fit_cox(patients.response, patients.status == EVENT, terms, stratum=patients.stratum)
        except InputError:  # Such as no events.
            return math.nan, math.nan
        return float(fit.coefficients[-1]), math.sqrt(fit.covariance[-1, -1])

    def summarise(self, grouping: "Grouping") -> list[dict[str, Any]]:
        ratios = [(1.0, math.nan, math.nan), *(ratio_interval(*each) for each in grouping.log_ratios)]
        cohort, summaries = grouping.cohort, []
        treated, events = (
            np.bincount(grouping.groups, each, grouping.count)
            for each in (cohort.patients.terms[:, 0], cohort.criterion.event)
        )
        for group, effect in enumerate(self._effects(grouping)):
            figures = dict(zip((*_EFFECT, *_RATIO), (*ratio_interval(*effect), *ratios[group]), strict=True))
            summaries.append({"events": int(events[group]), "treated": int(treated[group]), **figures})
        return summaries

    @classmethod
    def cells(cls, group: "Group", is_reference: bool, intervals: bool, effect_title: str) -> dict[str, str]:
        effect, ratio = (format_estimate(*(getattr(group, name) for name in names)) for names in (_EFFECT, _RATIO))
        return {
            "Treated": f"{group.treated:,}",
            "Events": f"{group.events:,}",
            "Treatment's hazard ratio (95% CI)": effect,
            f"{effect_title} (95% CI)": "reference" if is_reference else ratio,
        }

    @classmethod
    def figures(cls, groups: pd.DataFrame) -> pd.DataFrame:
        return groups[["treated", "events", *_EFFECT, *_RATIO]]

    def fit(self, cohort: "Cohort", terms: pd.DataFrame) -> Fit:
        raise InputError(
            "A model of the groups alone would ignore the treatment. To allow for covariates, give them under ",
            Option("adjust_for"),
            ".",
        )
