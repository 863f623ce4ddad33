"""`study`."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.api.xtile import XTile
from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.study import StudyWork

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.study.explorer import StudyExplorer


class Study(StudyWork):
    """What `study` returns."""

    analysis_kind = XTile

    def widget(self) -> "StudyExplorer":
        """A tab for each part of the paper. Its `study` is the one on show, which follows the cuts that you use."""
        from xtile_widget.widgets.study.explorer import StudyExplorer

        return StudyExplorer(self)

    def figure(self, name: str, path: FilePath | None = None, **style: Any) -> "JournalFigure":
        """One figure, saved to `path` if one is given.

        `name` is "flow", "triangles", "forest", "score", "training", "validation" or "calibration". `style` takes
        `endpoint`, `names`, `time_unit`, `time_limit`, `time_step` and `size`.
        """
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.study.figures import study_figure

        figure = study_figure(self, name, FigureStyle(**style))
        if path is not None:
            figure.save(path)
        return figure

    def report(self, path: FilePath, **style: Any) -> Path:
        """Write the tables, figures and Methods: for Word (.docx), or as offline HTML. `style` is as in `figure`."""
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.study.report import study_report

        return study_report(self, FigureStyle(**style)).save(path)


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
