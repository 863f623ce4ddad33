"""The unit, end and ticks of a time axis."""

import math
from typing import NamedTuple

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.results import format_number
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.data.follow_up.words import read_name
from xtile_widget.data.vocabulary.follow_up import DAYS_IN
from xtile_widget.reports.common.shapes import multiples, round_step
from xtile_widget.reports.common.style import DEFAULT_STYLE, FigureStyle

_CALENDAR_STEPS = {"months": (1, 2, 3, 6, 12, 24, 36, 48, 60, 120, 240), "weeks": (1, 2, 4, 8, 12, 26, 52, 104, 260)}
_LONGEST_DAYS = 100 * DAYS_IN["years"]
_MOST_TICKS = 60


class TimeAxis(NamedTuple):
    """`end` and `step` are in the axis's unit, of which one is `per_unit` of the data's."""

    title: str
    unit: str
    per_unit: float
    end: float
    step: float | None

    @classmethod
    def of(cls, outcome: Outcome, longest: float, style: FigureStyle = DEFAULT_STYLE) -> "TimeAxis":
        own, per_unit = outcome.time_unit, 1.0
        source, target = read_name(own or "").unit, read_name(style.time_unit or "").unit
        if own and source and target:
            per_unit = DAYS_IN[target] / DAYS_IN[source]
        elif own and style.time_unit not in (None, own):
            raise InputError(
                f"The times are in {own}, and cannot be shown in {quote(style.time_unit)}. Only days, weeks, months "
                "and years are converted."
            )
        elif target and not own and longest * DAYS_IN[target] > _LONGEST_DAYS:
            raise InputError(
                f"Follow-up runs to {format_number(longest)}, which cannot be {target}. To have it converted, say "
                "first which unit the data are in."
            )
        title = f"Time ({style.time_unit})" if style.time_unit else outcome.time_title
        end = style.time_limit or longest / per_unit or 1.0
        return cls(title, style.time_unit or own or "", per_unit, end, style.time_step)

    def ticks(self, most: int = 7) -> Floats:
        """At most `most` steps, unless the user chose the step. Months go by the year or its parts."""
        steps = _CALENDAR_STEPS.get(read_name(self.unit).unit or "", ()) if self.end >= 3 else ()
        usual = next((step for step in steps if self.end < step * (most + 1)), round_step(self.end, most))
        step = self.step or usual
        if self.end / step > _MOST_TICKS:
            raise crowded(self)
        return multiples(step, 0, math.floor(self.end / step + 1e-9))


def crowded(axis: TimeAxis) -> InputError:
    return InputError(
        f"With a tick every {axis.step:g} up to {format_number(axis.end)}, the numbers would run into each other. "
        "Choose a larger step or a wider figure."
    )
