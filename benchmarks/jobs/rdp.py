"""RDP from 120 points to 10, against shapely with bisection, on one core each: the best of three runs."""

from collections.abc import Iterator

import numpy as np

import trajflow_core as api
from trajflow_core.geo.paths import Paths
from trajflow_core.harmonize import rdp_keypoints

from ..inputs import Setup
from ..measuring import Measurement, Results, call, timed
from ..rows import Row, speedup_row

K = 10


def run(setup: Setup) -> Iterator[Row]:
    theirs, ours = (call(side, setup.trips("test"), cores=1) for side in (with_shapely, with_trajflow))
    yield Row("shapely", theirs, each(theirs))
    yield speedup_row("TrajFlow", ours, theirs.seconds / ours.seconds, 10, each(ours))


def each(measure: Measurement) -> str:
    return f"{1e6 * measure.seconds / measure.results.get('trips', 1):.1f} µs a trip"


def points_of(trips: str) -> np.ndarray:
    return Paths.of(api.read_trips(trips)).evenly_spaced(120)


def with_trajflow(trips: str) -> Results:
    points = points_of(trips)
    return {"seconds": timed(lambda: rdp_keypoints(Paths.through(points), K), 3)[0], "trips": len(points)}


def with_shapely(trips: str) -> Results:
    """The paper's way to K points, with every line in one call a round."""
    import shapely

    def bisect() -> None:
        low, high, waiting = np.zeros(len(lines)), shapely.length(lines), np.arange(len(lines))
        for _ in range(30):
            middle = (low[waiting] + high[waiting]) / 2
            sizes = shapely.get_num_points(shapely.simplify(lines[waiting], middle, preserve_topology=False))
            low[waiting[sizes > K]], high[waiting[sizes < K]] = middle[sizes > K], middle[sizes < K]
            waiting = waiting[sizes != K]

    points = points_of(trips)
    lines = shapely.linestrings(points.real, points.imag)
    return {"seconds": timed(bisect, 3)[0], "trips": len(points)}
