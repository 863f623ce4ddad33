"""Telling the user why a first run is slow, and letting them stop it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from xtile_widget.core.console import is_under_voila, news_stream
from xtile_widget.core.stopping import raise_if_stopped

NOTICE = "Compiling for this computer, on first use only…"

_watchers: list[Callable[[], None]] = []
_in_a_hurry: set[int] = set()  # Threads that would rather give up than compile.


class _NotCompiled(Exception):
    pass


class _Announcer(event.Listener):
    has_printed = False

    def on_start(self, compilation: event.Event) -> None:
        if not compilation.data["dispatcher"].py_func.__module__.startswith("xtile_widget"):
            return
        if threading.get_ident() in _in_a_hurry:
            raise _NotCompiled
        watchers = list(_watchers)
        for watcher in watchers:
            watcher()
        # Voila would keep the line on its page for good.
        if not watchers and not self.has_printed and not is_under_voila():
            self.has_printed = True
            print(f"xtile-widget: {NOTICE}", file=news_stream(), flush=True)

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


def try_without_compiling(work: Callable[[], object]) -> bool:
    """Do `work`, but give it up at the first kernel that is not compiled yet. Returns whether it was done."""
    _in_a_hurry.add(threading.get_ident())
    try:
        work()
    except _NotCompiled:
        return False
    finally:
        _in_a_hurry.discard(threading.get_ident())
    return True
