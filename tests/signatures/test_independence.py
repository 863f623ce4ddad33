"""Other samples of the training patients never pass as a validation, and strangers do."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from xtile_widget import signatures
from xtile_widget.data.samples.twins import find_twins, share_follow_up

OUTCOME = {"time": "years", "event": "relapse"}
FEW_SETS = {"random_sets": 19, **OUTCOME}


def cohort(seed, size=80):
    rng = np.random.default_rng(seed)
    risk, values = rng.normal(size=size), rng.normal(8, size=(size, 220))
    values[:, :8] += 2 * risk[:, None]
    ids = pd.Index([f"sample {seed}-{each}" for each in range(size)])
    table = pd.DataFrame({"years": rng.exponential(np.exp(-1.5 * risk)), "relapse": 1 * (rng.random(size) < 0.8)}, ids)
    return pd.DataFrame(values, ids).add_prefix("G"), table.assign(who=[f"{seed}/{each}" for each in range(size)])


EXPRESSION, TABLE = cohort(1)
NEW_EXPRESSION, NEW_TABLE = cohort(2)
AGAIN = TABLE.rename(lambda name: f"{name} again")
OTHER_TIMES = AGAIN.assign(years=AGAIN["years"] * 1.1)


def measured_again(noise):
    return (EXPRESSION + np.random.default_rng(0).normal(1, noise, EXPRESSION.shape)).set_axis(AGAIN.index)


@pytest.fixture(scope="module")
def found():
    return xt.discover(EXPRESSION, TABLE, groups="who", **OUTCOME, **QUICK)


@pytest.mark.parametrize(
    ("noise", "table", "options"),
    [(2, OTHER_TIMES, {"patient": "who"}), (2, AGAIN, {}), (0.3, OTHER_TIMES, {})],
    ids=["patient id", "follow-up", "profile"],
)
def test_second_samples_are_refused(found, noise, table, options):
    with pytest.raises(xt.InputError, match="trained the signature"):
        found.validate(measured_again(noise), table, **FEW_SETS, **options)
    with pytest.raises(xt.InputError, match="trained the signature"):
        found.xtile(table, measured_again(noise), **options)


def test_a_validation_leaves_them_out_as_if_they_had_never_been_there(found):
    alone = found.validate(NEW_EXPRESSION, NEW_TABLE, **FEW_SETS)
    mixed = found.validate(
        pd.concat([measured_again(0.3)[:15], NEW_EXPRESSION]), pd.concat([AGAIN[:15], NEW_TABLE]), **FEW_SETS
    )
    pd.testing.assert_frame_equal(mixed.accuracy, alone.accuracy)
    assert mixed.sentences()[1].startswith("Left out 15 samples of patients who trained")
    assert "15 samples matched and left out" in " ".join(mixed.methods())
    assert "trained" not in str(alone)


def test_a_file_knows_the_follow_up_and_admits_what_it_cannot_check(found, monkeypatch):
    saved = xt.Signature.load(found.signature.to_json().encode())
    monkeypatch.setattr("xtile_widget.signatures.signature._trainings", [])
    with pytest.raises(xt.InputError, match="exactly the follow-up"):
        signatures.validate(saved, measured_again(2), AGAIN, **FEW_SETS)
    checked = signatures.validate(saved, NEW_EXPRESSION, NEW_TABLE, **FEW_SETS)
    assert "could not be fully checked" in checked.sentences()[1]
    assert "could not be fully checked" in " ".join(checked.methods())


@pytest.mark.parametrize("normals", [3, 40])
def test_normal_tissues_are_not_twins(normals):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 300, 80)) + 6 * rng.normal(size=(300, 1)) * (np.arange(80) < normals)
    assert not find_twins(first, second).any()


@pytest.mark.parametrize("steps_in_a_year", [1, 12, 365])
def test_rounded_times_and_the_end_of_a_trial_are_not_copies(steps_in_a_year):
    first, second = np.ceil(np.random.default_rng(0).exponential(5, (2, 300)).clip(max=6) * steps_in_a_year)
    assert not share_follow_up(first, second)


def test_scores_that_cannot_be_traced_say_that_independence_was_assumed(found, monkeypatch):
    checked = found.signature.score(NEW_EXPRESSION)
    assert "assumed" not in repr(signatures.validate_scores(checked, NEW_TABLE, **OUTCOME, horizons=1))
    training = found.signature.score(EXPRESSION)
    for record in ("_handed_out", "_of_other_patients"):  # As after a restart.
        monkeypatch.setattr(f"xtile_widget.signatures.carrying.scored.{record}", [])
    for result in (
        signatures.validate_scores(training, TABLE, **OUTCOME, horizons=1),
        signatures.added_value(training, TABLE.assign(age=np.arange(len(TABLE))), **OUTCOME, clinical="age"),
    ):
        assert "Independence was assumed" in repr(result) and "Independence was assumed" in " ".join(result.methods())
