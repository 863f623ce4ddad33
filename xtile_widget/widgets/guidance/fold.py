"""Rare options, out of the way until they are needed."""

from collections.abc import Collection

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Message
from xtile_widget.widgets.common.parts import checkbox, on_change, set_visible, styled


def fold_switch(label: str) -> ipw.Checkbox:
    """A tick box that is drawn as an arrow."""
    return styled(checkbox(label), "xt-switch")


class Fold(ipw.VBox):
    """Lines of controls that `switch` brings up. `options` names those that an error may ask for."""

    def __init__(self, label: str, options: Collection[str], *lines: ipw.Widget) -> None:
        self._options = options
        self.switch, self._box = fold_switch(label), styled(ipw.VBox(lines), "xt-aside")
        super().__init__([self.switch, self._box])
        set_visible(self._box, False)
        on_change(self.switch, lambda: set_visible(self._box, self.switch.value))

    def add(self, *lines: ipw.Widget) -> None:
        self._box.children += lines

    def open_if(self, is_needed: object) -> None:
        if is_needed:
            self.switch.value = True

    def reveal(self, error: Exception) -> None:
        if isinstance(error, InputError):
            named = (error.asks, *Message(error.message).options())
            self.open_if(any(name in self._options for name in named))
