"""Saved results depend on the random numbers, which must therefore never change."""

import numpy as np
import pytest

from xtile_widget.core.execution.kernels import kernel
from xtile_widget.cutpoints.engine.random_numbers import next_bits, random_below, replicate_state


@kernel()
def bits_and_integers(limit, count):
    results = np.zeros((count, 2), np.uint64)
    for replicate in range(count):
        state = replicate_state(limit, replicate)
        results[replicate, 0] = next_bits(state)[1]
        results[replicate, 1] = random_below(state, limit)[1]
    return results


@pytest.mark.parametrize("limit", [1, 2, 686, 2**31 - 1, 2**32 - 1])
def test_a_random_integer_is_the_upper_half_of_the_product_of_the_bits_and_the_limit(limit):
    bits, integers = bits_and_integers(limit, 10_000).T.tolist()
    assert integers == [each * limit >> 64 for each in bits]
