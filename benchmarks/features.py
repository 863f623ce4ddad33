"""Every other feature through each interface: `python -m benchmarks.features [WORD]`, for rows with that word."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import xtile_widget as xt
from benchmarks.harness import head, in_new_process, seconds, show, timed

SIZES = {"small": (450, 120, 1500), "large": (120_000, 500, 30_000)}  # Patients, samples, genes.
SURVIVAL = {"time": "months", "event": "died"}


def cohort(n):
    """A zero-inflated count and a skewed marker, with few events at tied times."""
    rng = np.random.default_rng(n)
    marker, count = rng.lognormal(size=n), rng.negative_binomial(2, 0.1, n) * (rng.random(n) > 0.4)
    death, last_visit = rng.exponential(300 / (1 + 0.5 * (marker > 1.5))), rng.uniform(12, 120, n)
    columns = {
        "marker": marker.round(5),
        "count": count,
        "months": np.minimum(death, last_visit).round(1),
        "died": (death < last_visit).astype(int),
        "age": rng.integers(30, 90, n),
        "site": rng.choice(list("ABCDEFGH"), n),
        "class": np.where(marker > 1.5, "poor", "good"),
    }
    return pd.DataFrame(columns, pd.Index([f"p{row}" for row in range(n)], name="sample"))


def write_inputs(folder, patients, samples, genes):
    cohort(patients).to_csv(folder / "cohort.csv")
    cohort(patients).to_excel(folder / "cohort.xlsx")
    clinical, rng = cohort(samples), np.random.default_rng(genes)
    values = rng.normal(8, 1, (genes, samples))
    values[:20] += 0.8 * (clinical["class"] == "poor").to_numpy()
    expression = pd.DataFrame(values.round(3), pd.Index([f"g{row}" for row in range(genes)], name="gene"))
    expression.set_axis(clinical.index.to_numpy(), axis=1).to_csv(folder / "genes.tsv", sep="\t")
    clinical.to_csv(folder / "clinical.csv")


def analysis(marker="marker", **options):
    """Like the other makers below: read the input, and return the work to time."""
    table = xt.read_table("cohort.csv")
    return lambda: xt.XTile(table, marker, **({} if "outcome" in options else SURVIVAL) | options)


def method(name, *arguments, **options):
    make = analysis(**options)
    return lambda: getattr(make(), name)(*arguments)


def two_tables():
    return xt.read_expression("genes.tsv"), xt.read_table("clinical.csv", id="sample")


def screen(counts=False, **options):
    expression, table = two_tables()
    if counts:
        means = np.random.default_rng(0).lognormal(2, 1.5, expression.shape[1])
        expression = (np.exp(expression - 8) * means).round()
    return lambda: xt.screen(expression, table, cuts=2, progress=False, **SURVIVAL, **options)


def discover(**options):
    expression, table = two_tables()
    return lambda: xt.discover(expression, table=table, progress=False, **options)


def other_patients():
    expression, table = two_tables()
    noise = np.random.default_rng(1).normal(8, 1, expression.shape).round(3)
    table = cohort(len(table) + 1).iloc[1:].rename(index="other {}".format)
    return pd.DataFrame(noise, table.index, expression.columns), table


def validate_signature():
    found, second = discover(labels="class", positive="poor", permutations=19)(), other_patients()
    return lambda: found.validate(*second, horizons=60, clinical="age", progress=False, **SURVIVAL)


def replicate():
    hits, second = screen(permutations=99)(), other_patients()
    return lambda: hits.replicate(*second, top=1000, progress=False)


def study():
    table, options = xt.read_table("cohort.csv"), {"covariates": "site", "ratio": 0.7, "progress": False}
    return lambda: xt.study(table, markers=["marker", "count", "age"], **SURVIVAL, **options).report("paper.docx")


def write_groups():
    from xtile_widget.files import table_bytes

    table, division = xt.read_table("cohort.csv"), analysis()().best()
    return lambda: table_bytes(division.add_groups(table))


def app(page):
    """The kernel's share: from the uploaded bytes until every result is there."""
    files = {name: Path(name).read_bytes() for name in ("cohort.csv", "genes.tsv", "clinical.csv")}

    def work():
        whole = xt.explore(pd.DataFrame({"empty": [1]}))
        shown = getattr(whole, page)
        if page == "cut":
            pickers = {"cohort.csv": shown.picker}
        else:
            pickers = {"genes.tsv": shown.files.expression, "clinical.csv": shown.files.clinical}
        for name, picker in pickers.items():
            picker.read(name, files[name])
            whole.wait()
        if page == "cut":
            shown.marker.chosen = "marker"
        elif page == "signature":
            shown.form.source.value = "column"
            shown.form.fields["labels"].chosen, shown.form.positive.chosen = "class", "poor"
        shown.run()
        whole.wait()
        assert not shown.task.alert.value, shown.task.alert.value
        whole.close()

    return work


