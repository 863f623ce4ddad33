"""Which of a screen's hits go to a second cohort, and how their cuts get there."""

from dataclasses import dataclass
from numbers import Real

from xtile_widget.core.errors import InputError, check_count, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, option

CARRIES = {"auto": "by what the scales allow", "value": "as values", "percentile": "by percentile"}


@dataclass(frozen=True, kw_only=True)
class ReplicationOptions(Options):
    max_q: float = option(0.05, "Hits have q up to", "the largest q of a hit", "Q", float)
    top: int | None = option(None, "Or the best", "take the best so many, whatever their q", "N", int)
    carry: str = option("auto", "Carry the cuts", "how cuts reach the second cohort", "|".join(CARRIES))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.max_q, Real) or not 0 < self.max_q <= 1:
            raise InputError(Option("max_q"), f" must be above 0 and at most 1, not {quote(self.max_q)}.")
        if self.top is not None:
            check_count("top", self.top, 1, 2_000_000)
        if self.carry not in CARRIES:
            raise InputError(Option("carry"), f" is 'auto', 'value' or 'percentile', not {quote(self.carry)}.")
