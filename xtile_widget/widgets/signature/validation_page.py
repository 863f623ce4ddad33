"""Validating a signature in a new cohort: that of the pinned cell, or a saved one."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import joined
from xtile_widget.core.parallel import OnProgress
from xtile_widget.reports.common.document import Code, part_html
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.widgets.common.pane import DownloadPane, figure_buttons
from xtile_widget.widgets.common.parts import Alert, button, note, paragraph, row, set_visible, styled
from xtile_widget.widgets.common.recipe_page import RecipePage, Request
from xtile_widget.widgets.common.transfer import Upload
from xtile_widget.widgets.common.voice import APP
from xtile_widget.widgets.forms.symbols import SymbolsPicker
from xtile_widget.widgets.forms.two_files import TwoFiles
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.heading import heading_html, result_top
from xtile_widget.widgets.signature.tabs import Pinned
from xtile_widget.widgets.signature.validation_form import ValidationForm
from xtile_widget.work.log import Log
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.validation import NewCohort, Validated, validations_counted

_FILES = "If one table holds both the genes and the outcome, add it as the clinical file."


class _Rendered(NamedTuple):
    validated: Validated
    html: str

    @property
    def log(self) -> Log:
        return self.validated.log


class ValidationDownloads(DownloadPane):
    validated: Validated

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(
            lock,
            "",
            button("Validation report", self.save_report, primary=True),
            button("Validation report (Word)", lambda: self.save_report("docx")),
            *figure_buttons(self.save_figure),
            button("Scores (CSV)", lambda: self._save_table("validation-scores.csv", self.validated.score_table)),
            button("Genes (CSV)", lambda: self._save_table("validation-genes.csv", self.validated.transfer.to_frame)),
            button("Show as Python", lambda: self.show_parts([Code(self.validated.code())])),
        )

    def show(self, validated: Validated) -> None:
        self.validated, self.result.value = validated, ""

    def save_report(self, format: str = "html") -> None:
        from xtile_widget.reports.signature.validation import validation_report

        validated = self.validated
        self.save(f"validation-report.{format}", lambda _: validation_report(validated).to_bytes(format))

    def save_figure(self, format: str) -> None:
        from xtile_widget.reports.signature.validation import validation_figure

        validated = self.validated
        self.save(f"validation-figure.{format}", lambda _: validation_figure(validated).to_bytes(format))

    def _save_table(self, name: str, make: Callable[[], pd.DataFrame]) -> None:
        from xtile_widget.files import table_bytes

        self.save(name, lambda _: table_bytes(make()))


class ValidationPage(RecipePage):
    """Subclasses say which signature. It counts among the tables, so that another puts the result away."""

    action = "Validate"
    purpose = "Test the signature in other patients, on any platform."
    form_terms = terms.VALIDATION_FORM

    def __init__(self, lock: threading.RLock, *above: ipw.Widget, is_second: bool) -> None:
        super().__init__(lock)
        self.validated: Validated | None = None
        self._table: pd.DataFrame | None = None
        self.files = TwoFiles(lock, self._take_files, self.changes, on_symbols=self.follow_form, is_second=is_second)
        self.source_symbols = SymbolsPicker(lock, "Symbols of the signature's probes (optional)", self.follow_form)
        self.form = ValidationForm(self.changes, self.files.counts)
        self.heading, self.answer, self.export = ipw.HTML(), styled(ipw.HTML(), "xt-scroll"), ValidationDownloads(lock)
        top = result_top(self.heading, terms.VALIDATION_RESULT, self.export)
        self._result = ipw.VBox([top, self.answer, self.export])
        self.files.more.add(self.source_symbols)
        files = [*above, self.files, ipw.HTML(note(_FILES))]
        self.lay_out(files, self.form, [*self.files.pickers, self.source_symbols.file])

    def subject(self) -> object:
        """What is validated. Raises `InputError` while there is nothing."""
        raise NotImplementedError

    def validate(self, subject: Any, recipe: ValidationRecipe, cohort: NewCohort, report: OnProgress) -> Validated:
        raise NotImplementedError

    def offer_symbols(self, signature: Signature | None) -> None:
        """The table for the signature's own probes is asked for only if it has no symbols."""
        is_needed = signature is not None and not any(signature.symbols)
        set_visible(self.source_symbols, is_needed or not self.source_symbols.file.is_empty)
        background = None if signature is None else signature.background
        self.source_symbols.match(None if background is None else background.index)

    def tables(self) -> dict[str, Any]:
        pickers = {"symbols": self.files.symbols, "source_symbols": self.source_symbols}
        if not all(picker.is_settled for picker in pickers.values()):
            raise InputError("A file of gene symbols gives none for these features. Replace it, or remove it.")
        symbols = {role: picker.symbols for role, picker in pickers.items()}
        return {"subject": self.subject()} | self.files.tables() | symbols

    def recipe(self) -> ValidationRecipe:
        sample_id = None if self.files.expression.table is None else self.files.id.chosen
        return ValidationRecipe(sample_id=sample_id, **self.form.options())

    def compute(self, request: Request, log: Log, report: OnProgress) -> _Rendered:
        from xtile_widget.reports.signature.validation import validation_picture

        assert isinstance(request.recipe, ValidationRecipe)
        tables: dict[str, Any] = dict(request.tables)
        validated = self.validate(tables.pop("subject"), request.recipe, NewCohort(**tables), report)
        table = validated.readable_frame() if len(validated.accuracy) > 1 else None
        parts = [validated.findings(), table, validation_picture(validated, across=3)]
        body = "".join(part_html(part, voice=APP) for part in parts if part is not None)
        details = joined([*validated.details(), *validations_counted(validated.log)])
        return _Rendered(validated, body + paragraph(details, "xt-about"))

    def show(self, result: _Rendered, saved: SavedWork | None) -> ipw.Widget:
        self.validated, self.answer.value = result
        self.heading.value = heading_html(result.validated.headline.removesuffix("."), [])
        self.export.show(result.validated)
        self.form.follow_up.hint.value = ""
        self.files.hide_previews()
        return self._result

    def reveal(self, error: Exception) -> None:
        self.files.more.reveal(error)
        self.form.reveal(error)
        if isinstance(error, InputError) and error.asks == "symbols":
            set_visible(self.source_symbols, True)

    def _take_files(self) -> None:
        table = self.files.clinical.table
        if table is not None and table is not self._table:
            self._table = table
            self.form.load(table)
        self.steps.show_form(table is not None)
        self.follow_form()


