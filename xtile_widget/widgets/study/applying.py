"""A risk score applied to new patients."""

import threading

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.data.columns import with_columns
from xtile_widget.reports.common.document import Part
from xtile_widget.studies.applying import flag_sentences
from xtile_widget.studies.score import RiskScore
from xtile_widget.widgets.common.downloads import Downloads, Files, table_file
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import checkbox, note, on_change, paragraph, row, set_visible
from xtile_widget.widgets.pickers.document import DocumentPicker
from xtile_widget.widgets.pickers.table import FilePicker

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
        sources = [self.picker, row(self.saved_score, self._own_in_use), row(self.same_units)]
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
        if score is None or table is None:
            return {}
        scored = table_file("risk-scores.csv", lambda: with_columns(table, score.predict(table, check_scale)), table)
        return {"Table with scores (CSV)": scored}

    def _take_new(self) -> None:
        """What the user said of one table's units holds for no other table or score."""
        with self._lock:
            self.same_units.value = False
            set_visible(self.same_units, False)
            self._refresh()

    def _refresh(self) -> None:
        with self._lock:
            score, table, check_scale = self._score, self.picker.table, not self.same_units.value
            set_visible(self._own_in_use, self._own is not None and not self.saved_score.name)
            self.export.refresh()
            self.summary.clear()
            if score is None or table is None:
                self.summary.show_parts([self.saved_score.value])
                return

            def count(_: OnProgress) -> list[Part | None]:
                predicted = score.predict(table, check_scale)
                sizes = predicted["risk_group"].value_counts(sort=False).map("{:,}".format).rename_axis("Risk group")
                return [sizes.to_frame("Patients"), *flag_sentences(predicted), score]

            self.summary.compute("Scoring", count, lambda _: setattr(self.picker.show_details, "value", False))

    def _reveal(self, error: Exception | None) -> None:
        if isinstance(error, InputError) and error.asks == "check_scale":
            set_visible(self.same_units, True)
