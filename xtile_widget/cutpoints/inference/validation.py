"""Cut-points that are chosen in a training set and tested once in a validation set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.splitting import Split, membership
from xtile_widget.cutpoints.limits import checked_limits
from xtile_widget.cutpoints.patterns import FIXED_CUT_THRESHOLD, searched_cut_threshold


@dataclass(frozen=True, repr=False, eq=False)
class CutPointValidation(Result):
    """`p` needs no correction, because the validation patients were not used to choose the cut-points."""

    section = "Validation"

    found: Grouping
    tested: Grouping
    method: str
    notes: tuple[str, ...]

    @property
    def is_separate(self) -> bool:
        return self.found.cohort.prepared is not self.tested.cohort.prepared

    @property
    def membership(self) -> pd.Series:
        """For each row of the first table, "training" or "validation"; missing for a row that was excluded."""
        groupings = [self.found] if self.is_separate else [self.found, self.tested]
        return membership(self.found.cohort.prepared.whole, [each.cohort.rows for each in groupings])

    @property
    def p(self) -> float:
        return self.validation.p_uncorrected

    @property
    def statistic(self) -> float:
        return self.validation.statistic

    @property
    def cuts(self) -> tuple[float | str, ...]:
        return self.training.cuts

    @property
    def training(self) -> Division:
        return self.found.division

    @property
    def validation(self) -> Division:
        return self.tested.division

    @cached_property
    def is_reversed(self) -> bool:
        return is_reversed(self.found, self.tested)

    @property
    def headline(self) -> str:
        p = self.tested.p.text
        return f"Not validated: the direction is reversed ({p})" if self.is_reversed else f"Validation {p}"

    def sentences(self) -> list[str]:
        cohort = self.found.cohort
        found = self.found.pattern(searched_cut_threshold(max(cohort.options.min_group, 1 / cohort.n)))
        tested = self.tested.pattern(FIXED_CUT_THRESHOLD)
        if not self.validation.degrees:
            pattern = "The validation set's groups have too few events to show a direction."
        elif 0 in self.validation.sizes:
            pattern = "A group has no validation patient, so the test compares the others."
        elif found == tested and not self.is_reversed:
            pattern = f"Both sets show the same direction: {found}."
        elif found == tested:
            pattern = (
                "The difference between two adjacent groups has opposite directions in the training and validation "
                "sets."
            )
        else:
            pattern = f"The pattern differs: {found} in training, but {tested} in validation."
        return [
            f"{self.headline} for {self.training.marker} at {self.training.cuts_text}",
            f"The cut-points were {self._chosen} {self.found.cohort.n:,} patients and tested once on "
            f"{self.tested.cohort.n:,} others ({self.method}): {self.validation.test_text()}.",
            pattern,
            *self.validation.further_results(),
            *self.notes,
        ]

    def log_line(self) -> str:
        return f"{self.sentences()[0]}; {self.method}"

    def methods(self) -> list[str]:
        return [
            f"For validation, the cut-points were {self._chosen} {self.found.cohort.n:,} patients and tested once on "
            f"{self.tested.cohort.n:,} others ({self.method}).",
            *self.tested.p.sentences(),
        ]

    def concerns(self, selected: Division) -> bool:
        return len(selected.cuts) == len(self.cuts)

    @property
    def _chosen(self) -> str:
        ways = {"search": "found on", "hand": "selected after inspecting the data of"}
        return ways.get(self.found.origin, "prespecified, applied to")

    def to_frame(self) -> pd.DataFrame:
        frames = {"training": self.training.to_frame(), "validation": self.validation.to_frame()}
        return pd.concat(frames, names=["set"])

    def readable_frame(self) -> pd.DataFrame:
        return self.validation.readable_frame().rename_axis("Validation group")


def is_reversed(found: Grouping, tested: Grouping) -> bool:
    """Whether the overall order of the groups is reversed, or two adjacent groups differ significantly both ways."""
    if not tested.statistic[1]:
        return False
    sizes = np.bincount(tested.groups, minlength=tested.count)
    expected = found.prognoses - np.average(found.prognoses, weights=sizes)
    if np.sum(sizes * expected * tested.prognoses) < 0:
        return True
    opposed = np.flatnonzero(np.diff(found.prognoses) * np.diff(tested.prognoses) < 0).tolist()
    return any(max(each.pair_test(step, step + 1)[1] for each in (found, tested)) < 0.05 for step in opposed)


def validate(split: Split, cuts: int | Grouping) -> CutPointValidation:
    """`cuts` is the number of cut-points to search for in the training set, or a grouping whose cut-points are used."""
    training, validation, method, notes = split
    training.refuse_uninformative()
    validation.refuse_uninformative()
    if isinstance(cuts, Grouping):
        found = Grouping(training, cuts.cuts, cuts.origin, cuts.chosen_on)
    else:
        found = Grouping.best(training, checked_limits(training, cuts, " in the training set"))
    tested = found.applied_to(validation)
    if np.ptp(tested.groups) == 0:
        raise InputError(
            f"Grouping at {found.division.cuts_text} puts every validation patient in one group. Check that "
            f"{training.scale.name} is on the same scale in both sets."
        )
    return CutPointValidation(found, tested, method, notes)
