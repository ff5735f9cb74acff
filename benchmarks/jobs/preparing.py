"""Raw logs to trips, against trackintel and movingpandas.

Each library reads the file, ends trips at stays of 5 minutes within 100 m and at gaps of 15 minutes, and
builds its trips. Imports and a first call on a few rows are not timed.
"""

import signal
from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

import trajflow_core as api

from ..inputs import Setup
from ..measuring import Results, call, timed
from ..rows import Row

TIMEOUT = 20  # seconds; a library that takes longer is stopped
PEERS = ("trackintel", "movingpandas")


class Stopped(BaseException):
    """Ends a library that runs past TIMEOUT. No library catches it as one of its own errors."""


def run(setup: Setup) -> Iterator[Row]:
    folder = setup.scratch("preparing")
    simulated_logs(1, 500).to_parquet(few := folder / "few.parquet")
    inputs = {}
    for fixes in [5000] if setup.quick else [20_000, 500_000]:
        simulated_logs(10, fixes // 10).to_parquet(logs := folder / f"{fixes}.parquet")
        inputs[f"{fixes:,} simulated fixes"] = logs
    if setup.data and not setup.quick:
        inputs |= {f"`{logs.name}`": logs for logs in setup.data.glob("*_raw_logs.parquet")}
    for name, logs in inputs.items():
        runs = {library: call(prepare, library, few, logs) for library in (*PEERS, "TrajFlow")}
        peer = min((runs[library] for library in PEERS), key=lambda run: (bool(run.error), run.seconds))
        times = (
            f"{'over ' * ('trips' not in peer.results)}{peer.seconds / runs['TrajFlow'].seconds:,.0f} times"
        )
        for library, measure in runs.items():
            result = (
                f"{measure.results['trips']:,} trips" if "trips" in measure.results else "stopped unfinished"
            )
            result += f"; {times} the faster peer" * (library not in PEERS)
            yield Row(f"{library}, {name}", measure, result)


def prepare(library: str, few: str, logs: str) -> Results:
    def stop(*_: object) -> None:
        raise Stopped

    work = {"TrajFlow": with_trajflow, "trackintel": with_trackintel, "movingpandas": with_movingpandas}[
        library
    ]
    work(few)
    signal.signal(signal.SIGALRM, stop)
    signal.alarm(TIMEOUT)
    try:
        seconds, trips = timed(lambda: work(logs))
    except Stopped:
        return {"seconds": float(TIMEOUT)}
    signal.alarm(0)
    return {"seconds": seconds, "trips": trips}


def with_trajflow(path: str) -> int:
    return len(api.read_trips(path))


def with_trackintel(path: str) -> int:
    import trackintel

    fixes = trackintel.Positionfixes(points(path).rename(columns={"time": "tracked_at"}))
    fixes, stays = fixes.generate_staypoints(dist_threshold=100, time_threshold=5, gap_threshold=15)
    return len(fixes.generate_triplegs(stays, gap_threshold=15)[1])


def with_movingpandas(path: str) -> int:
    import movingpandas

    logs = movingpandas.TrajectoryCollection(points(path), "user_id", t="time")
    logs = movingpandas.ObservationGapSplitter(logs).split(gap=timedelta(minutes=15))
    return len(movingpandas.StopSplitter(logs).split(max_diameter=200, min_duration=timedelta(minutes=5)))


def points(path: str) -> pd.DataFrame:
    import geopandas

    fixes = pd.read_parquet(path)
    return geopandas.GeoDataFrame(fixes, geometry=geopandas.points_from_xy(fixes.lon, fixes.lat), crs=4326)


def simulated_logs(people: int, fixes: int) -> pd.DataFrame:
    """People who travel for 20 minutes and stay for 10, with a fix every 15 s."""
    random, step = np.random.default_rng(0), np.arange(fixes)
    heading = random.normal(0, 0.3, (people, fixes)).cumsum(axis=1)
    metres = (60 * (step % 120 < 80) * np.exp(1j * heading)).cumsum(axis=1).ravel()
    lat, lon = (np.array([metres.imag, metres.real]) + random.normal(0, 5, (2, len(metres)))) / 1e5
    times = pd.Timestamp("2024-04-01", tz="Asia/Tokyo") + pd.to_timedelta(np.tile(step * 15, people), "s")
    person = np.repeat(range(people), fixes)
    return pd.DataFrame({"user_id": person, "time": times, "lat": 36 + lat, "lon": 139 + lon})
