"""Rows below the data that are no patient and no gene: totals, means and other summaries, and footnotes."""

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
from xtile_widget.files.layout.header import no_rows
from xtile_widget.files.layout.statistics import Agreement, ColumnSummary, agreement

_MOST_ROWS = 16
_SAMPLED_ROWS = 30
_MOST_CELLS_JOINED = 300_000  # A table up to this size is judged whole, though it was read in blocks.
_MOST_COLUMNS, _MOST_COMPARED = 300, 12
_SUMMARIES, _SHORT_SUMMARIES = fold_labels(SUMMARIES), fold_labels(SHORT_SUMMARIES)
_SUMMARY_ENDINGS = tuple(word for word in _SUMMARIES if word[0] >= "\u1100")
_INTERVAL = re.compile(r"\b(?:CI|IC|KI) ?95(?!\d)[ %]|\b95 ?% ?(?:CI|IC|KI)\b")
_ASIDE = re.compile(r"[(（\[].*[)）\]]|\b[nN]\s*=\s*\d+")
_FOOTNOTE_MARKS = ("*", "#", "†", "※", "```")


class _Label(IntEnum):
    OTHER = 0
    OPENS_AS_SUMMARY = 1  # "Median age", but also "Total gastrectomy"
    SHORT = 2
    SUMMARY = 3


def without_footer(
    blocks: Iterator[TextBlock], style: NumberStyle | None, notes: list[str], is_matrix: bool
) -> Iterator[TextBlock]:
    last = next(blocks, None)
    if last is None:
        raise no_rows()
    is_whole = True
    for block in blocks:
        if block.rows <= _MOST_ROWS or (is_whole and len(last.cells) + len(block.cells) <= _MOST_CELLS_JOINED):
            last = join_blocks([last, block])
        else:
            yield last
            last, is_whole = block, False
    foot = _Foot(last, style, is_whole, is_matrix)
    start = next(filter(foot.starts_at, range(max(1, last.rows - _MOST_ROWS), last.rows)), last.rows)
    if start < last.rows:
        labels = [quote(foot.label(row)) for row in range(start, last.rows)]
        listed = list_some(labels, len(labels), most=_MOST_ROWS)
        notes.append(f"Left out, as summaries or notes below the data: {count_of(len(labels), 'row')} ({listed}).")
        last = last.first_rows(start)
    yield last


def _classify(label: str) -> _Label:
    parts = {fold_label(part) for part in re.split(r"±|\+/?-|[/,;&–]", _ASIDE.sub("", label))} - {""}
    if parts and parts <= _SUMMARIES | _SHORT_SUMMARIES:
        return _Label.SUMMARY if parts & _SUMMARIES else _Label.SHORT
    # Chinese, Japanese and Korean put the summary last, with no space before it.
    is_worded = fold_label(label.split()[0]) in _SUMMARIES or fold_label(label).endswith(_SUMMARY_ENDINGS)
    return _Label.OPENS_AS_SUMMARY if is_worded or _INTERVAL.search(label) else _Label.OTHER


class _Foot:
    """The last rows of a block. Their numbers are compared with those above only if the block is the whole table."""

    def __init__(self, block: TextBlock, style: NumberStyle | None, is_whole: bool, is_matrix: bool) -> None:
        self._block, self._style, self._is_whole, self._is_matrix = block, style, is_whole, is_matrix
        self._first = max(0, block.rows - _MOST_ROWS - _SAMPLED_ROWS)
        places = np.arange(self._first, block.rows)[:, None] + np.arange(block.width)[:_MOST_COLUMNS] * block.rows
        self._cells = block.cells.take(places.ravel()).to_numpy(zero_copy_only=False).reshape(places.shape)
        self._is_number = np.vectorize(looks_numeric, [bool])(self._cells)
        self._columns: dict[int, list[ColumnSummary]] = {}

    def label(self, row: int) -> str:
        return next(filter(None, self._cells[row - self._first]), "…")

    def starts_at(self, start: int) -> bool:
        """Whether this row is surely no data, and each row below it is probably none."""
        rows = range(start, self._block.rows)
        worded = [self.label(row) for row in rows if self._kind(row, start)]
        if len(set(worded)) < len(worded) and not self._is_apart(start, start):
            return False  # A table sorted by a category such as "Total".
        return all(self._may_follow(row, start) for row in reversed(rows[1:])) and self._is_sure(start)

    def _is_sure(self, row: int) -> bool:
        kind = self._kind(row, row)
        if kind is _Label.SUMMARY or self._is_note(row, row):
            return True
        is_apart, found = self._is_apart(row, row), self._agreement(row, row)
        if kind is _Label.SHORT and is_apart and (not found.compared or row + 1 < self._block.rows):
            return True
        if found.is_most and (kind or found.telling >= (1 if is_apart else 2)):
            return True
        # Unnamed medians and extremes are values that a patient could have, and a gene at the floor often does.
        return not self._is_matrix and found.is_all and found.varied >= (2 if is_apart else 4)

    def _may_follow(self, row: int, start: int) -> bool:
        if self._kind(row, start) or self._is_note(row, start):
            return True
        found = self._agreement(row, start)
        is_like_an_id = any(map(str.isdigit, self.label(row))) and not self._is_apart(row, start)
        if not found.compared:  # Such as "Quartiles, 12–45".
            return not is_like_an_id and self._is_apart(start, start) and not self._is_number[row - self._first].any()
        return found.is_most and (not is_like_an_id or found.telling > 0 or found.varied >= 2)

    def _kind(self, row: int, start: int) -> _Label:
        label = self.label(row)
        kind = _classify(label)
        if kind:
            column = self._block.column(self._cells[row - self._first].tolist().index(label))
            if pc.equal(column[:start], label).true_count:
                return _Label.OTHER  # A word that the data hold too is a category.
        return kind

    def _is_apart(self, row: int, start: int) -> bool:
        """After a gap, with a word where the data have their first number, or without what all the data have."""
        at, above = row - self._first, slice(start - self._first)
        steps = np.diff(self._block.numbers[self._first : row + 1])
        if steps[-1] > 1 and (steps[: above.stop - 1] == 1).all():
            return True
        if self._is_number[above, 0].all() and not self._is_number[at, 0]:
            return True
        always_text = ((self._cells[above] != "") & ~self._is_number[above]).all(axis=0)
        return bool((always_text & (self._cells[at] == "")).any())

    def _is_note(self, row: int, start: int) -> bool:
        """One cell of text that is not the id of a patient without values."""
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
        """Columns x rows, for the first few columns that hold numbers."""
        is_numeric = 2 * self._is_number.sum(axis=0) > (self._cells != "").sum(axis=0)
        chosen = np.flatnonzero(is_numeric)[:_MOST_COMPARED]
        return np.array([parse_cells(self._block.column(at), self._style).values for at in chosen])

    def _agreement(self, row: int, start: int) -> Agreement:
        if not self._is_whole or not len(self._numbers):
            return Agreement()
        if start not in self._columns:
            self._columns[start] = [ColumnSummary(values[:start]) for values in self._numbers]
        return agreement(self._numbers[:, row], self._columns[start])
