"""The tables of docs/signature-methods.md and docs/screening.md: `python -m benchmarks.studies STUDY`.

The public cohorts are read from ../shared/data.
"""

import argparse
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.harness import head, show
from support import signature_cohorts as cohorts
from support.shared_data import shared_table
from xtile_widget import discover, screen
from xtile_widget.signatures import (
    added_value,
    horizon_labels,
    log_intensities,
    risk_groups,
    transfer,
    validate_scores,
)

# The paper's Table 2: the nested AUC, its SE, and its genes, less the misprints HA2FO and HABFB.
TABLE_2 = {
    "all": (0.73, 0.04, "BIRC5 CCNB2 CENPA TK1 CCNE2 DKFZp762E1312 PRC1 STK15 SLC16A3 BUB1 CEGP1 SLC11A3 C4A ZNF145 "
            "MATN3 PGR RAI2 DLX2"),
    "er = 1": (0.76, 0.05, "H1F2 COX6C H2BFB CCNE2 BLVRB FST DIO3 NTN4 DLX2 MATN3 COL3A1"),
    "node = 1": (0.80, 0.06, "H1F2 H2BFB H2AFA DKFZp762E1312 H2BFS LTF NTN4 HML2 PER1 DMBT1 ODZ2 WNT5A SEMA3C"),
    "node = 0": (0.72, 0.06, "PRAME FADSD6 TK1 TSSC3 CTSL2 BUB1 CEGP1 ESR1 CYP4B1 SEC14L2 TBX3-iso ZNF145"),
    "er = 1, node = 1": (0.83, 0.06, "H1F2 H2BFB H2AFP H2AFA COX6C MSMB BLVRB BCAS1 LTF LAMB3 C4A NTN4 PTPRK RTN1"),
}  # fmt: skip
TABLE_3_GENES = (
    "CCNB2 BUB1 CENPA MAD2L1 BIRC5 CTSL2 PHLDA2 TK1 PRAME FADS2 CYP4B1 ZBTB16 SCUBE2 ERBB4 PGR TBX3 SEC14L2 MATN3 "
    "GSTM3 RAI2"
)


def noise():
    head(
        "noise",
        "data sets",
        "mean nested AUC (SE of the mean)",
        "SD of nested AUC",
        "mean nested SE",
        "mean best tuning AUC",
        "with a signature",
    )
    for title, paired in (
        ("60 samples × 1,000 genes", False),
        ("30 patients, 2 near-equal samples each, `groups=`", True),
    ):
        runs = []
        for seed in range(200):
            expression, labels = cohorts.simulate(seed, samples=30 if paired else 60, genes=1000)
            groups = None
            if paired:
                expression, labels, groups = cohorts.replicate(expression, labels, seed)
            found = discover(expression, labels, groups=groups, seed=seed, progress=False)
            runs.append((found.nested_auc, found.nested_se, found.grid.auc.max(), found.signature is not None))
        auc, se, tuned, signal = np.array(runs).T
        show(
            title,
            len(runs),
            f"{auc.mean():.3f} ({auc.std(ddof=1) / len(runs) ** 0.5:.3f})",
            f"{auc.std(ddof=1):.3f}",
            f"{se.mean():.3f}",
            f"{tuned.mean():.3f}",
            f"{signal.mean():.1%}",
        )


