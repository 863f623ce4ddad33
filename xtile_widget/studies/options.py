"""The options of a study. Only the standard library is imported here, so that the command line starts quickly."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, check_count, check_linear, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import column_option, option
from xtile_widget.core.settings import Setting, read_settings, values_for
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.data.matching.options import SecondTableOptions

MOST_VARIABLES = 50

_BY_COLUMN = ("cuts", "fixed", "chosen", "reference")
_RULES = {"1": 1, "2": 2, "auto": "auto"}
NOT_IN_A_STUDY = {
    "outcome": "A study needs time and event columns.",
    "strata": "A score must predict for any patient. Give the column as a covariate.",
    "adjust_for": "Give those columns as covariates.",
    "treatment": "Give it as a covariate, or analyse treatment benefit for one marker.",
}


@dataclass(frozen=True, kw_only=True)
class StudyOptions(SecondTableOptions, CutOptions):
    of_the_training_set = _BY_COLUMN

    markers: tuple[Hashable, ...] = column_option(
        "Markers", "a column to categorise at cut-points; repeat for several", True
    )
    covariates: tuple[Hashable, ...] = column_option(
        "Covariates", "a column that enters the model without cut-points", True
    )
    cuts: tuple[Any, ...] = option(
        (), "Cut-points", "1 (the default), 2 or auto; for one marker, such as age=2", "RULE", several=True
    )
    fixed: tuple[Any, ...] = option(
        (), "Prespecified cut-points", "such as age=60, or 'size=20;50'", "MARKER=CUTS", several=True
    )
    chosen: tuple[Any, ...] = option(
        (),
        "Cut-points selected after inspecting the data",
        "cut-points that you selected in the training set",
        "MARKER=CUTS",
        several=True,
    )
    reference: tuple[Any, ...] = option(
        (), "Reference levels", "such as grade=II; numbers then count as categories", "COLUMN=LEVEL", several=True
    )
    ratio: float | None = option(None, "Proportion for training", "split at random, such as 0.7", "SHARE", float)
    split: Hashable | None = column_option("Split by", "the column that says which set a patient is in")
    training: tuple[Any, ...] = option((), "Training value", "marks the training patients", "VALUE", several=True)
    risk_cuts: int = option(2, "Cut-points of the score", "2 makes three risk groups", "N", int)
    times: tuple[float, ...] = option(
        (),
        "Predict at",
        "a time for the AUC and predictions",
        "TIME",
        float,
        True,
        blank="automatic, or such as 36; 60",
    )
    compare_with: Hashable | None = column_option(
        "Compare with", "an established predictor, such as stage", blank="(nothing)"
    )
    min_events: int = option(1, "Fewest events", "the minimum number of events in each group", "N", int)
    permutations: int = option(1999, "Permutations", "for each corrected P value", "N", int)
    seed: int = option(0, "Seed", "of the split and the permutations", "N", int)

    def __post_init__(self) -> None:
        given = self.cuts if isinstance(self.cuts, Mapping) else {}
        if lists := {name: cuts for name, cuts in given.items() if isinstance(cuts, list | tuple)}:
            object.__setattr__(self, "fixed", (*read_settings(self.fixed), *read_settings(lists)))
            object.__setattr__(self, "cuts", {name: rule for name, rule in given.items() if name not in lists})
        for name in _BY_COLUMN:
            object.__setattr__(self, name, read_settings(getattr(self, name)))
        for name, remedy in NOT_IN_A_STUDY.items():
            if listed(getattr(self, name)):
                raise InputError(Option(name), f" cannot be used in a study. {remedy}")
        super().__post_init__()
        object.__setattr__(self, "cuts", tuple(Setting(column, (_rule(values),)) for column, values in self.cuts))
        self._check()

    def _check(self) -> None:
        names = self.variables
        if not self.markers:
            raise InputError("Name at least one column under ", Option("markers"), ".", asks="markers")
        if len(names) > MOST_VARIABLES:
            raise InputError(f"A study takes up to {MOST_VARIABLES} variables, not {len(names):,}. Screen them first.")
        if twice := [name for place, name in enumerate(names) if name in names[:place]]:
            raise InputError(f"{quote(twice[0])} is named twice among the markers and covariates.")
        for name in _BY_COLUMN:
            known = {str(each).casefold() for each in (names if name == "reference" else self.markers)}
            for setting in getattr(self, name):
                if str(setting.column).casefold() not in known and (name, setting.column) != ("cuts", None):
                    raise InputError(Option(name), f" has {quote(str(setting))}, which names none of its columns.")
        if self.ratio is not None and self.split is not None:
            raise InputError("Give either ", Option("ratio"), " or ", Option("split"), ", not both.")
        if not all(isinstance(time, Real) and 0 < time < math.inf for time in self.times):
            raise InputError(Option("times"), " must be numbers above 0.")
        check_linear(self.linear, [*self.covariates, *listed(self.compare_with)])
        check_count("risk_cuts", self.risk_cuts, 1, 4)

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return (*self.markers, *self.covariates)

    def setting(self, option: str, column: Hashable) -> tuple[Any, ...]:
        """The last values given for a column, else those for all."""
        return values_for(getattr(self, option), column) or values_for(getattr(self, option), None)

    def _as_passed(self, name: str, values: tuple[Any, ...]) -> Any:
        if name in ("cuts", "reference"):
            rules = {column: each[0] for column, each in values}
            return rules[None] if list(rules) == [None] else rules
        if name in _BY_COLUMN:
            return {column: list(cuts) for column, cuts in values}
        return list(values) if name in ("markers", "covariates", "times") else super()._as_passed(name, values)


def _rule(values: tuple[Any, ...]) -> int | str:
    if len(values) != 1 or str(values[0]).casefold() not in _RULES:
        given = quote("; ".join(map(str, values)))
        raise InputError(Option("cuts"), f" is 1, 2 or 'auto', not {given}. Cut-points go under ", Option("fixed"), ".")
    return _RULES[str(values[0]).casefold()]  # type: ignore[return-value]
