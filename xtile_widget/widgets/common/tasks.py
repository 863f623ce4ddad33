"""Long work in the background, with progress, a way to cancel, and no stale results."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

import ipywidgets as ipw

from xtile_widget.core.compiling import NOTICE, on_compiling
from xtile_widget.core.parallel import Cancelled, OnProgress
from xtile_widget.widgets.common.parts import Alert, button, note, row, set_visible

T = TypeVar("T")

_SECONDS_BETWEEN_UPDATES = 0.1


class Task(ipw.VBox):
    """Runs one piece of work at a time. `run` cancels the last, whose result is then dropped; `queue` waits for it.

    Results are delivered under `lock`, which the screen also holds while it changes.
    """

    def __init__(self, lock: threading.RLock, on_cancel: Callable[[], object] = lambda: None) -> None:
        self._lock, self._on_cancel = lock, on_cancel
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._title, self._bar = ipw.HTML(), ipw.FloatProgress(max=1.0)
        self.cancel_button = button("Cancel", self._cancel_by_user)
        self._status = row(self._title, self._bar, self.cancel_button)
        self.alert = Alert()
        set_visible(self._status, False)
        super().__init__([self._status, self.alert])

    def run(
        self,
        title: str,
        work: Callable[[OnProgress], T],
        deliver: Callable[[T], object],
        fail: Callable[[Exception], object] | None = None,
    ) -> None:
        """An error is shown here, and then passed to `fail`."""
        with self._lock:
            self._stop.set()
            self.queue(title, work, deliver, fail)

    def queue(
        self,
        title: str,
        work: Callable[[OnProgress], T],
        deliver: Callable[[T], object],
        fail: Callable[[Exception], object] | None = None,
    ) -> None:
        """Like `run`, but earlier work is finished and delivered first. Cancelling drops all of it."""
        with self._lock:
            if self._stop.is_set():
                self._stop = threading.Event()
            stop = self._stop
            previous, shown_at = self._thread, time.monotonic()

            def report(share: float) -> None:
                nonlocal shown_at
                if stop.is_set():
                    raise Cancelled
                if time.monotonic() - shown_at > _SECONDS_BETWEEN_UPDATES:
                    shown_at, self._bar.value = time.monotonic(), share

            def say_compiling() -> None:
                if not stop.is_set():
                    self._title.value = note(f"{title}. {NOTICE}")

            def finish(outcome: Callable[[], object]) -> None:
                with self._lock:
                    if not stop.is_set():
                        set_visible(self._status, self._thread is not threading.current_thread())
                        try:
                            outcome()
                        except Exception as error:
                            self.alert.show(error)

            def show_failure(error: Exception) -> None:
                self.alert.show(error)
                if fail is not None:
                    fail(error)

            def in_background() -> None:
                # Work that cannot stop midway must still end before newer work records its result.
                if previous is not None:
                    previous.join()
                try:
                    report(0.0)
                    with on_compiling(say_compiling):
                        result = work(report)
                except Exception as error:
                    failure = error
                    finish(lambda: show_failure(failure))
                else:
                    finish(lambda: deliver(result))

            self.alert.clear()
            self._title.value, self._bar.value = note(title), 0.0
            set_visible(self._status, True)
            self._thread = threading.Thread(target=in_background, name="xtile-task", daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        with self._lock:
            self._stop.set()
            set_visible(self._status, False)
            self.alert.clear()

    @property
    def is_running(self) -> bool:
        """Whether a result is still to be delivered."""
        return self._status.layout.display != "none"

    @property
    def is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def wait(self) -> None:
        """Block until the work, and any that its result starts, has ended."""
        while (thread := self._thread) is not None and thread.is_alive():
            thread.join()

    def _cancel_by_user(self) -> None:
        with self._lock:
            self.cancel()
            self._on_cancel()
