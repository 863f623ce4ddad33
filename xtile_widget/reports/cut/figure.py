"""The paper's three panels, and the plot of the continuous fits."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon
from matplotlib.ticker import NullFormatter, PercentFormatter

from xtile_widget.core.arrays import Ints
from xtile_widget.core.results import format_number
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.continuous import ContinuousFits
from xtile_widget.cutpoints.outcomes.numeric import Numeric
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.reports.common import shapes
from xtile_widget.reports.common.drawing import JournalFigure, journal_figure
from xtile_widget.reports.common.shapes import GROUP_COLOURS, Histogram
from xtile_widget.reports.common.survival_panel import ROW_HEIGHT, NamedCurve, draw_curves
from xtile_widget.reports.common.tiles import signed_scale, triangle_colours
from xtile_widget.reports.cut.scene import Look, Scene

_WIDTH, _HEIGHT = 7.2, 3.15  # Inches; the width of two journal columns.


def cut_figure(scene: Scene, grouping: Grouping, look: Look, cloud: Ints | None = None) -> JournalFigure:
    """Triangle, histogram, and curves with numbers at risk or the outcome's distribution."""
    curves = named_curves(grouping)
    # The panels hang from the top, and more than three rows of numbers at risk make the figure taller.
    extra = max(sum(bool(each.short_name) for each in curves) - 3, 0) * ROW_HEIGHT * 1.8
    whole = _HEIGHT + extra
    with journal_figure(figsize=(_WIDTH, whole)) as figure:

        def panel(left: float, bottom: float, width: float, height: float) -> Axes:
            return figure.add_axes((left / _WIDTH, (bottom + extra) / whole, width / _WIDTH, height / whole))

        triangle, strip, bar = panel(0.55, 0.98, 1.8, 1.8), panel(0.55, 0.83, 1.8, 0.1), panel(0.55, 0.2, 1.8, 0.07)
        _draw_triangle(scene, grouping, look.palette, cloud, triangle, strip, bar)
        _draw_histogram(panel(2.88, 0.98, 1.55, 1.8), Histogram.of(scene.plotted), grouping)
        axes, outcome, intervals = panel(5.08, 0.98, 2.0, 1.8), grouping.cohort.outcome, not scene.analysis.descriptive
        if isinstance(outcome, Survival):
            indent = 0.14 + 0.024 * max(len(each.short_name) for each in curves)
            draw_curves(axes, curves, outcome.time_title, look.bands and intervals, max(indent, 0.27))
        elif isinstance(outcome, Numeric):
            _draw_boxes(axes, grouping, outcome, intervals)
        axes.set_ylabel(f"{outcome.axis_title}, unadjusted" if outcome.covariates else outcome.axis_title)
        titles = (
            "Training set" if scene.validation else "Every division",
            f"Cut at {grouping.division.cuts_text}",
            scene.p_texts(grouping)[0].partition(" (P")[0],
        )
        for letter, left, title in zip("ABC", (0.08, 2.5, 4.62), titles, strict=True):
            figure.text(left / _WIDTH, (2.95 + extra) / whole, letter, weight="bold", size=10)
            figure.text((left + 0.2) / _WIDTH, (2.95 + extra) / whole, title, size=8)
    return figure


def named_curves(grouping: Grouping) -> list[NamedCurve]:
    groups, curves = grouping.division.groups, []
    for code, curve, name, is_dashed, has_risk_row in grouping.curves:
        group = groups[code]
        # Dashes are explained once, on the lowest group.
        legend = f"{name} (dashed)" if is_dashed and code == 0 else "" if is_dashed else group.rule
        legend += f", {name}" if name and not is_dashed else ""
        row = f"{group.name}, {name}" if name else group.name
        curves.append(NamedCurve(curve, row if has_risk_row else "", legend, GROUP_COLOURS[group.name], is_dashed))
    return curves


def _show_cells(axes: Axes, codes: Ints, palette: str) -> None:
    count = len(codes)
    alpha = 255 * np.tri(count, dtype=np.uint8)
    image = np.dstack([triangle_colours(palette)[codes], alpha])
    axes.imshow(image, origin="lower", extent=(0, count, 0, count), interpolation="none", aspect="auto")
    axes.spines[:].set_visible(False)
    axes.set_xticks([])


