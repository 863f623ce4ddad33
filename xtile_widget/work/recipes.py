"""Everything that was asked, frozen. Python's arguments, the command line and the forms each build a recipe.

Only the standard library is imported here until a recipe is applied, so that `xtile --help` answers at once.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from xtile_widget.core.errors import InputError, check_linear
from xtile_widget.core.messages import Option
from xtile_widget.core.options import Options, column_option, declared_as_in, option
from xtile_widget.core.settings import Setting
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.preparation import Preparation, labels_option
from xtile_widget.signatures.fitting.options import SearchOptions, read_counts_option
from xtile_widget.signatures.training_data import TrainingData
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.studies.options import StudyOptions

if TYPE_CHECKING:
    import pandas as pd

    from xtile_widget.core.arrays import Ints
    from xtile_widget.cutpoints.cohort import Cohort
    from xtile_widget.cutpoints.screening.markers import Markers
    from xtile_widget.signatures.reading.outcomes import TrainingOutcomes


@dataclass(frozen=True, kw_only=True)
class CutRecipe(CutOptions):
    kind = "cut"

    marker: Hashable = column_option("Marker", "the column to cut")
    descriptive: str | None = option(None, "Descriptive only", "a reason why no P value or interval is valid", "REASON")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.descriptive and not isinstance(self.descriptive, str):
            raise InputError(Option("descriptive"), " takes a sentence that says why no P value is valid.")

    def apply(self, table: "pd.DataFrame") -> "Cohort":
        """The only way to a cohort."""
        from xtile_widget.cutpoints.cohort import read_cohort
        from xtile_widget.cutpoints.reading import spelled_as_in
        from xtile_widget.data.preparing import prepare

        prepared = prepare(table, self)
        recipe = spelled_as_in(prepared.table, self)
        return read_cohort(prepared, recipe.marker, recipe)

    def has_time_of(self, other: "CutRecipe") -> bool:
        """Whether a time means the same under both recipes."""
        return (self.time, self.start, self.time_unit) == (other.time, other.start, other.time_unit)

    def has_patients_of(self, other: Options) -> bool:
        """Whether another recipe differs only in the limits on the groups."""
        return isinstance(other, CutRecipe) and self == replace(
            other, min_group=self.min_group, min_events=self.min_events
        )


@dataclass(frozen=True, kw_only=True)
class _OfManyMarkers(CutOptions):
    def for_marker(self, marker: Hashable) -> CutRecipe:
        shared = {name: getattr(self, name) for name in CutOptions.declarations()}
        return CutRecipe(marker=marker, **shared)


@dataclass(frozen=True, kw_only=True)
class StudyRecipe(StudyOptions, _OfManyMarkers):
    kind = "study"

    def with_rule(self, marker: Hashable, rule: str, values: Sequence[Any]) -> "StudyRecipe":
        """With one marker under "cuts", "fixed" or "chosen", whatever its rule was."""
        rules: dict[str, Any] = {
            name: [each for each in getattr(self, name) if str(each.column).casefold() != str(marker).casefold()]
            for name in ("cuts", "fixed", "chosen")
        }
        rules[rule].append((marker, tuple(values)))
        return replace(self, **rules)

    def as_tested(self) -> Self:
        linear = tuple(name for name in self.covariates if name in self.linear)
        return replace(super().as_tested(), times=(), compare_with=None, reference=(), linear=linear)

    def has_split_of(self, other: Options) -> bool:
        """Whether another study of the table asked for the same random split."""
        return isinstance(other, StudyRecipe) and (other.ratio, other.seed) == (self.ratio, self.seed)


@dataclass(frozen=True, kw_only=True)
class ScreenRecipe(_OfManyMarkers):
    kind = "screen"

    features: tuple[Hashable, ...] = option(
        (), "Markers", "the columns to search; required with one table", "COLUMN", several=True
    )
    cuts: int = option(1, "Cut-points", "the number of cut-points", "N", int)
    permutations: int | None = option(
        None, "Permutations", "the least for an unclear P; more are run where q needs them", "N", int
    )
    seed: int = option(0, "Seed", "of the permutations", "N", int)
    counts: str = declared_as_in(ValidationRecipe, "counts")

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", read_counts_option(self.counts))
        super().__post_init__()

    def apply(self, table: "pd.DataFrame", expression: "pd.DataFrame | None") -> "Markers":
        """Without `expression`, the markers are the `features` of `table`."""
        from xtile_widget.cutpoints.fitted import refuse_fitted_among_many
        from xtile_widget.cutpoints.reading import spelled_as_in
        from xtile_widget.cutpoints.screening.markers import Markers
        from xtile_widget.data.preparing import prepare

        refuse_fitted_among_many(self.features, self)
        prepared = prepare(table, self)
        return Markers(expression, prepared, self.features or None, spelled_as_in(prepared.table, self), self.counts)

    def _as_passed(self, name: str, values: tuple[object, ...]) -> object:
        return list(values) if name == "features" else super()._as_passed(name, values)


@dataclass(frozen=True, kw_only=True)
class SignatureRecipe(FollowUpOptions, SearchOptions, Preparation):
    kind, labels_name = "signature", "column_labels"

    labels: Hashable | None = column_option("Class column", "two classes; blanks are excluded")
    column_labels: tuple[Setting, ...] = labels_option()
    positive: Any = declared_as_in(ValidationRecipe, "positive")
    negative: Any = declared_as_in(ValidationRecipe, "negative")
    poor_before: float | None = option(None, "Poor: event before", "poor: an event before this", "TIME", float)
    good_after: float | None = option(None, "Good: none until", "good: none until after this", "TIME", float)
    event_free: tuple[Hashable, ...] = column_option(
        "Event-free time", "the time without any event, if another", True, "the same"
    )
    adjust_for: tuple[Hashable, ...] = declared_as_in(CutOptions, "adjust_for")
    linear: tuple[Hashable, ...] = declared_as_in(CutOptions, "linear")
    features: tuple[Hashable, ...] = declared_as_in(ScreenRecipe, "features")
    groups: Hashable | None = column_option(
        "Group samples by", "patient ids; a patient's samples share a fold", blank="one sample each"
    )
    log: bool = declared_as_in(ValidationRecipe, "log")
    counts: str = declared_as_in(ScreenRecipe, "counts")
    format_1: bool = option(
        False, "As saved in format 1", "keep the folds and the covariates' terms of work in that format", "", bool
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", read_counts_option(self.counts))
        super().__post_init__()
        has_follow_up = (bool(self.time), self.event is not None)
        has_limits = (self.poor_before is not None, self.good_after is not None)
        if any(has_follow_up + has_limits) if self.labels is not None else not all(has_follow_up):
            raise InputError("Give either ", Option("labels"), ", or ", Option("time"), " and ", Option("event"), ".")
        if any(has_limits) and not all(has_limits):
            raise InputError("Give both ", Option("poor_before"), " and ", Option("good_after"), ", or neither.")
        if self.has_times:
            for name in ("positive", "negative", "event_free"):
                if getattr(self, name) not in (None, ()):
                    raise InputError(Option(name), " is for two classes, and this outcome is a survival time.")
        elif self.adjust_for:
            raise InputError(Option("adjust_for"), " needs survival times as the outcome, not two classes.")
        check_linear(self.linear, self.adjust_for)

    @property
    def has_times(self) -> bool:
        """Whether the outcome is the survival time itself, and not two classes."""
        return self.labels is None and self.poor_before is None

    def apply(self, table: "pd.DataFrame", expression: "pd.DataFrame | None") -> "tuple[TrainingData, str | None]":
        """The study, and its subgroup in words. Without `expression`, the genes are the `features` of `table`."""
        from xtile_widget.data.hashing import byte_ranks, sample_hashes
        from xtile_widget.data.preparing import prepare
        from xtile_widget.data.samples.expression import select_features
        from xtile_widget.data.samples.merging import raw_outcome
        from xtile_widget.signatures.reading.study import read_study

        prepared, features = prepare(table, self), self.features or None
        outcomes_of = self._outcome_reader(prepared.table)
        if expression is None:
            follow_up_columns = [*self.time, self.start, self.event, *self.event_free]
            select_features(table, features, [self.labels, *follow_up_columns, *self.adjust_for, self.groups])
        options: dict[str, Any] = {"features": features, "groups": self.groups, "patient": self.patient}
        options |= {"counts": self.counts, "outcome": raw_outcome(prepared.table, self)}
        keys_of = byte_ranks if self.format_1 else sample_hashes
        study = read_study(prepared, expression, outcomes_of, take_logs=self.log, keys_of=keys_of, **options)
        return study, prepared.subgroup

    def _outcome_reader(self, table: "pd.DataFrame") -> "Callable[[Ints], TrainingOutcomes]":
        from xtile_widget.signatures.labels import column_labels, prognosis_labels
        from xtile_widget.signatures.reading.outcomes import class_outcomes, time_outcomes

        if self.has_times:
            return partial(time_outcomes, table, self, self.adjust_for, self.linear, self.format_1)
        if self.poor_before is None or self.good_after is None:
            return partial(
                class_outcomes, column_labels(table, self.labels, self.positive, self.negative), self.positive
            )
        limits = {"poor_before": self.poor_before, "good_after": self.good_after}
        follow_up = {name: getattr(self, name) for name in FollowUpOptions.declarations()}
        labels = prognosis_labels(table, event_free=self.event_free or None, **limits, **follow_up)
        return partial(class_outcomes, labels, self.positive or "poor")

    def _as_passed(self, name: str, values: tuple[object, ...]) -> object:
        return list(values) if name == "features" else super()._as_passed(name, values)


def lacking_columns(table: "pd.DataFrame", recipe: Preparation) -> list[Hashable]:
    """The columns that a recipe names, and that the table neither has nor gains by a formula."""
    from xtile_widget.data.columns import as_spelled

    derived = {formula.name for formula in recipe.derive}
    return [name for name in recipe.columns if name not in derived and as_spelled(table, name) not in table]
