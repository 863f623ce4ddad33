"""Characters that a name can hold, but that no font draws, or that XML (SVG and Word) forbids."""

import re

_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def spell_out_controls(text: str) -> str:
    """Write each such character as its escape, as in \\x07. Tabs and line breaks stay."""
    return _UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], text)
