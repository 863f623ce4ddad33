import json
import re
from pathlib import Path

import numpy as np
import pytest

import xtile_widget as xt
from tests.work.earlier_guesses import BY_ID, CUTS
from xtile_widget.cli import main

VERSION_1 = Path(__file__).parent / "work_v1.json"
OPTIONS = {"where": ["age >= 40", "grade != I"], "max_time": 1826, "min_group": 0.15}


def lines(analysis):
    return [run.result.log_line() for run in analysis.log]


def worked(table):
    analysis = xt.XTile(table, "pgr", "rfstime", "status", **OPTIONS)
    analysis.with_limits(0.3).best(1)
    analysis.test(1, 499, seed=3), analysis.adjust(["age"], analysis.at(20)), analysis.validate(cuts=1, seed=2)
    explorer = analysis.widget(analysis.prespecified(20))
    explorer.close()
    return analysis


def test_work_comes_back_whole_in_any_row_order_and_holds_no_patient(tmp_path):
    table = xt.example().set_axis([f"patient-{row}" for row in range(686)])
    analysis = worked(table)
    path = analysis.save(tmp_path / "work.json")
    again = xt.reopen(path, table[::-1].astype({"pgr": float}))
    assert lines(again) == lines(analysis)
    assert again.recipe == analysis.recipe
    assert again.default_cuts == analysis.prespecified(20)
    assert "patient-" not in path.read_text("utf-8")
    of_half = worked(table[::2]).save(tmp_path / "half.json")
    one_column_of_the_rest = table["age"][1::2].to_csv(index=False)
    assert path.stat().st_size - of_half.stat().st_size < len(one_column_of_the_rest)


def numbers_in(line):
    """The wording of a result may change between releases, but its numbers may not."""
    return re.findall(r"\d[\d.,e-]*\d|\d", line)


def test_version_1_opens_whole():
    analysis = xt.reopen(VERSION_1, xt.example())
    saved = [run["result"]["line"] for run in json.loads(VERSION_1.read_text("utf-8"))["log"]]
    # That format did not list the selected cut-points that another analysis used.
    repeated = [run.result.log_line() for run in analysis.log if run.call.method != "at"]
    assert [numbers_in(line.split(";")[0]) for line in repeated] == [numbers_in(line.split(";")[0]) for line in saved]
    assert analysis.default_cuts.origin == "prior"


def training_rows(result):
    """The sum of their numbers."""
    return result.membership.index[result.membership == "training"].to_numpy().sum()


def reopened_twice(name, folder, **new_columns):
    """Work in format 1, and the same work once it has been saved again and the table has been reversed."""
    table = xt.example().assign(**new_columns)
    first = xt.reopen(VERSION_1.parent / f"format_1/{name}.json", table)
    return first, xt.reopen(first.save(folder / "work.json"), table[::-1])


# The expected figures in the tests of format 1 are those that the release which saved the files gave.
def test_a_study_in_format_1_keeps_its_split_and_its_straight_lines(tmp_path):
    for study in reopened_twice("study", tmp_path):
        assert training_rows(study) == 165_660
        assert study.risk_score.coefficients == pytest.approx(
            [-0.811872, 0.268163, 0.0528434, -0.00391516, -0.178898], rel=1e-5
        )
        assert study.risk_groups(xt.example()).value_counts().tolist() == [487, 132, 67]


def test_a_study_in_format_1_keeps_a_reference_level_that_has_four_training_patients(tmp_path):
    def stage(table):
        return np.select([table["age"] <= 29, table["nodes"] <= 3], ["I", "II"], "III")

    for study in reopened_twice("study_with_rare_level", tmp_path, stage=stage):
        assert study.risk_score.coefficients == pytest.approx([-0.7581488, -3.081354, -2.079591])
        assert study.risk_score.cuts == (-3.839, -2.837)
        assert len(lines(study)) == 1


def test_stratified_validations_in_format_1_keep_their_splits_and_their_straight_lines(tmp_path):
    for analysis in reopened_twice("cut", tmp_path):
        validations = [run.result for run in analysis.log if run.call.method == "validate"]
        assert list(map(training_rows, validations)) == [116_370, 139_055]
        assert [each.validation.statistic for each in validations] == pytest.approx([2.3133028, 1.9981805])


