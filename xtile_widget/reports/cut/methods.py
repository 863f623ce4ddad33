"""The Methods paragraph of a report on one marker."""

from xtile_widget.core.errors import count_of
from xtile_widget.core.messages import joined
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.restricted import PROPORTIONALITY_METHOD
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.cutpoints.scale import GROUP_COUNT_WORDS
from xtile_widget.reports.common.record import cohort_sentences, version_sentence
from xtile_widget.work.cut.contents import ReportContents


def methods_paragraph(contents: ReportContents) -> str:
    analysis, selection = contents.analysis, contents.selection
    separate = [each for each in contents.results if isinstance(each, CutPointValidation) and each.is_separate]
    second = separate[0].tested.cohort if separate else None
    sentences = [
        *analysis.provenance.notes,
        *cohort_sentences(analysis.cohort, second),
        *_choice_sentences(selection.chosen, is_training=selection.validation is not None),
        *analysis.cohort.outcome.methods(),
    ]
    if analysis.descriptive:
        sentences.append(analysis.descriptive)
    else:
        sentences += [each for result in contents.results for each in result.methods()]
        sentences += selection.grouping.division.fixed_p.sentences()
    if contents.proportionality:
        sentences.append(PROPORTIONALITY_METHOD)
    sentences += contents.figure.summary.cautions
    sentences += analysis.multiplicity_sentences(analysis.count_analyses(selection))
    if selection.grouping.origin == "prior" and analysis.was_searched:
        sentences.append(
            f"Cut-points of {analysis.marker} were also searched for, or selected after inspecting the data."
        )
    return joined(dict.fromkeys([*sentences, version_sentence()]))


def _choice_sentences(grouping: Grouping, is_training: bool) -> list[str]:
    cohort, division, limits = grouping.cohort, grouping.division, grouping.limits
    options, outcome = cohort.options, cohort.outcome
    strata = f", with strata of {' and '.join(map(str, options.strata))}" if options.strata else ""
    test = f"the {outcome.statistic_name} statistic for {outcome.subject}{strata}"
    if grouping.origin == "prior":
        return [
            f"{division.marker} was categorised at {division.cuts_text}, as specified before these data were "
            f"analysed, and the groups were compared by {test}. No correction for a search was needed."
        ]
    events = f" and {count_of(limits.events, 'event')}" if limits.events else ""
    return [
        f"{'In the training set, every' if is_training else 'Every'} grouping of {division.marker} into "
        f"{GROUP_COUNT_WORDS[grouping.count]} groups of at least {count_of(limits.patients, 'patient')} "
        f"({options.min_group * 100:g}% of {cohort.n:,}){events} was assessed by {test}, as in X-tile [Camp 2004].",
        "The grouping with the largest statistic was chosen."
        if grouping.origin == "search"
        else f"The reported grouping, at {division.cuts_text}, was not declared to be prespecified, so it was "
        "treated as selected after inspecting the data.",
    ]