def planted():
    head(
        "10 planted genes of 5,000",
        "with a signature",
        "median size",
        "planted share of signature",
        "planted genes in signature",
        "in `important_genes()`",
        "other genes there",
        "nested AUC",
        "AUC in 1,000 new samples",
    )
    for title, shift, share in (("+1 SD in every case", 1.0, 1.0), ("+3 SD in a third of the cases", 3.0, 1 / 3)):
        runs = []
        for seed in range(20):
            design = {"genes": 5000, "planted": 10, "shift": shift, "share": share}
            found = discover(*cohorts.simulate(seed, samples=120, **design), seed=seed, progress=False)
            if found.signature is None:
                continue
            fresh, labels = cohorts.simulate(1000 + seed, samples=1000, **design)
            held_out = validate_scores(found.signature.score(fresh), labels.to_frame("class"), labels="class")
            chosen, listed = set(found.signature.genes), set(found.important_genes(progress=False).genes)
            true = set(fresh.columns[:10])
            runs.append(
                (
                    len(chosen),
                    len(chosen & true) / len(chosen),
                    len(chosen & true),
                    len(listed & true),
                    len(listed - true),
                    found.nested_auc,
                    held_out.table["auc"].iloc[0],
                )
            )
        size, purity, *counts, nested, new = np.array(runs).T
        show(
            title,
            f"{len(runs)} of 20",
            f"{np.median(size):g}",
            f"{purity.mean():.0%}",
            *(f"{count.mean():.1f}" for count in counts),
            f"{nested.mean():.3f}",
            f"{new.mean():.3f}",
        )


def other_cohorts():
    """Data for choosing defaults. None shares a patient with NKI295."""
    yield "1 gene +1.5 SD", lambda seed: cohorts.simulate(seed, 100, 3000, planted=1, shift=1.5)
    yield "10 genes +0.8 SD", lambda seed: cohorts.simulate(seed, 100, 3000, planted=10, shift=0.8)
    yield "100 genes +0.4 SD", lambda seed: cohorts.simulate(seed, 100, 3000, planted=100, shift=0.4)
    yield "10 genes +3 SD in a third", lambda seed: cohorts.simulate(seed, 100, 3000, planted=10, shift=3, share=1 / 3)
    for name, positive in (("alon_colon", "t"), ("golub_leukaemia", "AML"), ("singh_prostate", "Tumor")):
        table = shared_table(name).rename_axis("sample")
        data = log_intensities(table.drop(columns="class")), table["class"] == positive
        yield name, lambda seed, data=data: data
    for name, (expression, table, time, event, five_years) in affymetrix_cohorts().items():
        labels = horizon_labels(table, time, event, horizon=five_years).dropna() == "poor"
        yield name, lambda seed, data=(expression, labels): data


def defaults():
    rules = [(0, 0), (0.01, 0), (0, 0.02), (0.01, 0.02), (0.02, 0.02), (0.04, 0.02)]
    head("tolerance, penalty", *(f"{tolerance}, {penalty}" for tolerance, penalty in rules))
    no_test = {"permutations": 1, "alpha": 0.5, "progress": False}
    for title, make in other_cohorts():
        cells = []
        for tolerance, penalty in rules:
            with patch("xtile_widget.signatures.fitting.tuning.PENALTY", penalty):
                runs = [discover(*make(seed), seed=seed, tolerance=tolerance, **no_test) for seed in range(6)]
            size = np.median([fold.genes.size for found in runs for fold in found.outer_folds])
            cells.append(f"{np.mean([found.nested_auc for found in runs]):.3f} ({size:g})")
        show(title, *cells)


def nki295():
    expression, table, labels = cohorts.nki295()
    probes = shared_table("agilent_hu25k_probes", index_col="probe")
    symbols = probes["symbol_2002"].reindex(expression.columns)
    head(
        "group",
        "good + poor",
        "paper's AUC (SE)",
        "our AUC (SE)",
        "range over seeds",
        "seeds with a signature",
        "median genes (range)",
        "paper's genes: listed, here",
        "in a signature",
        "in `important_genes()`",
    )
    overlaps, sizes = {}, []
    for name, (auc, se, genes) in TABLE_2.items():
        members = table.eval(name.replace("=", "==").replace(",", " and")) if name != "all" else labels.notna()
        runs = [discover(expression, labels[members], positive="poor", seed=seed, progress=False) for seed in range(10)]
        aucs = np.array([found.nested_auc for found in runs])
        signatures = [found.signature.genes for found in runs if found.signature]
        counts = [len(signature) for signature in signatures]
        sizes += counts
        theirs = set(genes.split())
        overlaps[name] = theirs & {symbols[probe] for signature in signatures for probe in signature}
        listed = theirs & set(symbols[runs[0].important_genes(progress=False).genes])
        is_case = runs[0].study.is_case
        show(
            name,
            f"{(~is_case).sum()} + {is_case.sum()}",
            f"{auc:.2f} ({se})",
            f"{aucs.mean():.3f} ({np.mean([found.nested_se for found in runs]):.2f})",
            f"{aucs.min():.2f} to {aucs.max():.2f}",
            len(counts),
            f"{np.median(counts):g} ({min(counts)} to {max(counts)})" if counts else "",
            f"{len(theirs)}, {len(theirs & set(symbols))}",
            len(overlaps[name]),
            len(listed),
        )
    print(f"\nMedian of all {len(sizes)} signatures: {np.median(sizes):g} genes.")
    for name, genes in overlaps.items():
        print(f"{name}: {', '.join(sorted(genes))}")


