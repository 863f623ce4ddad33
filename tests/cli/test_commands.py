import json
import os

import pytest

import xtile_widget as xt
from support.cohorts import gbsg2
from support.driving import write_notebook
from xtile_widget.cli import main

CUT = ["cut", "gbsg2.csv", "--marker", "pgr", "--time", "rfstime", "--event", "status"]
FILES = ["genes.tsv", "clinical.csv"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    xt.example().to_csv("gbsg2.csv", index=False)
    expression, table = xt.simulated_example()
    expression.iloc[::-1, :100].T.to_csv("genes.tsv", sep="\t")
    table.reset_index().iloc[:, ::-1].to_csv("clinical.csv", sep=";", decimal=",", index=False)

    def run(*arguments):
        try:
            status = main(list(arguments))
        except SystemExit as stop:
            status = stop.code
        printed = capsys.readouterr()
        return status, printed.out, "".join(line for line in printed.err.splitlines(True) if "Compiling" not in line)

    return run


def test_cut_prints_the_corrected_p_first_and_json_has_the_same_numbers(run):
    status, out, _ = run(*CUT)
    assert status == 0
    assert out.startswith("Corrected P ≤ 0.0001")
    assert "299 events (status = 1)" in out
    result = json.loads(run(*CUT, "--json", "--cuts", "1", "--validate", "--bootstrap", "--adjust", "age")[1])
    best = gbsg2().best(1)
    assert (result["cuts"], result["sizes"], result["statistic"], result["p"]) == (
        [21],
        [281, 405],
        best.statistic,
        1e-4,
    )
    assert result["validation"]["p"] == gbsg2().validate(cuts=1).p
    assert len(result["adjusted"]["table"]) == 2


def test_files_are_written_and_never_overwritten_unasked(run, tmp_path):
    outputs = ["--report", "r.html", "--figure", "f.svg", "--save", "c.json", "--groups", "g.csv"]
    assert run(*CUT, *outputs, "--where", "menopause=post")[0] == 0
    assert sum(xt.Division.load("c.json").sizes) == xt.read_table("g.csv")["pgr_group"].count() == 396
    assert "restricted to menopause = Post" in (tmp_path / "r.html").read_text("utf-8")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "--force" in run(*CUT, "--figure", "new.svg", "--save", "c.json")[2]
    assert "already reads" in run(*CUT, "--groups", "./gbsg2.csv", "--force")[2]
    assert run(*CUT, "--save", "c.json", "--force", "--adjust", "absent")[0] == 1
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(*CUT, "--save", "c.json", "--force")[0] == 0
    assert xt.Division.load("c.json").cuts == (21, 107)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*CUT[:-1], "grade"], "--event-value"),
        ([*CUT, "--marker", "prg"], "Did you mean 'pgr'"),
        ([*CUT, "--min-group", "0.45"], "use --cuts 1"),
        ([*CUT, "--cuts", "5"], "invalid choice"),
        ([*CUT, "--where", "menopause"], "--where takes rules"),
        ([*CUT, "--report", "absent/r.html"], "Cannot write"),
        (["cut", "absent.csv", *CUT[2:]], "absent.csv"),
        (["cut"], "required"),
        (["absent.csv"], "no file"),
        (["screen", "gbsg2.csv", *CUT[4:]], "--features"),
        (["discover", *FILES], "--labels"),
        (["discover", *FILES, "--labels", "outcome"], "--positive"),
    ],
)
def test_an_error_is_one_line_and_a_failing_exit(run, arguments, message):
    status, out, error = run(*arguments)
    assert status != 0
    assert out == ""
    assert error.count("\n") == 1
    assert message in error


def test_a_table_cannot_steer_the_terminal(run):
    xt.example().rename(columns={"pgr": "pgr\x1b[2J"}).to_csv("gbsg2.csv", index=False)
    status, out, _ = run(*CUT, "--marker", "pgr\x1b[2J")
    assert status == 0
    assert "\x1b" not in out
    assert r"pgr\x1b[2J" in out


def test_screen(run):
    expression, table = xt.simulated_example()
    hits = xt.screen(expression.iloc[:, :100], table, time="years", event="relapse")
    arguments = ["screen", *FILES, "--time", "years", "--event", "relapse"]
    markers = json.loads(run(*arguments, "--json", "--out", "hits.csv")[1])["markers"]
    assert [(row["marker"], row["q"], tuple(row["cuts"])) for row in markers] == list(hits[["q", "cuts"]].itertuples())
    assert xt.read_table("hits.csv")["p"].tolist() == hits["p"].tolist()
    assert "of 100 markers with q < 0.05" in run(*arguments)[1]


def test_discover(run, tmp_path):
    expression, table = xt.simulated_example()
    found = xt.discover(expression.iloc[:, :100], table["outcome"], positive="poor", permutations=19)
    arguments = ["discover", *FILES, "--permutations", "19", "--json"]
    outputs = ["--save", "s.json", "--report", "r.html", "--genes", "genes.csv"]
    result = json.loads(run(*arguments, "--labels", "outcome", "--positive", "poor", *outputs)[1])
    assert result["nested_auc"] == found.nested_auc
    assert xt.Signature.load("s.json") == found.signature
    assert "All important genes" in (tmp_path / "r.html").read_text("utf-8")
    survival = ["--time", "years", "--event", "relapse", "--poor-before", "5", "--good-after", "10"]
    assert json.loads(run(*arguments, *survival)[1])["signature"] == result["signature"]
    status, _, error = run(*arguments, "--labels", "er", "--positive", "positive", "--save", "none.json")
    assert status == 0
    assert "no signature" in error
    assert not (tmp_path / "none.json").exists()


@pytest.mark.parametrize("command", [[], ["cut"], ["screen"], ["discover"], ["serve"]])
def test_help(run, command):
    status, out, _ = run(*command, "--help")
    assert status == 0
    assert f"xtile {' '.join(command) or 'cut'} " in out.split("\n\n", 1)[1]


@pytest.mark.parametrize("command", [[], ["serve"]])
def test_either_command_serves_a_notebook_and_opens_a_table_in_the_app(run, monkeypatch, tmp_path, command):
    served = []
    monkeypatch.setenv("XTILE_FILE", "")
    monkeypatch.setattr("xtile_widget.cli.serve.serve", lambda notebook, *_, **__: served.append(notebook.name))
    write_notebook(tmp_path / "own.ipynb", "1")
    (tmp_path / "broken.ipynb").write_text("a,b")
    assert run(*command, "own.ipynb")[0] == run(*command, "gbsg2.csv")[0] == 0
    assert served == ["own.ipynb", "X-tile.ipynb"]
    assert os.environ["XTILE_FILE"].endswith("gbsg2.csv")
    assert "There is no file lost.csv" in run(*command, "lost.csv")[2]
    assert "broken.ipynb is not a notebook" in run(*command, "broken.ipynb")[2]
