"""Measures of how well a score discriminates: the AUC, the time-dependent AUC and the C-index."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.statuses import COMPETING
from xtile_widget.signatures.fitting.grid import roc_curve
from xtile_widget.signatures.validation.permutation import p_against_chance
from xtile_widget.survival.accuracy import Estimate, auc_at, censoring_weights, concordance


class Inference(NamedTuple):
    """A value with its 95% confidence interval and two-sided P value, each NaN where the data cannot give it."""

    value: float
    lower: float
    upper: float
    p: float

    @classmethod
    def against_chance(cls, estimate: Estimate, scores: Floats) -> Self:
        return cls(estimate.value, *estimate.interval(), p_against_chance(scores, estimate.leads))

    @classmethod
    def of_difference(cls, first: Estimate, second: Estimate) -> Self:
        difference = first.minus(second)
        return cls(difference.value, *difference.difference_interval(), difference.p)


@dataclass(frozen=True, eq=False)
class Metric(ABC):
    """A measure for one cohort's outcomes, which is 0.5 by chance. Every array has an entry for each of its rows."""

    name: str
    is_included: Flags

    @property
    def key(self) -> str:
        """Its label in the index of a result's table."""
        return self.name

    def value(self, scores: Floats) -> float:
        return self._estimate(scores, self.is_included).value

    def against_chance(self, scores: Floats, rows: Flags | bool = True) -> Inference:
        included = self.is_included & rows
        return Inference.against_chance(self._estimate(scores, included), scores[included])

    def difference(self, first: Floats, second: Floats, rows: Flags) -> Inference:
        rows = self.is_included & rows
        return Inference.of_difference(self._estimate(first, rows), self._estimate(second, rows))

    @cached_property
    def has_too_few(self) -> bool:
        """Whether there are too few cases or controls for an interval, which depends on the outcomes alone."""
        return self._estimate(np.zeros(self.is_included.size), self.is_included).has_too_few

    @abstractmethod
    def method(self) -> str:
        """Its sentence of the Methods paragraph."""

    @abstractmethod
    def _estimate(self, scores: Floats, rows: Flags) -> Estimate: ...


@dataclass(frozen=True, eq=False)
class CIndex(Metric):
    """Harrell's C-index."""

    time: Floats
    status: Ints

    @property
    def key(self) -> str:
        return "concordance"

    def method(self) -> str:
        has_competing = (self.status[self.is_included] == COMPETING).any()
        competing = "; patients with a competing event counted as never having the event" if has_competing else ""
        return f"The C-index is Harrell's [Harrell 1982]{competing}."

    def _estimate(self, scores: Floats, rows: Flags) -> Estimate:
        return concordance(self.time[rows], self.status[rows], scores[rows])


class CaseCounts(NamedTuple):
    """`censored` and `competing` count the patients whose follow-up ended in that way by the horizon."""

    cases: int
    controls: int
    censored: int
    competing: int


@dataclass(frozen=True, eq=False)
class Auc(Metric):
    """The AUC of cases against controls, with DeLong's variance. The `horizon` is NaN for two classes."""

    horizon: float
    is_case: Flags
    is_control: Flags
    is_censored: Flags
    is_competing: Flags

    def count(self, rows: Flags | bool = True) -> CaseCounts:
        groups = (self.is_case, self.is_control, self.is_censored, self.is_competing)
        return CaseCounts(*(int(np.count_nonzero(group & rows)) for group in groups))

    def roc(self, scores: Floats) -> pd.DataFrame:
        """The ROC curve under which this area lies."""
        return roc_curve(scores[self.is_included], self.is_case[self.is_included])

    def method(self) -> str:
        excluded = "; patients who were censored or had a competing event by the horizon were excluded"
        return f"AUCs have DeLong's confidence intervals [DeLong 1988]{'' if np.isnan(self.horizon) else excluded}."

    def _estimate(self, scores: Floats, rows: Flags) -> Estimate:
        return estimate_auc(scores[rows], self.is_case[rows])


@dataclass(frozen=True, eq=False)
class WeightedAuc(Auc):
    """The time-dependent AUC, weighted by the inverse probability of censoring among the rows that are measured."""

    time: Floats
    status: Ints

    def method(self) -> str:
        competing = "; patients with a competing event counted as controls" if self.is_competing.any() else ""
        return f"Time-dependent AUCs were weighted by the inverse probability of censoring [Blanche 2013]{competing}."

    def roc(self, scores: Floats) -> pd.DataFrame:
        rows = self.is_included
        return roc_curve(
            scores[rows], self.is_case[rows], censoring_weights(self.time[rows], self.status[rows], self.horizon)
        )

    def _estimate(self, scores: Floats, rows: Flags) -> Estimate:
        return auc_at(self.time[rows], self.status[rows], scores[rows], self.horizon)


def estimate_auc(scores: Floats, is_case: Flags) -> Estimate:
    """Estimate the probability that a case scores higher than a control, with a tie counting half.

    References
    ----------
    DeLong ER et al. Biometrics 1988;44:837-845.
    """
    cases, controls = scores[is_case], scores[~is_case]
    if not cases.size or not controls.size:
        return Estimate.unknown(scores.size)
    placements = np.empty(scores.size)
    placements[is_case] = _share_below(cases, np.sort(controls))
    placements[~is_case] = 1 - _share_below(controls, np.sort(cases))
    value, class_size = float(placements[is_case].mean()), np.where(is_case, cases.size, controls.size)
    influence = (placements - value) / np.sqrt(class_size * np.maximum(class_size - 1, 1))
    return Estimate(value, influence, np.where(is_case, 1, -1) / class_size, min(cases.size, controls.size))


def _share_below(scores: Floats, ascending: Floats) -> Floats:
    return (ascending.searchsorted(scores) + ascending.searchsorted(scores, "right")) / (2 * ascending.size)
