"""The interface of an outcome, which reads its columns, summarises groups, fits models and supplies its wording."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import list_all
from xtile_widget.core.regression import Effect, Fit, Regression, drop_collinear, ratio_interval
from xtile_widget.cutpoints.engine.criterion import Criterion, MarkerOptima
from xtile_widget.cutpoints.groups import Group, GroupedPatients, as_fields
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.survival.curves import Curve

LogRatios = list[tuple[float, float]]
"""Each higher group's log hazard ratio against the lowest group, with its standard error."""


class Reading(NamedTuple):
    """An outcome's values for every row of a table, with the rows that lack each part."""

    outcome: "Outcome"
    response: Floats
    status: Ints
    missing: dict[str, Flags]
    terms: pd.DataFrame | None = None  # Its own terms for the null model, such as a treatment.


class OtherTest(NamedTuple):
    """A further test of the reported groups, with a P value that is not corrected for any search."""

    name: str
    statistic: float
    degrees: int
    p_uncorrected: float


class GroupCurve(NamedTuple):
    """A group may have several curves. `name` then tells them apart."""

    group: int
    curve: Curve
    name: str = ""
    is_dashed: bool = False
    has_risk_row: bool = True


class Box(NamedTuple):
    """A filled box from `bottom` to `top`, a line at `middle`, and whiskers."""

    low: float
    bottom: float
    middle: float
    top: float
    high: float


class Words(NamedTuple):
    """The terms in which results describe an outcome."""

    better: str
    worse: str
    colour_ends: tuple[str, str]  # The meanings of red and green in the X-tile plot.
    effect: str
    model: str
    response: str
    quantity: str  # What increases or decreases with the marker.
    endpoint: str


