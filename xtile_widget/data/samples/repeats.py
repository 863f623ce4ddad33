"""Detecting patients who have more than one row."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Answer, Hint, Message, Option, Private
from xtile_widget.core.settings import is_same_name
from xtile_widget.data.columns import get_column, is_real_dtype
from xtile_widget.data.samples import evidence, spellings
from xtile_widget.data.samples.spellings import has_ids, id_texts
from xtile_widget.data.text import remove_separators
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.vocabulary.ids import EACH_ROW, EXPLICIT_PATIENT_HEADINGS, NAME_HEADINGS, PATIENT_HEADINGS

_PATIENT_HEADING = re.compile("|".join(PATIENT_HEADINGS))
_EXPLICIT_PATIENT_HEADING = re.compile("|".join(EXPLICIT_PATIENT_HEADINGS))
_NAME_HEADING = re.compile("|".join(NAME_HEADINGS))
_MAX_SHARED_NAMES = 0.25  # The largest share of rows whose name may repeat an earlier one by coincidence.
_MIN_VALUES = 8  # A column with fewer distinct values holds categories.
_MAX_COLUMNS = 60
_REGISTRY_ROWS = 20_000
_PLACEHOLDERS_SOUGHT = 3


class Repeats(NamedTuple):
    """Duplicate patients. `codes` has the same number for the rows of one patient, and -1 for a row without an id.

    `ids` is the column that identified the patients, or None if identical rows did. `is_inferred` is true if that was
    not a recognised id column, and `evidence` is a sentence that says why the rows seem to be of one patient.
    """

    codes: Ints
    ids: pd.Series | None
    evidence: str = ""
    is_inferred: bool = False

    @property
    def patients(self) -> Ints:
        """Each row's patient, numbered from 0. A row without an id is a patient of its own."""
        return pd.factorize(np.where(self.codes < 0, -1 - np.arange(self.codes.size), self.codes))[0]

    @property
    def source(self) -> Message:
        if self.ids is None:
            return Message("The table")
        if self.ids.name is None:
            return Message(Hint(python="The index", command="The id column", app="The id column"))
        return Message(quote(self.ids.name))

    @property
    def counted(self) -> str:
        return f"{self.codes.size:,} rows for {self.patients.max() + 1:,} patients"

    def answers(self, is_merging: bool = False) -> list[Answer]:
        """The ways to settle the repeats. `is_merging` says that one row for each patient was already asked for."""
        named = {"patient": self.ids.name} if self.is_inferred and self.ids is not None else {}
        keep_one = Answer("Keep one row for each patient", named | {"one_row_each": True}, was_assumed=is_merging)
        keep_all = Answer("Every row is a different patient", {"patient": EACH_ROW}, was_assumed=not is_merging)
        return [keep_one, keep_all] if self.is_inferred else [keep_one]

    def question(self, is_merging: bool = False) -> InputError:
        _, firsts, counts = np.unique(self.patients, return_index=True, return_counts=True)
        repeated = firsts[counts > 1]
        examples = [] if self.ids is None else sorted(map(quote, patient_ids(self.ids.iloc[repeated[:3]])))
        return InputError(
            self.source,
            f" lists {count_of(repeated.size, 'patient')} more than once ({self.counted}",
            Private(f": {list_some(examples, repeated.size, most=3)}" if examples else ""),
            f"), so they would count twice. {self.evidence}If another column is the true patient id, name it with ",
            Option("patient"),
            ".",
            asks="patient" if is_merging else "one_row_each",
            answers=self.answers(is_merging),
        )


