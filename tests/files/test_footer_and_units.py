"""A row that cannot be data is excluded and counted, and a row that could be a patient is kept or asked about."""

import threading

import numpy as np
import pandas as pd
import pytest

from xtile_widget.cli import main
from xtile_widget.core.errors import InputError
from xtile_widget.files import read_expression, read_symbols, read_table
from xtile_widget.files.text import delimited
from xtile_widget.widgets.common.labels import APP
from xtile_widget.widgets.pickers.table import FilePicker


def cohort(size=40, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"P{number}" for number in range(size)],
            "marker": rng.lognormal(size=size).round(2),
            "age": rng.integers(30, 90, size),
            "months": rng.integers(1, 120, size),
            "dead": rng.integers(0, 2, size),
            "sex": rng.choice(["F", "M"], size),
        }
    )


COHORT = cohort()
TEXT = COHORT.to_csv(index=False)
BELOW, UNITS = "summaries or notes below the data", "units below the header"
NAMED = COHORT.assign(id=[first + last for first in "BDKLM" for last in "aeiouyrn"]).to_csv(index=False)
BY_SURGERY = COHORT.assign(id=["B1", "B2"] * 20).to_csv(index=False)
PATIENT = ",1.1,44,17,0,F\n"
SUMMARY = ",1.4,59.5,61.2,0.45,\n"


def read(text, **options):
    return read_table(text.encode(), **options)


def question(text, reader=read_table, **options):
    with pytest.raises(InputError) as caught:
        reader(text.encode(), **options)
    return caught.value


@pytest.mark.parametrize(
    "footer",
    [
        f"Mean{SUMMARY}SD{SUMMARY}Median{SUMMARY}",
        f"N{SUMMARY}Min–Max{SUMMARY}Total{SUMMARY}",
        f"\nMean{PATIENT}",
        f"中位数{SUMMARY}死亡例数,,,,20,\n",
        f"\nMOYENNE :{SUMMARY}Ecart type{SUMMARY}",
        f"평균{SUMMARY}",
        "Mean ± SD,1.2 ± 0.4,60 ± 9,,,\nMedian (IQR),1 (0–2),,,,\n",
        f"\nDescriptive figures\nMean{SUMMARY}* as of 2020\n",
        "Confidential\n",
    ],
)
def test_rows_that_cannot_be_patients_are_excluded_and_counted(footer):
    table, count = read(TEXT + footer), len(footer.strip().splitlines())
    pd.testing.assert_frame_equal(table, COHORT)
    assert table.attrs["skipped"] == {BELOW: count}
    assert BELOW in table.attrs["notes"][-1]
    assert len(read(TEXT + footer, footer=0)) == 40 + count


@pytest.mark.parametrize(
    ("data", "footer"),
    [
        (TEXT, f"Mean{PATIENT}"),
        (TEXT, f"Max{SUMMARY}"),
        (TEXT, f"Keskiarvo{SUMMARY}Keskihajonta{SUMMARY}"),
        (TEXT, SUMMARY),
        (TEXT, ",1.4,,,,\n"),
        (TEXT, ",,,,,F\n"),
        (TEXT, f",Total{SUMMARY[4:]}"),
        (TEXT, f"Percentil 25{SUMMARY}"),
        (TEXT, f"\nP40{PATIENT}"),
        (NAMED, f"Soma{PATIENT}"),
        (NAMED, f"\nMean{SUMMARY}"),
        (NAMED, f"\nKeskiarvo{SUMMARY}"),
        (NAMED, f"Mean{SUMMARY}Keskihajonta{SUMMARY}"),
        (BY_SURGERY, f"Total{PATIENT}"),
        (BY_SURGERY, f"\nTotal{SUMMARY}"),
    ],
    ids=lambda text: text[-30:],
)
def test_doubtful_last_rows_are_asked_about(data, footer):
    error, count = question(data + footer), len(footer.strip().splitlines())
    assert error.asks == "footer"
    assert f"footer={count} to exclude" in str(error)
    assert "footer=0 to keep" in str(error)
    kept, excluded = read(data + footer, footer=0), read(data + footer, footer=count)
    assert (len(kept), "skipped" in kept.attrs) == (40 + count, False)
    assert (len(excluded), excluded.attrs["skipped"]) == (40, {BELOW: count})


def test_a_doubtful_row_can_be_kept_without_the_summary_below_it():
    assert "footer=1 to keep 1 row ('Li')" in str(question(f"{TEXT}Li{PATIENT}Total{SUMMARY}"))


@pytest.mark.parametrize(
    "text",
    [
        f"{TEXT}P99,,,,,\n",
        f"{TEXT}X-7{SUMMARY}",
        f"{TEXT}{PATIENT}P41{PATIENT}",
        f"{NAMED}Zoe,,,,,\n",
        f"{NAMED}Max{PATIENT}Zoe{PATIENT}",
        f"{BY_SURGERY}Total{PATIENT}B1{PATIENT}".replace("B2", "Total", 1),
        TEXT.replace("P10,", "\nP10,") + f"\nP40{PATIENT}",
        "nodes,pgr\n1,300\n20,0\n,5\n",
        "surgery,m\nPartial,1\nPartial,5\nTotal,2\nTotal,3\n",
        "gene,count\n" + "".join(f"ENSG{number},5\n" for number in range(9)) + "__no_feature,70\n",
    ],
    ids=lambda text: text[-30:],
)
def test_last_rows_that_are_like_the_data_are_kept(text):
    assert len(read(text)) == len(text.split()) - 1


