"""Codes, units, derived columns and rules, each against the same cohort typed as numbers only."""

import json

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from tests.values.cohorts import analyse, cohort, found, having, notes, written
from xtile_widget.cli import main
from xtile_widget.core.errors import InputError


@pytest.mark.parametrize(
    "pattern", ["{} years", "{}%", "{:04d}", "{}岁", "{} Jahre", "{}세", "{},0 ng/mL", "{} x10^9/L", "{} cm2", "{} ans"]
)
def test_one_unit_is_read(pattern):
    assert found(written(cohort(), pattern)) == found(cohort())


def test_full_width_digits_and_a_time_with_its_unit():
    table = written(written(cohort(), "{}%"), "{} meses", "t")
    table["x"] = table["x"].str.translate({code: code + 0xFEE0 for code in range(33, 127)})
    assert found(table) == found(cohort())
    assert "x was read as numbers in %. " in notes(table)


@pytest.mark.parametrize(
    ("pattern", "cell", "message"),
    [("{} mm", "3 cm", "another unit"), ("{}", "1a", "not a number"), ("{} mg", "1,234 mg", "not a number")],
)
def test_an_ambiguous_unit_is_refused(pattern, cell, message):
    with pytest.raises(InputError, match=message):
        analyse(having(written(cohort(), pattern), "x", cell))


@pytest.mark.parametrize("word", ["Unknown", "Blank(s)", "不详", "k.A.", "Inconnu", "sin datos", "Ignorado", "미상"])
def test_words_for_unknown(word):
    table = having(cohort(), "x", word, word)
    assert found(table) == found(cohort()[2:])
    assert f"{word!r} (2 rows) was treated as missing" in notes(table)


@pytest.mark.parametrize(
    ("cell", "option", "answer", "value"),
    [
        ("<5", "bounds", "limit", 5),
        ("＜5%", "bounds", "half", 2.5),
        (">90", "bounds", "half", 90),
        ("40+", "bounds", "missing", np.nan),
        ("10-20%", "ranges", "middle", 15),
        ("10%～20%", "ranges", "missing", np.nan),
        ("0.39", "plain_numbers", "fractions", 39),
        (0.39, "plain_numbers", "percent", 0.39),
        ("about 30", "recode", {"x": {"About 30": 30}}, 30),
    ],
)
def test_an_inexact_cell_is_asked_about(cell, option, answer, value):
    table = having(written(cohort(), "{}%"), "x", cell)
    with pytest.raises(InputError) as raised:
        analyse(table)
    assert raised.value.asks == option
    expected = analyse(having(cohort(), "x", value)).cohort.marker
    assert analyse(table, **{option: answer}).cohort.marker.tolist() == expected.tolist()


@pytest.mark.parametrize("cell", ["85+ years", "85歳以上", "≥85", "85 ans et plus"])
def test_a_top_category_needs_no_question(cell):
    table = having(written(cohort(), "{} years"), "x", cell)
    assert analyse(table).cohort.values[-1] == 85
    assert "taken at the limit" in notes(table)


@pytest.mark.parametrize(
    ("name", "codes"), [("x", [991, 998, 999]), ("x", [99, 99]), ("x", [-1]), ("x", [999.9]), ("t", [9999, 9999])]
)
def test_codes_are_asked_about(name, codes):
    table = having(cohort(), name, *codes)
    with pytest.raises(InputError, match="Are they codes"):
        analyse(table)
    assert found(table, missing=codes) == found(table, missing={name: codes}) == found(cohort()[len(codes) :])
    assert analyse(table, real_values=name).n == 60
    assert analyse(table, where=[(name, "between", (0, 98))]).n <= 60 - len(codes)


def test_a_listed_code_spares_a_real_time_and_a_real_age():
    table = having(having(having(cohort(), "x", 999), "t", 800, 999, 1200), "age", 50, 99, 96, 94, 91)
    analysis = analyse(table, missing=[999, 99])
    assert analysis.n == analysis.adjust("age", 1).n == 59
    assert "In t, 999 (1 row) was kept" in notes(table, missing=999)


def test_ordinary_numbers_are_asked_nothing():
    random = np.random.default_rng(1)
    for x in (random.integers(0, 101, 400), random.integers(1, 1000, 400), random.integers(-1, 3, 400)):
        assert analyse(cohort(n=400).assign(x=x)).n == 400


