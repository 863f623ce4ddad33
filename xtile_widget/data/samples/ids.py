"""Joining two tables on their sample ids."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Hint, Message, Option, Private
from xtile_widget.data.samples import spellings
from xtile_widget.data.samples.spellings import has_ids, id_texts, normalise_ids
from xtile_widget.data.vocabulary.ids import TCGA_PATIENT_LENGTH

_NAME_THE_IDS = " name the columns of ids, and that both files spell the ids the same way."


class Join(NamedTuple):
    """The row positions of the shared samples in each table, sorted by id.

    `notes` say how the ids were matched, and which samples only the left table has. `only_right` are the unmatched ids
    of the right table.
    """

    left: Ints
    right: Ints
    only_right: pd.Index
    notes: tuple[str, ...]


class _Keys(NamedTuple):
    """The ids of two tables in a common spelling, with notes on the conversion. An excluded row has a missing key."""

    left: pd.Index
    right: pd.Index
    notes: tuple[str, ...] = ()

    @property
    def shared(self) -> pd.Index:
        return self.left.dropna().intersection(self.right.dropna())


def refuse_row_levels(index: pd.Index, name: str) -> None:
    """Raise `InputError` if a table whose rows are matched by label has a MultiIndex."""
    if isinstance(index, pd.MultiIndex):
        raise InputError(
            f"The index of the {name} is a MultiIndex, but its rows are matched by a single label. Keep the level "
            "that identifies them, as in table.index = table.index.get_level_values(0)."
        )


def join_on_ids(left: pd.Index, right: pd.Index, names: tuple[str, str], excluded: pd.Index | None = None) -> Join:
    """Match two indexes by sample id and never by position.

    `names` are the names of the two tables in messages. `excluded` lists the ids that an inclusion criterion removed
    from the right table, which are not reported as unmatched.
    """
    texts = []
    for index, name in zip((left, right), names, strict=True):
        refuse_row_levels(index, name)
        if not has_ids(index):
            raise InputError(
                f"The {name} has ",
                Hint(python="row numbers for an index", command="no sample ids", app="no sample ids"),
                ", and tables are never matched by position. ",
                _how_to_set_ids(name),
                asks="id",
            )
        ids = id_texts(index)
        if index.hasnans:
            raise InputError(f"The {name} has {count_of(index.isna().sum(), 'row')} with no id.", asks="id")
        repeated = ids[ids.duplicated()].unique()
        if len(repeated):
            raise InputError(
                f"The {name} repeats {count_of(len(repeated), 'sample id')}",
                private_ids(repeated),
                ". Keep one row for each",
                *([", as ", Option("one_row_each", True), " does."] if name == "clinical table" else ["."]),
                asks="one_row_each" if name == "clinical table" else "id",
            )
        texts.append(ids)
    keys = max(_spellings(texts[0], texts[1], names), key=lambda keys: len(keys.shared))
    shared = keys.shared.sort_values()
    if shared.empty:
        examples = [list_some(map(quote, ids), len(ids), most=3) for ids in texts]
        raise InputError(
            f"The {names[0]} and the {names[1]} share no sample id. ",
            Private(f"The first has {examples[0]}; the second has {examples[1]}. "),
            Hint(
                python="Check that each index is the sample id, spelled the same way.",
                command=Message("Check that ", Option("id"), " and ", Option("expression_id"), _NAME_THE_IDS),
                app=Message("Check that ", Option("sample_id"), " and ", Option("id"), _NAME_THE_IDS),
            ),
            asks="id",
        )
    rows, unmatched = [], []
    for ids, own in zip(texts, (keys.left, keys.right), strict=True):
        is_used = own.notna()
        rows.append(np.flatnonzero(is_used)[own[is_used].get_indexer(shared)])
        unmatched.append(ids[is_used & ~own.isin(shared)].sort_values())
    only_left, only_right = unmatched
    if excluded is not None and len(excluded) and len(only_left):
        only_left = only_left[~normalise_ids(only_left).isin(normalise_ids(id_texts(excluded)))]
    return Join(rows[0], rows[1], only_right, (*keys.notes, *unmatched_notes(only_left, names[0])))


def unmatched_notes(ids: pd.Index, table_name: str) -> list[str]:
    """A sentence on the samples that were excluded because only one table has them, if there are any."""
    note = Message(f"Excluded {count_of(len(ids), 'sample')} found only in the {table_name}", private_ids(ids), ".")
    return [note] if len(ids) else []


def private_ids(ids: pd.Index) -> Private:
    """A colon and the first few ids, for the end of a clause. Reports omit them."""
    return Private(f": {list_some(map(quote, ids), len(ids))}")


def _spellings(left: pd.Index, right: pd.Index, names: tuple[str, str]) -> Iterator[_Keys]:
    """Yield the ids in each possible common spelling, the strictest first. The ids of a table always stay unique."""
    yield _Keys(left, right)
    if left.isin(right).all() or right.isin(left).all():
        return
    for respell, note in (
        (spellings.without_versions, "Ensembl ids were matched without their versions."),
        (spellings.as_r_names, "Ids were matched as R rewrites them, with dots for hyphens and an X before a digit."),
    ):
        keys = _Keys(respell(left), respell(right), (note,))
        if keys.left.is_unique and keys.right.is_unique:
            yield keys
    barcodes = [ids[spellings.are_barcodes(ids)] for ids in (left, right)]
    if all(map(len, barcodes)):
        length = min(min(map(len, each)) for each in barcodes)
        (left, left_notes), (right, right_notes) = map(_one_barcode_each, (left, right), (length, length), names)
        part = "patient" if length == TCGA_PATIENT_LENGTH else "sample"
        note = f"TCGA barcodes were matched by their first {length} characters, which name the {part}."
        yield _Keys(left, right, (note, *left_notes, *right_notes))


def _one_barcode_each(ids: pd.Index, length: int, name: str) -> tuple[pd.Index, list[str]]:
    """Truncate TCGA barcodes to `length`. Of barcodes that become equal, only the first tumour sample is kept."""
    keys, notes = spellings.truncate_barcodes(ids, length), []
    if length == TCGA_PATIENT_LENGTH and (is_normal := spellings.normals_among_tumours(ids)).any():
        keys = keys.where(~is_normal)
        notes.append(f"Excluded {count_of(is_normal.sum(), 'sample')} of normal tissue in the {name}.")
    order = spellings.sample_codes(ids).argsort(kind="stable")
    is_additional = keys[order].duplicated()[np.argsort(order)] & keys.notna()
    if is_additional.any():
        notes.append(
            f"Excluded {count_of(is_additional.sum(), 'additional sample')} of the same patients in the {name}. The "
            "first sample in barcode order was kept, which is the primary tumour if there is one."
        )
    return keys.where(~is_additional), notes


def _how_to_set_ids(table_name: str) -> Hint:
    if table_name == "expression table":
        command, app = Option("expression_id"), Option("id")
    else:
        command, app = Option("id"), Option("sample_id")
    return Hint(
        python="Set the sample id with read_table(path, id='sample') or table.set_index('sample').",
        command=Message("Name the column of ids with ", command, "."),
        app=Message("Choose the column of ids under ", app, "."),
    )
