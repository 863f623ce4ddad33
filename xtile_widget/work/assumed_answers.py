"""Work from an earlier release, which acted on some guesses that are now questions. It keeps its results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import silent
from xtile_widget.core.messages import Answer
from xtile_widget.core.options import Options
from xtile_widget.data.columns import as_spelled, is_real_dtype, uniquely_named
from xtile_widget.data.values.inclusion import is_about_dates
from xtile_widget.signatures.scoring.source import Source
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.result import validate_signature
from xtile_widget.studies.sets import read_sets
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.log import Run
from xtile_widget.work.recipes import CutRecipe, StudyRecipe


def with_assumed_answers(recipe: Options, tables: Tables, runs: Sequence[Run], signature: Signature | None) -> Options:
    """The recipe with the assumed answer to each question about the tables. Any other error is left for later."""
    recipe = _with_rules_on_numbers(recipe, tables["table"])
    try:
        _read(recipe, tables, runs, signature)
    except InputError as error:
        for answer in error.answers:
            is_usable = answer.was_assumed and answer.options.keys() <= recipe.declarations().keys()
            if is_usable and (answered := recipe.with_answer(answer)) != recipe:
                return with_assumed_answers(answered, tables, runs, signature)
    return recipe


def _with_rules_on_numbers(recipe: Any, table: pd.DataFrame) -> Options:
    """A rule such as "surgery >= 2015" was compared with day numbers as they stood."""
    for rule in recipe.where:
        if (name := as_spelled(table, rule.column)) in uniquely_named(table):
            column = table[name]
            if is_real_dtype(column.dtype) and is_about_dates(column, rule, recipe):
                recipe = recipe.with_answer(Answer("", {"types": {name: "number"}}))
    return recipe


def _read(recipe: Any, tables: Tables, runs: Sequence[Run], signature: Signature | None) -> None:
    table = tables["table"]
    if isinstance(recipe, CutRecipe):
        cohort = recipe.apply(table)
        for name in (name for run in runs if run.call.method == "adjust" for name in run.call.values[0]):
            cohort.column(name, "covariate")
    elif isinstance(recipe, StudyRecipe):
        read_sets(table, recipe, tables.get("validation"), None, lambda is_training: is_training)
    elif signature is not None:
        source, quick = Source.of(signature, recipe.rule, tables.get("source_symbols")), replace(recipe, random_sets=19)
        validate_signature(source, quick, tables.get("expression"), table, tables.get("symbols"), silent)
    else:
        recipe.apply(table, tables.get("expression"))
