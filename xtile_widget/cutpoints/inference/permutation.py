"""The P value that is corrected for the whole search."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, check_count, check_seed
from xtile_widget.core.parallel import OnProgress, run_chunks, silent, spans
from xtile_widget.core.results import Result, format_number, format_p, permutation_p_text
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.engine.criterion import EarlyStop, NullDraws, Precision
from xtile_widget.cutpoints.engine.tiles import TIE
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.cutpoints.inference.corrected import Ratio, corrected_ratios
from xtile_widget.cutpoints.patterns import miller_siegmund

MOST_PERMUTATIONS = 100_000_000
_PILOT = 100
_PILOT_RANK = 11


@dataclass(frozen=True, repr=False)
class PermutationTest(Result):
    """`threshold` is the statistic above which an allowed division has a corrected P of 0.05 or less."""

    section = "Correction for the search"

    p: float
    threshold: float
    p_miller_siegmund: float | None
    permutations: int
    seed: int
    division: Division
    largest: tuple[float, ...]  # The top 5% of the permutations' best statistics, falling.
    is_stratified: bool
    method: str  # "permutations" of the marker, or "multipliers" where shuffling would not be valid.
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

    @property
    def draws_text(self) -> str:
        return f"{self.permutations:,} {'permutations' if self.method == 'permutations' else 'multiplier draws'}"

    def p_text(self, statistic: float | None = None) -> str:
        """The corrected P as it is written: of the best division, or of an allowed one with this statistic."""
        p = self.p
        if statistic is not None and not math.isclose(statistic, self.statistic, rel_tol=TIE):
            reached = count_reaching(np.array(self.largest), statistic)
            if reached == len(self.largest):
                return "P > 0.05"
            p = (1 + reached) / (self.permutations + 1)
        return permutation_p_text(p, self.permutations)

    def sentences(self) -> list[str]:
        division = self.division
        sentences = [
            f"Corrected {self.p_text()} for the {'best' if division.is_best else 'chosen'} division of "
            f"{division.marker}, at {division.cuts_text}",
            f"From {self.draws_text}, each repeating the whole search (seed {self.seed}). "
            f"The {division.test_text()}; significant above {format_number(self.threshold, 4)}. "
            f"The uncorrected P is {format_p(division.p_uncorrected)}.",
        ]
        if self.p_miller_siegmund is not None:
            sentences.append(f"Miller-Siegmund P = {format_p(self.p_miller_siegmund)}.")
        return [*sentences, *division.further_results(), *division.notes]

    def methods(self) -> list[str]:
        within = " within strata" if self.is_stratified else ""
        also = "" if self.p_miller_siegmund is None else "; the Miller-Siegmund P [Miller 1982] is also given"
        draws = f"{self.permutations:,} permutations of the marker{within} (seed {self.seed})"
        if self.method == "multipliers":
            draws = (
                f"{self.permutations:,} draws of the score under no effect, by normal multipliers [Lin 1993] "
                f"(seed {self.seed})"
            )
        sentences = [f"The P value was corrected for the search by repeating it on {draws}{also}."]
        if self.ratios:
            sentences.append(
                "Corrected log hazard ratios were shrunk by the factor 1 − SE²/β² (at least 0) [Holländer 2004], with "
                "simultaneous intervals from those draws' 95% point."
            )
        return sentences

    def concerns(self, selected: Division) -> bool:
        return self.division.concerns(selected)

    def to_frame(self) -> pd.DataFrame:
        names = ("p", "statistic", "threshold", "p_miller_siegmund", "permutations", "seed")
        row = {name: getattr(self, name) for name in names} | {"p_uncorrected": self.division.p_uncorrected}
        return pd.DataFrame([row], pd.Index([self.division.marker], name="marker"))


def format_p_cell(p: float, is_bound: bool) -> str:
    """A P or q value for a table, marked if it is only an upper bound because no replicate reached the statistic."""
    return f"≤ {p:.2g}" if is_bound else format_p(p)


def count_reaching(maxima: Floats, statistic: float) -> int:
    return int(np.count_nonzero(maxima >= statistic * (1 - TIE)))


def drawn_p(maxima: Floats, statistic: float) -> float:
    return (1 + count_reaching(maxima, statistic)) / (maxima.size + 1)


def at_least_uncorrected(p: float | Floats, uncorrected: float | Floats) -> Floats:
    """For multiplier draws, which have no spread in a group without events. A search can never make P smaller."""
    return np.maximum(p, uncorrected)


def check_permutations(permutations: int) -> int:
    return check_count("permutations", permutations, 19, MOST_PERMUTATIONS)


def chunk_work(total: int) -> int:
    """In patients times draws: enough to be worth handing out, and little enough for progress and a quick stop."""
    return min(max(total // 64, 400_000), 20_000_000)


def draw_spans(start: int, stop: int, patients: int, cost: int = 1) -> list[tuple[int, int]]:
    each = patients * cost
    return spans(stop, max(chunk_work((stop - start) * each) // each, 2), start)


def _draw_chunk(null: NullDraws, start: int, stop: int, precision: Precision) -> Floats:
    return null.maxima(start, stop, precision, EarlyStop())


def draw_maxima(
    null: NullDraws, n: int, start: int, stop: int, precision: Precision, report: OnProgress = silent
) -> Floats:
    chunks = [(null, *span, precision) for span in draw_spans(start, stop, n * null.cost)]
    return np.concatenate([np.empty(0), *run_chunks(_draw_chunk, chunks, len(chunks), report)])


def permutation_test(grouping: Grouping, permutations: int, seed: int, report: OnProgress) -> PermutationTest:
    permutations, seed = check_permutations(permutations), check_seed(seed)
    cohort, limits = grouping.cohort, grouping.limits
    if not grouping.is_allowed:
        raise InputError(
            "A group is smaller than the search allows, so this division has no corrected P.", asks="min_group"
        )
    null = cohort.criterion.null(cohort.ranks, cohort.values.size, limits, seed)
    observed, top = grouping.statistic[0], (permutations + 1) // 20

    # Only the top 5% of the maxima are needed exactly. A pilot finds a level safely below them; should it
    # prove too high, the rest are drawn again, so it changes the time and never the answer.
    pilot = draw_maxima(null, cohort.n, 0, min(_PILOT, permutations), Precision(), lambda _: report(0.0))
    for level in (max(float(np.sort(pilot)[-_PILOT_RANK]), 0.0), 0.0):
        rest = draw_maxima(null, cohort.n, pilot.size, permutations, Precision(min(observed, level), level), report)
        maxima = np.concatenate([pilot, rest])
        if np.count_nonzero(maxima >= level) >= top:
            break
    largest = cohort.criterion.shown(np.maximum(np.sort(maxima)[: -top - 1 : -1], 0.0), limits.cuts)
    p = drawn_p(maxima, observed) if observed > 0 else 1.0
    if null.method == "multipliers":
        from scipy.special import chdtri

        # The thresholds get the same floor as P.
        table = chdtri(limits.cuts, np.arange(1, top + 1) / (permutations + 1))
        largest = np.maximum(largest, table / (limits.cuts if cohort.outcome.has_f_test else 1))
        p = float(at_least_uncorrected(p, grouping.division.p_uncorrected))
    edge = max(cohort.options.min_group, 1 / cohort.n)
    has_approximation = limits.cuts == 1 and cohort.outcome.has_log_rank_test
    return PermutationTest(
        p=p,
        threshold=float(largest[-1]),
        p_miller_siegmund=miller_siegmund(observed, edge, 1 - edge) if has_approximation else None,
        permutations=permutations,
        seed=seed,
        division=grouping.division,
        largest=tuple(largest.tolist()),
        method=null.method,
        is_stratified=bool(cohort.options.strata),
        ratios=corrected_ratios(grouping, float(largest[-1])),
    )
