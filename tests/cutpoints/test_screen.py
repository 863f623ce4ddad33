import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import xtile_widget as xt
from support.cohorts import SURVIVAL, analyse, simulate
from xtile_widget.core.execution.stopping import Cancelled
from xtile_widget.cutpoints.limits import limits_for


def study(n=150, genes=4, seed=0):
    """Continuous, zero-inflated, counted and partly missing markers, some related to the outcome."""
    rng, table = np.random.default_rng(seed), simulate(seed, n, lambda x: 1.5 * x)
    table.index = pd.Index([f"s{row}" for row in range(n)], name="sample")
    values = rng.normal(size=(4, genes, n)) + np.linspace(0, 2.5, genes)[:, None] * table["x"].to_numpy()
    kinds = {
        "plain": values[0],
        "zeros": np.maximum(values[1] - 0.6, 0),
        "counts": np.round(values[2] * 2),
        "gaps": np.where(rng.uniform(size=values[3].shape) < 0.3, np.nan, values[3]),
    }
    columns = {f"{kind}{gene}": rows[gene] for kind, rows in kinds.items() for gene in range(genes)}
    return pd.DataFrame(columns, table.index), table


@pytest.mark.parametrize("cuts", [1, 2])
@pytest.mark.parametrize(
    "options",
    [SURVIVAL, SURVIVAL | {"strata": "site", "min_events": 8, "max_time": 1}, {"outcome": "y", "min_group": 0.05}],
)
def test_each_row_is_that_markers_own_analysis(cuts, options):
    expression, table = study()
    hits = xt.screen(expression, table, cuts=cuts, **options)
    assert hits["skipped"].isna().all()
    assert hits["p"].is_monotonic_increasing
    np.testing.assert_allclose(hits["q"], false_discovery_control(hits["p"]))
    for row in hits.itertuples():
        test = xt.XTile(table.join(expression), row.Index, **options).test(cuts, 3999, seed=1)
        best = test.division
        assert (row.cuts, row.sizes) == (best.cuts, best.sizes)
        assert row.statistic == pytest.approx(best.statistic, rel=1e-12)
        error = np.sqrt(max(row.p, test.p) * (1 / row.permutations + 1 / 3999))
        assert abs(row.p - test.p) <= 0.1 * test.p + 3 * error
        if "outcome" in options:
            assert row.difference == pytest.approx(best.groups[-1].mean - best.groups[0].mean)
        else:
            assert row.hazard_ratio == pytest.approx(best.hazard_ratios[-1])


def test_noise_holds_its_level_and_one_planted_gene_in_20000_is_found():
    table = simulate(0, 200, lambda x: 3 * x).rename(index="s{}".format)
    expression = pd.DataFrame(np.random.default_rng(1).normal(size=(200, 20_000)), table.index).add_prefix("g")
    expression["g7"] = table["x"]
    hits = xt.screen(expression, table, cuts=1, **SURVIVAL)
    assert (hits["p"] < 0.05).mean() == pytest.approx(0.05, abs=0.008)
    assert hits.index[0] == "g7"
    assert hits["q"].iloc[0] < 0.05
    assert hits["permutations"].iloc[0] >= 400_000


def test_markers_with_nulls_of_their_own_hold_the_level_too():
    _, table = study(100)
    counts = pd.DataFrame(np.random.default_rng(2).poisson(5, (100, 3000)), table.index).add_prefix("g")
    p = xt.screen(counts, table, **SURVIVAL)["p"]
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.013)
    assert (p < 0.5).mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("cuts", [1, 2])
@pytest.mark.parametrize("n", [100, 600])
def test_slight_ties_share_a_null_that_overstates_p_by_under_a_tenth(n, cuts):
    table = simulate(1, n)
    x = np.random.default_rng(0).normal(size=n)
    markers = pd.DataFrame({steps: np.round(x * n * steps) for steps in np.geomspace(0.2, 20, 40)} | {np.inf: x})
    screen = xt.screen(table.join(markers), features=markers.columns, cuts=cuts, **SURVIVAL).screening.screen
    block = screen.source.read(np.arange(markers.shape[1]))
    patterns = screen.source.criterion.search_markers(
        block, lambda n: limits_for(n, cuts, screen.source.options)
    ).pattern
    coarsest = markers.iloc[:, np.argmax(patterns == patterns[-1])]
    assert patterns[0] != patterns[-1]
    assert coarsest.nunique() < 0.97 * n
    own, shared = (analyse(table.assign(x=marker)).test(cuts, 49_999).largest for marker in (coarsest, x))
    assert 1000 <= np.sum(np.array(shared) >= own[999]) < 1100


