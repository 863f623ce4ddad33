"""Validating a signature in a second cohort: that of a discovery's pinned cell, or a saved one."""

import threading
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.messages import joined
from xtile_widget.reports.common.document import Part
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.widgets.common.downloads import Files, figure_files, report_files, table_file, work_files
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import note, set_visible
from xtile_widget.widgets.common.second_cohort_page import SecondCohortPage
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.pickers.document import DocumentPicker
from xtile_widget.widgets.pickers.symbols import SymbolsPicker
from xtile_widget.widgets.signature.form import ValidationForm
from xtile_widget.widgets.signature.tabs import Pinned
from xtile_widget.work.base import Request, Work
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.log import Call, Log
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.signature.validation import ValidationWork


class ValidationPage(SecondCohortPage):
    """The signature counts among the request's tables, so that choosing another puts the result away."""

    action = "Validate"
    purpose = "Test the signature in other patients, on any platform."
    form_terms = terms.VALIDATION_FORM
    recipe_type = ValidationRecipe

    def __init__(self, lock: threading.RLock, *above: ipw.Widget, is_second: bool) -> None:
        super().__init__(lock, is_second)
        self.source_symbols = SymbolsPicker(lock, "Symbols of the signature's probes (optional)", self.changes.announce)
        self.form, self.answer = ValidationForm(self.changes), Pane(lock, "")
        top = result_top(self.heading, terms.VALIDATION_RESULT, self.export)
        self._result = ipw.VBox([top, self.answer, self.export])
        self.files.more.add(self.source_symbols)
        self.lay_out([*above, self.files, self.files_note], self.form, [*self.files.pickers, self.source_symbols.file])

    def follow_signature(self, signature: Signature | None) -> None:
        """The table of the signature's own probes is asked for only if the signature has no gene symbols."""
        is_needed = signature is not None and not any(signature.symbols)
        background = None if signature is None else signature.background
        with self.changes.together():
            set_visible(self.source_symbols, is_needed or not self.source_symbols.file.is_empty)
            self.source_symbols.match(None if background is None else background.index)
            self.form.follow(signature)

    def tables(self) -> Tables:
        return {**super().tables(), "source_symbols": self.source_symbols.checked_symbols()}

    def recipe(self) -> ValidationRecipe:
        return ValidationRecipe(**self.files.options(), **self.form.options())

    def load(self, table: pd.DataFrame, recipe: ValidationRecipe | None = None) -> None:
        super().load(table, recipe)
        if recipe is not None:
            self.files.fill(recipe)

    def show(self, result: ValidationWork, is_reopened: bool) -> ipw.Widget:
        from xtile_widget.reports.signature.validation import validation_picture

        def parts(_: OnProgress) -> list[Part | None]:
            table = result.readable_frame() if len(result.accuracy) > 1 else None
            details = joined([*result.details(), *result.multiplicity_sentences()])
            return [result.findings(), table, validation_picture(result, across=3), details]

        self.validated = result
        self.heading.value = heading_html(result.headline.removesuffix("."), [])
        self.answer.compute("Drawing", parts)
        self.export.refresh()
        self.changes.announce()  # The discovery's heading follows its log.
        return self._result

    def downloads(self) -> Files:
        from xtile_widget.reports.signature.validation import validation_figure, validation_report

        validated = self.validated
        # The validation of a discovery is saved with that discovery.
        saved_work = validated.saved_work if validated.discovery is None else None
        return {
            **report_files("validation", lambda *_: validation_report(validated), "Validation report"),
            **figure_files("validation-figure", lambda *_: validation_figure(validated)),
            "Scores (CSV)": table_file("validation-scores.csv", validated.score_table),
            "Genes (CSV)": table_file("validation-genes.csv", validated.transfer.to_frame),
            **work_files("validation", saved_work, validated.code),
        }

    def reveal(self, error: Exception | None) -> None:
        super().reveal(error)
        if isinstance(error, InputError) and error.asks == "symbols":
            set_visible(self.source_symbols, True)


class PinnedValidationPage(ValidationPage):
    """Each validation enters the discovery's log."""

    def __init__(self, lock: threading.RLock) -> None:
        self._pinned: Any = None
        super().__init__(lock, is_second=True)

    def pin(self, pinned: Pinned) -> None:
        self._pinned = pinned
        self.follow_signature(pinned.found.signature)

    @property
    def work(self) -> Work | None:
        return self._pinned and self._pinned.found

    def tables(self) -> Tables:
        return {**super().tables(), "discovery": self.work}

    def arguments(self) -> dict[str, Any]:
        return {"cell": self._pinned and self._pinned.cell}

    def compute(self, request: Request, log: Log, report: OnProgress) -> ValidationWork:
        return request.tables["discovery"].validate_tables(
            request.recipe, request.tables, request.arguments["cell"], report
        )

    def is_of_this_page(self, call: Call) -> bool:
        found, cell = self._pinned
        is_of_cell = call.option("rule") == "paper" or call.option("cell") == found.selected_cell(cell)
        return call.method == "validate" and is_of_cell

    def fill_from(self, table: pd.DataFrame, options: dict[str, Any]) -> None:
        self.load(table, ValidationRecipe.from_mapping(options))


class SavedValidationPage(ValidationPage):
    purpose = "Test a saved signature.json in other patients, on any platform."
    work_type = ValidationWork

    def __init__(self, lock: threading.RLock) -> None:
        self.signature = DocumentPicker(lock, "Signature file", Signature.load, self._take_signature)
        self._summary = ipw.HTML()
        self._file: str | None = None
        super().__init__(lock, self.signature, self._summary, is_second=False)
        # The paper's score is made of all the important genes, which only a discovery can find.
        set_visible(self.form.settings["rule"], False)
        self.follow_signature(None)

    def reopen(self, saved: SavedWork) -> None:
        with self._lock:
            self.signature.use("The signature of the saved work", saved.signature)
            self._file = None
            super().reopen(saved)

    def tables(self) -> Tables:
        if (signature := self.signature.checked_value()) is None:
            raise InputError("Add a signature file first: “Signature (JSON)” saves one under a discovery's Download.")
        return {**super().tables(), "genes": signature, "genes_file": self._file}

    def _take_signature(self) -> None:
        signature, self._file = self.signature.value, self.signature.name
        self._summary.value = "" if signature is None else note(joined(signature.sentences()))
        self.follow_signature(signature)
