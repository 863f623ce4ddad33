"""A discovery's recipe and log, in Python, in the report and on the command line."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest

import xtile_widget as xt
from support.signature_cohorts import QUICK
from xtile_widget.cli import main

EXPRESSION, TABLE = xt.simulated_example()
GENES = EXPRESSION.iloc[:, :40]
SURVIVAL = {"time": "years", "event": "relapse"}
CLASSES = ["--labels", "outcome", "--positive", "poor", "--repeats", "1", "--permutations", "19"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GENES.to_csv("genes.csv")
    TABLE.to_csv("clinical.csv")


def discover(expression=GENES, table=TABLE, **options):
    return xt.discover(expression, "outcome", table=table, positive="poor", **QUICK | options)


def report_of(found, *results, **options):
    return html.unescape(found.report("r.html", *results, **options).read_text("utf-8"))


def printed_by(code):
    results = []
    exec(code, {"print": results.append})
    return results


def test_a_subgroups_other_patients_are_neither_unmatched_nor_unlabelled():
    found = discover(table=TABLE.reset_index(), sample_id="sample", where="er = positive")
    labels = TABLE["outcome"][TABLE["er"] == "positive"]
    assert found.signature == xt.discover(GENES, labels, positive="poor", **QUICK).signature
    assert "found only" not in repr(found)
    assert f"Excluded {labels.isna().sum()} samples with no label" in repr(found)
    analysis = found.xtile(TABLE.reset_index(), **SURVIVAL, where="size > 2")
    assert "found only" not in repr(analysis)
    assert analysis.n == (TABLE.loc[found.samples, "size"] > 2).sum()


def test_the_report_names_the_outcome_the_subgroup_and_the_files():
    tables = {"expression": xt.read_expression("genes.csv"), "table": xt.read_table("clinical.csv", id="sample")}
    found = xt.discover(**tables, **SURVIVAL, poor_before=5, good_after=10, where={"er": "positive"}, **QUICK)
    outcome = "poor (relapse = 1 with years below 5) against good (years above 10)"
    page = report_of(found)
    assert f"for {outcome}, where er = positive, in genes.csv and clinical.csv" in page
    assert f"Genes that predict {outcome}" in page
    labels = xt.signatures.prognosis_labels(TABLE, **SURVIVAL, poor_before=5, good_after=10)
    assert outcome in repr(xt.discover(GENES, labels, positive="poor", **QUICK))


def test_a_pinned_cell_is_headed_with_its_own_size():
    found = discover()
    page, size = report_of(found, cell=(9, 19)), found.grid.sizes[9, 19]
    assert size != len(found.signature.genes)
    assert "The signature has" not in page.partition("Everything that was asked")[0]
    assert f"Selected by the analyst: {size} genes. The nested AUC, " in page


def test_methods_and_sections_follow_the_log():
    found = discover()
    assert "A total of" not in report_of(found)
    assert "Further genes" not in report_of(found)
    large, small = found.within(TABLE["size"] > 2, progress=False), found.within(TABLE["size"] <= 2, progress=False)
    large.important_genes(progress=False)
    assert found.gene_list is None
    assert small.gene_list is None
    assert large.gene_list is not None
    groups = found.subgroups(TABLE[["er"]], progress=False)
    page = report_of(found, groups, found.important_genes(progress=False))
    assert "A total of 3 discoveries" in page
    assert "repeated within 2 clinical subgroups" in page
    assert page.count("Further genes were found") == page.count("not adjusted for the number of subgroups") == 1
    with pytest.raises(xt.InputError, match="list of samples"):
        large.save("work.json")


def test_the_script_gives_every_result_again():
    table = xt.read_table("clinical.csv", id="sample")
    found = xt.discover(xt.read_expression("genes.csv"), table["outcome"], positive="poor", max_genes=9, **QUICK)
    results = [found.subgroups(table[["er"]], progress=False), found.important_genes(2, progress=False)]
    expected = [found, found.signature_at((9, 19)), *results]
    assert list(map(repr, printed_by(found.code((9, 19))))) == list(map(repr, expected))


def test_saved_work_holds_no_id_and_notices_a_changed_table():
    found = discover(GENES[2:])
    found.subgroups(TABLE[["er"]], progress=False)
    found.within(TABLE["size"] > 2, "large", progress=False)
    text = found.save("work.json", cell=(9, 19)).read_text("utf-8")
    assert "sim0-" in repr(found)
    assert "sim0-" not in text + report_of(found)
    again = xt.reopen("work.json", TABLE, GENES[2:])
    assert repr(again) == repr(found)
    assert again.code() == found.code((9, 19))
    assert "Selected by the analyst" in report_of(again)
    with pytest.raises(xt.InputError, match="values differ"):
        xt.reopen("work.json", TABLE, GENES[2:] + 1)


def test_the_command_line_saves_and_reruns(capsys):
    outputs = ["--where", "er=positive", "--save-work", "work.json", "--genes", "all.csv", "--json"]
    assert main(["discover", "genes.csv", "clinical.csv", *CLASSES, *outputs]) == 0
    first = json.loads(capsys.readouterr().out)
    assert first["nested_auc"] == discover(where="er = positive").nested_auc
    assert (
        main(["rerun", "work.json", "clinical.csv", "--expression", "genes.csv", "--genes", "again.csv", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out) == first
    assert Path("again.csv").read_bytes() == Path("all.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (CLASSES[:2], "with --positive."),
        ([*CLASSES, "--min-difference", "1e9"], "within --max-genes and --min-difference"),
        (CLASSES, "intensities, use --log."),
        (["--time", "years", "--event", "relapse", "--poor-before", "9", "--good-after", "5"], "--good-after (5)"),
        (["--time", "years"], "either --labels, or --time and --event"),
    ],
)
def test_the_command_line_speaks_of_its_own_flags(capsys, arguments, expected):
    (2**GENES).to_csv("genes.csv")
    main(["discover", "genes.csv", "clinical.csv", *arguments])
    text = "".join(capsys.readouterr())
    assert expected in text
    assert not re.search(r"[a-z]_[a-z]|\w=|\(\)", text)


def test_scores_of_a_table_without_ids_come_with_their_rows():
    table = TABLE.join(GENES).sample(frac=1, random_state=0).reset_index(drop=True)
    found = xt.discover(table, "outcome", features=GENES.columns, positive="poor", where="er = positive", **QUICK)
    scores = found.score_table(None)
    assert scores["G0"].tolist() == table["G0"][scores.index - 1].tolist()
    assert scores["label"].eq(scores["outcome"]).all()
    assert scores["score"].rank().tolist() == found.nested_scores[scores.index - 1].rank().tolist()


def test_a_separate_cohort_is_logged_as_the_first_was():
    expression, table = xt.simulated_example(1)
    raw, logged = discover(2 ** (GENES + 4), log=True), discover(GENES + 4)
    markers = raw.xtile(table, 2 ** (expression + 4), **SURVIVAL), logged.xtile(table, expression + 4, **SURVIVAL)
    np.testing.assert_allclose(*(analysis.cohort.marker for analysis in markers), atol=1e-6)


def test_each_test_of_a_score_is_counted_and_a_descriptive_look_is_not():
    found, (expression, table) = discover(), xt.simulated_example(1)
    found.xtile(TABLE, **SURVIVAL)
    assert "A total of" not in repr(found.xtile(table, expression, **SURVIVAL))
    assert "A total of 2 X-tile analyses" in repr(found.xtile(table, expression, cell=(9, 19), **SURVIVAL))
