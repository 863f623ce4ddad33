"""Follow-up from dates, and from columns that disagree."""

import json

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from tests.follow_up.cohorts import DAYS, DIED, END, START, TABLE, analyse, times_of
from xtile_widget.cli import main
from xtile_widget.signatures.labels import prognosis_labels

GERMAN = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember".split()  # noqa: SIM905
WRITINGS = {
    "datetime": lambda dates: dates,
    "excel": lambda dates: (dates - pd.Timestamp("1899-12-30")).dt.days,
    "digits": lambda dates: dates.dt.strftime("%Y%m%d").astype(float),
    "german": lambda dates: dates.map(lambda day: f"{day.day}. {GERMAN[day.month - 1]} {day.year}"),
    "chinese": lambda dates: dates.map(lambda day: f"{day.year}年{day.month}月{day.day}日"),
    "korean": lambda dates: dates.map(lambda day: f"{day.year}년 {day.month}월 {day.day}일"),
} | {
    form: lambda dates, form=form: dates.dt.strftime(form)
    for form in ("%Y-%m-%d %H:%M", "%d.%m.%Y", "%m/%d/%y", "%d%b%Y", "%b %d, %Y")
}


def dated(writing):
    return TABLE.assign(start=WRITINGS[writing](START), time=WRITINGS[writing](END))


@pytest.mark.parametrize("writing", WRITINGS)
def test_dates_are_subtracted_and_are_never_a_time(writing):
    assert times_of(analyse(dated(writing), start="start")).tolist() == DAYS.tolist()
    with pytest.raises(xt.InputError, match=r"holds dates.*with start"):
        analyse(dated(writing))


@pytest.mark.parametrize(("unit", "days"), [("months", 30.4375), ("Jahre", 365.25), ("weeks", 7)])
def test_dates_are_turned_into_the_unit(unit, days):
    analysis = analyse(dated("excel"), start="start", time_unit=unit)
    assert times_of(analysis) == pytest.approx(DAYS / days)
    assert f"{unit} counted from start" in repr(analysis)


def test_an_order_that_the_dates_do_not_show_is_asked_for(tmp_path, capsys):
    start, end = (
        dates.map(lambda day: day.replace(day=day.day % 12 + 1)) for dates in (START, END + pd.Timedelta(800, "D"))
    )
    table = TABLE.assign(start=start.dt.strftime("%m/%d/%Y"), time=end.dt.strftime("%m/%d/%Y"))
    with pytest.raises(xt.InputError, match=r"Day first: date_order='dmy'\. Month first: date_order='mdy'"):
        analyse(table, start="start")
    analysis = analyse(table, start="start", date_order="mdy")
    assert times_of(analysis).tolist() == (end - start).dt.days.tolist()
    table.to_csv(tmp_path / "dates.csv", index=False)
    flags = "--marker x --time time --event status --start start --date-order mdy --cuts 1 --permutations 19 --json"
    main(["cut", str(tmp_path / "dates.csv"), *flags.split()])
    assert str(analysis.best(1).statistic)[:8] in json.dumps(json.loads(capsys.readouterr().out))


@pytest.mark.parametrize(
    ("cell", "message"),
    [("2015-03", "should hold dates"), ("03.27.2019", "Most dates have the day first"), ("01.01.2001", "earlier than")],
)
def test_a_bad_date_is_named(cell, message):
    table = dated("%d.%m.%Y")
    table.loc[7, "time"] = cell
    with pytest.raises(xt.InputError, match=rf"{message}.*1 row: 7 "):
        analyse(table, start="start")


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    cells = END.map(lambda day: f"{day:%Y-%d-%m}" if day.day <= 12 else f"{day:%d/%m/%Y}")
    with pytest.raises(xt.InputError, match="swapped day and month"):
        analyse(TABLE.assign(start=START, time=cells), start="start")


def test_columns_in_two_units_do_not_fill_each_other():
    table = TABLE.assign(days_to_death=TABLE["time"][DIED], Monate=DAYS / 30)
    with pytest.raises(xt.InputError, match="'days_to_death' is in days and 'Monate' is in months"):
        analyse(table, ["days_to_death", "Monate"])


def test_calendar_years_are_no_time():
    with pytest.raises(xt.InputError, match="calendar years"):
        analyse(TABLE.assign(time=END.dt.year))


@pytest.mark.parametrize("names", [["a", "b"], ["b", "a"]])
def test_death_outranks_the_visit_before_it_in_either_order(names):
    visit = np.where(DIED, DAYS // 2, DAYS)
    for for_the_living in (np.nan, 0):
        analysis = analyse(TABLE.assign(a=visit, b=np.where(DIED, DAYS, for_the_living)), names)
        assert times_of(analysis).tolist() == DAYS.tolist()
        assert "Follow-up ended at b or, if that was missing, at a." in repr(analysis)
    dates = TABLE.assign(start=START, a=START + pd.to_timedelta(visit, "D"), b=END.where(DIED))
    assert times_of(analyse(dates, names, start="start")).tolist() == DAYS.tolist()


def test_the_last_visit_alone_is_refused_where_deaths_came_later():
    table = TABLE.assign(days_to_last_follow_up=np.where(DIED, DAYS // 2, DAYS), days_to_death=TABLE["time"][DIED])
    with pytest.raises(xt.InputError, match="'days_to_death' is later"):
        analyse(table, "days_to_last_follow_up")


def test_labels_are_made_from_dates():
    labels = prognosis_labels(
        dated("excel"), "time", "status", poor_before=1, good_after=2, start="start", time_unit="years"
    )
    assert labels.equals(prognosis_labels(TABLE, "time", "status", poor_before=365.25, good_after=730.5))


@pytest.mark.parametrize("time", [["death", "seen"], ["seen", "death"]])
def test_a_placeholder_date_of_death_is_no_follow_up(time):
    analysis = analyse(TABLE.assign(op=START, seen=END, death=END.where(DIED, "2099-12-31")), time, start="op")
    assert np.array_equal(times_of(analysis), DAYS)
    assert "a placeholder such as 2099-12-31 (26 rows)" in repr(analysis)


@pytest.mark.parametrize("pattern", ["%d%m%Y", "%y%m%d", "%Y.%m", "%Y%m"])
def test_dates_written_as_numbers_are_no_follow_up_time(pattern):
    with pytest.raises(xt.InputError, match="dates"):
        analyse(TABLE.assign(time=pd.to_numeric(END.dt.strftime(pattern))))


def test_dates_run_together_with_the_day_first_are_read():
    start, end = (dates.dt.strftime("%d%m%Y").astype(int) for dates in (START, END))
    assert np.array_equal(times_of(analyse(TABLE.assign(op=start, time=end), start="op")), DAYS)