def test_ordinary_tables_raise_no_question():
    for seed in range(100):
        table = cohort(6 + seed % 20, seed).iloc[:, seed % 3 :]
        assert len(read(table.to_csv(index=False))) == len(table)


@pytest.mark.parametrize("last", [f"\nP9{PATIENT}", PATIENT])
def test_five_rows_show_what_the_data_look_like(last):
    assert len(read(cohort(4).to_csv(index=False) + last)) == 5
    assert question(cohort(5).to_csv(index=False) + last).asks == "footer"


def test_a_footer_is_sought_in_the_last_sixteen_rows():
    def with_rows_below(count):
        return f"{TEXT}Total{PATIENT}" + "".join(f"Q{number}0{PATIENT}" for number in range(count))

    assert question(with_rows_below(15)).asks == "footer"
    assert len(read(with_rows_below(16))) == 57


@pytest.mark.parametrize("characters", range(400, 520, 30))
def test_a_footer_may_straddle_blocks(characters, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", characters)
    table = cohort(400)
    text = table.to_csv(index=False) + f"Mean{SUMMARY}SD{SUMMARY}Median{SUMMARY}"
    pd.testing.assert_frame_equal(read(text), table)
    pd.testing.assert_frame_equal(read(text, footer=203), table[:200])


@pytest.mark.parametrize("options", [{"footer": 40}, {"footer": -1}, {"footer": True}, {"unit_rows": 41}])
def test_an_impossible_number_of_rows_is_refused(options):
    assert question(TEXT, **options).asks == next(iter(options))


def test_a_matrix_is_asked_about_a_total_but_not_about_the_form_of_a_name():
    genes = "gene,a,b\n" + "".join(f"G{number},1,2\n" for number in range(9))
    assert read_expression(f"{genes}ZYX,3,4\n".encode()).shape == (2, 10)
    assert question(f"{genes}Total,9,18\n".replace("G1,", "ZYX,"), read_expression).asks == "footer"
    assert read_expression(f"{genes}Total,9,18\n".encode(), footer=1).shape == (2, 9)


def test_a_table_of_symbols_raises_no_question_about_its_last_rows():
    text = "probe,symbol\n" + "".join(f"{number}_at,G{number}\n" for number in range(9)) + "AFFX-M_at,ACTB\n"
    assert read_symbols(text.encode())["AFFX-M_at"] == "ACTB"


def below_header(row):
    return TEXT.replace("\n", f"\n{row}\n", 1)


@pytest.mark.parametrize(
    "units", [",ng/mL,years,months,0/1,", ",×10^9/L,岁,月,,", "Nr.,[U/l],(Jahre),Monate,1=tot,m/w"]
)
def test_a_row_of_units_is_excluded_and_counted(units):
    table = read(below_header(units))
    pd.testing.assert_frame_equal(table, COHORT)
    assert table.attrs["rows"] == "3-42"
    assert table.attrs["skipped"] == {UNITS: 1}
    assert table.attrs["labels"]["months"] == f"months ({units.split(',')[3]})"
    assert len(read(below_header(units), unit_rows=0)) == 41


@pytest.mark.parametrize(
    "row",
    ["编号,指标,年龄,时间,死亡,性别", "P,pending,unknown,lost,refused,F", "P40,,y,,,F", "No,AU,years,,,", ",AU,,,,"],
)
def test_a_doubtful_first_row_is_asked_about(row):
    assert question(below_header(row)).asks == "unit_rows"
    assert len(read(below_header(row), unit_rows=0)) == 41
    pd.testing.assert_frame_equal(read(below_header(row), unit_rows=1), COHORT)


@pytest.mark.parametrize(
    "row", ["P,n.d.,n/d,,,F", "P,unknown,unknown,lost,unknown,F", "P,<5,>89,,,", "P,y,44,,,", "P,5%,46 years,3 mo,1+,F"]
)
def test_a_first_row_that_is_like_a_patient_is_kept(row):
    assert len(read(below_header(row))) == 41


def test_different_words_are_names_from_three_numeric_columns():
    assert len(read("id,a,b\nx,low,lost\ny,1,2\n")) == 2
    assert question("id,a,b,c\nx,low,lost,old\ny,1,2,3\n").asks == "unit_rows"


def test_the_app_offers_both_answers_and_the_source_records_them():
    picker = FilePicker(threading.RLock(), "Table", lambda: None)
    text = below_header("No,AU,years,,,") + f"Mean{PATIENT}"
    assert "“Footer rows” at 1" in APP.format(question(text, unit_rows=1).message)
    picker.read("t.csv", text.encode())
    for option, answer in {"unit_rows": 1, "footer": 0}.items():
        picker.task.wait()
        assert picker.table is None
        assert picker.show_details.value
        picker.options[option].chosen = answer
    picker.task.wait()
    assert len(picker.table) == 41
    assert picker.table.attrs["source"]["options"] == {"unit_rows": 1, "footer": 0}


def test_the_command_line_names_its_flag_and_takes_the_answer(tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text(f"{TEXT}Mean{PATIENT}", "utf-8")
    command = ["cut", str(path), "--marker", "marker", "--time", "months", "--event", "dead", "--cuts", "1"]
    assert main(command) != 0
    assert "--footer 1 to exclude" in capsys.readouterr().err
    assert main([*command, "--footer", "0"]) == 0
    assert "41 patients" in capsys.readouterr().out