@dataclass(frozen=True)
class Outcome(ABC):
    """What the groups of a marker are compared on. `reading` says how the columns were read, such as "status = 1"."""

    kind: ClassVar[str]  # Its name in saved files.
    words: ClassVar[Words]
    usual_threshold: ClassVar[float]  # A typical critical value. It scales the X-tile plot until the true one is known.
    precedence: ClassVar[int] = 0  # Among outcomes with the same base class, a higher one is tried first.
    estimate_name: ClassVar[str] = "Mean"  # What its curves or boxes estimate.
    effect_format: ClassVar[str] = ".2f"
    effect_is_ratio: ClassVar[bool] = False
    higher_is_better: ClassVar[bool] = True  # A better outcome has more of `words.quantity`, unlike a risk.
    has_curves: ClassVar[bool] = False  # It is a time to an event. Other outcomes are drawn as boxes.
    has_survival_curves: ClassVar[bool] = False  # Each group has one, with a median and a restricted mean.
    is_binary: ClassVar[bool] = False
    is_share: ClassVar[bool] = False  # Its plot's axis runs from 0 to 100%.
    tests_incidence: ClassVar[bool] = False  # It compares cumulative incidences, which a competing event lowers.
    tests_interaction: ClassVar[bool] = False  # It tests the groups × a treatment, given a model of the marker itself.
    whiskers_are_intervals: ClassVar[bool] = False

    options: CutOptions
    reading: str
    reading_notes: tuple[str, ...] = field(default=(), kw_only=True)  # What else was decided in reading them.
    term_names: tuple[str, ...] = field(default=(), kw_only=True)  # Of `Patients.terms`.
    competing_reading: str | None = field(default=None, kw_only=True)  # What means a competing event, if any does.
    splines: tuple[Hashable, ...] = field(default=(), kw_only=True)  # The covariates that enter as splines.
    term_methods: tuple[str, ...] = field(default=(), kw_only=True)  # How the numeric covariates' terms were chosen.

    @classmethod
    def kinds(cls) -> Iterator[type["Outcome"]]:
        """Every outcome, each before its base classes, in the order in which they are tried on a table."""
        for subclass in sorted(cls.__subclasses__(), key=lambda each: -each.precedence):
            yield from subclass.kinds()
            yield subclass

    @staticmethod
    def named(kind: str) -> type["Outcome"]:
        return {each.kind: each for each in Outcome.kinds()}[kind]

    @classmethod
    @abstractmethod
    def read(cls, table: pd.DataFrame, options: CutOptions) -> Reading | None:
        """None if the options and the table ask for another outcome."""

    def finish(self, patients: Patients, marker: Floats | None) -> Patients:
        """A last step in reading the outcome, after incomplete rows have been excluded."""
        return patients

    def stratified(self, patients: Patients) -> Patients:
        """The patients with any further strata that this outcome's model needs."""
        return patients

    def covariate_model(self, patients: Patients) -> Regression:
        """The null model, to which the test adds the groups, for sorted patients."""
        return Regression(partial(self.fit, patients), patients.stratum)

    def check_covariates(self, patients: Patients, covariates: Mapping[Hashable, pd.DataFrame]) -> list[str]:
        """Sentences on any assumption of that model which the covariates, given with their terms, do not meet."""
        return []

    def fewest_expected_events(self, patients: Patients, groups: Ints) -> float:
        """The smallest number of events that any group expects from its size; infinite if the outcome has no events."""
        return math.inf

    @abstractmethod
    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        """The statistic that the search maximises. In a screen there is no `marker` yet."""

    @property
    def is_model_free(self) -> bool:
        """Whether the test is unadjusted, so that only the outcome and the strata enter it."""
        return not self.term_names

    @property
    def covariates(self) -> str:
        return ", ".join(map(str, self.options.adjust_for))

    def terms_of(self, patients: Patients) -> pd.DataFrame:
        """The null model's terms, without any that is redundant in these patients."""
        return drop_collinear(pd.DataFrame(patients.terms, columns=self.term_names), patients.stratum)

    def marker_terms(self, patients: Patients, terms: pd.DataFrame) -> pd.DataFrame:
        """The terms that adjust the null model for these functions of the marker."""
        return terms

    @abstractmethod
    def refuse_uninformative(self, criterion: Criterion) -> None: ...

    @property
    @abstractmethod
    def test_name(self) -> str: ...

    @property
    def statistic_name(self) -> str:
        qualifiers = {"adjusted": self.covariates, "stratified": self.options.strata}
        return " ".join([*(word for word, applies in qualifiers.items() if applies), self.test_name])

    @property
    def symbol(self) -> str:
        return "F" if self.has_f_test else "χ²"

    @property
    def has_f_test(self) -> bool:
        return False

    @property
    def has_log_rank_test(self) -> bool:
        return self.has_curves and self.is_model_free

    @property
    def question(self) -> str:
        """What is tested, in words that two cohorts must share for one to validate the other."""
        return f"{self.words.endpoint} {'with covariates' if self.covariates else 'alone'}"

    @property
    def effect_name(self) -> str:
        effect = self.words.effect.lower()
        return f"adjusted {effect}" if self.covariates else effect

    @property
    def subject(self) -> str:
        """The outcome in words, by the names of its columns."""
        return self.reading

    @abstractmethod
    def count(self, patients: Patients) -> str:
        """The patients' outcomes in a phrase."""

    def notes(self) -> list[str]:
        """Further sentences about the outcome that every result shows."""
        if not self.covariates:
            return []
        splines = f" (with a restricted cubic spline for {list_all(self.splines)})" if self.splines else ""
        tested = f"test and the {self.words.effect.lower()}s are" if self.effect_is_ratio else "test is"
        unadjusted = "curves" if self.has_curves else "groups' summaries"
        return [f"The {tested} adjusted for {self.covariates}{splines}; the {unadjusted} are not."]

    def other_tests(self, grouping: GroupedPatients) -> tuple[OtherTest, ...]:
        return ()

    @abstractmethod
    def methods(self) -> list[str]:
        """Its sentences of the Methods paragraph."""

    def adjustment_methods(self, sentence: str) -> list[str]:
        """If there are covariates, the `sentence` about them and how their terms were chosen."""
        return [sentence, *self.term_methods] if self.covariates else []

    @abstractmethod
    def summarise(self, grouping: GroupedPatients, log_ratios: LogRatios) -> list[dict[str, Any]]:
        """For each group, its fields of `Group`, given the result of `log_ratios`."""

    @classmethod
    @abstractmethod
    def cells(cls, group: Group, intervals: bool) -> dict[str, str]:
        """A group's own estimates as a row of a table. Without `intervals`, a median has no confidence interval."""

    @classmethod
    @abstractmethod
    def figures(cls, groups: pd.DataFrame) -> pd.DataFrame:
        """The columns of `Division.to_frame`, from a table that has every field of `Group`."""

    def log_ratios(self, grouping: GroupedPatients) -> LogRatios:
        """Empty unless `effect_is_ratio`."""
        return []

    def marker_effects(self, found: MarkerOptima) -> tuple[str, Floats]:
        """The name and the values of the column in which a screen compares each marker's high and low groups."""
        if not self.effect_is_ratio:
            return "difference", found.effect
        return "hazard_ratio" if self.is_model_free else "one_step_ratio", np.exp(found.effect)

    @abstractmethod
    def fit(self, patients: Patients, terms: pd.DataFrame) -> Fit:
        """Fit a regression to terms of shape (n_patients, n_terms), with a separate baseline in each stratum."""

    def fit_marker(self, patients: Patients, terms: pd.DataFrame) -> Fit:
        """The coefficients of some functions of the marker, and their likelihood ratio given the covariates."""
        covariates = self.terms_of(patients)
        fit, size = self.fit(patients, covariates.join(terms)), terms.shape[1]
        before = self.fit(patients, covariates).likelihood_ratio if covariates.shape[1] else 0.0
        return Fit(fit.coefficients[-size:], fit.covariance[-size:, -size:], max(fit.likelihood_ratio - before, 0.0))

    @abstractmethod
    def effect_table(self, patients: Patients, terms: pd.DataFrame, effects: Sequence[Effect]) -> pd.DataFrame:
        """Fit the terms, and give each effect's estimate, `lower`, `upper`, `p_uncorrected` and any check of it."""

    @property
    @abstractmethod
    def axis_title(self) -> str: ...

    def panel_title(self, endpoint: str | None = None) -> str:
        """The title of the vertical axis, or the user's `endpoint`. Plots are never adjusted for covariates."""
        return f"{endpoint or self.axis_title}{', unadjusted' if self.covariates else ''}"

    def axis_range(self, patients: Patients) -> tuple[float, float]:
        """The limits of the vertical axis, which do not depend on the cut-points."""
        if self.is_share:
            return 0.0, 1.0
        low, high = np.quantile(patients.response, [0.005, 0.995])
        return (float(low), float(high)) if high > low else (patients.response.min(), patients.response.max())

    def curves(self, grouping: GroupedPatients, spacing: float = 0.0) -> list[GroupCurve]:
        """The groups' curves, if it `has_curves`. With a minimum `spacing` between steps they are only for drawing."""
        return []

    def boxes(self, grouping: GroupedPatients) -> list[Box]:
        """A box for each group, unless it `has_curves`."""
        return []

    def box_title(self, intervals: bool) -> str:
        return f"{self.estimate_name} with 95% CI" if intervals else self.estimate_name

    @property
    def time_unit(self) -> str | None:
        return None

    @property
    def time_title(self) -> str:
        return ""

    def median_follow_up(self, patients: Patients) -> float | None:
        """None if the outcome has no follow-up."""
        return None


def ratio_fields(name: str, log_ratios: LogRatios) -> list[dict[str, float]]:
    """For each group, the fields of `Group` that hold a ratio against the lowest group."""
    intervals = [(1.0, math.nan, math.nan), *(ratio_interval(*each) for each in log_ratios)]
    return [as_fields(name, interval) for interval in intervals]


def fewest_expected(events: Floats | Flags, stratum: Ints, groups: Ints) -> float:
    """The smallest expected count of any non-empty group, if each patient has the mean of their stratum."""
    means = np.bincount(stratum, events) / np.maximum(np.bincount(stratum), 1)
    return float(np.bincount(groups, means[stratum])[np.bincount(groups) > 0].min())
