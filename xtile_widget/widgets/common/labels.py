"""What the app calls each option that a message may name."""

from xtile_widget.core.messages import MessageFormatter
from xtile_widget.core.options import Options
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.data.file_options import FileOptions
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.recipes import CutRecipe, ScreenRecipe, SignatureRecipe, StudyRecipe

_RECIPES: tuple[type[Options], ...] = (
    FileOptions,
    ValidationRecipe,
    ReplicationOptions,
    StudyRecipe,
    CutRecipe,
    ScreenRecipe,
    SignatureRecipe,
)
LABELS: dict[str, str] = {name: each.label for recipe in _RECIPES for name, each in recipe.declarations().items()}
LABELS |= {
    "second_event_value": "Statuses of the second cohort",
    "second_time_unit": "Its time unit",
    "second_start": "Its start date",
    "value_labels": LABELS["codes"],
    "source_symbols": "Gene symbols",
    "target_symbols": "Gene symbols",
    "training": "Training value",
    "ratio": "Training to validation",
}

APP = MessageFormatter("app", LABELS)
