"""The geometry of the histogram, the curves and the box plots, for bqplot and Matplotlib alike.

A path is a 2 x n array of x and y; NaN in y lifts the pen.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.outcomes.base import Box
from xtile_widget.survival.curves import Curve

GROUP_COLOURS = {"low": "#2f7ee6", "mid-low": "#1b9e77", "middle": "#8b8f98", "mid-high": "#e07b00", "high": "#d6309b"}

_MOST_BARS = 36
_MOST_NAMED_BARS = 12


def round_step(span: float, most: int) -> float:
    """The least of 1, 2 and 5 times a power of ten that covers `span` in `most` steps."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power * most >= span * (1 - 1e-9))


def multiples(step: float, first: int, last: int) -> Floats:
    """Multiples of a round step, free of binary noise, so that 3 x 0.1 is 0.3."""
    return np.array([float(f"{index * step:.14g}") for index in range(first, last + 1)])


def round_ticks(low: float, high: float, most: int = 6) -> Floats:
    if high <= low:
        return np.array([low])
    step = round_step(high - low, most)
    return multiples(step, math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9))


def count_ticks(tallest: int) -> list[float]:
    return [tick for tick in round_ticks(0, tallest, 3).tolist() if tick % 1 == 0]


def tick_text(value: float) -> str:
    return f"{value + 0.0:,.10g}"


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bar i spans x = i to i + 1 and holds the marker values in (edges[i], edges[i + 1]]."""

    cohort: Cohort
    edges: Floats
    below: Ints  # Patients up to each edge.
    ticks: dict[float, str]
    has_named_bars: bool

    @classmethod
    def of(cls, cohort: Cohort) -> "Histogram":
        values = cohort.values
        if values.size <= _MOST_NAMED_BARS or cohort.scale.levels:
            every = math.ceil(values.size / _MOST_NAMED_BARS)
            names = [cohort.scale.to_cut(value) for value in values]
            texts = [name if isinstance(name, str) else f"{name:.6g}" for name in names]
            ticks = {bar + 0.5: texts[bar] for bar in range(0, values.size, every)}
            return cls(cohort, np.append(-np.inf, values), cohort.patients_below, ticks, True)
        low, high = _range_without_tails(cohort)
        step = round_step(high - low, _MOST_BARS)
        is_counted = step <= 1 and bool((values == np.round(values)).all())
        step = 1.0 if is_counted else step
        # Whole numbers get a bar each, named at its middle. Otherwise the first bar holds its lower edge too.
        first = math.ceil(low / step) - 1 if is_counted or low > values[0] else math.floor(low / step)
        last = math.ceil(high / step)
        edges = multiples(step, first, last)
        under, over = int(low > values[0] and values[0] <= edges[0]), int(values[-1] > edges[-1])
        every = max(round(round_step(high - low, 6) / step), 1)
        margin = 0.1 * (last - first)
        ticks = {
            index - first + under - 0.5 * is_counted: tick_text(edges[index - first])
            for index in range(first + is_counted, last + 1)
            if index % every == 0 and first + margin * under <= index <= last - margin * over
        }
        if under:
            ticks[0.5] = f"≤{tick_text(edges[0])}"
        if over:
            ticks[last - first + under + 0.5] = f">{tick_text(edges[-1])}"
        edges = np.concatenate([[values[0] - step] * under, edges, [values[-1]] * over])
        below = cohort.patients_below[np.searchsorted(values, edges, side="right")]
        below[0] = 0
        return cls(cohort, edges, below, dict(sorted(ticks.items())), False)

    @property
    def tallest(self) -> int:
        return int(np.diff(self.below).max())

    def bars(self, cuts: tuple[float, ...]) -> list[Floats]:
        """Each group's outline. A bar that a cut-point divides is stacked."""
        ends = [0, *self.cohort.patients_below[[self.cohort.cut_index(cut) for cut in cuts]], self.cohort.n]
        start, size = self.below[:-1], np.diff(self.below)
        outlines = []
        for lowest, highest in pairwise(ends):
            bottom, top = np.clip(lowest - start, 0, size), np.clip(highest - start, 0, size)
            bars = np.flatnonzero(top > bottom)
            x = bars[:, None] + np.array([0.06, 0.06, 0.94, 0.94, 0.94])
            y = np.column_stack([bottom[bars], top[bars], top[bars], bottom[bars], np.full(bars.size, np.nan)])
            outlines.append(np.stack([x.ravel(), y.ravel()])[:, :-1])
        return outlines

    def position(self, cut: float) -> float:
        if self.has_named_bars:
            return float(self.cohort.cut_index(cut))
        return float(np.interp(cut, self.edges, np.arange(self.edges.size)))


def _range_without_tails(cohort: Cohort) -> tuple[float, float]:
    """A tail that is longer than the body of the values goes into one overflow bar."""
    values = cohort.values
    low, high = values[np.searchsorted(cohort.patients_below[1:], [0.05 * cohort.n, 0.95 * cohort.n])]
    body = high - low
    if body == 0:
        return values[0], values[-1]
    return (low if low - values[0] > body else values[0]), (high if values[-1] - high > body else values[-1])


def _first_in_each(cells: Floats) -> Ints:
    cells = cells.astype(np.int64)
    return np.flatnonzero(np.append(True, cells[1:] != cells[:-1])[: cells.size])


def drawn_steps(curve: Curve, end: float, detail: int) -> Ints:
    """The steps to draw: where the curve stands at each of `detail` times. Thinning is for display only."""
    steps = np.arange(curve.time.size)
    if steps.size > detail:
        steps = np.append(0, np.searchsorted(curve.time, np.linspace(0, end, detail), side="right") - 1)
    return np.append(steps[_first_in_each(curve.estimate[steps] * detail)], curve.time.size - 1)


def step_path(curve: Curve, steps: Ints) -> Floats:
    """To be drawn with steps after each point."""
    return np.stack([curve.time[steps], curve.estimate[steps]])


def censor_path(curve: Curve, end: float, detail: int, height: float = 0.012) -> Floats:
    """A short upright mark where patients were censored, at most one for each of `detail` stretches of time."""
    steps = np.flatnonzero(curve.censored > 0)
    if steps.size:
        firsts = np.searchsorted(curve.time[steps], np.linspace(0, end, detail))
        steps = steps[np.unique(np.minimum(firsts, steps.size - 1))]
    y = curve.estimate[steps, None] + np.array([np.nan, -height, height])
    return np.stack([np.repeat(curve.time[steps], 3), y.ravel()])


def band_path(curve: Curve, steps: Ints) -> Floats:
    """The outline of the 95% band."""
    lower, upper = (np.where(np.isnan(end), curve.estimate[steps], end) for end in curve.band(steps))
    x = np.repeat(curve.time[steps], 2)[1:]
    return np.stack([np.append(x, x[::-1]), np.append(np.repeat(upper, 2)[:-1], np.repeat(lower, 2)[-2::-1])])


def box_paths(boxes: Sequence[Box]) -> tuple[list[Floats], list[Floats]]:
    """For each group at x = 0, 1, 2: a box to fill, and its whiskers and middle line."""
    fills, lines, gap = [], [], np.nan
    for x, (low, bottom, middle, top, high) in enumerate(boxes):
        left, right = x - 0.28, x + 0.28
        fills.append(np.array([[left, left, right, right, left], [bottom, top, top, bottom, bottom]]))
        whiskers = [low, bottom if bottom >= low else middle, gap, top, high]
        lines.append(np.array([[x] * 6 + [left, right], [*whiskers, gap, middle, middle]]))
    return fills, lines
