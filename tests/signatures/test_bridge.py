import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK

OUTCOME = {"time": "years", "event": "relapse"}
EXPRESSION, TABLE = xt.simulated_example(0)
NEW_EXPRESSION, NEW_TABLE = xt.simulated_example(1)


@pytest.fixture(scope="module")
def found():
    return xt.discover(EXPRESSION, TABLE["outcome"], positive="poor", **QUICK)


def test_a_separate_cohort_has_full_inference(found):
    analysis = found.xtile(NEW_TABLE, NEW_EXPRESSION[::-1].T, **OUTCOME)
    by_hand = xt.XTile(NEW_TABLE.join(found.signature.score(NEW_EXPRESSION)), "score", **OUTCOME)
    assert analysis.best().statistic == by_hand.best().statistic
    assert analysis.test(permutations=99).p == 0.01
    moved = xt.signatures.transfer(found.signature, NEW_EXPRESSION)
    assert found.xtile(NEW_TABLE, moved, **OUTCOME).descriptive is None


def renamed(frame):
    return frame.rename(lambda name: f"copy of {name}")


@pytest.mark.parametrize(
    "tables",
    [
        (TABLE,),
        (TABLE, EXPRESSION),
        (TABLE, EXPRESSION.round(2)),
        (renamed(TABLE), renamed(EXPRESSION)),
        (TABLE.join(EXPRESSION).reset_index(drop=True),),
        (pd.concat([TABLE, NEW_TABLE]), pd.concat([EXPRESSION, NEW_EXPRESSION])),
    ],
    ids=["ids", "same", "rounded", "renamed", "one table", "mixed"],
)
def test_training_patients_get_out_of_fold_scores_however_they_arrive(found, tables):
    analysis = found.xtile(*tables, **OUTCOME)
    out_of_fold = xt.XTile(TABLE.join(found.nested_scores), "score", **OUTCOME)
    np.testing.assert_array_equal(analysis.cohort.ranks, out_of_fold.cohort.ranks)
    assert "151 patients took part in the discovery" in analysis.descriptive


def test_on_training_patients_there_is_no_p_contour_or_interval(found, tmp_path):
    analysis = found.xtile(TABLE, **OUTCOME)
    for refused in (analysis.test, analysis.validate, analysis.cross_validate, analysis.bootstrap, analysis.pairwise):
        with pytest.raises(xt.InputError, match="separate cohort"):
            refused()
    assert np.isnan(analysis.best().p_uncorrected)
    assert "lower" not in analysis.curves()
    widget = analysis.widget()
    widget.wait()
    assert widget.view.canvas.paint["contour"] is None
    for text in (
        repr(analysis.best()),
        widget.view.answer.value + widget.view.summary.value,
        analysis.report(tmp_path / "r.html").read_text("utf-8"),
    ):
        assert "P =" not in text
        assert "P ≤" not in text
        assert "95%" not in text


def test_training_ids_with_other_values_are_questioned(found):
    with pytest.raises(xt.InputError, match="with the training cohort, judging by their ids"):
        found.xtile(TABLE, NEW_EXPRESSION.set_axis(TABLE.index), **OUTCOME)
    with pytest.raises(xt.InputError, match="with the training cohort, judging by their ids"):
        found.xtile(TABLE, xt.signatures.transfer(found.signature, EXPRESSION), **OUTCOME)


COUNTS = (2 ** (EXPRESSION + 6)).mul(np.linspace(1, 4, len(EXPRESSION)), axis=0).round().astype(int)


