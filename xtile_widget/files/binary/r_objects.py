"""Data frames and matrices in R's .rds and .RData files. The file is parsed, and nothing in it is run."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.files import limits
from xtile_widget.files.sources import File, reading_as
from xtile_widget.files.text.encodings import ask_encoding

Attributes = Mapping[str, Any]


def read_r_table(file: File, sheet: str | int | None, encoding: str | None) -> pd.DataFrame:
    tables = r_tables(file, encoding)
    names = list(tables)
    if not names:
        raise InputError(f"{file.name} holds no data frame or matrix. In R, save one, or write it with write.csv().")
    chosen = names[0] if len(names) == 1 else dict(enumerate(names)).get(sheet) if isinstance(sheet, int) else sheet
    if chosen not in tables:
        listed = list_some(map(quote, names), len(names), most=20)
        raise InputError(f"{file.name} holds several tables: {listed}. Choose one with ", Option("sheet"), ".")
    table = tables[chosen]
    limits.check_shape(*table.shape)
    table.attrs = {"notes": [], "labels": {}}
    return table


def r_tables(file: File, encoding: str | None = None) -> dict[str, pd.DataFrame]:
    """Return the tables by name: the saved object itself, or the tables in a saved workspace or list."""
    import rdata

    content = file.stream.read()
    with reading_as(file, "R data"):
        parsed = rdata.parser.parse_data(content, extension=".rda" if content.startswith(b"RD") else ".rds")
        converter = rdata.conversion.SimpleConverter(
            _Constructors(), default_encoding=encoding or parsed.extra.encoding or "utf-8"
        )
        try:
            return dict(_tables_in(parsed.object, "", converter.convert))
        except UnicodeError as error:
            raise ask_encoding(file.name, encoding) from error


def _tables_in(stored: Any, name: str, convert: Callable[[Any], Any]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the tables in an R object. Functions and fitted models are skipped, since some cannot be converted."""
    from rdata.conversion import convert_attrs

    while stored.info.type.name == "LIST":  # A workspace is a chain of named objects.
        first, rest = stored.value
        yield from _tables_in(first, str(convert(stored.tag)), convert)
        stored = rest
    if stored.info.type.name not in ("VEC", "INT", "REAL"):
        return
    attributes = convert_attrs(stored, convert)
    if "data.frame" in attributes.get("class", ()) or "dimnames" in attributes:
        if (table := _as_table(convert(stored))) is not None:
            yield name, table
    elif stored.info.type.name == "VEC" and "class" not in attributes:
        for part, part_name in zip(stored.value, attributes.get("names", count(1)), strict=False):
            yield from _tables_in(part, f"{name}${part_name}".removeprefix("$"), convert)


def _as_table(found: Any) -> pd.DataFrame | None:
    if isinstance(found, pd.DataFrame):
        return found
    if getattr(found, "ndim", 0) != 2 or not hasattr(found, "to_pandas"):
        return None
    return found.to_pandas().rename_axis(index=None, columns=None).rename(columns=str)  # A matrix with names.


def _to_numpy(values: Any) -> Any:
    """Convert an R vector to an array, with NaN or None for NA."""
    if isinstance(values, pd.Categorical | pd.DatetimeIndex):
        return values
    if np.ma.is_masked(values):
        return values.astype(float).filled(np.nan)
    if isinstance(values, list):
        return pd.Series([str(value) for value in values]).to_numpy()
    values = np.asarray(values)
    if values.dtype.kind not in "OSU":
        return values
    texts = [text.decode() if isinstance(text, bytes) else text for text in values.tolist()]
    return np.array([None if text is None else str(text).strip() or None for text in texts], object)


def _data_frame(columns: Any, attributes: Attributes) -> pd.DataFrame:
    flat: dict[str, Any] = {}
    for name, column in (columns or {}).items():
        if (inner := _as_table(column)) is not None:  # Such as a Surv object.
            flat |= {f"{name}.{part}": values.to_numpy() for part, values in inner.items()}
        elif not isinstance(column, list) and np.ndim(column) == 2:  # Such as the result of scale().
            parts = _to_numpy(column).T
            flat |= {f"{name}.{at + 1}" if len(parts) > 1 else str(name): part for at, part in enumerate(parts)}
        else:
            flat[str(name)] = _to_numpy(column)
    row_names = np.asarray(attributes["row.names"])
    return pd.DataFrame(flat, index=row_names.tolist() if row_names.dtype.kind == "U" else None)


def _factor(codes: Any, attributes: Attributes) -> pd.Categorical:
    levels = np.asarray(attributes["levels"]).tolist()
    # Code 0 stands for NA, which may also be a level of its own.
    names = np.array([None, *(level.decode() if isinstance(level, bytes) else level for level in levels)], object)
    places = np.nan_to_num(_to_numpy(codes)).astype(int)
    return pd.Categorical(names[places], pd.Index(names).dropna(), ordered="ordered" in attributes["class"])


def _dates(days: Any, _: Attributes) -> pd.DatetimeIndex:
    return pd.to_datetime(_to_numpy(days), unit="D")


def _datetimes(seconds: Any, attributes: Attributes) -> pd.DatetimeIndex:
    zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    return pd.to_datetime(_to_numpy(seconds), unit="s", utc=True).tz_convert(zone).tz_localize(None)


def _long_integers(bits: Any, _: Attributes) -> np.ndarray:
    """Convert bit64 integers, which R stores in the bits of doubles, to text, because they are usually ids."""
    numbers = np.asarray(bits, np.float64).view(np.int64).tolist()
    return np.array([None if number == -(2**63) else str(number) for number in numbers], object)


def _by_class(value: Any, attributes: Attributes) -> Any:
    known = {
        "data.frame": _data_frame,
        "factor": _factor,
        "Date": _dates,
        "POSIXct": _datetimes,
        "integer64": _long_integers,
    }
    for name in attributes["class"]:
        if name in known:
            return known[name](value, attributes)
    return value


class _Constructors(dict[str | bytes, Any]):
    """Gives rdata one constructor for every class, which converts an object by the first of its classes it knows.

    R packages add too many classes to list, such as tibble, data.table and labelled.
    """

    def get(self, name: object, default: object = None) -> Any:
        return _by_class
