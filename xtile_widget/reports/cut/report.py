"""The report on what is selected. It holds counts and estimates, and no patient's row."""

from dataclasses import replace

import pandas as pd

from xtile_widget.core.results import Result
from xtile_widget.cutpoints.causes import cause_sentences
from xtile_widget.cutpoints.inference.adjustment import AdjustedModel
from xtile_widget.cutpoints.inference.bootstrap import Bootstrap
from xtile_widget.cutpoints.inference.continuous import ContinuousFits
from xtile_widget.cutpoints.inference.cross_validation import CrossValidation
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.reports.common.document import Document, Part, Picture
from xtile_widget.reports.common.record import closing_sections
from xtile_widget.reports.common.remark import ARE_THEY_USUAL, FOLLOW_UP_ONLY, Covered
from xtile_widget.reports.cut.methods import methods_paragraph
from xtile_widget.reports.cut.style import CutStyle
from xtile_widget.reports.cut.tables import follow_up_sentence, group_rows, horizon_of
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.contents import FigureContents, ReportContents
from xtile_widget.work.cut.marker import Selection

_CAUTION = (
    "A small corrected P value shows that {} is associated with the marker, and not that a threshold exists. "
    "Uncorrected estimates at cut-points that were chosen from the data overstate the effect."
)


def result_parts(result: Result) -> list[Part]:
    """A result with the picture that goes with it, if any."""
    from xtile_widget.reports.cut.figure import continuous_figure

    if isinstance(result, ContinuousFits):
        return [result, Picture(continuous_figure(result), "The marker as a straight line, as a spline and as groups.")]
    return [result]


def cut_report(contents: ReportContents, style: CutStyle) -> Document:
    from xtile_widget.reports.cut.figure import cut_figure

    analysis, summary = contents.analysis, contents.figure.summary
    grouping, quantity = summary.grouping, summary.grouping.cohort.outcome.words.quantity
    sections: dict[str, list[Part | None]] = {
        "Result": [
            Picture(cut_figure(contents.figure, style), _caption(contents.figure)),
            pd.DataFrame(group_rows(summary, horizon_of(analysis))).set_index("Group"),
            " ".join([f"{summary.origin_text}; {summary.test_text}.", *summary.further_results]),
            summary.shape_text or None,
            contents.proportionality,
            None if summary.validation else analysis.descriptive,
            None if grouping.is_fixed or analysis.descriptive else _CAUTION.format(quantity),
        ],
        "Patients": _patients(analysis, contents.selection),
        Bootstrap.section: [contents.bootstrap_failure],
    }
    for result in contents.results:
        # Each is taken out and put back, so that the sections stand in the order in which they were run.
        sections[result.section] = [*sections.pop(result.section, []), *result_parts(result)]
    for validation, figure in contents.other_figures.items():
        # The user's names are for the selected groups, which may be more or fewer than these.
        names = style.figure.names if validation.tested.count == grouping.count else ()
        own_style = replace(style, figure=replace(style.figure, names=names))
        parts = sections[validation.section]
        place = next(place for place, each in enumerate(parts) if each is validation)
        parts.insert(place + 1, Picture(cut_figure(figure, own_style), _caption(figure)))
    covered = _remark_items(analysis, contents.results)
    sections |= closing_sections(analysis, [methods_paragraph(contents)], covered, contents.code)
    headline = f"{grouping.division.cuts_title}. {summary.headline}."
    said_already = [*analysis.cohort.description, *cause_sentences(grouping.division)]
    return Document(analysis.sentences()[0], headline, sections, omit=said_already)


def _patients(analysis: Analysis, selection: Selection) -> list[Part | None]:
    first, shown = analysis.cohort, selection.grouping.cohort
    parts: list[Part | None] = [*analysis.sentences()[1:], follow_up_sentence(first)]
    if selection.validation is None or not selection.validation.is_separate:
        return parts
    return ["The training cohort:", *parts, "The validation cohort:", *shown.description, follow_up_sentence(shown)]


def _remark_items(analysis: Analysis, results: list[Result]) -> dict[int, Covered]:
    checks = (
        each.section
        for each in results
        if isinstance(each, Bootstrap | ContinuousFits | CrossValidation | CutPointValidation)
    )
    covered = {
        12: Covered(["Patients", "Result"], "Patients who never entered the table"),
        13: Covered(["Result"], "All but the marker"),
        18: Covered(list(dict.fromkeys(checks)), "Any other checks"),
    }
    if analysis.cohort.outcome.has_curves:
        covered[6] = Covered(["Patients"], FOLLOW_UP_ONLY)
    if analysis.descriptive:
        return covered
    if analysis.recipe.adjust_for:
        covered[16] = Covered(["Result"], "The covariates' own effects")
        covered[17] = Covered(["Result"], ARE_THEY_USUAL)
    elif not analysis.cohort.outcome.tests_interaction:
        covered[15] = Covered(["Result"])
    if any(isinstance(each, AdjustedModel) for each in results):
        covered |= {16: Covered([AdjustedModel.section]), 17: Covered([AdjustedModel.section], ARE_THEY_USUAL)}
    return covered


def _caption(figure: FigureContents) -> str:
    triangle, statistic = figure.triangle, figure.triangle.cohort.outcome.statistic_name
    panel = "curves; marks show censoring" if figure.summary.grouping.curves else "outcomes"
    dots = [] if figure.resampled_cuts is None else ["Dots are the best cut-points of bootstrap resamples."]
    if triangle.validation_set:
        opening = (
            f"(A) The {statistic} at each pair of cut-points in the training set, and inset in the validation set."
        )
        others = f"(B) The marker in the validation set. (C) That set's {panel}. The cut-points are the training set's."
        return " ".join([opening, *dots, others])
    hypotenuse = (
        "Two neighbouring cut-points move and the others are held; on the hypotenuse and in the strip they coincide."
        if any(triangle.held)
        else "Single cut-points lie on the hypotenuse and in the strip."
    )
    outline = ["White lines enclose the cut-points with a corrected P of 0.05 or less."] if triangle.thresholds else []
    return " ".join(
        [
            f"(A) The {statistic} at each pair of cut-points. {hypotenuse}",
            "Cut-points that leave too small a group are dimmed, and the ring marks those that are shown.",
            *outline,
            *dots,
            f"(B) The marker. (C) The groups' {panel}.",
        ]
    )
