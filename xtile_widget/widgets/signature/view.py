"""ADA's grid with its linked plots and gene table, for whichever cell is under the cursor or pinned."""

import threading
from collections.abc import Callable

import ipywidgets as ipw
import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.results import html_table, html_text
from xtile_widget.reports.common.shapes import count_ticks, round_ticks, tick_text
from xtile_widget.reports.common.tiles import outline
from xtile_widget.reports.signature.curves import CHOSEN_COLOUR, CLASS_COLOURS
from xtile_widget.reports.signature.plot_data import (
    GRID_COLOURS,
    SIZE_TITLE,
    SignaturePlotData,
    as_drawn,
    opposite,
)
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.widgets.common.grid import GridAxis, GridCanvas, Legend
from xtile_widget.widgets.common.parts import button, dot, note, row, set_visible, styled
from xtile_widget.widgets.common.plots import Plot, draw

_GENES_LISTED = 60
_GREY = "#9a9ea8"
_SHARES = {0.0: "0", 0.5: "0.5", 1.0: "1"}


def _dots(points: Floats) -> Floats:
    """Strokes of no length, which the style sheet rounds. One path draws far faster than a mark for each gene."""
    return np.stack([points[0].repeat(3), np.add.outer(points[1], [np.nan, 0, 1e-4]).ravel()])[:, 1:]


class SignatureView(ipw.VBox):
    """`on_pin` hears the cell that the user pins on the canvas."""

    plot_data: SignaturePlotData

    def __init__(self, lock: threading.RLock, on_pin: Callable[[Cell], object]) -> None:
        self._lock, self._on_pin = lock, on_pin
        self._pinned: Cell | None = None
        self._shown: Cell | None = None
        self.canvas = styled(GridCanvas(), "xt-left")
        self._genes, self._curves, self._scores = Plot("genes", 215), Plot("roc", 190), Plot("scores", 190)
        self._all_genes, self.chosen_genes = (self._genes.add_lines(stroke_width=width) for width in (3, 5))
        self.thresholds = self._genes.add_lines(stroke_width=1, line_style="dashed")
        self.curves = self._curves.add_lines(stroke_width=1.6)
        self.bars = self._scores.add_lines(fill="inside", fill_opacities=[0.25] * 2, stroke_width=1)
        self._keys = [styled(ipw.HTML(), "xt-key") for _ in range(2)]
        pairs = zip((self._curves, self._scores), self._keys, strict=True)
        lower = styled(ipw.HBox([ipw.VBox([plot.figure, key]) for plot, key in pairs]), "xt-halves")
        plots = styled(ipw.VBox([self._genes.figure, lower]), "xt-right")
        self.summary, self.table = ipw.HTML(), styled(ipw.HTML(), "xt-scroll", "xt-genes-table")
        tuned = row(button("Tuned cell", lambda: on_pin(self.plot_data.start)), self.summary)
        super().__init__([styled(ipw.HBox([self.canvas, plots]), "xt-panels"), tuned, self.table])
        self.canvas.observe(lambda _: self._follow_canvas(), ["pinned", "hover"])

    def load(self, plot_data: SignaturePlotData) -> None:
        found, grid = plot_data.found, plot_data.found.grid
        with self._lock, self.canvas.hold_sync():
            self.plot_data, self._pinned, self._shown = plot_data, None, None
            set_visible(self.table, found.signature is not None)
            end = plot_data.curves.x_end
            ticks = {tick: tick_text(tick) for tick in round_ticks(0, end, 3)}
            self._curves.set_axis("x", plot_data.curves.x_title, -0.01 * end, end, ticks)
            self._curves.set_axis("y", plot_data.curves.y_title, 0, 1.01, _SHARES)
            measure = f"tuning {found.study.target.measure}"
            titles = (SIZE_TITLE, plot_data.separation_title)
            x, y = (
                GridAxis(f"{title}, at least", labels, list(range(len(labels))))
                for title, labels in zip(titles, plot_data.labels, strict=True)
            )
            self.canvas.set_grid("rectangle", x, y, as_drawn(grid.accuracy), measure, as_drawn(grid.sizes))
            tuned = np.zeros(grid.accuracy.shape, bool)
            if found.cell is not None:
                tuned[found.cell] = True
            legend = Legend(GRID_COLOURS[:-1], ["Numbers are genes", ""], ["0.5", measure, f"{plot_data.top:.2f}"])
            self.canvas.set_paint(plot_data.codes, GRID_COLOURS, legend, contour=outline(as_drawn(tuned)))
            for axis, title, (low, high) in zip("xy", titles, plot_data.ranges, strict=True):
                ticks = {round((tick - low) / (high - low), 4): tick_text(tick) for tick in round_ticks(low, high, 5)}
                self._genes.set_axis(axis, title.split(" (")[0], 0, 1, ticks)
            draw(self._all_genes, [_dots(plot_data.to_unit(plot_data.thinned(plot_data.statistics, 80)))], [_GREY])
            self._scores.set_axis("x", "Out-of-fold score", -1, 1, {-0.8: "low", 0.0: "0", 0.8: "high"})
            classes = zip((found.study.negative, found.study.positive), CLASS_COLOURS, strict=True)
            self._keys[1].value = " ".join(f"{dot(colour)}{html_text(name)}" for name, colour in classes)

    def pin(self, cell: Cell) -> None:
        with self._lock:
            self._pinned = cell
            self.canvas.pinned = list(opposite(cell))
            self._show()

    def _follow_canvas(self) -> None:
        with self._lock:
            if self._pinned is not None:
                if self.canvas.pinned and opposite(self.canvas.pinned) != self._pinned:
                    self._on_pin(opposite(self.canvas.pinned))
                self._show()

    def _show(self) -> None:
        cell = opposite(self.canvas.hover) if self.canvas.hover else self._pinned
        if cell is None or cell == self._shown:
            return
        self._shown, plot_data = cell, self.plot_data
        chosen = plot_data.chosen(cell)
        draw(self.chosen_genes, [_dots(plot_data.to_unit(plot_data.thinned(chosen, 150)))], [CHOSEN_COLOUR])
        draw(self.thresholds, [plot_data.to_unit(plot_data.thresholds(cell))], [_GREY])
        lines = plot_data.curves.lines(cell)
        draw(self.curves, [line.path for line in lines], [line.colour for line in lines])
        self._keys[0].value = " ".join(f"{dot(line.colour)}{line.label}" for line in lines if line.label)
        reach, tallest, outlines = plot_data.score_bars(cell)
        self._scores.set_axis("y", "Samples", 0, tallest, {tick: tick_text(tick) for tick in count_ticks(tallest)})
        draw(self.bars, [path / np.array([[reach], [1]]) for path in outlines], CLASS_COLOURS)
        title, caution = map(html_text, plot_data.cell_texts(cell))
        self.summary.value = f'<p><span class="xt-headline">{title}</span>{caution}</p>'
        more = chosen.shape[1] - _GENES_LISTED
        rest = note(f"And {more:,} more, in the downloads.") if more > 0 else ""
        self.table.value = (
            html_table(plot_data.gene_table(cell, _GENES_LISTED)) + rest if plot_data.found.signature else ""
        )
