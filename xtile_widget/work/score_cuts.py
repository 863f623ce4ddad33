"""The inputs of a cut-point analysis of a signature's score: the discovery's endpoint, and any transfer."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import as_spelled, get_column
from xtile_widget.data.follow_up.options import MEANINGS, FollowUpOptions
from xtile_widget.data.follow_up.status import Status
from xtile_widget.data.preparation import Preparation
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scoring.transfer import Transfer, transfer
from xtile_widget.signatures.signature import Signature
from xtile_widget.work.recipes import CutRecipe, SignatureRecipe
from xtile_widget.work.scripts import assignment
from xtile_widget.work.stamps import Stamp

_CODING = [f"{meaning}_value" for meaning in MEANINGS]


class TransferRequest(NamedTuple):
    """A call of `transfer` that a script can repeat. `symbols` are the new platform's."""

    symbols: pd.Series | None
    options: dict[str, Any]

    def apply(self, signature: Signature, expression: object) -> Transfer:
        if not isinstance(expression, pd.DataFrame):
            raise InputError("Add the expression file of the cohort on the other platform.")
        return transfer(signature, expression, target_symbols=self.symbols, **self.options)

    def script_lines(self, signature: Signature, cell: Cell | None) -> list[str]:
        """The lines of a script that make `transferred` from `found` and `cohort_expression`."""
        given, lines = [f"found.signature_at({cell})" if cell else "found.signature", "cohort_expression"], []
        if self.symbols is not None:
            lines.append(Stamp.of_symbols(self.symbols).script_line("cohort_symbols"))
            given.append("target_symbols=cohort_symbols")
        known = {gene: symbol for gene, symbol in zip(signature.genes, signature.symbols, strict=True) if symbol}
        options = ({"source_symbols": known} if known else {}) | self.options
        return [*lines, assignment("transferred", "xt.signatures.transfer", given, options)]


Carrying = TransferRequest


def endpoint_in(table: pd.DataFrame, recipe: SignatureRecipe, training: pd.DataFrame) -> dict[str, Any]:
    """The follow-up and the covariates of a discovery on `training`, and the steps that made their columns."""
    if recipe.event is None:
        return {}
    options = FollowUpOptions.from_mapping(vars(recipe)).arguments()
    if recipe.has_times and recipe.competing_value:
        options["hazard"] = "cause-specific"  # What the signature ranks.
    # Where 1 stood beside 0 it meant the event, but beside 2 it may mean the opposite.
    if not _statuses(table, recipe.event) <= _statuses(training, recipe.event):
        options = {name: value for name, value in options.items() if name not in _CODING}
    steps = [recipe.for_column(name) for name in (*recipe.time, recipe.start, recipe.event, *recipe.adjust_for)]
    needed = {
        name: [each for each in getattr(recipe, name) if any(each in getattr(step, name) for step in steps)]
        for name in ("derive", "missing", "real_values")
    }
    covariates = {name: value for name in ("adjust_for", "linear") if (value := getattr(recipe, name))}
    return options | covariates | Preparation.from_mapping(vars(steps[0]) | needed).arguments()


def lacking_columns(table: pd.DataFrame, recipe: CutRecipe) -> list[Hashable]:
    derived = {formula.name for formula in recipe.derive}
    return [name for name in recipe.columns if name not in derived and as_spelled(table, name) not in table]


def _statuses(table: pd.DataFrame, event: Hashable) -> set[str]:
    return set(Status.of(get_column(table, event, "event")).cells) if as_spelled(table, event) in table else set()
