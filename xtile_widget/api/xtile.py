"""`XTile`."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.core.execution.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.contents import figure_contents, report_contents
from xtile_widget.work.cut.marker import Cuts
from xtile_widget.work.cut.search import CutPointSearch
from xtile_widget.work.recipes import CutRecipe

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.cut.explorer import CutExplorer


class XTile(Analysis):
    """Where to cut one marker against survival, or against a second marker, and whether the difference is real.

    Parameters
    ----------
    table : DataFrame
        One row for each patient.
    marker : column
        The values to cut: numbers, an ordered categorical, or scores such as 0, 1+, 2+.
    time, event : column
        The follow-up, and whether it ended in the event. `time` may be a list whose later columns fill the blanks.
        `event` may hold dates, where a blank means no event.
    **options
        Those below. `screen`, `study`, `discover` and `survival_figure` read a table with the same ones.

    Other Parameters
    ----------------
    outcome : column
        In place of `time` and `event`, a numeric or yes/no column to compare by ANOVA.
    event_value, censored_value : value or list
        What means the event, and what means censored, where the coding does not say.
    competing_value, unknown_value : value or list
        What means a competing event, and which rows are excluded. Other causes of death are recognised.
    start : column
        The date on which follow-up starts. `time` then holds the date on which it ends.
    date_order : {"dmy", "mdy"}
        Needed only where every date can be read both ways.
    alive_with_death : {"dead", "alive", "missing"}
        What holds for a living patient who has a date of death. It is asked for when it is needed.
    confirm : str or list
        What is right although it raised a question: "durations", "endpoint", "event_times" or "late_date".
    time_unit : str
        A word for the time axis, such as "months". Dates are turned into this unit, or into days.
    max_time : float
        Patients who were followed for longer are censored here.
    strata : column or list
        Patients are compared only within its values.
    adjust_for : column or list
        Covariates. The search, its P and the hazard ratios then allow for them.
    linear : column or list
        Numeric covariates that must enter as a straight line. Any other enters as a restricted cubic spline if that
        has a lower AIC in the model without the marker.
    treatment : column
        Two arms. The search is then for the cut-point that says whom to treat.
    treated_value : value
        The treated arm, if its name does not say.
    hazard : {"subdistribution", "cause-specific"}
        With a competing event, whether to test the cumulative incidence (the default) or to censor that event.
    min_group : float, default 0.1
        The proportion of the patients that each group needs.
    min_events : int, default 0
        The events that each group needs.
    where : dict, str or list
        Who is included: {"stage": ["I", "II"]}, or rules such as ["age >= 40", "stage != IV"].
    derive : str or list
        Formulas for new columns, such as "PNI = albumin + 5 * lymphocytes" or "dfs = relapse or death".
    labels : dict
        What figures and reports call each column, such as {"alb": "Albumin (g/L)"}.
    recode : dict
        Other values for a column, such as {"pdl1": {"Negative": 0}}. Levels that get one value are merged.
    levels : dict
        A column's categories from the lowest, which is the reference: {"ic": ["IC0", "IC1", "IC2+"]}.
    types : dict
        What a column holds: "number", "categories", "date", "1900s_date", "sas_date" or "r_date".
    missing : value, list or dict
        Values to treat as missing, such as [999] or {"size": 999}.
    real_values : column or list
        Columns whose 99, 999 or -1 are measurements and not codes.
    bounds : {"limit", "half", "missing"}
        How to read "<5". Like the next two, it is asked for when it is needed.
    ranges : {"middle", "missing"}
        How to read "10-20".
    plain_numbers : {"fractions", "percent"}
        What 0.5 is, beside "61%".
    patient : column
        The ids to check for repeats. By default they are found by name. "(each row)" says that none repeat.
    one_row_each : bool, default False
        Merge each patient's rows.
    keep_row : {"first", "last", "complete"}
        Which of a patient's rows counts where they disagree. "complete" is the first with the fewest blanks.
    order_by : column
        The date or visit number that orders a patient's rows, if not their place in the file.
    sample_id : column
        What joins the table to an expression table, if not its index.
    fitted_on : {"these", "others"}
        For a score, the patients to whose outcomes it was fitted. "these" gives no P value.
    descriptive : str
        A reason why no inference is valid on this marker. No P value or interval is then given.

    References
    ----------
    Camp RL et al. Clin Cancer Res 2004;10:7252-7259.

    Examples
    --------
    >>> analysis = xt.XTile(xt.example(), "pgr", "rfstime", "status", time_unit="days")
    >>> analysis.best(cuts=2).cuts
    (21, 107)
    """

    def __init__(
        self,
        table: pd.DataFrame,
        marker: Hashable,
        time: TimeColumns | None = None,
        event: Hashable | None = None,
        **options: Any,
    ) -> None:
        recipe = CutRecipe(marker=marker, time=time, event=event, **options)  # type: ignore[arg-type]
        super().__init__(CutPointSearch(recipe.apply(table)))

    def widget(self, cuts: Cuts | None = None, validation: pd.DataFrame | None = None) -> "CutExplorer":
        """The explorer: the triangle, the histogram and the curves, with a tab for each further question.

        Parameters
        ----------
        cuts : int, Division or validation, optional
            What is pinned at first. By default, the best two cut-points.
        validation : DataFrame, optional
            A second cohort.

        Returns
        -------
        widget
            Its `cuts` can be read, set and observed, and its `division` is the pinned one.

        Examples
        --------
        >>> explorer = analysis.widget()
        >>> explorer.cuts = (10, 100)
        >>> explorer.division.sizes
        (211, 267, 208)
        >>> explorer.close()
        """
        from xtile_widget.widgets.cut.explorer import CutExplorer

        explorer = CutExplorer(self, cuts)
        if validation is not None:
            explorer.validate_on(validation)
        return explorer

    def figure(
        self,
        path: FilePath | None = None,
        cuts: Cuts | None = None,
        *,
        palette: str = "classic",
        bands: bool = False,
        panel: str | None = None,
        endpoint: str | None = None,
        names: Sequence[str] = (),
        time_unit: str | None = None,
        time_limit: float | None = None,
        time_step: float | None = None,
        size: float | Sequence[float] | None = None,
        progress: Progress = True,
    ) -> "JournalFigure":
        """The triangle, the histogram and the curves, ready for a journal.

        Parameters
        ----------
        path : path, optional
            Where to save it, as .svg, .pdf, .png or .tiff.
        cuts : int, Division or validation, optional
            By default, the best two cut-points.
        palette : {"classic", "colour-blind"}
            The colours of the triangle.
        bands : bool
            Draw 95% bands.
        panel : {"triangle", "histogram", "curves"}, optional
            Draw that one alone.
        endpoint : str, optional
            The title of the curves' vertical axis.
        names : list of str, optional
            The groups' names, in order.
        time_unit : {"days", "weeks", "months", "years"}, optional
            Of the axis. Times are converted to it if their own unit is known, and else are taken to be in it.
        time_limit, time_step : float, optional
            Where the axis ends, and how far apart its ticks are. Neither changes the P.
        size : float or (float, float), optional
            The width, or the width and the height, in millimetres.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.

        Examples
        --------
        >>> figure = analysis.figure("curves.svg", cuts=1, panel="curves", time_unit="years")
        """
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.cut.figure import cut_figure
        from xtile_widget.reports.cut.style import CutStyle

        style = CutStyle(palette, bands, FigureStyle(endpoint, names, time_unit, time_limit, time_step, size))
        with reporting(progress, "Permutations") as report:
            contents = figure_contents(self, self.select(cuts), None if panel == "histogram" else report)
        figure = cut_figure(contents, style, panel)
        if path is not None:
            figure.save(path)
        return figure

    def report(
        self,
        path: FilePath,
        cuts: Cuts | None = None,
        *,
        palette: str = "classic",
        progress: Progress = True,
        **style: Any,
    ) -> Path:
        """Write the P value, all else that was run for these cut-points, and Methods. It holds no patient's row.

        Parameters
        ----------
        path : path
            A Word file if it ends in .docx, and otherwise one offline HTML page.
        cuts : int, Division or validation, optional
            By default, the best two cut-points.
        palette : {"classic", "colour-blind"}
            The colours of the triangle.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.
        **style
            `endpoint`, `names`, `time_unit`, `time_limit`, `time_step` and `size`, as in `XTile.figure`.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> path = analysis.report("pgr.html", cuts=1)
        """
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.cut.report import cut_report
        from xtile_widget.reports.cut.style import CutStyle

        cut_style = CutStyle(palette, figure=FigureStyle(**style))
        with reporting(progress, "Report") as report:
            contents = report_contents(self, self.select(cuts), report)
        return cut_report(contents, cut_style).save(path)
