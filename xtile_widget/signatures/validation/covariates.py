"""A signature that was adjusted for covariates at discovery is validated with the same adjustment."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import pandas as pd

from xtile_widget.core.errors import InputError, check_linear, list_all
from xtile_widget.core.messages import Message, Option
from xtile_widget.data.columns import as_spelled
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.clinical import AddedValue, fit_added_value
from xtile_widget.signatures.validation.endpoints import Endpoint
from xtile_widget.signatures.validation.options import ValidationRecipe


def covariates_in(table: pd.DataFrame, signature: Signature | None) -> list[Hashable]:
    """Those of the signature's covariates that the table has, as it spells them."""
    names = (as_spelled(table, name) for name in (signature.covariates if signature else ()))
    return [name for name in names if name in table.columns]


def with_covariates(recipe: ValidationRecipe, table: pd.DataFrame, signature: Signature | None) -> ValidationRecipe:
    """The recipe, with the signature's covariates as the default of `clinical`."""
    outcome = [as_spelled(table, name) for name in recipe.outcome_columns]
    names = tuple(name for name in covariates_in(table, signature) if name not in outcome)
    recipe = replace(recipe, clinical=names) if names and not recipe.clinical else recipe
    check_linear(recipe.linear, recipe.clinical)
    return recipe


def adjust_as_at_discovery(
    signature: Signature | None, scores: pd.Series, cohort: pd.DataFrame, recipe: ValidationRecipe, endpoint: Endpoint
) -> tuple[AddedValue | None, bool, tuple[str, ...]]:
    """Test what the scores add to the recipe's clinical columns.

    Returns
    -------
    added_value : AddedValue or None
        None without clinical columns.
    is_primary : bool
        Whether the discovery had covariates and the test is adjusted for all of them.
    cautions : tuple of str
        On the discovery's covariates that the test is not adjusted for.
    """
    clinical, covariates = recipe.clinical, signature.covariates if signature else ()
    used = {as_spelled(cohort, name) for name in clinical}
    try:
        added = fit_added_value(scores, cohort, endpoint, clinical, recipe.linear) if clinical else None
    except InputError as error:
        # The user cannot remove the default covariates, so they must not block the other results.
        if not used <= set(covariates_in(cohort, signature)):
            raise
        return None, False, (_not_adjusted(covariates), error.message)
    lacking = [name for name in covariates if as_spelled(cohort, name) not in used]
    if not lacking:
        return added, bool(covariates), ()
    if added is None:
        hint = Message("If the validation cohort has them under other names, give those as ", Option("clinical"), ".")
        return None, False, (_not_adjusted(lacking), hint)
    differs = (
        f"The genes were found to add to {list_all(covariates)}. Here only the test of added value is adjusted, and "
        f"it is adjusted for {list_all(map(str, clinical))}."
    )
    return added, False, (differs,)


def _not_adjusted(names: Sequence[str]) -> str:
    return (
        f"Unlike the discovery, these results are not adjusted for {list_all(names)}, so they do not show that the "
        "genes add anything."
    )
