"""Everything that this package assumes about Numba beyond its documented interface.

`pyproject.toml` has an upper bound on Numba for the sake of this file. `tests/test_numba_internals.py` has a test for
each assumption, and the bound can be raised when those tests pass.
"""

import ctypes
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps
from numba.extending import intrinsic


def compiler_options(*, is_called_from_python: bool, count_references: bool) -> dict[str, bool]:
    """Return the undocumented options of `numba.njit` that we use.

    Entry points that nothing calls are omitted, because compiling them lengthens the first run. Reference counting is
    always stated, because a function would otherwise inherit the setting of whichever caller is compiled first.
    """
    return {"no_cfunc_wrapper": True, "no_cpython_wrapper": not is_called_from_python, "_nrt": count_references}


def call_between_compiler_passes(callback: Callable[[], None], package: str) -> None:
    """Call `callback` before each compiler pass over a function of `package`.

    The event is documented. The assumption is that an exception from `callback` abandons the compilation cleanly, so
    that a later call starts it again. Numba has no other way to interrupt a compilation.
    """

    class PassListener(event.Listener):
        def on_start(self, compiler_pass: event.Event) -> None:
            if compiler_pass.data["module"].startswith(package):
                callback()

        def on_end(self, compiler_pass: event.Event) -> None:
            pass

    event.register("numba:run_pass", PassListener())


# Compiled code finds its thread's stop flag in CPython's thread-specific storage, which can be read without the GIL.
# The key is linked by name, because Numba does not cache code that contains an address.
_KEY_SYMBOL = "xtile_widget_stop_key"
_key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_key))
binding.add_symbol(_KEY_SYMBOL, _key)


def set_stop_flag(flag: ctypes.c_bool) -> None:
    """Make `is_stopped` read `flag` on this thread. The caller must keep the flag alive until it sets another."""
    ctypes.pythonapi.PyThread_tss_set(ctypes.c_void_p(_key), ctypes.byref(flag))


@intrinsic
def is_stopped(typing_context: Any) -> Any:
    """Return, in compiled code, whether this thread's stop flag is set.

    Once it is True a kernel may return any value, because its caller receives `Cancelled` instead.

    Neither documented alternative serves. The optimiser may move the reading of a flag in an array out of the loop,
    and `numba.objmode` waits for the GIL at every reading.
    """

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        pointer = cgutils.voidptr_t
        key = builder.module.globals.get(_KEY_SYMBOL) or ir.GlobalVariable(builder.module, cgutils.int8_t, _KEY_SYMBOL)
        get = cgutils.get_or_insert_function(builder.module, ir.FunctionType(pointer, [pointer]), "PyThread_tss_get")
        flag, answer = builder.call(get, [key]), cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(cgutils.is_not_null(builder, flag)):
            builder.store(cgutils.is_not_null(builder, builder.load(flag)), answer)
        return builder.load(answer)

    return numba.types.boolean(), generate


class _CheckedCacheFiles(IndexDataCacheFile):
    """A kernel's index and data files. A file that fails a check counts as absent, so the next save replaces it.

    A data file has a checksum, because damaged machine code still unpickles, and then crashes the process. It also
    repeats its key and Numba's version: Numba writes the index first, so after a failed write the index can point
    to an older file that holds the code for other argument types.
    """

    def save(self, key: Any, compiled: Any) -> None:
        content = dumps((key, compiled))
        super().save(key, (numba.__version__, zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        # Unpickling damaged bytes can raise an exception of any class.
        with suppress(Exception):
            if (entry := super().load(key)) is not None:
                version, checksum, content = entry
                if version == numba.__version__ and checksum == zlib.crc32(content):
                    saved_key, compiled = pickle.loads(content)
                    return compiled if saved_key == key else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            index = super()._load_index()
            # A damaged file name may be impossible to write to, and its entry would then never be replaced.
            names = {self._data_name(number + 1) for number in range(len(index))}
            if set(index.values()) == names:
                return index
        return {}


class _CheckedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedCacheFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # On a full or read-only disk the kernel still runs from memory, and the next process compiles it again.
        with suppress(OSError):
            super().save_overload(signature, compiled)


def cache_on_disk(dispatcher: Any, fingerprint: str) -> None:
    """Keep a dispatcher's compiled code for later processes, if there is a folder to keep it in.

    This replaces `cache=True`, with which a damaged file or a full disk is fatal, and with which an edit to a function
    in another file goes unnoticed. Code is reused only under the same `fingerprint`.
    """
    # Numba names the cache's files after the function.
    dispatcher.py_func.__qualname__ += f"_{fingerprint}"
    # Numba raises where neither the package's folder nor the user's cache can be written.
    with suppress(RuntimeError):
        dispatcher._cache = _CheckedCache(dispatcher.py_func)
