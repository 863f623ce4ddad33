"""The patients of a study who lack no variable, and their division into training and validation sets."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.decimals import as_typed
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Message, Option
from xtile_widget.core.options import listed
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.fitted import refuse_fitted_among_many, refuse_searched_groups
from xtile_widget.cutpoints.inference.overlap import refuse_shared_patients
from xtile_widget.cutpoints.inference.splitting import check_ratio, split_by_column
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.reading import Roster, read_roster, refuse_marker_as_outcome, spelled_as_in
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.canonical import CanonicalOrder
from xtile_widget.data.columns import get_column, read_ordered
from xtile_widget.data.follow_up.second_cohort import second_coding
from xtile_widget.data.preparing import Prepared, prepare
from xtile_widget.data.row_keys import assign_at_random, row_keys
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.studies.options import StudyOptions
from xtile_widget.studies.ranges import TrainingRange
from xtile_widget.studies.variables import Column, read_covariate


@dataclass(frozen=True, eq=False)
class PatientSet:
    """Patients in order of time, status and values, whatever the order of the table's rows.

    `order` has the variables in the order in which their values sort the patients, whatever order they were listed in.
    """

    prepared: Prepared
    roster: Roster
    columns: Mapping[Hashable, Column]
    order: tuple[Hashable, ...]

    @property
    def n(self) -> int:
        return self.roster.patients.row.size

    @property
    def outcome(self) -> Survival:
        assert isinstance(self.roster.outcome, Survival)
        return self.roster.outcome

    @property
    def rows(self) -> np.ndarray:
        """The patients' positions in the user's table."""
        return self.prepared.rows[self.roster.patients.row]

    def values(self, name: Hashable) -> Floats:
        return self.columns[name].values[self.roster.patients.row]

    @cached_property
    def base(self) -> Cohort:
        """A cohort whose patients stand in this set's order."""
        return self.cohort_of(self.order[0])

    def cohort_of(self, name: Hashable) -> Cohort:
        return self.cohort(self.columns[name].scale, self.values(name), self.outcome.options)

    def cohort(self, scale: Scale, marker: Floats, options: CutOptions) -> Cohort:
        """`marker` is in this set's order."""
        roster, (values, ranks) = self.roster, np.unique(marker, return_inverse=True)
        order = np.argsort(self._keys * values.size + ranks, kind="stable")
        patients, outcome = roster.patients.take(order), replace(roster.outcome, options=options)
        ranks = ranks[order].astype(np.int32)
        return Cohort(self.prepared, scale, outcome, patients, values, ranks, roster.lacking, roster.notes)

    def part(self, chosen: Flags, name: str, other: str) -> "PatientSet":
        """Some of the patients, as a set whose table lacks the others."""
        patients, kept = self.roster.patients, np.ones(len(self.prepared.table), bool)
        kept[patients.row[~chosen]] = False
        places = kept.cumsum() - 1
        prepared = self.prepared.keeping(kept, f"in the {other} set", f"These are the study's {name} patients.")
        lacking = {part: places[rows] for part, rows in self.roster.lacking.items()}
        roster = replace(
            self.roster, patients=patients._replace(row=places[patients.row]).take(chosen), lacking=lacking
        )
        columns = {name: replace(column, values=column.values[kept]) for name, column in self.columns.items()}
        return PatientSet(prepared, roster, columns, self.order)

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.roster.patients.sort_key()


class Sets(NamedTuple):
    """`first` has all the patients of the first table. `method` says where the validation patients came from."""

    first: PatientSet
    training: PatientSet
    validation: PatientSet | None = None
    method: str = ""

    @property
    def is_separate(self) -> bool:
        return self.validation is not None and self.training is self.first

    @property
    def options(self) -> StudyOptions:
        options = self.first.outcome.options
        assert isinstance(options, StudyOptions)
        return options

    @property
    def named(self) -> dict[str, PatientSet]:
        return {"training": self.training} | ({} if self.validation is None else {"validation": self.validation})


def read_sets(
    table: pd.DataFrame,
    options: StudyOptions,
    second: pd.DataFrame | None,
    name: str | None,
    amend: Callable[[Flags], Flags],
) -> Sets:
    """`name` is that of the second table's file. `amend` may put other rows of the table in a random training set."""
    if second is not None and (options.ratio is not None or options.split is not None):
        raise InputError("Give only one of a second table, a column to split by, and a ratio.")
    sets = _divide(read_patients(table, options), second, name, amend)
    for title, patients in sets.named.items():
        try:
            patients.outcome.refuse_uninformative(patients.base.criterion)
        except InputError as error:
            raise InputError(f"In the {title} set: ", error.message) from None
    return sets


def random_training_rows(table: pd.DataFrame, options: StudyOptions) -> Flags:
    """The whole table is split, so that no choice of variables, endpoint or subgroup can move a patient."""
    return assign_at_random(row_keys(table, options), check_ratio(options.ratio), options.seed)


