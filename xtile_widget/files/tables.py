"""A table of patients, with each column as numbers or dates if all its cells are, and as text otherwise."""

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
    flags,
    is_missing,
    looks_numeric,
    parse_block,
    standard_spelling,
)
from xtile_widget.files.formats import find_id, name_columns, open_content
from xtile_widget.files.layout.header import ReadOptions, TextTable
from xtile_widget.files.origin import noted
from xtile_widget.files.sources import Source
from xtile_widget.files.text import geo
from xtile_widget.files.writing import unescape

_LARGEST_EXACT = 2**53
_CELLS_PROBED = 2_000
_FEW_COLUMNS = 64


def read_table(
    source: Source,
    id: str | None = None,
    sheet: str | int | None = None,
    *,
    name: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    value_labels: bool = True,
) -> pd.DataFrame:
    """Read a table from delimited text, Excel, SPSS, Stata, SAS, R or Parquet, or a GEO series matrix's samples.

    Parameters
    ----------
    source : path, bytes or buffer
        Zipped or not. Its content decides the format.
    id : str, optional
        The column that becomes the index, as text.
    sheet : str or int, optional
        A name, or a position from 0. It is needed where there are several tables.
    name : str, optional
        What messages call the file.
    header : int, optional
        The row of column names, from 1, or 0 for none. Like the next two, it is found unless given.
    separator, decimal : str, optional
        The character between cells, and "." or ",".
    encoding : str, optional
        UTF-8 unless given, such as "cp1252".
    value_labels : bool
        False keeps the codes of SPSS and Stata.

    Returns
    -------
    DataFrame
        `attrs["notes"]` says what the reader did, and `attrs["labels"]` holds the descriptions of columns.

    Examples
    --------
    >>> xt.example().to_csv("cohort.csv", index=False)
    >>> xt.read_table("cohort.csv").shape
    (686, 10)
    """
    options = ReadOptions(sheet, header, separator, decimal, encoding, value_labels)
    with open_content(source, name, options, is_matrix=False) as (table, is_geo):
        if isinstance(table, TextTable):
            table = _build_table(table, geo.SAMPLE_ID if is_geo and id is None else id)
        elif id is not None:
            table = index_by(table, id)
    if is_geo:
        del table.attrs["rows"]  # Its samples are columns of the file.
    given = options._asdict() | {"value_labels": None if value_labels else False}
    return noted(table, "read_table", source, name, id=id, **given)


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
    is_whole[is_whole] = _are_whole(values[is_whole, :100])  # most fractions show early
    is_whole[is_whole] = _are_whole(values[is_whole])

    def text(position: int) -> pa.Array:
        return pa.concat_arrays([block.column(position) for block in blocks])

    unnamed = [at for at, name in enumerate(given) if not name]
    empty = {at for at in unnamed if not pc.max(pc.binary_length(text(at))).as_py()}
    kept = np.array([at != id_at and at not in empty for at in range(len(names))])
    coded = {at: _coded(text(at)) for at in np.flatnonzero(kept & ~is_numeric).tolist()}
    texts = {at: _text_column(cells, raw.style, at in raw.dated) for at, cells in coded.items()}
    table = _assemble(values, np.flatnonzero(kept & is_whole), np.flatnonzero(kept & is_numeric & ~is_whole), texts)
    table.columns = pd.Index([names[at] for at in table.columns])
    if id_at is not None:
        table.index = id_index(text(id_at), names[id_at])

    if called := [quote(names[at]) for at in unnamed if at not in empty]:
        notes.append(f"Columns without a name are called {list_some(called, len(called))}.")
    has_gaps = [at for at in np.flatnonzero(is_numeric & ~is_whole).tolist() if np.isnan(values[at]).any()]
    searched = [cells.dictionary for cells in coded.values()] + [text(at) for at in has_gaps]
    words = sorted({word for cells in searched for word in _missing_words(cells)} - {""})
    if words:
        notes.append(f"Read as missing: {list_some(map(quote, words), len(words), most=8)}.")
    rows = as_runs(np.concatenate([block.numbers for block in blocks]))
    table.attrs = {"notes": notes, "labels": labels, "rows": rows}
    if raw.percents:
        table.attrs["percents"] = [names[at] for at in raw.percents]
    return table


