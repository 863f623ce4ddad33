"""The Variables sheet as part of a page, with the switch that opens it."""

import ipywidgets as ipw

from xtile_widget.core.errors import InputError
from xtile_widget.widgets.common.parts import on_change, paragraph, set_visible, styled
from xtile_widget.widgets.guidance.fold import fold_switch
from xtile_widget.widgets.variables.sheet import VariableSheet

_HELP = (
    "Variables: what each column means. Whatever you state here is saved with the work, and the file is not changed."
)
_SETTLED_HERE = ("recode", "levels", "types", "derive", "missing")


class VariablesPanel(ipw.VBox):
    def __init__(self, sheet: VariableSheet) -> None:
        self.switch = fold_switch("Variables: labels, levels and formulas")
        super().__init__([ipw.HTML(paragraph(_HELP, "xt-about")), sheet])
        set_visible(styled(self, "xt-preview"), False)
        on_change(self.switch, lambda: set_visible(self, self.switch.value))
        on_change(self.switch, lambda: setattr(sheet, "is_open", self.switch.value))

    def show(self, is_shown: bool) -> None:
        self.switch.value = is_shown

    def reveal(self, error: Exception | None) -> None:
        self.switch.value |= isinstance(error, InputError) and error.asks in _SETTLED_HERE
