"""The Methods paragraph of a cut-point report, written from what was run."""

from importlib.metadata import version

from xtile_widget.core.errors import count_of
from xtile_widget.cutpoints.adjustment import Adjustment
from xtile_widget.cutpoints.analysis import Analysis
from xtile_widget.cutpoints.bootstrap import Bootstrap
from xtile_widget.cutpoints.comparison import Comparison
from xtile_widget.cutpoints.continuous import ContinuousFits
from xtile_widget.cutpoints.cross_validation import CrossValidation
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.limits import limits_for
from xtile_widget.cutpoints.permutation import PermutationTest
from xtile_widget.cutpoints.validation import Validation


def methods_paragraph(analysis: Analysis, division: Division) -> str:
    sentences = [*analysis.history.origin, *_search_sentences(analysis, division)]
    sentences += _inference_sentences(analysis, division)
    return " ".join([*sentences, f"The analysis used xtile-widget {version('xtile-widget')}."])


def _search_sentences(analysis: Analysis, division: Division) -> list[str]:
    settings, endpoint, cuts = analysis.settings, analysis.cohort.endpoint, len(division.cuts)
    limits = limits_for(analysis.n, cuts, settings)
    events = f" and {count_of(limits.events, 'event')}" if limits.events else ""
    against = "" if endpoint.is_survival else f" for {endpoint.reading}"
    strata = " and ".join(map(str, settings.strata_columns))
    sentences = [
        f"Every division of {division.marker} into {'two' if cuts == 1 else 'three'} groups of at least "
        f"{count_of(limits.patients, 'patient')} ({settings.min_group * 100:g}% of {analysis.n:,}){events} was "
        f"assessed by the {endpoint.statistic_name} statistic{against}{f', with strata of {strata}' if strata else ''} "
        "(X-tile; Camp, Dolled-Filhart and Rimm, Clin Cancer Res 2004;10:7252).",
        "The division with the largest statistic was chosen."
        if division.is_best
        else f"The division reported, at {division.cuts_text}, was chosen by the analyst.",
    ]
    if analysis.left_out:
        sentences.append(f"{count_of(sum(analysis.left_out.values()), 'row')} with missing values were left out.")
    if settings.max_time is not None:
        sentences.append(f"Follow-up was censored at {settings.max_time:g} {settings.time_unit or 'time units'}.")
    if endpoint.competing_reading:
        sentences.append(
            f"Competing events ({endpoint.competing_reading}) were censored in the test and in Cox models (Efron's "
            "ties), which are therefore cause-specific; curves are Aalen-Johansen cumulative incidences."
        )
    elif endpoint.is_survival:
        sentences.append(
            "Survival was estimated by the Kaplan-Meier method, and hazard ratios by Cox models (Efron's ties)."
        )
    return sentences


def _inference_sentences(analysis: Analysis, division: Division) -> list[str]:
    if analysis.descriptive:
        return [analysis.descriptive]
    history, cuts, is_survival = analysis.history, len(division.cuts), analysis.cohort.endpoint.is_survival
    sentences = ["Intervals for curves are on the log-log scale."] if is_survival else []
    if test := history.get(PermutationTest, cuts):
        within = " within strata" if analysis.settings.strata_columns else ""
        sentences.append(
            f"The P value was corrected for the search by repeating it on {test.permutations:,} permutations of the "
            f"marker{within} (seed {test.seed})"
            + ("." if test.p_miller_siegmund is None else "; the Miller-Siegmund approximation is also given.")
        )
        if is_survival:
            sentences.append(
                "Corrected log hazard ratios were shrunk by the factor 1 − SE²/β² (at least 0), with simultaneous "
                "intervals from the permutations' 95% point."
            )
    if stability := history.get(Bootstrap, cuts):
        sentences.append(
            f"Percentile intervals for the best cuts come from repeating the search on {stability.resamples:,} "
            f"bootstrap resamples (seed {stability.seed})."
        )
    if validation := history.get(Validation, cuts):
        sentences.append(
            f"For validation, cuts found on {validation.found.cohort.n:,} patients were tested once on "
            f"{validation.tested.cohort.n:,} others ({validation.method})."
        )
    if crossed := history.get(CrossValidation, cuts):
        sentences.append(
            "In two-fold cross-validation each half was grouped by the other's cuts and the test was stratified by "
            f"half, with its P from {crossed.permutations:,} permutations (seed {crossed.seed})."
        )
    if adjusted := history.about(Adjustment, division):
        check = "; proportional hazards were checked by the Grambsch-Therneau test" if is_survival else ""
        model = "Cox" if is_survival else "linear"
        sentences.append(f"A {model} model adjusted the groups for {', '.join(adjusted.covariates)}{check}.")
    if fits := history.about(ContinuousFits, division):
        spline = f" and as a restricted cubic spline with {len(fits.knots)} knots" if fits.knots else ""
        sentences.append(f"The marker was also fitted as a linear term{spline}, and the models were compared by AIC.")
    if comparison := history.get(Comparison, cuts):
        sentences.append(f"The best division was compared with that at {comparison.named.cuts_text}.")
    if len(history.searches) > 1:
        sentences.append(f"In all {len(history.searches)} searches were run; no P value is corrected for that number.")
    return sentences
