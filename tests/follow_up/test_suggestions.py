"""Suggestions are right or absent."""

import numpy as np
import pandas as pd
import pytest

from tests.follow_up.cohorts import DAYS, DIED, END, MARKER, START
from xtile_widget.data.follow_up.suggestions import suggest_follow_up, suggest_unit
from xtile_widget.data.samples.suggesting import suggest_id

DECOYS = pd.DataFrame(
    {
        "ER status": MARKER % 2,
        "Menopausenstatus": MARKER // 60,
        "adverse event": MARKER % 3 // 2,
        "smoking_status": MARKER % 4 // 2,
        "smoking_years": MARKER % 40,
        "year": START.dt.year + MARKER % 9,
        "Age (years)": MARKER % 50 + 30,
        "operation time": MARKER + 60,
        "prothrombin time": MARKER % 9 + 10,
        "days": DAYS + 42_000,
    }
)


def test_nothing_is_better_than_a_decoy():
    assert suggest_follow_up(DECOYS) == ((), None, None)


@pytest.mark.parametrize(
    ("time", "event", "unit"),
    [
        ("Survival Time", "Censor", ""),
        ("futime", "fustat", ""),
        ("OSMonths", "OS event", "months"),
        ("months since diagnosis", "dead (1=yes)", "months"),
        ("lr_years", "lr_event", "years"),
        ("总生存期（月）", "生存状态", "months"),
        ("Überlebenszeit (Monate)", "Verstorben", "months"),
        ("Durée de suivi (mois)", "Décès", "months"),
        ("Tiempo de seguimiento (años)", "Estado", "years"),
        ("Sobrevida global (dias)", "Óbito", "days"),
        ("観察期間(日)", "転帰", "days"),
        ("생존기간(개월)", "사망여부", "months"),
    ],
)
def test_follow_up_is_found_among_decoys(time, event, unit):
    table = DECOYS.assign(**{time: DAYS, event: DIED * 1})
    assert suggest_follow_up(table) == ((time,), event, None)
    assert suggest_unit(table, time) == unit


@pytest.mark.parametrize(
    ("start", "last", "death"),
    [
        ("Date of surgery", "Last seen", "Date of death"),
        ("手术日期", "末次随访日期", "死亡日期"),
        ("Diagnosedatum", "Letzter Kontakt", "Sterbedatum"),
        ("Fecha de cirugía", "Fecha de última visita", "Fecha de fallecimiento"),
        ("手術日", "最終確認日", "死亡日"),
    ],
)
def test_dates_are_found_with_the_date_of_death(start, last, death):
    dates = {"Date of birth": START - pd.Timedelta(20_000, "D"), start: START, last: END, death: END.where(DIED)}
    assert suggest_follow_up(DECOYS.assign(**dates, status=DIED * 1)) == ((death, last), "status", start)


def test_a_time_may_carry_its_unit():
    table = DECOYS.assign(OS=[f"{days:.0f} days" for days in DAYS], status=DIED * 1)
    assert suggest_follow_up(table) == (("OS",), "status", None)


def test_a_time_is_not_paired_with_another_endpoint_or_picked_from_equals():
    assert suggest_follow_up(pd.DataFrame({"os_months": DAYS, "relapse": DIED * 1})) == ((), None, None)
    assert suggest_follow_up(pd.DataFrame({"time1": DAYS, "time2": MARKER, "event": DIED * 1})) == ((), "event", None)


def test_a_row_counter_or_a_measurement_is_no_sample_id():
    expression = pd.DataFrame(0.0, pd.Index(np.arange(1, 121), name="No"), ["TP53"])
    table = pd.DataFrame({"No": np.arange(1, 121), "months": MARKER + 1})
    assert suggest_id(table, expression) is None
    assert suggest_id(table.assign(PatientID=MARKER + 11), expression) == "PatientID"
    assert suggest_id(table.assign(ID=table["No"], SampleID=MARKER + 11), expression) == "SampleID"
    assert suggest_id(table.assign(ID=table["No"]), expression) == "ID"


def test_ids_are_found_in_another_spelling():
    patients = [f"TCGA-AB-{number:04}" for number in MARKER]
    expression = pd.DataFrame(0.0, ["TP53"], [f"{patient}-01A".replace("-", ".") for patient in patients])
    assert suggest_id(pd.DataFrame({"n": range(120), "who": patients}), expression) == "who"
