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
from ...errors import Advice, Option, TrajFlowError
from ...evaluation.references import sample_rows
from ...files import read_trips, write_trips
from ...model import RECIPES
from ...model.checks import check_training
from ...model.recipes import define
from ...model.splits import fingerprint, validation
from ...privacy.accountant import Guarantee
from ...runtime.parallel import THREADS
from .experiment import ALL_TRIPS, REFERENCES, Experiment, RegionFiles, read_json

ROUNDS = 4  # of holding out a twentieth


def reproduce(
    source: Any,
    folder: str | Path,
    *,
    test: Any = None,
    regions: Sequence[str] = (ALL_TRIPS,),
    recipes: Sequence[str] = tuple(RECIPES),
    minutes: float = 10,
    settings: Mapping[str, Any] | None = None,
    test_trips: int = 1000,
    seed: int = 0,
    epsilon: float | None = None,
    min_people: int = 3,
    jobs: int = 1,
    log: Callable[[str], None] = lambda line: None,
    **reading: Any,
) -> list[Advice]:
    """Train and score each recipe in each region, and return why each job that failed did.

    Repeating a call does only what is left to do. `assemble` then makes the tables.

    Args:
        source: The training trips: anything that `read_trips` takes.
        folder: Where the results go.
        test: The test trips. By default, whole person-days are split from `source`.
        regions: Names, boxes as "SOUTH,WEST,NORTH,EAST", or "all".
        recipes: Names from RECIPES.
        minutes: To train each recipe in each region.
        settings: Changes to every research recipe.
        test_trips: The most to score in each region.
        seed: For the split, training and generating.
        epsilon: Protects the default recipes. Without it they have no privacy, like the research recipes.
        min_people: For protected recipes, as in `train`.
        jobs: How many run at once, dividing the cores.
        log: Called with a line of text as each job ends.
        **reading: Options of `read_trips`.

    Example:
        >>> failures = reproduce("train.parquet", "study", recipes=["default", "paper"], minutes=2)
    """
    folder, settings = Path(folder), dict(settings or {})
    check_training(minutes, seed, min_people)
    epsilon = None if epsilon is None else Guarantee(epsilon).checked().epsilon
    for name, count in {"test_trips": test_trips, "jobs": jobs}.items():
        if count < 1:
            raise TrajFlowError(f"The number of {name.replace('_', ' ')} must be at least 1.", Option(name))
    for recipe in recipes:
        define(recipe, settings if define(recipe, {}).research else {})
    trips = read_trips(source, **reading)
    train, test = split(trips, test_trips, seed) if test is None else (trips, read_trips(test, **reading))
    parts = {
        RegionFiles(folder, region): [
            part if region == ALL_TRIPS else within(part, region) for part in (train, test)
        ]
        for region in (" ".join(region.lower().split()) for region in regions)
    }
    data = f"{fingerprint(train)} {fingerprint(test)}"
    experiment = Experiment(data, minutes, test_trips, seed, min_people, settings, epsilon)
    experiment.begin(folder)
    log(experiment.privacy)

    waiting = []
    for files, (training, testing) in parts.items():
        left = [job for job in dict.fromkeys([REFERENCES, *recipes]) if not files.scores(job).exists()]
        if left:
            write_trips(training, files.work("train.parquet"), overwrite=True)
            write_trips(testing.take(sample_rows(testing, test_trips)), files.test, overwrite=True)
        waiting += [(files, job) for job in left]
    waiting.sort(key=lambda pair: pair[1] != REFERENCES)  # brief, so they need not hold up a last round
    log(f"{len(waiting)} jobs to run, {jobs} at a time.")
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = pool.map(lambda pair: _run(pair[0], pair[1], jobs, log), waiting)
        return [failure for failure in outcomes if failure]


def split(trips: Trips, wanted: int, seed: int) -> tuple[Trips, Trips]:
    """Training and test trips. The test has whole person-days: enough of them, or up to a fifth."""
    test = np.zeros(len(trips), bool)
    for turn in range(ROUNDS):
        if test.sum() < wanted:
            test[~test] = validation(trips.take(~test), seed ^ (turn + 1))
    if not test.any():
        raise TrajFlowError(
            "These trips span too few people and days to split.", Option("test", None, "to give test trips")
        )
    return trips.take(~test), trips.take(test)


def _run(files: RegionFiles, job: str, jobs: int, log: Callable[[str], None]) -> Advice | None:
    """What went wrong, if anything. A process of its own keeps even a crash from harming other jobs."""
    threads = str(max(1, THREADS // jobs))
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), threads)
    arguments = [str(files.folder), files.region, job, str(jobs)]
    files.error(job).unlink(missing_ok=True)
    output = files.work(f"{job}.log")
    with output.open("wb") as file:
        status = subprocess.call(
            [sys.executable, "-m", f"{__package__}.job", *arguments],
            env=os.environ | limits,
            stdout=file,
            stderr=file,
        )
    log(f"{job} in {files.region}: {'failed' if status else 'done'}.")
    if not status:
        return None
    failed = f"{job} in {files.region} (see {output})"
    if files.error(job).exists():
        error = read_json(files.error(job))
        return Advice(f"{failed}: {error['text']}", tuple(Option(*option) for option in error["options"]))
    lines = output.read_text(errors="replace").strip().splitlines()
    return Advice(f"{failed}: {lines[-1] if lines else f'exit status {status}'}")
