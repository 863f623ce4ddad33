"""A cohort under given cuts: the test, curves and estimates that follow from them."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints, kernel
from xtile_widget.core.regression import ratio_interval
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.curves import Curve
from xtile_widget.cutpoints.division import Division, Group
from xtile_widget.cutpoints.endpoint import CENSORED, EVENT
from xtile_widget.cutpoints.layout import Limits
from xtile_widget.cutpoints.patterns import direction, fortune
from xtile_widget.cutpoints.scale import GROUP_NAMES, group_of
from xtile_widget.cutpoints.search import best_division
from xtile_widget.cutpoints.statistic import group_statistic, weaker_step
from xtile_widget.survival.groups import fit_groups


@dataclass(frozen=True, eq=False)
class Grouping:
    cohort: Cohort
    cuts: tuple[float, ...]
    is_best: bool = False

    @classmethod
    def best(cls, cohort: Cohort, limits: Limits) -> "Grouping":
        _, a, b = best_division(cohort.scores, cohort.ranks, cohort.values.size, limits)
        return cls(cohort, tuple(cohort.cut_value(cut) for cut in sorted({a, b})), is_best=True)

    @property
    def names(self) -> tuple[str, ...]:
        return GROUP_NAMES[len(self.cuts)]

    @property
    def cell(self) -> tuple[int, int]:
        """The two cuts as counts of the distinct values below them; equal for one cut."""
        return self.cohort.cut_index(self.cuts[0]), self.cohort.cut_index(self.cuts[-1])

    @cached_property
    def groups(self) -> Ints:
        return group_of(self.cohort.marker, self.cuts)

    @cached_property
    def energy(self) -> tuple[float, int]:
        """The quantity that the search maximises, and its degrees of freedom."""
        return group_statistic(self.cohort.scores, self.groups)

    @cached_property
    def members(self) -> list[tuple[Floats, Ints]]:
        """Each group's responses in rising order, with their statuses."""
        order, patients = self.cohort.by_response, self.cohort.patients
        response, status, groups = patients.response[order], patients.status[order], self.groups[order]
        responses, statuses, ends = _sort_by_group(response, status, groups)
        return [
            (responses[slice(*span)], statuses[slice(*span)])
            for span in itertools.pairwise(ends[: len(self.names) + 1])
        ]

    @cached_property
    def curves(self) -> list[Curve]:
        return self.spaced_curves(0.0)

    def spaced_curves(self, spacing: float) -> list[Curve]:
        incidence = self.cohort.endpoint.competing_reading is not None
        return [Curve.fit(time, status, incidence, spacing) for time, status in self.members]

    @cached_property
    def log_ratios(self) -> list[tuple[float, float]]:
        """Each higher group's log hazard ratio with its standard error."""
        outcomes = self.cohort.outcomes
        ratios = fit_groups(outcomes.response, outcomes.event, outcomes.strata, self.groups, len(self.cuts) + 1)
        return [(log_ratio, error) for log_ratio, error in ratios[1:].tolist()]

    @cached_property
    def division(self) -> Division:
        cohort, endpoint = self.cohort, self.cohort.endpoint
        energy, degrees = self.energy
        statistic = float(cohort.shown(energy, degrees))
        summarise = self._summarise_survival if endpoint.is_survival else self._summarise_outcome
        groups = tuple(
            Group(name, rule, self.members[index][0].size, **summarise(index))
            for index, (name, rule) in enumerate(zip(self.names, cohort.scale.rules(self.cuts), strict=True))
        )
        return Division(
            scale=cohort.scale,
            cuts=tuple(map(cohort.scale.to_cut, self.cuts)),
            groups=groups,
            kind="competing" if endpoint.competing_reading else endpoint.kind,
            statistic_name=endpoint.statistic_name,
            statistic=statistic,
            degrees=degrees,
            p_uncorrected=table_p(cohort, statistic, degrees),
            is_best=self.is_best,
            notes=cohort.describe(),
        )

    def _summarise_survival(self, index: int) -> dict[str, Any]:
        summary: dict[str, Any] = {"events": int(np.count_nonzero(self.members[index][1] == EVENT))}
        if self.cohort.endpoint.competing_reading is None:
            summary |= zip(("median", "median_lower", "median_upper"), self.curves[index].median(), strict=True)
        if index == 0:
            return summary | {"hazard_ratio": 1.0}
        names = ("hazard_ratio", "hazard_ratio_lower", "hazard_ratio_upper")
        return summary | dict(zip(names, ratio_interval(*self.log_ratios[index - 1]), strict=True))

    def _summarise_outcome(self, index: int) -> dict[str, Any]:
        from scipy.special import betaincinv, stdtrit

        values = self.members[index][0]
        n = values.size
        if n == 0:
            return {}
        mean = float(values.mean())
        if self.cohort.endpoint.kind == "binary":
            yes = values.sum()  # Clopper-Pearson.
            lower = betaincinv(yes, n - yes + 1, 0.025) if yes else 0.0
            upper = betaincinv(yes + 1, n - yes, 0.975) if yes < n else 1.0
            return {"mean": mean, "mean_lower": float(lower), "mean_upper": float(upper)}
        sd = float(values.std(ddof=1)) if n > 1 else math.nan
        margin = float(stdtrit(n - 1, 0.975)) * sd / math.sqrt(n)
        median = float(values[(n - 1) // 2] + values[n // 2]) / 2
        return {"mean": mean, "mean_lower": mean - margin, "mean_upper": mean + margin, "sd": sd, "median": median}

    @cached_property
    def fortunes(self) -> Floats:
        scores = self.cohort.scores
        amounts = (scores.residual, np.ones(scores.event.size), scores.event)
        residual, patients, events = (np.bincount(self.groups, each, len(self.names)) for each in amounts)
        return fortune(self.cohort.endpoint.is_survival, residual, patients, events)

    def pattern(self, threshold: float) -> str:
        """Which way the groups differ. A U-shape needs both its steps to pass `threshold`."""
        has_two_steps = len(self.cuts) == 2 and weaker_step(self.cohort.outcomes, self.groups) > threshold
        return direction(self.cohort.endpoint.is_survival, self.fortunes.tolist(), has_two_steps)

    def pairwise(self) -> pd.DataFrame:
        """Each pair of groups tested on its own patients alone."""
        rows = {}
        for first, second in itertools.combinations(range(len(self.names)), 2):
            chosen = (self.groups == first) | (self.groups == second)
            pair = self.cohort.subset(chosen)
            energy, degrees = group_statistic(pair.scores, self.groups[chosen])
            statistic = float(pair.shown(energy, degrees)) if energy else 0.0
            rows[f"{self.names[first]} against {self.names[second]}"] = (statistic, table_p(pair, statistic, degrees))
        return pd.DataFrame.from_dict(rows, "index", columns=["statistic", "p_uncorrected"]).rename_axis("pair")


@kernel()
def _sort_by_group(response: Floats, status: Ints, groups: Ints) -> tuple[Floats, Ints, Ints]:
    """A stable counting sort, with where each group starts."""
    above_low = above_middle = 0
    for group in groups:
        above_low, above_middle = above_low + (group > 0), above_middle + (group > 1)
    ends, free = np.zeros(4, np.int64), np.zeros(3, np.uint32)
    free[1], free[2] = groups.size - above_low, groups.size - above_middle
    ends[1], ends[2], ends[3] = free[1], free[2], groups.size
    responses, statuses = np.empty(groups.size), np.empty(groups.size, np.int32)
    for patient in range(groups.size):
        place = free[np.uint32(groups[patient])]
        responses[place], statuses[place] = response[patient], status[patient]
        free[np.uint32(groups[patient])] = place + 1
    return responses, statuses, ends


def table_p(cohort: Cohort, statistic: float, degrees: int) -> float:
    """P from the chi-square or F distribution, which is right only for groups fixed in advance."""
    from scipy.special import chdtrc, fdtrc

    if degrees == 0:
        return 1.0
    if cohort.endpoint.is_survival:
        return float(chdtrc(degrees, statistic))
    return float(fdtrc(degrees, cohort.residual_degrees(degrees), statistic))


def median_follow_up(cohort: Cohort) -> float:
    """By the reverse Kaplan-Meier method, in which being censored is the event."""
    order, patients = cohort.by_response, cohort.patients
    return Curve.fit(patients.response[order], (patients.status[order] == CENSORED).astype(np.int32)).median()[0]
