"""The tabs under the X-tile explorer, and its downloads."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import ipywidgets as ipw

from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.reports.common.document import Document
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.cut.report import cut_report
from xtile_widget.widgets.common.downloads import (
    Downloads,
    Files,
    figure_files,
    report_files,
    table_file,
    text_file,
    work_files,
)
from xtile_widget.widgets.common.figure_form import FigureForm
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import row, show_tabs
from xtile_widget.widgets.cut.panes import AdjustPane, ComparePane, ContinuousPane, DetailsPane, Shown, StabilityPane
from xtile_widget.widgets.cut.validation_pane import ValidationPane
from xtile_widget.widgets.cut.view import CutView
from xtile_widget.widgets.forms.choices import Choice
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.contents import figure_contents, report_contents
from xtile_widget.work.cut.marker import Selection
from xtile_widget.work.log import Run

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure

_PANELS = {"triangle": "the triangle", "histogram": "the histogram", "curves": "the groups' outcomes"}
_HELP = "For the pinned cut-points. The report includes what the other tabs show. Only the table holds patients' rows."


class CutTabs(ipw.Tab):
    children: Sequence[ipw.Widget]
    shown: Shown

    def __init__(
        self, lock: threading.RLock, view: CutView, show_validation: Callable[[CutPointValidation | None], object]
    ) -> None:
        self._view = view
        self.details, self.validation = DetailsPane(lock), ValidationPane(lock, show_validation, self._fill_panes)
        self.stability, self.adjust = StabilityPane(lock), AdjustPane(lock)
        self.continuous, self.compare = ContinuousPane(lock), ComparePane(lock)
        self._log_panes = [self.validation, self.stability, self.adjust, self.continuous, self.compare]
        self.panel, self.figure_form = Choice("Figure shows", "all three panels"), FigureForm()
        self.panel.offer(_PANELS, describe=_PANELS.__getitem__)
        self.export = Downloads(lock, _HELP, self._files, row(self.panel), self.figure_form)
        self._panes: dict[str, Pane] = {
            "Details": self.details,
            "Validate": self.validation,
            "Stability": self.stability,
            "Adjust": self.adjust,
            "Is a cut-point needed?": self.continuous,
            "Compare": self.compare,
            "Download": self.export,
        }
        super().__init__(list(self._panes.values()), titles=list(self._panes))
        for pane in self._log_panes:
            pane.changes.listeners.append(self._follow_results)

    @property
    def panes(self) -> list[Pane]:
        """All of them, shown or not."""
        return list(self._panes.values())

    def load(self, analysis: Analysis, selection: Selection) -> None:
        for pane in self._log_panes:
            pane.load(analysis, selection)
        outcome = analysis.cohort.outcome
        self.figure_form.fit((analysis.marker, outcome.subject), has_times=outcome.has_curves)
        titles = ["Details", "Download"] if analysis.descriptive else list(self._panes)
        if analysis.descriptive and not analysis.recipe.descriptive:  # A fitted score can still be validated.
            titles.insert(1, "Validate")
        if outcome.tests_interaction:  # Their models would ignore the treatment.
            titles = [title for title in titles if self._panes[title] not in (self.adjust, self.continuous)]
        show_tabs(self, {title: self._panes[title] for title in titles})

    def show(self, shown: Shown) -> None:
        self.shown = shown
        for pane in (self.details, *self._log_panes):
            pane.show(shown)
        self._follow_results()

    def _fill_panes(self, validation: CutPointValidation) -> None:
        for pane in (self.stability, self.adjust, self.continuous):
            pane.fill_from_log(self.shown.analysis, self.shown.analysis.select(validation))

    def _resamples(self) -> list[Result]:
        return [run.result for run in self.stability.runs if self.stability.show_resamples.value]

    def _follow_results(self) -> None:
        self._view.show_resamples(self._resamples())
        self.export.refresh()

    def _files(self) -> Files:
        (analysis, selection, _), view, panel = self.shown, self._view, self.panel.chosen
        stem, style, first_free, resamples = str(analysis.marker), view.style, view.first_free, self._resamples()
        on_show = {run for pane in self._log_panes for run in pane.runs}

        def runs() -> list[Run]:
            return [run for run in analysis.log.history if run in on_show]

        def document(figure_style: FigureStyle, report: OnProgress) -> Document:
            contents = report_contents(analysis, selection, report, first_free, runs())
            if not resamples:  # The report's own bootstrap is not on the screen's triangle.
                contents = replace(contents, figure=contents.figure._replace(resampled_cuts=None))
            return cut_report(contents, replace(style, figure=figure_style))

        def figure(figure_style: FigureStyle, report: OnProgress) -> "JournalFigure":
            from xtile_widget.reports.cut.figure import cut_figure

            testing = None if panel == "histogram" else report
            contents = figure_contents(analysis, selection, testing, first_free, resamples)
            return cut_figure(contents, replace(style, figure=figure_style), panel)

        # A marker of a study or a screen is saved with that work.
        saved_work = (
            None if analysis.provenance.opening_lines else lambda: analysis.saved_work(analysis.call_for(selection))
        )
        return {
            **report_files(stem, document),
            **figure_files(f"{stem}-{panel or 'figure'}", figure),
            "Cut-points (JSON)": text_file(f"{stem}-cuts.json", lambda: analysis.described(selection.chosen).to_json()),
            "Table with groups (CSV)": table_file(
                f"{stem}-groups.csv", lambda: analysis.groups(selection.cuts), analysis.table
            ),
            **work_files(stem, saved_work, lambda: analysis.script_for(selection, [run.call for run in runs()])),
        }
