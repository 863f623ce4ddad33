"""The marker's side of a search: which cuts exist and which divisions are allowed.

A marker enters as ranks, 0 for its lowest distinct value. Cut c puts ranks below c on its low side, and a
division is two cuts a <= b, equal for a single cut.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Ints, Whole, inner


class Limits(NamedTuple):
    """How many cuts to make, and the least that each group must hold."""

    cuts: int
    patients: int
    events: int


class Layout(NamedTuple):
    """Arrays with an entry for each cut."""

    patients: Ints  # Patients below the cut.
    events: Ints  # Events below the cut; kept current only where a limit needs them.
    mark_before: Ints  # Marks are the cuts at which the bounds keep their sums.
    mark_after: Ints
    tile: Ints  # Tiles are the runs of cuts that are swept together.
    tile_start: Ints  # By tile, its first cut.


@inner()
def count_below(ranks: Ints, amounts: np.ndarray, below: np.ndarray) -> None:
    """Fill below[c] with the sum of `amounts` over the patients below cut c."""
    for cut in range(below.size):
        below[cut] = 0
    for patient in range(ranks.size):
        below[np.uint32(ranks[patient] + 1)] += amounts[patient]
    total = below[0]
    for cut in range(1, below.size):
        total += below[cut]
        below[cut] = total


@inner()
def lay_out(ranks: Ints, values: int, mark_spacing: int) -> Layout:
    """Marks lie about `mark_spacing` patients apart. A tile's area is about a quarter of the patients."""
    arrays = np.zeros((5, values + 1), np.int32)
    layout = Layout(arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], np.zeros(values + 2, np.int32))
    patients = layout.patients
    for rank in ranks:
        patients[rank + 1] += 1
    for cut in range(values):
        patients[cut + 1] += patients[cut]
    tile_size = int(ranks.size**0.5 / 2) + 1
    mark = marked = tile = 0
    for cut in range(1, values + 1):
        if cut == values or patients[cut + 1] - patients[marked] > mark_spacing:
            mark, marked = mark + 1, cut
        layout.mark_before[cut] = mark
        layout.mark_after[cut] = mark + (marked != cut)
        if patients[cut] - patients[layout.tile_start[tile]] >= tile_size:
            tile += 1
            layout.tile_start[tile] = cut
        layout.tile[cut] = tile
    layout.tile_start[tile + 1] = values + 1
    return layout


@inner(forceinline=True)
def is_large_enough(layout: Layout, limits: Limits, start: Whole, stop: Whole) -> bool:
    """Whether the group between two cuts meets the limits."""
    return (
        layout.patients[stop] - layout.patients[start] >= limits.patients
        and layout.events[stop] - layout.events[start] >= limits.events
    )


@inner()
def outer_cuts(layout: Layout, limits: Limits) -> tuple[int, int]:
    """The first cut that leaves enough below it, and the last that leaves enough above it."""
    end = layout.patients.size - 1
    first, last = 1, end - 1
    while first < end and not is_large_enough(layout, limits, np.int64(0), first):
        first += 1
    while last > 0 and not is_large_enough(layout, limits, last, end):
        last -= 1
    return first, last
