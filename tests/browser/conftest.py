import pytest

from tests.browser.driving import chromium, find_chromium
from tests.shared_data import missing


@pytest.fixture(scope="package")
def browser():
    if find_chromium() is None:
        missing("Chromium is not on PATH, and CHROMIUM does not name it")
    with chromium() as launched:
        yield launched
