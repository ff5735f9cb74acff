"""Raw logs to trips: TrajFlow against trackintel and movingpandas, on one file.

    python benchmarks/preparing.py [LOGS.parquet]

The file has user_id, time, lat and lon. With none given, simulated logs are used. Each library reads
the file, ends trips at stays of 5 minutes within 100 m and at gaps of 15 minutes, and builds its trips.
Imports and a first call on a few rows are not timed.
"""

import argparse
import multiprocessing
import time
import warnings
from collections.abc import Callable
from datetime import timedelta
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import numpy as np
import pandas as pd

from trajflow_core import read_trips

PATIENCE = 60  # seconds; a library that takes longer is stopped


def with_trajflow(path: Path) -> int:
    return len(read_trips(path))


def with_trackintel(path: Path) -> int:
    import trackintel

    fixes = trackintel.Positionfixes(points(path).rename(columns={"time": "tracked_at"}))
    fixes, stays = fixes.generate_staypoints(dist_threshold=100, time_threshold=5, gap_threshold=15)
    return len(fixes.generate_triplegs(stays, gap_threshold=15)[1])


def with_movingpandas(path: Path) -> int:
    import movingpandas

    logs = movingpandas.TrajectoryCollection(points(path), "user_id", t="time")
    logs = movingpandas.ObservationGapSplitter(logs).split(gap=timedelta(minutes=15))
    return len(movingpandas.StopSplitter(logs).split(max_diameter=200, min_duration=timedelta(minutes=5)))


def points(path: Path) -> geopandas.GeoDataFrame:
    fixes = pd.read_parquet(path)
    return geopandas.GeoDataFrame(fixes, geometry=geopandas.points_from_xy(fixes.lon, fixes.lat), crs=4326)


def simulated_logs(people: int = 10, fixes: int = 50_000) -> pd.DataFrame:
    """People who travel for 20 minutes and stay for 10, with a fix every 15 s."""
    random, step = np.random.default_rng(0), np.arange(fixes)
    heading = random.normal(0, 0.3, (people, fixes)).cumsum(axis=1)
    metres = (60 * (step % 120 < 80) * np.exp(1j * heading)).cumsum(axis=1).ravel()
    lat, lon = (np.array([metres.imag, metres.real]) + random.normal(0, 5, (2, len(metres)))) / 1e5
    times = pd.Timestamp("2024-04-01", tz="Asia/Tokyo") + pd.to_timedelta(np.tile(step * 15, people), "s")
    person = np.repeat(range(people), fixes)
    return pd.DataFrame({"user_id": person, "time": times, "lat": 36 + lat, "lon": 139 + lon})


def measure(prepare: Callable[[Path], int], warm_up: Path, path: Path, results: Connection) -> None:
    warnings.simplefilter("ignore")
    prepare(warm_up)
    results.send("ready")
    start = time.perf_counter()
    trips = prepare(path)
    results.send((time.perf_counter() - start, trips))


def timed(prepare: Callable[[Path], int], warm_up: Path, path: Path) -> float:
    """Seconds, in a process of its own."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("spawn").Process(
        target=measure, args=(prepare, warm_up, path, sender)
    )
    process.start()
    sender.close()
    receiver.recv()
    seconds, trips = receiver.recv() if receiver.poll(PATIENCE) else (PATIENCE, None)
    process.kill()
    outcome = "stopped unfinished" if trips is None else f"{trips:,} trips"
    print(f"{prepare.__name__.removeprefix('with_'):<13}{seconds:7.2f} s  {outcome}", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="?", type=Path)
    path = parser.parse_args().logs
    with TemporaryDirectory() as folder:
        warm_up = Path(folder, "few.parquet")
        simulated_logs(1, 500).to_parquet(warm_up)
        if path is None:
            simulated_logs().to_parquet(path := Path(folder, "simulated.parquet"))
        print(f"{path.name}: {len(pd.read_parquet(path)):,} fixes")
        ours, *others = (
            timed(way, warm_up, path) for way in (with_trajflow, with_trackintel, with_movingpandas)
        )
    print(f"{min(others) / ours:.0f} times as fast as the faster of the two")


if __name__ == "__main__":
    main()
