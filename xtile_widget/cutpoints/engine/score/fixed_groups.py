"""The score statistic of fixed groups under no effect, without the normal approximation that fails for few events.

With a_i the groups' terms less their projection on the null model's, the efficient score is the sum over events of
a_i - (the mean of a among those at risk). A replicate keeps the risk sets, and gives each event to one patient at risk
with a probability proportional to their fitted risk. A yes/no outcome is drawn from its fitted probabilities. The
terms are whitened, so the statistic is the squared length of the score.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.criterion import EarlyStop, Precision
from xtile_widget.cutpoints.engine.score.exact import group_covariance
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.engine.shuffling import next_bits, stream
from xtile_widget.cutpoints.engine.tiles import TIE


class Trials(NamedTuple):
    """Each trial picks one row of `terms`, and adds `scale` times that row to the score.

    Its candidates are the rows from `first` to `stop`, and those from `start` to `first` with their weights times
    `fading`. `later` sums the weights from each row to `stop`, and `earlier` from `start` to each row, inclusive.
    """

    terms: Floats
    later: Floats
    earlier: Floats
    start: Ints
    first: Ints
    stop: Ints
    fading: Floats
    scale: Floats
    expected: Floats  # The mean of the sum over all trials, less any known bias of the score.
    seed: int

    @property
    def method(self) -> str:
        return "resampled events"

    @property
    def cost(self) -> int:
        return 5

    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        return _statistics(self, start, stop, early)


def resampled_events(model: NullModel, groups: Ints, least: float, seed: int) -> Trials:
    """For a hazard model. Tied events are scaled as in the multiplier method."""
    sets, strata, risk = model.sets, model.information.strata, model.risk
    terms, bias = _efficient_terms(model, groups, least)
    events = np.flatnonzero(model.jump)
    moment, scale = sets.moment[events], model.jump[events]
    stratum = np.searchsorted(strata, events, side="right") - 1
    means = sets.at_risk(risk[:, None] * terms)[moment] / sets.at_risk(risk)[moment, None]
    later = np.concatenate([each[::-1].cumsum()[::-1] for each in np.split(risk, strata[1:-1])])
    earlier = np.concatenate([each.cumsum() for each in np.split(risk * sets.lingering, strata[1:-1])])
    ranges = strata[stratum], sets.starts[moment], strata[stratum + 1]
    return Trials(terms, later, earlier, *ranges, sets.uncensored[moment], scale, scale @ means - bias, seed)


def resampled_outcomes(model: NullModel, response: Floats, groups: Ints, least: float, seed: int) -> Trials:
    """For a yes/no outcome. Each patient is a trial between a row of zeros and their own terms."""
    (terms, _), chance = _efficient_terms(model, groups, least), np.clip(response - model.residual, 0, 1)
    # The intercepts of the strata are terms of the model too.
    means = model.sets.at_moments(model.risk[:, None] * terms) / np.maximum(model.mass, 1e-300)[:, None]
    terms = terms - means[model.sets.moment]
    rows = np.stack([np.zeros_like(terms), terms], axis=1).reshape(2 * chance.size, -1)
    later, first = np.column_stack([np.ones(chance.size), chance]).ravel(), 2 * np.arange(chance.size)
    ones = np.ones(chance.size)
    return Trials(rows, later, np.zeros(later.size), first, first, first + 2, ones, ones, chance @ terms, seed)


def _efficient_terms(model: NullModel, groups: Ints, least: float) -> tuple[Floats, Floats]:
    """Patients x degrees of freedom, and the bias of their score."""
    count = int(groups.max()) + 1
    variances, directions = np.linalg.eigh(group_covariance(model.information, groups, count)[:-1, :-1])
    whitening = np.vstack([directions / np.sqrt(np.maximum(variances, least)), np.zeros(count - 1)])
    by_patient = whitening[:, variances > least][groups]
    return np.ascontiguousarray(model.efficient(by_patient)), np.broadcast_to(model.bias, groups.size) @ by_patient


@inner()
def _pick(trials: Trials, trial: int, uniform: float) -> int:
    """By bisection of the running sums."""
    start, first = trials.start[trial], trials.first[trial]
    own = trials.later[first]
    target = uniform * (own + (trials.fading[trial] * trials.earlier[first - 1] if first > start else 0.0))
    if target < own:
        low, high = first, trials.stop[trial] - 1
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if trials.later[middle] > target else (low, middle - 1)
        return low
    target = (target - own) / trials.fading[trial]
    low, high = start, first - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if trials.earlier[middle] > target else (middle + 1, high)
    return low


@kernel()
def _statistics(trials: Trials, start: int, stop: int, early: EarlyStop) -> Floats:
    statistics, score, reached = np.zeros(stop - start), np.zeros(trials.expected.size), 0
    for draw in range(start, stop):
        state = stream(trials.seed, draw)
        for term in range(score.size):
            score[term] = -trials.expected[term]
        for trial in range(trials.scale.size):
            state, bits = next_bits(state)
            row = _pick(trials, trial, (bits >> np.uint64(11)) * 2.0**-53)
            for term in range(score.size):
                score[term] += trials.scale[trial] * trials.terms[row, term]
        for term in range(score.size):
            statistics[draw - start] += score[term] ** 2
        reached += statistics[draw - start] >= early.statistic * (1 - TIE)
        if reached == early.times or is_stopped():
            return statistics[: draw - start + 1]
    return statistics
