"""Data frames and matrices in R's .rds and .RData files. The file is parsed, and nothing in it is run."""

import os
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import count
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.files import limits
from xtile_widget.files.binary.dates import DAY, to_dates
from xtile_widget.files.binary.variables import Variable, labelled_table
from xtile_widget.files.layout.header import ReadOptions
from xtile_widget.files.sources import File, reading_as
from xtile_widget.files.text.encodings import ask_encoding

Convert = Callable[[Any], Any]
_COLUMN_ATTRIBUTES = ("class", "levels", "tzone", "units", "label", "labels", "na_values", "na_range")
# The range of seconds in which the system can look up a time zone's offset. Windows knows only 1970 to 3000.
_KNOWN_OFFSETS = (DAY if os.name == "nt" else -3e10, datetime(2999, 12, 31, tzinfo=UTC).timestamp())


def read_r_table(file: File, options: ReadOptions) -> pd.DataFrame:
    tables, sheet = r_tables(file, options), options.sheet
    names = list(tables)
    if not names:
        raise InputError(f"{file.name} holds no data frame or matrix. In R, save one, or write it with write.csv().")
    chosen = names[0] if len(names) == 1 else dict(enumerate(names)).get(sheet) if isinstance(sheet, int) else sheet
    if chosen not in tables:
        listed = list_some(map(quote, names), len(names), most=20)
        raise InputError(f"{file.name} holds several tables: {listed}. Choose one with ", Option("sheet"), ".")
    limits.check_shape(*tables[chosen].shape)
    return tables[chosen]


def r_tables(file: File, options: ReadOptions) -> dict[str, pd.DataFrame]:
    """Return the tables by name: the saved object itself, or the tables in a saved workspace or list."""
    import rdata

    content = file.stream.read()
    with reading_as(file, "R data"):
        parsed = rdata.parser.parse_data(content, extension=".rda" if content.startswith(b"RD") else ".rds")
        encoding = options.encoding or parsed.extra.encoding or "utf-8"
        converter = rdata.conversion.SimpleConverter(_IgnoredClasses(), default_encoding=encoding)
        try:
            return dict(_tables_in(parsed.object, "", converter.convert, options.value_labels))
        except UnicodeError as error:
            raise ask_encoding(file.name, options.encoding) from error


class _IgnoredClasses(dict[str | bytes, Any]):
    """Makes rdata return the underlying vector of any class, since its own conversions lose attributes and names."""

    def get(self, name: object, default: object = None) -> Any:
        return lambda value, _: value


def _pairs(chain: Any, convert: Convert) -> Iterator[tuple[str, Any]]:
    """Yield the names and unconverted objects of a pairlist, which holds a workspace or an object's attributes."""
    while chain is not None and chain.info.type.name == "LIST":
        yield str(convert(chain.tag)), chain.value[0]
        chain = chain.value[1]


def _attribute(stored: Any, name: str, convert: Convert) -> list[Any]:
    found = dict(_pairs(stored.attributes, convert)).get(name)
    return [] if found is None else _to_numpy(convert(found)).tolist()


