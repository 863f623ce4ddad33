"""The canvas that serves both the X-tile triangle and ADA's threshold grid. js/src/grid/state.ts has its state."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import anywidget
import numpy as np
import traitlets

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.widgets.common.parts import bundle

_LARGEST = float(np.finfo(np.float32).max)


class GridAxis(NamedTuple):
    title: str
    labels: list[str]
    ids: list[int]


class Legend(NamedTuple):
    """A colour bar's RGB rows, with texts spread evenly above and below it."""

    colours: Ints
    above: Sequence[str]
    below: Sequence[str]


def _buffer(array: np.ndarray | None, dtype: type) -> bytes | None:
    return None if array is None or not array.size else np.ascontiguousarray(array, dtype).tobytes()


class GridCanvas(anywidget.AnyWidget):
    """Cells are [column id, row id]. Matrices are indexed [row, column], with row 0 at the bottom."""

    _esm = bundle("grid")
    grid = traitlets.Dict(None, allow_none=True).tag(sync=True)
    paint = traitlets.Dict(None, allow_none=True).tag(sync=True)
    pinned = traitlets.List(traitlets.Int(), None, allow_none=True).tag(sync=True)
    hover = traitlets.List(traitlets.Int(), None, allow_none=True).tag(sync=True, echo_update=False)
    is_moving = traitlets.Bool().tag(sync=True, echo_update=False)
    reading = traitlets.Dict(None, allow_none=True).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(grid=None, paint=None, pinned=None, hover=None, reading=None, **traits)
        # Each new view says so. The pointer's last place, on a page that has gone, must not hold the panels.
        self.on_msg(lambda *_: self._forget_pointer())

    def _forget_pointer(self) -> None:
        self.hover, self.is_moving = None, False

    def set_grid(
        self, shape: str, x: GridAxis, y: GridAxis, values: Floats, value_name: str, counts: Ints, strip_name: str = ""
    ) -> None:
        self.hover = self.reading = None
        self.grid = {
            "shape": shape,
            "x": x._asdict(),
            "y": y._asdict(),
            "values": _buffer(np.minimum(values, _LARGEST), np.float32),
            "value_name": value_name,
            "strip_name": strip_name,
            "counts": counts.ravel().tolist(),
        }

    def set_reading(self, cell: list[int], labels: list[str], sizes: Sequence[int], value: float) -> None:
        self.reading = {"cell": cell, "labels": labels, "sizes": list(sizes), "value": min(value, _LARGEST)}

    def set_paint(
        self,
        codes: Ints,
        colours: Ints,
        legend: Legend,
        *,
        contour: Floats | None = None,
        strip_contour: Floats | None = None,
        cloud: Floats | None = None,
        inset: Ints | None = None,
    ) -> None:
        self.paint = {
            "codes": _buffer(codes, np.uint8),
            "colours": _buffer(colours, np.uint8),
            "contour": _buffer(contour, np.float32),
            "strip_contour": _buffer(strip_contour, np.float32),
            "cloud": _buffer(cloud, np.float32),
            "inset": _buffer(inset, np.uint8),
            "legend": legend._asdict() | {"colours": _buffer(legend.colours, np.uint8)},
        }
