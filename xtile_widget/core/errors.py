"""The error that users see, and the phrases that its messages are built from."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Integral

import numpy as np


class InputError(ValueError):
    """Input that cannot be analysed. The message names the column, the rows and the remedy.

    `asks` is the option that would settle an ambiguity, so that the app can offer a picker for it.
    """

    def __init__(self, message: str, asks: str | None = None) -> None:
        super().__init__(message)
        self.asks = asks


def quote(value: object) -> str:
    """A name or cell as a message shows it: text in quotes, whole numbers without a decimal point."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if isinstance(value, str):
        return repr(value if len(value) <= 60 else value[:59] + "…")
    return str(value)


def reword(message: str, options: Mapping[str, str]) -> str:
    """A message with Python's option names, `max_time` or `sheet=`, as another interface calls them.

    Quoted text is the user's, and stays.
    """

    def rename(match: re.Match[str]) -> str:
        name, equals, value = match.groups()
        if name not in options or not (equals or "_" in name):
            return match[0]
        return options[name] + " " * bool(equals and value)

    return re.sub(r"""(?<!\w)'(?:[^'\\]|\\.)*'|"[^"]*"|\b([a-z_]+)\b(=?)(?=(\w|['"\[])?)""", rename, message)


def list_some(items: Iterable[object], total: int, most: int = 5) -> str:
    """The first few of `total` items, such as "3, 7, 12 and 40 more"."""
    shown = ", ".join(str(item) for item in islice(items, most))
    return shown if total <= most else f"{shown} and {total - most:,} more"


def count_of(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def check_count(name: str, value: object, least: int, most: int) -> int:
    """An option that must be a whole number within limits."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {quote(value)}.")
    return int(value)


def check_seed(seed: object) -> int:
    return check_count("seed", seed, 0, 2**32 - 1)
