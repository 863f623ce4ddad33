"""Finding duplicate samples in two expression tables, by equal values or by correlated profiles."""

import math

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.overlap.records import PatientRecords, as_numbers, positions_in
from xtile_widget.data.overlap.ties import NEGLIGIBLE_MATCHES, exceeds_chance, shared_codes, tie_probability_between
from xtile_widget.data.samples.spellings import id_texts, respell_genes

_MOST_FEATURES, _MOST_COMPARED_BY_VALUE = 1000, 50
_FEWEST_SAMPLES = 10

_FEWEST_TO_ALLOW_ROUNDING = 10
_ROUNDING_IN_SDS, _FLOATING_POINT_ERROR_IN_SDS = 0.1, 1e-5
# Of the training samples, the share that repeat an earlier one.
_FEW_REPEATS, _MANY_REPEATS = 0.02, 0.1

_FEWEST_IN_A_PROFILE, _FEW_FEATURES = 50, 200
_SAMPLES_FOR_BACKGROUND = 400
_LEAST_CORRELATION = 0.8
_PROOF_OF_OVERLAP = 5
# The distance to the nearest training sample, as a share of that to the second nearest. Among few features, separate
# patients come nearer by chance.
_NEAR, _NEAR_AMONG_FEW = 0.7, 0.25


def find_duplicates(training: PatientRecords, validation: PatientRecords, same_id: Ints) -> tuple[Ints, Flags]:
    """Compare each validation sample with each training sample, in the features that both cohorts have.

    Parameters
    ----------
    training, validation : PatientRecords
        The two cohorts.
    same_id : ndarray, shape (n_validation,)
        The training sample that has the same id, or -1.

    Returns
    -------
    equal : ndarray, shape (n_validation,)
        The training sample that has the same values but for rounding, or -1.
    is_duplicate : ndarray of bool, shape (n_validation,)
        Whether the sample has the values of a training sample, or its profile on any scale.
    """
    equal, is_correlated = np.full(len(validation), -1), np.zeros(len(validation), bool)
    if training.expression is None or validation.expression is None:
        return equal, is_correlated
    tables = training.expression, validation.expression
    features = _match_features(tables[0].columns, training.symbols, tables[1].columns, validation.symbols)

    def read(pairs: Ints) -> tuple[Floats, Floats]:
        pairs = pairs[(pairs[:, 1] >= 0) & ~pd.Index(pairs[:, 1]).duplicated()]
        return as_numbers(tables[0].iloc[:, pairs[:, 0]]), as_numbers(tables[1].iloc[:, pairs[:, 1]])

    equal = _match_values(*read(evenly_spaced(features[features[:, 1] >= 0])), same_id)
    # A signature's genes are correlated, so features from the whole table distinguish patients better.
    known, new = read(evenly_spaced(features))
    is_correlated = match_profiles(known, new)
    # Profiles are ranks within the cohort, so excluding some duplicates may reveal others.
    newly_found = is_correlated | (equal >= 0)
    while newly_found.any():
        rest = ~is_correlated & (equal < 0)
        is_correlated[rest] = newly_found = match_profiles(known, new[rest])
    return equal, is_correlated | (equal >= 0)


