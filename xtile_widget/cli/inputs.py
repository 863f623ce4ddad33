"""The tables that the options name."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError, quote, reword
from xtile_widget.core.subsets import Subset
from xtile_widget.core.suggestions import suggest_id
from xtile_widget.files import read_expression, read_table
from xtile_widget.files.tables import index_by

_READING = ("id", "sheet", "header", "separator", "decimal", "encoding")


def given(arguments: Namespace, settings: type) -> dict[str, Any]:
    """The options that were given, of those that a dataclass of settings has."""
    options = {field.name: getattr(arguments, field.name, None) for field in fields(settings)}
    several = {name: value[0] for name, value in options.items() if isinstance(value, list) and len(value) == 1}
    return {name: value for name, value in (options | several).items() if value is not None}


def read_rows(path: str, arguments: Namespace) -> Subset:
    """A table, within the subgroup. Values of one column add up, and columns narrow one another."""
    options = {name: getattr(arguments, name) for name in _READING}
    subset = Subset(read_table(path, value_labels=not arguments.codes, **options))
    wanted: dict[str, list[object]] = {}
    for condition in arguments.where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes COLUMN=VALUE, not {quote(condition)}.")
        wanted.setdefault(name.strip(), []).append(value)
    for name, values in wanted.items():
        subset = subset.with_values(name, values)
    return subset


def read_two(arguments: Namespace) -> tuple[pd.DataFrame | None, Subset]:
    """The expression matrix, or None where one table holds everything; and the clinical rows, by sample id."""
    if arguments.clinical is None:
        if not arguments.features:
            raise InputError("Give a clinical file too or, if this table holds everything, list --features.")
        return None, read_rows(arguments.expression, arguments)
    subset = read_rows(arguments.clinical, arguments)
    options = {name: getattr(arguments, f"expression_{name}") for name in _READING}
    try:
        expression = read_expression(arguments.expression, genes_in=arguments.genes_in, **options)
    except InputError as error:
        raise InputError(reword(str(error), {name: f"--expression-{name}" for name in _READING})) from error
    if arguments.id is None and (name := suggest_id(subset.table, expression)) is not None:
        table = subset.table.set_axis(index_by(subset.table, str(name)).index)
        subset = subset._replace(table=table, origin=(*subset.origin, f"Samples are matched by {name}."))
    return expression, subset