def holds_barcodes(ids: pd.Series) -> bool:
    return ids.dtype.kind == "O" and any(map(spellings.is_barcode, ids.array[:: len(ids) // 4 + 1]))


def holds_samples(ids: pd.Series) -> bool:
    """Return whether the ids are TCGA barcodes of samples, which are longer than those of patients."""
    return holds_barcodes(ids) and bool((patient_ids(ids) != id_texts(pd.Index(ids)))[ids.notna().to_numpy()].any())


def patient_ids(ids: pd.Series) -> pd.Index:
    """Return the ids as text, with empty ids missing and TCGA barcodes truncated to the patient."""
    texts = id_texts(pd.Index(ids))
    is_known = ids.notna().to_numpy() & (texts != "")
    return (spellings.truncate_barcodes(texts) if holds_barcodes(ids) else texts).where(is_known)


def patient_id_columns(table: pd.DataFrame, patient: Hashable | None = None) -> list[pd.Series]:
    """Return the column `patient` or, by default, the index and all columns with an id heading or TCGA barcodes."""
    if patient == EACH_ROW:
        return []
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


def is_patient_id(name: Hashable, patient: Hashable | None) -> bool:
    return _names_patients(name) if patient is None else is_same_name(name, patient)


def find_repeats(
    table: pd.DataFrame, rows: Ints, patient: Hashable | None, outcome: Floats | None, analysed: Sequence[Hashable] = ()
) -> Repeats | None:
    """Find duplicate patients among `rows`, or return None.

    `outcome` holds the follow-up time or other outcome of each of those rows, and `analysed` names the marker or other
    columns of the analysis. If `patient` is given, no other column is considered as an id.
    """
    return _search(table, patient_id_columns(table, patient), rows, patient, outcome, analysed)


def refuse_repeated_patients(
    table: pd.DataFrame,
    rows: Ints,
    patient: Hashable | None,
    outcome: Floats | None = None,
    marker: Hashable | None = None,
) -> None:
    """Raise `InputError` if `find_repeats` finds duplicate patients, or if TCGA normal tissue is among the tumours."""
    sources = patient_id_columns(table, patient)
    if (repeats := _search(table, sources, rows, patient, outcome, [marker])) is not None:
        raise repeats.question()
    if patient is not None or outcome is None or (samples := tcga_samples(sources)) is None:
        return
    # An outcome with two classes may be tumour versus normal.
    if (normals := int(spellings.normals_among_tumours(samples[rows]).sum())) and np.unique(outcome).size > 2:
        raise InputError(
            f"Among the tumours, TCGA's barcodes show {count_of(normals, 'sample')} of normal tissue.",
            answers=[Answer("Exclude them", {"one_row_each": True}), Answer("Keep them", {"patient": EACH_ROW})],
        )


def tcga_samples(sources: list[pd.Series]) -> pd.Index | None:
    """Return each row's TCGA sample barcode, if one of these columns of ids has them."""
    return next((id_texts(pd.Index(ids)) for ids in sources if holds_samples(ids)), None)


def cell_codes(column: pd.Series, rows: Ints) -> Ints:
    """Number the distinct cells in some rows of a column, with -1 for a blank."""
    cells = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    try:
        return pd.factorize(cells.take(rows))[0]
    except TypeError:  # Cells such as lists are not hashable.
        return cell_codes(column.astype(str), rows)


def _search(
    table: pd.DataFrame,
    sources: list[pd.Series],
    rows: Ints,
    patient: Hashable | None,
    outcome: Floats | None,
    analysed: Sequence[Hashable],
) -> Repeats | None:
    for ids in sources:
        codes = _patient_codes(ids, rows)
        # A yes/no column that happens to be called "patient" is not an id.
        if codes.max() + 1 < np.count_nonzero(codes >= 0) and (patient is not None or codes.max() >= 2):
            note = "The samples of a TCGA patient share their first 12 characters. " if holds_samples(ids) else ""
            return Repeats(codes, ids.iloc[rows], note)
        if codes.min() >= 0 and _is_registry_id(ids):
            outcome = None
    if patient is None and (named := _repeated_names(table, rows)):
        return named
    if outcome is None or (np.diff(np.sort(outcome, kind="stable")) > 0).all():
        return None
    follow_up = pd.factorize(outcome)[0]
    for ids in sources:
        if respelled := _repeats_in_other_spellings(ids, rows, follow_up):
            return respelled._replace(is_inferred=patient is None and ids.name is not None)
    return _infer_repeats(table, rows, outcome, follow_up, analysed) if patient is None else None


def _patient_codes(ids: pd.Series, rows: Ints) -> Ints:
    if holds_barcodes(ids):
        return cell_codes(pd.Series(patient_ids(ids)), rows)
    # Sorting the hashes of a long text column shows that it is unique faster than factorising it does.
    is_long_text = len(ids) >= _REGISTRY_ROWS and ids.dtype == object and pd.api.types.is_string_dtype(ids)
    if is_long_text and np.diff(np.sort(np.fromiter(map(hash, ids.to_numpy()), np.int64, len(ids)))).all():
        return np.arange(rows.size)
    codes = cell_codes(ids, rows)
    if ids.dtype.kind == "O" and (counts := np.bincount(codes + 1)[1:]).max(initial=0) > 1:
        # A dash or a word such as "unknown" is no id. If it repeats, it is among the most frequent values.
        for code in np.argsort(-counts)[:_PLACEHOLDERS_SOUGHT]:
            cell = ids.iloc[rows[np.argmax(codes == code)]]
            if read_cell(cell).kind == "unknown" or not any(map(str.isalnum, str(cell))):
                ids = ids.mask(np.isin(np.arange(len(ids)), rows[codes == code]))
        return cell_codes(ids, rows)
    return codes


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


def _is_registry_id(ids: pd.Series) -> bool:
    """Return whether a large table has a patient id that is not merely a row counter, and so can be believed."""
    if len(ids) < _REGISTRY_ROWS or not _names_patients(ids.name, _EXPLICIT_PATIENT_HEADING):
        return False
    return not (is_real_dtype(ids.dtype) and ids.max() - ids.min() < len(ids))


def _repeated_names(table: pd.DataFrame, rows: Ints) -> Repeats | None:
    for at, heading in enumerate(table.columns[:_MAX_COLUMNS].tolist()):
        if _names_patients(heading, _NAME_HEADING):
            codes = cell_codes(table.iloc[:, at], rows)
            if _MIN_VALUES <= codes.max() + 1 < (1 - _MAX_SHARED_NAMES) * np.count_nonzero(codes >= 0):
                return Repeats(codes, table.iloc[rows, at], "Too many names repeat for a coincidence. ", True)
    return None


def _repeats_in_other_spellings(ids: pd.Series, rows: Ints, follow_up: Ints) -> Repeats | None:
    if ids.dtype.kind != "O" or rows.size >= _REGISTRY_ROWS:
        return None
    ids = ids.iloc[rows]
    similar = np.where(ids.isna(), -1, spellings.similar_id_codes(ids.tolist()))
    # Ids such as 1-23 and 12-3 belong to different patients, who seldom have the same follow-up.
    if not evidence.behaves_like_id(similar, follow_up):
        return None
    codes = np.where(similar < 0, -1, evidence.combine(similar, follow_up))
    return Repeats(codes, ids, "Ids that differ only in their spelling have the same outcome. ")


def _infer_repeats(
    table: pd.DataFrame, rows: Ints, outcome: Floats, follow_up: Ints, analysed: Sequence[Hashable]
) -> Repeats | None:
    found, measured, shared, varied = [], [], [follow_up], []
    for name, cells in _searched_columns(table).items():
        codes = cell_codes(cells, rows)
        if np.array_equal(codes, follow_up):
            continue
        if evidence.behaves_like_id(codes, follow_up) and not evidence.measures_time(cells.iloc[rows], outcome):
            reason = "Rows with the same value in this column also have the same outcome. "
            found.append(Repeats(codes, cells.iloc[rows], reason, is_inferred=True))
        if name in analysed:
            measured.append(codes)
        # Row counters and sample ids are ignored, because they differ even between duplicate rows.
        if codes.max() + 1 < rows.size or name in analysed or cells.dtype.kind == "f":
            shared.append(codes)
            varied += [cells] if codes.max() + 1 >= _MIN_VALUES else []
    if found:
        # The id explains more repeats than the number of a diagnosis does, and joins fewer patients than a birthday.
        return min(found, key=lambda each: (evidence.combine(each.patients, follow_up).max(), -each.patients.max()))
    if any(codes.max() + 1 == rows.size for codes in measured):
        return None
    patients = evidence.patients_in_multiples([*measured, follow_up] if measured else shared)
    if patients is None:
        patients = evidence.patients_in_identical_rows(shared)
        # Unrelated patients are often identical if the table has only measures of time and a few categories.
        if patients is not None and all(evidence.measures_time(cells.iloc[rows], outcome) for cells in varied):
            return None
    reason = "Identical rows occur far more often than would be expected by chance. "
    return None if patients is None else Repeats(patients, None, reason, is_inferred=True)
