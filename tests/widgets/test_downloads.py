import threading

import pytest

from xtile_widget.widgets.common.downloads import Downloads, text_file
from xtile_widget.widgets.common.tasks import Task


@pytest.mark.parametrize(("cancel", "expected"), [(False, ["slow", "quick"]), (True, [])])
def test_queued_work_is_delivered_in_order_or_cancelled_together(cancel, expected):
    task, delivered, release = Task(threading.RLock()), [], threading.Event()
    task.queue("slow", lambda _: release.wait() and "slow", delivered.append)
    task.queue("quick", lambda _: "quick", delivered.append)
    if cancel:
        task.cancel_button.click()
    release.set()
    task.wait()
    assert delivered == expected


def test_a_failure_stays_shown_when_later_work_succeeds():
    task, release = Task(threading.RLock()), threading.Event()
    task.queue("failing", lambda _: release.wait() / 0, print)
    task.queue("working", lambda _: None, lambda _: None)
    release.set()
    task.wait()
    assert "ZeroDivisionError" in task.alert.value


def test_a_second_download_does_not_replace_the_first():
    release = threading.Event()
    files = {"Slow": text_file("slow.txt", lambda: release.wait() and "slow"), "Quick": text_file("quick.txt", str)}
    downloads = Downloads(threading.RLock(), "", lambda: files)
    downloads.save("Slow")
    downloads.save("Quick")
    release.set()
    downloads.task.wait()
    assert len(downloads.download.waiting) == 2
