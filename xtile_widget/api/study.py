"""`study`."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.api.xtile import XTile
from xtile_widget.core.execution.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.study import StudyWork

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.study.explorer import StudyExplorer


class Study(StudyWork):
    """What `study` returns.

    Attributes
    ----------
    risk_score : RiskScore
        The fitted score, which can be saved and applied to new patients.
    cutting : Cutting
        Each marker's cut-points and corrected P.
    """

    analysis_kind = XTile

    def widget(self) -> "StudyExplorer":
        """A tab for each part of the paper. Its `study` is the one on show, with any cut-points that you use."""
        from xtile_widget.widgets.study.explorer import StudyExplorer

        return StudyExplorer(self)

    def figure(self, name: str, path: FilePath | None = None, **style: Any) -> "JournalFigure":
        """One figure of the paper.

        Parameters
        ----------
        name : {"flow", "triangles", "forest", "score", "training", "validation", "calibration"}
            Which one.
        path : path, optional
            Where to save it, as .svg, .pdf, .png or .tiff.
        **style
            `endpoint`, `names`, `time_unit`, `time_limit`, `time_step` and `size`, as in `XTile.figure`.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.

        Examples
        --------
        >>> figure = study.figure("forest")
        """
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.study.figures import study_figure

        figure = study_figure(self, name, FigureStyle(**style))
        if path is not None:
            figure.save(path)
        return figure

    def report(self, path: FilePath, **style: Any) -> Path:
        """Write the paper's tables, figures and Methods.

        Parameters
        ----------
        path : path
            A Word file if it ends in .docx, and otherwise one offline HTML page.
        **style
            `endpoint`, `names`, `time_unit`, `time_limit`, `time_step` and `size`, as in `XTile.figure`.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> path = study.report("paper.html")
        """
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
    table : DataFrame
        One row for each patient.
    markers : list of columns
        Those to cut.
    time, event : column
        The follow-up, and whether it ended in the event.
    validation : DataFrame, optional
        A second cohort. With no `validation`, `ratio` or `split`, the P comes from permutations of the whole study.
    progress : bool or callable
        A bar, none, or a function that is given the fraction that is done.
    **options
        Those below, and those in `help(XTile)` except strata, a treatment and `adjust_for`.

    Returns
    -------
    Study
        With `p`, `cuts`, `risk_score`, and the tables `baseline`, `models`, `accuracy` and `calibration`.

    Other Parameters
    ----------------
    covariates : list of columns
        They enter the model uncut.
    linear : column or list
        Numeric covariates that must enter as a straight line. Any other enters as a restricted cubic spline if that
        has a lower AIC in the model without the markers.
    ratio : float
        The proportion of the patients that goes to training, at random.
    split, training : column, value
        The column that says which set a patient is in, and its value for training.
    second_columns : dict
        The name that `validation` has for each column, where that differs, such as {"rtime": "rfstime"}.
    second_event_value, second_censored_value, second_competing_value, second_unknown_value : value or list
        What its statuses mean, where that differs.
    second_time_unit, second_start, second_confirm, second_alive_with_death
        How its follow-up is read. Its times are converted to `time_unit`.
    second_derive, second_recode, second_types, second_missing, second_real_values
        Its own formulas and codes, in its own names.
    second_bounds, second_ranges, second_plain_numbers, second_date_order
        How its ambiguous cells are read.
    second_patient, second_one_row_each, second_keep_row, second_order_by
        How its repeated patients are merged.
    cuts : 1, 2, "auto" or dict, default 1
        "auto" makes as many as the data support. By marker: {"size": 2}.
    fixed, chosen : dict
        Prespecified cut-points, such as {"age": 60}, and those selected after inspecting the training set.
    reference : dict
        Reference levels, such as {"grade": "II"}. A column of numbers that is named here has categories.
    risk_cuts : int, default 2
        The number of cut-points of the score.
    times : list of float
        When to predict. By default 1, 3 and 5 years, if `time_unit` is known.
    compare_with : column
        An established predictor, such as stage.
    min_group, min_events : float, int, default 0.1 and 1
        The proportion of the patients, and the events, that each group needs.
    permutations, seed : int, default 1,999 and 0
        For each corrected P. The seed also makes the split.

    References
    ----------
    Camp RL et al. Clin Cancer Res 2004;10:7252-7259.
    Cox DR. J R Stat Soc Series B 1972;34:187-220.

    Examples
    --------
    >>> study = xt.study(xt.example(), ["pgr", "nodes"], "rfstime", "status", covariates=["grade"], ratio=0.7)
    >>> study.p < 0.05
    True
    """
    recipe = StudyRecipe(markers=markers, time=time, event=event, **options)  # type: ignore[arg-type]
    with reporting(progress, "Study") as report:
        return Study.run(recipe, {"table": table, "validation": validation}, report)
