"""Recognising a row of units, or a second row of names, between the header and the data."""

import re
from collections.abc import Sequence

from xtile_widget.data.text import fold_label, fold_labels
from xtile_widget.data.vocabulary.layout import UNITS
from xtile_widget.data.vocabulary.missing import MISSING_ABBREVIATIONS, NA_VALUES
from xtile_widget.files.cells import looks_numeric

_UNITS = fold_labels(UNITS)
_NO_UNIT = ("-", "–", "—", "/", "－")
_MISSING_ABBREVIATIONS = fold_labels(MISSING_ABBREVIATIONS.split(", "))
# This matches %, anything in brackets, ×10^9/L, or a legend such as 0/1 or 1=dead.
_UNIT_SHAPE = re.compile(r"[%％‰℃]|[(\[（【].+[)\]）】]|[×x*]?\s*10\D?.*/.+|0\s*/\s*1|1\s*/\s*[02]|\d\s*=\s*\D.*")


def holds_units(row: Sequence[str], below: Sequence[Sequence[str]], is_matrix: bool) -> bool:
    """Return whether a row has no numbers, and has units or names above the numeric columns."""
    if any(map(looks_numeric, row)):
        return False
    over_numbers = [cell for at, cell in enumerate(row) if _holds_numbers(below, at)]
    words = [cell for cell in over_numbers if cell not in NA_VALUES and cell not in _NO_UNIT]
    if set(row) <= {"", *_NO_UNIT}:
        return bool(over_numbers)
    if 2 * sum(map(_is_unit, words)) >= len(words) > 0:
        return True
    # A patient without values repeats a few words, whereas a row of names has a different word in each column.
    names = {word for word in words if word[0].isalpha()}
    return not is_matrix and len(names) == len(over_numbers) >= 3


def _holds_numbers(rows: Sequence[Sequence[str]], at: int) -> bool:
    cells = [row[at] for row in rows if at < len(row) and row[at] not in NA_VALUES]
    return 2 * sum(map(looks_numeric, cells)) > len(cells)


def _is_unit(cell: str) -> bool:
    if fold_label(cell) in _MISSING_ABBREVIATIONS:
        return False
    parts = [part for part in map(fold_label, re.split("[/／]", cell)) if part]
    return _UNIT_SHAPE.fullmatch(cell) is not None or (bool(parts) and parts[-1] in _UNITS)
