"""One signal for every control of a form, so that a page can tell when its result is out of date."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import ipywidgets as ipw

from xtile_widget.widgets.common.parts import on_change


class Changes:
    def __init__(self, *listeners: Callable[[], object]) -> None:
        self.listeners, self._depth = list(listeners), 0

    def watch(self, *controls: ipw.Widget) -> None:
        for control in controls:
            on_change(control, self.announce)

    def announce(self) -> None:
        if not self._depth:
            for listener in self.listeners:
                listener()

    def unless_muted(self, action: Callable[[], object]) -> Callable[[], object]:
        """For a control with its own action, which must not run while the program fills the control in."""
        return lambda: self._depth or action()

    @contextmanager
    def muted(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def together(self) -> Iterator[None]:
        """Announce once, after many controls have been set."""
        with self.muted():
            yield
        self.announce()
