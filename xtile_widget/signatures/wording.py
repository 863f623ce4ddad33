"""Parts that several messages about signatures share."""

from xtile_widget.core.arrays import Flags
from xtile_widget.core.errors import count_of
from xtile_widget.core.messages import Hint

LOGS_METHOD = "Intensities were floored at 40, and their log2 was taken."
OTHER_PLATFORM = Hint(
    python=" For a cohort on another platform, use found.xtile(found.validate(...)) or signatures.transfer().",
    command=" The samples must be on the platform of the discovery.",
    app=" For a cohort on another platform, add it under “Validate” first, and then choose it in the X-tile tab.",
)


def exclusion_notes(is_lacking: Flags, part: str, noun: str = "patient") -> list[str]:
    """A sentence on the rows that were excluded because they lack a `part`, if there are any."""
    return [f"Excluded {count_of(int(is_lacking.sum()), noun)} with no {part}."] if is_lacking.any() else []
