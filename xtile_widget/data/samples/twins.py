"""Patients of a second cohort who are in the first too, going by their profiles or their follow-up."""

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints

_FEWEST_IN_A_PROFILE, _FEW_MARKERS = 50, 200
_PROOF_OF_OVERLAP = 5
_FEWEST_PATIENTS, _ENOUGH_PATIENTS = 10, 400
_LEAST_CORRELATION = 0.8
# A twin's distance, as a share of the next patient's. Among few markers, strangers come nearer by chance.
_NEAR, _NEAR_AMONG_FEW = 0.7, 0.25
_RARE = 1e-5


def find_twins(first: Floats, second: Floats) -> Flags:
    """Of markers x patients, the second's that are in the first too: on any scale, far nearer than strangers are."""
    if len(first) < _FEWEST_IN_A_PROFILE or min(first.shape[1], second.shape[1]) < _FEWEST_PATIENTS:
        return np.zeros(second.shape[1], bool)
    ours, theirs = _profiles(first), _profiles(second)
    runner_up, nearest = _two_nearest(theirs, ours)
    typical = _some(ours, ours[:, 0]), _some(theirs, nearest)
    strangers = max(np.quantile(_neighbours(*each), 0.9) for each in zip(typical, (ours, theirs), strict=True))
    to_next = 1 - runner_up
    # A few samples of a rare kind, such as normal tissue, are all alike without being one patient.
    if (is_near := 1 - nearest < _NEAR * to_next).any():
        to_next[is_near] = np.minimum(to_next[is_near], 1 - _neighbours(theirs[is_near], theirs))
    stands_out = 1 - nearest < _NEAR * to_next
    is_copy = nearest > 1 - 1e-9
    is_clear = (nearest > max((1 + strangers) / 2, _LEAST_CORRELATION)) & (stands_out | is_copy)
    if is_clear.sum() >= _PROOF_OF_OVERLAP:
        # Where cohorts overlap, missing a twin costs more than losing a stranger.
        return is_clear | stands_out
    return is_clear if len(first) >= _FEW_MARKERS else is_clear & (1 - nearest < _NEAR_AMONG_FEW * to_next)


def telling_times(times: Floats) -> Floats:
    """The known times, rounded so that saving them as text changes nothing. Codes and ranks tell nothing."""
    times = times[np.isfinite(times)].round(6)
    return times[:0] if np.all(np.diff(np.unique(times)) == 1) else times


def share_follow_up(first: Floats, second: Floats) -> bool:
    """Of one time for each patient. Two who are equal by chance fall in either cohort; copies fall once in each."""
    from scipy.special import bdtrc

    first, second = telling_times(first), telling_times(second)
    if not first.size or not second.size:
        return False
    codes: Ints = pd.factorize(np.concatenate([first, second]))[0]
    is_pair = np.bincount(codes) == 2
    split = np.count_nonzero(is_pair & (np.bincount(codes[: first.size], minlength=is_pair.size) == 1))
    chance = 2 * first.size * second.size / (codes.size * (codes.size - 1))
    return bool(split and bdtrc(split - 1, int(is_pair.sum()), chance) < _RARE)


def _profiles(block: Floats) -> Floats:
    """Patients x markers of percentiles, scaled so that a product of two rows is their correlation."""
    ranks = pd.DataFrame(block.T).rank(pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    centred = centred - centred.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)


def _some(profiles: Floats, key: Floats) -> Floats:
    """Enough rows to show what is usual, whatever their order. Comparing all pairs would grow as their square."""
    return profiles[np.argsort(key)[:: 1 + len(profiles) // _ENOUGH_PATIENTS]]


def _neighbours(members: Floats, cohort: Floats) -> Floats:
    """Each member's highest correlation with another. The very highest is with itself."""
    return _two_nearest(members, cohort)[0]


def _two_nearest(asked: Floats, known: Floats) -> Floats:
    """Each row's second highest and highest correlation with a known row."""
    parts = np.array_split(asked, 1 + len(asked) * len(known) // 4_000_000)
    return np.concatenate([np.partition(part @ known.T, -2, axis=1)[:, -2:].copy() for part in parts]).T
