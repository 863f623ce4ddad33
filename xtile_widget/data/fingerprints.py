"""The fingerprint of a cohort, which tells whether another holds many of its patients. No row can be read from it."""

import base64
import math
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.data.columns import is_real_dtype

_BUCKETS = 512  # A power of two.


@kernel()
def _mix_in(hashes: np.ndarray, bits: np.ndarray) -> None:
    """Add `bits` to each hash and apply the finaliser of SplitMix64. Saved fingerprints depend on it."""
    for row in range(hashes.size):
        mixed = hashes[row] + bits[row]
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[row] = mixed ^ (mixed >> np.uint64(31))


def _hash_rows(columns: tuple[Floats, ...]) -> np.ndarray:
    hashes = np.zeros(columns[0].size, np.uint64)
    for column in columns:
        _mix_in(hashes, (column + 0.0).view(np.uint64))
    return hashes


def places_in(table: pd.DataFrame, marker: str) -> Floats:
    """A number for each row that no row of another table has. Rows that were numbered keep it when they are sorted."""
    index, order = table.index, np.arange(len(table))
    if index.dtype.kind == "i" and not index.is_monotonic_increasing and index.is_unique:
        order = index.argsort()
    some = table[marker].values[order[:: 1 + len(table) // 64]] if marker in table.columns else []
    is_numeric = isinstance(some, np.ndarray) and is_real_dtype(some.dtype)
    content = np.asarray(some, "<f8").tobytes() if is_numeric else repr(list(some)).encode()
    places = np.empty(len(table))
    places[order] = np.arange(len(table)) + float(zlib.crc32(content, len(table))) * len(table)
    return places


@dataclass(frozen=True)
class CohortFingerprint:
    """A cohort's rows after feature hashing: each row adds 1 or -1 to one bucket.

    The inner product of two fingerprints is an unbiased estimate of the number of pairs of equal rows.
    """

    rows: int
    sums: bytes

    @classmethod
    def of(cls, *columns: Floats) -> Self:
        counts = np.bincount((_hash_rows(columns) & np.uint64(2 * _BUCKETS - 1)).view(np.int64), minlength=2 * _BUCKETS)
        return cls(columns[0].size, (counts[::2] - counts[1::2]).astype("<i4").tobytes())

    def overlaps(self, *columns: Floats, critical_z: float = 4) -> bool:
        """Whether these rows match the fingerprinted rows far more often than they match one another."""
        ours, theirs = (
            np.frombuffer(each.sums, "<i4").astype(float) for each in (self, CohortFingerprint.of(*columns))
        )
        repeats = np.unique(_hash_rows(columns), return_counts=True)[1]
        by_chance = self.rows * float(repeats @ (repeats - 1)) / max(columns[0].size - 1, 1)
        noise = math.sqrt((ours @ ours) * (theirs @ theirs) / _BUCKETS)
        return bool(ours @ theirs > 1.25 * by_chance + critical_z * max(noise, math.sqrt(by_chance), 1))

    def to_text(self) -> str:
        return f"{self.rows}:{base64.b64encode(zlib.compress(self.sums)).decode()}"

    @classmethod
    def from_text(cls, text: str) -> Self:
        rows, _, packed = text.partition(":")
        with suppress(zlib.error):
            if len(sums := zlib.decompressobj().decompress(base64.b64decode(packed), 4 * _BUCKETS)) == 4 * _BUCKETS:
                return cls(int(rows), sums)
        raise ValueError("its fingerprint of the patients is unreadable.")
