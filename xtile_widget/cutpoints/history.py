"""What has been run on an analysis, so that its report can say so."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, cast

import pandas as pd

from xtile_widget.core.errors import count_of
from xtile_widget.core.results import Result
from xtile_widget.core.subsets import Subset
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division

R = TypeVar("R", bound=Result)


@dataclass
class History:
    """`searches` may be shared: no P is corrected for trying other settings, so a report lists them all."""

    searches: list[str] = field(default_factory=list)
    origin: tuple[str, ...] = ()  # How the patients or the marker were chosen: a subgroup, or a screen.
    choose: Callable[[pd.DataFrame], Subset] = Subset  # The same choice of rows, for a second cohort.
    _results: dict[tuple[type, int], Result] = field(default_factory=dict)

    def note_search(self, cohort: Cohort, cuts: int, detail: str = "") -> None:
        settings = cohort.endpoint.settings
        parts = [
            f"{cohort.scale.name} against {cohort.endpoint.reading} in {count_of(cohort.n, 'patient')}",
            count_of(cuts, "cut"),
            f"groups of at least {settings.min_group * 100:g}%",
            f"at least {count_of(settings.min_events, 'event')}" if settings.min_events else "",
            f"follow-up to {settings.max_time:g}" if settings.max_time else "",
            f"stratified by {' and '.join(map(str, settings.strata_columns))}" if settings.strata_columns else "",
            detail,
        ]
        search = ", ".join(filter(None, parts))
        if search not in self.searches:
            self.searches.append(search)

    def keep(self, cuts: int, result: R) -> R:
        self._results[type(result), cuts] = result
        return result

    def get(self, kind: type[R], cuts: int) -> R | None:
        """The latest result of a kind for so many cuts."""
        return cast(R | None, self._results.get((kind, cuts)))

    def about(self, kind: type[R], division: Division) -> R | None:
        """The latest result of a kind that describes one division, if it is this one."""
        result = self.get(kind, len(division.cuts))
        return result if result and result.division.cuts == division.cuts else None  # type: ignore[attr-defined]
