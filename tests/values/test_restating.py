"""Labels, levels, types and recoded values, from the call to the Methods, the script and the saved work."""

import json

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from tests.values.cohorts import analyse, cohort, found
from xtile_widget.cli import main

T = cohort(n=120)
WORDS = ["weak", "moderate", "strong"]
GRADED = T.assign(grade=np.array(WORDS)[(T.x.astype(int) - 10) // 40], stage=["IA", "IB", "II", "III"] * 30)
STATED = {
    "labels": {"grade": "Staining intensity"},
    "levels": {"grade": WORDS},
    "recode": {"stage": {"IA": "I", "IB": "I"}},
    "where": "stage != III",
}


def test_levels_make_words_an_ordinal_marker():
    as_numbers = GRADED.assign(grade=GRADED["grade"].map(WORDS.index))
    assert found(GRADED, "grade", levels={"grade": WORDS}) == (("moderate",), *found(as_numbers, "grade")[1:])


def test_a_value_without_a_level_is_asked_about():
    with pytest.raises(xt.InputError, match=r"other values occur in 40 rows.*strong"):
        analyse(GRADED, "grade", levels={"grade": WORDS[:2]})


def test_the_first_level_is_the_reference():
    terms = analyse(GRADED, levels={"stage": ["III", "II", "IB", "IA"]}).adjust("stage", 1).terms.index
    assert not any(term.split()[1:2] == ["III"] for term in terms)
    assert len(terms) == 4


def test_merged_levels_are_one_stratum():
    merged = GRADED.assign(stage=GRADED["stage"].str.rstrip("AB"))
    assert found(GRADED, strata="stage", recode=STATED["recode"]) == found(merged, strata="stage")


def test_two_codes_can_be_exchanged():
    assert found(T.assign(e=1 - T.e), recode={"e": {0: 1, 1: 0}}) == found(T)


def test_a_number_can_be_a_category():
    assert len(analyse(T, types={"y": "categories"}).adjust("y", 1).terms) == 8


@pytest.mark.parametrize("option", ["labels", "levels", "recode", "types"])
def test_a_statement_about_an_unknown_column_is_refused(option):
    value = {"labels": "A", "levels": [1, 2], "recode": {1: 2}, "types": "date"}[option]
    with pytest.raises(xt.InputError, match="'nothing'"):
        analyse(T, **{option: {"nothing": value}})


def test_the_statements_are_described_scripted_and_saved(tmp_path):
    before, analysis = GRADED.copy(), analyse(GRADED, "grade", **STATED)
    methods = analysis.report(tmp_path / "report.html").read_text("utf-8").replace("&#x27;", "'")
    for sentence in ("Staining intensity", "in order, weak, moderate and strong", "'IB' (60 rows) were recoded as 'I'"):
        assert sentence in methods
    scope = {"table": GRADED}
    exec(analysis.code(1), scope)
    assert scope["analysis"].recipe == analysis.recipe
    assert xt.reopen(analysis.save(tmp_path / "work.json"), GRADED).recipe == analysis.recipe
    pd.testing.assert_frame_equal(GRADED, before)


def test_saved_cut_points_recode_new_patients(tmp_path):
    table = T.assign(x=T.x.where(T.x > 20, "Negative"))
    cuts = analyse(table, recode={"x": {"Negative": 0}}).best(1)
    loaded = type(cuts).load(cuts.save(tmp_path / "cuts.json"))
    assert loaded.assign(pd.DataFrame({"x": ["negative", 500]})).cat.codes.tolist() == [0, 1]


def test_a_label_from_the_file_is_the_default():
    table = T.copy()
    table.attrs["labels"] = {"x": "Albumin"}
    assert analyse(table).cohort.scale.label == "Albumin"
    assert analyse(table, labels={"x": "Albumin (g/L)"}).cohort.scale.label == "Albumin (g/L)"


def test_the_command_line_takes_the_same_statements(tmp_path, capsys):
    GRADED.to_csv(tmp_path / "t.csv", index=False)
    flags = ["--levels", "grade=weak;moderate;strong", "--recode", "stage=IA->I;IB->I", "--where", "stage=I"]
    command = "cut --marker grade --time t --event e --json"
    assert main([*command.split(), str(tmp_path / "t.csv"), *flags]) == 0
    assert json.loads(capsys.readouterr().out)["n"] == 60


@pytest.mark.parametrize("pattern", ["0{}", "{} points"])
def test_a_recoded_number_is_found_in_text(pattern):
    recode = {"y": {1: 8, 8: 1}}
    assert found(T.assign(y=T.y.map(pattern.format)), "y", recode=recode) == found(T, "y", recode=recode)
