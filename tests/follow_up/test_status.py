"""Every status value is an event, censored, competing or unknown."""

import numpy as np
import pytest

import xtile_widget as xt
from tests.follow_up.cohorts import DIED, TABLE, analyse, coded
from xtile_widget.signatures.labels import horizon_labels

WITHOUT_FIVE = analyse(TABLE[5:]).best(1).statistic


@pytest.mark.parametrize(
    "values",
    [
        ("Alive", "Dead", "Not Reported"),
        (0, 1, "?"),
        ("存活", "死亡", "不详"),
        ("lebt", "verstorben", "k.A."),
        ("Vivant", "Decede", "Inconnu"),
        ("vivo", "fallecido", "desconocido"),
        ("Vivo", "Óbito", "Ignorado"),
        ("生存", "死亡", "不明"),
        ("생존", "사망", "미상"),
        ("nein", "ja", "unbekannt"),
        ("Alive or dead of other cause", "Dead (attributable to this cancer dx)", "N/A not first tumor"),
    ],
)
def test_an_unknown_status_is_excluded_with_a_note(values):
    for options in ({}, {"event_value": values[1]}):
        analysis = analyse(coded(*values), **options)
        assert (analysis.best(1).statistic, analysis.left_out) == (WITHOUT_FIVE, {"event": 5})
        assert analysis.cohort.outcome.kind == "survival"
        assert f"Excluded because the status is unknown: status = {values[2]}" in repr(analysis)


@pytest.mark.parametrize("values", [(0, 1, 9), (0, 1, 999), ("Alive", "Dead", "Moved")])
def test_a_value_that_could_mean_anything_is_asked_about(values):
    table, event = coded(*values), values[1]
    with pytest.raises(xt.InputError, match=rf"meant by '?{values[2]}'? \(5 rows\).*unknown_value"):
        analyse(table, event_value=event)
    assert analyse(table, event_value=event, unknown_value=values[2]).best(1).statistic == WITHOUT_FIVE
    assert analyse(table, event_value=event, censored_value=values[2]).n == 120


def test_another_death_competes_unless_it_is_called_censored():
    table = coded("No death", "Died of Disease", "Died of Other Causes")
    with pytest.raises(xt.InputError, match="Which value"):
        analyse(table)
    assert "5 competing (status = Died of Other Causes)" in repr(analyse(table, event_value="Died of Disease"))
    without_competing = analyse(table, event_value="Died of Disease", censored_value="Died of Other Causes")
    assert without_competing.cohort.outcome.kind == "survival"
    assert "Censored: status = Died of Other Causes or No death" in repr(without_competing)


def test_a_value_has_one_meaning_and_a_slip_is_caught():
    with pytest.raises(xt.InputError, match="cannot be both event_value and censored_value"):
        analyse(event_value=1, censored_value=[0, 1])
    with pytest.raises(xt.InputError, match="competing_value 3 is not in"):
        analyse(coded(0, 1, 2), event_value=1, competing_value=3)
    assert analyse(event_value=1, competing_value=2, censored_value=0).events == DIED.sum()


@pytest.mark.parametrize(
    "name",
    ["Zensiert", "vivo", "disease_free_status", "是否存活", "censuré", "생존여부", "no_event", "survival", "isAlive"],
)
def test_a_flag_named_for_no_event_is_asked_about(name):
    table = TABLE.assign(**{name: ~DIED * 1})
    with pytest.raises(xt.InputError, match="either value may mean the event"):
        analyse(table, event=name)
    assert analyse(table, event=name, censored_value=1).events == DIED.sum()


@pytest.mark.parametrize(
    "name", ["PFS_STATUS", "event_free_survival_event", "disease_free_event", "生存状态", "Tod", "z"]
)
def test_an_ordinary_flag_is_asked_nothing(name):
    assert analyse(TABLE.assign(**{name: DIED * 1}), event=name).events == DIED.sum()


@pytest.mark.parametrize("values", [(1, 0), ("sí", "no"), ("1:Alive", "0:Dead")])
def test_a_reversed_flag_is_caught_under_any_name(values):
    with pytest.raises(xt.InputError, match="Which value"):
        analyse(coded(*values))
    assert analyse(coded(*values), event_value=values[1]).events == DIED.sum()


