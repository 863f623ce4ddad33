"""An update that steps back while the pointer moves, so that the plots reach the screen first."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_SECONDS = 0.04


class Trailing:
    """`request` updates at once, except within `held_back` in a kernel: then shortly, and once for all requests."""

    def __init__(self, lock: threading.RLock, update: Callable[[], object]) -> None:
        self._lock, self._update = lock, update
        self._loop: asyncio.AbstractEventLoop | None = None
        self._is_due = False

    @contextmanager
    def held_back(self) -> Iterator[None]:
        outer = self._loop
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()
        try:
            yield
        finally:
            self._loop = outer

    def request(self) -> None:
        if self._loop is None:
            self._update()
        elif not self._is_due:
            self._is_due = True
            self._loop.call_later(_SECONDS, self._catch_up)

    def _catch_up(self) -> None:
        with self._lock:
            self._is_due = False
            self._update()
