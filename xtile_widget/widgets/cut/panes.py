"""The tabs that run a further analysis. Each shows what the log holds for the selection, and so is never stale."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.options import listed
from xtile_widget.core.parallel import OnProgress
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.inference.validation import Validation
from xtile_widget.reports.common.document import part_html
from xtile_widget.reports.cut.report import result_parts
from xtile_widget.reports.cut.tables import follow_up_sentence, needed_means, pairwise_table, proportionality_sentence
from xtile_widget.widgets.common.panes import Pane
from xtile_widget.widgets.common.parts import button, checkbox, on_change, row, set_visible, styled
from xtile_widget.widgets.common.voice import APP, LABELS
from xtile_widget.widgets.forms.choices import Choice, Ticks, first_named, some_columns, with_point
from xtile_widget.widgets.forms.file_picker import FilePicker
from xtile_widget.widgets.forms.straight_lines import StraightLines
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.marker import Cuts, Selection


class Shown(NamedTuple):
    analysis: Analysis
    selection: Selection

    @property
    def cuts(self) -> Cuts:
        """The selection as the analysis' methods take it."""
        return self.selection.validation or self.selection.grouping.division


def other_columns(analysis: Analysis) -> list[Hashable]:
    used = {analysis.marker, *analysis.recipe.model_columns}
    return [name for name in some_columns(analysis.cohort.prepared.table) if name not in used]


class LogPane(Pane):
    methods: ClassVar[tuple[str, ...]]
    shown: Shown

    def __init__(self, lock: threading.RLock, help: str, *controls: ipw.Widget) -> None:
        super().__init__(lock, help, *controls)
        self._pages: WeakKeyDictionary[Result, str] = WeakKeyDictionary()

    def fit(self, analysis: Analysis) -> None:
        """Fit the controls to another analysis."""

    def show(self, shown: Shown) -> None:
        self.shown = shown
        runs = [run for run in shown.analysis.runs_about(shown.selection) if run.call.method in self.methods]
        self.result.value = "".join(self._page(run.result) for run in reversed(runs))

    def ask(
        self, title: str, work: Callable[[OnProgress], Result], then: Callable[[Any], object] | None = None
    ) -> None:
        def prepare(report: OnProgress) -> Result:
            result = work(report)
            self._page(result)
            return result

        def deliver(result: Result) -> None:
            self.show(self.shown)
            if then is not None:
                then(result)

        self.task.run(title, prepare, deliver)

    def _page(self, result: Result) -> str:
        if result not in self._pages:
            omit = self.shown.analysis.cohort.description
            self._pages[result] = "".join(part_html(part, omit, APP) for part in result_parts(result))
        return self._pages[result]


class DetailsPane(LogPane):
    def __init__(self, lock: threading.RLock) -> None:
        help = "A significant division shows an association. It does not show that the risk jumps at the cut."
        super().__init__(lock, help, row(button("Pairwise tests and medians", self.run)))

    def show(self, shown: Shown) -> None:
        """It repeats no search, so it is not in the log, and goes with the pin."""
        self.shown = shown
        self.clear()

    def run(self) -> None:
        analysis, grouping = self.shown.analysis, self.shown.selection.grouping
        test = analysis.known_test(len(grouping.cuts)) if grouping.origin == "search" else None
        self.compute(
            "Details",
            lambda _: [
                analysis.described(grouping),
                None if analysis.descriptive else pairwise_table(grouping),
                follow_up_sentence(grouping.cohort),
                needed_means(analysis, grouping),
                proportionality_sentence(analysis, grouping),
                test,
            ],
            omit=analysis.cohort.description,
        )


