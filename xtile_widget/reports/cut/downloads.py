"""The files of a selection other than its report. Python, the command line and the app all get them here."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xtile_widget.core.parallel import OnProgress
from xtile_widget.cutpoints.division import Division
from xtile_widget.data.columns import with_columns
from xtile_widget.data.preparing import lack_of
from xtile_widget.reports.cut.scene import Look, Scene
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.marker import Selection

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure


def selected_figure(
    analysis: Analysis, selection: Selection, look: Look, report: OnProgress, panel: str | None = None
) -> "JournalFigure":
    from xtile_widget.reports.cut.figure import cut_figure

    scene, grouping = Scene.of(analysis, selection, look.first_free), selection.grouping
    if panel != "histogram":
        scene.ensure_tests(grouping, report)
    return cut_figure(scene, grouping, look, scene.resampled_cuts(grouping) if look.shows_resamples else None, panel)


def selected_cuts(analysis: Analysis, selection: Selection) -> Division:
    """To apply to other patients. Of a validation it is the training set's division."""
    return analysis.described(selection.validation.found if selection.validation else selection.grouping)


def table_with_groups(analysis: Analysis, selection: Selection) -> pd.DataFrame:
    """The table of the patients on show. A row that was not analysed has no group, and says why."""
    grouping, validation = selection
    is_split = validation is not None and not validation.is_separate
    cohort = analysis.cohort if is_split else grouping.cohort
    prepared, analysed = cohort.prepared, cohort.prepared.rows[cohort.patients.row]
    groups, reasons = np.full((2, len(prepared.whole)), None, object)
    groups[analysed] = np.array(grouping.names)[grouping.groups_in(cohort)]
    for reason, rows in prepared.exclusions:
        reasons[rows] = reason
    for lacked, rows in cohort.lacking.items():
        reasons[prepared.rows[rows]] = lack_of(lacked)
    columns = {f"{analysis.marker}_group": groups}
    if validation is not None and is_split:
        columns["set"] = validation.membership.to_numpy()
    if analysed.size < len(prepared.whole):
        columns["left_out"] = reasons
    return with_columns(prepared.measured.table, columns)
