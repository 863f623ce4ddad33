"""Comparing a row with the summary statistics of the rows above it, to recognise a footer in any language."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats

_MIN_ROWS = 5


class Agreement(NamedTuple):
    """Counts of a row's numbers that equal the same summary statistic of their respective columns."""

    compared: int = 0
    equal: int = 0
    unlike_data: int = 0  # Equal, and not a plausible data value: a total, or a mean with more digits than the data.
    varied: int = 0  # Equal, in a column with so many distinct values that a match by chance is unlikely.

    @property
    def is_most(self) -> bool:
        return 2 * self.equal > self.compared

    @property
    def is_all(self) -> bool:
        return self.equal == self.compared


class ColumnSummary:
    """The summary statistics that are commonly written below a column."""

    def __init__(self, values: Floats) -> None:
        known = values[np.isfinite(values) & (np.abs(values) < 1e100)]
        self.distinct = np.unique(known)
        self.statistics = np.empty(0)
        if known.size >= _MIN_ROWS:
            deviation = known.std(ddof=1)
            spreads = [deviation, known.std(), deviation**2, deviation / np.sqrt(known.size)]
            quartiles = np.quantile(known, [0, 0.25, 0.5, 0.75, 1])
            ranges = [quartiles[3] - quartiles[1], quartiles[4] - quartiles[0]]
            self.statistics = np.array([known.sum(), known.size, known.mean(), *spreads, *quartiles, *ranges])

    def is_unlike_data(self, value: float) -> bool:
        """Return whether a number is far above every value of the column, or has more decimals than any."""
        if value > 2 * self.distinct[-1] > 0:
            return True
        fewer = _decimals(value) - 1
        return fewer >= 0 and bool((np.round(self.distinct, min(fewer, 10)) == self.distinct).all())


def agreement(row: Floats, columns: list[ColumnSummary]) -> Agreement:
    """Compare a row with the statistic that matches it best, allowing for the rounding of displayed numbers."""
    counts = []
    for value, column in zip(row.tolist(), columns, strict=True):
        if np.isfinite(value) and column.statistics.size:
            rounding = 0.5 * 10.0 ** -_decimals(value) if abs(value) >= 10 or not value.is_integer() else 0
            equal = np.abs(column.statistics - value) <= rounding + 1e-9 * abs(value)
            is_unlike_data = column.is_unlike_data(value)
            if is_unlike_data or column.distinct.size > 2:  # In a binary column, 0 and 1 always equal some statistic.
                counts.append([equal, equal & is_unlike_data, equal & (column.distinct.size >= 10 and value != 0)])
    if not counts:
        return Agreement()
    return Agreement(len(counts), *max(np.sum(counts, axis=0).T.tolist()))


def _decimals(value: float) -> int:
    return len(np.format_float_positional(value).partition(".")[2])
