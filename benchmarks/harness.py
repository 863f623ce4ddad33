"""Timing our code and its R peers."""

import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


@dataclass
class Row:
    """One measurement. `reach` is the least ratio of the peer's time to ours that meets the target."""

    number: int | str
    work: str
    ours: float
    peer: float
    reach: float
    note: str = ""
    holds: bool = True  # Any other condition of the row.

    @property
    def is_met(self):
        return self.peer / self.ours >= self.reach and self.holds

    def cells(self):
        """Times vary between runs, so two digits are all that mean anything."""
        ratio = float(f"{self.peer / self.ours:.2g}")
        return [self.number, self.work, seconds(self.ours), seconds(self.peer), f"{ratio:,g}×", self.note]


def show(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(*cells):
    show(*cells)
    print("|---" * len(cells) + "|")


def seconds(value):
    return f"{float(f'{value * 1000:.2g}'):g} ms" if value < 0.995 else f"{float(f'{value:.2g}'):g} s"


def timed(work):
    """The seconds that one call takes, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def median_time(work, repeats=5):
    """Median seconds after one warm-up call, and the last result."""
    result = work()
    times = []
    for _ in range(repeats):
        elapsed, result = timed(work)
        times.append(elapsed)
    return statistics.median(times), result


def _with_peak(function, arguments):
    result = function(*arguments)
    # ru_maxrss would count the parent's memory too.
    return result, int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def in_new_process(function, *arguments):
    """The function's result, and the peak memory of the whole process in GB (Linux)."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def run_r(script, frame, *arguments, program="RSCRIPT"):
    """Run peers/`script` on a table and return the JSON that it prints.

    The environment variable named by `program` may give the Rscript to use.
    """
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data.csv"
        frame.to_csv(data, index=False)
        command = [os.environ.get(program, "Rscript"), Path(__file__).parent / "peers" / script, data]
        done = subprocess.run([*command, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout)


def shares(module, function, cohorts, *arguments):
    """How often each of a function's answers is true, in per cent, over so many seeds."""
    from joblib import Parallel, delayed

    # By its module's name, so that the workers import it and keep their compiled kernels.
    function = getattr(import_module(f"benchmarks.{module}"), function)
    found = Parallel(-1, batch_size=25)(delayed(function)(seed, *arguments) for seed in range(cohorts))
    return [f"{100 * sum(answers) / cohorts:.1f}" for answers in zip(*found, strict=True)]
