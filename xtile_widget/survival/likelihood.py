"""Cox's partial likelihood for any terms, with case weights and strata."""

import math
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints, inner, kernel


class Sample(NamedTuple):
    """Patients in order of stratum, then of time, with events before the censored of the same time."""

    time: Floats
    event: Flags
    stratum: Ints
    weight: Floats
    terms: Floats
    is_efron: bool

    def predict(self, coefficients: Floats) -> Floats:
        # Not by BLAS: its threads stall on a busy machine, and it may round equal rows differently.
        return np.einsum("ij,j->i", self.terms, coefficients)

    def take(self, rows: Ints | Flags) -> "Sample":
        return Sample(
            self.time[rows], self.event[rows], self.stratum[rows], self.weight[rows], self.terms[rows], self.is_efron
        )


def evaluate(
    sample: Sample, coefficients: Floats, score: Floats, information: Floats, emphasis: Floats | None = None
) -> float:
    """Return the log likelihood, and fill in its score and information.

    `emphasis` has a factor for each patient's time, by which that time's part in all three is multiplied.
    """
    score[:], information[:] = 0, 0
    emphasis = np.ones(sample.time.size) if emphasis is None else emphasis
    predictor = sample.predict(coefficients)
    return _sweep(sample, predictor, predictor + np.log(sample.weight), emphasis, score, information)


@kernel(fastmath={"reassoc", "contract"})
def _sweep(
    sample: Sample, predictor: Floats, log_risk: Floats, emphasis: Floats, score: Floats, information: Floats
) -> float:
    """From the last time to the first, keep the risk set's log total risk and its terms' mean and covariance.

    Running sums of risk x x' would overflow or cancel where one patient's value is far from the others'.
    """
    time, stratum, size = sample.time, sample.stratum, score.size
    mean, covariance, gap = np.zeros(size), np.zeros((size, size)), np.zeros(size)
    mean_before, covariance_before = np.zeros(size), np.zeros((size, size))  # Before the tied events joined.
    likelihood = log_total = log_total_before = tied_weight = 0.0
    ties = 0
    for patient in range(time.size - 1, -1, -1):
        if patient == time.size - 1 or stratum[patient] != stratum[patient + 1]:
            log_total = log_risk[patient] - 1000  # An empty set: exp(-1000) is 0.
            for term in range(size):
                mean[term] = sample.terms[patient, term]
        is_last_of_time = patient == 0 or time[patient - 1] != time[patient] or stratum[patient - 1] != stratum[patient]
        if sample.event[patient] and ties == 0 and not is_last_of_time:
            log_total_before = log_total
            for term in range(size):
                mean_before[term] = mean[term]
                for other in range(size):
                    covariance_before[term, other] = covariance[term, other]

        old_share, new_share, log_total = _join(log_total, log_risk[patient])
        for term in range(size):
            gap[term] = sample.terms[patient, term] - mean[term]
            mean[term] += new_share * gap[term]
        for term in range(size):
            for other in range(size):
                covariance[term, other] = old_share * (covariance[term, other] + new_share * gap[term] * gap[other])
        if not sample.event[patient]:
            continue

        weight = sample.weight[patient] * emphasis[patient]
        likelihood += weight * predictor[patient]
        for term in range(size):
            # This event's distance from the new mean, less the mean's move for the tied events already counted.
            score[term] += (weight * old_share - tied_weight * new_share) * gap[term]
        ties += 1
        tied_weight += weight
        if not is_last_of_time:
            continue

        likelihood -= tied_weight * log_total
        for term in range(size):
            for other in range(size):
                information[term, other] += tied_weight * covariance[term, other]
        if sample.is_efron and ties > 1:
            log_size, share, mixing = _efron_means(ties, math.exp(log_total_before - log_total))
            likelihood -= tied_weight * log_size
            for term in range(size):
                shift = mean[term] - mean_before[term]
                score[term] += tied_weight * share * shift
                for other in range(size):
                    within = share * (covariance_before[term, other] - covariance[term, other])
                    between = mixing * shift * (mean[other] - mean_before[other])
                    information[term, other] += tied_weight * (within + between)
        ties, tied_weight = 0, 0.0
    return likelihood


@inner()
def _join(log_old: float, log_new: float) -> tuple[float, float, float]:
    """The shares that two risks have of their sum, and its logarithm."""
    ratio = math.exp(-abs(log_new - log_old))
    larger = 1 / (1 + ratio)
    if log_new > log_old:
        return ratio * larger, larger, log_new + math.log1p(ratio)
    return larger, ratio * larger, log_old + math.log1p(ratio)


@inner()
def _efron_means(ties: int, untied: float) -> tuple[float, float, float]:
    """Efron's risk sets are mixtures of the whole set and the set without the tied events, which has `untied` of
    its risk. Return the means over them of the log relative size, of the latter's share s, and of s (1 - s).
    """
    log_size = shares = mixing = 0.0
    for removed in range(ties):
        size = 1 - removed / ties * (1 - untied)
        share = removed / ties * untied / size
        log_size += math.log(size)
        shares += share
        mixing += share * (1 - share)
    return log_size / ties, shares / ties, mixing / ties
