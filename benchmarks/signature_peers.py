"""The tables of docs/signature-peers.md: `python -m benchmarks.signature_peers classes` or `survival`.

The public cohorts are read from ../shared/data. PAMR_RSCRIPT may name the Rscript that has pamr.
"""

import argparse
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks.harness import head, run_r, show
from xtile_widget import discover
from xtile_widget.signatures import horizon_labels, log_intensities
from xtile_widget.signatures.fitting.resampling import corrected_se
from xtile_widget.survival.accuracy import concordance

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SCRIPT = "signature_folds.R"
# The outer folds do not depend on the permutation test, so it is cut short.
NO_TEST = {"permutations": 1, "alpha": 0.5, "progress": False}


class Cohort(NamedTuple):
    """`table` has the columns time and event."""

    expression: pd.DataFrame
    table: pd.DataFrame
    five_years: float


def read(name, index="sample"):
    return pd.read_csv(DATA / f"{name}.csv.gz", index_col=index)


def followed(expression, table, time, event, five_years):
    return Cohort(expression, table[[time, event]].set_axis(["time", "event"], axis=1), five_years)


def nki295(time="dm_years", event="dm_event"):
    return followed(read("nki295_expression"), read("nki295_clinical"), time, event, 5)


def survival_cohorts():
    yield "NKI295, metastasis", nki295()
    yield "NKI295, death", nki295("os_years", "os_event")
    bild, vdx = read("gse3143"), read("vdx150")
    yield "GSE3143, death", followed(bild.iloc[:, 3:], bild, "os_months", "os_event", 60)
    yield "VDX, metastasis", followed(vdx.iloc[:, 6:], vdx, "t.dmfs", "e.dmfs", 5 * 365.25)
    probes, clinical = read("transbig_expression_83probes"), read("transbig_clinical")
    yield "TRANSBIG, metastasis", followed(probes, clinical, "t.tdm", "e.tdm", 5 * 365.25)


def class_cohorts():
    for name, (expression, table, five_years) in survival_cohorts():
        if name == "NKI295, metastasis":
            yield "NKI295, the paper's classes", expression, read("nki295_clinical")["ada_class"].dropna() == "poor"
        elif name != "NKI295, death":
            labels = horizon_labels(table, "time", "event", horizon=five_years).dropna()
            yield f"{name} by 5 years", expression, labels == "poor"
    veer = read("vantveer97")
    yield "van 't Veer, metastasis by 5 years", veer.iloc[:, 2:], veer["class"] == "DM"
    for name, file, positive in (
        ("Golub, AML or ALL", "golub_leukaemia", "AML"),
        ("Singh, prostate tumour", "singh_prostate", "Tumor"),
        ("Alon, colon tumour", "alon_colon", "t"),
    ):
        table = read(file, None).rename_axis("sample")
        yield name, log_intensities(table.drop(columns="class")), table["class"] == positive


def peer_folds(peer, expression, event, time, tests, cache=None):
    """What the peer made of each fold. Those that the folder `cache` holds are not run again."""
    rows = np.vstack([event, time, expression.to_numpy(float).T])
    problem = hashlib.sha256((Path(__file__).parent / "peers" / SCRIPT).read_bytes() + rows.tobytes()).hexdigest()
    saved = cache / f"{peer}-{problem}.json" if cache else None
    fits = json.loads(saved.read_text()) if saved and saved.exists() else {}
    if new := [test for test in tests if str(test.tolist()) not in fits]:
        left_out = [np.isin(np.arange(len(event)), test) for test in new]
        table = pd.DataFrame(np.vstack([rows[:2], *left_out, rows[2:]]))
        answers = run_r(SCRIPT, table, peer, len(new), program="PAMR_RSCRIPT" if peer == "pamr" else "RSCRIPT")
        fits |= {str(test.tolist()): answer for test, answer in zip(new, answers, strict=True)}
        if saved:
            saved.write_text(json.dumps(fits))
    return [fits[str(test.tolist())] for test in tests]


def compare(found, expression, event, time, peers, cache):
    """For ours and then each peer's rule, each fold's AUC or C, and its number of genes."""
    expression, event = expression.loc[found.samples], event[found.samples].to_numpy(int)
    times = np.zeros(event.size) if time is None else time[found.samples].to_numpy(float)
    tests = [fold.test for fold in found.outer_folds]
    methods = [[{"scores": fold.scores, "genes": fold.genes.size} for fold in found.outer_folds]]
    for peer in peers:
        methods += zip(*(fit["rules"] for fit in peer_folds(peer, expression, event, times, tests, cache)), strict=True)

    def measure(test, scores):
        if time is not None:
            return concordance(times[test], event[test], scores).value
        cases, controls = scores[event[test] == 1], scores[event[test] == 0]
        return mannwhitneyu(cases, controls).statistic / (cases.size * controls.size)

    figures = [
        [measure(test, np.array(fit["scores"], float)) for test, fit in zip(tests, fits, strict=True)]
        for fits in methods
    ]
    return np.array(figures), np.array([[fit["genes"] for fit in fits] for fits in methods])


def tabulate(names, runs):
    """Ours comes first in `names`. Each difference has Nadeau and Bengio's standard error over the paired folds."""
    head("cohort", "patients (events)", "genes", *names, *(f"{names[0]} minus {name}" for name in names[1:]))
    means, sizes = [], []
    for title, found, event, (figures, genes) in runs:
        means.append(figures.mean(axis=1))
        sizes.append(genes)
        gains = figures[0] - figures[1:]
        show(
            title,
            f"{len(found.samples)} ({event[found.samples].sum():.0f})",
            f"{len(found.study.features):,}",
            *(f"{mean:.3f} ({size:,g})" for mean, size in zip(means[-1], np.median(genes, axis=1), strict=True)),
            *(f"{gain.mean():+.3f} ± {corrected_se(gain, found.settings.folds):.3f}" for gain in gains),
        )
    overall, size = np.mean(means, axis=0), np.median(np.hstack(sizes), axis=1)
    cells = (f"{mean:.3f} ({genes:,g})" for mean, genes in zip(overall, size, strict=True))
    show("All", "", "", *cells, *(f"{gain:+.3f}" for gain in overall[0] - overall[1:]))


def classes(cache):
    def runs():
        for title, expression, labels in class_cohorts():
            found = discover(expression, labels, **NO_TEST)
            yield title, found, labels, compare(found, expression, labels, None, ["pamr", "logistic"], cache)

    tabulate(["ADA", "pamr by error", "pamr by AUC", "L1 logistic"], runs())


def survival(cache):
    def runs():
        for title, (expression, table, _) in survival_cohorts():
            found = discover(expression, table, time="time", event="event", **NO_TEST)
            yield (
                title,
                found,
                table["event"],
                compare(found, expression, table["event"], table["time"], ["cox"], cache),
            )

    tabulate(["ours", "lasso Cox"], runs())


if __name__ == "__main__":
    tables = {"classes": classes, "survival": survival}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--cache", type=Path, help="an existing folder that keeps the peers' results between runs")
    given = parser.parse_args()
    tables[given.table](given.cache)
