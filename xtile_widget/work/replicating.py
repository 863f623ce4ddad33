"""The recipe and the markers of the cohort in which a screen is replicated."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import pandas as pd

from xtile_widget.cutpoints.screening.markers import Markers
from xtile_widget.cutpoints.second_cohort import refuse_other_design, second_options
from xtile_widget.data.columns import as_spelled, is_real_dtype
from xtile_widget.data.matching.options import PREFIX, SecondTableOptions
from xtile_widget.data.matching.questions import refuse_unknown_keys
from xtile_widget.data.values.formulas import Formula, as_operand_text
from xtile_widget.work.recipes import ScreenRecipe


def second_recipe(first: Markers, table: pd.DataFrame, given: Mapping[str, Any]) -> ScreenRecipe:
    """The second cohort may be on another platform, so it has its own features and need not have the same ids."""
    matches = SecondTableOptions.of({name: value for name, value in given.items() if name.startswith(PREFIX)})
    refuse_unknown_keys(matches, [*first.prepared.measured.table.columns, *first.names])
    given = {name: value for name, value in given.items() if not name.startswith(PREFIX)}
    recipe = cast(ScreenRecipe, second_options(first.patient_table, table, given, matches, asks="event_value"))
    # Hits are found by name, so a marker under another heading is given its own.
    pairs = [(ours, theirs[0]) for ours, theirs in matches.second_columns if theirs and ours in first.names]
    renamed = [Formula(str(ours), as_operand_text(theirs)) for ours, theirs in pairs if ours != theirs]
    recipe = replace(recipe, derive=(*recipe.derive, *renamed))
    absent = [name for name in ("sample_id", "patient") if as_spelled(table, getattr(recipe, name)) not in table]
    reset = [name for name in ("features", "counts", *absent) if name not in given]
    return replace(recipe, **{name: getattr(ScreenRecipe, name) for name in reset})


def read_second(first: Markers, recipe: ScreenRecipe, table: pd.DataFrame, expression: pd.DataFrame | None) -> Markers:
    """Unless they are listed, a single table's markers are its numeric columns and those named as in the screen."""
    if expression is None and not recipe.features:
        used = [as_spelled(table, name) for name in (*recipe.model_columns, recipe.sample_id)]
        is_candidate = table.columns.isin(first.names) | [is_real_dtype(dtype) for dtype in table.dtypes]
        derived = [formula.name for formula in recipe.derive if formula.name in first.names]
        features = [*table.columns[is_candidate & ~table.columns.isin(used)], *derived]
        # Only the hits are tested, so another column that is named like a fitted score does not matter.
        recipe = replace(recipe, features=tuple(features), fitted_on=recipe.fitted_on or "others")
    second = recipe.apply(table, expression)
    refuse_other_design(first.patient_table, second.patient_table)
    return second
