"""A screen with the tables and the recipe that it came from."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.execution.parallel import OnProgress, Progress, reporting, silent
from xtile_widget.core.results import is_bound
from xtile_widget.cutpoints.screening.markers import Markers
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.cutpoints.screening.replication import Replication, hit_rows, replicate
from xtile_widget.cutpoints.screening.screen import Screen, run_screen
from xtile_widget.cutpoints.screening.significance import FDR
from xtile_widget.data.matching.options import SecondTableOptions
from xtile_widget.data.samples.symbols import Symbols, as_series, matched_symbols
from xtile_widget.work.base import Work
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.marker import Provenance
from xtile_widget.work.cut.search import CutPointSearch
from xtile_widget.work.fingerprints import TableFingerprint, Tables, subject_of
from xtile_widget.work.log import Call, Log, Recorded
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.replicating import read_second, second_recipe
from xtile_widget.work.saving import SavedWork

AnyAnalysis = TypeVar("AnyAnalysis", bound=Analysis)


@dataclass(frozen=True, eq=False)
class Screening(Work):
    """`reopened_at` is the marker that was open when the work was saved."""

    function, variable, method, plural = "xt.screen", "hits", "screen", "screens"
    has_optional_symbols = True

    recipe: ScreenRecipe
    screen: Screen
    log: Log
    symbols: pd.Series | None = None
    reopened_at: Hashable | None = None

    @classmethod
    def run(cls, recipe: ScreenRecipe, tables: Tables, report: OnProgress = silent, log: Log | None = None) -> Self:
        recipe = recipe.with_formulas_for(tables["table"].columns)
        markers, symbols = recipe.apply(tables["table"], tables.get("expression")), tables.get("symbols")
        if symbols is not None:
            matched_symbols(markers.names, symbols)  # The wrong table is refused before the long work.
        screen = run_screen(markers, recipe.cuts, recipe.permutations, recipe.seed, report)
        screening = cls(recipe, screen, Log() if log is None else log)
        screening.record(Call(cls.method), Recorded.of(screen))
        return screening.with_symbols(symbols)

    def restored(self, saved: SavedWork) -> Self:
        is_open = saved.pin is not None and saved.pin.values[0] in self.screen.table.index
        return replace(self, reopened_at=saved.pin.values[0]) if saved.pin and is_open else self

    @property
    def tables(self) -> Tables:
        markers = self.screen.source
        return {"expression": markers.expression, "table": markers.prepared.whole, "symbols": self.symbols}

    def with_symbols(self, symbols: Symbols | None) -> Self:
        return replace(self, screen=self.screen.with_symbols(symbols), symbols=as_series(symbols))

    @property
    def subject(self) -> str:
        return _subject(self.screen.source, self.tables["expression"], self.tables["table"])

    def replicate(
        self,
        expression: pd.DataFrame,
        table: pd.DataFrame | None = None,
        *,
        symbols: Symbols | None = None,
        progress: Progress = True,
        **given: Any,
    ) -> Replication:
        """`given` has the options of the replication, and those of the recipe in which the second cohort differs."""
        matrix, table = (None, expression) if table is None else (expression, table)
        first, options = self.screen.source, ReplicationOptions.from_mapping(given)
        hit_rows(self.screen, options)
        stated = {name: value for name, value in given.items() if name not in options.declarations()}
        recipe = second_recipe(first, table, stated)
        second = read_second(first, recipe, table, matrix)
        genes = None if symbols is None else matched_symbols(second.names, symbols)
        with reporting(progress, "Replicating") as report:
            result = replicate(self.screen, second, genes, options, _subject(second, matrix, table), report)

        if matrix is None:
            tables = [TableFingerprint.of(table, [*recipe.columns, *result.table["second_marker"].dropna()])]
        else:
            tables = [TableFingerprint.of_matrix(matrix), TableFingerprint.of(table, recipe.columns)]
        ours, theirs = self.recipe.arguments(), recipe.arguments()
        arguments = {name: theirs.get(name, getattr(recipe, name)) for name in stated if name in ours | theirs}
        arguments |= SecondTableOptions.from_mapping(stated).arguments()
        if (series := as_series(symbols)) is not None:
            arguments["symbols"] = TableFingerprint.of_symbols(series)
        call = Call.of("replicate", *tables, **arguments, **options.arguments())
        # An option that was given as None withdraws the screen's own.
        withdrawn = tuple((name, None) for name, value in arguments.items() if value is None)
        return self.record(replace(call, options=call.options + withdrawn), result)

    def sentences(self) -> list[str]:
        headline, *rest = self.screen.sentences()
        return [
            f"{headline}, against {self.subject}",
            *rest,
            *self.multiplicity_sentences(),
            *self._replication_lines(),
            *self.unrepeated_sentences(),
        ]

    def analysis(self, row: int, kind: type[AnyAnalysis]) -> AnyAnalysis:
        """The analysis of one row's marker. Its report says that it came from a screen."""
        screen, marker = self.screen, int(self.screen.markers[row])
        name = screen.source.names[marker]
        against = f"The screen was against {self.subject}."
        provenance = Provenance(
            (screen.standing(row), against, *screen.source.scale_notes, *self.multiplicity_sentences()),
            lambda: [*self.opening_lines(), f"analysis = hits.analysis({name!r})"],
            screen.labels[row],
            q if (q := float(screen.table["q"].iat[row])) >= FDR else None,
        )
        cohort = self.recipe.for_marker(name).apply(screen.source.table_for(marker))
        analysis = kind.of(CutPointSearch(cohort), self.log, provenance, self.recipe)
        analysis.repeat()
        return analysis

    def flat_frame(self) -> pd.DataFrame:
        """The table for a spreadsheet, which must itself say what was screened and which P values are only bounds."""
        table = self.screen.flat_frame()
        pairs = zip(table["p"], table["permutations"], strict=True)
        words = [None if np.isnan(p) else "at most (≤)" if is_bound(p, drawn) else "equal to" for p, drawn in pairs]
        table.insert(table.columns.tolist().index("p"), "p_and_q_are", words)
        return table.assign(against=self.subject)

    def _replication_lines(self) -> list[str]:
        """Every replication that was tried, because no q value allows for the choice among them."""
        return [
            f"In the log, replication {number}"
            f"{', as saved' if isinstance(run.result, Recorded) else ''}: {run.result.log_line()}."
            for number, run in enumerate((run for run in self.runs if run.call.method == "replicate"), start=1)
        ]


def _subject(markers: Markers, *tables: pd.DataFrame | None) -> str:
    return subject_of(markers.outcome.subject, markers.prepared.subgroup, *tables)
