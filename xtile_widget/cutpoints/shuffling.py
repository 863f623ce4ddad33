"""Random numbers for kernels. Draw number i of a seed is the same on any thread or machine."""

import numpy as np

from xtile_widget.core.arrays import Ints, Whole, inner, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)


@inner(forceinline=True)
def _mix(state: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inner(forceinline=True)
def stream(seed: Whole, draw: Whole) -> np.uint64:
    """The starting state of one permutation or resample."""
    return _mix(_mix(np.uint64(seed) + _GOLDEN) + np.uint64(draw) * _GOLDEN)


@inner(forceinline=True)
def draw_below(state: np.uint64, limit: int) -> tuple[np.uint64, np.uint64]:
    """The next state and a uniform integer below `limit`: the top of a 64 x 32-bit product, off by under 2^-32."""
    state += _GOLDEN
    bits, scale = _mix(state), np.uint64(limit)
    return state, ((bits >> _HALF) * scale + (((bits & _LOW_HALF) * scale) >> _HALF)) >> _HALF


@inner()
def shuffle_within(strata: Ints, source: Ints, state: np.uint64, shuffled: Ints) -> np.uint64:
    """Fill `shuffled` with a uniform permutation of `source` within each stratum, by inside-out Fisher-Yates."""
    for stratum in range(strata.size - 1):
        start = np.uint64(strata[stratum])
        for offset in range(strata[stratum + 1] - strata[stratum]):
            state, earlier = draw_below(state, offset + 1)
            here = start + np.uint64(offset)
            shuffled[here] = shuffled[start + earlier]
            shuffled[start + earlier] = source[here]
    return state


@kernel()
def shuffled_order(n: int) -> Ints:
    """One fixed permutation of 0 to n - 1, the same with any version of NumPy."""
    source, order, whole = np.zeros(n, np.int32), np.zeros(n, np.int32), np.zeros(2, np.int64)
    for position in range(n):
        source[position] = position
    whole[1] = n
    shuffle_within(whole, source, stream(whole[0], whole[0]), order)
    return order
