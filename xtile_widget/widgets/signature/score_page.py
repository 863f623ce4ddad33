"""The X-tile tab of a discovery: the pinned signature's score, cut against an outcome."""

import threading
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.widgets.common.parts import note, on_change, row, set_visible
from xtile_widget.widgets.cut.page import CutPointPage
from xtile_widget.widgets.pickers.two_files import TwoFiles
from xtile_widget.widgets.signature.tabs import Pinned
from xtile_widget.widgets.signature.validation_page import ValidationPage
from xtile_widget.work.base import Request
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.log import Log
from xtile_widget.work.recipes import CutRecipe, lacking_columns
from xtile_widget.work.signature.validation import ValidationWork

_TRAINING, _VALIDATED = "the training patients", "the cohort under “Validate”"
_SEPARATE = "a separate cohort on the same platform"


class ScorePage(CutPointPage):
    """A cohort on another platform is added under `validation`, which transfers the score and checks for overlap."""

    action = "Send to X-tile"
    purpose = "Cut the pinned signature's score against survival. Only other patients can test it."

    def __init__(self, lock: threading.RLock, validation: ValidationPage) -> None:
        super().__init__(lock)
        self._validation, self._has_chosen = validation, False
        self._pinned: Any = None
        self._training: pd.DataFrame | None = None
        self.patients = ipw.Dropdown(options=(_TRAINING, _VALIDATED, _SEPARATE), description="Score")
        self.files = TwoFiles(lock, self.follow_files, self.changes, offers_symbols=False)
        self._no_validation = ipw.HTML(note("Validate the signature first. That works on any platform."))
        self.lay_out([row(self.patients), self.files, self._no_validation], self.form, self.files.pickers)
        on_change(self.patients, self._follow_patients)

    def pin(self, pinned: Pinned, training: pd.DataFrame | None) -> None:
        """`training` is the clinical table of the discovery, if there is one."""
        if self._pinned is None or self._pinned.found.recipe != pinned.found.recipe:
            self._table = None  # The form follows the discovery's endpoint.
        self._pinned, self._training = pinned, training
        offered = (_VALIDATED, _SEPARATE) if training is None else (_TRAINING, _VALIDATED, _SEPARATE)
        if self.patients.options != offered:
            self.patients.options = offered
            self.patients.value, self._has_chosen = offered[0], False
        self.follow_files()

    def bring_up(self) -> None:
        """Start from the validated cohort, unless the user has chosen other patients or has a result on show."""
        if self._validated is not None and not self._has_chosen and not self.is_current:
            self.patients.value = _VALIDATED
        self.follow_files()

    @property
    def _validated(self) -> ValidationWork | None:
        return self._validation.validated if self._validation.is_current else None

    @property
    def table(self) -> pd.DataFrame | None:
        if self.patients.value == _VALIDATED:
            return None if self._validated is None else self._validated.clinical
        return self._training if self.patients.value == _TRAINING else self.files.clinical.table

    def tables(self) -> Tables:
        found = self._pinned and self._pinned.found
        if self.patients.value == _SEPARATE:
            return self.files.tables() | {"discovery": found}
        if self.table is None:
            raise InputError("Validate the signature first, or choose other patients under “Score”.")
        validated = self._validated if self.patients.value == _VALIDATED else None
        return {"table": self.table, "validation": validated, "discovery": found}

    def recipe(self) -> CutRecipe:
        sample_id = self.files.options().get("sample_id") if self.patients.value == _SEPARATE else None
        return CutRecipe(sample_id=sample_id, **self.form.options())

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"cell": self._pinned.cell}

    def load(self, table: pd.DataFrame, recipe: CutRecipe | None = None) -> None:
        """The form has the endpoint of the validation or of the discovery, if the table has its columns."""
        source = self._validated if self.patients.value == _VALIDATED else table
        if recipe is None and (options := self._pinned.found.endpoint_for(source)):
            adjusted = CutRecipe(**options)
            recipes = adjusted, replace(adjusted, adjust_for=(), linear=())
            recipe = next((each for each in recipes if not lacking_columns(table, each)), None)
        super().load(table, recipe)
        self.cut_points.fill()

    def analyse(self, request: Request, log: Log, report: OnProgress) -> Analysis:
        tables, cell = request.tables, request.arguments["cell"]
        patients = tables.get("validation") or tables["table"]
        return tables["discovery"].score_analysis(Analysis, request.recipe, patients, tables.get("expression"), cell)

    def follow_files(self) -> None:
        set_visible(self.files, self.patients.value == _SEPARATE)
        set_visible(self._no_validation, self.patients.value == _VALIDATED and self._validated is None)
        if self._pinned is not None:
            super().follow_files()

    def _follow_patients(self) -> None:
        self._has_chosen, self._table = True, None
        self.follow_files()
