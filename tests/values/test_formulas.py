"""Formulas, each against the same calculation in NumPy or pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xtile_widget as xt
from tests.values.cohorts import analyse, cohort, found, having, notes
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.preparing import prepare

T = cohort()
DATES = pd.DataFrame(
    {
        "surgery": ["2015-01-01"] * 4,
        "relapse": ["2015-01-11", None, "2015-02-01", None],
        "death": ["2015-03-01", "2015-01-21", None, None],
        "seen": ["2015-02-20", "2015-01-15", "2016-01-01", "2017-01-01"],
    }
)


def derived(formula, table=T):
    return prepare(table, Preparation(derive={"z": formula})).table["z"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("x + 5 * y", T.x + 5 * T.y),
        ("0.66 × log10(x) − 0.085 × age", 0.66 * np.log10(T.x) - 0.085 * T.age),
        ("x * age / y", T.x * T.age / T.y),
        ("log((y + 0.5) / (x - y + 0.5))", np.log((T.y + 0.5) / (T.x - T.y + 0.5))),
        ("x / (age / 100)^2", T.x / (T.age / 100) ** 2),
        ("-y ** 2", -(T.y**2)),
        ("x / y / age", T.x / T.y / T.age),
        ("SQRT（x）＋abs(Y - 4)", np.sqrt(T.x) + abs(T.y - 4)),
        ("max(x, age, 50) - min(x, age)", np.maximum(np.maximum(T.x, T.age), 50) - np.minimum(T.x, T.age)),
        ("(x > 40) + (y <= 3)", (T.x > 40).astype(int) + (T.y <= 3)),
        ("40 <= age < 60 and not y = 1 or e", T.age.between(40, 59) & (T.y != 1) | (T.e == 1)),
        ("if(y in (1, 2), x, 0)", T.x.where(T.y <= 2, 0)),
    ],
)
def test_a_formula_gives_what_numpy_does(formula, expected):
    """A value that fits a float32 is read as its shortest decimal, which limits the agreement."""
    assert derived(formula).to_numpy() == pytest.approx(np.asarray(expected, float), rel=1e-7)


def _joined(left, sign, right):
    operation = {"+": np.add, "-": np.subtract, "*": np.multiply}[sign]
    return f"({left[0]} {sign} {right[0]})", operation(left[1], right[1])


_COLUMNS = st.sampled_from([(name, T[name].to_numpy(float)) for name in ("x", "y", "age")])
_CONSTANTS = st.integers(-9, 9).map(lambda number: (str(number), float(number)))
_TERMS = st.recursive(
    _COLUMNS | _CONSTANTS, lambda terms: st.builds(_joined, terms, st.sampled_from("+-*"), terms), max_leaves=5
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.builds(_joined, _COLUMNS, st.sampled_from("+-*"), _TERMS))
def test_any_arithmetic_gives_what_numpy_does(term):
    assert derived(term[0]).to_numpy() == pytest.approx(term[1], rel=1e-9)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"xy()+-*/^<=,'`.[#:", "1", " ", "log", "if", "and", "not", "in", "cut"]), min_size=1))
def test_any_text_gives_a_column_or_a_clear_error(tokens):
    try:
        assert len(derived("".join(tokens))) == len(T)
    except xt.InputError as error:
        assert str(error).endswith((".", "?"))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("__import__('os').getcwd()", "names no column"),
        ("x.sum()", "before a bracket"),
        ("[a for a in x]", "cannot be read|no column"),
        ("x # y", "cannot be read"),
        ("0,66 * x", "decimal with a point"),
        ("5 x", "put a sign"),
        ("x / nothing", "'nothing'"),
        ("median(x)", "neither a column nor"),
        ("log(x, 2)", "wrong number"),
        ("x and y", "as yes or no"),
        ("1 + 2", "names no column"),
        ("x+" * 1000 + "x", "2,000 characters"),
    ],
)
def test_a_faulty_formula_names_its_fault(formula, cause):
    with pytest.raises(xt.InputError, match=cause):
        derived(formula)


def test_a_formula_cannot_replace_a_column():
    with pytest.raises(xt.InputError, match="already a column 'y'"):
        analyse(T, "y", derive="y = x / age")


def test_names_with_signs_are_recognised():
    table = T.assign(**{"Ki-67": T.x, "CD4+ (10^9/L)": T.y, "Ki": 1.0})
    assert derived("Ki-67 / CD4+ (10^9/L)", table).tolist() == derived("x / y").tolist()
    assert derived("`Ki`-67", table).eq(-66).all()


def test_a_missing_value_decides_only_what_depends_on_it():
    table = pd.DataFrame({"a": [1, 1, 0, 0, np.nan], "b": [np.nan, 0, np.nan, 0, np.nan]})
    np.testing.assert_equal(derived("a or b", table).to_numpy(), [1, 1, np.nan, 0, np.nan])
    np.testing.assert_equal(derived("a and b", table).to_numpy(), [np.nan, 0, 0, 0, np.nan])
    np.testing.assert_equal(derived("max(b, 5)", table).to_numpy(), [np.nan, 5, np.nan, 5, np.nan])
    assert derived("missing(b)", table).tolist() == [1, 0, 1, 0, 1]


def test_undefined_values_are_counted():
    text = notes(having(T, "y", 0, 0, 0), "z", derive="z = log(y)")
    assert "with natural logarithms; it is missing in 3 rows with the logarithm of zero or less" in text


def test_a_composite_endpoint_from_dates():
    assert derived("min(relapse, death, if(death, death, seen)) - surgery", DATES).tolist() == [10, 20, 31, 731]
    assert derived("relapse or death", DATES).tolist() == [1, 1, 1, 0]
    assert derived("year(seen)", DATES).tolist() == [2015, 2015, 2016, 2017]
    assert derived("seen >= 2016-01-01", DATES).tolist() == [0, 0, 1, 1]


def test_a_derived_time_and_event_are_analysed():
    table = T.assign(t2=T.t[::-1].to_numpy(), e2=(T.y > 6).astype(int))
    analysis = xt.XTile(table, "x", "first", "either", derive=["first = min(t, t2)", "either = e or e2"])
    by_hand = table.assign(t=np.minimum(table.t, table.t2), e=table.e | table.e2)
    assert analysis.best(1).statistic == analyse(by_hand).best(1).statistic
    assert "either was derived as e or e2" in repr(analysis)


def test_each_class_includes_its_upper_limit():
    sizes = pd.DataFrame({"size": [20, 20.1, 50, 51, np.nan]})
    assert derived("cut(size, 20, 50)", sizes).tolist()[:4] == ["<=20", "20-50", "20-50", ">50"]
    assert derived('cut(size, 20, "T1", "T2")', sizes).cat.codes.tolist() == [0, 1, 1, 1, -1]


def test_a_formula_uses_the_recoded_values():
    table = having(T.astype({"y": str}), "y", "none", "none")
    stated = {"derive": "z = x + y", "recode": {"y": {"none": 0}}}
    assert found(table, "z", **stated) == found(having(T, "y", 0, 0), "z", derive="z = x + y")


def test_a_date_can_be_a_constant():
    assert derived("min(seen, 2015-12-31) - 2015-01-01", DATES).tolist() == [50, 14, 364, 364]
    with pytest.raises(xt.InputError, match="2015-13-45, which is not a date"):
        derived("seen - 2015-13-45", DATES)


def test_an_unknown_status_is_not_compared():
    table = pd.DataFrame({"status": ["Dead", "Alive", "Unknown"]})
    np.testing.assert_equal(derived('status = "Dead"', table).to_numpy(), [1, 0, np.nan])
    assert derived('status = "Unknown"', table).tolist() == [0, 0, 1]
