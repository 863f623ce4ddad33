import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from tests.signatures.cohorts import QUICK

OUTCOME = {"time": "years", "event": "relapse"}
EXPRESSION, TABLE = xt.simulated_example(0)
NEW_EXPRESSION, NEW_TABLE = xt.simulated_example(1)


@pytest.fixture(scope="module")
def found():
    return xt.discover(EXPRESSION, TABLE["outcome"], positive="poor", **QUICK)


def test_a_separate_cohort_has_full_inference(found):
    analysis = found.xtile(NEW_TABLE, NEW_EXPRESSION[::-1].T, **OUTCOME)
    by_hand = xt.XTile(NEW_TABLE.join(found.signature.score(NEW_EXPRESSION)), "score", **OUTCOME)
    assert analysis.best().statistic == by_hand.best().statistic and analysis.test(permutations=99).p == 0.01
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
    np.testing.assert_array_equal(np.sort(analysis.cohort.marker), np.sort(found.nested_scores))
    assert "151 patients trained the signature" in analysis.descriptive


def test_on_training_patients_there_is_no_p_contour_or_interval(found, tmp_path):
    analysis = found.xtile(TABLE, **OUTCOME)
    for refused in (analysis.test, analysis.validate, analysis.cross_validate, analysis.bootstrap, analysis.pairwise):
        with pytest.raises(xt.InputError, match="separate cohort"):
            refused()
    assert np.isnan(analysis.best().p_uncorrected) and "lower" not in analysis.curves()
    widget = analysis.widget()
    widget.wait()
    assert widget.view.canvas.paint["contour"] is None
    for text in (
        repr(analysis.best()),
        widget.view.summary.value,
        analysis.report(tmp_path / "r.html").read_text("utf-8"),
    ):
        assert "P =" not in text and "P ≤" not in text and "95%" not in text


def test_training_ids_with_other_values_are_questioned(found):
    with pytest.raises(xt.InputError, match="those of training samples"):
        found.xtile(TABLE, NEW_EXPRESSION.set_axis(TABLE.index), **OUTCOME)
    with pytest.raises(xt.InputError, match="those of training samples"):
        found.xtile(TABLE, xt.signatures.transfer(found.signature, EXPRESSION), **OUTCOME)
