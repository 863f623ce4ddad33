"""Reading an expression matrix as samples x features, whichever orientation the file has."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Hint, Option
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.rows import as_runs
from xtile_widget.data.samples.counts import DECLARES_COUNTS, are_summaries
from xtile_widget.data.samples.orientation import GenesIn, find_genes, is_gene_heading, is_sample_heading
from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.data.text import fold_heading
from xtile_widget.files import limits
from xtile_widget.files.cells import parse_block
from xtile_widget.files.formats import find_id, name_columns, open_content
from xtile_widget.files.layout.annotation import GctAnnotation, are_not_genes, describes_genes, has_gene_annotation
from xtile_widget.files.layout.header import ReadOptions, TextTable
from xtile_widget.files.origin import record_source
from xtile_widget.files.sources import Source
from xtile_widget.files.tables import id_index, index_by

_FEATURE_COUNTS_HEADINGS = {"Chr", "Start", "End", "Strand", "Length"}


class Matrix(NamedTuple):
    """The numbers of a file in its own orientation. The few text cells are listed separately with their positions."""

    values: Floats
    rows: pd.Index
    columns: pd.Index
    text_rows: Ints
    text_columns: Ints
    texts: np.ndarray

    def transposed(self) -> "Matrix":
        return Matrix(self.values.T, self.columns, self.rows, self.text_columns, self.text_rows, self.texts)

    def with_columns(self, kept: Flags) -> "Matrix":
        positions = np.flatnonzero(kept)
        if not positions.size:
            raise InputError("The file has no column of numbers, so it is not an expression matrix.")
        # Annotation is usually at the edges, where a slice avoids copying the whole matrix.
        is_run = positions[-1] - positions[0] + 1 == positions.size
        values = self.values[:, positions[0] : positions[-1] + 1] if is_run else self.values[:, kept]
        stays = kept[self.text_columns]
        text_columns = np.searchsorted(positions, self.text_columns[stays])
        return Matrix(values, self.rows, self.columns[kept], self.text_rows[stays], text_columns, self.texts[stays])


def read_expression(
    source: Source,
    id: str | None = None,
    sheet: str | int | None = None,
    *,
    genes_in: GenesIn | None = None,
    samples: Iterable[object] | None = None,
    name: str | None = None,
    header: int | None = None,
    unit_rows: int | None = None,
    footer: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read an expression matrix, with the genes in either the rows or the columns of the file.

    Parameters
    ----------
    source : path, bytes or buffer
        The file, which may be compressed. Its format is detected from its content.
    id : str, optional
        The column that names the file's rows. The default is the first column, or one headed "gene" or "sample".
    genes_in : {"rows", "columns"}, optional
        Whether the genes are in the rows or the columns of the file.
    samples : DataFrame or list, optional
        The clinical table or its sample ids, which identify the axis that holds the samples. Without `genes_in` or
        `samples`, the orientation is inferred from the labels in the file.
    sheet, name, header, unit_rows, footer, separator, decimal, encoding
        As in `read_table`.

    Returns
    -------
    DataFrame
        Samples by features, indexed by sample id. If the orientation cannot be determined, that of the file is kept
        and `attrs["genes_in"]` is None.

    Examples
    --------
    >>> expression.iloc[:, :50].T.to_csv("genes.csv")
    >>> xt.read_expression("genes.csv", samples=clinical).shape
    (200, 50)
    """
    if genes_in not in (None, "rows", "columns"):
        raise InputError(Option("genes_in"), f" must be 'rows' or 'columns', not {quote(genes_in)}.")
    options = ReadOptions(sheet, header, unit_rows, footer, separator, decimal, encoding)
    with open_content(source, name, options, is_matrix=True) as (table, is_geo):
        matrix, row_runs = _from_text(table, id) if isinstance(table, TextTable) else _from_frame(table, id)
        notes = table.header.notes if isinstance(table, TextTable) else table.attrs["notes"]
        declared = table.header.annotation if isinstance(table, TextTable) else None
    if id is None and _are_measurements(matrix.rows):
        raise InputError(
            f"The column {quote(matrix.rows.name or 'column 1')} holds measurements, not the names of samples or "
            "genes. Name the id column with the option ",
            Option("id"),
            Hint(
                python=", or use read_table for a table that has none.",
                command=", or give a table that has none as the only file.",
                app=", or add a table that has none as the clinical file.",
            ),
        )
    asked = genes_in
    has_summaries = are_summaries(matrix.rows).any() or are_summaries(matrix.columns).any()
    declares_counts = bool(has_summaries) or _FEATURE_COUNTS_HEADINGS.issubset(matrix.columns)
    if genes_in is None:
        genes_in = "rows" if is_geo or declared else find_genes(matrix.rows, matrix.columns, _as_ids(samples))
    if genes_in is None and has_gene_annotation(matrix.columns):
        genes_in = "rows"
    if genes_in == "rows":
        matrix = _without_annotation(matrix, declared or GctAnnotation(0, 0), notes)
        matrix = matrix._replace(rows=matrix.rows.rename("sample"), columns=matrix.columns.fillna("").rename(None))
        notes.append("Each row of the file was read as a gene, and each column as a sample.")
    elif genes_in == "columns":
        matrix = _without_columns(matrix, are_not_genes(matrix.columns), "are not genes", notes)
    else:
        notes.append(
            "The file does not say whether its rows are samples or genes. This will be determined from the ids in "
            "the clinical table."
        )
    frame = _to_frame(matrix)
    frame.attrs = {"notes": notes, "labels": {}, "genes_in": genes_in, DECLARES_COUNTS: declares_counts}
    if genes_in != "rows":
        frame.attrs["rows"] = row_runs
        if isinstance(table, TextTable) and table.header.skipped:
            frame.attrs["skipped"] = table.header.skipped
    given = options._asdict() | {"value_labels": None, "genes_in": asked if samples is None else genes_in}
    return record_source(frame, "read_expression", source, name, id=id, **given)


