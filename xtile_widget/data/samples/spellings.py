"""Matching the spellings of one id: TCGA barcodes of any length, names that R has changed, and Ensembl versions."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import count_of, quote
from xtile_widget.data.text import fold_compatible, remove_separators
from xtile_widget.data.vocabulary import ids as known

_BARCODE = re.compile(known.TCGA_BARCODE)
_SUFFIX = re.compile(r"[-_./ ][^\W_]{1,2}$")


def has_ids(index: pd.Index) -> bool:
    """Return whether an index holds ids. Unnamed integers are row numbers, even after filtering or sorting."""
    return index.name is not None or not pd.api.types.is_integer_dtype(index.dtype)


def id_texts(index: pd.Index) -> pd.Index:
    """Return the ids as text, so that 17 in one file matches "17" in another."""
    labels = index.tolist()
    return pd.Index([label.strip() if isinstance(label, str) else quote(label) for label in labels], dtype=object)


def is_barcode(cell: object) -> bool:
    return isinstance(cell, str) and _BARCODE.fullmatch(cell.strip()) is not None


def are_barcodes(texts: pd.Index) -> Flags:
    return np.asarray(_as_arrow_strings(texts).str.fullmatch(known.TCGA_BARCODE), bool)


def truncate_barcodes(texts: pd.Index, length: int = known.TCGA_PATIENT_LENGTH) -> pd.Index:
    """Truncate TCGA barcodes to `length`, in upper case and with hyphens. Other ids are unchanged."""
    is_tcga = are_barcodes(texts)
    if not is_tcga.any():
        return texts
    return texts.where(~is_tcga, _as_arrow_strings(texts).str[:length].str.upper().str.replace("[._]", "-", regex=True))


def sample_codes(texts: pd.Index) -> pd.Index:
    """Return the part of each barcode after the patient, such as "01A-11R", or "" for an id that is not a barcode.

    The code of a primary tumour sorts first.
    """
    return _as_arrow_strings(texts).str[known.TCGA_PATIENT_LENGTH + 1 :].where(are_barcodes(texts), "")


def normals_among_tumours(texts: pd.Index) -> Flags:
    """Flag the barcodes of normal tissue and controls. None is flagged if there are no other sample barcodes."""
    codes = sample_codes(texts).str[:2]
    is_normal = np.asarray(codes.isin(map(str, range(known.TCGA_FIRST_NORMAL_TYPE, known.TCGA_LAST_NORMAL_TYPE + 1))))
    return is_normal & (np.asarray(codes != "") & ~is_normal).any()


def without_versions(texts: pd.Index) -> pd.Index:
    return _as_arrow_strings(texts).str.replace(known.ENSEMBL_WITH_VERSION, r"\1", regex=True).astype(object)


def as_r_names(texts: pd.Index) -> pd.Index:
    """Convert ids as R's read.table converts column names: dots for punctuation, and an X before a leading digit."""
    dotted = _as_arrow_strings(texts).str.replace(r"[ -/:-@]", ".", regex=True)
    return dotted.str.replace(r"^([0-9_])", r"X\1", regex=True).astype(object)


def normalise_ids(texts: pd.Index) -> pd.Index:
    """Return a key that is the same for all spellings of an id, and for all samples of a TCGA patient."""
    return as_r_names(without_versions(truncate_barcodes(texts)))


def similar_id_codes(ids: Sequence[object]) -> Ints:
    """Give one code to ids that differ only in spelling or a short suffix, such as BC-1, bc1, ＢＣ 1 and BC-1-2."""
    texts = [fold_compatible(str(each)).strip() for each in ids]
    whole = set(texts)
    stems = (stem if (stem := _SUFFIX.sub("", text)) in whole else text for text in texts)
    return pd.factorize(np.array([remove_separators(stem) for stem in stems], object))[0]


def respell_genes(features: pd.Index, genes: pd.Index) -> tuple[pd.Index, list[str]]:
    """Rename the features that match one of `genes` only in another spelling. Return the names and any note."""
    texts, wanted = id_texts(features), id_texts(genes).unique()
    absent = wanted[~wanted.isin(texts)]
    if absent.empty:
        return texts, []
    keys = normalise_ids(absent)
    is_unambiguous = ~keys.duplicated(keep=False)
    places = np.where(texts.isin(wanted), -1, keys[is_unambiguous].get_indexer(normalise_ids(texts)))
    changed = np.flatnonzero(places >= 0)
    if not changed.size:
        return texts, []
    spelled = texts.to_numpy(copy=True)
    spelled[changed] = absent[is_unambiguous][places[changed]]
    note = (
        f"Matched {count_of(changed.size, 'gene')} by ignoring Ensembl versions and R's changes to names, "
        f"such as {quote(texts[changed[0]])} to {quote(spelled[changed[0]])}."
    )
    return pd.Index(spelled, dtype=object), [note]


def _as_arrow_strings(texts: pd.Index) -> pd.Index:
    return texts.astype("string[pyarrow]").fillna("")


def are_running_numbers(ids: pd.Index) -> bool:
    """Return whether the ids are consecutive numbers, such as 1 to 300 or P001 to P300, or a subset of those."""
    parts = pd.Series(id_texts(ids.dropna())).str.extract(r"^(\D*)(\d{1,7})$")
    return bool(parts[1].notna().all() and parts[0].nunique() == 1 and parts[1].astype(int).max() <= 20 * len(parts))
