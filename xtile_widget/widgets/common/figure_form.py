"""The fields that set a figure's names, time axis and size."""

import re

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.data.vocabulary.follow_up import DAYS_IN
from xtile_widget.reports.common.style import FigureStyle
from xtile_widget.widgets.common.parts import note, on_change, row, set_visible, styled
from xtile_widget.widgets.forms.choices import number_in
from xtile_widget.widgets.guidance.fold import fold_switch

_HELP = (
    "Leave a field blank for its default. Times are converted if the data's unit is known, from the form or "
    "the column's name; otherwise choose the unit that they are already in. The limit shortens the axis and "
    "changes no P value."
)


class FigureForm(ipw.VBox):
    """The fields apply only while they are unfolded."""

    def __init__(self) -> None:
        self._subject: object = None
        self.is_open = fold_switch("Change the figure's labels and size")
        self.endpoint = styled(ipw.Text(description="Endpoint", placeholder="such as Overall survival"), "xt-wide")
        self.names = styled(ipw.Text(description="Groups' names", placeholder="such as Low; Middle; High"), "xt-wide")
        self.time_unit = ipw.Dropdown(
            options=[("as in the data", ""), *((unit, unit) for unit in DAYS_IN)],
            description="Time axis in",
        )
        self.time_limit, self.time_step = ipw.Text(description="Axis ends at"), ipw.Text(description="Tick every")
        self.width, self.height = ipw.Text(description="Width (mm)"), ipw.Text(description="Height (mm)")
        self._times = row(self.time_unit, self.time_limit, self.time_step)
        fields = ipw.VBox(
            [row(self.endpoint, self.names), self._times, row(self.width, self.height), ipw.HTML(note(_HELP))]
        )
        super().__init__([self.is_open, fields])
        set_visible(fields, False)
        on_change(self.is_open, lambda: set_visible(fields, self.is_open.value))

    @property
    def style(self) -> FigureStyle:
        if not self.is_open.value:
            return FigureStyle()
        width, height = number_in(self.width), number_in(self.height)
        if width is None and height is not None:
            raise InputError("Give the figure's width as well as its height.")
        # Commas part the names only where no semicolon does, so that a name can hold one.
        typed = self.names.value.strip().rstrip(";；")
        names = re.split("[;；]" if re.search("[;；]", typed) else "[,，、]", typed) if typed else []
        return FigureStyle(
            self.endpoint.value.strip() or None,
            names,
            self.time_unit.value or None,
            number_in(self.time_limit),
            number_in(self.time_step),
            width if width is None or height is None else (width, height),
        )

    def fit(self, subject: object, has_times: bool = True) -> None:
        """The fields are emptied when the figure's `subject` changes, since their names and times may be untrue."""
        set_visible(self._times, has_times)
        if subject != self._subject:
            self._subject, self.time_unit.value = subject, ""
            for box in (self.endpoint, self.names, self.time_limit, self.time_step, self.width, self.height):
                box.value = ""
