"""The summary of a marker's optimal cut-points that a screen keeps."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.decimals import typed
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.cutpoints.engine.criterion import MarkerOptima
from xtile_widget.cutpoints.engine.score.exact import group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.model import InformationMatrix


@kernel()
def record_optimum(
    model: InformationMatrix,
    residual: Floats,
    min_variance: float,
    ranks: Ints,
    values: Floats,
    cutpoints: Ints,
    found: MarkerOptima,
    row: int,
) -> None:
    """Fill one row of `found`.

    The effect is the one-step estimate from the null model, because a full fit for each marker would take minutes.
    """
    labels, scores = np.zeros(ranks.size, np.int32), np.zeros(cutpoints.size + 1)
    for patient in range(ranks.size):
        group = 0
        for index in range(cutpoints.size):
            group += ranks[patient] >= cutpoints[index]
        found.patients[row, group] += 1
        found.weights[row, group] += model.diagonal[patient]
        found.residuals[row, group] += residual[patient]
        found.total_squares[row] += residual[patient] ** 2
        # The low group is labelled last, which makes it the reference. The elimination then ends with the high group.
        labels[patient] = group - 1 if group else cutpoints.size
        scores[labels[patient]] += residual[patient]
    covariance = group_covariance(model, labels, cutpoints.size + 1)
    high = cutpoints.size - 1
    found.statistic[row], found.degrees[row] = quadratic_form(scores, covariance, min_variance)
    found.effect[row] = scores[high] / covariance[high, high] if found.degrees[row] == cutpoints.size else np.nan
    for index in range(cutpoints.size):
        for side in range(2):
            found.edges[row, index, side] = typed(values[cutpoints[index] - 1 + side])
