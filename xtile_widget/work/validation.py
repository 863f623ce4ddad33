"""A signature tested in a second cohort, with the tables and the recipe that the test came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from xtile_widget.core.errors import count_of
from xtile_widget.core.parallel import OnProgress, part
from xtile_widget.core.results import Result, format_estimate, format_p
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.preparing import Prepared, prepare
from xtile_widget.data.samples.expression import align_expression, check_frame
from xtile_widget.data.samples.merging import raw_outcome
from xtile_widget.data.samples.repeats import patient_id_columns, refuse_repeated_patients
from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.data.samples.symbols import Symbols, as_series, matched_symbols
from xtile_widget.signatures.carrying.independence import Independence, find_others
from xtile_widget.signatures.carrying.platforms import Transfer, carry
from xtile_widget.signatures.carrying.scored import refuse_training_samples
from xtile_widget.signatures.carrying.source import Genes, Source
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.validation.clinical import AddedValue
from xtile_widget.signatures.validation.covariates import Adjustment, with_covariates
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.validation.outcomes import Outcome
from xtile_widget.signatures.validation.random_genes import RandomGeneTest, compare_with_random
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


@dataclass(frozen=True, eq=False, repr=False)
class Validated(Result):
    """`accuracy` has a row for each measure. The first is the headline, and that of the random-gene test."""

    section = "Validation in a second cohort"

    recipe: ValidationRecipe
    transfer: Transfer
    accuracy: pd.DataFrame
    adjustment: Adjustment
    random_genes: RandomGeneTest | None
    adjusted_random_genes: RandomGeneTest | None
    halves: Grouping | None  # Of a survival outcome, at the median score.
    outcome: Outcome
    independence: Independence
    files: str
    subgroup: str | None
    origin: tuple[str, ...]  # What is known of the discovery.
    notes: tuple[str, ...]
    script: str
    log: Log

    @classmethod
    def of_genes(
        cls, genes: Genes, recipe: ValidationRecipe, cohort: NewCohort, report: OnProgress, file: str | None = None
    ) -> Self:
        """`file` is the name of the signature's, for the script."""
        source = Source.of(genes, recipe.rule, cohort.source_symbols)
        recipe = with_covariates(recipe, cohort.table, source.signature)
        tables, options = cohort.arguments(recipe)
        opening = ["# `genes` is the signature, as from xt.Signature.load, or the list of genes that was validated."]
        if file is not None:
            opening = [f"genes = xt.Signature.load({file!r})"]
        code = script(opening, "xt.signatures", [Call.of("validate", _Variable("genes"), *tables, **options)])
        return cls._run(source, recipe, cohort, code, Log(), report)

    @classmethod
    def of_discovery(
        cls, found: LoggedFindings, cell: Cell | None, recipe: ValidationRecipe, cohort: NewCohort, report: OnProgress
    ) -> Self:
        """It becomes a line of the discovery's log."""
        cell = None if recipe.rule == "paper" else found.hand_pin(cell)
        signature = found.signature_at(cell)
        genes: Genes = signature
        if recipe.rule == "paper":
            genes, report = _important_genes(found, part(report, 0, 0.9)), part(report, 0.9, 1)
        source = Source.of(genes, recipe.rule, cohort.source_symbols, signature)
        recipe = with_covariates(recipe, cohort.table, signature)
        tables, options = cohort.arguments(recipe)
        code = script(found._opening(), "found", [Call.of("validate", *tables, **options, cell=cell)])
        validated = cls._run(source, recipe, cohort, code, found.log, report)
        found.log.add(found.recipe, found._call("validate", *tables, **options, cell=cell), validated)
        return validated

    @classmethod
    def _run(
        cls, source: Source, recipe: ValidationRecipe, cohort: NewCohort, code: str, log: Log, report: OnProgress
    ) -> Self:
        prepared = prepare(cohort.table, recipe)
        frame, rows, notes = _join(cohort.expression, prepared, recipe)
        if cohort.symbols is not None:
            matched_symbols(frame.columns, cohort.symbols)
        platform = source.read(frame, cohort.symbols, recipe.log, recipe.counts)
        patients = patient_id_columns(rows, recipe.patient)
        independence = find_others(source, platform, rows, patients, raw_outcome(rows, recipe))
        platform, rows = platform.with_samples(independence.kept), rows[independence.kept]
        # The training samples have been sought already.
        moved = carry(replace(source, trainings=[]), platform, recipe.min_coverage, target_option="symbols")
        refuse_repeated_patients(rows, np.arange(len(rows)), recipe.patient, raw_outcome(rows, recipe))
        refuse_training_samples(moved.scores.to_frame(), rows)
        outcome = Outcome.read(rows, recipe, moved.scores.notna().to_numpy())
        scores, rows = moved.scores[outcome.known], rows[outcome.known]
        measures = {name: outcome.accuracy(name, scores.to_numpy()) for name in outcome.horizons}
        accuracy = pd.DataFrame(measures.values(), pd.Index(measures, name="measure"))
        added = Adjustment.of(source.signature, scores, rows, recipe, outcome)
        tests = compare_with_random(source, platform, moved, outcome.headline, recipe, report)
        plain, adjusted, *_ = *tests, None, None
        halves = None if outcome.time is None else _halves(scores, rows, recipe)
        signature = source.signature
        origin = (f"The genes were found to predict {signature.outcome}.",) if signature and signature.outcome else ()
        report(1.0)
        parts = (moved, accuracy, added, plain, adjusted, halves, outcome, independence)
        return cls(recipe, *parts, cohort.files, prepared.subgroup, origin, tuple(dict.fromkeys(notes)), code, log)

    @property
    def name(self) -> str:
        """Of the score that every figure here belongs to."""
        return self.transfer.name

    @property
    def added_value(self) -> AddedValue | None:
        return self.adjustment.added

    @property
    def scores(self) -> pd.Series:
        return self.transfer.scores

    @property
    def coverage(self) -> pd.DataFrame:
        return self.transfer.coverage

    @property
    def subject(self) -> str:
        where = f", where {self.subgroup}" if self.subgroup else ""
        return f"the {self.name} in {self.files or 'a second cohort'}{where}"

    @cached_property
    def rocs(self) -> dict[str, pd.DataFrame]:
        """The ROC curve of each AUC."""
        return self.outcome.rocs(self.scores.to_numpy()[self.outcome.known])

    @property
    def random_tests(self) -> list[RandomGeneTest]:
        return [test for test in (self.random_genes, self.adjusted_random_genes) if test is not None]

    @property
    def headline(self) -> str:
        if (added := self.added_value) is None or not self.adjustment.leads:
            return self._accuracy_sentence
        beyond = ", ".join(map(str, added.clinical))
        return f"Added value of {self.subject}, beyond {beyond}: P = {format_p(added.p)}."

    @property
    def _accuracy_sentence(self) -> str:
        measure, row = next(self.accuracy.iterrows())
        test = f", P = {format_p(row['p'])}" if np.isfinite(row["p"]) else ""
        return f"{_capital(str(measure))} of {self.subject}: {format_estimate(*row.iloc[:3])}{test}."

    def findings(self) -> list[str]:
        """The answers, after the headline."""
        wrong = ["Under 0.5, the score points the wrong way here."] if self.accuracy["value"].iloc[0] < 0.5 else []
        random = [test.sentences()[0] for test in self.random_tests] or [
            "The new cohort has too few other genes of the discovery to draw random sets from."
        ]
        pool = [*self.random_genes.notes] if self.random_genes else []
        added = [" ".join(self.added_value.sentences()[:2])] if self.added_value else []
        unadjusted = [*self.outcome.cautions(), *wrong, *random, *pool]
        if self.adjustment.leads:
            opening = f"The other figures are not adjusted. {self._accuracy_sentence}"
            return [*self.independence.sentences(), *added, opening, *unadjusted, self.transfer.sentences()[0]]
        cautions = [*self.independence.sentences(), *self.adjustment.cautions]
        return [*cautions, *unadjusted, *added, self.transfer.sentences()[0]]

    def details(self) -> list[str]:
        """Who was analysed, and how the data were read."""
        adjusted = self.adjusted_random_genes.notes if self.adjusted_random_genes else ()
        added = [" ".join(self.added_value.notes)] if self.added_value else []
        parts = [*self.outcome.notes, *self.origin, *self.transfer.sentences()[1:], *self.notes, *adjusted, *added]
        return list(dict.fromkeys(parts))

    def sentences(self) -> list[str]:
        return [self.headline, *self.findings(), *self.details()]

    def log_line(self) -> str:
        random = f" Against random genes, {self.random_genes.p_text}." if self.random_genes else ""
        if self.adjusted_random_genes:
            random += f" Adjusted for the named genes, {self.adjusted_random_genes.p_text}."
        return f"Validation ({self.outcome.reading}). {self.headline}{random}"

    def methods(self) -> list[str]:
        opening = f"The {self.name} was tested in {count_of(self.outcome.status.size, 'patient')}"
        halves = ["Curves compare the patients above and below its median in that cohort."] if self.halves else []
        results = [*self.random_tests, *([self.added_value] if self.added_value else [])]
        return [
            f"{opening} ({self.outcome.reading}), with nothing fitted to their outcomes.",
            *self.independence.methods(),
            *self.transfer.methods(),
            *self.outcome.methods(),
            *self.adjustment.cautions[:1],
            *halves,
            *(sentence for result in results for sentence in result.methods()),
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.concat({self.name: self.accuracy}, names=["score"])

    def readable_frame(self) -> pd.DataFrame:
        rows = {
            _capital(str(measure)): [format_estimate(*row.iloc[:3]), format_p(row["p"])]
            for measure, row in self.accuracy.iterrows()
        }
        return pd.DataFrame(rows, ["Estimate (95% CI)", "P against 0.5"]).T.rename_axis(self.name)

    def score_table(self) -> pd.DataFrame:
        """Each sample's score, and the signed value of each gene."""
        markers = self.transfer.markers
        return markers.rename_axis(markers.index.name or ("sample" if has_ids(markers.index) else "data row"))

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


def _join(
    expression: pd.DataFrame | None, prepared: Prepared, recipe: ValidationRecipe
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The expression values and the clinical rows of the same samples, and notes on the others."""
    frame, rows, notes = prepared.table, prepared.table, [*prepared.notes]
    if expression is not None:
        aligned = align_expression(expression, rows.index, excluded=prepared.excluded_ids)
        frame, rows = aligned.frame.iloc[aligned.rows, aligned.columns], rows.iloc[aligned.clinical_rows]
        notes += aligned.notes
    elif not has_ids(rows.index):
        frame = rows = rows.set_axis(_own_ids(prepared))
    outcomes = [as_spelled(rows, name) for name in (*recipe.outcome_columns, recipe.sample_id, recipe.patient) if name]
    return frame.loc[:, ~frame.columns.isin(outcomes)], rows, notes


def _own_ids(prepared: Prepared) -> pd.Index:
    """For a table with none in its index: its first column of text if that tells the rows apart, or else numbers."""
    table = prepared.table
    texts = (table.iloc[:, place] for place, dtype in enumerate(table.dtypes) if dtype.kind == "O")
    first = next(texts, None)
    if first is not None and first.is_unique and not first.hasnans:
        return pd.Index(first)
    return pd.Index(prepared.rows + 1)


def _halves(scores: pd.Series, rows: pd.DataFrame, recipe: ValidationRecipe) -> Grouping | None:
    is_high = (scores > scores.median()).to_numpy()
    if not is_high.any():
        return None
    columns = list(dict.fromkeys(as_spelled(rows, name) for name in recipe.outcome_columns))
    table = rows[columns].assign(**{"upper half": is_high.astype(float)}).reset_index(drop=True)
    cohort = CutRecipe(marker="upper half", **recipe.follow_up).apply(table)
    return Grouping(cohort, (0.0,), "prior")


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
