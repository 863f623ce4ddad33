import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.signature_cohorts import QUICK, simulate
from tests.signatures.plain import PlainFit, auc, plain_grid
from xtile_widget import discover
from xtile_widget.signatures.fitting import resampling
from xtile_widget.signatures.fitting.filters import sort_genes
from xtile_widget.signatures.fitting.options import SearchOptions
from xtile_widget.signatures.fitting.resampling import TuningTask, run_outer_folds
from xtile_widget.signatures.fitting.splits import permute_labels, stratified_folds
from xtile_widget.signatures.fitting.tuning import assign_folds
from xtile_widget.signatures.targets.class_statistics import class_statistics
from xtile_widget.signatures.targets.classes import TwoClasses, auc_of_columns


def awkward(kind):
    expression, labels = simulate(3, samples=43, genes=2300 if kind == "continuous" else 400, planted=6, shift=1.2)
    x = expression.to_numpy().copy()
    if kind == "whole numbers":
        x = x.round()
    elif kind == "floored":
        x = np.maximum(x.round(1), 8.3)
    elif kind == "missing":
        x = x.round(2)
        x[:, :25][np.random.default_rng(0).random((43, 25)) < 0.2] = np.nan
        x[:, 30], x[1:, 31] = np.nan, np.nan
    x[:, 40], x[:, 41], x[:, 42] = 7.1, x[:, 0], np.where(np.arange(43) == 5, 9.0, 8.0)
    if kind == "floored":
        x[:, 43] = labels + np.arange(43) % 3 / 64  # Its SD is under the floor.
    return pd.DataFrame(x, expression.index, expression.columns), labels


@pytest.mark.parametrize("separation", ["u", "t"])
@pytest.mark.parametrize("kind", ["continuous", "whole numbers", "floored", "missing"])
def test_every_cell_has_the_genes_and_auc_of_the_plain_method(kind, separation):
    expression, labels = awkward(kind)
    grid = discover(expression, labels, separation=separation, **QUICK | {"repeats": 2}).grid
    x, y = expression.to_numpy(), labels.to_numpy()
    plain = PlainFit(x, y, separation)
    for cell, genes in plain.genes.items():
        assert sorted(grid.positions(cell)) == genes.tolist()
        assert grid.sizes[cell] == len(genes)
    np.testing.assert_allclose(grid.auc, plain_grid(x, y, grid.tuning.design.folds, separation=separation), atol=1e-11)
    np.testing.assert_allclose(grid.signature((9, 12)).score(expression), plain.score(x, (9, 12)), atol=1e-8)


