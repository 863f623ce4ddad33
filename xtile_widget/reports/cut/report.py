"""The report on what is selected. It holds counts and estimates, and no patient's row."""

from dataclasses import replace

import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Message
from xtile_widget.core.parallel import OnProgress, part, silent
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.causes import cause_sentences
from xtile_widget.cutpoints.inference.adjustment import Adjustment
from xtile_widget.cutpoints.inference.bootstrap import Bootstrap
from xtile_widget.cutpoints.inference.continuous import ContinuousFits
from xtile_widget.cutpoints.inference.cross_validation import CrossValidation
from xtile_widget.cutpoints.inference.validation import Validation
from xtile_widget.cutpoints.outcomes.survival import Survival
from xtile_widget.reports.common.document import Code, Document, Part, Picture
from xtile_widget.reports.common.record import methods_sections, recipe_table, run_lines
from xtile_widget.reports.common.remark import ARE_THEY_USUAL, FOLLOW_UP_ONLY, Covered
from xtile_widget.reports.cut.methods import methods_paragraph
from xtile_widget.reports.cut.scene import Look, Scene
from xtile_widget.reports.cut.tables import (
    follow_up_sentence,
    group_rows,
    needed_means,
    pairwise_table,
    proportionality_sentence,
)
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.log import Call
from xtile_widget.work.marker import Selection
from xtile_widget.work.stamps import table_name

_CAUTION = (
    "A small corrected P shows that {} goes with the marker, not that a true threshold exists. "
    "Plain estimates at cuts chosen from the data are too extreme."
)


def result_parts(result: Result) -> list[Part]:
    """A result with the picture that goes with it, if any."""
    from xtile_widget.reports.cut.figure import continuous_figure

    if isinstance(result, ContinuousFits):
        return [result, Picture(continuous_figure(result), "The marker as a straight line, as a spline and as groups.")]
    return [result]


def cut_report(analysis: Analysis, selection: Selection, look: Look, report: OnProgress = silent) -> Document:
    """A best division gets its test and its bootstrap unasked. Other results appear if they were run."""
    from xtile_widget.reports.cut.figure import cut_figure

    scene, grouping = Scene.of(analysis, selection, look.first_free), selection.grouping
    scene.ensure_tests(grouping, part(report, 0, 0.5))
    # The division is the report's subject, and its test leads, so neither is repeated from the log.
    runs = [
        run
        for run in analysis.runs_about(selection)
        if run.call.method not in ("best", "prespecified", "test", "shape")
    ]
    results: list[Result] = [*filter(None, [scene.test_for(grouping)]), *(run.result for run in runs)]
    unasked, failure = [], None
    if (
        grouping.origin == "search"
        and not analysis.descriptive
        and not any(run.call.method == "bootstrap" for run in runs)
    ):
        try:
            results.insert(1, analysis.resample(len(grouping.cuts), progress=part(report, 0.5, 1)))
            unasked.append(Call.of("bootstrap", cuts=len(grouping.cuts)))
        except InputError as error:
            failure = Message("The bootstrap failed. ", error.message)
    if scene.wants_shape(grouping):
        shape = analysis.ensure_shape(silent)
        results.append(shape)
        unasked.append(Call.of("shape", permutations=shape.draws, seed=shape.seed))
    if means := needed_means(analysis, grouping):
        results.append(means)
    resampled = [each for each in results if isinstance(each, Bootstrap) and look.shows_resamples]
    cloud = scene.cloud_of(resampled[-1] if resampled else None)
    headline, qualifier = scene.p_texts(grouping)
    sections: dict[str, list[Part | None]] = {
        "Result": [
            Picture(cut_figure(scene, grouping, look, cloud), _caption(scene, cloud is not None)),
            pd.DataFrame(group_rows(scene, grouping, look.horizon)).set_index("Group"),
            " ".join([f"{scene.origin_text(grouping)}; {qualifier}.", *scene.further_results(grouping)]),
            scene.shape_text(grouping) or None,
            proportionality_sentence(analysis, grouping),
            (None if selection.validation else analysis.descriptive)
            or (None if grouping.division.is_fixed else _CAUTION.format(grouping.cohort.outcome.words.quantity)),
        ],
        "Patients": _patients(analysis, selection),
        Bootstrap.section: [failure],
    }
    for result in results:
        # Taken out and put back, so that the sections stand in the order in which they were run.
        sections[result.section] = [*sections.pop(result.section, []), *result_parts(result)]
        if isinstance(result, Validation) and result is not selection.validation:
            other = Scene.of(analysis, Selection(result.tested, result))
            # The user's names are for the groups on show, which may be more or fewer.
            unnamed = replace(look, style=replace(look.style, names=()))
            figure = cut_figure(other, result.tested, look if result.tested.count == grouping.count else unnamed)
            sections[result.section].append(Picture(figure, _caption(other, False)))
    lines = run_lines(analysis.log, analysis.recipe)
    unused = [] if analysis.cohort.outcome.competing_reading else ["hazard"]
    sections |= {
        "Pairs of groups": [pairwise_table(grouping) if grouping.count > 2 and not analysis.descriptive else None],
        **methods_sections([methods_paragraph(analysis, selection, results)], _remark_items(analysis, results)),
        "Everything that was asked": ["No P value is corrected for trying several of these.", lines] if lines else [],
        "Settings": [recipe_table(analysis.recipe, unused, File=table_name(analysis.table))],
        "The same in Python": [Code(analysis.script_for(selection, unasked))],
    }
    headline = f"Cut at {grouping.division.cuts_text}. {headline}."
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
        each.section for each in results if isinstance(each, Bootstrap | ContinuousFits | CrossValidation | Validation)
    )
    covered = {
        12: Covered(["Patients", "Result"], "Patients who never entered the table"),
        13: Covered(["Result"], "All but the marker"),
        18: Covered(list(dict.fromkeys(checks)), "Any other checks"),
    }
    if isinstance(analysis.cohort.outcome, Survival):
        covered[6] = Covered(["Patients"], FOLLOW_UP_ONLY)
    if analysis.descriptive:
        return covered
    if analysis.recipe.adjust_for:
        covered[16] = Covered(["Result"], "The covariates' own effects")
        covered[17] = Covered(["Result"], ARE_THEY_USUAL)
    elif analysis.recipe.treatment is None:
        covered[15] = Covered(["Result"])
    if any(isinstance(each, Adjustment) for each in results):
        covered |= {16: Covered([Adjustment.section]), 17: Covered([Adjustment.section], ARE_THEY_USUAL)}
    return covered


def _caption(scene: Scene, has_cloud: bool) -> str:
    outcome = scene.searched.outcome
    panel = "curves; marks show censoring" if isinstance(outcome, Survival) else "outcomes"
    if scene.validation:
        return (
            f"(A) The {outcome.statistic_name} of the training set's divisions, with the validation set's as an inset. "
            f"(B) The validation set's marker. (C) Its {panel}; the cuts are the training set's."
        )
    edge = (
        "Two neighbouring cuts move and the others are held; on the hypotenuse and in the strip those two are one."
        if any(scene.held)
        else "Single cuts lie on the hypotenuse and in the strip."
    )
    sentences = [
        f"(A) The {outcome.statistic_name} of each division. {edge} Divisions with too small a group are dimmed, and "
        "the ring is the division shown."
    ]
    if scene.thresholds:
        sentences.append("White lines enclose divisions with a corrected P of 0.05 or less.")
    if has_cloud:
        sentences.append("Dots are the best divisions of bootstrap resamples.")
    return " ".join([*sentences, f"(B) The marker. (C) The groups' {panel}."])
