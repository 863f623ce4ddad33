"""Dates as events and in rules, and the questions about a follow-up that contradicts its table."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from tests.follow_up.cohorts import DAYS, DIED, END, START, TABLE, analyse, times_of

# Those who died were last seen ten days before their death, or on the day of surgery.
SEEN = END.mask(DIED, np.maximum(END - pd.Timedelta(10, "D"), START))
SHEET = TABLE[["x"]].assign(surgery=START, death_date=END.where(DIED), last_contact=SEEN)
DATED = {"time": ["death_date", "last_contact"], "start": "surgery"}
EXCEL = (START - pd.Timestamp("1899-12-30")).dt.days


def answers_to(table, **options):
    with pytest.raises(xt.InputError) as raised:
        analyse(table, **options)
    return [dict(answer.options) for answer in raised.value.answers if answer.label]


@pytest.mark.parametrize("blank", [None, "-", "–", ""])
def test_a_date_that_is_filled_in_is_an_event(blank):
    table = SHEET.assign(death_date=END.dt.strftime("%Y-%m-%d").where(DIED, blank))
    analysis = analyse(table, event="death_date", **DATED)
    assert np.array_equal(times_of(analysis), DAYS)
    assert analysis.best(1).statistic == analyse().best(1).statistic


@pytest.mark.parametrize("word", ["N/A", "Not applicable", "unknown"])
def test_a_word_among_dates_of_death_is_asked_about(word):
    table = SHEET.assign(death_date=END.dt.strftime("%Y-%m-%d").where(DIED, word))
    with pytest.raises(xt.InputError, match=f"what is meant by '{word}'"):
        analyse(table, event="death_date", **DATED)
    assert np.array_equal(times_of(analyse(table, event="death_date", censored_value=word, **DATED)), DAYS)


@pytest.mark.parametrize("dates", [START, START.dt.strftime("%d.%m.%Y"), EXCEL])
@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ("surgery >= 2013", START.dt.year >= 2013),
        ("surgery <= 2013", START.dt.year <= 2013),
        ("surgery > 2013", START.dt.year > 2013),
        ("surgery = 2012", START.dt.year == 2012),
        ("2012-06-01 <= surgery < 2013-06-01", START.between("2012-06-01", "2013-05-31")),
    ],
)
def test_a_rule_on_dates_or_years(dates, rule, kept):
    types = {"surgery": "date"} if dates is EXCEL else {}
    assert analyse(TABLE.assign(surgery=dates), where=rule, types=types, min_events=1).n == kept.sum()


def test_a_rule_on_day_numbers_never_keeps_everyone():
    table = TABLE.assign(surgery=EXCEL)
    try:
        n = analyse(table, where="surgery >= 2013").n
    except xt.InputError as question:
        n = analyse(table, where="surgery >= 2013", **question.answers[0].options).n
    assert n == (START.dt.year >= 2013).sum()


def test_a_living_patient_with_a_date_of_death():
    status = np.where(DIED, "Dead", "Alive")
    status[np.flatnonzero(DIED)[:4]] = "Alive"
    table = SHEET.assign(status=status)
    dead, alive, missing = (analyse(table, **DATED, **answer) for answer in answers_to(table, **DATED))
    assert (dead.events, alive.events, missing.n) == (DIED.sum(), DIED.sum() - 4, 116)
    assert np.array_equal(times_of(dead), DAYS)
    assert (times_of(alive) < DAYS).sum() == 4


def test_a_date_of_death_after_the_last_contact_is_not_ignored():
    table, options = SHEET.assign(status=DIED), {"time": "last_contact", "start": "surgery"}
    at_death, at_contact = (analyse(table, **options | answer) for answer in answers_to(table, **options))
    assert np.array_equal(times_of(at_death), DAYS)
    assert np.array_equal(times_of(at_contact), (SEEN - START).dt.days)
    assert analyse(table.assign(last_contact=END), **options).n == 120


@pytest.mark.parametrize("epoch", ["1899-12-30", "1960-01-01", "1970-01-01", "1582-10-14"])
def test_a_day_number_is_no_follow_up_time(epoch):
    days = (END.to_numpy("datetime64[D]") - np.datetime64(epoch)).astype(int)
    with pytest.raises(xt.InputError, match=r"dates|day numbers"):
        analyse(TABLE.assign(time=days))


@pytest.mark.parametrize(
    ("shortest", "longest", "is_asked"),
    [(3651, 4000, True), (3650, 4000, False), (4000, 15999, True), (4000, 16000, False)],
)
def test_day_numbers_lie_ten_years_and_a_quarter_of_their_maximum_from_zero(shortest, longest, is_asked):
    table = TABLE.assign(time=np.linspace(shortest, longest, 120))
    answer = answers_to(table)[0] if is_asked else {}
    assert analyse(table, **answer).n == 120


@pytest.mark.parametrize(("kind", "epoch"), [("sas_date", "1960-01-01"), ("r_date", "1970-01-01")])
def test_day_numbers_of_a_stated_epoch_are_dates(kind, epoch):
    table = TABLE.assign(start=START, time=(END - pd.Timestamp(epoch)).dt.days)
    assert np.array_equal(times_of(analyse(table, start="start", types={"time": kind})), DAYS)


def test_the_time_of_one_endpoint_with_the_event_of_another():
    table = TABLE.assign(**{"OS": DIED, "OS.time": DAYS, "PFI": DIED[::-1], "PFI.time": DAYS[::-1]})
    assert answers_to(table, time="PFI.time", event="OS") == [
        {"event": "PFI"},
        {"time": ["OS.time"]},
        {"confirm": "endpoint"},
    ]
    assert analyse(table, "PFI.time", "OS", confirm="endpoint").n == 120


def test_age_as_the_time_scale_is_refused_with_the_way_round_it():
    entry = 40.0 + np.arange(120) % 30
    table = TABLE.assign(age_entry=entry, age_exit=entry + DAYS / 365.25)
    since_entry = answers_to(table, time="age_exit")[0]
    assert analyse(table, **since_entry).best(1).statistic == pytest.approx(analyse().best(1).statistic)


RELAPSED = DIED & (np.arange(120) % 2 == 0) & (DAYS > 1)
FIRST_EVENT = np.where(RELAPSED, DAYS // 2, DAYS)
COMPOSITE = SHEET.assign(relapse=(START + pd.to_timedelta(FIRST_EVENT, "D")).where(RELAPSED), status=DIED)


@pytest.mark.parametrize("time", [["relapse", "death_date"], ["death_date", "relapse"]])
def test_two_columns_of_event_times_raise_a_question(time):
    options = {"time": [*time, "last_contact"], "start": "surgery"}
    first, last = (analyse(COMPOSITE, **options | answer) for answer in answers_to(COMPOSITE, **options))
    assert np.array_equal(times_of(first), FIRST_EVENT)
    assert np.array_equal(times_of(last), DAYS)
    assert np.array_equal(times_of(analyse(COMPOSITE, event="relapse", **options)), FIRST_EVENT)


def test_an_event_without_its_own_time_is_counted():
    table = COMPOSITE.assign(death_date=SHEET["death_date"].mask(np.cumsum(DIED) <= 3))
    assert "For 3 patients with the event, death_date gave no time" in repr(analyse(table, **DATED))


@pytest.mark.parametrize("types", [{}, {"death_date": "date"}])
@pytest.mark.parametrize("derive", [None, "died = death_date or x < 0"])
def test_an_unknown_date_of_death_is_not_a_survivor(derive, types):
    table = SHEET.assign(death_date=SHEET["death_date"].astype(object).mask(DIED & (np.cumsum(DIED) <= 3), "lost"))
    options = DATED | {"event": "died" if derive else "death_date", "derive": derive, "types": types}
    assert analyse(table, missing="lost", **options).n == 117
    assert analyse(table, recode={"death_date": {"lost": "-"}}, **options).events == DIED.sum() - 3


def test_a_year_of_two_digits_in_the_future_is_asked_about():
    born = pd.to_datetime({"year": 1940 + np.arange(120) % 20, "month": 3, "day": 27})
    table, options = SHEET.assign(born=born.dt.strftime("%d.%m.%y"), **TABLE), {"derive": "days = surgery - born"}
    analysis = analyse(table, **options, **answers_to(table, **options)[0])
    assert analysis.groups(1)["days"].tolist() == (START - born).dt.days.tolist()
    assert analyse(table[born.dt.year >= 1950], **options).n == 60


@pytest.mark.parametrize("time", [["relapse", "last_contact"], ["death_date", "last_contact"], ["last_contact"]])
def test_a_composite_event_is_timed_at_the_first_of_its_dates(time):
    options = {"time": time, "start": "surgery", "event": "dfs", "derive": ["dfs = relapse or death_date"]}
    answer = answers_to(COMPOSITE, **options)[0]
    analysis = analyse(COMPOSITE, **options | answer | {"derive": [*options["derive"], answer["derive"]]})
    assert np.array_equal(times_of(analysis), FIRST_EVENT)


def test_a_composite_event_with_an_unknown_date_is_excluded():
    table = COMPOSITE.assign(relapse=COMPOSITE["relapse"].astype(object).mask(DIED & (np.cumsum(DIED) <= 3), "lost"))
    formulas = ["dfs = relapse or death_date", "end = min(relapse, death_date)"]
    assert analyse(table, ["end", "last_contact"], "dfs", start="surgery", derive=formulas, missing="lost").n == 117


def test_survivors_are_not_censored_at_their_relapse():
    table = SHEET.assign(relapse=(START + pd.Timedelta(1, "D")).where(np.arange(120) % 2 == 0))
    options = {"time": ["relapse", "death_date", "last_contact"], "start": "surgery", "event": "death_date"}
    assert np.array_equal(times_of(analyse(table, **options | answers_to(table, **options)[0])), DAYS)


def test_calendar_dates_are_not_numbers():
    with pytest.raises(xt.InputError, match="'death_date' holds calendar dates"):
        analyse(SHEET, event="death_date", types={"death_date": "number"}, **DATED)


def test_survivors_are_not_censored_at_the_time_of_their_relapse():
    table = TABLE.assign(relapse=np.where(np.arange(120) % 2, DAYS / 2, np.nan), seen=DAYS, died=DIED)
    answer = answers_to(table, time=["relapse", "seen"], event="died")[0]
    assert np.array_equal(times_of(analyse(table, event="died", **answer)), DAYS)