class PinnedValidationPage(ValidationPage):
    """Each validation is a line of the discovery's log."""

    def __init__(self, lock: threading.RLock) -> None:
        self._pinned: Pinned | None = None
        super().__init__(lock, is_second=True)

    def pin(self, pinned: Pinned) -> None:
        before = self._pinned
        if before is None or before.found is not pinned.found or before.cell != pinned.cell:
            self._pinned = pinned
            self.offer_symbols(pinned.found.signature)
            self.form.follow(pinned.found.signature)
            self.task.alert.clear()
            self.follow_form()

    def subject(self) -> Pinned | None:
        return self._pinned

    def validate(self, subject: Pinned, recipe: ValidationRecipe, cohort: NewCohort, report: OnProgress) -> Validated:
        return Validated.of_discovery(subject.found, subject.cell, recipe, cohort, report)


class SavedValidationPage(ValidationPage):
    purpose = "Test a saved signature.json in other patients, on any platform."

    def __init__(self, lock: threading.RLock) -> None:
        self._saved: tuple[Signature, str] | None = None
        self.upload, self.alert, self._summary = Upload("Signature file", self.read), Alert(), ipw.HTML()
        super().__init__(lock, styled(row(self.upload, self._summary), "xt-picker"), self.alert, is_second=False)
        # The paper's score is made of all the important genes, which only a discovery can find.
        set_visible(self.form.rule, False)
        self.offer_symbols(None)

    def read(self, name: str, content: bytes) -> None:
        with self._lock:
            self._saved, self._summary.value, self.upload.file_name = None, "", name
            with self.alert.catching():
                signature = Signature.load(content)
                self._saved, self._summary.value = (signature, name), note(joined(signature.sentences()))
            self.offer_symbols(self._saved and self._saved[0])
            self.form.follow(self._saved and self._saved[0])
            self.follow_form()

    def subject(self) -> tuple[Signature, str]:
        if self._saved is None:
            raise InputError("Add a signature file first: “Signature (JSON)” saves one under a discovery's Download.")
        return self._saved

    def validate(
        self, subject: tuple[Signature, str], recipe: ValidationRecipe, cohort: NewCohort, report: OnProgress
    ) -> Validated:
        return Validated.of_genes(subject[0], recipe, cohort, report, file=subject[1])
