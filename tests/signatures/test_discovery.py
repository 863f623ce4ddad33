import subprocess
import sys
from dataclasses import FrozenInstanceError, dataclass

import joblib
import numpy as np
import pandas as pd
import pytest

from support.signature_cohorts import QUICK, nki295, replicate, simulate
from xtile_widget import Discovery, InputError, discover
from xtile_widget.core.execution.stopping import Cancelled


@pytest.fixture(scope="module")
def data():
    return simulate(0, samples=80, genes=300, planted=12, shift=1.5)


@pytest.fixture(scope="module")
def found(data):
    return discover(*data, permutations=39, progress=False)


def numbers(found):
    return found.nested_auc, found.nested_se, found.p, found.signature, found.grid.auc.tolist()


def test_noise_gives_chance_and_seldom_a_signature():
    runs = [discover(*simulate(seed, samples=40, genes=60), seed=seed, **QUICK) for seed in range(100)]
    # Three standard errors of 100 data sets.
    assert np.mean([run.nested_auc for run in runs]) == pytest.approx(0.5, abs=0.035)
    assert sum(run.signature is not None for run in runs) <= 11
    assert np.mean([run.p for run in runs]) == pytest.approx(0.525, abs=0.09)
    quiet = next(run for run in runs if run.signature is None)
    assert quiet.cell is None
    assert quiet.to_frame().empty
    assert quiet.important_genes().genes == []
    assert "no signature" in repr(quiet)


@pytest.mark.parametrize(("shift", "share"), [(1.2, 1), (3, 1 / 3)])
def test_planted_genes_are_found(shift, share):
    expression, labels = simulate(0, samples=120, genes=2000, planted=10, shift=shift, share=share)
    found = discover(expression, labels, **QUICK | {"repeats": 3})
    planted = set(expression.columns[:10])
    assert len(planted & set(found.signature.genes)) >= max(4, 0.7 * len(found.signature.genes))
    assert found.nested_auc > 0.8
    assert len(planted & set(found.important_genes().genes)) >= 8


def test_replicates_do_not_pass_for_signal_when_grouped():
    cohorts = [replicate(*simulate(seed, samples=30, genes=100), seed) for seed in range(12)]
    grouped = [discover(x, y, groups=patients, **QUICK) for x, y, patients in cohorts]
    assert np.mean([discover(x, y, **QUICK).nested_auc for x, y, _ in cohorts]) > 0.75
    assert np.mean([run.nested_auc for run in grouped]) < 0.62
    assert sum(run.signature is not None for run in grouped) <= 2


def test_row_order_and_workers_change_nothing(data, found):
    expression, labels = data
    for workers in (1, 3):
        with joblib.parallel_config(n_jobs=workers):
            again = discover(expression.sample(frac=1, random_state=workers), labels[::-1], permutations=39)
        assert numbers(again) == numbers(found)
    assert numbers(discover(*data, permutations=39, seed=1)) != numbers(found)


def test_a_table_without_ids_gives_one_answer_in_any_row_order(data):
    table = (data[0].iloc[:, :4] > 8.7).astype(int).assign(case=data[1])
    tables = (table.sample(frac=1, random_state=seed).reset_index(drop=True) for seed in range(2))
    first, second = (discover(each, "case", features=table.columns[:4], **QUICK) for each in tables)
    assert numbers(first) == numbers(second)


