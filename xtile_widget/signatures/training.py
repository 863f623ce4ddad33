"""Recognising the samples that trained a signature, by their ids, their values or their follow-up."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.samples.repeats import patient_id_columns, patient_ids
from xtile_widget.data.samples.spellings import are_running_numbers, has_ids, id_texts, loosely, respell_genes
from xtile_widget.data.samples.twins import find_twins, share_follow_up, telling_times
from xtile_widget.signatures.scales import varying
from xtile_widget.signatures.study import Study

SAME_FOLLOW_UP = (
    "Patients of this cohort trained the signature: far more than chance would give have exactly the follow-up time "
    "of a training patient. They cannot validate it. Leave them out, or use a separate cohort."
)

_FEATURES_COMPARED, _FEATURES_IN_A_PROFILE = 50, 1000
_ENOUGH_TO_IDENTIFY, _ENOUGH_TO_ALLOW_ROUNDING = 5, 10
_ROUNDING_IN_SDS = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """The training samples' ids, and their `values` (samples x features) in a few features. Never saved.

    `profiles` is features x samples, for many more features, which are known by upper-case name and symbol.
    """

    samples: pd.Index
    features: pd.Index
    values: Floats
    profiles: Floats
    profile_names: pd.Index
    profile_symbols: pd.Index
    patients: pd.Index
    times: Floats  # One for each patient.

    @classmethod
    def of(cls, study: Study, genes: Ints) -> Self:
        """Keep `genes`, then others, as far as they vary and can be found by name."""
        genes = pd.unique(np.concatenate([genes, np.arange(len(study.features))]))
        genes = genes[study.copies[genes] == 1][: 4 * _FEATURES_COMPARED]
        values = study.values[genes]
        genes = genes[varying(values)][:_FEATURES_COMPARED]
        # A signature's genes rise and fall together, so features from the whole table tell patients apart better.
        spread = np.flatnonzero(study.copies == 1)
        spread = spread[:: 1 + spread.size // (_FEATURES_IN_A_PROFILE + 1)]
        names = id_texts(study.features[spread]).str.upper()
        symbols = names if study.symbols is None else id_texts(study.symbols[spread].fillna("")).str.upper()
        patients = pd.Index([] if study.identities is None else study.identities["patient"].dropna(), dtype=object)
        few = id_texts(study.features[genes]), study.values[genes].T
        many = study.values[spread].astype(np.float32), names, symbols
        return cls(study.samples, *few, *many, patients, follow_up_times(study))

    def includes(self, frame: pd.DataFrame) -> Flags:
        return (self.namesakes(frame.index) >= 0) | (self.twins(frame) >= 0) | self.lookalikes(frame)

    def includes_ids(self, samples: pd.Index, patients: list[pd.Series]) -> Flags:
        """By the samples' own ids, or by any column of their `patients`' ids."""
        found = self.namesakes(samples) >= 0
        for column in patients:
            ids = patient_ids(column)
            # Two studies may both number their patients from 1, so such ids prove nothing if the follow-up can.
            if self.patients.size and not (self.times.size and _only_count(ids) and _only_count(self.patients)):
                found |= ids.notna() & loosely(id_texts(ids.fillna(""))).isin(loosely(id_texts(self.patients)))
        return found

    def shares_follow_up(self, times: Floats) -> bool:
        return share_follow_up(self.times, times)

    def lookalikes(self, frame: pd.DataFrame, symbols: pd.Index | None = None) -> Flags:
        """The rows with a training sample's profile, on any scale. `symbols` are the columns', in upper case."""
        names = id_texts(frame.columns).str.upper()
        by_name = _places(names, self.profile_names)
        by_symbol = _places(names if symbols is None else symbols, self.profile_symbols)
        columns = max(by_name, by_symbol, key=lambda places: np.count_nonzero(places >= 0))
        shared = (columns >= 0) & ~pd.Index(columns).duplicated()
        return find_twins(self.profiles[shared], _numbers(frame.iloc[:, columns[shared]]).T)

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
        return self.values[:, shared], _numbers(theirs)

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


def identify(table: pd.DataFrame, patient: Hashable | None, times: Floats) -> pd.DataFrame:
    """Each row's `patient` and `time`. A column that was not named gives no ids if it may only count the rows."""
    columns = [patient_ids(column) for column in patient_id_columns(table, patient)]
    if patient is None:
        columns = [ids for ids in columns if ids.nunique() > 2 and not _only_count(ids)]
    return pd.DataFrame({"patient": columns[-1].to_numpy() if columns else None, "time": times})


def follow_up_times(study: Study) -> Floats:
    """One for each patient, or none if the outcome had no times."""
    if study.identities is None:
        return np.empty(0)
    return telling_times(study.identities["time"].to_numpy()[np.unique(study.patients, return_index=True)[1]])


def _only_count(ids: pd.Index) -> bool:
    return bool(ids.dropna().str.isdigit().all()) and are_running_numbers(ids)


def _numbers(frame: pd.DataFrame) -> Floats:
    if not all(map(is_real_dtype, frame.dtypes)):
        frame = frame.apply(pd.to_numeric, errors="coerce")
    return frame.to_numpy(dtype=float, na_value=np.nan)


def _places(ours: pd.Index, theirs: pd.Index) -> Ints:
    places = {name: place for place, name in enumerate(ours)}
    return np.array([places.get(name, -1) for name in theirs], dtype=np.int64)


def _match_rows(ours: Floats, theirs: Floats) -> Ints:
    from scipy.spatial import KDTree

    centre, spread = np.nanmean(ours, axis=0), np.nanstd(ours, axis=0)
    known, asked = (np.nan_to_num((rows - centre) / spread, posinf=1e30, neginf=-1e30) for rows in (ours, theirs))
    reach = _ROUNDING_IN_SDS if ours.shape[1] >= _ENOUGH_TO_ALLOW_ROUNDING else 1e-5
    distances, nearest = KDTree(known).query(asked, p=np.inf, distance_upper_bound=reach)
    return np.where(np.isfinite(distances), nearest, -1)
