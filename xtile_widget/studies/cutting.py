"""Each marker's cut-points, with P values that are corrected for the search and for the number of markers."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.errors import count_of
from xtile_widget.core.execution.parallel import silent
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.permutation import format_p_cell
from xtile_widget.cutpoints.inference.shape import SHAPE_REPLICATES, supported_groups
from xtile_widget.cutpoints.limits import limits_for, most_cuts

Rule = Literal["search", "auto", "hand", "prior"]

_HOW = {"search": "search", "auto": "sequential tests", "hand": "inspection of the data", "prior": "prespecification"}


class MarkerCut(NamedTuple):
    """`p` is corrected for the search, and `is_bound` if no permutation reached it. Rule "auto" needs `threshold`."""

    grouping: Grouping
    rule: Rule
    p: float
    is_bound: bool = False
    threshold: float = math.nan


def supported_cuts(cohort: Cohort, threshold: float, seed: int) -> Grouping:
    """As many cut-points as `shape` supports, and one if it supports none, since no variable is dropped."""
    best: Callable[[int], Grouping] = cache(
        lambda cuts: Grouping.best(cohort, limits_for(cohort.n, cuts, cohort.options))
    )
    has_one_cut = best(1).statistic[0] > threshold
    supported, _, _ = supported_groups(has_one_cut, threshold, best, most_cuts(cohort), SHAPE_REPLICATES, seed, silent)
    return supported or best(1)


@dataclass(frozen=True, repr=False, eq=False)
class Cutting(Result):
    section = "Cut-points"

    markers: Mapping[Hashable, MarkerCut]
    permutations: int
    seed: int

    def _holm(self) -> tuple[np.ndarray, np.ndarray]:
        """Holm's P values, and whether each is only an upper bound."""
        p = np.array([cut.p for cut in self.markers.values()])
        order, holm = np.argsort(p, kind="stable"), np.empty(p.size)
        holm[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(p.size, 0, -1)), 1)
        bounds = [holm[place] for place, cut in enumerate(self.markers.values()) if cut.is_bound]
        return holm, np.isin(holm, bounds)

    def sentences(self) -> list[str]:
        count = count_of(len(self.markers), "marker")
        is_searched = any(cut.rule != "prior" for cut in self.markers.values())
        first = (
            "Corrected P values allow for the choice of cut-point"
            if is_searched
            else "Prespecified cut-points need no correction"
        )
        return [
            f"Cut-points of {count} in the training set",
            f"{first}. The Holm-adjusted P value also allows for the number of markers. Every marker "
            "enters the model, whatever its P value.",
        ]

    def methods(self) -> list[str]:
        sentences = []
        for rule, how in {
            "search": "at the cut-points with the largest statistic",
            "auto": "into as many groups as sequential score tests supported, and at least two; the P value is twice "
            "the smaller of those for one and for two cut-points",
            "hand": "at cut-points that were selected after inspecting the training set",
            "prior": "at prespecified cut-points",
        }.items():
            if names := [str(name) for name, cut in self.markers.items() if cut.rule == rule]:
                sentences.append(f"{', '.join(names)} {'were' if names[1:] else 'was'} categorised {how}.")
        if any(cut.rule != "prior" for cut in self.markers.values()):
            sentences.append(
                f"P values were corrected for each search by repeating it on {self.permutations:,} Monte Carlo "
                f"replicates under the null hypothesis (seed {self.seed})."
            )
        holm = ["P values were adjusted for the number of markers by Holm's method [Holm 1979]."]
        return sentences + holm * (len(self.markers) > 1)

    def to_frame(self) -> pd.DataFrame:
        divisions = [cut.grouping.division for cut in self.markers.values()]
        columns = {name: [getattr(each, name) for each in divisions] for name in ("cuts", "sizes", "statistic")}
        columns |= {"p": [cut.p for cut in self.markers.values()], "p_holm": list(self._holm()[0])}
        return pd.DataFrame(columns, pd.Index(list(self.markers), name="marker"))

    def readable_frame(self) -> pd.DataFrame:
        rows = [
            {
                "Marker": cut.grouping.division.scale.title,
                "Cut-points": cut.grouping.division.cuts_text,
                "Chosen by": _HOW[cut.rule],
                "Patients": " / ".join(f"{size:,}" for size in cut.grouping.division.sizes),
                "Corrected P": _p_text(cut.p, cut.is_bound),
                "Holm-adjusted P": _p_text(holm, is_bound),
            }
            for cut, holm, is_bound in zip(self.markers.values(), *self._holm(), strict=True)
        ]
        return pd.DataFrame(rows).set_index("Marker")


def _p_text(p: float, is_bound: bool) -> str:
    return "none: a group is too small" if math.isnan(p) else format_p_cell(p, is_bound)
