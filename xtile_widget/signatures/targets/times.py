"""The time to an event, perhaps beyond covariates.

A patient's martingale residual says by how much they fared worse (above 0) or better than expected. Weighted by the
residuals, the worse and the better stand for ADA's two classes, so the grid and the score are those of classes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints, inner, kernel
from xtile_widget.signatures.fitting.filters import SortedGenes
from xtile_widget.signatures.targets.base import Target
from xtile_widget.signatures.targets.time_statistics import time_statistics
from xtile_widget.survival.cox import ordering_fit

_LARGEST_LOG_RISK = 30  # A category with no events has no finite coefficient.
_ROUNDING = 1e-5


class Residuals(NamedTuple):
    """`residual` is 0 outside the `rows`, and its positive values sum to 1.

    For every sample, `risk` is its relative risk by the covariates, and `step` the baseline hazard at its time.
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

    def take(self, rows: Ints | Flags) -> "SurvivalTimes":
        return SurvivalTimes(self.is_case[rows], self.time[rows], self.terms[rows], self.names)

    def permuted(self, patients: Ints, rng: np.random.Generator) -> "SurvivalTimes":
        """Each patient takes another's time, event and covariates."""
        first_samples = np.unique(patients, return_index=True)[1]
        return self.take(rng.permutation(first_samples)[patients])

    def training_set(self, rows: Flags) -> Residuals:
        risk = np.ones(rows.size)
        if self.is_adjusted:
            coefficients = ordering_fit(self.time[rows], self.is_case[rows], self.terms[rows])
            risk = np.exp(np.clip(self.terms @ coefficients, -_LARGEST_LOG_RISK, _LARGEST_LOG_RISK))
        residual, step = _residuals(self._moment, self.is_case, risk, rows, self.is_adjusted)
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
            scores = _unrelated_to(np.log(training.risk[test]), scores)
        return _concordance(scores, self.time[test], self.is_case[test], training.risk[test], training.step[test])

    @cached_property
    def _moment(self) -> Ints:
        return np.unique(self.time, return_inverse=True)[1]


def _unrelated_to(predictor: Floats, scores: Floats) -> Floats:
    """Many tied times shrink a Cox model's coefficients, and a score must not pass for making up that loss."""
    centred = predictor - predictor.mean()
    if (squares := centred @ centred) < _ROUNDING:
        return scores
    return np.round(scores - np.outer(centred, centred @ scores / squares), 9)


@kernel()
def _residuals(moment: Ints, event: Flags, risk: Floats, rows: Flags, is_efron: bool) -> tuple[Floats, Floats]:
    """event - risk * H(time), scaled so that the positive ones sum to 1, and the step of H at each sample's time.

    H is from the `rows`. With the ties of the fit, Efron's, the residuals are unrelated to its covariates.
    """
    at_risk, events, tied_risk = np.zeros(moment.size + 1), np.zeros(moment.size, np.int64), np.zeros(moment.size)
    for sample in range(moment.size):
        if rows[sample]:
            at_risk[moment[sample]] += risk[sample]
            events[moment[sample]] += event[sample]
            tied_risk[moment[sample]] += event[sample] * risk[sample]
    for now in range(moment.size - 1, -1, -1):
        at_risk[now] += at_risk[now + 1]
    before, steps, own_steps = np.zeros(moment.size + 1), np.zeros(moment.size), np.zeros(moment.size)
    for now in range(moment.size):
        for earlier in range(events[now]):
            gone = earlier / events[now] if is_efron else 0.0
            steps[now] += 1 / (at_risk[now] - gone * tied_risk[now])
            own_steps[now] += (1 - gone) / (at_risk[now] - gone * tied_risk[now])
        before[now + 1] = before[now] + steps[now]
    residual, step, excess = np.zeros(moment.size), np.zeros(moment.size), 0.0
    for sample in range(moment.size):
        now = moment[sample]
        step[sample] = steps[now]
        if rows[sample]:
            hazard = before[now] + (own_steps[now] if event[sample] else steps[now])
            residual[sample] = event[sample] - risk[sample] * hazard
            excess += max(residual[sample], 0.0)
    for sample in range(moment.size):
        residual[sample] = residual[sample] / excess if excess > _ROUNDING else 0.0
    return residual, step


@kernel(fastmath={"reassoc"})
def _fit_genes(values: Floats, genes: Ints, rows: Flags, residual: Floats) -> Floats:
    """The fields of `Model` as rows: the mean, the weighted means of the worse and of the better, and the SD."""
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
def _chance_of_reversal(first_risk: float, later_risk: float, step: float) -> float:
    """Given that just one of two has the event in a step of the hazard. Each one's odds are exp(risk * step) - 1."""
    if first_risk == later_risk or step == 0:
        return later_risk / (first_risk + later_risk)
    first_odds = math.expm1(min(first_risk * step, _LARGEST_LOG_RISK))
    later_odds = math.expm1(min(later_risk * step, _LARGEST_LOG_RISK))
    return later_odds / (first_odds + later_odds)


@kernel()
def _concordance(scores: Floats, time: Floats, event: Flags, risk: Floats, step: Floats) -> Floats:
    """Harrell's C of each column, or 0.5 if no pair can be compared.

    A pair counts by the chance, going by the covariates, that the other patient would have had the event first. So
    a score that only repeats the covariates has 0.5, and without covariates all pairs count alike.
    """
    balance, total = np.zeros(scores.shape[1]), 0.0
    for first in range(time.size):
        if not event[first]:
            continue
        for later in range(time.size):
            if time[later] > time[first] or (time[later] == time[first] and not event[later]):
                weight = _chance_of_reversal(risk[first], risk[later], step[first])
                total += weight
                for cell in range(balance.size):
                    gap = scores[first, cell] - scores[later, cell]
                    balance[cell] += (weight if gap > 0 else 0.0) - (weight if gap < 0 else 0.0)
    for cell in range(balance.size):
        balance[cell] = 0.5 + balance[cell] / (2 * total) if total else 0.5
    return balance
