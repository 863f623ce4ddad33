"""Formats that store their own column types: SPSS, Stata, SAS, R and Parquet."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.rows import as_runs
from xtile_widget.files import limits
from xtile_widget.files.binary.dates import date_scale, to_dates
from xtile_widget.files.binary.r_objects import read_r_table
from xtile_widget.files.binary.variables import Variable, labelled_table
from xtile_widget.files.layout.header import ReadOptions, no_rows_error
from xtile_widget.files.sources import File, reading_as
from xtile_widget.files.text.encodings import ask_encoding

_READERS = {
    "spss": ("read_sav", "SPSS data"),
    "stata": ("read_dta", "Stata data"),
    "sas": ("read_sas7bdat", "SAS data"),
    "xport": ("read_xport", "a SAS transport file"),
}


def read_typed(file: File, options: ReadOptions) -> pd.DataFrame:
    if file.kind == "r":
        table = read_r_table(file, options)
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
        table = parquet.read().to_pandas(date_as_object=False)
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
            # pyreadstat converts dates in only some display formats, and leaves the others as numbers.
            return read(file.stream, disable_datetime_conversion=True, encoding=encoding)
        except (UnicodeError, pyreadstat.ReadstatError) as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                raise ask_encoding(file.name, encoding) from error
            raise


def _read_labelled(file: File, options: ReadOptions) -> pd.DataFrame:
    stored, metadata = _read_stored(file, options.encoding)
    variables = []
    for name, column in stored.items():
        if metadata.readstat_variable_types[name] == "float":
            column = _float32_to_decimal(column)
        elif metadata.readstat_variable_types[name] == "string":
            column = column.str.strip().where(lambda text: text != "")
        elif column.dtype == object and metadata.readstat_variable_types[name].startswith("int"):
            column = column.infer_objects()
        label, value_labels = metadata.column_names_to_labels[name], metadata.variable_value_labels.get(name)
        variables.append(Variable(name, column, label, value_labels, metadata.variable_measure.get(name) == "ordinal"))
    table = labelled_table(variables, options.value_labels)
    for name, display_format in metadata.original_variable_types.items():
        if (scale := date_scale(file.kind, display_format)) and is_real_dtype(table[name].dtype):
            table[name] = to_dates(table[name].to_numpy(float), *scale)
    return table


def _float32_to_decimal(column: pd.Series) -> pd.Series:
    """Convert single-precision values to their shortest decimals.

    Stata stores 0.1 as 0.10000000149, which a cut-point of 0.1 would put in the higher group.
    """
    single = pa.array(column.to_numpy(np.float32))
    return pd.Series(single.cast(pa.string()).cast(pa.float64()).to_numpy(), column.index)
