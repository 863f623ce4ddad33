"""How well a score orders patients: concordance, and the AUC at a time. A higher score means a higher risk."""

import math
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints, inner, kernel
from xtile_widget.core.regression import Z_95
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT

FEWEST_FOR_INTERVAL = 10
TOO_FEW = (
    f"With fewer than {FEWEST_FOR_INTERVAL} patients who have the outcome, or who do not, no interval or paired test "
    "is given: it would claim far too much certainty."
)


class Estimate(NamedTuple):
    value: float
    influence: Floats
    """Each patient's part in the error, so that two estimates on the same patients can be compared."""
    leads: Floats
    """The weight of the pairs in which each patient should score higher, less that of the others. NaN if in no pair."""
    fewest: int
    """The number of cases or of controls, whichever is less."""

    @classmethod
    def unknown(cls, patients: int) -> "Estimate":
        return cls(math.nan, np.zeros(patients), np.full(patients, np.nan), 0)

    @property
    def error(self) -> float:
        return math.sqrt(self.influence @ self.influence) if math.isfinite(self.value) else math.nan

    @property
    def has_too_few(self) -> bool:
        return 0 < self.fewest < FEWEST_FOR_INTERVAL

    @property
    def _trusted_error(self) -> float:
        # A perfect order has an error of 0, which is no evidence of certainty.
        return self.error if self.error > 1e-12 and not self.has_too_few else math.nan

    def interval(self) -> tuple[float, float]:
        return self._interval(Z_95, 0)

    def difference_interval(self) -> tuple[float, float]:
        """By the same Student's t as `p`, so that it excludes 0 exactly when that is below 0.05."""
        from scipy.special import stdtrit

        return self._interval(stdtrit(self._degrees, 0.975), -1)

    def _interval(self, errors: float, lowest: float) -> tuple[float, float]:
        ends = np.clip(self.value + errors * self._trusted_error * np.array([-1, 1]), lowest, 1)
        return float(ends[0]), float(ends[1])

    @property
    def _degrees(self) -> int:
        return max(self.fewest - 1, 1)

    def minus(self, other: "Estimate") -> "Estimate":
        return self._replace(value=self.value - other.value, influence=self.influence - other.influence)

    @property
    def p(self) -> float:
        """Of a difference, against 0. By Student's t, because the error rests on the smaller class."""
        from scipy.special import stdtr

        return float(2 * stdtr(self._degrees, -abs(self.value) / self._trusted_error))


@inner()
def _add(tree: Floats, rank: int) -> None:
    node = rank + 1
    while node < tree.size:
        tree[node] += 1
        node += node & -node


@inner()
def _count_below(tree: Floats, rank: int) -> float:
    count, node = 0.0, rank
    while node:
        count += tree[node]
        node -= node & -node
    return count


@kernel()
def _earlier_pairs(clock: Ints, ranks: Ints, counts: Flags) -> tuple[Floats, Floats]:
    """For each patient in order of `clock`: those earlier who count, and how many of them rank higher (ties a half)."""
    tree, pairs, higher = np.zeros(ranks.size + 2), np.zeros(ranks.size), np.zeros(ranks.size)
    joined = total = 0
    for patient in range(ranks.size):
        while clock[joined] < clock[patient]:
            if counts[joined]:
                _add(tree, ranks[joined])
                total += 1
            joined += 1
        pairs[patient] = total
        higher[patient] = total - (_count_below(tree, ranks[patient]) + _count_below(tree, ranks[patient] + 1)) / 2
    return pairs, higher


def concordance(time: Floats, status: Ints, score: Floats) -> Estimate:
    """Harrell's C with the jackknife error of R's `concordance`. A competing event counts as never having the event."""
    is_event = status == EVENT
    clock = 2 * np.unique(np.where(status == COMPETING, np.inf, time), return_inverse=True)[1] + ~is_event
    ranks, order = np.unique(score, return_inverse=True)[1], np.argsort(clock)
    pairs, credit, back = np.zeros(time.size), np.zeros(time.size), order[::-1]
    pairs[order], credit[order] = _earlier_pairs(clock[order], ranks[order], is_event[order])
    later, lower = _earlier_pairs(-clock[back], ranks.max() - ranks[back], np.ones(time.size, bool))
    total = pairs.sum()
    if not total:
        return Estimate.unknown(time.size)
    value, earlier = float(credit.sum() / total), pairs.copy()
    pairs[back] += later * is_event[back]
    credit[back] += lower * is_event[back]
    leads = np.where(pairs > 0, (pairs - 2 * earlier) / total, np.nan)
    fewest = min(np.count_nonzero(pairs > earlier), np.count_nonzero(earlier))
    return Estimate(value, (credit - value * pairs) / total, leads, int(fewest))


def _censoring(time: Floats, status: Ints, horizon: float) -> tuple[Ints, Flags, Floats, Ints, Floats]:
    """Each patient's moment and whether they were lost, each moment's lost and at risk, and the patients' weights."""
    moment = np.unique(time, return_inverse=True)[1]
    is_lost = (time <= horizon) & (status == CENSORED)
    lost, leaving = np.bincount(moment, is_lost).astype(float), np.bincount(moment)
    at_risk = time.size - leaving.cumsum() + leaving
    exposed = np.maximum(at_risk - leaving + lost, 1)  # Events come before tied censorings.
    return moment, is_lost, lost, at_risk, ~is_lost / np.append(1, np.cumprod(1 - lost / exposed))[moment]


def weights_at(time: Floats, status: Ints, horizon: float) -> Floats:
    """How many patients each stands for at `horizon`: 0 if censored by then."""
    return _censoring(time, status, horizon)[-1]


def auc_at(time: Floats, status: Ints, score: Floats, horizon: float) -> Estimate:
    """The chance that one who has the event by `horizon` outscores one who has not (Blanche et al. 2013).

    Those whose state is known stand for the censored, by the Kaplan-Meier curve of censoring.
    """
    is_past = time <= horizon
    is_case = is_past & (status == EVENT)
    if not is_case.any() or is_past.all():
        return Estimate.unknown(time.size)
    moment, is_lost, lost, at_risk, weight = _censoring(time, status, horizon)

    ranks = np.unique(score, return_inverse=True)[1]
    weight /= np.where(is_case, weight[is_case].sum(), weight[~is_case].sum())
    cases, controls = (np.bincount(ranks, weight * side) for side in (is_case, ~is_case))
    wins = np.where(is_case, (controls.cumsum() - controls / 2)[ranks], (1 - cases.cumsum() + cases / 2)[ranks])
    value = float(weight[is_case] @ wins[is_case])

    direct = weight * (wins - value)
    slope = (direct.sum() - np.bincount(moment, direct).cumsum()) / at_risk
    from_weights = is_lost * slope[moment] - np.cumsum(slope * lost / at_risk)[moment]
    influence = (direct + from_weights) * math.sqrt(time.size / (time.size - 1))
    leads = np.where(is_lost, np.nan, np.where(is_case, weight, -weight))
    return Estimate(value, influence, leads, int(min(is_case.sum(), (~is_case & ~is_lost).sum())))
