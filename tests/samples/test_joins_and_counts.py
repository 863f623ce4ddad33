"""Ids in other spellings, and raw read counts."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.data.samples.ids import join_on_ids
from xtile_widget.signatures import Signature, transfer

QUICK = {"permutations": 19, "repeats": 1, "folds": 3, "progress": False}


def join(left, right):
    joined = join_on_ids(pd.Index(left), pd.Index(right), ("expression table", "clinical table"))
    return [(left[a], right[b]) for a, b in zip(joined.left, joined.right, strict=True)], " ".join(joined.notes)


@pytest.mark.parametrize(
    ("left", "right", "said"),
    [
        ("TCGA-AB-0001-01A-11R-A000-07", "TCGA-AB-0001", "first 12"),
        ("TCGA.AB.0001.01A", "tcga-ab-0001-01", "first 15"),
        ("X17.b", "17-b", "as R rewrites"),
        ("ENSG00000141510.11", "ENSG00000141510.18", "without their versions"),
    ],
)
def test_ids_are_joined_in_other_spellings(left, right, said):
    pairs, notes = join([left], [right])
    assert pairs == [(left, right)]
    assert said in notes


def test_a_patient_is_joined_to_the_primary_tumour_and_never_to_normal_tissue():
    samples = ["TCGA-AB-0001-11A", "TCGA-AB-0001-06A", "TCGA-AB-0001-01A", "TCGA-AB-0002-11A"]
    pairs, notes = join(samples, ["TCGA-AB-0001", "TCGA-AB-0002"])
    assert pairs == [("TCGA-AB-0001-01A", "TCGA-AB-0001")]
    assert "2 samples of normal tissue" in notes
    assert "1 additional sample" in notes


def test_ids_that_differ_only_in_punctuation_stay_apart():
    pairs, notes = join(["a-1", "a.1", "b"], ["a.1", "c"])
    assert pairs == [("a.1", "a.1")]
    assert notes == "Excluded 2 samples found only in the expression table: 'a-1', 'b'."


def sequenced(seed, effect=1.0, n=40):
    """Depth follows survival. Only `effect`, on three genes, is biology."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"S{seed}-{number}" for number in range(n)], name="id")
    table = pd.DataFrame({"t": rng.permutation(n) + 1, "e": 1, "poor": np.arange(n) % 2}, ids)
    means = np.outer(table["t"] + 5, np.linspace(20, 200, 30)) * rng.lognormal(0, 0.2, (n, 30))
    means[table["poor"] == 1, :3] *= effect
    genes = [f"ENSG{number:011}.{seed + 1}" for number in range(30)]
    return pd.DataFrame(rng.poisson(means), ids, genes).assign(__no_feature=rng.integers(1, 10**6, n)), table


def test_a_screen_allows_for_depth():
    counts, table = sequenced(0)
    options = {"time": "t", "event": "e", "cuts": 1, "progress": False}
    hits = xt.screen(counts.T, table, **options)
    assert len(hits) == 30
    assert "counts per million" in repr(hits)
    genes = counts.iloc[:, :30]
    by_hand = xt.screen(np.log2(genes.div(genes.sum(axis=1), axis=0) * 1e6 + 1), table, **options)
    pd.testing.assert_frame_equal(pd.DataFrame(hits), pd.DataFrame(by_hand))
    assert hits.analysis(hits.index[0]).best(cuts=1).statistic == pytest.approx(hits["statistic"].iloc[0])
    assert (xt.screen(counts, table, counts=False, **options)["q"] < 0.05).all()
    assert "counts per million" not in repr(xt.screen(genes.clip(upper=300).add_prefix("H "), table, **options))


def test_a_signature_scores_new_counts_as_it_was_found(tmp_path):
    counts, table = sequenced(0, effect=4)
    found = xt.discover(counts, "poor", table=table, **QUICK)
    signature = Signature.load(found.signature.save(tmp_path / "signature.json"))
    new, truth = sequenced(1, effect=4)
    scores = signature.score(new.T)
    assert ((scores > 0) == truth["poor"]).mean() > 0.9
    assert "Ensembl versions" in scores.attrs["notes"][0]
    np.testing.assert_allclose(signature.score(new.head(1) * 7), scores.head(1))
    assert found.xtile(truth, new, time="t", event="e").n == 40
    with pytest.raises(xt.InputError, match=r"neither counts nor normalised|not on the signature's scale"):
        found.signature.score(np.log2(counts + 1))
    with pytest.raises(xt.InputError, match="counts of all genes"):
        signature.score(new.iloc[:, :5])


def test_genes_are_transferred_to_counts_of_another_ensembl_version():
    counts = sequenced(0)[0]
    genes = pd.Series(["up", "down"] * 3, counts.columns[:6])
    moved = transfer(genes, sequenced(1)[0].T)
    assert len(moved.genes) == 6
    assert "counts per million" in str(moved)
