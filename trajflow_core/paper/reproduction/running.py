"""Splitting the trips, and running the jobs that are not yet done, each in a process of its own."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ...data.regions import within
from ...data.trips import Trips
from ...errors import TrajFlowError
from ...evaluation.references import sample
from ...files import write_trips
from ...model import RECIPES, held_out
from ...model.checks import check_training
from ...model.recipes import define
from ...model.splits import fingerprint
from ...runtime.parallel import THREADS
from .study import REFERENCES, WHOLE, Place, Study

ROUNDS = 4  # of holding out a twentieth


def reproduce(
    trips: Trips,
    folder: str | Path,
    *,
    test: Trips | None = None,
    regions: Sequence[str] = (WHOLE,),
    recipes: Sequence[str] = tuple(RECIPES),
    minutes: float = 10,
    settings: Mapping[str, Any] | None = None,
    test_trips: int = 1000,
    seed: int = 0,
    min_people: int = 3,
    jobs: int = 1,
    say: Callable[[str], None] = lambda line: None,
) -> list[str]:
    """Train and score each recipe in each region for `minutes`. Gives a line for each job that failed.

    `settings` change every research recipe. Repeating a call does only what is left to do.
    """
    folder, settings = Path(folder), dict(settings or {})
    check_training(minutes, seed, min_people)
    if test_trips < 1 or jobs < 1:
        raise TrajFlowError("--test-trips and --jobs must be at least 1.")
    for recipe in recipes:
        define(recipe, settings if define(recipe, {}).research else {})
    train, test = split(trips, test_trips, seed) if test is None else (trips, test)
    parts = {
        Place(folder, region): [part if region == WHOLE else within(part, region) for part in (train, test)]
        for region in (" ".join(region.lower().split()) for region in regions)
    }
    data = f"{fingerprint(train)} {fingerprint(test)}"
    Study(data, minutes, test_trips, seed, min_people, settings).begin(folder)

    waiting = []
    for place, (known, unseen) in parts.items():
        left = [job for job in dict.fromkeys([REFERENCES, *recipes]) if not place.scores(job).exists()]
        if left:
            write_trips(known, place.work("train.parquet"), overwrite=True)
            write_trips(sample(unseen, test_trips), place.test, overwrite=True)
        waiting += [(place, job) for job in left]
    waiting.sort(key=lambda pair: pair[1] != REFERENCES)  # brief, so they need not hold up a last round
    say(f"{len(waiting)} jobs to run, {jobs} at a time.")
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = pool.map(lambda pair: _run(pair[0], pair[1], jobs, say), waiting)
        return [failure for failure in outcomes if failure]


def split(trips: Trips, wanted: int, seed: int) -> tuple[Trips, Trips]:
    """Training and test trips. The test has whole person-days: enough of them, or up to a fifth."""
    test = np.zeros(len(trips), bool)
    for turn in range(ROUNDS):
        if test.sum() < wanted:
            test[~test] = held_out(trips.take(~test), seed ^ (turn + 1))
    if not test.any():
        raise TrajFlowError("These trips span too few people and days to split. Give test trips with --test.")
    return trips.take(~test), trips.take(test)


def _run(place: Place, job: str, jobs: int, say: Callable[[str], None]) -> str | None:
    """What went wrong, if anything. A process of its own keeps even a crash from harming other jobs."""
    threads = str(max(1, THREADS // jobs))
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), threads)
    arguments = [str(place.folder), place.region, job, str(jobs)]
    log = place.work(f"{job}.log")
    with log.open("wb") as file:
        status = subprocess.call(
            [sys.executable, "-m", f"{__package__}.job", *arguments],
            env=os.environ | limits,
            stdout=file,
            stderr=file,
        )
    say(f"{job} in {place.region}: {'failed' if status else 'done'}.")
    last = [f"exit status {status}", *log.read_text(errors="replace").strip().splitlines()][-1]
    return f"{job} in {place.region}: {last} (see {log})" if status else None
