"""The four panels of a discovery."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Rectangle

from xtile_widget.reports.common.drawing import JournalFigure, journal_figure
from xtile_widget.reports.common.shapes import count_ticks
from xtile_widget.reports.signature.curves import CHOSEN_COLOUR, CLASS_COLOURS
from xtile_widget.reports.signature.plot_data import (
    AUC_COLOURS,
    GRID_COLOURS,
    SIZE_TITLE,
    SignaturePlotData,
    as_drawn,
    opposite,
)
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.tuning import Cell


def signature_figure(found: Findings, cell: Cell | None = None) -> JournalFigure:
    plot_data = SignaturePlotData(found)
    cell = plot_data.start if cell is None else found.grid.check_cell(cell)
    with journal_figure(figsize=(7.2, 5.6), layout="constrained") as figure:
        panels = figure.subplots(2, 2, height_ratios=[1.2, 1]).ravel()
        if found.signature is None:
            figure.suptitle(found.verdict, size=9, weight="bold")
        painters = (_draw_grid, _draw_genes, _draw_curves, _draw_scores)
        for letter, axes, paint in zip("ABCD", panels, painters, strict=True):
            axes.set_title(paint(axes, plot_data, cell), size=8)
            axes.annotate(letter, (0, 1), (-30, 6), "axes fraction", "offset points", weight="bold", size=10)
    return figure


def _draw_grid(axes: Axes, plot_data: SignaturePlotData, cell: Cell) -> str:
    colours, (x_labels, y_labels) = GRID_COLOURS[plot_data.codes], plot_data.labels
    axes.imshow(colours, origin="lower", aspect="auto", interpolation="none")
    for (y, x), size in np.ndenumerate(as_drawn(plot_data.found.grid.sizes)):
        text_colour = "black" if colours[y, x, 1] > 150 else "white"
        axes.text(x, y, str(size), ha="center", va="center_baseline", size=5, color=text_colour)
    x, y = opposite(cell)
    axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, edgecolor="#d6309b", linewidth=1.3, clip_on=False))
    axes.set_xticks(range(0, len(x_labels), 2), x_labels[::2])
    axes.set_yticks(range(0, len(y_labels), 3), y_labels[::3])
    axes.set(xlabel=f"{SIZE_TITLE}, at least", ylabel=f"{plot_data.separation_title}, at least")
    axes.spines[:].set_visible(False)
    scale = ScalarMappable(Normalize(0.5, plot_data.top), ListedColormap(AUC_COLOURS / 255))
    label = f"Tuning {plot_data.found.study.target.measure}"
    axes.figure.colorbar(scale, ax=axes, label=label, aspect=30, pad=0.02).outline.set_visible(False)
    return "Genes in each cell of the grid"


def _draw_genes(axes: Axes, plot_data: SignaturePlotData, cell: Cell) -> str:
    axes.plot(*plot_data.thinned(plot_data.statistics, 120), ".", color="#a9adb5", ms=2.5, mew=0)
    axes.plot(*plot_data.chosen(cell), ".", color=CHOSEN_COLOUR, ms=4.5, mew=0)
    axes.plot(*plot_data.thresholds(cell), color="black", linewidth=0.5, dashes=(4, 3))
    axes.set(xlabel=SIZE_TITLE, ylabel=plot_data.separation_title, xlim=plot_data.ranges[0], ylim=plot_data.ranges[1])
    return plot_data.cell_texts(cell)[0]


def _draw_curves(axes: Axes, plot_data: SignaturePlotData, cell: Cell) -> str:
    curves = plot_data.curves
    for line in curves.lines(cell):
        axes.plot(*line.path, color=line.colour, label=line.label)
    axes.set(xlabel=curves.x_title, ylabel=curves.y_title, xlim=(-0.01 * curves.x_end, curves.x_end), ylim=(0, 1.01))
    axes.legend(loc=curves.legend_at)
    return plot_data.headline()


def _draw_scores(axes: Axes, plot_data: SignaturePlotData, cell: Cell) -> str:
    study, (_, tallest, outlines) = plot_data.found.study, plot_data.score_bars(cell)
    bars = [
        axes.fill(*outline, facecolor=colour + "44", edgecolor=colour, linewidth=0.7)[0]
        for outline, colour in zip(outlines, CLASS_COLOURS, strict=True)
    ]
    axes.legend(bars, [study.negative, study.positive])
    axes.set(xlabel="Out-of-fold score", ylabel="Samples", ylim=(0, tallest * 1.15), yticks=count_ticks(tallest))
    return "Scores from the outer folds" if plot_data.is_tuned(cell) else "Scores from the tuning folds"
