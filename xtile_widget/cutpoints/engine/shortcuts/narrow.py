"""A bound for divisions with a small middle group, where no patient stays in that group throughout a block.

Let V be the middle group's links to all other patients. The statistic is at most u_M^2 / V + u^2 / c_LH, where u lies
between the residual sums below the two cuts. Each patient brings some links to V, whoever else is in the group.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, inner
from xtile_widget.cutpoints.engine.bounds import FAINT_LINK, Block
from xtile_widget.cutpoints.engine.layout import Layout, Limits, is_large_enough
from xtile_widget.cutpoints.engine.scores import Scores, links_to_lightest


class Narrow(NamedTuple):
    size: int  # The most patients in such a group; 0 where the limits leave little use for the bound.
    sure_links: Floats  # Each patient's least link to those outside the group, which might hold the heaviest.
    links_below: Floats  # Their sum below each cut.


@inner()
def prepare_narrow(scores: Scores, layout: Layout, limits: Limits, size: int) -> Narrow:
    if limits.cuts == 1 or 2 * limits.patients > size:
        return Narrow(0, np.zeros(0), np.zeros(0))
    strata, in_order = scores.strata, layout.stratum
    inside, most_inside = np.zeros(strata.size, np.int32), np.zeros(strata.size, np.int32)
    for place, stratum in enumerate(in_order):
        if place >= size:
            inside[in_order[place - size]] -= 1
        inside[stratum] += 1
        most_inside[stratum] = max(most_inside[stratum], inside[stratum])
    return Narrow(size, links_to_lightest(scores, most_inside), np.zeros(layout.patients.size))


@inner(_nrt=False, fastmath={"reassoc", "contract", "nnan", "nsz"})
def largest_middle(narrow: Narrow, layout: Layout, limits: Limits, residuals: Floats, block: Block) -> float:
    """A bound on u_M^2 / V over the block. `residuals` are summed below each cut."""
    links, largest, b0 = narrow.links_below, 0.0, block.b0
    for a in range(block.a0, block.a1 + 1):
        while b0 <= block.b1 and not is_large_enough(layout, limits, a, b0):
            b0 += 1
        residual, link = residuals[a], links[a]
        for b in range(np.uint64(b0), np.uint64(block.b1 + 1)):
            largest = max(largest, (residuals[b] - residual) ** 2 / (abs(links[b] - link) + FAINT_LINK))
    return largest
