"""Compiled code is reused until a source that it came from changes."""

import os
import subprocess
import sys

SOURCES = {
    "constants": "FACTOR = 2\n",
    "deepest": "from xtile_widget.core.arrays import inner\n@inner()\ndef offset():\n    return 1\n",
    "middle": (
        "from xtile_widget.core.arrays import inner\nfrom constants import FACTOR\nfrom deepest import offset\n"
        "@inner()\ndef scaled(x):\n    return FACTOR * x + offset()\n"
    ),
    "top": (
        "from xtile_widget.core.arrays import kernel\nfrom middle import scaled\n"
        "@kernel()\ndef answer(x):\n    return scaled(x)\n"
    ),
}


def test_an_edit_anywhere_below_a_kernel_compiles_it_again_and_no_other_edit_does(tmp_path):
    def run(**edits):
        for name, source in edits.items():
            (tmp_path / f"{name}.py").write_text(source)
        program = "from top import answer; print(answer(10), 'cached' if answer.stats.cache_hits else 'compiled')"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert run(**SOURCES) == "21 compiled"
    assert run(constants="FACTOR = 2\nUNUSED = 5\n") == "21 cached"
    assert run(deepest=SOURCES["deepest"].replace("return 1", "return 7")) == "27 compiled"
    assert run(constants="FACTOR = 3\n") == "37 compiled"
