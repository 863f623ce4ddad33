"""A risk score applied to new patients."""

import threading
from functools import partial

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.messages import Answer
from xtile_widget.data.columns import with_columns
from xtile_widget.data.matching.options import MatchingOptions
from xtile_widget.reports.common.document import Part
from xtile_widget.studies.applying import flag_sentences
from xtile_widget.studies.score import RiskScore
from xtile_widget.widgets.common.downloads import Downloads, Files, table_file
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import (
    button,
    checkbox,
    dropped_notice,
    note,
    on_change,
    paragraph,
    row,
    set_visible,
)
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.pickers.document import DocumentPicker
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.widgets.variables.matching import MatchingSheet
from xtile_widget.widgets.variables.new_patients import training_table

_HELP = "Each patient gets a score, a risk group and predictions. The table needs the score's columns, not follow-up."


class ApplyPane(ipw.VBox):
    """It uses the saved score if one was added, and otherwise the study's own."""

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._own: RiskScore | None = None
        self.saved_score = DocumentPicker(lock, "Saved score", RiskScore.load, self._take_new)
        self._own_in_use = ipw.HTML(note("This study's score is used, unless you add a saved one."))
        self.picker = FilePicker(lock, "New patients", self._take_new)
        self.same_units = checkbox("The units are those of the study")
        self.export, self.summary = Downloads(lock, "", self._files), Pane(lock, "")
        self.summary.task.alert.listeners.append(self._reveal)
        self.summary.task.alert.answer_with(MatchingOptions.declarations(), self._answer)
        self.matching, self._dropped = MatchingSheet(Changes(self._refresh)), ipw.HTML()
        self.confirm = button("Score with these columns", self._confirm, primary=True)
        matching = [self._dropped, self.matching, row(self.confirm, self.same_units)]
        sources = [self.picker, row(self.saved_score, self._own_in_use), *matching]
        super().__init__([ipw.HTML(paragraph(_HELP, "xt-about")), *sources, self.export, self.summary])
        on_change(self.same_units, self._refresh)
        self._take_new()

    @property
    def _score(self) -> RiskScore | None:
        """A file that could not be read is not replaced by the study's score."""
        return self.saved_score.value if self.saved_score.name else self._own

    def offer(self, score: RiskScore) -> None:
        self._own = score
        self._take_new()

    def _files(self) -> Files:
        score, table, check_scale = self._score, self.picker.table, not self.same_units.value
        if score is None or table is None or self.matching.suggested:
            return {}
        predict = partial(score.predict, table, check_scale, **self.matching.second.arguments())
        scored = table_file("risk-scores.csv", lambda: with_columns(table, predict()), table)
        return {"Table with scores (CSV)": scored}

    def _take_new(self) -> None:
        """What the user said of one table's units holds for no other table or score."""
        with self._lock:
            self.matching.is_open, self._dropped.value = False, ""
            self._follow_tables()
            self.same_units.value = False
            set_visible(self.same_units, False)
            self._refresh()

    def _follow_tables(self) -> None:
        if (score := self._score) is not None and (table := self.picker.table) is not None:
            self._dropped.value = dropped_notice(self.matching.follow(training_table(score), table))
            self.matching.is_open = True

    def _confirm(self) -> None:
        self.matching.suggested.clear()
        self.matching.state(self.matching.stated)

    def _answer(self, answer: Answer) -> None:
        with self._lock:
            self.matching.fill(self.picker.checked_table(), self.matching.second.with_answer(answer))
            self._refresh()

    def _refresh(self) -> None:
        with self._lock:
            score, table, check_scale = self._score, self.picker.table, not self.same_units.value
            set_visible(self._own_in_use, self._own is not None and not self.saved_score.name)
            self.export.refresh()
            self.summary.clear()
            # Nothing is scored on columns that were only suggested.
            set_visible(self.confirm, self.matching.is_open and bool(self.matching.suggested))
            if score is None or table is None or self.matching.suggested:
                self.summary.show_parts([self.saved_score.value])
                return
            second = self.matching.second.arguments()

            def count(_: OnProgress) -> list[Part | None]:
                predicted = score.predict(table, check_scale, **second)
                sizes = predicted["risk_group"].value_counts(sort=False).map("{:,}".format).rename_axis("Risk group")
                return [sizes.to_frame("Patients"), *flag_sentences(predicted), score]

            self.summary.compute("Scoring", count, lambda _: setattr(self.picker.show_details, "value", False))

    def _reveal(self, error: Exception | None) -> None:
        if isinstance(error, InputError) and error.asks == "check_scale":
            set_visible(self.same_units, True)
