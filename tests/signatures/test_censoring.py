import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.shared_data import shared_table
from tests.signatures.recorded import assert_equals_r
from xtile_widget import InputError
from xtile_widget.signatures import horizon_labels, validate_scores
from xtile_widget.signatures.labels import reading_notes

FROM_R = json.loads(Path(__file__).with_name("censored.json").read_text())
TABLE = pd.DataFrame(FROM_R["table"]).rename_axis("sample")
CODINGS = {"event": {"event": "event"}, "cause": {"event": "cause", "event_value": 1, "competing_value": 2}}
FEW = pd.DataFrame(
    {"time": [1, 2, 3, 3, 4, 8, 9, np.nan], "cause": [1, 1, 2, 0, 0, 1, 0, 1], "score": [5, 3, 4, 0, 0, 1, 2, 9]}
).rename_axis("sample")


@pytest.mark.parametrize("status", CODINGS)
def test_weighted_aucs_and_differences_equal_risk_regressions(status):
    expected = pd.DataFrame(FROM_R["aucs"]).set_index(["status", "score", "horizon", "subgroup"]).loc[status]
    options = {"time": "time", "horizons": [3, 5], "by": "site", "higher_is_worse": "grade", **CODINGS[status]}
    found = validate_scores(TABLE["first"], TABLE, **options).to_frame()
    assert len(found) == len(expected) == 12
    both = TABLE.dropna(subset=["first", "grade"])
    paired = validate_scores(both["first"], both, **options).to_frame()
    assert_equals_r(found.loc[expected.index], expected, rtol=1e-6, paired=paired)


@pytest.mark.parametrize(
    ("censoring", "controls", "auc", "said"),
    [
        ("weighted", 3, 0.9, "Among the controls: 1 patient with a competing event"),
        ("paper", 2, 1, "Excluded, by the ADA paper's rule: 2 patients censored"),
    ],
)
def test_every_patient_is_accounted_for(censoring, controls, auc, said):
    # The controls weigh 1, 2 and 2, and the first of them outscores one of the two cases.
    checked = validate_scores(FEW["score"], FEW, time="time", horizons=5, censoring=censoring, **CODINGS["cause"])
    assert checked.table.iloc[0, :5].tolist() == pytest.approx([2, controls, 2, 1, auc])
    assert said in repr(checked)
    assert "Excluded 1 patient with no time or status" in repr(checked)
    assert checked.readable_frame().iloc[-1].item() == f"2 / {controls} / 2 / 1"


def test_labels_say_who_is_in_neither_class():
    labels = horizon_labels(FEW, "time", horizon=5, **CODINGS["cause"])
    assert "2 patients censored too early; 1 patient with a competing event (cause = 2)" in reading_notes(labels)[-1]


def test_one_case_gives_no_interval_and_a_horizon_past_everyone_is_refused():
    options = {"time": "time", **CODINGS["cause"]}
    checked = validate_scores(FEW["score"].where(FEW.index > 0), FEW, horizons=5, **options)
    alone = checked.table.iloc[0]
    assert 0.5 < alone["auc"] < 1
    assert np.isnan(alone["lower"])
    assert "fewer than 10" in repr(checked)
    with pytest.raises(InputError, match="first event, at 1, and the end of follow-up, at 9"):
        validate_scores(FEW["score"], FEW, horizons=60, **options)
    with pytest.raises(InputError, match="'weighted' or 'paper'"):
        validate_scores(FEW["score"], FEW, horizons=5, censoring="drop", **options)


def test_the_censored_of_gse3143_are_counted():
    table = shared_table("gse3143", index_col="sample", usecols=["sample", "er_level", "os_months", "os_event"])
    checked = validate_scores(-table["er_level"], table, time="os_months", event="os_event", horizons=60)
    assert checked.table.iloc[0, :4].tolist() == [42, 60, 56, 0]
    assert "56 patients censored" in repr(checked)
