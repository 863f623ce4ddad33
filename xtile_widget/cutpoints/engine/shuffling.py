"""Random numbers for kernels. Draw number i of a seed is the same on any thread or machine."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import uint64
from numba.extending import intrinsic

from xtile_widget.core.arrays import Ints, Whole, inner, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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


@intrinsic
def _top_of_product(_context: Any, _one: Any, _other: Any) -> Any:
    """The upper half of a 64 x 64-bit product, which is one instruction but has no spelling in Python."""

    def generate(_context: Any, builder: Any, _signature: Any, factors: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return uint64(uint64, uint64), generate


@inner(forceinline=True)
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state and 64 random bits."""
    state += _GOLDEN
    return state, _mix(state)


@inner(forceinline=True)
def draw_below(state: np.uint64, limit: Whole) -> tuple[np.uint64, np.uint64]:
    """The next state and a uniform integer below `limit`, to within limit / 2^64."""
    state, bits = next_bits(state)
    return state, _top_of_product(bits, np.uint64(limit))


@inner()
def shuffle_within(strata: Ints, source: Ints, state: np.uint64, shuffled: Ints) -> np.uint64:
    """Fill `shuffled` with a uniform permutation of `source` within each stratum, by inside-out Fisher-Yates."""
    for stratum in range(strata.size - 1):
        old, new = source[strata[stratum] : strata[stratum + 1]], shuffled[strata[stratum] : strata[stratum + 1]]
        for here in range(np.uint64(new.size)):
            state, earlier = draw_below(state, here + np.uint64(1))
            new[here] = new[earlier]
            new[earlier] = old[here]
    return state


@kernel()
def shuffled_order(n: int, seed: int) -> Ints:
    """A permutation of 0 to n - 1, the same with any version of NumPy."""
    source, order, whole = np.zeros(n, np.int32), np.zeros(n, np.int32), np.zeros(2, np.int64)
    for position in range(n):
        source[position] = position
    whole[1] = n
    shuffle_within(whole, source, stream(seed, whole[0]), order)
    return order
