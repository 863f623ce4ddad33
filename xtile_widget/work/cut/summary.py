"""What may be said of one grouping, from the tests that have been computed so far."""

from dataclasses import dataclass
from typing import Self

from xtile_widget.core.errors import count_of
from xtile_widget.core.results import format_p
from xtile_widget.cutpoints.causes import explained_groups
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.corrected import CorrectedRatio, corrected_ratios
from xtile_widget.cutpoints.inference.permutation import PermutationTest
from xtile_widget.cutpoints.inference.shape import Shape
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.work.cut.marker import MarkerWork, Selection

_TINY_GROUP = 5
_NUMBERS = {2: "two", 3: "three", 4: "four"}


def best_cuts_title(cuts: int) -> str:
    return "Best cut-point" if cuts == 1 else f"Best {_NUMBERS[cuts]} cut-points"


def needs_shape(analysis: MarkerWork, selection: Selection) -> bool:
    """The number of groups is not tested beside independent cut-points, or for a marker that failed its screen."""
    has_no_claim = analysis.descriptive or analysis.provenance.failed_q is not None
    return not (has_no_claim or selection.validation or selection.grouping.origin == "prior")


@dataclass(frozen=True, eq=False)
class GroupingSummary:
    """The explorer, the figure and the report all take their numbers and sentences from here.

    `test` is the corrected test, if the grouping needs one and it has been computed. `failed_q` is the marker's q
    value, if it was not significant in its screen.
    """

    grouping: Grouping
    division: Division
    validation: CutPointValidation | None
    is_descriptive: bool
    test: PermutationTest | None
    shape: Shape | None
    cautions: list[str]
    failed_q: float | None

    @classmethod
    def of(cls, analysis: MarkerWork, selection: Selection) -> Self:
        (grouping, validation), search = selection, analysis.search
        needs_correction = analysis.has_test(selection) and not grouping.is_fixed
        return cls(
            grouping,
            analysis.described(grouping),
            validation,
            bool(analysis.descriptive),
            search.known_test(len(grouping.cuts)) if needs_correction else None,
            search.known_shape if needs_shape(analysis, selection) else None,
            analysis.coincidence_cautions(grouping),
            analysis.provenance.failed_q,
        )

    @property
    def headline(self) -> str:
        """The P value that may be reported, or the reason why there is none."""
        text = self._p_text()
        return f"{text}; the competing event may explain it" if explained_groups(self.division) else text

    def _p_text(self) -> str:
        grouping = self.grouping
        if self.validation is not None and grouping is self.validation.tested:
            return self.validation.headline
        if self.is_descriptive:
            return "Descriptive only"
        if grouping.is_fixed:
            return grouping.p.text
        if self.validation is not None:
            return "Not the validated cut-points"
        if not grouping.is_allowed:
            return "No corrected P: a group is too small"
        if self.test is None:
            return "Corrected P not yet known"
        p = self.test.p_text(self.division.statistic)
        return (
            f"Corrected {p}" if self.failed_q is None else f"Not a hit (q = {format_p(self.failed_q)}); corrected {p}"
        )

    @property
    def test_text(self) -> str:
        """The statistic behind the headline, and how its P value was found."""
        statistic = self.division.test_text()
        if self.is_descriptive or self.grouping.origin == "training":
            return statistic
        if self.grouping.is_fixed:
            return f"{statistic}; no search, so no correction"
        uncorrected = f"{statistic}, uncorrected P = {format_p(self.division.p_uncorrected)}"
        return uncorrected if self.test is None else f"{self.test.replicates_text}; {uncorrected}"

    @property
    def origin_text(self) -> str:
        if (
            self.validation is not None
            and self.validation.found.origin == "prior"
            and self.grouping.origin == "training"
        ):
            return "Prespecified, in the validation set"
        return {
            "search": best_cuts_title(len(self.grouping.cuts)),
            "hand": "Selected after inspecting the data",
            "prior": "Prespecified",
            "training": "The training set's cut-points, in the validation set",
        }[self.grouping.origin]

    @property
    def shape_text(self) -> str:
        sentences = [self.shape.verdict_beside(self.division)] if self.shape else []
        if self.grouping.origin == "search" and (smallest := min(self.division.sizes)) < _TINY_GROUP:
            sentences.append(
                f"A group has only {count_of(smallest, 'patient')}. Allowing such small groups gives unstable "
                "estimates and weakens the corrected test, so raise the size of the smallest group."
            )
        return " ".join(sentences)

    @property
    def further_results(self) -> list[str]:
        """The sentences that follow the table of groups, with any caution first."""
        return [*self.cautions, *self.division.further_results()]

    @property
    def corrected_ratios(self) -> tuple[CorrectedRatio, ...]:
        return () if self.test is None else corrected_ratios(self.grouping, self.test.threshold)
