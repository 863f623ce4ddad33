"""Choosing installed fonts that have the characters of a figure's text."""

from functools import cache
from typing import NamedTuple

from matplotlib import font_manager

from xtile_widget.core.characters import spell_out_controls

_LATIN = ("Arial", "Liberation Sans", "Helvetica")
_BUNDLED = "DejaVu Sans"
_TRIED_FIRST = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS", "SimHei")
# It has a box for every character, so that text can be laid out although it cannot be drawn.
_BOXES = "Last Resort High-Efficiency"


class Fonts(NamedTuple):
    """Font families in order of preference, and the characters that none of them has."""

    families: list[str]
    lacking: str


def drawable(text: str) -> str:
    """The text as a figure shows it. Fonts have no glyph for a control character, not even for a tab."""
    return spell_out_controls(text).replace("\t", " ").replace("\r\n", "\n").replace("\r", "\n")


def fonts_for(text: str) -> Fonts:
    installed = _installed()
    families = [*[name for name in _LATIN if name in installed][:1], _BUNDLED]
    lacking = {character for character in text if character.isprintable()}
    for family in dict.fromkeys([*families, *_TRIED_FIRST, *sorted(installed)]):
        if lacking and family in installed and not family.lstrip(".").replace(" ", "").startswith("LastResort"):
            found = _found_in(installed[family], lacking)
            lacking -= found
            if found and family not in families:
                families.append(family)
    boxes = [_BOXES] if lacking and _BOXES in installed else []
    return Fonts([*families, "sans-serif", *boxes], "".join(sorted(lacking)))


@cache
def _installed() -> dict[str, str]:
    """The file of each family's upright face of ordinary weight."""
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    return {font.name: font.fname for font in upright if font.weight in (400, "normal", "regular")}


def _found_in(path: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # Removed or damaged since Matplotlib listed it.
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}
