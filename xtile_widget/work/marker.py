"""One marker under one recipe: its cohort, its searches and what has been worked out about them."""

import copy
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from xtile_widget.core.decimals import typed_number
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.parallel import OnProgress, part
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division, Origin
from xtile_widget.cutpoints.fitted import FITTED_HERE, refuse_searched_groups, refuse_unexplained_scores
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.overlap import was_chosen_on
from xtile_widget.cutpoints.inference.permutation import PermutationTest, permutation_test
from xtile_widget.cutpoints.inference.shape import SHAPE_DRAWS, Shape, find_shape
from xtile_widget.cutpoints.inference.validation import Validation
from xtile_widget.cutpoints.limits import MOST_CUTS, checked_limits, limits_for, most_cuts
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.cutpoints.triangle import Triangle, build_triangle
from xtile_widget.work.log import Call, Log
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.stamps import subject_of

Cuts = int | Division | Validation
"""A number of cuts for the best division with so many, a division, or the result of `validate`."""

_FEWEST_VALUES_FOR_A_COINCIDENCE = 10
_MOST_PATIENTS_FOR_A_LONG_SEARCH = 50_000  # With more, a search for three or four cut-points can take seconds.
_SAME_AS_THE_SEARCH = (
    "A search of these patients gives the same groups. If that is how the cut-points were chosen, they are not "
    "prespecified, and their uncorrected P value is too small."
)


def usual_draws(cuts: int) -> int:
    """A search for three or four cuts takes tens of times longer."""
    return 9999 if cuts <= 2 else 999


class Selection(NamedTuple):
    """What is on show. With a `validation`, the grouping is of its validation set."""

    grouping: Grouping
    validation: Validation | None = None


@dataclass(frozen=True)
class Provenance:
    """Where a marker came from, if not from a column of the user's: a screen or a signature."""

    notes: tuple[str, ...] = ()
    opening: Callable[[], list[str]] | None = None  # The lines of Python that define `analysis`.
    label: str | None = None  # What its heading calls it, such as a gene with its probe.
    failed_q: float | None = None  # Its q, if a screen found it to be no hit.


