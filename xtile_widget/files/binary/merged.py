"""Merged cells, whose value a workbook stores only in the top left cell."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from xtile_widget.files.layout.header import Rows


class Merge(NamedTuple):
    """The first and last row and column of a merged range, counted from 0."""

    top: int
    left: int
    bottom: int
    right: int


def filled_down(rows: Iterator[list[Any]], merges: list[Merge]) -> Iterator[list[Any]]:
    """Copy a merged cell's value to each row that it spans, but not to other columns, which are other variables."""
    starting = defaultdict(list)
    for merge in merges:
        if merge.bottom > merge.top:
            starting[merge.top].append(merge)
    running: dict[Merge, Any] = {}
    for at, row in enumerate(rows):
        running = {merge: value for merge, value in running.items() if merge.bottom >= at}
        # An otherwise empty row is the lower half of the row above, and not another patient.
        if running and any(cell != "" for cell in row):
            for merge, value in running.items():
                row[merge.left] = value
        running |= {merge: row[merge.left] for merge in starting.get(at, [])}
        yield row


def with_group_names(names: list[str], head: Rows, header_row: int, merges: list[Merge]) -> list[str]:
    """Prefix duplicate column names, such as "Months" under both "OS" and "DFS", with the merged heading above."""
    grouped = list(names)
    for merge in merges:
        if merge.bottom == header_row - 1 and merge.right > merge.left:
            for at in range(merge.left, min(merge.right + 1, len(names))):
                if names[at] and names.count(names[at]) > 1:
                    grouped[at] = f"{head[merge.top][merge.left].strip()} {names[at]}".strip()
    return grouped
