"""The score statistic of fixed groups under no effect, without the normal approximation that fails for few events.

With a_i the groups' terms less their projection on the null model's, the efficient score is the sum over events of
a_i - (the mean of a among those at risk). The terms are whitened, so the observed information is the identity.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints, inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.criterion import EarlyStop, Precision
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, group_covariance
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.engine.shuffling import draw_below, next_bits, stream
from xtile_widget.cutpoints.engine.tiles import TIE


class ReassignedTimes(NamedTuple):
    """The permutation algorithm of MacKenzie and Abrahamowicz (2002), for a hazard model.

    A replicate reassigns each stratum's observed times, earliest first. An event goes to one of the remaining patients
    with probability proportional to their fitted hazard, and any other time to one of them at random. The information
    is computed again too. Holding it fixed would give too small a P value, because a small group whose patients fail
    early contributes little information.
    """

    moments: Floats  # By patient: their risk, times 1, their terms, and the products of those.
    terms: Floats
    order: Ints  # The rows whose times are reassigned, in turn.
    is_event: Flags
    lingering: Floats
    mass: Floats  # By row. It is 0 unless the row is the first of a time with events,
    events: Floats  # and so is this count.
    uncensored: Floats
    strata: Ints
    seed: int

    @property
    def method(self) -> str:
        return "resampled events"

    @property
    def cost(self) -> int:
        return 10

    @classmethod
    def of(cls, model: NullModel, is_event: Flags, groups: Ints, least: float, seed: int) -> "ReassignedTimes":
        sets, terms = model.sets, _efficient_terms(model, groups, least)
        products = (terms[:, :, None] * terms[:, None, :]).reshape(groups.size, -1)
        moments = model.risk[:, None] * np.column_stack([np.ones(groups.size), terms, products])
        # In Fine and Gray's model a competing event leaves its patient at risk, so those times go last.
        order = np.lexsort((~is_event, sets.moment, sets.lingering > 0, sets.stratum[sets.moment]))
        by_row = np.zeros((3, groups.size))
        by_row[:, sets.starts] = model.mass, sets.at_moments(is_event.astype(float)), sets.uncensored
        mass, events, uncensored = by_row
        strata = model.information.strata
        return cls(moments, terms, order, is_event, sets.lingering, mass, events, uncensored, strata, seed)

    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        return _reassigned_statistics(self, start, stop, early)


class RedrawnOutcomes(NamedTuple):
    """A replicate draws each patient's yes or no from their fitted probability."""

    terms: Floats
    chance: Floats
    seed: int

    @property
    def method(self) -> str:
        return "resampled events"

    @property
    def cost(self) -> int:
        return 1

    @classmethod
    def of(cls, model: NullModel, response: Floats, groups: Ints, least: float, seed: int) -> "RedrawnOutcomes":
        terms = _efficient_terms(model, groups, least)
        # The intercepts of the strata are terms of the model too.
        means = model.sets.at_moments(model.risk[:, None] * terms) / np.maximum(model.mass, 1e-300)[:, None]
        return cls(terms - means[model.sets.moment], np.clip(response - model.residual, 0, 1), seed)

    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        return _redrawn_statistics(self, start, stop, early)


def _efficient_terms(model: NullModel, groups: Ints, least: float) -> Floats:
    """Patients x degrees of freedom."""
    count = int(groups.max()) + 1
    variances, directions = np.linalg.eigh(group_covariance(model.information, groups, count)[:-1, :-1])
    whitening = np.vstack([directions / np.sqrt(np.maximum(variances, least)), np.zeros(count - 1)])
    return np.ascontiguousarray(model.efficient(whitening[:, variances > least][groups]))


@inner(forceinline=True)
def _uniform(state: np.uint64) -> tuple[np.uint64, float]:
    state, bits = next_bits(state)
    return state, (bits >> np.uint64(11)) * 2.0**-53


