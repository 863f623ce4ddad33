"""Small pieces that every screen is built from."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import PYTHON, Answer
from xtile_widget.core.results import html_text
from xtile_widget.widgets.common.labels import APP

STATIC = Path(__file__).parents[1] / "static"
STYLE = (STATIC / "style.css").read_text("utf-8")


def bundle(name: str) -> str:
    return (STATIC / name / "widget.js").read_text("utf-8")


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(name)
    return widget


def row(*children: ipw.Widget) -> ipw.HBox:
    """Controls side by side, wrapping where there is no room."""
    return styled(ipw.HBox(children), "xt-row")


def beside(box: ipw.Text, unit: ipw.HTML) -> ipw.HBox:
    """A box with its unit, which stay on one line."""
    return styled(ipw.HBox([box, unit]), "xt-measure")


def button(label: str, action: Callable[[], object], primary: bool = False) -> ipw.Button:
    made = ipw.Button(description=label, button_style="primary" if primary else "")
    made.on_click(lambda _: action())
    return made


def checkbox(label: str, value: bool = False) -> ipw.Checkbox:
    return ipw.Checkbox(value, description=label, indent=False)


def paragraph(text: str, style: str) -> str:
    return f'<p class="{style}">{html_text(APP.format(text))}</p>'


def note(text: str) -> str:
    """Small print, for what the user can do without."""
    return paragraph(text, "xt-note")


def dot(colour: str) -> str:
    return f'<span class="xt-dot" style="background:{colour}"></span>'


def on_change(control: ipw.Widget, action: Callable[[], object]) -> None:
    control.observe(lambda _: action(), "value")


def set_visible(widget: ipw.DOMWidget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def notice(text: str) -> str:
    return f'<p class="xt-stale" role="status">{html_text(text)}</p>'


def dropped_notice(choices: Sequence[str]) -> str:
    """Name the choices that a new file, or an edit on the Variables sheet, could not keep."""
    return notice(f"These choices no longer fit the table, and were dropped: {'; '.join(choices)}.") if choices else ""


def show_tabs(tabs: ipw.Tab, panes: Mapping[str, ipw.Widget]) -> None:
    """Give a tab widget these panes, by title. The open tab stays open unless the titles change."""
    if tabs.titles != tuple(panes):
        # The browser reads the titles as it adds each child, so they must all be there first.
        tabs.selected_index, tabs.children = None, []
        with tabs.hold_sync():
            tabs.children, tabs.titles = list(panes.values()), list(panes)
        tabs.selected_index = 0


class Alert(ipw.HBox):
    """Shows an error until it is cleared or closed. Users of Voila see no log.

    Each of `listeners` is called with the error, and with None when the error goes. A question has a button for each
    of its answers, once `answer_with` has said what to do with them.
    """

    def __init__(self) -> None:
        super().__init__()
        self._answering: tuple[Collection[str], Callable[[Answer], object]] | None = None
        self._answers: list[Answer] = []
        self.buttons: list[ipw.Button] = []
        self.listeners: list[Callable[[Exception | None], object]] = []
        set_visible(self, False)

    @property
    def value(self) -> str:
        return self.children[0].value if self.children else ""

    def answer_with(self, options: Collection[str], apply: Callable[[Answer], object]) -> None:
        """`apply` can set these `options`."""
        self._answering = options, apply

    def clear(self) -> None:
        if self.value:
            self._offer([])
            self._set("", None)

    def show(self, error: Exception) -> None:
        answers = [each for each in getattr(error, "answers", ()) if each.label]
        if isinstance(error, InputError):
            message = APP.format(error.message)
            if answers and self._answering is None:  # An explorer that Python opened has no form.
                message += f" Answer in the analysis's options. {' '.join(each.render(PYTHON) for each in answers)}"
        else:
            logging.getLogger("xtile_widget").error("Unexpected error", exc_info=error)
            message = f"Something went wrong, and your work so far is unchanged. {type(error).__name__}: {error}"
        if not self.children:  # Most alerts never show anything, and each widget slows the page's start.
            self.children: tuple[ipw.Widget, ...] = ipw.HTML(), button("Close", self.clear), styled(row(), "xt-answers")
            styled(self, "xt-alert")
        options = self._answering[0] if self._answering else ()
        self._offer([each for each in answers if all(name in options for name in each.options)])
        self._set(f'<p class="xt-error" role="alert">{html_text(message)}</p>', error)

    @contextmanager
    def catching(self) -> Iterator[None]:
        self.clear()
        try:
            yield
        except Exception as error:
            self.show(error)

    def _offer(self, answers: list[Answer]) -> None:
        self._answers = answers
        for place in range(len(self.buttons), len(answers)):
            self.buttons.append(button("", partial(self._apply, place)))
        for each, answer in zip_longest(self.buttons, answers):
            each.description = answer.label if answer else ""
            set_visible(each, answer is not None)
        self.children[2].children = self.buttons

    def _apply(self, place: int) -> None:
        if self._answering is not None and self._answers[place:]:  # A second click finds the question gone.
            self._answering[1](self._answers[place])

    def _set(self, html: str, error: Exception | None) -> None:
        self.children[0].value = html
        set_visible(self, error is not None)
        for listener in self.listeners:
            listener(error)
