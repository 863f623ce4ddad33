"""Telling the user why a first run is slow, and letting them stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from xtile_widget.core.console import is_under_voila, news_stream
from xtile_widget.core.execution.numba_internals import call_between_compiler_passes
from xtile_widget.core.execution.stopping import raise_if_stopped

NOTICE = "Compiling for this computer, on first use only…"

_watchers: list[Callable[[], None]] = []


class _CompilationAnnouncer(event.Listener):
    has_printed = False

    def on_start(self, compilation: event.Event) -> None:
        if not compilation.data["dispatcher"].py_func.__module__.startswith("xtile_widget"):
            return
        watchers = list(_watchers)
        for watcher in watchers:
            watcher()
        # Voila would keep the notice on its page permanently.
        if not watchers and not self.has_printed and not is_under_voila():
            self.has_printed = True
            print(f"xtile-widget: {NOTICE}", file=news_stream(), flush=True)

    def on_end(self, compilation: event.Event) -> None:
        pass


def watch_compiling() -> None:
    """Announce each compilation of our code, and let Ctrl-C or Cancel interrupt it."""
    event.register("numba:compile", _CompilationAnnouncer())
    call_between_compiler_passes(raise_if_stopped, "xtile_widget")


@contextmanager
def on_compiling(watcher: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `watcher` in place of printing the notice."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
