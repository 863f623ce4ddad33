"""How a grid of statistics is coloured and outlined, for the canvas and for figures alike."""

from dataclasses import dataclass

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, quote
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.triangle import Triangle

LEVELS = 64
PALETTES = {"classic": ((255, 38, 28), (24, 232, 72)), "colour-blind": ((255, 150, 10), (64, 170, 255))}
_DIRECT, _DIMMED = LEVELS, 2 * LEVELS
_DIM_GREY = np.array([74, 77, 86])


def triangle_colours(palette: str) -> Ints:
    """RGB for each of 256 codes: a level of brightness, plus 64 if direct, plus 128 if dimmed."""
    if palette not in PALETTES:
        raise InputError(f"palette must be 'classic' or 'colour-blind', not {quote(palette)}.")
    brightness = np.linspace(0, 1, LEVELS)[:, None]
    lit = np.concatenate([brightness * colour for colour in PALETTES[palette]])
    return np.concatenate([lit, 0.28 * lit + 0.72 * _DIM_GREY]).round().astype(np.uint8)


def signed_scale(palette: str) -> Ints:
    """The colour bar, from brightest inverse through black to brightest direct."""
    colours = triangle_colours(palette)
    return np.concatenate([colours[:LEVELS][::-1], colours[LEVELS : 2 * LEVELS]])


def outline(region: Flags) -> Floats:
    """The edges of a region of cells [row, column], as rows of x0, y0, x1, y1 in cells, joined where straight."""
    padded = np.pad(region, 1)

    def runs(edges: Flags) -> tuple[Ints, Ints, Ints]:
        line, turn = np.nonzero(np.diff(edges, axis=1))
        return line[::2], turn[::2], turn[1::2]

    y, x0, x1 = runs(padded[1:] != padded[:-1])
    x, y0, y1 = runs((padded[:, 1:] != padded[:, :-1]).T)
    return np.concatenate([np.column_stack([x0, y, x1, y]), np.column_stack([x, y0, x, y1])]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Paint:
    """The X-tile plot's colour codes, the statistic at full brightness, and the outlines of the significant regions."""

    codes: Ints
    top: float
    contour: Floats
    strip_contour: Floats


def paint_triangle(triangle: Triangle, limits: Limits, best: float, thresholds: dict[int, float]) -> Paint:
    """Full brightness is the `best` admissible statistic or, if higher, the critical value, so that noise looks dim."""
    top = max([best, *thresholds.values()]) or 1.0
    level = np.minimum(triangle.statistic * ((LEVELS - 1) / top) + 0.5, LEVELS - 1).astype(np.uint8)
    codes = level + np.uint8(_DIRECT) * triangle.is_direct + np.uint8(_DIMMED) * ~triangle.allowed(limits)
    significant = triangle.significant(limits, thresholds)
    # On a fine grid an outline would hide the single cut-points; the strip has it.
    inside = significant if triangle.cuts.size <= 40 else np.tril(significant, -1)
    return Paint(codes, top, outline(inside), outline(np.diag(significant)[None, :]))