def test_directions():
    effects = {"high worse": lambda x: 2.0 * (x > 0.5), "high better": lambda x: -3 * x}
    effects["U-shape, middle better"] = lambda x: 10 * (x - 0.5) ** 2
    for direction, effect in effects.items():
        assert xt.screen(simulate(0, 600, effect), features=["x"], cuts=2, **SURVIVAL)["direction"].item() == direction


def test_a_bad_column_is_skipped_with_its_reason_and_the_rest_runs():
    expression, table = study()
    bad = {
        "not a number": expression["plain0"].astype(object).mask(table.index == "s5", "n.d."),
        "constant": 1.0,
        "no values": np.nan,
        "infinite": expression["plain0"].mask(table.index == "s5", np.inf),
        "two distinct": table["site"] > 0,
        "groups of at least": np.maximum(np.arange(150) - 140, 0),
        "nothing to compare": expression["plain0"].where(table["event"] == 0),
    }
    scores = np.array(["0", "1+", "2+", "3+"])[(table["x"] * 4).astype(int)]
    hits = xt.screen(expression.assign(**bad, HER2=scores, time=table["time"]), table, cuts=2, **SURVIVAL)
    assert all(reason in hits.loc[reason, "skipped"] for reason in bad)
    assert "the time" in hits.loc["time", "skipped"]
    assert hits["skipped"].notna().tolist() == [False] * 17 + [True] * 8
    assert hits.tail(8)["p"].isna().all()
    assert hits.loc["HER2", "cuts"] == hits.analysis("HER2").best().cuts
    assert hits.loc["HER2", "cuts"][1].endswith("+")


def test_order_orientation_and_one_table_change_nothing():
    expression, table = study()
    table["time"] = table["time"].round(1)
    expected = xt.screen(expression, table, **SURVIVAL)
    for same in (
        xt.screen(expression[::-1].T, table.sample(frac=1, random_state=0), **SURVIVAL),
        xt.screen(table.join(expression)[::-1].reset_index(drop=True), features=expression.columns, **SURVIVAL),
    ):
        pd.testing.assert_frame_equal(same, expected, check_exact=True)
    with pytest.raises(xt.InputError, match="never matched by position"):
        xt.screen(expression.reset_index(drop=True), table.reset_index(drop=True), **SURVIVAL)
    assert "Excluded 2 samples found only in the clinical table" in repr(xt.screen(expression[2:], table, **SURVIVAL))


def test_repeated_names_stay_apart():
    expression, table = study()
    hits = xt.screen(expression[["plain0", "plain3"]].set_axis(["A", "A"], axis=1), table, **SURVIVAL)
    assert hits["statistic"].nunique() == 2
    assert hits.analysis("A").best(1).cuts == hits["cuts"].iloc[0]


@pytest.mark.thorough
def test_a_memory_mapped_matrix_is_not_copied(tmp_path):
    _, table = study(2000)
    matrix = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float64, (2000, 8000))
    np.random.default_rng(0).random(out=matrix)
    expression = pd.DataFrame(np.load(tmp_path / "x.npy", mmap_mode="r"), table.index, copy=False)
    xt.screen(expression.iloc[:, :2], table, cuts=1, **SURVIVAL)
    tracemalloc.start()
    hits = xt.screen(expression, table, cuts=1, **SURVIVAL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert hits["p"].count() == 8000
    assert peak < matrix.nbytes / 2


@pytest.mark.parametrize("stop", [KeyboardInterrupt, Cancelled])
def test_an_interrupt_stops_it_cleanly(stop):
    expression, table = study()

    def interrupt(share):
        if share > 0.35:
            raise stop

    with pytest.raises(stop):
        xt.screen(expression, table, progress=interrupt, **SURVIVAL)
    assert xt.screen(expression, table, **SURVIVAL)["p"].count() == 16


def test_a_pickled_result_holds_no_patient_data_and_an_analysis_knows_its_origin():
    expression, table = study()
    hits = xt.screen(expression, table, **SURVIVAL)
    assert b"s149" not in pickle.dumps(hits)
    assert pickle.loads(pickle.dumps(hits)).equals(hits)
    assert "Number 2 in a screen of 16 markers: q" in repr(hits.analysis(hits.index[1]))


def test_a_marker_that_failed_its_screen_is_not_declared_supported(tmp_path):
    expression, table = xt.simulated_example(seed=3)
    hits = xt.screen(expression.iloc[:, 12:212], table, time="years", event="relapse", progress=False)
    assert hits["p"].iloc[0] < 0.05 <= hits["q"].iloc[0]
    report = hits.analysis(hits.index[0]).report(tmp_path / "gene.html", cuts=1).read_text()
    assert "Not a hit (q = " in report
    assert "The data support" not in report
