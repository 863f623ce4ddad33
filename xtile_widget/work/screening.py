"""A screen with the tables and the recipe that it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.messages import Option
from xtile_widget.core.parallel import OnProgress
from xtile_widget.core.results import is_bound
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.cutpoints.screening.markers import Markers
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.cutpoints.screening.replication import Replication, hit_rows, replicate
from xtile_widget.cutpoints.screening.screen import Screen, run_screen
from xtile_widget.cutpoints.screening.significance import FDR
from xtile_widget.data.samples.symbols import Symbols, as_series, matched_symbols
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.log import Call, Log, Recorded, Run
from xtile_widget.work.marker import Provenance
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.replicating import read_second, second_recipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.scripts import assignment, script
from xtile_widget.work.stamps import Stamp, stamp_tables, subject_of

AnyAnalysis = TypeVar("AnyAnalysis", bound=Analysis)


@dataclass(frozen=True, eq=False)
class Screening:
    recipe: ScreenRecipe
    table: pd.DataFrame
    expression: pd.DataFrame | None
    screen: Screen
    log: Log
    symbols: pd.Series | None = None

    @classmethod
    def run(
        cls,
        recipe: ScreenRecipe,
        table: pd.DataFrame,
        expression: pd.DataFrame | None,
        report: OnProgress,
        log: Log | None = None,
        symbols: Symbols | None = None,
    ) -> Self:
        markers = recipe.apply(table, expression)
        if symbols is not None:
            matched_symbols(markers.names, symbols)  # The wrong table is refused before the long work.
        screen = run_screen(markers, recipe.cuts, recipe.permutations, recipe.seed, report)
        log = Log() if log is None else log
        log.add(recipe, Call("screen"), Recorded.of(screen))
        return cls(recipe, markers.prepared.whole, markers.expression, screen, log).with_symbols(symbols)

    @classmethod
    def reopened(
        cls, saved: SavedWork, table: pd.DataFrame, expression: pd.DataFrame | None, report: OnProgress
    ) -> Self:
        assert isinstance(saved.recipe, ScreenRecipe)
        return cls.run(saved.recipe, table, expression, report, Log(saved.runs))

    def with_symbols(self, symbols: Symbols | None) -> Self:
        return replace(self, screen=self.screen.with_symbols(symbols), symbols=as_series(symbols))

    @property
    def subject(self) -> str:
        return _subject(self.screen.source, self.expression, self.table)

    def replicate(
        self,
        table: pd.DataFrame,
        expression: pd.DataFrame | None,
        symbols: Symbols | None,
        given: Mapping[str, Any],
        report: OnProgress,
    ) -> Replication:
        """`given` has the options of the replication, and those of the recipe in which the second cohort differs."""
        first, options = self.screen.source, ReplicationOptions.from_mapping(given)
        hit_rows(self.screen, options)
        told = {name: value for name, value in given.items() if name not in options.declarations()}
        recipe = second_recipe(first, table, told)
        second = read_second(first, recipe, table, expression)
        if isinstance(second.outcome, Survival) and recipe.max_time and recipe.max_time == self.recipe.max_time:
            second.outcome.refuse_other_unit(first, second, Option("max_time", recipe.max_time))
        genes = None if symbols is None else matched_symbols(second.names, symbols)
        result = replicate(self.screen, second, genes, options, _subject(second, expression, table), report)

        stamps = [] if expression is None else [Stamp.of_matrix(expression)]
        columns = [*recipe.columns, *(result.table["second_marker"].dropna() if expression is None else ())]
        stamps.append(Stamp.of(table, columns))
        ours, theirs = self.recipe.arguments(), recipe.arguments()
        arguments = {name: theirs.get(name, getattr(recipe, name)) for name in told if name in ours | theirs}
        if (series := as_series(symbols)) is not None:
            arguments["symbols"] = Stamp.of_symbols(series)
        call = Call.of("replicate", *stamps, **arguments, **options.arguments())
        # An option that was given as None takes back the screen's own.
        undone = tuple((name, None) for name, value in arguments.items() if value is None)
        self.log.add(self.recipe, replace(call, options=call.options + undone), result)
        return result

    def replications(self) -> list[Run]:
        return [run for run in self.log.under(self.recipe) if run.call.method == "replicate"]

    def sentences(self) -> list[str]:
        headline, *rest = self.screen.sentences()
        return [f"{headline}, against {self.subject}", *rest, *self._others(), *self._replication_lines()]

    def analysis(self, row: int, kind: type[AnyAnalysis]) -> AnyAnalysis:
        """One row's marker alone. Its report says that it came from a screen."""
        screen, marker = self.screen, int(self.screen.markers[row])
        name = screen.source.names[marker]
        against = f"The screen was against {self.subject}."
        provenance = Provenance(
            (screen.standing(row), against, *screen.source.scale_notes, *self._others()),
            lambda: [*self._opening(), f"analysis = hits.analysis({name!r})"],
            screen.labels[row],
            q if (q := float(screen.table["q"].iat[row])) >= FDR else None,
        )
        analysis = kind.of(screen.source.table_for(marker), self.recipe.for_marker(name), self.log, provenance)
        analysis.repeat_recorded()
        return analysis

    def flat_frame(self) -> pd.DataFrame:
        """For a spreadsheet, which must say by itself what was screened and which figures are only bounds."""
        table = self.screen.flat_frame()
        pairs = zip(table["p"], table["permutations"], strict=True)
        words = [None if np.isnan(p) else "at most (≤)" if is_bound(p, drawn) else "equal to" for p, drawn in pairs]
        table.insert(table.columns.tolist().index("p"), "p_and_q_are", words)
        return table.assign(against=self.subject)

    def code(self) -> str:
        lines = [*self._opening(), "print(hits)"]
        for call in (run.call for run in self.replications() if isinstance(run.result, Replication)):
            variables = dict(zip(call.values[::-1], ["second_table", "second_expression"], strict=False))
            variables |= {stamp: "second_symbols" for stamp in call.stamps if stamp not in variables}
            lines += [stamp.script_line(variable) for stamp, variable in variables.items()]
            lines.append(f"print({call.code('hits', variables)})")
        return script(lines, "hits", [])

    def saved_work(self, marker: object = None) -> SavedWork:
        """`marker` is the one that is open, if any."""
        return SavedWork(
            self.recipe, self._stamps(), None if marker is None else Call.of("marker", marker), tuple(self.log)
        )

    def save(self, path: FilePath) -> Path:
        return write_whole(path, self.saved_work().to_json().encode())

    def _replication_lines(self) -> list[str]:
        """Every one that was tried, since no q allows for the choice among them."""
        return [
            f"In the log, replication {number}"
            f"{', as saved' if isinstance(run.result, Recorded) else ''}: {run.result.log_line()}."
            for number, run in enumerate(self.replications(), start=1)
        ]

    def _others(self) -> list[str]:
        count = len({replace(run.recipe, time_unit=None) for run in self.log if run.call.method == "screen"})  # type: ignore[call-arg]
        sentence = f"In all {count} screens were run on these files; q is not corrected for that number."
        return [sentence] if count > 1 else []

    def _stamps(self) -> dict[str, Stamp]:
        return stamp_tables(self.table, self.expression, self.recipe.columns, self.recipe.features)

    def _opening(self) -> list[str]:
        stamps = self._stamps()
        arguments = {"cuts": self.recipe.cuts} | self.recipe.arguments()
        lines, tables = [stamp.script_line(role) for role, stamp in stamps.items()], list(stamps)
        if self.symbols is not None:
            lines.append(Stamp.of_symbols(self.symbols).script_line("symbols"))
            tables.append("symbols=symbols")
        return [*lines, assignment("hits", "xt.screen", tables, arguments)]


def _subject(markers: Markers, *tables: pd.DataFrame | None) -> str:
    return subject_of(markers.outcome.subject, markers.prepared.subgroup, *tables)
