"""A second table with other names, units and codes gives the result of one that was edited to agree."""

import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import logrank_test

import xtile_widget as xt
from support.cohorts import analyse, simulate
from support.shared_data import shared_path, shared_table
from xtile_widget.cli import main

FIRST, SECOND = (simulate(seed, 300, lambda x: 2 * x) for seed in (0, 1))
TO_GBSG2 = {"rtime": "rfstime", "recur": "status"}
CLASSES = ["<=20", "20-50", ">50"]


def answered(call, **options):
    """Take the first answer to each question, and return the result with the questions."""
    for _ in range(5):
        try:
            return call(**options), options
        except xt.InputError as question:
            if not question.answers:
                raise
            for name, value in question.answers[0].options.items():
                options[name] = options.get(name, {}) | value if isinstance(value, dict) else value
    raise AssertionError("The questions do not end.")


def test_rotterdam_is_validated_on_gbsg2(tmp_path):
    analysis, gbsg2 = xt.XTile(shared_table("rotterdam"), "pgr", "rtime", "recur"), shared_table("gbsg2")
    validation, options = answered(lambda **stated: analysis.validate(gbsg2, 1, **stated))
    high, low = (gbsg2[rows] for rows in (gbsg2.pgr > validation.cuts[0], gbsg2.pgr <= validation.cuts[0]))
    assert options == {"second_columns": TO_GBSG2}
    assert validation.p == pytest.approx(logrank_test(high.rfstime, low.rfstime, high.status, low.status).p_value)
    assert "rfstime stood for rtime" in analysis.report(tmp_path / "report.html", validation).read_text("utf-8")


def test_a_study_takes_size_in_the_same_classes(tmp_path):
    rotterdam, gbsg2 = shared_table("rotterdam"), shared_table("gbsg2")

    def run(second, **stated):
        return xt.study(rotterdam, ["pgr"], "rtime", "recur", covariates=["size"], validation=second, **stated)

    size = pd.cut(gbsg2["size"], [0, 20, 50, np.inf], labels=CLASSES).astype(str)
    by_hand = run(gbsg2.assign(rtime=gbsg2.rfstime, recur=gbsg2.status, size=size))
    study, _ = answered(lambda **stated: run(gbsg2, **stated))
    assert study.p == by_hand.p
    assert study.groups()["risk_score"].equals(by_hand.groups()["risk_score"])
    assert xt.reopen(study.save(tmp_path / "work.json"), rotterdam, gbsg2).p == study.p


def test_the_command_line_matches_columns(capsys):
    files = [str(shared_path(f"data/{name}.csv.gz")) for name in ("rotterdam", "gbsg2")]
    flags = "--marker pgr --time rtime --event recur --cuts 1 --validate"
    command = ["cut", files[0], *flags.split(), files[1]]
    assert main(command) != 0
    assert "--second-columns rtime=rfstime --second-columns recur=status" in capsys.readouterr().err
    assert main([*command, "--second-columns", "rtime=rfstime", "--second-columns", "recur=status"]) == 0
    assert "tested once on 686 others" in capsys.readouterr().out


def test_its_own_statuses_unit_codes_and_formulas(tmp_path):
    analysis = analyse(FIRST, max_time=1, time_unit="years")
    other = pd.DataFrame(
        {"percent": SECOND.x * 100, "fu": SECOND.time * 12, "state": SECOND.event.map({0: "NED", 1: "DOD"})}
    )
    other.loc[0, "percent"] = 999
    stated = {
        "second_columns": {"time": "fu", "event": "state"},
        "second_derive": "x = percent / 100",
        "second_missing": {"percent": 999},
        "second_time_unit": "months",
        "second_event_value": "DOD",
        "second_censored_value": "NED",
    }
    validation = analysis.validate(other, 1, **stated)
    assert validation.p == pytest.approx(analyse(FIRST, max_time=1).validate(SECOND[1:], 1).p)
    analysis.pin = analysis.select(validation)
    assert xt.reopen(analysis.save(tmp_path / "work.json"), FIRST, other).select().validation.p == validation.p
    scope = {"table": FIRST, "cohort_2": other}
    exec(analysis.code(validation), scope)
    assert "second_time_unit" in analysis.code(validation)


def test_a_formula_follows_the_matched_columns():
    first, second = (table.assign(y=2.0 + table.index % 3) for table in (FIRST, SECOND))
    analysis = xt.XTile(first, "ratio", "time", "event", derive="ratio = x / y")
    renamed, ready = second.rename(columns={"y": "Y count"}), second.assign(R=second.x / second.y).drop(columns="y")
    expected = analysis.validate(second, 1).p
    assert analysis.validate(renamed, 1, second_columns={"y": "Y count"}).p == expected
    assert analysis.validate(ready, 1, second_columns={"ratio": "R"}).p == expected


