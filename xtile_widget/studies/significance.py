"""The P value of a study: from the validation set or, without one, from permutations that repeat every fitted step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.parallel import OnProgress, part, run_chunks, spans
from xtile_widget.core.results import Result, permutation_p_text
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.permutation import count_reaching, monte_carlo_p
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.cutpoints.limits import is_possible, limits_for
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.scale import group_of
from xtile_widget.data.modelling.covariates import Covariate
from xtile_widget.data.modelling.spline_choice import SplineChoice
from xtile_widget.studies.cutting import MarkerCut, supported_cuts
from xtile_widget.studies.score import add_up

_ENOUGH, _FIRST_ROUND = 50, 100


@dataclass(frozen=True, repr=False, eq=False)
class StudyTest(Result):
    """The test of the risk groups. `replicates` is 0 for an asymptotic P value."""

    section = "The risk groups"

    p: float
    replicates: int
    found: Grouping
    validation: CutPointValidation | None

    @property
    def headline(self) -> str:
        if self.validation is not None:
            return self.validation.headline
        return f"Permutation {permutation_p_text(self.p, self.replicates)}, with no validation patients"

    def sentences(self) -> list[str]:
        meaning = (
            "The test shows whether the score as a whole is associated with the outcome, not whether each marker adds "
            "to the others."
        )
        if self.validation is None:
            return [
                self.headline,
                *self.methods(),
                meaning,
                "All other estimates come from the same patients, so they are optimistic.",
            ]
        division = self.validation.validation
        empty = ["A risk group has no validation patient, so the test compares the others."] * (0 in division.sizes)
        made, *small_sample = self.methods()
        return [self.headline, f"{made} The {division.test_text()}.", *small_sample, *empty, meaning]

    def methods(self) -> list[str]:
        if self.validation is None:
            return [
                f"The P value comes from {self.replicates:,} permutations of the variables against the outcomes, each "
                "repeating the search for the markers' cut-points, the choice and fit of the model, and the search for "
                "risk groups."
            ]
        return [
            f"The cut-points, the score and its risk groups were made on {self.found.cohort.n:,} patients and tested "
            f"on {self.validation.tested.cohort.n:,} others ({self.validation.method}).",
            *self.validation.tested.p.sentences(),
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"p": [self.p], "replicates": [self.replicates]})


def validation_test(validation: CutPointValidation) -> StudyTest:
    return StudyTest(validation.p, validation.tested.p.replicates, validation.found, validation)


def permuted_test(
    found: Grouping,
    base: Cohort,
    markers: Sequence[tuple[Floats, MarkerCut]],
    covariates: Sequence[Covariate],
    permutations: int,
    seed: int,
    report: OnProgress,
) -> StudyTest:
    """Repeat the study on permuted data, and double the permutations until enough of them have reached the statistic.

    The markers' values and the covariates are in the order of `base`.
    """
    ranked = [(*np.unique(values, return_inverse=True), cut) for values, cut in markers]
    work = base, ranked, SplineChoice(covariates, base.options.linear, base.patients.stratum), len(found.cuts), seed
    observed, chunk_size = found.statistic[0], min(1 + 200_000 // base.n, 25)
    statistics: Floats = np.empty(0)
    while statistics.size < permutations and count_reaching(statistics, observed) < _ENOUGH:
        start, stop = statistics.size, min(max(2 * statistics.size, _FIRST_ROUND), permutations)
        chunks = [(*work, *span) for span in spans(stop, chunk_size, start)]
        progress = part(report, start / permutations, stop / permutations)
        statistics = np.concatenate([statistics, *run_chunks(_repeat_study, chunks, len(chunks), progress)])
    return StudyTest(monte_carlo_p(statistics, observed), statistics.size, found, None)


def _repeat_study(
    base: Cohort,
    markers: list[tuple[Floats, Ints, MarkerCut]],
    covariates: SplineChoice,
    risk_cuts: int,
    seed: int,
    start: int,
    stop: int,
) -> Floats:
    """`markers` has each marker's distinct values, the patients' ranks among them, and its cut-points."""
    statistics, outcome = np.zeros(stop - start), cast(Survival, base.outcome)
    model = outcome.covariate_model(base.patients)
    for replicate in range(start, stop):
        order = np.random.default_rng([seed, replicate]).permutation(base.n)
        groups = [_regroup(base, values, ranks[order].astype(np.int32), cut, seed) for values, ranks, cut in markers]
        uncut = covariates.terms(covariates.choose(model, order))[order]
        terms = np.hstack([*(each[:, None] == np.arange(1, each.max() + 1) for each in groups), uncut])
        values, ranks = np.unique(
            add_up(terms, outcome.ranking_coefficients(base.patients, terms)), return_inverse=True
        )
        risk_groups = _best_groups(base, values, ranks.astype(np.int32), risk_cuts)
        statistics[replicate - start] = base.criterion.statistic(risk_groups)[0] if risk_groups.any() else 0.0
    return statistics


def _regroup(base: Cohort, values: Floats, ranks: Ints, cut: MarkerCut, seed: int) -> Ints:
    """Selection after inspecting the data cannot be repeated, so a search for as many cut-points replaces it."""
    if cut.rule == "prior":
        return group_of(values[ranks], cut.grouping.cuts)
    if cut.rule == "auto":
        cohort = replace(base, values=values, ranks=ranks)
        if is_possible(cohort, limits_for(base.n, 1, base.options)):
            return supported_cuts(cohort, cut.threshold, seed).groups
    return _best_groups(base, values, ranks, len(cut.grouping.cuts))


def _best_groups(base: Cohort, values: Floats, ranks: Ints, cuts: int) -> Ints:
    """The best grouping, with fewer cut-points, or none, if the limits leave no room."""
    cohort = replace(base, values=values, ranks=ranks)
    limits = [limits_for(base.n, count, base.options) for count in range(cuts, 0, -1)]
    possible = next((each for each in limits if is_possible(cohort, each)), None)
    places = base.criterion.best(ranks, values.size, possible) if possible else ()
    return np.searchsorted(np.array(places, int), ranks, side="right").astype(np.int32)