class Marker(Result):
    """Nothing here adds to the log, so screens and figures may ask freely."""

    def __init__(
        self, table: pd.DataFrame, recipe: CutRecipe, log: Log | None = None, provenance: Provenance | None = None
    ) -> None:
        self._start(recipe.apply(table), log, provenance)
        if provenance is None and not self.descriptive:
            refuse_searched_groups(self.cohort.prepared.table, [self.marker], recipe)
            refuse_unexplained_scores([self.marker], recipe)

    @classmethod
    def on(cls, cohort: Cohort, provenance: Provenance) -> Self:
        """For patients who have been read already, such as a study's training set."""
        made = cls.__new__(cls)
        made._start(cohort, None, provenance)
        return made

    def _start(self, cohort: Cohort, log: Log | None, provenance: Provenance | None) -> None:
        self.cohort = cohort
        checked_limits(self.cohort, 1)
        self.log, self.provenance = Log() if log is None else log, provenance or Provenance()
        self._best: dict[int, Grouping] = {}
        self._tests: dict[int, PermutationTest] = {}
        self._shape: Shape | None = None

    @property
    def recipe(self) -> CutRecipe:
        assert isinstance(self.cohort.options, CutRecipe)
        return self.cohort.options

    @property
    def table(self) -> pd.DataFrame:
        """As the user gave it."""
        return self.cohort.prepared.whole

    @property
    def marker(self) -> Hashable:
        """The column that is cut."""
        return self.recipe.marker

    @property
    def descriptive(self) -> str | None:
        """Why no P value is given, if none is."""
        return self.recipe.descriptive or (FITTED_HERE if self.recipe.fitted_on == "these" else None)

    @property
    def n(self) -> int:
        """The patients who were analysed."""
        return self.cohort.n

    @property
    def events(self) -> int:
        """The events among the analysed patients."""
        return self.cohort.events

    @property
    def left_out(self) -> dict[str, int]:
        """The rows that were not analysed, by the first part that each lacks."""
        return self.cohort.left_out

    @property
    def most_cuts(self) -> int:
        """4, or fewer where the limits leave no room for so many groups."""
        return most_cuts(self.cohort)

    @property
    def usual_cuts(self) -> int:
        return min(self.most_cuts, 2)

    @cached_property
    def triangle(self) -> Triangle:
        return build_triangle(self.cohort)

    @property
    def subject(self) -> str:
        """The columns, the subgroup and the file."""
        what = f"{self.provenance.label or self.marker} against {self.cohort.outcome.subject}"
        return subject_of(what, self.cohort.prepared.subgroup, self.table)

    def with_limits(self, min_group: float | None = None, min_events: int | None = None) -> Self:
        """The same analysis under other limits. Reports of either list what was run on both."""
        given: dict[str, Any] = {"min_group": min_group, "min_events": min_events}
        limits = {name: value for name, value in given.items() if value is not None}
        other = copy.copy(self)
        other._start(self.cohort.with_options(replace(self.recipe, **limits)), self.log, self.provenance)
        return other

    def best_grouping(self, cuts: int) -> Grouping:
        limits = checked_limits(self.cohort, cuts)
        if cuts not in self._best:
            self._best[cuts] = Grouping.best(self.cohort, limits)
        return self._best[cuts]

    def grouping_at(self, cuts: Sequence[Cut], origin: Origin = "hand") -> Grouping:
        """Cuts by hand that are those of a best division, once that is known, are that division."""
        cohort = self.cohort
        if not 1 <= len(cuts) <= MOST_CUTS:
            raise InputError(f"Give one to four cuts, not {len(cuts)}.")
        values = tuple(map(self._cut_value, cuts))
        if any(lower >= upper for lower, upper in pairwise(values)):
            raise InputError(f"Each cut must be below the next, but they are {list_all(cuts)}.")
        if len({0, *map(cohort.cut_index, values), cohort.values.size}) < len(values) + 2:
            lowest, highest = (cohort.scale.to_cut(cohort.values[end]) for end in (0, -1))
            raise InputError(
                f"Cutting {quote(self.marker)} at {list_all(cuts)} leaves a group empty. Its values "
                f"run from {lowest} to {highest}, and a value equal to a cut goes to the lower group."
            )
        best = self._best.get(len(values)) if origin == "hand" else None
        return best if best is not None and best.cuts == values else Grouping(cohort, values, origin)

    def select(self, cuts: Cuts) -> Selection:
        if isinstance(cuts, Validation):
            if cuts.found.cohort.prepared is not self.cohort.prepared or cuts.found.cohort.options != self.recipe:
                raise InputError("That validation belongs to another analysis.")
            return Selection(cuts.tested, cuts)
        if not isinstance(cuts, Division):
            return Selection(self.best_grouping(cuts))
        if cuts.origin == "prior":
            return Selection(self.prespecified_grouping([cuts]))
        # An overlap of patients can be missed, so only the user's word makes cut-points prespecified.
        cuts.refuse_old_fractions(self.cohort.prepared.table[self.marker])
        if cuts.is_best and len(cuts.cuts) <= self.most_cuts:
            self.best_grouping(len(cuts.cuts))
        return Selection(self.grouping_at(cuts.cuts))

    def prespecified_grouping(self, cuts: Sequence[Cut | Division]) -> Grouping:
        """The user's word is taken, unless a division shows that it was chosen on some of these patients."""
        divisions = [cut for cut in cuts if isinstance(cut, Division)]
        for division in divisions:
            division.refuse_old_fractions(self.cohort.prepared.table[self.marker])
            if was_chosen_on(division, self.cohort):
                raise InputError(
                    f"The cuts at {division.cuts_text} were chosen on these patients, so they are not prespecified."
                )
        values = [each for cut in cuts for each in (cut.cuts if isinstance(cut, Division) else [cut])]
        return replace(self.grouping_at(values, "prior"), chosen_on=divisions[0].sketches if divisions else ())

    def coincidence_cautions(self, grouping: Grouping) -> list[str]:
        """For prespecified cut-points that make the very groups that the search would, which is seldom chance."""
        count = len(grouping.cuts)
        if grouping.origin != "prior" or grouping.cohort is not self.cohort or count > self.most_cuts:
            return []
        if self.descriptive or self.cohort.values.size < _FEWEST_VALUES_FOR_A_COINCIDENCE or not grouping.is_allowed:
            return []
        if count > 2 and self.n > _MOST_PATIENTS_FOR_A_LONG_SEARCH:
            return []
        return [_SAME_AS_THE_SEARCH] if self.best_grouping(count).places == grouping.places else []

    def call_for(self, selection: Selection) -> Call:
        """The public call that gives a selection again."""
        grouping, validation = selection
        if validation is not None:
            run = self.log.latest(self.recipe, lambda run: run.result is validation)
            assert run is not None
            return run.call
        if grouping.origin == "search":
            return Call.of("best", cuts=len(grouping.cuts))
        return Call.of("prespecified" if grouping.origin == "prior" else "at", *grouping.division.cuts)

    def known_best(self, cuts: int) -> Grouping | None:
        return self._best.get(cuts)

    def known_test(self, cuts: int) -> PermutationTest | None:
        """The test of the best division: the last that the user asked for, or else the default if it has been run."""
        return self._tests.get(cuts)

    def ensure_test(self, cuts: int, report: OnProgress) -> PermutationTest:
        """With the seed and the permutations of any test that the user ran."""
        if cuts not in self._tests:
            like = self._tests.get(1) or self._tests.get(2)
            draws = (like.permutations if like and cuts <= 2 else usual_draws(cuts), like.seed if like else 0)
            self._tests.setdefault(cuts, permutation_test(self.best_grouping(cuts), *draws, report))
        return self._tests[cuts]

    def known_shape(self) -> Shape | None:
        return self._shape

    def ensure_shape(self, report: OnProgress) -> Shape:
        return self._shape or self.find_shape(SHAPE_DRAWS, 0, report)

    def find_shape(self, draws: int, seed: int, report: OnProgress) -> Shape:
        first = self.ensure_test(1, part(report, 0, 0.5))
        self._shape = find_shape(first, self.best_grouping, self.most_cuts, draws, seed, part(report, 0.5, 1))
        return self._shape

    def described(self, grouping: Grouping) -> Division:
        division = grouping.division
        if self.descriptive and grouping.origin != "training":  # The fit did not see a validation set.
            return division.without_inference(self.descriptive)
        cautions = self.coincidence_cautions(grouping)
        return replace(division, notes=(*cautions, *division.notes)) if cautions else division

    def sentences(self) -> list[str]:
        notes = [*self.provenance.notes, *self.cohort.description, *filter(None, [self.descriptive])]
        if self.recipe.fitted_on == "others":
            notes.append(f"{self.marker} was not fitted to these patients' outcomes, by the analyst's account.")
        return [f"X-tile analysis of {self.subject}", *notes]

    def to_frame(self) -> pd.DataFrame:
        """The divisions of the picture, each with its statistic and whether the limits allow it."""
        triangle = self.triangle
        b, a = np.tril_indices(triangle.cuts.size)
        cuts = np.array([self.cohort.scale.to_cut(self.cohort.cut_value(cut)) for cut in triangle.cuts])
        allowed = triangle.allowed(limits_for(self.n, 2, self.recipe))[b, a]
        columns = {"low_cut": cuts[a], "high_cut": cuts[b], "statistic": triangle.statistic[b, a], "allowed": allowed}
        return pd.DataFrame(columns)

    def _cut_value(self, cut: Cut) -> float:
        cohort = self.cohort
        if str(cut).casefold() != "median":
            return typed_number(cohort.scale.to_value(cut))
        middle = int(np.searchsorted(cohort.patients_below, cohort.n / 2))
        return cohort.cut_value(middle) if middle < cohort.values.size else float(cohort.values[-1])
