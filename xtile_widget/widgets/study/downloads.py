"""A study's files."""

import threading
from functools import partial

import ipywidgets as ipw

from xtile_widget.files.writing import decimal_of, table_bytes
from xtile_widget.reports.common.document import Code
from xtile_widget.reports.study.figures import FIGURES, available, study_figure
from xtile_widget.reports.study.report import study_report
from xtile_widget.widgets.common.figure_form import FigureForm
from xtile_widget.widgets.common.panes import DownloadPane, figure_buttons
from xtile_widget.widgets.common.parts import button, row
from xtile_widget.work.study import StudyWork


class StudyDownloads(DownloadPane):
    study: StudyWork

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(
            lock,
            "The report has every table and figure, and the Methods. Only the table with groups holds patients' rows.",
            button("Report (Word)", partial(self.save_report, "docx"), primary=True),
            button("Report (HTML)", partial(self.save_report, "html")),
            button("Score (JSON)", self.save_score),
            button("Table with groups (CSV)", self.save_table),
            button("Save work", self.save_work),
            button("Show as Python", self.show_code),
        )
        self.figure, self.figure_form = ipw.Dropdown(description="Figure"), FigureForm()
        figures = row(self.figure, *figure_buttons(self.save_figure))
        self.children = (*self.children[:-2], figures, self.figure_form, self.task, self.result)

    def take(self, study: StudyWork) -> None:
        """Downloads that were asked for still arrive."""
        if hasattr(self, "study") and _labelled(study) != _labelled(self.study):
            self.figure_form.reset()
        self.study, self.result.value = study, ""
        names, chosen = list(available(study)), self.figure.value
        self.figure.options = [(FIGURES[name], name) for name in names]
        self.figure.value = chosen if chosen in names else names[0]

    def save_report(self, format: str) -> None:
        with self.task.alert.catching():
            study, style = self.study, self.figure_form.style
            self.save(f"study-report.{format}", lambda _: study_report(study, style).to_bytes(format))

    def save_figure(self, format: str) -> None:
        with self.task.alert.catching():
            study, name, style = self.study, self.figure.value, self.figure_form.style
            self.save(f"study-{name}.{format}", lambda _: study_figure(study, name, style).to_bytes(format))

    def save_score(self) -> None:
        score = self.study.risk_score
        self.save("study-score.json", lambda _: score.to_json().encode())

    def save_table(self) -> None:
        study = self.study
        self.save("study-groups.csv", lambda _: table_bytes(study.groups(), decimal_of(study.table)))

    def save_work(self) -> None:
        study = self.study
        self.save("study-work.json", lambda _: study.saved_work().to_json().encode())

    def show_code(self) -> None:
        with self.task.alert.catching():
            self.show_parts([Code(self.study.code())])


def _labelled(study: StudyWork) -> tuple[object, ...]:
    """What the figures' labels describe: the endpoint, its unit, and the number of groups."""
    return study.subject, study.recipe.time_unit, len(study.risk_score.cuts)
