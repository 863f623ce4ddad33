"""The report on a discovery. It holds genes and estimates, and no sample's row or id."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.results import Result
from xtile_widget.data.expression import without_ids
from xtile_widget.reports.common.document import Part, Picture, render_document, settings_table
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.signature.figure import signature_figure
from xtile_widget.reports.signature.scene import SignatureScene
from xtile_widget.signatures import AddedValue, GeneList, Subgroups, Transfer, Validation
from xtile_widget.signatures.discovery import Findings
from xtile_widget.signatures.fitting.tuning import FEW_GENES, HANDICAP, Cell

_HEADINGS = {
    Subgroups: "Subgroups",
    GeneList: "All important genes",
    Transfer: "On another platform",
    Validation: "Validation",
    AddedValue: "Beside clinical variables",
    JournalFigure: "Further figures",
}


def signature_report(found: Findings, cell: Cell | None = None, results: Sequence[object] = ()) -> str:
    scene = SignatureScene(found)
    cell = scene.start if cell is None else found.grid.check_cell(cell)
    headline, *sentences = found.sentences()
    title, caution = scene.cell_texts(cell)
    caption = (
        "(A) The cross-validated AUC of each pair of thresholds, with its number of genes; the box is the cell shown. "
        "(B) Each gene's two statistics, and that cell's thresholds. (C) ROC curves, averaged over the folds. "
        "(D) The scores of samples that each fit left out."
    )
    sections: dict[str, list[Part | None]] = {
        "Result": [Picture(signature_figure(found, cell), caption)],
        "Samples": [*map(without_ids, sentences)],
        "Genes": [f"{title}. {caution}", scene.gene_table(cell) if found.signature else None],
    }
    for result in results:
        if type(result) not in _HEADINGS:
            kinds = ", ".join(kind.__name__ for kind in _HEADINGS)
            raise InputError(f"A report takes results of these kinds: {kinds}; not {type(result).__name__}.")
        sections.setdefault(_HEADINGS[type(result)], []).append(_as_part(result))
    sections["Methods"] = [_methods(scene, cell, results)]
    sections["Settings"] = [settings_table(asdict(found.settings))]
    subject = "Gene signature" if found.signature else "No gene signature"
    return render_document(f"{subject} for {found.study.positive}", headline, sections)


def _as_part(result: object) -> Part:
    if isinstance(result, JournalFigure):
        return Picture(result, "")
    assert isinstance(result, Result)
    if isinstance(result, Validation | AddedValue):
        return replace(result, notes=tuple(map(without_ids, result.notes)))
    return result


def _methods(scene: SignatureScene, cell: Cell, results: Sequence[object]) -> str:
    found = scene.found
    study, settings = found.study, found.settings
    design = f"{settings.repeats} × {settings.folds}-fold stratified cross-validation"
    separation = "the Mann-Whitney U" if settings.separation == "u" else "the t statistic"
    sentences = [
        f"Genes that tell {quote(study.positive)} from {quote(study.negative)} were sought among "
        f"{count_of(len(study.features), 'feature')} in {count_of(len(study.samples), 'sample')}"
        f"{f' ({found.subgroup})' if found.subgroup else ''}, by the ADA method as its paper describes it.",
        f"Genes were filtered on their mean difference and on {separation} at {found.grid.auc.size} pairs of "
        f"thresholds, and each gene set was assessed by diagonal linear discriminant analysis in {design}.",
        f"The smallest set with an AUC within {settings.tolerance:g} of the best was chosen, counting {HANDICAP:g} "
        f"less for sets of up to {FEW_GENES} genes.",
        f"Sets had at most {count_of(settings.max_genes, 'gene')}." if settings.max_genes else "",
        f"Genes needed a mean difference of {settings.min_difference:g}." if settings.min_difference else "",
        "Each patient's samples were kept in one fold." if study.patients.max() + 1 < len(study.samples) else "",
        f"Performance was estimated by repeating all of this inside an outer {design}, with Nadeau and Bengio's "
        "standard error.",
        f"A signature was accepted only at P ≤ {settings.alpha:g} in {settings.permutations:,} permutations of the "
        f"labels, each tuned afresh (seed {settings.seed}).",
        "The gene set shown was chosen by the analyst; the nested AUC is not its own."
        if found.signature and not scene.is_tuned(cell)
        else "",
        *(_RESULT_METHODS.get(kind, "") for kind in dict.fromkeys(map(type, results))),
        f"The analysis used xtile-widget {version('xtile-widget')}.",
    ]
    return " ".join(filter(None, sentences))


_RESULT_METHODS: dict[type, str] = {
    Subgroups: "The whole procedure was repeated within clinical subgroups.",
    GeneList: "Further genes were found by removing each signature's genes and searching again.",
    Transfer: "On another platform the score was the sum of the up genes minus that of as many down genes.",
    Validation: "Validation AUCs have DeLong intervals and tests.",
    AddedValue: "The score's added value was tested by the likelihood ratio of Cox models (Efron's ties).",
}
