"""Stopping work at a safe point, on Ctrl-C or because it has been cancelled."""

# `signal` converts each handler to an enum, which takes longer than most kernels and slows a small Cox fit by a fifth.
import _signal as signal
import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, TypeVar

from xtile_widget.core.execution.numba_internals import is_stopped as is_stopped
from xtile_widget.core.execution.numba_internals import set_stop_flag

T = TypeVar("T")

StopFlag = ctypes.c_bool
"""A flag that one thread sets and that others read, even inside a kernel."""


class Cancelled(Exception):
    """The work was stopped before it finished. A progress callback raises this to stop it."""


class _ThreadState(threading.local):
    stop = StopFlag(False)
    deferred_interrupt: Callable[[], object] | None = None


_this_thread = _ThreadState()


@contextmanager
def cancellable_by(stop: StopFlag) -> Iterator[None]:
    """Within the block, make this thread's kernels raise `Cancelled` once `stop` is set."""
    outer = _this_thread.stop
    _use_flag(stop)
    try:
        raise_if_stopped()
        yield
    finally:
        _use_flag(outer)


def _use_flag(stop: StopFlag) -> None:
    set_stop_flag(stop)
    _this_thread.stop = stop


def raise_if_stopped() -> None:
    """Deliver a deferred Ctrl-C, or raise `Cancelled` if this thread's stop flag is set.

    Each call of a kernel ends with this check. A long loop that calls no kernel must make the check itself.
    """
    interrupt, _this_thread.deferred_interrupt = _this_thread.deferred_interrupt, None
    if interrupt is not None:
        interrupt()
    if _this_thread.stop:
        raise Cancelled


def call_with_deferred_interrupt(function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Call `function`, and defer Ctrl-C until it returns or calls `raise_if_stopped`.

    Numba runs Python code to return an array or a named tuple. If that code raises, as any code does on Ctrl-C, Numba
    continues with a null pointer and the process crashes. Only the main thread handles signals.
    """
    handler = signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None

    def defer(number: int, frame: FrameType | None) -> None:
        assert callable(handler)
        _this_thread.deferred_interrupt = lambda: handler(number, frame)

    if callable(handler):
        signal.signal(signal.SIGINT, defer)
    try:
        return function(*arguments, **options)
    finally:
        if callable(handler):
            signal.signal(signal.SIGINT, handler)
        raise_if_stopped()
