"""A study on the screen: its main result, and a tab for each part of the paper."""

from collections.abc import Callable

import ipywidgets as ipw

from xtile_widget.reports.study.figures import FIGURES, available, study_figure
from xtile_widget.reports.study.report import study_report
from xtile_widget.widgets.common.downloads import (
    Downloads,
    Files,
    figure_files,
    report_files,
    table_file,
    text_file,
    work_files,
)
from xtile_widget.widgets.common.figure_form import FigureForm
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.parts import row
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.study import tabs
from xtile_widget.widgets.study.applying import ApplyPane
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.study import StudyWork

_DOWNLOADS = "The report has every table and figure, and the Methods. Only the table with groups holds patients' rows."


class StudyExplorer(Page):
    """`study` is the study on show. Using other cut-points replaces it, or calls the `rerun` of a page with a form."""

    study: StudyWork

    def __init__(self, study: StudyWork, rerun: Callable[[StudyRecipe], object] | None = None) -> None:
        super().__init__()
        lock = self.lock
        self.heading, self.task = ipw.HTML(), Task(lock)
        self.markers, self.patients = tabs.MarkersPane(lock, rerun or self._rerun), tabs.PatientsPane(lock)
        self.models, self.score = tabs.ModelsPane(lock), tabs.ScorePane(lock)
        self.validation, self.applying = tabs.AccuracyPane(lock), ApplyPane(lock)
        self.figure, self.figure_form = ipw.Dropdown(description="Figure shows"), FigureForm()
        self.export = Downloads(lock, _DOWNLOADS, self._files, row(self.figure), self.figure_form)
        panes = {
            "Markers": self.markers,
            "Patients": self.patients,
            "Models": self.models,
            "Score": self.score,
            "Validation": self.validation,
            "Apply to new patients": self.applying,
            "Download": self.export,
        }
        self.tabs = ipw.Tab(list(panes.values()), titles=list(panes))
        self.tabs.observe(lambda _: self._open_tab(), "selected_index")
        self.lay_out(result_top(self.heading, terms.STUDY_RESULT, self.export, self.tabs), self.task, self.tabs)
        self.load(study)

    def load(self, study: StudyWork) -> None:
        """Show another study in the same widgets."""
        with self.lock:
            self.task.cancel()
            self.study = study
            subject = f"A risk score from {', '.join(map(str, study.variables))}."
            self.heading.value = heading_html(study.test.headline, [subject, *study.sentences()[1:]])
            for pane in (self.markers, self.patients, self.models, self.score, self.validation):
                pane.take(study)
            names, chosen = available(study), self.figure.value
            self.figure.options = [(FIGURES[name], name) for name in names]
            self.figure.value = chosen if chosen in names else names[0]
            self.figure_form.fit((study.subject, study.recipe.time_unit, len(study.risk_score.cuts)))
            self.export.refresh()
            self.applying.offer(study.risk_score)
            self._open_tab()

    def _open_tab(self) -> None:
        with self.lock:
            pane = self.tabs.children[self.tabs.selected_index or 0]
            if isinstance(pane, tabs.StudyPane):
                pane.bring_up(lambda: self.figure_form.style)

    def _rerun(self, recipe: StudyRecipe) -> None:
        study = self.study
        self.task.run(
            "Building the score", lambda report: study.run(recipe, study.tables, report, study.log), self.load
        )

    def _files(self) -> Files:
        study, name = self.study, self.figure.value
        return {
            **report_files("study", lambda style, _: study_report(study, style)),
            **figure_files(f"study-{name}", lambda style, _: study_figure(study, name, style)),
            "Score (JSON)": text_file("study-score.json", study.risk_score.to_json),
            "Table with groups (CSV)": table_file("study-groups.csv", study.groups, study.table),
            **work_files("study", study.saved_work, study.code),
        }
