"""The tabs under the X-tile screen. Each acts on the pinned division, or on its number of cuts."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.parallel import Report
from xtile_widget.cutpoints.bootstrap import Bootstrap
from xtile_widget.cutpoints.permutation import PermutationTest
from xtile_widget.reports.cut_report import continuous_parts, cut_report, ensure_tests
from xtile_widget.reports.cut_tables import follow_up_sentence, pairwise_table
from xtile_widget.widgets.choices import Choice, Ticks, first_named, some_columns
from xtile_widget.widgets.file_picker import FilePicker
from xtile_widget.widgets.panes import DownloadPane, Pane, figure_buttons
from xtile_widget.widgets.parts import button, checkbox, on_change, row, set_visible, styled

if TYPE_CHECKING:
    from xtile_widget.widgets.cut_explorer import CutExplorer


class CutPane(Pane):
    def __init__(self, explorer: "CutExplorer", help: str, *controls: ipw.Widget) -> None:
        self.explorer = explorer
        super().__init__(explorer.lock, help, *controls)

    def said(self) -> tuple[str, ...]:
        return self.explorer.analysis.cohort.describe()

    def other_columns(self) -> list[Hashable]:
        analysis = self.explorer.analysis
        used = {analysis.marker, *analysis.settings.columns}
        return [name for name in some_columns(analysis.table) if name not in used]


class DetailsPane(CutPane):
    def __init__(self, explorer: "CutExplorer") -> None:
        self.min_events = ipw.BoundedIntText(max=10**7, description="Fewest events in a group")
        on_change(self.min_events, self._set_min_events)
        help = (
            "Point at the triangle to preview a division; click, drag or use the arrow keys to pin it. Single cuts lie "
            "on the long edge and in the strip. Grey divisions have too small a group. Any white lines enclose those "
            "that are significant after correction, which shows association, not that a true threshold exists."
        )
        super().__init__(explorer, help, row(button("Pairwise tests and medians", self.run), self.min_events))

    def load(self) -> None:
        analysis = self.explorer.analysis
        self.min_events.value = analysis.settings.min_events
        set_visible(self.min_events, analysis.cohort.endpoint.is_survival)

    def run(self) -> None:
        analysis, grouping, division = self.explorer.analysis, self.explorer.grouping, self.explorer.division
        test = analysis.history.about(PermutationTest, division)
        self.compute(
            "Details",
            lambda _: [
                division,
                None if analysis.descriptive else pairwise_table(grouping),
                follow_up_sentence(analysis.cohort),
                test,
            ],
        )

    def _set_min_events(self) -> None:
        if self.min_events.value != self.explorer.analysis.settings.min_events:
            self.explorer.set_limits(min_events=self.min_events.value)
            self.load()


class ValidationPane(CutPane):
    def __init__(self, explorer: "CutExplorer") -> None:
        shares = [("1:1", 1 / 2), ("2:1", 2 / 3), ("3:1", 3 / 4), ("1:2", 1 / 3)]
        self.ratio = ipw.Dropdown(options=shares, description="Training to validation")
        self.split = Choice("Split by", "follow-up, as in the paper", self._offer_values)
        self.training = Choice("Training value")
        self.picker = FilePicker(explorer.lock, "Second cohort, with the same columns", self._run_on_file)
        self.events = Ticks("In the second cohort the event is")
        self._coding = row(self.events, button("Validate", lambda: self.run(self.picker.table)))
        buttons = [button("Split and validate", self.run, primary=True), button("Cross-validate", self.cross_validate)]
        super().__init__(
            explorer,
            "Find the cuts on some patients and test them once on others. Trying splits until one works voids the P.",
            row(self.split, self.ratio, self.training, *buttons),
            self.picker,
            self._coding,
        )

    def load(self) -> None:
        self.split.offer(self.other_columns())
        self.picker.reset()
        set_visible(self._coding, False)
        self._offer_values()

    def run(self, table: pd.DataFrame | None = None) -> None:
        analysis, cuts = self.explorer.analysis, len(self.explorer.cuts)
        by_column = {"split": self.split.chosen, "training": self.training.chosen}
        options = {"ratio": self.ratio.value} if self.split.chosen is None else by_column
        if table is not None:
            options = {"second_event_value": self.events.chosen or None}
        self.compute("Validation", lambda _: [analysis.validate(table, cuts, **options)], self.explorer.show_validation)

    def cross_validate(self) -> None:
        analysis, cuts = self.explorer.analysis, len(self.explorer.cuts)
        self.compute("Cross-validation", lambda report: [analysis.cross_validate(cuts, progress=report)])

    def _run_on_file(self) -> None:
        self.picker.show_details.value = False
        table, event = self.picker.table, self.explorer.analysis.settings.event
        has_event = table is not None and event in table.columns
        self.events.offer(first_named(table, event) if has_event else None)
        set_visible(self._coding, has_event)
        self.run(self.picker.table)

    def _offer_values(self) -> None:
        name = self.split.chosen
        self.training.offer_values(first_named(self.explorer.analysis.table, name))
        set_visible(self.training, name is not None)
        set_visible(self.ratio, name is None)


class StabilityPane(CutPane):
    def __init__(self, explorer: "CutExplorer") -> None:
        self.show_cloud = checkbox("Show the resamples' best divisions on the triangle", True)
        self._last: Bootstrap | None = None
        on_change(self.show_cloud, lambda: self._show(self._last))
        help = "Repeat the search on resamples of the patients, to see how far the best cuts move."
        super().__init__(explorer, help, row(button("Bootstrap", self.run, primary=True), self.show_cloud))

    def clear(self) -> None:
        super().clear()
        self._last = None

    def run(self) -> None:
        analysis, cuts = self.explorer.analysis, len(self.explorer.cuts)
        known = analysis.history.get(Bootstrap, cuts)
        self.compute("Bootstrap", lambda report: [known or analysis.bootstrap(cuts, progress=report)], self._show)

    def _show(self, result: Bootstrap | None) -> None:
        self._last = result
        self.explorer.view.cloud = result.optima if result and self.show_cloud.value else None
        self.explorer.view.redraw()


class AdjustPane(CutPane):
    def __init__(self, explorer: "CutExplorer") -> None:
        self.covariates = ipw.SelectMultiple(description="Covariates", rows=6)
        help = "The pinned groups in one model with other variables. Hold Ctrl or ⌘ to choose several."
        super().__init__(
            explorer, help, styled(row(self.covariates, button("Adjust", self.run, primary=True)), "xt-top")
        )

    def load(self) -> None:
        self.covariates.options = [(str(name), name) for name in self.other_columns()]

    def run(self) -> None:
        analysis, division, names = self.explorer.analysis, self.explorer.division, list(self.covariates.value)
        self.compute("Adjusting", lambda _: [analysis.adjust(names, division)])


class ContinuousPane(CutPane):
    def __init__(self, explorer: "CutExplorer") -> None:
        help = "Cutting a marker throws information away. See whether a line or a smooth curve fits as well."
        super().__init__(explorer, help, row(button("Fit line and spline", self.run, primary=True)))

    def run(self) -> None:
        analysis, division = self.explorer.analysis, self.explorer.division
        self.compute("Fitting", lambda _: continuous_parts(analysis.continuous(division)))


class ComparePane(CutPane):
    def __init__(self, explorer: "CutExplorer") -> None:
        self.boxes = [ipw.Text(description="Named cut"), ipw.Text(description="and second cut", placeholder="(none)")]
        help = "Put an established cut, or the median, beside the best one."
        super().__init__(explorer, help, row(*self.boxes, button("Compare with the best", self.run, primary=True)))

    def load(self) -> None:
        self.boxes[0].value, self.boxes[1].value = "median", ""

    def run(self) -> None:
        analysis, cuts = self.explorer.analysis, [box.value.strip() for box in self.boxes if box.value.strip()]
        self.compute("Comparing", lambda report: [analysis.compare(*cuts, progress=report)])


class ExportPane(DownloadPane):
    def __init__(self, explorer: "CutExplorer") -> None:
        self.explorer = explorer
        super().__init__(
            explorer.lock,
            "For the pinned division. The report includes what you ran in the other tabs, and no patient's row.",
            button("Report", self.save_report, primary=True),
            *figure_buttons(self.save_figure),
            button("Cuts (JSON)", self.save_cuts),
            button("Table with groups (CSV)", self.save_table),
        )

    def save_report(self) -> None:
        analysis, grouping, view = self.explorer.analysis, self.explorer.grouping, self.explorer.view
        palette, horizon = view.palette, view.horizon.value
        self._save("report.html", lambda report: cut_report(analysis, grouping, report, palette, horizon).encode())

    def save_figure(self, format: str) -> None:
        view, cuts = self.explorer.view, self.explorer.grouping.cuts
        scene, palette, bands = view.scene, view.palette, view.bands.value
        cloud = view.cloud

        def draw(report: Report) -> bytes:
            from xtile_widget.reports.cut_figure import cut_figure

            ensure_tests(scene.analysis, len(cuts), report)
            return cut_figure(scene, scene.grouping(cuts), palette, bands, cloud).to_bytes(format)

        self._save(f"figure.{format}", draw)

    def save_cuts(self) -> None:
        division = self.explorer.division
        self._save("cuts.json", lambda _: division.to_json().encode())

    def save_table(self) -> None:
        from xtile_widget.files import table_bytes

        table, marker, division = self.explorer.analysis.table, self.explorer.analysis.marker, self.explorer.division
        self._save("groups.csv", lambda _: table_bytes(division.add_groups(table, marker)))

    def _save(self, suffix: str, make: Callable[[Report], bytes]) -> None:
        self.save(f"{self.explorer.analysis.marker}-{suffix}", make)


class CutTabs(ipw.Tab):
    children: Sequence[ipw.Widget]

    def __init__(self, explorer: "CutExplorer") -> None:
        self._explorer = explorer
        self.details, self.validation = DetailsPane(explorer), ValidationPane(explorer)
        self.stability, self.adjust = StabilityPane(explorer), AdjustPane(explorer)
        self.continuous, self.compare, self.export = (
            ContinuousPane(explorer),
            ComparePane(explorer),
            ExportPane(explorer),
        )
        self._panes: dict[str, Pane] = {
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

    def load(self) -> None:
        self.clear()
        for pane in self._panes.values():
            pane.load()
        titles = ["Details", "Download"] if self._explorer.analysis.descriptive else list(self._panes)
        if len(self.children) != len(titles):
            with self.hold_sync():
                self.selected_index = 0
                self.children = [self._panes[title] for title in titles]
                self.titles = titles

    def clear(self) -> None:
        for pane in self._panes.values():
            pane.clear()

    def follow_pin(self) -> None:
        """Results about the last pinned division no longer apply."""
        for pane in (self.details, self.adjust, self.continuous):
            pane.clear()