def _default_id(names: list[str]) -> int:
    """Return the position of the id column: the first column, unless only a later one has an id heading."""
    if fold_heading(names[0]).endswith(("id", "name")) or not names[0]:
        return 0
    headed = (at for at, name in enumerate(names) if is_gene_heading(name) or is_sample_heading(name))
    return next(headed, 0)


def _from_text(raw: TextTable, id: str | None) -> tuple[Matrix, str]:
    given = raw.header.names
    names = name_columns(given)
    id_at = _default_id(given) if id is None else find_id(names, id)
    wanted = np.arange(len(names)) != id_at
    values = np.empty((0, len(names)))
    is_filled = np.array([bool(name) for name in given])
    ids, numbers, text_rows, text_columns, texts = [], [], [], [], []
    for block in raw.blocks:
        parsed = parse_block(block, wanted, raw.style)
        start = len(values)
        # Growing in place keeps the peak memory near the size of the result.
        values.resize((start + block.rows, len(names)), refcheck=False)
        values[start:] = parsed.values.T
        cells = np.flatnonzero(parsed.is_text)
        text_rows.append(start + cells % block.rows)
        text_columns.append(cells // block.rows)
        texts.append(block.cells.take(cells).to_numpy(zero_copy_only=False))
        limits.check_limit(sum(map(len, texts)), limits.MAX_TEXT_IN_MATRIX, "cells of text among its numbers")
        ids.append(block.column(id_at).take(np.arange(block.rows)))  # `take` copies, so the block can be freed.
        numbers.append(block.numbers)
        unnamed = ~is_filled
        is_filled[unnamed] = (parsed.is_text[unnamed] | ~np.isnan(parsed.values[unnamed])).any(axis=1)
    if is_filled[-1] and not given[-1] and all(given[:-1]):
        raise InputError(
            "The last column has values but no name, so the names may all sit one column too far left, as when a "
            "file from R is saved by Excel. Move them one column right, or name the last column."
        )
    rows = id_index(pa.concat_arrays(ids), given[id_at] or None)
    matrix = Matrix(values, rows, pd.Index(names), *map(np.concatenate, (text_rows, text_columns, texts)))
    return matrix.with_columns(wanted & is_filled), as_runs(np.concatenate(numbers))


def _are_measurements(ids: pd.Index) -> bool:
    first = ids[:200].dropna()
    decimals = sum(re.fullmatch(r"-?\d*[.,]\d+([eE][-+]?\d+)?", str(label)) is not None for label in first)
    return 2 * decimals > len(first) and not fold_heading(ids.name).endswith(("id", "sample"))


def _from_frame(table: pd.DataFrame, id: str | None) -> tuple[Matrix, str]:
    if id is not None or not has_ids(table.index):
        table = index_by(table, table.columns[_default_id(table.columns.tolist())] if id is None else id)
    numeric = np.array([is_real_dtype(dtype) for dtype in table.dtypes], bool)
    values = np.full(table.shape, np.nan)
    values[:, numeric] = table.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    others = table.iloc[:, ~numeric].to_numpy(object)
    rows, columns = np.nonzero(pd.notna(others))
    matrix = Matrix(values, table.index, table.columns, rows, np.flatnonzero(~numeric)[columns], others[rows, columns])
    return matrix, table.attrs["rows"]


def _as_ids(samples: Iterable[object] | None) -> pd.Index | None:
    if samples is None:
        return None
    return samples.index if isinstance(samples, pd.DataFrame) else pd.Index(list(samples), dtype=object)


def _without_annotation(matrix: Matrix, declared: GctAnnotation, notes: list[str]) -> Matrix:
    """Transpose a matrix with genes in rows to samples x genes, and drop the annotation of both."""
    is_annotation = describes_genes(matrix.columns) | _is_mostly_text(matrix, first_row=declared.rows)
    is_annotation[: declared.columns] = True
    matrix = _without_columns(matrix, is_annotation, "describe the genes", notes).transposed()
    # Rows of text right below the header describe the samples.
    is_annotation = np.logical_and.accumulate(_is_mostly_text(matrix)) | are_not_genes(matrix.columns)
    is_annotation[: declared.rows] = True
    return _without_columns(matrix, is_annotation, "are not genes", notes)


def _is_mostly_text(matrix: Matrix, first_row: int = 0) -> Flags:
    counts = np.bincount(matrix.text_columns[matrix.text_rows >= first_row], minlength=len(matrix.columns))
    for position in np.flatnonzero(counts):
        counts[position] -= np.count_nonzero(~np.isnan(matrix.values[first_row:, position]))
    return counts > 0


def _without_columns(matrix: Matrix, unwanted: Flags, what: str, notes: list[str]) -> Matrix:
    if not unwanted.any():
        return matrix
    names = matrix.columns[unwanted]
    notes.append(f"Excluded because they {what}: {list_some(map(quote, names), len(names))}.")
    return matrix.with_columns(~unwanted)


def _to_frame(matrix: Matrix) -> pd.DataFrame:
    """Build a DataFrame of floats, in which a column that contains any text has object dtype."""
    has_text = np.bincount(matrix.text_columns, minlength=len(matrix.columns)) > 0
    mixed = matrix.values[:, has_text].astype(object)
    places = np.cumsum(has_text) - 1
    mixed[matrix.text_rows, places[matrix.text_columns]] = matrix.texts
    parts = [
        pd.DataFrame(mixed[:, places[start] : places[start] + end - start], dtype=object, copy=False)
        if has_text[start]
        else pd.DataFrame(matrix.values[:, start:end], copy=False)
        for start, end in pairwise([0, *(np.flatnonzero(np.diff(has_text)) + 1), len(has_text)])
    ]
    frame = parts[0] if len(parts) == 1 else pd.concat(parts, axis=1)
    frame.index, frame.columns = matrix.rows, matrix.columns
    return frame
