"""Which of a screen's hits are tested in a second cohort, and how their cut-points are transferred."""

from dataclasses import dataclass
from numbers import Real

from xtile_widget.core.errors import InputError, check_count, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, choice_option, option


@dataclass(frozen=True, kw_only=True)
class ReplicationOptions(Options):
    max_q: float = option(0.05, "Hits have q up to", "the largest q value of a hit", "Q", float)
    top: int | None = option(
        None, "Or the best", "test this many of the best markers, whatever their q values", "N", int, blank="(by q)"
    )
    carry: str = choice_option(
        "auto",
        "Transfer the cut-points",
        "how cut-points are transferred to the second cohort",
        {"auto": "as the scales allow", "value": "as values", "percentile": "by percentile"},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.max_q, Real) or not 0 < self.max_q <= 1:
            raise InputError(Option("max_q"), f" must be above 0 and at most 1, not {quote(self.max_q)}.")
        if self.top is not None:
            check_count("top", self.top, 1, 2_000_000)
