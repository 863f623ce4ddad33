"""Ids in other spellings, and raw read counts."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.data.samples.counts import are_whole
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


def laboratory(genes=20, largest=1000):
    """Whole numbers that are not read counts, and a table in which the first, large one is prognostic."""
    table = sequenced(0)[1]
    values = np.random.default_rng(0).integers(90, 110, (len(table), genes))
    values[:, 0] = largest - 20 * (table["t"] - 1) + table["poor"] * (table["t"] > 1) * -30
    return pd.DataFrame(values, table.index).add_prefix("lab"), table


def screened(values, table, **options):
    return xt.screen(values, table, time="t", event="e", cuts=1, progress=False, **options)


def test_whole_numbers_are_normalised_only_if_the_user_says_that_they_are_counts():
    values, table = laboratory()
    with pytest.raises(xt.InputError, match="raw RNA-seq read counts") as error:
        screened(values, table)
    yes, no = error.value.answers
    assert (yes.was_assumed, no.was_assumed) == (True, False)
    assert "counts per million" in repr(screened(values, table, **yes.options))
    assert screened(values, table, **no.options).query("q < 0.05").index.tolist() == ["lab0"]


@pytest.mark.parametrize(
    "values", [laboratory(genes=19)[0], laboratory(largest=999)[0], laboratory()[0].add_suffix("_at")]
)
def test_few_columns_small_numbers_and_array_probes_are_not_asked_about(values):
    assert "counts per million" not in repr(screened(values, laboratory()[1]))


@pytest.mark.parametrize(("whole", "expected"), [(12, True), (11, False)])
def test_counts_are_whole_in_60_per_cent_of_the_cells(whole, expected):
    assert are_whole(laboratory()[0] + 0.5 * (np.arange(20) >= whole)) == expected


@pytest.mark.parametrize("tool", ["HTSeq", "STAR", "featureCounts"])
def test_a_file_that_declares_counts_is_normalised_unasked(tool, tmp_path):
    counts, table = sequenced(0)
    in_rows = counts.T.rename({"__no_feature": "N_unmapped"} if tool == "STAR" else {}).rename_axis("Geneid")
    if tool == "featureCounts":
        annotation = pd.DataFrame({"Chr": "chr1", "Start": 1, "End": 900, "Strand": "+", "Length": 900}, in_rows.index)
        in_rows = annotation.join(in_rows)[:-1]
    in_rows.to_csv(tmp_path / "counts.tsv", sep="\t")
    read = xt.read_expression(tmp_path / "counts.tsv")
    assert "counts per million" in repr(screened(read, table))
    assert "counts per million" not in repr(screened(np.log2(read + 1), table))
    with pytest.raises(xt.InputError, match="raw RNA-seq read counts") as error:
        screened(read.iloc[:, :5], table)
    assert [answer.options for answer in error.value.answers if answer.was_assumed] == [{"counts": "no"}]


@pytest.mark.parametrize("task", ["discover", "replicate", "validate", "transfer"])
def test_every_task_that_asks_about_counts_takes_the_answer(task):
    declared, table = sequenced(0, effect=4)
    new, truth = sequenced(1, effect=4)
    found = xt.discover(declared, "poor", table=table, **QUICK)
    run = {
        "discover": lambda values, **answer: xt.discover(values, "poor", table=truth, **QUICK, **answer).signature,
        "replicate": lambda values, **answer: screened(declared, table).replicate(values, truth, top=2, **answer),
        "validate": lambda values, **answer: found.validate(values, truth, labels="poor", random_sets=19, **answer),
        "transfer": lambda values, **answer: transfer(found.signature, values, **answer),
    }[task]
    undeclared = new.drop(columns="__no_feature")
    with pytest.raises(xt.InputError, match="raw RNA-seq read counts") as error:
        run(undeclared)
    pd.testing.assert_frame_equal(run(undeclared, **error.value.answers[0].options).to_frame(), run(new).to_frame())


def test_the_classifier_asks_about_counts_and_normalises_new_samples_alike():
    counts, table = sequenced(0, effect=4)
    genes = counts.drop(columns="__no_feature")
    with pytest.raises(xt.InputError, match="raw RNA-seq read counts"):
        xt.ADAClassifier().fit(genes, table["poor"])
    model = xt.ADAClassifier(counts="yes", repeats=1).fit(genes, table["poor"])
    np.testing.assert_allclose(model.decision_function(genes * 7), model.signature_.score(genes))
    assert xt.ADAClassifier(counts="no", repeats=1).fit(genes, table["poor"]).signature_.counted_genes == 0
