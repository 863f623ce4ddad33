"""Small gene signatures by the ADA method. Names are imported on first use, so that the options load at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xtile_widget.api.validating import Validation as Validation
    from xtile_widget.api.validating import validate as validate
    from xtile_widget.signatures.fitting.grid import Grid as Grid
    from xtile_widget.signatures.fitting.rounds import GeneList as GeneList
    from xtile_widget.signatures.fitting.subgroups import Subgroups as Subgroups
    from xtile_widget.signatures.labels import horizon_labels as horizon_labels
    from xtile_widget.signatures.labels import prognosis_labels as prognosis_labels
    from xtile_widget.signatures.scales import log_intensities as log_intensities
    from xtile_widget.signatures.signature import Signature as Signature
    from xtile_widget.signatures.validation.clinical import AddedValue as AddedValue
    from xtile_widget.signatures.validation.clinical import added_value as added_value
    from xtile_widget.signatures.validation.clinical import risk_groups as risk_groups
    from xtile_widget.signatures.validation.platforms import Transfer as Transfer
    from xtile_widget.signatures.validation.platforms import transfer as transfer
    from xtile_widget.signatures.validation.scores import ScoreValidation as ScoreValidation
    from xtile_widget.signatures.validation.scores import validate_scores as validate_scores

_HOMES = {
    "AddedValue": "validation.clinical",
    "GeneList": "fitting.rounds",
    "Grid": "fitting.grid",
    "ScoreValidation": "validation.scores",
    "Signature": "signature",
    "Subgroups": "fitting.subgroups",
    "Transfer": "validation.platforms",
    "Validation": "..api.validating",
    "added_value": "validation.clinical",
    "horizon_labels": "labels",
    "log_intensities": "scales",
    "prognosis_labels": "labels",
    "risk_groups": "validation.clinical",
    "transfer": "validation.platforms",
    "validate": "..api.validating",  # Its result has a figure and a report, so it lives above this layer.
    "validate_scores": "validation.scores",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name] if _HOMES[name].startswith(".") else f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
