"""A place on a screen for an X-tile explorer, which is made once and then given each new analysis."""

import ipywidgets as ipw

from xtile_widget.core.compiling import try_without_compiling
from xtile_widget.widgets.common.parts import styled
from xtile_widget.widgets.cut.explorer import CutExplorer
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.widgets.cut.opening import search
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.marker import Cuts


def searched(analysis: Analysis) -> Analysis:
    """Do the slow part of opening an analysis, so that it can be done in the background."""
    _ = analysis.triangle
    try_without_compiling(lambda: search(analysis))  # The explorer compiles behind its triangle.
    return analysis


class CutSlot(ipw.VBox):
    def __init__(self, limits: LimitFields | None = None) -> None:
        super().__init__()
        self._limits = limits
        self.explorer: CutExplorer | None = None
        styled(self, "xt-slot")
        self.hide()

    def show(self, analysis: Analysis, cuts: Cuts | None = None) -> None:
        if self.explorer is None:
            self.explorer = CutExplorer(analysis, cuts, self._limits)
            self.children = [self.explorer]
        else:
            self.explorer.load(analysis, cuts)
        self.remove_class("xt-away")

    def hide(self) -> None:
        self.add_class("xt-away")
