import json
from dataclasses import FrozenInstanceError
from pathlib import Path

import pandas as pd
import pytest

from support.cohorts import analyse, gbsg2, simulate
from xtile_widget import Division, InputError

VERSION_1 = Path(__file__).parent / "division_v1.json"


@pytest.mark.parametrize("version", [2, 3])
def test_later_versions_open_whole_and_know_their_patients(version):
    path = VERSION_1.with_name(f"division_v{version}.json")
    division, saved = Division.load(path), json.loads(path.read_text("utf-8"))
    now = division.to_dict()
    assert all(old.items() <= new.items() for old, new in zip(saved.pop("groups"), now["groups"], strict=True))
    assert all(now[name] == saved[name] for name in saved.keys() - {"format", "version", "groups", "patients"})
    with pytest.raises(InputError, match="chosen on these patients"):
        gbsg2("size").prespecified(division)


def test_version_1_opens_whole():
    division = Division.load(VERSION_1)
    assert (division.marker, division.cuts, division.sizes) == ("pgr", (21, 107), (281, 206, 199))
    saved, now = json.loads(VERSION_1.read_text("utf-8")), division.to_dict()
    assert all(old.items() <= new.items() for old, new in zip(saved.pop("groups"), now["groups"], strict=True))
    assert all(now[name] == saved[name] for name in saved.keys() - {"format", "version", "groups"})
    groups = division.assign(pd.Series([21, 21.01, 107, 1e6, None]))
    assert groups.cat.codes.tolist() == [0, 1, 1, 2, -1]
    assert groups.cat.ordered


@pytest.mark.parametrize(
    "make",
    [
        lambda: gbsg2("grade").best(),
        lambda: analyse(simulate(0), outcome="y").best(1),
        lambda: analyse(simulate(0).rename(columns={"x": "基因 <b>"}), "基因 <b>").at(0.001 + 0.02),
    ],
)
def test_a_division_comes_back_equal(make, tmp_path):
    division = make()
    loaded = Division.load(division.save(tmp_path / "cuts.json"))
    assert loaded == division
    assert repr(loaded) == repr(division)
    with pytest.raises(FrozenInstanceError):
        loaded.cuts = (1,)


def test_levels_go_by_label_in_a_new_cohort():
    division = gbsg2("grade").best()
    assert division.assign(pd.Series(["III", "i"], dtype="category")).tolist() == ["high", "low"]
    with pytest.raises(InputError, match="'IV'"):
        division.assign(["IV"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade"),
        ({"format": "other"}, "does not hold saved cut-points"),
        ({"cuts": [30, 107]}, "damaged"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(change, message, tmp_path):
    (tmp_path / "cuts.json").write_text(json.dumps(json.loads(VERSION_1.read_text("utf-8")) | change))
    with pytest.raises(InputError, match=message):
        Division.load(tmp_path / "cuts.json")


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match="Cannot write"):
        Division.load(VERSION_1).save(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
