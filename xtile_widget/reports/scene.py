"""What the three panels show: the whole cohort, or a training set with its validation set."""

from dataclasses import dataclass
from functools import cached_property

from xtile_widget.core.results import format_p
from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.layout import Limits
from xtile_widget.cutpoints.limits import is_possible, limits_for
from xtile_widget.cutpoints.permutation import PermutationTest
from xtile_widget.cutpoints.triangle import Triangle, build_triangle
from xtile_widget.cutpoints.validation import Validation
from xtile_widget.reports.tiles import Paint, paint_triangle

# About where corrected thresholds lie. It sets brightness alone, until the permutations give the true ones.
_USUAL_THRESHOLD = {True: 14.0, False: 8.0}


@dataclass(frozen=True, eq=False)
class Scene:
    analysis: Analysis
    validation: Validation | None = None

    @property
    def searched(self) -> Cohort:
        """The patients of the triangle."""
        return self.validation.found.cohort if self.validation else self.analysis.cohort

    @property
    def plotted(self) -> Cohort:
        """The patients of the curves and the summary."""
        return self.validation.tested.cohort if self.validation else self.analysis.cohort

    @cached_property
    def triangle(self) -> Triangle:
        return build_triangle(self.searched) if self.validation else self.analysis.triangle

    @property
    def limits(self) -> Limits:
        return limits_for(self.searched.n, 2, self.analysis.settings)

    @cached_property
    def best(self) -> dict[int, Grouping]:
        """The best division for each number of cuts that is possible."""
        if self.validation is None:
            return {cuts: self.analysis.grouping(cuts) for cuts in range(1, self.analysis.most_cuts + 1)}
        limits = [self.limits._replace(cuts=cuts) for cuts in (1, 2)]
        return {each.cuts: Grouping.best(self.searched, each) for each in limits if is_possible(self.searched, each)}

    @cached_property
    def cut_labels(self) -> list[str]:
        cohort = self.searched
        return [str(cohort.scale.to_cut(cohort.cut_value(cut))) for cut in self.triangle.cuts.tolist()]

    @property
    def thresholds(self) -> dict[int, float]:
        tests = {} if self.validation else {cuts: self.analysis.history.get(PermutationTest, cuts) for cuts in (1, 2)}
        return {cuts: test.threshold for cuts, test in tests.items() if test}

    @property
    def directions(self) -> tuple[str, str]:
        """What the two ends of the colour bar mean."""
        if self.searched.endpoint.is_survival:
            return "High group fares worse", "better"
        return "High group has the lower mean", "higher"

    def paint(self) -> Paint:
        best, thresholds = max(float(self.searched.shown(*each.energy)) for each in self.best.values()), self.thresholds
        if len(thresholds) < len(self.best):
            best = max(best, _USUAL_THRESHOLD[self.searched.endpoint.is_survival])
        return paint_triangle(self.triangle, self.limits, best, thresholds)

    def paint_inset(self, top: float) -> Paint | None:
        """The validation set's triangle, on the training set's cuts and scale."""
        if self.validation is None:
            return None
        triangle = build_triangle(self.plotted, self.searched.values[self.triangle.cuts - 1])
        return paint_triangle(triangle, limits_for(self.plotted.n, 2, self.analysis.settings), top, {})

    def grouping(self, cuts: tuple[float, ...]) -> Grouping:
        """The plotted patients under these cuts."""
        if self.validation is None:
            best = self.best.get(len(cuts))
            return best if best is not None and best.cuts == cuts else Grouping(self.plotted, cuts)
        return self.validation.tested if self.validation.tested.cuts == cuts else Grouping(self.plotted, cuts)

    def is_allowed(self, grouping: Grouping) -> bool:
        limits = self.limits
        return all(each.size >= limits.patients and each.events >= limits.events for each in grouping.division.groups)

    def test_for(self, grouping: Grouping) -> PermutationTest | None:
        """The test whose correction holds for a division."""
        if self.validation is not None or not self.is_allowed(grouping):
            return None
        return self.analysis.history.get(PermutationTest, len(grouping.cuts))

    def p_texts(self, grouping: Grouping) -> tuple[str, str]:
        """The honest headline for a division, and what qualifies it."""
        division = grouping.division
        if self.analysis.descriptive:
            return "Descriptive only", division.test_text()
        uncorrected = f"{division.test_text()}, uncorrected P = {format_p(division.p_uncorrected)}"
        if self.validation is not None:
            if grouping is self.validation.tested:
                return self.validation.headline, division.test_text()
            return "Not the validated cuts", uncorrected
        if not self.is_allowed(grouping):
            return "No corrected P: a group is too small", uncorrected
        test = self.test_for(grouping)
        if test is None:
            return "Corrected P not yet known", uncorrected
        return f"Corrected {test.p_text(division.statistic)}", f"{test.permutations:,} permutations; {uncorrected}"
