"""The natural order of categories such as stages and grades."""

import re
from collections.abc import Sequence
from typing import Any

from xtile_widget.data.text import fold_compatible, fold_value
from xtile_widget.data.vocabulary.grades import ORDINAL_SCALES

_NUMERALS = ("0", "i", "ii", "iii", "iv")
_STAGE = re.compile(r"(?:[^\W\d_]{3,} )?(0|iv|i{1,3}) ?([a-c]\d?)?[期기]?")
_GRADE = re.compile(r"grade (?:iv|i{1,3})\b")
_NUMBERED = re.compile(r"([^\d<>≤≥]*)([<>≤≥]?)=? ?(\d+(?:\.\d+)?)(.*)")


def stage_of(cell: object) -> tuple[int, ...]:
    """Parse a Roman stage into a sortable tuple, such as (2, 2, 1) for IIB1. Any other cell gives an empty tuple."""
    match = _STAGE.fullmatch(fold_value(fold_compatible(cell) if isinstance(cell, str) else cell))
    if match is None:
        return ()
    return _NUMERALS.index(match[1]), *(int(part) if part.isdigit() else " abc".index(part) for part in match[2] or "")


def natural_order(names: Sequence[str]) -> list[int] | None:
    """Return the positions that sort the names from lowest to highest, or None if they have no natural order.

    Stages, grades, numbered categories such as T1 to T4, ranges, and words such as low and high are recognised.
    """
    folded = [fold_value(name) for name in names]
    numbered = [match for name in folded if (match := _NUMBERED.fullmatch(name))]
    sides = {"<": -1, "≤": -1, ">": 1}
    candidates: list[list[tuple[Any, ...]]] = [
        [stage_of(grade[0] if (grade := _GRADE.search(name)) else name) for name in folded],
        [(float(each[3]), sides.get(each[2], 0), each[4]) for each in numbered if each[1] == numbered[0][1]],
        *(
            [(rank,) for name in folded for rank, words in enumerate(scale) if name in words.split("|")]
            for scale in ORDINAL_SCALES
        ),
    ]
    keys = next((keys for keys in candidates if len(keys) == len(names) and all(keys)), None)
    return sorted(range(len(names)), key=keys.__getitem__) if keys else None
