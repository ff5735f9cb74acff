"""The finished features in the order of use, by command and through the API. Each feeds the next."""

from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import trajflow_core as api

from .inputs import CITY
from .measuring import Results, call, timed

STEPS = ("simulate", "prepare", "train", "generate", "evaluate", "audit", "compress")
FILES = ("logs.parquet", "trips.parquet", "model", "pseudo.parquet")


def commands(folder: Path, region: str, count: int, minutes: float, generated: int) -> dict[str, list]:
    logs, trips, model, pseudo = (folder / name for name in FILES)
    return {
        "simulate": ["-n", count, "--region", region, "-o", logs],
        "prepare": [logs, "-o", trips, "--overwrite"],
        "train": [trips, "--minutes", minutes, "-o", model],
        "generate": [model, "-n", generated, "-o", pseudo],
        "evaluate": [trips, pseudo, "--json"],
        "audit": [model, trips, "--minutes", minutes, "--json"],
        "compress": [trips],
    }


def through_api(step: str, folder: str, region: str, count: int, minutes: float, generated: int) -> Results:
    """The same work as the step's command, files included, but with the imports left out of the time."""
    logs, trips, model, pseudo = (Path(folder, name) for name in FILES)
    steps = {
        "simulate": ("simulate", lambda run: api.write_trips(run(count, region=region), logs)),
        "prepare": ("read_trips", lambda run: api.write_trips(run(logs), trips, overwrite=True)),
        "train": ("train", lambda run: run(trips, model, minutes=minutes)),
        "generate": ("load_model", lambda run: api.write_trips(run(model).generate(generated), pseudo)),
        "evaluate": ("evaluate", lambda run: run(trips, pseudo)),
        "audit": ("audit", lambda run: run(model, trips, minutes=minutes)),
        "compress": ("evaluation.compression", lambda run: run(trips)),
    }
    name, work = steps[step]
    function = resolve_name(":".join(f"trajflow_core.{name}".rsplit(".", 1)))  # which imports it
    return {"seconds": timed(lambda: work(function))[0]}


@cache
def warm_up() -> None:
    """Compile the kernels, as the first use after installing does."""
    call(every_step)


def every_step() -> Results:
    with TemporaryDirectory() as folder:
        return {step: through_api(step, folder, CITY, 4000, 0.05, 100) for step in STEPS}
