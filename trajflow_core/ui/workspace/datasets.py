"""Trips that have been read and cleaned, each set with the account of its reading."""

import json
from collections import Counter
from pathlib import Path

from ...bundled import bundled
from ...files import Summary, prepare, write_trips
from ...trips import Trips
from . import adding, home, names_in

SAMPLE = "Sample (simulated)"


def names() -> list[str]:
    return [SAMPLE, *names_in("data")]


def file_of(name: str) -> Path:
    if name == SAMPLE:
        return bundled("data_samples/simulated_japan.parquet")
    return home() / "data" / name / "trips.parquet"


def add(name: str, trips: Trips, summary: Summary) -> None:
    with adding("data", name, names()) as folder:
        write_trips(trips, folder / "trips.parquet")
        (folder / "summary.json").write_text(json.dumps(summary.to_dict()), encoding="utf-8")


def read(name: str) -> tuple[Trips, Summary]:
    """The trips, and the account of the files that they first came from."""
    trips, summary = prepare(file_of(name))
    if name != SAMPLE:
        first = json.loads(file_of(name).with_name("summary.json").read_bytes())
        summary = Summary(**first | {key: Counter(first[key]) for key in ("dropped", "skipped")})
    return trips, summary
