"""Mapping the features of an expression table to gene symbols."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.data.samples.ids import refuse_row_levels
from xtile_widget.data.samples.spellings import id_texts, normalise_ids

Symbols: TypeAlias = pd.Series | Mapping[Any, Any]

SYMBOL_SEPARATOR = "///"
_NO_SYMBOL = "---"


def symbols_of(features: pd.Index, symbols: Symbols, option: str = "symbols") -> pd.Index:
    """Return the gene symbol of each feature, or None for a feature that has no symbol or maps to several genes."""
    if not isinstance(symbols, pd.Series | Mapping):
        raise InputError(
            Option(option),
            f" must be a Series or dict from probe to symbol, as read_symbols gives, not a {type(symbols).__name__}.",
        )
    given = pd.Series(symbols, dtype=object)
    refuse_row_levels(given.index, "table of symbols")
    probes, texts = id_texts(given.index), id_texts(features)
    genes = np.array([genes_in(cell) for cell in given.fillna("").tolist()], object)
    found = _look_up(texts, probes, genes)
    is_absent = ~texts.isin(probes)
    if is_absent.any():
        found[is_absent] = _look_up(normalise_ids(texts[is_absent]), normalise_ids(probes), genes)
    return pd.Index(found, dtype=object)


def matched_symbols(features: pd.Index, symbols: Symbols) -> pd.Index:
    """Return `symbols_of` the features, or raise `InputError` if no feature has a symbol."""
    found = symbols_of(features, symbols)
    if found.notna().any():
        return found
    given = pd.Series(symbols, dtype=object).dropna()
    probes_listed, features_listed = (
        list_some(map(quote, names), len(names), most=3) for names in (given.index, features)
    )
    if 2 * id_texts(features).isin(given).sum() > min(len(features), given.nunique()):
        hint = "The features are already named by gene symbol. Omit the table of symbols, or swap its columns."
    else:
        hint = "Give the table of the platform that the expression file comes from."
    raise InputError(
        f"The table of symbols names none of the expression file's features. Its probes are {probes_listed or 'none'}, "
        f"and the features are {features_listed}. {hint}",
        asks="symbols",
    )


def genes_in(cell: object) -> str:
    """Return the distinct symbols of a cell, joined by " /// " as in GEO."""
    parts = dict.fromkeys(
        part.strip() for part in (cell if isinstance(cell, str) else quote(cell)).split(SYMBOL_SEPARATOR)
    )
    return f" {SYMBOL_SEPARATOR} ".join(part for part in parts if part not in ("", _NO_SYMBOL))


def _look_up(features: pd.Index, probes: pd.Index, genes: np.ndarray) -> np.ndarray:
    pairs = pd.DataFrame({"probe": probes, "gene": genes}, dtype=object)[genes != ""].drop_duplicates()
    pairs = pairs.drop_duplicates("probe", keep=False)
    known = {probe: gene for probe, gene in pairs.itertuples(index=False) if SYMBOL_SEPARATOR not in gene}
    return np.array([known.get(feature) for feature in features.tolist()], object)


def as_series(symbols: Symbols | None, option: str = "symbols") -> pd.Series | None:
    """Return the symbols as a new Series, which later edits to the user's table cannot change."""
    if symbols is None:
        return None
    if isinstance(symbols, pd.Series):
        return symbols.copy()
    symbols_of(pd.Index([]), symbols, option)  # This raises the error for an argument that is not a mapping.
    return pd.Series(symbols)
