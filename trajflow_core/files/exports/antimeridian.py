"""Cutting lines where they cross 180 degrees, as GeoJSON asks (RFC 7946, section 3.1.9)."""

from dataclasses import replace

import numpy as np

from ...data.trips import Trips


def cut(trips: Trips) -> tuple[Trips, np.ndarray]:
    """The trips with a point on each side of every crossing, and the positions of those on the far side."""
    crosses = np.abs(np.diff(trips.lon)) > 180
    crosses[trips.last[:-1]] = False
    before = np.flatnonzero(crosses)
    edge = np.copysign(180, trips.lon[before])
    span = trips.lon[before + 1] + 2 * edge - trips.lon[before]
    share = np.divide(edge - trips.lon[before], span, out=np.zeros(len(span)), where=span != 0)
    at = (before + 1).repeat(2)

    def with_crossings(values: np.ndarray) -> np.ndarray:
        between = values[before] + share * (values[before + 1] - values[before])
        return np.insert(values, at, between.repeat(2))

    longer = replace(
        trips,
        offsets=trips.offsets + np.searchsorted(at, trips.offsets, "right"),
        time=with_crossings(trips.time),
        lat=with_crossings(trips.lat),
        lon=np.insert(trips.lon, at, np.c_[edge, -edge].ravel()),
    )
    return longer, before + 2 + 2 * np.arange(len(before))
