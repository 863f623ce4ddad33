"""Reducing a table to one row for each patient, by merging rows that agree and reporting those that do not."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import count_of, list_some, quote
from xtile_widget.core.messages import Message, Option
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.samples.copies import as_levels
from xtile_widget.data.samples.repeats import Repeats, find_repeats, holds_samples, patient_id_columns
from xtile_widget.data.samples.spellings import id_texts, normals_among_tumours, sample_codes


class MergedRows(NamedTuple):
    """A table in which the kept row of each patient has been completed from that patient's other rows."""

    table: pd.DataFrame
    is_kept: Flags
    note: str


def are_normal_tissue(table: pd.DataFrame) -> Flags:
    """Flag the rows whose TCGA barcode marks normal tissue, in a table that also has tumours."""
    samples = _tcga_samples(table)
    return np.zeros(len(table), bool) if samples is None else normals_among_tumours(samples)


def describe_no_repeats(table: pd.DataFrame, patient: Hashable | None) -> str:
    """Return the note that explains why `one_row_each` excluded no row."""
    if ids := [ids for ids in patient_id_columns(table, patient) if ids.nunique() > 2]:
        return f"No patient has more than one row, {_identified_by(ids[0])}."
    return Message(
        "Every row was kept, since no patient id was found and no rows repeat. If a column identifies the patients, "
        "name it with ",
        Option("patient"),
        ".",
    )


def _tcga_samples(table: pd.DataFrame) -> pd.Index | None:
    return next((id_texts(pd.Index(ids)) for ids in patient_id_columns(table) if holds_samples(ids)), None)


def _positions(table: pd.DataFrame, names: list[Hashable]) -> list[int]:
    spelled = [as_spelled(table, name) for name in names]
    return [at for name in spelled for at in np.flatnonzero(table.columns.isin([name])).tolist()]


def find_raw_repeats(table: pd.DataFrame, steps: Preparation) -> Repeats | None:
    """Find the duplicate patients of a table whose outcome has not yet been validated."""
    marker = as_spelled(table, getattr(steps, "marker", None))
    return find_repeats(table, np.arange(len(table)), steps.patient, raw_outcome(table, steps), marker)


def raw_outcome(table: pd.DataFrame, steps: Preparation) -> Floats:
    """Return each row's follow-up time, outcome or class label as a number, without validating it."""
    outcome = np.full(len(table), np.nan)
    names = [name for role in ("time", "outcome", "labels") for name in listed(getattr(steps, role, None))]
    for at in _positions(table, names):
        outcome = np.where(np.isnan(outcome), as_levels(table.iloc[:, at]), outcome)
    return outcome


def _identified_by(ids: pd.Series | None) -> str:
    if ids is None:
        return "judging by identical rows"
    return "according to the ids" if ids.name is None else f"according to {quote(ids.name)}"


def merge_rows(table: pd.DataFrame, repeats: Repeats, analysed: list[Hashable]) -> MergedRows:
    """Choose one row for each patient, and fill its missing values from the patient's other rows if those agree.

    The chosen row belongs to the first TCGA sample, if any, and has the fewest missing values in the `analysed`
    columns.
    """
    patients, positions = pd.factorize(repeats.patients)[0], _positions(table, analysed)
    samples = _tcga_samples(table)
    sample = np.zeros(len(table), np.int64) if samples is None else pd.factorize(sample_codes(samples), sort=True)[0]
    blanks = table.iloc[:, positions].isna().sum(axis=1).to_numpy()
    order = np.lexsort((blanks, sample, patients))
    chosen = order[np.r_[True, np.diff(patients[order]) != 0]]

    disagreements = {table.columns[at]: _agreement(table.iloc[:, at], patients)[1] for at in positions}
    disagrees = np.any([np.zeros(chosen.size, bool), *disagreements.values()], axis=0)
    # A measurement is never copied from one TCGA sample to another.
    may_donate = ~disagrees[patients] & (sample == sample[chosen][patients])
    merged = _fill_from_duplicates(table, patients, chosen, may_donate)

    excluded = count_of(len(table) - chosen.size, "duplicate row")
    sentences = [f"One row was kept for each patient, {_identified_by(repeats.ids)}, which excluded {excluded}."]
    if (sample != sample[chosen][patients]).any():
        sentences.append(
            "For each TCGA patient the first sample in barcode order was kept, which is the primary tumour if there "
            "is one."
        )
    if disagrees.any():
        names = [quote(name) for name, differs in disagreements.items() if differs.any()]
        sentences.append(
            f"The rows of {count_of(disagrees.sum(), 'patient')} disagree in {list_some(names, len(names))}: the "
            "first row with the fewest missing values was used."
        )
    if not disagrees[np.bincount(patients) > 1].all():
        sentences.append("Rows that agree were merged, so that a value missing from one row was taken from another.")
    is_kept = np.zeros(len(table), bool)
    is_kept[chosen] = True
    return MergedRows(merged, is_kept, " ".join(sentences))


def _agreement(column: pd.Series, patients: Ints, among: Flags | bool = True) -> tuple[Ints, Flags]:
    """Return, for each patient, a row that has a value (or -1), and whether the patient's values differ."""
    codes = pd.factorize(column)[0]
    filled = np.flatnonzero((codes >= 0) & among)
    donors = np.full(patients.max() + 1, -1)
    donors[patients[filled]] = filled
    return donors, np.bincount(patients[filled], codes[filled] != codes[donors[patients[filled]]], donors.size) > 0


def _fill_from_duplicates(table: pd.DataFrame, patients: Ints, chosen: Ints, may_donate: Flags) -> pd.DataFrame:
    """Fill the missing values of each chosen row with the value on which the patient's other rows agree."""
    merged, is_blank = table.copy(deep=False), table.isna().to_numpy()
    can_fill = is_blank[chosen[patients]] & ~is_blank & may_donate[:, None]
    for at in np.flatnonzero(can_fill.any(axis=0)).tolist():
        column = table.iloc[:, at]
        donors, differs = _agreement(column, patients, can_fill[:, at])
        is_filled = (donors >= 0) & ~differs
        sources = np.arange(len(table))
        sources[chosen[is_filled]] = donors[is_filled]
        merged.isetitem(at, column.array.take(sources))
    return merged