def _tables_in(stored: Any, name: str, convert: Convert, value_labels: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the tables in an R object. Functions and fitted models are skipped, since some cannot be converted."""
    kind, classes = stored.info.type.name, _attribute(stored, "class", convert)
    parts = _pairs(stored, convert)
    if "data.frame" in classes:
        table = labelled_table(list(_variables(stored, "", convert)), value_labels)
        row_names = _attribute(stored, "row.names", convert)
        yield name, table.set_axis(row_names) if row_names and isinstance(row_names[0], str) else table
    elif kind in ("INT", "REAL") and len(_attribute(stored, "dim", convert)) == 2:
        if hasattr(matrix := convert(stored), "to_pandas"):  # Only a matrix with names is a table.
            table = matrix.to_pandas().rename_axis(index=None, columns=None).rename(columns=str)
            table.attrs = {"notes": [], "labels": {}}
            yield name, table
    elif kind == "VEC" and not classes:
        parts = _elements(stored, convert)
    for part_name, part in parts:
        yield from _tables_in(part, f"{name}${part_name}".removeprefix("$"), convert, value_labels)


def _elements(stored: Any, convert: Convert) -> Iterator[tuple[str, Any]]:
    names = _attribute(stored, "names", convert) or [None] * len(stored.value)
    return ((name or str(number), part) for number, name, part in zip(count(1), names, stored.value))


def _variables(stored: Any, name: str, convert: Convert) -> Iterator[Variable]:
    """Yield the variables of a data frame or of one of its columns, which may itself be a data frame or a matrix."""
    attributes = dict(_pairs(stored.attributes, convert))
    if "data.frame" in _attribute(stored, "class", convert):
        for part_name, part in _elements(stored, convert):
            yield from _variables(part, f"{name}.{part_name}" if name else part_name, convert)
    elif len(shape := _attribute(stored, "dim", convert)) == 2:  # Such as a Surv object, or the result of scale().
        parts = _to_numpy(convert(stored)).reshape(shape, order="F").T
        given = convert(attributes["dimnames"].value[1]) if "dimnames" in attributes else None
        for heading, part in zip(count(1) if given is None else given, parts, strict=False):
            yield Variable(f"{name}.{heading}" if len(parts) > 1 else name, pd.Series(part))
    else:
        known = {key: _attribute(stored, key, convert) for key in _COLUMN_ATTRIBUTES}
        values = pd.Series(_by_class(convert(stored), known))
        if known["na_values"]:
            values = values.mask(values.isin(known["na_values"]))
        if known["na_range"]:
            values = values.mask(values.between(*known["na_range"]))
        label = next(iter(known["label"]), None)
        if known["units"]:
            label = f"{label or name} ({known['units'][0]})"
        texts = _attribute(attributes["labels"], "names", convert) if known["labels"] and not known["levels"] else []
        value_labels = {code: text for code, text in zip(known["labels"], texts, strict=False) if text}
        yield Variable(name, values, label and str(label), value_labels)


def _by_class(vector: Any, attributes: Mapping[str, list[Any]]) -> Any:
    classes = attributes["class"]
    if "POSIXlt" in classes:  # The fields of a calendar date and of the time on the clock.
        year, month, day, hour, minute, second = (
            _to_numpy(vector[field]).astype(float) for field in ("year", "mon", "mday", "hour", "min", "sec")
        )
        months = np.datetime64("1900-01") + (12 * year + month).astype("timedelta64[M]")
        return months + (to_dates((day - 1) * DAY + hour * 3600 + minute * 60 + second) - np.datetime64(0, "s"))
    if "integer64" in classes:  # These are stored in the bits of doubles, and become text because most are ids.
        numbers = np.asarray(vector, np.float64).view(np.int64).tolist()
        return np.array([None if number == -(2**63) else str(number) for number in numbers], object)
    values = _to_numpy(vector)
    if "factor" in classes:
        names = np.array([None, *attributes["levels"]], object)  # Code 0 stands for NA, which may also be a level.
        levels = pd.Index(names).dropna().unique()
        return pd.Categorical(names[np.nan_to_num(values).astype(int)], levels, ordered="ordered" in classes)
    if "POSIXct" in classes:
        return to_dates(values + _utc_offsets(values, next(iter(attributes["tzone"]), None)))
    return to_dates(values, unit=DAY) if "Date" in classes else values


def _utc_offsets(seconds: Floats, zone_name: str | None) -> Floats:
    """Return the seconds by which a time zone is ahead of UTC. As in R, no name means the computer's time zone."""
    zone = ZoneInfo(zone_name) if zone_name else None
    instants, places = np.unique(np.nan_to_num(seconds).clip(*_KNOWN_OFFSETS), return_inverse=True)
    offsets = [datetime.fromtimestamp(instant, UTC).astimezone(zone).utcoffset() for instant in instants.tolist()]
    return pd.to_timedelta(offsets).total_seconds().to_numpy()[places]


def _to_numpy(values: Any) -> np.ndarray:
    """Convert an R vector to an array, with NaN or None for NA."""
    if np.ma.is_masked(values):
        return values.astype(float).filled(np.nan)
    if isinstance(values, list | dict):
        return np.array([str(value) for value in (values.values() if isinstance(values, dict) else values)], object)
    values = np.asarray(values)
    if values.dtype.kind == "f":  # R's NA and haven's tagged NA are signalling NaNs, on which arithmetic warns.
        return np.where(np.isnan(values), np.nan, values)
    if values.dtype.kind not in "OSU":
        return values
    texts = [text.decode() if isinstance(text, bytes) else text for text in values.tolist()]
    return np.array([None if text is None else str(text).strip() or None for text in texts], object)
