"""The Methods paragraph and the list of what was run, both written from the log."""

from collections.abc import Sequence
from dataclasses import replace

from xtile_widget.core.errors import count_of
from xtile_widget.core.messages import Voice, joined
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.restricted import PROPORTIONALITY_METHOD
from xtile_widget.reports.common.record import preparing_sentences, version_sentence
from xtile_widget.reports.cut.tables import proportionality_sentence
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.log import Run
from xtile_widget.work.marker import Selection
from xtile_widget.work.recipes import CutRecipe

_GROUPS = {2: "two", 3: "three", 4: "four", 5: "five"}


def methods_paragraph(analysis: Analysis, selection: Selection, results: Sequence[Result]) -> str:
    """`results` are those that the report shows."""
    cohort = analysis.cohort
    sentences = [*analysis.provenance.notes, *preparing_sentences(cohort)]
    validation = selection.validation
    sentences += _choice_sentences(validation.found if validation else selection.grouping, validation is not None)
    sentences += cohort.outcome.methods()
    sentences += (
        [analysis.descriptive] if analysis.descriptive else [each for result in results for each in result.methods()]
    )
    sentences += selection.grouping.division.fixed_p.sentences() if not analysis.descriptive else []
    if proportionality_sentence(analysis, selection.grouping):
        sentences.append(PROPORTIONALITY_METHOD)
    sentences += [*analysis.coincidence_cautions(selection.grouping), *_multiplicity_sentences(analysis, selection)]
    sentences.append(version_sentence())
    return Voice("report").say(joined(dict.fromkeys(sentences)))


def _choice_sentences(grouping: Grouping, is_training: bool) -> list[str]:
    cohort, division, limits = grouping.cohort, grouping.division, grouping.limits
    options, outcome = cohort.options, cohort.outcome
    strata = f", with strata of {' and '.join(map(str, options.strata))}" if options.strata else ""
    test = f"the {outcome.statistic_name} statistic for {outcome.subject}{strata}"
    if grouping.origin == "prior":
        return [
            f"{division.marker} was cut at {division.cuts_text}, as specified before these data were analysed, and the "
            f"groups were compared by {test}. No correction for a search was needed."
        ]
    events = f" and {count_of(limits.events, 'event')}" if limits.events else ""
    return [
        f"{'In the training set, every' if is_training else 'Every'} division of {division.marker} into "
        f"{_GROUPS[grouping.count]} groups of at least {count_of(limits.patients, 'patient')} "
        f"({options.min_group * 100:g}% of {cohort.n:,}){events} was assessed by {test}, as in X-tile [Camp 2004].",
        "The division with the largest statistic was chosen."
        if grouping.origin == "search"
        else f"The division reported, at {division.cuts_text}, was not declared to be prespecified, so it was "
        "treated as selected after inspecting the data.",
    ]


def _searched_cuts(run: Run) -> int | None:
    """The number of cuts for which a run showed the best division of the whole cohort, if it did."""
    if run.call.method == "compare":
        return len(run.call.values)
    cuts = run.call.option("cuts") if isinstance(run.recipe, CutRecipe) else None
    return cuts if isinstance(cuts, int) and run.call.method not in ("validate", "cross_validate") else None


def _multiplicity_sentences(analysis: Analysis, selection: Selection) -> list[str]:
    runs, grouping = list(analysis.log), selection.grouping
    asked = [(run.recipe, _searched_cuts(run)) for run in runs]
    asked.append((analysis.recipe, None if grouping.division.is_fixed else len(grouping.cuts)))
    searches = {(replace(recipe, time_unit=None), cuts) for recipe, cuts in asked if cuts}  # type: ignore[call-arg]
    counts = {
        "searches": len(searches),
        "validations": sum(run.call.method == "validate" for run in runs),
        "sets of prespecified cuts": sum(run.call.method == "prespecified" for run in runs),
    }
    sentences = []
    if several := [f"{count} {what}" for what, count in counts.items() if count > 1]:
        sentences.append(f"In all {' and '.join(several)} were run; no P value is corrected for that number.")
    if grouping.origin == "prior" and any(getattr(recipe, "marker", None) == analysis.marker for recipe, _ in searches):
        sentences.append(f"The best division of {analysis.marker} was also looked at.")
    return sentences
