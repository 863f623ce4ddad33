"""Applying what the user has stated about one column: other values, its type, and the order of its levels."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import InputError, count_of, list_all, list_some, quote
from xtile_widget.core.messages import Answer, Hint, Message, Option
from xtile_widget.core.settings import values_for
from xtile_widget.data.columns import is_real_dtype, staining_scores, trim_text
from xtile_widget.data.follow_up.dates import (
    EPOCHS,
    as_timestamps,
    classify_cells,
    holds_dates,
    in_the_1900s,
    read_dates,
)
from xtile_widget.data.levels import Levels, position_among
from xtile_widget.data.ordering import natural_order
from xtile_widget.data.preparation import TYPES, Preparation
from xtile_widget.data.text import spelling_of
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.values.parsing import ParsedColumn

MAX_LEVELS = 1_000


def restate(column: pd.Series, steps: Preparation) -> tuple[pd.Series, list[str]]:
    """Return the column after `recode`, `types` and `levels`, and a sentence on each for the Methods."""
    name, notes, attrs = column.name, list[str](), column.attrs
    levels, (kind,) = values_for(steps.levels, name), values_for(steps.types, name) or (None,)
    if pairs := values_for(steps.recode, name):
        column, notes = _recoded(column, dict(pairs))
        # A level that was merged into another keeps its place in `levels`, so that the merging can be undone.
        gone = {spelling_of(old) for old, _ in pairs} - {spelling_of(new) for _, new in pairs}
        levels = tuple(level for level in levels if spelling_of(level) not in gone)
    if kind in ("number", "sas_date", "r_date") and _holds_calendar_dates(column):
        raise InputError(f"{quote(name)} holds calendar dates, and not {TYPES[kind]}.", asks="types")
    if kind in (*EPOCHS, "1900s_date"):
        declared = ParsedColumn(column, "category", steps)
        dates = declared.labels if kind in EPOCHS else in_the_1900s(declared.labels)
        days = read_dates([dates], steps.date_order, kind)[0]
        read, notes = pd.Series(as_timestamps(days), column.index, name=name), [*notes, *declared.notes]
        column = read.astype(object).mask(is_unknown, column) if (is_unknown := unknown_dates(declared)).any() else read
    elif levels or kind == "categories":
        column = _as_categories(column, levels)
    elif kind == "number" and isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if levels:
        notes.append(f"The levels of {name} were, in order, {list_all(levels)}.")
    elif kind is not None:
        notes.append(f"{name} was read as {TYPES[kind]}.")
    column.attrs = attrs
    return column, notes


def _holds_calendar_dates(column: pd.Series) -> bool:
    if is_real_dtype(column.dtype) or not holds_dates(column):
        return False
    return not any(read_cell(cell).kind == "number" for cell in column.dropna()[:MAX_LEVELS])


def unknown_dates(parsed: ParsedColumn) -> Flags:
    """Flag the words among dates that were marked as missing. Unlike a blank, they do not say that nothing happened."""
    if is_real_dtype(parsed.raw.dtype):
        return np.zeros(len(parsed.raw), bool)
    return parsed.is_missing & classify_cells(parsed.raw)[2]


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's code, and the distinct cells. A categorical keeps its own order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    codes, cells = pd.factorize(column)
    return codes, cells.tolist()


def position_in_recoding(cells: Sequence[Any], olds: Sequence[Any]) -> list[int]:
    """The position of each cell among the values to recode, or -1. The number 1 also stands for "01" and "1 point"."""
    places = position_among(cells, olds)
    numbers = {float(old): place for place, old in enumerate(olds) if isinstance(old, Real)}
    for at, cell in enumerate(cells if numbers else ()):
        if places[at] < 0 and isinstance(cell, str) and (read := read_cell(cell)).kind == "number":
            places[at] = numbers.get(read.value, -1)
    return places


def _recoded(column: pd.Series, new_values: dict[Any, Any]) -> tuple[pd.Series, list[str]]:
    """All values are replaced at once, so that two codes can be exchanged."""
    (codes, cells), olds = _distinct(column), list(new_values)
    counts, places = np.bincount(codes + 1, minlength=len(cells) + 1)[1:], position_in_recoding(cells, olds)
    news = [cell if place < 0 else new_values[olds[place]] for cell, place in zip(cells, places, strict=True)]
    notes = []
    for new in dict.fromkeys(new_values.values()):
        changed = [at for at, place in enumerate(places) if place >= 0 and cells[at] != news[at] == new and counts[at]]
        if changed:
            shown = list_some(sorted(quote(cells[at]) for at in changed), len(changed), most=20)
            what = "treated as missing" if new is None else f"recoded as {quote(new)}"
            rows = count_of(counts[changed].sum(), "row")
            notes.append(f"In {column.name}, {shown} ({rows}) {'were' if changed[1:] else 'was'} {what}.")
    recoded = pd.Series(np.array([*news, None], object)[codes], column.index, name=column.name)
    if all(isinstance(new, Real | None) for new in news):
        return recoded.astype(float), notes
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = pd.Index(news, dtype=object).dropna().unique()
        return recoded.astype(pd.CategoricalDtype(order, column.cat.ordered)), notes
    return recoded, notes


def _as_categories(column: pd.Series, listed: Sequence[Any]) -> pd.Series:
    """Levels that are not `listed` come last. The analysis asks about those that its patients have."""
    if isinstance(column.dtype, pd.CategoricalDtype) and not listed:
        return column
    if (count := column.nunique()) > MAX_LEVELS:
        raise InputError(f"{quote(column.name)} has {count:,} different values, too many for categories.", asks="types")
    levels = Levels.of(column)
    names = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in levels.cells]
    ascending = order_of(names)
    places, order = position_among(names, listed), list(listed)
    for code in ascending or range(len(names)):
        if places[code] < 0:
            places[code] = len(order)
            order.append(names[code])
    codes, is_ordered = np.array([*places, -1])[levels.codes], bool(listed or ascending)
    return pd.Series(pd.Categorical.from_codes(codes, order, ordered=is_ordered), column.index, name=column.name)


def order_of(cells: Sequence[Any]) -> list[int] | None:
    """The positions that sort numbers by value, or other cells in their natural order. None if they have none."""
    read = [read_cell(cell) for cell in cells]
    if all(cell.kind == "number" and not cell.unit for cell in read):
        return np.argsort([cell.value for cell in read]).tolist()
    return natural_order([spelling_of(cell) for cell in cells])


def refuse_unordered(column: pd.Series, role: str = "marker") -> None:
    """Ask for the order of a column that holds only words."""
    if is_real_dtype(column.dtype) or getattr(column.dtype, "ordered", False) or column.nunique() > MAX_LEVELS:
        return
    levels = Levels.of(column)
    has_numbers = any(read_cell(cell).kind == "number" for cell in levels.cells)
    if not levels.cells or has_numbers or staining_scores(trim_text(column).dropna().unique()) or holds_dates(column):
        return
    ascending = [levels.cells[place] for place in order_of(levels.cells) or ()]
    in_order = Answer(f"Order them as {' < '.join(map(str, ascending))}", {"levels": {column.name: ascending}})
    in_code = Message(
        "List them from the lowest with ", Option("levels"), ", or give each a number with ", Option("recode")
    )
    raise InputError(
        f"The {role} {quote(column.name)} holds text that is not a number: {levels.counted()}. It needs an order. ",
        Hint(in_code, in_code, "Order them under “Variables”, or give each a number there"),
        ".",
        asks="levels",
        answers=[in_order] if ascending else [],
    )
