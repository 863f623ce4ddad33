"""The tables that the options name, and the figure's style."""

from argparse import Namespace
from collections.abc import Hashable
from typing import Any

import pandas as pd

from xtile_widget.cli.arguments import STYLE_FLAGS
from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Voice
from xtile_widget.data.samples.suggesting import suggest_id
from xtile_widget.files import read_expression, read_table
from xtile_widget.files.origin import untouched
from xtile_widget.reports.common.style import FigureStyle

_READING = ("id", "sheet", "header", "separator", "decimal", "encoding")


def read_rows(path: str, arguments: Namespace) -> pd.DataFrame:
    options = {name: getattr(arguments, name) for name in _READING}
    return untouched(read_table(path, value_labels=not arguments.codes, **options))


def read_style(arguments: Namespace) -> dict[str, Any]:
    """The figure's options that were given, checked."""
    given = {name: value for flag, name in STYLE_FLAGS.items() if (value := getattr(arguments, flag)) is not None}
    FigureStyle(**given)
    return given


def read_matrix(path: str, arguments: Namespace) -> pd.DataFrame:
    options = {name: getattr(arguments, f"expression_{name}") for name in _READING}
    try:
        return untouched(read_expression(path, genes_in=arguments.genes_in, **options))
    except InputError as error:
        flags = {name: f"--expression-{name}" for name in _READING} | {"genes_in": "--genes-in"}
        raise InputError(Voice("command", flags).say(error.message), asks=error.asks) from error


def read_two(arguments: Namespace) -> tuple[pd.DataFrame | None, pd.DataFrame, Hashable | None]:
    """The expression matrix, or None where one table holds everything; the clinical table; and its sample id."""
    if arguments.clinical is None:
        if not arguments.features:
            raise InputError("Give a clinical file too or, if this table holds everything, list --features.")
        return None, read_rows(arguments.expression, arguments), None
    table, expression = read_rows(arguments.clinical, arguments), read_matrix(arguments.expression, arguments)
    return expression, table, suggest_id(table, expression) if arguments.id is None else None
