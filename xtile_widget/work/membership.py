"""Which rows of a table an analysis put in its training and validation sets, as the log and saved work keep it."""

import base64
import zlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import get_column
from xtile_widget.data.hashing import cell_hashes, hash_together
from xtile_widget.data.preparation import Preparation
from xtile_widget.data.row_keys import row_keys

NOT_ANALYSED, TRAINING, VALIDATION = range(3)


@dataclass(frozen=True, eq=False)
class Membership:
    """`codes` has one of the three codes for each row of `table`."""

    table: pd.DataFrame
    codes: Ints

    @classmethod
    def of(cls, table: pd.DataFrame, training: Ints, validation: Ints | None = None) -> Self:
        """From the positions of each set's rows."""
        codes = np.full(len(table), NOT_ANALYSED, np.uint8)
        codes[training] = TRAINING
        if validation is not None:
            codes[validation] = VALIDATION
        return cls(table, codes)

    def to_text(self, order: Ints) -> str:
        """The codes alone, in a `storage_order`. Nothing about a patient can be read from them without the table."""
        return base64.b64encode(zlib.compress(self.codes[order].tobytes())).decode()

    @classmethod
    def from_text(cls, text: str, table: pd.DataFrame, order: Ints) -> Self:
        try:
            stored = np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(text), order.size + 1), np.uint8)
        except (zlib.error, ValueError):
            stored = np.zeros(0, np.uint8)
        if stored.size != order.size or stored.max() > VALIDATION:
            raise InputError("The saved work is damaged: its training and validation sets are unreadable.")
        return cls(table, stored[np.argsort(order)])


def storage_order(table: pd.DataFrame, columns: Sequence[Hashable], steps: Preparation) -> Ints:
    """An order of the rows that survives sorting the table, or changing any column other than `columns`."""
    used = hash_together(*(cell_hashes(get_column(table, name, "saved work")) for name in columns))
    return np.lexsort((row_keys(table, steps), np.broadcast_to(used, len(table))))


def as_before(is_training: Flags, earlier: Iterable[Membership]) -> Flags:
    """For each row of a table, the set that it was first put in, or else the one that it has now."""
    for membership in reversed(list(earlier)):
        is_training = np.where(membership.codes == NOT_ANALYSED, is_training, membership.codes == TRAINING)
    return is_training
