"""What a user can ask about one marker. Each request is a line of the log."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, check_seed
from xtile_widget.core.messages import Option, Remedy
from xtile_widget.core.options import listed
from xtile_widget.core.parallel import Progress, part, reporting, silent
from xtile_widget.core.results import Result
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.inference.adjustment import Adjustment, adjust
from xtile_widget.cutpoints.inference.bootstrap import Bootstrap, bootstrap
from xtile_widget.cutpoints.inference.comparison import Comparison
from xtile_widget.cutpoints.inference.continuous import ContinuousFits, fit_continuous
from xtile_widget.cutpoints.inference.cross_validation import CrossValidation, cross_validate
from xtile_widget.cutpoints.inference.fixed import FixedTest
from xtile_widget.cutpoints.inference.overlap import refuse_shared_patients, was_chosen_on
from xtile_widget.cutpoints.inference.permutation import PermutationTest, check_permutations, permutation_test
from xtile_widget.cutpoints.inference.shape import SHAPE_DRAWS, Shape
from xtile_widget.cutpoints.inference.splitting import Split, split_by_column, split_by_ratio
from xtile_widget.cutpoints.inference.validation import Validation, validate
from xtile_widget.cutpoints.outcomes.numeric import Numeric
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.data.columns import get_column
from xtile_widget.data.follow_up.second_cohort import second_coding
from xtile_widget.work.halves import halves, has_saved_split
from xtile_widget.work.log import Call, Log, Recorded, Run
from xtile_widget.work.marker import Cuts, Marker, Provenance, Selection, usual_draws
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.scripts import OTHER_SPLIT, assignment, reopening_lines, script
from xtile_widget.work.stamps import Stamp, table_name

AnyResult = TypeVar("AnyResult", bound=Result)


class Analysis(Marker):
    """The statistics behind `XTile`, which documents the options."""

    pin: Selection | None = None  # What an explorer last had pinned. It is saved with the work.
    reopened_at: Cuts | None = None  # The pin of reopened work, which then serves where no cuts are given.

    horizon: float | None = None  # The time at which an explorer last read survival. It is saved with the work.

    @classmethod
    def of(
        cls, table: pd.DataFrame, recipe: CutRecipe, log: Log | None = None, provenance: Provenance | None = None
    ) -> Self:
        made = cls.__new__(cls)
        Analysis.__init__(made, table, recipe, log, provenance)
        return made

    def with_limits(self, min_group: float | None = None, min_events: int | None = None) -> Self:
        """The same analysis, with another share of the patients or number of events that each group needs."""
        other = super().with_limits(min_group, min_events)
        other.pin = other.reopened_at = None
        return other

    @property
    def default_cuts(self) -> Cuts:
        return self.reopened_at or self.usual_cuts

    @property
    def median_follow_up(self) -> float:
        """By the reverse Kaplan-Meier method, before any censoring at `max_time`."""
        return self._survival("A median follow-up").median_follow_up(self.cohort.patients)

    @property
    def flow(self) -> pd.DataFrame:
        """The rows that were lost at each step from the table to the cohort, and those that were left."""
        losses = self.cohort.prepared.flow(self.cohort.lacking)
        return pd.DataFrame([("in the table", 0, len(self.table)), *losses], columns=["reason", "lost", "left"])

    def best(self, cuts: int = 2) -> Division:
        """The allowed division with the largest statistic; of tied ones, that with the lowest cuts.

        Parameters
        ----------
        cuts : int
            How many, from 1 to 4.

        Returns
        -------
        Division
            Its own P and hazard ratios ignore the search. Report those of `test`.

        References
        ----------
        Camp RL et al. Clin Cancer Res 2004;10:7252-7259.

        Examples
        --------
        >>> analysis.best(cuts=1).sizes
        (281, 405)
        """
        return self._logged(self.described(self.best_grouping(cuts)), "best", cuts=cuts)

    def at(self, *cuts: Cut) -> Division:
        """The division at cuts that you chose by eye, whatever its groups' sizes.

        Parameters
        ----------
        *cuts : value or "median"
            One to four.

        Returns
        -------
        Division
            Its test is corrected for the search, like that of the best one.

        Examples
        --------
        >>> analysis.at(10, 100).sizes
        (211, 267, 208)
        """
        return self.described(self.grouping_at(cuts))

    def prespecified(self, *cuts: Cut | Division) -> Division:
        """The division at cuts that were fixed before these data were seen.

        Parameters
        ----------
        *cuts : value, "median" or Division
            One to four, or a division that was made on other patients. One that was made on these is refused.

        Returns
        -------
        Division
            Its test needs no correction.

        Examples
        --------
        >>> analysis.test(analysis.prespecified(20)).p < 0.001
        True
        """
        division = self.described(self.prespecified_grouping(cuts))
        return self._logged(division, "prespecified", *division.cuts)

    def test(
        self, cuts: Cuts = 2, permutations: int | None = None, seed: int = 0, progress: Progress = True
    ) -> PermutationTest | FixedTest:
        """The P value to report. Unless the cuts were fixed in advance, it is corrected for the search.

        The whole search is repeated on data in which the marker has no effect. Only `prespecified` and `validate` give
        cuts that need no correction. Their P is a Monte Carlo one, from 9,999 replicates, if a group has few events.

        Parameters
        ----------
        cuts : int, Division or validation
            How many to search for, from 1 to 4, or the ones to use.
        permutations : int, optional
            How many times. By default 9,999, or 999 for three or four cuts.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the share done.

        Returns
        -------
        PermutationTest or FixedTest
            With `p`, `division`, `hazard_ratios` and `hazard_ratio_intervals`. After a search these are corrected, and
            there are also `method`, `threshold` and `p_miller_siegmund`.

        References
        ----------
        Miller R, Siegmund D. Biometrics 1982;38:1011-1016.
        Holländer N, et al. Stat Med 2004;23:1701-1713.

        Examples
        --------
        >>> analysis.test(cuts=1).p
        0.0001
        """
        selection = self._for_inference(cuts)
        grouping, argument = selection.grouping, self._argument(selection)
        if grouping.division.is_fixed:
            return self._logged(FixedTest(self.described(grouping)), "test", cuts=argument)
        permutations = usual_draws(len(grouping.cuts)) if permutations is None else permutations
        known = self.known_test(len(grouping.cuts)) if grouping.origin == "search" else None
        if known is None or (known.permutations, known.seed) != (permutations, seed):
            with reporting(progress, "Permutations") as report:
                known = permutation_test(grouping, permutations, seed, report)
        if grouping.origin == "search":
            self._tests[len(grouping.cuts)] = known
        return self._logged(known, "test", cuts=argument, permutations=permutations, seed=seed)

    def validate(
        self,
        table: pd.DataFrame | None = None,
        cuts: int | Division = 2,
        *,
        ratio: float | None = None,
        seed: int | None = None,
        split: Hashable | None = None,
        training: object = None,
        second_event_value: object = None,
        second_competing_value: object = None,
    ) -> Validation:
        """Find the cuts on some patients, and test them once on others.

        Parameters
        ----------
        table : DataFrame, optional
            A second cohort, which goes through the same steps as the first. Without it the patients are split.
        cuts : int or Division
            How many to search for, or the ones to test. The best division of all these patients is searched for again
            in the training set.
        ratio : float, optional
            The share that goes to training. By default, a half.
        seed : int, optional
            Split at random. Without it, patients are dealt in turn as in the X-tile paper.
        split : column, optional
            Split by this column instead.
        training : value, optional
            The value of `split` that marks the training patients.
        second_event_value, second_competing_value : value or list, optional
            How `table` codes its events, where that differs.

        Returns
        -------
        Validation
            With `p`, `is_reversed`, `cuts`, `membership`, and the divisions `training` and `validation`.

        References
        ----------
        Camp RL et al. Clin Cancer Res 2004;10:7252-7259.

        Examples
        --------
        >>> analysis.validate(cuts=1, ratio=0.7, seed=1).p < 0.05
        True
        """
        if self.recipe.descriptive or (table is None and split is None):
            self._refuse_if_descriptive()
        if (table is not None) + (split is not None) + (ratio is not None or seed is not None) > 1:
            raise InputError("Give only one of a second table, a column to split by, and a ratio or seed.")
        selection = self.select(cuts) if isinstance(cuts, Division) else None
        given = selection.grouping if selection and selection.grouping.origin != "search" else None
        if given is not None and given.origin == "hand" and table is None:
            raise InputError(
                "Cut-points that were selected after inspecting these patients can only be tested on a second cohort.",
                Remedy(python=" If they were chosen without these patients, pass them to prespecified()."),
            )
        membership = None
        if table is not None:
            second = self._second_cohort(table, second_event_value, second_competing_value)
            if isinstance(cuts, Division) and given is not None and was_chosen_on(cuts, second):
                raise InputError(
                    f"The cut-points {cuts.cuts_text} were chosen on the second cohort, so it cannot test them."
                )
            sets = Split.separate(self.cohort, second, table_name(table))
        elif split is not None:
            sets = split_by_column(self.cohort, split, training)
        else:
            share = 0.5 if ratio is None else ratio
            is_training, membership = halves(self.cohort, self.recipe, self.log, share, seed)
            sets = split_by_ratio(self.cohort, is_training, share, seed)
        if self.recipe.fitted_on == "these":
            sets = sets._replace(method=f"{sets.method}; valid only if the score was fitted without them")
        result = validate(sets, given or (len(cuts.cuts) if isinstance(cuts, Division) else cuts))
        stamps = [] if table is None else [Stamp.of(table, self.recipe.columns)]
        options = {"ratio": ratio, "seed": seed, "split": split, "training": training}
        options |= {"second_event_value": second_event_value, "second_competing_value": second_competing_value}
        call = Call.of("validate", *stamps, cuts=self._argument(selection) if selection else cuts, **options)
        self.log.add(self.recipe, call, result, membership)
        return result

    def cross_validate(
        self, cuts: Cuts = 2, permutations: int = 1999, seed: int = 0, progress: Progress = True
    ) -> CrossValidation:
        """Group each half by the other's best cuts, and test the groups stratified by half.

        Parameters
        ----------
        cuts : int
            1 or 2.
        permutations : int
            How many times the whole procedure is repeated on a shuffled marker.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the share done.

        Returns
        -------
        CrossValidation
            With `p`, `statistic` and each half's `cuts`.

        References
        ----------
        Faraggi D, Simon R. Stat Med 1996;15:2203-2213.

        Examples
        --------
        >>> analysis.cross_validate(cuts=1).p < 0.05
        True
        """
        self._refuse_if_descriptive()
        in_first, membership = halves(self.cohort, self.recipe, self.log, 0.5, None)
        with reporting(progress, "Cross-validation") as report:
            result = cross_validate(self.cohort, in_first, _count(cuts), permutations, seed, report)
        call = Call.of("cross_validate", cuts=_count(cuts), permutations=permutations, seed=seed)
        self.log.add(self.recipe, call, result, membership)
        return result

    def bootstrap(self, cuts: Cuts = 2, resamples: int = 1000, seed: int = 0, progress: Progress = True) -> Bootstrap:
        """How far the best cuts move when the patients are resampled.

        Parameters
        ----------
        cuts : int
            How many, from 1 to 4.
        resamples : int
            At least 40.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the share done.

        Returns
        -------
        Bootstrap
            With each cut's 95% `intervals` and `percentile_intervals`, the resamples that `failed`, and the corrected
            `hazard_ratios` and `hazard_ratio_intervals`.

        References
        ----------
        Holländer N, et al. Stat Med 2004;23:1701-1713.

        Examples
        --------
        >>> [(lower, upper)] = analysis.bootstrap(cuts=1).intervals
        """
        result = self.resample(_count(cuts), resamples, seed, progress)
        return self._logged(result, "bootstrap", cuts=_count(cuts), resamples=resamples, seed=seed)

    def resample(self, cuts: int, resamples: int = 1000, seed: int = 0, progress: Progress = True) -> Bootstrap:
        """The same, for a report: it adds nothing to the log."""
        best = self._for_inference(cuts).grouping
        with reporting(progress, "Bootstrap") as report:
            test = self.ensure_test(cuts, part(report, 0, 0.5)) if self.cohort.outcome.effect_is_ratio else None
            return bootstrap(best, test, resamples, seed, part(report, 0.5, 1))

    def adjust(
        self, covariates: Hashable | Sequence[Hashable], cuts: Cuts = 2, *, linear: Hashable | Sequence[Hashable] = ()
    ) -> Adjustment:
        """The groups' hazard ratios after allowing for covariates, with a check of proportional hazards.

        They are not corrected for the search. For the cut that adds most to covariates, give `XTile` an `adjust_for`.

        Parameters
        ----------
        covariates : column or list
            A number enters as a straight line or as a restricted cubic spline, whichever has the lower AIC in the model
            without the marker. Other columns enter as categories.
        cuts : int, Division or validation
            How many to search for, from 1 to 4, or the ones to use.
        linear : column or list
            Numeric covariates that must enter as a straight line, besides those that `XTile` was given.

        Returns
        -------
        Adjustment
            With the groups' `hazard_ratios`, all the `terms`, and the `n` patients who have every covariate.

        References
        ----------
        Cox DR. J R Stat Soc Series B 1972;34:187-220.
        Grambsch PM, Therneau TM. Biometrika 1994;81:515-526.

        Examples
        --------
        >>> terms = analysis.adjust(["age", "grade"], cuts=1).terms
        """
        selection, names = self._for_inference(cuts), listed(covariates)
        result = adjust(selection.grouping, names, listed(linear))
        return self._logged(result, "adjust", names, cuts=self._argument(selection), linear=listed(linear) or None)

    def continuous(self, cuts: Cuts = 2) -> ContinuousFits:
        """Is a cut needed? The marker's straight-line and spline fits, beside that of the groups.

        Parameters
        ----------
        cuts : int, Division or validation
            How many to search for, from 1 to 4, or the ones to use.

        Returns
        -------
        ContinuousFits
            With the `models`, their `curves` and `p_nonlinear`.

        Examples
        --------
        >>> models = analysis.continuous(cuts=1).models
        """
        selection = self._for_inference(cuts)
        fits = fit_continuous(selection.grouping, self.ensure_shape(silent))
        return self._logged(fits, "continuous", cuts=self._argument(selection))

    def shape(self, permutations: int = SHAPE_DRAWS, seed: int = 0, progress: Progress = True) -> Shape:
        """How many groups the data support, which way the risk goes, and whether there is a jump or only a slope.

        Parameters
        ----------
        permutations : int
            For each of its tests.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the share done.

        Returns
        -------
        Shape
            With `groups`, `cuts`, `label`, `p_cuts` and a `verdict`. Only `p_jump` speaks for a threshold.

        Examples
        --------
        >>> verdict = analysis.shape().verdict
        """
        self._refuse_if_descriptive()
        with reporting(progress, "Shape") as report:
            shape = self.find_shape(check_permutations(permutations), check_seed(seed), report)
        return self._logged(shape, "shape", permutations=permutations, seed=seed)

    def compare(self, *cuts: Cut, progress: Progress = True) -> Comparison:
        """Named cuts, such as an established one, beside the best division with as many.

        Parameters
        ----------
        *cuts : value or "median"
            One to four.
        progress : bool or callable
            A bar, none, or a function that is given the share done.

        Returns
        -------
        Comparison
            With the divisions `best` and `named`, and the number of patients who `moved` between groups.

        Examples
        --------
        >>> analysis.compare("median").moved
        62
        """
        self._refuse_if_descriptive()
        named = self.grouping_at(cuts)
        with reporting(progress, "Permutations") as report:
            test = self.ensure_test(len(cuts), report)
        moved = int(np.count_nonzero(named.groups != self.best_grouping(len(cuts)).groups))
        return self._logged(Comparison(test, named.division, moved), "compare", *cuts)

    def pairwise(self, cuts: Cuts = 2) -> pd.DataFrame:
        """The test of each pair of groups, not corrected for choosing the cuts."""
        return self._for_inference(cuts).grouping.pairwise()

    def curves(self, cuts: Cuts = 2, times: Sequence[float] | None = None) -> pd.DataFrame:
        """Each group's survival, or cumulative incidence, with its 95% interval.

        Parameters
        ----------
        cuts : int, Division or validation
            How many to search for, from 1 to 4, or the ones to use.
        times : list of float, optional
            By default, each step of the curves.

        Returns
        -------
        DataFrame
            By group and time: `estimate`, `lower`, `upper` and `at_risk`.

        References
        ----------
        Kaplan EL, Meier P. J Am Stat Assoc 1958;53:457-481.
        Aalen OO, Johansen S. Scand J Stat 1978;5:141-150.

        Examples
        --------
        >>> five_years = analysis.curves(cuts=1, times=[1826])
        """
        self._survival("A curve")
        grouping, frames = self.select(cuts).grouping, {}
        for group, curve, name, *_ in (each for each in grouping.curves if each.has_risk_row):
            frame = curve.to_frame(times)
            frames[f"{grouping.names[group]} {name}".strip()] = (
                frame.drop(columns=["lower", "upper"]) if self.descriptive else frame
            )
        return pd.concat(frames, names=["group"])

    def asked(self, cuts: Cuts) -> Selection:
        """A selection that the user has asked to see, and that is therefore in the log."""
        selection = self.select(cuts)
        if selection.grouping.origin in ("search", "prior"):
            self.log.add(self.recipe, self.call_for(selection), self.described(selection.grouping))
        return selection

    def has_p(self, selection: Selection) -> bool:
        """Whether `test` has something to add. A validation has its own P."""
        grouping, validation = selection
        return validation is None and not self.descriptive and (grouping.is_allowed or grouping.division.is_fixed)

    def runs_about(self, selection: Selection) -> list[Run]:
        """What was asked under this recipe that belongs beside a selection."""
        return [run for run in self.log.under(self.recipe) if run.result.concerns(selection.grouping.division)]

    def code(self, cuts: Cuts | None = None) -> str:
        """A short script that gives the numbers again: for `cuts`, or else the pin, or else the last asked for."""
        if cuts is None and self.pin is not None:
            return self.script_for(self.pin)
        asked = self.log.latest(self.recipe, lambda run: run.call.method in ("best", "test", "prespecified"))
        last: Any = getattr(asked.result, "division", asked.result) if asked else None
        return self.script_for(self.select(cuts or self.reopened_at or last or self.usual_cuts))

    def script_for(self, selection: Selection, unasked: Sequence[Call] = ()) -> str:
        grouping, calls = selection.grouping, [self.call_for(selection)]
        if self.has_p(selection):
            test = None if grouping.division.is_fixed else self.known_test(len(grouping.cuts))
            draws = {"permutations": test.permutations, "seed": test.seed} if test else {}
            calls.append(Call.of("test", cuts=self._argument(selection), **draws))
        calls += [run.call for run in self.runs_about(selection) if run.call.method not in ("best", "test")]
        if self.horizon is not None and selection.grouping.curves:
            calls.append(Call.of("curves", cuts=self._argument(selection), times=[self.horizon]))
        return script(self._opening(), "analysis", [*calls, *unasked])

    def save(self, path: FilePath) -> Path:
        """Write the recipe, the pin and the log as JSON, for `reopen`. The file holds no patient's row."""
        return write_whole(path, self.saved_work().to_json().encode())

    def saved_work(self) -> SavedWork:
        pin = self.pin or (self.select(self.reopened_at) if self.reopened_at else None)
        tables = {"table": self._stamp()}
        return SavedWork(
            self.recipe, tables, pin and self.call_for(pin), tuple(self.log), self.provenance.notes, self.horizon
        )

    @classmethod
    def reopened(cls, saved: SavedWork, table: pd.DataFrame, cohorts: Sequence[pd.DataFrame] = ()) -> Self:
        """Whatever was run under the saved recipe is run again, where the tables allow. The rest stays in the log."""
        assert isinstance(saved.recipe, CutRecipe)
        analysis = cls.of(table, saved.recipe, provenance=Provenance(saved.notes))
        caveat = "on an earlier version of the table" if saved.tables["table"].changes(table) else ""
        found = saved.second_tables(cohorts)
        for run in saved.runs:
            lacking = [stamp.name or "a second cohort" for stamp in run.call.stamps if stamp not in found]
            if run.recipe == saved.recipe and not lacking:
                if run.membership is not None:  # The repeated call finds its split in the log.
                    analysis.log.add(run.recipe, run.call, run.result, run.membership)
                run.call.run(analysis, found.__getitem__)
                continue
            why = f"as saved, and not repeated for want of {lacking[0]}" if lacking else caveat
            result = replace(Recorded.of(run.result), caveat=why) if why else run.result
            analysis.log.add(run.recipe, run.call, result, run.membership)
        if saved.pin is not None and all(stamp in found for stamp in saved.pin.stamps):
            analysis.reopened_at = saved.pin.run(analysis, found.__getitem__)
        analysis.horizon = saved.horizon
        return analysis

    def repeat_recorded(self) -> None:
        """Work out again whatever the log holds only as text, unless it needs a second table."""
        for run in self.log.under(self.recipe):
            if isinstance(run.result, Recorded) and not run.call.stamps:
                run.call.run(self, lambda _: None)

    def sentences(self) -> list[str]:
        runs = [run for run in self.log.under(self.recipe) if isinstance(run.result, Recorded)]
        names = dict.fromkeys(stamp.name or "a second cohort" for run in runs for stamp in run.call.stamps)
        lacking = [
            f"The saved work also used {name}. Its results are not shown until it is given again." for name in names
        ]
        return [*super().sentences(), *lacking]

    def _stamp(self) -> Stamp:
        calls = [run.call for run in self.log.under(self.recipe)]
        covariates = [name for call in calls if call.method == "adjust" for name in call.values[0]]
        splits = [call.option("split") for call in calls if call.option("split") is not None]
        return Stamp.of(self.table, [*self.recipe.columns, *covariates, *splits])

    def _opening(self) -> list[str]:
        recipe, is_saved = self.recipe, has_saved_split(self.cohort, self.recipe, self.log)
        if self.provenance.opening is not None:
            limits = {"min_group": recipe.min_group, "min_events": recipe.min_events}
            lines = [*self.provenance.opening(), assignment("analysis", "analysis.with_limits", [], limits)]
            return [*lines, *[OTHER_SPLIT] * is_saved]
        if is_saved:
            return [self._stamp().script_line("table"), *reopening_lines("analysis")]
        arguments = {"marker": recipe.marker} | recipe.arguments()
        return [self._stamp().script_line("table"), assignment("analysis", "xt.XTile", ["table"], arguments)]

    def _second_cohort(self, table: pd.DataFrame, event_value: object, competing_value: object) -> Cohort:
        recipe = self.recipe
        if type(self.cohort.outcome) is not Numeric:
            name = recipe.outcome if recipe.event is None else recipe.event
            first, second = (get_column(each, name, "event") for each in (self.table, table))
            coding: dict[str, Any] = second_coding(first, recipe, second, event_value, competing_value)
            if recipe.event is None:
                carried = recipe.event_value if coding["event_value"] else ()
                coding = {"event_value": carried if event_value is None else event_value}
            recipe = replace(recipe, **coding)
        cohort = recipe.apply(table, self.cohort.scale)
        refuse_shared_patients(self.cohort, cohort)
        if isinstance(cohort.outcome, Survival) and recipe.max_time is not None:
            cohort.outcome.refuse_other_unit(self.cohort, cohort, Option("max_time", recipe.max_time))
        return cohort

    def _argument(self, selection: Selection) -> int | Call:
        call = self.call_for(selection)
        return call.option("cuts") if call.method == "best" else call

    def _logged(self, result: AnyResult, method: str, *values: Any, **options: Any) -> AnyResult:
        self.log.add(self.recipe, Call.of(method, *values, **options), result)
        return result

    def _for_inference(self, cuts: Cuts) -> Selection:
        self._refuse_if_descriptive()
        return self.select(cuts)

    def _refuse_if_descriptive(self) -> None:
        if self.descriptive:
            raise InputError(self.descriptive)

    def _survival(self, what: str) -> Survival:
        if not isinstance(self.cohort.outcome, Survival):
            raise InputError(f"{what} needs time and event columns; this analysis has an outcome column.")
        return self.cohort.outcome


def _count(cuts: Cuts) -> int:
    return len(cuts.cuts) if isinstance(cuts, Division | Validation) else cuts
