"""A study on the screen: its verdict, and a tab for each part of the paper."""

from collections.abc import Callable

import ipywidgets as ipw

from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.study import tabs
from xtile_widget.widgets.study.applying import ApplyPane
from xtile_widget.widgets.study.downloads import StudyDownloads
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.study import StudyWork


class StudyExplorer(Page):
    """`study` is the study on show. Using other cuts replaces it; a page with a form does that itself, in `rerun`."""

    study: StudyWork

    def __init__(self, study: StudyWork, rerun: Callable[[StudyRecipe], object] | None = None) -> None:
        super().__init__()
        lock = self.lock
        self.heading, self.task = ipw.HTML(), Task(lock)
        self.markers, self.patients = tabs.MarkersPane(lock, rerun or self._rerun), tabs.PatientsPane(lock)
        self.models, self.score = tabs.ModelsPane(lock), tabs.ScorePane(lock)
        self.validation, self.applying, self.export = tabs.ValidationPane(lock), ApplyPane(lock), StudyDownloads(lock)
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
            for pane in (self.markers, self.patients, self.models, self.score, self.validation, self.export):
                pane.take(study)
            self.applying.offer(study.risk_score)
            self._open_tab()

    def _open_tab(self) -> None:
        with self.lock:
            pane = self.tabs.children[self.tabs.selected_index or 0]
            if isinstance(pane, tabs.StudyPane):
                pane.bring_up(lambda: self.export.figure_form.style)

    def _rerun(self, recipe: StudyRecipe) -> None:
        study, sets = self.study, self.study.sets
        second = sets.validation.prepared.whole if sets.validation and sets.is_separate else None
        self.task.run(
            "Building the score", lambda report: type(study)(study.table, recipe, second, report, study.log), self.load
        )
