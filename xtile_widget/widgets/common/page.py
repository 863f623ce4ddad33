"""The base of each whole screen, and the one walk through a tree of widgets."""

import os
import threading
from collections.abc import Iterator, Sequence

import anywidget
import ipywidgets as ipw

from xtile_widget.core.console import is_under_voila
from xtile_widget.widgets.common.parts import STYLE, bundle, styled
from xtile_widget.widgets.common.tasks import Task


class _Presence(anywidget.AnyWidget):
    """Brings the style sheet, and tells the kernel when it has been drawn."""

    _esm, _css = bundle("presence"), STYLE


class Page(ipw.VBox):
    """Whatever changes the screen holds `lock`, since a kernel may run cells and clicks on different threads."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._presence = styled(_Presence(), "xt-presence")
        self._presence.on_msg(lambda *_: self._catch_up())
        self.offstage: list[ipw.Widget] = []  # Parts that are not always among the children.
        super().__init__()
        styled(self, "xt")

    def lay_out(self, *children: ipw.Widget) -> None:
        self.children = [*children, self._presence]

    def wait(self) -> None:
        """Block until the work in the background has ended, and its results are on the screen."""
        ended = None
        # One task's result may start another task, so this goes on until a whole round has started nothing.
        while (jobs := {task: task.last_job for task in self._walk(nested=True) if isinstance(task, Task)}) != ended:
            for task in jobs:
                task.wait()
            ended = jobs

    def close(self) -> None:
        parts = list(self._walk(nested=True)) if self.comm is not None else []
        for part in parts:
            if isinstance(part, Task):
                part.cancel()
        for part in parts:
            ipw.Widget.close(part)

    def _catch_up(self) -> None:
        """Voila's own server loses what changes while the page loads. That of `xtile` does not."""
        if is_under_voila() and "XTILE_SERVER" not in os.environ:
            with self.lock:
                for part in self._walk(nested=False):
                    part.send_state([name for name in part.keys if not name.startswith("_") or "options" in name])

    def _walk(self, nested: bool) -> Iterator[ipw.Widget]:
        """This screen's widgets with their layouts, marks and scales, and perhaps those of the screens inside it."""
        waiting: list[object] = [self]
        seen = set()
        while waiting:
            item = waiting.pop()
            if isinstance(item, dict):
                waiting += item.values()
            elif isinstance(item, Sequence) and not isinstance(item, str | bytes):
                waiting += item if item and isinstance(item[0], ipw.Widget) else []
            elif isinstance(item, ipw.Widget) and id(item) not in seen and item.comm is not None:
                seen.add(id(item))
                if nested or item is self or not isinstance(item, Page):
                    waiting += [getattr(item, name) for name in item.keys] + getattr(item, "offstage", [])
                    yield item
