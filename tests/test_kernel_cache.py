"""Compiled code is reused until a source that it came from changes, and a fault of the disk is never fatal."""

import errno
import os
import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import patch

import numba
import pytest

from xtile_widget.core.execution.numba_internals import cache_on_disk

SOURCES = {
    "constants": "FACTOR = 2\n",
    "deepest": "from xtile_widget.core.execution.kernels import inner\n@inner()\ndef offset():\n    return 1\n",
    "middle": (
        "from xtile_widget.core.execution.kernels import inner\n"
        "from constants import FACTOR\nfrom deepest import offset\n"
        "@inner()\ndef scaled(x):\n    return FACTOR * x + offset()\n"
    ),
    "top": (
        "from xtile_widget.core.execution.kernels import kernel\nfrom middle import scaled\n"
        "@kernel()\ndef answer(x):\n    return scaled(x)\n"
    ),
}


def test_an_edit_anywhere_below_a_kernel_compiles_it_again_and_no_other_edit_does(tmp_path):
    def run(**edits):
        for name, source in edits.items():
            (tmp_path / f"{name}.py").write_text(source)
        program = "from top import answer as f; print(f(10), 'cached' if f.dispatcher.stats.cache_hits else 'compiled')"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert run(**SOURCES) == "21 compiled"
    assert run(constants="FACTOR = 2\nUNUSED = 5\n") == "21 cached"
    assert run(deepest=SOURCES["deepest"].replace("return 1", "return 7")) == "27 compiled"
    assert run(constants="FACTOR = 3\n") == "37 compiled"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a new dispatcher, which like a new process knows only what is on the disk."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def run(x):
        dispatcher = numba.njit(lambda x: 2 * x)
        cache_on_disk(dispatcher, "fingerprint")
        return dispatcher(x), "cached" if dispatcher.stats.cache_hits else "compiled"

    return run


def zero_the_machine_code(content):
    start = len(content) // 8
    return content[:start] + bytes(200) + content[start + 200 :]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        (".nbi", lambda content: b""),
        (".nbi", lambda content: content[: len(content) // 2]),
        (".nbi", lambda content: content.replace(b".1.nbc", b"\0" * 6)),
        (".nbc", lambda content: b""),
        (".nbc", lambda content: content[: len(content) // 2]),
        (".nbc", zero_the_machine_code),
    ],
)
def test_a_damaged_file_is_compiled_again_and_replaced(run, tmp_path, suffix, damage):
    run(4)
    (file,) = tmp_path.rglob(f"*{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(4), run(4)] == [(8, "compiled"), (8, "cached")]


@contextmanager
def failing_writes(suffix, code=errno.ENOSPC):
    replace = os.replace

    def fail(source, target):
        if target.endswith(suffix):
            raise OSError(code, os.strerror(code))
        replace(source, target)

    with patch("os.replace", fail):
        yield


@pytest.mark.parametrize(("suffix", "code"), [(".nbi", errno.EROFS), (".nbc", errno.ENOSPC)])
def test_a_failed_write_costs_only_another_compilation(run, suffix, code):
    with failing_writes(suffix, code):
        assert run(4) == (8, "compiled")
    assert [run(4), run(4)] == [(8, "compiled"), (8, "cached")]


def test_a_failed_write_never_leaves_the_code_for_other_argument_types_in_use(run, tmp_path):
    run(4)
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    with failing_writes(".nbc"):
        run(0.25)
    assert run(0.25) == (0.5, "compiled")


def test_a_failed_write_never_leaves_the_code_of_an_older_numba_in_use(run):
    with patch("numba.__version__", "0.1"):
        run(4)
    with failing_writes(".nbc"):
        run(4)
    assert run(4) == (8, "compiled")
