import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import xtile_widget as xt
from tests.cutpoints.second_cohorts import GENES, SYMBOLS, cohort, other_platform
from tests.widgets.using import is_shown
from xtile_widget.cli import main
from xtile_widget.widgets.app.app import App

FIRST, SECOND = cohort(1), cohort(3)
OTHER_NAMES = {"time": "months", "event": "status"}
# From replication.R: the groups' sizes, survdiff's P, and coxph's ratio with its interval.
FROM_R = {
    "p0": ((107, 43), 3.9616302e-07, 2.9755296, 1.9357200, 4.5738931),
    "p1": ((51, 99), 2.0242705e-05, 0.43155013, 0.28991596, 0.64237758),
    "p2": ((37, 98), 0.11564669, 0.69519904, 0.44621442, 1.08311537),
}


def screen(data=FIRST, **options):
    outcome = {} if "outcome" in options else {"time": "years", "event": "died"}
    return xt.screen(*data, permutations=199, progress=False, **outcome | options)


def replicate(hits, *tables, **options):
    return hits.replicate(*tables, progress=False, **options)


@pytest.fixture(scope="module")
def hits():
    return screen(symbols=SYMBOLS)


def test_symbols_change_no_figure(hits):
    assert hits.drop(columns="symbol").equals(screen())
    assert hits["symbol"].to_dict() == SYMBOLS
    assert "analysis of GENE1 (p1) against years" in repr(hits.analysis("GENE1"))
    assert hits.with_symbols(None).columns[0] == "statistic"
    with pytest.raises(xt.InputError, match="names none of the expression file's features"):
        screen(symbols={"other": "ESR1"})


def test_another_platform_agrees_with_r():
    result = replicate(screen(strata="site", symbols=SYMBOLS), *other_platform(), **OTHER_NAMES)
    table = result.to_frame()
    for marker, (sizes, *figures) in FROM_R.items():
        assert table.loc[marker, "sizes"] == sizes
        assert table.loc[marker, ["p", "hazard_ratio", "lower", "upper"]].tolist() == pytest.approx(figures, rel=1e-6)
    assert table["q"].tolist() == pytest.approx(false_discovery_control(table["p"]))
    assert table["agrees"].to_dict() == {"p0": True, "p1": True, "p2": False}
    assert "transferred by percentile" in repr(result)
    assert "Measured by" in result.readable_frame()


def test_a_few_events_in_a_small_group_are_no_replication():
    found = screen(features=["p0"])
    expression, table = SECOND
    order = np.argsort(-expression["p0"].to_numpy())
    # Two of the five highest die, and 12 of the 145 others: Fisher's exact P is 0.07.
    died = np.isin(np.arange(150), [*order[:2], *order[-12:]])
    values = pd.DataFrame({"p0": np.where(np.isin(np.arange(150), order[:5]), 9.0, -9.0)}, table.index)
    second = pd.DataFrame({"years": np.where(died, 1, 2), "died": died * 1}, table.index)
    row = replicate(found, values, second, carry="value").to_frame().iloc[0]
    assert row["agrees"]
    assert row["statistic"] > 3.84
    assert 0.05 < row["q"] <= row["q_cautious"]
    assert not row["replicates"]


def test_a_strong_reversal_does_not_replicate(hits):
    table = replicate(hits, -SECOND[0], SECOND[1]).to_frame()
    assert (table["q"] < 0.01).all()
    assert not table["replicates"].any()


@pytest.mark.parametrize(
    "options",
    [
        {"cuts": 2},
        {"adjust_for": "age"},
        {"treatment": "treated", "min_group": 0.3},
        {"event": "cause", "event_value": 1, "competing_value": 2},
        {"outcome": "level"},
        {"outcome": "response"},
        {"where": "site = a", "max_time": 2},
    ],
    ids=str,
)
def test_each_question_gives_what_a_single_marker_gives(options):
    found = screen(features=["p0"], **options)
    row = replicate(found, *SECOND, top=1, carry="value").to_frame().iloc[0]
    single = found.analysis("p0").validate(SECOND[1].join(SECOND[0]), cuts=options.get("cuts", 1))
    groups = single.validation.groups
    assert (row["cuts"], row["sizes"], row["agrees"]) == (single.cuts, single.validation.sizes, not single.is_reversed)
    assert row["p"] == pytest.approx(single.p)
    if "outcome" in options:
        assert row["difference"] == pytest.approx(groups[1].mean - groups[0].mean)
    else:
        assert row["hazard_ratio"] == pytest.approx(groups[-1].hazard_ratio)


def test_values_are_carried_only_on_one_scale(hits):
    expression, table = SECOND
    same = replicate(hits, expression, table).to_frame()
    assert same["cuts"].to_dict() == hits["cuts"].iloc[:3].to_dict()
    forced = replicate(hits, expression, table, carry="percentile").to_frame()
    for moved in (expression + 0.7, np.exp(expression), expression * 3):
        carried = replicate(hits, moved, table).to_frame()
        assert carried[["p", "sizes", "carried_as"]].equals(forced[["p", "sizes", "carried_as"]])
    assert forced["sizes"].to_dict() == hits["sizes"].iloc[:3].to_dict()
    with pytest.raises(xt.InputError, match=r"fewer than 5 patients in a group\. Try carry='percentile'"):
        replicate(hits, expression + 9, table, carry="value")


def test_levels_go_by_their_labels():
    def graded(data, labels):
        codes = np.digitize(data[0]["p0"], [-0.5, 0.5])
        return data[1].assign(grade=pd.Categorical(np.array(["low", "mid", "top"])[codes], labels, ordered=True))

    found = screen([graded(FIRST, ["low", "mid", "top"])], features=["grade"])
    second = graded(SECOND, ["none", "low", "mid", "top"])
    row = replicate(found, second).to_frame().iloc[0]
    assert row["cuts"] == found["cuts"].iloc[0]
    assert row["sizes"][0] == (second["grade"] <= row["cuts"][0]).sum()


