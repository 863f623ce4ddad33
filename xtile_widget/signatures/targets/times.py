"""A survival outcome, optionally adjusted for covariates.

A patient's martingale residual is the observed minus the expected number of events. The patients with positive and
with negative residuals, weighted by them, take the place of ADA's two classes, so the grid and the score stay the same.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.messages import Option
from xtile_widget.data.modelling.covariates import count_terms
from xtile_widget.signatures.fitting.filters import SortedGenes
from xtile_widget.signatures.fitting.splits import fewest_patients
from xtile_widget.signatures.targets.base import Target
from xtile_widget.signatures.targets.time_statistics import time_statistics
from xtile_widget.survival.cox import fit_cox, ranking_coefficients
from xtile_widget.survival.ties import efron_risk_sum

_LARGEST_LOG_RISK = 30  # A category with no events has no finite coefficient.
_ROUNDING = 1e-5


class Residuals(NamedTuple):
    """The martingale residuals of one training set.

    `residual` is 0 outside the training `rows`, and its positive values sum to 1. For every sample, `risk` is the
    relative hazard from its covariates, and `step` is the increment of the cumulative baseline hazard at its time.
    """

    rows: Flags
    residual: Floats
    risk: Floats
    step: Floats


@dataclass(frozen=True, eq=False)
class SurvivalTimes(Target[Residuals]):
    measure = "C"

    is_case: Flags  # Who had the event.
    time: Floats
    terms: Floats  # Samples x covariate terms, each of about unit size.
    names: pd.Index  # Of the terms.

    @property
    def is_adjusted(self) -> bool:
        return bool(self.terms.shape[1])

    @property
    def columns(self) -> list[np.ndarray]:
        return [self.is_case, self.time, *self.terms.T]

    def check_sample_size(self, patients: Ints, folds: int, nested: bool, labels: tuple[str, str]) -> None:
        events = np.unique(patients[self.is_case]).size
        if events < (fewest := fewest_patients(folds, nested)):
            raise InputError(
                f"There are {count_of(events, 'patient')} with the event, but nested {folds}-fold cross-validation "
                f"needs {fewest}. Add patients, or lower ",
                Option("folds"),
                ".",
            )
        if np.unique([patients, self.time, self.is_case], axis=1).shape[1] > patients.max() + 1:
            raise InputError(
                "The samples of one patient have different times or events. Correct them, or check the column under ",
                Option("groups"),
                ".",
            )
        varies = np.ptp(self.terms, axis=0) > 0
        if (terms := count_terms(self.names[varies])) >= events / 2:
            raise InputError(
                f"The covariates make {count_of(terms, 'term')}, too many for {count_of(events, 'event')}. Use fewer.",
                asks="adjust_for",
            )
        if terms:
            # The fits within the folds report no failure, so this one is made to raise if the model is unreliable.
            fit_cox(self.time, self.is_case, pd.DataFrame(self.terms[:, varies], columns=self.names[varies]))

    def take(self, rows: Ints | Flags) -> "SurvivalTimes":
        return SurvivalTimes(self.is_case[rows], self.time[rows], self.terms[rows], self.names)

    def permuted(self, patients: Ints, rng: np.random.Generator) -> "SurvivalTimes":
        """Permute the time, the event and the covariates together between patients."""
        first_samples = np.unique(patients, return_index=True)[1]
        return self.take(rng.permutation(first_samples)[patients])

    def training_set(self, rows: Flags) -> Residuals:
        risk = np.ones(rows.size)
        if self.is_adjusted:
            coefficients = ranking_coefficients(self.time[rows], self.is_case[rows], self.terms[rows])
            risk = np.exp(np.clip(self.terms @ coefficients, -_LARGEST_LOG_RISK, _LARGEST_LOG_RISK))
        residual, step = _residuals(self._time_rank, self.is_case, risk, rows, self.is_adjusted)
        return Residuals(rows, residual, risk, step)

    def least_separation(self, separation: str) -> float:
        return _ROUNDING

    def statistics(self, genes: SortedGenes, sets: Sequence[Residuals], separation: str) -> tuple[Floats, Floats]:
        rows, residuals = np.array([each.rows for each in sets]), np.array([each.residual for each in sets])
        return time_statistics(genes, rows, residuals, separation)

    def fit(self, values: Floats, genes: Ints, training: Residuals) -> Floats:
        return _fit_genes(values, genes, training.rows, training.residual)

    def accuracy(self, scores: Floats, training: Residuals, test: Ints) -> Floats:
        if self.is_adjusted:
            scores = _regress_out(np.log(training.risk[test]), scores)
        return _weighted_c_index(scores, self.time[test], self.is_case[test], training.risk[test], training.step[test])

    @cached_property
    def _time_rank(self) -> Ints:
        return np.unique(self.time, return_inverse=True)[1]


def _regress_out(predictor: Floats, scores: Floats) -> Floats:
    """The residuals of each column of `scores` from a linear regression on the covariates' linear predictor.

    Many tied times shrink a Cox model's coefficients, and a score must get no credit for making up that loss.
    """
    centred = predictor - predictor.mean()
    if (squares := centred @ centred) < _ROUNDING:
        return scores
    return np.round(scores - np.outer(centred, centred @ scores / squares), 9)


@kernel()
def _residuals(time_rank: Ints, event: Flags, risk: Floats, rows: Flags, is_efron: bool) -> tuple[Floats, Floats]:
    """Martingale residuals, event - risk * H(time), and the increment of H at each sample's time.

    The cumulative hazard H is estimated from the `rows`, and the residuals are scaled so that the positive ones sum
    to 1. With Efron's handling of ties, as in the fit, they are uncorrelated with its covariates.
    """
    at_risk, events, tied_risk = (
        np.zeros(time_rank.size + 1),
        np.zeros(time_rank.size, np.int64),
        np.zeros(time_rank.size),
    )
    for sample in range(time_rank.size):
        if rows[sample]:
            at_risk[time_rank[sample]] += risk[sample]
            events[time_rank[sample]] += event[sample]
            tied_risk[time_rank[sample]] += event[sample] * risk[sample]
    for now in range(time_rank.size - 1, -1, -1):
        at_risk[now] += at_risk[now + 1]
    before, steps, own_steps = np.zeros(time_rank.size + 1), np.zeros(time_rank.size), np.zeros(time_rank.size)
    for now in range(time_rank.size):
        for earlier in range(events[now]):
            removed = earlier if is_efron else 0
            total = efron_risk_sum(at_risk[now], tied_risk[now], removed, events[now])
            steps[now] += 1 / total
            own_steps[now] += efron_risk_sum(1.0, 1.0, removed, events[now]) / total
        before[now + 1] = before[now] + steps[now]
    residual, step, excess = np.zeros(time_rank.size), np.zeros(time_rank.size), 0.0
    for sample in range(time_rank.size):
        now = time_rank[sample]
        step[sample] = steps[now]
        if rows[sample]:
            hazard = before[now] + (own_steps[now] if event[sample] else steps[now])
            residual[sample] = event[sample] - risk[sample] * hazard
            excess += max(residual[sample], 0.0)
    for sample in range(time_rank.size):
        residual[sample] = residual[sample] / excess if excess > _ROUNDING else 0.0
    return residual, step


@kernel(fastmath={"reassoc"})
def _fit_genes(values: Floats, genes: Ints, rows: Flags, residual: Floats) -> Floats:
    """Estimate the fields of `Model`, shape (4, genes). The two group means are weighted by the residuals."""
    samples = 0
    for sample in range(rows.size):
        samples += rows[sample]
    fitted = np.empty((4, genes.size))
    for place in range(genes.size):
        row = values[genes[place]]
        total = seen = 0.0
        for sample in range(row.size):
            counts = rows[sample] & (row[sample] == row[sample])
            total += row[sample] if counts else 0.0
            seen += 1.0 if counts else 0.0
        mean = total / seen
        signed = unsigned = squares = 0.0
        for sample in range(row.size):
            deviation = row[sample] - mean if rows[sample] & (row[sample] == row[sample]) else 0.0
            signed += deviation * residual[sample]
            unsigned += deviation * abs(residual[sample])
            squares += deviation * deviation
        fitted[0, place] = mean
        fitted[1, place] = mean + (unsigned + signed) / 2
        fitted[2, place] = mean + (unsigned - signed) / 2
        fitted[3, place] = np.sqrt(squares / (samples - 1))
    return fitted


@inner()
def _reversal_probability(first_risk: float, later_risk: float, step: float) -> float:
    """The probability that the later patient has the event, given that exactly one of the two has it at that time.

    Each patient's odds of the event are exp(risk * step) - 1.
    """
    if first_risk == later_risk or step == 0:
        return later_risk / (first_risk + later_risk)
    first_odds = math.expm1(min(first_risk * step, _LARGEST_LOG_RISK))
    later_odds = math.expm1(min(later_risk * step, _LARGEST_LOG_RISK))
    return later_odds / (first_odds + later_odds)


@kernel()
def _weighted_c_index(scores: Floats, time: Floats, event: Flags, risk: Floats, step: Floats) -> Floats:
    """Harrell's C-index of each column of `scores`, or 0.5 if no pair is comparable.

    Each pair is weighted by the covariates' probability of the opposite order of events. A score that only repeats the
    covariates then has a C-index of 0.5, and without covariates all pairs have the same weight.
    """
    balance, total = np.zeros(scores.shape[1]), 0.0
    for first in range(time.size):
        if not event[first]:
            continue
        for later in range(time.size):
            if time[later] > time[first] or (time[later] == time[first] and not event[later]):
                weight = _reversal_probability(risk[first], risk[later], step[first])
                total += weight
                for cell in range(balance.size):
                    gap = scores[first, cell] - scores[later, cell]
                    balance[cell] += (weight if gap > 0 else 0.0) - (weight if gap < 0 else 0.0)
    for cell in range(balance.size):
        balance[cell] = 0.5 + balance[cell] / (2 * total) if total else 0.5
    return balance
