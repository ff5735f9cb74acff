"""Named areas that select trips."""

import re
from collections.abc import Iterable

import numpy as np

from ..errors import TrajFlowError
from .trips import Trips

# south, west, north, east
REGIONS = {
    "central-tokyo": (35.62, 139.66, 35.75, 139.83),
    "tokyo-metropolis": (35.20, 139.10, 36.10, 140.40),
    "japan": (24.0, 122.0, 46.0, 146.0),
    "central-beijing": (39.83, 116.26, 40.03, 116.50),
    "greater-beijing": (39.4, 115.4, 41.1, 117.5),
}


def box_of(region: str) -> tuple[float, float, float, float]:
    """South, west, north and east of a region given by its name or as those four numbers."""
    name = re.sub(r"[\s_]+", "-", region.strip().lower())
    if name in REGIONS:
        return REGIONS[name]
    try:
        south, west, north, east = map(float, region.split(","))
    except ValueError:
        raise TrajFlowError(
            f"Unknown region {region!r}. Give SOUTH,WEST,NORTH,EAST in degrees "
            f"or one of: {', '.join(REGIONS)}."
        ) from None
    return south, west, north, east


def within(trips: Trips, region: str) -> Trips:
    """The trips that stay inside a region."""
    return trips.take(inside([trips], region))


def inside(batches: Iterable[Trips], region: str) -> np.ndarray:
    """A mask of those trips. West may exceed east, across the antimeridian."""
    south, west, north, east = box_of(region)
    between = np.logical_and if west <= east else np.logical_or
    masks = []
    for trips in batches:
        fixes = (south <= trips.lat) & (trips.lat <= north) & between(west <= trips.lon, trips.lon <= east)
        masks.append(np.logical_and.reduceat(fixes, trips.first))
    if not (mask := np.concatenate(masks)).any():
        raise TrajFlowError(f"None of the {len(mask):,} trips lies wholly inside the region {region!r}.")
    return mask
