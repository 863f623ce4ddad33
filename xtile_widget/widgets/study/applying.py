"""A risk score applied to new patients."""

import threading

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.core.parallel import OnProgress
from xtile_widget.data.columns import with_columns
from xtile_widget.files.writing import decimal_of, table_bytes
from xtile_widget.reports.common.document import Part
from xtile_widget.studies.applying import flag_sentences
from xtile_widget.studies.score import RiskScore
from xtile_widget.widgets.common.panes import DownloadPane
from xtile_widget.widgets.common.parts import button, checkbox, note, on_change, row, set_visible
from xtile_widget.widgets.common.transfer import Upload
from xtile_widget.widgets.forms.file_picker import FilePicker

_HELP = "Each patient gets a score, a risk group and predictions. The table needs the score's columns, not follow-up."


class ApplyPane(DownloadPane):
    """It uses the saved score if one was added, and else the study's own."""

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._own: RiskScore | None = None
        self._saved: RiskScore | None = None
        self.saved_score = Upload("Saved score", self._take_score)
        self.use_own = button("Use this study's score", self._forget_saved)
        self._own_in_use = ipw.HTML(note("This study's score is used, unless you add a saved one."))
        self.picker = FilePicker(lock, "New patients", self._take_new)
        self.same_units = checkbox("The units are those of the study")
        self.save_button = button("Table with scores (CSV)", self.save_table, primary=True)
        super().__init__(lock, _HELP, self.save_button)
        help, *rest = self.children
        self.children = (
            help,
            self.picker,
            row(self.saved_score, self.use_own, self._own_in_use),
            row(self.same_units),
            *rest,
        )
        on_change(self.same_units, self._summarise)
        self._take_new()

    def offer(self, score: RiskScore) -> None:
        self._own = score
        self._take_new()

    def save_table(self) -> None:
        with self._lock, self.task.alert.catching():
            score, table = self._saved or self._own, self.picker.table
            if score is None or table is None:
                raise InputError("Add the new patients' table." if score else "Add a saved score.")
            decimal, check_scale = decimal_of(table), not self.same_units.value
            self.save(
                "risk-scores.csv",
                lambda _: table_bytes(with_columns(table, score.predict(table, check_scale)), decimal),
            )

    def _take_score(self, name: str, content: bytes) -> None:
        with self._lock, self.task.alert.catching():
            self.saved_score.file_name = ""
            self._forget_saved()
            self._saved, self.saved_score.file_name = RiskScore.load(content), name
            self._take_new()

    def _forget_saved(self) -> None:
        self._saved, self.saved_score.file_name = None, ""
        self._take_new()

    def _take_new(self) -> None:
        """What was said of one table's units holds for no other table or score."""
        with self._lock:
            self.same_units.value = False
            set_visible(self.same_units, False)
            self._summarise()

    def _summarise(self) -> None:
        with self._lock:
            score, table = self._saved or self._own, self.picker.table
            set_visible(self.use_own, self._saved is not None and self._own is not None)
            set_visible(self._own_in_use, self._saved is None and self._own is not None)
            self.clear()
            if score is None or table is None:
                self.show_parts([self._saved])
                return

            check_scale = not self.same_units.value

            def count(_: OnProgress) -> list[Part | None]:
                predicted = score.predict(table, check_scale)
                sizes = predicted["risk_group"].value_counts(sort=False).map("{:,}".format).rename_axis("Risk group")
                return [sizes.to_frame("Patients"), *flag_sentences(predicted), score]

            self.compute(
                "Scoring", count, lambda _: setattr(self.picker.show_details, "value", False), fail=self._reveal
            )

    def _reveal(self, error: Exception) -> None:
        if isinstance(error, InputError) and error.asks == "check_scale":
            set_visible(self.same_units, True)
