"""Other samples of the training patients never pass as a validation, and separate patients do."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from xtile_widget import signatures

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
    with pytest.raises(xt.InputError, match="with the training cohort"):
        found.validate(measured_again(noise), table, **FEW_SETS, **options)
    with pytest.raises(xt.InputError, match="with the training cohort"):
        found.xtile(table, measured_again(noise), **options)


def test_a_validation_excludes_them_as_if_they_had_never_been_there(found):
    alone = found.validate(NEW_EXPRESSION, NEW_TABLE, **FEW_SETS)
    mixed = found.validate(
        pd.concat([measured_again(0.3)[:15], NEW_EXPRESSION]), pd.concat([AGAIN[:15], NEW_TABLE]), **FEW_SETS
    )
    pd.testing.assert_frame_equal(mixed.accuracy, alone.accuracy)
    assert mixed.sentences()[1].startswith("Excluded 15 samples of patients in the training cohort")
    assert "15 samples matched and excluded" in " ".join(mixed.methods())
    assert "training cohort" not in str(alone)


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_signature_knows_the_follow_up_and_admits_what_it_cannot_check(found, is_loaded):
    saved = xt.Signature.load(found.signature.to_json().encode()) if is_loaded else found.signature
    with pytest.raises(xt.InputError, match="follow-up times"):
        signatures.validate(saved, measured_again(2), AGAIN, **FEW_SETS)
    checked = signatures.validate(saved, NEW_EXPRESSION, NEW_TABLE, **FEW_SETS)
    assert "could not be fully checked" in checked.sentences()[1]
    assert "could not be fully checked" in " ".join(checked.methods())


def test_a_signature_knows_the_ids_of_samples_that_were_measured_again(found):
    with pytest.raises(xt.InputError, match="sample ids"):
        signatures.validate(found.signature, *(each.set_axis(TABLE.index) for each in cohort(3)), **FEW_SETS)


def test_results_from_scores_say_that_independence_was_assumed(found):
    untraceable = TABLE.assign(score=found.signature.score(EXPRESSION))["score"]
    for result in (
        signatures.validate_scores(found.signature.score(NEW_EXPRESSION), NEW_TABLE, **OUTCOME, horizons=1),
        signatures.validate_scores(untraceable, TABLE, **OUTCOME, horizons=1),
        signatures.added_value(untraceable, TABLE.assign(age=np.arange(len(TABLE))), **OUTCOME, clinical="age"),
    ):
        assert "Independence was assumed" in repr(result)
        assert "Independence was assumed" in " ".join(result.methods())


def test_a_discovery_checks_a_transfer_sample_by_sample(found):
    expression = pd.concat([measured_again(0.3)[:15], NEW_EXPRESSION])
    with pytest.raises(xt.InputError, match="shares 15 of its 95 samples"):
        found.xtile(pd.concat([OTHER_TIMES[:15], NEW_TABLE]), signatures.transfer(found.signature, expression))
    assert "assumed" not in repr(found.xtile(NEW_TABLE, signatures.transfer(found.signature, NEW_EXPRESSION)))
    other = xt.discover(*cohort(3), **OUTCOME, **QUICK).signature
    assert "Independence was assumed" in repr(found.xtile(NEW_TABLE, signatures.transfer(other, NEW_EXPRESSION)))