def _draw_triangle(
    scene: Scene, grouping: Grouping, palette: str, cloud: Ints | None, axes: Axes, strip: Axes, bar: Axes
) -> None:
    paint, count, (low, high) = scene.paint(), scene.triangle.cuts.size, scene.axis_titles
    _show_cells(axes, paint.codes, palette)
    strip_image = triangle_colours(palette)[np.diag(paint.codes)][None]
    strip.imshow(strip_image, extent=(0, count, 0, 1), interpolation="none", aspect="auto")
    for target, edges in ((axes, paint.contour), (strip, paint.strip_contour)):
        target.add_collection(LineCollection(list(edges.reshape(-1, 2, 2)), colors="white", linewidths=0.4), False)
    places = np.unique(np.linspace(0, count - 1, count if count <= 6 else 5).round().astype(int))
    labels = [scene.cut_labels[place] for place in places]
    axes.set_yticks(places + 0.5, labels)
    axes.set_ylabel(high)
    strip.set_xticks(places + 0.5, labels)
    strip.set(yticks=[], xlabel=low if any(scene.held) else low.replace(" (", ", or single cut (", 1))
    strip.spines[:].set_visible(False)

    if cloud is not None and scene.validation is None:
        axes.plot(*(scene.triangle.place(cloud).T + 0.5), ".", color="white", ms=1.2, mew=0, alpha=0.6)
    a, b = scene.triangle.place(np.array(scene.cell_of(grouping.cuts))) + 0.5
    for colour, width in (("black", 2.0), ("white", 0.9)):
        axes.plot(a, b, "o", mfc="none", mec=colour, mew=width, ms=5.5, clip_on=False)
    if inset := scene.paint_inset(paint.top):
        small = axes.inset_axes((0.6, 0.04, 0.38, 0.38))
        _show_cells(small, inset.codes, palette)
        small.set(yticks=[], facecolor="none")
        small.set_title("Validation", size=6, pad=2)

    bar.imshow(signed_scale(palette)[None], extent=(-1, 1, 0, 1), aspect="auto")
    top = format_number(paint.top)
    bar.set_xticks([-1, 0, 1], [top, f"0 ({scene.searched.outcome.statistic_name})", top], size=6)
    bar.set_yticks([])
    bar.spines[:].set_visible(False)
    for text, side in zip(scene.searched.outcome.words.colour_ends, ("left", "right"), strict=True):
        bar.set_title(text, loc=side, size=6, pad=2)  # type: ignore[arg-type]


def _draw_histogram(axes: Axes, histogram: Histogram, grouping: Grouping) -> None:
    for name, path in zip(grouping.names, histogram.bars(grouping.cuts), strict=True):
        for corners in (
            np.append(path, [[np.nan], [np.nan]], axis=1).T[: 5 * (path.shape[1] // 5 + 1)].reshape(-1, 5, 2)
        ):
            axes.add_patch(Polygon(corners[:4], facecolor=GROUP_COLOURS[name], linewidth=0))
    for cut in grouping.cuts:
        axes.axvline(histogram.position(cut), color="black", linewidth=0.5, dashes=(4, 3))
    axes.set_xticks(list(histogram.ticks), list(histogram.ticks.values()))
    axes.set(xlim=(0, histogram.edges.size - 1), ylim=(0, histogram.tallest * 1.04))
    axes.set(xlabel=histogram.cohort.scale.name, ylabel="Patients")


def _draw_boxes(axes: Axes, grouping: Grouping, outcome: Numeric, intervals: bool) -> None:
    for name, box, lines in zip(grouping.names, *shapes.box_paths(outcome.boxes(grouping)), strict=True):
        axes.fill(*box, facecolor=GROUP_COLOURS[name] + "55", edgecolor=GROUP_COLOURS[name])
        if intervals or not outcome.whiskers_are_intervals:
            axes.plot(*lines, color=GROUP_COLOURS[name])
    groups = grouping.division.groups
    axes.set_xticks(range(len(groups)), [f"{group.name}\nn = {group.size:,}" for group in groups])
    axes.set_xlabel(outcome.box_title(intervals))
    if outcome.is_share:
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def continuous_figure(fits: ContinuousFits) -> JournalFigure:
    curves, is_ratio = fits.curves, fits.division.outcome.effect_is_ratio
    curves = np.exp(curves.clip(-20, 20)) if is_ratio else curves
    with journal_figure(figsize=(4.2, 2.4), layout="constrained") as figure:
        axes = figure.add_subplot()
        axes.axhline(int(is_ratio), color="#c8c8c8", linewidth=0.5)
        if "spline" in curves:
            axes.fill_between(curves.index, curves["spline_lower"], curves["spline_upper"], color="#2f7ee622", lw=0)
            axes.plot(curves["spline"], color="#2f7ee6", label="spline, 95% band")
        axes.plot(curves["linear"], color="#555555", dashes=(4, 2), label="linear")
        if "groups" in curves:
            axes.plot(curves["groups"], color="#d6309b", drawstyle="steps-mid", label="groups")
        if is_ratio:
            axes.set_yscale("log", base=2)
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())
        if levels := fits.division.scale.levels:
            axes.set_xticks(*zip(*levels, strict=True))
        effect = fits.division.outcome.words.effect
        axes.set(xlabel=fits.division.marker, ylabel=f"{effect} against the median")
        axes.legend()
    return figure
