"""What the three panels show: the whole cohort, or a training set with its validation set."""

from dataclasses import dataclass
from functools import cached_property

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import count_of
from xtile_widget.core.parallel import OnProgress, part
from xtile_widget.core.results import format_p
from xtile_widget.cutpoints.causes import explained_groups
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.bootstrap import Bootstrap
from xtile_widget.cutpoints.inference.permutation import PermutationTest
from xtile_widget.cutpoints.inference.validation import Validation
from xtile_widget.cutpoints.limits import is_possible, limits_for
from xtile_widget.cutpoints.triangle import NONE_HELD, Held, Triangle, build_triangle
from xtile_widget.reports.common.style import PLAIN, FigureStyle
from xtile_widget.reports.common.tiles import Paint, paint_triangle
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.marker import Selection


@dataclass(frozen=True)
class Look:
    """The choices that change a picture and no number. `horizon` is the time at which survival is read."""

    palette: str = "classic"
    bands: bool = False
    horizon: float | None = None
    shows_resamples: bool = False
    first_free: int = 0
    style: FigureStyle = PLAIN


@dataclass(frozen=True, eq=False)
class Scene:
    analysis: Analysis
    validation: Validation | None = None
    held: Held = NONE_HELD

    @classmethod
    def of(cls, analysis: Analysis, selection: Selection, first_free: int = 0) -> "Scene":
        """With more than two cuts, the triangle moves the one at `first_free` and the next."""
        return cls(analysis, selection.validation, Held.around(selection.grouping.cuts, first_free))

    @property
    def counts(self) -> tuple[int, int]:
        """The number of cuts on the triangle's long edge, and inside it."""
        others = len(self.held.below) + len(self.held.above)
        return others + 1, others + 2

    @property
    def axis_titles(self) -> tuple[str, str]:
        first, name = len(self.held.below) + 1, self.searched.scale.name
        sides = (f"Cut {first}", f"Cut {first + 1}") if any(self.held) else ("Low cut", "High cut")
        return f"{sides[0]} ({name})", f"{sides[1]} ({name})"

    def cell_of(self, cuts: tuple[float, ...]) -> list[int]:
        free = self.held.free(cuts)
        assert free is not None
        return [self.searched.cut_index(free[0]), self.searched.cut_index(free[-1])]

    def cuts_of(self, cell: list[int] | None) -> tuple[float, ...] | None:
        """None also for a cell of an earlier triangle, whose message was still on its way."""
        if not cell or not self.triangle.cuts[0] <= cell[0] <= cell[1] <= self.triangle.cuts[-1]:
            return None
        return self.held.complete(tuple(self.searched.cut_value(cut) for cut in sorted(set(cell))))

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
        return build_triangle(self.searched, self.held) if self.validation or any(self.held) else self.analysis.triangle

    @property
    def limits(self) -> Limits:
        return limits_for(self.searched.n, 2, self.analysis.recipe)

    @cached_property
    def best(self) -> dict[int, Grouping]:
        """The best single cut and the best two, where the triangle holds them."""
        if any(self.held):
            return {}
        limits = [self.limits._replace(cuts=cuts) for cuts in (1, 2)]
        possible = [each for each in limits if is_possible(self.searched, each)]
        if self.validation is None:
            return {each.cuts: self.analysis.best_grouping(each.cuts) for each in possible}
        return {each.cuts: Grouping.best(self.searched, each) for each in possible}

    @cached_property
    def cut_labels(self) -> list[str]:
        cohort = self.searched
        return [str(cohort.scale.to_cut(cohort.cut_value(cut))) for cut in self.triangle.cuts.tolist()]

    @property
    def thresholds(self) -> dict[int, float]:
        tests = {} if self.validation else {cuts: self.analysis.known_test(cuts) for cuts in self.counts}
        return {cuts: test.threshold for cuts, test in tests.items() if test}

    def lacking_tests(self, pinned: Grouping) -> list[int]:
        """The numbers of cuts whose test the summary or the outline still needs, the pinned one first."""
        if self.analysis.descriptive or self.validation:
            return []
        counts = dict.fromkeys([*([len(pinned.cuts)] if pinned.is_allowed else []), *self.best])
        return [cuts for cuts in counts if self.analysis.known_test(cuts) is None]

    def ensure_tests(self, pinned: Grouping, report: OnProgress) -> None:
        lacking = self.lacking_tests(pinned)
        for done, cuts in enumerate(lacking):
            self.analysis.ensure_test(cuts, part(report, done / len(lacking), (done + 1) / len(lacking)))

    def resampled_cuts(self, pinned: Grouping) -> Ints | None:
        """Those of the last bootstrap that was asked for with as many cuts."""
        results = [run.result for run in self.analysis.runs_about(Selection(pinned))]
        last = next((result for result in reversed(results) if isinstance(result, Bootstrap)), None)
        return self.cloud_of(last)

    def cloud_of(self, bootstrap: Bootstrap | None) -> Ints | None:
        return None if bootstrap is None or self.validation or any(self.held) else bootstrap.optima[:, [0, -1]]

    def paint(self) -> Paint:
        criterion, thresholds = self.searched.criterion, self.thresholds
        shown = self._highest_shown if any(self.held) else 0.0
        best = max((float(criterion.shown(*each.statistic)) for each in self.best.values()), default=shown)
        if len(thresholds) < len(self.best):
            best = max(best, self.searched.outcome.usual_threshold)
        return paint_triangle(self.triangle, self.limits, best, thresholds)

    def paint_unsearched(self) -> Paint:
        """From the triangle alone."""
        best = max(self._highest_shown, self.searched.outcome.usual_threshold)
        return paint_triangle(self.triangle, self.limits, best, {})

    @property
    def _highest_shown(self) -> float:
        return float(self.triangle.statistic[self.triangle.allowed(self.limits)].max(initial=0))

    def paint_inset(self, top: float) -> Paint | None:
        """The validation set's triangle, on the training set's cuts and scale."""
        if self.validation is None:
            return None
        triangle = build_triangle(self.plotted, self.held, self.searched.values[self.triangle.cuts - 1])
        return paint_triangle(triangle, limits_for(self.plotted.n, 2, self.analysis.recipe), top, {})

    def preview(self, cuts: tuple[float, ...]) -> Grouping:
        """The plotted patients under cuts that the user points at."""
        best = None if self.validation else self.analysis.known_best(len(cuts))
        return best if best is not None and best.cuts == cuts else Grouping(self.plotted, cuts)

    def test_for(self, grouping: Grouping) -> PermutationTest | None:
        """The test whose correction a division needs and can have."""
        if self.validation is not None or grouping.division.is_fixed or not grouping.is_allowed:
            return None
        return self.analysis.known_test(len(grouping.cuts))

    def p_texts(self, grouping: Grouping) -> tuple[str, str]:
        """The honest headline for a division, and what qualifies it."""
        headline, qualifier = self._p_texts(grouping)
        is_explained = explained_groups(self.analysis.described(grouping))
        return f"{headline}; the competing event may explain it" if is_explained else headline, qualifier

    def further_results(self, grouping: Grouping) -> list[str]:
        """The sentences that go under the table of groups, with any caution first."""
        return [*self.analysis.coincidence_cautions(grouping), *self.analysis.described(grouping).further_results()]

    def _p_texts(self, grouping: Grouping) -> tuple[str, str]:
        division = grouping.division
        if self.validation is not None and grouping is self.validation.tested:
            return self.validation.headline, division.test_text()
        if self.analysis.descriptive:
            return "Descriptive only", division.test_text()
        if division.is_fixed:
            return grouping.p.text, f"{division.test_text()}; no search, so no correction"
        uncorrected = f"{division.test_text()}, uncorrected P = {format_p(division.p_uncorrected)}"
        if self.validation is not None:
            return "Not the validated cuts", uncorrected
        if not grouping.is_allowed:
            return "No corrected P: a group is too small", uncorrected
        test = self.test_for(grouping)
        if test is None:
            return "Corrected P not yet known", uncorrected
        p, failed_q = test.p_text(division.statistic), self.analysis.provenance.failed_q
        headline = f"Corrected {p}" if failed_q is None else f"Not a hit (q = {format_p(failed_q)}); corrected {p}"
        return headline, f"{test.draws_text}; {uncorrected}"

    def wants_shape(self, grouping: Grouping) -> bool:
        """Cuts that owe nothing to these patients are not second-guessed by a search, nor is a screen's failure."""
        has_no_claim = self.analysis.descriptive or self.analysis.provenance.failed_q is not None
        return not (has_no_claim or self.validation or grouping.origin == "prior")

    def shape_text(self, grouping: Grouping) -> str:
        shape = self.analysis.known_shape() if self.wants_shape(grouping) else None
        sentences = [shape.verdict_beside(grouping.division)] if shape else []
        if grouping.origin == "search" and (smallest := min(grouping.division.sizes)) < _TINY_GROUP:
            sentences.append(
                f"A group has only {count_of(smallest, 'patient')}: allowing such groups gives wild estimates and "
                "weakens the corrected test. Raise the smallest group."
            )
        return " ".join(sentences)

    def origin_text(self, grouping: Grouping) -> str:
        best = "Best single cut" if len(grouping.cuts) == 1 else f"Best {_NUMBERS[len(grouping.cuts)]} cuts"
        return {
            "search": best,
            "hand": "Chosen by hand",
            "prior": "Fixed in advance",
            "training": "The training set's cuts, on the validation set",
        }[grouping.origin]


_TINY_GROUP = 5
_NUMBERS = {2: "two", 3: "three", 4: "four"}
