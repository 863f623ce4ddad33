import numpy as np
import pandas as pd
import pytest

from support.signature_cohorts import QUICK, replicate, simulate
from xtile_widget import InputError, discover
from xtile_widget.data.samples.expression import align_expression, date_like, select_features
from xtile_widget.signatures import horizon_labels, prognosis_labels

EXPRESSION, LABELS = simulate(0, samples=40, genes=50, planted=5, shift=2)


def run(expression=EXPRESSION, labels=LABELS, **options):
    return discover(expression, labels, **QUICK | options)


def same(first, second):
    return (first.nested_auc, first.p, first.signature.terms) == (second.nested_auc, second.p, second.signature.terms)


def test_partly_shared_samples_are_joined_by_id_and_reported():
    found = run(EXPRESSION.iloc[:-2], LABELS.iloc[:0:-1])
    assert same(found, run(EXPRESSION.iloc[1:-2], LABELS.iloc[1:-2]))
    assert "only in the expression table: 's0000'" in repr(found)
    assert "'s0038', 's0039'" in repr(found)


def test_genes_in_rows_and_one_table_give_the_same_result():
    assert same(run(EXPRESSION.T), run())
    assert same(run(EXPRESSION.T.assign(description="a gene")), run())
    assert same(run(EXPRESSION.assign(case=LABELS, note="x")[::-1], "case", features=EXPRESSION.columns), run())


def test_ids_on_both_axes_are_asked_about():
    frame = pd.DataFrame(EXPRESSION.to_numpy(), map(str, range(40)), map(str, range(50)))
    labels = LABELS.set_axis(frame.index)
    with pytest.raises(InputError, match="rows or the columns"):
        run(frame, labels)
    assert run(frame.rename_axis("sample"), labels.rename_axis("sample")).nested_auc > 0.9


@pytest.mark.parametrize("in_rows", [False, True])
def test_aligning_never_copies_the_matrix(tmp_path, in_rows):
    mapped = np.memmap(tmp_path / "matrix", np.float32, "w+", shape=(50, 40) if in_rows else (40, 50))
    frame = pd.DataFrame(mapped, *(EXPRESSION.axes[::-1] if in_rows else EXPRESSION.axes), copy=False)
    aligned = align_expression(frame, LABELS.index[::-2])
    assert np.shares_memory(aligned.frame.to_numpy(), mapped)
    assert aligned.frame.index[aligned.rows].equals(LABELS.index[::-2][aligned.clinical_rows])
    assert select_features(frame, frame.columns[:3]).frame is frame


def test_the_users_table_is_neither_changed_nor_shared():
    expression = EXPRESSION.copy()
    found = run(expression)
    assert expression.equals(EXPRESSION)
    assert not np.shares_memory(found.study.values, expression.to_numpy())


def test_constant_and_empty_genes_are_ignored_and_counted():
    padded = EXPRESSION.assign(flat=0.1, empty=np.nan)
    for separation in "ut":
        found = run(padded, separation=separation)
        assert same(found, run(separation=separation))
        assert not {"flat", "empty"} & set(found.grid.genes((9, 19)).index)
        assert found.notes == ("Ignored 2 constant or empty features.",)


def test_missing_values_are_counted_and_a_barely_measured_gene_does_not_win():
    sparse = EXPRESSION.assign(rare=np.r_[20, 0, 20, 0, [np.nan] * 36]).astype("Float64")
    found = run(sparse)
    assert "rare" not in found.signature.genes
    assert "Imputed 36 missing values" in repr(found)


@pytest.mark.parametrize("factor", [2.0**-30, 2.0**40])
def test_the_scale_of_the_values_changes_no_choice(factor):
    found, plain = run(EXPRESSION * factor), run()
    assert (found.signature.genes, found.nested_auc) == (plain.signature.genes, plain.nested_auc)


def test_unlogged_values_are_pointed_out():
    assert "log_intensities" in repr(run(2**EXPRESSION))


def test_repeated_and_date_like_symbols_are_kept_and_listed():
    renamed = EXPRESSION.rename(columns={**dict.fromkeys(["g0", "g1", "g2", "g3", "g4", "g9"], "A"), "g8": "2-Sep"})
    found, plain = run(renamed), run()
    assert found.signature.score(renamed).equals(plain.signature.score(EXPRESSION))
    assert "share a name" in repr(found)
    assert "'2-Sep'" in repr(found)
    dates = ["1-Mar", "Sep-02", "2006-09-02 00:00:00", pd.Timestamp("2006-09-02")]
    assert date_like(pd.Index([*dates, "SEPT2", "MARCH1", "DEC1", "OCT4", "1007_s_at", 7])) == dates


