"""What lies under the trips: land, place names and a network or atlas. All of it works offline."""

from functools import lru_cache
from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..geo import coastlines, gazetteer
from ..network import Network
from ..network.network import PER_DEGREE
from ..network.tags import CLASSES
from ..runtime.ragged import row_of
from .choices import ChosenModel, cached

MAX_CELLS, MAX_SEGMENTS = 100_000, 80_000
MAX_PLACES = 1200
MARGIN = 2  # degrees of detailed coast around what is shown
MAX_DETAILED_POINTS = 60_000
COARSE = 0.15  # degrees that the rest of the world's coast may be off


class Streets(NamedTuple):
    """Drawn in grey, the most important first. The last column is a weight from 0 to 1."""

    key: str
    segments: np.ndarray  # of a network: the longitude and latitude of one end, and of the other
    cells: np.ndarray  # or of an atlas: longitude, latitude, and width in metres
    credit: str | None = None

    @property
    def points(self) -> np.ndarray:
        return np.r_[self.segments[:, :2], self.cells[:, :2]]

    def main(self, count: int) -> "Streets":
        return Streets(f"{self.key} {count}", self.segments[:count], self.cells[:count], self.credit)


NO_STREETS = Streets("", np.empty((0, 5)), np.empty((0, 4)))


@cached()
def streets_of(chosen: ChosenModel) -> Streets:
    if network := chosen.model.network:
        return streets_on(network, chosen.key)
    cells = chosen.model.streets(MAX_CELLS)
    rows = np.c_[cells["lon"], cells["lat"], cells["metres"], cells["volume"].rank(pct=True)]
    return NO_STREETS._replace(key=chosen.key, cells=rows.astype("<f4"))


def streets_on(network: Network, key: str) -> Streets:
    """Of a large network, the faster kinds of way, and of the slowest that fits, those nearest the middle."""
    lon, lat = network.lon / PER_DEGREE, network.lat / PER_DEGREE
    edge = row_of(network.offsets)
    start = np.flatnonzero(np.diff(edge) == 0)
    kmh = np.array([road_class.kmh for road_class in CLASSES.values()])
    weight = (kmh / kmh.max())[network.road_class[2 * edge[start]]]
    from_middle = np.hypot(lon[start] - np.median(lon), lat[start] - np.median(lat))
    kept = np.lexsort((from_middle, -weight))[:MAX_SEGMENTS]
    start = start[kept]
    rows = np.c_[lon[start], lat[start], lon[start + 1], lat[start + 1], weight[kept]]
    return NO_STREETS._replace(key=key, segments=rows.astype("<f4"), credit=network.credit)


def land_and_places(bounds: list[list[float]]) -> dict[str, Any]:
    """Arguments for the map's canvas."""
    (west, south), (east, north) = bounds
    return _around(floor(south - MARGIN), floor(west - MARGIN), ceil(north + MARGIN), ceil(east + MARGIN))


@lru_cache(maxsize=16)
def _around(south: int, west: int, north: int, east: int) -> dict[str, Any]:
    _, points, (rings, polygons) = shapely.to_ragged_array(land_around(south, west, north, east))
    towns = gazetteer.towns()
    near = towns[towns["lat"].between(south, north) & towns["lon"].between(west, east)]
    places = towns.loc[near.index[:MAX_PLACES].union(towns.index[:100])]
    return {
        "land_key": f"{south} {west} {north} {east}",
        "land": float32_bytes(points),
        "land_rings": float32_bytes(rings),
        "land_polygons": float32_bytes(polygons),
        "places": places[["name", "lat", "lon"]].to_json(orient="values"),
    }


def land_around(south: float, west: float, north: float, east: float) -> np.ndarray:
    """The whole world's polygons, detailed inside a box and coarse outside it."""
    near = coastlines.land_within(south, west, north, east)
    if shapely.get_num_coordinates(near) > MAX_DETAILED_POINTS:
        near = near.simplify(COARSE / 10, preserve_topology=False)
    far = shapely.simplify(coastlines.land(), COARSE, preserve_topology=False)
    parts = shapely.get_parts([near, *shapely.difference(far, shapely.box(west, south, east, north))])
    return parts[shapely.area(parts) > 0]


def float32_bytes(numbers: np.ndarray) -> bytes:
    """As the browser's Float32Array, which holds a longitude to within two metres."""
    return numbers.astype("<f4").tobytes()