PYTHON = {
    "`read_table`, CSV": lambda: lambda: xt.read_table("cohort.csv"),
    "`read_table`, Excel": lambda: lambda: xt.read_table("cohort.xlsx"),
    "`read_expression`": lambda: lambda: xt.read_expression("genes.tsv"),
    "`test`": lambda: method("test"),
    "`test`, a zero-inflated count": lambda: method("test", marker="count"),
    "`test`, 8 strata": lambda: method("test", strata="site"),
    "`test`, ANOVA": lambda: method("test", outcome="age"),
    "`test`, adjusted": lambda: method("test", adjust_for=["age", "site"]),
    "`validate`": lambda: method("validate"),
    "`cross_validate`": lambda: method("cross_validate"),
    "`bootstrap`": lambda: method("bootstrap"),
    "`adjust`, 10 terms": lambda: method("adjust", ["age", "site"]),
    "`continuous`": lambda: method("continuous"),
    "`figure`, with its tests": lambda: method("figure", "figure.pdf"),
    "`report`, with its tests and bootstrap": lambda: method("report", "report.html"),
    "The table with groups, as CSV": write_groups,
    "`screen`": screen,
    "`screen`, 8 strata": lambda: screen(strata="site"),
    "`screen`, counts with a null each": lambda: screen(counts=True),
    "`screen`, adjusted": lambda: screen(adjust_for=["age", "site"]),
    "`replicate`, 1,000 hits": replicate,
    "`discover`, two classes": lambda: discover(labels="class", positive="poor"),
    "`discover`, survival times": lambda: discover(**SURVIVAL),
    "`validate` of a signature, with 1,000 random ones": validate_signature,
    "`study` of three markers, to Word": study,
    "App: file to every result, one marker": lambda: app("cut"),
    "App: screen": lambda: app("screen"),
    "App: signature": lambda: app("signature"),
}
OUTCOME = "--time months --event died"
COMMANDS = {
    "`xtile cut`": f"cut cohort.csv --marker marker {OUTCOME}",
    "`xtile screen`": f"screen genes.tsv clinical.csv {OUTCOME} --out hits.csv --force",
    "`xtile discover`": "discover genes.tsv clinical.csv --labels class --positive poor",
}


def time_python(title, warm_up, folder):
    os.chdir(warm_up)
    PYTHON[title]()()
    os.chdir(folder)
    return timed(PYTHON[title]())[0]


def time_command(title, folder):
    command = [sys.executable, "-m", "xtile_widget", *COMMANDS[title].split()]
    elapsed, _ = timed(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))
    return elapsed, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9


def measure(title, warm_up, folder):
    if title in COMMANDS:
        return in_new_process(time_command, title, folder)[0]
    return in_new_process(time_python, title, warm_up, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root) / name for name in SIZES]
        for folder, size in zip(folders, SIZES.values(), strict=True):
            folder.mkdir()
            write_inputs(folder, *size)
        head("feature", *SIZES, "peak, large")
        for title in (title for title in PYTHON | COMMANDS if "".join(sys.argv[1:]) in title):
            (small, _), (large, peak) = (measure(title, folders[0], folder) for folder in folders)
            show(title, seconds(small), seconds(large), f"{peak:.2f} GB")
