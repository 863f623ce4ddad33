"""The tabs that show a study. Each is computed in the background, and only once it is opened."""

import threading
from collections.abc import Callable, Hashable
from functools import partial

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.results import html_text
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common.document import Part, Picture
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.reports.study.figures import available, caption, study_figure
from xtile_widget.studies.description import BASELINE_METHODS
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import button, note, row, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.cut.slot import CutSlot, prepare_explorer
from xtile_widget.widgets.forms.choices import Choice
from xtile_widget.widgets.forms.cut_points import PRESPECIFIED, SELECTED
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.study import StudyWork


class StudyPane(Pane):
    """Its tables come first, and then the `figures` that this study has."""

    figures: tuple[str, ...] = ()
    study: StudyWork

    def __init__(self, lock: threading.RLock, *controls: ipw.Widget) -> None:
        super().__init__(lock, "", *controls)
        self._is_filled = False
        self._drawn_as: FigureStyle | None = None
        self.pictures = Pane(lock, "")
        self.children += (self.pictures,)
        styled(self, "xt-study-pane")

    def parts(self, study: StudyWork) -> list[Part | None]:
        raise NotImplementedError

    def take(self, study: StudyWork) -> None:
        self.study, self._is_filled, self._drawn_as = study, False, None
        self.clear()
        self.pictures.clear()

    def bring_up(self, style: Callable[[], FigureStyle]) -> None:
        study = self.study
        if not self._is_filled:
            self._fill()
        if names := [name for name in self.figures if name in available(study)]:
            try:
                wanted = style()
            except InputError as error:
                self.pictures.task.alert.show(error)
                self._drawn_as = None
                return
            if wanted != self._drawn_as:
                self._drawn_as = None
                draw = partial(_pictures, study, names, wanted)
                self.pictures.compute("Drawing", draw, lambda _: setattr(self, "_drawn_as", wanted))

    def _fill(self) -> None:
        study = self.study
        self.compute("Working", lambda _: self.parts(study), lambda _: setattr(self, "_is_filled", True))


def _pictures(study: StudyWork, names: list[str], style: FigureStyle, report: OnProgress) -> list[Part | None]:
    pictures: list[Part | None] = []
    for place, name in enumerate(names):
        report(place / len(names))
        pictures.append(Picture(study_figure(study, name, style), caption(study, name)))
    return pictures


class MarkersPane(StudyPane):
    """`rerun` gets the recipe with the cut-points that were pinned in a marker's explorer."""

    figures = ("triangles",)

    def __init__(self, lock: threading.RLock, rerun: Callable[[StudyRecipe], object]) -> None:
        super().__init__(lock)
        self._lock, self._rerun = lock, rerun
        self.opening, self.slot = Task(lock), CutSlot(on_select=lambda _: self._say_difference())
        self.open_buttons: list[ipw.Button] = []
        self.use_button = button("Use these cut-points in the study", self._use_pinned, primary=True)
        self.close_button = button("Back to all markers", self._close)
        self._title, self._difference = ipw.HTML(note("Open in the X-tile explorer:")), ipw.HTML()
        self._menu, self._bar = row(), row(self.use_button, self.close_button, self._difference)
        self.children = (self.task, self.result, self._menu, self.opening, self._bar, self.slot, self.pictures)

    def parts(self, study: StudyWork) -> list[Part | None]:
        return [study.cutting]

    def take(self, study: StudyWork) -> None:
        super().take(study)
        markers = study.recipe.markers
        for place in range(len(self.open_buttons), len(markers)):
            self.open_buttons.append(button("", partial(self._open_at, place)))
        for place, control in enumerate(self.open_buttons):
            control.description = str(markers[place]) if place < len(markers) else ""
            set_visible(control, place < len(markers))
        self._menu.children = [self._title, *self.open_buttons]
        self._close()

    def open_marker(self, marker: Hashable) -> None:
        with self._lock:
            self._close()
            study = self.study

            def prepare(_: OnProgress) -> Analysis:
                prepare_explorer(analysis := study.analysis(marker), study.divisions[marker])
                return analysis

            self.opening.run(f"Opening {marker}", prepare, self._show_explorer)

    def _open_at(self, place: int) -> None:
        self.open_marker(self.study.recipe.markers[place])

    def _show_explorer(self, analysis: Analysis) -> None:
        self.slot.show(analysis, self._used(analysis).division)
        set_visible(self._bar, True)
        set_visible(self.pictures, False)
        self._say_difference()

    def _close(self) -> None:
        self.opening.cancel()
        self.slot.hide()
        set_visible(self._bar, False)
        set_visible(self.pictures, True)

    def _used(self, analysis: Analysis) -> Grouping:
        return self.study.cutting.markers[analysis.marker].grouping

    def _say_difference(self) -> None:
        explorer = self.slot.explorer
        if explorer is None:
            return
        used, pinned = self._used(explorer.analysis), explorer.selection.grouping
        self.use_button.disabled = pinned.cuts == used.cuts or explorer.selection.validation is not None
        change = "Pin other cut-points to change that." if self.use_button.disabled else "You have pinned others."
        self._difference.value = html_text(
            f"The study cuts {used.division.marker} at {used.division.cuts_text}. {change}"
        )

    def _use_pinned(self) -> None:
        if (explorer := self.slot.explorer) is not None:
            with self.opening.alert.catching():
                self._rerun(with_pinned(self.study.recipe, explorer.analysis.marker, explorer.selection.grouping))


def with_pinned(recipe: StudyRecipe, marker: Hashable, pinned: Grouping) -> StudyRecipe:
    """The best one or two cut-points are entered as that search, and any others as prespecified or as selected."""
    if pinned.origin == "search" and len(pinned.cuts) <= 2:
        return recipe.with_rule(marker, "cuts", [len(pinned.cuts)])
    return recipe.with_rule(marker, PRESPECIFIED if pinned.origin == "prior" else SELECTED, pinned.division.cuts)


class PatientsPane(StudyPane):
    figures = ("flow",)

    def __init__(self, lock: threading.RLock) -> None:
        self.by = Choice("Baseline table by", "set", self._fill)
        super().__init__(lock, row(self.by))

    def take(self, study: StudyWork) -> None:
        super().take(study)
        self.by.offer(["risk group", *(name for name, each in study.variables.items() if each.levels)], self.by.chosen)

    def parts(self, study: StudyWork) -> list[Part | None]:
        return [study.baseline("set" if self.by.chosen is None else self.by.chosen), BASELINE_METHODS]


class ModelsPane(StudyPane):
    figures = ("forest",)

    def __init__(self, lock: threading.RLock) -> None:
        self.set = Choice("Table for", "the training set", self._fill)
        super().__init__(lock, row(self.set))

    def take(self, study: StudyWork) -> None:
        super().take(study)
        self.set.offer(list(study.sets.named)[1:], self.set.chosen, "the {} set".format)
        set_visible(self.set, study.sets.validation is not None)

    def parts(self, study: StudyWork) -> list[Part | None]:
        return [study.models(self.set.chosen or "training")]


class ScorePane(StudyPane):
    figures = ("score", "training")

    def parts(self, study: StudyWork) -> list[Part | None]:
        return [study.risk_score]


class AccuracyPane(StudyPane):
    figures = ("validation", "calibration")

    def parts(self, study: StudyWork) -> list[Part | None]:
        return [study.accuracy(), study.calibration()]
