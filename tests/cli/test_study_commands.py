"""`xtile study`, its rerun, and its score on new patients."""

import json

import docx
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.cli import main

OUTCOME = "--time rfstime --event status --time-unit days --permutations 99"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    xt.example()[::2].to_csv("a.csv", index=False)
    xt.example()[1::2].to_csv("b.csv", index=False)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()[bool(status)]

    return run


def test_a_study_is_run_saved_repeated_and_applied(run):
    files = "--report r.docx --save score.json --groups groups.csv --save-work work.json"
    study = f"study a.csv --validation b.csv --markers pgr nodes --covariates age --cuts nodes=2 {OUTCOME}"
    printed = json.loads(run(f"{study} {files} --json"))
    options = {"covariates": ["age"], "cuts": {"nodes": 2}, "time_unit": "days", "permutations": 99}
    tables = xt.read_table("a.csv"), xt.read_table("b.csv")
    expected = xt.study(tables[0], ["pgr", "nodes"], "rfstime", "status", validation=tables[1], **options)
    assert printed["p"] == expected.p
    assert printed["risk_cuts"] == list(expected.risk_score.cuts)
    word = docx.Document("r.docx")
    assert word.paragraphs[1].text == f"{expected.test.headline}."
    assert len(word.inline_shapes) == 7
    assert expected.test.headline in run("rerun work.json a.csv --validation b.csv")
    assert "a study, which has no --out" in run("rerun work.json a.csv --validation b.csv --out x.csv", 1)

    new = tables[0].drop(columns=["rfstime", "status"])
    new.assign(pgr=new["pgr"].mask(new.index == new.index[0])).to_csv("new.csv", index=False)
    assert "No score was given for 1 row" in run("score score.json new.csv --out scored.csv")
    scored, groups = pd.read_csv("scored.csv"), pd.read_csv("groups.csv")
    assert scored["risk_group"].isna().tolist() == [True] + [False] * (len(new) - 1)
    assert groups["set"].tolist() == ["training"] * len(new) + ["validation"] * len(tables[1])
    assert scored["risk_score"][1:].tolist() == groups["risk_score"][1 : len(new)].tolist()


def test_mistakes_are_named_by_their_flags(run):
    assert "--markers" in run(f"study a.csv {OUTCOME}", 1)
    assert "already reads" in run(f"study a.csv --markers pgr {OUTCOME} --validation b.csv --groups b.csv --force", 1)
    assert "millimetres" in run(f"study a.csv --markers pgr {OUTCOME} --size 3", 1)
    assert "give --figure" in run(f"cut a.csv --marker pgr {OUTCOME} --panel curves", 1)


def test_the_figure_of_a_cut_takes_its_style(run, tmp_path):
    style = "--endpoint Relapse-free --names Few Many --axis-unit years --panel curves --size 85"
    run(f"cut a.csv --marker nodes --prespecified 3 {OUTCOME} {style} --figure f.svg")
    picture = (tmp_path / "f.svg").read_text("utf-8")
    assert all(text in picture for text in ("Relapse-free", "Few", "Many", "ears"))


def test_a_score_that_was_fitted_on_these_patients_is_described_and_validated(run):
    study = xt.study(xt.example(), ["pgr", "nodes"], "rfstime", "status", ratio=0.7, progress=False)
    study.groups().to_csv("scored.csv", index=False)
    cut = "cut scored.csv --marker risk_score --time rfstime --event status --fitted-on these"
    described = run(f"{cut} --cuts 1 --report r.html --figure f.svg --save cuts.json")
    assert "have no valid P" in described
    assert "P =" not in described
    assert "P ≤" not in described
    assert json.loads(run(f"{cut} --split set --json"))["validation"]["p"] == pytest.approx(study.p)
    assert run(f"{cut} --split set --save cuts.json --report r.html --force").startswith("Validation P")
    assert xt.Division.load("cuts.json").cuts == study.risk_score.cuts
