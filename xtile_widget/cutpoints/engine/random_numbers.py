"""Random numbers for kernels, from the SplitMix64 generator.

Each Monte Carlo replicate has its own stream, so replicate i of a seed is the same on any thread or machine.
"""

import numpy as np

from xtile_widget.core.arrays import Integer, Ints
from xtile_widget.core.execution.kernels import inner, kernel

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@inner(forceinline=True)
def _mix(state: np.uint64) -> np.uint64:
    """Apply the output function of SplitMix64."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inner(forceinline=True)
def replicate_state(seed: Integer, replicate: Integer) -> np.uint64:
    """Return the generator's starting state for one replicate."""
    return _mix(_mix(np.uint64(seed) + _GOLDEN_GAMMA) + np.uint64(replicate) * _GOLDEN_GAMMA)


@inner(forceinline=True)
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the next state and 64 random bits."""
    state += _GOLDEN_GAMMA
    return state, _mix(state)


@inner(forceinline=True)
def random_below(state: np.uint64, limit: Integer) -> tuple[np.uint64, np.uint64]:
    """Return the next state and a random integer below `limit`, which must be below 2^32.

    The integer is uniform to within a relative error of limit / 2^64.
    """
    state, bits = next_bits(state)
    # This is the upper half of the 128-bit product of `bits` and `limit`, computed without overflow.
    half, factor = np.uint64(32), np.uint64(limit)
    upper, lower = bits >> half, bits & np.uint64(0xFFFFFFFF)
    return state, (upper * factor + (lower * factor >> half)) >> half


@inner()
def permute_within_strata(strata: Ints, source: Ints, state: np.uint64, permuted: Ints) -> np.uint64:
    """Fill `permuted` with a random permutation of `source` within each stratum, and return the next state.

    The method is the inside-out form of the Fisher-Yates algorithm.
    """
    for stratum in range(strata.size - 1):
        old = source[strata[stratum] : strata[stratum + 1]]
        new = permuted[strata[stratum] : strata[stratum + 1]]
        for here in range(np.uint64(new.size)):
            state, earlier = random_below(state, here + np.uint64(1))
            new[here] = new[earlier]
            new[earlier] = old[here]
    return state


@kernel()
def random_permutation(n: int, seed: int) -> Ints:
    """Return a random permutation of 0 to n - 1, which is the same with any version of NumPy."""
    source = np.zeros(n, np.int32)
    order = np.zeros(n, np.int32)
    one_stratum = np.zeros(2, np.int64)
    for position in range(n):
        source[position] = position
    one_stratum[1] = n
    permute_within_strata(one_stratum, source, replicate_state(seed, one_stratum[0]), order)
    return order
