"""A cohort grouped at given cut-points, with the test, the curves and the estimates that follow."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import each_term
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import FIXED_ORIGINS, Division, Origin
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.groups import Group, GroupedPatients, as_fields
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.outcomes.base import GroupCurve, LogRatios
from xtile_widget.cutpoints.patterns import direction, is_u_shaped
from xtile_widget.cutpoints.scale import group_of
from xtile_widget.cutpoints.small_sample import FixedP, asymptotic_p, fixed_groups_p
from xtile_widget.data.fingerprints import CohortFingerprint


@dataclass(frozen=True, eq=False)
class Grouping(GroupedPatients):
    cohort: Cohort
    origin: Origin = "hand"
    # The fingerprints of the patients on whom given cut-points were chosen.
    chosen_on: tuple[CohortFingerprint, ...] | None = ()

    @classmethod
    def best(cls, cohort: Cohort, limits: Limits) -> "Grouping":
        places = cohort.criterion.best(cohort.ranks, cohort.values.size, limits)
        return cls(cohort, tuple(map(cohort.cut_value, places)), "search")

    def applied_to(self, cohort: Cohort) -> "Grouping":
        """Independent patients grouped at the same cut-points, none of which may divide their top category."""
        limit = cohort.prepared.top_category_among(cohort.scale.name, cohort.values)
        cohort.scale.refuse_cuts_in_top_category(self.cuts, limit)
        return Grouping(cohort, self.cuts, "training", self.fingerprints)

    @property
    def places(self) -> tuple[int, ...]:
        """The index of each cut-point, which is the number of distinct values at or below it."""
        return tuple(map(self.cohort.cut_index, self.cuts))

    def groups_in(self, cohort: Cohort) -> Ints:
        """The groups of other patients at the same cut-points."""
        return group_of(cohort.marker, self.cuts)

    @cached_property
    def statistic(self) -> tuple[float, int]:
        """The quantity that the search maximises, and its degrees of freedom."""
        return self.cohort.criterion.statistic(self.groups)

    @property
    def is_fixed(self) -> bool:
        return self.origin in FIXED_ORIGINS

    @property
    def fingerprints(self) -> tuple[CohortFingerprint, ...] | None:
        """The fingerprints of the patients on whom the cut-points were chosen."""
        return self.chosen_on if self.is_fixed else self.cohort.fingerprints

    @cached_property
    def p(self) -> FixedP:
        """The P value, which is not corrected for any search."""
        return self._p_of(self.cohort, self.groups, *self.statistic)

    @cached_property
    def curves(self) -> list[GroupCurve]:
        return self.cohort.outcome.curves(self)

    @cached_property
    def log_ratios(self) -> LogRatios:
        return self.cohort.outcome.log_ratios(self)

    @cached_property
    def summaries(self) -> tuple[Group, ...]:
        outcome = self.cohort.outcome
        summaries = outcome.summarise(self, self.log_ratios)
        for each in self.curves if outcome.has_survival_curves else ():
            summaries[each.group] |= as_fields("median", each.curve.median())
        parts = zip(self.names, self.cohort.scale.rules(self.cuts), self.members, summaries, strict=True)
        return tuple(Group(name, rule, responses.size, **summary) for name, rule, (responses, _), summary in parts)

    @cached_property
    def division(self) -> Division:
        cohort, outcome = self.cohort, self.cohort.outcome
        statistic, degrees = self.statistic
        return Division(
            scale=cohort.scale,
            cuts=tuple(map(cohort.scale.to_cut, self.cuts)),
            groups=self.summaries,
            kind=outcome.kind,
            statistic_name=outcome.statistic_name,
            statistic=float(cohort.criterion.shown(statistic, degrees)),
            effect_name=outcome.effect_name,
            other_tests=outcome.other_tests(self),
            degrees=degrees,
            p_uncorrected=self.p.p,
            origin=self.origin,
            notes=cohort.description,
            replicates=self.p.replicates,
            p_method=self.p.method,
            fingerprints=self.fingerprints,
        )

    @property
    def limits(self) -> Limits:
        return limits_for(self.cohort.n, len(self.cuts), self.cohort.options)

    @property
    def is_allowed(self) -> bool:
        """Whether every group meets the limits of the search."""
        limits = self.limits
        ends = [0, *self.places, self.cohort.values.size]
        patients, events = np.diff(self.cohort.patients_below[ends]), np.diff(self.cohort.events_below[ends])
        return bool(patients.min() >= limits.patients and events.min() >= limits.events)

    @cached_property
    def prognoses(self) -> Floats:
        """For each group, a number that is higher if its outcome is better."""
        criterion = self.cohort.criterion
        amounts = (criterion.residual, criterion.weight)
        return criterion.prognosis(*(np.bincount(self.groups, each, self.count) for each in amounts))

    def is_u_shaped(self, threshold: float) -> bool:
        """Whether the middle group differs from both others in one direction, with statistics above `threshold`."""
        if len(self.cuts) != 2:
            return False
        return (
            is_u_shaped(self.prognoses.tolist())
            and self.cohort.criterion.smaller_adjacent_statistic(self.groups) > threshold
        )

    def pattern(self, threshold: float) -> str:
        """The direction in which the groups differ, in words."""
        return direction(self.cohort.outcome.words, self.prognoses.tolist(), self.is_u_shaped(threshold))

    def effect_table(self) -> pd.DataFrame | None:
        """The effect of each non-empty group against the lowest, given the covariates; None if the model has no fit."""
        patients, outcome, terms = self.patients, self.cohort.outcome, self.terms()
        terms = terms.loc[:, terms.any()]
        if terms.empty:
            return None
        try:
            return outcome.effect_table(patients, outcome.terms_of(patients).join(terms), each_term(terms))
        except InputError:
            return None

    def pair_test(self, first: int, second: int) -> tuple[float, float]:
        """The statistic and the uncorrected P value for two groups, from their own patients alone."""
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
        """After a search the asymptotic P value suffices, since it is not the one to report and must be quick."""
        return (
            fixed_groups_p(cohort, groups, statistic, degrees)
            if self.is_fixed
            else asymptotic_p(cohort, statistic, degrees)
        )
