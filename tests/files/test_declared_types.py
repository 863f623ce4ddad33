"""The labels, missing values and dates that statistical software declares in its files."""

import io
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from lifelines import KaplanMeierFitter

from support.shared_data import shared_path
from xtile_widget.data.follow_up.suggestions import suggest_unit
from xtile_widget.files import read_table

FROM_R = Path(__file__).parent / "from_r"
DAY = 86_400
DATES = np.array(["2014-05-07", "1959-12-31", "9999-12-31", "NaT"], "datetime64[us]")
WRITERS = {"stata": pyreadstat.write_dta, "sas": pyreadstat.write_xport, "spss": pyreadstat.write_sav}


def cells(column):
    return [None if pd.isna(cell) else str(cell) for cell in column]


def test_the_labels_of_haven_are_read_as_those_of_spss(tmp_path):
    codes = pd.DataFrame({"status": [1, 2, 1, 9], "psa": [1.5, 999, -1, 0], "sex": list("FMFM")})
    labels = {
        "status": {1: "Dead", 2: "Alive", 9: "Unknown"},
        "psa": {0: "Undetectable"},
        "sex": {"F": "Female", "M": "Male"},
    }
    pyreadstat.write_sav(
        codes,
        str(path := tmp_path / "a.sav"),
        column_labels={"status": "Vital status"},
        variable_value_labels=labels,
        missing_ranges={"psa": [999, {"lo": -99, "hi": -1}]},
    )
    for value_labels in (True, False):
        from_r, from_spss = (read_table(each, value_labels=value_labels) for each in (FROM_R / "labelled.rds", path))
        pd.testing.assert_frame_equal(from_r[codes.columns], from_spss)
        assert from_r.attrs["notes"] == from_spss.attrs["notes"]
        assert from_r.attrs["labels"] == {"status": "Vital status"}
        assert cells(from_r["psa"]) == ["1.5", None, None, "0.0"]


def test_tagged_missing_values_are_missing():
    table = read_table(FROM_R / "labelled.rds")
    assert cells(table["status"]) == ["Dead", "Alive", "Dead", None]
    assert cells(table["grade"]) == ["Low", None, "High", "High"]
    assert cells(table["nodes"]) == ["None", None, "Some", "Some"]


def test_an_unspecified_category_is_not_missing(tmp_path):
    labels = {"site": {1: "Colon", 2: "Unspecified", 3: "unbekannt"}}
    pyreadstat.write_sav(pd.DataFrame({"site": [1, 2, 3]}), str(tmp_path / "a"), variable_value_labels=labels)
    assert cells(read_table(tmp_path / "a")["site"]) == ["Colon", "Unspecified", None]


def test_the_classes_of_r():
    table = read_table(FROM_R / "classes.rds")
    assert table["m"].to_numpy().T.tolist() == [[1, 2, 3], [4.5, 5.5, 6.5]]
    assert cells(table["followed"]) == ["1.0", "2.5", None]
    assert table.attrs["labels"] == {"followed": "followed (weeks)", "size": "Tumour size (cm)"}
    assert suggest_unit(table, "followed") == "weeks"
    assert cells(table["ended"]) == ["2020-01-03 00:00:00", "9999-12-31 00:00:00", None]
    assert cells(table["closed"]) == ["2020-07-03 08:30:00", "9999-12-31 23:59:59", None]
    assert cells(table["clock"]) == ["2020-02-29 23:30:15", "9999-12-31 00:00:00", None]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The time zone cannot be changed on this system.")
def test_an_empty_time_zone_is_local():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        local = read_table(FROM_R / "classes.rds")["local"]
    time.tzset()
    assert cells(local) == ["2020-07-02 21:30:00", "2020-01-02 22:30:00", None]


def saved(kind, numbers, display_format, path):
    WRITERS[kind](pd.DataFrame({"D": numbers}).assign(M=1.5), str(path), variable_format={"D": display_format})
    return read_table(path)["D"]


@pytest.mark.parametrize(
    ("kind", "formats", "origin", "unit"),
    [
        ("stata", "%td %tdDD/NN/CCYY %-tdMon_dd,_CCYY %d %dD_m_Y", "1960-01-01", DAY),
        ("stata", "%tc %tC %tcDDmonCCYY_HH:MM", "1960-01-01", 0.001),
        ("sas", "DDMMYY10. YYMMDDS10. E8601DA. DATE11. MONYY7. WORDDATX18. NLDATE20.", "1960-01-01", DAY),
        ("sas", "DATETIME20. DATETIME22.3 E8601DT19. DTDATE9. E8601DN10. NLDATM30.", "1960-01-01", 1),
        ("spss", "DATE9 ADATE10 EDATE8 SDATE10 MOYR8 QYR8 DATETIME23.2", "1582-10-14", 1),
    ],
)
def test_a_date_is_read_whatever_its_display_format(kind, formats, origin, unit, tmp_path):
    numbers = (DATES - np.datetime64(origin)) / np.timedelta64(1, "s") / unit
    for display_format in formats.split():
        assert cells(saved(kind, numbers, display_format, tmp_path / "a")) == cells(pd.Series(DATES)), display_format


@pytest.mark.parametrize(
    ("kind", "display_format", "number"),
    [
        ("stata", "%9.0g", 700),
        ("stata", "%ty", 2014),
        ("stata", "%td", 1e12),
        ("sas", "DATEGRP.", 2),
        ("sas", "TIME8.", 90_000),
        ("spss", "DTIME11", 90_000),
    ],
)
def test_other_numbers_are_not_dates(kind, display_format, number, tmp_path):
    assert saved(kind, [float(number)], display_format, tmp_path / "a").tolist() == [number]


def test_a_placeholder_date_in_parquet():
    dates = pd.Series(DATES)
    content = io.BytesIO()
    pd.DataFrame({"timestamp": dates, "date": dates.dt.date}).to_parquet(content)
    table = read_table(content)
    assert cells(table["timestamp"]) == cells(table["date"]) == cells(dates)


def test_the_shared_files():
    haven = read_table(shared_path("cases/haven_labels.rds"))
    assert ((haven["status"] == "Dead").sum(), haven["psa"].isna().sum()) == (119, 20)
    stata = read_table(shared_path("cases/stata_date_formats.dta"))
    days = (stata["last_date"] - stata["surgery_date"]).dt.days
    assert KaplanMeierFitter().fit(days, 1 - stata["dead"]).median_survival_time_ == 1640
