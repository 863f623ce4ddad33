"""A summary of some patients that tells whether another set holds many of them. No row can be read from it."""

import base64
import math
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from pandas.util import hash_array

from xtile_widget.core.arrays import Floats

_BUCKETS = 512


def _hash_rows(columns: tuple[Floats, ...]) -> np.ndarray:
    hashes = np.zeros(columns[0].size, np.uint64)
    for column in columns:
        hashes = hash_array(hashes + (column + 0.0).view(np.uint64), categorize=False)
    return hashes


@dataclass(frozen=True)
class Sketch:
    """Each row adds 1 or -1 to one bucket, so the product of two sketches estimates their pairs of equal rows."""

    rows: int
    sums: bytes

    @classmethod
    def of(cls, *columns: Floats) -> Self:
        counts = np.bincount((_hash_rows(columns) % np.uint64(2 * _BUCKETS)).astype(int), minlength=2 * _BUCKETS)
        return cls(columns[0].size, (counts[::2] - counts[1::2]).astype("<i4").tobytes())

    def overlaps(self, *columns: Floats) -> bool:
        """Whether these rows match the sketched ones far more often than they match one another."""
        ours, theirs = (np.frombuffer(each.sums, "<i4").astype(float) for each in (self, Sketch.of(*columns)))
        repeats = np.unique(_hash_rows(columns), return_counts=True)[1]
        by_chance = self.rows * float(repeats @ (repeats - 1)) / max(columns[0].size - 1, 1)
        noise = math.sqrt((ours @ ours) * (theirs @ theirs) / _BUCKETS)
        return bool(ours @ theirs > 1.25 * by_chance + 4 * max(noise, math.sqrt(by_chance), 1))

    def to_text(self) -> str:
        return f"{self.rows}:{base64.b64encode(zlib.compress(self.sums)).decode()}"

    @classmethod
    def from_text(cls, text: str) -> Self:
        rows, _, packed = text.partition(":")
        try:
            return cls(int(rows), zlib.decompressobj().decompress(base64.b64decode(packed), 4 * _BUCKETS))
        except zlib.error as error:
            raise ValueError("its summary of the patients is unreadable.") from error
