"""`XTile`."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from xtile_widget.core.events import TimeColumns
from xtile_widget.core.parallel import Progress, reporting
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.cutpoints.analysis import Analysis, Cuts
from xtile_widget.cutpoints.validation import Validation

if TYPE_CHECKING:
    from xtile_widget.reports.drawing import JournalFigure
    from xtile_widget.widgets.cut_explorer import CutExplorer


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
    max_time : patients followed for longer are censored here.
    strata : a column or columns within which patients are compared.
    min_group, min_events : the share of the patients, and the events, that each group needs.
    time_unit : a word for the time axis, such as "months".
    patient : the column of patient ids to check for repeats; by default, any that is named like one.
    descriptive : a reason why no inference is valid on this marker. No P value or interval is then given.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        marker: Hashable,
        time: TimeColumns | None = None,
        event: Hashable | None = None,
        *,
        outcome: Hashable | None = None,
        event_value: object = None,
        competing_value: object = None,
        max_time: float | None = None,
        strata: Hashable | Sequence[Hashable] | None = None,
        min_group: float = 0.10,
        min_events: int = 0,
        time_unit: str | None = None,
        patient: Hashable | None = None,
        descriptive: str | None = None,
    ) -> None:
        super().__init__(
            table,
            marker,
            time=time,
            event=event,
            outcome=outcome,
            event_value=event_value,
            competing_value=competing_value,
            max_time=max_time,
            strata=strata,
            min_group=min_group,
            min_events=min_events,
            time_unit=time_unit,
            patient=patient,
            descriptive=descriptive,
        )

    def widget(self, cuts: Cuts | None = None, validation: pd.DataFrame | None = None) -> "CutExplorer":
        """The explorer, with the best two cuts pinned unless `cuts` says otherwise, and perhaps a second cohort."""
        from xtile_widget.widgets.cut_explorer import CutExplorer

        explorer = CutExplorer(self, cuts)
        if validation is not None:
            explorer.validate_on(validation)
        return explorer

    def figure(
        self,
        path: FilePath | None = None,
        cuts: Cuts | Validation | None = None,
        *,
        palette: str = "classic",
        bands: bool = False,
        progress: Progress = True,
    ) -> "JournalFigure":
        """The paper's three panels as a Matplotlib figure, saved to `path` (.svg, .pdf or .png) if one is given.

        `cuts` may also be the result of `validate`, for the training triangle and the validation set's curves.
        """
        from xtile_widget.reports.cut_figure import cut_figure
        from xtile_widget.reports.cut_report import ensure_tests
        from xtile_widget.reports.scene import Scene

        if isinstance(cuts, Validation):
            scene, grouping = Scene(self, cuts), cuts.tested
        else:
            scene, grouping = Scene(self), self.grouping(self.most_cuts if cuts is None else cuts)
            with reporting(progress, "Permutations") as report:
                ensure_tests(self, len(grouping.cuts), report)
        figure = cut_figure(scene, grouping, palette, bands)
        if path is not None:
            figure.save(path)
        return figure

    def report(
        self, path: FilePath, cuts: Cuts | None = None, *, palette: str = "classic", progress: Progress = True
    ) -> Path:
        """Write one offline HTML file: the corrected P, the bootstrap, and all else that was run for these cuts."""
        from xtile_widget.reports.cut_report import cut_report

        grouping = self.grouping(self.most_cuts if cuts is None else cuts)
        with reporting(progress, "Report") as report:
            return write_whole(path, cut_report(self, grouping, report, palette).encode())
