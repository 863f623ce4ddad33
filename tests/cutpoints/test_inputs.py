"""The cohorts that people bring, and the mistakes in them."""

import numpy as np
import pandas as pd
import pytest

from support.cohorts import analyse, simulate
from xtile_widget import InputError, XTile, screen

TABLE = simulate(0, 120, lambda x: 2 * x)
EVENTS = TABLE["event"].sum()
BEST = analyse(TABLE).best()


def coded(no, yes):
    return TABLE.assign(event=np.array([no, yes], object)[TABLE["event"]])


@pytest.mark.parametrize(
    "values",
    [
        (False, True),
        ("false", "TRUE"),
        ("Alive", "Dead"),
        ("LIVING", "deceased "),
        ("0:LIVING", "1:DECEASED"),
        ("0", "1.0"),
    ],
)
def test_clear_event_codings_are_read_and_shown(values):
    best = analyse(coded(*values)).best()
    assert (best.statistic, best.sizes) == (BEST.statistic, BEST.sizes)
    assert f"{EVENTS} events (event = {str(values[1]).strip()}), {120 - EVENTS} censored" in repr(best)


@pytest.mark.parametrize(
    ("table", "event", "value"),
    [
        (coded(1, 2), "event", 2),
        (TABLE.assign(censor=TABLE["event"]), "censor", 1),
        (TABLE.assign(CNSR=1 - TABLE["event"]), "CNSR", 0),
        (TABLE.assign(event=TABLE["event"] * (1 + TABLE.index % 2)), "event", [1, 2]),
    ],
)
def test_unclear_event_codings_are_never_guessed(table, event, value):
    with pytest.raises(InputError, match=r"rows\).*event_value"):
        XTile(table, "x", "time", event)
    assert XTile(table, "x", "time", event, event_value=value).best().statistic == BEST.statistic


def test_a_repeated_patient_is_refused_with_the_count():
    for table in (TABLE.assign(patient_id=TABLE.index % 100), TABLE.set_axis([f"p{row % 100}" for row in TABLE.index])):
        with pytest.raises(InputError, match=r"20 patients more than once \(120 rows for 100 patients"):
            analyse(table)


def test_everyone_may_have_the_event_but_someone_must():
    assert analyse(TABLE.assign(event=1)).events == 120
    with pytest.raises(InputError, match="None of the 120 patients has an event"):
        analyse(TABLE.assign(event=0))


def test_missing_values_are_counted_by_cause_in_every_result():
    table = TABLE.astype(float)
    table.loc[:2, "x"], table.loc[5:6, "time"], table.loc[9, "event"] = np.nan, np.nan, np.nan
    analysis = analyse(table)
    assert analysis.left_out == {"marker": 3, "time": 2, "event": 1}
    assert analysis.best().statistic == analyse(table.dropna()).best().statistic
    results = [analysis, analysis.best(), analysis.test(1, 19), analysis.validate(), analysis.bootstrap(resamples=40)]
    for result in [*results, analysis.cross_validate(1, 19), analysis.adjust("y"), analysis.continuous()]:
        assert "3 with no marker, 2 with no time, 1 with no status" in repr(result)


def test_time_that_is_blank_for_survivors_needs_a_second_column():
    died = TABLE["event"] == 1
    table = TABLE.assign(to_death=TABLE["time"].where(died), to_visit=TABLE["time"].mask(died))
    with pytest.raises(InputError, match="second column"):
        analyse(table, time="to_death")
    assert analyse(table, time=["to_death", "to_visit"]).best().statistic == BEST.statistic


def test_time_zero_is_kept():
    assert analyse(TABLE.assign(time=TABLE["time"].mask(TABLE.index < 9, 0))).n == 120


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("time", -1, "'time' is negative in 1 row: 17"),
        ("time", np.inf, "'time' is infinite in 1 row: 17"),
        ("x", -np.inf, "'x' is infinite in 1 row: 17"),
        ("x", "<0.5", r"not a number in 1 row: 17 \('<0.5'\)"),
        ("x", "n.d.", r"17 \('n.d.'\)"),
    ],
)
def test_a_bad_cell_is_named(column, cell, message):
    with pytest.raises(InputError, match=message):
        analyse(TABLE.assign(**{column: TABLE[column].astype(object).mask(TABLE.index == 17, cell)}))


def test_max_time_censors_and_drops_nobody():
    by_hand = TABLE.assign(time=TABLE["time"].clip(upper=0.3), event=TABLE["event"] * (TABLE["time"] <= 0.3))
    capped = analyse(TABLE, max_time=0.3)
    assert capped.n == 120
    assert capped.events < EVENTS
    assert capped.best().groups[0].events == analyse(by_hand).best().groups[0].events
    assert capped.best().statistic == analyse(by_hand).best().statistic


