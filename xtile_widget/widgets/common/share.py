"""A slider for a proportion. That of ipywidgets has no label that a screen reader can find."""

import anywidget
import traitlets

from xtile_widget.widgets.common.parts import bundle


class ShareSlider(anywidget.AnyWidget):
    """Moves in whole percent. Unless `is_live`, `value` changes only when the handle is let go."""

    _esm = bundle("share")
    label = traitlets.Unicode().tag(sync=True)
    value = traitlets.Float().tag(sync=True)
    most = traitlets.Float(1.0).tag(sync=True)
    is_live = traitlets.Bool(True).tag(sync=True)
