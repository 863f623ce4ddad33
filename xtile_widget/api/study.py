"""`study`."""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from xtile_widget.api.xtile import XTile
from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.study import StudyWork


class Study(StudyWork):
    """What `study` returns."""

    analysis_kind = XTile


def study(
    table: pd.DataFrame,
    markers: Iterable[Hashable],
    time: TimeColumns | None = None,
    event: Hashable | None = None,
    *,
    validation: pd.DataFrame | None = None,
    progress: Progress = True,
    **options: Any,
) -> Study:
    """Cut several markers in a training set, fit a risk score, divide it into risk groups, and validate those.

    Parameters
    ----------
    table : a DataFrame with one row for each patient.
    markers : the columns to cut.
    time, event : the follow-up and event columns. They, and the table, take the options of `XTile`.
    covariates : columns that enter the model uncut.
    ratio, seed : the share of the patients that goes to training, at random. Or:
    split, training : the column that says which set a patient is in, and the value that means training. Or:
    validation : a second table. With none of the three, `p` comes from permutations of the whole study.
    cuts : 1, 2, or "auto" for as many as the data support; or by marker, such as {"size": 2}.
    fixed, chosen : cuts that were fixed in advance, such as {"age": 60}; cuts that you picked in the training set.
    reference : reference levels, such as {"grade": "II"}. A column of numbers that is named here has categories.
    risk_cuts : how many cuts divide the score; 2 makes three risk groups.
    times : when to predict. By default 1, 3 and 5 years, if `time_unit` is known.
    compare_with : an established predictor, such as stage.

    Examples
    --------
    >>> found = xt.study(xt.example(), ["pgr", "nodes"], "rfstime", "status", covariates=["grade"], ratio=0.7)
    >>> found.cuts["pgr"], found.p
    """
    recipe = StudyRecipe(markers=markers, time=time, event=event, **options)  # type: ignore[arg-type]
    with reporting(progress, "Study") as report:
        return Study(table, recipe, validation, report)