def test_a_gene_is_measured_by_its_widest_probe(hits):
    expression, table = SECOND
    probes = pd.DataFrame({"a": expression["p0"], "b": 2 * expression["p4"], "c": 5 * expression["p0"], "d": 1.0})
    symbols = {"a": "Gene0", "b": "GENE0", "c": "GENE0 /// OTHER", "d": "GENE1"}
    result = replicate(hits, probes, table, symbols=symbols).to_frame()
    assert result.loc["p0", "second_marker"] == "b"
    assert result.loc["p0", "q"] == result.loc["p0", "p"]
    assert result.loc["p1", "skipped"] == "It does not vary in the second cohort."
    assert result.loc["p2", "skipped"] == "The second cohort does not measure it."


def test_a_coding_stays_with_its_column():
    alive = [(each[0], each[1].assign(alive=1 - each[1]["died"])) for each in (FIRST, SECOND)]
    found = screen(alive[0], event="alive", event_value=0)
    assert replicate(found, *alive[1], event="died").to_frame().equals(replicate(found, *alive[1]).to_frame())


def test_refusals_name_their_cause(hits):
    renamed = [each.rename(index=lambda name: name[::-1]) for each in FIRST]
    coded = SECOND[1].assign(response=SECOND[1]["response"].map({"yes": "A", "no": "B"}))
    cases = [
        (hits, FIRST, {}, "shares 150 of .* by their ids"),
        (hits, (np.exp(renamed[0]), renamed[1][["years", "died"]]), {}, "with the training cohort"),
        (hits, SECOND, {"max_q": 1e-6}, "no hit to replicate: no marker has q ≤ 1e-06"),
        (hits.with_symbols(None), other_platform(), OTHER_NAMES, "None of the hits .* gene symbols"),
        (hits, SECOND, {"adjust_for": "age"}, "survival alone, and the second for survival with"),
        (screen(max_time=2, symbols=SYMBOLS), other_platform(), OTHER_NAMES, "second cohort's unit with max_time"),
        (screen(outcome="response"), (SECOND[0], coded), {}, "coded differently.* with event_value"),
    ]
    for found, tables, options, words in cases:
        with pytest.raises(xt.InputError, match=words):
            replicate(found, *tables, **options)


def test_a_few_patients_are_known_again_by_their_profiles():
    first, (expression, table) = cohort(4, 60, genes=80), cohort(5, 60, genes=80)
    found = screen(first)
    assert replicate(found, expression, table, top=3).tested == 3
    expression.iloc[:2] = first[0].iloc[:2] + np.random.default_rng(0).normal(0, 0.2, (2, 80))
    with pytest.raises(xt.InputError, match=r"shares 2 of .* Remove '5-0x', '5-1x'\."):
        replicate(found, 2**expression, table, top=3)


def test_the_command_its_script_and_its_saved_work(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, table in zip("abc", (*FIRST, pd.concat(other_platform(), axis=1)), strict=True):
        table.to_csv(f"{name}.csv")
    pd.Series(SYMBOLS).to_csv("symbols.csv", header=False)
    command = "screen a.csv b.csv --time years --event died --permutations 199 --symbols symbols.csv --replicate c.csv"
    assert main([*command.split(), "--out=hits.csv"]) == 1
    assert "Replication: There is no column" in capsys.readouterr().err
    assert pd.read_csv("hits.csv")["symbol"].tolist()[:3] == GENES[:3]
    second = "--second-time months --second-event status --json --replication-out r.csv --save-work work.json"
    assert main(f"{command} {second}".split()) == 0
    rows = json.loads(capsys.readouterr().out)["replication"]["markers"]
    assert [row["replicates"] for row in rows] == pd.read_csv("r.csv")["replicates"].tolist() == [True, True, False]

    again = xt.reopen("work.json", xt.read_table("b.csv"), xt.read_expression("a.csv"))
    assert "replication 1, as saved: 2 of 3 hits tested replicate against months" in repr(again)
    again = again.with_symbols(xt.read_symbols("symbols.csv"))
    result = replicate(again, xt.read_table("c.csv"), top=2, **OTHER_NAMES)
    exec(again.code(), {})
    assert repr(result) in capsys.readouterr().out


def test_the_app_never_shows_a_stale_replication():
    app = App()
    page = app.screen
    page.files.expression.use("genes", FIRST[0])
    page.files.clinical.use("patients", FIRST[1][["years", "died"]])
    page.run()
    app.wait()
    explorer, searched = page.explorer, page.explorer.screen.table
    page.files.symbols.file.use("symbols", pd.Series(SYMBOLS, name="symbol").rename_axis("probe").reset_index())
    assert page.is_current
    assert explorer.screen.table is searched
    assert json.loads(explorer.list.table["cells"])[0][0] == "GENE0 (p0)"

    pane = explorer.replication
    pane.files.clinical.use("second", pd.concat(other_platform(), axis=1))
    changes = [
        lambda: setattr(pane.fields["top"], "value", "3"),
        lambda: setattr(pane.form.fields["max_time"], "value", "24"),
        page.files.symbols.file.remove,
    ]
    for change in changes:
        pane.run()
        app.wait()
        assert "2 of 3 hits tested replicate" in pane.heading.value, pane.task.alert.value
        assert is_shown(pane)
        change()
        assert not is_shown(pane)
    assert "replication 3: 2 of 3" in explorer.heading.value
    app.wait()
    app.close()
