"""Biomarker cut-points (X-tile) and small gene signatures (ADA).

Names are imported on first use, so that the command line answers at once and nobody waits for what they do not need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xtile_widget.api.xtile import XTile as XTile
    from xtile_widget.core.errors import InputError as InputError
    from xtile_widget.cutpoints.division import Division as Division
    from xtile_widget.examples import example as example
    from xtile_widget.files import read_expression as read_expression
    from xtile_widget.files import read_table as read_table

_HOMES = {
    "Division": "cutpoints.division",
    "InputError": "core.errors",
    "XTile": "api.xtile",
    "example": "examples",
    "read_expression": "files",
    "read_table": "files",
    "screen": "api.screen",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
