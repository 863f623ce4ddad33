"""Each test names one assumption of `numba_internals.py`. They must pass before the bound on Numba is raised."""

import ctypes
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.caching import FunctionCache, IndexDataCacheFile

from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.execution.numba_internals import cache_on_disk, compiler_options, is_stopped
from xtile_widget.core.execution.stopping import Cancelled, cancellable_by

ROOT = Path(__file__).parents[1]

INTERRUPTED_COMPILATION = """
import numba
from xtile_widget.core.execution.numba_internals import call_between_compiler_passes

def interrupt_the_tenth():
    passes.append(None)
    if len(passes) == 10:
        raise KeyboardInterrupt

passes = []
call_between_compiler_passes(interrupt_the_tenth, "__main__")
doubled = numba.njit(lambda x: 2 * x)
try:
    doubled(4)
except KeyboardInterrupt:
    print(len(doubled.signatures), doubled(4))
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def compiled_with(function, is_called_from_python=True, count_references=True):
    options = compiler_options(is_called_from_python=is_called_from_python, count_references=count_references)
    return numba.njit(**options)(function)


def test_numba_has_an_upper_bound():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    (requirement,) = (each for each in dependencies if each.startswith("numba"))
    assert "<" in requirement


@pytest.mark.parametrize("count_references", [True, False])
def test_an_option_switches_reference_counting_off(count_references):
    compiled = compiled_with(lambda values: values[1:][0], count_references=count_references)
    assert compiled(np.arange(3)) == 1
    assert ("NRT_decref" in compiled.inspect_llvm(compiled.signatures[0])) == count_references


def test_a_function_that_counts_references_can_allocate_for_a_caller_that_does_not():
    allocate = compiled_with(lambda size: np.ones(size).sum(), is_called_from_python=False)
    assert compiled_with(lambda size: allocate(size), count_references=False)(3) == 3


@pytest.mark.parametrize("is_called_from_python", [True, False])
def test_options_omit_the_entry_points_for_c_and_python(is_called_from_python):
    compiled = compiled_with(lambda x: 2 * x, is_called_from_python)
    compiled.compile("int64(int64)")
    code = compiled.inspect_llvm(compiled.signatures[0])
    assert "@cfunc." not in code
    assert ("@_ZN7cpython" in code) == is_called_from_python


def test_an_exception_between_compiler_passes_abandons_the_compilation_cleanly():
    assert subprocess.check_output([sys.executable, "-c", INTERRUPTED_COMPILATION], text=True).split() == ["0", "8"]


def test_cached_code_reads_the_stop_flag_of_its_own_thread():
    def reader():
        compiled = numba.njit(nogil=True)(lambda: is_stopped())
        cache_on_disk(compiled, "fingerprint")
        return compiled

    assert not reader()()
    read, stop, on_another_thread = reader(), ctypes.c_bool(False), []
    with cancellable_by(stop):
        assert not read()
        stop.value = True
        assert read()
        other = threading.Thread(target=lambda: on_another_thread.append(read()))
        other.start()
        other.join()
    assert on_another_thread == [False]
    assert read.stats.cache_hits


def test_cache_files_are_named_after_the_function(tmp_path):
    compiled = numba.njit(lambda x: 2 * x)
    cache_on_disk(compiled, "0123abcd")
    compiled(4)
    assert sorted(file.suffix for file in tmp_path.rglob("*0123abcd*")) == [".nbc", ".nbi"]


def test_the_private_cache_classes_have_the_interface_that_we_extend():
    dispatcher = numba.njit(cache=True)(lambda x: 2 * x)
    assert type(dispatcher._cache) is FunctionCache
    files = dispatcher._cache._cache_file
    assert type(files) is IndexDataCacheFile
    assert dispatcher._cache._impl.filename_base in files._data_name(1)
    assert dispatcher._cache._impl.locator.get_source_stamp() == files._source_stamp
    dispatcher(4)
    dispatcher(0.25)
    # The index maps each key to a data file, and the files are numbered from 1 without gaps.
    assert list(files._load_index().values()) == [files._data_name(1), files._data_name(2)]
    files.save("key", "any value")
    assert files.load("key") == "any value"


@inner()
def incremented(x):
    return x + 1


@kernel()
def doubled(x):
    return 2 * incremented(x)


@kernel()
def doubled_twice(x):
    return doubled(doubled(x))


def test_a_kernel_can_be_called_from_python_and_from_another_kernel():
    assert doubled(1) == 4
    assert doubled_twice(1) == 10
    stop = ctypes.c_bool(False)
    with cancellable_by(stop):
        stop.value = True
        with pytest.raises(Cancelled):
            doubled_twice(1)
