"""Finding where a log stands still."""

import numpy as np

from ..geo import earth
from ..runtime.compiled import kernel
from ..runtime.parallel import in_slices

CORE = 0.3  # of the radius: trips end and begin this near a stay's centre, not at its rim


def find_stays(
    time: np.ndarray, lat: np.ndarray, lon: np.ndarray, spans: np.ndarray, radius: float, seconds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the fixes inside stays, and of those that leave one. `spans` holds (start, stop) pairs."""
    inside, leaves = np.zeros(len(time), bool), np.zeros(len(time), bool)
    time, lat, lon = (np.require(values, requirements="W") for values in (time, lat, lon))  # compiled once
    in_slices(_mark, len(spans), spans, time, lat, lon, float(radius), float(seconds), inside, leaves)
    return inside, leaves


@kernel
def _mark(
    start: int,
    stop: int,
    spans: np.ndarray,
    time: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    radius: float,
    seconds: float,
    inside: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """A stay is a stretch of `seconds` or more in which each fix is within `radius` of the centre so far."""
    limit = np.degrees(radius / earth.RADIUS) ** 2  # in the unit of `_squared_distance`
    for span in range(start, stop):
        first, end = spans[span, 0], spans[span, 1]
        while first < end:
            cos_lat = np.cos(np.radians(lat[first]))
            north, east, after = lat[first], lon[first], first + 1
            while after < end and _squared_distance(lat[after], lon[after], north, east, cos_lat) <= limit:
                north += (lat[after] - north) / (after - first + 1)
                east += _eastward(lon[after] - east) / (after - first + 1)
                after += 1
            arrival, departure = first, after - 1
            if time[departure] - time[arrival] >= seconds:
                # Slow walking also keeps near its own centre for a while, so only the core's time counts.
                arrival, departure = _core(lat, lon, first, after, cos_lat, limit * CORE**2)
            if time[departure] - time[arrival] >= seconds:
                inside[arrival + 1 : departure] = True
                leaves[departure] = True
                first = departure
            else:
                first += max(1, (after - first) // 4)


@kernel
def _core(
    lat: np.ndarray, lon: np.ndarray, first: int, after: int, cos_lat: float, limit: float
) -> tuple[int, int]:
    """The first and last fix near where most fixes lie, or all of them if they scatter widely."""
    # The fix most central among a few spread evenly: unlike the mean, the way in and out does not pull it.
    stride, centre, least = (after - first) // 12 + 1, first, np.inf
    for one in range(first, after, stride):
        spread = 0.0
        for other in range(first, after, stride):
            spread += np.sqrt(_squared_distance(lat[one], lon[one], lat[other], lon[other], cos_lat))
        if spread < least:
            centre, least = one, spread
    arrival, departure = first, after - 1
    while _squared_distance(lat[arrival], lon[arrival], lat[centre], lon[centre], cos_lat) > limit:
        arrival += 1
    while _squared_distance(lat[departure], lon[departure], lat[centre], lon[centre], cos_lat) > limit:
        departure -= 1
    return (arrival, departure) if arrival < departure else (first, after - 1)


@kernel
def _squared_distance(lat: float, lon: float, north: float, east: float, cos_lat: float) -> float:
    """Squared distance, in degrees of latitude."""
    return (lat - north) ** 2 + (_eastward(lon - east) * cos_lat) ** 2


@kernel
def _eastward(degrees: float) -> float:
    return degrees - 360 if degrees > 180 else degrees + 360 if degrees < -180 else degrees
