"""Running chunks of work through joblib, with progress and a way to stop."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

T = TypeVar("T")

Report = Callable[[float], None]
"""Hears the share of the work that is done. It stops the work by raising, such as `Cancelled`."""

Progress = Report | bool
"""What users pass: True for a bar on a terminal or in a notebook, False for none, or their own `Report`."""


class Cancelled(Exception):
    """Raised by a `Report` to stop the work."""


def silent(share: float) -> None:
    """The `Report` of work that nobody watches."""


def is_under_voila() -> bool:
    return "VOILA_KERNEL_ID" in os.environ


@contextmanager
def reporting(progress: Progress, title: str) -> Iterator[Report]:
    """The `Report` for a user's choice. A bar appears only once the work has taken a second."""
    # Voila shows a cell's output only once it has ended, and then each state of the bar on a line of its own.
    is_notebook = "ipykernel" in sys.modules and not is_under_voila()
    if callable(progress):
        yield progress
    elif progress and (sys.stderr.isatty() or is_notebook):
        from tqdm import tqdm

        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(total=1.0, desc=title, delay=1, leave=False, bar_format=layout) as bar:
            yield lambda share: bar.update(min(share, 1.0) - bar.n)
    else:
        yield silent


def part(report: Report, start: float, end: float) -> Report:
    """The `Report` of a stage that spans `start` to `end` of the whole."""
    return lambda share: report(start + share * (end - start))


def spans(total: int, size: int, start: int = 0) -> list[tuple[int, int]]:
    """Consecutive (start, stop) pairs of at most `size` that reach `total`."""
    return [(first, min(first + size, total)) for first in range(start, total, size)]


def _run_chunk(module: str, name: str, chunk: tuple[Any, ...]) -> Any:
    """Made for clusters. A kernel that travelled whole would be compiled again, so it goes by name. And Dask would
    park a large bare argument on one worker, to be lost with it, so the arguments go as one tuple.
    """
    return getattr(import_module(module), name)(*chunk)


def run_chunks(
    function: Callable[..., T], chunks: Iterable[tuple[Any, ...]], count: int, report: Report = silent
) -> list[T]:
    """`function(*chunk)` for each of `count` chunks, in order.

    By default they run on a thread per core; `joblib.parallel_config` chooses another number or a cluster.
    So `function` is a module-level one that draws its random numbers from its arguments alone. Chunks are
    taken from the iterable only as workers need them.
    """
    report(0.0)
    if count == 1:
        return [function(*chunk) for chunk in chunks]
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    _, configured_jobs = get_active_backend()
    pool = Parallel(n_jobs=configured_jobs or -1, prefer="threads", return_as="generator", batch_size=1)
    running = pool(delayed(_run_chunk)(function.__module__, function.__name__, chunk) for chunk in chunks)
    results = []
    try:
        for result in running:
            results.append(result)
            report(len(results) / count)
    except BaseException as stop:
        # Thrown into joblib, the exception drops the waiting chunks without a warning about unused results.
        running.throw(stop)
    return results
