"""A signature tested in a second cohort, with the tables and the recipe that the test came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import pandas as pd

from xtile_widget.core.parallel import OnProgress, part
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.data.samples.symbols import Symbols, as_series
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scoring.source import Genes, Source
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.validation.result import ABOVE_MEDIAN, ExternalValidation, validate_signature
from xtile_widget.work.discovery import LoggedFindings
from xtile_widget.work.log import Call, Log
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.scripts import script
from xtile_widget.work.stamps import Stamp, file_names

_ROUNDS = 20  # Of important genes, as by default.


class _Variable(str):
    """A name in a script, which is written with no quotes."""

    def __repr__(self) -> str:
        return str(self)


class NewCohort(NamedTuple):
    """Without `expression`, the genes are columns of `table`. `source_symbols` are those of the discovery's probes."""

    expression: pd.DataFrame | None
    table: pd.DataFrame
    symbols: pd.Series | None = None
    source_symbols: pd.Series | None = None

    @classmethod
    def of(
        cls, expression: pd.DataFrame, table: pd.DataFrame | None, symbols: Symbols | None, source: Symbols | None
    ) -> Self:
        check_frame(expression)
        tables = as_series(symbols, "symbols"), as_series(source, "source_symbols")
        return (
            cls(None, expression, *tables) if table is None or table is expression else cls(expression, table, *tables)
        )

    @property
    def files(self) -> str:
        return file_names(self.expression, self.table)

    def arguments(self, recipe: ValidationRecipe) -> tuple[list[Stamp], dict[str, Any]]:
        """Of the call that repeats the validation."""
        if self.expression is None:
            tables = [Stamp.of_whole(self.table, recipe.columns)]
        else:
            tables = [Stamp.of_matrix(self.expression), Stamp.of(self.table, recipe.columns)]
        given = {"symbols": self.symbols, "source_symbols": self.source_symbols}
        stamps = {name: Stamp.of_symbols(each) for name, each in given.items() if each is not None}
        return tables, recipe.arguments() | stamps


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validated(ExternalValidation):
    """An external validation with the names of its files, its script and the log that lists it."""

    files: str
    script: str
    log: Log

    @classmethod
    def of_genes(
        cls, genes: Genes, recipe: ValidationRecipe, cohort: NewCohort, report: OnProgress, file: str | None = None
    ) -> Self:
        """Validate a saved signature or a list of genes. `file` is the name of the signature's file, for the script."""
        source = Source.of(genes, recipe.rule, cohort.source_symbols)
        result = validate_signature(source, recipe, cohort.expression, cohort.table, cohort.symbols, report)
        tables, options = cohort.arguments(result.recipe)
        opening = ["# `genes` is the signature, as from xt.Signature.load, or the list of genes that was validated."]
        if file is not None:
            opening = [f"genes = xt.Signature.load({file!r})"]
        code = script(opening, "xt.signatures", [Call.of("validate", _Variable("genes"), *tables, **options)])
        return cls(**vars(result), files=cohort.files, script=code, log=Log())

    @classmethod
    def of_discovery(
        cls, found: LoggedFindings, cell: Cell | None, recipe: ValidationRecipe, cohort: NewCohort, report: OnProgress
    ) -> Self:
        """Validate a discovery's signature, and add the result to the discovery's log."""
        cell = None if recipe.rule == "paper" else found.hand_pin(cell)
        signature = found.signature_at(cell)
        genes: Genes = signature
        if recipe.rule == "paper":
            genes, report = _important_genes(found, part(report, 0, 0.9)), part(report, 0.9, 1)
        source = replace(Source.of(genes, recipe.rule, cohort.source_symbols, signature), training=found.study.records)
        result = validate_signature(source, recipe, cohort.expression, cohort.table, cohort.symbols, report)
        tables, options = cohort.arguments(result.recipe)
        code = script(found._opening(), "found", [Call.of("validate", *tables, **options, cell=cell)])
        validated = cls(**vars(result), files=cohort.files, script=code, log=found.log)
        found.log.add(found.recipe, found._call("validate", *tables, **options, cell=cell), validated)
        return validated

    @property
    def cohort_name(self) -> str:
        return self.files or super().cohort_name

    @cached_property
    def halves(self) -> Grouping | None:
        """The patients below and above the median score, as the grouping that survival curves are drawn from."""
        if self.median_split is None:
            return None
        cohort = CutRecipe(marker=ABOVE_MEDIAN, **self.recipe.follow_up).apply(self.median_split)
        return Grouping(cohort, (0.0,), "prior")

    def log_line(self) -> str:
        random = f" Against random genes, {self.random_genes.p_text}." if self.random_genes else ""
        if self.adjusted_random_genes:
            random += f" Adjusted for the named genes, {self.adjusted_random_genes.p_text}."
        return f"Validation ({self.endpoint.description}). {self.headline}{random}"

    def code(self) -> str:
        """A short script that gives the numbers again."""
        return self.script


def validations_counted(log: Log) -> list[str]:
    count = sum(run.call.method == "validate" for run in log)
    return [f"In all {count} validations were run; no P value is corrected for that number."] if count > 1 else []


def _important_genes(found: LoggedFindings, report: OnProgress) -> GeneList:
    sought = (run.result for run in found.further_runs if run.call.option("max_rounds") == _ROUNDS)
    known = next((result for result in sought if isinstance(result, GeneList)), None)
    return known or found.important_genes(_ROUNDS, progress=report)
