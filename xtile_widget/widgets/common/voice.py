"""What the app calls each option that a message may name."""

from xtile_widget.core.messages import Voice
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.recipes import CutRecipe, ScreenRecipe, SignatureRecipe, StudyRecipe

_RECIPES = (ValidationRecipe, ReplicationOptions, StudyRecipe, CutRecipe, ScreenRecipe, SignatureRecipe)
LABELS = {name: each.label for recipe in _RECIPES for name, each in recipe.declarations().items()}
LABELS |= {
    "second_event_value": "In the second cohort the event is",
    "id": "Id column",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "header": "Header row",
    "value_labels": "SPSS and Stata values",
    "genes_in": "Genes are in",
    "probe_column": "Probes",
    "symbol_column": "Symbols",
    "source_symbols": "Gene symbols",
    "target_symbols": "Gene symbols",
    "training": "Training value",
    "ratio": "Training to validation",
}

APP = Voice("app", LABELS)
