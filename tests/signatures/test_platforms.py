import numpy as np
import pandas as pd
import pytest

from support.shared_data import shared_table
from support.signature_cohorts import YEAR, nki295, simulate
from xtile_widget import InputError, discover
from xtile_widget.signatures import log_intensities, transfer, validate_scores

TARGET = simulate(0, samples=30, genes=12)[0]
GENES = pd.Series(["up"] * 5 + ["down"] * 4, ["g0", "gone", "g1", "g2", "g3", "g4", "g5", "lost", "g6"])


def test_the_score_is_up_minus_down_with_equal_numbers_of_each():
    moved = transfer(GENES, TARGET)
    expected = TARGET[["g0", "g1", "g2"]].sum(axis=1) - TARGET[["g4", "g5", "g6"]].sum(axis=1)
    np.testing.assert_allclose(moved.scores, expected, atol=1e-12)
    assert moved.coverage.to_numpy().tolist() == [[5, 4, 3], [4, 3, 3]]
    assert moved.table.loc[["gone", "g3"], "fate"].tolist() == ["absent", "spare"]
    assert moved.markers["G4"].equals(-TARGET["g4"])
    assert "'gone', 'lost'" in repr(moved)
    assert transfer(GENES, TARGET.T).scores.equals(moved.scores)


def test_the_probe_with_the_widest_iqr_stands_for_its_gene():
    target = TARGET.assign(wide=3 * TARGET["g9"] - 16, outlier=np.r_[25.0, np.full(29, 8.0)])
    symbols = {"g0": "a", "wide": "A ", "outlier": "A", "g1": "B", "g2": None}
    genes = pd.Series(["up", "up", "up", "down"], ["p1", "p2", "p3", "p4"])
    moved = transfer(
        genes, target, source_symbols={"p1": "A", "p2": "A", "p4": "B"}, target_symbols=symbols, per_direction=1
    )
    assert moved.table["fate"].tolist() == ["used", "repeated", "no symbol", "used"]
    assert moved.scores.tolist() == (target["wide"] - target["g1"]).tolist()


def test_too_few_genes_are_an_error_that_lists_date_like_names():
    with pytest.raises(InputError, match=r"4 of the 5 up genes and 2 of the 4 down genes.*'2-Sep'"):
        transfer(GENES, TARGET.rename(columns={"g6": "2-Sep"}))


def test_a_missing_value_gives_no_score():
    moved = transfer(GENES, TARGET.assign(g0=TARGET["g0"].shift()))
    assert moved.scores.isna().sum() == 1
    assert "no score for 1 sample" in repr(moved)


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [(2**TARGET, "log_intensities"), (np.log2(TARGET), "logged twice"), (TARGET.clip(lower=40), "floored at 40")],
)
def test_the_wrong_scale_is_refused(spoilt, message):
    with pytest.raises(InputError, match=message):
        transfer(GENES, spoilt)


def test_intensities_are_floored_and_logged_once():
    logged = log_intensities(pd.DataFrame({"a": [-5, 40, 1024, np.nan]}))
    np.testing.assert_allclose(logged["a"], [np.log2(40), np.log2(40), 10, np.nan])
    for already in (TARGET, TARGET.clip(lower=40)):
        with pytest.raises(InputError, match="already logs"):
            log_intensities(already)


def test_genes_found_on_agilent_predict_on_affymetrix():
    expression, table, labels = nki295()
    genes = discover(expression, labels[table["node"] == 0], positive="poor").important_genes(max_rounds=3)
    vdx = shared_table("vdx150", index_col="sample")
    moved = transfer(
        genes,
        vdx.iloc[:, 6:],
        source_symbols=shared_table("agilent_hu25k_probes", index_col="probe")["symbol"],
        target_symbols=shared_table("hgu133a_probes", index_col="probe")["symbol"],
    )
    checked = validate_scores(moved, vdx, time="t.dmfs", event="e.dmfs", horizons=5 * YEAR).to_frame()
    assert len(checked) == 1 + len(moved.genes)
    assert checked["auc"].iloc[0] > 0.5
