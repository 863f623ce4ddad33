"""The Matplotlib figure that every plot is drawn on: journal style, editable text, and users' text as typed."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from xtile_widget.core.errors import InputError
from xtile_widget.core.saving import FilePath, write_whole

FORMATS = ("svg", "pdf", "png")

_LATIN_FONTS = ("Arial", "Liberation Sans", "Helvetica")
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS", "SimHei")
# Matplotlib's settings are global, and widgets draw on background threads.
_drawing = threading.RLock()


@cache
def _settings() -> dict[str, Any]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    latin, cjk = ([name for name in names if name in installed][:1] for names in (_LATIN_FONTS, _CJK_FONTS))
    return {
        **{name: value for name, value in matplotlib.rcParamsDefault.items() if not name.startswith("backend")},
        "font.family": [*latin, "DejaVu Sans", *cjk, "sans-serif"],
        "font.size": 7,
        "axes.titlesize": 7.5,
        "axes.titlelocation": "left",
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "xtick.major.size": 2.5,
        "ytick.major.size": 2.5,
        "lines.linewidth": 1.1,
        "legend.frameon": False,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "xtile-widget",
        "pdf.fonttype": 42,
        "savefig.dpi": 600,
    }


@contextmanager
def journal_style() -> Iterator[None]:
    """Build figures inside this block."""
    with _drawing, matplotlib.rc_context(_settings()):  # type: ignore[arg-type]
        yield


class JournalFigure(Figure):
    """Keeps its style whenever it is saved, and shows itself in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with journal_style():
            super().savefig(*arguments, **options)

    def to_bytes(self, format: str, dpi: int = 600) -> bytes:
        if format not in FORMATS:
            raise InputError(f"A figure is saved as .svg, .pdf or .png, not as {format!r}.")
        buffer = io.BytesIO()
        self.savefig(buffer, format=format, dpi=dpi)
        return buffer.getvalue()

    def save(self, path: FilePath) -> Path:
        return write_whole(path, self.to_bytes(Path(path).suffix.lower().removeprefix(".")))

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.to_bytes("png", dpi=260), {"width": round(self.get_figwidth() * 130)}
