import pytest

from support.driving import chromium, find_chromium
from support.shared_data import missing


@pytest.fixture(scope="module")
def browser():
    """Not for longer: Playwright keeps an event loop running, which other tests' widgets would take for a kernel's."""
    if find_chromium() is None:
        missing("Chromium is not on PATH, and CHROMIUM does not name it")
    with chromium() as launched:
        yield launched
