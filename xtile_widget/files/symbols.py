"""Reading tables that map probes to gene symbols: a platform's annotation, or any table of two columns."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, list_all, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.samples.spellings import has_ids, id_texts
from xtile_widget.data.samples.symbols import SYMBOL_SEPARATOR, genes_in
from xtile_widget.data.text import fold_label, fold_labels
from xtile_widget.data.vocabulary.layout import PROBE_HEADINGS, SYMBOL_HEADINGS
from xtile_widget.files.formats import name_columns
from xtile_widget.files.origin import record_source
from xtile_widget.files.sources import Source
from xtile_widget.files.tables import read_table

_ROWS_SAMPLED = 500
_FIELD_SEPARATOR = " // "


def read_symbols(
    source: Source,
    probe_column: str | None = None,
    symbol_column: str | None = None,
    *,
    name: str | None = None,
    **options: Any,
) -> pd.Series:
    """Read the gene symbol of each probe from GEO's annotation of a platform, or from a table of two columns.

    Parameters
    ----------
    source : path, bytes or buffer
        The file, which may be compressed. Its format is detected from its content.
    probe_column, symbol_column : str, optional
        The names of the two columns. By default they are recognised by their headings.
    name : str, optional
        The name of the file in messages.
    **options
        The options of `read_table`, such as `sheet` and `encoding`.

    Returns
    -------
    Series
        The gene symbol, indexed by probe. Several symbols for one probe are joined by "///", and probes without a
        symbol are excluded.

    Examples
    --------
    >>> xt.read_symbols(b"ID,Gene Symbol\\n205225_at,ESR1\\n208305_at,PGR").to_dict()
    {'205225_at': 'ESR1', '208305_at': 'PGR'}
    """
    return symbols_in(read_annotation(source, name=name, **options), probe_column, symbol_column)


def read_annotation(source: Source, **options: Any) -> pd.DataFrame:
    """Read a table as `read_table` does, but without questions about its layout, since extra rows match no probe."""
    try:
        table = read_table(source, **options)
    except InputError as error:
        if error.asks not in ("header", "unit_rows", "footer") or options.get(error.asks) is not None:
            raise
        return read_annotation(source, **options | {error.asks: 0})
    return table.reset_index(allow_duplicates=True) if has_ids(table.index) else table


def symbols_in(table: pd.DataFrame, probe_column: str | None = None, symbol_column: str | None = None) -> pd.Series:
    if table.shape[1] < 2:
        raise InputError("A table of symbols needs two columns, one of probes and one of their gene symbols.")
    probe_at = None if probe_column is None else _position_of(table, probe_column, "probe_column")
    symbol_at = _find_symbols(table, probe_at) if symbol_column is None else _position_of(table, symbol_column)
    probe_at = _find_probes(table, symbol_at) if probe_at is None else probe_at
    if probe_at == symbol_at:
        raise InputError(Option("probe_column"), " and ", Option("symbol_column"), " must be different columns.")
    pairs = table.iloc[:, [probe_at, symbol_at]].dropna()
    probes, cells = (id_texts(pd.Index(pairs.iloc[:, at])).tolist() for at in (0, 1))
    probe_heading, heading = map(str, pairs.columns)
    if _has_data_for_header(table):
        probes, cells = [probe_heading, *probes], [heading, *cells]
    genes = [_genes_in(cell, heading) for cell in cells]
    if 2 * sum(_FIELD_SEPARATOR in gene for gene in genes) > sum(map(bool, genes)):
        raise InputError(
            f"{quote(heading)} holds Affymetrix's annotation fields, which give gene symbols only under the heading "
            "gene_assignment. Name that column with ",
            Option("symbol_column"),
            ".",
        )
    symbols = pd.Series(genes, pd.Index(probes, name=probe_heading), object)
    symbols = symbols[symbols != ""].rename(heading)
    if symbols.empty:
        raise InputError(
            f"{quote(heading)} holds no gene symbols. Name their column with ", Option("symbol_column"), "."
        )
    if origin := table.attrs.get("source"):
        options = origin["options"] | {"probe_column": probe_column, "symbol_column": symbol_column}
        record_source(symbols, "read_symbols", origin["path"], origin["name"], **options)
    return symbols


def _genes_in(cell: str, heading: object) -> str:
    """Return the symbols in a cell, which in Affymetrix's gene_assignment is "accession // symbol // title // ..."."""
    if _FIELD_SEPARATOR in cell and "geneassignment" in fold_label(heading):
        assignments = (part.split(_FIELD_SEPARATOR) for part in cell.split(SYMBOL_SEPARATOR))
        cell = SYMBOL_SEPARATOR.join(fields[1] for fields in assignments if len(fields) > 1)
    return genes_in(cell)


def _position_of(table: pd.DataFrame, name: Hashable, option: str = "symbol_column") -> int:
    headings = [str(heading) for heading in table.columns]
    if str(name) not in headings:
        raise InputError(Option(option), f" is {quote(name)}, but the columns are {_list_columns(table)}.")
    return headings.index(str(name))


def _list_columns(table: pd.DataFrame) -> str:
    return list_some(map(quote, table.columns), table.shape[1], most=30)


def _find_symbols(table: pd.DataFrame, probe_at: int | None) -> int:
    headings = {at: fold_label(name) for at, name in enumerate(table.columns) if at != probe_at}
    ranks = [[at for at, heading in headings.items() if heading in fold_labels(words)] for words in SYMBOL_HEADINGS]
    ranks.insert(-1, [at for at, heading in headings.items() if "symbol" in heading])
    for places in ranks:
        found = [at for at in places if _may_be_symbols(table.iloc[:, at])]
        if any(not table.iloc[:, at].equals(table.iloc[:, found[0]]) for at in found):
            raise InputError(
                f"{list_all(quote(table.columns[at]) for at in found)} hold different gene symbols. Choose one with ",
                Option("symbol_column"),
                ".",
            )
        if found:
            return found[0]
    if table.shape[1] == 2:
        return max(headings)
    raise InputError(
        f"No heading says that its column holds gene symbols. The columns are {_list_columns(table)}. Name one with ",
        Option("symbol_column"),
        ", or use the platform's .annot file if this one has only accessions.",
    )


def _may_be_symbols(column: pd.Series) -> bool:
    """Return False for a column of mostly numbers or phrases, such as Agilent's GENE and GENE_NAME."""
    cells = [_genes_in(cell, column.name) for cell in id_texts(pd.Index(column.dropna()[:_ROWS_SAMPLED]))]
    firsts = [cell.split(SYMBOL_SEPARATOR)[0].strip() for cell in cells if cell]
    return bool(cells) and 2 * sum(" " in first or first.isdigit() for first in firsts) <= len(firsts)


def _find_probes(table: pd.DataFrame, symbol_at: int) -> int:
    headings = {fold_label(name): at for at, name in reversed(list(enumerate(table.columns))) if at != symbol_at}
    named = (headings[fold_label(word)] for word in PROBE_HEADINGS if fold_label(word) in headings)
    return next(named, min(headings.values()))


def _has_data_for_header(table: pd.DataFrame) -> bool:
    """Return whether the header of a two-column table is really its first probe, because neither heading is known."""
    known = fold_labels([*PROBE_HEADINGS, *name_columns(["", ""])]).union(*map(fold_labels, SYMBOL_HEADINGS))
    return table.shape[1] == 2 and not any(fold_label(name) in known for name in table.columns)