def affymetrix_cohorts():
    vdx, bild = (shared_table(name, index_col="sample") for name in ("vdx150", "gse3143"))
    return {
        "vdx150": (vdx.iloc[:, 6:], vdx.iloc[:, :6], "t.dmfs", "e.dmfs", 5 * 365.25),
        "gse3143": (
            bild.iloc[:, 3:],
            bild.iloc[:, :3].assign(er=(bild["er_level"] > 0).astype(int)),
            "os_months",
            "os_event",
            60,
        ),
    }


def platforms():
    expression, table, labels = cohorts.nki295()
    genes = discover(expression, labels[table["node"] == 0], positive="poor", progress=False).important_genes()
    print(*genes.sentences(), genes.table["direction"].value_counts().to_dict())
    source = shared_table("agilent_hu25k_probes", index_col="probe")["symbol"]
    targets = {"vdx150": shared_table("hgu133a_probes", index_col="probe")["symbol"], "gse3143": None}
    for name, (values, clinical, time, event, five_years) in affymetrix_cohorts().items():
        moved = transfer(genes, values, source_symbols=source, target_symbols=targets[name])
        shared = set(moved.genes) & set(TABLE_3_GENES.split())
        print(f"\n{name}\n{moved}\nUsed: {', '.join(moved.genes)}; {len(shared)} are in the paper's Table 3.")
        outcome = {"time": time, "event": event}
        checked = validate_scores(moved, clinical, horizons=five_years, by="er", censoring="paper", **outcome)
        print(checked.table.loc[moved.name].loc[:, :"p"].round(3).to_string())
        print(
            "Single genes:",
            checked.table["auc"].xs((five_years, "all"), level=(1, 2)).iloc[1:].describe().round(2).to_dict(),
        )
        known = [column for column in ("er", "age", "grade") if column in clinical]
        print(added_value(moved, clinical, clinical=known, **outcome))
        print(risk_groups(moved, clinical["er"], high=0).value_counts(sort=False).to_dict())


def genome():
    expression, table, _ = cohorts.nki295()
    outcome = {"time": "dm_years", "event": "dm_event", "progress": False}
    head("screen", "probes with q < 0.05")
    for options in ({"cuts": 2}, {}, {"adjust_for": ["er", "grade"]}):
        hits = screen(expression, table, **outcome, **options)
        show(options, (hits["q"] < 0.05).sum())
    symbols = shared_table("agilent_hu25k_probes", index_col="probe")["symbol"]
    print(*hits.attrs["notes"], sep="\n")
    head("probe", "gene", "χ²", "corrected P", "q", "patients", "direction")
    for probe, row in hits.screening.screen.readable_frame().head(5).iterrows():
        show(probe, symbols.fillna("")[probe], *row[["Statistic", "Corrected P", "q", "Patients", "Direction"]])


def transbig():
    print(cohorts.transbig_validation().readable_frame().to_csv(sep="|"))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (noise, planted, defaults, nki295, platforms, transbig, genome)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    pd.set_option("display.width", 200)
    studies[parser.parse_args().study]()
