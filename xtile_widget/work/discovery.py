"""A discovery with the tables and the recipe that it came from. Each further request is a line of the log."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, list_all, quote
from xtile_widget.core.messages import Message, Option
from xtile_widget.core.parallel import OnProgress, Progress, part
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.data.columns import as_spelled, check_table
from xtile_widget.data.preparation import Preparation, Rule
from xtile_widget.data.preparing import prepare
from xtile_widget.data.rows import sheet_rows
from xtile_widget.data.samples.ids import has_ids, join_on_ids
from xtile_widget.data.samples.merging import raw_outcome
from xtile_widget.data.samples.symbols import Symbols, as_series
from xtile_widget.data.snapshots import check_unchanged, snapshot
from xtile_widget.signatures.cutpoint_scores import score_cohort, training_scores
from xtile_widget.signatures.discovery import Findings, run_discovery
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.fitting.subgroups import Subgroups
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.scoring.transfer import Transfer
from xtile_widget.signatures.wording import LOGS_METHOD
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.log import Call, Log, Recorded, Run
from xtile_widget.work.marker import Provenance
from xtile_widget.work.recipes import CutRecipe, SignatureRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.score_cuts import TransferRequest, endpoint_in, lacking_columns
from xtile_widget.work.scripts import assignment, script
from xtile_widget.work.stamps import Stamp, file_names, stamp_tables, subject_of

AnyAnalysis = TypeVar("AnyAnalysis", bound=Analysis)

_FURTHER_SEARCHES = ("important_genes", "subgroups", "validate")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoggedFindings(Findings):
    recipe: SignatureRecipe
    table: pd.DataFrame
    expression: pd.DataFrame | None
    log: Log
    member_lists: tuple[str, ...] = ()  # The names of subgroups that were given sample by sample, not by rules.
    symbol_table: pd.Series | None = None  # As given to `with_symbols`, for the script.
    reopened_at: Cell | None = None  # The pin of reopened work, which then serves where no cell is given.

    @classmethod
    def run(
        cls,
        recipe: SignatureRecipe,
        table: pd.DataFrame,
        expression: pd.DataFrame | None,
        report: OnProgress,
        log: Log | None = None,
    ) -> Self:
        study, subgroup = recipe.apply(table, expression)
        findings = replace(run_discovery(study, SearchOptions.from_mapping(vars(recipe)), report), subgroup=subgroup)
        table = snapshot(table, recipe.columns, holds_matrix=expression is None)
        expression = None if expression is None else snapshot(expression, holds_matrix=True)
        log = Log() if log is None else log
        return cls(**vars(findings), recipe=recipe, table=table, expression=expression, log=log)._logged()

    @classmethod
    def reopened(
        cls, saved: SavedWork, table: pd.DataFrame, expression: pd.DataFrame | None, report: OnProgress
    ) -> Self:
        """Whatever was run under the saved recipe is run again, where the table allows. The rest stays as recorded."""
        assert isinstance(saved.recipe, SignatureRecipe)
        tables = {"table": table, "expression": expression}
        is_changed = any(stamp.changes(tables[role]) for role, stamp in saved.tables.items())
        found = cls.run(saved.recipe, table, expression, part(report, 0, 0.5))
        own = [run.call for run in saved.runs if found._is_own(run)]
        for run in saved.runs:
            call, is_own = run.call, found._is_own(run)
            stage = (
                part(report, *(0.5 + 0.5 * (own.index(call) + end) / len(own) for end in (0, 1))) if is_own else False
            )
            if is_own and call.method == "important_genes":
                found.important_genes(call.option("max_rounds"), progress=stage)
            elif is_own and call.method == "subgroups" and call.stamps[0].changes(table) is None:
                found.subgroups(found._by_id(table)[[name for name, _ in call.stamps[0].columns]], progress=stage)
            elif not (is_own and call.method == "discover"):
                recorded = Recorded.of(run.result)
                found.log.add(
                    run.recipe,
                    call,
                    replace(recorded, caveat="on an earlier version of the table") if is_changed else recorded,
                )
        return replace(found, reopened_at=found.grid.check_cell(saved.pin.values[0]) if saved.pin else None)

    @property
    def has_labels_only(self) -> bool:
        """Whether the table is no more than the labels, as when they were given as a Series."""
        is_joined = self.expression is not None and self.recipe.labels is not None
        return is_joined and bool(self.table.columns.isin(self.recipe.columns).all())

    @property
    def files(self) -> str:
        return file_names(self.expression, self.table)

    @property
    def subject(self) -> str:
        """The outcome, the subgroup and the files."""
        return subject_of(self.study.outcome, self.subgroup, self.expression, self.table)

    def sentences(self) -> list[str]:
        headline, *rest = super().sentences()
        return [headline, f"Sought to predict {self.subject}.", *rest, *self._others()]

    def log_line(self) -> str:
        return Message(f"Discovery for {self.subject}: ", self.sentences()[0])

    def methods(self) -> list[str]:
        logs = [LOGS_METHOD] if self.recipe.log else []
        rows = ["One row was kept for each patient."] if self.recipe.one_row_each else []
        return [*logs, *rows, *super().methods(), *self._others()]

    def with_symbols(self, symbols: Symbols | None) -> Self:
        """The same discovery, showing each probe's gene symbol. No number changes."""
        return replace(super().with_symbols(symbols), symbol_table=as_series(symbols, "symbols"))

    def within(self, members: pd.Series, name: str = "a subgroup", *, progress: Progress = True) -> Self:
        """Discover again, with the same settings, in the samples for which `members` is True."""
        return super().within(members, name, progress=progress)._logged()

    def subgroups(self, by: pd.DataFrame | pd.Series, *, progress: Progress = True) -> Subgroups:
        """Discover again within each level of each column, and within their crossings.

        Parameters
        ----------
        by : DataFrame or Series
            The columns, by sample id.
        progress : bool or callable
            A bar, none, or a function that is given the share done.

        Returns
        -------
        signatures.Subgroups
            Each subgroup's `Discovery`, by name. No P allows for the number of subgroups.

        Examples
        --------
        >>> positive = found.subgroups(clinical["er"])["er = positive"]
        """
        result = super().subgroups(by, progress=progress)
        columns = by.to_frame() if isinstance(by, pd.Series) else by
        stamp = Stamp.of(columns, columns.columns)
        if stamp.reading_code is not None:
            is_indexed = self.recipe.sample_id is not None and columns.index.name == self.recipe.sample_id
            indexing = f".set_index({columns.index.name!r})" if is_indexed else ""
            stamp = replace(stamp, reading_code=f"{stamp.reading_code}{indexing}[{columns.columns.tolist()!r}]")
        self.log.add(self.recipe, self._call("subgroups", stamp), result)
        return result

    def important_genes(self, max_rounds: int = 20, *, progress: Progress = True) -> GeneList:
        """Remove the signature's genes and search again, until there is no signal.

        Parameters
        ----------
        max_rounds : int
            The most searches.
        progress : bool or callable
            A bar, none, or a function that is given the share done.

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
        self.log.add(self.recipe, self._call("important_genes", max_rounds=max_rounds), result)
        return result

    @property
    def further_runs(self) -> list[Run]:
        """The further searches that were asked of this very discovery."""
        runs = (run for run in self.log if self._is_own(run) and run.call.method in _FURTHER_SEARCHES)
        return [run for run in runs if run.result.concerns(self)]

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
        return self.run(recipe, table, self.expression, report, self.log).with_symbols(self.symbol_table)

    def hand_pin(self, cell: Cell | None) -> Cell | None:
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

    def endpoint(self, table: pd.DataFrame) -> dict[str, Any]:
        """The options that read the discovery's follow-up and covariates from `table`. Empty if it had only classes."""
        return endpoint_in(table, self.recipe, self.table)

    def cut_recipe(self, table: pd.DataFrame, options: dict[str, Any]) -> CutRecipe:
        """With the discovery's endpoint, unless `options` name an outcome."""
        check_table(table)
        if any(options.get(name) is not None for name in ("time", "event", "outcome")):
            return CutRecipe(**options)
        recipe = CutRecipe(**self.endpoint(table) | options)
        if lacking := lacking_columns(table, recipe):
            raise InputError(
                f"The table lacks {list_all(map(quote, lacking))}. To use another endpoint than that of the "
                "discovery, name ",
                Option("time"),
                " and ",
                Option("event"),
                ".",
            )
        return recipe

    def analysis(
        self,
        kind: type[AnyAnalysis],
        recipe: CutRecipe,
        table: pd.DataFrame,
        expression: pd.DataFrame | Transfer | None,
        cell: Cell | None,
        request: TransferRequest | None = None,
    ) -> AnyAnalysis:
        """The X-tile analysis of the score, which takes the place of the recipe's marker.

        With `request`, the `expression` is from another platform.
        """
        check_table(table)
        cell, given = self.hand_pin(cell), snapshot(table, recipe.columns)
        if isinstance(expression, pd.DataFrame):
            check_table(expression)
            expression = snapshot(expression, holds_matrix=True)
        sample_id = recipe.sample_id
        if sample_id is None and expression is None and as_spelled(table, self.recipe.sample_id) in table.columns:
            sample_id = self.recipe.sample_id
        steps = Preparation.from_mapping(recipe.arguments() | {"sample_id": sample_id, "one_row_each": None})
        prepared = prepare(table, steps)
        transferred = None if request is None else request.apply(self.signature_at(cell), expression)
        times = raw_outcome(prepared.table, recipe)
        scored = score_cohort(
            self, prepared, expression if transferred is None else transferred, cell, recipe.patient, times
        )

        def opening() -> list[str]:
            columns = [
                *recipe.columns,
                *filter(None, [sample_id]),
                *(self.study.features if expression is None else []),
            ]
            lines = {"cohort": Stamp.of(given, columns).script_line("cohort")}
            if isinstance(expression, Transfer):
                lines["transferred"] = "# `transferred` is the result of `transfer` that was analysed."
            elif expression is not None:
                lines["cohort_expression"] = Stamp.of_matrix(expression).script_line("cohort_expression")
            given_as, transfer_lines = list(lines), []
            if request is not None:
                given_as, transfer_lines = (
                    ["cohort", "transferred"],
                    request.script_lines(self.signature_at(cell), cell),
                )
            options = replace(recipe, marker=None).arguments() | ({"cell": cell} if cell else {})
            call = assignment("analysis", "found.xtile", given_as, options)
            return [*self._opening(), *lines.values(), *transfer_lines, call]

        descriptive = scored.caution or recipe.descriptive
        of_score = replace(recipe, marker=scored.marker, descriptive=descriptive, sample_id=None)
        cut_table = scored.table
        if scored.fitted is not None:
            cohort = of_score.apply(cut_table)
            cut_table = scored.rescaled_among(cohort.prepared.rows[cohort.patients.row])
        analysis = kind.of(cut_table, of_score)
        line = f"X-tile analysis of {analysis.subject}{', for a cell that the analyst selected' if cell else ''}"
        call = self._call("xtile", line, cell=cell, descriptive=bool(descriptive))
        self.log.add(self.recipe, call, Recorded("X-tile", line, (line,), (), None))
        count = sum(run.call.method == "xtile" and not run.call.option("descriptive") for run in self.log)
        others = [f"In all {count} X-tile analyses of scores were tested; no P value is corrected for that number."]
        notes = (
            f"The signature predicts {self.subject}.",
            *(["The signature was selected by the analyst."] if cell else []),
            *scored.notes,
            *(others if count > 1 and not descriptive else []),
        )
        analysis.provenance = Provenance(notes, opening)
        return analysis

    def code(self, cell: Cell | None = None) -> str:
        """A short script that gives the numbers again, with the signature of `cell` if that is pinned."""
        cell = self.hand_pin(cell)
        calls = [Call.of("signature_at", cell)] if cell and self.signature and self.grid.sizes[cell] else []
        for run in self.further_runs:
            calls.append(replace(run.call, options=tuple(each for each in run.call.options if each[0] != "within")))
        return script([*self._opening(), "print(found)"], "found", calls)

    def saved_work(self, cell: Cell | None = None) -> SavedWork:
        if self.member_lists:
            raise InputError(
                f"The subgroup {quote(self.member_lists[-1])} is a list of samples, which saved work never holds. "
                "Save the whole discovery, or give the subgroup as rules with ",
                Option("where"),
                ".",
            )
        cell = self.hand_pin(cell)
        return SavedWork(self.recipe, self._stamps(), cell and Call.of("signature_at", cell), tuple(self.log))

    def save(self, path: FilePath, cell: Cell | None = None) -> Path:
        """Write the recipe, the pinned `cell` and the log as JSON, for `reopen`. The file holds no patient's row."""
        return write_whole(path, self.saved_work(cell).to_json().encode())

    def _rerun(self, kept: np.ndarray, name: str, report: OnProgress) -> Self:
        return replace(super()._rerun(kept, name, report), member_lists=(*self.member_lists, name), reopened_at=None)

    @property
    def _members_mark(self) -> tuple[object, ...] | None:
        """Two lists of samples may bear one name, so their sizes and results tell them apart in the log."""
        return (*self.member_lists, len(self.samples), self.nested, self.nested_se) if self.member_lists else None

    def _call(self, method: str, *values: Any, **options: Any) -> Call:
        return Call.of(method, *values, within=self._members_mark, **options)

    def _is_own(self, run: Run) -> bool:
        return run.recipe == self.recipe and run.call.option("within") == self._members_mark

    def _logged(self) -> Self:
        self.log.add(self.recipe, self._call("discover"), Recorded.of(self))
        return self

    def _others(self) -> list[str]:
        count = sum(run.call.method == "discover" for run in self.log)
        sentence = (
            f"In all {count} discoveries were run on these data, with other outcomes, subgroups or settings; "
            f"neither P nor the {self.measure} is corrected for that number."
        )
        return [sentence] if count > 1 else []

    def _by_id(self, table: pd.DataFrame) -> pd.DataFrame:
        return prepare(table, Preparation(sample_id=self.recipe.sample_id)).table

    def _stamps(self) -> dict[str, Stamp]:
        return stamp_tables(self.table, self.expression, self.recipe.columns, self.recipe.features)

    def _opening(self) -> list[str]:
        stamps = self._stamps()
        tables = ["table"] if self.expression is None else ["expression", "table=table"]
        if self.has_labels_only:
            # A file's other columns would be looked for among the genes, as they were not here.
            tables[1] += f"[{self.table.columns.tolist()!r}]"
        lines = [stamp.script_line(role) for role, stamp in stamps.items()]
        if self.symbol_table is not None:
            lines.append(Stamp.of_symbols(self.symbol_table).script_line("symbols"))
            tables.append("symbols=symbols")
        lines.append(assignment("found", "xt.discover", tables, self.recipe.arguments()))
        for name in self.member_lists:
            lines += [f"# `members` is True for the samples in {name!r}.", f"found = found.within(members, {name!r})"]
        return lines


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
