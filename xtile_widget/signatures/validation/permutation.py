"""The permutation test of an AUC or a C-index against 0.5."""

import math

import numpy as np

from xtile_widget.core.arrays import Floats

METHOD = (
    "The P value against 0.5 is that of a two-sided permutation test of the score's ranks, by its normal "
    "approximation or, with few cases or many ties, by up to 9,999 permutations."
)
_BATCHES, _BATCH, _ENOUGH_EXTREME = 11, 909, 500
# Lyapunov's ratio bounds the error of the normal approximation. An untied score reaches this limit near 15 cases.
_MOST_LYAPUNOV = 0.3


def p_against_chance(scores: Floats, leads: Floats) -> float:
    """The two-sided P value of the linear rank statistic sum(leads * ranks). See `Estimate.leads`.

    For two classes it is that of the Mann-Whitney test.
    """
    is_included = ~np.isnan(leads)
    scores, leads = scores[is_included], leads[is_included]
    ascending = np.sort(scores)
    ranks = (ascending.searchsorted(scores) + ascending.searchsorted(scores, "right") - scores.size) / 2
    if not ranks.any() or not leads.any():
        return math.nan
    observed = abs(float(leads @ ranks))
    if _third_moment(leads) * _third_moment(ranks) / math.sqrt(ranks.size) > _MOST_LYAPUNOV:
        return _permuted_p(observed, np.sort(leads), np.sort(ranks))  # Sorted, so that the row order has no effect.
    variance = (leads @ leads) * (ranks @ ranks) / (ranks.size - 1)
    return math.erfc(observed / math.sqrt(2 * variance))


def _third_moment(centred: Floats) -> float:
    return float(np.mean(np.abs(centred / centred.std()) ** 3))


def _permuted_p(observed: float, leads: Floats, ranks: Floats) -> float:
    """The Monte Carlo P value, with early stopping once it is clearly large."""
    rng, extreme, done = np.random.default_rng(0), 0, 0
    while done < _BATCHES * _BATCH and extreme < _ENOUGH_EXTREME:
        sums = rng.permuted(np.tile(ranks, (_BATCH, 1)), axis=1) @ leads
        extreme += int(np.count_nonzero(np.abs(sums) >= observed * (1 - 1e-9) - 1e-9))
        done += _BATCH
    return (1 + extreme) / (1 + done)
