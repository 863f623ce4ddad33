"""The analyses that a user can ask for about one marker. Each is recorded in the log."""

from collections.abc import Hashable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.errors import InputError, check_seed
from xtile_widget.core.execution.parallel import Progress, reporting, silent
from xtile_widget.core.messages import Hint
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.inference.adjustment import AdjustedModel, adjust
from xtile_widget.cutpoints.inference.bootstrap import Bootstrap
from xtile_widget.cutpoints.inference.comparison import Comparison
from xtile_widget.cutpoints.inference.continuous import ContinuousFits, fit_continuous
from xtile_widget.cutpoints.inference.cross_validation import CrossValidation, cross_validate
from xtile_widget.cutpoints.inference.fixed import FixedTest
from xtile_widget.cutpoints.inference.overlap import was_chosen_on
from xtile_widget.cutpoints.inference.pairwise import PairwiseTests
from xtile_widget.cutpoints.inference.permutation import PermutationTest, check_permutations
from xtile_widget.cutpoints.inference.restricted import RestrictedMeans, restricted_means
from xtile_widget.cutpoints.inference.shape import SHAPE_REPLICATES, Shape
from xtile_widget.cutpoints.inference.splitting import Split, split_by_column, split_by_ratio
from xtile_widget.cutpoints.inference.validation import CutPointValidation, validate
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.scale import Cut
from xtile_widget.cutpoints.second_cohort import read_second_cohort
from xtile_widget.data.columns import with_columns
from xtile_widget.data.matching.options import SecondTableOptions
from xtile_widget.data.preparing import missing_reason
from xtile_widget.work.cut.marker import Cuts, MarkerWork, Selection
from xtile_widget.work.cut.search import DEFAULT_RESAMPLES, default_permutations
from xtile_widget.work.fingerprints import TableFingerprint, table_name
from xtile_widget.work.log import Call


