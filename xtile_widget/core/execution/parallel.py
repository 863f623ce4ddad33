"""Running chunks of work through joblib, with progress and a way to stop."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from xtile_widget.core.console import is_in_kernel, is_under_voila, news_stream
from xtile_widget.core.execution.stopping import Cancelled, StopFlag, cancellable_by

T = TypeVar("T")

_SECONDS_BETWEEN_REPORTS = 0.1
_SECONDS_TO_WIND_DOWN = 0.5

OnProgress = Callable[[float], None]
"""A callback that receives the fraction of the work that is done. It can stop the work by raising `Cancelled`."""

Progress = OnProgress | bool
"""What users pass: True for a bar on a terminal or in a notebook, False for none, or their own `OnProgress`."""


def silent(share: float) -> None:
    """Ignore a report of progress."""


@contextmanager
def reporting(progress: Progress, title: str) -> Iterator[OnProgress]:
    """Provide the progress callback for a user's choice. A bar appears only once the work has taken a second."""
    # Voila shows a cell's output only once it has ended, and then each state of the bar on a line of its own.
    is_notebook = is_in_kernel() and not is_under_voila()
    if callable(progress):
        yield progress
    elif progress and (sys.stderr.isatty() or is_notebook):
        from tqdm import tqdm

        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(total=1.0, desc=title, delay=1, leave=False, bar_format=layout, file=news_stream()) as bar:
            yield lambda share: bar.update(min(share, 1.0) - bar.n)
    else:
        yield silent


def part(report: OnProgress, start: float, end: float) -> OnProgress:
    """Return the progress callback of a stage that covers the fractions `start` to `end` of the whole work."""
    return lambda share: report(start + share * (end - start))


def spans(total: int, size: int, start: int = 0) -> list[tuple[int, int]]:
    """Divide the range from `start` to `total` into consecutive (start, stop) pairs of at most `size`."""
    return [(first, min(first + size, total)) for first in range(start, total, size)]


def _run_chunk(module: str, name: str, work: tuple[StopFlag, tuple[Any, ...]]) -> Any:
    """Run one chunk on a worker, which may be in another process.

    The function is passed by name, because a pickled kernel would be compiled again. The arguments are passed as one
    tuple, because Dask stores a large separate argument on a single worker, and loses it if that worker dies.
    """
    stop, chunk = work
    with cancellable_by(stop):
        return getattr(import_module(module), name)(*chunk)


def run_chunks(
    function: Callable[..., T], chunks: Iterable[tuple[Any, ...]], count: int, report: OnProgress = silent
) -> list[T]:
    """Return `function(*chunk)` for each of `count` chunks, in order.

    By default the chunks run on one thread per core; `joblib.parallel_config` chooses another number, or a cluster.
    Therefore `function` must be defined at module level, and its random numbers must depend only on its arguments.
    Chunks are taken from the iterable only as workers need them.
    """
    report(0.0)
    stop = StopFlag(False)
    if count == 1:
        return _gather_with_progress(lambda: (function(*chunk) for chunk in chunks), count, stop, report)
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    _, configured_jobs = get_active_backend()
    pool = Parallel(n_jobs=configured_jobs or -1, prefer="threads", return_as="generator", batch_size=1)
    calls = (delayed(_run_chunk)(function.__module__, function.__name__, (stop, chunk)) for chunk in chunks)
    return _gather_with_progress(lambda: pool(calls), count, stop, report)


def run_step(function: Callable[..., T], *arguments: Any, report: OnProgress) -> T:
    """Make one long call on this computer, which `report` can stop midway."""
    return run_chunks(function, [arguments], 1, report)[0]


def _gather_with_progress(
    start: Callable[[], Generator[T, None, None]], count: int, stop: StopFlag, report: OnProgress
) -> list[T]:
    """Gather the results on another thread, so that this one can receive Ctrl-C and call `report` during a chunk."""
    results: list[T] = []
    failures: list[BaseException] = []
    has_ended: SimpleQueue[bool] = SimpleQueue()

    def gather() -> None:
        try:
            with cancellable_by(stop):
                running = start()
                for result in running:
                    results.append(result)
                    has_ended.put(False)
                    if stop:
                        # Throwing into joblib drops the waiting chunks without a warning about unused results.
                        running.throw(Cancelled())
        except BaseException as failure:
            failures.append(failure)
        has_ended.put(True)

    gatherer = threading.Thread(target=gather, name="xtile-chunks", daemon=True)
    done = 0
    try:
        gatherer.start()
        while True:
            with suppress(Empty):
                if has_ended.get(timeout=_SECONDS_BETWEEN_REPORTS):
                    break
                done += 1
            report(done / max(count, 1))
    finally:
        stop.value = True
        if gatherer.is_alive():
            gatherer.join(_SECONDS_TO_WIND_DOWN)
    if failures:
        raise failures.pop()
    return results
