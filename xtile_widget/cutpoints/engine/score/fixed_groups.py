"""Monte Carlo null distributions of the score statistic of prespecified groups.

They replace the chi-square approximation, which fails when a group has few events. Let a_i be the group indicators
minus their projection on the null model's terms. The efficient score is the sum over events of a_i minus the mean of a
in the risk set. The a_i are whitened, so that the observed information is the identity.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.execution.stopping import is_stopped
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.random_numbers import next_bits, random_below, replicate_state
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE


class ReassignedTimes(NamedTuple):
    """The permutation algorithm of MacKenzie and Abrahamowicz (2002), for a proportional hazards model.

    A replicate reassigns each stratum's observed times, earliest first. An event goes to one of the remaining patients
    with probability proportional to their fitted hazard, and any other time to one of them at random. The information
    is computed again too. Holding it fixed would give too small a P value, because a small group whose patients fail
    early contributes little information.

    Attributes
    ----------
    moments : ndarray, shape (n_patients, 1 + n_terms + n_terms^2)
        Each patient's relative hazard, multiplied by 1, by a_i and by a_i a_i'.
    terms : ndarray, shape (n_patients, n_terms)
        a_i.
    order : ndarray, shape (n_patients,)
        The rows of the observed times, in the order in which they are reassigned.
    is_event, inverse_censoring : ndarray, shape (n_patients,)
        For each observed time: whether it is an event, and its value in `RiskSets`.
    event_count, events, censoring_survival : ndarray, shape (n_patients,)
        In the first row of each distinct time: `NullModel.event_count`, the uncorrected number of events, and G(t-).
        They are 0 in the other rows.
    strata : ndarray, shape (n_strata + 1,)
    seed : int
    """

    moments: Floats
    terms: Floats
    order: Ints
    is_event: Flags
    inverse_censoring: Floats
    event_count: Floats
    events: Floats
    censoring_survival: Floats
    strata: Ints
    seed: int

    @classmethod
    def of(cls, model: NullModel, is_event: Flags, groups: Ints, min_variance: float, seed: int) -> "ReassignedTimes":
        sets, terms = model.sets, _efficient_terms(model, groups, min_variance)
        products = (terms[:, :, None] * terms[:, None, :]).reshape(groups.size, -1)
        moments = model.risk[:, None] * np.column_stack([np.ones(groups.size), terms, products])
        # In the Fine-Gray model a patient remains at risk after a competing event, so those times are reassigned last.
        order = np.lexsort((~is_event, sets.time_index, sets.inverse_censoring > 0, sets.stratum[sets.time_index]))
        by_row = np.zeros((3, groups.size))
        by_row[:, sets.starts] = model.event_count, sets.sum_by_time(is_event.astype(float)), sets.censoring_survival
        event_count, events, censoring_survival = by_row
        strata = model.information.strata
        return cls(
            moments,
            terms,
            order,
            is_event,
            sets.inverse_censoring,
            event_count,
            events,
            censoring_survival,
            strata,
            seed,
        )

    def maxima(self, start: int, stop: int, precision: SearchPrecision, early: EarlyStop) -> Floats:
        return _reassigned_statistics(self, start, stop, early)


class BernoulliNull(NamedTuple):
    """A parametric bootstrap of a binary outcome, which is sampled from each patient's fitted probability."""

    terms: Floats
    probability: Floats
    seed: int

    @classmethod
    def of(cls, model: NullModel, response: Floats, groups: Ints, min_variance: float, seed: int) -> "BernoulliNull":
        terms = _efficient_terms(model, groups, min_variance)
        # The intercepts of the strata are terms of the model too.
        means = model.sets.sum_by_time(model.risk[:, None] * terms) / np.maximum(model.event_count, 1e-300)[:, None]
        return cls(terms - means[model.sets.time_index], np.clip(response - model.residual, 0, 1), seed)

    def maxima(self, start: int, stop: int, precision: SearchPrecision, early: EarlyStop) -> Floats:
        return _bernoulli_statistics(self, start, stop, early)


def _efficient_terms(model: NullModel, groups: Ints, min_variance: float) -> Floats:
    """Return the whitened a_i, shape (n_patients, degrees of freedom)."""
    count = int(groups.max()) + 1
    variances, directions = np.linalg.eigh(group_covariance(model.information, groups, count)[:-1, :-1])
    whitening = np.vstack([directions / np.sqrt(np.maximum(variances, min_variance)), np.zeros(count - 1)])
    return np.ascontiguousarray(model.adjust_terms(whitening[:, variances > min_variance][groups]))


@inner(forceinline=True)
def _uniform(state: np.uint64) -> tuple[np.uint64, float]:
    state, bits = next_bits(state)
    return state, (bits >> np.uint64(11)) * 2.0**-53


