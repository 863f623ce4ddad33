"""Parsing dates in any common format as day numbers, which count from Excel's origin."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Answer, Option, Private
from xtile_widget.data.columns import as_floats, is_real_dtype
from xtile_widget.data.follow_up.words import entries, read_name
from xtile_widget.data.preparation import DATE_ORDERS, TYPES
from xtile_widget.data.rows import name_rows
from xtile_widget.data.text import fold_words, spelling_of
from xtile_widget.data.vocabulary.follow_up import MONTHS

EPOCHS = {"date": date(1899, 12, 30), "sas_date": date(1960, 1, 1), "r_date": date(1970, 1, 1)}
"""For each type of date, the day that has the number 0. The first is Excel's."""

_MONTH_NUMBERS = {word: number for number, listing in enumerate(MONTHS, 1) for word in entries(listing)}
_TIME_OF_DAY = re.compile(r"[ T]+\d\d?:\d\d.*")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_EXCEL_ORIGIN = EPOCHS["date"].toordinal()
# The range starts above any calendar year, and covers the day numbers of Excel, SAS, Stata and R.
_DAY_NUMBERS = (3_000, 73_000)
# These are 1980 to 2050 in Excel. As follow-up times in days they would exceed eighty years.
_LIKELY_DAY_NUMBERS = (29_221, 55_000)
_FIRST_SHORT_YEAR = 50  # 50 is 1950, and 49 is 2049.
_FIRST_PLACEHOLDER_YEAR = 2090  # Databases write 2099-12-31 or 9999-12-31 for what has not happened.
_PLACEHOLDER = date(_FIRST_PLACEHOLDER_YEAR, 1, 1).toordinal() - _EXCEL_ORIGIN
_DASHES = "-–—－/ "
_COMPACT_LENGTHS = (len("dmmyyyy"), len("yyyymmdd"))
_ROWS_SAMPLED, _CELLS_SAMPLED = 5_000, 200
_MIN_CONVERTED_DATES = 8
_MAX_WORDS_OFFERED = 3
_SHORT_YEAR = re.compile(r"^(\s*\d\d?\W+(?:\d\d?|[^\W\d]+)\W+)(\d\d)(?!\d)")


class _ParsedDate(NamedTuple):
    """A cell's day number if read day first and if read month first, with NaN where that reading is not a date."""

    dmy: float
    mdy: float
    depends_on_order: bool = False


