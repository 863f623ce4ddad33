"""Keeping the patients of the discovery out of a validation cohort."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.data.samples.spellings import are_running_numbers
from xtile_widget.data.samples.twins import telling_times
from xtile_widget.signatures.carrying.matching import Platform
from xtile_widget.signatures.carrying.scored import refuse_training_samples
from xtile_widget.signatures.carrying.source import Source
from xtile_widget.signatures.training import SAME_FOLLOW_UP
from xtile_widget.signatures.wording import private_ids

_FEWEST_OTHERS = 20


class Independence(NamedTuple):
    """Which samples are `kept`, and whether each could be compared with those of the discovery."""

    kept: Flags
    is_checked: bool

    @property
    def left_out(self) -> int:
        return int(np.count_nonzero(~self.kept))

    def sentences(self) -> list[str]:
        if not self.is_checked:
            return [
                "Saved genes hold no list of the discovery's patients, so overlap with them could not be fully "
                "checked, and independence was assumed. Make sure that none is in this cohort."
            ]
        if not self.left_out:
            return []
        return [
            f"Left out {count_of(self.left_out, 'sample')} of patients who trained the signature, going by their ids "
            "or values. These cohorts overlap, so check against their records that no other shared patient remains."
        ]

    def methods(self) -> list[str]:
        if not self.is_checked:
            return [
                "Overlap with the patients of the discovery could not be fully checked, so independence was assumed."
            ]
        found = f"{count_of(self.left_out, 'sample')} matched and left out" if self.left_out else "none matched"
        return [f"Patients of the discovery were sought by id and by expression values, with {found}."]


def find_others(
    source: Source, platform: Platform, rows: pd.DataFrame, patients: list[pd.Series], times: Floats
) -> Independence:
    """`rows`, each column of `patients` and `times` have the samples of the `platform`."""
    if not source.trainings:
        _refuse_by_summaries(source, platform, rows, times)
        return Independence(np.ones(len(rows), bool), False)
    by_id = np.any([each.includes_ids(platform.samples, patients) for each in source.trainings], axis=0)
    by_values = np.zeros(len(rows), bool)
    # Profiles are ranks within the cohort, so leaving some samples out may bring others to light.
    while (rest := ~by_values).any():
        found = source.trained_by_values(platform.with_samples(rest))
        if not found.any():
            break
        by_values[rest] = found
    trained = by_id | by_values
    others, count = int((~trained).sum()), int(trained.sum())
    # Where most were recognised, the rest may be those that were missed.
    are_few = others < _FEWEST_OTHERS or others < count < max(len(each.samples) for each in source.trainings)
    numbered = [ids for ids in (platform.samples, *map(pd.Index, patients)) if are_running_numbers(ids)]
    may_be_strangers = bool(numbered) and (by_id & ~by_values).any()
    if count and (are_few or may_be_strangers):
        raise InputError(
            f"{count:,} of these {count_of(len(rows), 'sample')} trained the signature, going by their ids, their "
            "patients' ids or their values",
            private_ids(platform.samples[trained]),
            ". They cannot validate it. Use a separate cohort or, if they are other people, give them "
            "ids of their own.",
        )
    if any(each.shares_follow_up(times[~trained]) for each in source.trainings):
        raise InputError(SAME_FOLLOW_UP)
    return Independence(~trained, True)


def _refuse_by_summaries(source: Source, platform: Platform, rows: pd.DataFrame, times: Floats) -> None:
    """A file knows its training cohort by its follow-up and, on the platform of discovery, by its own score."""
    if (signature := source.signature) is None:
        return
    own = None
    with suppress(InputError):
        own = signature.score(platform.frame)
    if own is not None:
        refuse_training_samples(own.to_frame(), rows)
    times = telling_times(times)
    if signature.follow_up is not None and times.size and signature.follow_up.overlaps(times):
        raise InputError(SAME_FOLLOW_UP)
