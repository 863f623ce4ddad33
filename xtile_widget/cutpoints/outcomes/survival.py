"""Time to one kind of event: the log-rank test, Kaplan-Meier curves and Cox's hazard ratios."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.decimals import typed_number
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.regression import Fit, ratio_interval
from xtile_widget.core.results import format_estimate, format_time
from xtile_widget.core.statuses import CENSORED, EVENT
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.engine.log_rank import LogRank
from xtile_widget.cutpoints.engine.score import fits
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import GroupCurve, Outcome, Reading, Words
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.follow_up.endpoints import endpoint_title, named_unit, time_title
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.data.follow_up.times import read_times
from xtile_widget.survival import cox
from xtile_widget.survival.cox import CoxFit, fit_cox
from xtile_widget.survival.curves import Curve
from xtile_widget.survival.groups import fit_groups

if TYPE_CHECKING:
    from xtile_widget.cutpoints.cohort import Cohort
    from xtile_widget.cutpoints.division import Group
    from xtile_widget.cutpoints.grouping import Grouping
    from xtile_widget.cutpoints.screening.markers import Markers

_RATIO = ("hazard_ratio", "hazard_ratio_lower", "hazard_ratio_upper")
_DAYS_IN_A_WEEK = 7
_NEUTRAL_TITLE = "Survival probability"
_MEDIAN = ("median", "median_lower", "median_upper")


@dataclass(frozen=True)
class Survival(Outcome):
    """Its panel is curves."""

    kind = "survival"
    words = Words("better", "worse", ("High group fares worse", "better"), "Hazard ratio", "Cox", "follow-up")
    drawn = "curves"
    usual_threshold = 14.0
    effect_is_ratio = True
    estimate_name: ClassVar[str] = "Survival"
    has_medians: ClassVar[bool] = True

    @classmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        if options.outcome is not None:
            return None
        follow_up = read_follow_up(table, options)
        outcome = Survival(options, follow_up.reading, reading_notes=follow_up.notes)
        return Reading(outcome, follow_up.time, follow_up.status, follow_up.missing)

    def finish(self, patients: Patients) -> Patients:
        if self.options.max_time is None:
            return patients
        cap = typed_number(self.options.max_time)
        status = np.where(patients.response > cap, CENSORED, patients.status).astype(np.int32)
        return patients._replace(response=np.minimum(patients.response, cap), status=status)

    def refuse_other_unit(self, first: "Cohort | Markers", second: "Cohort | Markers", timed: str | Option) -> None:
        """The tests do not depend on the unit of time, but a cap on follow-up does, and so does a prediction."""
        lengths = [
            float(np.nanquantile(read_times(each.prepared.table, each.options), 0.9)) for each in (first, second)
        ]
        if max(lengths) > _DAYS_IN_A_WEEK * min(lengths):
            raise InputError(
                f"Follow-up runs to about {format_time(lengths[0])} in the first cohort and "
                f"{format_time(lengths[1])} in the second, so they seem to have different units, and ",
                timed,
                " cannot suit both. Give both the same unit.",
            )

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        return LogRank(patients) if self.is_plain else ScoreTest(patients, marker, self.null_model)

    def null_model(self, patients: Patients, marker: Floats | None) -> NullModel:
        return fits.cox_model(patients, self.terms_of(patients))

    def refuse_uninformative(self, criterion: Criterion) -> None:
        options = self.options
        if not criterion.event.any():
            by = "" if options.max_time is None else f" by time {quote(options.max_time)}"
            raise InputError(
                f"None of the {count_of(criterion.n, 'patient')} has an event in {quote(options.event)}{by}, so there "
                "is nothing to compare. Check the column and ",
                Option("event_value"),
                ".",
            )
        if not criterion.is_informative:
            raise InputError("No patient is still at risk after any event, so the test has nothing to compare.")

    @property
    def test_name(self) -> str:
        return "log-rank χ²" if self.is_plain else "Cox score χ²"

    @property
    def subject(self) -> str:
        return f"{' / '.join(map(str, self.options.time))} (event: {self.reading})"

    def count(self, patients: Patients) -> str:
        events = int(np.count_nonzero(patients.status == EVENT))
        return f"{count_of(events, 'event')} ({self.reading}), {patients.row.size - events:,} censored"

    def notes(self) -> list[str]:
        options = self.options
        if options.max_time is None:
            return super().notes()
        cap = f"{quote(options.max_time)} {options.time_unit or ''}".strip()
        return [f"Follow-up is censored at {cap}.", *super().notes()]

    def methods(self) -> list[str]:
        return [
            "Survival was estimated by the Kaplan-Meier method [Kaplan 1958], with intervals on the log-log scale, "
            "and hazard ratios by Cox models [Cox 1972] with Efron's ties [Efron 1977].",
            *self.adjustment_methods(),
        ]

    def adjustment_methods(self) -> list[str]:
        if not self.covariates:
            return []
        return [
            f"The score test (Breslow's ties) and the hazard ratios were adjusted for {self.covariates}, with numbers "
            "as linear terms; the curves were not."
        ]

    def curves(self, grouping: "Grouping", spacing: float = 0.0) -> list[GroupCurve]:
        """With a `spacing` between steps they are only fit for drawing."""
        return [
            GroupCurve(group, Curve.fit(time, (status == EVENT).astype(np.int32), False, spacing))
            for group, (time, status) in enumerate(grouping.members)
        ]

    def log_ratios(self, grouping: "Grouping") -> list[tuple[float, float]]:
        if not self.is_plain:
            return self._fitted_ratios(grouping)
        patients, event = grouping.cohort.patients, grouping.cohort.criterion.event
        ratios = fit_groups(patients.response, event, grouping.cohort.stratum_starts, grouping.groups, grouping.count)
        return [(log_ratio, error) for log_ratio, error in ratios[1:].tolist()]

    def _fitted_ratios(self, grouping: "Grouping") -> list[tuple[float, float]]:
        terms = grouping.terms()
        ratios = dict.fromkeys(terms.columns, (math.nan, math.nan))
        terms = terms.loc[:, terms.any()]
        # A group that is empty, or that follows from the covariates, has no ratio.
        with suppress(InputError):
            fit = self.fit(grouping.cohort, self.terms_of(grouping.cohort.patients).join(terms))
            errors = np.sqrt(np.diag(fit.covariance))
            ratios |= {
                name: (float(fit.coefficients[at]), float(errors[at])) for at, name in enumerate(terms, -terms.shape[1])
            }
        return list(ratios.values())

    def summarise(self, grouping: "Grouping") -> list[dict[str, Any]]:
        ratios = [(1.0, math.nan, math.nan), *(ratio_interval(*each) for each in grouping.log_ratios)]
        summaries: list[dict[str, Any]] = []
        for group, (_, status) in enumerate(grouping.members):
            medians = zip(_MEDIAN, grouping.curves[group].curve.median(), strict=True) if self.has_medians else ()
            events = int(np.count_nonzero(status == EVENT))
            summaries.append({"events": events, **dict(medians), **dict(zip(_RATIO, ratios[group], strict=True))})
        return summaries

    @classmethod
    def cells(cls, group: "Group", is_reference: bool, intervals: bool, effect_title: str) -> dict[str, str]:
        cells, median = {"Events": f"{group.events:,}"}, format_time(group.median) if group.size else ""
        if cls.has_medians and intervals:
            ends = f" ({format_time(group.median_lower)} to {format_time(group.median_upper)})"
            cells["Median (95% CI)"] = median if math.isnan(group.median_lower) else median + ends
        elif cls.has_medians:
            cells["Median"] = median
        ratio = format_estimate(group.hazard_ratio, group.hazard_ratio_lower, group.hazard_ratio_upper)
        return cells | {f"{effect_title} (95% CI)": "reference" if is_reference else ratio}

    @classmethod
    def figures(cls, groups: pd.DataFrame) -> pd.DataFrame:
        return groups[["events", *(_MEDIAN if cls.has_medians else ()), *_RATIO]]

    def fit(self, cohort: "Cohort", terms: pd.DataFrame) -> Fit:
        return fit_cox(cohort.patients.response, cohort.criterion.event, terms, stratum=cohort.patients.stratum)

    def ordering_fit(self, cohort: "Cohort", terms: Floats) -> Floats:
        """Coefficients that only have to order the patients. One that is infinite is left large."""
        return cox.ordering_fit(cohort.patients.response, cohort.patients.status == EVENT, terms)

    def term_table(self, cohort: "Cohort", fit: Fit) -> dict[str, Floats]:
        from scipy.special import ndtr

        errors, time = np.sqrt(np.diag(fit.covariance)), cohort.patients.response
        ratio, lower, upper = np.transpose(
            [ratio_interval(*term) for term in zip(fit.coefficients, errors, strict=True)]
        )
        table = {"hazard_ratio": ratio, "lower": lower, "upper": upper}
        table["p_uncorrected"] = 2 * ndtr(-np.abs(fit.coefficients / errors))
        if isinstance(fit, CoxFit):
            # As in R's cox.zph, a drift is sought along the Kaplan-Meier curve.
            curve = Curve.fit(time[cohort.by_response], cohort.criterion.event[cohort.by_response])
            table["p_proportional"] = fit.proportional_hazards_p(curve.estimate[np.searchsorted(curve.time[1:], time)])
        return table

    @property
    def axis_title(self) -> str:
        return endpoint_title(self.options, self.reading.removeprefix(f"{self.options.event} = ")) or _NEUTRAL_TITLE

    @property
    def time_unit(self) -> str | None:
        """As given, or as the name of the column says."""
        return self.options.time_unit or named_unit(self.options)

    @property
    def time_title(self) -> str:
        return time_title(self.options)

    def median_follow_up(self, cohort: "Cohort") -> float:
        """By the reverse Kaplan-Meier method, in which being censored is the event."""
        patients = cohort.patients.take(cohort.by_response)
        return Curve.fit(patients.response, (patients.status == CENSORED).astype(np.int32)).median()[0]