def holds_dates(column: pd.Series) -> bool:
    """Return whether most of the distinct cells are dates, or numbers that can only be dates."""
    if column.dtype.kind in "Mmb":
        return column.dtype.kind == "M"
    lowest, highest = _DAY_NUMBERS if read_name(column.name).mentions("date") else _LIKELY_DAY_NUMBERS
    if is_real_dtype(column.dtype) and not (as_floats(column) >= lowest).any():
        return False
    sample = column.array[:: 1 + len(column) // _ROWS_SAMPLED].unique().dropna()
    cells = [text for cell in sample[:_CELLS_SAMPLED] if (text := _text_of(cell))]

    def is_date(text: str) -> bool:
        if _NUMBER.fullmatch(text) and len(text.partition(".")[0]) not in _COMPACT_LENGTHS:
            return lowest <= float(text) <= highest
        return not np.isnan(_read_cell(text)[:2]).all()

    return sum(map(is_date, cells)) > (0.8 if is_real_dtype(column.dtype) else 0.5) * len(cells)


def may_be_day_numbers(column: pd.Series) -> bool:
    """Return whether a numeric column holds dates, or else lies wholly above any calendar year."""
    known = as_floats(column.dropna())
    return holds_dates(column) or bool(known.size and known.min() >= _DAY_NUMBERS[0])


def classify_cells(column: pd.Series) -> tuple[Flags, Flags, Flags]:
    """Flag the rows that hold a date, those that hold a placeholder such as 9999-12-31, and those with other text."""
    codes, distinct = pd.factorize(column)
    texts = [_text_of(cell) for cell in distinct]
    days = np.array([*(np.fmin(*_read_cell(text)[:2]) for text in texts), np.nan])
    is_other = np.isnan(days) & np.array([*map(bool, texts), False])
    return (days < _PLACEHOLDER)[codes], (days >= _PLACEHOLDER)[codes], is_other[codes]


def as_timestamps(days: Floats) -> np.ndarray:
    return np.datetime64(EPOCHS["date"], "s") + (np.floor(days) * 86_400).astype("timedelta64[s]")


def years_of(days: Floats) -> Floats:
    return pd.DatetimeIndex(as_timestamps(days)).year.to_numpy(float)


def refuse_unknown_epoch(column: pd.Series, may_be_numbers: bool = False) -> None:
    """Ask from which day a column of day numbers counts, unless they are 1980 to 2050 as Excel counts."""
    if not is_real_dtype(column.dtype) or not (known := as_floats(column.dropna())).size:
        return
    if (middle := np.median(known)) > _DAY_NUMBERS[1] and holds_dates(column):  # Such as 20150131.
        return
    if _LIKELY_DAY_NUMBERS[0] <= middle <= _LIKELY_DAY_NUMBERS[1]:
        return
    answers = []
    for kind, epoch in EPOCHS.items():
        first, last = ((np.datetime64(epoch) + int(day)).astype("datetime64[Y]") for day in (known.min(), known.max()))
        counted = "Excel's day numbers" if kind == "date" else TYPES[kind]
        is_assumed = kind == "date" and not may_be_numbers
        answers.append(Answer(f"They are {counted} ({first} to {last})", {"types": {column.name: kind}}, is_assumed))
    numbers = Answer("They are not dates", {"types": {column.name: "number"}}, was_assumed=True)
    raise InputError(
        f"{quote(column.name)} is used as a date, but holds numbers from {known.min():,.0f} to {known.max():,.0f}. "
        "From which day do they count?",
        answers=[*answers, numbers] if may_be_numbers else answers,
    )


def read_dates(columns: Sequence[pd.Series], order: str | None, kind: str | None = None) -> list[Floats]:
    """Return the day numbers of each column, with NaN for an empty cell, a dash or a placeholder.

    All columns must put day and month in the same order. `order` is used only if the dates are valid in both orders.
    `kind` is a key of `EPOCHS`, if the user has stated how numbers count the days.
    """
    if kind is None and not all(is_real_dtype(column.dtype) for column in columns):
        for column in columns:  # The epoch matters only beside calendar dates.
            refuse_unknown_epoch(column)
    read = [_read_column(column, EPOCHS.get(kind or "", EPOCHS["date"])) for column in columns]
    if kind is None:
        for column, cells in zip(columns, read, strict=True):
            _refuse_short_years_in_future(column, np.fmin(cells[:, 0], cells[:, 1]))
    days = {each: [column[:, place] for column in read] for place, each in enumerate(DATE_ORDERS)}
    unread = {
        each: [np.isnan(column[:, place]) & (column[:, 2] > 0) for column in read]
        for place, each in enumerate(DATE_ORDERS)
    }
    possible = [each for each in DATE_ORDERS if not any(rows.any() for rows in unread[each])]
    if not possible:
        likeliest = min(DATE_ORDERS, key=lambda each: sum(rows.sum() for rows in unread[each]))
        column, rows = next(pair for pair in zip(columns, unread[likeliest], strict=True) if pair[1].any())
        raise InputError(
            f"Most dates have the {DATE_ORDERS[likeliest]}, but {quote(column.name)} cannot be read that way in ",
            name_rows(column, rows),
            ". Write all the dates in one format, such as 2019-03-27.",
        )
    if len(possible) == 1:
        return days[possible[0]]
    for column, (day_first, month_first, _) in zip(columns, (each.T for each in read), strict=True):
        if order is None and (differing := np.flatnonzero(np.abs(day_first - month_first) > 0)).size:
            raise InputError(
                f"Does the day or the month come first in {quote(column.name)}? Every date",
                Private(f", such as {quote(column.iloc[differing[0]])},"),
                " can be read both ways.",
                answers=[Answer(words.capitalize(), {"date_order": each}) for each, words in DATE_ORDERS.items()],
            )
    return days[order or "dmy"]


def _text_of(cell: object) -> str:
    text = spelling_of(cell)
    return text if text.strip(_DASHES) else ""


def _read_column(column: pd.Series, epoch: date) -> Floats:
    """Return an array of shape (rows, 3) with the fields of each row's `_ParsedDate`."""
    codes, distinct = pd.factorize(column)
    texts, shift = [_text_of(cell) for cell in distinct], epoch.toordinal() - _EXCEL_ORIGIN
    cells = np.array([*(_read_cell(text, shift) for text in texts), _ParsedDate(np.nan, np.nan)], float)
    unread = (np.isnan(cells[:, :2]).all(axis=1) & np.array([*map(bool, texts), False]))[codes]
    if unread.any():
        raise _ask_about_words(column, unread)
    cells[(cells[:, :2] >= _PLACEHOLDER).any(axis=1)] = np.nan, np.nan, 0
    _refuse_half_converted(column, cells[:-1])
    return cells[codes]


def _ask_about_words(column: pd.Series, rows: Flags) -> InputError:
    words = [spelling_of(cell) for cell in column[rows].unique()]
    answers = [
        Answer("These dates are not known", {"missing": {column.name: words}}),
        Answer("These patients have no such date", {"recode": {column.name: dict.fromkeys(words, "-")}}),
    ]
    return InputError(
        f"{quote(column.name)} should hold dates, but has something else in ",
        name_rows(column, rows),
        ". Recode each of these cells as a complete date, such as 2019-03-27, or list it under ",
        Option("missing"),
        ".",
        answers=answers if len(words) <= _MAX_WORDS_OFFERED else (),
    )


def in_the_1900s(column: pd.Series) -> pd.Series:
    """The column with 19 before each year of two digits."""
    return column.map(lambda cell: _SHORT_YEAR.sub(r"\g<1>19\2", cell) if isinstance(cell, str) else cell)


def _refuse_short_years_in_future(column: pd.Series, days: Floats) -> None:
    """Ask if a year of two digits, such as that of a birth in 1945, gives a date that has not yet come."""
    is_future = days > date.today().toordinal() - _EXCEL_ORIGIN
    if any(isinstance(cell, str) and _SHORT_YEAR.match(cell) for cell in column[is_future].unique()):
        raise InputError(
            f"{quote(column.name)} has years of two digits, which give dates in the future in ",
            name_rows(column, is_future),
            ". Which century is meant?",
            answers=[
                Answer("All are in the 1900s", {"types": {column.name: "1900s_date"}}),
                Answer("Those below 50 are in the 2000s", {"types": {column.name: "date"}}, was_assumed=True),
            ],
        )


def _refuse_half_converted(column: pd.Series, cells: Floats) -> None:
    """Raise an error if a spreadsheet appears to have swapped day and month in some of the dates.

    A spreadsheet that expects the other order converts the dates up to the 12th of a month, and leaves the rest as
    text.
    """
    as_text, converted = cells[cells[:, 2] > 0], cells[(cells[:, 2] == 0) & ~np.isnan(cells[:, 0]), 0]
    if not as_text.size or converted.size < _MIN_CONVERTED_DATES or not np.isnan(as_text).any(axis=1).all():
        return
    if all(date.fromordinal(int(day) + _EXCEL_ORIGIN).day <= len(MONTHS) for day in converted):
        raise InputError(
            f"In {quote(column.name)} the dates up to the 12th of a month are stored as dates and the later ones as "
            "text, so a spreadsheet has probably swapped day and month where it could. Import the column again as "
            "text."
        )


def _read_cell(text: str, shift: int = 0) -> _ParsedDate:
    """`shift` is added to a day number that counts from a later day than Excel's."""
    if _NUMBER.fullmatch(text):
        if len(text) in _COMPACT_LENGTHS and text.isdecimal():
            text = text.zfill(len("ddmmyyyy"))
            if text[4:6] not in ("19", "20"):
                return _unambiguous(_day_number(text[:4], text[4:6], text[6:]))
            return _in_both_orders(text[:2], text[2:4], text[4:])
        day = float(np.floor(float(text))) + shift
        return _unambiguous(day if _DAY_NUMBERS[0] <= day <= _DAY_NUMBERS[1] else np.nan)
    bare = fold_words(_TIME_OF_DAY.sub("", text))
    numbers = re.findall(r"\d+", bare)
    months = [_MONTH_NUMBERS[word] for word in re.findall(r"[a-z]+", bare) if word in _MONTH_NUMBERS]
    if len(months) == 1 and len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return _unambiguous(_day_number(year, str(months[0]), day))
    if len(numbers) != 3 or re.search(r"[a-z]", bare):
        return _unambiguous(np.nan)
    first, second, last = numbers
    if len(first) == 4 or read_name(bare).mentions("years"):
        return _unambiguous(_day_number(first, second, last))
    return _in_both_orders(first, second, last)


def _in_both_orders(first: str, second: str, year: str) -> _ParsedDate:
    return _ParsedDate(_day_number(year, second, first), _day_number(year, first, second), True)


def _unambiguous(day: float) -> _ParsedDate:
    return _ParsedDate(day, day)


def _day_number(year: str, month: str, day: str) -> float:
    if max(len(year) - 2, len(month), len(day)) > 2:
        return np.nan
    century = 0 if len(year) != 2 else 1900 if int(year) >= _FIRST_SHORT_YEAR else 2000
    try:
        read = date(century + int(year), int(month), int(day))
    except ValueError:
        return np.nan
    # A spreadsheet shows 0 as a day in 1900, and a year such as 2201 is a typing error.
    is_date = 1900 < read.year < 2100 or ((read.month, read.day) == (12, 31) and read.year >= 2100)
    return read.toordinal() - _EXCEL_ORIGIN if is_date else np.nan
