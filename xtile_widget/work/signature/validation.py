"""A signature's validation in a second cohort, with the fingerprints of that cohort's tables."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress, silent
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.data.samples.expression import check_frame
from xtile_widget.data.samples.symbols import Symbols, as_series
from xtile_widget.signatures.scoring.source import Genes, Source
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.validation.result import ABOVE_MEDIAN, ExternalValidation, validate_signature
from xtile_widget.work.base import Work
from xtile_widget.work.fingerprints import TableFingerprint, Tables
from xtile_widget.work.log import Call, Log, Recorded
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.scripts import definition
from xtile_widget.work.statuses import SavedStatuses, statuses_in


def cohort_tables(
    expression: pd.DataFrame, table: pd.DataFrame | None, symbols: Symbols | None, source_symbols: Symbols | None
) -> Tables:
    """The public arguments by role. Without `table`, the first holds both the genes and the outcome."""
    check_frame(expression)
    is_one_table = table is None or table is expression
    return {
        "expression": None if is_one_table else expression,
        "table": expression if is_one_table else table,
        "symbols": as_series(symbols, "symbols"),
        "source_symbols": as_series(source_symbols, "source_symbols"),
    }


def count_validations(log: Log) -> dict[str, int]:
    """Their results tell them apart, because one can be asked for in several ways, as with a default spelled out."""
    runs = (run for run in log if run.call.method in (ValidationWork.method, "validate"))
    return {ValidationWork.plural: len({(Recorded.of(run.result).line, run.earlier_tables) for run in runs})}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ValidationWork(ExternalValidation, Work):
    """A validation of a saved signature is work of its own. That of a discovery is a `call` in the `discovery`'s log.

    Besides the cohort's tables, `run` takes the `genes`, and perhaps the name of their file as `genes_file`.
    """

    function, variable, method, plural = "xt.signatures.validate", "checked", "validation", "validations"

    cohort: dict[str, TableFingerprint]
    statuses: dict[str, SavedStatuses]
    genes: Genes
    log: Log
    genes_file: str | None = None
    discovery: Work | None = None
    call: Call = field(default_factory=partial(Call, method))

    @classmethod
    def of(cls, source: Source, recipe: ValidationRecipe, tables: Tables, report: OnProgress, **fields: Any) -> Self:
        result = validate_signature(
            source, recipe, tables.get("expression"), tables["table"], tables.get("symbols"), report
        )
        roles = [role for role in ("expression", "table", "symbols", "source_symbols") if tables.get(role) is not None]
        cohort = {role: TableFingerprint.in_role(role, tables[role], result.recipe.columns) for role in roles}
        if "expression" not in cohort:
            cohort["table"] = TableFingerprint.of_whole(tables["table"], result.recipe.columns)
        return cls(**vars(result), cohort=cohort, statuses=statuses_in(result.recipe, tables), **fields)

    @classmethod
    def run(cls, recipe: ValidationRecipe, tables: Tables, report: OnProgress = silent, log: Log | None = None) -> Self:
        genes = tables["genes"]
        source = Source.of(genes, recipe.rule, tables.get("source_symbols"))
        own = {"genes": genes, "genes_file": tables.get("genes_file"), "log": Log() if log is None else log}
        validation = cls.of(source, recipe, tables, report, **own)
        # The genes tell apart the validations of several signatures in one cohort.
        validation.record(Call.of(cls.method, genes=list(map(str, source.directions.index))), Recorded.of(validation))
        return validation

    @classmethod
    def run_saved(cls, saved: SavedWork, tables: Tables, report: OnProgress, log: Log) -> Self:
        return super().run_saved(saved, {**tables, "genes": saved.signature}, report, log)

    @property
    def files(self) -> str:
        names = (each.name for role, each in self.cohort.items() if role in ("expression", "table"))
        return " and ".join(dict.fromkeys(filter(None, names)))

    @property
    def cohort_name(self) -> str:
        return self.files or super().cohort_name

    @cached_property
    def halves(self) -> Grouping | None:
        """The patients below and above the median score, from which the survival curves are drawn."""
        if self.median_split is None:
            return None
        cohort = CutRecipe(marker=ABOVE_MEDIAN, **self.recipe.follow_up).apply(self.median_split)
        return Grouping(cohort, (0.0,), "prior")

    def log_line(self) -> str:
        random = f" Against random genes, {self.random_genes.p_text}." if self.random_genes else ""
        if self.adjusted_random_genes:
            random += f" Adjusted for the named genes, {self.adjusted_random_genes.p_text}."
        return f"Validation ({self.endpoint.description}). {self.headline}{random}"

    def count_analyses(self) -> dict[str, int]:
        return count_validations(self.log)

    def fingerprints(self) -> dict[str, TableFingerprint]:
        return self.cohort

    def saved_statuses(self) -> dict[str, SavedStatuses]:
        return self.statuses

    def saved_work(self, pin: Call | None = None) -> SavedWork:
        if self.discovery is not None:
            return self.discovery.saved_work()
        if not isinstance(self.genes, Signature):
            raise InputError("Only the validation of a signature can be saved as work, and this is of a list of genes.")
        return replace(super().saved_work(), signature=self.genes)

    def opening_lines(self, *leading: str) -> list[str]:
        if self.discovery is not None:
            return [*self.discovery.opening_lines(), *definition(self.variable, self.discovery.variable, self.call)]
        genes = "# `genes` is the signature, as from xt.Signature.load, or the list of genes that was validated."
        genes = genes if self.genes_file is None else f"genes = xt.Signature.load({self.genes_file!r})"
        return [genes, *super().opening_lines("genes")]

    def code(self) -> str:
        """A short script that gives the results again."""
        return self.script([])
