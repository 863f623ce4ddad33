"""Numba's disk cache, made safe against damaged files and failed writes.

Numba has no public way to change its cache, so this file subclasses private classes. `tests/test_kernel_cache.py`
states what it assumes of them.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


class _CheckedFiles(IndexDataCacheFile):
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


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # On a full or read-only disk the kernel still runs from memory, and the next process compiles it again.
        with suppress(OSError):
            super().save_overload(signature, compiled)


def cache_on_disk(dispatcher: Any) -> None:
    """Keep a Numba dispatcher's compiled code for later processes, if there is a folder to keep it in."""
    # Numba raises where neither the package's folder nor the user's cache can be written.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(dispatcher.py_func)
