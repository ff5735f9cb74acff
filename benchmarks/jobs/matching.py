"""Map matching of simulated drives on the city's map, against fastmm, on one core each: the best of three.

A drive joins the ends of two test trips by the quickest way, at link speeds with random errors.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from trajflow_core.geo import earth
from trajflow_core.geo.paths import Paths
from trajflow_core.network import Network, read_network
from trajflow_core.network.matching import match
from trajflow_core.network.profiles import ROAD
from trajflow_core.runtime.ragged import offsets_of, row_of

from ..inputs import Setup
from ..measuring import Measurement, Results, call, timed
from ..rows import Row
from .routing import Roads, ends_of

SPEEDUP = 2  # the target
INTERVALS = 15, 60  # seconds between fixes
DRIVES, DRIVES_PER_ORIGIN = 1000, 20
GPS_ERROR = 10  # metres along each axis
PACE, PACE_SPREAD = 0.6, 0.3  # a link's speed over the map's, and the deviation of its log
# fastmm's settings. For each interval its most accurate is the peer, and its fastest is shown too.
TABLE_SECONDS = 120  # between the nodes whose paths it works out beforehand
CANDIDATES, RADIUS, ERRORS, REFERENCE_SPEED = (8, 16), 50, (10, 20, 50, 100), 20


def run(setup: Setup) -> Iterator[Row]:
    folder = setup.scratch("matching")
    call(simulate_drives, setup.city_map(), setup.trips("test"), setup.count(DRIVES), folder).checked()
    theirs = call(with_fastmm, folder, cores=1).checked()
    yield Row("fastmm's table of paths", theirs, "not counted")
    for interval in INTERVALS:
        ours = call(with_trajflow, folder, interval, cores=1).checked()
        what, (fastest, peer) = f"a fix every {interval} s", theirs.results[str(interval)]
        for name, one in {"fastest": fastest, "most accurate": peer}.items():
            result = f"{described(one)}; {one['settings']}"
            yield Row(f"fastmm's {name}, {what}", Measurement(one["seconds"]), result)
        times = peer["seconds"] / ours.seconds
        met = times >= SPEEDUP and ours.results["f1"] >= peer["f1"]
        result, target = f"{described(ours.results)}; {times:.1f} times", f"{SPEEDUP} times, at no lower F1"
        yield Row(f"TrajFlow, {what}", ours, result, target, met)


def described(results: Results) -> str:
    return f"{results['drives'] / results['seconds']:,.0f} drives/s; F1 {results['f1']:.3f}"


def simulate_drives(city_map: str, trips: str, count: int, folder: str) -> Results:
    """Write the network, the drives' true links, and their fixes at each interval."""
    network, ends, random = read_network(city_map), ends_of(trips), np.random.default_rng(0)
    speed = network.free_speed(ROAD) * PACE * random.lognormal(0, PACE_SPREAD, len(network.length))
    roads = Roads(network, network.length / speed)
    origins = roads.nearest_nodes(ends[: count // DRIVES_PER_ORIGIN, 0])
    destinations = roads.nearest_nodes(random.choice(ends[:, 1], (len(origins), DRIVES_PER_ORIGIN)))
    routes = itertools.chain(*map(roads.nodes_between, origins, destinations))
    drives = [roads.link[nodes[:-1], nodes[1:]] for nodes in routes if len(nodes) > 2]
    Path(folder, "network").write_bytes(network.content)
    link, drive = np.concatenate(drives), row_of(offsets_of([len(links) for links in drives]))
    true = pd.DataFrame({"drive": drive, "link": link, "metres": network.length[link]})
    true.to_parquet(Path(folder, "true"))
    for interval in INTERVALS:
        time, points = zip(*(_fixes(network, links, speed, interval) for links in drives), strict=True)
        offsets, points = offsets_of([len(own) for own in time]), np.concatenate(points)
        points += random.normal(0, GPS_ERROR, (len(points), 2)) @ [1, 1j] / earth.ground_scale(points)
        np.savez(Path(folder, str(interval)), points=points, offsets=offsets, time=np.concatenate(time))
    return {}


def _line(network: Network, link: int) -> np.ndarray:
    edge = link >> 1
    return network.paths.points[network.offsets[edge] : network.offsets[edge + 1]][:: -1 if link & 1 else 1]


def _fixes(network: Network, links: np.ndarray, speed: np.ndarray, interval: int) -> tuple[np.ndarray, ...]:
    lines = [_line(network, link) for link in links]
    points, speeds = np.concatenate(lines), speed[links].repeat([len(line) for line in lines])
    clock = np.cumsum(np.abs(np.diff(points, prepend=points[0])) * earth.ground_scale(points) / speeds)
    time = np.append(np.arange(0, clock[-1], interval), clock[-1])
    return time, np.interp(time, clock, points)


def _scored(folder: str, seconds: float, matched: pd.DataFrame) -> Results:
    """F1 is the metres on the true link, in its direction, over the mean of the true and matched metres."""
    true = pd.read_parquet(Path(folder, "true"))
    sides = pd.concat([side.groupby(["drive", "link"])["metres"].sum() for side in (true, matched)], axis=1)
    f1 = 2 * sides.fillna(0).min(axis=1).sum() / sides.sum().sum()
    return {"seconds": seconds, "drives": true["drive"].nunique(), "f1": float(f1)}


def _read(folder: str, interval: int) -> tuple[Paths, np.ndarray]:
    fixes = np.load(Path(folder, f"{interval}.npz"))
    return Paths(fixes["points"], fixes["offsets"]), fixes["time"]


def with_trajflow(folder: str, interval: int) -> Results:
    network, (paths, time) = Network.from_bytes(Path(folder, "network").read_bytes()), _read(folder, interval)
    seconds, found = timed(lambda: match(network, ROAD, paths, time), 3)
    matched = pd.DataFrame({"drive": row_of(found.offsets), "link": found.link, "metres": found.metres})
    return _scored(folder, seconds, matched)


def with_fastmm(folder: str) -> Results:
    """Only its calls to `match` are timed: not its table, nor converting what it takes and gives."""
    import fastmm

    network, theirs = Network.from_bytes(Path(folder, "network").read_bytes()), fastmm.Network()
    middle = _read(folder, INTERVALS[0])[0].points.mean()
    ends, speed = network.edges[["tail", "head"]].to_numpy().ravel(), network.free_speed(ROAD)

    def in_metres(points: np.ndarray) -> list[tuple[float, float]]:
        return [(at.real, at.imag) for at in ((points - middle) * earth.ground_scale(middle)).tolist()]

    for link in np.flatnonzero(network.allows(ROAD)).tolist():
        theirs.add_edge(link, ends[link], ends[link ^ 1], in_metres(_line(network, link)), speed[link])
    theirs.finalize()
    options = {"max_time_between_candidates": TABLE_SECONDS, "cache_dir": folder}
    seconds, matcher = timed(lambda: fastmm.FastMapMatch(theirs, fastmm.FASTEST, **options))

    def tried(drives: list, candidates: int, error: float, runs: int) -> Results:
        settings = candidates, RADIUS, error, 0.0, REFERENCE_SPEED
        seconds, found = timed(lambda: [matcher.match(drive, *settings) for drive in drives], runs)
        pieces = [
            (drive, edge.edge_id, edge.points[-1].edge_offset - edge.points[0].edge_offset)
            for drive, result in enumerate(found)
            for part in result.subtrajectories
            for segment in part.segments
            for edge in segment.edges
        ]
        scored = _scored(folder, seconds, pd.DataFrame(pieces, columns=["drive", "link", "metres"]))
        return scored | {"settings": f"{candidates} candidates, gps_error {error}"}

    results: Results = {"seconds": seconds}
    for interval in INTERVALS:
        paths, _ = _read(folder, interval)
        lines = np.split(paths.points, paths.offsets[1:-1])
        drives = [fastmm.Trajectory.from_xy_tuples(in_metres(line)) for line in lines]
        trials = {one: tried(drives, *one, 1) for one in itertools.product(CANDIDATES, ERRORS)}
        fastest = min(trials, key=lambda one: trials[one]["seconds"])
        best = max(trials, key=lambda one: trials[one]["f1"])
        results[str(interval)] = [tried(drives, *one, 3) for one in (fastest, best)]
    return results
