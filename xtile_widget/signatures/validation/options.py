"""The options of a validation in a second cohort. Only the standard library is imported."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from xtile_widget.core.errors import InputError, check_count, check_seed, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import choice_option, column_option, option
from xtile_widget.core.settings import Setting
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.preparation import Preparation, labels_option
from xtile_widget.signatures.fitting.options import read_counts_option

LEAST_COVERAGE = 0.25


@dataclass(frozen=True, kw_only=True)
class ValidationRecipe(FollowUpOptions, Preparation):
    """Everything that was asked of one validation."""

    kind, labels_name = "validation", "column_labels"

    horizons: tuple[float, ...] = option(
        (),
        "AUC at time",
        "a time for an AUC, in the unit of --time; repeat for several",
        "TIME",
        float,
        several=True,
        blank="(none)",
    )
    labels: Hashable | None = column_option("Class column", "two classes, in place of time and event")
    column_labels: tuple[Setting, ...] = labels_option()
    positive: Any = option(None, "Predict", "the class that high scores predict", "VALUE")
    negative: Any = option(None, "Other class", "the class to set it against, if there are several", "VALUE")
    clinical: tuple[Hashable, ...] = column_option("Added value over", "a clinical column; repeat for several", True)
    linear: tuple[Hashable, ...] = column_option(
        "As linear terms", "a numeric clinical column that may not enter as a spline; repeat for several", True
    )
    rule: str | None = choice_option(
        None,
        "Score by",
        "the signature's weights, or the paper's up genes minus down genes",
        {"weights": "", "paper": "the paper's ten up minus ten down"},
        blank="its weights",
    )
    min_coverage: float = option(
        LEAST_COVERAGE, "Least coverage", "the share of the signature's weight that must be found", "SHARE", float
    )
    log: bool = option(False, "Take log2 of raw intensities", "floor raw intensities at 40 and take log2", "", bool)
    counts: str = choice_option(
        "auto",
        "Raw read counts",
        "whether to normalise the values for depth",
        {"auto": "ask, unless the file says", "yes": "yes: normalise for depth", "no": "no: use as they are"},
    )
    random_sets: int = option(1000, "Random gene sets", "how many the signature is compared with", "N", int)
    adjust_genes: tuple[str, ...] = option(
        (),
        "Adjust for genes",
        "symbols, such as AURKA,PCNA, to adjust the random-gene test for",
        "GENES",
        several=True,
        blank="Paste symbols, such as AURKA, PCNA, TOP2A",
    )
    seed: int = option(0, "Seed", "of the random gene sets", "N", int)

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", read_counts_option(self.counts))
        super().__post_init__()
        # A list that was pasted from a paper or a spreadsheet may have any of these separators.
        genes = (gene for entry in self.adjust_genes for gene in re.split(r"[\s,;，；、]+", str(entry)) if gene)
        object.__setattr__(self, "adjust_genes", tuple(dict.fromkeys(genes)))
        object.__setattr__(self, "horizons", tuple(dict.fromkeys(self.horizons)))
        timed = [bool(self.time), self.event is not None]
        if (any(timed) or self.horizons) if self.labels is not None else not all(timed):
            raise InputError("Give either ", Option("labels"), ", or ", Option("time"), " and ", Option("event"), ".")
        for name in set(self.clinical) & set(self.outcome_columns):
            raise InputError(f"{quote(name)} is part of the outcome, so take it out of ", Option("clinical"), ".")
        check_rule(self.rule, self.min_coverage)
        check_count("random_sets", self.random_sets, 19, 100_000)
        check_seed(self.seed)

    @property
    def outcome_columns(self) -> list[Hashable]:
        return [name for name in (*self.time, self.start, self.event, self.labels) if name is not None]

    @property
    def follow_up(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FollowUpOptions.declarations()}

    @property
    def read_as(self) -> list[tuple[Hashable, str]]:
        return [(column, "covariate" if column in self.clinical else role) for column, role in super().read_as]


def check_rule(rule: object, min_coverage: object) -> None:
    if rule not in (None, "weights", "paper"):
        raise InputError(Option("rule"), f" is 'weights' or 'paper', not {quote(rule)}.")
    if not isinstance(min_coverage, Real) or not 0 <= float(min_coverage) <= 1:
        raise InputError(Option("min_coverage"), f" is a share from 0 to 1, not {quote(min_coverage)}.")
