"""The Cox partial likelihood and its derivatives, with strata."""

import math
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.survival.ties import efron_risk_sum


class CoxSample(NamedTuple):
    """The data of a Cox model, sorted by stratum and then by time, with events before censorings at the same time.

    `terms` has shape (n_patients, n_terms). Ties are handled by Efron's method if `is_efron`, and otherwise by
    Breslow's.
    """

    time: Floats
    event: Flags
    stratum: Ints
    terms: Floats
    is_efron: bool

    def predict(self, coefficients: Floats) -> Floats:
        """Return the linear predictor."""
        # BLAS is avoided because its threads stall on a busy machine, and it may round equal rows differently.
        return np.einsum("ij,j->i", self.terms, coefficients)

    def take(self, rows: Ints | Flags) -> "CoxSample":
        return CoxSample(self.time[rows], self.event[rows], self.stratum[rows], self.terms[rows], self.is_efron)


def partial_likelihood(
    sample: CoxSample, coefficients: Floats, score: Floats, information: Floats, time_weight: Floats | None = None
) -> float:
    """Return the log partial likelihood, and write its derivatives to `score` and `information`.

    Parameters
    ----------
    sample : CoxSample
    coefficients, score : ndarray, shape (n_terms,)
    information : ndarray, shape (n_terms, n_terms)
    time_weight : ndarray, shape (n_patients,), optional
        A function of time, evaluated at each patient's time. It multiplies that time's contribution to all three
        results.
    """
    score[:], information[:] = 0, 0
    time_weight = np.ones(sample.time.size) if time_weight is None else time_weight
    return _accumulate_backwards(sample, sample.predict(coefficients), time_weight, score, information)


@kernel(fastmath={"reassoc", "contract"})
def _accumulate_backwards(
    sample: CoxSample, predictor: Floats, time_weight: Floats, score: Floats, information: Floats
) -> float:
    """Accumulate the likelihood from the last time to the first, updating the risk set's mean and covariance.

    The total risk is kept as a logarithm, and the moments are updated in centred form. Running sums of risk * z z'
    would overflow or cancel where one patient's covariate is an outlier.
    """
    time, stratum, size = sample.time, sample.stratum, score.size
    mean, covariance, deviation = np.zeros(size), np.zeros((size, size)), np.zeros(size)
    # These describe the risk set without the tied events.
    mean_before, covariance_before = np.zeros(size), np.zeros((size, size))
    likelihood = log_total = log_total_before = tied_weight = 0.0
    n_tied = 0
    for patient in range(time.size - 1, -1, -1):
        if patient == time.size - 1 or stratum[patient] != stratum[patient + 1]:
            log_total = predictor[patient] - 1000  # The risk set is empty, and exp(-1000) is 0.
            for term in range(size):
                mean[term] = sample.terms[patient, term]
        is_last_of_time = patient == 0 or time[patient - 1] != time[patient] or stratum[patient - 1] != stratum[patient]
        if sample.event[patient] and n_tied == 0 and not is_last_of_time:
            log_total_before = log_total
            for term in range(size):
                mean_before[term] = mean[term]
                for other in range(size):
                    covariance_before[term, other] = covariance[term, other]

        old_fraction, new_fraction, log_total = _add_log_risks(log_total, predictor[patient])
        for term in range(size):
            deviation[term] = sample.terms[patient, term] - mean[term]
            mean[term] += new_fraction * deviation[term]
        for term in range(size):
            for other in range(size):
                covariance[term, other] = old_fraction * (
                    covariance[term, other] + new_fraction * deviation[term] * deviation[other]
                )
        if not sample.event[patient]:
            continue

        weight = time_weight[patient]
        likelihood += weight * predictor[patient]
        for term in range(size):
            # Add this event's deviation from the new mean, and correct the earlier tied events for the change of mean.
            score[term] += (weight * old_fraction - tied_weight * new_fraction) * deviation[term]
        n_tied += 1
        tied_weight += weight
        if not is_last_of_time:
            continue

        likelihood -= tied_weight * log_total
        for term in range(size):
            for other in range(size):
                information[term, other] += tied_weight * covariance[term, other]
        if sample.is_efron and n_tied > 1:
            log_size, fraction, mixing = _mixture_means(n_tied, math.exp(log_total_before - log_total))
            likelihood -= tied_weight * log_size
            for term in range(size):
                shift = mean[term] - mean_before[term]
                score[term] += tied_weight * fraction * shift
                for other in range(size):
                    within = fraction * (covariance_before[term, other] - covariance[term, other])
                    between = mixing * shift * (mean[other] - mean_before[other])
                    information[term, other] += tied_weight * (within + between)
        n_tied, tied_weight = 0, 0.0
    return likelihood


@inner()
def _add_log_risks(log_old: float, log_new: float) -> tuple[float, float, float]:
    """Return the fractions that two risks make of their sum, and the logarithm of that sum."""
    ratio = math.exp(-abs(log_new - log_old))
    larger = 1 / (1 + ratio)
    if log_new > log_old:
        return ratio * larger, larger, log_new + math.log1p(ratio)
    return larger, ratio * larger, log_old + math.log1p(ratio)


@inner()
def _mixture_means(n_tied: int, untied: float) -> tuple[float, float, float]:
    """Return the means of log(R_k / R), s_k and s_k (1 - s_k) over Efron's steps k.

    The risk set of step k, with total risk R_k, is a mixture of the whole risk set and the risk set without the tied
    events. The latter has the fraction `untied` of the whole risk R, and the weight s_k in the mixture.
    """
    log_size = fractions = mixing = 0.0
    for step in range(n_tied):
        size = efron_risk_sum(1.0, 1 - untied, step, n_tied)
        fraction = step / n_tied * untied / size
        log_size += math.log(size)
        fractions += fraction
        mixing += fraction * (1 - fraction)
    return log_size / n_tied, fractions / n_tied, mixing / n_tied
