"""Every formula and inequality of docs/search.md, against dense matrices and against the kernels' own bounds.

Single letters are the symbols of that page.
"""

from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.cohorts import analyse, log_rank, simulate
from tests.questions.cohorts import QUESTIONS, ask, cohort
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.cutpoints.engine import search
from xtile_widget.cutpoints.engine.bounds import fill_range_trees
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.score import boxes
from xtile_widget.cutpoints.engine.score.exact import group_covariance
from xtile_widget.cutpoints.engine.shortcuts.single import variance_increments, variance_rounding_error

pytestmark = pytest.mark.thorough

ROUNDING = 1e-9
# The number of strata, and the distance between their ranges of the marker.
STRATA = [(1, 0), (3, 0), (4, 0.8), (8, 1)]


class LogRankCase:
    """A cohort with its matrix of min(k_i, k_j). Odd seeds have ties."""

    def __init__(self, seed, n_strata, shift):
        table = simulate(seed, 120, lambda x: x)
        table["site"] = np.random.default_rng(seed).integers(0, n_strata, len(table))
        table["x"] += shift * table["site"]
        self.cohort = analyse(table.round({"x": 2, "time": 1}) if seed % 2 else table, strata="site").cohort
        self.scores, self.ranks, self.m = self.cohort.criterion.scores, self.cohort.ranks, self.cohort.values.size
        self.stratum = self.cohort.patients.stratum
        self.r, self.k = self.scores.residual, self.scores.weight
        self.minima = np.minimum.outer(self.k, self.k) * np.equal.outer(self.stratum, self.stratum)
        self.surface = self.cohort.criterion.surface(self.ranks, self.m, ())

    def groupings(self):
        """Yield some pairs of cut-points, with their 3 x n matrices of group indicators."""
        for a, b in list(combinations(range(1, self.m), 2))[::23]:
            yield a, b, (np.searchsorted([a, b], self.ranks, side="right") == np.arange(3)[:, None]).astype(float)


@pytest.fixture(params=list(product(range(2), STRATA)), ids=str)
def case(request):
    seed, strata = request.param
    return LogRankCase(seed, *strata)


def statistic(u, c):
    """Maximise 2 b'u - sum of c_AB (b_A - b_B)^2 over b."""
    return u @ np.linalg.pinv(np.diag(c.sum(axis=1)) - c, rtol=1e-11, hermitian=True) @ u


def test_the_statistic_is_the_log_rank_chi_square(case):
    time, event = case.cohort.patients.response, case.scores.event
    for a, b, groups in list(case.groupings())[::5]:
        expected = log_rank(time, event, groups.argmax(axis=0), case.stratum)
        assert statistic(groups @ case.r, groups @ case.minima @ groups.T) == pytest.approx(expected, abs=ROUNDING)
        assert case.surface[b, a] == pytest.approx(expected, abs=ROUNDING)


def test_the_statistic_is_convex_in_the_sums_and_non_increasing_in_the_covariance_terms():
    rng = np.random.default_rng(0)
    for _ in range(500):
        one, other = rng.normal(size=(2, 3)) @ (np.eye(3) - 1 / 3)
        c, added = (each + each.T for each in rng.exponential(size=(2, 3, 3)))
        assert statistic((one + other) / 2, c) <= (statistic(one, c) + statistic(other, c)) / 2 + ROUNDING
        assert statistic(one, c + added) <= statistic(one, c) + ROUNDING


@kernel()
def bins_of(scores, is_permuted):
    return search.choose_bins(scores, is_permuted)


@pytest.mark.parametrize("is_permuted", [False, True])
def test_the_binned_weights_bound_each_covariance_term_from_both_sides(case, is_permuted):
    bins = bins_of(case.scores, is_permuted)
    bin_stratum = np.append(0, np.cumsum(1 - bins.has_next[:-1]))
    width = bins.root_width**2
    lower_edge = np.tril(np.equal.outer(bin_stratum, bin_stratum), -1) @ width
    f = np.clip((case.k[:, None] - lower_edge) / np.maximum(width, 1e-300), 0, 1)
    basis = f * bins.root_width * np.equal.outer(case.stratum, bin_stratum)
    error = case.minima - basis @ basis.T
    assert error.min() >= -1e-15
    assert np.linalg.eigvalsh(error)[0] >= -1e-15
    assert bins.max_error == pytest.approx(error.sum() / 4)
    for _, _, groups in case.groupings():
        assert (groups @ error @ groups.T)[np.triu_indices(3, 1)].max() <= bins.max_error + ROUNDING


