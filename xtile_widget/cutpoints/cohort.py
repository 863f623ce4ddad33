"""The patients of one analysis, in an order that does not depend on the order of the table's rows."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.columns import Numbers, get_column, listed, read_ordered
from xtile_widget.core.decimals import as_typed
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.ids import refuse_repeated_patients
from xtile_widget.cutpoints.endpoint import COMPETING, EVENT, Endpoint, Patients, Reading, Settings, read_endpoint
from xtile_widget.cutpoints.scale import Scale, round_cut
from xtile_widget.cutpoints.scores import Outcomes, Scores, score


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients sorted by stratum, response, status and marker. `values[ranks]` is the marker."""

    scale: Scale
    endpoint: Endpoint
    patients: Patients
    values: Floats
    ranks: Ints
    left_out: dict[str, int]

    @property
    def n(self) -> int:
        return self.ranks.size

    @cached_property
    def events(self) -> int:
        return int(self.outcomes.event.sum())

    @cached_property
    def marker(self) -> Floats:
        return self.values[self.ranks]

    @cached_property
    def outcomes(self) -> Outcomes:
        return outcomes_of(self.patients, self.endpoint)

    @cached_property
    def scores(self) -> Scores:
        return score(self.outcomes)

    @cached_property
    def by_response(self) -> Ints | slice:
        """The order of time or outcome across all strata."""
        return slice(None) if self.outcomes.strata.size == 2 else np.argsort(self.patients.response, kind="stable")

    @cached_property
    def patients_below(self) -> Ints:
        return self.sum_below(None)

    @cached_property
    def events_below(self) -> Ints:
        return self.sum_below(self.outcomes.event).astype(np.int64)

    def sum_below(self, amounts: np.ndarray | None) -> np.ndarray:
        """For each cut, the sum of `amounts` below it."""
        return np.concatenate([[0], np.bincount(self.ranks, amounts, self.values.size).cumsum()])

    def cut_value(self, cut: int) -> float:
        """The number for the cut that has `cut` distinct values below it."""
        return round_cut(self.values[cut - 1], self.values[cut])

    def cut_index(self, value: float) -> int:
        return int(np.searchsorted(self.values, value, side="right"))

    def shown(self, statistic: float | Floats, degrees: int | Ints) -> Floats:
        """The statistic as users see it: the chi-square as it is, and a sum of squares as F."""
        if self.endpoint.is_survival:
            return np.asarray(statistic)
        return f_ratio(statistic, degrees, self.scores.residual @ self.scores.residual, self.residual_degrees(0))

    def residual_degrees(self, degrees: int | Ints) -> int | Ints:
        return self.n - (self.outcomes.strata.size - 1) - degrees

    def subset(self, chosen: Flags) -> "Cohort":
        used, ranks = np.unique(self.ranks[chosen], return_inverse=True)
        patients = self.patients.take(chosen)
        return replace(self, patients=patients, values=self.values[used], ranks=ranks.astype(np.int32), left_out={})

    def describe(self) -> tuple[str, ...]:
        """How the table was read. Every result shows this."""
        return describe_patients(self.patients, self.endpoint, self.left_out)


def f_ratio(between: float | Floats, degrees: int | Ints, total: Floats, total_degrees: int | Ints) -> Floats:
    """ANOVA's F from the between-group and the total sum of squares, each with its degrees of freedom."""
    # Below this the residual sum of squares is rounding error, and F would be noise.
    within = np.maximum(total - between, total * 1e-14)
    return between / np.maximum(degrees, 1) / within * (total_degrees - degrees)


def outcomes_of(patients: Patients, endpoint: Endpoint) -> Outcomes:
    """`patients` must be sorted by stratum, then response."""
    changes = np.flatnonzero(patients.stratum[1:] != patients.stratum[:-1]) + 1
    strata = np.concatenate([[0], changes, [patients.row.size]])
    return Outcomes(patients.response, (patients.status == EVENT).astype(np.int32), strata, endpoint.is_survival)


