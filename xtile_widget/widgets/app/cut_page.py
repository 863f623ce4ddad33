"""From a table to the X-tile explorer."""

import threading

import ipywidgets as ipw

from xtile_widget.core.parallel import Report
from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.cutpoints.endpoint import Settings
from xtile_widget.examples import example
from xtile_widget.widgets.choices import Choice
from xtile_widget.widgets.cut_slot import CutSlot, searched
from xtile_widget.widgets.file_picker import FilePicker
from xtile_widget.widgets.forms import OutcomeForm, required
from xtile_widget.widgets.parts import button, set_visible
from xtile_widget.widgets.tasks import Task


class CutPage(ipw.VBox):
    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._searches: list[str] = []
        self.picker = FilePicker(lock, "Table", self._take_table, button("Example", self.open_example))
        self.marker = Choice("Marker", on_choose=self._follow_marker)
        self.form = OutcomeForm([self.marker], [button("Explore", self.run, primary=True)])
        self.task, self.slot = Task(lock), CutSlot()
        super().__init__([self.picker, self.form, self.task, self.slot])
        set_visible(self.form, False)

    def open_example(self) -> None:
        with self._lock:
            self.picker.use("GBSG2 breast cancer trial", example())
            self.marker.chosen, self.form.follow_up.unit.value = "pgr", "days"
            self.run()

    def run(self) -> None:
        table, searches = self.picker.table, self._searches
        with self._lock, self.task.alert.catching():
            marker, options = required(self.marker), self.form.options()
            choose = self.form.rows.chooser([marker, *Settings(**options).columns], options["patient"])

            def work(_: Report) -> Analysis:
                subset = choose(table)
                analysis = Analysis(subset.table, marker, **options)
                analysis.history.searches, analysis.history.origin = searches, subset.origin
                analysis.history.choose = choose
                return searched(analysis)

            self.task.run(f"Searching {marker}", work, self._show, self.form.reveal)

    def _take_table(self) -> None:
        """The explorer keeps its last analysis until there is a new one."""
        self.task.cancel()
        self._searches = []
        self.marker.offer_columns(self.picker.table, every=True)
        self.form.load(self.picker.table)
        set_visible(self.form, True)

    def _follow_marker(self) -> None:
        if self._searches and self.marker.chosen is not None:
            self.run()

    def _show(self, analysis: Analysis) -> None:
        self.picker.show_details.value, self.form.follow_up.hint.value = False, ""
        self.slot.show(analysis)
