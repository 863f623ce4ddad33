"""The data of the X-tile triangle for some patients, and the mapping between its cells and cut-points."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.triangle import NONE_HELD, Held, Triangle, build_triangle
from xtile_widget.work.cut.marker import MarkerWork, Selection
from xtile_widget.work.cut.search import CutPointSearch


@dataclass(frozen=True, eq=False)
class TriangleData:
    """Everything is computed by `of`, so that drawing starts no search.

    Attributes
    ----------
    held : Held
        With more than two cut-points, those that stay fixed while the triangle moves two neighbouring ones.
    best : dict
        The best grouping for one and for two cut-points, where the triangle contains it.
    validation_set : Cohort or None
        If there is one, the triangle is of the training set, and `inset` is the validation set's.
    """

    search: CutPointSearch
    held: Held
    triangle: Triangle
    best: dict[int, Grouping]
    validation_set: Cohort | None
    inset: Triangle | None

    @classmethod
    def of(cls, search: CutPointSearch, held: Held = NONE_HELD, validation_set: Cohort | None = None) -> Self:
        cohort = search.cohort
        triangle = build_triangle(cohort, held) if any(held) else search.triangle
        best = {} if any(held) else {cuts: search.best_grouping(cuts) for cuts in range(1, search.default_cuts + 1)}
        boundaries = cohort.values[triangle.cuts - 1]
        inset = None if validation_set is None else build_triangle(validation_set, held, boundaries)
        return cls(search, held, triangle, best, validation_set, inset)

    @classmethod
    def around(cls, analysis: MarkerWork, selection: Selection, first_free: int = 0) -> Self:
        """The triangle that contains a selection, and moves its cut-point number `first_free` and the next."""
        held, validation_set = Held.around(selection.grouping.cuts, first_free), selection.grouping.cohort
        return cls.of(
            analysis.search_in(selection.chosen.cohort), held, validation_set if selection.validation else None
        )

    @property
    def cohort(self) -> Cohort:
        """The patients who were searched."""
        return self.search.cohort

    @property
    def plotted(self) -> Cohort:
        """The patients of the histogram and the curves."""
        return self.validation_set or self.cohort

    def limits_in(self, cohort: Cohort) -> Limits:
        return limits_for(cohort.n, 2, self.cohort.options)

    @property
    def thresholds(self) -> dict[int, float]:
        """The critical values that are known so far, by the number of cut-points on the hypotenuse or inside it."""
        held = len(self.held.below) + len(self.held.above)
        tests = {} if self.validation_set else {cuts: self.search.known_test(cuts) for cuts in (held + 1, held + 2)}
        return {cuts: test.threshold for cuts, test in tests.items() if test}

    @cached_property
    def cut_labels(self) -> list[str]:
        return [str(self.cohort.scale.to_cut(self.cohort.cut_value(cut))) for cut in self.triangle.cuts.tolist()]

    def cell_of(self, cuts: tuple[float, ...]) -> list[int]:
        free = self.held.free(cuts)
        assert free is not None
        return [self.cohort.cut_index(free[0]), self.cohort.cut_index(free[-1])]

    def cuts_of(self, cell: list[int] | None) -> tuple[float, ...] | None:
        """None also for a cell of an earlier triangle, whose message was still on its way."""
        if not cell or not self.triangle.cuts[0] <= cell[0] <= cell[1] <= self.triangle.cuts[-1]:
            return None
        return self.held.complete(tuple(self.cohort.cut_value(cut) for cut in sorted(set(cell))))

    def preview(self, cuts: tuple[float, ...]) -> Grouping:
        """The plotted patients at the cut-points under the pointer."""
        best = None if self.validation_set else self.search.known_best(len(cuts))
        return best if best is not None and best.cuts == cuts else Grouping(self.plotted, cuts)