def id_index(cells: pa.Array, name: str | None) -> pd.Index:
    """Ids exactly as spelled. Only an empty one is missing, for NA may be somebody's initials."""
    return pd.Index(pc.if_else(pc.equal(cells, ""), None, unescape(cells)).to_pandas(), name=name)


def _assemble(values: Floats, whole: Ints, fractional: Ints, texts: dict[int, pd.Series]) -> pd.DataFrame:
    """The columns in the file's order, named by their positions."""
    parts = [
        pd.DataFrame(values[whole].astype(np.int64).T, columns=whole, copy=False),
        pd.DataFrame(values[fractional].T, columns=fractional, copy=False),
        pd.DataFrame(texts, index=pd.RangeIndex(values.shape[1]), copy=False),
    ]
    if len(values) < _FEW_COLUMNS:  # Joining copies each text, which is slow in a long table.
        return pd.DataFrame(dict(sorted(pair for part in parts for pair in part.items())), parts[2].index, copy=False)
    return pd.concat(parts, axis=1).sort_index(axis=1)


def _missing_words(cells: pa.Array) -> list[str]:
    return cells.filter(is_missing(cells)).unique().to_pylist()


def _are_whole(values: Floats) -> Flags:
    return ((values == np.rint(values)) & (np.abs(values) < _LARGEST_EXACT)).all(axis=1)


def _read_numbers(blocks: list[TextBlock], wanted: Flags, style: NumberStyle | None) -> tuple[Floats, Flags]:
    """Columns x rows of numbers, and which columns hold nothing else."""
    values = np.zeros((len(wanted), sum(block.rows for block in blocks)))
    start = 0
    for block in blocks:
        parsed = parse_block(block, wanted, style)
        wanted = wanted & ~parsed.is_text.any(axis=1)
        wanted &= ~_hold_codes(block, parsed.values, wanted)
        # The memory of a column of text is never touched.
        rows = slice(None) if wanted.all() else wanted
        values[rows, start : start + block.rows] = parsed.values[rows]
        start += block.rows
    return values, wanted


def _hold_codes(block: TextBlock, values: Floats, wanted: Flags) -> Flags:
    """The columns with digits that a number would not keep: leading zeros, or more than a float holds."""
    if not wanted.any():
        return wanted
    columns = np.flatnonzero(wanted)
    first, end = columns[0], columns[-1] + 1
    cells, values = block.cells[first * block.rows : end * block.rows], values[first:end]
    lengths = pc.binary_length(cells).to_numpy().reshape(values.shape)
    padded = flags(pc.starts_with(cells, "0")).reshape(values.shape) & (lengths > 1) & (values == np.rint(values))
    is_suspect = (padded | (np.abs(values) >= _LARGEST_EXACT)) & wanted[first:end, None]
    suspects = first * block.rows + np.flatnonzero(is_suspect)
    codes = suspects[flags(pc.ascii_is_decimal(block.cells.take(suspects)))]
    return np.bincount(codes // block.rows, minlength=len(wanted)) > 0


def _coded(cells: pa.Array) -> pa.DictionaryArray:
    """Work is done once for each distinct cell. Among ids, looking for equal ones would save nothing."""
    first = cells[:_CELLS_PROBED]
    if len(first.unique()) < len(first):
        return cells.dictionary_encode()
    return pa.DictionaryArray.from_arrays(np.arange(len(cells), dtype=np.int32), cells)


def _text_column(coded: pa.DictionaryArray, style: NumberStyle | None, may_be_dates: bool) -> pd.Series:
    """Where most cells are numbers they get a decimal point, so that an error names only the true text."""
    distinct = coded.dictionary
    column = _as_dates(distinct) if may_be_dates else None
    if column is None:
        can_change = style is not None and pc.ascii_is_decimal(distinct).false_count > 0
        if can_change and 2 * sum(map(looks_numeric, sample := _some_filled(coded))) > len(sample):
            distinct = standard_spelling(distinct, style)
        column = unescape(blank_missing(distinct)).to_pandas(deduplicate_objects=False)
    return pd.Series(column.values.take(coded.indices.to_numpy()), dtype=column.dtype, copy=False)


def _as_dates(cells: pa.Array) -> pd.Series | None:
    """None if any cell is something else, which then keeps the dates beside it as ISO text."""
    try:
        return blank_missing(cells).cast(pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None


def _some_filled(cells: pa.Array) -> list[str]:
    return [cell for cell in cells[:: 1 + len(cells) // 200].to_pylist() if cell not in NA_VALUES]
