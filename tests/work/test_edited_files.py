"""A saved file that was edited either opens and works, or is refused with an InputError."""

import copy
import json
import random
from pathlib import Path

import numpy as np
import pytest

import xtile_widget as xt

G = xt.example()
SURVIVAL = {"time": "rfstime", "event": "status"}
REMOVED = object()
EDITS = [REMOVED, None, "text", "NaN", float("nan"), float("inf"), -1, 0.5, True, [], [None], [[1]], {}, {"a": 1}]


def places(document, path=()):
    """The path of every value. Of a long list, the first two stand for the rest."""
    if path:
        yield path
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(min(len(document), 2)):
            yield from places(document[key], (*path, key))


def edited(document, path, value):
    document = holder = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if value is REMOVED:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(document).encode()


def use_division(content):
    division = xt.Division.load(content)
    assert division.assign(G).notna().all()
    assert np.isfinite(division.cut_values).all()
    return repr(division), division.to_frame(), division.to_json()


def use_score(content):
    score = xt.RiskScore.load(content)
    predicted = score.predict(G[:20])
    assert np.isfinite([*score.cuts, *score.coefficients]).all()
    assert predicted.drop(columns="flag")[predicted["flag"].isna()].notna().all(axis=None)
    return repr(score), score.to_json()


def use_signature(content):
    signature = xt.Signature.load(content)
    assert np.isfinite(signature.score(G, check_scale=False)).all()
    return repr(signature), signature.to_json()


def use_work(content):
    work = xt.reopen(content, G)
    return repr(work), work.code()


def cut_work():
    analysis = xt.XTile(G, "pgr", **SURVIVAL, where="age > 30")
    analysis.validate(cuts=1), analysis.test(analysis.at(20), 19)
    return analysis


def study():
    options = {"covariates": ["nodes", "age", "grade"], "ratio": 0.7, "times": [1000], "progress": False}
    return xt.study(G, "pgr", **SURVIVAL, **options)


def discovery():
    return xt.discover(G, **SURVIVAL, features=["pgr", "er", "nodes"], repeats=1, permutations=19, progress=False)


def screen():
    return xt.screen(G, **SURVIVAL, features=["pgr", "er"], permutations=19, progress=False)


KINDS = {
    "division": (lambda: xt.XTile(G, "grade", **SURVIVAL).best(1), use_division),
    "numeric division": (lambda: xt.XTile(G, "pgr", **SURVIVAL).best(2), use_division),
    "score": (lambda: study().risk_score, use_score),
    "signature": (lambda: discovery().signature, use_signature),
    "cut": (cut_work, use_work),
    "study": (study, use_work),
    "screen": (screen, use_work),
    "discovery": (discovery, use_work),
}


@pytest.mark.parametrize("most", [40, pytest.param(400, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("kind", KINDS)
def test_no_edit_gives_a_raw_error_or_a_missing_number(kind, most, tmp_path):
    make, use = KINDS[kind]
    content = make().save(tmp_path / "saved.json").read_bytes()
    use(content)
    document, refused = json.loads(content), 0
    edits = [(path, value) for path in places(document) for value in EDITS]
    for path, value in random.Random(0).sample(edits, min(most, len(edits))):
        try:
            use(edited(document, path, value))
        except xt.InputError:
            refused += 1
        except Exception as error:
            error.add_note(f"The field {path} was set to {value!r}.")
            raise
    assert refused > most / 10


@pytest.mark.parametrize("spelling", ["NaN", '"NaN"', "null", "1e999", "-Infinity"])
def test_a_cut_point_that_is_no_number_is_refused(spelling):
    document = json.loads(Path(__file__).parents[1].joinpath("studies/score_v1.json").read_text("utf-8"))
    for path in (("cuts", 0), ("variables", 0, "cuts", 0)):
        with pytest.raises(xt.InputError, match=r"not a finite number|wrong type"):
            xt.RiskScore.load(edited(document, path, "here").replace(b'"here"', spelling.encode()))
