"""The two decorators with which all numerical code is compiled."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import typeof_impl

from xtile_widget.core.execution.compiling import watch_compiling
from xtile_widget.core.execution.fingerprints import fingerprint
from xtile_widget.core.execution.numba_internals import cache_on_disk, compiler_options
from xtile_widget.core.execution.stopping import call_with_deferred_interrupt

watch_compiling()

Function = TypeVar("Function", bound=Callable[..., Any])


class _Kernel:
    """A compiled function that defers Ctrl-C when Python calls it. Other kernels call its `dispatcher` directly."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher
        functools.update_wrapper(self, dispatcher.py_func)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return call_with_deferred_interrupt(self.dispatcher, *arguments, **options)


@typeof_impl.register(_Kernel)
def _type_of_kernel(compiled: _Kernel, context: Any) -> Any:
    return numba.typeof(compiled.dispatcher)


def kernel(*, count_references: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compile a function that Python calls. It is cached on disk, releases the GIL, and is safe from Ctrl-C.

    Do not pass `parallel=True`: kernels run on a thread pool, and Numba's fallback threading layer aborts the process
    when two threads enter it.

    Parameters
    ----------
    count_references : bool
        False omits Numba's reference counting. A function that receives a tuple of many arrays and does little with
        them otherwise spends most of its time counting. Without it, the function cannot allocate or return an array.
    **options
        Options of `numba.njit`.
    """
    options |= compiler_options(is_called_from_python=True, count_references=count_references)

    def compile_lazily(function: Function) -> Function:
        compiled = _Kernel(numba.njit(nogil=True, error_model="numpy", **options)(function))
        cache_on_disk(compiled.dispatcher, fingerprint(function))
        return cast(Function, compiled)

    return compile_lazily


def inner(*, count_references: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compile a function that only other compiled functions call. The parameters are those of `kernel`."""
    options |= compiler_options(is_called_from_python=False, count_references=count_references)

    def compile_lazily(function: Function) -> Function:
        fingerprint(function)  # It becomes part of the fingerprint of the kernels that import this function.
        return numba.njit(error_model="numpy", **options)(function)

    return compile_lazily
