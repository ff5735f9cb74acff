"""Measurements, each in a process of its own. One that fails holds its error, and raises nothing."""

import json
import math
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
TRAJFLOW = shutil.which("trajflow", path=sysconfig.get_path("scripts"))
LIMIT = 3600  # seconds, after which a process is killed
CPU_TIME = "BENCHMARK_CPU_TIME"  # in the environment, if that is measured in place of wall time

Results = dict[str, Any]


@dataclass(frozen=True)
class Measurement:
    seconds: float = math.nan
    gigabytes: float = math.nan  # peak resident memory
    error: str = ""
    results: Results = field(default_factory=dict)

    def checked(self) -> "Measurement":
        """For a step that the rest of a job cannot do without."""
        if self.error:
            raise RuntimeError(self.error)
        return self


def command(*words: object) -> Measurement:
    """A whole `trajflow` command, from starting Python to its exit. Its results are what --json prints."""
    return _run([TRAJFLOW, *words], json.loads if "--json" in words else lambda _: {})


def call(function: Callable[..., Results], *arguments: object, cores: int | None = None) -> Measurement:
    """A function that times its own work, and returns `seconds` among its results. Paths reach it as text."""
    message = json.dumps([function.__module__, function.__name__, arguments], default=str)
    threads = dict.fromkeys(["NUMBA_NUM_THREADS", "OMP_NUM_THREADS"], str(cores)) if cores else {}
    measure = _run(
        [sys.executable, "-m", __name__, message], lambda text: json.loads(text.splitlines()[-1]), **threads
    )
    return replace(measure, seconds=measure.results.get("seconds", measure.seconds))


def timed(work: Callable[[], Any], runs: int = 1) -> tuple[float, Any]:
    """The least seconds of so many runs, and the result."""
    seconds, clock = [], time.process_time if CPU_TIME in os.environ else time.perf_counter
    for _ in range(runs):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return min(seconds), result


@contextmanager
def two_cores(one_busy: bool) -> Iterator[None]:
    """Keep new processes to two cores, where the system can. Another process may hold one of them."""
    with ExitStack() as stack:
        if can_pin := hasattr(os, "sched_setaffinity"):
            stack.callback(os.sched_setaffinity, 0, cores := sorted(os.sched_getaffinity(0)))
            os.sched_setaffinity(0, cores[:2])
        if one_busy:
            other = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(other.kill)
            if can_pin:
                os.sched_setaffinity(other.pid, cores[:1])
        yield


def _run(words: list[object], parse_output: Callable[[str], Results], **environment: str) -> Measurement:
    watched = [sys.executable, "-m", "benchmarks.stopwatch", str(LIMIT), *map(str, words)]
    done = subprocess.run(watched, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    wall, cpu, peak, status = map(float, last.split())
    seconds = cpu if CPU_TIME in os.environ else wall
    if status and not (status == 1 and output.startswith("{")):  # an audit that finds a leak has still run
        print(done.stderr[-3000:], file=sys.stderr)
        said = "".join(done.stderr.strip().splitlines()[-1:])
        return Measurement(gigabytes=peak / 1e9, error=f"status {status:.0f} after {seconds:.0f} s. {said}")
    return Measurement(seconds, peak / 1e9, results=parse_output(output))


if __name__ == "__main__":
    module, name, arguments = json.loads(sys.argv[1])
    print(f"\n{json.dumps(getattr(import_module(module), name)(*arguments))}")
