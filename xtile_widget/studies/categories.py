"""Patients grouped by the values of a categorical column."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.core.options import column_option
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.fitted import refuse_fitted_here, refuse_searched_groups
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.reading import read_patient_table, refuse_marker_as_outcome, spelled_as_in
from xtile_widget.cutpoints.small_sample import FixedP
from xtile_widget.data.columns import get_column
from xtile_widget.data.levels import Levels
from xtile_widget.data.preparing import prepare
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.studies.variables import read_covariate

MOST_GROUPS = 10


@dataclass(frozen=True, kw_only=True)
class CategoryOptions(CutOptions):
    by: Hashable = column_option("Groups", "the column whose values are the groups")

    def __post_init__(self) -> None:
        for name in ("outcome", "treatment"):
            if getattr(self, name) is not None:
                raise InputError("The curves of a column's groups take no ", Option(name), ".")
        super().__post_init__()


@dataclass(frozen=True, eq=False)
class Categories(Grouping):
    """Each level of the cohort's scale is a group. Hazard ratios are against the group at `reference`."""

    reference: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label for _, label in self.cohort.scale.levels)

    def terms(self) -> pd.DataFrame:
        others = [code for code in range(self.count) if code != self.reference]
        return pd.DataFrame({f"{self.cohort.scale.name} #{code}": self.groups == code for code in others}, dtype=float)

    def against_reference(self) -> list[tuple[float, float] | None]:
        """Each group's log hazard ratio and its standard error; None for the reference group."""
        order = [self.reference, *(code for code in range(self.count) if code != self.reference)]
        ranks = np.argsort(order).astype(np.int32)[self.cohort.ranks]
        ratios: list[tuple[float, float] | None] = [
            *Categories(replace(self.cohort, ranks=ranks), self.cuts).log_ratios
        ]
        ratios.insert(self.reference, None)
        return ratios

    def test(self) -> tuple[str, FixedP]:
        """The name and the P value of the test for a difference between the groups."""
        outcome = self.cohort.outcome
        name = outcome.statistic_name.replace(outcome.symbol, "test")
        if self.p.replicates:
            return f"{name} (Monte Carlo)", self.p
        if not outcome.covariates and (others := outcome.other_tests(self)):
            return f"{'stratified ' if outcome.options.strata else ''}{others[0].name}", FixedP(others[0].p_uncorrected)
        return name, self.p if self.statistic[1] else FixedP(np.nan)


def read_categories(table: pd.DataFrame, options: CategoryOptions, reference: object = None) -> Categories:
    """By default the reference is the lowest of ordered groups, and the commonest of others."""
    prepared = prepare(table, options)
    options = spelled_as_in(prepared.table, options)
    levels = Levels.of(get_column(prepared.table, options.by, "grouping"))
    refuse_marker_as_outcome(options.by, options, "the grouping")
    refuse_searched_groups(prepared.table, [options.by], options)
    refuse_fitted_here(options)
    complete, _ = read_patient_table(prepared, options, {str(options.by): levels.codes < 0})
    patients = complete.patients
    if not 2 <= (count := np.unique(levels.codes[patients.row]).size) <= MOST_GROUPS:
        raise InputError(
            f"{quote(options.by)} has {count_of(count, 'value')} in these patients, and the figure needs 2 to "
            f"{MOST_GROUPS} groups.{' To find cut-points of a numeric column, use XTile.' if count > 2 else ''}"
        )
    refuse_repeated_patients(prepared.table, patients.row, options.patient, patients.response, options.by)
    column = read_covariate(prepared, options.by, options, True, patients.row)
    values = column.values[patients.row]
    if np.isnan(values).any():
        raise InputError(f"{quote(options.by)} has values that name no group. List them under ", Option("missing"), ".")
    cohort = Cohort.of(complete, column.scale, values)
    cohort.refuse_uninformative()
    variable = column.variable(values, () if reference is None else (reference,))
    return Categories(cohort, tuple(cohort.values[:-1].tolist()), "prior", reference=variable.reference)
