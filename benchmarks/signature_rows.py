"""Signature discovery beside pamr and glmnet. PAMR_RSCRIPT may name the Rscript that has pamr."""

import numpy as np
import pandas as pd

from benchmarks.harness import Row, in_new_process, median_time, run_r
from benchmarks.signature_peers import nki295
from xtile_widget import discover

SAMPLES, GENES = 130, 22_283


def cohort():
    """Log2 values to four decimals, as files hold them, with 30 genes shifted by 0.8 SD."""
    rng = np.random.default_rng(0)
    is_case = np.arange(SAMPLES) % 5 < 2
    noise = rng.normal(size=(SAMPLES, GENES))
    noise[is_case, :30] += 0.8
    values = rng.normal(8, 1.5, GENES) + noise * rng.lognormal(-0.5, 0.3, GENES)
    ids = pd.Index([f"s{number}" for number in range(SAMPLES)], name="sample")
    return pd.DataFrame(values.round(4), ids, [f"g{number}" for number in range(GENES)]), pd.Series(is_case, ids)


def default_discovery():
    return discover(*cohort(), progress=False).p


def rows_6_and_7():
    from xtile_widget.signatures.classifier import ADAClassifier

    expression, labels = cohort()
    table = pd.DataFrame(np.vstack([labels.to_numpy(float), expression.to_numpy().T]))
    peer = run_r("pamr.R", table, program="PAMR_RSCRIPT")
    values, classes = expression.to_numpy(), labels.to_numpy()
    tuning, fitted = median_time(lambda: ADAClassifier().fit(values, classes), repeats=9)
    whole, found = median_time(lambda: discover(expression, labels, progress=False), repeats=3)
    _, memory = in_new_process(default_discovery)
    shape = f"{SAMPLES} × {GENES:,}"
    return [
        Row(
            6,
            f"ADA tuning, {shape}, 200 cells, 5 × 5 CV",
            tuning,
            peer["seconds"],
            100,
            f"from an array; best CV AUC {fitted.cv_auc_.max():.2f}, pamr's least error {peer['error']:.2f}",
        ),
        Row(
            7,
            f"Default `discover`, {shape}, nested CV and 199 permutations",
            whole,
            peer["seconds"],
            4,
            f"peak {memory:.2f} GB; nested AUC {found.nested_auc:.2f}",
            memory < 1,
        ),
    ]


def row_16():
    expression, table, _ = nki295()
    peer = run_r("lasso_cox.R", pd.concat([table[["event", "time"]], expression], axis=1).T)
    ours, found = median_time(lambda: discover(expression, table, time="time", event="event", progress=False), 3)
    work = "Default survival `discover`, NKI295, nested CV and 199 permutations"
    return [Row(16, work, ours, peer["seconds"], 5, f"nested C {found.nested_c:.2f}")]
