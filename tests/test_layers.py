import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "xtile_widget"
LEVELS = {
    "core": 0,
    "survival": 1,
    "cutpoints": 2,
    "signatures": 2,
    "files": 2,
    "reports": 3,
    "widgets": 4,
    "api": 5,
    "cli": 6,
}


@pytest.mark.parametrize("layer", LEVELS)
def test_imports_run_one_way(layer):
    source = "\n".join(path.read_text("utf-8") for path in (PACKAGE / layer).rglob("*.py"))
    imported = set(re.findall(r"(?:from|import) xtile_widget\.(\w+)", source)) & set(LEVELS) - {layer}
    assert [other for other in imported if LEVELS[other] >= LEVELS[layer]] == []
