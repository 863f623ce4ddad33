"""The flow diagram: from each table, through the exclusions, to the training and validation sets."""

from xtile_widget.core.errors import count_of
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.layout import (
    FigureColumn,
    FigurePage,
    PanelLayout,
    checked_room,
    compose,
    text_height,
    wrap,
)
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.studies.sets import PatientSet
from xtile_widget.work.study import StudyWork

_PAD, _LEAST_ARROW, _USUAL_ARROW = 0.08, 0.12, 0.25


def flow_figure(study: StudyWork, style: FigureStyle) -> JournalFigure:
    sets = study.sets
    width = style.width(6.4 if sets.is_separate else 4.2)
    named = {f"{name.capitalize()} set": patients for name, patients in sets.named.items()}
    if sets.is_separate:
        tables = zip(("First table", "Second table"), named.items(), strict=True)
        charts = [_Chart(title, name, patients, {}, width / 2 - 0.2) for title, (name, patients) in tables]
    else:
        charts = [_Chart("In the table", "Analysed", sets.first, named if sets.validation else {}, width - 0.2)]
    height = max(chart.height(_USUAL_ARROW) for chart in charts)
    return compose([[FigureColumn("", chart.plan) for chart in charts]], style, width, height)


class _Chart:
    def __init__(self, title: str, name: str, patients: PatientSet, parts: dict[str, PatientSet], width: float) -> None:
        self.width, self.box_width = width, checked_room(0.46 * width, "wider")
        room = self.box_width - 2 * _PAD
        losses = [loss for loss in patients.prepared.flow(patients.lacking) if loss.lost]
        reasons = [f"{loss.reason[:1].upper()}{loss.reason[1:]} (n\u00a0=\u00a0{loss.lost:,})" for loss in losses]
        lost = "\n".join([f"Excluded: {sum(loss.lost for loss in losses):,}", *reasons])
        self.first = wrap(f"{title}\n{count_of(patients.prepared.rows_given, 'row')}", room)
        self.lost = wrap(lost, 0.42 * width - 2 * _PAD)
        self.analysed = wrap(_counted(name, patients), room)
        self.parts = [wrap(_counted(*part), room) for part in parts.items()]

    def height(self, arrow: float) -> float:
        boxes = [self.first, self.lost, self.analysed, *self.parts[:1]]
        return sum(map(_box_height, boxes)) + arrow * (2.5 if self.parts else 1)

    def plan(self, _: float, height: float) -> PanelLayout:
        def draw(page: FigurePage, left: float, top: float) -> None:
            checked_room(height, "taller", self.height(_LEAST_ARROW))
            arrow = (height - self.height(0)) / (self.height(1) - self.height(0))
            middle = left + (self.width if self.parts else self.box_width) / 2
            start = _box(page, middle, top, self.box_width, self.first)
            side, lost_top = left + 0.79 * self.width, start + arrow / 2
            end = _box(page, side, lost_top, 0.42 * self.width, self.lost) + arrow / 2
            page.line([(middle, (start + end) / 2), (side - 0.21 * self.width, (start + end) / 2)])
            _arrow(page, [(middle, start), (middle, end)])
            start = _box(page, middle, end, self.box_width, self.analysed)
            centres = left + self.box_width / 2, left + self.width - self.box_width / 2
            for centre, text in zip(centres, self.parts, strict=False):
                fork, end = start + 0.6 * arrow, start + 1.5 * arrow
                _arrow(page, [(middle, start), (middle, fork), (centre, fork), (centre, end)])
                _box(page, centre, end, self.box_width, text)

        return PanelLayout(0, 0.03, draw)


def _counted(name: str, patients: PatientSet) -> str:
    return f"{name}\n{count_of(patients.n, 'patient')}, {count_of(patients.base.events, 'event')}"


def _box_height(text: str) -> float:
    return text_height(text) + 2 * _PAD


def _box(page: FigurePage, middle: float, top: float, width: float, text: str) -> float:
    """Returns its bottom edge."""
    left, right, bottom = middle - width / 2, middle + width / 2, top + _box_height(text)
    page.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])
    page.write(middle, top + _PAD, text, ha="center")
    return bottom


def _arrow(page: FigurePage, points: list[tuple[float, float]]) -> None:
    x, y = points[-1]
    page.line(points)
    page.line([(x - 0.03, y - 0.06), (x, y), (x + 0.03, y - 0.06)])
