"""Reading the outcome, the strata and the covariates of a prepared table, for one marker or for many."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.options import MOST_PATIENTS, CutOptions
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.columns import as_spelled, get_column
from xtile_widget.data.levels import Levels
from xtile_widget.data.modelling.canonical import CanonicalOrder
from xtile_widget.data.modelling.covariates import Covariate, describe_terms
from xtile_widget.data.modelling.spline_choice import choose_splines
from xtile_widget.data.preparing import Prepared, missing_reason

MOST_STRATA = 2_000

AnyOptions = TypeVar("AnyOptions", bound=CutOptions)


@dataclass(frozen=True, eq=False)
class Covariates:
    """The covariates of some `rows` of a table, in canonical order, and the outcome without them."""

    outcome: Outcome
    rows: Ints
    columns: list[Covariate]

    @property
    def may_be_splines(self) -> bool:
        return any(each.name not in self.outcome.options.linear and not each.is_categorical for each in self.columns)

    def added_to(self, patients: Patients, is_checked: bool = False) -> tuple[Outcome, Patients, list[str]]:
        """The outcome and any of those patients with the covariates' terms, each linear or a spline as the AIC decides.

        If the model `is_checked`, the sentences that are returned name any assumption that it does not meet.
        """
        options, order = self.outcome.options, np.lexsort((patients.status, patients.response, patients.stratum))
        in_order = patients.take(order)
        places = np.searchsorted(self.rows, patients.row)[order]
        covariates = [each.take(places) for each in self.columns]
        chosen = choose_splines(covariates, options.linear, self.outcome.covariate_model(in_order))
        terms = {each.name: each.terms() for each in chosen}
        as_listed = sorted(chosen, key=lambda each: options.adjust_for.index(each.name))
        outcome = replace(
            self.outcome,
            term_names=(*self.outcome.term_names, *(name for each in terms.values() for name in each)),
            splines=tuple(each.name for each in as_listed if each.spline is not None),
            term_methods=tuple(describe_terms(as_listed, options.linear)),
        )
        added = np.empty((order.size, len(outcome.term_names) - len(self.outcome.term_names)))
        added[order] = np.hstack([each.to_numpy(float) for each in terms.values()])
        patients = patients._replace(terms=np.hstack([patients.terms[:, : len(self.outcome.term_names)], added]))
        by_name = {each.name: terms[each.name] for each in as_listed}
        return outcome, patients, self.outcome.check_covariates(in_order, by_name) if is_checked else []

    def criterion(self, patients: Patients, marker: Floats | None) -> Criterion:
        outcome, patients, _ = self.added_to(patients)
        return outcome.criterion(patients, marker)


@dataclass(frozen=True, eq=False, kw_only=True)
class PatientTable:
    """The complete cases of a prepared table, with their outcome.

    `lacking` has the excluded rows, under the first variable that each lacks. `name` says which of several sets of
    patients this is, such as "validation set".
    """

    prepared: Prepared
    outcome: Outcome
    patients: Patients
    lacking: dict[str, Ints]
    notes: tuple[str, ...]
    name: str = ""

    @property
    def n(self) -> int:
        return self.patients.row.size

    @property
    def options(self) -> CutOptions:
        return self.outcome.options

    @property
    def rows(self) -> Ints:
        """The patients' positions in the user's table."""
        return self.prepared.rows[self.patients.row]

    @property
    def left_out(self) -> dict[str, int]:
        return {part: rows.size for part, rows in self.lacking.items()}

    @cached_property
    def events(self) -> int:
        return int(np.count_nonzero(self.patients.status == EVENT))

    @cached_property
    def description(self) -> tuple[str, ...]:
        """Which patients these are, and how the table was read. Every result shows these sentences."""
        outcome, where = self.outcome, f" in the {self.name}" if self.name else ""
        sentences = [f"{count_of(self.n, 'patient')}{where}: {outcome.count(self.patients)}.", *self.prepared.notes]
        if left_out := self.left_out:
            reasons = ", ".join(f"{count:,} with {missing_reason(part)}" for part, count in left_out.items())
            sentences.append(f"{count_of(sum(left_out.values()), 'row')} excluded: {reasons}.")
        return (*sentences, *outcome.reading_notes, *outcome.notes(), *self.notes)

    def column(self, name: Hashable, role: str) -> pd.Series:
        """Another column of the table, for these patients in their order."""
        return self.prepared.column(name, role, self.patients.row)

    def order_with(self, ranks: Ints, values: int) -> Ints:
        """The order of the patients in the cohort of a marker that has these `ranks` among so many values."""
        return self.patients.order_with(ranks, values)


def spelled_as_in(table: pd.DataFrame, options: AnyOptions) -> AnyOptions:
    """The options with each column's name spelled as in the table, so that names can be compared."""
    options, spelled = options.with_formulas_for(table.columns), dict[str, Any]()
    for name, declaration in options.declarations().items():
        value = getattr(options, name)
        if declaration.names_columns:
            names = value if declaration.several else (value,)
            found = [as_spelled(table, each) for each in names]
            if any(map(operator.is_not, found, names)):
                spelled[name] = found if declaration.several else found[0]
    return replace(options, **spelled) if spelled else options


