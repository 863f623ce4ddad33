"""A signature that was found beyond some covariates is validated beyond them too."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import pandas as pd

from xtile_widget.core.errors import InputError, check_linear, list_all
from xtile_widget.core.messages import Message, Option
from xtile_widget.data.columns import as_spelled
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.clinical import AddedValue, beside_clinical
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.validation.outcomes import Outcome


def covariates_in(table: pd.DataFrame, signature: Signature | None) -> list[Hashable]:
    """Those of the signature's covariates that the table has, as it spells them."""
    names = (as_spelled(table, name) for name in (signature.covariates if signature else ()))
    return [name for name in names if name in table.columns]


def with_covariates(recipe: ValidationRecipe, table: pd.DataFrame, signature: Signature | None) -> ValidationRecipe:
    """They are the default of `clinical`."""
    outcome = [as_spelled(table, name) for name in recipe.outcome_columns]
    names = tuple(name for name in covariates_in(table, signature) if name not in outcome)
    recipe = replace(recipe, clinical=names) if names and not recipe.clinical else recipe
    check_linear(recipe.linear, recipe.clinical)
    return recipe


class Adjustment(NamedTuple):
    """`leads` if the added value tests the very claim of the discovery. `cautions` say where nothing does."""

    added: AddedValue | None
    leads: bool
    cautions: tuple[str, ...]

    @classmethod
    def of(
        cls,
        signature: Signature | None,
        scores: pd.Series,
        rows: pd.DataFrame,
        recipe: ValidationRecipe,
        outcome: Outcome,
    ) -> Self:
        clinical = recipe.clinical
        covariates, used = signature.covariates if signature else (), {as_spelled(rows, name) for name in clinical}
        try:
            added = (
                beside_clinical(scores, rows, clinical, recipe.linear, outcome.time, outcome.status)
                if clinical
                else None
            )
        except InputError as error:
            # The user cannot take the default away, so it must not block the other figures.
            if not used <= set(covariates_in(rows, signature)):
                raise
            return cls(None, False, (_not_adjusted(covariates), error.message))
        if lacking := [name for name in covariates if as_spelled(rows, name) not in used]:
            remedy = Message("If the new cohort has the same under other names, give them as ", Option("clinical"), ".")
            if added is None:
                return cls(None, False, (_not_adjusted(lacking), remedy))
            differs = (
                f"The genes were found to add to {list_all(covariates)}. Here only the added value is adjusted, and "
                f"for {list_all(map(str, clinical))}."
            )
            return cls(added, False, (differs,))
        return cls(added, bool(covariates), ())


def _not_adjusted(names: Sequence[str]) -> str:
    return (
        f"Unlike the discovery, these figures are not adjusted for {list_all(names)}, so they do not show that the "
        "genes add anything."
    )
