"""What a user may change about a figure. None of it changes a number."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from xtile_widget.core.errors import InputError, count_of, list_some, quote

MM_IN_AN_INCH = 25.4
_LEAST_MM, _MOST_MM = 40, 400


@dataclass(frozen=True)
class FigureStyle:
    """`time_limit` and `time_step` are in the axis's unit. `size` is in millimetres: a width, or (width, height)."""

    endpoint: str | None = None
    names: Sequence[str] = ()
    time_unit: str | None = None
    time_limit: float | None = None
    time_step: float | None = None
    size: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.names, str | Mapping) or not hasattr(self.names, "__iter__"):
            raise InputError("Give the groups' names as a list in the groups' order, such as ['Low', 'High'].")
        object.__setattr__(self, "names", tuple(str(name).strip() for name in self.names))
        if len(set(self.names) - {""}) < len(self.names):
            raise InputError("Each group needs a name of its own.")
        for title, text in (("endpoint", self.endpoint), ("time unit", self.time_unit)):
            if not isinstance(text, str | None):
                raise InputError(f"The figure's {title} must be text, not {quote(text)}.")
        for title, time in (("limit", self.time_limit), ("step", self.time_step)):
            if time is not None and not (isinstance(time, Real) and 0 < time < math.inf):
                raise InputError(f"The time axis's {title} must be a number above 0, not {quote(time)}.")
        if self.size is not None:
            object.__setattr__(self, "size", self._sides)
            fits = [isinstance(side, Real) and _LEAST_MM <= side <= _MOST_MM for side in self._sides]
            if len(fits) not in (1, 2) or not all(fits):
                raise InputError(
                    f"A figure's size is its width, or its width and height, in millimetres from {_LEAST_MM} to "
                    f"{_MOST_MM}. One column of a journal is about 85, and two are 180."
                )

    @property
    def _sides(self) -> tuple[float, ...]:
        return () if self.size is None else tuple(self.size) if isinstance(self.size, Sequence) else (self.size,)

    def width(self, usual: float) -> float:
        """In inches, as `usual` is."""
        return self._sides[0] / MM_IN_AN_INCH if self._sides else usual

    @property
    def height(self) -> float | None:
        """In inches. None leaves the figure as tall as it needs to be."""
        return self._sides[1] / MM_IN_AN_INCH if self._sides[1:] else None

    def named(self, usual: Sequence[str]) -> list[str]:
        """The user's names for these groups, if there are any."""
        if self.names and len(self.names) != len(usual):
            raise InputError(
                f"The figure has {count_of(len(usual), 'group')} ({list_some(usual, len(usual))}) but "
                f"{count_of(len(self.names), 'name')}. Give one name for each group, in that order."
            )
        return list(self.names or usual)


DEFAULT_STYLE = FigureStyle()
