"""The options of a discovery, checked once."""

import math
from dataclasses import dataclass
from numbers import Real

from xtile_widget.core.errors import InputError, check_count, check_seed, quote


@dataclass(frozen=True)
class Settings:
    """See `discover` for the meaning of each."""

    seed: int = 0
    separation: str = "u"
    folds: int = 5
    repeats: int = 5
    permutations: int = 199
    alpha: float = 0.05
    tolerance: float = 0.01
    max_genes: int | None = None
    min_difference: float = 0.0

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.separation not in ("u", "t"):
            raise InputError(f"separation must be 'u' (Mann-Whitney) or 't', not {quote(self.separation)}.")
        check_count("folds", self.folds, 2, 20)
        check_count("repeats", self.repeats, 1, 50)
        check_count("permutations", self.permutations, 1, 99_999)
        if self.max_genes is not None:
            check_count("max_genes", self.max_genes, 1, 1_000_000)
        for name, most in (("alpha", 0.5), ("tolerance", 0.5), ("min_difference", 1e30)):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= most:
                raise InputError(f"{name} must be a number from 0 to {most:g}, not {quote(value)}.")
        if self.alpha < 1 / (self.permutations + 1):
            raise InputError(
                f"With {self.permutations:,} permutations P is never as small as alpha = {self.alpha:g}. "
                f"Raise alpha, or use at least {math.ceil(1 / max(self.alpha, 1e-5)) - 1:,} permutations."
            )