def test_a_marker_that_is_too_tied_gets_a_limit_that_works():
    with pytest.raises(InputError, match="constant"):
        analyse(TABLE.assign(x=3))
    mostly_zero = TABLE.assign(x=np.maximum(TABLE.index - 112, 0))
    with pytest.raises(InputError, match=r"113 of 120 have the value 0\). min_group=0.058 would work"):
        analyse(mostly_zero)
    analysis = analyse(mostly_zero, min_group=0.058)
    assert analysis.search.most_cuts == 1
    assert analysis.best(1).sizes == (113, 7)
    with pytest.raises(InputError, match="One cut-point is possible"):
        analysis.best(2)
    with pytest.raises(InputError, match=f"min_events={EVENTS // 2} would work"):
        analyse(TABLE, min_events=100)


@pytest.mark.parametrize("rescale", [lambda x: x * 1e-9, lambda x: x * 1e12, lambda x: 1e12 + x.rank(), pd.Series.rank])
def test_the_scale_of_the_marker_does_not_matter(rescale):
    table = TABLE.assign(x=rescale(TABLE["x"]))
    best = analyse(table).best()
    assert best.statistic == BEST.statistic
    assert best.assign(table["x"]).equals(BEST.assign(TABLE["x"]))


@pytest.mark.parametrize("labels", [["0", "1+", "2+", "3+"], ["none", "weak", "moderate", "strong"]])
def test_ordinal_markers_keep_their_labels(labels):
    codes = (TABLE["x"] * 4).astype(int)
    marker = np.array(labels)[codes] if labels[0] == "0" else pd.Categorical.from_codes(codes, labels, ordered=True)
    best, numeric = analyse(TABLE.assign(x=marker)).best(), analyse(TABLE.assign(x=codes)).best()
    assert best.cuts == tuple(labels[cut] for cut in numeric.cuts)
    assert best.sizes == numeric.sizes
    assert best.assign(labels[::3]).tolist() == ["low", "high"]


def test_a_group_with_no_events_has_a_statistic_and_no_hazard_ratio():
    table = TABLE.assign(event=TABLE["event"] * (TABLE["x"] < 0.9))
    division, mirrored = analyse(table).at(0.5, 0.9), analyse(table.assign(x=-table["x"])).at(-0.9, -0.5)
    assert division.statistic == pytest.approx(mirrored.statistic)
    assert 0 < division.statistic < np.inf
    assert np.isnan(division.hazard_ratios).tolist() == [False, True]
    assert "not estimable" in repr(division)


@pytest.mark.parametrize("name", ["HLA-A", "Ki-67 %", "protéine", "基因", "<b>x</b>", "$x$", "=1+1"])
def test_names_are_kept_exactly(name):
    best = analyse(TABLE.rename(columns={"x": name}), name).best()
    assert best.marker == name
    assert best.groups[0].rule.startswith(f"{name} ≤ ")
    assert "<b>" not in best._repr_html_()
    assert "$x$" not in best._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analyse(TABLE, "X "), "Did you mean 'x'"),
        (lambda: analyse(TABLE, "time"), "both the marker and the time"),
        (lambda: analyse(TABLE, min_group=10), "0.10 for 10%"),
        (lambda: analyse(TABLE, strata="y"), "120 strata"),
        (lambda: analyse(TABLE).best(21), "use at"),
        (lambda: analyse(TABLE).at(5), "leaves a group empty"),
        (lambda: analyse(TABLE).at(0.6, 0.2), "cut-point must be below the next"),
        (lambda: analyse(TABLE).test(permutations=0), "whole number"),
        (lambda: XTile(TABLE, "x"), "Name the time and event"),
        (lambda: XTile("cohort.csv", "x", "time", "event"), "read_table"),
    ],
)
def test_mistaken_options_name_the_remedy(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_columns_letter_case_does_not_matter_unless_two_would_fit():
    upper = TABLE.rename(columns=str.upper)
    analysis, expected = analyse(upper, strata=["site"]), analyse(TABLE, strata=["site"])
    assert analysis.marker == "X"
    assert analysis.best().statistic == expected.best().statistic
    assert analysis.adjust("y").hazard_ratios == expected.adjust("y").hazard_ratios
    assert expected.best().assign(upper).tolist() == expected.best().assign(TABLE).tolist()
    with pytest.raises(InputError, match="both the marker and the time"):
        analyse(upper, "Time")
    with pytest.raises(InputError, match="cannot also be searched"):
        screen(upper, features=["X", "TIME"], time="time", event="event")
    with pytest.raises(InputError, match="no column 'time'"):
        analyse(upper.assign(Time=1))
