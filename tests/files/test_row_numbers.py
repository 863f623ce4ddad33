"""Rows are named as a spreadsheet numbers them, and in Python by labels that `.loc` takes."""

import ast
import copy
import io
import json
import re
import threading

import openpyxl
import pandas as pd
import pytest

from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import read_numbers
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import prepare
from xtile_widget.files import read_expression, read_table
from xtile_widget.files.origin import mark_unmodified
from xtile_widget.files.text import delimited
from xtile_widget.widgets.common.labels import APP
from xtile_widget.widgets.pickers.table import FilePicker

SHEET = [
    [],
    ["A title"],
    ["id", "arm", "x"],
    ["a", "A", 1],
    [],
    ["b", "B", "low"],
    ["", "", ""],
    ["b", "A", 3],
    ["b", "A", "n.d."],
    ["* A footnote"],
]
TEXT = "".join(",".join(map(str, row)) + "\n" for row in SHEET)


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in SHEET:
        book.active.append([None if cell == "" else cell for cell in row])
    book.save(buffer)
    return buffer.getvalue()


def complaint(table):
    with pytest.raises(InputError) as caught:
        read_numbers(table["x"], "marker")
    return caught.value.message


FILES = {
    "csv": TEXT.encode(),
    "spaces": TEXT.replace("* A footnote", "").replace(",", " ").encode(),
    "a cell of two lines": TEXT.replace("a,A", '"a\nz",A').encode(),
    "a hidden first line": f"sep=,\n{TEXT}".encode(),
    "workbook": workbook(),
}


@pytest.mark.parametrize("id", [None, "id"])
@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(("characters", "narrow"), [(2**22, 300), (2**22, 0), (4, 300)])
def test_titles_and_blank_rows_count(kind, id, characters, narrow, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", characters)
    monkeypatch.setattr(delimited, "_NARROW", narrow)
    table = mark_unmodified(read_table(FILES[kind], id))
    assert table.attrs["rows"] == "4-4,6-6,8-9"
    assert "2 rows: 6 ('low'), 9 ('n.d.')." in APP.format(complaint(table))
    subgroup = prepare(table, Preparation(where="arm = A", sample_id=None if id else "id")).table
    assert "1 row: 9 ('n.d.')." in APP.format(complaint(subgroup))


def test_an_expression_file_with_samples_in_rows():
    table = mark_unmodified(read_expression(b"sample,x,y,z\n\ns1,1,2,3\ns2,low,2,3\n"))
    assert "1 row: 4 ('low')." in APP.format(complaint(table))


def test_a_table_that_python_has_changed_is_not_taken_for_its_file():
    table = read_table(FILES["csv"]).iloc[::-1].reset_index(drop=True)
    assert "2 rows: 0 ('n.d.'), 2 ('low')." in APP.format(complaint(table))


@pytest.mark.parametrize(
    "index",
    [
        [7, 3],
        ["17", "x" * 80],
        pd.to_datetime(["2020-01-01", "2021-01-01"]),
        pd.MultiIndex.from_product([["a"], [1, 2]]),
    ],
)
def test_python_names_labels_that_work(index):
    table = pd.DataFrame({"x": ["1", "low"]}, index)
    label = re.search(r"1 row: (.*) \('low'\)", complaint(table))[1]
    assert table["x"].loc[ast.literal_eval(label)] == "low"


def test_attrs_are_saved_as_json_and_copied_at_no_cost():
    table = mark_unmodified(read_table(FILES["csv"], "id", name="t.csv"))
    assert copy.deepcopy(table.attrs)["rows"] is table.attrs["rows"]
    assert json.loads(json.dumps(table.attrs)) == table.attrs
    assert "2 rows: 2 ('low'), 4 ('n.d.')." in APP.format(complaint(mark_unmodified(read_table(table.to_parquet()))))


def test_the_preview_has_the_same_numbers():
    picker = FilePicker(threading.RLock(), "Table", lambda: None)
    picker.read("t.csv", FILES["csv"])
    picker.task.wait()
    assert re.findall(r'"row">(\d+)<', picker.preview.value) == ["4", "6", "8", "9"]
