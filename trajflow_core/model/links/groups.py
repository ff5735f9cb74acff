"""Nested groups of links, along which estimates shrink where data is thin."""

import numpy as np

from ...geo import grid
from ...network import Network

PERIOD_HOURS = 3
PERIODS = 48 // PERIOD_HOURS  # of a weekday, then of a weekend day
AREA_LEVELS = 7, 5  # of the grid: cells of about 4 km and 1 km
LEVELS = 5
TIMED_LEVELS = 0, 1, 2, 4  # that have speeds by period


def group_keys(network: Network, links: np.ndarray) -> np.ndarray:
    """(LEVELS, links) keys: of all links, of the road class, of that class in each area, and of the link."""
    road_class, code = (
        network.road_class[links].astype(np.int64),
        grid.codes_at(network.graph.head_point[links]),
    )
    areas = [(code >> 2 * level) * 32 + road_class for level in AREA_LEVELS]
    return np.stack([0 * road_class, road_class, *areas, links])


def period_keys(keys: np.ndarray, level: int, mode: np.ndarray | int, period: np.ndarray) -> np.ndarray:
    """One number for each of a level's group keys, in a mode and a period."""
    return ((np.int64(mode) * LEVELS + level << 42) + keys) * PERIODS + period
