"""Telling the user why a first run is slow, and letting them stop it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from xtile_widget.core.stopping import raise_if_stopped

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


class _Stopper(event.Listener):
    """Between two passes over a function of ours, the compiler can be left and later start afresh."""

    def on_start(self, compiler_pass: event.Event) -> None:
        if compiler_pass.data["module"].startswith("xtile_widget"):
            raise_if_stopped()

    def on_end(self, compiler_pass: event.Event) -> None:
        pass


def watch_compiling() -> None:
    event.register("numba:compile", _Announcer())
    event.register("numba:run_pass", _Stopper())


@contextmanager
def on_compiling(watcher: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `watcher` in place of printing the notice."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
