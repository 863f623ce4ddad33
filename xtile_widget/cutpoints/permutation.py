"""The P value that is corrected for the whole search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import check_count, check_seed
from xtile_widget.core.parallel import Report, run_chunks, silent, spans
from xtile_widget.core.results import Result, format_number, format_p, permutation_p_text
from xtile_widget.cutpoints.approximation import miller_siegmund
from xtile_widget.cutpoints.corrected import Ratio, corrected_ratios
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.layout import Limits
from xtile_widget.cutpoints.null import Enough, Null, null_maxima
from xtile_widget.cutpoints.search import Question
from xtile_widget.cutpoints.tiles import TIE

MOST_PERMUTATIONS = 100_000_000
_PILOT = 100
_PILOT_RANK = 11


@dataclass(frozen=True, repr=False)
class PermutationTest(Result):
    """`threshold` is the statistic above which an allowed division has a corrected P of 0.05 or less."""

    p: float
    threshold: float
    p_miller_siegmund: float | None
    permutations: int
    seed: int
    division: Division
    largest: tuple[float, ...]  # The top 5% of the permutations' best statistics, falling.
    ratios: tuple[Ratio, ...]  # Each higher group against the lowest, corrected for the search.

    @property
    def statistic(self) -> float:
        return self.division.statistic

    @property
    def hazard_ratios(self) -> tuple[float, ...]:
        return tuple(ratio.estimate for ratio in self.ratios)

    @property
    def hazard_ratio_intervals(self) -> tuple[tuple[float, float], ...]:
        return tuple((ratio.lower, ratio.upper) for ratio in self.ratios)

    def p_text(self, statistic: float | None = None) -> str:
        """The corrected P as it is written: of the best division, or of an allowed one with this statistic."""
        p = self.p
        if statistic is not None and statistic < self.statistic * (1 - TIE):
            reached = count_reaching(np.array(self.largest), statistic)
            if reached == len(self.largest):
                return "P > 0.05"
            p = (1 + reached) / (self.permutations + 1)
        return permutation_p_text(p, self.permutations)

    def sentences(self) -> list[str]:
        division = self.division
        sentences = [
            f"Corrected {self.p_text()} for the best division of {division.marker}, at {division.cuts_text}",
            f"From {self.permutations:,} permutations of the whole search (seed {self.seed}). "
            f"{division.test_text()}; significant above {format_number(self.threshold, 4)}. "
            f"The uncorrected P is {format_p(division.p_uncorrected)}.",
        ]
        if self.p_miller_siegmund is not None:
            sentences.append(f"Miller-Siegmund P = {format_p(self.p_miller_siegmund)}.")
        return [*sentences, *division.notes]

    def to_frame(self) -> pd.DataFrame:
        names = ("p", "statistic", "threshold", "p_miller_siegmund", "permutations", "seed")
        row = {name: getattr(self, name) for name in names} | {"p_uncorrected": self.division.p_uncorrected}
        return pd.DataFrame([row], pd.Index([self.division.marker], name="marker"))


def count_reaching(maxima: Floats, statistic: float) -> int:
    return int(np.count_nonzero(maxima >= statistic * (1 - TIE)))


def check_permutations(permutations: int) -> int:
    return check_count("permutations", permutations, 19, MOST_PERMUTATIONS)


def draw_spans(start: int, stop: int, patients: int, cost: int = 1) -> list[tuple[int, int]]:
    """Chunks that are long enough to be worth handing out, and short enough for progress and a quick stop."""
    work = min(max((stop - start) * patients * cost // 64, 400_000), 20_000_000)
    return spans(stop, max(work // (patients * cost), 2), start)


def sorted_within_strata(ranks: Ints, strata: Ints) -> Ints:
    offsets = np.repeat(np.arange(strata.size - 1) * ranks.size, np.diff(strata))
    return (np.sort(offsets + ranks) - offsets).astype(np.int32)


def draw_maxima(null: Null, start: int, stop: int, question: Question, report: Report = silent) -> Floats:
    chunks = [(null, *span, question, Enough()) for span in draw_spans(start, stop, null.ranks.size)]
    return np.concatenate([np.empty(0), *run_chunks(null_maxima, chunks, len(chunks), report)])


def permutation_test(best: Grouping, limits: Limits, permutations: int, seed: int, report: Report) -> PermutationTest:
    permutations, seed, cohort = check_permutations(permutations), check_seed(seed), best.cohort
    ranks = sorted_within_strata(cohort.ranks, cohort.scores.strata)
    null = Null(cohort.scores, ranks, cohort.values.size, limits, seed)
    observed, top = best.energy[0], (permutations + 1) // 20

    # Only the top 5% of the maxima are needed exactly. A pilot finds a level safely below them; should it
    # prove too high, the rest are drawn again, so it changes the time and never the answer.
    pilot = draw_maxima(null, 0, min(_PILOT, permutations), Question(0.0, 0.0), lambda _: report(0.0))
    for level in (max(float(np.sort(pilot)[-_PILOT_RANK]), 0.0), 0.0):
        rest = draw_maxima(null, pilot.size, permutations, Question(min(observed, level), level), report)
        maxima = np.concatenate([pilot, rest])
        if np.count_nonzero(maxima >= level) >= top:
            break
    largest = cohort.shown(np.maximum(np.sort(maxima)[: -top - 1 : -1], 0.0), limits.cuts)
    edge = max(cohort.endpoint.settings.min_group, 1 / cohort.n)
    has_approximation = limits.cuts == 1 and cohort.endpoint.is_survival
    return PermutationTest(
        p=(1 + count_reaching(maxima, observed)) / (permutations + 1) if observed > 0 else 1.0,
        threshold=float(largest[-1]),
        p_miller_siegmund=miller_siegmund(observed, edge, 1 - edge) if has_approximation else None,
        permutations=permutations,
        seed=seed,
        division=best.division,
        largest=tuple(largest.tolist()),
        ratios=corrected_ratios(best, float(largest[-1])),
    )
