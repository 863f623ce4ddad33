"""Reading a prepared table's outcome and strata, for one marker or for many."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.cutpoints.adjusting import Covariates
from xtile_widget.cutpoints.options import MOST_PATIENTS, CutOptions
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.canonical import CanonicalOrder
from xtile_widget.data.columns import as_spelled, get_column
from xtile_widget.data.covariates import Covariate
from xtile_widget.data.levels import Levels
from xtile_widget.data.preparing import lack_of

MOST_STRATA = 2_000

AnyOptions = TypeVar("AnyOptions", bound=CutOptions)


@dataclass(frozen=True, eq=False)
class Roster:
    """The rows of a table that lack nothing. `lacking` has the others, under the first part that each lacks."""

    outcome: Outcome
    patients: Patients
    lacking: dict[str, Ints]
    notes: tuple[str, ...]
    covariates: Covariates


def spelled_as_in(table: pd.DataFrame, options: AnyOptions) -> AnyOptions:
    """With the table's own names for the columns, so that names can be compared."""
    spelled: dict[str, Any] = {}
    for name, declaration in options.declarations().items():
        value = getattr(options, name)
        if declaration.names_columns:
            names = value if declaration.several else (value,)
            found = [as_spelled(table, each) for each in names]
            if any(map(operator.is_not, found, names)):
                spelled[name] = found if declaration.several else found[0]
    return replace(options, **spelled) if spelled else options


def read_roster(
    table: pd.DataFrame, options: CutOptions, missing: dict[str, Flags], marker: Floats | None = None
) -> Roster:
    """`missing` has the rows that lack something other than the outcome. A `marker` only breaks ties in the order."""
    if len(table) > MOST_PATIENTS:
        raise InputError(f"The table has {len(table):,} rows; the limit is {MOST_PATIENTS:,}.")
    reading = next(filter(None, (kind.read(table, options) for kind in Outcome.kinds())))
    strata = [Levels.of(get_column(table, name, "strata")).checked() for name in options.strata]
    stratum = cross_strata(strata, len(table))
    for name in options.linear:
        get_column(table, name, "straight line")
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
    patients, adjustment = outcome.stratified(patients), Covariates(outcome, patients.row, covariates)
    cautions: list[str] = []
    if covariates:
        outcome, patients, cautions = adjustment.added_to(patients, is_checked=True)
    notes = [f"Stratified by {' and '.join(map(str, options.strata))}."] if strata else []
    notes += [note for levels in strata for note in levels.notes]
    return Roster(outcome, patients, lacking, (*cautions, *notes), adjustment)


def _in_canonical_form(
    patients: Patients, covariates: list[Covariate], strata: list[Ints], marker: Floats | None
) -> tuple[Patients, list[Covariate]]:
    """With the strata, the covariates and their levels numbered by the data, and not as they are listed or named."""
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


def describe_patients(outcome: Outcome, patients: Patients, left_out: dict[str, int]) -> list[str]:
    sentences = [f"{count_of(patients.row.size, 'patient')}: {outcome.count(patients)}."]
    if left_out:
        causes = ", ".join(f"{count:,} with {lack_of(part)}" for part, count in left_out.items())
        sentences.append(f"{count_of(sum(left_out.values()), 'row')} left out: {causes}.")
    return [*sentences, *outcome.reading_notes, *outcome.notes()]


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
        causes = ", ".join(f"{rows.size:,} have {lack_of(part)}" for part, rows in lacking.items())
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
