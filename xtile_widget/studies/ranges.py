"""The values that a numeric variable had in the training set, against which other patients' values are checked."""

import math
from typing import NamedTuple, Self

import numpy as np

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.results import format_number

_OTHER_UNIT = 5  # The ratio of two medians beyond which a cohort is not merely older, or later.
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
        """Beyond the range by over half its width, or negative where no training value was.

        Unless a straight line `is_extrapolated`, a high value scores as the highest did. The long tail of a skewed
        variable is then allowed for: the limit is at least half as far above the highest, on the log scale, as that
        is above the median.
        """
        lower, upper = self.lowest - self._margin, self.highest + self._margin
        if self.lowest >= 0:
            lower = max(lower, 0.0)
            skew = math.sqrt(self.highest / self.median) if self.median else _OTHER_UNIT
            upper = upper if is_extrapolated else max(upper, self.highest * skew)
        return (values < lower) | (values > upper)

    def suggests_other_unit(self, values: Floats) -> bool:
        """Whether the median of some known values is extreme for a training patient, and several times theirs.

        Where many training values are 0 no median is extremely low, so a whole cohort of tiny values counts too.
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