@pytest.mark.parametrize(
    ("expression", "search", "cut"),
    [
        (EXPRESSION, {}, {}),
        (EXPRESSION, {}, {"cell": (9, 19)}),
        (EXPRESSION, {}, {"where": "size > 2", "adjust_for": "er"}),
        (2 ** (EXPRESSION + 6), {"log": True}, {}),
        (COUNTS, {"counts": "yes"}, {}),
    ],
    ids=["tuned", "pinned", "some patients", "intensities", "counts"],
)
def test_saved_cuts_divide_the_signatures_score_as_was_shown(expression, search, cut, tmp_path):
    table = TABLE.assign(er=TABLE["er"].where(np.arange(len(TABLE)) % 7 > 0))
    found = xt.discover(expression, table["outcome"], positive="poor", **search, **QUICK)
    analysis = found.xtile(table, **OUTCOME, **cut)
    shown = analysis.best()
    patients = table.loc[found.samples].query("size > 2").dropna(subset="er").index if "where" in cut else found.samples
    scores = found.signature_at(cut.get("cell")).score(expression)[patients]
    groups = xt.Division.load(shown.save(tmp_path / "cuts.json")).assign(scores)
    assert groups.value_counts(sort=False).tolist() == list(shown.sizes)
    assert analysis.descriptive


def test_the_downloaded_scores_are_on_the_signatures_scale(found):
    scores = found.score_table(None)["score"]
    np.testing.assert_allclose(np.sort(scores), np.sort(found.signature.score(EXPRESSION)[found.samples]))
    assert scores.rank().equals(found.nested_scores.rank())


@pytest.fixture(scope="module")
def timed():
    """Its endpoint is not the one that would be suggested."""
    return xt.discover(EXPRESSION, recoded(TABLE), **ENDPOINT, **QUICK)


ENDPOINT = {"time": "span", "event": "state", "event_value": 0, "adjust_for": "size", "missing": "size = 77"}


def recoded(table):
    size = table["size"].where(np.arange(len(table)) > 3, 77)
    return table.assign(span=table["years"] * 12, state=1 - table["relapse"], size=size)


def test_python_keeps_the_endpoint_unless_another_is_named(timed):
    new = recoded(NEW_TABLE)
    assert timed.xtile(new, NEW_EXPRESSION).best() == timed.xtile(new, NEW_EXPRESSION, **ENDPOINT).best()
    assert timed.xtile(recoded(TABLE), adjust_for=()).events == TABLE["relapse"][4:].sum()
    assert timed.xtile(TABLE, **OUTCOME).recipe.adjust_for == ()
    assert not timed.endpoint_for(new.assign(state=new["state"] + 1))["event_value"]
    with pytest.raises(xt.InputError, match="lacks 'span' and 'state'"):
        timed.xtile(NEW_TABLE, NEW_EXPRESSION)


def test_the_tab_keeps_the_endpoint(timed):
    recipe = timed.widget().bridge.recipe()
    assert (recipe.time, recipe.event, recipe.event_value, recipe.adjust_for) == (("span",), "state", (0,), ("size",))
    assert timed.xtile(recoded(TABLE)).recipe.missing == recipe.missing


def test_a_cohort_on_another_platform_is_cut_and_its_script_repeats_it(found, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    probes = (2 ** (NEW_EXPRESSION + 6)).add_prefix("probe ")
    pd.Series(NEW_EXPRESSION.columns, probes.columns.rename("probe"), name="symbol").to_csv("symbols.csv")
    symbols = xt.read_symbols("symbols.csv")
    validation = found.validate(probes, NEW_TABLE, symbols=symbols, log=True, cell=(4, 6), random_sets=19, **OUTCOME)
    analysis = found.xtile(validation)
    transferred = xt.signatures.transfer(found.signature_at((4, 6)), probes, target_symbols=symbols, log=True)
    assert analysis.marker == f"transferred {transferred.name}"
    assert "apply to this transferred score" in repr(analysis)
    assert not analysis.descriptive
    names = {"xt": xt, "expression": EXPRESSION, "table": TABLE, "cohort_2": probes, "cohort_3": NEW_TABLE}
    exec(analysis.code(), names)
    for each in (analysis, names["analysis"]):
        np.testing.assert_allclose(np.sort(each.cohort.marker), np.sort(transferred.scores))
