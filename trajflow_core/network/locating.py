"""The links that a user means by a point, a line or a polygon. Shapes are in longitude and latitude."""

from functools import cached_property

import numpy as np
import shapely

from ..geo import earth
from ..runtime.ragged import row_of
from .network import Network

NEAR_METRES = 40.0  # within which a point finds its road
# A line that was snapped to the map takes that way alone. One drawn by hand takes both carriageways.
LINE_METRES = 1.0, 25.0
PARALLEL = np.cos(np.radians(30))
SAME_DIRECTION = np.cos(np.radians(67.5))  # a road "northbound" may well run north-east


class Locator:
    def __init__(self, network: Network) -> None:
        self.network, points = network, network.paths.points
        edge = row_of(network.offsets)
        first = np.flatnonzero((np.diff(edge) == 0) & (np.diff(points) != 0))
        # By segment, in the plane.
        self.edge, self.start, self.step = edge[first], points[first], np.diff(points)[first]

    def edges_under(self, shape: shapely.Geometry, usable: np.ndarray) -> np.ndarray:
        """Of the edges in a mask: the nearest to a point, those along a line, or those in a polygon.

        A line that runs along no road for half of its length is a barrier, and takes those that it crosses.
        """
        found = [np.zeros(0, np.int64)]
        for part in shapely.get_parts(_in_plane(shape)):
            if shapely.get_dimensions(part) == 0:
                found.append(self.edge[self._nearest_first(part, usable)[:1]])
            elif shapely.get_dimensions(part) == 1:
                along = (self._along(part, metres, usable) for metres in LINE_METRES)
                found.append(next((edges for edges in along if len(edges)), self._meeting(part, usable)))
            else:
                # Streets that only touch the outline stay open.
                found.append(self._meeting(part.buffer(-0.5), usable))
        return np.unique(np.concatenate(found))

    def links_at(self, point: shapely.Point, bearing: float, usable: np.ndarray) -> np.ndarray:
        """Of the links in a mask, the nearest that heads on a bearing; if that is NaN, one each way.

        The second may be the other carriageway of a road of the same name and class.
        """
        segment = self._nearest_first(_in_plane(point), usable[::2] | usable[1::2])
        links = (2 * self.edge[segment, None] + [0, 1]).ravel()
        heading = (self.step[segment, None] / np.abs(self.step[segment, None]) * [1, -1]).ravel()
        links, heading = links[usable[links]], heading[usable[links]]
        if not len(links):
            return links
        if not np.isnan(bearing):
            return links[(heading / (1j * np.exp(-1j * np.radians(bearing)))).real > SAME_DIRECTION][:1]
        road = self.network.describe(links)[["name", "road_class"]].astype("str").fillna("")
        opposite = ((heading / heading[0]).real < -PARALLEL) & (road == road.iloc[0]).all(axis=1).to_numpy()
        return np.append(links[0], links[opposite][:1])

    def is_near(self, link: int, point: shapely.Point) -> bool:
        return len(self._nearest_first(_in_plane(point), np.arange(len(self.network.edges)) == link >> 1)) > 0

    @cached_property
    def _tree(self) -> shapely.STRtree:
        ends = np.c_[self.start, self.start + self.step]
        return shapely.STRtree(shapely.linestrings(ends.real, ends.imag))

    def _within(self, shape: shapely.Geometry, distance: float, usable: np.ndarray) -> np.ndarray:
        segment = self._tree.query(shape, "dwithin", distance)
        return np.sort(segment[usable[self.edge[segment]]])

    def _meeting(self, shape: shapely.Geometry, usable: np.ndarray) -> np.ndarray:
        return self.edge[self._within(shape, 0, usable)]

    def _nearest_first(self, point: shapely.Point, usable: np.ndarray) -> np.ndarray:
        segment = self._within(point, _plane_units(NEAR_METRES, point), usable)
        return segment[np.argsort(shapely.distance(self._tree.geometries[segment], point), kind="stable")]

    def _along(self, line: shapely.LineString, metres: float, usable: np.ndarray) -> np.ndarray:
        """The edges that run beside a line for over half of the shorter of the two."""
        radius = _plane_units(metres, line)
        segment = self._within(line, radius, usable)
        inside = shapely.intersection(self._tree.geometries[segment], line.buffer(radius, cap_style="flat"))
        length = shapely.length(inside)
        segment, inside, length = segment[length > 0], inside[length > 0], length[length > 0]
        at = shapely.line_locate_point(line, shapely.centroid(inside))
        behind, ahead = (
            shapely.get_coordinates(shapely.line_interpolate_point(line, (at + step).clip(0))) @ [1, 1j]
            for step in (-1, 1)
        )
        parallel = np.abs(np.cos(np.angle((ahead - behind) / self.step[segment]))) > PARALLEL
        edges, edge = np.unique(self.edge[segment], return_inverse=True)
        whole = self.network.length[2 * edges] * radius / metres
        beside = np.bincount(edge, length * parallel, len(edges))
        return edges[(beside > np.minimum(whole, line.length) / 2) & (beside.sum() > line.length / 2)]


def _in_plane(shape: shapely.Geometry) -> shapely.Geometry:
    return shapely.transform(
        shape, lambda lon_lat: earth.to_plane(*lon_lat.T[::-1]).view(float).reshape(-1, 2)
    )


def _plane_units(metres: float, near: shapely.Geometry) -> float:
    return metres / float(earth.ground_scale(np.array(1j * near.centroid.y)))
