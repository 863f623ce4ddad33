"""A tab's content: help, controls, work in the background, and its result."""

import threading
from collections.abc import Callable, Collection, Sequence
from typing import Any

import ipywidgets as ipw

from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.reports.common.document import Part, part_html
from xtile_widget.widgets.common.labels import APP
from xtile_widget.widgets.common.parts import paragraph, styled
from xtile_widget.widgets.common.tasks import Task


class Pane(ipw.VBox):
    children: tuple[ipw.Widget, ...]

    def __init__(self, lock: threading.RLock, help: str, *controls: ipw.Widget) -> None:
        self.task, self.result = Task(lock), styled(ipw.HTML(), "xt-scroll")
        super().__init__(
            [*([ipw.HTML(paragraph(help, "xt-about"))] if help else []), *controls, self.task, self.result]
        )

    def clear(self) -> None:
        self.task.cancel()
        self.result.value = ""

    def show_parts(self, parts: Sequence[Part | None], omit: Collection[str] = ()) -> None:
        self.result.value = _html(parts, omit)

    def compute(
        self,
        title: str,
        work: Callable[[OnProgress], Sequence[Part | None]],
        then: Callable[[Any], object] | None = None,
        omit: Collection[str] = (),
    ) -> None:
        """Show the parts that `work` returns, less the sentences in `omit`. `then` gets the first."""

        def render(report: OnProgress) -> tuple[Part | None, str]:
            parts = work(report)
            return parts[0], _html(parts, omit)

        def deliver(rendered: tuple[Part | None, str]) -> None:
            self.result.value = rendered[1]
            if then is not None:
                then(rendered[0])

        self.result.value = ""
        self.task.run(title, render, deliver)


def _html(parts: Sequence[Part | None], omit: Collection[str]) -> str:
    return "".join(part_html(part, omit, APP) for part in parts if part is not None)
