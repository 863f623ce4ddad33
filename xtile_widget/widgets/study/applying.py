"""A risk score applied to new patients."""

import threading

import ipywidgets as ipw

from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.parallel import OnProgress
from xtile_widget.data.columns import with_columns
from xtile_widget.files.writing import decimal_of, table_bytes
from xtile_widget.reports.common.document import Part
from xtile_widget.studies.score import RiskScore
from xtile_widget.widgets.common.panes import DownloadPane
from xtile_widget.widgets.common.parts import button, note, row, set_visible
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
        self.picker = FilePicker(lock, "New patients", self._summarise)
        self.save_button = button("Table with scores (CSV)", self.save_table, primary=True)
        super().__init__(lock, _HELP, self.save_button)
        help, *rest = self.children
        self.children = (help, self.picker, row(self.saved_score, self.use_own, self._own_in_use), *rest)
        self._summarise()

    def offer(self, score: RiskScore) -> None:
        self._own = score
        self._summarise()

    def save_table(self) -> None:
        with self._lock, self.task.alert.catching():
            score, table = self._saved or self._own, self.picker.table
            if score is None or table is None:
                raise InputError("Add the new patients' table." if score else "Add a saved score.")
            decimal = decimal_of(table)
            self.save("risk-scores.csv", lambda _: table_bytes(with_columns(table, score.predict(table)), decimal))

    def _take_score(self, name: str, content: bytes) -> None:
        with self._lock, self.task.alert.catching():
            self.saved_score.file_name = ""
            self._forget_saved()
            self._saved, self.saved_score.file_name = RiskScore.load(content), name
            self._summarise()

    def _forget_saved(self) -> None:
        self._saved, self.saved_score.file_name = None, ""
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

            def count(_: OnProgress) -> list[Part | None]:
                groups = score.risk_groups(table)
                sizes = groups.value_counts(sort=False).map("{:,}".format).rename_axis("Risk group")
                lacking = int(groups.isna().sum())
                gaps = f"No score for {count_of(lacking, 'row')} with a variable missing." if lacking else None
                return [sizes.to_frame("Patients"), gaps, score]

            self.compute("Scoring", count, lambda _: setattr(self.picker.show_details, "value", False))
