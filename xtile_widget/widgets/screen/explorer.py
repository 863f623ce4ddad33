"""The screen of many markers, with the chosen one's triangle below."""

from collections.abc import Hashable
from functools import cached_property

import ipywidgets as ipw
import pandas as pd

from xtile_widget.cutpoints.screening.screen import Screen
from xtile_widget.reports.common.document import Code
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.panes import DownloadPane
from xtile_widget.widgets.common.parts import button, on_change, set_visible
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.cut.slot import CutSlot, searched
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.fold import fold_switch
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.screen.list import MOST_ROWS, ScreenList
from xtile_widget.widgets.screen.replicating import ReplicationPane
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.screening import Screening


class ScreenExplorer(Page):
    """`marker` is the chosen marker, to read or set. `slot.explorer` is its X-tile explorer."""

    screening: Screening

    def __init__(self, screening: Screening) -> None:
        super().__init__()
        limits = LimitFields()  # Not shown: a marker keeps the limits of the screen.
        self.offstage += limits.controls
        self.heading, self.list, self.task, self.slot = ipw.HTML(), ScreenList(), Task(self.lock), CutSlot(limits)
        self.export = DownloadPane(
            self.lock,
            "",
            button("All markers (CSV)", self.save_table),
            button("Save work", self.save_work),
            button("Show as Python", self.show_code),
        )
        self._second = ipw.VBox()
        self.show_replication = fold_switch("Replicate the hits in a second cohort")
        parts = [self.export, self.show_replication, self._second, self.task, self.slot]
        self.lay_out(result_top(self.heading, terms.SCREEN_RESULT, self.export), self.list, *parts)
        on_change(self.show_replication, self._toggle_replication)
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
    def replication(self) -> ReplicationPane:
        """Built when first opened."""
        self._second.children = [ReplicationPane(self.lock, self.screening, self._describe)]
        return self._second.children[0]

    def load(self, screening: Screening, row: int = 0) -> None:
        """Show another screen in the same widgets."""
        with self.lock:
            self.list.chosen, self.screening = -1, screening
            self._describe()
            self.list.load(self.screen)
            if self._second.children:
                self.replication.load(screening)
            self.list.chosen = row if self.screen.tested else -1

    def show_symbols(self, symbols: pd.Series | None) -> None:
        with self.lock:
            if symbols is not self.screening.symbols:
                self.load(self.screening.with_symbols(symbols), self.list.chosen)

    def save_table(self) -> None:
        from xtile_widget.files import table_bytes

        screening = self.screening
        self.export.save("screen.csv", lambda _: table_bytes(screening.flat_frame()))

    def save_work(self) -> None:
        screening, marker = self.screening, self.marker
        self.export.save("screen-work.json", lambda _: screening.saved_work(marker).to_json().encode())

    def show_code(self) -> None:
        with self.export.task.alert.catching():
            self.export.show_parts([Code(self.screening.code())])

    def _describe(self) -> None:
        headline, *sentences = self.screening.sentences()
        if len(self.screen.table) > MOST_ROWS:
            sentences.append(f"The best {MOST_ROWS:,} are listed here; the download has all.")
        self.heading.value = heading_html(headline, sentences)
        self.export.result.value = ""

    def _toggle_replication(self) -> None:
        set_visible(self.replication, self.show_replication.value)

    def _open_chosen(self) -> None:
        with self.lock:
            row = self.list.chosen
            if not 0 <= row < len(self.screen.table):
                self.task.cancel()
                self.slot.hide()
                return
            screening = self.screening
            self.slot.hide()
            self.task.run(
                f"Opening {self.screen.labels[row]}",
                lambda _: searched(screening.analysis(row, Analysis)),
                lambda analysis: self.slot.show(analysis, min(screening.recipe.cuts, analysis.most_cuts)),
                lambda _: self.slot.hide(),
            )
