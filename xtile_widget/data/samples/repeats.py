"""Detecting patients who have more than one row."""

import re
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Hint, Message, Option, Private
from xtile_widget.data.columns import get_column, is_real_dtype
from xtile_widget.data.samples.evidence import Factorized, combine, patients_by_column, patients_by_rows
from xtile_widget.data.samples.spellings import (
    has_ids,
    id_texts,
    is_barcode,
    normals_among_tumours,
    similar_id_codes,
    truncate_barcodes,
)
from xtile_widget.data.text import remove_separators
from xtile_widget.data.vocabulary.ids import EXPLICIT_PATIENT_HEADINGS, NAME_HEADINGS, PATIENT_HEADINGS

_PATIENT_HEADING = re.compile("|".join(PATIENT_HEADINGS))
_EXPLICIT_PATIENT_HEADING = re.compile("|".join(EXPLICIT_PATIENT_HEADINGS))
_NAME_HEADING = re.compile("|".join(NAME_HEADINGS))
_MAX_SHARED_NAMES = 0.25  # The largest share of rows whose name may repeat an earlier one by coincidence.
_MAX_COLUMNS = 60
_REGISTRY_ROWS = 20_000
_MIN_IDS = 8


class Repeats(NamedTuple):
    """Duplicate patients. `patients` holds a patient number for each row that was checked.

    `ids` is the column that identified the patients, or None if identical rows did. `is_inferred` is true if the
    duplicates were detected from the values and not from a recognised id column.
    """

    patients: Ints
    ids: pd.Series | None
    is_inferred: bool = False

    @property
    def source(self) -> Message:
        if self.ids is None:
            return Message("The table")
        if self.ids.name is None:
            return Message(Hint(python="The index", command="The id column", app="The id column"))
        return Message(quote(self.ids.name))

    @property
    def counted(self) -> str:
        return f"{self.patients.size:,} rows for {np.unique(self.patients).size:,} patients"

    @property
    def evidence(self) -> str:
        if self.ids is None:
            return "Identical rows occur far more often than would be expected by chance. "
        if self.is_inferred:
            return "Rows with the same value in this column also have the same outcome. "
        return "The samples of a TCGA patient share their first 12 characters. " if holds_samples(self.ids) else ""


