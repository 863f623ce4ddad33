"""Work with a parent, a second cohort or a changed table is counted once, and reopens on its own patients."""

import json

import pandas as pd
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from xtile_widget.cli import main
from xtile_widget.reports.common.record import run_lines

OUTCOME = {"time": "years", "event": "relapse"}
TABLE = xt.example()


def cohort(seed):
    expression, table = xt.simulated_example(seed, 160)
    return expression.iloc[:, :30], table


@pytest.fixture
def found():
    return xt.discover(*cohort(0), **OUTCOME, **QUICK)


def study_of(table, **options):
    return xt.study(table, ["pgr"], "rfstime", "status", permutations=99, progress=False, **options)


def test_a_marker_of_a_training_set_is_saved_only_with_its_study(tmp_path):
    study = study_of(TABLE, ratio=0.7)
    test = study.analysis("pgr").test(1, 99)
    with pytest.raises(xt.InputError, match="saved with that study"):
        study.analysis("pgr").save(tmp_path / "marker.json")
    again = xt.reopen(study.save(tmp_path / "study.json"), TABLE).analysis("pgr")
    assert [repr(run.result) for run in again.runs] == [repr(test)]


def test_a_marker_of_a_whole_cohorts_study_reopens_with_its_own_analyses(tmp_path):
    analysis = study_of(TABLE).analysis("pgr")
    test = analysis.test(1, 99)
    again = xt.reopen(analysis.save(tmp_path / "marker.json"), TABLE)
    assert [repr(run.result) for run in again.runs] == [repr(test)]
    assert again.count_analyses(again.select(1))["searches"] == 1
    assert "without its training set" not in repr(again)


def test_a_studys_marker_that_was_saved_without_the_study_says_which_patients_it_has(tmp_path):
    analysis = study_of(TABLE).analysis("pgr")
    line = analysis.best(1).log_line()
    saved = json.loads(analysis.save(path := tmp_path / "marker.json").read_text("utf-8"))
    del saved["log"][0], saved["log"][0]["parent"]
    path.write_text(json.dumps(saved))
    again = xt.reopen(path, TABLE)
    assert "All the patients are analysed here" in repr(again)
    assert run_lines(again) == [f"{line}; in the study's training set", line]


def test_a_screens_marker_on_a_changed_table_loses_its_rank_and_q_value(tmp_path):
    hits = xt.screen(TABLE, features=["pgr", "age"], time="rfstime", event="status")
    path = hits.analysis("pgr").save(tmp_path / "marker.json")
    assert "q " in repr(xt.reopen(path, TABLE))
    assert "q " not in repr(xt.reopen(path, TABLE[:200], changed=True))
    with pytest.raises(xt.InputError, match=r"groups\(\) gives"):
        xt.reopen(path, TABLE[:200])


def test_each_version_of_a_table_counts_although_its_results_read_the_same(tmp_path):
    analysis = xt.XTile(TABLE[::2], "pgr", "rfstime", "status")
    analysis.test(1, 99), analysis.validate(TABLE[1::2], 1), analysis.validate(TABLE[1::2], 1, second_event_value=1)
    for start in (2, 4):
        analysis = xt.reopen(analysis.save(tmp_path / "work.json"), TABLE[start::2], TABLE[1::2], changed=True)
    assert analysis.count_analyses() == {"searches": 3, "validations": 3, "sets of prespecified cut-points": 0}


def test_results_on_an_earlier_version_of_the_table_stay_in_the_log(tmp_path):
    first = study_of(TABLE[::3], validation=TABLE[1::3])
    second = xt.reopen(first.save(tmp_path / "work.json"), TABLE[::3], TABLE[2::3], changed=True)
    assert "A total of 2 studies" in repr(second)
    earlier = f"{first.log_line()}; on an earlier version of the table"
    assert run_lines(second) == [earlier, second.log_line()]
    assert run_lines(xt.reopen(second.save(tmp_path / "work.json"), TABLE[::3], TABLE[2::3])) == run_lines(second)


def test_a_test_on_a_changed_table_is_repeated_once(tmp_path):
    analysis = xt.XTile(TABLE, "age", "rfstime", "status")
    before = analysis.test(1, 99).log_line()
    again = xt.reopen(analysis.save(tmp_path / "work.json"), TABLE[100:], changed=True)
    after = xt.XTile(TABLE[100:], "age", "rfstime", "status").test(1, 99).log_line()
    assert run_lines(again) == [f"{before}; on an earlier version of the table", after]
    assert again.unrepeated_runs == []


REVERSED = TABLE.assign(status=1 - TABLE["status"])
KINDS_OF_WORK = {
    "marker": lambda table, **coding: xt.XTile(table, "pgr", "rfstime", "status", **coding),
    "screen": lambda table, **coding: xt.screen(table, features=["pgr"], time="rfstime", event="status", **coding),
    "study": study_of,
}


