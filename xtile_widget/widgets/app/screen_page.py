"""From files to the screen of many markers."""

import threading
from dataclasses import replace

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.parallel import Report
from xtile_widget.cutpoints.endpoint import Settings
from xtile_widget.cutpoints.screening.screen import Screen, run_screen
from xtile_widget.cutpoints.screening.source import Source
from xtile_widget.widgets.app.expression_page import ExpressionPage
from xtile_widget.widgets.forms import OutcomeForm
from xtile_widget.widgets.parts import button
from xtile_widget.widgets.screen_explorer import ScreenExplorer


class ScreenPage(ExpressionPage):
    def __init__(self, lock: threading.RLock) -> None:
        self.explorer: ScreenExplorer | None = None
        self.cuts = ipw.Dropdown(options=[("two", 2), ("one", 1)], description="Cuts")
        self.form = OutcomeForm([self.cuts], [button("Screen", self.run, primary=True)])
        help = "The best cuts of every marker, with P corrected for the search and q for the number of markers."
        super().__init__(lock, help, self.form)

    def load(self, table: pd.DataFrame) -> None:
        self.form.load(table)

    def run(self) -> None:
        with self._lock, self.task.alert.catching():
            (expression, table), features, cuts = self.files.tables(), self.chosen_features(), self.cuts.value
            settings = Settings(**self.form.options())
            choose = self.form.rows.chooser(settings.columns, settings.patient)

            def work(report: Report) -> Screen:
                subset = choose(table)
                screen = run_screen(Source(expression, subset.table, features, settings), cuts, None, 0, report)
                return replace(screen, origin=subset.origin)

            self.task.run("Screening", work, self._show, self.form.reveal)

    def _show(self, screen: Screen) -> None:
        if self.explorer is None:
            self.explorer = ScreenExplorer(screen)
        else:
            self.explorer.load(screen)
        self.form.follow_up.hint.value = ""
        self.show(self.explorer)