def test_blanks_beside_events_alone_are_asked_about():
    with pytest.raises(xt.InputError, match="what is meant by a blank"):
        analyse(coded(None, "Dead"))
    analysis = analyse(coded(None, "Dead"), censored_value="")
    assert (analysis.n, analysis.events) == (120, DIED.sum())


def test_meanings_reach_a_second_cohort():
    table = coded("Living", "Died of Disease", "Died of Other Causes", "Unknown")
    first = analyse(table[::2], event_value="Died of Disease", censored_value="Died of Other Causes")
    assert sum(first.validate(table[1::2], 1).validation.sizes) == 57
    recoded = coded(1, 2, 9)[1::2]
    assert sum(first.validate(recoded, 1, second_event_value=2).validation.sizes) == 58


def test_a_second_cohorts_unfamiliar_word_is_asked_about():
    first, second = analyse(coded("Alive", "Dead")[::2]), coded("Alive", "Dead", "Transferred")[1::2]
    with pytest.raises(xt.InputError, match="what is meant by 'Transferred'"):
        first.validate(second, 1, second_event_value="Dead")
    stated = first.validate(second, 1, second_event_value="Dead", second_competing_value="Transferred")
    assert sum(stated.validation.sizes) == 60


def test_what_was_decided_is_in_the_methods_and_not_in_the_heading(tmp_path):
    analysis = analyse(coded("Alive", "Dead", "Unknown"))
    assert analysis.subject == "x against time (event: status = Dead)"
    methods = analysis.report(tmp_path / "report.html", 1).read_text("utf-8").partition("Methods")[2]
    assert "Excluded because the status is unknown: status = Unknown." in methods


def test_an_unknown_status_has_no_label_and_is_no_outcome():
    table = coded("no", "yes", "Unknown").assign(time=np.r_[[9000] * 5, TABLE["time"][5:]])
    assert horizon_labels(table, "time", "status", horizon=500)[:5].isna().all()
    assert xt.XTile(table, "x", outcome="status", event_value="yes").n == 115


@pytest.mark.parametrize(
    ("values", "stated"), [((None, "x"), {"event_value": "x"}), ((None, 1, 0), {"event_value": 1})]
)
def test_many_blanks_among_timed_patients_are_asked_about_in_python_and_the_app(values, stated):
    table = coded(*values)
    table.loc[60:, "status"] = None
    with pytest.raises(xt.InputError, match="what is meant by a blank"):
        analyse(table, **stated)
    assert analyse(table, **stated, unknown_value="").n == table["status"].count()
    analysis = analyse(table, **stated, censored_value=["", *values[2:]])
    assert analysis.n == 120
    app = xt.explore(table)
    app.wait()
    app.cut.form.follow_up.event.chosen = "status"
    assert "" in app.cut.form.follow_up.values.menus
    app.cut.load(app.cut.table, analysis.recipe)
    assert app.cut.recipe().apply(table).n == 120
    app.close()


def test_a_few_blanks_are_excluded_unless_they_are_called_censored():
    assert analyse(coded(0, 1, None)).n == 115
    assert analyse(coded(0, 1, None), censored_value=[0, ""]).n == 120


@pytest.mark.parametrize(
    "name",
    [
        "Status (0=tot)",
        "Tod (0=ja)",
        "転帰(死亡0)",
        "s [alive=1]",
        "No recurrence 1 year",
        "Status (1=alive)",
        "am_Leben",
        "sobrevive",
    ],
)
def test_a_heading_that_reverses_the_flag_is_asked_about(name):
    with pytest.raises(xt.InputError, match="Which value"):
        analyse(TABLE.assign(**{name: DIED * 1}), event=name)


@pytest.mark.parametrize(
    "name", ["Vital status (0=alive, 1=dead)", "状态(0=存活,1=死亡)", "death (0=censored)", "Tod (0=nein, 1=ja)"]
)
def test_a_heading_that_explains_the_flag_is_asked_nothing(name):
    assert analyse(TABLE.assign(**{name: DIED * 1}), event=name).events == DIED.sum()
