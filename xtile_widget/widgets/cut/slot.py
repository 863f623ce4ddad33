"""A place on a screen for an X-tile explorer, which is made once and then given each new analysis."""

from collections.abc import Callable

import ipywidgets as ipw

from xtile_widget.widgets.common.parts import styled
from xtile_widget.widgets.cut.explorer import CutExplorer
from xtile_widget.widgets.cut.limits import LimitFields
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.contents import figure_contents
from xtile_widget.work.cut.marker import Cuts, Selection


def prepare_explorer(analysis: Analysis, cuts: Cuts | None = None) -> Selection:
    """Compute all that the explorer shows when it opens, so that this can be done in the background."""
    selection = analysis.select(cuts)
    figure_contents(analysis, selection, None)
    return selection


class CutSlot(ipw.VBox):
    """Without `limits` the explorer has no controls for them, and the marker keeps those of its screen or study."""

    def __init__(self, limits: LimitFields | None = None, on_select: Callable[[bool], object] = lambda _: None) -> None:
        super().__init__()
        self._limits, self._on_select = limits or LimitFields(), on_select
        self.offstage = [] if limits else list(self._limits.controls)
        self.explorer: CutExplorer | None = None
        styled(self, "xt-slot")
        self.hide()

    def show(self, analysis: Analysis, cuts: Cuts | None = None) -> None:
        if self.explorer is None:
            self.explorer = CutExplorer(analysis, cuts, self._limits, self._on_select)
            self.children = [self.explorer]
        else:
            self.explorer.load(analysis, cuts)
        self.remove_class("xt-away")

    def hide(self) -> None:
        self.add_class("xt-away")
