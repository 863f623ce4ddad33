"""A study with the tables and the recipe that it came from."""

import math
from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, check_seed, count_of, quote
from xtile_widget.core.execution.parallel import OnProgress, Progress, part, reporting, silent
from xtile_widget.core.results import Result, is_bound
from xtile_widget.cutpoints.causes import explanations
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.permutation import PermutationTest, check_permutations
from xtile_widget.cutpoints.inference.splitting import Split, membership
from xtile_widget.cutpoints.inference.validation import validate
from xtile_widget.cutpoints.limits import checked_limits
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.cutpoints.triangle import Held
from xtile_widget.data.columns import as_spelled, get_column, with_columns
from xtile_widget.data.follow_up.status import Status, values_meaning
from xtile_widget.studies import description, performance
from xtile_widget.studies.cutting import Cutting, MarkerCut, supported_cuts
from xtile_widget.studies.fitting import ComparatorModel, describe_model_terms, fit_score, with_splines
from xtile_widget.studies.models import Models, Variables, fit_models
from xtile_widget.studies.score import SCALE
from xtile_widget.studies.sets import PatientSet, random_training_rows, read_sets
from xtile_widget.studies.significance import StudyTest, permuted_test, validation_test
from xtile_widget.studies.variables import Variable
from xtile_widget.work.base import Work
from xtile_widget.work.chosen_cuts import check_cuts
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.marker import Provenance
from xtile_widget.work.cut.search import CutPointSearch
from xtile_widget.work.cut.triangle import TriangleData
from xtile_widget.work.fingerprints import TableFingerprint, Tables, subject_of, table_name
from xtile_widget.work.log import Call, Log, Recorded
from xtile_widget.work.membership import Membership, as_before
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.saving import ONE_OF_A_STUDY, SavedWork

_DOUBTFUL_CODING = (
    "The second cohort's events are read as the first's, as when this work was saved. Its follow-up suggests that they "
    "are coded the other way round, so check them."
)


