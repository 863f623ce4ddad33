"""One cohort, saved in many ways."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import read_numbers
from xtile_widget.files import read_expression, read_table
from xtile_widget.files.text import delimited

CLEAN = """id,Ki-67 %,days,status,therapy
007,1.25,1234,Dead,None
008,-0.5,22,Alive,Zürich
010,NA,980,Alive,None
011,2.125,2100,Dead,RT
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def read(text, **options):
    return read_table(text.encode(), **options)


def refusal(content, match, **options):
    with pytest.raises(InputError, match=match) as caught:
        read_table(content.encode() if isinstance(content, str) else content, **options)
    return caught.value.asks


def assert_is_cohort(table):
    assert table.index.tolist() == ["007", "008", "010", "011"]
    assert table.columns.tolist() == ["Ki-67 %", "days", "status", "therapy"]
    np.testing.assert_array_equal(table["Ki-67 %"], [1.25, -0.5, np.nan, 2.125])
    assert table["days"].tolist() == [1234, 22, 980, 2100]
    assert table["status"].tolist() == ["Dead", "Alive", "Alive", "Dead"]
    assert table["therapy"].tolist() == ["None", "Zürich", "None", "RT"]


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in GERMAN.splitlines()),
    "thousands points": GERMAN.replace("1234", "1.234,0").replace("2100", "2.100"),
    "thousands spaces": GERMAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234", '"1,234.0"').replace("2100", '"2,100"'),
    "whole thousands with points": GERMAN.replace("1234", "1.234").replace("2100", "2.100"),
    "whole thousands with commas": CLEAN.replace("1234", '"1,234"').replace("2100", '"2,100"'),
    "units with dashes": CLEAN.replace("\n", "\n,-,days,-,-\n", 1),
    "dashes for units": CLEAN.replace("\n", "\n,-,-,,\n", 1),
    "typographic minus": CLEAN.replace("-0.5", "−0.5"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,,\n  \n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "title": "Cohort 2, as of 2020\n\n" + CLEAN,
    "titles with commas": "Cohort, Bern\nWard 3, 2020\nFinal, checked\n" + GERMAN,
    "padded title": "Cohort;;;;\n;;;;\n" + GERMAN,
    "export details": "Exported by,Lab\nPatients,4\n" + CLEAN,
    "group names": "about,marker,outcome,outcome,about\n" + CLEAN,
    "comments": "# a, b, c, d, e\n#1,1,1,1,1\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "totals": CLEAN + "Total,2.875,4336,,\n",
    "upper-case missing": CLEAN.replace("NA", "[NOT AVAILABLE]"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gives_the_same_table(variant):
    assert_is_cohort(read(VARIANTS[variant], id="id"))
    assert_is_cohort(read_table(gzip.compress(VARIANTS[variant].encode()), id="ID"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "mac_roman"])
def test_other_encodings_are_asked_for(encoding):
    assert refusal(CLEAN.encode(encoding), "not utf-8 text") == "encoding"
    assert_is_cohort(read_table(CLEAN.encode(encoding), id="id", encoding=encoding))


def test_notes_say_what_was_done():
    assert read("Title\n" + GERMAN).attrs["notes"] == [
        "Row 2 holds the column names; the reader skipped 1 row above it.",
        "Numbers were read with a decimal comma.",
        "Read as missing: 'NA'.",
    ]


@pytest.mark.parametrize(
    ("text", "as_point", "as_comma"),
    [
        ("a;b\nx;1.234\ny;980\n", 1.234, 1234),
        ("a\tb\nx\t1.234\ny\t980\n", 1.234, 1234),
        ("a;b\nx;1,234\ny;980\n", 1234, 1.234),
        ("a;b;c\nx;1.234;1,5\ny;2;2,5\n", 1.234, 1234),
        ('a,b\nx,"1,234"\ny,0.5\n', 1234, 1.234),
    ],
)
def test_a_number_with_two_readings_is_asked_about(text, as_point, as_comma):
    assert refusal(text, "could be 1.234 or 1234") == "decimal"
    assert read(text, decimal=".").loc[0, "b"] == as_point
    assert read(text, decimal=",").loc[0, "b"] == as_comma


def test_only_true_text_is_named_in_a_column_with_decimal_commas():
    table = read("id;m\na;1,5\nb;<0,5\nc;2,5\nd;n.d.\ne;3\n", id="id")
    with pytest.raises(InputError, match=r"2 rows: 'b' \('<0,5'\), 'd' \('n.d.'\)"):
        read_numbers(table["m"], "marker")


def test_codes_keep_their_digits_without_being_the_id():
    table = read("a,b,c,d\n007,12345678901234567891,0,1E5\n12,1,0.0,x\n")
    assert table.to_numpy().tolist() == [["007", "12345678901234567891", 0, "1E5"], ["12", "1", 0, "x"]]
    assert read("id,x\n1E5,1\nNA,2\n1.10,3\n", id="id").index.tolist() == ["1E5", "NA", "1.10"]


def test_names_are_kept_exactly():
    table = read(" HLA-A ,HLA-A,,生存,<b>x</b>\n1,2,3,4,5\n")
    assert table.columns.tolist() == ["HLA-A", "HLA-A", "column 3", "生存", "<b>x</b>"]


def test_a_file_without_names_is_asked_about():
    assert refusal(BODY, "Row 1 looks like data") == "header"
    assert read(BODY, header=0).shape == (4, 5)
    assert refusal("m\n1,5\n2,5\n3,5\n", "looks like data|cells") in ("header", None)


def test_a_header_may_start_with_a_hash_or_hold_a_number():
    assert read("#,m,t\n1,2.5,3\n2,3.5,4\n").columns.tolist() == ["#", "m", "t"]
    assert read("id,m,t\n#1,2.5,3\n#2,3.5,4\n")["id"].tolist() == ["#1", "#2"]
    assert read("id,7157,t,e\na,2.5,3,1\nb,3.5,4,0\n").shape == (2, 4)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_row_names_as_r_writes_them(separator):
    table = read('"m" "t"\n"p1" 1.5 3\n"p2" 2.5 4\n'.replace(" ", separator), id="column 1")
    assert table.to_dict("index") == {"p1": {"m": 1.5, "t": 3}, "p2": {"m": 2.5, "t": 4}}


@pytest.mark.parametrize("options", [{}, {"header": 0}, {"separator": " "}])
@pytest.mark.parametrize("text", ["901 10 47 46\n902 10 48 45\n903 10126125\n", "id a  b\n1     5\n2  3  6\n3  4  7\n"])
def test_fixed_width_fields_are_refused(text, options):
    assert refusal(text, "fixed-width .* codebook", **options) is None


def test_aligned_columns_are_read():
    table = read('  id    m  site \n   1  1.5  ""   \n  20 12.5  "a b"\n')
    assert table.fillna("").to_dict("list") == {"id": [1, 20], "m": [1.5, 12.5], "site": ["", "a b"]}


def test_short_rows_are_filled_and_noted():
    table = read("a\tb\tc\n1\t2\t3\n4\t5\n6\t7\t8\n")
    np.testing.assert_array_equal(table["c"], [3, np.nan, 8])
    assert "line 3" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (CLEAN.replace("2.125", "2,125"), "Line 5 has 6 cells"),
        ("id,m,t\n1,1,5,30\n2,2,5,40\n", "Line 2 has 4 cells"),
        (CLEAN.replace("Zürich", '"Zürich'), "Line 3 .* quotation mark"),
        (CLEAN[:-11], "middle of line 5"),
        ("<!DOCTYPE html>\n<html>", "web page"),
    ],
)
def test_broken_files_name_the_cause(text, message):
    refusal(text, message)