class ValidationPane(LogPane):
    methods = ("validate", "cross_validate")

    def __init__(self, lock: threading.RLock, on_validation: Callable[[Validation], object]) -> None:
        self._on_validation = on_validation
        shares = [("1:1", 1 / 2), ("2:1", 2 / 3), ("3:1", 3 / 4), ("1:2", 1 / 3)]
        self.ratio = ipw.Dropdown(options=shares, description=LABELS["ratio"])
        self.seed = styled(ipw.Text(description="Random seed", placeholder="(none: by follow-up time)"), "xt-wide")
        self.split = Choice("Split by", "a ratio", self._offer_values)
        self.training = Choice(LABELS["training"])
        self.picker = FilePicker(lock, "Second cohort, with the same columns", self._take_file)
        self.events = Ticks(LABELS["second_event_value"])
        self._coding = row(self.events, button("Validate on this cohort", lambda: self.run(self.picker.table)))
        self._cross = button("Cross-validate", self.cross_validate)
        buttons = [button("Split and validate", self.run, primary=True), self._cross]
        super().__init__(
            lock,
            "Find the cuts on some patients and test them once on others. Trying splits until one works voids the P.",
            row(self.split, self.ratio, self.seed, self.training, *buttons),
            self.picker,
            self._coding,
        )

    def fit(self, analysis: Analysis) -> None:
        self._table = analysis.cohort.prepared.table
        self.split.offer(other_columns(analysis))
        self.picker.reset()
        set_visible(self._cross, analysis.cohort.outcome.is_plain and not analysis.descriptive)
        set_visible(self._coding, False)
        self._offer_values()

    def run(self, table: pd.DataFrame | None = None) -> None:
        analysis, (grouping, validation) = self.shown
        given = validation.found if validation else grouping
        # A hand-chosen division has seen all these patients, so a split searches afresh.
        is_kept = given.origin == "prior" or (given.origin == "hand" and table is not None)
        cuts = given.division if is_kept else len(given.cuts)
        options: dict[str, Any] = {"split": self.split.chosen, "training": self.training.chosen}
        if table is not None:
            options = {"second_event_value": self.events.chosen or None}
        elif self.split.chosen is None:
            seed = self.seed.value.strip()
            options = {"ratio": self.ratio.value, "seed": int(seed) if seed.isdecimal() else seed or None}
        self.ask("Validation", lambda _: analysis.validate(table, cuts, **options), self._on_validation)

    def cross_validate(self) -> None:
        analysis, cuts = self.shown.analysis, self.shown.cuts
        self.ask("Cross-validation", lambda report: analysis.cross_validate(cuts, progress=report))

    def _take_file(self) -> None:
        table = self.picker.table
        set_visible(self._coding, False)
        if table is not None:
            event = self.shown.analysis.recipe.event
            self.picker.show_details.value = False
            self.events.offer(first_named(table, event) if event in table.columns else None)
            set_visible(self._coding, True)
            self.run(table)

    def _offer_values(self) -> None:
        name = self.split.chosen
        self.training.offer_values(first_named(self._table, name))
        set_visible(self.training, name is not None)
        for control in (self.ratio, self.seed):
            set_visible(control, name is None)


class StabilityPane(LogPane):
    methods = ("bootstrap",)

    def __init__(self, lock: threading.RLock, show_resamples: Callable[[bool], object]) -> None:
        self.show_cloud = checkbox("Show the resamples' best divisions on the triangle", True)
        self._follow_choice = lambda *_: show_resamples(self.show_cloud.value)
        on_change(self.show_cloud, self._follow_choice)
        help = "Repeat the search on resamples of the patients, to see how far the best cuts move."
        super().__init__(lock, help, row(button("Bootstrap", self.run, primary=True), self.show_cloud))

    def run(self) -> None:
        analysis, cuts = self.shown.analysis, self.shown.cuts
        self.ask("Bootstrap", lambda report: analysis.bootstrap(cuts, progress=report), self._follow_choice)


class AdjustPane(LogPane):
    methods = ("adjust",)

    def __init__(self, lock: threading.RLock) -> None:
        self.covariates = ipw.SelectMultiple(description="Covariates", rows=6)
        help = "The pinned groups in one model with other variables. Hold Ctrl or ⌘ to choose several."
        self.linear, self._table = StraightLines(), pd.DataFrame()
        controls = row(self.covariates, self.linear, button("Adjust", self.run, primary=True))
        super().__init__(lock, help, styled(controls, "xt-top"))
        on_change(self.covariates, lambda: self.linear.offer(self._table, self.covariates.value))

    def fit(self, analysis: Analysis) -> None:
        self._table = analysis.cohort.prepared.table
        self.covariates.options = [(str(name), name) for name in other_columns(analysis)]

    def run(self) -> None:
        analysis, cuts, names = self.shown.analysis, self.shown.cuts, listed(self.covariates.value)
        linear = self.linear.chosen
        self.ask("Adjusting", lambda _: analysis.adjust(names, cuts, linear=linear))


class ContinuousPane(LogPane):
    methods = ("continuous",)

    def __init__(self, lock: threading.RLock) -> None:
        help = "Cutting a marker throws information away. See whether a line or a smooth curve fits as well."
        super().__init__(lock, help, row(button("Fit line and spline", self.run, primary=True)))

    def run(self) -> None:
        analysis, cuts = self.shown.analysis, self.shown.cuts
        self.ask("Fitting", lambda _: analysis.continuous(cuts))


class ComparePane(LogPane):
    methods = ("compare",)

    def __init__(self, lock: threading.RLock) -> None:
        self.boxes = [ipw.Text(description="Named cut"), ipw.Text(description="and second cut", placeholder="(none)")]
        help = "Put an established cut, or the median, beside the best one. Two named cuts show while two are pinned."
        super().__init__(lock, help, row(*self.boxes, button("Compare with the best", self.run, primary=True)))

    def fit(self, analysis: Analysis) -> None:
        self.boxes[0].value, self.boxes[1].value = "median", ""

    def run(self) -> None:
        analysis, cuts = self.shown.analysis, [with_point(box.value) for box in self.boxes if box.value.strip()]
        self.ask("Comparing", lambda report: analysis.compare(*cuts, progress=report))
