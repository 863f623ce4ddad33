"""Results reach a page that receives only the answers to its own requests."""

import threading

import pytest
from comm import DummyComm

from support.cohorts import analyse, simulate
from support.driving import wait_until
from xtile_widget.widgets.common.page import Page
from xtile_widget.widgets.common.tasks import Task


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
    assert delivered == ([] if is_cancelled else ["result"])
    assert senders == {threading.current_thread()}


def test_a_page_waits_for_work_that_other_work_starts():
    page, delivered = Page(), []
    tasks = [Task(page.lock) for _ in range(3)]
    page.lay_out(*tasks)

    def start(first, *others):
        tasks[first].run("", lambda _: first, lambda done: (delivered.append(done), others and start(*others)))

    start(1, 0, 2, 1, 0)
    page.wait()
    assert delivered == [1, 0, 2, 1, 0]


def test_the_read_out_is_of_cuts_that_the_triangle_does_not_show():
    analysis = analyse(simulate(0, 2000), descriptive="To keep this test quick.")
    explorer = analysis.widget()
    explorer.cuts = (0.123456, 0.7)
    division, reading = analysis.at(0.123456, 0.7), explorer.view.canvas.reading
    assert reading["labels"] == ["0.123456", "0.7"]
    assert reading["sizes"] == list(division.sizes)
    assert reading["value"] == division.statistic
    assert reading["cell"] == explorer.view.canvas.pinned
    explorer.close()
