"""The style of a figure of one marker. Importing it does not import Matplotlib."""

from dataclasses import dataclass

from xtile_widget.reports.common.style import DEFAULT_STYLE, FigureStyle


@dataclass(frozen=True)
class CutStyle:
    """The choices that change a figure of one marker, and none of its numbers."""

    palette: str = "classic"
    bands: bool = False
    figure: FigureStyle = DEFAULT_STYLE