@pytest.mark.parametrize("start", KINDS_OF_WORK.values(), ids=KINDS_OF_WORK)
@pytest.mark.parametrize(
    ("table", "event_value", "other"), [(TABLE, 1, REVERSED), (REVERSED, 0, TABLE)], ids=["1", "0"]
)
def test_a_changed_table_that_is_coded_the_other_way_round_is_refused(start, table, event_value, other, tmp_path):
    path = start(table, event_value=event_value).save(tmp_path / "work.json")
    with pytest.raises(xt.InputError, match="'status' may be coded the other way round in"):
        xt.reopen(path, other[1:], changed=True)
    xt.reopen(path, table[1:], changed=True)


def test_a_changed_second_cohort_that_is_coded_the_other_way_round_is_refused(tmp_path):
    study = study_of(TABLE[::2], validation=REVERSED[1::2], second_event_value=0)
    path = study.save(tmp_path / "work.json")
    assert xt.reopen(path, TABLE[2::2], REVERSED[1::2], changed=True).sets.validation.n == 343
    with pytest.raises(xt.InputError, match="may be coded the other way round"):
        xt.reopen(path, TABLE[::2], TABLE[1::2], changed=True)


def test_a_signatures_work_is_refused_on_a_table_that_is_coded_the_other_way_round(tmp_path):
    table, outcome = TABLE.rename(index="patient {}".format), {"time": "rfstime", "event": "status", "event_value": 1}
    genes, clinical = table[["age", "size", "nodes", "pgr", "er"]], table[["rfstime", "status"]]
    found = xt.discover(genes[::2], clinical[::2], **outcome, **QUICK)
    checked = xt.signatures.validate(found.signature, genes[1::2], clinical[1::2], **outcome)
    for work, rows in ((found, slice(0, None, 2)), (checked, slice(1, None, 2))):
        path = work.save(tmp_path / "work.json")
        with pytest.raises(xt.InputError, match="may be coded the other way round"):
            xt.reopen(path, clinical.assign(status=1 - clinical["status"])[rows], genes[rows], changed=True)


def test_a_new_status_in_a_changed_table_is_refused_although_the_follow_up_suggests_nothing(tmp_path):
    table = TABLE[:80].assign(rfstime=range(1, 81), status=[0, 1] * 40)
    path = xt.XTile(table, "pgr", "rfstime", "status", event_value=1).save(tmp_path / "work.json")
    with pytest.raises(xt.InputError, match=r"'status' holds 2 \(40 rows\), which the saved work did not have"):
        xt.reopen(path, table.assign(status=table["status"] + 1), changed=True)
    assert xt.reopen(path, table.assign(status=table["status"].mask(table.index == 1)), changed=True).events == 39


@pytest.mark.parametrize("event_value", [1, None])
def test_exchanged_counts_of_two_statuses_are_refused_although_the_follow_up_suggests_nothing(event_value, tmp_path):
    table = TABLE[:80].assign(rfstime=range(1, 81), status=[0, 1, 0, 0, 1] * 16)
    path = xt.XTile(table, "pgr", "rfstime", "status", event_value=event_value).save(tmp_path / "work.json")
    with pytest.raises(xt.InputError, match="these two numbers were the other way round"):
        xt.reopen(path, table.assign(status=1 - table["status"]), changed=True)


def test_a_correction_of_one_status_is_not_taken_for_an_exchange(tmp_path):
    table = TABLE[:81].assign(rfstime=range(1, 82), status=[0, 1] * 40 + [0])
    path = xt.XTile(table, "pgr", "rfstime", "status", event_value=1).save(tmp_path / "work.json")
    assert xt.reopen(path, table.assign(status=[0, 1] * 40 + [1]), changed=True).events == 41


def test_a_question_about_a_changed_table_says_how_saved_work_can_go_on(tmp_path):
    path = xt.XTile(TABLE, "pgr", "rfstime", "status").save(tmp_path / "work.json")
    with pytest.raises(xt.InputError, match=r"(?s)Which value of 'status'.*or start a new analysis"):
        xt.reopen(path, TABLE.assign(status=TABLE["status"] + 1), changed=True)


def test_the_log_says_that_a_studys_marker_has_the_studys_patients():
    study = study_of(TABLE, ratio=0.7)
    study.analysis("pgr").adjust(["age"], 1)
    assert "adjusted for age; in the patients to whom its study was fitted" in run_lines(study)[-1]


def test_a_coding_that_was_stated_against_the_follow_up_outlasts_a_correction(tmp_path):
    path = xt.XTile(REVERSED, "pgr", "rfstime", "status", event_value=1).save(tmp_path / "work.json")
    assert xt.reopen(path, REVERSED[1:], changed=True).events == REVERSED["status"][1:].sum()


def test_the_log_says_to_which_validation_a_further_analysis_belongs(tmp_path):
    TABLE[1::2].to_csv(tmp_path / "second.csv")
    analysis = xt.XTile(TABLE[::2], "pgr", "rfstime", "status")
    for cuts in (analysis.validate(cuts=1), analysis.validate(xt.read_table(tmp_path / "second.csv"), 1), 1):
        analysis.adjust(["age"], cuts)
    by_split, by_file, *adjusted = run_lines(analysis)
    assert by_file.endswith("a separate cohort, second.csv")
    assert adjusted == [
        f"pgr at 28, adjusted for age; as part of “{by_split}”",
        f"pgr at 24, adjusted for age; as part of “{by_file}”",
        "pgr at 24, adjusted for age",
    ]


