"""Parsing one cell as a number with a unit, a limit such as <5, a range, or a word for a missing value."""

import math
import re
from typing import Literal, NamedTuple

from xtile_widget.data.text import fold_cell, fold_compatible, to_half_width
from xtile_widget.data.vocabulary.missing import MISSING_MEASUREMENTS
from xtile_widget.data.vocabulary.values import LESS_OR_MORE_THAN, OR_MORE_OR_LESS, RANGE_WORDS, UNITS

Kind = Literal["number", "<", ">", "≥", "range", "blank", "unknown", "text"]

_MISSING_WORDS = frozenset(MISSING_MEASUREMENTS.split(", "))
_SIGNS: dict[str, Kind] = {"<": "<", "<=": "<", "≤": "<", "≦": "<", ">": ">", ">=": "≥", "≥": "≥", "≧": "≥"}
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_UNIT = r"(?:[x×*]\s?10\S+|(?:[%‰°/℃㎜㎝㎏]|[^\W\d_])\D*?(?:(?<=m)[23])?)?"
_LIMIT_WORDS = "|".join(map(re.escape, OR_MORE_OR_LESS))
_MEASUREMENT = re.compile(rf"(<=|>=|[<>≤≥≦≧])?\s*({_NUMBER})\s*(\+)?\s*({_UNIT}?)\s*({_LIMIT_WORDS})?", re.IGNORECASE)
_RANGE = re.compile(rf"({_NUMBER})\s*({_UNIT}?)\s*(?:{'|'.join(RANGE_WORDS)})\s*({_NUMBER})\s*({_UNIT})")
_WORDED_LIMIT = re.compile("|".join(LESS_OR_MORE_THAN))
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MAX_LENGTH = 60


class Cell(NamedTuple):
    """A parsed cell. `value` is the number, the limit or the midpoint of the range."""

    kind: Kind
    value: float = math.nan
    unit: str = ""


def unit_key(unit: str) -> str:
    """Return the standard spelling of a unit, such as "months" for "Mo."."""
    key = fold_compatible(unit).replace(" ", "").rstrip(".")
    return UNITS.get(key, key)


def is_known_unit(key: str) -> bool:
    return key in UNITS or "/" in key


def read_cell(cell: object) -> Cell:
    try:
        value = float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return _read_text(cell) if isinstance(cell, str) else Cell("text")
    if isinstance(cell, str) and "_" in cell:
        return Cell("text")
    return Cell("unknown") if math.isnan(value) else Cell("number", value)


def _read_text(cell: str) -> Cell:
    text = to_half_width(cell).strip()
    if not text:
        return Cell("blank")
    if fold_cell(text).strip("[]") in _MISSING_WORDS:
        return Cell("unknown")
    if len(text) > _MAX_LENGTH:
        return Cell("text")
    if worded := _WORDED_LIMIT.match(text.lower()):
        text = LESS_OR_MORE_THAN[worded[0]] + text[worded.end() :]
    if match := _RANGE.fullmatch(text):
        low, high = _number(match[1]), _number(match[3])
        is_range = low < high and unit_key(match[2]) in ("", unit_key(match[4]))
        return Cell("range", (low + high) / 2, match[4]) if is_range else Cell("text")
    if match := _MEASUREMENT.fullmatch(text):
        sign, number, plus, unit, words = match.groups()
        kind = _SIGNS.get(sign or OR_MORE_OR_LESS.get((plus or words or "").lower(), ""), "number")
        # Without a unit or sign, 1,5 may be a list: the file reader has already converted decimal commas.
        if not math.isnan(_number(number)) and ("," not in number or unit or kind != "number"):
            return Cell(kind, _number(number), unit)
    return Cell("text")


def _number(text: str) -> float:
    return math.nan if _MAY_BE_THOUSANDS.fullmatch(text) else float(text.replace(",", "."))
