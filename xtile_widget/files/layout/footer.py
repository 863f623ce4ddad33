"""Removing summaries and notes below the data. Rows that could be patients are removed only at the user's request."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from xtile_widget.core.errors import InputError, check_count, count_of, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.text import fold_label, fold_labels
from xtile_widget.data.vocabulary.ids import COUNT_SUMMARIES
from xtile_widget.data.vocabulary.layout import SHORT_SUMMARIES, SUMMARIES
from xtile_widget.files import limits
from xtile_widget.files.cells import TextBlock, looks_numeric
from xtile_widget.files.layout.header import Header, no_rows_error

_REASON = "summaries or notes below the data"
_MAX_FOOTER_ROWS = 16
_ROWS_COMPARED = 100
_MIN_ROWS_ABOVE = 5  # Fewer rows do not show what a row of data looks like.
_SUMMARIES, _SHORT_SUMMARIES = fold_labels(SUMMARIES), fold_labels(SHORT_SUMMARIES)
# Chinese, Japanese and Korean put the summary last, with no space before it.
_SUMMARY_ENDINGS = tuple(word for word in _SUMMARIES if word[0] >= "\u1100")


class _Row(NamedTuple):
    number: int
    label: str  # The first cell that is not empty.
    label_column: int
    filled: int  # The number of cells that are not empty.


def without_footer(
    blocks: Iterator[TextBlock], header: Header, footer: int | None, is_matrix: bool
) -> Iterator[TextBlock]:
    """Yield the blocks without the last `footer` rows, which are detected if None, and record them in `header`."""
    needed = _ROWS_COMPARED + (0 if footer is None else check_count("footer", footer, 0, limits.MAX_ROWS))
    held: list[TextBlock] = []
    for block in blocks:
        held.append(block)
        while sum(later.rows for later in held[1:]) >= needed:
            yield held.pop(0)
    if not held:
        raise no_rows_error()
    rows = [row for block in held for row in _last_rows(block, needed)][-needed:]
    count = _count_footer(rows, is_matrix) if footer is None else check_count("footer", footer, 0, len(rows) - 1)
    if count:
        header.skipped[_REASON] = count
        header.notes.append(f"Excluded as {_REASON}: {_list_rows(rows[-count:])}.")
    remaining = sum(block.rows for block in held) - count
    for block in held:
        if remaining > 0:
            yield block if block.rows <= remaining else block.first_rows(remaining)
        remaining -= block.rows


def _last_rows(block: TextBlock, count: int) -> Iterator[_Row]:
    is_filled = pc.binary_length(block.cells).to_numpy().reshape(block.width, -1)[:, -count:] > 0
    columns = is_filled.argmax(axis=0)
    labels = block.cells.take(columns * block.rows + np.arange(block.rows)[-count:]).to_pylist()
    return map(_Row, block.numbers[-count:].tolist(), labels, columns.tolist(), is_filled.sum(axis=0).tolist())


def _list_rows(rows: list[_Row]) -> str:
    labels = list_some((quote(row.label) for row in rows), len(rows), most=_MAX_FOOTER_ROWS)
    return f"{count_of(len(rows), 'row')} ({labels})"


def _count_footer(rows: list[_Row], is_matrix: bool) -> int:
    """Return the number of final rows that cannot be data. Raise `InputError` if any others may not be data."""
    starts = range(max(1, len(rows) - _MAX_FOOTER_ROWS), len(rows))
    start = next((at for at in starts if _may_be_footer(rows[:at], rows[at:], is_matrix)), len(rows))
    data, footer = rows[:start], rows[start:]
    doubtful = [row for row in footer if not _is_note(row, data) and not _is_summary(row, data, footer)]
    if doubtful:
        kept = footer.index(doubtful[-1]) + 1
        raise InputError(
            f"From row {footer[0].number:,}, the file ends with {_list_rows(footer)} that may hold summaries or notes "
            "instead of data. Use ",
            Option("footer", len(footer)),
            f" to exclude {count_of(len(footer), 'row')}, or ",
            Option("footer", len(footer) - kept),
            f" to keep {_list_rows(footer[:kept])} as data.",
        )
    return len(footer)


def _may_be_footer(data: list[_Row], below: list[_Row], is_matrix: bool) -> bool:
    """Return whether the rows `below` start with a summary's label or after an empty row, or are all unlike data."""
    labels = [row.label for row in data + below]
    # The names of genes have no common form. HTSeq's last rows must stay, because they declare the values as counts.
    has_ids = not is_matrix and not re.fullmatch(COUNT_SUMMARIES, labels[-1])

    def is_unlike_data(row: _Row) -> bool:
        lacks_id = has_ids and len(data) >= _MIN_ROWS_ABOVE and _has_new_form(row, data)
        return lacks_id or _is_note(row, data) or (_may_name_summary(row.label) and labels.count(row.label) == 1)

    # A label that occurs twice is a category, such as a type of gastrectomy.
    is_labelled = _names_summary(below[0].label) and labels.count(below[0].label) == 1
    return is_labelled or _follows_first_gap(below[0], data) or all(map(is_unlike_data, below))


def _is_note(row: _Row, data: list[_Row]) -> bool:
    """Return whether a row has a single cell of text at its start, in a form in which no row of data starts."""
    is_alone = row.filled == 1 < max(each.filled for each in data)
    is_first = row.label_column <= min(each.label_column for each in data)
    return is_alone and is_first and not looks_numeric(row.label) and _has_new_form(row, data)


def _is_summary(row: _Row, data: list[_Row], footer: list[_Row]) -> bool:
    """Return whether a row has a summary's label in place of a numbered id, and is set apart or incomplete."""
    ids = {each.label for each in data if _has_digit(each.label) and each.label_column == row.label_column}
    is_labelled = _names_summary(row.label) or (
        _may_name_summary(row.label) and any(_names_summary(each.label) for each in footer)
    )
    is_apart = _follows_first_gap(footer[0], data) or row.filled < min(each.filled for each in data)
    return is_labelled and len(ids) == len(data) and _has_new_form(row, data) and is_apart


def _follows_first_gap(row: _Row, data: list[_Row]) -> bool:
    are_adjacent = data[-1].number - data[0].number == len(data) - 1
    return len(data) >= _MIN_ROWS_ABOVE and are_adjacent and row.number > data[-1].number + 1


def _names_summary(label: str) -> bool:
    folded, first_word = fold_label(label), fold_label(re.split(r"\W", label)[0])
    return folded in _SUMMARIES or first_word in _SUMMARIES or folded.endswith(_SUMMARY_ENDINGS)


def _may_name_summary(label: str) -> bool:
    words = fold_labels(re.findall(r"\w+", label))
    return bool(words) and words <= _SHORT_SUMMARIES


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _has_new_form(row: _Row, data: list[_Row]) -> bool:
    """Return whether a row starts in another column than all above, or differently, as "Mean" does below "P1"."""

    def form(each: _Row) -> tuple[int, ...]:
        return each.label_column, _has_digit(each.label), " " in each.label, each.label.isascii()

    return form(row) not in map(form, data)