def _divide(first: PatientSet, second: pd.DataFrame | None, name: str | None, amend: Callable[[Flags], Flags]) -> Sets:
    options = first.outcome.options
    assert isinstance(options, StudyOptions)
    if second is not None:
        return Sets(
            first, first, _read_second(first, second, options), f"a separate cohort{f', {name}' if name else ''}"
        )
    if options.split is not None:
        split = split_by_column(first.base, options.split, options.training or None)
        chosen, method = np.isin(first.roster.patients.row, split.training.patients.row), split.method
    elif options.ratio is not None:
        chosen = amend(random_training_rows(first.prepared.whole, options))[first.rows]
        method = f"{options.ratio:.0%} of the table randomly assigned to the training set, with seed {options.seed}"
        if chosen.all() or not chosen.any():
            raise InputError(f"All {first.n:,} analysed patients fall in one set, so they are too few to split.")
    else:
        return Sets(first, first)
    parts = first.part(chosen, "training", "validation"), first.part(~chosen, "validation", "training")
    return Sets(first, *parts, method)


def read_patients(table: pd.DataFrame, options: StudyOptions) -> PatientSet:
    prepared = prepare(table, options)
    options = spelled_as_in(prepared.table, options)
    variables = [*options.variables, *listed(options.compare_with)]
    refuse_searched_groups(prepared.table, variables, options)
    refuse_fitted_among_many(variables, options)
    columns = {}
    for name in options.markers:
        column = get_column(prepared.table, name, "marker")
        refuse_marker_as_outcome(name, options)
        numbers = read_ordered(column, "marker")
        columns[name] = Column(Scale.of(name, numbers, prepared.units.get(name, ""), options), as_typed(numbers.values))

    def covariates(names: list[Hashable], rows: np.ndarray) -> dict[Hashable, Column]:
        for name in names:
            refuse_marker_as_outcome(name, options, "a covariate")
        return {
            name: read_covariate(prepared, name, options, bool(options.setting("reference", name)), rows)
            for name in names
        }

    names = list(options.covariates)
    everyone = _complete(prepared, options, columns | covariates(names, np.arange(len(prepared.table))))
    # Read again, so that a level which only the left-out rows have is no level.
    names += [name for name in [options.compare_with] if name is not None and name not in options.variables]
    return replace(everyone, columns=columns | covariates(names, everyone.roster.patients.row))


def _read_second(first: PatientSet, table: pd.DataFrame, options: StudyOptions) -> PatientSet:
    statuses = [get_column(each, options.event, "event") for each in (first.prepared.whole, table)]
    told = options.second_event_value or None, options.second_competing_value or None
    options = replace(options, **second_coding(statuses[0], options, statuses[1], *told))  # type: ignore[arg-type]
    prepared = prepare(table, options)
    columns = {}
    for name, column in first.columns.items():
        try:
            columns[name] = replace(column, values=_read_alike(prepared, name, column, name in options.markers))
        except InputError as error:
            raise InputError("In the second table: ", error.message, asks=error.asks) from None
    needed = {name: columns[name] for name in options.variables}
    second = replace(_complete(prepared, spelled_as_in(prepared.table, options), needed), columns=columns)
    if second.outcome.kind != first.outcome.kind:
        raise InputError(
            f"Only one of the two tables has a competing event in {quote(options.event)}. Code them alike."
        )
    # The marker with the most values tells the patients apart best.
    finest = max(
        (name for name in first.order if name in options.markers), key=lambda name: np.unique(first.values(name)).size
    )
    refuse_shared_patients(first.cohort_of(finest), second.cohort_of(finest))
    first.outcome.refuse_other_unit(first.base, second.base, "predictions at a time")
    return second


def _read_alike(prepared: Prepared, name: Hashable, first: Column, is_marker: bool) -> Floats:
    cells = get_column(prepared.table, name, "study")
    try:
        values = first.scale.read_prepared(cells, prepared.units.get(cells.name, ""), is_ordinal=is_marker)
    except InputError as error:
        remedy = Message(" Spell them as the first table does, or list them under ", Option("missing"), ".")
        raise InputError(error.message, remedy if first.scale.levels else "") from None
    known = values[~np.isnan(values)]
    if not first.scale.levels and (span := TrainingRange.of(first.values)).suggests_other_unit(known):
        raise InputError(
            f"{quote(name)} has a median of {np.median(known):g}, but runs from {span.text} in the first. "
            "Give both the same unit."
        )
    return values


def _complete(prepared: Prepared, options: StudyOptions, columns: Mapping[Hashable, Column]) -> PatientSet:
    roster = read_roster(prepared.table, options, {str(name): np.isnan(each.values) for name, each in columns.items()})
    patients = roster.patients
    names, values = list(columns), [column.values[patients.row] for column in columns.values()]
    is_categorical = [bool(columns[name].scale.levels) and name not in options.markers for name in names]
    order = CanonicalOrder(patients.response, patients.status, values, is_categorical)
    # A marker leads, since the set's `base` is the cohort of the first.
    places = sorted(order.columns(), key=lambda place: names[place] not in options.markers)
    patients = patients.take(np.lexsort((*(order.values[place] for place in places[::-1]), patients.sort_key())))
    refuse_repeated_patients(prepared.table, patients.row, options.patient, patients.response, names[places[0]])
    return PatientSet(prepared, replace(roster, patients=patients), columns, tuple(names[place] for place in places))
