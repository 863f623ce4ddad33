"""Ctrl-C and Cancel end the work, and never the process."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import xtile_widget as xt
from xtile_widget.core.execution import parallel, stopping
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.execution.parallel import run_chunks
from xtile_widget.core.execution.stopping import Cancelled, is_stopped

# Ctrl-C arrives at the worst moment: as Numba starts the Python code that hands back a result.
WHILE_BOXING = """
import signal, sys
import xtile_widget as xt

def press(frame, event, argument):
    if event == "call" and frame.f_code.co_name == "_numba_unpickle":
        global passed
        passed += 1
        if passed == moment:
            signal.raise_signal(signal.SIGINT)

def best():
    return xt.XTile(table, "pgr", "rfstime", "status").best(2).cuts

signal.signal(signal.SIGINT, signal.default_int_handler)
table = xt.example()
best()
for moment in range(1, 1000):
    passed = 0
    sys.setprofile(press)
    try:
        best()
        break
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
assert 1 < moment == passed + 1, (moment, passed)
assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
print(best())
"""

WHILE_COMPILING = """
import signal
from numba.core import event
from xtile_widget.cutpoints.engine.random_numbers import random_permutation

class Press(event.Listener):
    def on_start(self, _):
        signal.raise_signal(signal.SIGINT)
    def on_end(self, _):
        pass

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with event.install_listener("numba:llvm_lock", Press()):
        random_permutation(5, 0)
except KeyboardInterrupt:
    print(len(random_permutation.dispatcher.signatures), sorted(random_permutation(5, 0).tolist()))
"""


def output_of(program, **environment):
    return subprocess.check_output([sys.executable, "-c", program], env=os.environ | environment, text=True).strip()


def test_ctrl_c_as_any_kernel_of_best_returns_is_a_keyboard_interrupt():
    assert output_of(WHILE_BOXING) == "(21, 107)"


def test_ctrl_c_ends_a_compilation_and_the_next_call_works(tmp_path):
    assert output_of(WHILE_COMPILING, NUMBA_CACHE_DIR=str(tmp_path)) == "0 [0, 1, 2, 3, 4]"


def test_the_private_signal_module_of_python_shares_its_handlers_with_the_public_one():
    def handler(*_):
        pass

    previous = signal.signal(signal.SIGINT, handler)
    try:
        assert stopping.signal.getsignal(signal.SIGINT) is handler
        stopping.signal.signal(signal.SIGINT, signal.default_int_handler)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)


@kernel()
def spin(state):
    state[0] = 1
    for _ in range(20_000_000_000):
        if is_stopped():
            state[0] = 2
            return


def spin_and_tell(state, has_left):
    try:
        spin(state)
    finally:
        has_left.set()


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("reason", [Cancelled, KeyboardInterrupt])
def test_a_chunk_is_left_midway_and_later_ones_never_start(count, reason):
    states, has_left = np.zeros((count, 1)), [threading.Event() for _ in range(count)]

    def report(_):
        if states.any():
            raise reason

    with pytest.raises(reason):
        run_chunks(spin_and_tell, zip(states, has_left, strict=True), count, report)
    started = np.flatnonzero(states)
    assert all(has_left[chunk].wait(60) for chunk in started)
    assert (states[started] == 2).all()
    assert started.size <= os.cpu_count()


@pytest.mark.parametrize("call", ["test", "bootstrap", "cross_validate", "screen", "discover"])
def test_every_stage_of_a_long_call_can_be_cancelled(call, monkeypatch):
    watch, heard, stages = parallel._gather_with_progress, [], []

    def listening(start, count, stop, report):
        before = len(heard)
        report(0.0)
        stages.append(len(heard) > before)
        return watch(start, count, stop, lambda _: None)

    monkeypatch.setattr(parallel, "_gather_with_progress", listening)
    expression, table = xt.simulated_example()
    if call == "screen":
        xt.screen(expression.iloc[:, -5:], table, time="years", event="relapse", progress=heard.append)
    elif call == "discover":
        xt.discover(expression, table["relapse"], repeats=1, permutations=19, progress=heard.append)
    else:
        getattr(xt.XTile(table, "size", "years", "relapse"), call)(1, 199, progress=heard.append)
    assert stages
    assert all(stages)


def test_a_stop_reaches_only_its_own_thread_and_block():
    analysis, stop, found = xt.XTile(xt.example(), "pgr", "rfstime", "status"), stopping.StopFlag(False), []
    handler = signal.getsignal(signal.SIGINT)
    with stopping.cancellable_by(stop):
        stop.value = True
        with pytest.raises(Cancelled):
            analysis.best(2)
        other = threading.Thread(target=lambda: found.append(analysis.best(2).cuts))
        other.start()
        other.join()
    assert found == [(21, 107)]
    assert analysis.best(1).cuts == (21,)
    assert signal.getsignal(signal.SIGINT) is handler
