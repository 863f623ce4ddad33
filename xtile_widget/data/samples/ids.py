"""Sample and patient ids: joining two tables on them, and catching patients who are listed twice."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Message, Option, Private, Remedy
from xtile_widget.data.columns import get_column

_PATIENT_COLUMN = re.compile(
    r"(bcr)?(patient|subject|participant)(id|identifier|barcode|no|number)?|(p|pat|case|submitter|u?subj)?id"
)
_NAME_THE_IDS = " name the columns of ids, and that both files spell the ids the same way."


class Join(NamedTuple):
    """Row positions of the shared samples in each table, in order of id, and the ids that found no partner."""

    left: Ints
    right: Ints
    only_left: tuple[str, ...]
    only_right: tuple[str, ...]


def has_ids(index: pd.Index) -> bool:
    """Unnamed integers are row numbers, even after filtering or sorting."""
    return index.name is not None or not pd.api.types.is_integer_dtype(index.dtype)


def id_texts(index: pd.Index) -> pd.Index:
    """Ids as text, so that 17 in one file meets "17" in another."""
    return pd.Index([label.strip() if isinstance(label, str) else quote(label) for label in index], dtype=object)


def join_on_ids(left: pd.Index, right: pd.Index, names: tuple[str, str]) -> Join:
    """Match two indexes by sample id, never by position. `names` say what the two tables are."""
    texts = []
    for index, name in zip((left, right), names, strict=True):
        if not has_ids(index):
            raise InputError(
                f"The {name} has ",
                Remedy(python="row numbers for an index", command="no sample ids", app="no sample ids"),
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
                Private(f": {list_some(map(quote, repeated), len(repeated))}"),
                ". Keep one row for each.",
                asks="id",
            )
        texts.append(ids)
    shared = texts[0].intersection(texts[1]).sort_values()
    if shared.empty:
        examples = [list_some(map(quote, ids), len(ids), most=3) for ids in texts]
        raise InputError(
            f"The {names[0]} and the {names[1]} share no sample id. ",
            Private(f"The first has {examples[0]}; the second has {examples[1]}. "),
            Remedy(
                python="Check that each index is the sample id, spelled the same way.",
                command=Message("Check that ", Option("id"), " and ", Option("expression_id"), _NAME_THE_IDS),
                app=Message("Check that ", Option("sample_id"), " and ", Option("id"), _NAME_THE_IDS),
            ),
            asks="id",
        )
    only_left, only_right = (tuple(ids.difference(shared)) for ids in texts)
    return Join(texts[0].get_indexer(shared), texts[1].get_indexer(shared), only_left, only_right)


def _how_to_set_ids(table_name: str) -> Remedy:
    if table_name == "expression table":
        command, app = Option("expression_id"), Option("id")
    else:
        command, app = Option("id"), Option("sample_id")
    return Remedy(
        python="Set the sample id with read_table(path, id='sample') or table.set_index('sample').",
        command=Message("Name the column of ids with ", command, "."),
        app=Message("Choose the column of ids under ", app, "."),
    )


def patient_id_columns(table: pd.DataFrame, patient: Hashable | None = None) -> list[pd.Series]:
    """The column `patient` or, by default, the index and each column named like a patient id."""
    if patient is not None:
        return [get_column(table, patient, "patient id")]
    named = [
        table.iloc[:, position]
        for position, name in enumerate(table.columns.tolist())
        if _PATIENT_COLUMN.fullmatch(re.sub(r"[\W_]", "", str(name).casefold()))
    ]
    return [pd.Series(table.index), *named] if has_ids(table.index) else named


def find_repeated_patients(
    table: pd.DataFrame, rows: Flags | Ints, patient: Hashable | None = None
) -> pd.Series | None:
    """The ids of the chosen rows, from the first source of patient ids in which some repeat."""
    for source in patient_id_columns(table, patient):
        ids = source.iloc[np.asarray(rows)].dropna()
        distinct = ids.nunique()
        # A yes/no column that happens to be called "patient" identifies nobody.
        if distinct < len(ids) and (patient is not None or distinct > 2):
            return ids
    return None


def refuse_repeated_patients(table: pd.DataFrame, rows: Flags | Ints, patient: Hashable | None = None) -> None:
    ids = find_repeated_patients(table, rows, patient)
    if ids is None:
        return
    repeated = ids[ids.duplicated()].unique()
    unnamed = Remedy(python="The index", command="The id column", app="The id column")
    keep_first = Option("one_row_each", True)
    raise InputError(
        unnamed if ids.name is None else quote(ids.name),
        f" lists {count_of(len(repeated), 'patient')} more than once ({len(ids):,} rows for {ids.nunique():,} patients",
        Private(f": {list_some(map(quote, repeated), len(repeated), most=3)}"),
        "), so they would count twice. ",
        Remedy(
            python=Message("Keep one row for each patient, as ", keep_first, " does in XTile and screen"),
            command=Message("Keep one row for each patient with ", keep_first),
            app=Message("Tick ", keep_first),
        ),
        ", or name the true patient id with the option ",
        Option("patient"),
        ".",
    )
