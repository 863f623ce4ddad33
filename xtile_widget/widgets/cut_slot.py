"""A place on a screen for an X-tile explorer, which is made once and then given each new analysis."""

import ipywidgets as ipw

from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.widgets.cut_explorer import CutExplorer
from xtile_widget.widgets.parts import styled


def searched(analysis: Analysis) -> Analysis:
    """Do the slow part of opening an analysis, so that it can be done in the background."""
    for cuts in range(1, analysis.most_cuts + 1):
        _ = analysis.grouping(cuts).division
    _ = analysis.triangle
    return analysis


class CutSlot(ipw.VBox):
    def __init__(self) -> None:
        super().__init__()
        self.explorer: CutExplorer | None = None
        styled(self, "xt-slot")
        self.hide()

    def show(self, analysis: Analysis, cuts: int | None = None) -> None:
        if self.explorer is None:
            self.explorer = CutExplorer(analysis, cuts)
            self.children = [self.explorer]
        else:
            self.explorer.load(analysis, cuts)
        self.remove_class("xt-away")

    def hide(self) -> None:
        self.add_class("xt-away")
