"""The named regions, and the user's own boxes and polygons."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely

from ...data.regions import REGIONS, box_of, within
from ...data.trips import Trips
from ...errors import TrajFlowError
from . import adding, home, names_in

EVERYWHERE = "Everywhere"
NAMED = {name.replace("-", " ").title(): name for name in REGIONS}


@dataclass(frozen=True)
class Region:
    box: str | None  # as `train` takes it and a model's card records it
    polygon: shapely.Geometry | None = None  # inside the box

    @property
    def outline(self) -> shapely.Geometry | None:
        if self.polygon or not self.box:
            return self.polygon
        south, west, north, east = box_of(self.box)
        return shapely.box(west, south, east, north)

    def select(self, trips: Trips) -> Trips:
        """The trips that stay inside."""
        if self.polygon is None:
            return within(trips, self.box) if self.box else trips
        inside = shapely.intersects_xy(self.polygon, trips.lon, trips.lat)
        if not len(kept := trips.take(np.logical_and.reduceat(inside, trips.first))):
            raise TrajFlowError(f"None of the {len(trips):,} trips lies wholly inside this region.")
        return kept


def names() -> list[str]:
    return [EVERYWHERE, *names_in("regions"), *NAMED]


def read(name: str) -> Region:
    if name == EVERYWHERE or name in NAMED:
        return Region(NAMED.get(name))
    return _parsed((home() / "regions" / name / "outline.geojson").read_text(encoding="utf-8"))


def with_box(box: str | None) -> dict[str, Region]:
    """The regions that a model's card may mean by this box."""
    return {name: region for name in names() if (region := read(name)).box == box}


@cache
def _parsed(geojson: str) -> Region:
    return around(shapely.from_geojson(geojson))


def around(polygon: shapely.Geometry) -> Region:
    if not polygon.area:
        raise TrajFlowError("This region has no area.")
    shapely.prepare(polygon)
    west, south, east, north = polygon.bounds
    return Region(f"{south},{west},{north},{east}", polygon)


def add(name: str, polygon: shapely.Geometry) -> None:
    with adding("regions", name, names()) as folder:
        (folder / "outline.geojson").write_text(shapely.to_geojson(polygon), encoding="utf-8")
