"""A discovery with the tables and the recipe that it came from. Each further request enters its log."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.execution.parallel import OnProgress, Progress, part, reporting, silent
from xtile_widget.core.messages import Message, Option
from xtile_widget.core.saving import FilePath
from xtile_widget.data.columns import as_spelled
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import prepare
from xtile_widget.data.rows import sheet_rows
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.data.samples.symbols import Symbols, as_series
from xtile_widget.data.snapshots import check_unchanged, snapshot
from xtile_widget.data.values.rules import Rule
from xtile_widget.signatures.cutpoint_scores import training_scores
from xtile_widget.signatures.discovery import Findings, run_discovery
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scoring.source import Genes, Source
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.signatures.subgroups import Subgroups, discover_in_subgroups
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.signatures.wording import LOGS_METHOD
from xtile_widget.work.base import Work
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.marker import Provenance
from xtile_widget.work.cut.search import CutPointSearch
from xtile_widget.work.fingerprints import TableFingerprint, Tables, subject_of
from xtile_widget.work.log import Call, Log, Recorded, Run
from xtile_widget.work.recipes import CutRecipe, SignatureRecipe
from xtile_widget.work.saving import REPEATABLE, SavedWork
from xtile_widget.work.scripts import assignment
from xtile_widget.work.signature.scores import endpoint_options, score_table, score_validation_cohort
from xtile_widget.work.signature.validation import ValidationWork, cohort_tables

AnyAnalysis = TypeVar("AnyAnalysis", bound=Analysis)

_ROUNDS = 20  # The default number of searches for important genes.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DiscoveryWork(Findings, Work):
    function, variable, method, plural = "xt.discover", "found", "discover", "discoveries"
    has_optional_symbols = True
    validation_type: ClassVar[type[ValidationWork]] = ValidationWork

    recipe: SignatureRecipe
    table: pd.DataFrame
    expression: pd.DataFrame | None
    log: Log
    member_lists: tuple[str, ...] = ()  # The names of subgroups that were given sample by sample, not by rules.
    symbol_table: pd.Series | None = None  # As given to `with_symbols`, for the script.
    reopened_at: Cell | None = None  # The pin of reopened work, which then serves where no cell is given.

    @classmethod
    def run(cls, recipe: SignatureRecipe, tables: Tables, report: OnProgress = silent, log: Log | None = None) -> Self:
        table, expression = tables["table"], tables.get("expression")
        recipe = recipe.with_formulas_for(table.columns)
        study, subgroup = recipe.apply(table, expression)
        findings = replace(run_discovery(study, SearchOptions.from_mapping(vars(recipe)), report), subgroup=subgroup)
        table = snapshot(table, recipe.columns, holds_matrix=expression is None)
        expression = None if expression is None else snapshot(expression, holds_matrix=True)
        log = Log() if log is None else log
        found = cls(**vars(findings), recipe=recipe, table=table, expression=expression, log=log)._recorded()
        return found if tables.get("symbols") is None else found.with_symbols(tables["symbols"])

    @property
    def tables(self) -> Tables:
        return {"expression": self.expression, "table": self.table, "symbols": self.symbol_table}

    @property
    def has_labels_only(self) -> bool:
        """Whether the table is no more than the labels, as when they were given as a Series."""
        is_joined = self.expression is not None and self.recipe.labels is not None
        return is_joined and bool(self.table.columns.isin(self.recipe.columns).all())

    @property
    def subject(self) -> str:
        """The outcome, the subgroup and the files."""
        return subject_of(self.study.outcome, self.subgroup, self.expression, self.table)

    def sentences(self) -> list[str]:
        headline, *rest = super().sentences()
        return [
            headline,
            f"Sought to predict {self.subject}.",
            *rest,
            *self.multiplicity_sentences(),
            *self.unrepeated_sentences(),
        ]

    def log_line(self) -> str:
        return Message(f"Discovery for {self.subject}: ", self.sentences()[0])

    def methods(self) -> list[str]:
        logs = [LOGS_METHOD] if self.recipe.log else []
        rows = ["One row was kept for each patient."] if self.recipe.one_row_each else []
        return [*logs, *rows, *super().methods(), *self.multiplicity_sentences()]

    def with_symbols(self, symbols: Symbols | None) -> Self:
        """The same discovery, showing each probe's gene symbol. No number changes."""
        return replace(super().with_symbols(symbols), symbol_table=as_series(symbols, "symbols"))

    def within(self, members: pd.Series, name: str = "a subgroup", *, progress: Progress = True) -> Self:
        """Discover again, with the same settings, in the samples for which `members` is True."""
        return super().within(members, name, progress=progress)._recorded()

    def subgroups(self, by: pd.DataFrame | pd.Series, *, progress: Progress = True) -> Subgroups:
        """Discover again within each level of each column, and within their crossings.

        Parameters
        ----------
        by : DataFrame or Series
            The columns, by sample id.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

        Returns
        -------
        signatures.Subgroups
            Each subgroup's `Discovery`, by name. No P allows for the number of subgroups.

        Examples
        --------
        >>> positive = found.subgroups(clinical["er"])["er = positive"]
        """
        result = discover_in_subgroups(self, by, progress)
        columns = by.to_frame() if isinstance(by, pd.Series) else by
        fingerprint = TableFingerprint.of(columns, columns.columns)
        if fingerprint.reading_code is not None:
            is_indexed = self.recipe.sample_id is not None and columns.index.name == self.recipe.sample_id
            indexing = f".set_index({columns.index.name!r})" if is_indexed else ""
            fingerprint = replace(
                fingerprint, reading_code=f"{fingerprint.reading_code}{indexing}[{columns.columns.tolist()!r}]"
            )
        return self.record(self._call("subgroups", fingerprint), result)

    def important_genes(self, max_rounds: int = _ROUNDS, *, progress: Progress = True) -> GeneList:
        """Remove the signature's genes and search again, until there is no signal.

        Parameters
        ----------
        max_rounds : int
            The most searches.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.

        Returns
        -------
        signatures.GeneList
            The genes of every round.

        References
        ----------
        Cheng J et al. BMC Syst Biol 2013;7(Suppl 4):S2.

        Examples
        --------
        >>> genes = found.important_genes(max_rounds=2).genes
        """
        result = super().important_genes(max_rounds, progress=progress)
        return self.record(self._call("important_genes", max_rounds=max_rounds), result)

    @property
    def further_runs(self) -> list[Run]:
        """The further searches and the validations of this very discovery."""
        return [run for run in self.runs if run.call.method in REPEATABLE and run.result.concerns(self)]

    @property
    def gene_list(self) -> GeneList | None:
        """The important genes, once they have been sought."""
        return next((run.result for run in self.further_runs[::-1] if isinstance(run.result, GeneList)), None)

    def under_rules(self, where: Iterable[Rule], clinical: pd.DataFrame, report: OnProgress) -> Self:
        """Discover again with other rules for who is included. `clinical` has the columns that they name."""
        recipe, table = replace(self.recipe, where=tuple(where)), self.table
        for name in dict.fromkeys(rule.column for rule in recipe.where):
            if as_spelled(table, name) not in table.columns:
                table = with_column(table, name, clinical[name])
                table.attrs = table.attrs | clinical.attrs
        return self.run(recipe, {**self.tables, "table": table}, report, self.log)

    def selected_cell(self, cell: Cell | None) -> Cell | None:
        """The cell, or else that of reopened work, unless it is the tuned one."""
        cell = self.reopened_at if cell is None else self.grid.check_cell(cell)
        return None if cell == self.grid.best else cell

    def score_table(self, cell: Cell | None) -> pd.DataFrame:
        """Each training sample's label and out-of-fold score, on the signature's scale, by id or with its own row."""
        scores = self.labels.to_frame().assign(score=training_scores(self, cell)["score"].to_numpy())
        if has_ids(scores.index):
            return scores.rename_axis(scores.index.name or "sample")
        check_unchanged(self.table)
        rows = self.table.iloc[self.study.rows].reset_index(drop=True)
        table = pd.concat([rows, scores.reset_index(drop=True)], axis=1)
        in_file = sheet_rows(self.table)
        if in_file is not None and (numbers := in_file.numbers()).size == len(self.table):
            return table.set_axis(pd.Index(numbers[self.study.rows], name="row in file")).sort_index()
        return table.set_axis(pd.Index(self.study.rows + 1, name="data row")).sort_index()

    def validate(
        self,
        expression: pd.DataFrame,
        table: pd.DataFrame | None = None,
        *,
        symbols: Symbols | None = None,
        source_symbols: Symbols | None = None,
        cell: Cell | None = None,
        progress: Progress = True,
        **options: Any,
    ) -> Any:
        """Test the signature in patients who took no part in its discovery, on any platform.

        Parameters
        ----------
        expression, table : DataFrame
            The new cohort, joined on sample id. Without `table`, `expression` holds the outcome too.
        symbols, source_symbols : Series or dict, optional
            The gene symbol of each probe of the new cohort, and of a discovery that was given none.
        cell : (int, int), optional
            A cell of the grid, whose signature is used in place of the tuned one.
        progress : bool or callable
            A bar, none, or a function that is given the fraction that is done.
        **options
            `time` and `event`, or `labels`, and the others in `help(signatures.validate)`. With `rule="paper"` the
            score is made of all the important genes, which are sought first.

        Returns
        -------
        signatures.Validation
            With `accuracy`, `random_genes`, `added_value` and `coverage`.

        Examples
        --------
        >>> checked = found.validate(new_expression, new_clinical, time="years", event="relapse", clinical="size")
        >>> checked.added_value.p < 0.05
        True
        """
        tables = cohort_tables(expression, table, symbols, source_symbols)
        with reporting(progress, "Validating") as report:
            return self.validate_tables(ValidationRecipe(**options), tables, cell, report)

    def validate_tables(
        self, recipe: ValidationRecipe, tables: Tables, cell: Cell | None, report: OnProgress
    ) -> ValidationWork:
        cell = None if recipe.rule == "paper" else self.selected_cell(cell)
        signature = self.signature_at(cell)
        genes: Genes = signature
        if recipe.rule == "paper":
            genes = self.evaluate(self._call("important_genes", max_rounds=_ROUNDS), part(report, 0, 0.9))
            report = part(report, 0.9, 1)
        source = replace(
            Source.of(genes, recipe.rule, tables.get("source_symbols"), signature), training=self.study.records
        )
        validation = self.validation_type.of(source, recipe, tables, report, genes=genes, log=self.log, discovery=self)

        cohort = dict(validation.cohort)
        leading = [cohort.pop(role) for role in ("expression", "table") if role in cohort]
        call = self._call("validate", *leading, **validation.recipe.arguments(), **cohort, cell=cell)
        return self.record(call, replace(validation, call=call.without("within")))

    def endpoint_for(self, patients: pd.DataFrame | ValidationWork) -> dict[str, Any]:
        """The options that read follow-up and covariates for an X-tile analysis of the score in these patients."""
        if isinstance(patients, pd.DataFrame):
            return endpoint_options(patients, self.recipe, self.table)
        if patients.recipe.labels is not None:
            return {}
        covariates = patients.recipe.clinical if patients.is_added_value_primary else ()
        linear = patients.recipe.linear if covariates else ()
        return patients.recipe.follow_up | {"adjust_for": covariates, "linear": linear}

    def score_analysis(
        self,
        kind: type[AnyAnalysis],
        recipe: CutRecipe,
        patients: pd.DataFrame | ValidationWork,
        expression: pd.DataFrame | Transfer | None,
        cell: Cell | None,
    ) -> AnyAnalysis:
        """The X-tile analysis of the score, which takes the place of the recipe's marker. It has a log of its own."""
        if isinstance(patients, ValidationWork):
            if not any(run.result is patients and self.owns(run) for run in self.log.history):
                raise InputError("That validation belongs to another discovery.")
            cell, scored = patients.call.option("cell"), score_validation_cohort(patients)
        else:
            cell, steps = self.selected_cell(cell), recipe
            if (
                recipe.sample_id is None
                and expression is None
                and as_spelled(patients, self.recipe.sample_id) in patients
            ):
                steps = replace(recipe, sample_id=self.recipe.sample_id)
            scored = score_table(self, self.opening_lines, steps, patients, expression, cell)

        table, descriptive = scored.cohort.table, scored.cohort.caution or recipe.descriptive
        of_score = replace(recipe, marker=scored.cohort.marker, descriptive=descriptive, sample_id=None)
        cohort = of_score.apply(table)
        if scored.cohort.fitted is not None:
            cohort = of_score.apply(scored.cohort.rescaled_among(cohort.prepared.rows[cohort.patients.row]))
        analysis = kind.of(CutPointSearch(cohort), provenance=Provenance())

        selected = ", for a cell that the analyst selected" if cell else ""
        line = f"X-tile analysis of {analysis.subject} ({count_of(analysis.n, 'patient')}){selected}"
        digest = analysis.fingerprints()["table"].digest  # Two cohorts may have one description.
        call = self._call("xtile", line, patients=digest, cell=cell, descriptive=bool(descriptive))
        self.record(call, Recorded("X-tile", line, (line,), (), None))
        tested = sum(run.call.method == "xtile" and not run.call.option("descriptive") for run in self.log)
        notes = (
            f"The discovery sought to predict {self.subject}.",
            *(["The signature was selected by the analyst."] if cell else []),
            *scored.cohort.notes,
            *([] if descriptive else self.multiplicity_sentences({"X-tile analyses of scores": tested})),
        )
        options = replace(recipe, marker=None).arguments() | ({"cell": cell} if cell else {})
        last_line = assignment("analysis", "found.xtile", scored.arguments, options)
        analysis.provenance = Provenance(notes, lambda: [*scored.lines(), last_line])
        return analysis

    def pin_call(self, cell: Cell | None) -> Call | None:
        return (cell := self.selected_cell(cell)) and Call.of("signature_at", cell)

    def code(self, cell: Cell | None = None) -> str:
        """A short script that gives the results again, with the signature of `cell` if that is pinned."""
        pin = self.pin_call(cell)
        pinned = [pin] if pin and self.signature and self.grid.sizes[pin.values[0]] else []
        live = (run.call for run in self.further_runs if not isinstance(run.result, Recorded))
        return self.script([*pinned, *(call.without("within") for call in live)])

    def opening_lines(self, *leading: str) -> list[str]:
        *lines, definition = super().opening_lines()
        if self.has_labels_only:
            # The file's other columns would be looked for among the genes, as they were not here.
            lines.append(f"table = table[{self.table.columns.tolist()!r}]")
        lines.append(definition)
        for name in self.member_lists:
            lines += [f"# `members` is True for the samples in {name!r}.", f"found = found.within(members, {name!r})"]
        return lines

    def saved_work(self, pin: Call | None = None) -> SavedWork:
        if self.member_lists:
            raise InputError(
                f"The subgroup {quote(self.member_lists[-1])} is a list of samples, which saved work never holds. "
                "Save the whole discovery, or give the subgroup as rules with ",
                Option("where"),
                ".",
            )
        return super().saved_work(pin or self.pin_call(None))

    def save(self, path: FilePath, cell: Cell | None = None) -> Path:
        """Write the recipe, the pinned `cell` and the log as JSON, for `reopen`. The file holds no patient's row."""
        return replace(self, reopened_at=self.selected_cell(cell)).saved_work().save(path)

    @classmethod
    def run_saved(cls, saved: SavedWork, tables: Tables, report: OnProgress, log: Log) -> Self:
        found = super().run_saved(saved, tables, report, log)
        # The columns that define subgroups are part of the clinical table.
        for fingerprint in (run.call.values[0] for run in log if run.call.method == "subgroups"):
            if fingerprint.changes(tables["table"]) is None:
                by_id = prepare(tables["table"], Preparation(sample_id=found.recipe.sample_id)).table
                log.tables[fingerprint] = by_id[[name for name, _ in fingerprint.columns]]
        return found

    def restored(self, saved: SavedWork) -> Self:
        return replace(self, reopened_at=self.grid.check_cell(saved.pin.values[0]) if saved.pin else None)

    def owns(self, run: Run) -> bool:
        return super().owns(run) and run.call.option("within") == self._members_mark

    def _recorded(self) -> Self:
        # What the summary says of the log is no part of the result, and would soon be out of date.
        texts = Recorded.of(self).texts[: 1 + len(Findings.sentences(self))]
        self.record(self._call(self.method), replace(Recorded.of(self), texts=texts))
        return self

    def rerun_in(self, kept: np.ndarray, name: str, report: OnProgress) -> Self:
        return replace(super().rerun_in(kept, name, report), member_lists=(*self.member_lists, name), reopened_at=None)

    @property
    def _members_mark(self) -> tuple[object, ...] | None:
        """Two lists of samples may bear one name, so their sizes and results tell them apart in the log."""
        return (*self.member_lists, len(self.samples), self.nested, self.nested_se) if self.member_lists else None

    def _call(self, method: str, *values: Any, **options: Any) -> Call:
        return Call.of(method, *values, within=self._members_mark, **options)


def with_column(table: pd.DataFrame, name: Hashable, column: pd.Series) -> pd.DataFrame:
    """A copy of the table with one more column, which is matched by sample id."""
    if not column.index.equals(table.index):
        if has_ids(table.index) or has_ids(column.index):
            join = join_on_ids(table.index, column.index, ("table", f"column {quote(name)}"))
            column = column.iloc[join.right].set_axis(join.left).reindex(range(len(table)))
        else:
            column = column.reindex(table.index)
    check_unchanged(table)
    wider = table.copy(deep=False)
    wider[name] = column.array
    return wider
