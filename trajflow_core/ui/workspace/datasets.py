"""Trips that have been read and cleaned, each set with the summary of its reading."""

import json
from pathlib import Path

from ...data.trips import Trips
from ...files import Summary, prepare, write_trips
from ...runtime.bundled import bundled
from ..controls import with_app_remarks
from . import adding, home, names_in

SAMPLES = {  # the first lies where the first model does, since the app opens on both
    "Tokyo sample (simulated)": "simulated_central_tokyo.parquet",
    "Japan sample (simulated)": "simulated_japan.parquet",
}


def names() -> list[str]:
    return [*SAMPLES, *names_in("data")]


def file_of(name: str) -> Path:
    if name in SAMPLES:
        return bundled("data_samples") / SAMPLES[name]
    return home() / "data" / name / "trips.parquet"


def add(name: str, trips: Trips, summary: Summary) -> None:
    with adding("data", name, names()) as folder:
        write_trips(trips, folder / "trips.parquet")
        (folder / "summary.json").write_text(
            json.dumps(with_app_remarks(summary).to_dict()), encoding="utf-8"
        )


def read(name: str) -> tuple[Trips, Summary]:
    """The trips, and the summary of the files that they first came from."""
    trips, summary = prepare(file_of(name))
    if name not in SAMPLES:
        first = json.loads(file_of(name).with_name("summary.json").read_bytes())
        summary = Summary.from_dict(first)
    return trips, summary
