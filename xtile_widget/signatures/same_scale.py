"""Bringing new samples to the scale of a discovery, and refusing those that are on another."""

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.messages import Hint
from xtile_widget.data.samples.counts import COUNTS_METHOD, are_whole, normalised
from xtile_widget.data.samples.spellings import id_texts, respell_genes
from xtile_widget.signatures.fitting.dlda import Model
from xtile_widget.signatures.scales import as_logs
from xtile_widget.signatures.wording import LOGS_METHOD, OTHER_PLATFORM


def on_scale_of_discovery(
    frame: pd.DataFrame, genes: pd.Index, counted_genes: int, logged: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """Samples x genes with the `genes` spelled as they were, and raw counts or intensities prepared as they were."""
    spelled, notes = respell_genes(frame.columns, genes)
    frame = frame.set_axis(spelled, axis=1) if notes else frame
    if logged and (logs := as_logs(frame, id_texts(frame.columns).isin(id_texts(genes)))) is not None:
        return logs, [*notes, LOGS_METHOD]
    if not counted_genes or not are_whole(frame):
        return frame, notes
    frame, depths = normalised(frame, "yes")
    if depths is not None and depths.genes < counted_genes / 4:
        raise InputError(
            f"The table has the counts of {count_of(depths.genes, 'gene')}, and at discovery each sample's depth came "
            f"from {counted_genes:,}. Give the counts of all genes, not only those of the signature."
        )
    return frame, [*notes, COUNTS_METHOD]


def check_normalisation(values: Floats, model: Model, spread: Floats) -> None:
    """Refuse counts that were normalised in another way, which differ too little for `check_same_scale`."""
    means = pd.DataFrame(values).mean().to_numpy()
    beyond = np.abs(means - (model.case_mean + model.control_mean) / 2) - np.abs(model.difference) / 2
    if pd.Series(beyond / spread).median() > 0.25 + 3 / np.sqrt(len(values)):
        raise InputError(
            "The signature was found on raw read counts, and these values are neither counts nor normalised as "
            "those were. Give the raw counts of all genes.",
            OTHER_PLATFORM,
        )


def check_same_scale(values: Floats, model: Model, spread: Floats) -> None:
    """Refuse values, shape (samples, genes), that are shifted or compressed. `spread` has the SDs at discovery."""
    distances = np.minimum(np.abs(values - model.case_mean), np.abs(values - model.control_mean)) / spread
    known = distances[~np.isnan(distances)]
    if not known.size:
        return
    # A few samples may really be extreme; a whole cohort is not.
    cohort = len(values) >= 10
    shifted = np.median(known) > (3 if cohort else 5 if known.size >= 5 else 10)
    compressed = cohort and (pd.DataFrame(values).std() / model.sd).median() < 0.25
    if shifted or compressed:
        here = pd.Series(values.ravel()).quantile([0.05, 0.95]).to_numpy()
        raise InputError(
            f"These values are not on the signature's scale: its genes run from {here[0]:.3g} to {here[1]:.3g} "
            f"here, and ran from about {np.median(model.mean - 1.64 * spread):.3g} to "
            f"{np.median(model.mean + 1.64 * spread):.3g} at discovery. Check for logs taken twice or not at all, "
            "or a floor on logged values.",
            OTHER_PLATFORM,
            Hint(" For raw values, use log_intensities(). If the scale is right, pass check_scale=False."),
        )