def test_a_screen_and_a_discovery_in_format_1_keep_their_terms_and_folds(tmp_path):
    for hits in reopened_twice("screen", tmp_path):
        assert hits["statistic"].round(2).tolist()[:2] == [48.54, 26.26]
    for found in reopened_twice("discovery", tmp_path):
        assert found.nested_c == pytest.approx(0.59992538)


def test_work_in_format_1_may_name_the_values_of_a_count_like_staining_scores():
    table = xt.example().assign(nodes=lambda table: table["nodes"].astype(object).mask(table["nodes"] >= 4, "4+"))
    analysis = xt.reopen(VERSION_1.parent / "format_1/top_category.json", table)
    assert analysis.default_cuts.cuts == (2,)
    assert analysis.best(1).sizes == (189, 310)
    assert analysis.best(1).assign(table["nodes"][1:2]).tolist() == ["high"]


def test_work_in_format_1_reads_a_top_category_and_a_staining_score_of_9_as_it_did():
    table = xt.example()
    table["age"] = table["age"].astype(object).mask(table["age"] >= 60, "60+")
    table["her2"] = np.array(["9", "0", "1+", "2+"])[np.minimum(table["pgr"] // 40, 3)]
    assert xt.reopen(VERSION_1.parent / "format_1/unasked_values.json", table).best(1).sizes == (328, 358)


def test_work_in_format_1_opens_although_its_covariate_would_now_raise_a_question(tmp_path):
    table = xt.example().assign(risk_group=lambda table: table["nodes"].gt(3).map({False: "low", True: "high"}))
    study = xt.reopen(VERSION_1.parent / "format_1/study_with_groups.json", table)
    assert training_rows(study) == 137_578
    assert study.p == pytest.approx(6.4466993e-08)
    assert xt.reopen(study.save(tmp_path / "work.json"), table).p == study.p


@pytest.mark.parametrize("name", ["cut", "study"])
def test_format_2_opens_whole(name):
    path = VERSION_1.parent / f"format_2/{name}.json"
    saved = [run["result"]["line"] for run in json.loads(path.read_bytes())["log"]]
    assert list(map(numbers_in, lines(xt.reopen(path, xt.example())))) == list(map(numbers_in, saved))


def test_a_saved_split_survives_a_new_column_in_a_table_without_ids(tmp_path):
    options = {"markers": ["pgr", "er", "age"], "time": "rfstime", "event": "status", "ratio": 0.7, "progress": False}
    study, wider = xt.study(xt.example(), **options), xt.example().assign(note="checked")
    assert not xt.study(wider, **options).membership.equals(study.membership)
    assert xt.reopen(study.save(tmp_path / "work.json"), wider).membership.equals(study.membership)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[1:], "685 rows in place of 686"),
        (lambda table: table.assign(age=table["age"] + 1), "values of 'age' differ"),
        (lambda table: table.assign(pgr=sorted(table["pgr"])), "no longer line up"),
    ],
)
def test_a_changed_table_is_noticed(change, message):
    with pytest.raises(xt.InputError, match=message):
        xt.reopen(VERSION_1, change(xt.example()))
    assert "earlier version of the table" in lines(xt.reopen(VERSION_1, change(xt.example()), changed=True))[0]


def test_a_validation_whose_cohort_is_absent_keeps_its_text(tmp_path):
    first, second = xt.example()[::2], xt.example()[1::2]
    analysis = xt.XTile(first, "pgr", "rfstime", "status")
    validation = analysis.validate(second)
    assert "343 patients of the validation set" in repr(analysis.adjust("age", validation))
    path = analysis.save(tmp_path / "work.json")
    without = xt.reopen(path, first)
    page = without.report(tmp_path / "r.html").read_text("utf-8")
    assert validation.headline in page
    assert "as saved, and not repeated" in page
    assert "Cox model on 343" not in page
    assert "also used" in repr(without)
    assert "cohort_2" not in without.code()
    with pytest.raises(xt.InputError, match="not one that this work used: the values of 'pgr' differ"):
        xt.reopen(path, first, second.assign(pgr=second["pgr"] + 1))
    assert next(iter(xt.reopen(path, first, second).log)).result.p == validation.p


