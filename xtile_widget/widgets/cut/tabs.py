"""The tabs under the X-tile screen, and its downloads."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

import ipywidgets as ipw

from xtile_widget.core.parallel import OnProgress
from xtile_widget.cutpoints.inference.validation import Validation
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.reports.common.document import Code
from xtile_widget.reports.cut.downloads import selected_cuts, selected_figure, table_with_groups
from xtile_widget.reports.cut.report import cut_report
from xtile_widget.reports.cut.scene import Look
from xtile_widget.widgets.common.figure_form import FigureForm
from xtile_widget.widgets.common.panes import DownloadPane, Pane, figure_buttons
from xtile_widget.widgets.common.parts import button, row, set_visible
from xtile_widget.widgets.cut import panes
from xtile_widget.widgets.cut.panes import Shown
from xtile_widget.work.analysis import Analysis

_PANELS = [
    ("all three panels", ""),
    ("the triangle", "triangle"),
    ("the histogram", "histogram"),
    ("the groups' outcomes", "curves"),
]


class CutDownloads(DownloadPane):
    shown: Shown

    def __init__(self, lock: threading.RLock, look: Callable[[], Look]) -> None:
        self._look = look
        self._save_work = button("Save work", self.save_work)
        self.form, self._subject = FigureForm(), ""
        self.panel = ipw.Dropdown(options=_PANELS, description="Figure shows")
        super().__init__(
            lock,
            "For what is pinned. The report includes what the other tabs show. Only the table holds patients' rows.",
            button("Report", self.save_report, primary=True),
            button("Report (Word)", lambda: self.save_report("docx")),
            *figure_buttons(self.save_figure),
            button("Cuts (JSON)", self.save_cuts),
            button("Table with groups (CSV)", self.save_table),
            self._save_work,
            button("Show as Python", self.show_code),
            below=[row(self.panel), self.form],
        )

    def fit(self, analysis: Analysis) -> None:
        # A marker from a screen or a signature is saved with that work.
        set_visible(self._save_work, analysis.provenance.opening is None)
        outcome = analysis.cohort.outcome
        self.form.show_times(isinstance(outcome, Survival))
        if self._subject != (subject := f"{analysis.marker} against {outcome.subject}"):
            self._subject = subject
            self.form.reset()

    def show(self, shown: Shown) -> None:
        self.shown, self.result.value = shown, ""

    def save_report(self, format: str = "html") -> None:
        with self.task.alert.catching():
            shown, look = self.shown, replace(self._look(), style=self.form.style)
            self._save(f"report.{format}", lambda report: cut_report(*shown, look, report).to_bytes(format))

    def save_figure(self, format: str) -> None:
        with self.task.alert.catching():
            shown, look, panel = self.shown, replace(self._look(), style=self.form.style), self.panel.value or None
            name = f"{panel or 'figure'}.{format}"
            self._save(name, lambda report: selected_figure(*shown, look, report, panel).to_bytes(format))

    def save_cuts(self) -> None:
        division = selected_cuts(*self.shown)
        self._save("cuts.json", lambda _: division.to_json().encode())

    def save_table(self) -> None:
        from xtile_widget.files.writing import decimal_of, table_bytes

        shown = self.shown
        self._save("groups.csv", lambda _: table_bytes(table_with_groups(*shown), decimal_of(shown.analysis.table)))

    def save_work(self) -> None:
        work = self.shown.analysis.saved_work()
        self._save("work.json", lambda _: work.to_json().encode())

    def show_code(self) -> None:
        analysis, selection = self.shown
        with self.task.alert.catching():
            self.show_parts([Code(analysis.script_for(selection))])

    def _save(self, suffix: str, make: Callable[[OnProgress], bytes]) -> None:
        self.save(f"{self.shown.analysis.marker}-{suffix}", make)


class CutTabs(ipw.Tab):
    children: Sequence[ipw.Widget]

    def __init__(
        self,
        lock: threading.RLock,
        look: Callable[[], Look],
        on_validation: Callable[[Validation], object],
        show_resamples: Callable[[bool], object],
    ) -> None:
        self.details = panes.DetailsPane(lock)
        self.validation = panes.ValidationPane(lock, on_validation)
        self.stability = panes.StabilityPane(lock, show_resamples)
        self.adjust = panes.AdjustPane(lock)
        self.continuous = panes.ContinuousPane(lock)
        self.compare = panes.ComparePane(lock)
        self.export = CutDownloads(lock, look)
        self._panes: dict[str, panes.LogPane | CutDownloads] = {
            "Details": self.details,
            "Validate": self.validation,
            "Stability": self.stability,
            "Adjust": self.adjust,
            "Is a cut needed?": self.continuous,
            "Compare": self.compare,
            "Download": self.export,
        }
        super().__init__(list(self._panes.values()), titles=list(self._panes))

    @property
    def panes(self) -> list[Pane]:
        """All of them, shown or not."""
        return list(self._panes.values())

    def load(self, analysis: Analysis) -> None:
        self.cancel()
        for pane in self._panes.values():
            pane.fit(analysis)
        titles = ["Details", "Download"] if analysis.descriptive else list(self._panes)
        if analysis.descriptive and not analysis.recipe.descriptive:  # A fitted score can still be validated.
            titles.insert(1, "Validate")
        if analysis.recipe.treatment is not None:  # Their models would ignore the treatment.
            titles = [title for title in titles if self._panes[title] not in (self.adjust, self.continuous)]
        if len(self.children) != len(titles):
            # The browser reads the titles as it adds each child, so they must all be there first.
            self.selected_index, self.children = None, []
            with self.hold_sync():
                self.children, self.titles = [self._panes[title] for title in titles], titles
            self.selected_index = 0

    def show(self, shown: Shown) -> None:
        for pane in self._panes.values():
            pane.show(shown)

    def cancel(self) -> None:
        """Downloads that were asked for still arrive."""
        for pane in self._panes.values():
            if pane is not self.export:
                pane.task.cancel()
