import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xtile_widget.files import read_table, table_bytes

FRAME = pd.DataFrame(
    {
        "=1+1": [-0.1 - 0.2, np.nan, 1e-9],
        "remark": ["+x", "@x", "-2+3"],
        "mixed": ["-1.5", "é,\n;", None],
        "group": pd.Categorical(["=low", "high", None]),
    },
    pd.Index(["007", "=A1", "9"], name="id"),
)


def test_formulas_become_text_and_negative_numbers_stay_numbers():
    content = table_bytes(FRAME)
    assert content.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))) == [
        ["id", "'=1+1", "remark", "mixed", "group"],
        ["007", "-0.30000000000000004", "'+x", "-1.5", "'=low"],
        ["'=A1", "", "'@x", "é,\n;", "high"],
        ["9", "1e-09", "'-2+3", "", ""],
    ]
    assert FRAME["remark"].tolist() == ["+x", "@x", "-2+3"]


@pytest.mark.parametrize("decimal", [".", ","])
def test_a_written_table_reads_back(decimal):
    table = read_table(table_bytes(FRAME, decimal), id="id")
    assert table.astype(object).fillna("").to_dict() == FRAME.astype(object).fillna("").to_dict()


def test_row_numbers_are_not_written_and_repeated_names_are():
    frame = pd.DataFrame([[1, "=x"]], columns=["a", "a"])
    assert table_bytes(frame).decode("utf-8-sig") == '"a","a"\r\n1,"\'=x"\r\n'


@settings(max_examples=60)
@given(st.text("=+-@' ,\"x", max_size=5).map(lambda text: (text + "x").strip()))
def test_no_text_starts_a_formula_and_none_is_lost(text):
    content = table_bytes(pd.DataFrame({text: [text], "n": [-1]}))
    cells = [row[0] for row in csv.reader(io.StringIO(content.decode("utf-8-sig")))]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert read_table(content).to_dict("list") == {text: [text], "n": [-1]}


def test_whole_numbers_stay_whole_beside_blanks():
    frame = pd.DataFrame({"status": [1, None, 0], "size": [1.5, None, 2], "huge": [1e300, None, float("inf")]})
    assert table_bytes(frame, ",").decode("utf-8-sig").split() == [
        "status;size;huge",
        "1;1,5;1e+300",
        ";;",
        "0;2,0;inf",
    ]
    assert table_bytes(frame).splitlines()[1] == b"1,1.5,1e+300"
    assert frame["status"].dtype == float
