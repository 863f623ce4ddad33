"""Catching patients who have several rows."""

import re
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Message, Option, Private, Remedy
from xtile_widget.data.columns import get_column, is_real_dtype
from xtile_widget.data.samples.evidence import Factorized, combine, patients_by_column, patients_by_rows
from xtile_widget.data.samples.spellings import (
    as_mistyped,
    cut_barcodes,
    has_ids,
    id_texts,
    is_barcode,
    normals_among_tumours,
)
from xtile_widget.data.text import remove_separators
from xtile_widget.data.vocabulary.ids import NAME_HEADINGS, PATIENT_HEADINGS, PLAIN_PATIENT_HEADINGS

_PATIENT_HEADING = re.compile("|".join(PATIENT_HEADINGS))
_PLAIN_PATIENT_HEADING = re.compile("|".join(PLAIN_PATIENT_HEADINGS))
_NAME_HEADING = re.compile("|".join(NAME_HEADINGS))
_MOST_NAMESAKES = 0.25  # Of the rows. Different patients share a name, but not so often.
_MOST_COLUMNS = 60
_REGISTRY_ROWS = 20_000
_LEAST_IDS = 8


class Repeats(NamedTuple):
    """`patients` numbers the patient of each row looked at, and `ids` are the cells that told, if a column did."""

    patients: Ints
    ids: pd.Series | None
    is_inferred: bool = False

    @property
    def source(self) -> Message:
        if self.ids is None:
            return Message("The table")
        if self.ids.name is None:
            return Message(Remedy(python="The index", command="The id column", app="The id column"))
        return Message(quote(self.ids.name))

    @property
    def counted(self) -> str:
        return f"{self.patients.size:,} rows for {np.unique(self.patients).size:,} patients"

    @property
    def evidence(self) -> str:
        if self.ids is None:
            return "Its rows are equal far more often than chance would make them. "
        if self.is_inferred:
            return "Rows that share its value also share their outcome. "
        return "The samples of a TCGA patient share their first 12 characters. " if holds_samples(self.ids) else ""


