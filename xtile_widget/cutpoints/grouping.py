"""A cohort under given cuts: the test, curves and estimates that follow from them."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints, kernel
from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import FIXED_ORIGINS, Division, Group, Origin
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.outcomes.base import GroupCurve
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.patterns import direction
from xtile_widget.cutpoints.scale import GROUP_NAMES, group_of
from xtile_widget.cutpoints.small_sample import FixedP, fixed_groups_p, table_p
from xtile_widget.data.sketches import Sketch


@dataclass(frozen=True, eq=False)
class Grouping:
    cohort: Cohort
    cuts: tuple[float, ...]
    origin: Origin = "hand"
    chosen_on: tuple[Sketch, ...] | None = ()  # The fingerprints of the patients on whom fixed cut-points were chosen.

    @classmethod
    def best(cls, cohort: Cohort, limits: Limits) -> "Grouping":
        places = cohort.criterion.best(cohort.ranks, cohort.values.size, limits)
        return cls(cohort, tuple(map(cohort.cut_value, places)), "search")

    @property
    def count(self) -> int:
        return len(self.cuts) + 1

    @property
    def names(self) -> tuple[str, ...]:
        return GROUP_NAMES[len(self.cuts)]

    @property
    def places(self) -> tuple[int, ...]:
        """The cuts as counts of the distinct values below them."""
        return tuple(map(self.cohort.cut_index, self.cuts))

    @cached_property
    def groups(self) -> Ints:
        return group_of(self.cohort.marker, self.cuts)

    def groups_in(self, cohort: Cohort) -> Ints:
        """Other patients under the same cuts."""
        return group_of(cohort.marker, self.cuts)

    @cached_property
    def statistic(self) -> tuple[float, int]:
        """The quantity that the search maximises, and its degrees of freedom."""
        return self.cohort.criterion.statistic(self.groups)

    @property
    def is_fixed(self) -> bool:
        return self.origin in FIXED_ORIGINS

    @property
    def sketches(self) -> tuple[Sketch, ...] | None:
        """The fingerprints of the patients on whom the cut-points were chosen."""
        return self.chosen_on if self.is_fixed else self.cohort.sketches

    @cached_property
    def p(self) -> FixedP:
        """The P value, which is not corrected for any search."""
        return self._p_of(self.cohort, self.groups, *self.statistic)

    @cached_property
    def members(self) -> list[tuple[Floats, Ints]]:
        """Each group's responses in rising order, with their statuses."""
        order, patients = self.cohort.by_response, self.cohort.patients
        responses, statuses, ends = _sort_by_group(
            patients.response[order], patients.status[order], self.groups[order], self.count
        )
        return [(responses[start:stop], statuses[start:stop]) for start, stop in itertools.pairwise(ends)]

    @cached_property
    def curves(self) -> list[GroupCurve]:
        """Empty unless the outcome is a time."""
        outcome = self.cohort.outcome
        return outcome.curves(self) if isinstance(outcome, Survival) else []

    @cached_property
    def log_ratios(self) -> list[tuple[float, float]]:
        return self.cohort.outcome.log_ratios(self)

    @cached_property
    def division(self) -> Division:
        cohort, outcome = self.cohort, self.cohort.outcome
        statistic, degrees = self.statistic
        shown = float(cohort.criterion.shown(statistic, degrees))
        parts = zip(self.names, cohort.scale.rules(self.cuts), self.members, outcome.summarise(self), strict=True)
        return Division(
            scale=cohort.scale,
            cuts=tuple(map(cohort.scale.to_cut, self.cuts)),
            groups=tuple(Group(name, rule, members[0].size, **summary) for name, rule, members, summary in parts),
            kind=outcome.kind,
            statistic_name=outcome.statistic_name,
            statistic=shown,
            effect_name=outcome.effect_name,
            other_tests=outcome.other_tests(self),
            degrees=degrees,
            p_uncorrected=self.p.p,
            origin=self.origin,
            notes=cohort.description,
            replicates=self.p.replicates,
            p_method=self.p.method,
            sketches=self.sketches,
        )

    @property
    def limits(self) -> Limits:
        return limits_for(self.cohort.n, len(self.cuts), self.cohort.options)

    @property
    def is_allowed(self) -> bool:
        """Whether the search could have chosen it."""
        limits = self.limits
        ends = [0, *self.places, self.cohort.values.size]
        patients, events = np.diff(self.cohort.patients_below[ends]), np.diff(self.cohort.events_below[ends])
        return bool(patients.min() >= limits.patients and events.min() >= limits.events)

    @cached_property
    def prognoses(self) -> Floats:
        """For each group, a figure that is higher if it fares better."""
        criterion = self.cohort.criterion
        amounts = (criterion.residual, criterion.weight)
        return criterion.prognosis(*(np.bincount(self.groups, each, self.count) for each in amounts))

    def pattern(self, threshold: float) -> str:
        """Which way the groups differ. A U-shape needs both its steps to pass `threshold`."""
        has_two_steps = len(self.cuts) == 2 and self.cohort.criterion.weaker_step(self.groups) > threshold
        return direction(self.cohort.outcome.words, self.prognoses.tolist(), has_two_steps)

    def terms(self) -> pd.DataFrame:
        """An indicator for each group but the lowest."""
        titles = [f"{name} ({rule})" for name, rule in zip(self.names, self.cohort.scale.rules(self.cuts), strict=True)]
        return pd.DataFrame({title: self.groups == code for code, title in enumerate(titles) if code}, dtype=float)

    def pair_test(self, first: int, second: int) -> tuple[float, float]:
        """The statistic and the uncorrected P of two groups, on their own patients alone."""
        chosen = (self.groups == first) | (self.groups == second)
        if not chosen.any():
            return 0.0, 1.0
        try:
            pair, groups = self.cohort.subset(chosen), (self.groups[chosen] == second).astype(np.int32)
            statistic, degrees = pair.criterion.statistic(groups)
        except InputError:  # The model has no fit in so few patients.
            return math.nan, math.nan
        shown = float(pair.criterion.shown(statistic, degrees)) if statistic else 0.0
        return shown, self._p_of(pair, groups, statistic, degrees).p

    def _p_of(self, cohort: Cohort, groups: Ints, statistic: float, degrees: int) -> FixedP:
        """After a search the asymptotic P value suffices: it is not the one to report, and the cursor waits for it."""
        return (
            fixed_groups_p(cohort, groups, statistic, degrees) if self.is_fixed else table_p(cohort, statistic, degrees)
        )

    def pairwise(self) -> pd.DataFrame:
        pairs = itertools.combinations(range(self.count), 2)
        rows = {
            f"{self.names[first]} against {self.names[second]}": self.pair_test(first, second)
            for first, second in pairs
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["statistic", "p_uncorrected"]).rename_axis("pair")


@kernel()
def _sort_by_group(response: Floats, status: Ints, groups: Ints, count: int) -> tuple[Floats, Ints, Ints]:
    """A stable counting sort, with where each group starts."""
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
