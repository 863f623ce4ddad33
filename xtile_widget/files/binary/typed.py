"""Formats that store their own column types: SPSS, Stata, SAS, R and Parquet."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from xtile_widget.core.errors import list_some, quote
from xtile_widget.data.rows import as_runs
from xtile_widget.data.vocabulary.missing import MISSING_VALUE_LABELS
from xtile_widget.files import limits
from xtile_widget.files.binary.r_objects import read_r_table
from xtile_widget.files.layout.header import ReadOptions, no_rows_error
from xtile_widget.files.sources import File, reading_as
from xtile_widget.files.text.encodings import ask_encoding

_READERS = {
    "spss": ("read_sav", "SPSS data"),
    "stata": ("read_dta", "Stata data"),
    "sas": ("read_sas7bdat", "SAS data"),
    "xport": ("read_xport", "a SAS transport file"),
}
_MEANS_MISSING = re.compile("|".join(map(re.escape, MISSING_VALUE_LABELS.split(", "))), re.IGNORECASE)


def read_typed(file: File, options: ReadOptions) -> pd.DataFrame:
    if file.kind == "r":
        table = read_r_table(file, options.sheet, options.encoding)
    else:
        table = _read_parquet(file) if file.kind == "parquet" else _read_labelled(file, options)
    if not len(table):
        raise no_rows_error()
    table.attrs["rows"] = as_runs(np.arange(1, len(table) + 1))
    return table


def _read_parquet(file: File) -> pd.DataFrame:
    import pyarrow.parquet

    with reading_as(file, "Parquet"):
        parquet = pyarrow.parquet.ParquetFile(file.stream)
        metadata = parquet.metadata
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        unpacked_size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        limits.check_unpacked(unpacked_size, file.size)
        table = parquet.read().to_pandas()
    table.columns = pd.Index([str(name).strip() for name in table.columns])
    table.attrs = {"notes": [], "labels": {}}
    return table


def _read_stored(file: File, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """Return the stored values and pyreadstat's metadata."""
    import pyreadstat

    reader, what = _READERS[file.kind]
    read = getattr(pyreadstat, reader)
    with reading_as(file, what):
        try:
            _, metadata = read(file.stream, metadataonly=True, encoding=encoding)
            limits.check_shape(metadata.number_rows or 0, metadata.number_columns or 0)
            file.stream.seek(0)
            return read(file.stream, dates_as_pandas_datetime=True, encoding=encoding)
        except (UnicodeError, pyreadstat.ReadstatError) as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                raise ask_encoding(file.name, encoding) from error
            raise


def _read_labelled(file: File, options: ReadOptions) -> pd.DataFrame:
    stored, metadata = _read_stored(file, options.encoding)
    columns = {}
    set_missing: list[str] = []
    kept: list[str] = []
    for name, column in stored.items():
        if metadata.readstat_variable_types[name] == "float":
            column = _float32_to_decimal(column)
        elif metadata.readstat_variable_types[name] == "string":
            column = column.str.strip().where(lambda text: text != "")
        elif column.dtype == object and metadata.readstat_variable_types[name].startswith("int"):
            column = column.infer_objects()
        labels = metadata.variable_value_labels.get(name) if options.value_labels else None
        if labels:
            present = {code: labels[code] for code in column.dropna().unique() if code in labels}
            unknown = [code for code, label in present.items() if _MEANS_MISSING.fullmatch(label.strip())]
            set_missing += [f"{name} = {quote(code)} ({quote(labels[code])})" for code in unknown]
            column = _apply_labels(column.mask(column.isin(unknown)), labels, metadata.variable_measure.get(name))
            if not isinstance(column.dtype, pd.CategoricalDtype):
                kept += [f"{name} = {quote(code)} ({quote(labels[code])})" for code in present if code not in unknown]
        columns[name] = column
    table = pd.DataFrame(columns)
    notes = {
        "These codes were read as missing because of their value labels": set_missing,
        "These codes have value labels but were kept as numbers": kept,
    }
    table.attrs = {
        "notes": [f"{lead}: {list_some(codes, len(codes))}." for lead, codes in notes.items() if codes],
        "labels": {name: label for name, label in metadata.column_names_to_labels.items() if label},
    }
    return table


def _float32_to_decimal(column: pd.Series) -> pd.Series:
    """Convert single-precision values to their shortest decimals.

    Stata stores 0.1 as 0.10000000149, which a cut-point of 0.1 would put in the higher group.
    """
    single = pa.array(column.to_numpy(np.float32))
    return pd.Series(single.cast(pa.string()).cast(pa.float64()).to_numpy(), column.index)


def _apply_labels(column: pd.Series, labels: dict[object, str], measure: str | None) -> pd.Series:
    """Return a categorical if every value has its own label. Otherwise the column is a measurement and is unchanged."""
    codes = sorted(column.dropna().unique())
    names = [labels.get(code, "").strip() for code in codes]
    if not codes or not all(names) or len(set(names)) < len(names):
        return column
    positions = pd.Index(codes).get_indexer(column)
    return pd.Series(pd.Categorical.from_codes(positions, names, ordered=measure == "ordinal"), column.index)
