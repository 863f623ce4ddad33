"""The range of a numeric variable in the training set, against which other patients' values are checked."""

import math
from typing import NamedTuple, Self

import numpy as np

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.results import format_number

_OTHER_UNIT = 5  # The ratio of two medians that a difference in case mix is unlikely to explain.
_FEWEST_FOR_A_MEDIAN, _FEWEST_FOR_A_MAXIMUM = 5, 20
_LONGEST_SHORT_SCALE = 12  # The immunoreactive score runs from 0 to 12.


class TrainingRange(NamedTuple):
    lowest: float
    first_percentile: float
    median: float
    last_percentile: float
    highest: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        return cls(*np.nanquantile(values, [0, 0.01, 0.5, 0.99, 1]).tolist())

    @property
    def text(self) -> str:
        return f"{format_number(self.lowest, 4)} to {format_number(self.highest, 4)}"

    @property
    def is_short_scale(self) -> bool:
        """Whether the values seem to be grades, staining scores or indicators."""
        # The median of whole numbers may lie halfway between two of them.
        are_whole = all(float(each).is_integer() for each in (self.lowest, 2 * self.median, self.highest))
        return are_whole and self.lowest >= 0 and self.highest <= _LONGEST_SHORT_SCALE

    @property
    def _margin(self) -> float:
        return (self.highest - self.lowest) / 2

    def is_far_outside(self, values: Floats, is_extrapolated: bool) -> Flags:
        """Whether each value is beyond the range by over half its width, or negative where no training value was.

        Unless a linear term `is_extrapolated`, a high value gets the same score as the highest training value. The
        upper limit then allows for the long tail of a skewed variable: it is at least highest × √(highest / median).
        """
        lower, upper = self.lowest - self._margin, self.highest + self._margin
        if self.lowest >= 0:
            lower = max(lower, 0.0)
            skew = math.sqrt(self.highest / self.median) if self.median else _OTHER_UNIT
            upper = upper if is_extrapolated else max(upper, self.highest * skew)
        return (values < lower) | (values > upper)

    def compared_with(self, values: Floats) -> str:
        here = self.of(values)
        return (
            f"Here it has a median of {format_number(here.median, 4)} and a range of {here.text}. "
            f"In the training set those were {format_number(self.median, 4)} and {self.text}."
        )

    def suggests_other_unit(self, values: Floats) -> bool:
        """Whether the median of `values` is both extreme for a training patient and far from the training median.

        Where many training values are 0, no median is extremely low, so a cohort of uniformly tiny values counts too.
        """
        tiny = max(self.median / _OTHER_UNIT, self.last_percentile / _OTHER_UNIT**2)
        if values.size >= _FEWEST_FOR_A_MAXIMUM and 0 < values.max() < tiny:
            return True
        if not values.size:
            return False
        middle = float(np.median(values))
        is_sample = values.size >= _FEWEST_FOR_A_MEDIAN
        widest = self.lowest, self.highest + self._margin  # One patient of a long tail may well exceed the highest.
        low, high = (self.first_percentile, self.last_percentile) if is_sample else widest
        return not low <= middle <= high and not 1 / _OTHER_UNIT < middle / (self.median or 1) < _OTHER_UNIT
