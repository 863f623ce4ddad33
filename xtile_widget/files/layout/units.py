"""Recognising a row of units, or a second row of names, between the header and the data."""

import re
from collections.abc import Sequence

from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.values.cells import unit_key
from xtile_widget.data.vocabulary.missing import NA_VALUES
from xtile_widget.data.vocabulary.values import UNITS
from xtile_widget.files.cells import looks_numeric

BRACKETS = "()[]（）【】"
_NO_UNIT = {"", "-", "–", "—", "/", "－"}
_PER_LITRE_OR_LEGEND = re.compile(r".*/[dμu]?l|0/1|1/[02]|\d=\D.*")


def holds_units(number: int, row: Sequence[str], below: Sequence[Sequence[str]], is_matrix: bool) -> bool:
    """Return whether the row below the header holds units. Raise `InputError` if it may hold units or a patient."""
    if any(map(looks_numeric, row)):
        return False
    over_numbers = [cell for at, cell in enumerate(row) if _holds_numbers(below, at)]
    if set(row) <= _NO_UNIT:
        return bool(over_numbers)
    words = [cell for cell in over_numbers if cell not in NA_VALUES and cell not in _NO_UNIT]
    # A digit outside a unit belongs to an id, a date or a value.
    if words and all(map(_is_unit, words + [cell for cell in row if any(map(str.isdigit, cell))])):
        return True
    # A patient without values repeats a few words, whereas a row of names has a different word in each column.
    are_names = len({word for word in words if not word[0].isdigit()}) == len(over_numbers) >= 3
    lacks_id = not row[0] and all(other[0] for other in below)
    # In a matrix, a row of text is treated as annotation once the orientation is known.
    if words and not is_matrix and (are_names or lacks_id or any(map(_is_unit, words))):
        raise InputError(
            f"Row {number} has {list_some(map(quote, words), len(words))} where the other rows have numbers, so it "
            "may hold units or descriptions instead of data. Use ",
            Option("unit_rows", 1),
            " to exclude it, or ",
            Option("unit_rows", 0),
            " to keep it as data.",
        )
    return False


def _holds_numbers(rows: Sequence[Sequence[str]], at: int) -> bool:
    cells = [row[at] for row in rows if at < len(row) and row[at] not in NA_VALUES]
    return 2 * sum(map(looks_numeric, cells)) > len(cells)


def _is_unit(cell: str) -> bool:
    key = unit_key(cell.strip(BRACKETS))
    return key.rpartition("/")[2] in UNITS or _PER_LITRE_OR_LEGEND.fullmatch(key) is not None
