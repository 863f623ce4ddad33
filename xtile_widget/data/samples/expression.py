"""Aligning an expression table with clinical data. The matrix may be memory-mapped, so its values are never read."""

import datetime
import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Hint, Message, Option
from xtile_widget.data.columns import as_spelled, no_such_column, refuse_column_levels
from xtile_widget.data.samples.counts import without_summaries
from xtile_widget.data.samples.ids import join_on_ids, refuse_row_levels, unmatched_notes
from xtile_widget.data.samples.orientation import count_known, find_genes
from xtile_widget.data.samples.spellings import has_ids, id_texts, normalise_ids

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}(?:[-/. ]\d+)?|{_MONTH}[-/ ]\d\d|\d{{4}}-\d\d-\d\d(?:[ T][\d:]+)?|\d\d?[/.]\d\d?[/.]\d{{4}}",
    re.IGNORECASE,
)


class Aligned(NamedTuple):
    """The result of an alignment.

    `frame.iloc[rows, columns]` is the samples x features matrix, and `clinical_rows` holds the position of each sample
    in the clinical table.
    """

    frame: pd.DataFrame
    rows: Ints
    columns: Ints
    clinical_rows: Ints
    notes: tuple[str, ...]


def align_expression(expression: pd.DataFrame, clinical: pd.Index, excluded: pd.Index | None = None) -> Aligned:
    """Join an expression table to clinical ids, and sort the samples by id.

    The samples are on whichever axis holds the clinical ids. `excluded` lists the ids that were removed from the
    clinical table by an inclusion criterion, which are not reported as unmatched.
    """
    check_frame(expression)
    refuse_row_levels(expression.index, "expression table")
    refuse_row_levels(clinical, "clinical table")
    frame, notes = expression, []
    if _samples_are_columns(expression, clinical):
        frame = _transpose(expression, clinical)
        notes.append("The expression table has genes in rows: its column names match the sample ids.")
    join = join_on_ids(frame.index, clinical, ("expression table", "clinical table"), excluded)
    columns, summaries = without_summaries(frame.columns, np.arange(frame.shape[1]))
    notes += [*join.notes, *unmatched_notes(join.only_right, "clinical table")]
    return Aligned(frame, join.left, columns, join.right, (*notes, *feature_notes(frame.columns), *summaries))


def select_features(
    table: pd.DataFrame, features: Iterable[Hashable] | None, outcomes: Iterable[Hashable] = ()
) -> Aligned:
    """Select the `features` of a table that also holds the clinical data. No feature may be among the `outcomes`."""
    check_frame(table)
    if features is None or isinstance(features, str) or not isinstance(features, Iterable):
        raise InputError(
            "With one table, list the columns to search with the option ",
            Option("features"),
            Hint(python=", as in features=['ESR1', 'PGR']"),
            ".",
        )
    names = pd.Index(list(features), dtype=object, tupleize_cols=False).unique()
    if names.empty:
        raise InputError(Option("features"), " is empty. List the columns to search.")
    for absent in names[~names.isin(table.columns)][:1]:
        raise no_such_column(table, absent, "feature")
    for outcome in outcomes:
        if as_spelled(table, outcome) in names:
            raise InputError(
                f"{quote(outcome)} describes the outcome or the patient, so it cannot also be searched. Remove it "
                "from ",
                Option("features"),
                ".",
            )
    columns, notes = without_summaries(table.columns, np.flatnonzero(table.columns.isin(names)))
    rows = np.arange(len(table))
    return Aligned(table, rows, columns, rows, (*notes, *feature_notes(table.columns[columns])))


def check_frame(expression: object) -> None:
    if not isinstance(expression, pd.DataFrame):
        raise InputError(
            f"Expected a pandas DataFrame of samples by features, not {type(expression).__name__}. "
            "Use read_expression(path), or pd.DataFrame(values, index=sample_ids, columns=genes)."
        )
    refuse_column_levels(expression)
    if expression.empty:
        raise InputError(f"The table is empty: it has {len(expression):,} rows and {expression.shape[1]:,} columns.")


def date_like(features: pd.Index) -> list[Hashable]:
    """Return the feature names that look like dates, such as "2-Sep", into which a spreadsheet converts SEPT2."""
    return [
        name
        for name in features.tolist()
        if (_DATE.fullmatch(name) if isinstance(name, str) else isinstance(name, datetime.date))
    ]


def feature_notes(features: pd.Index) -> list[str]:
    notes = []
    if not features.is_unique:
        repeated = features[features.duplicated()].unique()
        notes.append(
            f"Features that share a name are kept apart ({count_of(len(repeated), 'name')}: "
            f"{list_some(map(quote, repeated), len(repeated))})."
        )
    if dates := date_like(features):
        notes.append(
            f"A spreadsheet may have turned {count_of(len(dates), 'gene symbol')} into dates: "
            f"{list_some(map(quote, dates), len(dates), most=30)}. They are kept as written; restore them "
            "from the source."
        )
    return notes


def _samples_are_columns(expression: pd.DataFrame, clinical: pd.Index) -> bool:
    if not has_ids(clinical):
        return False
    # `read_expression` leaves the column axis unnamed, so a name there means that the table was transposed later.
    is_settled = expression.attrs.get("genes_in") is not None and expression.columns.name is None
    genes_in = find_genes(expression.index, expression.columns, clinical, is_settled=is_settled)
    if genes_in is not None:
        return genes_in == "rows"
    in_rows, in_columns = (count_known(axis, clinical) for axis in expression.axes)
    if in_rows and in_columns:
        raise InputError(
            "Are the samples in the rows or the columns of the expression table? The ids of the clinical table match "
            f"{count_of(in_rows, 'row')} and {count_of(in_columns, 'column')}. ",
            Hint(
                python="Put the samples in rows, and give both indexes the same name with .rename_axis('sample').",
                command=Message("Give ", Option("genes_in", "rows"), " or ", Option("genes_in", "columns"), "."),
                app=Message("Choose under ", Option("genes_in"), ", below the expression file's preview."),
            ),
            asks="genes_in",
        )
    return False


def _transpose(expression: pd.DataFrame, clinical: pd.Index) -> pd.DataFrame:
    """Transpose without the annotation columns, which would give every cell object dtype.

    The result is a view if the table is one block of numbers.
    """
    is_text = np.array([dtype.kind == "O" for dtype in expression.dtypes])
    annotation = is_text & ~normalise_ids(id_texts(expression.columns)).isin(normalise_ids(id_texts(clinical)))
    if not annotation.any():
        return expression.T
    if not has_ids(expression.index):
        raise InputError(
            "The expression table has genes in rows, but no names for them. Name the genes with ",
            Hint(
                python=f"expression.set_index({quote(expression.columns[annotation][0])})",
                command=Message(Option("expression_id")),
                app=Message(Option("id")),
            ),
            ".",
            asks="id",
        )
    return expression.loc[:, ~annotation].T
