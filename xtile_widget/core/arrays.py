"""Array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from xtile_widget.core.compiling import announce_compiling

announce_compiling()

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Whole = int | np.integer[Any]  # Kernels wrap a constant in np.int64, or Numba would compile a version for that value.

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with Numba, cached on disk and free of the GIL.

    Kernels run on a thread pool: `parallel=True` aborts the process when two threads enter it.
    """

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
        # Numba raises where neither the package's folder nor the user's cache can be written.
        with suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return compile_lazily


def inner(**options: Any) -> Callable[[Function], Function]:
    """Compile a function that only kernels call. Leaving out its Python entry point shortens the first run."""
    return numba.njit(error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True, **options)
