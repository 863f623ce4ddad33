"""The screen of many markers, with the X-tile explorer of the chosen one below."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, partial

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.cutpoints.screening.screen import Screen
from xtile_widget.data.samples.symbols import symbols_of
from xtile_widget.widgets.common.downloads import Downloads, Files, table_file, work_files
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import on_change, set_visible
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.cut.slot import CutSlot, prepare_explorer
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.fold import fold_switch
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.screen.list import MOST_ROWS, ScreenList
from xtile_widget.widgets.screen.replicating import ReplicationPage
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.marker import Cuts
from xtile_widget.work.log import Call
from xtile_widget.work.screening import Screening


class ScreenExplorer(Page):
    """`marker` is the chosen marker, to read or set. `slot.explorer` is its X-tile explorer."""

    screening: Screening

    def __init__(self, screening: Screening) -> None:
        super().__init__()
        self._symbols: pd.Series | None = None
        self.heading, self.list, self.task, self.slot = ipw.HTML(), ScreenList(), Task(self.lock), CutSlot()
        self.export, self._second = Downloads(self.lock, "", self._files), ipw.VBox()
        self.show_replication = fold_switch("Replicate the hits in a second cohort")
        parts = [self.export, self.show_replication, self._second, self.task, self.slot]
        self.lay_out(result_top(self.heading, terms.SCREEN_RESULT, self.export), self.list, *parts)
        on_change(self.show_replication, lambda: set_visible(self.replication, self.show_replication.value))
        self.list.observe(lambda _: self._open_chosen(), "chosen")
        self.load(screening)

    @property
    def screen(self) -> Screen:
        return self.screening.screen

    @property
    def marker(self) -> Hashable | None:
        return self.screen.table.index[self.list.chosen] if self.list.chosen >= 0 else None

    @marker.setter
    def marker(self, name: Hashable) -> None:
        self.list.chosen = self.screen.row_of(name)

    @cached_property
    def replication(self) -> ReplicationPage:
        """It is built when it is first opened."""
        self._second.children = [ReplicationPage(self.lock, self.screening, self._describe)]
        return self._second.children[0]

    def load(self, screening: Screening) -> None:
        """Show another screen in the same widgets."""
        with self.lock:
            self.list.chosen, self.screening, self._symbols = -1, screening, None
            self._describe()
            self.list.load(self.screen)
            if self._second.children:
                self.replication.follow_screen(screening)
            if screening.reopened_at is not None:
                self.marker = screening.reopened_at
            elif self.screen.tested:
                self.list.chosen = 0

    def show_symbols(self, symbols: pd.Series | None) -> None:
        """Symbols for none of the screened columns are ignored."""
        with self.lock:
            if symbols is not self._symbols:
                fits = symbols is not None and symbols_of(self.screen.table.index, symbols).notna().any()
                self.load(replace(self.screening.with_symbols(symbols if fits else None), reopened_at=self.marker))
                self._symbols = symbols

    def _files(self) -> Files:
        screening, pin = self.screening, None if self.marker is None else Call.of("marker", self.marker)
        return {
            "All markers (CSV)": table_file("screen.csv", screening.flat_frame),
            **work_files("screen", partial(screening.saved_work, pin), screening.code),
        }

    def _describe(self) -> None:
        headline, *sentences = self.screening.sentences()
        if len(self.screen.table) > MOST_ROWS:
            sentences.append(f"The best {MOST_ROWS:,} are listed here; the download has all.")
        self.heading.value = heading_html(headline, sentences)
        self.export.refresh()

    def _open_chosen(self) -> None:
        with self.lock:
            screening, row = self.screening, self.list.chosen
            self.task.cancel()
            self.slot.hide()

            def prepare(_: OnProgress) -> tuple[Analysis, Cuts]:
                analysis = screening.analysis(row, Analysis)
                return analysis, prepare_explorer(analysis, min(screening.recipe.cuts, analysis.search.most_cuts)).cuts

            if 0 <= row < len(self.screen.table):
                self.task.run(f"Opening {self.screen.labels[row]}", prepare, lambda opened: self.slot.show(*opened))
