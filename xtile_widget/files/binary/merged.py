"""Merged cells, whose value a workbook keeps only in their first cell."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from xtile_widget.files.layout.header import Rows


class Merge(NamedTuple):
    """Its first and last row and column, from 0."""

    top: int
    left: int
    bottom: int
    right: int


def filled_down(rows: Iterator[list[Any]], merges: list[Merge]) -> Iterator[list[Any]]:
    """A value holds for each row that it spans. It is not spread sideways, where the columns mean other things."""
    starting = defaultdict(list)
    for merge in merges:
        if merge.bottom > merge.top:
            starting[merge.top].append(merge)
    running: dict[Merge, Any] = {}
    for at, row in enumerate(rows):
        running = {merge: value for merge, value in running.items() if merge.bottom >= at}
        # A row with nothing of its own is the lower half of the row above, and not another patient.
        if running and any(cell != "" for cell in row):
            for merge, value in running.items():
                row[merge.left] = value
        running |= {merge: row[merge.left] for merge in starting.get(at, [])}
        yield row


def with_group_names(names: list[str], head: Rows, header_row: int, merges: list[Merge]) -> list[str]:
    """Names that repeat, such as "Months" under both "OS" and "DFS", take the merged heading above them."""
    grouped = list(names)
    for merge in merges:
        if merge.bottom == header_row - 1 and merge.right > merge.left:
            for at in range(merge.left, min(merge.right + 1, len(names))):
                if names[at] and names.count(names[at]) > 1:
                    grouped[at] = f"{head[merge.top][merge.left].strip()} {names[at]}".strip()
    return grouped
