"""Likely ends inside the user's zones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import shapely

from ... import earth
from ...ragged import offsets_of
from .. import grid
from .spots import Spots

Zones = Mapping[str, shapely.Geometry]


def zone_centres(names: pd.Series, zones: Zones) -> np.ndarray:
    zone, shapes = _shapes(names, zones)
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(shapes)).T
    return earth.to_plane(lat, lon)[zone]


def points_in_zones(
    names: pd.Series, zones: Zones, layer: np.ndarray, spots: Spots, random: np.random.Generator
) -> np.ndarray:
    """A point in each named zone: at a spot of that layer if the zone holds one, and else anywhere."""
    zone, shapes = _shapes(names, zones)
    points = np.empty(len(zone), complex)
    centres, spot_layer = spots.corner + spots.width * (0.5 + 0.5j), grid.parts_of(spots.keys)[2]
    for this in np.unique(layer):
        candidates = np.flatnonzero(spot_layer == this)
        tree = shapely.STRtree(shapely.points(*earth.from_plane(centres[candidates])[::-1]))
        holder, held = tree.query(shapes, predicate="contains")
        counts = np.bincount(holder, minlength=len(shapes))

        rows = np.flatnonzero((layer == this) & (counts[zone] > 0))
        spot = spots.among(candidates[held], offsets_of(counts), zone[rows], random)
        anywhere = spots.corner[spot] + spots.width[spot] * (random.random((len(rows), 2)) @ [1, 1j])
        inside = shapely.contains_xy(shapes[zone[rows]], *earth.from_plane(anywhere)[::-1])
        points[rows] = np.where(inside, anywhere, centres[spot])

        rows = np.flatnonzero((layer == this) & (counts[zone] == 0))
        points[rows] = _anywhere(shapes[zone[rows]], random)
    return points


def _shapes(names: pd.Series, zones: Zones) -> tuple[np.ndarray, np.ndarray]:
    zone, distinct = pd.factorize(names)
    shapes = np.array([zones[name] for name in distinct])
    shapely.prepare(shapes)
    return zone, shapes


def _anywhere(shapes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A uniform point in each shape; a sliver that is never hit keeps a fixed point inside it."""
    points, bounds = shapely.get_coordinates(shapely.point_on_surface(shapes)), shapely.bounds(shapes)
    waiting = np.arange(len(shapes))
    for _ in range(100):
        tried = random.uniform(bounds[waiting, :2], bounds[waiting, 2:])
        hit = shapely.contains_xy(shapes[waiting], tried)
        points[waiting[hit]], waiting = tried[hit], waiting[~hit]
    return earth.to_plane(points[:, 1], points[:, 0])
