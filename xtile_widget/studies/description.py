"""The patients of a study: their flow, and the table of baseline characteristics."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.results import format_number, format_time
from xtile_widget.core.statuses import COMPETING, EVENT
from xtile_widget.studies.models import Variables, p_cell
from xtile_widget.studies.sets import PatientSet, Sets

BASELINE_METHODS = (
    "Continuous variables are given as medians with quartiles and compared by the Kruskal-Wallis test. Categorical "
    "variables are given as counts and compared by Pearson's χ² test, unless an expected count is below 1 or more than "
    "a fifth of them are below 5. In that case a 2 × 2 table is compared by Fisher's exact test, and the P value of a "
    "larger table is omitted."
)


class BaselineColumn(NamedTuple):
    """One column of the baseline table."""

    patients: PatientSet
    chosen: Flags


def flow(sets: Sets) -> pd.DataFrame:
    """The number of rows that were excluded at each step, and the number that remained."""

    def steps(patients: PatientSet, title: str) -> list[tuple[str, int, int]]:
        return [(title, 0, patients.prepared.rows_given), *patients.prepared.flow(patients.lacking)]

    rows = steps(sets.first, "in the first table" if sets.is_separate else "in the table")
    if sets.validation is not None:
        second = steps(sets.validation, "in the second table") if sets.is_separate else []
        rows += [("training set", 0, sets.training.n), *second, ("validation set", 0, sets.validation.n)]
    return pd.DataFrame(rows, columns=["reason", "lost", "left"])


def baseline(columns: Mapping[str, BaselineColumn], variables: Variables, untested: set[Hashable]) -> pd.DataFrame:
    """The baseline table as text. The variables in `untested` define the columns, so they get no P value."""
    groups = {title: members for title, members in columns.items() if members.chosen.any()}
    statuses = [patients.patients.status[chosen] for patients, chosen in groups.values()]
    rows = [["Patients", *(f"{each.size:,}" for each in statuses), ""]]
    for title, status in (("Events", EVENT), ("Competing events", COMPETING)):
        if any((each == status).any() for each in statuses):
            rows.append([title, *(_count(int((each == status).sum()), each.size) for each in statuses), ""])
    follow_up = [each.outcome.median_follow_up(each.patients.take(chosen)) for each, chosen in groups.values()]
    rows.append(["Median follow-up", *map(format_time, follow_up), ""])
    for name, variable in variables.items():
        values = [patients.values(name)[chosen] for patients, chosen in groups.values()]
        is_tested = len(values) > 1 and name not in untested
        if not variable.scale.levels:
            p = _rank_p(values) if is_tested else math.nan
            rows.append([f"{variable.scale.title}, median (quartiles)", *map(_quartiles, values), p_cell(p)])
        known = [variable.codes(each[~np.isnan(each)]) for each in values] if variable.levels else []
        counts = np.transpose([np.bincount(codes, minlength=len(variable.levels)) for codes in known])
        for place, (level, row) in enumerate(zip(variable.levels, counts, strict=True)):
            p = _table_p(counts) if is_tested and not place else math.nan
            rows.append([f"{variable.scale.title}: {level}", *map(_count, row, counts.sum(axis=0)), p_cell(p)])
        if any(np.isnan(each).any() for each in values):
            rows.append([f"{variable.scale.title}: unknown", *(f"{np.isnan(each).sum():,}" for each in values), ""])
    table = pd.DataFrame(rows, columns=["Characteristic", *groups, "P"]).set_index("Characteristic")
    return table if table["P"].any() else table.drop(columns="P")


def _count(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.1%})" if total else "0"


def _quartiles(values: Floats) -> str:
    known = values[~np.isnan(values)]
    return "{} ({} to {})".format(*map(format_number, np.quantile(known, [0.5, 0.25, 0.75]))) if known.size else ""


def _rank_p(values: list[Floats]) -> float:
    from scipy.stats import kruskal

    known = [each[~np.isnan(each)] for each in values]
    return float(kruskal(*known).pvalue) if all(map(len, known)) and np.ptp(np.concatenate(known)) else math.nan


def _table_p(counts: np.ndarray) -> float:
    from scipy.stats import chi2_contingency, fisher_exact

    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return math.nan
    test = chi2_contingency(counts, correction=False)
    if test.expected_freq.min() >= 1 and (test.expected_freq < 5).mean() <= 0.2:
        return float(test.pvalue)
    return float(fisher_exact(counts).pvalue) if counts.shape == (2, 2) else math.nan
