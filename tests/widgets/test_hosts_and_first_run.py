"""Results reach a page that only hears answers to its own asks, and a first run starts with the triangle."""

import threading

import numba
import pytest
from comm import DummyComm

from support.cohorts import analyse, simulate
from support.driving import wait_until
from xtile_widget.core.compiling import on_compiling, try_without_compiling
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.cut import explorer as explorer_module


@pytest.fixture
def senders(monkeypatch):
    threads = set()

    def note_sender(_, kind, **__):
        if kind != "comm_close":  # Any thread may collect another test's garbage.
            threads.add(threading.current_thread())

    monkeypatch.setattr(DummyComm, "publish_msg", note_sender)
    return threads


def ask_until(task, condition):
    """As the page does."""

    def ask():
        task.children[-1].beat += 1
        return condition()

    wait_until(ask)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_progress_cancel_and_the_result_need_no_message_from_a_thread(senders, is_cancelled):
    task, delivered, release = Task(threading.RLock()), [], threading.Event()

    def work(report):
        report(0.4)
        release.wait()
        report(0.8)
        return "result"

    task.run("Working", work, delivered.append)
    ask_until(task, lambda: task._bar.value == 0.4)
    if is_cancelled:
        task.cancel_button.click()
    release.set()
    ask_until(task, lambda: not task.children[-1].is_wanted)
    task.wait()
    assert delivered == ([] if is_cancelled else ["result"]) and senders == {threading.current_thread()}


def test_a_page_waits_for_work_that_other_work_starts():
    page, delivered = Page(), []
    tasks = [Task(page.lock) for _ in range(3)]
    page.lay_out(*tasks)

    def start(first, *others):
        tasks[first].run("", lambda _: first, lambda done: (delivered.append(done), others and start(*others)))

    start(1, 0, 2, 1, 0)
    page.wait()
    assert delivered == [1, 0, 2, 1, 0]


def test_work_is_given_up_rather_than_compiled_and_can_be_done_later():
    def double(number):
        return 2 * number

    double.__module__ = "xtile_widget"
    compiled = numba.njit(double)
    assert not try_without_compiling(lambda: compiled(1)) and not compiled.signatures
    with on_compiling(lambda: None):
        assert compiled(1) == 2
    assert try_without_compiling(lambda: compiled(1))


def test_a_first_run_shows_the_triangle_alone_and_python_still_gets_the_cuts(monkeypatch):
    table = simulate(0, 60, lambda x: 2 * x)
    usual = analyse(table).widget()
    usual_cuts = usual.cuts
    monkeypatch.setattr(explorer_module, "try_without_compiling", lambda _: False)
    first = analyse(table).widget()
    stand_in = first.children[-1]._canvas
    assert "xt-opening" in first._dom_classes and first.view.canvas.grid is None
    assert stand_in.grid == usual.view.canvas.grid and stand_in.pinned is None
    assert first.cuts == usual_cuts and "xt-opening" not in first._dom_classes

    first.load(analyse(table, "y"))
    first.cuts = (1.0,)
    first.wait()
    assert first.division.sizes == analyse(table, "y").at(1.0).sizes
    for explorer in (usual, first):
        explorer.close()


def test_the_read_out_is_of_cuts_that_the_triangle_does_not_show():
    analysis = analyse(simulate(0, 2000), descriptive="To keep this test quick.")
    explorer = analysis.widget()
    explorer.cuts = (0.123456, 0.7)
    division, reading = analysis.at(0.123456, 0.7), explorer.view.canvas.reading
    assert reading["labels"] == ["0.123456", "0.7"] and reading["sizes"] == list(division.sizes)
    assert reading["value"] == division.statistic and reading["cell"] == explorer.view.canvas.pinned
    explorer.close()