def holds_barcodes(ids: pd.Series) -> bool:
    return ids.dtype.kind == "O" and any(map(is_barcode, ids.array[:: len(ids) // 4 + 1]))


def holds_samples(ids: pd.Series) -> bool:
    """Return whether the ids are TCGA barcodes of samples, which are longer than those of patients."""
    return holds_barcodes(ids) and bool((patient_ids(ids) != id_texts(pd.Index(ids)))[ids.notna().to_numpy()].any())


def patient_ids(ids: pd.Series) -> pd.Index:
    """Return the ids as text, with empty ids missing and TCGA barcodes truncated to the patient."""
    texts = id_texts(pd.Index(ids))
    return (truncate_barcodes(texts) if holds_barcodes(ids) else texts).where(ids.notna().to_numpy() & (texts != ""))


def find_repeats(
    table: pd.DataFrame, rows: Ints, patient: Hashable | None, outcome: Floats | None, marker: Hashable | None = None
) -> Repeats | None:
    """Find duplicate patients among `rows`, or return None.

    `outcome` holds the follow-up time or other outcome of each of those rows. If `patient` is given, no other column is
    considered as an id.
    """
    return _search_for_repeats(table, patient_id_columns(table, patient), rows, patient, outcome, marker)


def _search_for_repeats(
    table: pd.DataFrame,
    sources: list[pd.Series],
    rows: Ints,
    patient: Hashable | None,
    outcome: Floats | None,
    marker: Hashable | None,
) -> Repeats | None:
    has_registry_id = False
    for source in sources:
        codes = _patient_codes(source, rows)
        # A yes/no column that happens to be called "patient" is not an id.
        if codes.max() + 1 < np.count_nonzero(codes >= 0) and (patient is not None or codes.max() >= 2):
            return Repeats(_number_missing_ids(codes), source.iloc[rows])
        has_registry_id = has_registry_id or _is_registry_id(source, codes)
    if patient is None and not has_registry_id and (named := _repeated_names(table, rows)):
        return named
    if outcome is None or has_registry_id or _are_all_different(outcome):
        return None
    follow_up = Factorized(*pd.factorize(outcome))
    if not len(follow_up.distinct):
        return None
    for source in sources:
        if (patients := _patients_by_similar_ids(source, rows, follow_up)) is not None:
            return Repeats(_number_missing_ids(patients), source.iloc[rows])
    if patient is not None:
        return None
    columns = [column for _, column in _searched_columns(table).items()]
    return _infer_repeats(columns[:_MAX_COLUMNS], rows, follow_up, marker)


def _repeated_names(table: pd.DataFrame, rows: Ints) -> Repeats | None:
    for place, heading in enumerate(table.columns[:_MAX_COLUMNS].tolist()):
        if _names_patients(heading, _NAME_HEADING):
            codes = _patient_codes(table.iloc[:, place], rows)
            if _MIN_IDS <= codes.max() + 1 < (1 - _MAX_SHARED_NAMES) * np.count_nonzero(codes >= 0):
                return Repeats(_number_missing_ids(codes), table.iloc[rows, place])
    return None


def refuse_repeated_patients(
    table: pd.DataFrame,
    rows: Ints,
    patient: Hashable | None,
    outcome: Floats | None = None,
    marker: Hashable | None = None,
) -> None:
    """Raise `InputError` if `find_repeats` finds duplicate patients, or if TCGA normal tissue is among the tumours."""
    sources = patient_id_columns(table, patient)
    repeats = _search_for_repeats(table, sources, rows, patient, outcome, marker)
    if repeats is None:
        if patient is None and outcome is not None:
            _refuse_normal_tissue(sources, rows, outcome)
        return
    _, firsts, counts = np.unique(repeats.patients, return_index=True, return_counts=True)
    repeated, keep_one = firsts[counts > 1], Option("one_row_each", True)
    examples = [] if repeats.ids is None else sorted(map(quote, patient_ids(repeats.ids.iloc[np.sort(repeated)[:3]])))
    raise InputError(
        repeats.source,
        f" lists {count_of(repeated.size, 'patient')} more than once ({repeats.counted}",
        Private(f": {list_some(examples, repeated.size, most=3)}" if examples else ""),
        f"), so they would count twice. {repeats.evidence}",
        Hint(
            python=Message("Keep one row for each patient, as ", keep_one, " does in XTile and screen"),
            command=Message("Keep one row for each patient with ", keep_one),
            app=Message("Tick ", keep_one),
        ),
        ", or name the true patient id with the option ",
        Option("patient"),
        ".",
        asks="one_row_each",
    )


def _refuse_normal_tissue(sources: list[pd.Series], rows: Ints, outcome: Floats) -> None:
    """Raise an error for TCGA normal tissue, unless the outcome has two classes and may be tumour versus normal."""
    for ids in filter(holds_samples, sources):
        normals = int(normals_among_tumours(id_texts(pd.Index(ids.iloc[rows]))).sum())
        if normals and np.unique(outcome).size > 2:
            raise InputError(
                f"Among the tumours, TCGA's barcodes show {count_of(normals, 'sample')} of normal tissue. ",
                Option("one_row_each", True),
                " excludes those samples. To keep them, name the barcodes with the option ",
                Option("patient"),
                ".",
                asks="one_row_each",
            )


def _searched_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Limit a wide table to its first columns, its first text columns and all columns that are named like an id."""
    if table.shape[1] > _MAX_COLUMNS:
        texts = np.flatnonzero([dtype.kind == "O" for dtype in table.dtypes])[: _MAX_COLUMNS // 2]
        named = np.flatnonzero([_names_patients(name) for name in table.columns.tolist()])
        table = table.iloc[:, np.unique(np.r_[np.arange(_MAX_COLUMNS // 2), texts, named])]
    return table


@lru_cache(maxsize=1024)
def _names_patients(heading: Hashable, pattern: re.Pattern[str] = _PATIENT_HEADING) -> bool:
    text = str(heading).casefold().removeprefix("cases.")  # GDC puts the table's name first.
    return pattern.fullmatch(remove_separators(text)) is not None


def _is_registry_id(ids: pd.Series, codes: Ints) -> bool:
    """Return whether a large table has a unique patient id that is not merely a row counter.

    Such an id was assigned by a registry, so identical rows are different patients.
    """
    if codes.size < _REGISTRY_ROWS or codes.max() + 1 < codes.size:
        return False
    is_counter = is_real_dtype(ids.dtype) and ids.max() - ids.min() < len(ids)
    return not is_counter and _names_patients(ids.name, _EXPLICIT_PATIENT_HEADING)


def patient_id_columns(table: pd.DataFrame, patient: Hashable | None = None) -> list[pd.Series]:
    """Return the column `patient` or, by default, the index and all columns with an id heading or TCGA barcodes."""
    if patient is not None and (patient != table.index.name or patient in table.columns):
        return [get_column(table, patient, "patient id")]
    index = [pd.Series(table.index.to_flat_index())] if has_ids(table.index) else []
    if patient is not None:
        return index
    table = _searched_columns(table)
    columns = zip(table.columns.tolist(), table.dtypes.tolist(), strict=True)
    possible = [
        table.iloc[:, at] for at, (name, dtype) in enumerate(columns) if dtype.kind == "O" or _names_patients(name)
    ]
    return [*index, *(column for column in possible if _names_patients(column.name) or holds_barcodes(column))]


def _factorize(column: pd.Series, rows: Ints) -> Factorized:
    cells = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    try:
        return Factorized(*pd.factorize(cells.take(rows)))
    except TypeError:  # Cells such as lists are not hashable.
        return Factorized(*pd.factorize(column.astype(str).to_numpy().take(rows)))


def _is_long_and_unique(ids: pd.Series) -> bool:
    """Return whether a long text column has no duplicates, by sorting hashes, which is faster than factorising."""
    if len(ids) < _REGISTRY_ROWS or ids.dtype != object:
        return False
    try:
        return bool(np.diff(np.sort(np.fromiter(map(hash, ids.to_numpy()), np.int64, len(ids)))).all())
    except TypeError:
        return False


def _patient_codes(ids: pd.Series, rows: Ints) -> Ints:
    if not holds_barcodes(ids):
        return np.arange(rows.size) if _is_long_and_unique(ids) else _factorize(ids, rows).codes
    codes, distinct = _factorize(ids, rows)
    return np.append(pd.factorize(patient_ids(pd.Series(distinct)))[0], -1)[codes]


def _are_all_different(values: Floats) -> bool:
    ordered = np.sort(values, kind="stable")  # A stable sort takes one pass over a cohort's sorted times.
    return bool((ordered[1:] > ordered[:-1]).all())


def _patients_by_similar_ids(ids: pd.Series, rows: Ints, follow_up: Factorized) -> Ints | None:
    """Return each row's patient if some ids differ only in spelling and their rows have the same follow-up."""
    if ids.dtype.kind != "O" or rows.size >= _REGISTRY_ROWS:
        return None
    codes, distinct = _factorize(ids, rows)
    similar = similar_id_codes(distinct.tolist())
    if similar.size < _MIN_IDS or similar.max() + 1 == similar.size:
        return None
    is_known = (codes >= 0) & (follow_up.codes >= 0)
    patients = np.where(is_known, combine(similar[codes], follow_up.codes), -1)
    merged = is_known.sum() - np.unique(patients[is_known]).size
    # Ids such as 1-23 and 12-3 belong to different patients, who seldom have the same follow-up.
    return patients if merged > 0.8 * (similar.size - similar.max() - 1) else None


def _number_missing_ids(codes: Ints) -> Ints:
    """Give each row without an id a patient number of its own."""
    return np.where(codes < 0, codes.max() + 1 + np.arange(codes.size), codes)


def _infer_repeats(
    cells: list[pd.Series], rows: Ints, follow_up: Factorized, marker: Hashable | None
) -> Repeats | None:
    columns = [_factorize(column, rows) for column in cells]
    found = list(_by_each_column(cells, columns, rows, follow_up))
    if found:
        # Prefer a column that identifies the patients by itself, and then the one that explains the most rows.
        return min(found, key=lambda each: (each[0], np.unique(each[1].patients).size))[1]
    named = list(zip(cells, columns, strict=True))
    # Row counters and sample ids are ignored, because they differ even between duplicate rows.
    shared = [
        column
        for cell, column in named
        if len(column.distinct) < rows.size or cell.name == marker or cell.dtype.kind == "f"
    ]
    analysed = [column for cell, column in named if cell.name == marker]
    if any(len(column.distinct) == rows.size for column in analysed):
        return None
    patients = patients_by_rows(follow_up, shared)
    if patients is None and analysed:
        patients = patients_by_rows(follow_up, analysed, only_multiples=True)
    return None if patients is None else Repeats(patients, None, is_inferred=True)


def _by_each_column(
    cells: list[pd.Series], columns: list[Factorized], rows: Ints, follow_up: Factorized
) -> Iterator[tuple[bool, Repeats]]:
    for at, (cell, column) in enumerate(zip(cells, columns, strict=True)):
        if all(map(np.array_equal, column, follow_up)):
            continue
        patients = patients_by_column(column, follow_up, [*columns[:at], *columns[at + 1 :]])
        if patients is not None:
            yield (
                patients is not column.codes,
                Repeats(_number_missing_ids(patients), cell.iloc[rows], is_inferred=True),
            )
