"""Where a line of news goes: a terminal, a notebook, or nowhere."""

import os
import sys
from typing import TextIO


def is_under_voila() -> bool:
    return "VOILA_KERNEL_ID" in os.environ


def is_in_kernel() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel")


def news_stream() -> TextIO:
    """A command keeps stdout for its results. A notebook would paint stderr red, as it does errors."""
    return sys.stdout if is_in_kernel() else sys.stderr