def test_labels_are_read_in_any_case_and_blanks_are_left_out():
    typed = LABELS.map({True: "Poor", False: "good"}).astype(object)
    typed.iloc[:4] = [" poor", "GOOD ", "", None]
    found = run(labels=typed, positive="poor")
    assert same(found, run(labels=LABELS.drop(["s0002", "s0003"])))
    assert "2 samples with no label" in repr(found)


def test_names_stay_text_in_html():
    assert "<b>" not in run(EXPRESSION.add_prefix("<b>"))._repr_html_()


def test_repeated_patients_need_groups():
    expression, labels, patients = replicate(EXPRESSION, LABELS, 0)
    table = expression.assign(case=labels, patient_id=patients)
    with pytest.raises(InputError, match=r"80 rows for 40 patients.*with groups"):
        run(table, "case", features=expression.columns)
    found = run(table, "case", features=expression.columns, groups="patient_id")
    assert same(found, run(expression, labels, groups=patients[::-1]))
    assert "80 samples from 40 patients" in repr(found)


def with_cell(value):
    return EXPRESSION.assign(g7=[value, *EXPRESSION["g7"].iloc[1:]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"expression": EXPRESSION.reset_index(drop=True), "labels": LABELS.reset_index(drop=True)}, "by position"),
        ({"labels": LABELS.to_numpy()}, "by position"),
        ({"expression": EXPRESSION.to_numpy()}, "DataFrame"),
        ({"expression": EXPRESSION.rename(index={"s0001": "s0000"})}, "repeats 1 sample id"),
        ({"labels": LABELS.add_prefix("x")}, "share no sample id"),
        ({"labels": LABELS.iloc[:9]}, "5 samples in class 'True' and 4 in 'False'.*needs 7"),
        ({"labels": LABELS.map({True: "a", False: "b"})}, "with positive"),
        ({"labels": LABELS.map({True: "a", False: "b"}), "positive": "c"}, "with positive"),
        ({"labels": LABELS.astype(int).cumsum() % 3, "positive": 1}, "two classes"),
        ({"expression": with_cell("n.d.")}, "'g7'.*'s0000'"),
        ({"expression": with_cell(-np.inf)}, "'g7' is -inf in sample 's0000'"),
        ({"expression": EXPRESSION.clip(lower=40)}, "floored at 40"),
        ({"expression": EXPRESSION.mul(np.r_[np.nan, np.ones(39)], axis=0)}, "no expression value.*'s0000'"),
        ({"expression": EXPRESSION.assign(case=LABELS)}, "predict them perfectly"),
        ({"expression": EXPRESSION.assign(case=LABELS), "labels": "case"}, "features="),
        ({"expression": EXPRESSION.assign(case=LABELS), "labels": "case", "features": ["case"]}, "cannot also"),
        ({"features": ["g1", "G2"]}, "Did you mean 'g2'"),
        ({"groups": pd.Series(range(39), LABELS.index[1:])}, "no patient for 1 sample"),
        ({"permutations": 9}, "at least 19 permutations"),
        ({"separation": "w"}, "'u'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        run(**arguments)


def test_seven_in_a_class_are_enough():
    assert run(labels=LABELS.iloc[:14]).nested_auc > 0.7


def test_labels_from_follow_up_at_the_boundaries():
    table = pd.DataFrame({"t": [4, 4, 5, 5, 7, 10, 11, 11, np.nan], "event": [1, 0, 1, 0, 1, 0, 0, 1, 1]})
    labels = prognosis_labels(table, "t", "event", poor_before=5, good_after=10)
    assert labels.dropna().to_dict() == {0: "poor", 6: "good", 7: "good"}
    labels = horizon_labels(table, "t", "event", horizon=5)
    assert labels.dropna().to_dict() == {0: "poor", 2: "poor", 4: "good", 5: "good", 6: "good", 7: "good"}
    with pytest.raises(InputError, match="Follow-up runs from 4 to 11"):
        horizon_labels(table, "t", "event", horizon=60)
    with pytest.raises(InputError, match="one unit"):
        prognosis_labels(
            table.assign(free=12 * table["t"]), "t", "event", poor_before=5, good_after=10, event_free="free"
        )
