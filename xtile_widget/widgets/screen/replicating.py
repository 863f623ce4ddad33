"""A second cohort for a screen's hits. The result goes as soon as anything that it came from changes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.results import html_table
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.yes_no import YesNo
from xtile_widget.cutpoints.screening.options import CARRIES, ReplicationOptions
from xtile_widget.cutpoints.screening.replication import Replication
from xtile_widget.data.columns import as_spelled
from xtile_widget.files import table_bytes
from xtile_widget.widgets.common.panes import DownloadPane
from xtile_widget.widgets.common.parts import button, paragraph, row, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Ticks, first_named, number_in, whole_if_possible
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.forms.two_files import TwoFiles
from xtile_widget.widgets.guidance.heading import heading_html
from xtile_widget.work.replicating import second_recipe
from xtile_widget.work.screening import Screening

_MOST_ROWS = 1000
_HELP = (
    "Each hit is found in other patients by its name or its gene, and its division is tested there once. "
    "If one table holds both genes and outcomes, give it as the clinical file."
)


class ReplicationPane(ipw.VBox):
    """`replication` is the result on show, if any. `on_result` hears that the log has grown."""

    def __init__(self, lock: threading.RLock, screening: Screening, on_result: Callable[[], object]) -> None:
        self._lock, self._screening, self._on_result = lock, screening, on_result
        self._table: pd.DataFrame | None = None
        self.replication: Replication | None = None
        self.task, self.result = Task(lock), ipw.HTML()
        self.rows = styled(ipw.HTML(), "xt-scroll", "xt-replicated")
        self.export = DownloadPane(lock, "", button("Replication (CSV)", self.save_table))
        changes = Changes(self.clear)
        self.files = TwoFiles(lock, self._take_files, changes, on_symbols=self.clear, is_second=True)
        self.form, self.counted = OutcomeForm(changes, shows_limits=False), Ticks(LABELS["event_value"], changes)
        self.max_q = ipw.Text(str(ReplicationOptions.max_q), description=LABELS["max_q"])
        self.top = ipw.Text(description=LABELS["top"], placeholder="(by q)")
        self.carry = ipw.Dropdown(options=[(text, name) for name, text in CARRIES.items()], description=LABELS["carry"])
        self.run_button = button("Replicate", self.run, primary=True)
        self._choices = ipw.VBox([self.form, self.counted, row(self.max_q, self.top, self.carry, self.run_button)])
        parts = [self.files, self._choices, self.task, self.form.rows.values.answers, self.result, self.rows]
        super().__init__([ipw.HTML(paragraph(_HELP, "xt-about")), *parts, self.export])
        styled(self, "xt-aside")
        changes.watch(self.max_q, self.top, self.carry)
        self.form.question.outcome.observe(lambda _: self._offer_counted(), "index")
        self._take_files()

    def load(self, screening: Screening) -> None:
        """Another screen, or the same with other symbols. The second cohort's files stay."""
        before, self._screening = self._screening, screening
        self.clear()
        if screening.recipe != before.recipe and self._table is not None and not self._fill_as_screen(self._table):
            self._ask_as_screen()

    def clear(self) -> None:
        with self._lock:
            self.task.cancel()
            self.export.clear()
            self.replication, self.result.value, self.rows.value = None, "", ""
            set_visible(self.export, False)

    def run(self) -> None:
        with self._lock:
            self.clear()
            with self.task.alert.catching():
                screening, tables, options = self._screening, self.files.tables(), self._options()
                table, expression, symbols = tables["table"], tables["expression"], self.files.symbols.symbols
                if not self.files.symbols.is_settled:
                    raise InputError("The second cohort's symbols are not in use. Settle that file, or remove it.")
                self.task.run(
                    "Replicating",
                    lambda report: screening.replicate(table, expression, symbols, options, report),
                    self._show,
                    self._reveal,
                )

    def save_table(self) -> None:
        if (replication := self.replication) is not None:
            self.export.save("replication.csv", lambda _: table_bytes(replication.flat_frame()))

    def _reveal(self, error: Exception) -> None:
        self.files.more.reveal(error)
        self.form.reveal(error)

    def _options(self) -> dict[str, Any]:
        top = number_in(self.top)
        # The form says all: nothing that it leaves out may come from the screen.
        options = {name: getattr(CutOptions, name) for name in CutOptions.declarations()} | self.form.options()
        options |= {"counts": self.files.counts.value, "carry": self.carry.value}
        options |= {"max_q": number_in(self.max_q) or 0, "top": top and whole_if_possible(top)}
        if self.files.expression.table is not None:
            options["sample_id"] = self.files.id.chosen
        return options if self.form.question.is_timed else options | {"event_value": self.counted.chosen}

    def _show(self, replication: Replication) -> None:
        headline, *sentences = replication.sentences()
        if replication.tested > _MOST_ROWS:
            sentences.append(f"The first {_MOST_ROWS:,} are listed here; the download has all.")
        self.replication = replication
        self.result.value = heading_html(headline, sentences)
        self.rows.value = html_table(replication.readable_rows(_MOST_ROWS))
        set_visible(self.export, True)
        self.files.hide_previews()
        self._on_result()

    def _take_files(self) -> None:
        table = self.files.clinical.table
        self.clear()
        if table is not None and table is not self._table:
            self._table = table
            if not self._fill_as_screen(table):
                self.form.load(table)
                self._ask_as_screen()
        set_visible(self._choices, table is not None)

    def _fill_as_screen(self, table: pd.DataFrame) -> bool:
        """Where the table has the screen's columns, and its events are plain to read."""
        with suppress(InputError):
            recipe = second_recipe(self._screening.screen.source, table, {})
            derived = [formula.name for formula in recipe.derive]
            if all(as_spelled(table, name) in table or name in derived for name in recipe.columns):
                self.form.load(table, recipe)
                self._offer_counted()
                return True
        return False

    def _ask_as_screen(self) -> None:
        self.form.question.ask_as(self._screening.recipe)
        self._offer_counted()

    def _offer_counted(self) -> None:
        """The value of a yes/no outcome that answers to the one counted in the screen."""
        name, is_yes_no = self.form.question.outcome.chosen, isinstance(self._screening.screen.source.outcome, YesNo)
        table = self.form.rows.values.table
        self.counted.offer(first_named(table, name) if is_yes_no and name in table else None, [])
