"""The searches and corrected tests of one cohort's marker, each computed at most once."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from xtile_widget.core.decimals import round_to_decimal
from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.execution.parallel import OnProgress, part
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Origin
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.bootstrap import Bootstrap, bootstrap
from xtile_widget.cutpoints.inference.permutation import PermutationTest, permutation_test
from xtile_widget.cutpoints.inference.shape import SHAPE_REPLICATES, Shape, find_shape
from xtile_widget.cutpoints.limits import MOST_CUTS, checked_limits, most_cuts
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.cutpoints.triangle import Triangle, build_triangle

DEFAULT_RESAMPLES = 1000

_FEWEST_VALUES_FOR_A_COINCIDENCE = 10
_MOST_PATIENTS_FOR_A_LONG_SEARCH = 50_000  # With more, a search for three or four cut-points can take seconds.
_SAME_AS_THE_SEARCH = (
    "A search of these patients gives the same groups. If that is how the cut-points were chosen, they are not "
    "prespecified, and their uncorrected P value is too small."
)


def default_permutations(cuts: int) -> int:
    """A search for three or four cut-points takes tens of times longer, so it is repeated less often."""
    return 9999 if cuts <= 2 else 999


class CutPointSearch:
    """A cache, which adds nothing to the log. Its `known_` methods only look a result up, and never compute."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        self._best: dict[int, Grouping] = {}
        self._tests: dict[int, PermutationTest] = {}
        self.known_shape: Shape | None = None

    def with_limits(self, options: CutOptions) -> "CutPointSearch":
        """A search of the same patients under other limits on the groups, on which the triangle does not depend."""
        other = CutPointSearch(self.cohort.with_options(options))
        if "triangle" in vars(self):
            other.triangle = self.triangle
        return other

    @cached_property
    def most_cuts(self) -> int:
        """Four, or fewer where the limits on the groups leave no room for so many cut-points."""
        return most_cuts(self.cohort)

    @property
    def default_cuts(self) -> int:
        return min(self.most_cuts, 2)

    @cached_property
    def triangle(self) -> Triangle:
        return build_triangle(self.cohort)

    def best_grouping(self, cuts: int) -> Grouping:
        limits = checked_limits(self.cohort, cuts)
        if cuts not in self._best:
            self._best[cuts] = Grouping.best(self.cohort, limits)
        return self._best[cuts]

    def known_best(self, cuts: int) -> Grouping | None:
        return self._best.get(cuts)

    def grouping_at(self, cuts: Sequence[Cut], origin: Origin = "hand") -> Grouping:
        """Cut-points that the user selects count as the search's own if the search has found the same."""
        cohort = self.cohort
        if not 1 <= len(cuts) <= MOST_CUTS:
            raise InputError(f"Give one to four cut-points, not {len(cuts)}.")
        values = tuple(map(self._value_of, cuts))
        if any(lower >= upper for lower, upper in pairwise(values)):
            raise InputError(f"Each cut-point must be below the next, but they are {list_all(cuts)}.")
        if len({0, *map(cohort.cut_index, values), cohort.values.size}) < len(values) + 2:
            lowest, highest = (cohort.scale.to_cut(cohort.values[end]) for end in (0, -1))
            raise InputError(
                f"Cutting {quote(cohort.scale.name)} at {list_all(cuts)} leaves a group empty. Its values run from "
                f"{lowest} to {highest}, and a value equal to a cut-point belongs to the lower group."
            )
        best = self._best.get(len(values)) if origin == "hand" else None
        return best if best is not None and best.cuts == values else Grouping(cohort, values, origin)

    def coincidence_cautions(self, grouping: Grouping) -> list[str]:
        """A caution if prespecified cut-points make the very groups that the search would, which is seldom chance."""
        count, cohort = len(grouping.cuts), self.cohort
        if grouping.origin != "prior" or grouping.cohort is not cohort or count > self.most_cuts:
            return []
        if cohort.values.size < _FEWEST_VALUES_FOR_A_COINCIDENCE or not grouping.is_allowed:
            return []
        if count > 2 and cohort.n > _MOST_PATIENTS_FOR_A_LONG_SEARCH:
            return []
        return [_SAME_AS_THE_SEARCH] if self.best_grouping(count).places == grouping.places else []

    def test(self, grouping: Grouping, permutations: int, seed: int, report: OnProgress) -> PermutationTest:
        """The corrected test. That of the best cut-points becomes the one that figures and reports use."""
        if grouping.origin != "search":
            return permutation_test(grouping, permutations, seed, report)
        known = self._tests.get(len(grouping.cuts))
        if known is None or (known.permutations, known.seed) != (permutations, seed):
            known = self._tests[len(grouping.cuts)] = permutation_test(grouping, permutations, seed, report)
        return known

    def known_test(self, cuts: int) -> PermutationTest | None:
        return self._tests.get(cuts)

    def ensure_test(self, cuts: int, report: OnProgress) -> PermutationTest:
        """The known test, or else one with the seed and the permutations of a test that the user has run."""
        if cuts not in self._tests:
            other = self._tests.get(1) or self._tests.get(2)
            permutations = other.permutations if other and cuts <= 2 else default_permutations(cuts)
            test = permutation_test(self.best_grouping(cuts), permutations, other.seed if other else 0, report)
            self._tests.setdefault(cuts, test)
        return self._tests[cuts]

    def shape(self, permutations: int, seed: int, report: OnProgress) -> Shape:
        first = self.ensure_test(1, part(report, 0, 0.5))
        shape = find_shape(first, self.best_grouping, self.most_cuts, permutations, seed, part(report, 0.5, 1))
        self.known_shape = shape
        return shape

    def ensure_shape(self, report: OnProgress) -> Shape:
        return self.known_shape or self.shape(SHAPE_REPLICATES, 0, report)

    def bootstrap(self, cuts: int, resamples: int, seed: int, report: OnProgress) -> Bootstrap:
        best = self.best_grouping(cuts)
        test = self.ensure_test(cuts, part(report, 0, 0.5)) if self.cohort.outcome.effect_is_ratio else None
        return bootstrap(best, test, resamples, seed, part(report, 0.5, 1))

    def _value_of(self, cut: Cut) -> float:
        cohort = self.cohort
        if str(cut).casefold() != "median":
            return round_to_decimal(cohort.scale.to_value(cut))
        middle = int(np.searchsorted(cohort.patients_below, cohort.n / 2))
        return cohort.cut_value(middle) if middle < cohort.values.size else float(cohort.values[-1])
