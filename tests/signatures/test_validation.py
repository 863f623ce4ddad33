import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.shared_data import shared_table
from support.signature_cohorts import transbig, transbig_validation
from tests.signatures.recorded import assert_equals_r
from xtile_widget import InputError
from xtile_widget.signatures import added_value, risk_groups, validate_scores
from xtile_widget.signatures.validation.metrics import Inference, estimate_auc

FROM_R = json.loads(Path(__file__).with_name("transbig.json").read_text())


def cohort(n=60):
    rng = np.random.default_rng(0)
    columns = {
        "score": rng.normal(size=n),
        "age": rng.normal(size=n),
        "t": rng.exponential(5, n),
        "event": np.arange(n) % 2,
    }
    return pd.DataFrame(columns).rename_axis("sample")


def test_delong_intervals_and_tests_equal_procs():
    expected = pd.DataFrame(FROM_R["aucs"]).set_index(["score", "horizon", "subgroup"])
    found = transbig_validation().to_frame().loc[expected.index]
    assert len(found) == 28
    assert_equals_r(found, expected, rtol=1e-10, paired=found)


def test_the_clinical_rows_of_table_3():
    table = transbig_validation().to_frame().drop("er = 0", level="subgroup")
    recomputed = {
        "NPI": [0.669, 0.680, 0.657, 0.665],
        "AOL_os_10y": [0.660, 0.639, 0.666, 0.634],
        "veridex": [0.655, 0.676, 0.618, 0.643],
        "size": [0.627, 0.651, 0.632, 0.638],
        "grade": [0.636, 0.630, 0.614, 0.614],
        "ESR1": [0.583, 0.406, 0.571, 0.385],
        "age": [0.472, 0.473, 0.518, 0.513],
    }
    assert {name: table.loc[name, "auc"].round(3).tolist() for name in recomputed} == recomputed
    assert table.loc["age"][["cases", "controls"]].to_numpy().tolist() == [[35, 154], [17, 111], [41, 123], [21, 90]]


def test_added_value_equals_rs_cox_models():
    aurka = shared_table("transbig_expression_83probes", index_col="sample")["208079_s_at"]
    clinical = ["size", "age", "grade", "veridex_risk"]
    added = added_value(aurka[::-1], transbig(), time="t.tdm", event="e.tdm", clinical=clinical)
    assert {name: getattr(added, name) for name in FROM_R["added"]} == pytest.approx(FROM_R["added"], rel=1e-5)
    assert "Excluded 2 patients" in repr(added)
    assert added.to_frame()["n"].item() == 196


def test_delong_p_values_hold_their_level():
    rng, is_case = np.random.default_rng(0), np.arange(120) < 50
    draws = rng.normal(size=(2000, 2, 120))
    for p in (
        [Inference.against_chance(estimate_auc(first, is_case), first).p for first, _ in draws],
        [Inference.of_difference(*(estimate_auc(each + is_case, is_case) for each in pair)).p for pair in draws],
    ):
        assert np.mean(np.array(p) < 0.05) == pytest.approx(0.05, abs=0.016)


def test_a_subgroup_without_cases_and_a_perfect_score_claim_no_certainty():
    table = cohort().assign(site=["a"] + ["b"] * 59)
    checked = validate_scores(table["event"], table, labels="event", by="site")
    assert checked.table["auc"].fillna(-1).tolist() == [1, -1, 1]
    assert checked.table["lower"].isna().all()
    assert "not estimable" in repr(checked)


def test_four_risk_groups():
    scores = pd.Series([-1, 0, 2, 3, np.nan, 1], list("abcdef"))
    calls = pd.Series(["high", "low", "high", "low", "low", None], list("dcbaef"))
    groups = risk_groups(scores, calls, high="high")
    assert groups.cat.codes.to_dict() == {"a": 0, "b": 1, "c": 2, "d": 3, "e": -1, "f": -1}
    assert groups["b"] == "signature low, clinical high"
    with pytest.raises(InputError, match="the option high"):
        risk_groups(scores, calls)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (lambda table: 1, "is constant"),
        (lambda table: 2 * table["age"], "follows from the other terms"),
        (lambda table: ["n.d.", *range(59)], "not a number"),
    ],
)
def test_a_cox_model_that_cannot_be_fitted_is_explained(extra, message):
    table = cohort().assign(extra=extra)
    with pytest.raises(InputError, match=message):
        added_value(table["score"], table, time="t", event="event", clinical=["age", "extra"])


def test_validation_needs_an_outcome_and_one_row_for_each_patient():
    table = cohort()
    with pytest.raises(InputError, match="event and horizons"):
        validate_scores(table["score"], table, time="t", event="event")
    with pytest.raises(InputError, match="count twice"):
        validate_scores(table["score"], table.assign(patient=np.arange(60) // 2), labels="event")