@inner()
def _reassign(null: ReassignedTimes, stratum: int, state: np.uint64, tree: Floats, work: Ints) -> np.uint64:
    """Assign a patient to each observed time of a stratum, in `work[0]`, and return the generator's next state.

    `tree` is a binary tree of sums of the remaining patients' relative hazards.
    """
    first, size = null.strata[stratum], null.strata[stratum + 1] - null.strata[stratum]
    patients, remaining, positions = work[0], work[1], work[2]
    for patient in range(size):
        tree[size + patient], remaining[patient], positions[patient] = (
            null.moments[first + patient, 0],
            patient,
            patient,
        )
    for node in range(size - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]
    for step in range(size):
        row, last = null.order[first + step], size - step - 1
        if null.is_event[row] and tree[1] > 0:
            state, uniform = _uniform(state)
            node, target = 1, uniform * tree[1]
            while node < size:
                is_right = target >= tree[2 * node] and tree[2 * node + 1] > 0
                node, target = 2 * node + is_right, target - is_right * tree[2 * node]
            patient = node - size
        else:
            state, position = random_below(state, last + 1)
            patient = remaining[position]
        remaining[positions[patient]], positions[remaining[last]] = remaining[last], positions[patient]
        patients[row], node = first + patient, size + patient
        tree[node] = 0.0
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]
    return state


@inner()
def _add_stratum(
    null: ReassignedTimes, stratum: int, patients: Ints, sums: Floats, score: Floats, information: Floats
) -> None:
    """Add one stratum's score and information, with its times assigned to `patients`."""
    size = null.terms.shape[1]
    rows = range(null.strata[stratum + 1] - 1, null.strata[stratum] - 1, -1)
    later, competing, means = sums[0], sums[1], sums[2]
    for column in range(later.size):
        later[column] = competing[column] = 0.0
    for row in rows:
        if null.inverse_censoring[row]:
            for column in range(later.size):
                competing[column] += null.inverse_censoring[row] * null.moments[patients[row], column]
    for row in rows:
        for column in range(later.size):
            later[column] += null.moments[patients[row], column]
            competing[column] -= null.inverse_censoring[row] * null.moments[patients[row], column]
        if null.is_event[row]:
            for term in range(size):
                score[term] += null.terms[patients[row], term]
        if null.events[row]:
            total = max(later[0] + null.censoring_survival[row] * competing[0], 1e-300)
            for column in range(later.size):
                means[column] = (later[column] + null.censoring_survival[row] * competing[column]) / total
            for term in range(size):
                score[term] -= null.events[row] * means[1 + term]
                for other in range(size):
                    covariance = means[1 + size * (1 + term) + other] - means[1 + term] * means[1 + other]
                    information[term, other] += null.event_count[row] * covariance


@kernel()
def _reassigned_statistics(null: ReassignedTimes, start: int, stop: int, early: EarlyStop) -> Floats:
    n, size = null.terms.shape
    statistics, reached = np.zeros(stop - start), 0
    tree = np.zeros(2 * n)
    work = np.zeros((3, n), np.int64)
    sums = np.zeros((3, null.moments.shape[1]))
    for replicate in range(start, stop):
        state = replicate_state(null.seed, replicate)
        # The extra entry stands for the reference group, which `quadratic_form` omits.
        score, information = np.zeros(size + 1), np.zeros((size + 1, size + 1))
        for stratum in range(null.strata.size - 1):
            state = _reassign(null, stratum, state, tree, work)
            _add_stratum(null, stratum, work[0], sums, score, information)
        statistics[replicate - start] = quadratic_form(score, information, SINGULAR)[0]
        reached += statistics[replicate - start] >= early.statistic * (1 - TIE_TOLERANCE)
        if reached == early.times or is_stopped():
            return statistics[: replicate - start + 1]
    return statistics


@kernel()
def _bernoulli_statistics(null: BernoulliNull, start: int, stop: int, early: EarlyStop) -> Floats:
    statistics = np.zeros(stop - start)
    score = np.zeros(null.terms.shape[1])
    reached = 0
    for replicate in range(start, stop):
        state = replicate_state(null.seed, replicate)
        for patient in range(null.probability.size):
            state, uniform = _uniform(state)
            for term in range(score.size):
                score[term] += ((uniform < null.probability[patient]) - null.probability[patient]) * null.terms[
                    patient, term
                ]
        for term in range(score.size):
            statistics[replicate - start] += score[term] ** 2
            score[term] = 0.0
        reached += statistics[replicate - start] >= early.statistic * (1 - TIE_TOLERANCE)
        if reached == early.times or is_stopped():
            return statistics[: replicate - start + 1]
    return statistics
