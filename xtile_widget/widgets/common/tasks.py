"""Long work in the background, with progress, a way to cancel, and no stale results.

The working thread touches no widget, since some hosts, such as Colab, show nothing that a thread sends. The page polls
while there is work, and the kernel answers as it would a click.
"""

import threading
from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import anywidget
import ipywidgets as ipw
import traitlets

from xtile_widget.core.execution.compiling import NOTICE, on_compiling
from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.core.execution.stopping import Cancelled
from xtile_widget.widgets.common.parts import Alert, bundle, button, note, row, set_visible, styled

T = TypeVar("T")


class _Pulse(anywidget.AnyWidget):
    """Shows nothing. The page keeps changing `beat` while it `is_wanted`."""

    _esm = bundle("pulse")
    is_wanted = traitlets.Bool().tag(sync=True)
    beat = traitlets.Float().tag(sync=True, echo_update=False)


class _Job(threading.Thread):
    def __init__(self, title: str, work: Callable[[OnProgress], object], previous: "_Job | None") -> None:
        super().__init__(name="xtile-task", daemon=True)
        self.title, self.share, self.is_compiling, self.is_cancelled = title, 0.0, False, False
        self.result: Any = None
        self.error: Exception | None = None
        self._work, self._previous = work, previous

    def run(self) -> None:
        # Work that cannot stop midway must still end before newer work records its result.
        if self._previous is not None:
            self._previous.join()
        try:
            self._report(0.0)
            with on_compiling(lambda: setattr(self, "is_compiling", True)):
                self.result = self._work(self._report)
        except Exception as error:
            self.error = error
        del self._work, self._previous  # They may hold a whole table.

    def _report(self, share: float) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.share = share


class Task(ipw.VBox):
    """Runs one piece of work at a time. `run` cancels the last, whose result is then dropped; `queue` waits for it.

    Results are delivered when the page asks or at `wait`, under `lock`, which the screen also holds while it changes.
    """

    def __init__(self, lock: threading.RLock, on_cancel: Callable[[], object] = lambda: None) -> None:
        self._lock, self._on_cancel = lock, on_cancel
        self._due: deque[tuple[_Job, Callable[[Any], object]]] = deque()
        self._request: object = None
        self.last_job: _Job | None = None
        self._title, self._bar = ipw.HTML(), ipw.FloatProgress(max=1.0)
        self.cancel_button = button("Cancel", self._cancel_by_user)
        self._status = row(self._title, self._bar, self.cancel_button)
        self.alert = Alert()
        set_visible(self._status, False)
        super().__init__([self._status, self.alert])

    def follow(self, request: object) -> None:
        """Work and errors belong to the request that was last given here, and are dropped when it changes.

        None stands for an incomplete request, which is never the same as another.
        """
        with self._lock:
            if request is None or request != self._request:
                self.cancel()
            self._request = request

    def run(self, title: str, work: Callable[[OnProgress], T], deliver: Callable[[T], object]) -> None:
        with self._lock:
            self._drop_all()
            self.queue(title, work, deliver)

    def queue(self, title: str, work: Callable[[OnProgress], T], deliver: Callable[[T], object]) -> None:
        """Like `run`, but earlier work is finished and delivered first. Cancelling drops all of it."""
        with self._lock:
            job = _Job(title, work, self.last_job)
            self._due.append((job, deliver))
            self.alert.clear()
            self._show_status()
            job.start()
            self.last_job = job

    def cancel(self) -> None:
        with self._lock:
            if self._due:
                self._drop_all()
                self._show_status()
            self.alert.clear()

    @property
    def is_running(self) -> bool:
        """Whether a result is still to be delivered."""
        return bool(self._due)

    def wait(self) -> None:
        """Block until the work, and any that its result starts here, has ended and been delivered."""
        ended = None
        while (job := self.last_job) is not None and job is not ended:
            job.join()
            ended = job
            self._deliver_finished()

    @cached_property
    def _pulse(self) -> _Pulse:
        """Made with the first work, which most tasks of a page never get."""
        pulse = styled(_Pulse(), "xt-presence")
        pulse.observe(lambda _: self._deliver_finished(), "beat")
        self.children: tuple[ipw.Widget, ...] = (*self.children, pulse)
        return pulse

    def _deliver_finished(self) -> None:
        with self._lock:
            if not self._due:
                return
            while self._due and not self._due[0][0].is_alive():
                job, deliver = self._due.popleft()
                result, job.result = job.result, None
                try:
                    if job.error is None:
                        deliver(result)
                    else:
                        self.alert.show(job.error)
                except Exception as error:
                    self.alert.show(error)
            self._show_status()

    def _show_status(self) -> None:
        if self._due:
            job = self._due[0][0]
            self._title.value = note(f"{job.title}. {NOTICE}" if job.is_compiling else job.title)
            self._bar.value = job.share
        set_visible(self._status, self.is_running)
        self._pulse.is_wanted = self.is_running

    def _drop_all(self) -> None:
        while self._due:
            self._due.pop()[0].is_cancelled = True

    def _cancel_by_user(self) -> None:
        with self._lock:
            self.cancel()
            self._on_cancel()
