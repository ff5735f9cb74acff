"""The distance to the nearest railway, which tells trains from cars when modes are inferred."""

from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geo import earth
from ..runtime.ragged import row_of
from .network import Network
from .profiles import RAIL
from .reading import read_railways

SPACING = 20  # in the plane, between the points that stand for the rails: distances err by up to half of it
MARGIN = 1000  # in the plane, round the railways' convex hull
FARTHEST = 500.0  # metres; larger distances are given as this


class DistanceToRails:
    """Metres from positions to a network's railways; NaN outside their convex hull, where the map may end."""

    def __init__(self, network: Network) -> None:
        points, edge = network.paths.points, row_of(network.offsets)
        lines = shapely.linestrings(points.real, points.imag, indices=edge)
        rails = lines[network.allows(RAIL).reshape(-1, 2).any(axis=1)]
        self.mapped = shapely.multilinestrings(rails).convex_hull.buffer(MARGIN)
        self.tree = KDTree(shapely.get_coordinates(shapely.segmentize(rails, SPACING)))

    def __call__(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        points, metres = earth.to_plane(lat, lon), np.full(len(lat), np.nan)
        mapped = shapely.contains_xy(self.mapped, points.real, points.imag)
        points, scale = points[mapped], earth.ground_scale(points[mapped])
        bound = FARTHEST / scale.min(initial=1)
        distance = self.tree.query(np.c_[points.real, points.imag], distance_upper_bound=bound)[0]
        metres[mapped] = np.minimum(distance * scale, FARTHEST)
        return metres


def rail_distance_of(network: str | Path | Network) -> DistanceToRails | None:
    """For a map or its file; None if it has no railways."""
    rails = network if isinstance(network, Network) else read_railways(network)
    return DistanceToRails(rails) if rails and rails.allows(RAIL).any() else None
