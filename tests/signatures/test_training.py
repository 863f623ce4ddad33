"""The samples that trained a signature never pass as its validation."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from xtile_widget.signatures import added_value, prognosis_labels, transfer, validate_scores

OUTCOME = {"time": "years", "event": "relapse"}
EXPRESSION, TABLE = xt.simulated_example(0)
NEW_EXPRESSION, NEW_TABLE = xt.simulated_example(1)
LABELS = prognosis_labels(TABLE, **OUTCOME, poor_before=5, good_after=10)


@pytest.fixture(scope="module")
def found():
    return xt.discover(EXPRESSION, LABELS, positive="poor", **QUICK)


def renamed(frame):
    return frame.rename(lambda name: f"copy of {name}")


def both(old, new):
    return pd.concat([old.loc[LABELS.dropna().index[:2]], new])


ROUTES = {
    "ids": lambda found: (found.signature.score(EXPRESSION), TABLE),
    "normalised again": lambda found: (found.signature.score(EXPRESSION * 1.02 + 0.1), TABLE),
    "renamed and rounded": lambda found: (found.signature.score(renamed(EXPRESSION).round(2)), renamed(TABLE)),
    "renamed afterwards": lambda found: (renamed(found.signature.score(EXPRESSION)), renamed(TABLE)),
    "no ids": lambda found: (found.signature.score(EXPRESSION.reset_index(drop=True)).set_axis(TABLE.index), TABLE),
    "rescaled afterwards": lambda found: (found.signature.score(renamed(EXPRESSION)) / 7 + 1, renamed(TABLE)),
    "a subset in other units": lambda found: (
        transfer(found.signature, renamed(EXPRESSION * 2 - 9)[::4]),
        renamed(TABLE.assign(years=TABLE["years"] * 1.1)),
    ),
    "the signature's genes alone": lambda found: (
        found.signature.score(renamed(EXPRESSION[found.signature.genes])),
        renamed(TABLE.assign(years=TABLE["years"] * 1.1)),
    ),
    "pinned": lambda found: (found.grid.signature((9, 3)).score(EXPRESSION), TABLE),
    "out of fold": lambda found: (found.nested_scores, TABLE),
    "a cell's folds": lambda found: (found.grid.scores((9, 3)), TABLE),
    "transfer": lambda found: (transfer(found.signature, renamed(EXPRESSION)), renamed(TABLE)),
    "gene list": lambda found: (transfer(found.important_genes(1, progress=False), EXPRESSION), TABLE),
}


@pytest.mark.parametrize("route", ROUTES)
def test_training_samples_are_refused_however_they_arrive(found, route):
    scores, table = ROUTES[route](found)
    with pytest.raises(xt.InputError, match="the training cohort"):
        validate_scores(scores, table, horizons=5, **OUTCOME)
    with pytest.raises(xt.InputError, match="the training cohort"):
        added_value(scores, table, clinical="size", **OUTCOME)


def test_two_training_samples_among_others_are_excluded_by_the_discovery_alone(found):
    expression, table = renamed(both(EXPRESSION, NEW_EXPRESSION)), renamed(both(TABLE, NEW_TABLE))
    assert len(found.validate(expression, table, random_sets=19, **OUTCOME).scores) == len(NEW_TABLE)
    checked = validate_scores(found.signature.score(expression), table, horizons=5, **OUTCOME)
    assert "Independence was assumed" in repr(checked)


def test_scores_can_be_saved_and_then_hold_no_expression_value(found, tmp_path):
    scores = found.signature.score(NEW_EXPRESSION)
    scores.to_frame().to_parquet(tmp_path / "scores.parquet")
    assert b"PatientRecords" not in pickle.dumps(scores)


def test_xtile_recognises_them_renamed(found):
    assert found.xtile(renamed(TABLE), renamed(EXPRESSION).round(2), **OUTCOME).descriptive
    with pytest.raises(xt.InputError, match="the training cohort"):
        found.xtile(renamed(TABLE), transfer(found.signature, renamed(EXPRESSION)), **OUTCOME)


def test_other_samples_and_other_scores_still_validate(found):
    scores = found.signature.score(pd.concat([EXPRESSION, NEW_EXPRESSION]))
    assert validate_scores(scores, NEW_TABLE, horizons=5, **OUTCOME).table["auc"].item() > 0.7
    assert np.isfinite(validate_scores(scores, TABLE[LABELS.isna()], labels="relapse").table["auc"].item())
    assert np.isfinite(validate_scores(TABLE["size"], TABLE, horizons=5, **OUTCOME).table["auc"].item())


def test_a_saved_signature_holds_no_sample_yet_knows_its_cohort(found, tmp_path):
    path = found.signature.save(tmp_path / "s.json")
    assert b"sim0" not in path.read_bytes() + pickle.dumps(found.signature)
    loaded = xt.Signature.load(path)
    assert loaded.fingerprints == found.signature.fingerprints
    with pytest.raises(xt.InputError, match="the training cohort"):
        validate_scores(loaded.score(renamed(EXPRESSION)), renamed(TABLE), horizons=7, **OUTCOME)
    assert validate_scores(loaded.score(NEW_EXPRESSION), NEW_TABLE, horizons=5, **OUTCOME).table["auc"].item() > 0.7


@pytest.mark.parametrize("kept", [(), ("patients",)], ids=["format 1", "format 2 as first released"])
def test_an_older_file_is_checked_as_far_as_its_fingerprints_allow(found, kept):
    absent = {"patients", "follow_up", "sample_ids", "gene_ranks", "ranked_genes"} - set(kept)
    document = {key: value for key, value in json.loads(found.signature.to_json()).items() if key not in absent}
    scores = xt.Signature.load(json.dumps(document).encode()).score(EXPRESSION)
    if kept:
        with pytest.raises(xt.InputError, match="expression values"):
            validate_scores(scores, TABLE, horizons=7, **OUTCOME)
    else:
        assert "Independence was assumed" in repr(validate_scores(scores, TABLE, horizons=7, **OUTCOME))


def test_separate_patients_who_agree_in_a_few_coarse_values_are_not_refused():
    def cohort(seed):
        rng, ids = np.random.default_rng(seed), [f"{seed}-{number}" for number in range(150)]
        calls = pd.DataFrame(rng.integers(0, 2, (150, 6)), ids, list("abcdef"))
        return calls, (calls["a"] + calls["b"] + rng.normal(0, 0.5, 150) > 1).rename("case")

    fitted = xt.discover(*cohort(0), **QUICK).signature
    calls, labels = cohort(1)
    assert validate_scores(fitted.score(calls), labels.to_frame(), labels="case").table["auc"].item() > 0.7
