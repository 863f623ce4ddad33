"""The null distribution of the maximally selected score statistic, by the multiplier method.

Each event is multiplied by an independent standard normal variate. The marker, the covariates and the risk sets stay as
observed, so the information is the same in every replicate. Replicates are computed in batches, one in each lane of a
vector instruction.

References
----------
Lin DY, Wei LJ, Ying Z. Checking the Cox model with cumulative sums of martingale-based residuals. Biometrika
1993;80:557-572.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Integer
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.execution.stopping import is_stopped
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.random_numbers import next_bits, replicate_state
from xtile_widget.cutpoints.engine.score.boxes import Dimensions, search_boxes, workspace
from xtile_widget.cutpoints.engine.score.model import InformationMatrix, ScoreIncrements
from xtile_widget.cutpoints.engine.score.paths import ScoreProcess
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE

LANES = 16
QUANTILES = 1 << 12


@cache
def normal_quantiles() -> Floats:
    """Return equally likely normal quantiles with mean 0 and variance 1. Sampling one takes twelve random bits."""
    from scipy.special import ndtri

    values = ndtri((np.arange(QUANTILES) + 0.5) / QUANTILES)
    return values / values.std()


class Multipliers(NamedTuple):
    """The source of multiplier replicates.

    `precomputed`, shape (n_batches, n_patients, LANES), holds the first batches if many markers share them.
    """

    increments: ScoreIncrements
    quantiles: Floats
    seed: int
    precomputed: Floats


@kernel(fastmath={"reassoc", "contract"})
def simulate_batch(source: Multipliers, batch: Integer, scores: Floats) -> None:
    """Fill `scores`, shape (n_patients, LANES), with each patient's score in the replicates from `batch * LANES`."""
    model, state = source.increments, replicate_state(source.seed, batch)
    terms = model.projection.shape[1]
    fitted, rows = np.zeros((terms, LANES)), np.zeros((4, LANES))
    normal, events, hazard, weighted_hazard = rows[0], rows[1], rows[2], rows[3]
    for stratum in range(model.strata.size - 1):
        for lane in range(LANES):
            hazard[lane] = weighted_hazard[lane] = 0.0
        for time_index in range(model.strata[stratum], model.strata[stratum + 1]):
            for lane in range(LANES):
                events[lane] = 0.0
            for patient in range(model.starts[time_index], model.starts[time_index + 1]):
                row = scores[patient]
                increment = model.increment[patient]
                interaction = model.interaction[patient]
                if increment == 0:
                    for lane in range(LANES):
                        row[lane] = 0.0
                    continue
                for quarter in range(LANES // 4):
                    state, bits = next_bits(state)
                    for part in range(4):
                        normal[4 * quarter + part] = (
                            increment * source.quantiles[(bits >> np.uint64(16 * part)) % np.uint64(QUANTILES)]
                        )
                for lane in range(LANES):
                    events[lane] += normal[lane]
                    row[lane] = interaction * normal[lane]
                for term in range(terms):
                    centred, sums = model.centred[patient, term], fitted[term]
                    for lane in range(LANES):
                        sums[lane] += centred * normal[lane]
            step = model.inverse_total[time_index]
            weighted_step = model.inverse_total[time_index] * model.censoring_survival[time_index]
            for lane in range(LANES):
                hazard[lane] += step * events[lane]
                weighted_hazard[lane] += weighted_step * events[lane]
            for patient in range(model.starts[time_index], model.starts[time_index + 1]):
                row = scores[patient]
                weight = model.weight[patient]
                inverse_censoring = model.inverse_censoring[patient]
                for lane in range(LANES):
                    row[lane] -= weight * (hazard[lane] - inverse_censoring * weighted_hazard[lane])
        for patient in range(model.starts[model.strata[stratum]], model.starts[model.strata[stratum + 1]]):
            row = scores[patient]
            competing_weight = model.weight[patient] * model.inverse_censoring[patient]
            bias = model.score_bias[patient]
            for lane in range(LANES):
                row[lane] += bias - competing_weight * weighted_hazard[lane]
    for patient in range(len(scores)):
        row = scores[patient]
        for term in range(terms):
            projection, sums = model.projection[patient, term], fitted[term]
            for lane in range(LANES):
                row[lane] -= projection * sums[lane]


@inner()
def _batch(source: Multipliers, batch: int, buffer: Floats) -> Floats:
    if batch < len(source.precomputed):
        return source.precomputed[batch]
    simulate_batch(source, batch, buffer)
    return buffer


@inner(count_references=False, fastmath={"contract", "nnan", "nsz"})
def _largest_single_statistics(process: ScoreProcess, scores: Floats, sums: Floats, largest: Floats) -> None:
    for lane in range(LANES):
        sums[lane] = largest[lane] = 0.0
    for position in range(process.below[process.last]):
        patient = np.uint32(process.order[position])
        cutpoint = np.uint32(process.ranks[patient] + 1)
        precision = process.precision[cutpoint] if process.below[cutpoint] == position + 1 else 0.0
        # With a constant count, the compiler would unroll this loop and use no vector instructions.
        for lane in range(scores.shape[1]):
            total = sums[lane] + scores[patient, lane]
            statistic = total * total * precision
            sums[lane], largest[lane] = total, statistic if statistic > largest[lane] else largest[lane]


@kernel()
def single_cutpoint_maxima(
    process: ScoreProcess, source: Multipliers, start: int, stop: int, early: EarlyStop
) -> Floats:
    """Return the largest statistic of a single cut-point in replicates `start` to `stop`."""
    maxima = np.zeros(stop - start)
    buffer = np.empty((process.ranks.size, LANES))
    reached = 0
    sums, largest = np.zeros(LANES), np.zeros(LANES)
    for batch in range(start // LANES, (stop - 1) // LANES + 1):
        _largest_single_statistics(process, _batch(source, batch, buffer), sums, largest)
        for replicate in range(max(start, batch * LANES), min(stop, (batch + 1) * LANES)):
            maxima[replicate - start] = largest[replicate % LANES]
            reached += maxima[replicate - start] >= early.statistic * (1 - TIE_TOLERANCE)
            if reached == early.times or is_stopped():
                return maxima[: replicate - start + 1]
    return maxima


@inner(count_references=False)
def _cumulative_scores(process: ScoreProcess, scores: Floats, running: Floats, sums: Floats) -> None:
    for lane in range(LANES):
        running[lane] = 0.0
    for position in range(process.below[process.last]):
        patient = np.uint32(process.order[position])
        cutpoint = np.uint32(process.ranks[patient] + 1)
        for lane in range(LANES):
            sums[lane, cutpoint] = running[lane] = running[lane] + scores[patient, lane]


@kernel()
def several_cutpoint_maxima(
    model: InformationMatrix,
    process: ScoreProcess,
    source: Multipliers,
    dimensions: Dimensions,
    start: int,
    stop: int,
    precision: SearchPrecision,
    early: EarlyStop,
) -> Floats:
    """Return the largest statistic of several cut-points, to the given precision, in replicates `start` to `stop`."""
    maxima = np.zeros(stop - start)
    buffer = np.empty((process.ranks.size, LANES))
    reached = 0
    space = workspace(process, len(dimensions), np.bool_(True))
    sums = np.zeros((LANES, process.below.size))
    running = np.zeros(LANES)
    for batch in range(start // LANES, (stop - 1) // LANES + 1):
        _cumulative_scores(process, _batch(source, batch, buffer), running, sums)
        for replicate in range(max(start, batch * LANES), min(stop, (batch + 1) * LANES)):
            maxima[replicate - start] = search_boxes(
                model, process, sums[replicate % LANES], space, dimensions, precision
            )
            reached += maxima[replicate - start] >= early.statistic * (1 - TIE_TOLERANCE)
            if reached == early.times or is_stopped():
                return maxima[: replicate - start + 1]
    return maxima
