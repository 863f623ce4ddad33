"""Patients grouped by cut-points of a marker, and the summary of a group. Neither depends on the kind of outcome."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.cutpoints.scale import GROUP_NAMES, Scale, group_of, round_cut


@dataclass(frozen=True, eq=False, kw_only=True)
class MarkerData:
    """Patients sorted by stratum, response, status and marker, with their values of the marker.

    `values` has the distinct values in ascending order, and `ranks` has each patient's index into them. The index of a
    cut-point is the number of distinct values at or below it.
    """

    patients: Patients
    scale: Scale
    values: Floats
    ranks: Ints

    @cached_property
    def marker(self) -> Floats:
        return self.values[self.ranks]

    @cached_property
    def stratum_starts(self) -> Ints:
        return self.patients.stratum_starts()

    @cached_property
    def by_response(self) -> Ints | slice:
        """The order of the patients by time or outcome, across all strata."""
        return slice(None) if self.stratum_starts.size == 2 else np.argsort(self.patients.response, kind="stable")

    @cached_property
    def patients_below(self) -> Ints:
        return self.sum_below(None)

    def sum_below(self, amounts: np.ndarray | None) -> np.ndarray:
        """For the index of each cut-point, the sum of `amounts` over the patients at or below it."""
        return np.bincount(self.ranks + 1, amounts, self.values.size + 1).cumsum()

    def cut_value(self, cut: int) -> float:
        """The value that is reported for the cut-point with this index."""
        return round_cut(self.values[cut - 1], self.values[cut])

    def cut_index(self, value: float) -> int:
        return int(np.searchsorted(self.values, value, side="right"))


@dataclass(frozen=True, eq=False)
class GroupedPatients:
    """Patients with the group of each, numbered from 0 for the lowest values of the marker."""

    cohort: MarkerData
    cuts: tuple[float, ...]

    @property
    def patients(self) -> Patients:
        return self.cohort.patients

    @property
    def count(self) -> int:
        return len(self.cuts) + 1

    @property
    def names(self) -> tuple[str, ...]:
        return GROUP_NAMES[len(self.cuts)]

    @cached_property
    def groups(self) -> Ints:
        return group_of(self.cohort.marker, self.cuts)

    @cached_property
    def members(self) -> list[tuple[Floats, Ints]]:
        """Each group's responses in ascending order, with their statuses."""
        order, patients = self.cohort.by_response, self.patients
        responses, statuses, ends = _sort_by_group(
            patients.response[order], patients.status[order], self.groups[order], self.count
        )
        return [(responses[start:stop], statuses[start:stop]) for start, stop in pairwise(ends)]

    def terms(self) -> pd.DataFrame:
        """An indicator variable for each group except the lowest."""
        titles = [f"{name} ({rule})" for name, rule in zip(self.names, self.cohort.scale.rules(self.cuts), strict=True)]
        return pd.DataFrame({title: self.groups == code for code, title in enumerate(titles) if code}, dtype=float)


@dataclass(frozen=True)
class Group:
    """The summary of one group, with 95% confidence limits. An estimate is NaN if not estimable or not applicable."""

    name: str
    rule: str
    size: int
    events: int = 0
    median: float = math.nan
    median_lower: float = math.nan
    median_upper: float = math.nan
    hazard_ratio: float = math.nan
    hazard_ratio_lower: float = math.nan
    hazard_ratio_upper: float = math.nan
    mean: float = math.nan
    mean_lower: float = math.nan
    mean_upper: float = math.nan
    sd: float = math.nan
    difference: float = math.nan  # From the lowest group, adjusted for the covariates.
    difference_lower: float = math.nan
    difference_upper: float = math.nan
    treated: int = 0
    treatment_ratio: float = math.nan
    treatment_ratio_lower: float = math.nan
    treatment_ratio_upper: float = math.nan
    competing_events: int = 0
    cause_specific_ratio: float = math.nan  # With a competing event, the hazard ratio for the event of interest.
    cause_specific_ratio_lower: float = math.nan
    cause_specific_ratio_upper: float = math.nan
    competing_ratio: float = math.nan  # The cause-specific hazard ratio for the competing event.
    competing_ratio_lower: float = math.nan
    competing_ratio_upper: float = math.nan

    def interval(self, name: str) -> tuple[float, float, float]:
        """An estimate with its lower and upper limits."""
        return getattr(self, name), getattr(self, f"{name}_lower"), getattr(self, f"{name}_upper")


def interval_fields(name: str) -> tuple[str, str, str]:
    """The fields of `Group` that hold an estimate and its confidence limits."""
    return name, f"{name}_lower", f"{name}_upper"


def as_fields(name: str, interval: Iterable[float]) -> dict[str, float]:
    return dict(zip(interval_fields(name), interval, strict=True))


@kernel()
def _sort_by_group(response: Floats, status: Ints, groups: Ints, count: int) -> tuple[Floats, Ints, Ints]:
    """Stable counting sort by group. Returns the responses, the statuses and the start of each group."""
    ends, free = np.zeros(count + 1, np.int64), np.zeros(count, np.uint32)
    for boundary in range(count):
        below = 0
        for group in groups:
            below += group <= boundary
        free[boundary], ends[boundary + 1] = ends[boundary], below
    responses, statuses = np.empty(groups.size), np.empty(groups.size, np.int32)
    for patient in range(groups.size):
        place = free[np.uint32(groups[patient])]
        responses[place], statuses[place] = response[patient], status[patient]
        free[np.uint32(groups[patient])] = place + 1
    return responses, statuses, ends
