"""The tables that the flags name, and the figure's style. A `prefix` chooses the flags of a second cohort."""

from argparse import Namespace
from collections.abc import Hashable
from typing import Any

import pandas as pd

from xtile_widget.cli.arguments import STYLE_FLAGS
from xtile_widget.cli.flags import MATRIX_FLAGS, SYMBOL_FLAGS, TABLE_FLAGS, given_options, naming_flags, prefixed
from xtile_widget.core.errors import InputError
from xtile_widget.data.samples.suggesting import suggest_id
from xtile_widget.files.expression import read_expression
from xtile_widget.files.origin import mark_unmodified
from xtile_widget.files.symbols import read_symbols
from xtile_widget.files.tables import read_table
from xtile_widget.reports.common.style import FigureStyle


def read_rows(path: str, arguments: Namespace, prefix: str = "") -> pd.DataFrame:
    flags = prefixed(prefix, TABLE_FLAGS)
    options = given_options(arguments, flags)
    with naming_flags(flags):
        return mark_unmodified(read_table(path, value_labels=not options.pop("codes", False), **options))


def read_matrix(path: str, arguments: Namespace, prefix: str = "") -> pd.DataFrame:
    flags = prefixed(prefix, MATRIX_FLAGS)
    with naming_flags(flags):
        return mark_unmodified(read_expression(path, **given_options(arguments, flags)))


def read_symbol_table(arguments: Namespace, prefix: str = "") -> pd.Series | None:
    flags = prefixed(prefix, SYMBOL_FLAGS)
    options = given_options(arguments, flags)
    with naming_flags(flags):
        return read_symbols(options.pop("symbols"), **options) if "symbols" in options else None


def read_cohort_files(
    first: str, clinical: str | None, arguments: Namespace, prefix: str = ""
) -> tuple[dict[str, Any], Hashable | None]:
    """The tables by role, and the clinical table's sample id. Without `clinical`, the first file holds everything."""
    if clinical is None:
        return {"table": read_rows(first, arguments, prefix)}, None
    table, expression = read_rows(clinical, arguments, prefix), read_matrix(first, arguments, prefix)
    sample_id = suggest_id(table, expression) if getattr(arguments, f"{prefix}id") is None else None
    return {"expression": expression, "table": table}, sample_id


def read_searched_files(arguments: Namespace) -> tuple[dict[str, Any], Hashable | None]:
    if arguments.clinical is None and not arguments.features:
        raise InputError("Give a clinical file too or, if this table holds everything, list --features.")
    return read_cohort_files(arguments.expression, arguments.clinical, arguments)


def read_style(arguments: Namespace) -> dict[str, Any]:
    """The figure's options that were given, checked."""
    given = given_options(arguments, STYLE_FLAGS)
    FigureStyle(**given)
    return given
