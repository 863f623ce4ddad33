"""Each patient counts once, and an ordinary cohort is asked nothing."""

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from support.shared_data import shared_path
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.row_keys import row_keys


def cohort(n=200, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"x": rng.integers(30, 80, n), "t": rng.integers(1, 120, n), "e": rng.integers(0, 2, n)}
    return pd.DataFrame(columns)


def repeated(table, seed=1):
    times = np.random.default_rng(seed).integers(1, 4, len(table))
    return table.loc[table.index.repeat(times)].reset_index(drop=True)


def analyse(table, **options):
    return xt.XTile(table, "x", "t", "e", event_value=1, **options).best(cuts=1)


NUMBERS = np.random.default_rng(2).permutation(200)


@pytest.mark.parametrize(
    "ids",
    [
        {"住院号": NUMBERS},
        {"Kürzel": [f"K{number}" for number in NUMBERS]},
        {"q7": NUMBERS + 70_000},
        {"q7": [f"{number:06}" for number in NUMBERS]},
        {"q7": [f"TCGA-AB-{number:04}" for number in NUMBERS]},
        {"weight": NUMBERS / 7 + 50},
    ],
)
def test_repeats_are_found_under_any_heading(ids):
    table = repeated(cohort().assign(**ids))
    table = table.assign(row=table.index)
    with pytest.raises(xt.InputError, match=f"{len(table)} rows for 200 patients") as error:
        analyse(table)
    assert error.value.asks == "one_row_each"
    found = analyse(table, **error.value.answers[0].options)
    assert found.statistic == analyse(cohort()).statistic
    assert f"according to {next(iter(ids))!r}" in str(found)


def test_rows_are_not_merged_by_a_column_that_only_behaves_like_an_id():
    table = repeated(cohort().assign(q7=NUMBERS))
    with pytest.raises(xt.InputError, match="'q7' lists") as error:
        analyse(table, one_row_each=True)
    assumed = [answer.options for answer in error.value.answers if answer.was_assumed]
    assert assumed == [{"patient": "q7", "one_row_each": True}]


@pytest.mark.parametrize("table", [repeated(cohort()), repeated(cohort().assign(q7=NUMBERS))])
def test_the_rows_of_a_table_without_an_id_can_be_declared_different_patients(table, tmp_path):
    with pytest.raises(xt.InputError) as error:
        analyse(table)
    (answer,) = (answer for answer in error.value.answers if answer.was_assumed)
    analysis = xt.XTile(table, "x", "t", "e", event_value=1, **answer.options)
    assert analysis.n == xt.reopen(analysis.save(tmp_path / "work.json"), table).n == len(table)
    assert np.array_equal(row_keys(table, Preparation(**answer.options)), row_keys(table, Preparation()))