@inner()
def _reassign(null: ReassignedTimes, stratum: int, state: np.uint64, tree: Floats, work: Ints) -> np.uint64:
    """Give each row of a stratum a patient, in `work[0]`. `tree` sums the remaining patients' risks in pairs."""
    first, size = null.strata[stratum], null.strata[stratum + 1] - null.strata[stratum]
    patients, remaining, places = work[0], work[1], work[2]
    for patient in range(size):
        tree[size + patient], remaining[patient], places[patient] = null.moments[first + patient, 0], patient, patient
    for node in range(size - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]
    for turn in range(size):
        row, last = null.order[first + turn], size - turn - 1
        if null.is_event[row] and tree[1] > 0:
            state, share = _uniform(state)
            node, target = 1, share * tree[1]
            while node < size:
                is_right = target >= tree[2 * node] and tree[2 * node + 1] > 0
                node, target = 2 * node + is_right, target - is_right * tree[2 * node]
            patient = node - size
        else:
            state, place = draw_below(state, last + 1)
            patient = remaining[place]
        remaining[places[patient]], places[remaining[last]] = remaining[last], places[patient]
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
    size, rows = score.size, range(null.strata[stratum + 1] - 1, null.strata[stratum] - 1, -1)
    later, lingering, means = sums[0], sums[1], sums[2]
    for column in range(later.size):
        later[column] = lingering[column] = 0.0
    for row in rows:
        if null.lingering[row]:
            for column in range(later.size):
                lingering[column] += null.lingering[row] * null.moments[patients[row], column]
    for row in rows:
        for column in range(later.size):
            later[column] += null.moments[patients[row], column]
            lingering[column] -= null.lingering[row] * null.moments[patients[row], column]
        if null.is_event[row]:
            for term in range(size):
                score[term] += null.terms[patients[row], term]
        if null.events[row]:
            total = max(later[0] + null.uncensored[row] * lingering[0], 1e-300)
            for column in range(later.size):
                means[column] = (later[column] + null.uncensored[row] * lingering[column]) / total
            for term in range(size):
                score[term] -= null.events[row] * means[1 + term]
                for other in range(size):
                    covariance = means[1 + size * (1 + term) + other] - means[1 + term] * means[1 + other]
                    information[term, other] += null.mass[row] * covariance


@inner()
def _take_statistic(score: Floats, information: Floats) -> float:
    """By elimination, which leaves both at 0 for the next replicate."""
    statistic = 0.0
    for term in range(score.size):
        if information[term, term] > SINGULAR:
            statistic += score[term] ** 2 / information[term, term]
            for later in range(term + 1, score.size):
                slope = information[later, term] / information[term, term]
                score[later] -= slope * score[term]
                for other in range(term + 1, score.size):
                    information[later, other] -= slope * information[term, other]
        score[term] = 0.0
        for other in range(score.size):
            information[term, other] = 0.0
    return statistic


@kernel()
def _reassigned_statistics(null: ReassignedTimes, start: int, stop: int, early: EarlyStop) -> Floats:
    n, size = null.terms.shape
    statistics, score, information, reached = np.zeros(stop - start), np.zeros(size), np.zeros((size, size)), 0
    tree, work, sums = np.zeros(2 * n), np.zeros((3, n), np.int64), np.zeros((3, null.moments.shape[1]))
    for draw in range(start, stop):
        state = stream(null.seed, draw)
        for stratum in range(null.strata.size - 1):
            state = _reassign(null, stratum, state, tree, work)
            _add_stratum(null, stratum, work[0], sums, score, information)
        statistics[draw - start] = _take_statistic(score, information)
        reached += statistics[draw - start] >= early.statistic * (1 - TIE)
        if reached == early.times or is_stopped():
            return statistics[: draw - start + 1]
    return statistics


@kernel()
def _redrawn_statistics(null: RedrawnOutcomes, start: int, stop: int, early: EarlyStop) -> Floats:
    statistics, score, reached = np.zeros(stop - start), np.zeros(null.terms.shape[1]), 0
    for draw in range(start, stop):
        state = stream(null.seed, draw)
        for patient in range(null.chance.size):
            state, share = _uniform(state)
            for term in range(score.size):
                score[term] += ((share < null.chance[patient]) - null.chance[patient]) * null.terms[patient, term]
        for term in range(score.size):
            statistics[draw - start] += score[term] ** 2
            score[term] = 0.0
        reached += statistics[draw - start] >= early.statistic * (1 - TIE)
        if reached == early.times or is_stopped():
            return statistics[: draw - start + 1]
    return statistics
