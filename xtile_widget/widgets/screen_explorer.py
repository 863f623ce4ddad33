"""The screen of many markers, with the chosen one's triangle below."""

from collections.abc import Hashable

import ipywidgets as ipw

from xtile_widget.core.results import html_text
from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.cutpoints.screening.screen import Screen
from xtile_widget.widgets.cut_slot import CutSlot, searched
from xtile_widget.widgets.page import Page
from xtile_widget.widgets.panes import DownloadPane
from xtile_widget.widgets.parts import button, note
from xtile_widget.widgets.screen_list import MOST_ROWS, ScreenList
from xtile_widget.widgets.tasks import Task


class ScreenExplorer(Page):
    """`marker` is the chosen marker, to read or set. `slot.explorer` is its X-tile explorer."""

    screen: Screen

    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.heading, self.list, self.task, self.slot = ipw.HTML(), ScreenList(), Task(self.lock), CutSlot()
        self.export = DownloadPane(self.lock, "", button("All markers (CSV)", self.save_table))
        self.lay_out(self.heading, self.list, self.export, self.task, self.slot)
        self.list.observe(lambda _: self._open_chosen(), "chosen")
        self.load(screen)

    @property
    def marker(self) -> Hashable | None:
        return self.screen.table.index[self.list.chosen] if self.list.chosen >= 0 else None

    @marker.setter
    def marker(self, name: Hashable) -> None:
        self.list.chosen = self.screen.row_of(name)

    def load(self, screen: Screen) -> None:
        """Show another screen in the same widgets."""
        with self.lock:
            self.list.chosen, self.screen = -1, screen
            headline, *sentences = screen.sentences()
            if len(screen.table) > MOST_ROWS:
                sentences.append(f"The best {MOST_ROWS:,} are listed here; the download has all.")
            self.heading.value = f"<h2>{html_text(headline)}</h2>{note(' '.join(sentences))}"
            self.list.load(screen)
            self.list.chosen = 0 if screen.tested else -1

    def save_table(self) -> None:
        from xtile_widget.files import table_bytes

        screen = self.screen
        self.export.save("screen.csv", lambda _: table_bytes(screen.flat_frame()))

    def _open_chosen(self) -> None:
        with self.lock:
            row = self.list.chosen
            if not 0 <= row < len(self.screen.table):
                self.task.cancel()
                self.slot.hide()
                return
            screen = self.screen
            self.task.run(
                f"Opening {self.marker}",
                lambda _: searched(screen.analysis(row, Analysis)),
                lambda analysis: self.slot.show(analysis, min(screen.cuts, analysis.most_cuts)),
                lambda _: self.slot.hide(),
            )
