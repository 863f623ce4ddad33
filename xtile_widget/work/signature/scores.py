"""The X-tile analysis of a signature's score: its recipe, which follows the discovery's endpoint, and its patients."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.columns import check_table, get_column
from xtile_widget.data.follow_up.options import FollowUpOptions
from xtile_widget.data.follow_up.second_cohort import STATUS_OPTIONS, refuse_reversed_coding, second_coding
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import prepare
from xtile_widget.data.samples.merging import raw_outcome
from xtile_widget.data.snapshots import snapshot
from xtile_widget.data.values.measured import ParsedTable
from xtile_widget.signatures.cutpoint_scores import ScoredCohort, score_cohort
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.work.fingerprints import TableFingerprint
from xtile_widget.work.recipes import CutRecipe, SignatureRecipe, lacking_columns
from xtile_widget.work.signature.validation import ValidationWork


def endpoint_options(table: pd.DataFrame, recipe: SignatureRecipe, training: pd.DataFrame) -> dict[str, Any]:
    """The options that read a discovery's follow-up and covariates from `table`. Empty if it had only classes."""
    if recipe.event is None:
        return {}
    options = FollowUpOptions.from_mapping(vars(recipe)).arguments()
    if recipe.has_times and recipe.competing_value:
        options["hazard"] = "cause-specific"  # The signature ranks this hazard.
    steps = recipe.for_columns(*recipe.time, recipe.start, recipe.event, *recipe.adjust_for)
    coding: dict[str, Any] = dict.fromkeys(STATUS_OPTIONS, ())
    with suppress(InputError):  # If the codes cannot be transferred, the analysis recognises them or asks.
        training, table = (ParsedTable(each, steps).table for each in (training, table))
        first, second = (get_column(each, recipe.event, "event") for each in (training, table))
        transferred: dict[str, Any] = second_coding(first, recipe, second) if any(recipe.coding.values()) else coding
        refuse_reversed_coding(training, recipe, table, replace(recipe, **transferred), "event_value")
        coding = transferred
    return options | coding | {"adjust_for": recipe.adjust_for, "linear": recipe.linear} | steps.arguments()


def score_recipe(table: pd.DataFrame, endpoint: dict[str, Any], options: dict[str, Any]) -> CutRecipe:
    """The recipe has the `endpoint`, unless the user's `options` name an outcome."""
    if any(options.get(name) is not None for name in ("time", "event", "outcome")):
        return CutRecipe(**options)
    if any(name in options for name in STATUS_OPTIONS):
        endpoint = endpoint | dict.fromkeys(STATUS_OPTIONS, ())
    recipe = CutRecipe(**endpoint | options)
    if lacking := lacking_columns(table, recipe):
        raise InputError(
            f"The table lacks {list_all(map(quote, lacking))}. To use another endpoint than that of the discovery, "
            "name ",
            Option("time"),
            " and ",
            Option("event"),
            ".",
        )
    return recipe


class ScoredPatients(NamedTuple):
    """`lines` of a script define the tables, which it then passes to `xtile` as `arguments`."""

    cohort: ScoredCohort
    lines: Callable[[], list[str]]
    arguments: list[str]


def score_validation_cohort(validation: ValidationWork) -> ScoredPatients:
    """The patients of a validation, with the scores that it tested. It has excluded any training patients."""
    marker = f"transferred {validation.name}"
    notes = (
        f"These are the patients and the scores of the validation of {validation.subject}.",
        "The cut-points apply to this transferred score, and not to scores on the platform of the discovery.",
        *validation.overlap.sentences(),
    )
    table = validation.clinical.assign(**{marker: validation.scores.to_numpy()})
    return ScoredPatients(ScoredCohort(table, marker, notes), validation.opening_lines, [validation.variable])


def score_table(
    found: Findings,
    opening_lines: Callable[[], list[str]],
    recipe: CutRecipe,
    table: pd.DataFrame,
    expression: pd.DataFrame | Transfer | None,
    cell: Cell | None,
) -> ScoredPatients:
    """The patients of a clinical table, scored from their `expression` or else as training patients."""
    given = {"cohort": snapshot(table, recipe.columns)}
    if isinstance(expression, pd.DataFrame):
        check_table(expression)
        given["cohort_expression"] = expression = snapshot(expression, holds_matrix=True)
    prepared = prepare(table, Preparation.from_mapping(recipe.arguments() | {"one_row_each": None}))
    cohort = score_cohort(found, prepared, expression, cell, recipe.patient, raw_outcome(prepared.table, recipe))

    def lines() -> list[str]:
        columns = [*recipe.columns, *(found.study.features if expression is None else [])]
        tables = [TableFingerprint.of(given["cohort"], columns).script_line("cohort")]
        if isinstance(expression, Transfer):
            tables.append("# `transferred` is the result of `transfer` that was analysed.")
        elif expression is not None:
            tables.append(TableFingerprint.of_matrix(expression).script_line("cohort_expression"))
        return [*opening_lines(), *tables]

    return ScoredPatients(cohort, lines, [*given, "transferred"] if isinstance(expression, Transfer) else [*given])
