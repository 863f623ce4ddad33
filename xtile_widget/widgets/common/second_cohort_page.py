"""A page that tests a result in a second cohort of expression data: a replication, or a signature's validation."""

import threading
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.widgets.common.downloads import Downloads, Files
from xtile_widget.widgets.common.parts import note
from xtile_widget.widgets.common.recipe_page import RecipePage
from xtile_widget.widgets.pickers.two_files import TwoFiles
from xtile_widget.work.base import Work, are_same_tables
from xtile_widget.work.fingerprints import Table, TableFingerprint, Tables
from xtile_widget.work.log import Call, as_list

_FILES = "If one table holds both the genes and the outcome, add it as the clinical file."


class SecondCohortPage(RecipePage):
    """If reopened work is waiting for the files that are added here, its analysis is repeated and shown at once."""

    def __init__(self, lock: threading.RLock, is_second: bool = True) -> None:
        super().__init__(lock)
        self.files = TwoFiles(lock, self.follow_files, self.changes, is_second=is_second)
        self.files_note, self.heading = ipw.HTML(note(_FILES)), ipw.HTML()
        self.export = Downloads(lock, "", self.downloads)
        self._offered: Tables = {}  # The tables that were last compared with those of the saved work.
        self.changes.listeners.append(self._resume)

    @property
    def work(self) -> Work | None:
        """The screen or the discovery whose log has this page's results."""
        return None

    def downloads(self) -> Files:
        raise NotImplementedError

    def fill_from(self, table: pd.DataFrame, options: dict[str, Any]) -> None:
        """Fill in the form from the options of a logged call."""
        raise NotImplementedError

    def is_of_this_page(self, call: Call) -> bool:
        raise NotImplementedError

    @property
    def table(self) -> pd.DataFrame | None:
        return self.files.clinical.table

    def tables(self) -> Tables:
        return self.files.tables() | {"symbols": self.files.symbols.checked_symbols()}

    def reveal(self, error: Exception | None) -> None:
        self.files.more.reveal(error)
        super().reveal(error)

    def _resume(self) -> None:
        work = self.work
        runs = [] if work is None else [run for run in work.unrepeated_runs if self.is_of_this_page(run.call)]
        if work is None or not runs or self.table is not self._table:  # A new table is first loaded into the form.
            return
        try:
            before, self._offered = self._offered, self.tables()
        except InputError:
            return
        if are_same_tables(before, self._offered):
            return
        tables = [each for each in self._offered.values() if isinstance(each, pd.DataFrame | pd.Series)]
        run = next((run for run in reversed(runs) if _are_tables_of(run.call, tables)), None)
        if run is None:
            return

        def repeat(report: OnProgress) -> Any:
            work.log.supply(tables)
            with work.log.repeating(run):
                result = work.evaluate_saved(run.call, report)
            work.repeat()
            return result

        with self.task.alert.catching():
            with self.changes.together():
                options = {
                    name: as_list(value) for name, value in run.call.options if not isinstance(value, TableFingerprint)
                }
                self.fill_from(self.files.clinical.checked_table(), options)
            self._start(self.checked_request(), repeat)


def _are_tables_of(call: Call, tables: list[Table]) -> bool:
    is_given = (any(each.changes(table) is None for table in tables) for each in call.fingerprints)
    return len(call.fingerprints) == len(tables) and all(is_given)
