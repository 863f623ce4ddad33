"""The discrimination of a risk score: the C-index and the time-dependent AUC. A higher score means a higher risk."""

import math
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.regression import Z_95
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT

FEWEST_FOR_INTERVAL = 10
TOO_FEW = (
    f"With fewer than {FEWEST_FOR_INTERVAL} patients who have the outcome, or who do not, no confidence interval or "
    "paired test is given, because the standard error would be much too small."
)


class Estimate(NamedTuple):
    """An estimate of a C-index or an AUC, or of the difference between two.

    Attributes
    ----------
    value : float
    influence : ndarray, shape (n_patients,)
        The influence function, scaled so that its sum of squares is the variance. It allows a paired comparison.
    leads : ndarray, shape (n_patients,)
        The weight of the comparable pairs in which the patient should have the higher score, minus the weight of those
        in which they should have the lower. It is NaN for a patient in no comparable pair.
    smaller_class : int
        The number of cases or of controls, whichever is smaller.
    """

    value: float
    influence: Floats
    leads: Floats
    smaller_class: int

    @classmethod
    def unknown(cls, patients: int) -> "Estimate":
        """Return the estimate for a cohort with no comparable pair."""
        return cls(math.nan, np.zeros(patients), np.full(patients, np.nan), 0)

    @property
    def error(self) -> float:
        """The standard error."""
        return math.sqrt(self.influence @ self.influence) if math.isfinite(self.value) else math.nan

    @property
    def has_too_few(self) -> bool:
        return 0 < self.smaller_class < FEWEST_FOR_INTERVAL

    @property
    def _usable_error(self) -> float:
        # Perfect discrimination has a standard error of 0, which does not show that the estimate is precise.
        return self.error if self.error > 1e-12 and not self.has_too_few else math.nan

    def interval(self) -> tuple[float, float]:
        """Return the 95% Wald confidence interval, clipped to [0, 1]."""
        return self._interval(Z_95, 0)

    def difference_interval(self) -> tuple[float, float]:
        """Return the 95% confidence interval of a difference, which excludes 0 exactly when `p` is below 0.05."""
        from scipy.special import stdtrit

        return self._interval(stdtrit(self._degrees, 0.975), -1)

    def _interval(self, critical_value: float, lowest: float) -> tuple[float, float]:
        limits = np.clip(self.value + critical_value * self._usable_error * np.array([-1, 1]), lowest, 1)
        return float(limits[0]), float(limits[1])

    @property
    def _degrees(self) -> int:
        return max(self.smaller_class - 1, 1)

    def minus(self, other: "Estimate") -> "Estimate":
        """Return the paired difference from another estimate on the same patients."""
        return self._replace(value=self.value - other.value, influence=self.influence - other.influence)

    @property
    def p(self) -> float:
        """The two-sided P value of a difference, from Student's t because the smaller class limits the precision."""
        from scipy.special import stdtr

        return float(2 * stdtr(self._degrees, -abs(self.value) / self._usable_error))


@inner()
def _fenwick_add(tree: Floats, rank: int) -> None:
    node = rank + 1
    while node < tree.size:
        tree[node] += 1
        node += node & -node


@inner()
def _fenwick_count_below(tree: Floats, rank: int) -> float:
    count, node = 0.0, rank
    while node:
        count += tree[node]
        node -= node & -node
    return count


@kernel()
def _earlier_pairs(time_rank: Ints, ranks: Ints, is_counted: Flags) -> tuple[Floats, Floats]:
    """For each patient, count the earlier patients with `is_counted`, and those of them with a higher rank.

    The patients are sorted by `time_rank`. A tied rank counts as one half.
    """
    tree = np.zeros(ranks.size + 2)
    pairs = np.zeros(ranks.size)
    higher = np.zeros(ranks.size)
    joined = total = 0
    for patient in range(ranks.size):
        while time_rank[joined] < time_rank[patient]:
            if is_counted[joined]:
                _fenwick_add(tree, ranks[joined])
                total += 1
            joined += 1
        pairs[patient] = total
        higher[patient] = (
            total - (_fenwick_count_below(tree, ranks[patient]) + _fenwick_count_below(tree, ranks[patient] + 1)) / 2
        )
    return pairs, higher


