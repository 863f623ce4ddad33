"""Public names that are imported on first use, so that nobody waits for what they do not need."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_names(package: str, homes: Mapping[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`. `homes` has each name's module within xtile_widget."""

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = import_module(f"xtile_widget.{homes[name]}")
        return home if name == homes[name] else getattr(home, name)

    return get, lambda: list(homes)
