"""Finding where the data begin in a text file or a sheet, below any titles, the header and a row of units."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from xtile_widget.core.errors import InputError, check_count, count_of, list_some, quote
from xtile_widget.core.messages import Hint, Option
from xtile_widget.files.cells import NumberStyle, TextBlock, check_decimal, looks_numeric
from xtile_widget.files.layout.annotation import GctAnnotation, read_gct_annotation
from xtile_widget.files.layout.units import BRACKETS, holds_units

HEAD_ROWS = 200
Rows = Sequence[Sequence[str]]
_ROWS_BELOW_UNITS = 20


class ReadOptions(NamedTuple):
    """The user's options for reading a file. An option that is None is detected from the file."""

    sheet: str | int | None = None
    header: int | None = None
    unit_rows: int | None = None
    footer: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    value_labels: bool = True

    def number_style(self) -> NumberStyle | None:
        if self.decimal is None:
            return None
        check_decimal(self.decimal)
        return NumberStyle(self.decimal, grouped=True)


class Header(NamedTuple):
    """The column names ("" where there is none), and how many rows come before the data."""

    names: list[str]
    start: int
    notes: list[str]
    labels: dict[str, str]
    skipped: dict[str, int]  # The numbers of non-empty rows below the header that are not data, by reason.
    annotation: GctAnnotation | None = None


class TextTable(NamedTuple):
    """A table whose cells are still text. Iterating over `blocks` may add to `header` and `date_columns`."""

    header: Header
    blocks: Iterator[TextBlock]
    style: NumberStyle | None
    date_columns: Collection[int] = ()
    percents: tuple[int, ...] = ()  # The columns with cells that a workbook shows in per cent.


def no_rows_error() -> InputError:
    return InputError("The file has no rows of data. It needs a row of column names with the data below it.")


def find_header(rows: Rows, options: ReadOptions, is_matrix: bool) -> Header:
    """Locate the column names and the first row of data. In a matrix, the column names may be integers."""
    header, unit_rows = options.header, options.unit_rows
    rows = [[cell.strip() for cell in row] for row in rows]
    if not any(map(any, rows)):
        raise no_rows_error()
    if header in (None, 3) and (annotation := read_gct_annotation(rows)):
        return Header(list(rows[2]), 3, ["The file is in GCT format."], {}, {}, annotation)
    start = _guess_header(rows, is_matrix) + 1 if header is None else check_count("header", header, 0, len(rows))
    names = (list(rows[start - 1]) or [""]) if start else [""] * max(map(len, rows))
    above = [row for row in rows[:start][:-1] if any(row)]
    notes = (
        [f"Row {start} holds the column names; the reader skipped {count_of(len(above), 'row')} above it."]
        if above
        else []
    )
    labels = {}
    if len(above) >= 3 and above[2][0].upper() in ("#STRING", "#NUMBER"):  # cBioPortal's first row holds display names.
        labels = dict(zip(names, [above[0][0].lstrip("#"), *above[0][1:]], strict=False))
    below = [at for at in range(start, len(rows)) if any(rows[at])]
    if unit_rows is None and start and below:
        following = [rows[at] for at in below[1 : 1 + _ROWS_BELOW_UNITS]]
        unit_rows = int(holds_units(below[0] + 1, rows[below[0]], following, is_matrix))
    if unit_rows is None or not check_count("unit_rows", unit_rows, 0, len(below)):
        return Header(names, start, notes, labels, {})
    for at in below[:unit_rows]:
        units = {name: unit for name, unit in zip(names, rows[at], strict=False) if name and unit}
        labels |= {name: f"{labels.get(name, name)} ({unit.strip(BRACKETS)})" for name, unit in units.items()}
        listed = list_some(map(quote, units.values()), len(units))
        notes.append(f"Row {at + 1} holds units or descriptions ({listed}), and was excluded.")
    return Header(names, below[unit_rows - 1] + 1, notes, labels, {"units below the header": int(unit_rows)})


def _guess_header(rows: Rows, is_matrix: bool) -> int:
    """Return the position of the header, which is the most complete row of names above the first row of numbers."""
    filled = {at: {column for column, cell in enumerate(row) if cell} for at, row in enumerate(rows) if any(row)}
    used = set().union(*list(filled.values())[len(filled) // 2 :])
    well_filled = [at for at, columns in filled.items() if 2 * len(columns) > len(used)]
    if not well_filled:
        well_filled = [at for at, columns in filled.items() if len(columns) > 1] or list(filled)
    # Comments end at the first row without a #. If there is none, # belongs to the ids.
    first_uncommented = next((at for at in filled if not rows[at][0].startswith("#")), 0)
    body = [at for at in well_filled if at >= first_uncommented]
    # A pair such as "Patients: 686" is a detail of the export, not yet a row of data.
    numeric = (at for at in body if len(filled[at]) >= min(3, len(used)) and any(map(looks_numeric, rows[at])))
    first_data = next(numeric, None)
    if first_data is None:
        return (body or well_filled)[0]
    above = [at for at in body if at < first_data]
    for at in above:
        if used - {min(used)} <= filled[at] and len(set(rows[at]) - {""}) == len(filled[at]):
            return at
    if above:
        return max(above, key=lambda at: len(filled[at]))
    following = next((rows[at] for at in body if at > first_data), [])
    if not _is_like_data(rows[first_data], following, is_matrix):
        return first_data
    commented = [at for at in well_filled if at < first_data]
    if commented:
        return commented[-1]
    cells = [cell for cell in rows[first_data] if cell]
    raise InputError(
        f"Row {first_data + 1} looks like data ({list_some(map(quote, cells), len(cells))}), and no row above it "
        "names the columns. Add a row of names, or give its number with the option ",
        Option("header"),
        Hint(python=" (0 if there is none).", command=" (0 if there is none).", app=", or choose “none” there."),
    )


def _is_like_data(row: Sequence[str], following: Sequence[str], is_matrix: bool) -> bool:
    numbers = [cell for cell in row if looks_numeric(cell)]
    if is_matrix:  # Sample numbers and Entrez ids are integers, and seldom repeat.
        return 2 * len({cell for cell in numbers if cell.isdigit()}) <= len(numbers) and 2 * len(numbers) >= len(row)
    over_numbers = [cell for cell, below in zip(row, following, strict=False) if cell and looks_numeric(below)]
    return 2 * sum(map(looks_numeric, over_numbers)) > len(over_numbers) and len(row) < 1000
