"""A discovery's endpoint, as the options for cutting its score."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from xtile_widget.data.columns import as_spelled, get_column
from xtile_widget.data.follow_up.options import MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import Status
from xtile_widget.data.preparation import Preparation
from xtile_widget.work.recipes import SignatureRecipe


def endpoint_in(table: pd.DataFrame, recipe: SignatureRecipe, training: pd.DataFrame) -> dict[str, Any]:
    """The follow-up and the covariates of a discovery on `training`, and the steps that made their columns."""
    if recipe.event is None:
        return {}
    options = FollowUpOptions.from_mapping(vars(recipe)).arguments()
    if recipe.has_times and recipe.competing_value:
        options["hazard"] = "cause-specific"  # What the signature ranks.
    # Where 1 stood beside 0 it meant the event, but beside 2 it may mean the opposite.
    if not _statuses(table, recipe.event) <= _statuses(training, recipe.event):
        options = {name: value for name, value in options.items() if name.removesuffix("_value") not in MEANINGS}
    steps = [recipe.for_column(name) for name in (*recipe.time, recipe.start, recipe.event, *recipe.adjust_for)]
    needed = {
        name: [each for each in getattr(recipe, name) if any(each in getattr(step, name) for step in steps)]
        for name in ("derive", "missing", "real_values")
    }
    covariates = {"adjust_for": recipe.adjust_for} if recipe.adjust_for else {}
    return options | covariates | Preparation(**vars(steps[0]) | needed).arguments()


def _statuses(table: pd.DataFrame, event: Hashable) -> set[str]:
    return set(Status.of(get_column(table, event, "event")).cells) if as_spelled(table, event) in table else set()
