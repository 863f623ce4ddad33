"""The genes that are transferred to another cohort, with what is known of their discovery."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Option
from xtile_widget.data.overlap.fingerprints import Fingerprints
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.samples.counts import COUNTS_METHOD, ask_about_counts, declares_counts
from xtile_widget.data.samples.symbols import Symbols
from xtile_widget.signatures.fitting.rounds import GeneList
from xtile_widget.signatures.same_scale import on_scale_of_discovery
from xtile_widget.signatures.scales import check_log_option, floored_logs, looks_unlogged, require_logs
from xtile_widget.signatures.scoring.platform import (
    Platform,
    in_upper_case,
    refuse_unlogged,
    upper_symbols,
)
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.wording import LOGS_METHOD

Genes: TypeAlias = GeneList | Signature | pd.Series

DIRECTIONS = ("up", "down")
_ENOUGH_TO_OUTWEIGH_CLINICAL = 500


@dataclass(frozen=True, eq=False)
class Source:
    """Genes to transfer, with their directions and the `rule` that scores them.

    `signature` is that of their discovery, if it is known, and gives the preprocessing. The training cohort is known by
    its `fingerprints` and, if the discovery is at hand, by its `training` records.
    """

    directions: pd.Series
    symbols: pd.Index
    rule: str
    signature: Signature | None
    symbol_table: Symbols | None
    fingerprints: Fingerprints | None
    training: PatientRecords | None = None

    @classmethod
    def of(cls, genes: Genes, rule: str | None, symbols: Symbols | None, signature: Signature | None = None) -> Self:
        directions = genes.to_frame()["direction"] if isinstance(genes, GeneList | Signature) else genes
        if not isinstance(directions, pd.Series) or directions.empty or not directions.isin(DIRECTIONS).all():
            raise InputError(
                "There are no genes to transfer. Give found.important_genes() or found.signature from a discovery "
                "that found a signal, or a Series of 'up' and 'down' indexed by gene."
            )
        named = upper_symbols(directions.index, symbols, "source_symbols")
        if isinstance(genes, Signature):
            signature, rule = genes, rule or "weights"
            if symbols is None and any(genes.symbols):
                named = in_upper_case(pd.Index(genes.symbols, dtype=object))
        elif rule == "weights":
            raise InputError("A list of genes has no weights. Give a signature, or use ", Option("rule", "paper"), ".")
        elif symbols is None and (own := _background_symbols(signature)) is not None:
            named = upper_symbols(directions.index, own)
        fingerprints = genes.fingerprints if isinstance(genes, GeneList | Signature) else None
        return cls(directions, named, rule or "paper", signature, symbols, fingerprints)

    @cached_property
    def keys(self) -> pd.Index:
        """Every name that another table may give the genes, in upper case."""
        return self.symbols.append(upper_symbols(self.directions.index, None)).dropna()

    @cached_property
    def background(self) -> pd.DataFrame | None:
        """The `weight` and the upper-case `symbol` of every gene of the discovery."""
        background = None if self.signature is None else self.signature.background
        if background is None:
            return None
        table = _background_symbols(self.signature) if self.symbol_table is None else self.symbol_table
        return background.assign(symbol=upper_symbols(background.index, table))

    def read(self, frame: pd.DataFrame, symbols: Symbols | None, log: bool, counts: str) -> Platform:
        """Read a table of samples x features, and preprocess it as the training data were."""
        check_log_option(log, counts)
        signature = self.signature
        notes: list[str] = []
        if signature is not None and not log and counts != "yes":
            genes = frame.columns[upper_symbols(frame.columns, symbols).isin(self.keys)]
            counted_genes = signature.counted_genes if counts == "auto" else 0
            is_declared = declares_counts(frame)
            frame, notes = on_scale_of_discovery(frame, genes, counted_genes, signature.logged)
            # The signature says nothing about another platform, whose whole numbers may be intensities.
            if COUNTS_METHOD in notes and not is_declared:
                raise ask_about_counts()
        platform = Platform.of(frame, symbols, self.keys, "no" if log else counts).with_steps(*notes)
        gene_values = self.gene_values(platform)
        if log:
            floored_logs(gene_values)  # Refuses logs, whatever clinical columns stand beside them.
            return replace(platform, values=floored_logs(platform.values)).with_steps(LOGS_METHOD)
        varies = np.fmax.reduce(gene_values, axis=None) > np.fmin.reduce(gene_values, axis=None)
        if varies and (self.rule == "paper" or not self.was_unlogged):
            refuse_unlogged(gene_values)
        if self.rule == "paper" or not varies:
            require_logs(gene_values)
        return platform

    def gene_values(self, platform: Platform) -> Floats:
        """The values from which the scale is judged. Among few genes, a column of ages would pass for intensities."""
        known, background = self.keys, self.background
        if background is not None:
            known = known.append([upper_symbols(background.index, None), pd.Index(background["symbol"].dropna())])
        is_gene = platform.symbols.isin(known) | upper_symbols(platform.features, None).isin(known)
        are_few = len(platform.values) < _ENOUGH_TO_OUTWEIGH_CLINICAL
        return platform.values[is_gene] if is_gene.any() and (are_few or background is not None) else platform.values

    @property
    def was_unlogged(self) -> bool:
        return self.signature is not None and looks_unlogged(self.signature.to_frame()["mean"].to_numpy())


def _background_symbols(signature: Signature | None) -> pd.Series | None:
    background = None if signature is None else signature.background
    return None if background is None or background["symbol"].isna().all() else background["symbol"].dropna()
