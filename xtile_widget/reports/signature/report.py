"""The report on a discovery. It holds genes and estimates, and no sample's row or id."""

from collections.abc import Sequence

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import joined
from xtile_widget.core.results import Result
from xtile_widget.reports.common.document import REPORT, Document, Part, Picture
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.record import closing_sections, version_sentence
from xtile_widget.reports.common.remark import Covered
from xtile_widget.reports.signature.figure import signature_figure
from xtile_widget.reports.signature.plot_data import SignaturePlotData
from xtile_widget.reports.signature.validation import remark_items, validation_picture
from xtile_widget.signatures.fitting.tuning import Cell
from xtile_widget.signatures.validation.clinical import AddedValue
from xtile_widget.signatures.validation.scores import ScoreValidation
from xtile_widget.work.log import Recorded
from xtile_widget.work.signature.discovery import DiscoveryWork
from xtile_widget.work.signature.validation import ValidationWork, count_validations


def _caption(found: DiscoveryWork, plot_data: SignaturePlotData) -> str:
    return (
        f"(A) The cross-validated {found.measure} of each pair of thresholds, with its number of genes; the box is the "
        f"cell shown. (B) Each gene's two statistics, and that cell's thresholds. (C) {plot_data.curves.caption} "
        "(D) The scores of samples that each fit held out."
    )


def signature_report(found: DiscoveryWork, cell: Cell | None = None, extras: Sequence[object] = ()) -> Document:
    """`extras` are results and figures that the log does not know, such as a validation."""
    plot_data = SignaturePlotData(found)
    cell = plot_data.start if cell is None else found.grid.check_cell(cell)
    headline, *sentences = map(REPORT.format, found.sentences())
    title, caution = plot_data.cell_texts(cell)
    is_selected = found.signature is not None and not plot_data.is_tuned(cell)
    sections: dict[str, list[Part | None]] = {
        "Result": [Picture(signature_figure(found, cell), _caption(found, plot_data))],
        "Samples": [*sentences],
        "Genes": [f"{title}. {caution}", plot_data.gene_table(cell) if found.signature else None],
    }
    results = _further_results(found, found.selected_cell(cell), extras)
    for result in results:
        picture = validation_picture(result) if isinstance(result, ValidationWork) else None
        sections.setdefault(result.section, []).extend([result, picture])
    selected = f"The gene set shown was selected by the analyst, so the nested {found.measure} does not apply to it."
    methods = [
        *found.methods(),
        *([selected] if is_selected else []),
        *dict.fromkeys(sentence for result in results for sentence in result.methods()),
        *found.multiplicity_sentences(count_validations(found.log)),
        version_sentence(),
    ]
    sections |= {
        "Further figures": [Picture(each, "") for each in extras if isinstance(each, JournalFigure)],
        **closing_sections(found, [joined(methods)], _remark_items(results), found.code(cell)),
    }
    if is_selected:
        nested = f"{found.nested:.2f} (SE {found.nested_se:.2f})"
        headline = f"{title}. The nested {found.measure}, {nested}, does not apply to these genes."
    subject = "Gene signature" if found.signature else "No gene signature"
    return Document(f"{subject} for {found.subject}", headline, sections)


def _remark_items(results: Sequence[Result]) -> dict[int, Covered]:
    headings = [result.section for result in results]
    validation = [ValidationWork.section] if ValidationWork.section in headings else []
    of_scores = [ScoreValidation.section] if ScoreValidation.section in headings else []
    adjusted = [each.section for each in results if isinstance(each, AddedValue) or getattr(each, "added_value", None)]
    return remark_items(["Result", *validation, *of_scores], validation, list(dict.fromkeys(adjusted)))


def _further_results(found: DiscoveryWork, pin: Cell | None, extras: Sequence[object]) -> list[Result]:
    """The results in the log and among the `extras`, each once. Validations of other cells are omitted."""
    for extra in extras:
        if not isinstance(extra, Result | JournalFigure):
            raise InputError(f"A report takes results, such as a validation, and figures; not {type(extra).__name__}.")
    runs = [
        run
        for run in found.further_runs
        if run.call.method != "validate" or run.call.option("rule") == "paper" or run.call.option("cell") == pin
    ]
    results = [*(run.result for run in runs), *(each for each in extras if isinstance(each, Result))]
    return list({str(vars(Recorded.of(result))): result for result in results}.values())