def test_nested_auc_is_that_of_the_plain_method_with_the_users_limits_in_every_fold():
    expression, labels = simulate(1, samples=42, genes=150, planted=8, shift=1.0)
    found = discover(expression, labels, max_genes=6, min_difference=0.8, folds=3, **QUICK)
    x, y = expression.to_numpy(), labels.to_numpy()
    problem = TuningTask(TwoClasses(y), np.arange(42), found.settings)
    aucs = []
    for number, fold in enumerate(found.outer_folds):
        train = ~np.isin(np.arange(42), fold.test)
        inner = assign_folds(
            problem.target, problem.patients, train, found.settings, problem.rng(resampling._INNER, number)
        ).folds
        grid, fit = plain_grid(x, y, inner, min_difference=0.8), PlainFit(x[train], y[train], min_difference=0.8)
        allowed = [cell for cell, genes in fit.genes.items() if 0 < len(genes) <= 6]
        merit = {cell: grid[cell] - (0.02 if len(fit.genes[cell]) < 4 else 0) for cell in allowed}
        good = [cell for cell in allowed if merit[cell] >= max(merit.values()) - 0.01]
        cell = min(good, key=lambda cell: (len(fit.genes[cell]), -grid[cell].round(12)))
        assert sorted(fold.genes) == fit.genes[cell].tolist()
        scores = fit.score(x[~train], cell)
        aucs.append(auc(scores[y[~train]], scores[~y[~train]]))
    assert found.nested_auc == pytest.approx(np.mean(aucs))
    assert found.nested_se == pytest.approx(np.sqrt((1 / 3 + 14 / 28) * np.var(aucs, ddof=1)))


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([4, 5, 9, 40, 255, 256, 700]), st.sampled_from([2, 30, 10**6]))
def test_u_equals_scipys_for_any_training_set(seed, samples, levels):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, levels, (6, samples)).astype(float)
    roles = rng.permuted(np.tile(np.arange(samples) % 2, (3, 1)), axis=1)
    roles[1:, 3:][rng.random((2, samples - 3)) < 0.2] = 2
    roles[1:, :2] = [0, 1]
    x[0] = roles[0]
    found = class_statistics(sort_genes(x), roles == 1, roles == 0, "u")[1]
    expected = [0.5 + abs(auc(x.T[role == 1], x.T[role == 0]) - 0.5) for role in roles]
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.parametrize("samples", [20, 1000])
def test_cell_aucs_equal_scipys_in_small_and_large_folds(samples):
    scores = np.random.default_rng(0).integers(0, 9, (samples, 4)).astype(float)
    is_case = np.arange(samples) % 3 == 0
    np.testing.assert_allclose(auc_of_columns(scores, is_case), auc(scores[is_case], scores[~is_case]))


@pytest.mark.parametrize("separation", ["u", "t"])
@pytest.mark.parametrize("change", ["labels", "values", "missing"])
def test_nothing_learnt_for_an_outer_fold_depends_on_its_test_rows(change, separation):
    expression, labels = awkward("missing")
    x, y = np.ascontiguousarray(expression.to_numpy().T), labels.to_numpy()
    test = np.arange(43) % 5 == 0
    other_x, other_y = x.copy(), y.copy()
    if change == "labels":
        other_y[test] = ~y[test]
    else:
        other_x[:, test] = np.nan if change == "missing" else np.random.default_rng(0).normal(0, 1e6, (400, 9))
    before, after = (
        run_outer_folds(
            sort_genes(values),
            TuningTask(TwoClasses(is_case), np.arange(43), SearchOptions(separation=separation)),
            test[None],
            0,
        )[0]
        for values, is_case in ((x, y), (other_x, other_y))
    )
    assert before.genes.size
    assert before.accuracy != after.accuracy
    np.testing.assert_array_equal(before.inner_accuracy, after.inner_accuracy)
    np.testing.assert_array_equal(before.genes, after.genes)
    np.testing.assert_array_equal(before.model, after.model)


@given(st.integers(0, 10**6), st.integers(5, 12), st.integers(0, 8), st.integers(5, 12))
def test_folds_and_permutations_respect_patients(seed, cases, paired, controls):
    rng = np.random.default_rng(seed)
    kinds = [[True], [True, False], [False]]
    members = [
        kind * rng.integers(1, 4) for kind, n in zip(kinds, (cases, paired, controls), strict=True) for _ in range(n)
    ]
    order = rng.permutation(sum(map(len, members)))
    is_case = np.concatenate(members)[order]
    patients = np.repeat(np.arange(len(members)), list(map(len, members)))[order]
    for assigned in stratified_folds(is_case, patients, 5, 2, rng):
        assert pd.Series(assigned).groupby(patients).nunique().max() == 1
        assert set(assigned[is_case]) == set(assigned[~is_case]) == set(range(5))
    before, after = (pd.Series(y).groupby(patients).mean() for y in (is_case, permute_labels(is_case, patients, rng)))
    assert sorted(before) == sorted(after)
    assert ((before == 0.5) == (after == 0.5)).all()


def test_paired_labels_are_shuffled_within_patients():
    is_case, patients = np.arange(400) < 200, np.arange(400) % 200
    assert 0.4 < permute_labels(is_case, patients, np.random.default_rng(0))[:200].mean() < 0.6
