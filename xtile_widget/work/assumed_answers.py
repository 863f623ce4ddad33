"""Work from an earlier release, which acted on some guesses that are now questions. It keeps its results."""

from collections.abc import Callable
from typing import Any, TypeVar

from xtile_widget.core.errors import InputError
from xtile_widget.core.options import Options
from xtile_widget.data.follow_up.reading import read_follow_up
from xtile_widget.data.preparing import prepare
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.studies.sets import read_sets
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.recipes import CutRecipe, StudyRecipe

AnyOptions = TypeVar("AnyOptions", bound=Options)


def with_assumed_answers(recipe: Options, tables: Tables) -> Options:
    return answered_as_before(recipe, lambda each: _read(each, tables))


def answered_as_before(options: AnyOptions, attempt: Callable[[AnyOptions], object]) -> AnyOptions:
    """The options with the assumed answer to each question that `attempt` raises. Any other error is left for later."""
    try:
        attempt(options)
    except InputError as error:
        for answer in error.answers:
            is_usable = answer.was_assumed and answer.options.keys() <= options.declarations().keys()
            if is_usable and (answered := options.with_answer(answer)) != options:
                return answered_as_before(answered, attempt)
    return options


def _read(recipe: Any, tables: Tables) -> None:
    table = tables["table"]
    if isinstance(recipe, CutRecipe):
        recipe.apply(table)
    elif isinstance(recipe, StudyRecipe):
        read_sets(table, recipe, tables.get("validation"), None, lambda is_training: is_training)
    elif isinstance(recipe, ValidationRecipe):
        prepared = prepare(table, recipe)
        if recipe.labels is None:
            read_follow_up(prepared.table, recipe)
    else:
        recipe.apply(table, tables.get("expression"))