def evenly_spaced(features: np.ndarray) -> np.ndarray:
    return features[:: 1 + len(features) // (_MOST_FEATURES + 1)]


def match_profiles(training: Floats, validation: Floats) -> Flags:
    """The validation samples whose profile is far nearer to a training sample's than separate patients' profiles are.

    Both arrays are samples x features. A profile is a sample's percentile, within its cohort, in each feature.
    """
    if training.shape[1] < _FEWEST_IN_A_PROFILE or min(len(training), len(validation)) < _FEWEST_SAMPLES:
        return np.zeros(len(validation), bool)
    known, new = _profiles(training), _profiles(validation)
    second_nearest, nearest = _two_highest_correlations(new, known)
    background = max(_usual_neighbour_correlation(known, known[:, 0]), _usual_neighbour_correlation(new, nearest))
    to_next = 1 - second_nearest
    # A few samples of a rare kind, such as normal tissue, are all alike without being one patient.
    if (is_near := 1 - nearest < _NEAR * to_next).any():
        to_next[is_near] = np.minimum(to_next[is_near], 1 - _two_highest_correlations(new[is_near], new)[0])
    stands_out = 1 - nearest < _NEAR * to_next
    is_clear = (nearest > max((1 + background) / 2, _LEAST_CORRELATION)) & (stands_out | (nearest > 1 - 1e-9))
    if is_clear.sum() >= _PROOF_OF_OVERLAP:
        # Where cohorts overlap, missing a shared patient costs more than excluding another.
        return is_clear | stands_out
    return is_clear if training.shape[1] >= _FEW_FEATURES else is_clear & (1 - nearest < _NEAR_AMONG_FEW * to_next)


def _match_features(
    names: pd.Index, symbols: pd.Index | None, others: pd.Index, their_symbols: pd.Index | None
) -> Ints:
    """Each uniquely named training column beside its validation column or -1, by name or by symbol if more match so."""
    unique = np.flatnonzero(~names.duplicated(keep=False))
    known, new = id_texts(names[unique]).str.upper(), respell_genes(others, names)[0].str.upper()
    matches = [positions_in(new, known)]
    if symbols is not None or their_symbols is not None:
        known = known if symbols is None else id_texts(symbols[unique].fillna("")).str.upper()
        matches.append(positions_in(new if their_symbols is None else their_symbols, known))
    return np.column_stack([unique, max(matches, key=lambda columns: np.count_nonzero(columns >= 0))])


def _match_values(training: Floats, validation: Floats, same_id: Ints) -> Ints:
    spread = np.nan_to_num(pd.DataFrame(training).std(ddof=0).to_numpy())
    features = np.argsort(-spread, kind="stable")[: min(_MOST_COMPARED_BY_VALUE, np.count_nonzero(spread))]
    if not features.size:
        return np.full(len(validation), -1)
    training, validation = training[:, features], validation[:, features]
    agrees = np.isclose(validation, training[same_id], rtol=1e-2, atol=1e-2, equal_nan=True).all(axis=1)
    centre = np.nanmean(training, axis=0)
    known, new = (
        np.nan_to_num((rows - centre) / spread[features], posinf=1e30, neginf=-1e30) for rows in (training, validation)
    )
    return np.where((same_id >= 0) & agrees, same_id, _match_standardised(known, new))


def _match_standardised(known: Floats, new: Floats) -> Ints:
    """In a few coarse features separate patients are equal by chance, so then only many matches are believed."""
    from scipy.spatial import KDTree

    features, tree, unmatched = known.shape[1], KDTree(known), np.full(len(new), -1)
    tolerance = _ROUNDING_IN_SDS if features >= _FEWEST_TO_ALLOW_ROUNDING else _FLOATING_POINT_ERROR_IN_SDS

    def nearest(rows: Floats) -> Ints:
        distances, positions = tree.query(rows, p=np.inf, distance_upper_bound=tolerance)
        return np.where(np.isfinite(distances), positions, -1)

    matches = nearest(new)
    if features < 2 or (matches < 0).all():
        return unmatched
    own = nearest(known)
    repeats = np.mean(own != np.arange(own.size))
    if repeats > _MANY_REPEATS:
        is_credible = np.unique(own).size > _FEWEST_SAMPLES and np.array_equal(np.sort(matches), np.sort(own))
        return matches if is_credible else unmatched
    bins = zip(*(np.round(rows.T / (2 * tolerance)) for rows in (known, new)), strict=True)
    expected = len(known) * len(new) * math.prod(tie_probability_between(*shared_codes(*each)) for each in bins)
    if repeats <= _FEW_REPEATS and expected < NEGLIGIBLE_MATCHES:
        return matches
    matched = np.unique(matches[matches >= 0]).size
    are_most = matched >= max(min(len(known), len(new)) / 2, _FEWEST_SAMPLES)
    return matches if are_most and exceeds_chance(matched, expected) else unmatched


def _profiles(values: Floats) -> Floats:
    """Percentiles, scaled so that the product of two rows is their correlation."""
    ranks = pd.DataFrame(values).rank(pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    centred = centred - centred.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)


def _usual_neighbour_correlation(profiles: Floats, sort_key: Floats) -> float:
    """The 90th percentile of a sample's highest correlation with another of its cohort.

    It is estimated from a systematic sample, because the number of all pairs grows as the square of the cohort.
    """
    sampled = profiles[np.argsort(sort_key)[:: 1 + len(profiles) // _SAMPLES_FOR_BACKGROUND]]
    return float(np.quantile(_two_highest_correlations(sampled, profiles)[0], 0.9))


def _two_highest_correlations(profiles: Floats, known: Floats) -> Floats:
    """Each row's second highest and highest correlation with a known row, which may be the row itself."""
    parts = np.array_split(profiles, 1 + len(profiles) * len(known) // 4_000_000)
    return np.concatenate([np.partition(part @ known.T, -2, axis=1)[:, -2:].copy() for part in parts]).T
