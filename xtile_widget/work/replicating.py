"""Reading a second cohort as a screen's own was read, apart from what the user says of it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Option
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.outcomes.yes_no import YesNo
from xtile_widget.cutpoints.screening.markers import Markers
from xtile_widget.data.columns import as_spelled, check_table, get_column, is_real_dtype
from xtile_widget.data.follow_up.options import MEANINGS
from xtile_widget.data.follow_up.second_cohort import second_coding
from xtile_widget.work.recipes import ScreenRecipe

_CODING = [f"{meaning}_value" for meaning in MEANINGS]
# What is said of a column says nothing of another that takes its place.
_SAID_OF = {
    "time": ["start", "date_order", "time_unit"],
    "event": _CODING,
    "outcome": _CODING,
    "treatment": ["treated_value"],
    "adjust_for": ["linear"],
}


def second_recipe(first: Markers, table: pd.DataFrame, given: Mapping[str, Any]) -> ScreenRecipe:
    check_table(table)
    recipe = first.options
    assert isinstance(recipe, ScreenRecipe)
    asked = replace(recipe, **given)
    forgotten = ["features", "counts"]
    forgotten += [name for name in ("sample_id", "patient") if as_spelled(table, getattr(recipe, name)) not in table]
    for role, names in _SAID_OF.items():
        if getattr(asked, role) != getattr(recipe, role):
            forgotten += names
    is_coded = any(given.get(name) not in (None, (), []) for name in _CODING)
    options = {name: getattr(ScreenRecipe, name) for name in [*forgotten, *(_CODING if is_coded else ())]} | dict(given)
    if recipe.max_time is not None and "max_time" not in given and asked.time != recipe.time:
        raise InputError(
            f"The screen censors follow-up at {quote(recipe.max_time)}. Give that in the second cohort's unit with ",
            Option("max_time"),
            ".",
        )
    if not is_coded:
        options |= _carried_coding(first, asked, table)
    return replace(recipe, **options)


def _carried_coding(first: Markers, asked: ScreenRecipe, table: pd.DataFrame) -> dict[str, Any]:
    """Which of a yes/no outcome's values counts sets every direction, so it is never left to a default."""
    recipe, is_yes_no = first.options, isinstance(first.outcome, YesNo)
    ours, theirs = (recipe.outcome, asked.outcome) if is_yes_no else (recipe.event, asked.event)
    if ours is None or theirs is None or (ours != theirs and not is_yes_no):
        return {}
    columns = get_column(first.prepared.table, ours, "event"), get_column(table, theirs, "event")
    if is_yes_no and columns[1].nunique() > 10:
        return {}  # It is another kind of outcome, which is refused once it has been read.
    try:
        coding = second_coding(columns[0], recipe, columns[1], None, None)
    except InputError as error:
        renamed: dict[Any, Any] = {Option("second_event_value"): Option("event_value")}
        raise InputError(*(renamed.get(part, part) for part in error.message.parts)) from None
    return {"event_value": recipe.event_value if coding["event_value"] else ()} if is_yes_no else coding


def read_second(first: Markers, recipe: ScreenRecipe, table: pd.DataFrame, expression: pd.DataFrame | None) -> Markers:
    """One table's markers are its numbers and whatever is named as a marker of the screen, unless they are listed."""
    if expression is None and not recipe.features:
        used = [
            as_spelled(table, name)
            for name in recipe.columns
            if name in recipe.model_columns or name == recipe.sample_id
        ]
        may_be = table.columns.isin(first.names) | [is_real_dtype(dtype) for dtype in table.dtypes]
        derived = [formula.name for formula in recipe.derive if formula.name in first.names]
        features = [*table.columns[may_be & ~table.columns.isin(used)], *derived]
        # Only the hits are tested, so another column that is named like a fitted score does not matter.
        recipe = replace(recipe, features=tuple(features), fitted_on=recipe.fitted_on or "others")
    second = recipe.apply(table, expression)
    if (ours := _question(first)) != (theirs := _question(second)):
        raise InputError(f"The screen is of {ours}, so it cannot be replicated with {theirs}. Ask the same question.")
    return second


def _question(markers: Markers) -> str:
    if markers.options.treatment is not None:
        return "a treatment's benefit"
    if isinstance(markers.outcome, Survival):
        subject = "survival"
    else:
        subject = "a yes/no outcome" if isinstance(markers.outcome, YesNo) else "a numeric outcome"
    return f"{subject} with covariates" if markers.options.adjust_for else f"{subject} alone"
