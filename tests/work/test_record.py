"""The report says what was done, and nothing else."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.cohorts import gbsg2
from xtile_widget.cli import main
from xtile_widget.files import table_bytes


@pytest.fixture
def text_of(tmp_path):
    def report(analysis, cuts=None):
        page = analysis.report(tmp_path / "report.html", cuts).read_text("utf-8")
        return html.unescape(re.sub("<[^>]+>", "", page))

    return report


def test_one_search_is_one_search(text_of, tmp_path, capsys):
    xt.example().to_csv(tmp_path / "gbsg2.csv", index=False)
    columns = ["--marker", "pgr", "--time", "rfstime", "--event", "status", "--cuts", "1"]
    assert main(["cut", str(tmp_path / "gbsg2.csv"), *columns, "--report", str(tmp_path / "one.html")]) == 0
    assert "searches" not in (tmp_path / "one.html").read_text("utf-8")
    analysis = gbsg2()
    analysis.best(1), analysis.figure(cuts=2)
    assert "searches" not in text_of(analysis, 1)
    analysis.with_limits(0.2).best(1)
    assert "A total of 2 searches" in text_of(analysis, 1)


def test_nothing_that_was_run_is_dropped(text_of):
    table = xt.example()
    analysis = xt.XTile(table[::3], "pgr", "rfstime", "status")
    first, second = analysis.validate(table[1::3]), analysis.validate(table[2::3])
    analysis.adjust("age"), analysis.adjust("nodes"), analysis.compare("median")
    text = text_of(analysis)
    for said in (
        first.headline,
        second.headline,
        "2 validations",
        "groups for age",
        "groups for nodes",
        "change group",
    ):
        assert said in text


def test_the_report_of_a_validation_leads_with_it(text_of):
    analysis = gbsg2()
    validation = analysis.validate(cuts=1, ratio=0.7, seed=3)
    text = text_of(analysis, validation)
    assert f"Cut-point at {validation.cuts[0]}. {validation.headline}." in text
    assert "In the training set, every grouping" in text
    assert "with seed 3" in text
    assert "analyst" not in text
    assert analysis.adjust("age", validation).n == sum(validation.validation.sizes)


def test_a_split_has_a_seed_and_a_membership():
    table = xt.example()
    table.loc[:4, "pgr"] = np.nan
    analysis = xt.XTile(table, "pgr", "rfstime", "status")
    validation = analysis.validate(cuts=1, seed=1)
    sets = validation.membership
    assert sets.isna().sum() == 5
    assert not sets.equals(analysis.validate(cuts=1, seed=2).membership)
    training, rest = (table[sets == name] for name in ("training", "validation"))
    assert xt.XTile(training, "pgr", "rfstime", "status").validate(rest, 1).p == validation.p
    assert analysis.groups(validation)["set"].astype(object).equals(sets.astype(object))


def test_a_cut_fixed_in_advance_is_not_penalised(text_of):
    analysis = gbsg2("er")
    fixed = analysis.prespecified(50)
    assert analysis.test(fixed).p == pytest.approx(0.024, abs=0.0005)
    text = text_of(analysis, fixed)
    assert "Cut-point at 50. P = 0.024." in text
    assert "specified before" in text
    assert "permutations of the marker" not in text
    assert "also searched for" not in text
    assert "Corrected P > 0.05" in text_of(analysis, analysis.at(50))
    assert analysis.test(analysis.at(50)).p > 0.05
    assert "also searched for, or selected" in text_of(analysis, fixed)


def test_saved_cuts_are_fixed_for_new_patients_only(tmp_path, text_of):
    table = xt.example().sample(frac=1, random_state=0)
    saved = xt.Division.load(xt.XTile(table[:300], "pgr", "rfstime", "status").best(1).save(tmp_path / "cuts.json"))
    new = xt.XTile(table[300:], "pgr", "rfstime", "status")
    assert "Corrected" in repr(new.test(saved, 99))
    assert "specified before" not in text_of(new, saved)
    fixed = new.prespecified(saved)
    assert new.test(fixed).p == new.at(*saved.cuts).p_uncorrected
    assert "specified before" in text_of(new, fixed)
    assert "not corrected" not in repr(new.adjust("age", fixed))
    assert new.continuous(fixed).division.origin == "prior"
    assert new.bootstrap(fixed, 40).resamples == 40
    for same in (table, table[:150], table[:300].assign(rfstime=table["rfstime"] + 1)):
        analysis = xt.XTile(same, "pgr", "rfstime", "status")
        assert "Corrected" in repr(analysis.test(saved, 99))
        with pytest.raises(xt.InputError, match="chosen on these patients"):
            analysis.prespecified(saved)


def test_a_prespecified_cut_that_makes_the_groups_of_the_search_gets_a_caution(text_of):
    analysis = xt.XTile(xt.example(), "pgr", "rfstime", "status")
    for cut, is_best in ((21, True), (21.5, True), (50, False)):
        fixed = analysis.prespecified(cut)
        result, methods = text_of(analysis, fixed).split("Median follow-up", 1)
        texts = repr(fixed), repr(analysis.test(fixed)), result, methods
        assert ["gives the same groups" in text for text in texts] == [is_best] * 4


def test_three_prespecified_cuts_get_that_caution_too():
    analysis = xt.XTile(xt.example(), "pgr", "rfstime", "status")
    assert "gives the same groups" in repr(analysis.prespecified(*analysis.best(3).cuts))


def test_a_searched_cut_stays_searched_when_a_row_is_dropped_and_the_unit_of_time_changes():
    table = xt.example()
    searched = xt.XTile(table, "age", "rfstime", "status").best(1)
    analysis = xt.XTile(table[1:].assign(rfstime=table["rfstime"] / 365.25), "age", "rfstime", "status")
    assert analysis.at(*searched.cuts).p_uncorrected == pytest.approx(0.0031, abs=0.00005)
    assert analysis.test(searched).p == pytest.approx(0.032, abs=0.005)
    with pytest.raises(xt.InputError, match="chosen on these patients"):
        analysis.prespecified(searched)


def test_saved_cuts_are_not_fixed_for_a_subgroup_of_their_table_under_another_endpoint():
    table = xt.example()
    found = xt.XTile(table, "pgr", "rfstime", "status").best(1)
    other = xt.XTile(table, "pgr", "age", "status", where="menopause = Post", max_time=70, confirm="durations")
    assert "Corrected" in repr(other.test(found, 99))


def test_the_table_marks_those_who_were_left_out():
    table = xt.example().astype({"status": float})
    table.loc[1, "status"] = np.nan
    analysis = xt.XTile(table, "pgr", "rfstime", "status", where="menopause = Post")
    groups = analysis.groups(1)
    assert tuple(groups["pgr_group"].value_counts()[["low", "high"]]) == analysis.best(1).sizes
    assert groups["left_out"].value_counts().to_dict() == {"outside the subgroup menopause = Post": 290, "no status": 1}
    assert b"1.0" not in table_bytes(groups)


def test_a_screens_subgroup_is_not_unmatched_and_its_csv_stands_alone():
    expression, table = xt.simulated_example()
    hits = xt.screen(expression.iloc[:, :30], table, time="years", event="relapse", where={"er": "positive"})
    assert "found only" not in repr(hits)
    sheet = pd.read_csv(pd.io.common.BytesIO(table_bytes(hits.screening.flat_frame())))
    assert set(sheet["p_and_q_are"]) == {"at most (≤)", "equal to"}
    assert sheet["against"][0].startswith("years (event: relapse = 1), where er = positive")
    assert hits.analysis("G0").best(1).cuts == hits.loc["G0", "cuts"]


def test_restricted_means_and_pairwise_tests_are_logged_and_saved(tmp_path):
    analysis = gbsg2()
    results = [analysis.restricted_means(2), analysis.pairwise(2)]
    again = xt.reopen(analysis.save(tmp_path / "work.json"), xt.example())
    assert [run.call.method for run in again.log] == ["restricted_means", "pairwise"]
    assert repr(next(iter(again.log)).result) == repr(results[0])


def test_a_test_of_a_studys_marker_is_in_the_studys_log_report_and_saved_work(tmp_path):
    study = xt.study(xt.example(), ["nodes", "pgr"], "rfstime", "status", ratio=0.7, progress=False)
    line = study.analysis("pgr").test(2, permutations=99).log_line()
    assert line in html.unescape(study.report(tmp_path / "report.html").read_text("utf-8"))
    assert line in [run.result.log_line() for run in xt.reopen(study.save(tmp_path / "work.json"), xt.example()).log]


def test_a_bootstrap_does_not_make_the_report_of_a_validation_claim_a_corrected_p(text_of):
    analysis = gbsg2()
    validation = analysis.validate(cuts=1, ratio=0.6, seed=1)
    analysis.bootstrap(validation, resamples=40)
    text = text_of(analysis, validation)
    assert "Corrected log hazard ratios were shrunk" in text
    assert "The P value was corrected" not in text
    assert "Miller-Siegmund" not in text


def test_the_cut_points_of_a_training_set_are_not_called_prespecified():
    analysis = gbsg2()
    text = repr(analysis.test(analysis.validate(cuts=1)))
    assert "in the validation set" in text
    assert "prespecified" not in text.lower()