def test_progress_rises_to_one_and_can_stop_the_work(data):
    shares = []
    discover(*data, permutations=19, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len(set(shares)) > 5

    def stop(share):
        if share > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        discover(*data, progress=stop)


def area(roc):
    return np.trapezoid(roc["true_positive_rate"], roc["false_positive_rate"])


def test_a_cell_agrees_with_the_grid(found):
    grid = found.grid
    for cell in [found.cell, (0, 0), (9, 19), (3, 7)]:
        genes = grid.genes(cell)
        assert len(genes) == grid.sizes[cell]
        assert (genes["separation"] >= grid.separation_thresholds[cell[1]]).all()
        assert area(grid.roc(cell)) == pytest.approx(grid.auc[cell])
    pinned = grid.signature(found.cell)
    assert pinned.terms == found.signature.terms
    assert "selected by the analyst" in repr(pinned)
    assert not found.signature.pinned
    assert grid.scores(found.cell).groupby(found.labels).mean().is_monotonic_increasing
    with pytest.raises(InputError, match="row must be"):
        grid.genes((10, 0))


def test_the_outer_folds_are_reported(data, found):
    assert area(found.roc()) == pytest.approx(found.nested_auc)
    assert found.nested_scores.index.equals(data[0].index)
    assert ((found.nested_scores > 0) == data[1]).mean() > 0.85
    top = found.frequency.index[0]
    chosen = [top in data[0].columns[fold.genes] for fold in found.outer_folds]
    assert found.frequency[top] == np.mean(chosen) > 0.5
    with pytest.raises(FrozenInstanceError):
        found.p = 0


def test_limits_that_no_gene_meets_give_no_signature(data):
    found = discover(*data, min_difference=50, **QUICK)
    assert (found.signature, found.nested_auc, found.p) == (None, 0.5, 1)
    assert (found.grid.auc == 0.5).all()
    assert "min_difference" in repr(found)


def test_rounds_remove_what_they_found(data, found):
    listed = found.important_genes()
    table = listed.to_frame()
    assert table.index[table["round"] == 1].tolist() == found.signature.genes
    assert table.index.is_unique
    assert len(listed.rounds) > 1
    assert "no signal" in listed.stopped
    assert table.equals(table.sort_values(["round", "separation"], ascending=[True, False], kind="stable"))
    second = discover(data[0].drop(columns=found.signature.genes), data[1], permutations=39)
    assert table.index[table["round"] == 2].tolist() == second.signature.genes
    assert "max_rounds" in found.important_genes(max_rounds=1).stopped


def test_subgroups_equal_discoveries_on_their_own_rows(data):
    expression, labels = data
    clinical = pd.DataFrame({"er": np.arange(80) // 40, "site": ["a"] * 74 + ["b"] * 5 + [None]}, labels.index)
    groups = discover(*data, **QUICK).subgroups(clinical[::-1])
    table = groups.to_frame()
    assert table["n"].to_dict() == {
        "all": 80, "er = 0": 40, "er = 1": 40, "site = a": 74, "site = b": 5,
        "er = 0, site = a": 40, "er = 1, site = a": 34, "er = 1, site = b": 5,
    }  # fmt: skip
    assert numbers(groups["er = 1"]) == numbers(discover(expression, labels[clinical["er"] == 1], **QUICK))
    assert "needs 7" in table.loc["site = b", "skipped"]
    assert "Skipped site = b" in repr(groups)


def test_a_rerun_keeps_the_subclass_and_works_without_ids(data):
    @dataclass(frozen=True, eq=False, repr=False)
    class Richer(Discovery):
        pass

    table = data[0].assign(case=data[1]).reset_index(drop=True)
    found = Richer(**vars(discover(table, "case", features=data[0].columns, **QUICK)))
    part = found.within(table["g99"] > 8, "g99 high")
    assert type(part) is Richer
    assert set(part.samples) == set(table.index[table["g99"] > 8])
    assert "in g99 high" in repr(part)


def test_nki295_has_the_papers_groups_and_about_its_auc():
    expression, table, labels = nki295()
    assert labels.fillna("").tolist() == table["ada_class"].fillna("").tolist()
    groups = discover(expression, labels, positive="poor", **QUICK | {"repeats": 3}).subgroups(table[["er", "node"]])
    paper = {
        "all": [68, 78],
        "er = 1": [57, 50],
        "node = 1": [30, 34],
        "node = 0": [38, 44],
        "er = 1, node = 1": [26, 24],
    }
    assert groups.to_frame().loc[list(paper), ["controls", "cases"]].to_numpy().tolist() == list(paper.values())
    assert groups["all"].nested_auc > 0.73 - 2 * 0.04


def test_importing_the_package_leaves_slow_libraries_alone():
    code = "import sys, xtile_widget.signatures; print({'sklearn', 'lifelines', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