def holds_barcodes(ids: pd.Series) -> bool:
    return ids.dtype.kind == "O" and any(map(is_barcode, ids.array[:: len(ids) // 4 + 1]))


def holds_samples(ids: pd.Series) -> bool:
    """Whether these are TCGA barcodes that go beyond the patient."""
    return holds_barcodes(ids) and bool((patient_ids(ids) != id_texts(pd.Index(ids)))[ids.notna().to_numpy()].any())


def patient_ids(ids: pd.Series) -> pd.Index:
    """As text, missing where blank. A TCGA barcode is cut to its patient."""
    texts = id_texts(pd.Index(ids))
    return (cut_barcodes(texts) if holds_barcodes(ids) else texts).where(ids.notna().to_numpy() & (texts != ""))


def find_repeats(
    table: pd.DataFrame, rows: Ints, patient: Hashable | None, outcome: Floats | None, marker: Hashable | None = None
) -> Repeats | None:
    """Among `rows`, each of which has its follow-up time or other `outcome`. A named `patient` column is trusted."""
    return _find_repeats(table, patient_id_columns(table, patient), rows, patient, outcome, marker)


def _find_repeats(
    table: pd.DataFrame,
    sources: list[pd.Series],
    rows: Ints,
    patient: Hashable | None,
    outcome: Floats | None,
    marker: Hashable | None,
) -> Repeats | None:
    is_settled = False
    for source in sources:
        codes = _patient_codes(source, rows)
        # A yes/no column that happens to be called "patient" identifies nobody.
        if codes.max() + 1 < np.count_nonzero(codes >= 0) and (patient is not None or codes.max() >= 2):
            return Repeats(_numbered(codes), source.iloc[rows])
        is_settled = is_settled or _is_registry_id(source, codes)
    if patient is None and not is_settled and (named := _repeated_names(table, rows)):
        return named
    if outcome is None or is_settled or _are_all_different(outcome):
        return None
    follow_up = Factorized(*pd.factorize(outcome))
    if not len(follow_up.distinct):
        return None
    for source in sources:
        if (patients := _patients_mistyped(source, rows, follow_up)) is not None:
            return Repeats(_numbered(patients), source.iloc[rows])
    if patient is not None:
        return None
    columns = [column for _, column in _looked_at(table).items()]
    return _infer_repeats(columns[:_MOST_COLUMNS], rows, follow_up, marker)


def _repeated_names(table: pd.DataFrame, rows: Ints) -> Repeats | None:
    for place, heading in enumerate(table.columns[:_MOST_COLUMNS].tolist()):
        if _names_patients(heading, _NAME_HEADING):
            codes = _patient_codes(table.iloc[:, place], rows)
            if _LEAST_IDS <= codes.max() + 1 < (1 - _MOST_NAMESAKES) * np.count_nonzero(codes >= 0):
                return Repeats(_numbered(codes), table.iloc[rows, place])
    return None


def refuse_repeated_patients(
    table: pd.DataFrame,
    rows: Ints,
    patient: Hashable | None,
    outcome: Floats | None = None,
    marker: Hashable | None = None,
) -> None:
    sources = patient_id_columns(table, patient)
    repeats = _find_repeats(table, sources, rows, patient, outcome, marker)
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
        Remedy(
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
    """Only with two classes may normal tissue be what the tumours are compared with."""
    for ids in filter(holds_samples, sources):
        normals = int(normals_among_tumours(id_texts(pd.Index(ids.iloc[rows]))).sum())
        if normals and np.unique(outcome).size > 2:
            raise InputError(
                f"Among the tumours, TCGA's barcodes show {count_of(normals, 'sample')} of normal tissue. ",
                Option("one_row_each", True),
                " leaves those out. To keep them, name the barcodes with the option ",
                Option("patient"),
                ".",
                asks="one_row_each",
            )


def _looked_at(table: pd.DataFrame) -> pd.DataFrame:
    """Of a wide table, the first columns, the first of text, and all that are named like an id."""
    if table.shape[1] > _MOST_COLUMNS:
        texts = np.flatnonzero([dtype.kind == "O" for dtype in table.dtypes])[: _MOST_COLUMNS // 2]
        named = np.flatnonzero([_names_patients(name) for name in table.columns.tolist()])
        table = table.iloc[:, np.unique(np.r_[np.arange(_MOST_COLUMNS // 2), texts, named])]
    return table


@lru_cache(maxsize=1024)
def _names_patients(heading: Hashable, pattern: re.Pattern[str] = _PATIENT_HEADING) -> bool:
    text = str(heading).casefold().removeprefix("cases.")  # GDC puts the table's name first.
    return pattern.fullmatch(remove_separators(text)) is not None


def _is_registry_id(ids: pd.Series, codes: Ints) -> bool:
    """Whether a registry gave each row another patient's number. In a table made by hand it may only count the rows."""
    if codes.size < _REGISTRY_ROWS or codes.max() + 1 < codes.size:
        return False
    is_counter = is_real_dtype(ids.dtype) and ids.max() - ids.min() < len(ids)
    return not is_counter and _names_patients(ids.name, _PLAIN_PATIENT_HEADING)


def patient_id_columns(table: pd.DataFrame, patient: Hashable | None = None) -> list[pd.Series]:
    if patient is not None and (patient != table.index.name or patient in table.columns):
        return [get_column(table, patient, "patient id")]
    index = [pd.Series(table.index.to_flat_index())] if has_ids(table.index) else []
    if patient is not None:
        return index
    table = _looked_at(table)
    columns = zip(table.columns.tolist(), table.dtypes.tolist(), strict=True)
    possible = [
        table.iloc[:, at] for at, (name, dtype) in enumerate(columns) if dtype.kind == "O" or _names_patients(name)
    ]
    return [*index, *(column for column in possible if _names_patients(column.name) or holds_barcodes(column))]


def _coded(column: pd.Series, rows: Ints) -> Factorized:
    cells = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    try:
        return Factorized(*pd.factorize(cells.take(rows)))
    except TypeError:  # Cells such as lists have no hash.
        return Factorized(*pd.factorize(column.astype(str).to_numpy().take(rows)))


def _is_long_and_unique(ids: pd.Series) -> bool:
    """Sorting the hashes of many texts is several times quicker than coding them. Equal cells have equal hashes."""
    if len(ids) < _REGISTRY_ROWS or ids.dtype != object:
        return False
    try:
        return bool(np.diff(np.sort(np.fromiter(map(hash, ids.to_numpy()), np.int64, len(ids)))).all())
    except TypeError:
        return False


def _patient_codes(ids: pd.Series, rows: Ints) -> Ints:
    if not holds_barcodes(ids):
        return np.arange(rows.size) if _is_long_and_unique(ids) else _coded(ids, rows).codes
    codes, distinct = _coded(ids, rows)
    return np.append(pd.factorize(patient_ids(pd.Series(distinct)))[0], -1)[codes]


def _are_all_different(values: Floats) -> bool:
    ordered = np.sort(values, kind="stable")  # Takes one pass where they are in order, as a cohort's are.
    return bool((ordered[1:] > ordered[:-1]).all())


def _patients_mistyped(ids: pd.Series, rows: Ints, follow_up: Factorized) -> Ints | None:
    """Each row's patient, if some ids differ only in how they were typed and their rows share their follow-up."""
    if ids.dtype.kind != "O" or rows.size >= _REGISTRY_ROWS:
        return None
    codes, distinct = _coded(ids, rows)
    alike = as_mistyped(distinct.tolist())
    if alike.size < _LEAST_IDS or alike.max() + 1 == alike.size:
        return None
    is_known = (codes >= 0) & (follow_up.codes >= 0)
    patients = np.where(is_known, combine(alike[codes], follow_up.codes), -1)
    merged = is_known.sum() - np.unique(patients[is_known]).size
    # Ids such as 1-23 and 12-3 are different patients, who share a follow-up only now and then.
    return patients if merged > 0.8 * (alike.size - alike.max() - 1) else None


def _numbered(codes: Ints) -> Ints:
    """A row without an id is a patient of its own."""
    return np.where(codes < 0, codes.max() + 1 + np.arange(codes.size), codes)


def _infer_repeats(
    cells: list[pd.Series], rows: Ints, follow_up: Factorized, marker: Hashable | None
) -> Repeats | None:
    columns = [_coded(column, rows) for column in cells]
    found = list(_by_each_column(cells, columns, rows, follow_up))
    if found:
        # An id is likelier to be text than a measurement, and explains more rows than one with blanks.
        return min(found, key=lambda each: (each[0], np.unique(each[1].patients).size))[1]
    named = list(zip(cells, columns, strict=True))
    # A row counter or a sample's id differs even between copies.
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
            yield patients is not column.codes, Repeats(_numbered(patients), cell.iloc[rows], is_inferred=True)