def test_the_bound_for_a_small_middle_group(case):
    sums = np.append(0, np.bincount(case.ranks, case.r).cumsum())
    for a, b, groups in case.groupings():
        c, u = groups @ case.minima @ groups.T, groups @ case.r
        variance = c[0, 1] + c[1, 2]
        if variance > 0 and c[0, 2] > 0:
            between = sums[a] + u[1] * c[0, 1] / variance
            exact = u[1] ** 2 / variance + between**2 / (c[0, 2] + c[0, 1] * c[1, 2] / variance)
            assert case.surface[b, a] == pytest.approx(exact)
            assert exact <= u[1] ** 2 / variance + max(sums[a] ** 2, sums[b] ** 2) / c[0, 2] + ROUNDING
        q = np.bincount(case.stratum, groups[1])
        is_smallest = np.arange(case.k.size) < (case.scores.strata[1:] - q)[case.stratum]
        assert groups[1] @ case.minima @ is_smallest <= variance + ROUNDING


def test_two_cutpoints_that_share_no_stratum_have_the_sum_of_their_statistics():
    case = LogRankCase(0, 8, 1)
    apart = [(a, b) for a, b, groups in case.groupings() if groups[0] @ case.minima @ groups[2] == 0]
    assert len(apart) > 100
    for a, b in apart:
        assert case.surface[b, a] == pytest.approx(case.surface[a, a] + case.surface[b, b], abs=ROUNDING)


@kernel()
def running_variance(scores, order, sorted_stratum):
    return variance_increments(scores, order, sorted_stratum).cumsum(), variance_rounding_error(scores)


def test_the_running_variance_of_a_single_cutpoint_is_within_its_rounding_allowance(case):
    order = case.ranks.argsort(kind="stable")
    variances, allowance = running_variance(case.scores, order, case.stratum[order].astype(np.int64))
    minima = case.minima[np.ix_(order, order)]
    assert allowance == pytest.approx(2e-12 * minima.sum())
    assert_allclose(variances, [minima[:low, low:].sum() for low in range(1, order.size + 1)], rtol=0, atol=allowance)


@kernel()
def block_bounds(scores, ranks, n_values, limits, is_permuted, blocks):
    """Return each block's upper bounds for two thresholds, and its lower bound."""
    state = search.prepare_search(scores, search.choose_bins(scores, is_permuted), ranks, n_values, limits, is_permuted)
    allowed = search._load_ranks(state, ranks)
    bounds = np.full((len(blocks), 3), -1.0)
    for row in range(len(blocks)):
        nodes = search.BlockNodes(blocks[row, 0], blocks[row, 1], blocks[row, 2], blocks[row, 3])
        bounds[row, 0] = search._upper_bound(state, nodes, allowed, 0.0)
        bounds[row, 1] = search._upper_bound(state, nodes, allowed, 10.0)
        block = search._block_of(nodes, state.max_sums.size)
        if bounds[row, 0] >= 0 and block == search._intersection(block, allowed):
            bounds[row, 2] = search._lower_bound(state, nodes, block)
    return bounds


