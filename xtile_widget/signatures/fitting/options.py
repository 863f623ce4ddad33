"""The options of the search for genes. Only the standard library is imported."""

import math
from dataclasses import dataclass
from numbers import Real

from xtile_widget.core.errors import InputError, check_count, check_seed, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, choice_option, option


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    max_genes: int | None = option(None, "Most genes", "the largest signature", "N", int, blank="(any)")
    min_difference: float = option(0.0, "Least difference", "the least mean difference of a gene", "SIZE", float)
    separation: str = choice_option(
        "u", "Separation", "the second filter: u (on ranks) or t (on values)", {"u": "Mann-Whitney U", "t": "t"}
    )
    tolerance: float = option(0.01, "Tolerance", "the AUC or C that is given up for a smaller signature", "N", float)
    folds: int = option(5, "Folds", "of the inner and the outer cross-validation", "N", int)
    repeats: int = option(5, "Repeats", "of both cross-validations", "N", int)
    permutations: int = option(199, "Permutations", "of the outcomes, each of which is tuned again", "N", int)
    alpha: float = option(0.05, "Largest P", "there is a signature only if P is at most this", "P", float)
    seed: int = option(0, "Seed", "of the folds and the permutations", "N", int)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_seed(self.seed)
        check_count("folds", self.folds, 2, 20)
        check_count("repeats", self.repeats, 1, 50)
        check_count("permutations", self.permutations, 1, 99_999)
        if self.max_genes is not None:
            check_count("max_genes", self.max_genes, 1, 1_000_000)
        for name, most in (("alpha", 0.5), ("tolerance", 0.5), ("min_difference", 1e30)):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= most:
                raise InputError(Option(name), f" must be a number from 0 to {most:g}, not {quote(value)}.")
        if self.alpha < 1 / (self.permutations + 1):
            raise InputError(
                f"With {self.permutations:,} permutations P is never as small as {self.alpha:g}. Raise ",
                Option("alpha"),
                f", or use at least {math.ceil(1 / max(self.alpha, 1e-5)) - 1:,} permutations.",
            )


def read_counts_option(counts: object) -> str:
    """Whether the values are raw read counts. True, False and None stand for the three words."""
    for word, meaning in (("auto", None), ("yes", True), ("no", False)):
        if counts is meaning or counts == word:
            return word
    raise InputError(Option("counts"), f" must be 'auto', 'yes' or 'no', not {quote(counts)}.")
