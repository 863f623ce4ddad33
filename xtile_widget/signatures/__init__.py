"""Small gene signatures by the ADA method. `ADAClassifier` is in `classifier`, which imports scikit-learn."""

from xtile_widget.signatures.fitting.grid import Grid
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.fitting.subgroups import Subgroups
from xtile_widget.signatures.labels import horizon_labels, prognosis_labels
from xtile_widget.signatures.scales import log_intensities
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.clinical import AddedValue, added_value, risk_groups
from xtile_widget.signatures.validation.platforms import Transfer, transfer
from xtile_widget.signatures.validation.scores import Validation, validate_scores

__all__ = [
    "AddedValue",
    "GeneList",
    "Grid",
    "Signature",
    "Subgroups",
    "Transfer",
    "Validation",
    "added_value",
    "horizon_labels",
    "log_intensities",
    "prognosis_labels",
    "risk_groups",
    "transfer",
    "validate_scores",
]
