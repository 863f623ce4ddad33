"""Miller and Siegmund's (1982) P for the best single cut, which needs no permutations."""

import math


def miller_siegmund(chi_square: float, lowest: float, highest: float) -> float:
    """P for the best single cut between the quantiles `lowest` and `highest`."""
    z = math.sqrt(chi_square)
    if z < 1:
        return 1.0
    density = math.exp(-chi_square / 2) / math.sqrt(2 * math.pi)
    width = math.log(highest * (1 - lowest) / (lowest * (1 - highest)))
    return min(density * (z - 1 / z) * width + 4 * density / z, 1.0)
