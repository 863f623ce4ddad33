"""Reading a clinical table. A column becomes numeric or dates if all its cells are, and otherwise stays text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import list_some, quote
from xtile_widget.data.rows import as_runs
from xtile_widget.data.samples.spellings import has_ids, id_texts
from xtile_widget.data.vocabulary.missing import NA_VALUES
from xtile_widget.files.cells import (
    NumberStyle,
    TextBlock,
    blank_missing,
    is_missing,
    looks_numeric,
    parse_block,
    standard_spelling,
    to_mask,
)
from xtile_widget.files.formats import find_id, name_columns, open_content
from xtile_widget.files.layout.header import ReadOptions, TextTable
from xtile_widget.files.origin import record_source
from xtile_widget.files.sources import Source
from xtile_widget.files.text import geo
from xtile_widget.files.writing import unescape

_LARGEST_EXACT = 2**53
_CELLS_SAMPLED = 2_000
_FEW_COLUMNS = 64


def read_table(
    source: Source,
    id: str | None = None,
    sheet: str | int | None = None,
    *,
    name: str | None = None,
    header: int | None = None,
    unit_rows: int | None = None,
    footer: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    value_labels: bool = True,
) -> pd.DataFrame:
    """Read a table from delimited text, Excel, SPSS, Stata, SAS, R or Parquet, or a GEO series matrix's samples.

    Parameters
    ----------
    source : path, bytes or buffer
        The file, which may be compressed. Its format is detected from its content.
    id : str, optional
        The column that becomes the index, as text.
    sheet : str or int, optional
        The name of a sheet, or its position counted from 0. It is required if the file holds several tables.
    name : str, optional
        The name of the file in messages.
    header : int, optional
        The row of column names, counted from 1, or 0 if there is none. By default it is detected.
    unit_rows, footer : int, optional
        The numbers of non-empty rows to exclude below the header and at the end of a text file or sheet. By default,
        rows that cannot be data are excluded, and a doubtful row raises `InputError`.
    separator, decimal : str, optional
        The character between cells, and the decimal mark ("." or ","). By default both are detected.
    encoding : str, optional
        The text encoding, such as "cp1252". The default is UTF-8.
    value_labels : bool
        Whether to replace the codes in an SPSS, Stata or R file with their value labels.

    Returns
    -------
    DataFrame
        `attrs["notes"]` says what the reader did, and `attrs["labels"]` holds the descriptions of columns.
        If rows below the header were excluded, `attrs["skipped"]` counts them by reason.

    Examples
    --------
    >>> xt.example().to_csv("cohort.csv", index=False)
    >>> xt.read_table("cohort.csv").shape
    (686, 10)
    """
    options = ReadOptions(sheet, header, unit_rows, footer, separator, decimal, encoding, value_labels)
    with open_content(source, name, options, is_matrix=False) as (table, is_geo):
        if isinstance(table, TextTable):
            table = _build_table(table, geo.SAMPLE_ID if is_geo and id is None else id)
        elif id is not None:
            table = index_by(table, id)
    if is_geo:
        del table.attrs["rows"]  # The samples of a series matrix are columns of the file, so they have no row numbers.
    given = options._asdict() | {"value_labels": None if value_labels else False}
    return record_source(table, "read_table", source, name, id=id, **given)


def index_by(table: pd.DataFrame, id: str) -> pd.DataFrame:
    if has_ids(table.index):
        table = table.reset_index(allow_duplicates=True)
    position = find_id(table.columns.tolist(), id)
    ids = pd.Index(table.iloc[:, position])
    indexed = table.iloc[:, np.arange(table.shape[1]) != position]
    return indexed.set_axis(pd.Index(id_texts(ids).where(ids.notna()).tolist(), name=ids.name))


def _build_table(raw: TextTable, id: str | None) -> pd.DataFrame:
    given, notes, labels = raw.header.names, raw.header.notes, raw.header.labels
    names = name_columns(unescape(pa.array(given, pa.string())).to_pylist())
    id_at = None if id is None else find_id(names, id)
    blocks = list(raw.blocks)
    values, is_numeric = _read_numbers(blocks, np.arange(len(names)) != id_at, raw.style)
    is_whole = is_numeric.copy()
    is_whole[is_whole] = _are_whole(values[is_whole, :100])  # The first rows rule out most columns cheaply.
    is_whole[is_whole] = _are_whole(values[is_whole])

    def text(position: int) -> pa.Array:
        return pa.concat_arrays([block.column(position) for block in blocks])

    unnamed = [at for at, name in enumerate(given) if not name]
    empty = {at for at in unnamed if not pc.max(pc.binary_length(text(at))).as_py()}
    kept = np.array([at != id_at and at not in empty for at in range(len(names))])
    coded = {at: _dictionary_encode(text(at)) for at in np.flatnonzero(kept & ~is_numeric).tolist()}
    texts = {at: _text_column(cells, raw.style, at in raw.date_columns) for at, cells in coded.items()}
    table = _assemble(values, np.flatnonzero(kept & is_whole), np.flatnonzero(kept & is_numeric & ~is_whole), texts)
    table.columns = pd.Index([names[at] for at in table.columns])
    if id_at is not None:
        table.index = id_index(text(id_at), names[id_at])

    if generated_names := [quote(names[at]) for at in unnamed if at not in empty]:
        notes.append(f"Columns without a name are called {list_some(generated_names, len(generated_names))}.")
    with_missing = [at for at in np.flatnonzero(is_numeric & ~is_whole).tolist() if np.isnan(values[at]).any()]
    searched = [cells.dictionary for cells in coded.values()] + [text(at) for at in with_missing]
    words = sorted({word for cells in searched for word in _missing_words(cells)} - {""})
    if words:
        notes.append(f"Read as missing: {list_some(map(quote, words), len(words), most=8)}.")
    rows = as_runs(np.concatenate([block.numbers for block in blocks]))
    table.attrs = {"notes": notes, "labels": labels, "rows": rows}
    if raw.header.skipped:
        table.attrs["skipped"] = raw.header.skipped
    if raw.percents:
        table.attrs["percents"] = [names[at] for at in raw.percents]
    return table


def id_index(cells: pa.Array, name: str | None) -> pd.Index:
    """Return the ids exactly as spelled. Only an empty id is missing, because NA may be a patient's initials."""
    return pd.Index(pc.if_else(pc.equal(cells, ""), None, unescape(cells)).to_pandas(), name=name)


