"""Array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from xtile_widget.core.compiling import watch_compiling
from xtile_widget.core.fingerprints import fingerprint
from xtile_widget.core.kernel_cache import cache_on_disk
from xtile_widget.core.stopping import call_undisturbed

watch_compiling()

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
# Kernels wrap a constant in np.bool_ or np.int64, or Numba would compile a version for that value.
Flag = bool | np.bool_
Whole = int | np.integer[Any]

Function = TypeVar("Function", bound=Callable[..., Any])


_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Kernel(CPUDispatcher):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return call_undisturbed(super().__call__, *arguments, **options)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with Numba: cached on disk, free of the GIL, and safe from Ctrl-C.

    Kernels run on a thread pool: `parallel=True` aborts the process when two threads enter it.
    """

    def compile_lazily(function: Function) -> Function:
        compiled = _Kernel(function, targetoptions={"nopython": True, "nogil": True, **_OPTIONS, **options})
        # Numba names the cache's files after the function, so code compiled from other sources is never opened.
        function.__qualname__ += f"_{fingerprint(function)}"
        cache_on_disk(compiled)
        return cast(Function, compiled)

    return compile_lazily


def inner(**options: Any) -> Callable[[Function], Function]:
    """Compile a function that only kernels call. Leaving out its Python entry point shortens the first run."""

    def compile_lazily(function: Function) -> Function:
        fingerprint(function)  # For the kernels of other files that call it.
        return numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)

    return compile_lazily
