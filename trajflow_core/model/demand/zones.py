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
    """The endpoint squares that each zone holds, found once for all the trips that begin or end in them."""

    def __init__(self, zones: Zones, endpoints: EndpointDistribution) -> None:
        self.names, self.shapes, self.endpoints = (
            pd.Index(list(zones)),
            np.array(list(zones.values())),
            endpoints,
        )
        shapely.prepare(self.shapes)
        self.centres = endpoints.corner + endpoints.width * (0.5 + 0.5j)
        (lat, lon), (west, south, east, north) = (
            earth.from_plane(self.centres),
            shapely.total_bounds(self.shapes),
        )
        near = np.flatnonzero((south <= lat) & (lat <= north) & (west <= lon) & (lon <= east))
        tree = shapely.STRtree(shapely.points(lon[near], lat[near]))
        holder, held = tree.query(self.shapes, predicate="contains")
        # Zone i holds the squares `held[offsets[i]:offsets[i + 1]]`.
        self.held, self.offsets = near[held], offsets_of(np.bincount(holder, minlength=len(zones)))
        self.cumulative = [np.r_[0, np.cumsum(np.diff(layer)[self.held])] for layer in endpoints.cumulative]

    def draw(self, names: pd.Series, layer: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A point in each named zone: in a square of that layer if the zone holds one, and else anywhere."""
        zone, points = self.names.get_indexer(pd.Index(names)), np.full(len(names), np.nan, complex)
        first, last = self.offsets[zone], self.offsets[zone + 1]
        for this in np.unique(layer):
            cumulative = self.cumulative[this]
            rows = np.flatnonzero((layer == this) & (cumulative[first] < cumulative[last]))
            chance = random.uniform(cumulative[first[rows]], cumulative[last[rows]])
            square = self.held[np.minimum(np.searchsorted(cumulative, chance, "right"), last[rows]) - 1]
            anywhere = self.endpoints.corner[square] + self.endpoints.width[square] * (
                random.random((len(rows), 2)) @ [1, 1j]
            )
            inside = shapely.contains_xy(self.shapes[zone[rows]], *earth.from_plane(anywhere)[::-1])
            points[rows] = np.where(inside, anywhere, self.centres[square])
        undrawn = np.isnan(points)
        points[undrawn] = _anywhere(self.shapes[zone[undrawn]], random)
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