class Analysis(MarkerWork):
    """The statistics behind `XTile`, which documents the options."""

    @property
    def median_follow_up(self) -> float:
        """The median follow-up by the reverse Kaplan-Meier method, before any censoring at `max_time`."""
        self._refuse_without_follow_up("A median follow-up")
        return cast(float, self.cohort.outcome.median_follow_up(self.cohort.patients))

    @property
    def flow(self) -> pd.DataFrame:
        """The number of rows that each step from the table to the cohort excluded, and the number that remained."""
        losses = self.cohort.prepared.flow(self.cohort.lacking)
        return pd.DataFrame(
            [("in the table", 0, self.cohort.prepared.rows_given), *losses], columns=["reason", "lost", "left"]
        )

    def best(self, cuts: int = 2) -> Division:
        """Find the allowed cut-points with the largest statistic. Of tied ones, the lowest are chosen.

        Parameters
        ----------
        cuts : int
            The number of cut-points, from 1 to 4.

        Returns
        -------
        Division
            Its P value and hazard ratios are not corrected for the search. Report those of `test`.

        References
        ----------
        Camp RL et al. Clin Cancer Res 2004;10:7252-7259.

        Examples
        --------
        >>> analysis.best(cuts=1).sizes
        (281, 405)
        """
        return self.record(Call.of("best", cuts=cuts), self.described(self.search.best_grouping(cuts)))

    def at(self, *cuts: Cut) -> Division:
        """Group the patients at cut-points that were selected after inspecting the data, whatever the groups' sizes.

        Parameters
        ----------
        *cuts : value or "median"
            One to four cut-points.

        Returns
        -------
        Division
            Its test is corrected for the search, like that of the best cut-points.

        Examples
        --------
        >>> analysis.at(10, 100).sizes
        (211, 267, 208)
        """
        division = self.described(self.search.grouping_at(cuts))
        return self.record(Call.of("at", *division.cuts), division)

    def prespecified(self, *cuts: Cut | Division) -> Division:
        """Group the patients at cut-points that were specified before these data were seen.

        Parameters
        ----------
        *cuts : value, "median" or Division
            One to four cut-points, or a `Division` of other patients. A `Division` of these patients is refused.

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
        return self.record(Call.of("prespecified", *division.cuts), division)

    def test(
        self, cuts: Cuts = 2, permutations: int | None = None, seed: int = 0, progress: Progress = True
    ) -> PermutationTest | FixedTest:
        """Compute the P value to report. Unless the cut-points were prespecified, it is corrected for the search.

        The whole search is repeated on data in which the marker has no effect. Only `prespecified` and `validate` give
        cut-points that need no correction. If a group has few events, their P value is from 9,999 Monte Carlo
        replicates.

        Parameters
        ----------
        cuts : int, Division or validation
            The number of cut-points to search for, from 1 to 4, or the cut-points to use.
        permutations : int, optional
            The number of repetitions. By default 9,999, or 999 for three or four cut-points.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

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
        grouping, argument = selection.grouping, self.argument_for(selection)
        if grouping.is_fixed:
            return self.record(Call.of("test", cuts=argument), FixedTest(self.described(grouping)))
        permutations = default_permutations(len(grouping.cuts)) if permutations is None else permutations
        with reporting(progress, "Permutations") as report:
            test = self.search.test(grouping, permutations, seed, report)
        return self.record(Call.of("test", cuts=argument, permutations=permutations, seed=seed), test)

    def validate(
        self,
        table: pd.DataFrame | None = None,
        cuts: int | Division = 2,
        *,
        ratio: float | None = None,
        seed: int | None = None,
        split: Hashable | None = None,
        training: object = None,
        **second: Any,
    ) -> CutPointValidation:
        """Find the cut-points in a training set, and test them once in a validation set.

        Parameters
        ----------
        table : DataFrame, optional
            A second cohort, which goes through the same steps as the first. Without it the patients are split.
        cuts : int or Division
            The number of cut-points to search for, or the cut-points to test. If they are the best of the whole
            cohort, the search is repeated in the training set.
        ratio : float, optional
            The proportion of the patients in the training set. By default, a half.
        seed : int, optional
            Split at random. Without it, patients are sampled systematically by follow-up, as in the X-tile paper.
        split : column, optional
            Split by this column instead.
        training : value, optional
            The value of `split` that marks the training patients.
        **second
            What differs in `table`, such as second_columns={"rtime": "rfstime"}, `second_event_value`,
            `second_time_unit` or `second_recode`. `help(study)` lists these options.

        Returns
        -------
        Validation
            With `p`, `is_reversed`, `cuts`, `membership`, and a `Division` of each set: `training` and `validation`.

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
                Hint(python=" If they were chosen without these patients, pass them to prespecified()."),
            )
        membership, stated = None, SecondTableOptions.of(second)
        if table is not None:
            cohort = read_second_cohort(self.cohort, table, stated)
            if isinstance(cuts, Division) and given is not None and was_chosen_on(cuts, cohort):
                raise InputError(
                    f"The cut-points {cuts.cuts_text} were chosen on the second cohort, so it cannot test them."
                )
            sets = Split.separate(self.cohort, cohort, table_name(table))
        elif split is not None:
            sets = split_by_column(self.cohort, split, training)
        else:
            share = 0.5 if ratio is None else ratio
            is_training, membership = self.split(share, seed)
            sets = split_by_ratio(self.cohort, is_training, share, seed)
        if self.recipe.fitted_on == "these":
            sets = sets._replace(method=f"{sets.method}; valid only if the score was fitted without them")
        result = validate(sets, given or _count(cuts))
        fingerprints = [] if table is None else [TableFingerprint.of_second(table, self.recipe, stated)]
        options = {"ratio": ratio, "seed": seed, "split": split, "training": training, **stated.arguments()}
        call = Call.of("validate", *fingerprints, cuts=self.argument_for(selection) if selection else cuts, **options)
        return self.record(call, result, membership)

    def cross_validate(
        self, cuts: Cuts = 2, permutations: int = 1999, seed: int = 0, progress: Progress = True
    ) -> CrossValidation:
        """Group each half of the cohort by the other half's best cut-points, and test the groups stratified by half.

        Parameters
        ----------
        cuts : int
            1 or 2.
        permutations : int
            How many times the whole procedure is repeated on a permuted marker.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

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
        in_first, membership = self.split(0.5, None)
        with reporting(progress, "Cross-validation") as report:
            result = cross_validate(self.cohort, in_first, _count(cuts), permutations, seed, report)
        call = Call.of("cross_validate", cuts=_count(cuts), permutations=permutations, seed=seed)
        return self.record(call, result, membership)

    def bootstrap(
        self, cuts: Cuts = 2, resamples: int = DEFAULT_RESAMPLES, seed: int = 0, progress: Progress = True
    ) -> Bootstrap:
        """Estimate confidence intervals for the best cut-points by repeating the search on bootstrap resamples.

        Parameters
        ----------
        cuts : int or validation
            The number of cut-points, from 1 to 4. With the result of `validate`, its training set is resampled.
        resamples : int
            At least 40.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

        Returns
        -------
        Bootstrap
            With each cut-point's 95% `intervals` and `percentile_intervals`, the resamples that `failed`, and the
            corrected `hazard_ratios` and `hazard_ratio_intervals`.

        References
        ----------
        Holländer N, et al. Stat Med 2004;23:1701-1713.

        Examples
        --------
        >>> [(lower, upper)] = analysis.bootstrap(cuts=1).intervals
        """
        selection = self._for_inference(cuts if isinstance(cuts, CutPointValidation) else _count(cuts))
        with reporting(progress, "Bootstrap") as report:
            result = self.search_in(selection.chosen.cohort).bootstrap(_count(cuts), resamples, seed, report)
        return self.record(
            Call.of("bootstrap", cuts=self.argument_for(selection), resamples=resamples, seed=seed), result
        )

    def adjust(
        self, covariates: Hashable | Sequence[Hashable], cuts: Cuts = 2, *, linear: Hashable | Sequence[Hashable] = ()
    ) -> AdjustedModel:
        """Estimate the groups' hazard ratios after adjusting for covariates, with a check of proportional hazards.

        The hazard ratios are not corrected for the search. For the cut-point that adds most to the covariates, give
        `XTile` an `adjust_for`.

        Parameters
        ----------
        covariates : column or list
            A number enters as a straight line or as a restricted cubic spline, whichever has the lower AIC in the model
            without the marker. Other columns enter as categories.
        cuts : int, Division or validation
            The number of cut-points to search for, from 1 to 4, or the cut-points to use.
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
        return self.record(
            Call.of("adjust", names, cuts=self.argument_for(selection), linear=listed(linear) or None), result
        )

    def continuous(self, cuts: Cuts = 2) -> ContinuousFits:
        """Compare the model of the groups with models of the marker as a straight line and as a spline.

        Parameters
        ----------
        cuts : int, Division or validation
            The number of cut-points to search for, from 1 to 4, or the cut-points to use.

        Returns
        -------
        ContinuousFits
            With the `models`, their `curves` and `p_nonlinear`.

        Examples
        --------
        >>> models = analysis.continuous(cuts=1).models
        """
        selection = self._for_inference(cuts)
        fits = fit_continuous(selection.grouping, self.search_in(selection.grouping.cohort).ensure_shape(silent))
        return self.record(Call.of("continuous", cuts=self.argument_for(selection)), fits)

    def shape(self, permutations: int = SHAPE_REPLICATES, seed: int = 0, progress: Progress = True) -> Shape:
        """Test how many groups the data support, and whether there is a threshold effect or only a continuous trend.

        Parameters
        ----------
        permutations : int
            For each of its tests.
        seed : int
            The same seed gives the same numbers.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

        Returns
        -------
        Shape
            With `groups`, `cuts`, `label`, `p_cuts` and a `verdict`. Only `p_jump` is evidence of a threshold effect.

        Examples
        --------
        >>> verdict = analysis.shape().verdict
        """
        self._refuse_if_descriptive()
        with reporting(progress, "Shape") as report:
            shape = self.search.shape(check_permutations(permutations), check_seed(seed), report)
        return self.record(Call.of("shape", permutations=permutations, seed=seed), shape)

    def compare(self, *cuts: Cut, progress: Progress = True) -> Comparison:
        """Compare given cut-points, such as an established one, with the same number of best cut-points.

        Parameters
        ----------
        *cuts : value or "median"
            One to four cut-points.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

        Returns
        -------
        Comparison
            With a `Division` for the `best` and for the `named` cut-points, and the number of patients who `moved`
            between groups.

        Examples
        --------
        >>> analysis.compare("median").moved
        62
        """
        self._refuse_if_descriptive()
        named = self.search.grouping_at(cuts)
        with reporting(progress, "Permutations") as report:
            test = self.search.ensure_test(len(cuts), report)
        moved = int(np.count_nonzero(named.groups != self.search.best_grouping(len(cuts)).groups))
        return self.record(Call.of("compare", *cuts), Comparison(test, named.division, moved))

    def pairwise(self, cuts: Cuts = 2) -> pd.DataFrame:
        """Test each pair of groups. The P values are not corrected for the choice of cut-points."""
        selection = self._for_inference(cuts)
        tests = PairwiseTests.of(selection.grouping)
        return self.record(Call.of("pairwise", cuts=self.argument_for(selection)), tests).to_frame()

    def restricted_means(self, cuts: Cuts | None = None, time: float | None = None) -> RestrictedMeans:
        """Estimate each group's restricted mean survival time, and its difference from the lowest group's.

        Parameters
        ----------
        cuts : int, Division or validation
            The number of cut-points to search for, from 1 to 4, or the cut-points to use.
        time : float, optional
            Where the means end, in the data's unit. By default, a round time to which every group was followed.

        Returns
        -------
        RestrictedMeans
            With `time`, `to_frame()`, and `p_proportional` from the test of proportional hazards.

        Examples
        --------
        >>> means = analysis.restricted_means(cuts=1, time=1826).to_frame()
        """
        selection = self._for_inference(cuts)
        means = restricted_means(selection.grouping, time)
        return self.record(Call.of("restricted_means", cuts=self.argument_for(selection), time=time), means)

    def groups(self, cuts: Cuts | None = None) -> pd.DataFrame:
        """The table with each analysed patient's group, and with the reason why any row was excluded."""
        grouping, validation = self.select(cuts)
        is_split = validation is not None and not validation.is_separate
        cohort = self.cohort if is_split else grouping.cohort
        prepared, analysed = cohort.prepared, cohort.prepared.rows[cohort.patients.row]
        groups, reasons = np.full((2, len(prepared.whole)), None, object)
        groups[analysed] = np.array(grouping.names)[grouping.groups_in(cohort)]
        for reason, rows in prepared.exclusions:
            reasons[rows] = reason
        for lacked, rows in cohort.lacking.items():
            reasons[prepared.rows[rows]] = missing_reason(lacked)
        columns = {f"{self.marker}_group": groups}
        if validation is not None and is_split:
            columns["set"] = validation.membership.to_numpy()
        if analysed.size < len(prepared.whole):
            columns["left_out"] = reasons
        return with_columns(prepared.measured.with_derived, columns)

    def to_frame(self) -> pd.DataFrame:
        """The cut-points of the triangle, each with its statistic and whether the limits on the groups allow it."""
        triangle = self.search.triangle
        b, a = np.tril_indices(triangle.cuts.size)
        cuts = np.array([self.cohort.scale.to_cut(self.cohort.cut_value(cut)) for cut in triangle.cuts])
        allowed = triangle.allowed(limits_for(self.n, 2, self.recipe))[b, a]
        columns = {"low_cut": cuts[a], "high_cut": cuts[b], "statistic": triangle.statistic[b, a], "allowed": allowed}
        return pd.DataFrame(columns)

    def curves(self, cuts: Cuts = 2, times: Sequence[float] | None = None) -> pd.DataFrame:
        """Estimate each group's survival, or cumulative incidence, with its 95% interval.

        Parameters
        ----------
        cuts : int, Division or validation
            The number of cut-points to search for, from 1 to 4, or the cut-points to use.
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
        self._refuse_without_follow_up("A curve")
        grouping, frames = self.select(cuts).grouping, {}
        for group, curve, name, *_ in (each for each in grouping.curves if each.has_risk_row):
            frame = curve.to_frame(times)
            frames[f"{grouping.names[group]} {name}".strip()] = (
                frame.drop(columns=["lower", "upper"]) if self.descriptive else frame
            )
        return pd.concat(frames, names=["group"])

    def _for_inference(self, cuts: Cuts | None) -> Selection:
        self._refuse_if_descriptive()
        return self.select(cuts)

    def _refuse_if_descriptive(self) -> None:
        if self.descriptive:
            raise InputError(self.descriptive)

    def _refuse_without_follow_up(self, what: str) -> None:
        if not self.cohort.outcome.has_curves:
            raise InputError(f"{what} needs time and event columns; this analysis has an outcome column.")


def _count(cuts: Cuts) -> int:
    return len(cuts.cuts) if isinstance(cuts, Division | CutPointValidation) else cuts
