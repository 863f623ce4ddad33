"""The statistic of every single cut, in O(n log n) however many strata there are.

As the cut rises, patients join the low group one by one. Each changes the link across the cut by an amount that
depends only on who went before in their own stratum. Where no stratum reaches from the low group to the high one, the
statistic of two cuts is the sum of the two single cuts'.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, inner
from xtile_widget.cutpoints.engine.bounds import FAINT_LINK, find_extremes
from xtile_widget.cutpoints.engine.layout import Layout, Limits
from xtile_widget.cutpoints.engine.scores import Scores, links_to_lightest

_COST = 30  # For each patient, in the ladder's features.


class Singles(NamedTuple):
    negated: Floats  # A binary tree of the least of minus the cuts' statistics; empty where they do not help.
    reach: Ints  # For each cut, the patients up to the last one whose stratum has somebody below that cut.
    are_enough: bool  # To bound every allowed division.


@inner()
def prepare_singles(scores: Scores, layout: Layout, limits: Limits, leaves: int, features: int) -> Singles:
    """`features` is how many the ladder's bound would sum."""
    n, patients, reach = layout.stratum.size, layout.patients, np.zeros(layout.patients.size, np.int32)
    if limits.cuts == 1 or scores.strata.size == 2:
        are_cheaper = limits.cuts == 1 and scores.strata.size > 2 and features > _COST * n
        return Singles(np.zeros(2 * leaves * are_cheaper), reach, are_cheaper)
    last = np.zeros(scores.strata.size, np.int32)
    for place in range(n):
        last[layout.stratum[place]] = place + 1
    some_apart = some_linked = False
    for cut in range(1, reach.size):
        reach[cut] = reach[cut - 1]
        for place in range(patients[cut - 1], patients[cut]):
            reach[cut] = max(reach[cut], last[layout.stratum[place]])
        if limits.patients <= patients[cut] <= n - 2 * limits.patients:
            some_apart |= reach[cut] < n - limits.patients
            some_linked |= reach[cut] > patients[cut] + limits.patients
    return Singles(np.zeros(2 * leaves * some_apart), reach, some_apart and not some_linked)


@inner()
def rounding_of_links(scores: Scores) -> float:
    """More than the error of a running sum of `link_changes`. Taking it off errs towards a larger statistic."""
    total = 0.0
    for link in links_to_lightest(scores, np.zeros(scores.strata.size, np.int32)):
        total += link
    return 2e-12 * total


@inner()
def link_changes(scores: Scores, order: Ints, strata_in_order: Ints) -> Floats:
    """The change in the link as each patient of `order` joins. Fenwick trees sum those who went before, by weight."""
    strata, changes = scores.strata, np.zeros(order.size)
    whole = links_to_lightest(scores, np.zeros(strata.size, np.int32))
    trees, joined = np.zeros((order.size + 1, 2)), np.zeros(strata.size)
    for place in range(order.size):
        patient, stratum = order[place], strata_in_order[place]
        start, size, weight = strata[stratum], strata[stratum + 1] - strata[stratum], scores.weight[patient]
        node, heavier, lighter_weight = patient - start, joined[stratum], 0.0
        while node > 0:
            heavier -= trees[np.uint64(start + node), 0]
            lighter_weight += trees[np.uint64(start + node), 1]
            node &= node - 1
        node = patient - start + 1
        while node <= size:
            trees[np.uint64(start + node), 0] += 1
            trees[np.uint64(start + node), 1] += weight
            node += node & -node
        joined[stratum] += 1
        changes[place] = whole[patient] - weight - 2 * (lighter_weight + heavier * weight)
    return changes


@inner(_nrt=True)
def bound_single_cuts(singles: Singles, scores: Scores, ranks: Ints, layout: Layout, residuals: Floats) -> None:
    """Fill the tree with each cut's statistic, or a hair more.

    `residuals` are summed below each cut. Where a cut has no link that sum is 0, and its rounding error is cleared:
    over a faint link it would look like a large statistic.
    """
    negated, leaves = singles.negated, singles.negated.size // 2
    order, placed = np.zeros(ranks.size, np.int32), np.zeros(residuals.size, np.int32)
    negligible = 0.0
    for patient, rank in enumerate(ranks):
        negligible = max(negligible, 1e-9 * abs(scores.residual[patient]))
        order[layout.patients[rank] + placed[rank]] = patient
        placed[rank] += 1
    changes, link = link_changes(scores, order, layout.stratum), -rounding_of_links(scores)
    for cut in range(1, residuals.size):
        for place in range(layout.patients[cut - 1], layout.patients[cut]):
            link += changes[place]
        if link < 0 and abs(residuals[cut]) < negligible:
            residuals[cut] = 0.0
        negated[leaves + cut] = -(residuals[cut] ** 2) / max(link, FAINT_LINK)
    find_extremes(negated, np.zeros(leaves), residuals.size)
