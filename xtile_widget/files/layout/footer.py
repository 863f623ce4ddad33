"""Removing the rows below the data that are not patients or genes: totals, other summaries and footnotes."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import count_of, list_some, quote
from xtile_widget.data.text import fold_label, fold_labels
from xtile_widget.data.vocabulary.layout import SHORT_SUMMARIES, SUMMARIES
from xtile_widget.files.cells import NumberStyle, TextBlock, join_blocks, looks_numeric, parse_cells
from xtile_widget.files.layout.header import no_rows_error
from xtile_widget.files.layout.statistics import Agreement, ColumnSummary, agreement

_MAX_FOOTER_ROWS = 16
_SAMPLED_ROWS = 30
_MAX_CELLS_JOINED = 300_000  # Blocks are joined up to this size, so that a footer can be compared with the whole table.
_MAX_COLUMNS, _MAX_COLUMNS_COMPARED = 300, 12
_SUMMARIES, _SHORT_SUMMARIES = fold_labels(SUMMARIES), fold_labels(SHORT_SUMMARIES)
_SUMMARY_ENDINGS = tuple(word for word in _SUMMARIES if word[0] >= "\u1100")
_INTERVAL = re.compile(r"\b(?:CI|IC|KI) ?95(?!\d)[ %]|\b95 ?% ?(?:CI|IC|KI)\b")
_PARENTHETICAL = re.compile(r"[(（\[].*[)）\]]|\b[nN]\s*=\s*\d+")
_FOOTNOTE_MARKS = ("*", "#", "†", "※", "```")


class _LabelKind(IntEnum):
    OTHER = 0
    OPENS_AS_SUMMARY = 1  # "Median age", but also "Total gastrectomy"
    SHORT = 2
    SUMMARY = 3


def without_footer(
    blocks: Iterator[TextBlock], style: NumberStyle | None, notes: list[str], is_matrix: bool
) -> Iterator[TextBlock]:
    """Yield the blocks without the footer, and append a note to `notes` if there is one."""
    last = next(blocks, None)
    if last is None:
        raise no_rows_error()
    is_whole = True
    for block in blocks:
        if block.rows <= _MAX_FOOTER_ROWS or (is_whole and len(last.cells) + len(block.cells) <= _MAX_CELLS_JOINED):
            last = join_blocks([last, block])
        else:
            yield last
            last, is_whole = block, False
    finder = _FooterFinder(last, style, is_whole, is_matrix)
    start = next(filter(finder.starts_at, range(max(1, last.rows - _MAX_FOOTER_ROWS), last.rows)), last.rows)
    if start < last.rows:
        labels = [quote(finder.label(row)) for row in range(start, last.rows)]
        listed = list_some(labels, len(labels), most=_MAX_FOOTER_ROWS)
        notes.append(f"Excluded as summaries or notes below the data: {count_of(len(labels), 'row')} ({listed}).")
        last = last.first_rows(start)
    yield last


def _classify(label: str) -> _LabelKind:
    parts = {fold_label(part) for part in re.split(r"±|\+/?-|[/,;&–]", _PARENTHETICAL.sub("", label))} - {""}
    if parts and parts <= _SUMMARIES | _SHORT_SUMMARIES:
        return _LabelKind.SUMMARY if parts & _SUMMARIES else _LabelKind.SHORT
    # Chinese, Japanese and Korean put the summary last, with no space before it.
    has_summary_word = fold_label(label.split()[0]) in _SUMMARIES or fold_label(label).endswith(_SUMMARY_ENDINGS)
    return _LabelKind.OPENS_AS_SUMMARY if has_summary_word or _INTERVAL.search(label) else _LabelKind.OTHER


class _FooterFinder:
    """Classifies the last rows of a block. Their numbers are compared with the data only if it is the whole table."""

    def __init__(self, block: TextBlock, style: NumberStyle | None, is_whole: bool, is_matrix: bool) -> None:
        self._block, self._style, self._is_whole, self._is_matrix = block, style, is_whole, is_matrix
        self._first = max(0, block.rows - _MAX_FOOTER_ROWS - _SAMPLED_ROWS)
        places = np.arange(self._first, block.rows)[:, None] + np.arange(block.width)[:_MAX_COLUMNS] * block.rows
        self._cells = block.cells.take(places.ravel()).to_numpy(zero_copy_only=False).reshape(places.shape)
        self._is_number = np.vectorize(looks_numeric, [bool])(self._cells)
        self._columns: dict[int, list[ColumnSummary]] = {}

    def label(self, row: int) -> str:
        return next(filter(None, self._cells[row - self._first]), "…")

    def starts_at(self, start: int) -> bool:
        """Return whether row `start` is certainly part of a footer, and every row below it probably is."""
        rows = range(start, self._block.rows)
        summary_labels = [self.label(row) for row in rows if self._kind(row, start)]
        if len(set(summary_labels)) < len(summary_labels) and not self._is_set_apart(start, start):
            return False  # The table is sorted by a category such as "Total".
        return all(self._may_follow(row, start) for row in reversed(rows[1:])) and self._is_certainly_footer(start)

    def _is_certainly_footer(self, row: int) -> bool:
        kind = self._kind(row, row)
        if kind is _LabelKind.SUMMARY or self._is_note(row, row):
            return True
        is_set_apart, found = self._is_set_apart(row, row), self._agreement(row, row)
        if kind is _LabelKind.SHORT and is_set_apart and (not found.compared or row + 1 < self._block.rows):
            return True
        if found.is_most and (kind or found.unlike_data >= (1 if is_set_apart else 2)):
            return True
        # An unlabelled median or extreme is a possible value for a patient, and a common one for a gene at the
        # detection limit.
        return not self._is_matrix and found.is_all and found.varied >= (2 if is_set_apart else 4)

    def _may_follow(self, row: int, start: int) -> bool:
        if self._kind(row, start) or self._is_note(row, start):
            return True
        found = self._agreement(row, start)
        is_like_an_id = any(map(str.isdigit, self.label(row))) and not self._is_set_apart(row, start)
        if not found.compared:  # Such as "Quartiles, 12–45".
            return (
                not is_like_an_id and self._is_set_apart(start, start) and not self._is_number[row - self._first].any()
            )
        return found.is_most and (not is_like_an_id or found.unlike_data > 0 or found.varied >= 2)

    def _kind(self, row: int, start: int) -> _LabelKind:
        label = self.label(row)
        kind = _classify(label)
        if kind:
            column = self._block.column(self._cells[row - self._first].tolist().index(label))
            if pc.equal(column[:start], label).true_count:
                return _LabelKind.OTHER  # A word that also occurs in the data is a category.
        return kind

    def _is_set_apart(self, row: int, start: int) -> bool:
        """Return whether a row differs in layout from the data.

        It does if it follows an empty row, has text in a first column of numbers, or lacks a text that every data row
        has.
        """
        at, above = row - self._first, slice(start - self._first)
        steps = np.diff(self._block.numbers[self._first : row + 1])
        if steps[-1] > 1 and (steps[: above.stop - 1] == 1).all():
            return True
        if self._is_number[above, 0].all() and not self._is_number[at, 0]:
            return True
        always_text = ((self._cells[above] != "") & ~self._is_number[above]).all(axis=0)
        return bool((always_text & (self._cells[at] == "")).any())

    def _is_note(self, row: int, start: int) -> bool:
        """Return whether a row is a single text cell that is not the id of a patient without values."""
        cells, label = self._cells[row - self._first], self.label(row)
        filled = np.flatnonzero(cells != "")
        if len(cells) == 1 or len(filled) != 1 or filled[0] or looks_numeric(label):
            return False
        above = self._cells[: start - self._first, 0].tolist()
        if all(map(looks_numeric, above)):
            return not any(map(str.isdigit, label)) or " " in label
        is_marked = label.startswith(_FOOTNOTE_MARKS) and not above[-1].startswith(_FOOTNOTE_MARKS)
        is_phrase = not label.isascii() or " " in label or label.endswith(":")
        is_long = len(label) > 2 * max(map(len, above))
        return is_marked or (is_phrase and (is_long or not any(" " in cell or not cell.isascii() for cell in above)))

    @cached_property
    def _numbers(self) -> Floats:
        """The values of the first few numeric columns, with shape (columns, rows)."""
        is_numeric = 2 * self._is_number.sum(axis=0) > (self._cells != "").sum(axis=0)
        chosen = np.flatnonzero(is_numeric)[:_MAX_COLUMNS_COMPARED]
        return np.array([parse_cells(self._block.column(at), self._style).values for at in chosen])

    def _agreement(self, row: int, start: int) -> Agreement:
        if not self._is_whole or not len(self._numbers):
            return Agreement()
        if start not in self._columns:
            self._columns[start] = [ColumnSummary(values[:start]) for values in self._numbers]
        return agreement(self._numbers[:, row], self._columns[start])