def test_covariates_go_through_the_steps():
    table = having(written(cohort(), "{} years", "age"), "age", "999", "999", "Unknown")
    with pytest.raises(InputError, match="covariate column 'age' has 999"):
        analyse(table).adjust("age", 1)
    adjusted = analyse(table, missing=999).adjust("age", 1)
    assert adjusted.hazard_ratios == analyse(having(cohort(), "age", *[np.nan] * 3)).adjust("age", 1).hazard_ratios
    assert adjusted.terms.index[-1] == "age (per year)"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("z = x / y", lambda table: table.x / table.y),
        ("z=x+y+age", lambda table: table.x + table.y + table.age),
        ({"z": "x * y"}, lambda table: table.x * table.y),
        (("z", "difference", ["x", "y"]), lambda table: table.x - table.y),
        (["w = x / y", "z = log2(w)"], lambda table: np.log2(table.x / table.y)),
    ],
)
def test_derived_markers(formula, expected):
    table = cohort()
    assert analyse(table, "z", derive=formula).groups(1)["z"].to_numpy() == pytest.approx(expected(table), abs=1e-8)
    assert found(table, "z", derive=formula) == found(table.assign(z=expected), "z")
    assert "z" not in table


def test_division_by_zero_is_counted_and_a_source_is_asked_about():
    assert "missing in 2 rows with a division by zero" in notes(having(cohort(), "y", 0, 0), "z", derive="z = x / y")
    with pytest.raises(InputError, match="'y' has 99"):
        analyse(having(cohort(), "y", 99, 99), "z", derive="z = x / y")


def test_rules_and_their_flow():
    numeric = cohort(n=200).assign(
        stage=["I", "Stage IIB", "IIIA", "IV", "Unknown"] * 40, her2=["0", "1+", "2+", "3+"] * 50
    )
    rules = ["35 <= age < 75", "stage <= III", "her2 >= 1+", "z > 5"]
    analysis = analyse(written(numeric, "{} years", "age"), where=rules, derive="z = x / y")
    met = [numeric.age >= 35, numeric.age < 75, numeric.index % 5 < 3, numeric.her2 != "0", numeric.x / numeric.y > 5]
    left = np.logical_and.accumulate(met).sum(axis=1).tolist()
    assert analysis.flow["left"].tolist() == [200, *left]
    assert analysis.flow["lost"].sum() == 200 - analysis.n


def test_the_steps_reach_other_patients_and_saved_work(tmp_path):
    first, second = (having(written(cohort(seed), "{} mm"), "x", "999", "<5") for seed in (0, 1))
    steps = {"missing": {"x": 999}, "bounds": "half"}
    analysis = analyse(first, "z", derive="z = x / y", **steps)
    assert analysis.validate(second, 1).tested.cohort.n == 59
    assert xt.reopen(analysis.save(tmp_path / "work.json"), first).best(1) == analysis.best(1)
    scope = {"table": first, "cohort_2": second}
    exec(analysis.code(1), scope)
    assert scope["analysis"].recipe == analysis.recipe
    with pytest.raises(InputError, match="'y'"):
        xt.reopen(tmp_path / "work.json", having(first, "y", 77))
    cuts = analyse(first, **steps).best(1)
    assert cuts.assign(second)[:2].cat.codes.tolist() == [-1, 0]
    with pytest.raises(InputError, match=r"in mm, but .* in cm"):
        cuts.assign(["3 cm"])


def test_a_second_cohort_must_have_the_units_of_a_derived_marker():
    first, second = (written(written(cohort(seed), "{} mm"), unit, "y") for seed, unit in enumerate(["{} g", "{} kg"]))
    with pytest.raises(InputError, match=r"in mm and g, but .* in mm and kg"):
        analyse(first, "z", derive="z = x / y").validate(second, 1)


def test_a_screen_reads_markers_as_one_analysis_does():
    table = having(written(cohort(), "{}%"), "age", 999, 999)
    options = {"features": ["x", "age", "z"], "time": "t", "event": "e", "cuts": 1, "derive": "z = x / y"}
    assert xt.screen(table, **options, missing=999)["n"].to_dict() == {"x": 60, "age": 58, "z": 60}
    assert "has 999" in xt.screen(table, **options).loc["age"].to_json()


