"""Stopping work at a safe moment, on Ctrl-C or because nobody waits for it any more."""

# `signal` wraps these calls in look-ups of enums, which take longer than most kernels do.
import _signal as signal
import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, TypeVar

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

T = TypeVar("T")

Stop = ctypes.c_bool
"""A flag that one thread sets and others obey, even inside a kernel."""


class Cancelled(Exception):
    """Raised by a `OnProgress` to stop the work."""


class _ThisThread(threading.local):
    stop = Stop(False)
    interrupt: Callable[[], object] | None = None


_this_thread = _ThisThread()

# Kernels find their thread's flag in Python's thread-specific storage, which needs no GIL.
_KEY_SYMBOL = "xtile_widget_stop_key"
_key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_key))
binding.add_symbol(_KEY_SYMBOL, _key)


@contextmanager
def obeying(stop: Stop) -> Iterator[None]:
    """Within the block, this thread's kernels raise `Cancelled` once `stop` is set."""
    outer = _this_thread.stop
    _obey(stop)
    try:
        raise_if_stopped()
        yield
    finally:
        _obey(outer)


def _obey(stop: Stop) -> None:
    _this_thread.stop = stop
    ctypes.pythonapi.PyThread_tss_set(ctypes.c_void_p(_key), ctypes.byref(stop))


def raise_if_stopped() -> None:
    """A safe moment. Each kernel call ends with one; a long loop that calls no kernel needs its own."""
    interrupt, _this_thread.interrupt = _this_thread.interrupt, None
    if interrupt is not None:
        interrupt()
    if _this_thread.stop:
        raise Cancelled


@intrinsic
def is_stopped(typing_context: Any) -> Any:
    """For a kernel's long loop. Once it is True the kernel may return anything, as its caller gets `Cancelled`."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        pointer = cgutils.voidptr_t
        key = builder.module.globals.get(_KEY_SYMBOL) or ir.GlobalVariable(builder.module, cgutils.int8_t, _KEY_SYMBOL)
        get = cgutils.get_or_insert_function(builder.module, ir.FunctionType(pointer, [pointer]), "PyThread_tss_get")
        flag, answer = builder.call(get, [key]), cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(cgutils.is_not_null(builder, flag)):
            builder.store(cgutils.is_not_null(builder, builder.load(flag)), answer)
        return builder.load(answer)

    return types.boolean(), generate


def call_undisturbed(function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Hold Ctrl-C back until the call ends or reaches a safe moment.

    Numba runs Python code to hand back an array or a named tuple. If that code raises, as any does on Ctrl-C, Numba
    goes on with a null pointer and the process dies. Only the main thread handles signals.
    """
    handler = signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None

    def hold(number: int, frame: FrameType | None) -> None:
        assert callable(handler)
        _this_thread.interrupt = lambda: handler(number, frame)

    if callable(handler):
        signal.signal(signal.SIGINT, hold)
    try:
        return function(*arguments, **options)
    finally:
        if callable(handler):
            signal.signal(signal.SIGINT, handler)
        raise_if_stopped()
