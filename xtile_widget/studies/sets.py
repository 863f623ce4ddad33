"""The patients of a study who lack no variable, and their split into training and validation sets."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.cohort import Cohort, read_marker
from xtile_widget.cutpoints.fitted import refuse_fitted_among_many, refuse_searched_groups
from xtile_widget.cutpoints.inference.splitting import (
    TRAINING_SET,
    VALIDATION_SET,
    check_ratio,
    separate_cohort_text,
    split_by_column,
)
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.reading import PatientTable, read_patient_table, refuse_marker_as_outcome, spelled_as_in
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.cutpoints.second_cohort import compare_cohorts, prepare_second, read_variable
from xtile_widget.data.matching.questions import about_second_table
from xtile_widget.data.modelling.canonical import CanonicalOrder
from xtile_widget.data.preparing import Prepared, prepare
from xtile_widget.data.row_keys import assign_at_random, row_keys
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.studies.options import StudyOptions
from xtile_widget.studies.variables import StudyColumn, read_covariate

_VARIABLES = ("markers", "covariates", "compare_with", "linear")


@dataclass(frozen=True, eq=False, kw_only=True)
class PatientSet(PatientTable):
    """Patients with all the variables of a study, sorted by time, status and values.

    `order` lists the variables in the order in which they sort the patients. Neither that order nor the order of the
    patients depends on how the table's rows or the study's variables were listed.
    """

    outcome: Survival
    columns: Mapping[Hashable, StudyColumn]
    order: tuple[Hashable, ...]

    def values(self, name: Hashable) -> Floats:
        return self.columns[name].values[self.patients.row]

    @cached_property
    def base(self) -> Cohort:
        """A cohort whose patients are in this set's order."""
        return self.cohort_of(self.order[0])

    def cohort_of(self, name: Hashable) -> Cohort:
        return Cohort.of(self, self.columns[name].scale, self.values(name))

    def cohort(self, scale: Scale, marker: Floats, options: CutOptions) -> Cohort:
        """The cohort of a marker whose values are in this set's order."""
        return Cohort.of(self, scale, marker).with_options(options)

    def order_with(self, ranks: Ints, values: int) -> Ints:
        """Tied patients keep this set's order, which their other variables determine."""
        return np.argsort(self._sort_key * values + ranks, kind="stable")

    def part(self, chosen: Flags, name: str, other: str) -> "PatientSet":
        """The `chosen` patients as the set called `name`, whose table excludes those of the `other` set."""
        patients, kept = self.patients, np.ones(len(self.prepared.table), bool)
        kept[patients.row[~chosen]] = False
        places = kept.cumsum() - 1
        return replace(
            self,
            prepared=self.prepared.subset(kept, f"in the {other}", f"The study's {other} is excluded."),
            patients=patients._replace(row=places[patients.row]).take(chosen),
            lacking={part: places[rows] for part, rows in self.lacking.items()},
            columns={key: replace(column, values=column.values[kept]) for key, column in self.columns.items()},
            name=name,
        )

    @cached_property
    def _sort_key(self) -> Ints:
        return self.patients.sort_key()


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
        return cast(StudyOptions, self.first.options)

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
    for patients in sets.named.values():
        patients.base.refuse_uninformative()
    return sets


def random_training_rows(table: pd.DataFrame, options: StudyOptions) -> Flags:
    """The whole table is split, so that no choice of variables, endpoint or subgroup can move a patient."""
    return assign_at_random(row_keys(table, options), check_ratio(options.ratio), options.seed)


