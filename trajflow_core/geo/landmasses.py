"""Which continent or island a place belongs to."""

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from . import earth
from .coastlines import land

CELLS_PER_DEGREE = 200  # places are looked up by cells of about 500 m
COAST_STEP = 0.01  # degrees between the points that stand for a coast, at most
NARROW_METRES = 2000  # water that the coastlines are too rough to tell from a river or a harbour


class Landmasses:
    """The land in and around a box. `count` is the number of the world's landmasses."""

    def __init__(self, south: float, west: float, north: float, east: float) -> None:
        margin = 1.5 / np.cos(np.radians(min(max(-south, north), 80)))  # degrees: over 150 km
        west, east = (west - margin, east + margin) if west <= east else (-180, 180)
        if west < -180 or east > 180:
            west, east = -180, 180
        self._shapes = shapely.clip_by_rect(land(), west, south - 1.5, east, north + 1.5)
        self.count = len(self._shapes)
        coast, self._owner = shapely.get_coordinates(
            shapely.segmentize(self._shapes, COAST_STEP), return_index=True
        )
        self._coast = KDTree(earth.to_space(coast[:, 1], coast[:, 0]), balanced_tree=False)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points of the plane, the nearest landmass and the metres to it: 0 on land, inf with none."""
        lat, lon = earth.from_plane(points)
        cell, centres = pd.factorize(np.round((lat + 1j * lon) * CELLS_PER_DEGREE) / CELLS_PER_DEGREE)
        landmass, metres = np.full(len(centres), -1), np.zeros(len(centres))
        shape, inside = shapely.STRtree(shapely.points(centres.imag, centres.real)).query(
            self._shapes, "contains"
        )
        landmass[inside] = shape
        wet = landmass < 0
        metres[wet], point = self._coast.query(earth.to_space(centres.real[wet], centres.imag[wet]))
        landmass[wet] = np.append(self._owner, 0)[point]
        return landmass[cell], metres[cell]

    def neighbours(self) -> np.ndarray:
        """(pairs, 2) landmasses that only narrow water parts."""
        pairs = self._owner[self._coast.query_pairs(NARROW_METRES, output_type="ndarray")]
        return pairs[pairs[:, 0] != pairs[:, 1]]
