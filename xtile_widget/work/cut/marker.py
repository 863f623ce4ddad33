"""One marker under one recipe: its cohort, the selected cut-points, and how the work is saved and scripted."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress, silent
from xtile_widget.core.options import Options
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.fitted import FITTED_HERE, refuse_searched_groups, refuse_unexplained_scores
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.overlap import was_chosen_on
from xtile_widget.cutpoints.inference.splitting import assign_to_training
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.cutpoints.limits import checked_limits
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.work.base import Work
from xtile_widget.work.cut.search import CutPointSearch
from xtile_widget.work.fingerprints import Tables, subject_of
from xtile_widget.work.log import Call, Log, Recorded, Run, split_settings
from xtile_widget.work.membership import Membership, as_before
from xtile_widget.work.recipes import CutRecipe, StudyRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.scripts import OTHER_SPLIT, assignment, script

Cuts = int | Division | CutPointValidation
"""The number of cut-points to search for, a `Division`, or the result of `validate`."""


class Selection(NamedTuple):
    """The grouping on show. With a `validation`, it is a grouping of the validation set."""

    grouping: Grouping
    validation: CutPointValidation | None = None

    @property
    def cuts(self) -> Cuts:
        """The selection as the public methods take it."""
        return self.validation or self.grouping.division

    @property
    def chosen(self) -> Grouping:
        """The grouping of the patients on whom the cut-points were chosen."""
        return self.validation.found if self.validation else self.grouping


@dataclass(frozen=True)
class Provenance:
    """Where a marker came from, if a study, a screen or a signature supplied it."""

    notes: tuple[str, ...] = ()
    opening_lines: Callable[[], list[str]] | None = None  # The lines of Python that define `analysis`.
    label: str | None = None  # The marker's name in headings, such as a gene with its probe.
    failed_q: float | None = None  # The marker's q value, if it was not significant in its screen.


class MarkerWork(Work, Result):
    """The state behind `Analysis`, which adds the public analyses.

    Attributes
    ----------
    pin : Selection or None
        What an explorer last had pinned. It is saved with the work.
    selected_cuts : tuple
        The cut-points that were selected in the whole cohort, while the pin is a split that searched for its own. They
        are saved with the work.
    reopened_at : Cuts or None
        The pin of reopened work, which is used wherever no cut-points are given.
    horizon : float or None
        The time at which an explorer last showed survival. It is saved with the work.
    """

    function, variable = "xt.XTile", "analysis"

    def __init__(
        self,
        search: CutPointSearch,
        log: Log | None = None,
        provenance: Provenance | None = None,
        parent: Options | None = None,
    ) -> None:
        self.search, self.cohort, self.parent = search, search.cohort, parent
        self.recipe: CutRecipe = cast(CutRecipe, search.cohort.options)
        self.log, self.provenance = Log() if log is None else log, provenance or Provenance()
        self.pin: Selection | None = None
        self.selected_cuts: tuple[Cut, ...] = ()
        self.reopened_at: Cuts | None = None
        self.horizon: float | None = None
        self._searches = {self.cohort: search}
        checked_limits(self.cohort, 1)
        if provenance is None and not self.descriptive:
            refuse_searched_groups(self.cohort.prepared.table, [self.marker], self.recipe)
            refuse_unexplained_scores([self.marker], self.recipe)

    @classmethod
    def of(
        cls,
        search: CutPointSearch,
        log: Log | None = None,
        provenance: Provenance | None = None,
        parent: Options | None = None,
    ) -> Self:
        """Like the constructor, whose arguments `XTile` replaces with its public ones."""
        made = cls.__new__(cls)
        MarkerWork.__init__(made, search, log, provenance, parent)
        return made

    @classmethod
    def run(cls, recipe: CutRecipe, tables: Tables, report: OnProgress = silent, log: Log | None = None) -> Self:
        return cls.of(CutPointSearch(recipe.apply(tables["table"])), log)

    def with_limits(self, min_group: float | None = None, min_events: int | None = None) -> Self:
        """The same analysis, with another proportion of the patients or number of events that each group needs."""
        given: dict[str, Any] = {"min_group": min_group, "min_events": min_events}
        recipe = replace(self.recipe, **{name: value for name, value in given.items() if value is not None})
        other = self.of(self.search.with_limits(recipe), self.log, self.provenance, self.parent)
        other.horizon = self.horizon
        return other

    @property
    def table(self) -> pd.DataFrame:
        """The table as the user gave it."""
        return self.cohort.prepared.whole

    @property
    def tables(self) -> Tables:
        return {"table": self.table}

    @property
    def unused_options(self) -> Collection[str]:
        return () if self.cohort.outcome.competing_reading else ("hazard",)

    @property
    def marker(self) -> Hashable:
        """The column that is cut."""
        return self.recipe.marker

    @property
    def n(self) -> int:
        """The number of patients who were analysed."""
        return self.cohort.n

    @property
    def events(self) -> int:
        """The number of events among the analysed patients."""
        return self.cohort.events

    @property
    def left_out(self) -> dict[str, int]:
        """The number of excluded rows, by the first value that each lacks."""
        return self.cohort.left_out

    @property
    def descriptive(self) -> str | None:
        """The reason why no P value is given, if there is one."""
        return self.recipe.descriptive or (FITTED_HERE if self.recipe.fitted_on == "these" else None)

    @property
    def subject(self) -> str:
        """The marker, the outcome, the subgroup and the file."""
        what = f"{self.provenance.label or self.cohort.scale.title} against {self.cohort.outcome.subject}"
        return subject_of(what, self.cohort.prepared.subgroup, self.table)

    def sentences(self) -> list[str]:
        notes = [*self.provenance.notes, *self.cohort.description, *filter(None, [self.descriptive])]
        if self.recipe.fitted_on == "others":
            notes.append(f"The analyst stated that {self.marker} was not fitted to these patients' outcomes.")
        return [f"X-tile analysis of {self.subject}", *notes, *self.unrepeated_sentences()]

    # Selecting cut-points.

    @property
    def default_cuts(self) -> Cuts:
        return self.reopened_at or self.search.default_cuts

    def search_in(self, cohort: Cohort) -> CutPointSearch:
        """The searches of the whole cohort, or of a training or validation set."""
        return self._searches.setdefault(cohort, CutPointSearch(cohort))

    def select(self, cuts: Cuts | None = None) -> Selection:
        cuts = self.default_cuts if cuts is None else cuts
        if isinstance(cuts, CutPointValidation):
            if cuts.found.cohort.prepared is not self.cohort.prepared or cuts.found.cohort.options != self.recipe:
                raise InputError("That validation belongs to another analysis.")
            return Selection(cuts.tested, cuts)
        if not isinstance(cuts, Division):
            return Selection(self.search.best_grouping(cuts))
        if cuts.origin == "prior":
            return Selection(self.prespecified_grouping([cuts]))
        # An overlap of patients can be missed, so only the user's statement makes cut-points prespecified.
        cuts.refuse_old_fractions(self.cohort.prepared.table[self.marker])
        if cuts.is_best and len(cuts.cuts) <= self.search.most_cuts:
            self.search.best_grouping(len(cuts.cuts))
        return Selection(self.search.grouping_at(cuts.cuts))

    def select_and_record(self, cuts: Cuts | None = None) -> Selection:
        """A selection that the user has asked to see enters the log. A validation is there already."""
        selection = self.select(cuts)
        if selection.validation is None:
            self.record(self.call_for(selection), self.described(selection.grouping))
        return selection

    def prespecified_grouping(self, cuts: Sequence[Cut | Division]) -> Grouping:
        """The user's statement is accepted, unless a `Division` shows that it was chosen on these patients."""
        divisions = [cut for cut in cuts if isinstance(cut, Division)]
        for division in divisions:
            division.refuse_old_fractions(self.cohort.prepared.table[self.marker])
            if was_chosen_on(division, self.cohort):
                raise InputError(
                    f"The cut-points {division.cuts_text} were chosen on these patients, so they are not prespecified."
                )
        values = [each for cut in cuts for each in (cut.cuts if isinstance(cut, Division) else [cut])]
        return replace(
            self.search.grouping_at(values, "prior"), chosen_on=divisions[0].fingerprints if divisions else ()
        )

    def described(self, grouping: Grouping) -> Division:
        """The grouping's `Division`, with any caution, and without P values if the analysis is descriptive."""
        division = grouping.division
        if self.descriptive and grouping.origin != "training":  # A fitted score has not seen a validation set.
            return division.without_inference(self.descriptive)
        cautions = self.coincidence_cautions(grouping)
        return replace(division, notes=(*cautions, *division.notes)) if cautions else division

    def coincidence_cautions(self, grouping: Grouping) -> list[str]:
        return [] if self.descriptive else self.search.coincidence_cautions(grouping)

    def has_test(self, selection: Selection) -> bool:
        """Whether `test` gives a P value for the selection. A validation has its own."""
        grouping, validation = selection
        return validation is None and not self.descriptive and (grouping.is_allowed or grouping.is_fixed)

    # The log.

    def call_for(self, selection: Selection) -> Call:
        """The public call that gives a selection again."""
        grouping, validation = selection
        if validation is not None:
            return next(run.call for run in reversed(self.log.history) if run.result is validation)
        if grouping.origin == "search":
            return Call.of("best", cuts=len(grouping.cuts))
        return Call.of("prespecified" if grouping.origin == "prior" else "at", *grouping.division.cuts)

    def argument_for(self, selection: Selection) -> int | Call:
        """The selection as the argument `cuts` of a logged call."""
        call = self.call_for(selection)
        return call.option("cuts") if call.method == "best" else call

    def runs_about(self, selection: Selection) -> list[Run]:
        """The results that describe the selected cut-points in the selected patients.

        A validation describes its own two sets, and says so. It is therefore shown with the whole cohort too.
        """
        patients = self.call_for(selection) if selection.validation else None
        return [
            run
            for run in self.runs
            if not isinstance(run.result, Recorded)
            and run.result.concerns(selection.grouping.division)
            and (run.call.method == "validate" or run.call.validation == patients)
        ]

    def count_analyses(self, selection: Selection | None = None) -> dict[str, int]:
        """The `selection` counts as a search even if only a figure or a report has asked for it."""
        runs = [run for run in self.log if isinstance(run.recipe, CutRecipe)]
        searches = {(run.recipe.as_tested(), run.parent, run.earlier_tables, _searched_cuts(run.call)) for run in runs}
        if selection is not None and not selection.grouping.is_fixed:
            searches.add((self.recipe.as_tested(), self.parent, "", len(selection.grouping.cuts)))
        # One validation can be asked for in several ways, as with the second cohort's coding spelled out.
        validations = {
            (run.recipe.as_tested(), run.earlier_tables, *run.call.fingerprints, Recorded.of(run.result).line)
            for run in runs
            if run.call.method == "validate"
        }
        return {
            "searches": sum(cuts is not None for *_, cuts in searches),
            "validations": len(validations),
            "sets of prespecified cut-points": sum(run.call.method == "prespecified" for run in runs),
        }

    @property
    def was_searched(self) -> bool:
        """Whether the log holds a search of this marker, under any recipe."""
        return any(getattr(run.recipe, "marker", None) == self.marker and _searched_cuts(run.call) for run in self.log)

    # Saving and the script.

    def analysed_columns(self) -> Iterable[Hashable]:
        calls = [run.call for run in self.runs]
        covariates = [name for call in calls if call.method == "adjust" for name in call.values[0]]
        splits = [call.option("split") for call in calls if call.option("split") is not None]
        return [*self.recipe.columns, *covariates, *splits]

    def saved_work(self, pin: Call | None = None) -> SavedWork:
        if pin is None and (self.pin or self.reopened_at):
            pin = self.call_for(self.pin or self.select())
        if isinstance(self.parent, StudyRecipe) and self.recipe.apply(self.table).n != self.n:
            raise InputError(
                "This analysis has only the patients to whom its study was fitted, and is saved with that study. Save "
                "the study, and call its analysis() again after reopening it."
            )
        saved = super().saved_work(pin)
        return replace(saved, notes=self.provenance.notes, horizon=self.horizon, selected_cuts=self.selected_cuts)

    @classmethod
    def run_saved(cls, saved: SavedWork, tables: Tables, report: OnProgress, log: Log) -> Self:
        cohort = cast(CutRecipe, saved.recipe).apply(tables["table"])
        parent = next((run.parent for run in saved.runs[::-1] if run.recipe == saved.recipe), None)
        return cls.of(CutPointSearch(cohort), log, Provenance(saved.notes), parent)

    def restored(self, saved: SavedWork) -> Self:
        self.horizon, pin = saved.horizon, saved.pin
        with suppress(InputError):  # There may be none, or a changed table may leave one of their groups empty.
            self.selected_cuts = self.search.grouping_at(saved.selected_cuts).division.cuts
        is_refused = any(run.call == pin for run in self.unrepeated_runs)
        if pin is not None and (is_refused or not self.log.has_tables_of(pin)):
            pin = pin.option("cuts")  # A validation that was not repeated gives way to the cut-points that it tested.
        self.reopened_at = self.evaluate(pin) if isinstance(pin, Call) else pin
        return self

    def code(self, cuts: Cuts | None = None) -> str:
        """A short script that gives the results again: for `cuts`, or else the pin, or else the last asked for."""
        if cuts is None and self.pin is not None:
            return self.script_for(self.pin)
        asked: list[Any] = [run.result for run in self.runs if run.call.method in ("best", "test", "prespecified")]
        last = getattr(asked[-1], "division", asked[-1]) if asked else None
        return self.script_for(self.select(cuts or self.reopened_at or last))

    def script_for(self, selection: Selection, further: Iterable[Call] | None = None) -> str:
        """`further` are the analyses to run after the test. By default they are all that concern the selection."""
        grouping, cuts, calls = selection.grouping, self.argument_for(selection), [self.call_for(selection)]
        if self.has_test(selection):
            test = None if grouping.is_fixed else self.search.known_test(len(grouping.cuts))
            settings = {"permutations": test.permutations, "seed": test.seed} if test else {}
            calls.append(Call.of("test", cuts=cuts, **settings))
        further = (run.call for run in self.runs_about(selection)) if further is None else further
        calls += [call for call in further if call.method not in ("best", "test")]
        if self.horizon is not None and grouping.curves:
            calls.append(Call.of("curves", cuts=cuts, times=[self.horizon]))
        return script(self.opening_lines(), self.variable, calls)

    def opening_lines(self, *leading: str) -> list[str]:
        if self.provenance.opening_lines is None:
            return super().opening_lines()
        limits = {"min_group": self.recipe.min_group, "min_events": self.recipe.min_events}
        lines = [*self.provenance.opening_lines(), assignment("analysis", "analysis.with_limits", [], limits)]
        return [*lines, OTHER_SPLIT] if self.has_saved_split() else lines

    def has_saved_split(self) -> bool:
        splits = filter(None, {split_settings(run.call) for run in self.runs})
        return any((self.split(*each)[0] != assign_to_training(self.cohort.patients, *each)).any() for each in splits)

    def split(self, ratio: float, seed: int | None) -> tuple[Flags, Membership]:
        """Which patients are in the training set. They keep any set that they have in the log, as from saved work."""
        table, rows = self.table, self.cohort.prepared.rows[self.cohort.patients.row]
        is_training = np.zeros(len(table), bool)
        is_training[rows] = assign_to_training(self.cohort.patients, ratio, seed)
        earlier = [
            run.membership
            for run in self.log.history
            if run.membership is not None
            and split_settings(run.call) == (ratio, seed)
            and run.parent == self.parent
            and self.recipe.has_patients_of(run.recipe)
        ]
        is_training = as_before(is_training, earlier)[rows]
        return is_training, Membership.of(table, rows[is_training], rows[~is_training])


def _searched_cuts(call: Call) -> int | None:
    """The number of cut-points for which a call searched the whole cohort, if it did."""
    if call.method in ("at", "compare"):  # The P value of selected cut-points is that of a search.
        return len(call.values)
    cuts = call.option("cuts")
    return cuts if isinstance(cuts, int) and call.method not in ("validate", "cross_validate") else None
