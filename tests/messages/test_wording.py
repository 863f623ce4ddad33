"""Faulty files through the app and the command line: each speaks its own language."""

import html
import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.cli import main
from xtile_widget.core.errors import InputError, check_count
from xtile_widget.core.messages import MessageFormatter, Option
from xtile_widget.core.saving import dump_document, open_document
from xtile_widget.data.samples.expression import align_expression
from xtile_widget.widgets.common.labels import APP

PYTHON = re.compile(r"\w=|\w\(|\[|\b[a-z]+_[a-z_]+\b|\b(None|True|False|nan|DataFrame|index|dtype)\b|\.dt\b")
ROWS = np.arange(60)
TABLE = pd.DataFrame({"id": [f"p{row}" for row in ROWS], "x": ROWS * 7 % 60, "time": ROWS + 1, "event": ROWS % 2})
GENES = pd.DataFrame({"a": ROWS % 7, "b": ROWS % 11}, TABLE["id"])


def saved(table=TABLE, **changes):
    return table.assign(**changes).to_csv(index=False).encode()


def with_cell(name, cell):
    return saved(**{name: TABLE[name].astype(object).mask(ROWS == 17, cell)})


def workbook():
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        TABLE.to_excel(writer, sheet_name="one")
        TABLE.to_excel(writer, sheet_name="two")
    return buffer.getvalue()


# The file, and what the app and the command say.
TABLES = {
    "sheet": (workbook(), "“Sheet”", "--sheet"),
    "encoding": (saved(site="Zürich").decode().encode("cp1252"), "“Encoding”", "--encoding cp1252"),
    "decimal": (b"x;time;event\n1.234;5;1\n980;6;0\n", "“Decimal mark”", "--decimal ','"),
    "header": (b"1,2,3\n4,5,6\n7,8,9\n", "“Header row”", "--header"),
    "text": (with_cell("x", "<0.5"), "1 row: 19 ('<0.5').", "1 row: 19 ('<0.5')."),
    "infinite": (with_cell("x", "inf"), "1 row: 19 (inf).", "1 row: 19 (inf)."),
    "negative": (with_cell("time", -1), "1 row: 19 (-1).", "1 row: 19 (-1)."),
    "dates": (saved(time="2020-01-31"), "under “Start date”", "with --start"),
    "coding": (saved(event=ROWS % 2 + 1), "Choose a meaning in the menu", "--event-value"),
    "blank times": (saved(time=TABLE["time"].where(ROWS % 2 == 1)), "“Fill blank times from”", "--time days_to_death"),
    "repeats": (saved(id=ROWS // 2), "name it with “Patient id”", "each patient: --one-row-each"),
}
NUMBERED = pd.DataFrame(np.add.outer(ROWS, ROWS) % 13, pd.Index(ROWS, name="n"), ROWS)
PAIRS = {
    "no ids": (GENES, saved(TABLE.drop(columns="id")), "“Sample id”", "with --id"),
    "other ids": (GENES.rename(index=str.upper), saved(), "“Sample id”", "--id"),
    "measurements": (GENES.set_axis(ROWS + 0.5).rename_axis("c"), saved(), "“Id column”", "--expression-id"),
    "orientation": (NUMBERED, saved(id=ROWS), "“Genes are in”", "--genes-in rows"),
}


@pytest.fixture(scope="module")
def app():
    made = xt.explore(pd.DataFrame({"empty": [1]}))
    yield made
    made.close()


@pytest.fixture
def complaint(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, contents, *flags):
        names = [f"file{place}" for place in range(len(contents))]
        for name, content in zip(names, contents, strict=True):
            (tmp_path / name).write_bytes(content)
        assert main([command, *names, "--time", "time", "--event", "event", *flags]) == 1
        message = capsys.readouterr().err.rpartition("xtile: ")[2]
        with pytest.raises(SystemExit):
            main([command, "--help"])
        assert set(re.findall(r"--[a-z-]+", message)) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
        assert "“" not in message
        assert not PYTHON.search(re.sub(r"days_to\w+", "", message))
        return message

    return run


def app_complaint(app, page, uploads):
    for picker, content in uploads:
        picker.read("table.csv", content)
        app.wait()
    alert = "".join(picker.task.alert.value for picker, _ in uploads)
    if not alert:
        if page is app.cut:
            page.marker.chosen = "x"
        page.form.follow_up.time.chosen, page.form.follow_up.event.chosen = "time", "event"
        page.run()
        app.wait()
        alert = page.task.alert.value
    message = html.unescape(re.sub("<[^>]+>", "", alert))
    assert "--" not in message
    assert not PYTHON.search(message)
    return message


@pytest.mark.parametrize("fault", TABLES)
def test_a_faulty_table(fault, app, complaint):
    content, in_app, in_command = TABLES[fault]
    assert in_app in app_complaint(app, app.cut, [(app.cut.picker, content)])
    assert in_command in complaint("cut", [content], "--marker", "x")


@pytest.mark.parametrize("fault", PAIRS)
def test_files_that_do_not_go_together(fault, app, complaint):
    genes, clinical, in_app, in_command = PAIRS[fault]
    genes, files = genes.to_csv().encode(), app.screen.files
    assert in_app in app_complaint(app, app.screen, [(files.expression, genes), (files.clinical, clinical)])
    assert in_command in complaint("screen", [genes, clinical])


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--event-value", "7"], "--event-value '7' is not in"),
        (["--separator", "ab"], "--separator must be"),
        (["--header", "900"], "--header must be"),
        (["--seed", "-1"], "--seed must be"),
        (["--min-group", "0.9"], "--min-group is a proportion"),
    ],
)
def test_a_faulty_flag(flags, expected, complaint):
    assert expected in complaint("cut", [saved()], "--marker", "x", *flags)


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
def test_saying_where_the_genes_are_settles_it(genes_in):
    matrix = xt.read_expression(NUMBERED.to_csv().encode(), genes_in=genes_in)
    assert align_expression(matrix, pd.Index(ROWS, name="id")).frame is matrix


def test_a_message_survives_wrapping_and_pickling():
    document = dump_document("thing", 1, {}).encode()
    with pytest.raises(InputError) as caught, open_document(document, "thing", 1):
        check_count("min_events", None, 0, 9)
    error = pickle.loads(pickle.dumps(caught.value))
    assert APP.format(error.message) == "This file is damaged: “Fewest events” must be a whole number from 0 to 9."
    assert error.asks == InputError("First: ", InputError(Option("min_events")).message).asks == "min_events"


def test_a_report_gets_no_ids_or_cells():
    for content in (TABLES["repeats"][0].replace(b"\n1,", b"\nsecret,"), with_cell("x", "secret")):
        with pytest.raises(InputError, match="secret") as caught:
            xt.XTile(xt.read_table(content), "x", "time", "event")
        assert "secret" not in MessageFormatter("report").format(caught.value.message)
