"""Rare options, out of the way until they are needed."""

from collections.abc import Iterable, Iterator

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.widgets.common.parts import checkbox, on_change, set_visible, styled


def fold_switch(label: str) -> ipw.Checkbox:
    """A tick box that is drawn as an arrow."""
    return styled(checkbox(label), "xt-switch")


class Fold(ipw.VBox):
    """Lines of controls that `switch` unfolds. A control says in `option_names` which options it sets."""

    def __init__(self, label: str, *lines: ipw.Widget) -> None:
        self.switch, self._box = fold_switch(label), styled(ipw.VBox(lines), "xt-aside")
        super().__init__([self.switch, self._box])
        set_visible(self._box, False)
        on_change(self.switch, lambda: set_visible(self._box, self.switch.value))

    def add(self, *lines: ipw.Widget) -> None:
        self._box.children += lines

    def open_for(self, options: Iterable[str | None]) -> None:
        """Unfold if any of these options is set here."""
        self.switch.value |= not set(_option_names(self._box)).isdisjoint(options)

    def reveal(self, error: Exception | None) -> None:
        if isinstance(error, InputError):
            self.open_for([error.asks, *error.message.options()])


def _option_names(widget: ipw.Widget) -> Iterator[str]:
    yield from getattr(widget, "option_names", ())
    for child in getattr(widget, "children", ()):
        yield from _option_names(child)