def describe_patients(patients: Patients, endpoint: Endpoint, left_out: dict[str, int]) -> tuple[str, ...]:
    n, settings = patients.row.size, endpoint.settings
    censored, events, competing = np.bincount(patients.status, minlength=COMPETING + 1)
    if endpoint.is_survival:
        others = f"{competing:,} competing ({endpoint.competing_reading}), " if endpoint.competing_reading else ""
        reading = f"{count_of(events, 'event')} ({endpoint.reading}), {others}{censored:,} censored"
    elif endpoint.kind == "binary":
        reading = f"{patients.response.sum():,.0f} with {endpoint.reading}"
    else:
        reading = f"outcome {endpoint.reading}"
    sentences = [f"{count_of(n, 'patient')}: {reading}."]
    if left_out:
        causes = ", ".join(f"{count:,} with no {part}" for part, count in left_out.items())
        sentences.append(f"{count_of(sum(left_out.values()), 'row')} left out: {causes}.")
    if settings.max_time is not None:
        sentences.append(
            f"Follow-up is censored at {quote(settings.max_time)} {settings.time_unit or ''}".strip() + "."
        )
    if settings.strata_columns:
        sentences.append(f"Stratified by {' and '.join(map(str, settings.strata_columns))}.")
    sentences += endpoint.notes
    if endpoint.competing_reading:
        sentences.append(
            "The test and hazard ratios are cause-specific: competing events count as censored. "
            "The curves are cumulative incidences."
        )
    return tuple(sentences)


def complete_rows(missing: dict[str, Flags]) -> tuple[Flags, dict[str, int]]:
    """The rows that lack nothing, and the others counted under the first part that they lack."""
    complete, left_out = np.ones(len(next(iter(missing.values()))), bool), {}
    for part, lacking in missing.items():
        if count := int(np.count_nonzero(complete & lacking)):
            left_out[part] = count
            complete &= ~lacking
    if not complete.any():
        causes = ", ".join(f"{count:,} have no {part}" for part, count in left_out.items())
        raise InputError(f"No row can be analysed: {causes or 'the table is empty'}.")
    return complete, left_out


def outcome_order(patients: Patients) -> Ints:
    """A key that sorts by stratum, response and status."""
    responses, response_ranks = np.unique(patients.response, return_inverse=True)
    return (patients.stratum * responses.size + response_ranks) * (COMPETING + 1) + patients.status


def assemble(reading: Reading, scale: Scale, marker: Floats) -> Cohort:
    complete, left_out = complete_rows({"marker": np.isnan(marker)} | reading.missing)
    patients = reading.patients.take(complete)
    values, ranks = np.unique(marker[complete], return_inverse=True)
    order = np.argsort(outcome_order(patients) * values.size + ranks)
    return Cohort(scale, reading.endpoint, patients.take(order), values, ranks[order].astype(np.int32), left_out)


def scale_of(name: Hashable, numbers: Numbers) -> Scale:
    return Scale(str(name), tuple((numbers.labels or {}).items()))


def read_cohort(table: pd.DataFrame, marker: Hashable, settings: Settings, scale: Scale | None = None) -> Cohort:
    """Read and check a cohort. A second cohort is read on the `scale` of the first."""
    column = get_column(table, marker, "marker")
    reading = read_endpoint(table, settings)
    refuse_marker_as_outcome(column.name, reading.endpoint.settings)
    if scale is None:
        numbers = read_ordered(column, "marker")
        cohort = assemble(reading, scale_of(column.name, numbers), as_typed(numbers.values))
    else:
        cohort = assemble(reading, scale, scale.read(column))
    refuse_repeated_patients(table, cohort.patients.row, settings.patient)
    refuse_uninformative(cohort.outcomes, cohort.scores, cohort.endpoint)
    return cohort


def refuse_marker_as_outcome(marker: Hashable, settings: Settings, use: str = "the marker") -> None:
    roles = {"time": settings.time, "event": settings.event, "outcome": settings.outcome, "strata": settings.strata}
    for role, names in roles.items():
        if marker in listed(names):
            raise InputError(f"{quote(marker)} cannot be both {use} and the {role}.")


def refuse_uninformative(outcomes: Outcomes, scores: Scores, endpoint: Endpoint) -> None:
    n, settings = outcomes.event.size, endpoint.settings
    if not endpoint.is_survival:
        if not scores.residual.any():
            within = " within strata" if settings.strata_columns else ""
            raise InputError(f"The outcome {quote(settings.outcome)} does not vary{within}, so no cut can explain it.")
        if n < outcomes.strata.size + 2 or not math.isfinite(np.abs(scores.residual).max().item() * 1e200):
            raise InputError(f"The outcome {quote(settings.outcome)} has too few patients or too large values.")
    elif not outcomes.event.any():
        by = "" if settings.max_time is None else f" by max_time={quote(settings.max_time)}"
        raise InputError(
            f"None of the {count_of(n, 'patient')} has an event in {quote(settings.event)}{by}, so there is nothing "
            "to compare. Check the column and event_value."
        )
    elif not scores.weight.any():
        raise InputError("No patient is still at risk after any event, so the log-rank test has nothing to compare.")
