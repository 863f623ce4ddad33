"""The marker's side of a search: which cuts exist and which divisions are allowed.

A marker enters as ranks, 0 for its lowest distinct value. Cut c puts ranks below c on its low side, and a
division is two cuts a <= b, equal for a single cut.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, inner

_MARKS_PER_GROUP = 8


class Limits(NamedTuple):
    """How many cuts to make, and the least that each group must hold."""

    cuts: int
    patients: int
    events: int


class Layout(NamedTuple):
    """Arrays with an entry for each cut."""

    patients: Ints  # Patients below the cut.
    events: Ints  # Events below the cut; kept current only where a limit needs them.
    earliest_partner: (
        Ints  # The first cut above it that leaves enough patients between them; past the end if none does.
    )
    latest_partner: Ints  # The last such cut below it; 0 if there is none.
    mark_before: Ints  # Marks are the cuts at which the bounds keep their sums.
    mark_after: Ints
    tile: Ints  # Tiles are the runs of cuts that are swept together.
    tile_start: Ints  # By tile, its first cut.
    # About how many patients a cut sets against others of their stratum. It falls to 0 at the marker's ends, and
    # between strata that do not overlap. There one patient changes the statistic, so bounds must be fine.
    thickness: Floats
    stratum: Ints  # Not by cut: each patient's stratum, in the marker's order.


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
def lay_out(ranks: Ints, strata: Ints, values: int, limits: Limits, finest: int, widest: int) -> Layout:
    """Marks lie `finest` to `widest` patients apart. A tile's area is about a quarter of the patients."""
    n, arrays = ranks.size, np.zeros((5, values + 1), np.int32)
    patients, mark_before, mark_after, tiles = arrays[0], arrays[2], arrays[3], arrays[4]
    tile_start, thickness, in_order = np.zeros(values + 2, np.int32), np.zeros(values + 1), np.zeros(n, np.int32)
    for rank in ranks:
        patients[rank + 1] += 1
    for cut in range(values):
        patients[cut + 1] += patients[cut]
    _measure_thickness(ranks, strata, patients, in_order, thickness)
    tile_size = int(n**0.5 / 2) + 1
    mark = marked = tile = 0
    for cut in range(1, values + 1):
        spacing = max(min(thickness[cut] / _MARKS_PER_GROUP, widest), finest)
        is_due = patients[min(cut + 1, values)] - patients[marked] > spacing
        if min(patients[cut], n - patients[cut]) < limits.patients:  # No division uses this cut.
            thickness[cut], is_due = n, False
        if cut == values or is_due or patients[cut] <= n - limits.patients < patients[cut + 1]:
            mark, marked = mark + 1, cut
        mark_before[cut] = mark
        mark_after[cut] = mark + (marked != cut)
        if patients[cut] - patients[tile_start[tile]] >= tile_size:
            tile += 1
            tile_start[tile] = cut
        tiles[cut] = tile
    thickness[0], tile_start[tile + 1] = n, values + 1
    earliest, latest = _find_partners(patients, limits.patients)
    return Layout(
        patients, arrays[1], earliest, latest, mark_before, mark_after, tiles, tile_start, thickness, in_order
    )


@inner()
def _find_partners(patients: Ints, least: int) -> tuple[Ints, Ints]:
    earliest, latest = np.zeros(patients.size, np.int32), np.zeros(patients.size, np.int32)
    above = below = 0
    for cut in range(patients.size):
        while above < patients.size and patients[above] - patients[cut] < least:
            above += 1
        while below < cut and patients[cut] - patients[below + 1] >= least:
            below += 1
        earliest[cut], latest[cut] = above, below
    return earliest, latest


@inner()
def _measure_thickness(ranks: Ints, strata: Ints, patients: Ints, in_order: Ints, thickness: Floats) -> None:
    """Fill `in_order`, and `thickness` with the sum over strata of below * above / size."""
    placed, below = np.zeros(patients.size, np.int32), np.zeros(strata.size, np.int32)
    for stratum in range(strata.size - 1):
        for patient in range(strata[stratum], strata[stratum + 1]):
            rank = np.uint32(ranks[patient])
            in_order[patients[rank] + placed[rank]] = stratum
            placed[rank] += 1
    total = 0.0
    for cut in range(1, patients.size):
        for place in range(patients[cut - 1], patients[cut]):
            stratum = in_order[place]
            total += 1 - (2 * below[stratum] + 1) / (strata[stratum + 1] - strata[stratum])
            below[stratum] += 1
        thickness[cut] = total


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
    first, last = min(layout.earliest_partner[0], end), min(layout.latest_partner[end], end - 1)
    while first < end and not is_large_enough(layout, limits, np.int64(0), first):
        first += 1
    while last > 0 and not is_large_enough(layout, limits, last, end):
        last -= 1
    return first, last
