"""The marker's part of a search: the candidate cut-points, and which of them the limits on group size allow.

A marker is given as dense ranks, from 0 for its lowest distinct value to `n_values - 1`. Cut-point c puts the ranks
below c on its low side. A grouping is a pair of cut-points a <= b, which are equal for a single cut-point.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Integer, Ints
from xtile_widget.core.execution.kernels import inner

_CHECKPOINTS_PER_GROUP = 8


class Limits(NamedTuple):
    """The number of cut-points, and the least numbers of patients and of events that each group must have."""

    cuts: int
    patients: int
    events: int


class CutpointLayout(NamedTuple):
    """What a search needs to know about each cut-point. It depends on the marker's ties and strata only.

    Attributes
    ----------
    patients_below, events_below : ndarray, shape (n_values + 1,)
        The numbers below each cut-point. The search fills in the events, and only if there is a limit on them.
    next_allowed, previous_allowed : ndarray, shape (n_values + 1,)
        The nearest cut-points above and below that leave enough patients in between. Where there is none, they are
        `n_values + 1` and 0.
    checkpoint_before, checkpoint_after : ndarray, shape (n_values + 1,)
        The nearest checkpoints at or below, and at or above. Checkpoints are the cut-points at which the sums for the
        bounds are stored.
    tile : ndarray, shape (n_values + 1,)
        Tiles are the runs of cut-points that are evaluated together.
    tile_start : ndarray, shape (n_values + 2,)
        The first cut-point of each tile.
    effective_size : ndarray, shape (n_values + 1,)
        The sum over strata of n_below n_above / n. It is near 0 at the ends of the marker's range, and between strata
        that do not overlap. There a single patient changes the statistic, so checkpoints must be close together.
    sorted_stratum : ndarray, shape (n_patients,)
        The patients' strata, in the order of the marker.
    """

    patients_below: Ints
    events_below: Ints
    next_allowed: Ints
    previous_allowed: Ints
    checkpoint_before: Ints
    checkpoint_after: Ints
    tile: Ints
    tile_start: Ints
    effective_size: Floats
    sorted_stratum: Ints


@inner()
def sum_below_cutpoints(ranks: Ints, amounts: np.ndarray, below: np.ndarray) -> None:
    """Set `below[c]` to the sum of `amounts` over the patients below cut-point c."""
    for cutpoint in range(below.size):
        below[cutpoint] = 0
    for patient in range(ranks.size):
        below[np.uint32(ranks[patient] + 1)] += amounts[patient]
    total = below[0]
    for cutpoint in range(1, below.size):
        total += below[cutpoint]
        below[cutpoint] = total


@inner()
def build_layout(
    ranks: Ints, strata: Ints, n_values: int, limits: Limits, min_spacing: int, max_spacing: int
) -> CutpointLayout:
    """Place the checkpoints and the tiles.

    Checkpoints are between `min_spacing` and `max_spacing` patients apart. A tile has about sqrt(n) / 2 patients, so
    that a pair of tiles has about n / 4 groupings.
    """
    n, arrays = ranks.size, np.zeros((5, n_values + 1), np.int32)
    patients = arrays[0]
    checkpoint_before = arrays[2]
    checkpoint_after = arrays[3]
    tiles = arrays[4]
    tile_start = np.zeros(n_values + 2, np.int32)
    effective_size = np.zeros(n_values + 1)
    sorted_stratum = np.zeros(n, np.int32)
    for rank in ranks:
        patients[rank + 1] += 1
    for cutpoint in range(n_values):
        patients[cutpoint + 1] += patients[cutpoint]
    _fill_effective_sizes(ranks, strata, patients, sorted_stratum, effective_size)
    tile_size = int(n**0.5 / 2) + 1
    checkpoint = last_checkpoint = tile = 0
    for cutpoint in range(1, n_values + 1):
        spacing = max(min(effective_size[cutpoint] / _CHECKPOINTS_PER_GROUP, max_spacing), min_spacing)
        is_due = patients[min(cutpoint + 1, n_values)] - patients[last_checkpoint] > spacing
        if min(patients[cutpoint], n - patients[cutpoint]) < limits.patients:  # The limits exclude this cut-point.
            effective_size[cutpoint], is_due = n, False
        if cutpoint == n_values or is_due or patients[cutpoint] <= n - limits.patients < patients[cutpoint + 1]:
            checkpoint, last_checkpoint = checkpoint + 1, cutpoint
        checkpoint_before[cutpoint] = checkpoint
        checkpoint_after[cutpoint] = checkpoint + (last_checkpoint != cutpoint)
        if patients[cutpoint] - patients[tile_start[tile]] >= tile_size:
            tile += 1
            tile_start[tile] = cutpoint
        tiles[cutpoint] = tile
    effective_size[0], tile_start[tile + 1] = n, n_values + 1
    next_allowed, previous_allowed = _allowed_neighbours(patients, limits.patients)
    return CutpointLayout(
        patients,
        arrays[1],
        next_allowed,
        previous_allowed,
        checkpoint_before,
        checkpoint_after,
        tiles,
        tile_start,
        effective_size,
        sorted_stratum,
    )


@inner()
def _allowed_neighbours(patients: Ints, min_patients: int) -> tuple[Ints, Ints]:
    next_allowed = np.zeros(patients.size, np.int32)
    previous_allowed = np.zeros(patients.size, np.int32)
    above = below = 0
    for cutpoint in range(patients.size):
        while above < patients.size and patients[above] - patients[cutpoint] < min_patients:
            above += 1
        while below < cutpoint and patients[cutpoint] - patients[below + 1] >= min_patients:
            below += 1
        next_allowed[cutpoint], previous_allowed[cutpoint] = above, below
    return next_allowed, previous_allowed


@inner()
def _fill_effective_sizes(
    ranks: Ints, strata: Ints, patients: Ints, sorted_stratum: Ints, effective_size: Floats
) -> None:
    """Fill `sorted_stratum` and `effective_size`, which `CutpointLayout` defines."""
    placed, below = np.zeros(patients.size, np.int32), np.zeros(strata.size, np.int32)
    for stratum in range(strata.size - 1):
        for patient in range(strata[stratum], strata[stratum + 1]):
            rank = np.uint32(ranks[patient])
            sorted_stratum[patients[rank] + placed[rank]] = stratum
            placed[rank] += 1
    total = 0.0
    for cutpoint in range(1, patients.size):
        for position in range(patients[cutpoint - 1], patients[cutpoint]):
            stratum = sorted_stratum[position]
            total += 1 - (2 * below[stratum] + 1) / (strata[stratum + 1] - strata[stratum])
            below[stratum] += 1
        effective_size[cutpoint] = total


@inner(forceinline=True)
def meets_limits(layout: CutpointLayout, limits: Limits, start: Integer, stop: Integer) -> bool:
    """Return whether the group between two cut-points has enough patients and events."""
    return (
        layout.patients_below[stop] - layout.patients_below[start] >= limits.patients
        and layout.events_below[stop] - layout.events_below[start] >= limits.events
    )


@inner()
def allowed_range(layout: CutpointLayout, limits: Limits) -> tuple[int, int]:
    """Return the first cut-point that allows the low group, and the last that allows the high group."""
    end = layout.patients_below.size - 1
    first = min(layout.next_allowed[0], end)
    last = min(layout.previous_allowed[end], end - 1)
    while first < end and not meets_limits(layout, limits, np.int64(0), first):
        first += 1
    while last > 0 and not meets_limits(layout, limits, last, end):
        last -= 1
    return first, last
