"""What a screen keeps of a marker's best division."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, kernel
from xtile_widget.core.decimals import typed
from xtile_widget.cutpoints.engine.criterion import Found
from xtile_widget.cutpoints.engine.score.exact import group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.model import Information


@kernel()
def describe(
    model: Information, residual: Floats, least: float, ranks: Ints, values: Floats, cuts: Ints, found: Found, row: int
) -> None:
    """The effect is the first Newton step from the null model, since a fit for each marker would take minutes."""
    labels, scores = np.zeros(ranks.size, np.int32), np.zeros(cuts.size + 1)
    for patient in range(ranks.size):
        group = 0
        for slot in range(cuts.size):
            group += ranks[patient] >= cuts[slot]
        found.patients[row, group] += 1
        found.weights[row, group] += model.diagonal[patient]
        found.residuals[row, group] += residual[patient]
        found.total_squares[row] += residual[patient] ** 2
        # The low group goes last, so that eliminating the others ends with the high group against it.
        labels[patient] = group - 1 if group else cuts.size
        scores[labels[patient]] += residual[patient]
    covariance, high = group_covariance(model, labels, cuts.size + 1), cuts.size - 1
    found.statistic[row], found.degrees[row] = quadratic_form(scores, covariance, least)
    found.effect[row] = scores[high] / covariance[high, high] if found.degrees[row] == cuts.size else np.nan
    for slot in range(cuts.size):
        for side in range(2):
            found.edges[row, slot, side] = typed(values[cuts[slot] - 1 + side])
