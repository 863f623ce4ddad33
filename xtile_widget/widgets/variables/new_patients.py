"""Matching the columns of new patients to the variables of a risk score."""

from collections.abc import Hashable
from typing import Any

from xtile_widget.data.preparation import ABOUT_ANY_COLUMN, ABOUT_ONE_COLUMN, Preparation
from xtile_widget.studies.score import RiskScore
from xtile_widget.widgets.variables.matching import FirstTable
from xtile_widget.widgets.variables.rows import Json, summary

_NOT_COUNTED = -1


def training_table(score: RiskScore) -> FirstTable:
    """A score holds no patients, so its variables are summarised by their training ranges and levels."""
    variables = {each.name: each for variable in score.variables for each in (*variable.sources, variable)}
    steps: dict[str, Any] = {
        name: dict.fromkeys(entry for each in score.variables for entry in getattr(each.scale.steps, name)).keys()
        for name in ("derive", *ABOUT_ONE_COLUMN)
    }
    steps |= {name: getattr(score.variables[0].scale.steps, name) for name in ABOUT_ANY_COLUMN}

    def summary_of(name: Hashable) -> Json:
        if (variable := variables.get(str(name))) is None:
            return summary()
        if variable.span is not None:
            return summary(variable.span.text)
        sizes = variable.sizes if variable.sizes and not variable.cuts else [_NOT_COUNTED] * len(variable.scale.levels)
        return summary(levels=[(label, size) for (_, label), size in zip(variable.scale.levels, sizes, strict=True)])

    first, needed = Preparation(**steps), [each.name for each in score.variables]
    return FirstTable(first, lambda *_: list(needed), summary_of, names=[*needed, *first.columns])