@pytest.mark.parametrize("is_permuted", [False, True])
@pytest.mark.parametrize("limits", [Limits(1, 12, 0), Limits(2, 12, 0), Limits(2, 1, 0), Limits(2, 2, 3)])
def test_the_bounds_of_every_block_enclose_its_maximum(case, limits, is_permuted):
    patients, events = case.cohort.patients_below, case.cohort.events_below
    fits = (patients[:, None] - patients >= limits.patients) & (events[:, None] - events >= limits.events)
    allowed = (fits if limits.cuts == 2 else np.eye(case.m + 1, dtype=bool)) & fits[:, 0] & fits[-1][:, None]
    leaves = 1 << case.m.bit_length()
    surface = np.pad(np.where(allowed, case.surface, -np.inf), (0, leaves - case.m - 1), constant_values=-np.inf)
    widths = [1 << level for level in range(leaves.bit_length())]
    for a_width, b_width in product(widths, widths) if limits.cuts == 2 else zip(widths, widths, strict=True):
        maxima = surface.reshape(leaves // b_width, b_width, -1, a_width).max(axis=(1, 3))
        b, a = np.indices(maxima.shape).reshape(2, -1)
        blocks = np.column_stack(np.broadcast_arrays(a + leaves // a_width, b + leaves // b_width, a_width, b_width))
        bounds = block_bounds(case.scores, case.ranks, case.m, limits, is_permuted, blocks)
        assert (bounds[:, :2] >= maxima.reshape(-1, 1) - ROUNDING).all()
        assert (bounds[:, 2] <= np.maximum(maxima.ravel(), -1) + ROUNDING).all()


class ScoreCase:
    """A null model with its dense information matrix, and the exact decomposition of the covariance of its scores."""

    def __init__(self, question, seed, n_cutpoints):
        self.cohort = ask(question, seed, cohort(seed, 150, 32)).cohort
        self.model, ranks, m = self.cohort.criterion.model, self.cohort.ranks, self.cohort.values.size
        self.process = self.cohort.criterion.path(ranks, m, Limits(n_cutpoints, 8, 0))
        self.information = group_covariance(self.model.information, np.arange(ranks.size, dtype=np.int32), ranks.size)
        diagonal, factors = self.model.information.diagonal, self.model.factors
        below = (ranks < np.arange(m + 1)[:, None]).astype(float)
        self.s, self.d, self.c = below @ self.model.residual, below @ diagonal, below @ self.information @ below.T
        centred = below - self.d[:, None] / self.d[-1]
        self.p = centred @ factors
        self.unexplained = np.diag(diagonal) - self.information - factors @ factors.T
        self.remainders = centred @ self.unexplained @ centred.T
        self.arc_length = below @ np.sqrt(np.maximum(diagonal - np.diag(self.information), 0))

    def bridge(self, cutpoints):
        d = self.d[list(cutpoints)]
        return np.minimum.outer(d, d) - np.outer(d, d) / self.d[-1]

    def reduced_covariances(self, intervals):
        """Return the reduced covariance matrix at each vertex of a box."""
        sigma = np.array([np.sqrt(np.diag(self.c)[each].min()) for each in intervals])
        rho = np.array([np.linalg.norm(self.p[each], axis=1).max() for each in intervals])
        epsilon = np.array([np.sqrt(max(np.diag(self.remainders)[each].max(), 0)) for each in intervals])
        delta = np.array([self.deviation(each) for each in intervals])
        heads, z = [0], epsilon.copy()
        for j in range(1, len(intervals)):
            distance = self.arc_length[intervals[j][-1]] - self.arc_length[intervals[heads[-1]][0]]
            heads.append(heads[-1] if distance < epsilon[j] else j)
            z[j] = min(distance, epsilon[j])
        is_head = np.equal(heads, range(len(intervals)))
        deviations, norms, remainders = np.sum(delta / sigma), np.sum(rho / sigma) / 2, np.sum(z / sigma)
        reduction = np.diag(sigma * (delta * (norms + deviations) + ~is_head * z * remainders))
        reduction += np.equal.outer(heads, heads) * (sigma * z * remainders)[heads]
        vertices = [list(each) for each in product(*[(each[0], each[-1]) for each in intervals])]
        inflation = 1 + deviations / norms
        return [self.bridge(each) - inflation * self.p[each] @ self.p[each].T - reduction for each in vertices]

    def deviation(self, interval):
        d, p = self.d[interval], self.p[interval]
        fraction = (d - d[0]) / max(d[-1] - d[0], 1e-300)
        return np.linalg.norm(p - p[0] - np.outer(fraction, p[-1] - p[0]), axis=1).max()

    def box_bound(self, intervals):
        low, high = np.array([(self.s[each].min(), self.s[each].max()) for each in intervals]).T
        mu, eta = (high + low) / 2, (high - low) / 2
        reduced = self.reduced_covariances(intervals)
        if np.linalg.eigvalsh(reduced).min() <= 0:
            return np.inf
        return max(mu @ a @ mu + 2 * np.abs(a @ mu) @ eta + eta @ np.abs(a) @ eta for a in np.linalg.inv(reduced))

    def box_maximum(self, intervals):
        cutpoints = np.array(list(product(*intervals)))
        cutpoints = cutpoints[(np.diff(self.process.below[cutpoints]) >= 8).all(axis=1)]
        s, c = self.s[cutpoints], self.c[cutpoints[:, :, None], cutpoints[:, None, :]]
        return np.einsum("ij,ijk,ik->i", s, np.linalg.pinv(c, hermitian=True), s).max(initial=-1)


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("seed", range(4))
def test_the_covariance_of_the_score_process(question, seed):
    case = ScoreCase(question, seed, 2)
    assert_allclose(case.information.sum(axis=1), 0, atol=ROUNDING)
    assert case.s[-1] == pytest.approx(0, abs=1e-6)
    assert np.linalg.eigvalsh(case.unexplained)[0] >= -ROUNDING
    assert_allclose(case.c, case.bridge(range(case.d.size)) - case.p @ case.p.T - case.remainders, atol=ROUNDING)
    assert_allclose(case.process.points, case.p, atol=ROUNDING)
    assert_allclose(case.process.arc_length, case.arc_length, atol=1e-6)
    norms = np.diag(case.remainders)
    squared_distances = norms + norms[:, None] - 2 * case.remainders
    assert (squared_distances <= np.subtract.outer(case.arc_length, case.arc_length) ** 2 + ROUNDING).all()


@kernel()
def box_bounds(process, sums, dimensions, nodes):
    """Return each box's upper bound and, if it is a single grouping, its lower bound."""
    space = boxes.workspace(process, len(dimensions), np.bool_(False))
    leaves, box, bounds = space.max_sums.size, np.int64(1), np.full((len(nodes), 2), -1.0)
    for cutpoint in range(process.first, process.last + 1):
        space.min_sums[leaves + cutpoint - process.first] = sums[cutpoint]
    fill_range_trees(space.min_sums, space.max_sums, process.last + 1 - process.first)
    for row in range(len(nodes)):
        for j in range(len(dimensions)):
            space.nodes[box, j] = nodes[row, j]
        space.kinds[box] = boxes._invert_at_vertices(process, space, box, dimensions, np.bool_(True))
        bounds[row, 0] = boxes._largest_quadratic_form(space, box, dimensions)
        if bounds[row, 0] >= 0 and nodes[row].min() >= leaves:
            bounds[row, 1] = boxes._lower_bound(process, space, box, dimensions)
    return bounds


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(("n_cutpoints", "seed"), [(2, 0), (2, 3), (3, 1), (4, 2)])
def test_the_bound_of_a_box_is_the_documented_one_and_encloses_its_maximum(question, n_cutpoints, seed):
    case, rng = ScoreCase(question, seed, n_cutpoints), np.random.default_rng(seed)
    allowed, leaves = np.arange(case.process.first, case.process.last + 1), len(case.process.intervals) // 2
    starts = rng.permutation(list(combinations_with_replacement(range(allowed.size), n_cutpoints)))[:400]
    widths = 1 << rng.choice(3, starts.shape, p=[0.6, 0.25, 0.15])
    nodes, n_finite = (leaves + starts) // widths, 0
    bounds = box_bounds(case.process, case.s, (0,) * n_cutpoints, nodes)
    for firsts, sizes, (upper, lower) in zip(nodes * widths - leaves, widths, bounds, strict=True):
        intervals = [allowed[first : first + size] for first, size in zip(firsts, sizes, strict=True)]
        maximum = case.box_maximum(intervals)
        assert lower <= maximum + ROUNDING
        assert maximum <= upper + ROUNDING
        if 0 <= upper < 1e3:
            assert upper == pytest.approx(case.box_bound(intervals), rel=1e-4)
            n_finite += 1
    assert n_finite > 50
