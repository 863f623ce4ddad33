"""The tabs that run a further analysis. Each shows the log's result for its controls and the selection, or nothing."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.results import Result
from xtile_widget.reports.common.document import Part, part_html
from xtile_widget.reports.cut.report import result_parts
from xtile_widget.reports.cut.tables import follow_up_sentence
from xtile_widget.widgets.common.labels import APP
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import button, checkbox, on_change, row, styled
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import some_columns
from xtile_widget.widgets.forms.cut_points import as_cut_point
from xtile_widget.widgets.forms.ticks import StraightLines
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.contents import Details
from xtile_widget.work.cut.marker import Selection
from xtile_widget.work.cut.summary import GroupingSummary
from xtile_widget.work.log import Call, Run


class Shown(NamedTuple):
    """The state of an explorer. `cut_points` is the call that chooses them in the whole cohort."""

    analysis: Analysis
    selection: Selection
    cut_points: Call

    @property
    def argument(self) -> int | Call:
        return self.analysis.argument_for(self.selection)


def other_columns(analysis: Analysis) -> list[Hashable]:
    used = {analysis.marker, *analysis.recipe.model_columns}
    return [name for name in some_columns(analysis.cohort.prepared.table) if name not in used]


class LogPane(Pane):
    """A subclass turns its controls into `calls`, and can `fill` them in from a call.

    Attributes
    ----------
    compared : tuple of str
        The options that the controls set. A logged call is the one that is asked for if it agrees on these.
    runs : list of Run
        The results on show. `changes` announces that they may be others.
    """

    compared: ClassVar[tuple[str, ...]] = ()
    shown: Shown

    def __init__(self, lock: threading.RLock, help: str, *controls: ipw.Widget) -> None:
        super().__init__(lock, help, *controls)
        self.runs: list[Run] = []
        self._lock, self._is_loading = lock, False
        self._pages: WeakKeyDictionary[Result, str] = WeakKeyDictionary()
        self.changes = Changes(self._refresh)

    def calls(self) -> list[Call]:
        raise NotImplementedError

    def fit(self, analysis: Analysis) -> None:
        """Fit the controls to another analysis."""

    def fill(self, run: Run) -> None:
        """Make the controls ask for a run, if it is one of this pane's."""

    def load(self, analysis: Analysis, selection: Selection) -> None:
        """The controls start from what was last run, so that the results of reopened work are on show."""
        with self._loading():
            self.fit(analysis)
        self.fill_from_log(analysis, selection)

    def fill_from_log(self, analysis: Analysis, selection: Selection) -> None:
        with self._loading():
            for run in sorted(analysis.runs_about(selection), key=lambda run: run.result is selection.validation):
                self.fill(run)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        self._is_loading = True
        try:
            yield
        finally:
            self._is_loading = False

    def watch(self, *controls: ipw.Widget) -> None:
        for control in controls:
            on_change(control, self.follow_controls)

    def follow_controls(self) -> None:
        if not self._is_loading:
            self.changes.announce()

    def show(self, shown: Shown) -> None:
        self.shown = shown
        self._refresh()

    def run(self) -> None:
        self.ask(self.calls()[0])

    def ask(self, call: Call, then: Callable[[Any], object] = lambda _: None) -> None:
        analysis = self.shown.analysis

        def compute(report: OnProgress) -> Result:
            self._page(result := analysis.evaluate(call, report))
            return result

        def deliver(result: Result) -> None:
            self.changes.announce()
            then(result)

        self.task.run("Working", compute, deliver)

    def is_asked_for(self, logged: Call) -> bool:
        def request(call: Call) -> tuple[object, ...]:
            return call.method, call.values, *map(call.option, self.compared)

        return request(logged) in map(request, self.calls())

    def _refresh(self) -> None:
        with self._lock:
            analysis, selection, _ = self.shown
            self.task.follow((analysis, self.calls()))
            runs = [run for run in analysis.runs_about(selection) if self.is_asked_for(run.call)]
            # Calls that differ only in options without a control, such as the seed of a bootstrap, show the last.
            self.runs = list({(run.call.method, run.call.values): run for run in runs}.values())
            self.result.value = "".join(self._page(run.result) for run in reversed(self.runs))

    def _page(self, result: Result) -> str:
        if result not in self._pages:
            omit = self.shown.analysis.cohort.description
            self._pages[result] = "".join(part_html(part, omit, APP) for part in result_parts(result))
        return self._pages[result]


