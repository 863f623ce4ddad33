"""Small gene signatures by the ADA method. Names are imported on first use, so that the options load at once."""

from typing import TYPE_CHECKING

from xtile_widget.core.lazy import lazy_names

if TYPE_CHECKING:
    from xtile_widget.api.validating import Validation as Validation
    from xtile_widget.api.validating import validate as validate
    from xtile_widget.signatures.fitting.grid import Grid as Grid
    from xtile_widget.signatures.fitting.rounds import GeneList as GeneList
    from xtile_widget.signatures.labels import horizon_labels as horizon_labels
    from xtile_widget.signatures.labels import prognosis_labels as prognosis_labels
    from xtile_widget.signatures.scales import log_intensities as log_intensities
    from xtile_widget.signatures.scoring.transfer import Transfer as Transfer
    from xtile_widget.signatures.scoring.transfer import transfer as transfer
    from xtile_widget.signatures.signature import Signature as Signature
    from xtile_widget.signatures.subgroups import Subgroups as Subgroups
    from xtile_widget.signatures.validation.clinical import AddedValue as AddedValue
    from xtile_widget.signatures.validation.clinical import added_value as added_value
    from xtile_widget.signatures.validation.clinical import risk_groups as risk_groups
    from xtile_widget.signatures.validation.scores import ScoreValidation as ScoreValidation
    from xtile_widget.signatures.validation.scores import validate_scores as validate_scores

_HOMES = {
    "AddedValue": "signatures.validation.clinical",
    "GeneList": "signatures.fitting.rounds",
    "Grid": "signatures.fitting.grid",
    "ScoreValidation": "signatures.validation.scores",
    "Signature": "signatures.signature",
    "Subgroups": "signatures.subgroups",
    "Transfer": "signatures.scoring.transfer",
    "Validation": "api.validating",
    "added_value": "signatures.validation.clinical",
    "horizon_labels": "signatures.labels",
    "log_intensities": "signatures.scales",
    "prognosis_labels": "signatures.labels",
    "risk_groups": "signatures.validation.clinical",
    "transfer": "signatures.scoring.transfer",
    "validate": "api.validating",  # Its result has a figure and a report, so it lives above this layer.
    "validate_scores": "signatures.validation.scores",
}

__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