def test_a_recoded_number_is_asked_about_in_another_column():
    analysis = analyse(FIRST.assign(event=1 - FIRST.event), recode={"event": {0: 1, 1: 0}})
    second, match = SECOND.rename(columns={"event": "died"}), {"second_columns": {"event": "died"}}
    with pytest.raises(xt.InputError, match="Does 'died' need that too") as raised:
        analysis.validate(second, 1, **match)
    alike, as_it_is = (answer.options for answer in raised.value.answers)
    expected = analyse(FIRST).validate(SECOND, 1).p
    assert analysis.validate(second, 1, **match, **as_it_is).p == expected
    assert analysis.validate(second.assign(died=1 - second.died), 1, **match, **alike).p == expected


def test_a_value_may_be_given_a_word_that_the_first_table_recodes():
    table = xt.example()
    options = {"covariates": "grade", "recode": {"grade": {"I": "II"}}, "permutations": 19}
    study = xt.study(table, "pgr", "rfstime", "status", **options)
    new = table.assign(grade=table["grade"].astype(str).replace("I", "G1"))
    assert study.score(new, second_recode={"grade": {"G1": "I"}}).equals(study.score(table))


def test_a_rule_on_the_time_is_in_the_first_tables_unit():
    analysis = analyse(FIRST, time_unit="years", where="time >= 0.1")
    validation = analysis.validate(SECOND.assign(time=SECOND.time * 12), 1, second_time_unit="months")
    assert validation.tested.cohort.n == (SECOND.time >= 0.1).sum()


def test_a_time_that_the_first_tables_formula_computes_is_not_converted_again():
    analysis = xt.XTile(FIRST, "x", "months", "event", derive="months = time * 12", time_unit="months")
    with pytest.raises(xt.InputError, match="computed by the first table's formula"):
        analysis.validate(SECOND, 1, second_time_unit="years")
    with pytest.raises(xt.InputError, match="different units"):
        analysis.validate(SECOND.assign(time=SECOND.time * 12), 1)


def test_a_status_may_stand_for_a_date_of_death():
    first, second = (table.assign(time=np.ceil(table.time * 365)) for table in (FIRST, SECOND))
    end = pd.Timestamp("2010-01-01") + pd.to_timedelta(first.time, "D")
    dated = first[["x"]].assign(op=pd.Timestamp("2010-01-01"), death=end.where(first.event == 1), seen=end)
    analysis = xt.XTile(dated, "x", ["death", "seen"], "death", start="op")
    validation = analysis.validate(second, 1, second_columns={"death": "event", "seen": "time"})
    assert validation.p == analyse(first).validate(second, 1).p


def test_a_match_for_a_column_that_the_first_table_lacks_is_refused():
    with pytest.raises(xt.InputError, match="names 'xx', which the first table does not use"):
        analyse(FIRST).validate(SECOND, 1, second_columns={"xx": "y"})


def test_dates_in_the_second_table_stand_for_durations():
    first, second = (table.assign(time=np.ceil(table.time * 365)) for table in (FIRST, SECOND))
    start = pd.Timestamp("2010-01-01")
    dated = second.assign(op=start, end=start + pd.to_timedelta(second.time, "D")).drop(columns="time")
    analysis = analyse(first, time_unit="days", max_time=400)
    assert analysis.validate(dated, 1, second_columns={"time": "end"}, second_start="op").p == (
        analysis.validate(second, 1).p
    )


def test_a_screen_is_replicated_under_other_names():
    hits = xt.screen(FIRST, features=["x"], time="time", event="event", cuts=1)
    renamed = SECOND.rename(columns={"time": "fu", "event": "died"})
    replicated = hits.replicate(renamed, second_columns={"time": "fu", "event": "died"})
    assert replicated.table["p"].tolist() == hits.replicate(SECOND).table["p"].tolist()


def test_new_patients_are_matched():
    table = xt.example()
    score = xt.study(table, ["pgr"], "rfstime", "status", covariates=["size"], permutations=19).risk_score
    new = pd.DataFrame({"PR": table["pgr"], "cm": table["size"] / 10})
    with pytest.raises(xt.InputError, match="no column 'pgr' or 'size'"):
        score.predict(new)
    predicted = score.predict(new, second_columns={"pgr": "PR"}, second_derive="size = cm * 10")
    assert predicted["risk_score"].equals(score.predict(table)["risk_score"])


@pytest.mark.parametrize("name", ["grade", "G"])
def test_words_that_are_given_recoded_numbers_raise_a_question(name):
    first, second = FIRST.assign(grade=FIRST.index % 3 + 1), SECOND.assign(**{name: ["I", "II", "III"] * 100})
    analysis = analyse(first, recode={"grade": {1: 2}}, where="grade = 2")
    stated = {"second_columns": {"grade": name}, "second_recode": {name: {"I": 1, "II": 2, "III": 3}}}
    with pytest.raises(xt.InputError, match="need that too") as raised:
        analysis.validate(second, 1, **stated)
    sizes = [analysis.validate(second, 1, **stated | each.options).tested.cohort.n for each in raised.value.answers]
    assert sizes == [200, 100]
