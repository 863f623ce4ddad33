"""A table with a MultiIndex either gives the usual result, or is refused with the cause and the remedy."""

from types import SimpleNamespace

import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget import signatures

SURVIVAL = {"time": "years", "event": "relapse"}
QUICK = {"repeats": 1, "permutations": 19, "progress": False, **SURVIVAL}
FEATURES = ["G0", "G1", "G2"]


def row_levels(table):
    return table.set_axis(pd.MultiIndex.from_product([table.index, ["site"]]))


def column_levels(table):
    return table.set_axis(pd.MultiIndex.from_product([table.columns, ["value"]]), axis=1)


@pytest.fixture(scope="module")
def given():
    (genes, clinical), (new_genes, new_clinical) = (xt.simulated_example(seed) for seed in (0, 1))
    genes, new_genes = genes.iloc[:, :30], new_genes.iloc[:, :30]
    found = xt.discover(genes, clinical, **QUICK)
    return SimpleNamespace(
        genes=new_genes,
        clinical=new_clinical,
        both=new_genes.join(new_clinical),
        analysis=xt.XTile(genes.join(clinical), "G0", **SURVIVAL),
        hits=xt.screen(genes, clinical, progress=False, **SURVIVAL),
        found=found,
        scores=found.signature.score(new_genes),
    )


# Each gets the data, and a function that adds the levels to one table.
ONE_TABLE = {
    "XTile": lambda g, add: xt.XTile(add(g.both), "G0", **SURVIVAL).groups(cuts=1)["G0_group"],
    "XTile.validate": lambda g, add: [g.analysis.validate(add(g.both), cuts=1).p],
    "add_groups": lambda g, add: g.analysis.best(cuts=1).add_groups(add(g.both)).iloc[:, -1],
    "study": lambda g, add: xt.study(add(g.both), ["G0", "G1"], **SURVIVAL, permutations=19).score(add(g.both)),
    "screen": lambda g, add: xt.screen(add(g.both), features=FEATURES, progress=False, **SURVIVAL)["statistic"],
    "replicate": lambda g, add: g.hits.replicate(add(g.both), top=2, progress=False).to_frame().index,
    "discover": lambda g, add: xt.discover(add(g.both), features=list(g.genes), **QUICK).score_table(None).shape,
    "validate": lambda g, add: g.found.validate(add(g.both), progress=False, **SURVIVAL).scores,
    "score": lambda g, add: g.found.signature.score(add(g.genes)),
    "transfer": lambda g, add: signatures.transfer(g.found.signature, add(g.genes)).scores,
    "horizon_labels": lambda g, add: signatures.horizon_labels(add(g.clinical), **SURVIVAL, horizon=5).isna(),
}
JOINED = {
    "screen, genes": lambda g, add: xt.screen(add(g.genes), g.clinical, **SURVIVAL),
    "screen, genes in rows": lambda g, add: xt.screen(add(g.genes.T), g.clinical, **SURVIVAL),
    "screen, clinical": lambda g, add: xt.screen(g.genes, add(g.clinical), **SURVIVAL),
    "replicate, genes": lambda g, add: g.hits.replicate(add(g.genes), g.clinical, top=2),
    "replicate, clinical": lambda g, add: g.hits.replicate(g.genes, add(g.clinical), top=2),
    "discover, genes": lambda g, add: xt.discover(add(g.genes), g.clinical, **QUICK),
    "discover, clinical": lambda g, add: xt.discover(g.genes, add(g.clinical), **QUICK),
    "validate, genes": lambda g, add: g.found.validate(add(g.genes), g.clinical, **SURVIVAL),
    "validate, clinical": lambda g, add: g.found.validate(g.genes, add(g.clinical), **SURVIVAL),
    "xtile, genes": lambda g, add: g.found.xtile(g.clinical, add(g.genes)),
    "xtile, clinical": lambda g, add: g.found.xtile(add(g.clinical), g.genes),
    "score, genes in rows": lambda g, add: g.found.signature.score(add(g.genes.T)),
    "transfer, genes in rows": lambda g, add: signatures.transfer(g.found.signature, add(g.genes.T)),
    "validate_scores": lambda g, add: signatures.validate_scores(g.scores, add(g.clinical), **SURVIVAL, horizons=5),
    "added_value": lambda g, add: signatures.added_value(g.scores, add(g.clinical), **SURVIVAL, clinical="size"),
}


@pytest.mark.parametrize("name", ONE_TABLE)
def test_levels_of_rows_change_nothing_where_no_rows_are_matched(given, name):
    assert list(ONE_TABLE[name](given, row_levels)) == list(ONE_TABLE[name](given, lambda table: table))


@pytest.mark.parametrize("name", JOINED)
def test_levels_of_rows_are_refused_where_rows_are_matched(given, name):
    with pytest.raises(xt.InputError, match=r"is a MultiIndex.*index\.get_level_values"):
        JOINED[name](given, row_levels)


@pytest.mark.parametrize("name", ONE_TABLE | JOINED)
def test_levels_of_columns_are_refused(given, name):
    with pytest.raises(xt.InputError, match=r"columns are a MultiIndex.*columns\.get_level_values"):
        (ONE_TABLE | JOINED)[name](given, column_levels)


def test_levels_are_refused_in_a_table_of_symbols_and_in_a_list_of_genes(given):
    directions = pd.Series(["up", "down"] * 5, given.genes.columns[:10])
    with pytest.raises(xt.InputError, match="table of symbols is a MultiIndex"):
        given.hits.with_symbols(row_levels(directions))
    with pytest.raises(xt.InputError, match="list of genes is a MultiIndex"):
        signatures.transfer(row_levels(directions), given.genes)


def test_the_classifier_takes_levels_on_both_axes(given):
    def scores(genes):
        return xt.ADAClassifier(repeats=1).fit(genes, given.clinical["relapse"]).decision_function(genes).tolist()

    assert scores(row_levels(column_levels(given.genes))) == scores(given.genes)
