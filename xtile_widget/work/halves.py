"""The training and validation sets of one marker's analysis, which stay as they are in its log."""

import numpy as np

from xtile_widget.core.arrays import Flags
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.inference.splitting import deal
from xtile_widget.work.log import Call, Log
from xtile_widget.work.membership import Membership, as_before
from xtile_widget.work.recipes import CutRecipe


def halving_of(call: Call) -> tuple[float, int | None] | None:
    """The ratio and the seed by which a call splits the patients, if it does."""
    if call.method == "cross_validate":
        return 0.5, None
    if call.method == "validate" and not call.stamps and call.option("split") is None:
        return call.option("ratio") or 0.5, call.option("seed")
    return None


def halves(cohort: Cohort, recipe: CutRecipe, log: Log, ratio: float, seed: int | None) -> tuple[Flags, Membership]:
    """Which patients are in the training set. They keep the sets that they have in the log, as from saved work."""
    table, rows = cohort.prepared.whole, cohort.prepared.rows[cohort.patients.row]
    is_training = np.zeros(len(table), bool)
    is_training[rows] = deal(cohort.patients, ratio, seed)
    alike = (run for run in log.history if halving_of(run.call) == (ratio, seed))
    earlier = (run.membership for run in alike if recipe.has_patients_of(run.recipe) and run.membership)
    is_training = as_before(is_training, earlier)[rows]
    return is_training, Membership.of(table, rows[is_training], rows[~is_training])


def has_saved_split(cohort: Cohort, recipe: CutRecipe, log: Log) -> bool:
    """Whether the log holds a split that its ratio and seed alone would not give."""
    halvings = filter(None, {halving_of(run.call) for run in log.under(recipe)})
    return any((halves(cohort, recipe, log, *each)[0] != deal(cohort.patients, *each)).any() for each in halvings)
