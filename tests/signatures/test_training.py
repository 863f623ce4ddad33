"""The samples that trained a signature never pass as its validation."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from xtile_widget.signatures import added_value, prognosis_labels, signature, transfer, validate_scores
from xtile_widget.signatures.carrying import scored

OUTCOME = {"time": "years", "event": "relapse"}
EXPRESSION, TABLE = xt.simulated_example(0)
NEW_EXPRESSION, NEW_TABLE = xt.simulated_example(1)
LABELS = prognosis_labels(TABLE, **OUTCOME, poor_before=5, good_after=10)


@pytest.fixture
def found():
    scored._handed_out.clear()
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
    "through a table": lambda found: (TABLE.assign(x=found.signature.score(EXPRESSION) / 7 + 1)["x"], TABLE),
    "two among strangers": lambda found: (
        found.signature.score(renamed(both(EXPRESSION, NEW_EXPRESSION))),
        renamed(both(TABLE, NEW_TABLE)),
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
    with pytest.raises(xt.InputError, match="trained the signature"):
        validate_scores(scores, table, horizons=5, **OUTCOME)
    with pytest.raises(xt.InputError, match="trained the signature"):
        added_value(scores, table, clinical="size", **OUTCOME)


def test_xtile_recognises_them_renamed(found):
    assert found.xtile(renamed(TABLE), renamed(EXPRESSION).round(2), **OUTCOME).descriptive
    with pytest.raises(xt.InputError, match="trained the signature"):
        found.xtile(renamed(TABLE), transfer(found.signature, renamed(EXPRESSION)), **OUTCOME)


def test_other_samples_and_other_scores_still_validate(found):
    scores = found.signature.score(pd.concat([EXPRESSION, NEW_EXPRESSION]))
    assert validate_scores(scores, NEW_TABLE, horizons=5, **OUTCOME).table["auc"].item() > 0.7
    assert np.isfinite(validate_scores(scores, TABLE[LABELS.isna()], labels="relapse").table["auc"].item())
    assert np.isfinite(validate_scores(TABLE["size"], TABLE, horizons=5, **OUTCOME).table["auc"].item())


def test_a_saved_signature_holds_no_sample_yet_knows_its_cohort(found, tmp_path):
    path = found.signature.save(tmp_path / "s.json")
    assert b"sim0" not in path.read_bytes() + pickle.dumps(found.signature)
    signature._trainings.clear()  # As in a new process.
    loaded = replace(xt.Signature.load(path), sketch=None)  # As in format 1.
    with pytest.raises(xt.InputError, match="mean score of a training class"):
        validate_scores(loaded.score(renamed(EXPRESSION)), renamed(TABLE), horizons=7, **OUTCOME)
    assert validate_scores(loaded.score(NEW_EXPRESSION), NEW_TABLE, horizons=5, **OUTCOME).table["auc"].item() > 0.7


def test_strangers_who_agree_in_a_few_coarse_values_are_not_refused():
    def cohort(seed):
        rng, ids = np.random.default_rng(seed), [f"{seed}-{number}" for number in range(150)]
        calls = pd.DataFrame(rng.integers(0, 2, (150, 6)), ids, list("abcdef"))
        return calls, (calls["a"] + calls["b"] + rng.normal(0, 0.5, 150) > 1).rename("case")

    fitted = xt.discover(*cohort(0), **QUICK).signature
    fitted.score(cohort(0)[0])
    calls, labels = cohort(1)
    assert validate_scores(fitted.score(calls), labels.to_frame(), labels="case").table["auc"].item() > 0.7
