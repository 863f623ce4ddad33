"""The expression values of a validation cohort on a log scale, and the matching of a discovery's genes to them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Hint, Message, Option
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.samples.counts import COUNTS_METHOD, normalised
from xtile_widget.data.samples.spellings import id_texts, respell_genes
from xtile_widget.data.samples.symbols import Symbols, symbols_of
from xtile_widget.signatures.scales import looks_unlogged, read_values, varying


@dataclass(frozen=True, eq=False)
class Platform:
    """The expression values of one cohort.

    `values` has shape (features, samples). `symbols` are in upper case, and are the features' names where no table of
    symbols was given. `notes` and `methods` describe the preprocessing.
    """

    values: Floats
    features: pd.Index
    samples: pd.Index
    symbols: pd.Index
    has_symbol_table: bool
    notes: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame, symbols: Symbols | None, wanted: pd.Index, counts: str) -> Self:
        """Read samples x features. Columns of text are taken to be clinical, unless they are `wanted` genes."""
        frame, depths = normalised(frame, counts)
        named = upper_symbols(frame.columns, symbols)
        is_number = np.array([is_real_dtype(dtype) for dtype in frame.dtypes])
        kept = np.flatnonzero(is_number | named.isin(wanted) | upper_symbols(frame.columns, None).isin(wanted))
        if not kept.size:
            raise InputError("The validation cohort's table has no column of numbers, so it holds no genes.")
        features = frame.columns[kept]
        values = read_values(frame, np.arange(len(frame)), kept)
        notes, methods = ((), ()) if depths is None else ((depths.note,), (COUNTS_METHOD,))
        return cls(values, features, frame.index, named[kept], symbols is not None, notes, methods)

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values.T, self.samples, self.features, copy=False)

    @property
    def records(self) -> PatientRecords:
        return PatientRecords(self.samples, expression=self.frame, symbols=self.symbols)

    def with_samples(self, kept: Flags) -> Self:
        return self if kept.all() else replace(self, values=self.values[:, kept], samples=self.samples[kept])

    def with_steps(self, *steps: str) -> Self:
        return replace(self, notes=(*self.notes, *steps), methods=(*self.methods, *steps))

    def match(self, genes: pd.Index, symbols: pd.Index, by_name: bool = True) -> tuple[Ints, list[str]]:
        """Find each gene's feature, by its name as on the same platform and otherwise by its symbol.

        The result is each gene's row of `values`, or -1, and notes on any names that were spelled differently.
        """
        names = upper_symbols(genes, None)
        columns, notes = self._most_variable(self.symbols, symbols)
        if by_name and (self.has_symbol_table or not names.equals(symbols)):
            same_name, spelling_notes = self._most_variable(upper_symbols(self.features, None), names)
            # Two platforms may number their probes alike.
            ours, theirs = symbols[same_name >= 0], self.symbols[same_name[same_name >= 0]]
            is_known = ours.notna() & theirs.notna() & (ours != names[same_name >= 0]) & self.has_symbol_table
            if not is_known.any() or np.mean(ours[is_known] == theirs[is_known]) >= 0.5:
                columns, notes = np.where(same_name >= 0, same_name, columns), notes + spelling_notes
        return columns, notes

    def _most_variable(self, keys: pd.Index, wanted: pd.Index) -> tuple[Ints, list[str]]:
        """For each wanted key, the feature with the largest IQR among those that vary and are mostly measured."""
        keys, notes = respell_genes(keys.fillna(""), wanted.dropna())
        rows = np.flatnonzero(keys.isin(wanted.dropna()))
        rows = rows[np.isnan(self.values[rows]).mean(axis=1) < 0.5]
        if self.values.shape[1] > 1:
            rows = rows[varying(self.values[rows])]
        competing = rows[keys[rows].duplicated(keep=False)]
        if competing.size:
            lower, upper = pd.DataFrame(self.values[competing].T).quantile([0.25, 0.75]).to_numpy()
            # Ties go by name, so that the order of the columns never matters.
            by_name = pd.factorize(id_texts(self.features[competing]), sort=True)[0]
            rows = np.append(rows, competing[np.lexsort((-competing, -by_name, upper - lower))])
        chosen = dict(zip(keys[rows], rows.tolist(), strict=True))
        return np.array([chosen.get(key, -1) for key in wanted], dtype=np.int64), notes

    def standardised(self, columns: Ints) -> Floats:
        """The z-scores of some features, shape (features, samples), with 0 for a missing value."""
        values = self.values[columns]
        centred = values - np.nanmean(values, axis=1, keepdims=True)
        return np.nan_to_num(centred / np.nanstd(values, axis=1, ddof=1, keepdims=True))


def upper_symbols(features: pd.Index, symbols: Symbols | None, option: str = "symbols") -> pd.Index:
    """Each feature's symbol in upper case, or None. Without a table, the name is the symbol."""
    return in_upper_case(id_texts(features) if symbols is None else symbols_of(features, symbols, option))


def in_upper_case(texts: pd.Index | pd.Series) -> pd.Index:
    return pd.Index([text.upper() if isinstance(text, str) and text else None for text in texts.tolist()], dtype=object)


def refuse_unlogged(values: Floats) -> None:
    if looks_unlogged(values):
        intensities = Message(" If they are raw array intensities, use ", Option("log", True), ".")
        raise InputError(
            f"The new cohort's values reach {np.nanmax(values):,.0f}, so they are not logs.",
            Hint(
                " If they are raw array intensities, pass log=True or log_intensities(expression).", *[intensities] * 2
            ),
            " If they are read counts, use ",
            Option("counts", "yes"),
            ". Take log2 of any others first.",
            asks="log",
        )
