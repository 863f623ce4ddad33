"""Users' arguments as Python's own types."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any


def listed(items: object) -> list[Any]:
    """An option that takes nothing, one name or value, or several, as a list."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def as_tuple(items: object) -> tuple[Any, ...]:
    return tuple(map(to_builtin, listed(items)))


def to_builtin(value: Any) -> Any:
    """A NumPy scalar as Python's own, so that it prints, compares and is saved as the user wrote it."""
    return value.item() if hasattr(value, "item") and getattr(value, "ndim", None) == 0 else value


def as_typed(text: str) -> str | float:
    """A number where it reads back as typed, so that reports and scripts show no quotation marks."""
    text = text.strip()
    for read in (int, float):
        with suppress(ValueError):
            if str(number := read(text)) == text and math.isfinite(number):
                return number
    return text