def test_the_id_is_preferred_to_a_finer_and_to_a_coarser_column():
    table = cohort().assign(born=NUMBERS.clip(1), q7=NUMBERS)
    table = pd.concat([table.assign(tumour=NUMBERS + 200 * (copy // 2)) for copy in range(4)], ignore_index=True)
    with pytest.raises(xt.InputError, match="'q7' lists 200 patients"):
        analyse(table)


def test_ids_in_order_of_follow_up_are_found():
    table = repeated(cohort().sort_values("t").assign(q7=range(200)))
    with pytest.raises(xt.InputError, match="for 200 patients"):
        analyse(table)


def test_rows_that_repeat_without_an_id_are_found():
    tripled = pd.concat([cohort()] * 3, ignore_index=True).assign(drug=np.repeat(list("abc"), 200))
    assert analyse(tripled, one_row_each=True).statistic == analyse(cohort()).statistic
    for table in (tripled, repeated(cohort())):
        with pytest.raises(xt.InputError, match="count twice"):
            analyse(table)


@pytest.mark.parametrize("n", [30, 300, 5_000])
def test_ordinary_cohorts_are_asked_nothing(n):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        entry, death = rng.integers(0, 1_500, n), rng.exponential(9_000, n).astype(int)
        days = np.minimum(death, 2_000 - entry)
        diagnosed = pd.Timestamp("2015-01-01") + pd.to_timedelta(entry, "D")
        table = cohort(n, seed).assign(t=days // 30, e=death == days)
        others = {
            "days": days,
            "years": (days / 365).round(2),
            "relapse_free": np.where(rng.random(n) < 0.1, days // 2, days),
            "diagnosed": diagnosed,
            "as_text": diagnosed.strftime("%d.%m.%Y"),
            "serial": entry + 42_000,
            "in_words": [f"{day} days" for day in days],
        }
        for extra in ({}, {"year": diagnosed.year, "sex": rng.integers(0, 2, n)}, others):
            assert xt.XTile(table.assign(**extra), "x", "t", "e", event_value=True, min_group=0).n == n


def test_common_values_are_not_repeated_patients():
    table = cohort(400)
    table = table.assign(x=(table["x"] - 60).clip(lower=0), e=table["e"].where(table["t"] < 60, 0))
    assert xt.XTile(table.assign(t=table["t"].clip(upper=60)), "x", "t", "e", event_value=1).n == 400


def test_rows_are_merged_where_they_agree():
    whole = cohort().assign(mrn=NUMBERS)
    parts = pd.concat([whole.assign(x=np.nan), whole.assign(t=np.nan)], ignore_index=True)
    assert analyse(parts, one_row_each=True).statistic == analyse(whole).statistic


def test_one_row_each_says_when_it_had_nothing_to_do():
    assert "no patient id was found" in str(analyse(cohort(), one_row_each=True))
    assert "No patient has more than one row" in str(analyse(cohort().assign(mrn=NUMBERS), one_row_each=True))


def test_a_tcga_patient_is_counted_by_the_primary_tumour():
    def samples(code):
        return cohort().set_axis([f"TCGA-AB-{number:04}-{code}" for number in NUMBERS])

    table = pd.concat([samples("11A").assign(x=0), samples("06A").assign(x=1), samples("01A")])
    with pytest.raises(xt.InputError, match="600 rows for 200 patients"):
        analyse(table)
    assert analyse(table, one_row_each=True).statistic == analyse(cohort()).statistic


def test_gdcs_download_counts_each_patient_once():
    table = xt.read_table(shared_path("data/as_saved/gdc_lihc_clinical_2025.tsv.gz"))
    time = ["demographic.days_to_death", "diagnoses.days_to_last_follow_up"]
    analysis = xt.XTile(table, "demographic.age_at_index", time, "demographic.vital_status", one_row_each=True)
    assert analysis.n == 376
    assert analysis.best(cuts=1).statistic == pytest.approx(7.26, abs=0.005)


@pytest.mark.parametrize("pattern", ["bc-{:04}", "ＢＣ-{:04}", "BC{:04}", "BC-{:04}-2"])
def test_an_id_that_was_typed_another_way_is_the_same_patient(pattern):
    table = cohort().assign(patient_id=[f"BC-{number:04}" for number in range(200)])
    again = table[:9].assign(patient_id=[pattern.format(number) for number in range(9)], x=0)
    both = pd.concat([table, again], ignore_index=True)
    with pytest.raises(xt.InputError, match="9 patients more than once"):
        analyse(both)
    assert sum(analyse(both, patient="patient_id", one_row_each=True, keep_row="first").sizes) == 200


def test_ids_that_differ_in_where_the_hyphen_stands_are_different_patients():
    ids = [f"{centre}-{number}" for centre in range(1, 21) for number in range(1, 31)]
    assert sum(analyse(cohort(600).assign(patient_id=ids)).sizes) == 600


def test_a_registrys_patient_numbers_are_believed_and_a_row_counter_is_not():
    table = cohort(12_000).assign(x=np.arange(12_000))
    twice = pd.concat([table, table], ignore_index=True)
    numbers = [f"{number * 7:08}" for number in range(24_000)]
    assert sum(analyse(twice.assign(**{"Patient ID": numbers})).sizes) == 24_000
    for ids in (np.arange(24_000), [numbers[1], *numbers[1:]]):
        with pytest.raises(xt.InputError, match="more than once"):
            analyse(twice.assign(**{"Patient ID": ids}))


def test_normal_tissue_is_no_patient_even_without_its_tumour():
    table = cohort().assign(sample=[f"TCGA-A1-{1000 + at}-{'11' if at < 15 else '01'}" for at in range(200)])
    with pytest.raises(xt.InputError, match="15 samples of normal tissue"):
        analyse(table)
    assert sum(analyse(table, one_row_each=True).sizes) == 185
    assert sum(analyse(table, patient="sample").sizes) == 200


@pytest.mark.parametrize("heading", ["Name", "姓名"])
def test_visits_are_known_by_a_name_but_a_few_shared_names_pass(heading):
    table = cohort()
    with pytest.raises(xt.InputError, match="more than once"):
        analyse(table.assign(**{heading: [f"p{row // 2}" for row in table.index]}))
    assert sum(analyse(table.assign(**{heading: [f"p{row % 180}" for row in table.index]})).sizes) == len(table)
