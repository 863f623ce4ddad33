"""The P of an AUC or a concordance against 0.5, from how the score's ranks would fall by chance."""

import math

import numpy as np

from xtile_widget.core.arrays import Floats

METHOD = (
    "P against 0.5 is that of a two-sided permutation test of the score's ranks, by its normal approximation or, "
    "with few cases or many ties, by up to 9,999 permutations."
)
_BATCHES, _BATCH, _ENOUGH_HITS = 11, 909, 500
_ROUGHEST = 0.3  # Lyapunov's ratio, which bounds the normal curve's error. An untied score reaches it near 15 cases.


def p_against_chance(scores: Floats, leads: Floats) -> float:
    """Of the sum of lead × rank, which for two classes is Mann and Whitney's test. See `Estimate.leads`."""
    takes_part = ~np.isnan(leads)
    scores, leads = scores[takes_part], leads[takes_part]
    rising = np.sort(scores)
    ranks = (rising.searchsorted(scores) + rising.searchsorted(scores, "right") - scores.size) / 2
    if not ranks.any() or not leads.any():
        return math.nan
    observed = abs(float(leads @ ranks))
    if _third_moment(leads) * _third_moment(ranks) / math.sqrt(ranks.size) > _ROUGHEST:
        return _permuted_p(observed, np.sort(leads), np.sort(ranks))  # Sorted, so that the rows' order is immaterial.
    variance = (leads @ leads) * (ranks @ ranks) / (ranks.size - 1)
    return math.erfc(observed / math.sqrt(2 * variance))


def _third_moment(centred: Floats) -> float:
    return float(np.mean(np.abs(centred / centred.std()) ** 3))


def _permuted_p(observed: float, leads: Floats, ranks: Floats) -> float:
    """It stops early once P is plainly large."""
    rng, hits, drawn = np.random.default_rng(0), 0, 0
    while drawn < _BATCHES * _BATCH and hits < _ENOUGH_HITS:
        sums = rng.permuted(np.tile(ranks, (_BATCH, 1)), axis=1) @ leads
        hits += int(np.count_nonzero(np.abs(sums) >= observed * (1 - 1e-9) - 1e-9))
        drawn += _BATCH
    return (1 + hits) / (1 + drawn)
