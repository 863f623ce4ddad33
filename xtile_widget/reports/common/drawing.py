"""The Matplotlib figure that every plot is drawn on: journal style, editable text, and users' text as typed.

The style belongs to the figure and its axes, since widgets draw on threads beside the user's own plots.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import Image

from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.reports.common.fonts import drawable, fonts_for

FORMATS = ("svg", "pdf", "png", "tiff", "tif")

_FONT_SIZE, _RULE_WIDTH, _INK = 7, 0.6, "black"
# Matplotlib takes these two only from its global settings. Each is set just while a file of its format is written.
_EDITABLE_TEXT: dict[str, tuple[Any, Any]] = {"svg": ("svg.fonttype", "none"), "pdf": ("pdf.fonttype", 42)}
_saving = threading.RLock()


def _defaults(options: dict[str, Any], **defaults: Any) -> dict[str, Any]:
    return defaults | options


def _text_style(options: dict[str, Any], size: float = _FONT_SIZE) -> dict[str, Any]:
    return _defaults(normalize_kwargs(options, Text), fontsize=size, color=_INK)


class JournalAxes(Axes):
    """Thin rules on two sides, and small type."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **_defaults(options, facecolor="white"))
        self.grid(False)
        for side, spine in self.spines.items():
            spine.set(linewidth=_RULE_WIDTH, edgecolor=_INK, visible=side in ("left", "bottom"))
        self.tick_params(which="both", direction="out", width=_RULE_WIDTH, colors=_INK, labelsize=_FONT_SIZE)
        self.tick_params(length=2.5, pad=3.5, bottom=True, left=True, top=False, right=False)
        for axis in (self.xaxis, self.yaxis):
            axis.label.set(fontsize=_FONT_SIZE, color=_INK)

    def plot(self, *arguments: Any, **options: Any) -> list[Line2D]:
        return super().plot(*arguments, **_defaults(normalize_kwargs(options, Line2D), linewidth=1.1))

    def text(self, *arguments: Any, **options: Any) -> Text:
        return super().text(*arguments, **_text_style(options))

    def annotate(self, *arguments: Any, **options: Any) -> Any:
        return super().annotate(*arguments, **_text_style(options))

    def set_title(self, *arguments: Any, **options: Any) -> Text:
        return super().set_title(*arguments, **_defaults(_text_style(options, 7.5), loc="left"))

    def legend(self, *arguments: Any, **options: Any) -> Any:
        return super().legend(*arguments, **_defaults(options, fontsize=_FONT_SIZE, frameon=False, labelcolor=_INK))

    def inset_axes(self, *arguments: Any, **options: Any) -> Axes:
        return super().inset_axes(*arguments, **_defaults(options, axes_class=JournalAxes))


class JournalFigure(Figure):
    """Keeps its text editable whenever it is saved, and shows itself in a notebook without pyplot."""

    _lacking = ""  # The characters that no installed font has.

    def add_axes(self, *arguments: Any, **options: Any) -> Any:
        return super().add_axes(*arguments, **_defaults(options, axes_class=JournalAxes))

    def add_subplot(self, *arguments: Any, **options: Any) -> Any:
        return super().add_subplot(*arguments, **_defaults(options, axes_class=JournalAxes))

    def text(self, *arguments: Any, **options: Any) -> Text:
        return super().text(*arguments, **_text_style(options))

    def set_fonts(self) -> None:
        """Show all the text as typed, in fonts that have its characters."""
        # Listing the ticks measures no text, so nothing is yet read as mathematics or found to lack a glyph.
        for axis in self.findobj(Axis):
            _make_ticks_drawable(axis)
        texts = self.findobj(Text)
        for text in texts:
            text.set_text(drawable(text.get_text()))
        families, self._lacking = fonts_for("".join(text.get_text() for text in texts))
        for text in texts:
            text.set(fontfamily=families, parse_math=False, usetex=False)

    def savefig(self, fname: Any, **options: Any) -> None:
        suffix = Path(fname).suffix[1:] if isinstance(fname, str | Path) else ""
        format = (options.get("format") or suffix or self.canvas.get_default_filetype()).lower()
        if self._lacking and format != "svg":
            raise InputError(
                f"No font on this computer has {list_some(map(quote, self._lacking), len(self._lacking))}, so the "
                "figure cannot be drawn. Save it as SVG, which keeps the text, or use other characters in the names."
            )
        if format in ("tiff", "tif"):
            self._save_tiff(fname, options)
            return
        with _saving, _editable_text(format):
            super().savefig(fname, **_defaults(options, dpi=600))

    def _save_tiff(self, fname: Any, options: dict[str, Any]) -> None:
        """As journals ask: RGB with no transparency, compressed by LZW."""
        buffer = io.BytesIO()
        self.savefig(buffer, **options | {"format": "png", "pil_kwargs": {"compress_level": 0}})
        with Image.open(buffer) as image:
            dpi = [round(each) for each in image.info["dpi"]]
            image.convert("RGB").save(fname, "TIFF", compression="tiff_lzw", dpi=dpi)

    def to_bytes(self, format: str, dpi: int = 600) -> bytes:
        if format not in FORMATS:
            raise InputError(f"A figure is saved as .svg, .pdf, .png or .tiff, not as {format!r}.")
        buffer = io.BytesIO()
        self.savefig(buffer, format=format, dpi=dpi)
        return buffer.getvalue()

    def save(self, path: FilePath) -> Path:
        return write_whole(path, self.to_bytes(Path(path).suffix.lower().removeprefix(".")))

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        return None if self._lacking else (self.to_bytes("png", dpi=260), {"width": round(self.get_figwidth() * 130)})

    def _repr_svg_(self) -> str | None:
        return self.to_bytes("svg").decode() if self._lacking else None


def _make_ticks_drawable(axis: Axis) -> None:
    """An axis writes its labels anew each time that it is drawn, so changing their Text objects would not last."""
    labels = [label.get_text() for label in axis.get_majorticklabels()]
    if (shown := [drawable(label) for label in labels]) != labels:
        axis.set_ticks(axis.get_majorticklocs(), shown)


@contextmanager
def journal_figure(**options: Any) -> Iterator[JournalFigure]:
    """A figure to draw on inside the block. Its fonts are chosen at the end, once its text is known."""
    figure = JournalFigure(facecolor="white", **options)
    yield figure
    figure.set_fonts()


@contextmanager
def _editable_text(format: str) -> Iterator[None]:
    if format not in _EDITABLE_TEXT:
        yield
        return
    name, value = _EDITABLE_TEXT[format]
    before, matplotlib.rcParams[name] = matplotlib.rcParams[name], value
    try:
        yield
    finally:
        matplotlib.rcParams[name] = before
