"""Computing everything that a figure or a report of one marker shows. The reports layer only draws it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from xtile_widget.core.arrays import Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import OnProgress, part, silent
from xtile_widget.core.messages import Message
from xtile_widget.core.results import Result
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.bootstrap import Bootstrap
from xtile_widget.cutpoints.inference.pairwise import PairwiseTests
from xtile_widget.cutpoints.inference.restricted import (
    RestrictedMeans,
    means_if_non_proportional,
    proportionality_sentence,
)
from xtile_widget.cutpoints.inference.validation import CutPointValidation
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.cut.marker import Selection
from xtile_widget.work.cut.search import DEFAULT_RESAMPLES
from xtile_widget.work.cut.summary import GroupingSummary, needs_shape
from xtile_widget.work.cut.triangle import TriangleData
from xtile_widget.work.log import Call, Run


class FigureContents(NamedTuple):
    """`resampled_cuts` has the lowest and the highest cut-point of each bootstrap resample, if they are drawn."""

    triangle: TriangleData
    summary: GroupingSummary
    resampled_cuts: Ints | None = None


class Details(NamedTuple):
    """The results that need no search or resampling. Each is None where it does not apply."""

    pairwise: PairwiseTests | None
    restricted_means: RestrictedMeans | None  # Only if the hazards seem not to be proportional.
    proportionality: str | None

    @classmethod
    def of(cls, analysis: Analysis, grouping: Grouping) -> Self:
        if analysis.descriptive:
            return cls(None, None, None)
        return cls(PairwiseTests.of(grouping), means_if_non_proportional(grouping), proportionality_sentence(grouping))


@dataclass(frozen=True, eq=False)
class ReportContents:
    """`results` are in the order in which they were run. `other_figures` are those of other validations."""

    analysis: Analysis
    selection: Selection
    figure: FigureContents
    results: list[Result]
    other_figures: dict[CutPointValidation, FigureContents]
    proportionality: str | None
    bootstrap_failure: str | None
    code: str


def missing_tests(analysis: Analysis, selection: Selection, triangle: TriangleData) -> list[int]:
    """The numbers of cut-points whose corrected test the summary or the outline lacks, the selected number first."""
    if analysis.descriptive or selection.validation:
        return []
    selected = [len(selection.grouping.cuts)] if selection.grouping.is_allowed else []
    return [cuts for cuts in dict.fromkeys([*selected, *triangle.best]) if analysis.search.known_test(cuts) is None]


def resampled_cuts(triangle: TriangleData, results: Iterable[Result]) -> Ints | None:
    """Those of the last bootstrap among `results`."""
    bootstraps = [result for result in results if isinstance(result, Bootstrap)]
    return bootstraps[-1].optima[:, [0, -1]] if bootstraps and not any(triangle.held) else None


def figure_contents(
    analysis: Analysis,
    selection: Selection,
    report: OnProgress | None,
    first_free: int = 0,
    results: Iterable[Result] = (),
) -> FigureContents:
    """The corrected tests are computed first, unless there is no `report`. A bootstrap among `results` is drawn."""
    triangle = TriangleData.around(analysis, selection, first_free)
    if report is not None:
        missing = missing_tests(analysis, selection, triangle)
        for done, cuts in enumerate(missing):
            analysis.search.ensure_test(cuts, part(report, done / len(missing), (done + 1) / len(missing)))
    return FigureContents(triangle, GroupingSummary.of(analysis, selection), resampled_cuts(triangle, results))


def report_contents(
    analysis: Analysis, selection: Selection, report: OnProgress, first_free: int = 0, runs: Sequence[Run] | None = None
) -> ReportContents:
    """The best cut-points always get their test and their bootstrap, which do not enter the log.

    `runs` are the further analyses to include. By default they are all that concern the selection.
    """
    grouping, search, count = selection.grouping, analysis.search, len(selection.grouping.cuts)
    figure = figure_contents(analysis, selection, part(report, 0, 0.5), first_free)
    runs = analysis.runs_about(selection) if runs is None else runs
    calls = [run.call for run in runs]
    # The grouping is the report's subject and its test comes first, so neither is repeated from the log.
    further = [run.result for run in runs if run.call.method not in ("best", "at", "prespecified", "test", "shape")]
    methods, failure = {call.method for call in calls}, None
    if grouping.origin == "search" and not analysis.descriptive and "bootstrap" not in methods:
        try:
            further.insert(0, search.bootstrap(count, DEFAULT_RESAMPLES, 0, part(report, 0.5, 1)))
            calls.append(Call.of("bootstrap", cuts=count))
        except InputError as error:
            failure = Message("The bootstrap failed. ", error.message)
    if needs_shape(analysis, selection):
        further.append(shape := search.ensure_shape(silent))
        calls.append(Call.of("shape", permutations=shape.replicates, seed=shape.seed))
    details = Details.of(analysis, grouping)
    if details.restricted_means and "restricted_means" not in methods:
        further.append(details.restricted_means)
    if details.pairwise and count > 1 and "pairwise" not in methods:
        further.append(details.pairwise)

    summary = GroupingSummary.of(analysis, selection)
    others = (each for each in further if isinstance(each, CutPointValidation) and each is not selection.validation)
    return ReportContents(
        analysis,
        selection,
        FigureContents(figure.triangle, summary, resampled_cuts(figure.triangle, further)),
        [*filter(None, [summary.test]), *further],
        {each: figure_contents(analysis, analysis.select(each), None) for each in others},
        details.proportionality,
        failure,
        analysis.script_for(selection, calls),
    )