class StudyWork(Work, Result):
    """The statistics behind `study`, which documents the options."""

    function, variable, method, plural = "xt.study", "study", "study", "studies"
    analysis_kind: ClassVar[type[Analysis]] = Analysis

    def __init__(self, recipe: StudyRecipe, tables: Tables, report: OnProgress, log: Log | None = None) -> None:
        check_permutations(recipe.permutations)
        check_seed(recipe.seed)
        self.log, second = Log() if log is None else log, tables.get("validation")
        alike = (run for run in self.log.history if recipe.has_split_of(run.recipe))
        amend = partial(as_before, earlier=[run.membership for run in alike if run.membership is not None])
        self.sets = read_sets(tables["table"], recipe, second, None if second is None else table_name(second), amend)
        self.recipe: StudyRecipe = cast(StudyRecipe, self.sets.options)
        self._searches = {name: self._search_of(name) for name in self.recipe.markers}
        self._analyses: dict[Hashable, Analysis] = {}
        self._assumed = check_cuts(self._searches, self.sets, self.log)
        self.tests: list[PermutationTest] = []

        count = len(self._searches) + (1 if self.sets.validation else len(self._searches))
        cuts = {
            name: self._cut(name, part(report, place / count, (place + 1) / count))
            for place, name in enumerate(self._searches)
        }
        self.cutting = Cutting(cuts, recipe.permutations, recipe.seed)
        self.variables = self._model_variables()
        self.risk_score, found = fit_score(self.sets, self.variables, self.recipe, self.recipe.for_marker(SCALE.name))
        comparator = self.recipe.compare_with
        self._comparator = None if comparator is None else ComparatorModel.fit(self.sets.training, comparator)
        self._accuracies: dict[str, performance.Accuracy] = {}
        self.test = self._test(found, part(report, len(cuts) / count, 1))

        second_cohort = None if second is None else self.fingerprints()["validation"]
        membership = Membership.of(self.table, *self._rows_of_sets)
        self.record(Call.of(self.method, validation=second_cohort), Recorded.of(self), membership)

    @classmethod
    def run(cls, recipe: StudyRecipe, tables: Tables, report: OnProgress = silent, log: Log | None = None) -> Self:
        return cls(recipe, tables, report, log)

    @classmethod
    def run_saved(cls, saved: SavedWork, tables: Tables, report: OnProgress, log: Log) -> Self:
        """An earlier release asked nothing about a second cohort's coding. Its work keeps that of the first."""
        recipe = cast(StudyRecipe, saved.recipe)
        try:
            return cls.run(recipe, tables, report, log)
        except InputError as error:
            if error.asks != "second_event_value" or recipe.second_event_value or saved.changed_roles(tables):
                raise
        meanings = Status.of(get_column(tables["table"], recipe.event, "event")).known(recipe.coding)
        events, competing = (tuple(values_meaning(meanings, each)) for each in ("event", "competing"))
        stated = replace(recipe, second_event_value=events, second_competing_value=competing)
        study = cls.run(stated, tables, report, log)
        study.cautions.insert(0, _DOUBTFUL_CODING)
        return study

    def restored(self, saved: SavedWork) -> Self:
        # The check of cut-points that the analyst selects takes the log's last study for the one on show.
        self.log.add(self.runs[-1])
        return self

    @property
    def tables(self) -> Tables:
        second = self.sets.validation if self.sets.is_separate else None
        return {"table": self.table, "validation": second and second.prepared.whole}

    @property
    def unused_options(self) -> Collection[str]:
        return () if self.sets.first.outcome.competing_reading else ("hazard",)

    def fingerprints(self) -> dict[str, TableFingerprint]:
        fingerprints = {"table": TableFingerprint.of(self.table, self.analysed_columns())}
        if (second := self.tables["validation"]) is not None:
            fingerprints["validation"] = TableFingerprint.of_second(second, self.recipe, self.recipe)
        return fingerprints

    def has_saved_split(self) -> bool:
        if self.recipe.ratio is None:
            return False
        by_seed, rows = random_training_rows(self.table, self.recipe), self.sets.first.rows
        return bool((by_seed[rows] != np.isin(rows, self.sets.training.rows)).any())

    @property
    def table(self) -> pd.DataFrame:
        """The table from which the study was made, with every row."""
        return self.sets.first.prepared.whole

    @property
    def p(self) -> float:
        """The P value of the risk groups in the validation set or, with none, from permutations of the study."""
        return self.test.p

    @property
    def divisions(self) -> dict[Hashable, Division]:
        """Each marker's `Division` of the training set."""
        return {name: cut.grouping.division for name, cut in self.cutting.markers.items()}

    @property
    def cuts(self) -> dict[Hashable, tuple[Cut, ...]]:
        """Each marker's cut-points."""
        return {name: division.cuts for name, division in self.divisions.items()}

    @property
    def flow(self) -> pd.DataFrame:
        """The number of rows that each step from the tables to the sets excluded, and the number that remained."""
        return description.flow(self.sets)

    @property
    def membership(self) -> pd.Series:
        """For each row of the first table, "training" or "validation"; missing for an excluded row."""
        return membership(self.table, self._rows_of_sets)

    @property
    def _rows_of_sets(self) -> list[Ints]:
        """The rows of each set that is in the first table."""
        return [each.rows for each in ([self.sets.training] if self.sets.is_separate else self.sets.named.values())]

    def score(self, table: pd.DataFrame, check_scale: bool = True, **second: Any) -> pd.Series:
        """Each row's score, in any table that has the variables. `risk_score.predict` says why a row has none."""
        return self.risk_score.score(table, check_scale, **second)

    def risk_groups(self, table: pd.DataFrame, check_scale: bool = True, **second: Any) -> pd.Series:
        """Each row's risk group, as ordered categories from "low". `risk_score.predict` says why a row has none."""
        return self.risk_score.risk_groups(table, check_scale, **second)

    def models(self, set: str = "training") -> Models:
        """The univariable and multivariable hazard ratios.

        Parameters
        ----------
        set : {"training", "validation"}
            Whose patients the models are fitted to. Hazard ratios from the training set are optimistic.

        Returns
        -------
        Models
            With the tables `univariable` and `multivariable`.

        References
        ----------
        Cox DR. J R Stat Soc Series B 1972;34:187-220.
        Fine JP, Gray RJ. J Am Stat Assoc 1999;94:496-509.

        Examples
        --------
        >>> ratios = study.models("validation").multivariable
        """
        searched = [name for name, cut in self.cutting.markers.items() if cut.rule != "prior" and set == "training"]
        return fit_models(self._patients(set), self.variables, set, searched)

    def risk_grouping(self, set: str | None = None) -> Grouping:
        self._patients(set)
        return self.test.validation.tested if self.test.validation and set != "training" else self.test.found

    def accuracy(self, set: str | None = None) -> performance.Accuracy:
        """How well the score predicts: its C-index and its AUC at each time, beside those of `compare_with`.

        Parameters
        ----------
        set : {"training", "validation"}, optional
            By default the validation set, if there is one.

        Returns
        -------
        Accuracy
            With `concordance` and `to_frame()`.

        References
        ----------
        Harrell FE Jr et al. JAMA 1982;247:2543-2546.
        Blanche P et al. Stat Med 2013;32:5381-5397.

        Examples
        --------
        >>> figures = study.accuracy().to_frame()
        """
        patients, name = self._patients(set), set or list(self.sets.named)[-1]
        if name not in self._accuracies:
            comparator = None if self._comparator is None else self._comparator.on(patients)
            scored = patients.patients, self._scores(patients)
            self._accuracies[name] = performance.accuracy(*scored, self.risk_score, comparator, name)
        return self._accuracies[name]

    def calibration(self, set: str | None = None) -> performance.Calibration:
        """Predicted beside observed survival in each risk group."""
        return performance.calibration(self.risk_grouping(set), self.risk_score, set or list(self.sets.named)[-1])

    def baseline(self, by: Hashable = "set") -> pd.DataFrame:
        """The baseline table as text: by "set", by "risk group", or by a variable's levels in the first table."""
        variables = {name: self.variables.get(name) or self._variable(name) for name in self.sets.first.columns}
        patients, name = self.sets.first, as_spelled(self.sets.first.prepared.table, by)
        if by == "set":
            named = self.sets.named if self.sets.validation else {"all patients": patients}
            columns = {
                title.capitalize(): description.BaselineColumn(each, np.ones(each.n, bool))
                for title, each in named.items()
            }
            return description.baseline(columns, variables, set())
        if by == "risk group":
            divider, values = Variable(SCALE, self.risk_score.cuts), self._scores(patients)
            titles, untested = [f"{each} risk" for each in self.test.found.names], set(self.variables)
        elif name in self.variables and self.variables[name].levels:
            divider, values = self.variables[name], patients.values(name)
            titles, untested = [f"{name} {level}" for level in divider.levels], {name}
        else:
            raise InputError(
                f"The table is by 'set', by 'risk group', or by a variable with levels, not by {quote(by)}."
            )
        codes = divider.codes(values)
        columns = {title: description.BaselineColumn(patients, codes == code) for code, title in enumerate(titles)}
        return description.baseline(columns, variables, untested)

    def analysis(self, marker: Hashable) -> Analysis:
        """One marker's own analysis in the training set. Whatever is run on it enters the study's log."""
        name = self._marker_named(marker)
        if name not in self._analyses:
            markers = count_of(len(self.recipe.markers), "marker")
            provenance = Provenance(
                (f"{ONE_OF_A_STUDY} {markers}. Its P value is not corrected for the number of markers.",),
                lambda: [*self.opening_lines(), f"analysis = study.analysis({name!r})"],
            )
            self._analyses[name] = self.analysis_kind.of(self._searches[name], self.log, provenance, self.recipe)
            self._analyses[name].repeat()
        return self._analyses[name]

    def marker_triangle(self, marker: Hashable) -> TriangleData:
        return TriangleData.of(self._searches[marker], Held.around(self.cutting.markers[marker].grouping.cuts))

    @cached_property
    def score_triangle(self) -> TriangleData:
        return TriangleData.of(CutPointSearch(self.test.found.cohort), Held.around(self.test.found.cuts))

    def with_cuts(self, marker: Hashable, *cuts: Cut, progress: Progress = True) -> Self:
        """The study again, with your own cut-points for one marker. The report counts the studies that were run."""
        with reporting(progress, "Study") as report:
            recipe = self.recipe.with_rule(self._marker_named(marker), "chosen", cuts)
            return self.run(recipe, self.tables, report, self.log)

    def groups(self) -> pd.DataFrame:
        """The table, and any second one below it, with each analysed patient's set, groups, score and predictions."""
        first = self._with_groups(self.sets.first, self.membership.array)
        second = self.sets.validation if self.sets.is_separate else None
        if second is None:
            return first
        is_analysed = np.isin(np.arange(len(second.prepared.whole)), second.rows)
        return pd.concat([first, self._with_groups(second, np.where(is_analysed, "validation", None))])  # type: ignore[call-overload]

    @property
    def subject(self) -> str:
        return subject_of(self.sets.first.outcome.subject, self.sets.first.prepared.subgroup, self.table)

    def sentences(self) -> list[str]:
        lost = int(self.flow["lost"].sum())
        return [
            f"A risk score from {', '.join(map(str, self.variables))}: {self.test.headline}",
            f"Against {self.subject}.",
            *self.test.sentences()[1:],
            f"{self.accuracy().sentences()[0]}.",
            *([f"{count_of(lost, 'row')} excluded. The flow diagram gives the reasons."] if lost else []),
            *self.cautions,
            *self.multiplicity_sentences(),
        ]

    def log_line(self) -> str:
        return f"{super().log_line()}; {self.sets.method}" if self.sets.is_separate else super().log_line()

    @cached_property
    def cautions(self) -> list[str]:
        """What may make the study's P value, or its score, mislead."""
        sentences, validation = list(self._assumed), self.sets.validation
        for name, cut in self.cutting.markers.items():
            sentences += [f"For {name}: {each}" for each in self._searches[name].coincidence_cautions(cut.grouping)]
        sentences += explanations(self.risk_grouping().division)
        for name, variable in zip(self.variables, self.risk_score.variables, strict=True):
            if validation is not None and (count := int(variable.is_far_outside(validation.values(name)).sum())):
                sentences.append(
                    f"{variable.name} is far outside the training range in {count_of(count, 'validation patient')}. "
                    "They were scored all the same, so check those values."
                )
        return sentences

    def term_methods(self) -> list[str]:
        covariates = {name: self.variables[name] for name in self.recipe.covariates}
        return describe_model_terms(self.sets.training, covariates, self._comparator)

    def to_frame(self) -> pd.DataFrame:
        return self.cutting.to_frame()

    def readable_frame(self) -> pd.DataFrame:
        return self.cutting.readable_frame()

    def _with_groups(self, patients: PatientSet, membership: object) -> pd.DataFrame:
        table, groups = patients.prepared.measured.with_derived, {}
        for name, cut in self.cutting.markers.items():
            groups[f"{name}_group"] = np.array(cut.grouping.names)[self.variables[name].codes(patients.values(name))]
        predictions = self.risk_score.predictions(pd.Series(self._scores(patients), patients.rows))
        added = pd.DataFrame(groups, patients.rows).join(predictions)
        return with_columns(table, added.reindex(range(len(table))).assign(set=membership))

    def _patients(self, set: str | None) -> PatientSet:
        named = self.sets.named
        if set not in (None, *named):
            raise InputError(f"This study has no {quote(set)} set, only {' and '.join(map(quote, named))}.")
        return named[set or list(named)[-1]]

    def _marker_named(self, marker: Hashable) -> Hashable:
        name = as_spelled(self.sets.first.prepared.table, marker)
        if name not in self._searches:
            raise InputError(f"{quote(marker)} is not one of this study's markers.")
        return name

    def _search_of(self, name: Hashable) -> CutPointSearch:
        training = self.sets.training
        cohort = training.cohort(training.columns[name].scale, training.values(name), self.recipe.for_marker(name))
        checked_limits(cohort, 1)
        return CutPointSearch(cohort)

    def _cut(self, name: Hashable, report: OnProgress) -> MarkerCut:
        recipe, search = self.recipe, self._searches[name]

        def corrected_p(grouping: Grouping) -> float:
            self.tests.append(search.test(grouping, recipe.permutations, recipe.seed, report))
            return self.tests[-1].p

        if chosen := recipe.setting("chosen", name):
            grouping = search.grouping_at(chosen)
            p = corrected_p(grouping) if grouping.is_allowed else math.nan
            return MarkerCut(grouping, "hand", p, not math.isnan(p) and is_bound(p, recipe.permutations))
        if fixed := recipe.setting("fixed", name):
            grouping = search.grouping_at(fixed, "prior")
            return MarkerCut(grouping, "prior", grouping.division.p_uncorrected)
        (rule,) = recipe.setting("cuts", name) or (1,)
        counts = range(1, search.default_cuts + 1) if rule == "auto" else [rule]
        checked_limits(search.cohort, counts[0], " in the training set")
        p = min(corrected_p(search.best_grouping(count)) for count in counts)
        if rule != "auto":
            return MarkerCut(search.best_grouping(rule), "search", p, is_bound(p, recipe.permutations))
        threshold = search.ensure_test(1, report).threshold
        grouping = supported_cuts(search.cohort, threshold, recipe.seed)
        return MarkerCut(grouping, "auto", min(len(counts) * p, 1), is_bound(p, recipe.permutations), threshold)

    def _variable(self, name: Hashable) -> Variable:
        training, reference = self.sets.training, self.recipe.setting("reference", name)
        if name in self.cutting.markers:
            variable = Variable(training.columns[name].scale, self.cutting.markers[name].grouping.cuts)
            return variable.with_reference(reference[0]) if reference else variable
        values = training.values(name)
        return training.columns[name].variable(values[~np.isnan(values)], reference)

    def _model_variables(self) -> Variables:
        training, variables = self.sets.training, {name: self._variable(name) for name in self.recipe.variables}
        covariates = {name: variables[name] for name in training.order if name in self.recipe.covariates}
        values = {name: training.values(name) for name in covariates}
        return {**variables, **with_splines(training.patients, covariates, values, training.outcome)}

    def _scores(self, patients: PatientSet) -> Floats:
        return self.risk_score.of_values([patients.values(name) for name in self.variables])

    def _test(self, found: Grouping, report: OnProgress) -> StudyTest:
        recipe, (_, training, others, method) = self.recipe, self.sets
        if others is not None:
            for name in recipe.markers:
                marker, limit = self.variables[name], others.prepared.top_category_among(name, others.values(name))
                marker.scale.refuse_cuts_in_top_category(marker.cuts, limit)
            tested = others.cohort(SCALE, self._scores(others), found.cohort.options)
            return validation_test(validate(Split(found.cohort, tested, method, ()), found))
        cuts = self.cutting.markers
        markers = [(training.values(name), cuts[name]) for name in training.order if name in cuts]
        covariates = [
            self.variables[name].as_covariate(name, training.values(name))
            for name in training.order
            if name not in cuts
        ]
        return permuted_test(found, training.base, markers, covariates, recipe.permutations, recipe.seed, report)
