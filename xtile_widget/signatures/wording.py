"""Parts that several messages about signatures share."""

from collections.abc import Collection

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import count_of, list_some, quote
from xtile_widget.core.messages import Hint, Private

LOGS_METHOD = "Intensities were floored at 40, and their log2 was taken."
OTHER_PLATFORM = Hint(
    " For another platform, use transfer().",
    " The samples must be on the platform of the discovery.",
    " If the platform is not that of the discovery, choose “a cohort on another platform” under “Score”.",
)


def private_ids(ids: Collection[object]) -> Private:
    """A colon and the first few ids, for the end of a clause. Reports omit them."""
    return Private(f": {list_some(map(quote, ids), len(ids))}")


def exclusion_notes(is_lacking: Flags, part: str, noun: str = "patient") -> list[str]:
    """A sentence on the rows that were excluded because they lack a `part`, if there are any."""
    return [f"Excluded {count_of(int(is_lacking.sum()), noun)} with no {part}."] if is_lacking.any() else []