def test_the_log_names_a_studys_second_file(tmp_path):
    TABLE[1::2].to_csv(tmp_path / "second.csv", index=False)
    assert "second.csv" in run_lines(study_of(TABLE[::2], validation=xt.read_table(tmp_path / "second.csv")))[0]


def test_selected_cut_points_are_logged_and_count_as_a_search():
    analysis = xt.XTile(TABLE, "age", "rfstime", "status")
    analysis.best(2)
    assert analysis.at(49).log_line() in run_lines(analysis)
    assert analysis.count_analyses()["searches"] == 2


def test_a_score_that_is_cut_in_three_cohorts_is_counted_three_times(found):
    analyses = [found.xtile(*cohort(seed)[::-1]) for seed in (1, 2, 3, 3)]
    assert "A total of 3 X-tile analyses" in repr(analyses[-1])


def test_a_scores_analysis_reopens_from_its_table_of_groups(found, tmp_path):
    analysis = found.xtile(*cohort(1)[::-1])
    again = xt.reopen(analysis.save(tmp_path / "work.json"), analysis.groups())
    assert again.best(1).cuts == analysis.best(1).cuts


def test_a_validation_cannot_stand_for_another_cell(found):
    checked = found.validate(*cohort(1), **OUTCOME, random_sets=19)
    other = next(cell for cell in [(1, 1), (2, 2)] if cell != found.grid.best)
    with pytest.raises(xt.InputError, match="another cell"):
        found.xtile(checked, cell=other)


def test_one_validation_that_is_asked_for_in_two_ways_counts_once(found, tmp_path):
    (expression, table), options = cohort(1), OUTCOME | {"random_sets": 19}
    found.validate(expression, table, **options)
    found.validate(expression, table, rule="weights", **options)
    assert "A total of" not in found.report(tmp_path / "report.html").read_text("utf-8")
    found.validate(*cohort(2), **options)
    assert "A total of 2 validations" in found.report(tmp_path / "report.html").read_text("utf-8")


def test_a_validation_on_another_platform_is_repeated_with_both_tables_of_symbols(tmp_path):
    (expression, table), (second, second_table) = cohort(0), cohort(1)
    second = second.add_prefix("other_")
    ours, theirs = (pd.Series("GENE" + expression.columns, each.columns) for each in (expression, second))
    found = xt.discover(expression, table, symbols=ours, **OUTCOME, **QUICK)
    checked = found.validate(second, second_table, symbols=theirs, random_sets=19, **OUTCOME)
    again = xt.reopen(found.save(tmp_path / "work.json"), table, expression, second, second_table, dict(theirs), ours)
    assert again.signature.symbols == found.signature.symbols
    assert [run.result.headline for run in again.further_runs] == [checked.headline]
    assert "repeated" not in again.save(tmp_path / "again.json").read_text("utf-8")


def test_a_saved_signatures_validation_takes_its_tables_of_symbols_in_any_order(found, tmp_path):
    expression, table = cohort(1)
    second = expression.add_prefix("other_")
    ours, theirs = (pd.Series("GENE" + expression.columns, each.columns) for each in (expression, second))
    options = OUTCOME | {"symbols": theirs, "source_symbols": ours, "random_sets": 19}
    checked = xt.signatures.validate(found.signature, second, table, **options)
    path = checked.save(tmp_path / "work.json")
    assert xt.reopen(path, table, second, ours, theirs).headline == checked.headline
    with pytest.raises(xt.InputError, match="tables of gene symbols is not one that this work used"):
        xt.reopen(path, table, second, ours, theirs, ours[:5])


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (0, 1):
        expression, table = cohort(seed)
        expression.rename_axis("sample").to_csv(f"genes{seed}.csv")
        table.assign(months=12 * table["years"]).rename_axis("sample").to_csv(f"clinical{seed}.csv")


def read(seed):
    return xt.read_expression(f"genes{seed}.csv"), xt.read_table(f"clinical{seed}.csv", id="sample")


def test_the_script_reads_a_second_file_that_served_for_two_endpoints(files, capsys):
    hits = xt.screen(*read(0), **OUTCOME)
    results = [hits.replicate(*read(1), time=time) for time in ("years", "months")]
    exec(hits.code(), {})
    printed = capsys.readouterr().out
    assert all(repr(result) in printed for result in results)


def test_rerun_takes_a_second_cohort_of_two_files(files, capsys):
    outcome = ["--time", "years", "--event", "relapse"]
    second = ["--replicate", "genes1.csv", "clinical1.csv"]
    assert main(["screen", "genes0.csv", "clinical0.csv", *outcome, *second, "--save-work", "work.json"]) == 0
    capsys.readouterr()
    first = ["work.json", "clinical0.csv", "--expression", "genes0.csv"]
    assert main(["rerun", *first, "--validate", "clinical1.csv", "--second-expression", "genes1.csv"]) == 0
    assert "In the log, replication 1: " in capsys.readouterr().out
