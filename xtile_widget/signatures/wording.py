"""Parts that several messages about signatures share."""

from collections.abc import Collection

from xtile_widget.core.errors import list_some, quote
from xtile_widget.core.messages import Private, Remedy

LOGS_METHOD = "Intensities were floored at 40, and their log2 was taken."
OTHER_PLATFORM = Remedy(
    " For another platform, use transfer().",
    " The samples must be on the platform of the discovery.",
    " If the platform is not that of the discovery, choose “a cohort on another platform” under “Score”.",
)


def private_ids(ids: Collection[object]) -> Private:
    """A colon and the first few, for the end of a clause."""
    return Private(f": {list_some(map(quote, ids), len(ids))}")
