"""The controls for the smallest group. A page has one set, which its form and its explorer share."""

from collections.abc import Callable
from typing import Any

import ipywidgets as ipw

from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import on_change, styled
from xtile_widget.widgets.common.share import ShareSlider
from xtile_widget.widgets.forms.changes import Changes


class LimitFields:
    def __init__(self, defaults: type[CutOptions] = CutOptions) -> None:
        self.min_group = ShareSlider(label=LABELS["min_group"], most=0.5, value=defaults.min_group)
        self.min_events = styled(
            ipw.BoundedIntText(defaults.min_events, max=10**7, description=LABELS["min_events"]), "xt-short"
        )
        self.min_group.option_names, self.min_events.option_names = ("min_group",), ("min_events",)
        self._changes = Changes()
        self.controls = self.min_group, self.min_events

    def options(self) -> dict[str, Any]:
        return {"min_group": self.min_group.value, "min_events": self.min_events.value}

    def fill(self, options: CutOptions) -> None:
        """Make the controls show these limits, without acting on that change."""
        with self._changes.muted():
            self.min_group.value, self.min_events.value = options.min_group, options.min_events

    def on_choose(self, action: Callable[[], object]) -> None:
        for control in self.controls:
            on_change(control, self._changes.unless_muted(action))
