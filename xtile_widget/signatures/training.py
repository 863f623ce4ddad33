"""Recognising the samples that trained a signature, by their ids or by their values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.samples.spellings import has_ids, id_texts, loosely, respell_genes
from xtile_widget.signatures.study import Study

_FEATURES_COMPARED = 50
_ENOUGH_TO_IDENTIFY, _ENOUGH_TO_ALLOW_ROUNDING = 5, 10
_ROUNDING_IN_SDS = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """The training samples' ids, and their `values` (samples x features) in a few features. Never saved."""

    samples: pd.Index
    features: pd.Index
    values: Floats

    @classmethod
    def of(cls, study: Study, genes: Ints) -> Self:
        """Keep `genes`, then others, as far as they vary and can be found by name."""
        genes = pd.unique(np.concatenate([genes, np.arange(len(study.features))]))
        genes = genes[study.copies[genes] == 1][: 4 * _FEATURES_COMPARED]
        values = study.values[genes]
        genes = genes[np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)][:_FEATURES_COMPARED]
        return cls(study.samples, id_texts(study.features[genes]), study.values[genes].T)

    def includes(self, frame: pd.DataFrame) -> Flags:
        return (self.namesakes(frame.index) >= 0) | (self.twins(frame) >= 0)

    def namesakes(self, index: pd.Index) -> Ints:
        """For each id, the training sample that has it in some spelling, or is of the same TCGA patient; else -1."""
        if not has_ids(index) or not has_ids(self.samples):
            return np.full(len(index), -1)
        ours, theirs = id_texts(self.samples), id_texts(index)
        exact = _places(ours, theirs)
        return np.where(exact >= 0, exact, _places(loosely(ours), loosely(theirs)))

    def shared_values(self, frame: pd.DataFrame) -> tuple[Floats, Floats]:
        """The training samples' and the table's values in the features that both have."""
        columns = respell_genes(frame.columns, self.features)[0]
        shared = self.features.isin(columns[~columns.duplicated(keep=False)])
        theirs = frame.iloc[:, columns.get_indexer_for(self.features[shared])]
        if not all(map(is_real_dtype, theirs.dtypes)):
            theirs = theirs.apply(pd.to_numeric, errors="coerce")
        return self.values[:, shared], theirs.to_numpy(dtype=float, na_value=np.nan)

    def twins(self, frame: pd.DataFrame) -> Ints:
        """For each row, the training sample with the same values; else -1."""
        ours, theirs = self.shared_values(frame)
        nobody = np.full(len(frame), -1)
        if not ours.size:
            return nobody
        twins, own = _match_rows(ours, theirs), _match_rows(ours, ours)
        # In a few coarse values strangers agree by chance, about as often as training samples do with one another.
        chance = np.mean(own != np.arange(own.size))
        if chance > 0.1:
            return twins if np.array_equal(np.sort(twins), np.sort(own)) else nobody
        if chance > 0.02 or ours.shape[1] < _ENOUGH_TO_IDENTIFY:
            return twins if np.count_nonzero(twins >= 0) >= max(min(len(ours), len(theirs)) / 2, 5) else nobody
        return twins


def _places(ours: pd.Index, theirs: pd.Index) -> Ints:
    places = {name: place for place, name in enumerate(ours)}
    return np.array([places.get(name, -1) for name in theirs])


def _match_rows(ours: Floats, theirs: Floats) -> Ints:
    from scipy.spatial import KDTree

    centre, spread = np.nanmean(ours, axis=0), np.nanstd(ours, axis=0)
    known, asked = (np.nan_to_num((rows - centre) / spread, posinf=1e30, neginf=-1e30) for rows in (ours, theirs))
    reach = _ROUNDING_IN_SDS if ours.shape[1] >= _ENOUGH_TO_ALLOW_ROUNDING else 1e-5
    distances, nearest = KDTree(known).query(asked, p=np.inf, distance_upper_bound=reach)
    return np.where(np.isfinite(distances), nearest, -1)
