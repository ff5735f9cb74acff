"""Likely ends inside the user's zones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import shapely

from ...geo import earth
from ...runtime.ragged import offsets_of
from .endpoints import EndpointDistribution

Zones = Mapping[str, shapely.Geometry]
TRIES = 100


def zone_centres(names: pd.Series, zones: Zones) -> np.ndarray:
    zone, distinct = pd.factorize(names)
    return _inner_points(np.array([zones[name] for name in distinct]))[zone]


class ZoneEnds:
    """The spots that each zone holds, found once for all the trips that begin or end in them."""

    def __init__(self, zones: Zones, spots: EndpointDistribution) -> None:
        self.names, self.shapes, self.spots = pd.Index(list(zones)), np.array(list(zones.values())), spots
        shapely.prepare(self.shapes)
        self.centres = spots.corner + spots.width * (0.5 + 0.5j)
        (lat, lon), (west, south, east, north) = (
            earth.from_plane(self.centres),
            shapely.total_bounds(self.shapes),
        )
        near = np.flatnonzero((south <= lat) & (lat <= north) & (west <= lon) & (lon <= east))
        tree = shapely.STRtree(shapely.points(lon[near], lat[near]))
        holder, held = tree.query(self.shapes, predicate="contains")
        # Zone i holds the spots `held[offsets[i]:offsets[i + 1]]`.
        self.held, self.offsets = near[held], offsets_of(np.bincount(holder, minlength=len(zones)))
        self.cumulative = [np.r_[0, np.cumsum(np.diff(layer)[self.held])] for layer in spots.cumulative]

    def draw(self, names: pd.Series, layer: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A point in each named zone: at a spot of that layer if the zone holds one, and else anywhere."""
        zone, points = self.names.get_indexer(pd.Index(names)), np.full(len(names), np.nan, complex)
        first, last = self.offsets[zone], self.offsets[zone + 1]
        for this in np.unique(layer):
            cumulative = self.cumulative[this]
            rows = np.flatnonzero((layer == this) & (cumulative[first] < cumulative[last]))
            chance = random.uniform(cumulative[first[rows]], cumulative[last[rows]])
            spot = self.held[np.minimum(np.searchsorted(cumulative, chance, "right"), last[rows]) - 1]
            anywhere = self.spots.corner[spot] + self.spots.width[spot] * (
                random.random((len(rows), 2)) @ [1, 1j]
            )
            inside = shapely.contains_xy(self.shapes[zone[rows]], *earth.from_plane(anywhere)[::-1])
            points[rows] = np.where(inside, anywhere, self.centres[spot])
        spotless = np.isnan(points)
        points[spotless] = _anywhere(self.shapes[zone[spotless]], random)
        return points


def _anywhere(shapes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A uniform point in each shape; a sliver that is never hit gets a fixed point inside it."""
    points, bounds, waiting = np.empty(len(shapes), complex), shapely.bounds(shapes), np.arange(len(shapes))
    for _ in range(TRIES):
        if not len(waiting):
            break
        lon, lat = random.uniform(bounds[waiting, :2], bounds[waiting, 2:]).T
        points[waiting] = earth.to_plane(lat, lon)
        waiting = waiting[~shapely.contains_xy(shapes[waiting], lon, lat)]
    points[waiting] = _inner_points(shapes[waiting])
    return points


def _inner_points(shapes: np.ndarray) -> np.ndarray:
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(shapes)).T
    return earth.to_plane(lat, lon)