def test_a_saved_file_can_ask_for_nothing_but_an_analysis(tmp_path):
    saved = json.loads(VERSION_1.read_text("utf-8"))
    saved["pin"] = {"method": "report", "values": [str(tmp_path / "x.html")], "options": {}}
    (tmp_path / "work.json").write_text(json.dumps(saved))
    with pytest.raises(xt.InputError, match="not an analysis"):
        xt.reopen(tmp_path / "work.json", xt.example())


def test_the_script_reads_the_file_only_if_the_table_is_still_as_read(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name = "it's\nodd"
    xt.example().rename(columns={"pgr": name}).to_csv("cohort.csv", sep=";", index=False)
    table = xt.read_table("cohort.csv")
    marker = table.columns[6]
    analysis = xt.XTile(table, marker, "rfstime", "status", **OPTIONS)
    results = [analysis.test(1, 99, seed=5), analysis.adjust("age", 1)]
    exec(analysis.code(), {})
    printed = capsys.readouterr().out
    assert all(repr(result) in printed for result in results)
    assert "read_table" not in xt.XTile(table[:300], marker, "rfstime", "status").code()


def test_what_was_run_on_a_screened_marker_is_saved_with_the_screen(tmp_path):
    expression, table = xt.simulated_example()
    hits = xt.screen(expression.iloc[:, :20], table, time="years", event="relapse")
    p = hits.analysis("G1").validate(cuts=1).p
    again = xt.reopen(hits.save(tmp_path / "work.json"), table, expression.iloc[:, :20]).analysis("G1")
    assert [run.result.p for run in again.runs] == [p]


def test_the_command_line_saves_and_reruns(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    expression, table = xt.simulated_example()
    expression.iloc[:, :20].to_csv("genes.csv")
    table.to_csv("clinical.csv")
    survival = ["--time", "years", "--event", "relapse", "--where", "size>1.5", "--save-work", "work.json", "--force"]
    commands = {
        ("cut", "clinical.csv", "--marker", "size", "--prespecified", "2.5", "--adjust", "er"): [],
        ("screen", "genes.csv", "clinical.csv"): ["--expression", "genes.csv"],
    }
    for command, more in commands.items():
        assert main([*command, *survival]) == 0
        printed = capsys.readouterr().out
        assert main(["rerun", "work.json", "clinical.csv", *more]) == 0
        assert capsys.readouterr().out == printed
    hits = xt.reopen("work.json", xt.read_table("clinical.csv"), xt.read_expression("genes.csv"))
    exec(hits.analysis("G1").code(), {})
    assert str(hits.loc["G1", "cuts"][0]) in capsys.readouterr().out


@pytest.mark.parametrize("name", CUTS)
def test_format_2_keeps_a_reading_that_is_now_asked_about(name, tmp_path):
    path, table = VERSION_1.parent / f"format_2/{name}.json", CUTS[name][0]
    saved = [numbers_in(run["result"]["line"]) for run in json.loads(path.read_bytes())["log"]]
    reopened = xt.reopen(path, table)
    assert list(map(numbers_in, lines(reopened))) == saved
    assert xt.reopen(reopened.save(tmp_path / "work.json"), table).best(1) == reopened.best(1)


def test_format_2_keeps_the_normalisation_of_undeclared_counts():
    expression, table = BY_ID
    expected = xt.screen(expression, table, time="rfstime", event="status", permutations=99, counts="yes")
    assert xt.reopen(VERSION_1.parent / "format_2/counts.json", table, expression).equals(expected)


def test_earlier_cut_points_and_scores_keep_their_formulas():
    table, folder = CUTS["formulas"][0], VERSION_1.parent / "format_2"
    assert xt.Division.load(folder / "formulas_division.json").assign(table).value_counts().tolist() == [147, 18]
    assert xt.RiskScore.load(folder / "formulas_score.json").score(table).sum() == pytest.approx(-110.435986929)
