"""Trips that have been read and cleaned, each set with the summary of its reading and perhaps a network."""

from pathlib import Path

from ...data.trips import Trips
from ...files import Summary, prepare, write_trips
from ...runtime.bundled import bundled
from ..controls import with_app_remarks
from . import adding, home, names_in, networks, read_json, write_json

SAMPLES = {  # the first lies where the first model does, since the app opens on both
    "Tokyo sample (simulated)": "simulated_central_tokyo.parquet",
    "Japan sample (simulated)": "simulated_japan.parquet",
}


def names() -> list[str]:
    return [*SAMPLES, *names_in("data")]


def folder_of(name: str) -> Path:
    """A sample has none."""
    return home() / "data" / name


def file_of(name: str) -> Path:
    return bundled("data_samples") / SAMPLES[name] if name in SAMPLES else folder_of(name) / "trips.parquet"


def add(name: str, trips: Trips, summary: Summary, network: networks.NetworkFile = None) -> None:
    with adding("data", name, names()) as folder:
        write_trips(trips, folder / "trips.parquet")
        write_json(folder / "summary.json", with_app_remarks(summary).to_dict())
        if network is not None:
            write_json(folder / "network.json", {"path": networks.keep(network, folder)})


def read(name: str) -> tuple[Trips, Summary]:
    """The trips, and the summary of the files that they first came from."""
    trips, summary = prepare(file_of(name))
    return trips, first_summary(name) or summary


def first_summary(name: str) -> Summary | None:
    saved = read_json(folder_of(name) / "summary.json")
    return Summary.from_dict(saved) if saved else None


def network_of(name: str) -> Path | None:
    saved = read_json(folder_of(name) / "network.json")
    return folder_of(name) / saved["path"] if saved else None