class DetailsPane(Pane):
    """It repeats no search, so it adds nothing to the log."""

    def __init__(self, lock: threading.RLock) -> None:
        help = "A significant result shows an association with the marker. It does not show a threshold effect."
        super().__init__(lock, help, row(button("Pairwise tests and medians", self.run)))

    def show(self, shown: Shown) -> None:
        self.shown = shown
        self.clear()

    def run(self) -> None:
        analysis, selection, _ = self.shown

        def parts(_: OnProgress) -> list[Part | None]:
            summary, details = GroupingSummary.of(analysis, selection), Details.of(analysis, selection.grouping)
            test = summary.test if summary.division.is_best else None
            pairs = details.pairwise and details.pairwise.readable_frame()
            follow_up = follow_up_sentence(selection.grouping.cohort)
            return [summary.division, pairs, follow_up, details.restricted_means, details.proportionality, test]

        self.compute("Working", parts, omit=analysis.cohort.description)


class StabilityPane(LogPane):
    def __init__(self, lock: threading.RLock) -> None:
        self.show_resamples = checkbox("Show the resamples' best cut-points on the triangle", True)
        help = "Repeat the search on bootstrap resamples of the patients, to see how far the best cut-points move."
        super().__init__(lock, help, row(button("Bootstrap", self.run, primary=True), self.show_resamples))
        self.watch(self.show_resamples)

    def calls(self) -> list[Call]:
        selection = self.shown.selection
        return [
            Call.of("bootstrap", cuts=self.shown.argument if selection.validation else len(selection.grouping.cuts))
        ]


class AdjustPane(LogPane):
    compared = ("linear",)

    def __init__(self, lock: threading.RLock) -> None:
        self.covariates = ipw.SelectMultiple(description="Covariates", rows=6)
        help = "Fit the pinned groups in one model with other variables. Hold Ctrl or ⌘ to choose several."
        self._table, edits = pd.DataFrame(), Changes(self.follow_controls)
        self.linear = StraightLines(edits, lambda: (self._table, self.covariates.value))
        controls = row(self.covariates, self.linear, button("Adjust", self.run, primary=True))
        super().__init__(lock, help, styled(controls, "xt-top"))
        edits.watch(self.covariates)

    def calls(self) -> list[Call]:
        return [Call.of("adjust", self.covariates.value, cuts=self.shown.argument, linear=self.linear.chosen or None)]

    def fit(self, analysis: Analysis) -> None:
        chosen, self._table, columns = self.covariates.value, analysis.cohort.prepared.table, other_columns(analysis)
        self.covariates.options = [(str(name), name) for name in columns]
        self.covariates.value = [name for name in chosen if name in columns]

    def fill(self, run: Run) -> None:
        if run.call.method == "adjust" and set(run.call.values[0]) <= {name for _, name in self.covariates.options}:
            self.covariates.value = run.call.values[0]
            self.linear.tick(run.call.option("linear") or ())


class ContinuousPane(LogPane):
    def __init__(self, lock: threading.RLock) -> None:
        help = "Cutting a marker discards information. See whether a straight line or a smooth curve fits as well."
        super().__init__(lock, help, row(button("Fit line and spline", self.run, primary=True)))

    def calls(self) -> list[Call]:
        return [Call.of("continuous", cuts=self.shown.argument)]


class ComparePane(LogPane):
    def __init__(self, lock: threading.RLock) -> None:
        self.boxes = [ipw.Text(description="Cut-point"), ipw.Text(description="and", placeholder="(no second)")]
        help = (
            "Compare an established cut-point, or the median, with the best one in the whole cohort. A comparison of "
            "two cut-points is shown while two are pinned."
        )
        self.button = button("Compare with the best", self.run, primary=True)
        super().__init__(lock, help, row(*self.boxes, self.button))
        self.watch(*self.boxes)

    def calls(self) -> list[Call]:
        return [Call.of("compare", *(as_cut_point(box.value) for box in self.boxes if box.value.strip()))]

    def fit(self, analysis: Analysis) -> None:
        self.boxes[0].value, self.boxes[1].value = "median", ""

    def fill(self, run: Run) -> None:
        if run.call.method == "compare" and len(run.call.values) <= len(self.boxes):
            for box, cut in zip(self.boxes, [*run.call.values, ""], strict=False):
                box.value = str(cut)

    def show(self, shown: Shown) -> None:
        self.button.disabled = shown.selection.validation is not None
        super().show(shown)
