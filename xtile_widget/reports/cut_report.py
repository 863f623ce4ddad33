"""The report on a division. It holds counts and estimates, and no patient's row."""

from dataclasses import asdict

import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.parallel import Report, part, silent
from xtile_widget.cutpoints.adjustment import Adjustment
from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.cutpoints.bootstrap import Bootstrap
from xtile_widget.cutpoints.comparison import Comparison
from xtile_widget.cutpoints.continuous import ContinuousFits
from xtile_widget.cutpoints.cross_validation import CrossValidation
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.permutation import PermutationTest
from xtile_widget.cutpoints.validation import Validation
from xtile_widget.reports.cut_methods import methods_paragraph
from xtile_widget.reports.cut_tables import follow_up_sentence, group_rows, pairwise_table, usual_horizon
from xtile_widget.reports.document import Part, Picture, render_document, settings_table
from xtile_widget.reports.scene import Scene


def ensure_tests(analysis: Analysis, first: int, report: Report = silent) -> None:
    """Run the permutation tests that the triangle's contour needs, with the seed of any that the user ran."""
    if analysis.descriptive:
        return
    history = analysis.history
    known = history.get(PermutationTest, first)
    options = {"permutations": known.permutations, "seed": known.seed} if known else {}
    lacking = [cuts for cuts in range(1, analysis.most_cuts + 1) if not history.get(PermutationTest, cuts)]
    for done, cuts in enumerate(lacking):
        analysis.test(cuts, **options, progress=part(report, done / len(lacking), (done + 1) / len(lacking)))


def continuous_parts(fits: ContinuousFits) -> list[Part]:
    from xtile_widget.reports.cut_figure import continuous_figure

    return [fits, Picture(continuous_figure(fits), "The marker as a straight line, as a spline and as groups.")]


def cut_report(
    analysis: Analysis,
    grouping: Grouping,
    report: Report = silent,
    palette: str = "classic",
    horizon: float | None = None,
) -> str:
    """The permutation test and the bootstrap are run if they have not been; other results appear if they have."""
    from xtile_widget.reports.cut_figure import cut_figure

    history, cuts, scene = analysis.history, len(grouping.cuts), Scene(analysis)
    ensure_tests(analysis, cuts, part(report, 0, 0.5))
    grouping, no_bootstrap = scene.grouping(grouping.cuts), None
    if not analysis.descriptive and grouping.is_best and not history.get(Bootstrap, cuts):
        try:
            analysis.bootstrap(cuts, progress=part(report, 0.5, 1))
        except InputError as error:
            no_bootstrap = f"The bootstrap failed. {error}"
    division, stability = grouping.division, history.get(Bootstrap, cuts)
    horizon = usual_horizon(analysis.cohort) if horizon is None else horizon
    headline, qualifier = scene.p_texts(grouping)
    validation, fits = history.get(Validation, cuts), history.about(ContinuousFits, division)
    validation_figure = validation and Picture(
        cut_figure(Scene(analysis, validation), validation.tested, palette),
        "(A) The training set's divisions, with the validation set's as an inset. (B) The whole cohort's marker. "
        "(C) The validation set, grouped by the training set's cuts.",
    )
    sections: dict[str, list[Part | None]] = {
        "Result": [
            Picture(
                cut_figure(scene, grouping, palette, cloud=stability.optima if stability else None),
                _caption(scene, stability is not None),
            ),
            pd.DataFrame(group_rows(scene, grouping, horizon)).set_index("Group"),
            f"{qualifier[0].upper()}{qualifier[1:]}.",
            analysis.descriptive
            or "A corrected P shows that the marker and the outcome are associated, not that a true threshold "
            "exists. Plain estimates at cuts chosen from the data are too extreme.",
        ],
        "Patients": [*history.origin, *analysis.cohort.describe(), follow_up_sentence(analysis.cohort)],
        "Correction for the search": [history.get(PermutationTest, cuts)],
        "Stability of the best cuts": [stability, no_bootstrap],
        "Validation": [validation, validation_figure, history.get(CrossValidation, cuts)],
        "Pairs of groups": [pairwise_table(grouping) if cuts == 2 and not analysis.descriptive else None],
        "Adjusted for covariates": [history.about(Adjustment, division)],
        "Is a cut needed?": [*continuous_parts(fits)] if fits else [],
        "Beside a named cut": [history.get(Comparison, cuts)],
        "Methods": [methods_paragraph(analysis, division)],
        "Searches that were run": ["No P value is corrected for trying several of these.", list(history.searches)],
        "Settings": [settings_table({"marker": analysis.marker} | asdict(analysis.settings))],
    }
    title, headline = f"X-tile analysis of {division.marker}", f"Cut at {division.cuts_text}. {headline}."
    return render_document(title, headline, sections, said=analysis.cohort.describe())


def _caption(scene: Scene, has_cloud: bool) -> str:
    endpoint = scene.searched.endpoint
    return (
        f"(A) The {endpoint.statistic_name} of each division. Single cuts lie on the hypotenuse and in the strip, "
        "divisions with too small a group are dimmed, and the ring is the division shown."
        + (" White lines enclose divisions with a corrected P of 0.05 or less." if scene.thresholds else "")
        + (" Dots are the best divisions of bootstrap resamples." if has_cloud else "")
        + f" (B) The marker. (C) The groups' {'curves; marks show censoring' if endpoint.is_survival else 'outcomes'}."
    )