def _assemble(values: Floats, whole: Ints, fractional: Ints, texts: dict[int, pd.Series]) -> pd.DataFrame:
    """Combine the integer, float and text columns in the file's order, with their positions as names."""
    parts = [
        pd.DataFrame(values[whole].astype(np.int64).T, columns=whole, copy=False),
        pd.DataFrame(values[fractional].T, columns=fractional, copy=False),
        pd.DataFrame(texts, index=pd.RangeIndex(values.shape[1]), copy=False),
    ]
    if len(values) < _FEW_COLUMNS:  # `pd.concat` copies each text, which is slow in a long table.
        return pd.DataFrame(dict(sorted(pair for part in parts for pair in part.items())), parts[2].index, copy=False)
    return pd.concat(parts, axis=1).sort_index(axis=1)


def _missing_words(cells: pa.Array) -> list[str]:
    return cells.filter(is_missing(cells)).unique().to_pylist()


def _are_whole(values: Floats) -> Flags:
    return ((values == np.rint(values)) & (np.abs(values) < _LARGEST_EXACT)).all(axis=1)


def _read_numbers(blocks: list[TextBlock], wanted: Flags, style: NumberStyle | None) -> tuple[Floats, Flags]:
    """Return the numbers with shape (columns, rows), and a mask of the columns that are entirely numeric."""
    values = np.zeros((len(wanted), sum(block.rows for block in blocks)))
    start = 0
    for block in blocks:
        parsed = parse_block(block, wanted, style)
        wanted = wanted & ~parsed.is_text.any(axis=1)
        wanted &= ~_hold_digit_strings(block, parsed.values, wanted)
        # Text columns are not written, so their pages of memory are never allocated.
        rows = slice(None) if wanted.all() else wanted
        values[rows, start : start + block.rows] = parsed.values[rows]
        start += block.rows
    return values, wanted


def _hold_digit_strings(block: TextBlock, values: Floats, wanted: Flags) -> Flags:
    """Flag the columns with digits that a number would lose: leading zeros, or more than a float can hold."""
    if not wanted.any():
        return wanted
    columns = np.flatnonzero(wanted)
    first, end = columns[0], columns[-1] + 1
    cells, values = block.cells[first * block.rows : end * block.rows], values[first:end]
    lengths = pc.binary_length(cells).to_numpy().reshape(values.shape)
    padded = to_mask(pc.starts_with(cells, "0")).reshape(values.shape) & (lengths > 1) & (values == np.rint(values))
    is_suspect = (padded | (np.abs(values) >= _LARGEST_EXACT)) & wanted[first:end, None]
    suspects = first * block.rows + np.flatnonzero(is_suspect)
    codes = suspects[to_mask(pc.ascii_is_decimal(block.cells.take(suspects)))]
    return np.bincount(codes // block.rows, minlength=len(wanted)) > 0


def _dictionary_encode(cells: pa.Array) -> pa.DictionaryArray:
    """Encode a column so that each distinct cell is processed once. A column that looks unique is not searched."""
    first = cells[:_CELLS_SAMPLED]
    if len(first.unique()) < len(first):
        return cells.dictionary_encode()
    return pa.DictionaryArray.from_arrays(np.arange(len(cells), dtype=np.int32), cells)


def _text_column(coded: pa.DictionaryArray, style: NumberStyle | None, may_be_dates: bool) -> pd.Series:
    """Build a column of dates or text.

    If most cells are numbers they are rewritten with a decimal point, so that a later error lists only the real text.
    """
    distinct = coded.dictionary
    column = _as_dates(distinct) if may_be_dates else None
    if column is None:
        can_change = style is not None and pc.ascii_is_decimal(distinct).false_count > 0
        if can_change and 2 * sum(map(looks_numeric, sample := _sample_non_missing(coded))) > len(sample):
            distinct = standard_spelling(distinct, style)
        column = unescape(blank_missing(distinct)).to_pandas(deduplicate_objects=False)
    return pd.Series(column.values.take(coded.indices.to_numpy()), dtype=column.dtype, copy=False)


def _as_dates(cells: pa.Array) -> pd.Series | None:
    """Convert the cells to dates, or return None if any cell is not a date."""
    try:
        return blank_missing(cells).cast(pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None


def _sample_non_missing(cells: pa.Array) -> list[str]:
    return [cell for cell in cells[:: 1 + len(cells) // 200].to_pylist() if cell not in NA_VALUES]