def concordance(time: Floats, status: Ints, score: Floats) -> Estimate:
    """Estimate Harrell's C-index, with the infinitesimal jackknife standard error of R's `concordance`.

    Parameters
    ----------
    time, status, score : ndarray, shape (n_patients,)
        A patient with a competing event counts as never having the event of interest.
    """
    is_event = status == EVENT
    time_rank = 2 * np.unique(np.where(status == COMPETING, np.inf, time), return_inverse=True)[1] + ~is_event
    ranks, order = np.unique(score, return_inverse=True)[1], np.argsort(time_rank)
    pairs, concordant, reverse = np.zeros(time.size), np.zeros(time.size), order[::-1]
    pairs[order], concordant[order] = _earlier_pairs(time_rank[order], ranks[order], is_event[order])
    later, lower = _earlier_pairs(-time_rank[reverse], ranks.max() - ranks[reverse], np.ones(time.size, bool))
    total = pairs.sum()
    if not total:
        return Estimate.unknown(time.size)
    value, earlier = float(concordant.sum() / total), pairs.copy()
    pairs[reverse] += later * is_event[reverse]
    concordant[reverse] += lower * is_event[reverse]
    leads = np.where(pairs > 0, (pairs - 2 * earlier) / total, np.nan)
    smaller_class = min(np.count_nonzero(pairs > earlier), np.count_nonzero(earlier))
    return Estimate(value, (concordant - value * pairs) / total, leads, int(smaller_class))


def _censoring_weights(time: Floats, status: Ints, horizon: float) -> tuple[Ints, Flags, Floats, Ints, Floats]:
    """Estimate the censoring distribution up to `horizon` by the Kaplan-Meier method.

    Return each patient's time index and censoring indicator, the numbers censored and at risk at each distinct time,
    and each patient's weight.
    """
    time_index = np.unique(time, return_inverse=True)[1]
    is_censored = (time <= horizon) & (status == CENSORED)
    censored = np.bincount(time_index, is_censored).astype(float)
    leaving = np.bincount(time_index)
    at_risk = time.size - leaving.cumsum() + leaving
    at_risk_of_censoring = np.maximum(at_risk - leaving + censored, 1)  # Events precede censorings at the same time.
    return (
        time_index,
        is_censored,
        censored,
        at_risk,
        ~is_censored / np.append(1, np.cumprod(1 - censored / at_risk_of_censoring))[time_index],
    )


def censoring_weights(time: Floats, status: Ints, horizon: float) -> Floats:
    """Return the inverse probability of censoring weights at `horizon`, which are 0 for those censored by then."""
    return _censoring_weights(time, status, horizon)[-1]


def auc_at(time: Floats, status: Ints, score: Floats, horizon: float) -> Estimate:
    """Estimate the cumulative/dynamic AUC at `horizon`, by inverse probability of censoring weighting.

    The AUC is the probability that a patient who has the event by `horizon` has a higher score than one who does not.
    Patients with a competing event are controls. The standard error allows for the estimation of the weights.

    References
    ----------
    Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing time-dependent areas under receiver operating
    characteristic curves for censored event times with competing risks. Stat Med 2013;32:5381-5397.
    """
    is_past = time <= horizon
    is_case = is_past & (status == EVENT)
    if not is_case.any() or is_past.all():
        return Estimate.unknown(time.size)
    time_index, is_censored, censored, at_risk, weight = _censoring_weights(time, status, horizon)

    ranks = np.unique(score, return_inverse=True)[1]
    weight /= np.where(is_case, weight[is_case].sum(), weight[~is_case].sum())
    cases, controls = (np.bincount(ranks, weight * side) for side in (is_case, ~is_case))
    placement = np.where(is_case, (controls.cumsum() - controls / 2)[ranks], (1 - cases.cumsum() + cases / 2)[ranks])
    value = float(weight[is_case] @ placement[is_case])

    direct = weight * (placement - value)
    slope = (direct.sum() - np.bincount(time_index, direct).cumsum()) / at_risk
    from_weights = is_censored * slope[time_index] - np.cumsum(slope * censored / at_risk)[time_index]
    influence = (direct + from_weights) * math.sqrt(time.size / (time.size - 1))
    leads = np.where(is_censored, np.nan, np.where(is_case, weight, -weight))
    return Estimate(value, influence, leads, int(min(is_case.sum(), (~is_case & ~is_censored).sum())))