def read_patient_table(
    prepared: Prepared, options: CutOptions, missing: dict[str, Flags], marker: Floats | None = None
) -> tuple[PatientTable, Covariates]:
    """The complete cases, and the covariates from which their terms were made.

    `missing` marks the rows that lack each further variable. A `marker` only breaks ties in the order of the patients.
    """
    table = prepared.table
    if len(table) > MOST_PATIENTS:
        raise InputError(f"The table has {len(table):,} rows; the limit is {MOST_PATIENTS:,}.")
    reading = next(filter(None, (kind.read(table, options) for kind in Outcome.kinds())))
    strata = [Levels.of(get_column(table, name, "strata")).checked() for name in options.strata]
    stratum = cross_strata(strata, len(table))
    for name in options.linear:
        get_column(table, name, "linear term")
    covariates = []
    for name in dict.fromkeys(options.adjust_for):
        refuse_marker_as_outcome(name, options, "a covariate")
        covariates.append(replace(Covariate.read(get_column(table, name, "covariate")), name=name))
    own_terms = np.zeros((len(table), 0)) if reading.terms is None else reading.terms.to_numpy(float)
    missing = missing | reading.missing | {"stratum": stratum < 0}
    missing |= {} if reading.terms is None else {"treatment": np.isnan(own_terms[:, 0])}
    complete, lacking = _complete_rows(missing | {str(each.name): np.isnan(each.values) for each in covariates})
    patients = Patients(np.arange(len(table)), reading.response, reading.status, stratum, own_terms).take(complete)
    marker = None if marker is None else marker[complete]
    outcome = replace(reading.outcome, term_names=() if reading.terms is None else tuple(reading.terms))
    patients, covariates = outcome.finish(patients, marker), [each.take(complete) for each in covariates]
    if strata or covariates:
        patients, covariates = _in_canonical_form(patients, covariates, [each.codes for each in strata], marker)
    patients, for_adjustment = outcome.stratified(patients), Covariates(outcome, patients.row, covariates)
    cautions: list[str] = []
    if covariates:
        outcome, patients, cautions = for_adjustment.added_to(patients, is_checked=True)
    notes = [f"Stratified by {' and '.join(map(str, options.strata))}."] if strata else []
    notes += [note for levels in strata for note in levels.notes]
    read = PatientTable(
        prepared=prepared, outcome=outcome, patients=patients, lacking=lacking, notes=(*cautions, *notes)
    )
    return read, for_adjustment


def _in_canonical_form(
    patients: Patients, covariates: list[Covariate], strata: list[Ints], marker: Floats | None
) -> tuple[Patients, list[Covariate]]:
    """Number the strata, the covariates and their levels by the data, whatever their order and their names."""
    others = [*(codes[patients.row] for codes in strata), *patients.terms.T]
    columns = [*(each.values for each in covariates), *others]
    is_categorical = [*(each.is_categorical for each in covariates), *[True] * len(others)]
    order = CanonicalOrder(patients.sorted_by, patients.status, columns, is_categorical, marker)
    ordered = [
        covariates[place].recoded(order.values[place]) if is_categorical[place] else covariates[place]
        for place in (order.columns() if covariates else ())
        if place < len(covariates)
    ]
    return patients._replace(stratum=order.codes(patients.stratum)) if strata else patients, ordered


def refuse_marker_as_outcome(marker: Hashable, options: CutOptions, use: str = "the marker") -> None:
    for role, names in options.roles.items():
        if marker in names:
            raise InputError(f"{quote(marker)} cannot be both {use} and the {role}.")
    if use != "a covariate" and marker in options.adjust_for:
        raise InputError(f"{quote(marker)} cannot be both {use} and a covariate.", asks="adjust_for")
    if marker == options.treatment is not None:
        raise InputError(f"{quote(marker)} cannot be both {use} and the treatment.", asks="treatment")


def _complete_rows(missing: dict[str, Flags]) -> tuple[Flags, dict[str, Ints]]:
    complete = np.ones(len(next(iter(missing.values()))), bool)
    lacking: dict[str, Ints] = {}
    for part, is_missing in missing.items():
        if (rows := np.flatnonzero(complete & is_missing)).size:
            lacking[part] = rows
            complete[rows] = False
    if not complete.any():
        causes = ", ".join(f"{rows.size:,} have {missing_reason(part)}" for part, rows in lacking.items())
        raise InputError(f"No row can be analysed: {causes or 'the table is empty'}.")
    return complete, lacking


def cross_strata(strata: list[Levels], rows: int) -> Ints:
    stratum = np.zeros(rows, np.int64)
    for levels in strata:
        known = (stratum >= 0) & (levels.codes >= 0)
        crossed = stratum[known] * len(levels.cells) + levels.codes[known]
        distinct, stratum[known] = np.unique(crossed, return_inverse=True)
        stratum[~known] = -1
        if len(distinct) > min(MOST_STRATA, max(known.sum() // 2, 1)):
            raise InputError(
                f"Stratifying by {quote(levels.name)} makes {len(distinct):,} strata for {known.sum():,} patients. "
                f"Strata need two patients on average and may number {MOST_STRATA:,} at most. Group the values first."
            )
    return stratum
