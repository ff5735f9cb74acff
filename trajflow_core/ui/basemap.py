"""What lies under the trips: land, place names and the model's atlas. All of it works offline."""

from functools import lru_cache
from math import ceil, floor
from typing import Any

import numpy as np
import shapely

from ..geo import coastlines, gazetteer
from .choices import ChosenModel, cached

MAX_CELLS = 100_000
MAX_PLACES = 1200
MARGIN = 2  # degrees of detailed coast around what is shown
MAX_DETAILED_POINTS = 60_000
COARSE = 0.15  # degrees that the rest of the world's coast may be off


@cached()
def atlas_cells(chosen: ChosenModel) -> np.ndarray:
    """Longitude, latitude, width in metres, and a weight from 0 to 1. The busiest come first."""
    cells = chosen.model.streets(MAX_CELLS)
    return np.c_[cells["lon"], cells["lat"], cells["metres"], cells["volume"].rank(pct=True)].astype("<f4")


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