def _divide(first: PatientSet, second: pd.DataFrame | None, name: str | None, amend: Callable[[Flags], Flags]) -> Sets:
    options = cast(StudyOptions, first.options)
    if second is not None:
        first = replace(first, name=TRAINING_SET)
        return Sets(first, first, _read_second(first, second, options), separate_cohort_text(name))
    if options.split is not None:
        split = split_by_column(first.base, options.split, options.training or None)
        chosen, method = np.isin(first.patients.row, split.training.patients.row), split.method
    elif options.ratio is not None:
        chosen = amend(random_training_rows(first.prepared.whole, options))[first.rows]
        method = f"{options.ratio:.0%} of the table randomly assigned to the training set, with seed {options.seed}"
        if chosen.all() or not chosen.any():
            raise InputError(f"All {first.n:,} analysed patients fall in one set, so they are too few to split.")
    else:
        return Sets(first, first)
    parts = first.part(chosen, TRAINING_SET, VALIDATION_SET), first.part(~chosen, VALIDATION_SET, TRAINING_SET)
    return Sets(first, *parts, method)


def read_patients(table: pd.DataFrame, options: StudyOptions) -> PatientSet:
    prepared = prepare(table, options)
    options = spelled_as_in(prepared.table, options)
    variables = [*options.variables, *listed(options.compare_with)]
    refuse_searched_groups(prepared.table, variables, options)
    refuse_fitted_among_many(variables, options)
    columns = {}
    for name in options.markers:
        refuse_marker_as_outcome(name, options)
        columns[name] = StudyColumn(*read_marker(prepared, name, options))

    def covariates(names: list[Hashable], rows: np.ndarray) -> dict[Hashable, StudyColumn]:
        for name in names:
            refuse_marker_as_outcome(name, options, "a covariate")
        return {
            name: read_covariate(prepared, name, options, bool(options.setting("reference", name)), rows)
            for name in names
        }

    names = list(options.covariates)
    everyone = _complete(prepared, options, columns | covariates(names, np.arange(len(prepared.table))))
    # Read again, so that a level which only the excluded rows have is no level.
    names += [name for name in [options.compare_with] if name is not None and name not in options.variables]
    return replace(everyone, columns=columns | covariates(names, everyone.patients.row))


def _read_second(first: PatientSet, table: pd.DataFrame, options: StudyOptions) -> PatientSet:
    scales = {name: each.scale for name, each in first.columns.items()}
    prepared, own = prepare_second(first, table, options, scales)
    with about_second_table(options):
        columns = {
            name: replace(column, values=read_variable(prepared, name, column.scale, column.values))
            for name, column in first.columns.items()
        }
        # The variables keep the first table's names, under which the score knows them.
        own = replace(cast(StudyOptions, own), **{name: getattr(options, name) for name in _VARIABLES})
        second = _complete(prepared, own, {name: columns[name] for name in options.variables})
    second = replace(second, columns=columns, name=VALIDATION_SET)
    # The marker with the most distinct values distinguishes the patients best.
    finest = max(
        (name for name in first.order if name in options.markers), key=lambda name: np.unique(first.values(name)).size
    )
    compare_cohorts(first.cohort_of(finest), second.cohort_of(finest), options, predicts=True)
    return second


def _complete(prepared: Prepared, options: StudyOptions, columns: Mapping[Hashable, StudyColumn]) -> PatientSet:
    missing = {str(name): np.isnan(each.values) for name, each in columns.items()}
    table, _ = read_patient_table(prepared, options, missing)
    patients = table.patients
    names, values = list(columns), [column.values[patients.row] for column in columns.values()]
    is_categorical = [bool(columns[name].scale.levels) and name not in options.markers for name in names]
    order = CanonicalOrder(patients.response, patients.status, values, is_categorical)
    # A marker leads, since the set's `base` is the cohort of the first.
    places = sorted(order.columns(), key=lambda place: names[place] not in options.markers)
    patients = patients.take(np.lexsort((*(order.values[place] for place in places[::-1]), patients.sort_key())))
    refuse_repeated_patients(
        prepared.table, patients.row, options.patient, patients.response, prepared.own_name(names[places[0]])
    )
    shared: dict[str, Any] = vars(table) | {"patients": patients}
    return PatientSet(**shared, columns=columns, order=tuple(names[place] for place in places))