def test_a_listed_code_reaches_an_expression_table():
    table = having(cohort(), "x", -99, -99).rename(index="s{}".format)
    hits = xt.screen(table[["x", "age"]], table[["t", "e"]], time="t", event="e", cuts=1, missing=-99)
    assert hits.loc["x", "n"] == hits.analysis("x").n == 58
    assert xt.screen(table[["x", "age"]], table[["t", "e"]], time="t", event="e", cuts=1).analysis("x").n == 60


def test_the_command_line(tmp_path, capsys):
    having(cohort(), "x", 999, 998).to_csv(tmp_path / "t.csv", index=False)
    command = ["cut", str(tmp_path / "t.csv"), "--marker", "z", "--derive", "z = x / y", "--time", "t", "--event", "e"]
    assert main(command) != 0
    assert '--missing "x=998;999". These are real values: --real-values x' in capsys.readouterr().err
    assert main([*command, "--missing", "x>=991", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n"] == 58


def test_saved_cut_points_derive_their_marker_and_exclude_codes(tmp_path):
    cuts = analyse(having(cohort(), "x", 999), "z", derive="z = x / y", missing={"x": 999}).best(1)
    loaded = type(cuts).load(cuts.save(tmp_path / "cuts.json"))
    new = pd.DataFrame({"x": [999, 1, 500], "y": [1, 9, 1]})
    assert loaded == cuts
    assert loaded.add_groups(new)["z_group"].cat.codes.tolist() == [-1, 0, 1]


def test_an_adjustment_says_how_its_covariates_were_read():
    adjusted = analyse(having(cohort(), "age", 999), missing=999).adjust("age", 1)
    assert "In age, 999 (1 row) was treated as missing." in adjusted.methods()


@pytest.mark.parametrize("bounds", [None, "limit", "half"])
@pytest.mark.parametrize(("rule", "n"), [("age >= 10", 57), ("age <= 90", 58), ("10 <= age <= 90", 55), ("age＞9", 57)])
def test_a_limit_lies_on_its_own_side_of_a_rule(rule, n, bounds):
    low = "<9" if rule == "age＞9" else "<10"
    table = having(cohort(), "age", low, low.replace("<", "小于"), low.replace("<", "inf à "), ">90", ">90")
    assert analyse(table, where=rule, bounds=bounds).n == n


def test_a_nine_beside_two_grades_is_asked_about():
    table = having(cohort().assign(grade=[2, 3] * 30), "grade", 9, 9, 9, 9)
    with pytest.raises(InputError, match="'grade' has 9"):
        analyse(table).adjust("grade", 1)


def test_rules_go_by_substages_and_say_what_they_did_not_match():
    table = cohort().assign(stage=["I", "IIA", "ⅡB期", "IV", "IVA", "IIIC1"] * 10)
    assert [analyse(table, where=rule).n for rule in ("stage <= IIA", "stage <= II", "stage > IIIC")] == [20, 30, 20]
    assert "The rows that were included have 'I', 'IIA', 'IIIC1', 'IVA'" in notes(table, where="stage != IV")
    with pytest.raises(InputError, match="one number or level"):
        analyse(table, where="stage < IVA")


def test_a_subgroups_limit_may_not_lie_within_a_top_category():
    exact = xt.example()
    table = exact.assign(age=exact["age"].astype(object).mask(exact["age"] >= 60, "60+"))
    for rule in ("age < 70", "age < 70+", "age <= 60", "age > 60"):
        with pytest.raises(xt.InputError, match="Say how to read a limit"):
            xt.XTile(table, "pgr", "rfstime", "status", where=rule)
    for rule in ("age < 60", "age >= 60", "age > 50"):
        assert xt.XTile(table, "pgr", "rfstime", "status", where=rule).n == len(exact.query(rule))


def test_a_9_among_staining_scores_is_no_score():
    table = xt.example().assign(her2=lambda table: np.array(["0", "1+", "2+", "3+"])[np.minimum(table["pgr"] // 40, 3)])
    coded = table.assign(her2=table["her2"].mask(table.index < 20, "9"))
    with pytest.raises(xt.InputError, match=r"has 9 in 20 rows.*range from 0 to 3"):
        xt.XTile(coded, "her2", "rfstime", "status")
    with pytest.raises(xt.InputError, match="has 9 in 20 rows"):
        xt.XTile(coded, "age", "rfstime", "status", where="her2 >= 2+")
    assert xt.XTile(coded, "her2", "rfstime", "status", missing=9).n == 666
    study = xt.study(table, "her2", "rfstime", "status", ratio=0.7, progress=False)
    assert study.score(coded).isna().sum() == 20
