"""`XTile`."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath
from xtile_widget.cutpoints.inference.restricted import RestrictedMeans, restricted_means
from xtile_widget.data.follow_up.options import TimeColumns
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.marker import Cuts, Selection
from xtile_widget.work.recipes import CutRecipe

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure
    from xtile_widget.widgets.cut.explorer import CutExplorer


class XTile(Analysis):
    """Where to cut one marker against survival, or against a second marker, and whether the cut is real.

    Parameters
    ----------
    table : a DataFrame with one row for each patient.
    marker : the column to cut: numbers, an ordered categorical, or scores such as 0, 1+, 2+.
    time, event : the follow-up and event columns. `time` may be a list whose later columns fill the blanks.
    outcome : in their place, a numeric or yes/no column to compare by ANOVA.
    event_value : the value or values that mean the event, where the coding does not say.
    competing_value : the value or values that mean a competing event. Other causes of death are recognised.
    censored_value, unknown_value : the values that mean censored, and those whose rows are left out.
    start, date_order : the column of starting dates, if `time` holds dates; "dmy" or "mdy" if they do not show which.
    max_time : patients followed for longer are censored here.
    strata : a column or columns within which patients are compared.
    adjust_for : covariates. The search, its P and the hazard ratios then allow for them.
    treatment, treated_value : seek the cut that says whom to treat; and the treated arm, if its name does not say.
    hazard : with a competing event, test the "subdistribution" (cumulative incidence) or the "cause-specific" hazard.
    min_group, min_events : the share of the patients, and the events, that each group needs.
    time_unit : a word for the time axis, such as "months". Dates are turned into this unit, or into days.
    where : who is included: {"stage": ["I", "II"]}, or rules such as ["age >= 40", "stage != IV"].
    derive : new columns, such as "NLR = neutrophils / lymphocytes": a ratio, sum, product, difference or log.
    missing, real_values : values to treat as missing, such as [999] or {"size": 999}; columns that hold no codes.
    bounds, ranges, plain_numbers : how to read "<5", "10-20", and 0.5 beside "61%". Each is asked for if needed.
    patient : the column of patient ids to check for repeats; by default, any that is named like one.
    one_row_each : keep one row for each patient.
    fitted_on : for a score, "these" if it was fitted to these patients' outcomes, else "others".
    descriptive : a reason why no inference is valid on this marker. No P value or interval is then given.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        marker: Hashable,
        time: TimeColumns | None = None,
        event: Hashable | None = None,
        **options: Any,
    ) -> None:
        super().__init__(table, CutRecipe(marker=marker, time=time, event=event, **options))  # type: ignore[arg-type]

    def widget(self, cuts: Cuts | None = None, validation: pd.DataFrame | None = None) -> "CutExplorer":
        """The explorer, with the best two cuts pinned unless `cuts` says otherwise, and perhaps a second cohort."""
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
        """The paper's three panels as a Matplotlib figure, saved to `path` (.svg, .pdf, .png or .tiff) if one is given.

        Parameters
        ----------
        panel : "triangle", "histogram" or "curves", for that one alone.
        endpoint, names : the title of the curves' axis, and the groups' names from the lowest.
        time_unit : the axis's unit. Times are converted to it if their own is known, and else are taken to be in it.
        time_limit, time_step : where the axis ends, and how far apart its ticks are. Neither changes the P.
        size : the width, or (width, height), in millimetres.
        """
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.cut.downloads import selected_figure
        from xtile_widget.reports.cut.scene import Look

        look = Look(palette, bands, style=FigureStyle(endpoint, names, time_unit, time_limit, time_step, size))
        with reporting(progress, "Permutations") as report:
            figure = selected_figure(self, self._selected(cuts), look, report, panel)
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
        """Write the P value, and all else that was run for these cuts: for Word (.docx), or as offline HTML.

        `style` is as in `figure`.
        """
        from xtile_widget.reports.common.style import FigureStyle
        from xtile_widget.reports.cut.report import cut_report
        from xtile_widget.reports.cut.scene import Look

        look = Look(palette, shows_resamples=True, style=FigureStyle(**style))
        with reporting(progress, "Report") as report:
            document = cut_report(self, self._selected(cuts), look, report)
        return document.save(path)

    def restricted_means(self, cuts: Cuts | None = None, time: float | None = None) -> RestrictedMeans:
        """Each group's mean survival up to `time`, and its difference from the lowest group's."""
        self._refuse_if_descriptive()
        return restricted_means(self._selected(cuts).grouping, time)

    def groups(self, cuts: Cuts | None = None) -> pd.DataFrame:
        """The table with each analysed patient's group, and with the reason for each row that was left out."""
        from xtile_widget.reports.cut.downloads import table_with_groups

        return table_with_groups(self, self._selected(cuts))

    def _selected(self, cuts: Cuts | None) -> Selection:
        return self.select(self.default_cuts if cuts is None else cuts)
