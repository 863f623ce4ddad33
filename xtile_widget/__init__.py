"""Biomarker cut-points (X-tile) and small gene signatures (ADA)."""

from xtile_widget.core.errors import InputError

__all__ = ["InputError"]
