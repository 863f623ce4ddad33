"""Fingerprints of the source that a compiled function depends on.

Numba's cache notices only an edit to the function's own file, and not to the functions and constants that it imports.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

_PART_OF_EVERY_KERNEL = ("kernels.py", "numba_internals.py")

_by_module: dict[str, str] = {}


def fingerprint(function: Callable[..., Any]) -> str:
    """Hash the function's file, and the constants and compiled functions that the file has imported.

    The hash is recorded for the modules that import this one, so call this while the file is being imported.
    """
    name = function.__module__
    digest = hashlib.sha256(Path(inspect.getfile(function)).read_bytes())
    for shared in _PART_OF_EVERY_KERNEL:
        digest.update(Path(__file__).with_name(shared).read_bytes())
    for label, value in vars(sys.modules[name]).items():
        if not label.startswith("__"):
            digest.update(_as_compiled(value, name).encode())
    _by_module[name] = digest.hexdigest()[:12]
    return _by_module[name]


def _as_compiled(value: Any, importer: str) -> str:
    """Describe what a kernel would freeze of a global: a constant, a named tuple's fields, or another file's code."""
    if isinstance(value, Number | str):
        return repr(value)
    if isinstance(value, np.ndarray):
        return repr(value.tolist())
    if isinstance(value, tuple):
        return ",".join(_as_compiled(item, importer) for item in value)
    if isinstance(value, type):
        return repr(getattr(value, "_fields", ""))
    defining_module = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", importer)
    return "" if defining_module == importer else _by_module.get(defining_module, "")
