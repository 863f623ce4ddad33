"""Telling the user why a first run is slow."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

NOTICE = "Compiling for this computer, on first use only…"

_watchers: list[Callable[[], None]] = []


class _Announcer(event.Listener):
    has_printed = False

    def on_start(self, compilation: event.Event) -> None:
        if not compilation.data["dispatcher"].py_func.__module__.startswith("xtile_widget"):
            return
        watchers = list(_watchers)
        for watcher in watchers:
            watcher()
        if not watchers and not self.has_printed:
            self.has_printed = True
            print(f"xtile-widget: {NOTICE}", file=sys.stderr, flush=True)

    def on_end(self, compilation: event.Event) -> None:
        pass


def announce_compiling() -> None:
    event.register("numba:compile", _Announcer())


@contextmanager
def on_compiling(watcher: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `watcher` in place of printing the notice."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
