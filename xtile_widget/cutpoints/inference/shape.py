"""How many groups the data support, the direction of the association, and whether there is a threshold effect."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress, part
from xtile_widget.core.results import Result, permutation_p_text
from xtile_widget.core.splines import rank_spline
from xtile_widget.cutpoints.causes import explanations
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.engine.criterion import SearchPrecision
from xtile_widget.cutpoints.engine.score.criterion import ScoreTest
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.permutation import (
    PermutationTest,
    at_least_uncorrected,
    monte_carlo_p,
    null_maxima,
)
from xtile_widget.cutpoints.limits import MOST_CUTS, limits_for
from xtile_widget.cutpoints.scale import GROUP_COUNT_WORDS, Cut

ALPHA = 0.05
SHAPE_REPLICATES = 999
# The outer knots lie beyond the admissible cut-points. They cost no power, and let the tail of a skewed marker bend
# freely.
_KNOTS = (0.002, 0.02, 0.07, 0.35, 0.65, 0.93, 0.98, 0.998)
_FEWEST_VALUES_FOR_A_SPLINE = 10


@dataclass(frozen=True, repr=False, eq=False)
class Shape(Result):
    """The shape of the association between a marker and the risk, or the mean or the treatment benefit.

    `label` is "flat", "rising", "falling", "U-shaped" or "inverted U-shaped". `p_cuts` has the P value of the first
    cut-point, and of each further one given those before it. `p_jump` tests for a threshold effect beyond a smooth
    trend.
    """

    section = "How many groups"

    marker: str
    quantity: str
    groups: int
    cuts: tuple[Cut, ...]
    label: str
    p_cuts: tuple[float, ...]
    p_jump: float  # NaN where the marker has too few distinct values for a spline.
    replicates: int
    seed: int
    notes: tuple[str, ...]

    @property
    def verdict(self) -> str:
        if self.groups == 1:
            return f"There was no evidence that {self.quantity} differs between groups of {self.marker}"
        course = {
            "rising": f"increased with increasing {self.marker}",
            "falling": f"decreased with increasing {self.marker}",
            "U-shaped": f"was lowest at intermediate values of {self.marker}",
            "inverted U-shaped": f"was highest at intermediate values of {self.marker}",
        }[self.label]
        count = f"{'at least ' if self.groups > MOST_CUTS else ''}{GROUP_COUNT_WORDS[self.groups]}"
        verdict = f"The data support {count} groups. {self.quantity.capitalize()} {course}"
        if math.isnan(self.p_jump):
            return verdict
        evidence = "evidence" if self.p_jump <= ALPHA else "no evidence"
        p = permutation_p_text(self.p_jump, self.replicates)
        return f"{verdict}. There was {evidence} of a threshold effect ({p})"

    def verdict_beside(self, division: Division) -> str:
        """The verdict, with a caution if `division` has more groups than the data support."""
        if not 1 < self.groups < len(division.groups):
            return f"{self.verdict}."
        shown = GROUP_COUNT_WORDS[len(division.groups)]
        return f"{self.verdict}. The data support fewer than the {shown} groups shown."

    def sentences(self) -> list[str]:
        return [
            self.verdict,
            "Each further cut-point was tested with adjustment for the groups already found.",
            *self.notes,
        ]

    def methods(self) -> list[str]:
        threshold_effect = (
            ""
            if math.isnan(self.p_jump)
            else (
                " A threshold effect was tested by searching for one cut-point after adjusting for a spline of the "
                "marker's normal scores."
            )
        )
        return [
            "The number of groups was found by adjusting for the groups already found and searching for one more "
            f"cut-point, until none was significant ({self.replicates:,} Monte Carlo replicates for each further "
            f"cut-point, seed {self.seed}).{threshold_effect}"
        ]

    def concerns(self, selected: Division) -> bool:
        return not selected.is_fixed

    def to_frame(self) -> pd.DataFrame:
        rows = {f"cut {number}": p for number, p in enumerate(self.p_cuts, start=1)} | {"jump": self.p_jump}
        return pd.DataFrame({"p": rows}).rename_axis("test")


def find_shape(
    first: PermutationTest,
    best: Callable[[int], Grouping],
    most_cuts: int,
    replicates: int,
    seed: int,
    report: OnProgress,
) -> Shape:
    """`first` is the test of the best cut-point, and `best` gives the best grouping with so many cut-points."""
    cohort, words = best(1).cohort, best(1).cohort.outcome.words
    stages = most_cuts, replicates, seed, part(report, 0, 0.5)
    supported, p_further, is_u_shaped = supported_groups(first.p <= ALPHA, first.threshold, best, *stages)
    p_jump = math.nan
    if cohort.values.size >= _FEWEST_VALUES_FOR_A_SPLINE:
        p_jump = _one_more_cut(cohort, rank_spline(cohort.marker, _KNOTS), (), replicates, seed, part(report, 0.5, 1))[
            0
        ]
    # A group with the better outcome has the lower risk, but the higher mean or benefit.
    prognoses = best(2 if is_u_shaped else 1).prognoses
    is_rising = (prognoses[1] > prognoses[0]) == cohort.outcome.higher_is_better
    labels = ("U-shaped", "inverted U-shaped") if is_u_shaped else ("falling", "rising")
    cuts = tuple(map(cohort.scale.to_cut, supported.cuts)) if supported else ()
    label = labels[int(is_rising)] if cuts else "flat"
    return Shape(
        cohort.scale.name,
        words.quantity,
        len(cuts) + 1,
        cuts,
        label,
        (first.p, *p_further),
        p_jump,
        replicates,
        seed,
        (*(explanations(supported.division) if supported else ()), *cohort.description),
    )


def supported_groups(
    has_one_cut: bool,
    threshold: float,
    best: Callable[[int], Grouping],
    most_cuts: int,
    replicates: int,
    seed: int,
    report: OnProgress,
) -> tuple[Grouping | None, list[float], bool]:
    """The groups that the data support, the P value of each cut-point after the first, and whether they form a U."""
    single = so_far = best(1)
    is_u_shaped = most_cuts > 1 and best(2).is_u_shaped(threshold)
    is_u_shaped = is_u_shaped and _is_significant(best(2), replicates, seed, report)
    p_cuts: list[float] = []
    supported = best(2) if is_u_shaped else single if has_one_cut else None
    while supported is not None and len(p_cuts) + 1 < most_cuts:
        p, cut = _one_more_cut(single.cohort, so_far.terms(), so_far.places, replicates, seed, report)
        p_cuts.append(p)
        if not (p <= ALPHA or (is_u_shaped and so_far is single)):
            break
        # Beyond two, each cut-point is added to the others: an exact search could take minutes in a large cohort.
        added = Grouping(single.cohort, tuple(sorted([*so_far.cuts, cut])))
        supported = so_far = best(2) if so_far is single else added
    return supported, p_cuts, is_u_shaped


def _is_significant(grouping: Grouping, replicates: int, seed: int, report: OnProgress) -> bool:
    """The best two cut-points of noise often form a U, so a U-shape also needs a significant corrected P value."""
    cohort, observed = grouping.cohort, grouping.statistic[0]
    null = cohort.criterion.null(cohort.ranks, cohort.values.size, grouping.limits, seed)
    maxima = null_maxima(null, cohort.n, 0, replicates, SearchPrecision(observed, math.inf), report)
    return monte_carlo_p(maxima, observed) <= ALPHA


def _one_more_cut(
    cohort: Cohort, terms: pd.DataFrame, held: tuple[int, ...], replicates: int, seed: int, report: OnProgress
) -> tuple[float, float]:
    """The corrected P value and the value of the best cut-point after adjusting for `terms`; NaN if there is none."""
    try:
        test = cohort.adjusted_for(terms).criterion
    except InputError:
        return math.nan, math.nan
    assert isinstance(test, ScoreTest)
    path = test.path(cohort.ranks, cohort.values.size, limits_for(cohort.n, 1, cohort.options))
    places = np.arange(path.precision.size)
    for cut in held:
        path.precision[(places < path.following[cut]) & (path.following[places] > cut)] = -1
    best = test.best_on(path, 1)
    observed = test.statistic((cohort.ranks >= best[0]).astype(np.int32))[0] if best else 0.0
    if observed <= 0:
        return math.nan, math.nan
    maxima = null_maxima(test.null_on(path, 1, seed), cohort.n, 0, replicates, SearchPrecision(), report)
    p = at_least_uncorrected(monte_carlo_p(maxima, observed), test.asymptotic_p(float(test.shown(observed, 1)), 1))
    return float(p), cohort.cut_value(best[0])
