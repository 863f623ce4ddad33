"""Survival curves with their numbers at risk, on Matplotlib axes."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from xtile_widget.reports.common import shapes
from xtile_widget.survival.curves import Curve

ROW_HEIGHT = 0.07  # Of a row of numbers at risk, as a share of the axes' height.


class NamedCurve(NamedTuple):
    curve: Curve
    short_name: str  # Heads its row of numbers at risk. Without one it has no row.
    legend: str  # Without one it is not in the legend.
    colour: str
    is_dashed: bool = False


def draw_curves(axes: Axes, curves: Sequence[NamedCurve], time_label: str, bands: bool, indent: float = 0.27) -> None:
    """The numbers at risk go below the axes, and their names `indent` of its width to the left."""
    end = max(float(each.curve.time[-1]) for each in curves) or 1.0
    ticks, below, legend = shapes.round_ticks(0, end), axes.get_xaxis_transform(), {}
    axes.text(-indent, -0.25, "At risk", transform=axes.transAxes, weight="bold", va="top")
    for curve, short_name, entry, colour, is_dashed in curves:
        steps, dashes = shapes.drawn_steps(curve, end, 2000), (3, 1.5) if is_dashed else ()
        (legend[entry],) = axes.plot(
            *shapes.step_path(curve, steps), drawstyle="steps-post", color=colour, dashes=dashes
        )
        if short_name:
            axes.plot(*shapes.censor_path(curve, end, 300), color=colour, linewidth=0.45)
        if bands and short_name:
            axes.fill(*shapes.band_path(curve, steps), color=colour, alpha=0.15, linewidth=0)
    for row, (curve, short_name, _, colour, _) in enumerate(each for each in curves if each.short_name):
        height = -0.325 - ROW_HEIGHT * row
        axes.text(-indent, height, short_name, transform=axes.transAxes, color=colour, va="top")
        for tick, count in zip(ticks, curve.at_risk_at(ticks), strict=True):
            axes.text(tick, height, f"{count:,}", transform=below, ha="center", va="top", size=6.5)
    axes.set_xticks(ticks, [shapes.tick_text(tick) for tick in ticks])
    axes.set(xlim=(0, end * 1.01), ylim=(0, 1.02), xlabel=time_label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    # Given explicitly, because Matplotlib leaves out labels that begin with an underscore.
    legend.pop("", None)
    axes.legend(list(legend.values()), list(legend), fontsize=6.5, handlelength=1.6)
