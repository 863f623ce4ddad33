"""What the four panels of a discovery show, for bqplot and Matplotlib alike.

The grid is drawn as the plot of the two statistics is: the size threshold rises to the right, and the
separation threshold upwards.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import count_of
from xtile_widget.core.results import format_number, format_p
from xtile_widget.reports.signature.curves import CurvePanel, roc_panel, survival_panel
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.filters import GRID_SHAPE
from xtile_widget.signatures.fitting.tuning import Cell, allowed_cells

SIZE_TITLE = "Mean difference"

_ANCHORS = np.array([(10, 10, 24), (50, 50, 130), (30, 130, 150), (90, 200, 110), (253, 231, 60)])
AUC_COLOURS = np.column_stack([np.interp(np.linspace(0, 4, 128), range(5), channel) for channel in _ANCHORS.T])
GRID_COLOURS = np.vstack([AUC_COLOURS, [74, 77, 86]]).round().astype(np.uint8)
_BARS = 20


def as_drawn(matrix: np.ndarray) -> np.ndarray:
    """A matrix of the grid, indexed [row from the bottom, column]."""
    return matrix[::-1, ::-1].T


def opposite(cell: Cell | list[int]) -> Cell:
    """Convert a cell to its x and y as drawn, or those to the cell."""
    return GRID_SHAPE[0] - 1 - cell[0], GRID_SHAPE[1] - 1 - cell[1]


@dataclass(frozen=True, eq=False)
class SignaturePlotData:
    found: Findings

    @property
    def start(self) -> Cell:
        return self.found.grid.best or (GRID_SHAPE[0] - 1, GRID_SHAPE[1] - 1)

    @property
    def separation_title(self) -> str:
        on_ranks = self.found.settings.separation == "u"
        if self.found.study.has_times:
            return "Rank correlation" if on_ranks else "Correlation"
        return "Separation (U, as an AUC)" if on_ranks else "Separation (|t|)"

    @cached_property
    def curves(self) -> CurvePanel:
        time = self.found.study.target.time
        return roc_panel(self.found) if time is None else survival_panel(self.found, time)

    @property
    def top(self) -> float:
        """The accuracy at full brightness. With no signal it is 1, so that noise looks dim."""
        return max(float(self.found.grid.accuracy.max()), 0.55) if self.found.signature else 1.0

    @property
    def codes(self) -> Ints:
        grid = self.found.grid
        level = np.clip((grid.accuracy - 0.5) / (self.top - 0.5), 0, 1) * (len(AUC_COLOURS) - 1)
        allowed = allowed_cells(grid.sizes, self.found.settings)
        return as_drawn(np.where(allowed, level.round(), len(AUC_COLOURS)).astype(np.uint8))

    @property
    def labels(self) -> tuple[list[str], list[str]]:
        grid = self.found.grid
        x, y = ([f"{value:.3g}" for value in axis[::-1]] for axis in (grid.size_thresholds, grid.separation_thresholds))
        return x, y

    @cached_property
    def statistics(self) -> Floats:
        """Each gene's size and separation, as two rows."""
        return np.nan_to_num(self.found.grid.statistics()[["size", "separation"]].to_numpy(float).T)

    @cached_property
    def ranges(self) -> Floats:
        """The lowest and highest value of each axis of the genes' plot."""
        low = np.array([0.0, self.found.study.target.least_separation(self.found.settings.separation)]).round(3)
        span = self.statistics.max(axis=1) - low
        return np.column_stack([low, low + np.where(span > 0, span, 1) * 1.04])

    def to_unit(self, points: Floats) -> Floats:
        return (points - self.ranges[:, :1]) / np.diff(self.ranges)

    def thinned(self, points: Floats, detail: int) -> Floats:
        """One gene for each spot of a `detail` x `detail` raster. Thinning is for display only."""
        x, y = (self.to_unit(points) * detail).astype(int)
        return points[:, np.unique(x * detail + y, return_index=True)[1]]

    def thresholds(self, cell: Cell) -> Floats:
        """The two thresholds of a cell, as a path around the corner that holds its genes."""
        grid, (right, top) = self.found.grid, self.ranges[:, 1]
        x, y = min(grid.size_thresholds[cell[0]], right), min(grid.separation_thresholds[cell[1]], top)
        return np.array([[x, x, right], [top, y, y]], float)

    def is_tuned(self, cell: Cell) -> bool:
        return tuple(cell) == self.found.grid.best

    def score_bars(self, cell: Cell) -> tuple[float, int, list[Floats]]:
        """The largest absolute score, the tallest bar, and the outline of the controls' and the cases' bars."""
        scores, is_case = self.found.scores_at(cell).to_numpy(), self.found.study.is_case
        extent = float(np.abs(scores).max()) or 1.0
        edges = np.linspace(-extent, extent, _BARS + 1)
        counts = [np.histogram(scores[side], edges)[0] for side in (~is_case, is_case)]
        return extent, int(np.max(counts)), [np.stack([edges.repeat(2), np.pad(each.repeat(2), 1)]) for each in counts]

    def headline(self) -> str:
        found = self.found
        accuracy = f"{found.measure} {found.nested:.2f} (SE {found.nested_se:.2f})"
        return f"Nested {accuracy}" if found.signature else f"{self._negative_title}: nested {accuracy}"

    @property
    def _negative_title(self) -> str:
        return "No signature" if self.found.grid.best is None else "No signal"

    def chosen(self, cell: Cell) -> Floats:
        """The statistics of the cell's genes. With no signal, no gene is singled out."""
        return self.statistics[:, self.found.grid.positions(cell) if self.found.signature else slice(0)]

    def cell_texts(self, cell: Cell) -> tuple[str, str]:
        """A cell's title, and a caution on its accuracy."""
        found, grid = self.found, self.found.grid
        genes = count_of(int(grid.sizes[cell]), "gene")
        tuning = f"Its own {found.measure}, {grid.accuracy[cell]:.2f}, was used in tuning and is optimistic."
        if found.signature is None:
            caution = f"With P = {format_p(found.p)}, any cell's genes may be noise, so none is listed."
            return self._negative_title, caution
        if self.is_tuned(cell):
            return f"Tuned signature: {genes}", tuning
        return f"Selected by the analyst: {genes}", f"The nested {found.measure} does not apply to it. {tuning}"

    def gene_table(self, cell: Cell, most: int | None = None) -> pd.DataFrame:
        genes = self.found.grid.genes(cell).iloc[:most]
        study = self.found.study
        columns = {
            **({} if study.symbols is None else {"Symbol": genes["symbol"]}),
            "At higher risk" if study.has_times else f"In {study.positive}": genes["direction"],
            SIZE_TITLE: genes["difference"].map(format_number),
            self.separation_title.split(" (")[0]: genes["separation"].map("{:.3f}".format),
            "Weight": genes["weight"].map(format_number),
            "Outer folds that chose it": genes["frequency"].map("{:.0%}".format),
        }
        return pd.DataFrame(columns).rename_axis("Gene")
