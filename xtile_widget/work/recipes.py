"""Everything that was asked, frozen. Python's arguments, the command line and the forms each build a recipe.

Only the standard library is imported here until a recipe is applied, so that `xtile --help` answers at once.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xtile_widget.core.options import column_option, option
from xtile_widget.cutpoints.options import CutOptions

if TYPE_CHECKING:
    import pandas as pd

    from xtile_widget.cutpoints.cohort import Cohort
    from xtile_widget.cutpoints.scale import Scale
    from xtile_widget.cutpoints.screening.markers import Markers


@dataclass(frozen=True, kw_only=True)
class CutRecipe(CutOptions):
    kind = "cut"

    marker: Hashable = column_option("Marker", "the column to cut")
    descriptive: str | None = option(None, "Descriptive only", "a reason why no P value or interval is valid", "REASON")

    def apply(self, table: "pd.DataFrame", scale: "Scale | None" = None) -> "Cohort":
        """The only way to a cohort. A second one is read on the `scale` of the first."""
        from xtile_widget.cutpoints.cohort import read_cohort
        from xtile_widget.cutpoints.reading import spelled_as_in
        from xtile_widget.data.preparing import prepare

        prepared = prepare(table, self)
        recipe = spelled_as_in(prepared.table, self)
        return read_cohort(prepared, recipe.marker, recipe, scale)


@dataclass(frozen=True, kw_only=True)
class ScreenRecipe(CutOptions):
    kind = "screen"

    features: tuple[Hashable, ...] = option(
        (), "Markers", "the columns to search; required with one table", "COLUMN", several=True
    )
    cuts: int = option(2, "Cuts", "how many to make", "N", int)
    permutations: int | None = option(
        None, "Permutations", "the least for an unclear P; more are drawn where q needs them", "N", int
    )
    seed: int = option(0, "Seed", "of the permutations", "N", int)

    def apply(self, table: "pd.DataFrame", expression: "pd.DataFrame | None") -> "Markers":
        """Without `expression`, the markers are the `features` of `table`."""
        from xtile_widget.cutpoints.reading import spelled_as_in
        from xtile_widget.cutpoints.screening.markers import Markers
        from xtile_widget.data.preparing import prepare

        prepared = prepare(table, self)
        return Markers(expression, prepared, self.features or None, spelled_as_in(prepared.table, self))

    def for_marker(self, marker: Hashable) -> CutRecipe:
        shared = {name: getattr(self, name) for name in CutOptions.declarations()}
        return CutRecipe(marker=marker, **shared)

    def _as_passed(self, name: str, values: tuple[object, ...]) -> object:
        return list(values) if name == "features" else super()._as_passed(name, values)
