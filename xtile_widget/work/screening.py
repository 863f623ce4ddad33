"""A screen with the tables and the recipe that it came from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from xtile_widget.core.parallel import OnProgress
from xtile_widget.core.results import is_bound
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.cutpoints.screening.screen import Screen, run_screen
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.log import Call, Log, Recorded
from xtile_widget.work.marker import Provenance
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.scripts import assignment, script
from xtile_widget.work.stamps import Stamp, table_name

AnyAnalysis = TypeVar("AnyAnalysis", bound=Analysis)


@dataclass(frozen=True, eq=False)
class Screening:
    recipe: ScreenRecipe
    table: pd.DataFrame
    expression: pd.DataFrame | None
    screen: Screen
    log: Log

    @classmethod
    def run(
        cls,
        recipe: ScreenRecipe,
        table: pd.DataFrame,
        expression: pd.DataFrame | None,
        report: OnProgress,
        log: Log | None = None,
    ) -> Self:
        markers = recipe.apply(table, expression)
        screen, log = (
            run_screen(markers, recipe.cuts, recipe.permutations, recipe.seed, report),
            Log() if log is None else log,
        )
        log.add(recipe, Call("screen"), Recorded.of(screen))
        return cls(recipe, markers.prepared.whole, expression, screen, log)

    @classmethod
    def reopened(
        cls, saved: SavedWork, table: pd.DataFrame, expression: pd.DataFrame | None, report: OnProgress
    ) -> Self:
        assert isinstance(saved.recipe, ScreenRecipe)
        return cls.run(saved.recipe, table, expression, report, Log(saved.runs))

    @property
    def subject(self) -> str:
        """The outcome's columns, the subgroup and the files."""
        markers = self.screen.source
        subgroup = markers.prepared.subgroup
        names = [table_name(each) for each in (self.expression, self.table) if each is not None]
        files = " and ".join(dict.fromkeys(filter(None, names)))
        return ", ".join(
            filter(None, [markers.outcome.subject, subgroup and f"where {subgroup}", files and f"in {files}"])
        )

    def sentences(self) -> list[str]:
        headline, *rest = self.screen.sentences()
        return [f"{headline}, against {self.subject}", *rest, *self._others()]

    def analysis(self, row: int, kind: type[AnyAnalysis]) -> AnyAnalysis:
        """One row's marker alone. Its report says that it came from a screen."""
        screen, marker = self.screen, int(self.screen.markers[row])
        name = screen.source.names[marker]
        against = f"The screen was against {self.subject}."
        provenance = Provenance(
            (screen.standing(row), against, *screen.source.scale_notes, *self._others()),
            lambda: [*self._opening(), f"analysis = hits.analysis({name!r})"],
        )
        analysis = kind.of(screen.source.table_for(marker), self.recipe.for_marker(name), self.log, provenance)
        analysis.repeat_recorded()
        return analysis

    def flat_frame(self) -> pd.DataFrame:
        """For a spreadsheet, which must say by itself what was screened and which figures are only bounds."""
        table = self.screen.flat_frame()
        pairs = zip(table["p"], table["permutations"], strict=True)
        words = [None if np.isnan(p) else "at most (≤)" if is_bound(p, drawn) else "equal to" for p, drawn in pairs]
        table.insert(1, "p_and_q_are", words)
        return table.assign(against=self.subject)

    def code(self) -> str:
        return script([*self._opening(), "print(hits)"], "hits", [])

    def saved_work(self, marker: object = None) -> SavedWork:
        """`marker` is the one that is open, if any."""
        return SavedWork(
            self.recipe, self._stamps(), None if marker is None else Call.of("marker", marker), tuple(self.log)
        )

    def save(self, path: FilePath) -> Path:
        return write_whole(path, self.saved_work().to_json().encode())

    def _others(self) -> list[str]:
        count = len({replace(run.recipe, time_unit=None) for run in self.log if run.call.method == "screen"})  # type: ignore[call-arg]
        return (
            [f"In all {count} screens were run on these files; q is not corrected for that number."]
            if count > 1
            else []
        )

    def _stamps(self) -> dict[str, Stamp]:
        if self.expression is None:
            return {"table": Stamp.of(self.table, [*self.recipe.columns, *self.recipe.features])}
        return {"expression": Stamp.of_matrix(self.expression), "table": Stamp.of(self.table, self.recipe.columns)}

    def _opening(self) -> list[str]:
        stamps = self._stamps()
        arguments = {"cuts": self.recipe.cuts} | self.recipe.arguments()
        return [
            *(stamp.script_line(role) for role, stamp in stamps.items()),
            assignment("hits", "xt.screen", stamps, arguments),
        ]
