"""Editing a table in place never changes a result that was made from it."""

import pickle

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.data import snapshots
from xtile_widget.data.snapshots import check_unchanged, snapshot

SURVIVAL = {"time": "years", "event": "relapse"}
QUIET = {"progress": False, **SURVIVAL}


def tables(seed=0, genes=30):
    expression, clinical = xt.simulated_example(seed)
    return expression.iloc[:, :genes].copy(), clinical.copy()


def one_table(seed=0, genes=30):
    return pd.concat(tables(seed, genes), axis=1)


def reverse_in_place(*frames):
    for frame in frames:
        for position in range(frame.shape[1]):
            frame.iloc[:, position] = frame.iloc[::-1, position].array.copy()


def outputs_of_analysis(analysis):
    return [
        analysis.adjust("size", cuts=1).hazard_ratios,
        analysis.validate(split="er", training="positive", cuts=1).p,
        analysis.groups(cuts=1).to_csv(),
        analysis.code(cuts=1),
    ]


def cut():
    table = one_table()
    analysis = xt.XTile(table, "G0", **SURVIVAL)
    return [table], lambda path: [*outputs_of_analysis(analysis), analysis.save(path).read_text()]


def cut_with_second_cohort():
    second = one_table(1)
    validation = xt.XTile(one_table(), "G0", **SURVIVAL).validate(second, cuts=1)
    return [second], lambda _: [validation.membership.tolist(), str(validation)]


def study():
    table = one_table()
    made = xt.study(table, ["G0", "G1"], ratio=0.7, **QUIET)
    return [table], lambda path: [made.groups().to_csv(), made.save(path).read_text(), made.with_cuts("G0", 8).test.p]


def screen(in_rows=False):
    expression, clinical = tables()
    expression = expression.T.copy() if in_rows else expression
    hits = xt.screen(expression, clinical, **QUIET)
    return [expression, clinical], lambda path: [
        hits.save(path).read_text(),
        hits.code(),
        *outputs_of_analysis(hits.analysis("G0")),
        hits.replicate(*tables(1), top=3, progress=False).to_frame().to_csv(),
    ]


def screen_of_genes_in_rows():
    return screen(in_rows=True)


def screen_of_one_table():
    table = one_table()
    hits = xt.screen(table, features=["G0", "G1"], **QUIET)
    return [table], lambda path: [hits.save(path).read_text(), *outputs_of_analysis(hits.analysis("G0"))]


def validation_of_signature():
    second = tables(1)
    validation = xt.discover(*tables(), repeats=1, permutations=19, **QUIET).validate(*second, **QUIET)
    return second, lambda _: [
        str(validation),
        validation.scores.tolist(),
        [each.to_csv() for each in validation.rocs.values()],
    ]


def study_with_second_cohort():
    second = one_table(1)
    made = xt.study(one_table(), ["G0", "G1"], validation=second, **QUIET)
    return [second], lambda path: [made.save(path).read_text(), made.with_cuts("G0", 8).test.p]


def discovery():
    first, (expression, clinical) = tables(), tables(1)
    found = xt.discover(*first, repeats=1, permutations=19, **QUIET)
    analysis = found.xtile(clinical, expression)
    return [*first, expression, clinical], lambda path: [found.save(path).read_text(), *outputs_of_analysis(analysis)]


@pytest.mark.parametrize(
    "run",
    [
        study_with_second_cohort,
        discovery,
        cut,
        cut_with_second_cohort,
        study,
        screen,
        screen_of_genes_in_rows,
        screen_of_one_table,
        validation_of_signature,
    ],
)
def test_outputs_are_those_of_the_tables_as_they_were(run, tmp_path):
    _, expected = run()
    edited, outputs = run()
    reverse_in_place(*edited)
    assert repr(outputs(tmp_path / "work.json")) == repr(expected(tmp_path / "work.json"))


def test_editing_the_table_of_groups_changes_neither_the_analysis_nor_the_users_table():
    table = one_table()
    analysis = xt.XTile(table, "G0", **SURVIVAL)
    reverse_in_place(analysis.groups(cuts=1))
    assert analysis.table.equals(one_table())
    assert table.equals(one_table())


def test_a_screen_keeps_the_symbols_as_they_were():
    symbols = pd.Series({"G0": "A", "G1": "B"})
    hits = xt.screen(*tables(), symbols=symbols, **QUIET)
    symbols.iloc[0] = "C"
    assert hits.screening.symbols.tolist() == ["A", "B"]


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(snapshots, "MOST_CELLS_COPIED", 100)


def over_array(frame):
    """A table, and the array through which any version of pandas lets it be edited."""
    values = frame.to_numpy(copy=True)
    return pd.DataFrame(values, frame.index, frame.columns, copy=False), values


@pytest.mark.parametrize(
    ("shape", "holds_matrix", "is_shared"),
    [((10, 10), True, False), ((101, 1), True, True), ((2, 200), False, False), ((2, 201), False, True)],
)
def test_only_a_large_matrix_is_shared(small_limit, shape, holds_matrix, is_shared):
    table, values = over_array(pd.DataFrame(np.ones(shape)))
    assert np.shares_memory(snapshot(table, holds_matrix=holds_matrix).to_numpy(), values) == is_shared


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
@pytest.mark.parametrize("edit", [np.negative, np.flip, lambda column: 2 * column, lambda column: [*column[:-1], 0]])
def test_an_edit_to_a_shared_matrix_is_noticed_in_its_own_column(small_limit, dtype, edit):
    table, values = over_array(pd.DataFrame(np.arange(1, 301, dtype=dtype).reshape(100, 3), columns=list("abc")))
    kept = snapshot(table, holds_matrix=True)
    values[:, 1] = edit(values[:, 1].copy())
    check_unchanged(kept, np.array([0, 2]))
    with pytest.raises(xt.InputError, match="values of 'b' have been edited"):
        check_unchanged(kept)


@pytest.mark.parametrize("in_rows", [False, True])
def test_a_screen_refuses_to_read_an_edited_marker_of_a_shared_matrix(small_limit, tmp_path, in_rows):
    expression, clinical = tables()
    matrix, values = over_array(expression.T if in_rows else expression)
    hits = xt.screen(matrix, clinical, **QUIET)
    (values.T if in_rows else values)[:, 0] *= -1
    assert hits.analysis("G1").best(cuts=1).cuts == hits.loc["G1", "cuts"]
    for use in (
        lambda: hits.analysis("G0"),
        lambda: hits.replicate(*tables(1), top=30, progress=False),
        lambda: hits.save(tmp_path / "work.json"),
    ):
        with pytest.raises(xt.InputError, match=r"have been edited.*Run the analysis again"):
            use()


def test_a_wide_table_keeps_its_analysed_columns_and_refuses_an_edited_covariate(small_limit):
    table, values = over_array(one_table(genes=201).select_dtypes("number").astype(float))
    analysis = xt.XTile(table, "G0", **SURVIVAL)
    expected = xt.XTile(table.copy(), "G0", **SURVIVAL).adjust("size", cuts=1).hazard_ratios
    values[:, table.columns.isin(["G0", "G1", "years"])] += 1
    assert repr(analysis.adjust("size", cuts=1).hazard_ratios) == repr(expected)
    for use in (lambda: analysis.adjust("G1", cuts=1), lambda: analysis.groups(cuts=1)):
        with pytest.raises(xt.InputError, match="values of 'G1' have been edited"):
            use()
    assert pickle.loads(pickle.dumps(analysis.table)).equals(analysis.table)