@pytest.mark.parametrize("option", ["id", "decimal", "separator", "encoding"])
def test_a_wrong_option_is_asked_for_again(option):
    assert refusal(CLEAN, "nonsense", **{option: "nonsense"}) == option


def test_blocks_do_not_change_the_result(monkeypatch):
    rows = [f'{row},{row / 7},"line\nbreak, {row}",{row}\n' for row in range(1, 300)]
    text = "id,m,remark,late\n" + "".join(rows) + "300,1,x,n.d.\n"
    whole = read(text)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 500)
    pd.testing.assert_frame_equal(read(text), whole)
    assert whole["late"].tolist() == [*map(str, range(1, 300)), "n.d."]
    assert whole.loc[298, "remark"] == "line\nbreak, 299"


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.floats(allow_nan=False), st.text('ab ,;"\t\n|é')), min_size=1, max_size=8),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_numbers_and_text_come_back_exactly(cells, marks, line_end):
    rows = [(0.5, "xx"), *((number, f"x{text}x") for number, text in cells)]
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=marks[0], lineterminator=line_end)
    writer.writerows([("m", "remark"), *((repr(number).replace(".", marks[1]), text) for number, text in rows)])
    # Unquoted tabs in half of the lines would be taken for the separator, and a last "inf" for a label.
    table = read(saved.getvalue(), separator=marks[0] if "\t" in saved.getvalue() else None, footer=0)
    assert list(zip(table["m"], table["remark"], strict=True)) == rows


@settings(max_examples=300)
@given(st.text('a1.,;"\t\n\r #-\0', max_size=30), st.sampled_from([read_table, read_expression]))
def test_any_text_gives_a_table_or_an_input_error(text, reader):
    try:
        table = reader(text.encode())
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert len(table) > 0
