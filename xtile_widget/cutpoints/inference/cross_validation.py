"""Two-fold cross-validation of the search (Faraggi and Simon 1996), with a permutation P value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import check_seed
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.results import Result, format_number, permutation_p_text
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.engine.criterion import Half, SearchPrecision
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.permutation import check_permutations, monte_carlo_p, null_maxima
from xtile_widget.cutpoints.limits import checked_limits
from xtile_widget.cutpoints.scale import Cut, group_of


@dataclass(frozen=True, repr=False)
class CrossValidation(Result):
    section = "Validation"

    p: float
    statistic: float
    statistic_name: str
    cuts: tuple[tuple[Cut, ...], ...]  # Those found on each half.
    permutations: int
    seed: int
    notes: tuple[str, ...]

    def sentences(self) -> list[str]:
        first, second = (" and ".join(map(str, cuts)) for cuts in self.cuts)
        return [
            f"Cross-validated {permutation_p_text(self.p, self.permutations)}",
            f"The search gave {first} in one half of the patients and {second} in the other. With each half grouped "
            f"at the other's cut-points and the test stratified by half, {self.statistic_name} = "
            f"{format_number(self.statistic, 4)}. The P value comes from {self.permutations:,} permutations of that "
            f"whole procedure (seed {self.seed}).",
            *self.notes,
        ]

    def methods(self) -> list[str]:
        return [
            "In two-fold cross-validation [Faraggi 1996] each half was grouped at the other's cut-points and the test "
            f"was stratified by half, with a P value from {self.permutations:,} permutations (seed {self.seed})."
        ]

    def concerns(self, selected: Division) -> bool:
        return len(selected.cuts) == len(self.cuts[0])

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            [{name: getattr(self, name) for name in ("p", "statistic", "cuts", "permutations", "seed")}]
        )


def cross_validate(
    cohort: Cohort, in_first: Flags, cuts: int, permutations: int, seed: int, report: OnProgress
) -> CrossValidation:
    permutations, seed = check_permutations(permutations), check_seed(seed)
    halves, found = [], []
    for chosen in (in_first, ~in_first):
        half = cohort.subset(chosen)
        limits = checked_limits(half, cuts, " in half of the cohort")
        tops = half.values[np.array(Grouping.best(half, limits).places) - 1]
        found.append(tuple(cohort.cut_value(cohort.cut_index(top)) for top in tops))
        among_all = np.searchsorted(cohort.values, half.values).astype(np.int32)[half.ranks]
        halves.append(Half(half.criterion, among_all, limits))

    order = np.argsort(~in_first, kind="stable")
    patients = cohort.patients.take(order)
    stratum = patients.stratum + ~in_first[order] * (patients.stratum.max() + 1)
    together = cohort.outcome.criterion(patients._replace(stratum=stratum), cohort.marker[order])
    groups = np.where(in_first, group_of(cohort.marker, found[1]), group_of(cohort.marker, found[0]))[order]
    observed, degrees = together.statistic(groups)

    null = together.cross_validation_null(halves, cohort.values.size, seed)
    statistics = null_maxima(null, cohort.n, 0, permutations, SearchPrecision(), report)
    return CrossValidation(
        p=monte_carlo_p(statistics, observed),
        statistic=float(together.shown(observed, degrees)),
        statistic_name=cohort.outcome.statistic_name,
        cuts=tuple(tuple(map(cohort.scale.to_cut, half_cuts)) for half_cuts in found),
        permutations=permutations,
        seed=seed,
        notes=cohort.description,
    )
