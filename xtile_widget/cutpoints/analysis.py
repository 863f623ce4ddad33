"""One marker against one outcome: the search, and every kind of inference on it."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from xtile_widget.core.columns import as_spelled, get_column, listed
from xtile_widget.core.decimals import typed_number
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.events import carry_event_values
from xtile_widget.core.parallel import Progress, part, reporting
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.adjustment import Adjustment, adjust
from xtile_widget.cutpoints.bootstrap import Bootstrap, bootstrap
from xtile_widget.cutpoints.cohort import read_cohort
from xtile_widget.cutpoints.comparison import Comparison
from xtile_widget.cutpoints.continuous import ContinuousFits, fit_continuous
from xtile_widget.cutpoints.cross_validation import CrossValidation, cross_validate
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.endpoint import Settings
from xtile_widget.cutpoints.grouping import Grouping, median_follow_up
from xtile_widget.cutpoints.history import History
from xtile_widget.cutpoints.limits import checked_limits, is_possible, limits_for
from xtile_widget.cutpoints.overlap import refuse_shared_patients
from xtile_widget.cutpoints.permutation import PermutationTest, permutation_test
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.cutpoints.splitting import deal, split_by_column
from xtile_widget.cutpoints.triangle import Triangle, build_triangle
from xtile_widget.cutpoints.validation import Validation, validate

Cuts = int | Division
"""1 or 2 for the best division with so many cuts, or a division from `best`, `at` or a file."""


class Analysis(Result):
    """The statistics behind `XTile`, which documents the options.

    `descriptive` is a reason why no inference is valid on this marker; with one, only descriptions are given.
    """

    def __init__(self, table: pd.DataFrame, marker: Hashable, *, descriptive: str | None = None, **options: Any):
        self.cohort = read_cohort(table, marker, Settings(**options))
        checked_limits(self.cohort, 1)
        self.table, self.marker, self.descriptive = table.copy(deep=False), as_spelled(table, marker), descriptive
        self.history = History()
        self._best: dict[int, Grouping] = {}

    @property
    def n(self) -> int:
        return self.cohort.n

    @property
    def events(self) -> int:
        return self.cohort.events

    @property
    def settings(self) -> Settings:
        return self.cohort.endpoint.settings

    @property
    def left_out(self) -> dict[str, int]:
        """The rows that were not analysed, by the first part that each lacks."""
        return dict(self.cohort.left_out)

    @property
    def median_follow_up(self) -> float:
        self._need_survival("A median follow-up")
        return median_follow_up(self.cohort)

    @property
    def most_cuts(self) -> int:
        """2, or 1 where the limits leave no room for three groups."""
        return 2 if is_possible(self.cohort, limits_for(self.n, 2, self.settings)) else 1

    @cached_property
    def triangle(self) -> Triangle:
        return build_triangle(self.cohort)

    def with_limits(self, min_group: float | None = None, min_events: int | None = None) -> Self:
        """The same analysis under other limits. Reports of either list the searches of both."""
        limits: dict[str, Any] = {"min_group": min_group, "min_events": min_events}
        settings = replace(self.settings, **{name: value for name, value in limits.items() if value is not None})
        other = copy.copy(self)
        other.cohort = replace(self.cohort, endpoint=replace(self.cohort.endpoint, settings=settings))
        checked_limits(other.cohort, 1)
        other.history, other._best = replace(self.history, _results={}), {}
        return other

    def best(self, cuts: int = 2) -> Division:
        """The allowed division with the largest statistic; of tied ones, that with the lowest cuts."""
        return self._describe(self.grouping(cuts))

    def at(self, *cuts: Cut) -> Division:
        """The division at one or two given cuts, whatever its groups' sizes. "median" is the marker's median."""
        return self._describe(self.grouping_at(cuts))

    def test(
        self, cuts: int = 2, permutations: int = 9999, seed: int = 0, progress: Progress = True
    ) -> PermutationTest:
        """The P value of the best division, corrected by repeating the whole search on shuffled markers."""
        limits, best = checked_limits(self.cohort, cuts), self._for_inference(cuts)
        with reporting(progress, "Permutations") as report:
            return self.history.keep(cuts, permutation_test(best, limits, permutations, seed, report))

    def validate(
        self,
        table: pd.DataFrame | None = None,
        cuts: int = 2,
        *,
        ratio: float | None = None,
        split: Hashable | None = None,
        training: object = None,
        second_event_value: object = None,
        second_competing_value: object = None,
    ) -> Validation:
        """Find the cuts on some patients and test them once on others.

        The others are a second `table` with the same columns; or those for whom the column `split` does not
        have the value `training`; or, by default, the rest after dealing a `ratio` (a half) into training.
        The two last options say how a second table codes its events, where that differs.
        """
        self._refuse_if_descriptive()
        if sum(choice is not None for choice in (table, ratio, split)) > 1:
            raise InputError("Give only one of a second table, ratio and split.")
        cohort, notes = self.cohort, self.cohort.describe()
        if table is not None:
            table, origin, _ = self.history.choose(table)
            settings = self._settings_for(table, second_event_value, second_competing_value)
            other = read_cohort(table, self.marker, settings, cohort.scale)
            refuse_shared_patients((self.table, table), (cohort, other))
            sets, method = (cohort, other), "a separate cohort"
            notes = (f"Training: {' '.join(notes)}", f"Validation: {' '.join([*origin, *other.describe()])}")
        else:
            if split is None:
                ratio = 0.5 if ratio is None else ratio
                chosen = deal(cohort, ratio)
                order = "follow-up" if cohort.endpoint.is_survival else "outcome"
                method = f"{ratio:.0%} dealt to training in order of {order}"
            else:
                chosen, reading = split_by_column(self.table, cohort, split, training)
                method = f"training where {reading}"
            sets = cohort.subset(chosen), cohort.subset(~chosen)
        result = validate(*sets, cuts, method, notes)
        self.history.note_search(cohort, cuts, f"validation by {method}")
        return self.history.keep(cuts, result)

    def cross_validate(
        self, cuts: int = 2, permutations: int = 1999, seed: int = 0, progress: Progress = True
    ) -> CrossValidation:
        """Group each half by the other's best cuts, and test the groups stratified by half."""
        self._refuse_if_descriptive()
        with reporting(progress, "Cross-validation") as report:
            return self.history.keep(cuts, cross_validate(self.cohort, cuts, permutations, seed, report))

    def bootstrap(self, cuts: int = 2, resamples: int = 1000, seed: int = 0, progress: Progress = True) -> Bootstrap:
        """An interval for each cut, and hazard ratios corrected for the search."""
        limits, best = checked_limits(self.cohort, cuts), self._for_inference(cuts)
        with reporting(progress, "Bootstrap") as report:
            test = self.history.get(PermutationTest, cuts) if self.cohort.endpoint.is_survival else None
            if test is None and self.cohort.endpoint.is_survival:
                test, report = self.test(cuts, seed=seed, progress=part(report, 0, 0.5)), part(report, 0.5, 1)
            return self.history.keep(cuts, bootstrap(best, test, limits, resamples, seed, report))

    def adjust(self, covariates: Hashable | Sequence[Hashable], cuts: Cuts = 2) -> Adjustment:
        """The groups' hazard ratios after allowing for covariates, with a check of proportional hazards."""
        grouping = self._for_inference(cuts)
        return self.history.keep(len(grouping.cuts), adjust(grouping, self.table, listed(covariates)))

    def continuous(self, cuts: Cuts = 2) -> ContinuousFits:
        """Is a cut needed? The marker's linear and spline fits beside that of the groups."""
        grouping = self._for_inference(cuts)
        return self.history.keep(len(grouping.cuts), fit_continuous(grouping))

    def compare(self, *cuts: Cut, progress: Progress = True) -> Comparison:
        """Named cuts, such as an established one or "median", beside the best division with as many."""
        named = self.grouping_at(cuts)
        test = self.history.get(PermutationTest, len(cuts)) or self.test(len(cuts), progress=progress)
        moved = int(np.count_nonzero(named.groups != self.grouping(len(cuts)).groups))
        return self.history.keep(len(cuts), Comparison(test, named.division, moved))

    def pairwise(self, cuts: Cuts = 2) -> pd.DataFrame:
        """The test of each pair of groups, not corrected for choosing the cuts."""
        return self._for_inference(cuts).pairwise()

    def curves(self, cuts: Cuts = 2, times: Sequence[float] | None = None) -> pd.DataFrame:
        """Each group's survival, or cumulative incidence, with its 95% interval, at each step or at `times`."""
        self._need_survival("A curve")
        grouping, frames = self.grouping(cuts), {}
        for name, curve in zip(grouping.names, grouping.curves, strict=True):
            if times is None:
                at, figures = curve.time[1:], np.column_stack([curve.estimate, *curve.band()])[1:]
            else:
                at = np.atleast_1d(np.asarray(times, float))
                if not (at >= 0).all():
                    raise InputError("times must be numbers of 0 or more.")
                figures = np.array([curve.at(time) for time in at])
            frame = pd.DataFrame(figures, pd.Index(at, name="time"), ["estimate", "lower", "upper"])
            frames[name] = (frame[["estimate"]] if self.descriptive else frame).assign(at_risk=curve.at_risk_at(at))
        return pd.concat(frames, names=["group"])

    def grouping(self, cuts: Cuts) -> Grouping:
        """The patients under the best division with so many cuts, or under a given one."""
        if isinstance(cuts, Division):
            return self.grouping_at(cuts.cuts)
        limits = checked_limits(self.cohort, cuts)
        if cuts not in self._best:
            self._best[cuts] = Grouping.best(self.cohort, limits)
            self.history.note_search(self.cohort, cuts)
        return self._best[cuts]

    def grouping_at(self, cuts: Sequence[Cut]) -> Grouping:
        cohort = self.cohort
        if len(cuts) not in (1, 2):
            raise InputError(f"Give one or two cuts, not {len(cuts)}.")
        values = tuple(
            self._median_cut() if str(cut).casefold() == "median" else typed_number(cohort.scale.to_value(cut))
            for cut in cuts
        )
        if len(values) == 2 and values[0] >= values[1]:
            raise InputError(f"The first cut must be below the second, but they are {cuts[0]} and {cuts[1]}.")
        if len({0, *map(cohort.cut_index, values), cohort.values.size}) < len(values) + 2:
            lowest, highest = (cohort.scale.to_cut(cohort.values[end]) for end in (0, -1))
            raise InputError(
                f"Cutting {quote(self.marker)} at {' and '.join(map(str, cuts))} leaves a group empty. Its values "
                f"run from {lowest} to {highest}, and a value equal to a cut goes to the lower group."
            )
        best = self._best.get(len(values))
        return best if best is not None and best.cuts == values else Grouping(cohort, values)

    def sentences(self) -> list[str]:
        said = [*self.history.origin, *self.cohort.describe(), *filter(None, [self.descriptive])]
        return [f"X-tile analysis of {self.marker}", *said]

    def to_frame(self) -> pd.DataFrame:
        """The divisions of the picture, each with its statistic and whether the limits allow it."""
        triangle = self.triangle
        b, a = np.tril_indices(triangle.cuts.size)
        cuts = np.array([self.cohort.scale.to_cut(self.cohort.cut_value(cut)) for cut in triangle.cuts])
        allowed = triangle.allowed(limits_for(self.n, 2, self.settings))[b, a]
        columns = {"low_cut": cuts[a], "high_cut": cuts[b], "statistic": triangle.statistic[b, a], "allowed": allowed}
        return pd.DataFrame(columns)

    def _settings_for(self, second: pd.DataFrame, event_value: object, competing_value: object) -> Settings:
        settings = self.settings
        if event_value is None and self.cohort.endpoint.kind != "numeric":
            name = settings.outcome if settings.event is None else settings.event
            first_codes, second_codes = (get_column(table, name, "event") for table in (self.table, second))
            if carry_event_values(first_codes, settings.event_value, second_codes):
                return settings
        return replace(settings, event_value=event_value, competing_value=competing_value)

    def _describe(self, grouping: Grouping) -> Division:
        return grouping.division.without_inference(self.descriptive) if self.descriptive else grouping.division

    def _median_cut(self) -> float:
        cohort = self.cohort
        cut = int(np.searchsorted(cohort.patients_below, cohort.n / 2))
        return cohort.cut_value(cut) if cut < cohort.values.size else float(cohort.values[-1])

    def _for_inference(self, cuts: Cuts) -> Grouping:
        self._refuse_if_descriptive()
        return self.grouping(cuts)

    def _refuse_if_descriptive(self) -> None:
        if self.descriptive:
            raise InputError(self.descriptive)

    def _need_survival(self, what: str) -> None:
        if not self.cohort.endpoint.is_survival:
            raise InputError(f"{what} needs time and event columns; this analysis has an outcome column.")
