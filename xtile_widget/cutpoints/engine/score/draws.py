"""Scores under no effect, by the multipliers of Lin, Wei and Ying (1993).

Each event is weighted by a standard normal number. The marker, the covariates and who is at risk all stay as they
are, so the information does not change between draws. Several draws are made side by side, in lanes.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Whole, inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.criterion import EarlyStop, Precision
from xtile_widget.cutpoints.engine.score.boxes import Slots, search_boxes, workspace
from xtile_widget.cutpoints.engine.score.model import Increments, Information
from xtile_widget.cutpoints.engine.score.paths import Path
from xtile_widget.cutpoints.engine.shuffling import next_bits, stream
from xtile_widget.cutpoints.engine.tiles import TIE

LANES = 16
QUANTILES = 1 << 12


@cache
def normal_quantiles() -> Floats:
    """Equally likely values with mean 0 and variance 1. Picking one takes twelve random bits."""
    from scipy.special import ndtri

    values = ndtri((np.arange(QUANTILES) + 0.5) / QUANTILES)
    return values / values.std()


class Multipliers(NamedTuple):
    """`ready` has the first batches, if many markers share them."""

    increments: Increments
    quantiles: Floats
    seed: int
    ready: Floats


@kernel(fastmath={"reassoc", "contract"})
def draw_batch(source: Multipliers, batch: Whole, scores: Floats) -> None:
    """Fill `scores`, patients x lanes, with draws `batch * LANES` and on."""
    model, state = source.increments, stream(source.seed, batch)
    terms = model.projection.shape[1]
    fitted, rows = np.zeros((terms, LANES)), np.zeros((4, LANES))
    normal, own, hazard, faded = rows[0], rows[1], rows[2], rows[3]
    for stratum in range(model.strata.size - 1):
        for lane in range(LANES):
            hazard[lane] = faded[lane] = 0.0
        for moment in range(model.strata[stratum], model.strata[stratum + 1]):
            for lane in range(LANES):
                own[lane] = 0.0
            for patient in range(model.starts[moment], model.starts[moment + 1]):
                row, jump, multiplier = scores[patient], model.jump[patient], model.multiplier[patient]
                if jump == 0:
                    for lane in range(LANES):
                        row[lane] = 0.0
                    continue
                for quarter in range(LANES // 4):
                    state, bits = next_bits(state)
                    for part in range(4):
                        normal[4 * quarter + part] = (
                            jump * source.quantiles[(bits >> np.uint64(16 * part)) % np.uint64(QUANTILES)]
                        )
                for lane in range(LANES):
                    own[lane] += normal[lane]
                    row[lane] = multiplier * normal[lane]
                for term in range(terms):
                    centred, sums = model.centred[patient, term], fitted[term]
                    for lane in range(LANES):
                        sums[lane] += centred * normal[lane]
            step, fading = model.inverse_total[moment], model.inverse_total[moment] * model.uncensored[moment]
            for lane in range(LANES):
                hazard[lane] += step * own[lane]
                faded[lane] += fading * own[lane]
            for patient in range(model.starts[moment], model.starts[moment + 1]):
                row, weight, lingering = scores[patient], model.weight[patient], model.lingering[patient]
                for lane in range(LANES):
                    row[lane] -= weight * (hazard[lane] - lingering * faded[lane])
        for patient in range(model.starts[model.strata[stratum]], model.starts[model.strata[stratum + 1]]):
            row, staying, drift = (
                scores[patient],
                model.weight[patient] * model.lingering[patient],
                model.drift[patient],
            )
            for lane in range(LANES):
                row[lane] += drift - staying * faded[lane]
    for patient in range(len(scores)):
        row = scores[patient]
        for term in range(terms):
            projection, sums = model.projection[patient, term], fitted[term]
            for lane in range(LANES):
                row[lane] -= projection * sums[lane]


@inner()
def _batch(source: Multipliers, batch: int, fresh: Floats) -> Floats:
    if batch < len(source.ready):
        return source.ready[batch]
    draw_batch(source, batch, fresh)
    return fresh


@inner(_nrt=False, fastmath={"contract", "nnan", "nsz"})
def _largest_single_cuts(path: Path, scores: Floats, sums: Floats, largest: Floats) -> None:
    for lane in range(LANES):
        sums[lane] = largest[lane] = 0.0
    for place in range(path.below[path.last]):
        patient = np.uint32(path.order[place])
        cut = np.uint32(path.ranks[patient] + 1)
        precision = path.precision[cut] if path.below[cut] == place + 1 else 0.0
        for lane in range(scores.shape[1]):  # With a fixed count the compiler unrolls this, and uses no vectors.
            total = sums[lane] + scores[patient, lane]
            statistic = total * total * precision
            sums[lane], largest[lane] = total, statistic if statistic > largest[lane] else largest[lane]


@kernel()
def single_cut_maxima(path: Path, source: Multipliers, start: int, stop: int, early: EarlyStop) -> Floats:
    maxima, fresh, reached = np.zeros(stop - start), np.empty((path.ranks.size, LANES)), 0
    sums, largest = np.zeros(LANES), np.zeros(LANES)
    for batch in range(start // LANES, (stop - 1) // LANES + 1):
        _largest_single_cuts(path, _batch(source, batch, fresh), sums, largest)
        for draw in range(max(start, batch * LANES), min(stop, (batch + 1) * LANES)):
            maxima[draw - start] = largest[draw % LANES]
            reached += maxima[draw - start] >= early.statistic * (1 - TIE)
            if reached == early.times or is_stopped():
                return maxima[: draw - start + 1]
    return maxima


@inner(_nrt=False)
def _sum_below_cuts(path: Path, scores: Floats, running: Floats, sums: Floats) -> None:
    for lane in range(LANES):
        running[lane] = 0.0
    for place in range(path.below[path.last]):
        patient = np.uint32(path.order[place])
        cut = np.uint32(path.ranks[patient] + 1)
        for lane in range(LANES):
            sums[lane, cut] = running[lane] = running[lane] + scores[patient, lane]


@kernel()
def several_cut_maxima(
    model: Information,
    path: Path,
    source: Multipliers,
    slots: Slots,
    start: int,
    stop: int,
    precision: Precision,
    early: EarlyStop,
) -> Floats:
    maxima, fresh, reached = np.zeros(stop - start), np.empty((path.ranks.size, LANES)), 0
    space, sums, running = (
        workspace(path, len(slots), np.bool_(True)),
        np.zeros((LANES, path.below.size)),
        np.zeros(LANES),
    )
    for batch in range(start // LANES, (stop - 1) // LANES + 1):
        _sum_below_cuts(path, _batch(source, batch, fresh), running, sums)
        for draw in range(max(start, batch * LANES), min(stop, (batch + 1) * LANES)):
            maxima[draw - start] = search_boxes(model, path, sums[draw % LANES], space, slots, precision)
            reached += maxima[draw - start] >= early.statistic * (1 - TIE)
            if reached == early.times or is_stopped():
                return maxima[: draw - start + 1]
    return maxima
