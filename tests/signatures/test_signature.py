import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.signature_cohorts import QUICK, simulate
from xtile_widget import InputError, discover
from xtile_widget.signatures import Signature

VERSION_1 = Path(__file__).with_name("signature_v1.json")


@pytest.fixture(scope="module")
def signature():
    return discover(*simulate(0, planted=8), **QUICK).grid.signature((9, 6))


@pytest.fixture
def fresh():
    return simulate(1, planted=8)[0]


def test_a_saved_signature_scores_the_same_and_names_no_sample(signature, fresh, tmp_path):
    loaded = Signature.load(signature.save(tmp_path / "s.json"))
    assert loaded == signature
    assert loaded.score(fresh).equals(signature.score(fresh))
    assert "s00" not in signature.to_json()


def test_version_1_is_still_read():
    samples = pd.DataFrame({"Ki-67 %": [9.0, 8.0, np.nan], "ESR1": [5.0, 7.0, 6.5]})
    # 2 (x - 8.5) - 0.5 (y - 6), with 8.4 for the blank.
    assert Signature.load(VERSION_1).score(samples).tolist() == pytest.approx([1.5, -1.5, -0.45])


def test_version_2_is_still_read():
    signature = Signature.load(VERSION_1.with_name("signature_v2.json"))
    raw = pd.DataFrame({"G11": [256.0], "G2": [512.0]})
    # -0.949229 (8 - 8.150443) + 0.747681 (9 - 7.990591)
    assert signature.score(raw).item() == pytest.approx(0.897521, abs=1e-5)
    assert signature.from_times
    assert signature.symbols == [None, "MKI67"]
    assert len(signature.background) == 14


@pytest.mark.parametrize(("field", "value"), [("sd", 0), ("weight", 3), ("direction", "down"), ("mean", "x")])
def test_a_damaged_file_is_refused(tmp_path, field, value):
    document = json.loads(VERSION_1.read_text())
    document["genes"][0][field] = value
    (tmp_path / "s.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged"):
        Signature.load(tmp_path / "s.json")


def test_a_score_depends_on_its_own_sample_alone(signature, fresh):
    scores = signature.score(fresh)
    assert signature.score(fresh.iloc[[3], ::-1]).item() == scores.iloc[3]
    assert signature.score(fresh.T).equals(scores)
    fresh.iloc[0] = np.nan
    assert signature.score(fresh).isna().tolist() == [True] + [False] * 59


@pytest.mark.parametrize("spoil", [np.log2, np.exp2, lambda x: x.clip(lower=40), lambda x: x - 8])
def test_another_scale_is_refused(signature, fresh, spoil):
    with pytest.raises(InputError, match="not on the signature's scale"):
        signature.score(spoil(fresh))
    assert signature.score(spoil(fresh), check_scale=False).notna().all()


def test_absent_or_newly_repeated_genes_are_refused(fresh):
    signature = Signature.load(VERSION_1)
    with pytest.raises(InputError, match=r"1 of the signature's 1 up genes and 0 of its 1 down.*'ESR1'"):
        signature.score(fresh.rename(columns={"g0": "Ki-67 %"}))
    with pytest.raises(InputError, match="'ESR1' names 2 columns"):
        signature.score(fresh.rename(columns={"g0": "Ki-67 %", "g1": "ESR1", "g2": "ESR1"}))
