"""The world's land: Natural Earth's at 1:10M (public domain, naturalearthdata.com), right to about 1 km."""

from functools import cache
from pathlib import Path

import numpy as np
import shapely

LAND_FILE = Path(__file__).with_name("land.npz")
STEPS_PER_DEGREE = 1000


@cache
def land() -> np.ndarray:
    """Polygons in longitude and latitude."""
    with np.load(LAND_FILE) as file:
        points = file["steps"].cumsum(axis=0) / STEPS_PER_DEGREE
        offsets = file["rings"], file["polygons"]
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, offsets)


def land_within(south: float, west: float, north: float, east: float) -> shapely.MultiPolygon:
    """The land inside a box."""
    return shapely.multipolygons(shapely.get_parts(shapely.clip_by_rect(land(), west, south, east, north)))
