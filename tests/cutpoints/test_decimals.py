"""Values are the decimals that were typed, and categories are merged only where they are one word."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xtile_widget as xt
from support.cohorts import SURVIVAL, analyse, simulate
from xtile_widget.core.decimals import REACH, round_to_decimal, round_to_decimals


@given(st.integers(-999_999, 999_999), st.integers(1, 12))
def test_a_float32_is_the_decimal_that_was_typed(digits, decimals):
    value = float(f"{digits}e-{decimals}")
    assert round_to_decimal(np.float32(value)) == round_to_decimal(value) == value


@given(st.integers(0, 999_999), st.integers(0, 999_999), st.sampled_from([10, 100, 1000]))
def test_a_difference_is_the_decimal_that_was_meant(post, pre, scale):
    assert round_to_decimal(post / scale - pre / scale) == (post - pre) / scale


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_no_value_moves_far_or_twice(value):
    typed = round_to_decimal(value)
    assert abs(typed - value) <= REACH * (abs(value) + 1e-4)
    assert round_to_decimal(typed) == typed


def test_equal_ratios_and_sums_are_equal():
    assert len(set(round_to_decimals(np.array([0.1 / 0.3, 1 / 3, 0.7 / 2.1])))) == 1
    assert round_to_decimal(0.1 + 0.2 - 0.3) == 0


@pytest.mark.parametrize("seed", range(12))
def test_float32_and_differences_give_what_the_typed_values_give(seed):
    table = simulate(seed, 200, lambda x: x).assign(x=lambda t: (10 * t["x"]).round(1), time=lambda t: t.time.round(1))
    pre = np.random.default_rng(seed).uniform(50, 150, 200).round(1)
    typed = analyse(table, max_time=1.1)
    for stored in (table.astype(np.float32), table.assign(x=(table["x"] + pre).round(1) - pre)):
        analysis = analyse(stored, max_time=1.1)
        best = analysis.best()
        assert best == typed.best()
        assert analysis.at(2.3, 7.1).sizes == typed.at(2.3, 7.1).sizes
        assert best.assign(stored).equals(typed.best().assign(table))
        hit = xt.screen(stored, features=["x"], max_time=1.1, cuts=2, **SURVIVAL).iloc[0]
        assert (hit["cuts"], hit["sizes"]) == (best.cuts, best.sizes)


GENOTYPES = np.array(["aa", "Aa", "AA"])


def confounded():
    table = simulate(0, 300, lambda x: 2 * np.floor(3 * x))
    return table.assign(code=np.floor(3 * table["x"]), genotype=GENOTYPES[(3 * table["x"]).astype(int)])


def test_genotypes_are_kept_apart_wherever_they_are_used():
    table = confounded()
    assert analyse(table, strata="genotype").best().statistic == pytest.approx(
        analyse(table, strata="code").best().statistic
    )
    assert len(analyse(table).adjust("genotype", 1).terms) == 3
    assert analyse(table, where={"genotype": "Aa"}).n == (table["code"] == 1).sum()
    ordered = table.assign(genotype=pd.Categorical(table["genotype"], GENOTYPES, ordered=True))
    best = analyse(ordered, "genotype").best()
    assert tuple(best.assign(table["genotype"]).value_counts(sort=False)) == best.sizes
    two = table[table["code"] != 1]
    assert analyse(two, outcome="genotype").best(1).groups[0].mean in (0, 1)


def test_a_word_in_two_spellings_is_one_level_and_that_is_said():
    table = simulate(0).assign(sex=["male", "Male", "female", "FEMALE"] * 50, code=[0, 0, 1, 1] * 50)
    best = analyse(table, strata="sex").best()
    assert best.statistic == pytest.approx(analyse(table, strata="code").best().statistic)
    assert "'Male' and 'male' were read as one" in repr(best)
    assert "Male or male against FEMALE or female" in repr(analyse(table).adjust("sex"))
    assert len(analyse(table.assign(rh=["DCe", "dce", "DcE", "Dce"] * 50)).adjust("rh", 1).terms) == 4


def test_short_codes_that_differ_in_case_are_asked_about():
    with pytest.raises(xt.InputError, match="differ only in letter case"):
        analyse(simulate(0).assign(allele=["a", "A"] * 100), strata="allele")
