"""Flags that are made from the declarations of options."""

import argparse
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from xtile_widget.core.errors import InputError
from xtile_widget.core.options import Options

FlagNames = Mapping[str, str]
"""For each of some options, the name of its flag, with underscores."""

_READING = ("id", "sheet", "header", "separator", "decimal", "encoding", "unit_rows", "footer")
TABLE_FLAGS = {name: name for name in (*_READING, "codes")}
MATRIX_FLAGS = {"genes_in": "genes_in"} | {name: f"expression_{name}" for name in _READING}
SYMBOL_FLAGS = {name: name for name in ("symbols", "probe_column", "symbol_column")}
SYMBOL_FLAGS |= {name: f"symbols_{name}" for name in ("sheet", "encoding")}

_LISTS = ("markers", "covariates", "times")  # These flags take several values at once.


def spelled(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"


def flags_of(options: type[Options], *omitted: str) -> FlagNames:
    return {name: name for name in options.declarations() if name not in omitted}


def prefixed(prefix: str, flags: FlagNames) -> FlagNames:
    return {name: prefix + flag for name, flag in flags.items()}


def add_flags(
    group: "argparse._ArgumentGroup", options: type[Options], flags: FlagNames, is_listed: bool = True
) -> None:
    """A flag that is not given is None, so that the option's own default applies."""
    for name, flag in flags.items():
        declared, default = options.declarations()[name], getattr(options, name)
        help = declared.help.replace("%", "%%") + (f" ({default})" if default else "")
        settings: dict[str, Any] = {"type": declared.parse, "metavar": declared.metavar}
        if declared.parse is bool:
            settings = {"action": "store_true", "default": None}
        elif declared.several:
            settings |= {"action": "extend", "nargs": "+"} if name in _LISTS else {"action": "append"}
        group.add_argument(spelled(flag), help=help if is_listed else argparse.SUPPRESS, **settings)


def given_options(arguments: argparse.Namespace, flags: FlagNames) -> dict[str, Any]:
    return {name: value for name, flag in flags.items() if (value := getattr(arguments, flag)) is not None}


@contextmanager
def naming_flags(flags: FlagNames, opening: str = "") -> Iterator[None]:
    """An error within the block names these flags in place of their options."""
    try:
        yield
    except InputError as error:
        raise InputError(opening, error.message.with_options_renamed(flags), asks=error.asks) from error
