"""Joining lines where they meet, for layers that have no node ids."""

import numpy as np
import pandas as pd
import shapely

from .network import PER_DEGREE
from .storage import position_ids

SNAP = 1e-5  # degrees, about a metre: a line that ends this near another one joins it


def noded(
    lines: np.ndarray, is_rail: np.ndarray, at_grade: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's line, latitude and longitude, with points added where lines meet without sharing one.

    An end that touches a line joins it, unless only one of them is a railway. Lines `at_grade` that cross
    without sharing a point are taken for a bridge, unless most of the layer's crossings are drawn that way.
    """
    tree = shapely.STRtree(lines)
    ends = shapely.get_point(lines[:, None], [0, -1]).ravel()
    end, other = tree.query(ends, "dwithin", SNAP)
    touches = (end // 2 != other) & (is_rail[end // 2] == is_rail[other])
    line, lat, lon = _with_points(lines, other[touches], ends[end[touches]])

    pairs = tree.query(lines, "crosses")
    pairs = pairs[:, (pairs[0] < pairs[1]) & at_grade[pairs].all(axis=0)]
    parts, pair = shapely.get_parts(shapely.intersection(*lines[pairs]), return_index=True)
    crossings, junctions = shapely.centroid(parts), _four_way_junctions(line, lat, lon)
    unshared = ~np.isin(position_ids(*_rounded(shapely.get_coordinates(crossings))), junctions)
    if unshared.sum() <= len(junctions):
        return line, lat, lon
    into = np.r_[other[touches], pairs[:, pair[unshared]].ravel()]
    return _with_points(lines, into, np.r_[ends[end[touches]], np.tile(crossings[unshared], 2)])


def _with_points(
    lines: np.ndarray, into: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `noded`, with each of some points added to the line `into`."""
    coordinates, line = shapely.get_coordinates(lines, return_index=True)
    steps = np.hypot(*np.diff(coordinates, axis=0, prepend=coordinates[:1]).T)
    along = pd.Series(steps * (np.diff(line, prepend=-1) == 0)).groupby(line).cumsum().to_numpy()
    # Just inside the line, so that its own ends stay its ends.
    at = shapely.line_locate_point(lines[into], points).clip(1e-12, shapely.length(lines[into]) - 1e-12)
    order = np.lexsort((np.r_[along, at], line := np.r_[line, into]))
    line, (lat, lon) = line[order], _rounded(np.r_[coordinates, shapely.get_coordinates(points)][order])
    is_new = (np.diff([line, lat, lon], prepend=-1) != 0).any(axis=0)
    return line[is_new], lat[is_new], lon[is_new]


def _four_way_junctions(line: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """The ids of the positions at which four segments or more end."""
    ids, continues = position_ids(lat, lon), np.diff(line) == 0
    nodes, degree = np.unique(np.r_[ids[:-1][continues], ids[1:][continues]], return_counts=True)
    return nodes[degree >= 4]


def _rounded(lon_lat: np.ndarray) -> np.ndarray:
    """Latitudes and longitudes in 1 / PER_DEGREE."""
    return np.round(lon_lat.T[::-1] * PER_DEGREE).astype(np.int32)
